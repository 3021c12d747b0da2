"""Users' files may use deferred annotations, lazy imports and frozendict, also when they are pickled."""

import importlib
import subprocess
import sys
from pathlib import Path

import cloudpickle
import pytest

import aspirant
from aspirant.core.inputs import InputError
from aspirant.core.objects import fingerprint, is_users
from aspirant.strategies import parse_strategy
from aspirant.tournaments import payoffs

OPTIONS = {"turns": 10, "noise": 0, "repetitions": 3}

HEADER = """
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Literal, NamedTuple
import axelrod
from aspirant.strategies import Agent, Machine, strategy
if TYPE_CHECKING:
    from collections.abc import Sequence
C, D = axelrod.Action.C, axelrod.Action.D
"""

# Each of these strategies cooperates for `count` rounds and then defects.
DEFERRED_ANNOTATIONS = """
lazy import missing_module
lazy import wave
type Count = int

def is_early(turn: missing_module.Turn, count: Sequence[int]) -> wave.Wave_read:
    return turn < count

class MyAgent(Agent):
    weights: Sequence[float] = (1.0, 2.0)
    count: int = 4
    mode: Literal["on", "off"] = "on"
    shared: ClassVar[Sequence[int]] = (1,)
    reader: ClassVar[wave.Wave_read] = None
    def start(self, game: Undefined) -> None:
        self.turn = 0
    def cooperate(self) -> Undefined:
        return self.turn < self.count
    def learn(self, round: Undefined):
        self.turn += 1

@dataclass
class MyDataclassAgent(MyAgent):
    offsets: Sequence[float] = (0.0,)

@dataclass
class Settings[T]:
    count: Count
    weights: Sequence[T] = ()

class Pair(NamedTuple):
    first: Sequence[int]
    second: int

class MyPlayer(axelrod.Player):
    def __init__(self, count: int = 4, weights: Sequence[float] = (), reader: wave.Wave_read | None = None):
        super().__init__()
        self.settings = Settings(Pair((), count).second)
    def strategy(self, opponent: Undefined) -> Undefined:
        return C if is_early(len(self.history), self.settings.count) else D

@strategy
def my_function(game: Undefined, count: int = 4, weights: Sequence[float] = (1.0,)) -> Undefined:
    return Machine.define(
        start=0, cooperate=lambda turn: is_late(turn, count) == 0, after=lambda turn, _: min(turn + 1, count)
    )

def is_late(turn: Undefined, count: Count):
    return turn >= count
"""
STRATEGY_NAMES = ["MyAgent", "MyDataclassAgent", "MyPlayer", "my_function"]

LAZY_PLAYER = """
lazy import missing_module
lazy import missing_package.child
lazy from missing_module import missing_name
lazy import failing, unparsable, unused
lazy import xml.dom.minidom
lazy import xml.sax.saxutils
lazy from colorsys import ONE_THIRD
{statement}

class MyPlayer(axelrod.Player):
    def strategy(self, opponent):
        if len(self.history) > 100:
            return missing_module.f(missing_name, missing_package.child, failing.x, unparsable.x)
        assert xml.sax.saxutils.escape("a") and xml.dom.minidom.Node and ONE_THIRD
        return C if len(self.history) < {expression} else D
"""
LAZY_IMPORTS = [
    ("lazy import neighbour", "neighbour.get_count()"),
    ("lazy import neighbour as alias", "alias.get_count()"),
    ("lazy from neighbour import get_count", "get_count()"),
    ("lazy import helpers.child", "helpers.child.get_count()"),
    ("lazy from helpers import child", "child.get_count()"),
]


def write_neighbours(count=4):
    Path("helpers").mkdir(exist_ok=True)
    for path in "neighbour.py", "helpers/child.py":
        Path(path).write_text(
            f"lazy import missing_module\ndef get_count(): return {count}\ndef unused(x: Undefined): pass"
        )
    Path("failing.py").write_text("raise RuntimeError")
    Path("unparsable.py").write_text("def (")
    Path("unused.py").write_text("open('unused-was-imported', 'w').close()")


@pytest.fixture
def import_source(monkeypatch):
    """Imports a source as an ordinary module of the user's."""
    monkeypatch.syspath_prepend(Path.cwd())

    def import_module(source):
        Path("mine.py").write_text(HEADER + source)
        importlib.invalidate_caches()
        return importlib.import_module("mine")

    yield import_module
    for name in "mine", "neighbour", "helpers", "helpers.child":
        sys.modules.pop(name, None)


def get_payoff(strategy):
    """Against All-C, a strategy that cooperates in 4 of the 10 rounds earns 4.2."""
    return pytest.approx(payoffs(strategy, "allc", **OPTIONS).matrix().iloc[0, 1])


def get_payoffs_in_new_process(strategies):
    """As a worker does: from a pickle, without the user's files."""
    Path("worker").mkdir()
    script = f"""
import pickle, sys
from aspirant.tournaments import payoffs
strategies = pickle.load(sys.stdin.buffer)
print(*payoffs(*strategies, "allc", **{OPTIONS}).matrix()["allc"][:-1])
assert "wave" not in sys.modules
"""
    output = subprocess.check_output(
        [sys.executable, "-c", script], input=cloudpickle.dumps(strategies), cwd="worker"
    )
    return pytest.approx([float(payoff) for payoff in output.split()])


@pytest.mark.parametrize("name", STRATEGY_NAMES)
def test_deferred_annotations_in_a_file(name, monkeypatch):
    monkeypatch.delitem(sys.modules, "wave", raising=False)
    Path("mine.py").write_text(HEADER + DEFERRED_ANNOTATIONS)
    assert get_payoff(f"mine.py:{name}") == 4.2
    assert get_payoff(f"mine.py:{name}:count=5") == 4
    assert parse_strategy(f"mine.py:{name}").family.parameters["count"].annotation is int
    assert parse_strategy(f"mine.py:{name}").player()
    assert "wave" not in sys.modules


def test_evaluable_annotations_keep_their_meaning():
    Path("mine.py").write_text(HEADER + DEFERRED_ANNOTATIONS)
    parameters = parse_strategy("mine.py:MyAgent").family.parameters
    assert list(parameters) == ["weights", "count", "mode"]
    assert parameters["mode"].choices == ("on", "off")


def test_deferred_annotations_reach_a_worker():
    Path("mine.py").write_text(HEADER + DEFERRED_ANNOTATIONS + "# a package that no other test has loaded")
    strategies = [parse_strategy(f"mine.py:{name}:count=5") for name in STRATEGY_NAMES]
    assert get_payoffs_in_new_process(strategies) == [4] * len(strategies)


@pytest.mark.parametrize("name", STRATEGY_NAMES)
def test_deferred_annotations_in_a_saved_study(name, import_source):
    strategy = getattr(import_source(DEFERRED_ANNOTATIONS), name)
    directory = payoffs(strategy, "allc", **OPTIONS).save("study")
    del sys.modules["mine"]
    Path("mine.py").unlink()
    assert aspirant.run(directory).matrix().iloc[0, 1] == pytest.approx(4.2)


@pytest.mark.parametrize(("statement", "expression"), LAZY_IMPORTS)
def test_lazy_imports_in_a_file(statement, expression):
    write_neighbours()
    Path("mine.py").write_text(HEADER + LAZY_PLAYER.format(statement=statement, expression=expression))
    assert get_payoff("mine.py:MyPlayer") == 4.2
    write_neighbours(count=5)
    assert get_payoff("mine.py:MyPlayer") == 4
    assert not Path("unused-was-imported").exists()


def test_lazy_imports_reach_a_worker():
    write_neighbours(count=6)
    for index, (statement, expression) in enumerate(LAZY_IMPORTS):
        source = LAZY_PLAYER.format(statement=statement, expression=expression)
        Path(f"mine{index}.py").write_text(HEADER + source)
    strategies = [parse_strategy(f"mine{index}.py:MyPlayer") for index in range(len(LAZY_IMPORTS))]
    assert get_payoffs_in_new_process(strategies) == [3.8] * len(strategies)


@pytest.mark.parametrize(("statement", "expression"), LAZY_IMPORTS)
def test_lazy_imports_in_a_saved_study(statement, expression, import_source):
    write_neighbours()
    module = import_source(LAZY_PLAYER.format(statement=statement, expression=expression))
    directory = payoffs(module.MyPlayer, "allc", **OPTIONS).save("study")
    for name in "mine", "neighbour", "helpers/child":
        sys.modules.pop(name.replace("/", "."), None)
        Path(f"{name}.py").unlink()
    assert aspirant.run(directory).matrix().iloc[0, 1] == pytest.approx(4.2)


def test_lazy_modules_list_keeps_a_neighbour_lazy():
    write_neighbours()
    imports = "__lazy_modules__ = ['failing', 'helpers.child']\nimport failing, helpers.child\n"
    Path("helpers/child.py").write_text("raise RuntimeError")
    Path("mine.py").write_text(imports + HEADER + DEFERRED_ANNOTATIONS)
    assert get_payoff("mine.py:my_function") == 4.2


@pytest.mark.parametrize(("statement", "expression"), LAZY_IMPORTS)
def test_fingerprint_follows_a_lazy_import_of_the_users_code(
    statement, expression, import_source, monkeypatch
):
    monkeypatch.delitem(sys.modules, "wave", raising=False)
    write_neighbours()
    source = f"""{statement}
lazy import wave, missing_module
def f(is_rare): return (wave, missing_module) if is_rare else {expression}
"""
    function = import_source(source).f
    before_call = fingerprint(function, is_users)
    assert "wave" not in sys.modules
    assert (function(False), fingerprint(function, is_users)) == (4, before_call)
    neighbour = sys.modules.get("neighbour") or sys.modules["helpers.child"]
    neighbour.get_count.__code__ = (lambda: 5).__code__
    assert fingerprint(function, is_users) != before_call


def test_fingerprint_ignores_whether_annotations_were_read():
    class Annotated:
        count: int = 1

    before = fingerprint(Annotated, is_users)
    assert Annotated.__annotations__
    assert fingerprint(Annotated, is_users) == before


FROZENDICTS = """
class MyAgent(Agent):
    counts: frozendict[str, int] = frozendict(cooperate=4)
    def start(self, game):
        self.remaining = self.counts["cooperate"]
    def cooperate(self):
        return self.remaining > 0
    def learn(self, round):
        self.remaining -= 1

class MyPlayer(axelrod.Player):
    shared = frozendict(moves=[])
    def __init__(self, counts=frozendict(cooperate=4)):
        super().__init__()
        self.counts = counts
    def strategy(self, opponent):
        self.shared["moves"].append(opponent.name)
        return C if len(self.shared["moves"]) <= self.counts["cooperate"] else D

@strategy
def my_function(game, counts=frozendict(cooperate=4)):
    count = counts["cooperate"]
    return Machine.define(start=0, cooperate=lambda turn: turn < count, after=lambda turn, _: min(turn + 1, count))
"""


@pytest.mark.parametrize("name", ["MyAgent", "MyPlayer", "my_function"])
def test_frozendict_as_a_parameter(name, import_source):
    family = getattr(import_source(FROZENDICTS), name)
    assert get_payoff(f"mine.py:{name}") == get_payoff(family()) == 4.2
    result = payoffs(family(counts=frozendict(cooperate=5)), "allc", **OPTIONS)
    assert aspirant.run(result.save("study")).matrix().iloc[0, 1] == pytest.approx(4)


def test_frozendict_parameter_rejects_a_number():
    Path("mine.py").write_text(HEADER + FROZENDICTS)
    with pytest.raises(InputError, match="counts of .* must be a mapping"):
        parse_strategy("mine.py:MyAgent:counts=3")


def test_fingerprint_covers_the_items_of_a_frozendict():
    class Subclass(frozendict):
        pass

    for cls in frozendict, Subclass:
        first, same, other = (fingerprint(cls(a=[value]), is_users) for value in (1, 1, 2))
        assert first == same != other


@pytest.mark.parametrize("base", ["axelrod.GTFT", "axelrod.Fortress3", "AnalogLearner"])
@pytest.mark.parametrize("body", ["pass", "note: Sequence[str] = ()"])
def test_annotations_do_not_stop_a_subclass_from_being_solved(base, body):
    source = f"from aspirant.strategies import AnalogLearner\nclass Mine({base}): {body}"
    Path("mine.py").write_text(HEADER + source)
    assert parse_strategy("mine.py:Mine").rule() is not None
