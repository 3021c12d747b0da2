"""A strategy is what it does, each match starts afresh, and a user's files are their own."""

import itertools
import random
import secrets
import shutil
import sys
import threading
from pathlib import Path

import axelrod as axl
import numpy as np
import pytest
from axelrod import strategy_transformers as transformers
from hypothesis import given
from hypothesis import strategies as st
from study_cases import Tasks

import aspirant
from aspirant import InputError
from aspirant.analysis import abundance, ess, fixation, invasion
from aspirant.core import workers
from aspirant.strategies import AnalogLearner, Machine, TitForTat, WinStayLoseShift, parse_strategy, strategy
from aspirant.tournaments import match, moran, payoffs, tournament

C, D = axl.Action.C, axl.Action.D
PLAIN = {"noise": 0, "turns": 10, "seed": 1}
FEW = {**PLAIN, "repetitions": 30}


def earned(player, opponent="allc", *others, **options):
    return payoffs(player, opponent, *others, **FEW | options).matrix().iloc[0, 1]


def constant(chance):
    @strategy
    def coin(game):
        return Machine.define(start=0, cooperate=lambda _: chance, after=lambda *_: 0)

    return coin


def playing(move):
    return type("Mine", (axl.Player,), {"strategy": lambda self, opponent: move})


class Traitor(TitForTat):
    def strategy(self, opponent):
        return D


class Same(AnalogLearner):
    pass


class Halved(AnalogLearner):
    def __init__(self, twice=5):
        super().__init__(s=twice / 2)


class Switch(axl.Player):
    def __init__(self, greedy=True):
        super().__init__()
        self.greedy = greedy

    def strategy(self, opponent):
        return D if self.greedy else C


def test_strategies_that_print_alike_are_judged_apart():
    [row] = ess(constant(1), against=[constant(0)], **PLAIN).table.itertuples()
    assert (row.resident, row.mutant, row.verdict, row.advantage) == ("coin", "coin #2", "invades", 2)
    assert invasion(constant(1), against=[constant(0)], **PLAIN).table["advantage"].tolist() == [2, -1]
    assert ess(playing(C), against=[playing(D)], **FEW).table["advantage"].item() == 2
    assert fixation(constant(0), constant(1), **PLAIN).table["verdict"].item() == "favoured"
    assert abundance(constant(0), constant(1), **PLAIN).table["strategy"].tolist() == ["coin", "coin #2"]
    assert len(moran(constant(0), constant(1), runs=2, **PLAIN).details["outcomes"]) == 2


def test_a_namesake_of_a_built_in_is_not_that_built_in():
    @strategy
    def tft(game):
        return Machine.define(start=0, cooperate=lambda _: 0, after=lambda *_: 0)

    assert payoffs(tft, "tft", **PLAIN).matrix().loc["tft #2", "tft"] == pytest.approx(1.4)
    assert tft.Player().name != TitForTat().name


def test_a_subclass_or_a_transformed_form_is_not_its_parent():
    flipped = transformers.FlipTransformer()(AnalogLearner)
    matrix = payoffs(TitForTat(), Traitor(), AnalogLearner(), flipped(), "allc", **FEW).matrix()
    assert list(matrix.index) == ["tft", "Traitor", "al:s=2.7", "Flipped al:s=2.7", "allc"]
    assert matrix["allc"].tolist()[:2] == [3, 5]
    assert matrix.loc["al:s=2.7", "allc"] != matrix.loc["Flipped al:s=2.7", "allc"]


def test_axelrod_tells_them_apart_too():
    opening = transformers.InitialTransformer
    players = [TitForTat(), Traitor(), opening([C])(TitForTat)(), opening([D])(TitForTat)()]
    players += [
        constant(0).Player(),
        constant(1).Player(),
        transformers.FlipTransformer(name_prefix=None)(TitForTat)(),
    ]
    cache, first_moves = axl.DeterministicCache(), []
    for player in players:
        first_moves.append(axl.Match((player, axl.Cooperator()), 3, deterministic_cache=cache).play()[0][0])
    assert first_moves == [C, D, C, D, D, C, D]
    assert len(axl.MoranProcess(players).population_distribution()) == len(players)


def test_a_subclass_keeps_its_parameters_and_its_speed():
    for player in Same(s=2.5), Halved(5):
        saved = payoffs(player, "tft", "al:s=2.5", noise=0.1, turns=50, seed=1, out=type(player).__name__)
        assert saved.matrix().iloc[0, 1] == saved.matrix().iloc[2, 1]
        assert saved.table["method"][1] == "exact"
        assert aspirant.run(saved.folder).table.equals(saved.table)


@pytest.mark.parametrize(
    "transformer",
    [
        transformers.JossAnnTransformer((0.2, 0.3)),
        transformers.NoisyTransformer(0.2),
        transformers.ForgiverTransformer(0.3),
        transformers.MixedTransformer(0.3, axl.Defector),
        transformers.DualTransformer(),
        transformers.FlipTransformer(),
        transformers.InitialTransformer([D, D]),
    ],
)
def test_transformers_do_to_our_players_what_they_do_to_axelrod_s(transformer):
    ours, theirs = (
        axl.Match((transformer(kind)(), axl.Cycler("CCDCD")), 40, noise=0.1, seed=3).play()
        for kind in (WinStayLoseShift, axl.WinStayLoseShift)
    )
    assert ours == theirs


def test_one_of_our_players_can_be_the_probe_of_a_fingerprint():
    ours, theirs = (
        axl.AshlockFingerprint(axl.TitForTat, kind).fingerprint(5, 2, 0.5, progress_bar=False, seed=1)
        for kind in (WinStayLoseShift, axl.WinStayLoseShift)
    )
    assert ours == theirs


MOVES_MADE = []
COUNT = 0


class Diary(axl.Player):
    def __init__(self, diary=[]):  # noqa: B006
        super().__init__()
        self.diary = diary

    def strategy(self, opponent):
        self.diary.append(1)
        return C if len(self.diary) <= 50 else D


class OnItsClass(axl.Player):
    rounds = 0
    table = np.zeros(1)

    def strategy(self, opponent):
        OnItsClass.rounds += 1
        self.table[0] += 1
        return C if max(self.rounds, self.table[0]) <= 50 else D


class InGlobals(axl.Player):
    def strategy(self, opponent, seen=[]):  # noqa: B006
        global COUNT
        COUNT += 1
        MOVES_MADE.append(1)
        seen.append(1)
        return C if max(COUNT, len(MOVES_MADE), len(seen)) <= 50 else D


def in_a_closure():
    count = 0

    class Counting(axl.Player):
        def strategy(self, opponent):
            nonlocal count
            count += 1
            return C if count <= 50 else D

    return Counting


@pytest.mark.parametrize("player", [Diary, Diary(), OnItsClass, InGlobals(), in_a_closure()], ids=str)
def test_no_state_crosses_matches(player):
    assert earned(player) == 3
    assert (MOVES_MADE, COUNT, OnItsClass.rounds, OnItsClass.table[0], Diary().diary) == ([], 0, 0, 0, [])


def test_nothing_goes_back_to_the_caller():
    player = Diary(diary := [])
    assert earned(player) == 3
    assert (diary, len(player.history)) == ([], 0)
    assert earned("axl:Darwin", "alld", noise=0.1) == earned("axl:Darwin", "alld", noise=0.1)
    assert axl.Darwin.genome == [C]


def test_a_match_starts_from_the_player_as_it_was_handed_in():
    player = Switch()
    player.greedy = False
    assert payoffs(player, Switch(), "allc", **FEW).matrix()["allc"].tolist() == [3, 5, 3]
    assert aspirant.run(payoffs(player, "allc", **FEW).save()).matrix().iloc[0, 1] == 3


def test_a_changed_iterator_is_rejected():
    machine = axl.Cycler("C")
    machine.cycle = "D"
    machine.set_cycle("D")
    with pytest.raises(InputError, match="its attribute cycle_iter"):  # no object of itertools can be copied
        match(machine, "allc", turns=3)


def test_an_advanced_count_is_never_silently_reset():
    class Late(axl.Player):
        def __init__(self):
            super().__init__()
            self.ticks = itertools.count()

        def strategy(self, opponent):
            return D if next(self.ticks) else C

    player = Late()
    next(player.ticks)
    with pytest.raises(InputError, match="its attribute ticks"):
        earned(player)


def test_a_player_that_has_played_is_reset_as_axelrod_would():
    for player in axl.SpitefulTitForTat(), axl.Grudger(), TitForTat(), axl.ThueMorse():
        new = earned(type(player))
        axl.Match((player, axl.Defector()), 5).play()
        assert earned(player) == new
        assert len(player.history) == 5


SHARED_DICE = random.Random()


@pytest.mark.parametrize(
    "dice",
    [
        np.random.default_rng,
        random.Random,
        lambda: np.random.default_rng(7),
        lambda: np.random.RandomState(7),
        lambda: SHARED_DICE,
    ],
)
def test_a_generator_that_it_holds_is_seeded_for_each_match(dice):
    class OwnDice(axl.Player):
        def __init__(self):
            super().__init__()
            self.tools = {"dice": dice()}
            self.bias = np.random.default_rng().uniform(0.4, 0.6)

        def strategy(self, opponent):
            return C if self.tools["dice"].random() < self.bias else D

    before = SHARED_DICE.getstate()
    first, second = (payoffs(OwnDice, "allc", **FEW).table for _ in range(2))
    assert first.equals(second)
    assert first["stderr"][1] > 0.03
    assert SHARED_DICE.getstate() == before


def test_what_cannot_be_made_safe_is_refused_with_the_cause():
    ticks = iter(range(10**6))
    for move, cause in (
        (lambda: secrets.choice([C, D]), "Unruly made another move"),
        (lambda: C if next(ticks) < 5 else D, "Unruly failed .* an iterator of a class or a module"),
    ):
        unruly = type("Unruly", (axl.Player,), {"strategy": lambda self, opponent, move=move: move()})
        with pytest.raises(InputError, match=cause):
            earned(unruly, turns=40)
    locked = Switch()
    locked.lock = threading.Lock()
    with pytest.raises(InputError, match="its attribute lock"):
        earned(locked)


@pytest.mark.parametrize(
    ("spec", "name", "value"),
    [
        ("axl:GoByMajority:soft=false", "soft", False),
        ("axl:GoByMajority:memory_depth=5", "memory_depth", 5),
        ("axl:Random:p=1/3", "p", 1 / 3),
        ("axl:GTFT:p=20%", "p", 0.2),
        ("axl:MemoryOnePlayer:four_vector=(1,1/2,0,10%),initial=d", "four_vector", (1, 0.5, 0, 0.1)),
        ("axl:MemoryOnePlayer:four_vector=(1,0,0,1),initial=d", "initial", D),
        ("axl:Cycler:cycle=C", "cycle", "C"),
    ],
)
def test_typed_values_mean_what_they_say(spec, name, value):
    parsed = parse_strategy(spec)
    assert parsed.player().init_kwargs[name] == value
    assert parse_strategy(parsed.spec) == parsed


@given(
    st.sampled_from(["GoByMajority:soft", "Random:p", "Cycler:cycle"]),
    st.text("01./%-CDfalse([])", min_size=1),
)
def test_any_typed_value_works_or_is_refused_clearly(parameter, text):
    try:
        assert parse_strategy(f"axl:{parameter}={text}").spec.startswith("axl:")
    except InputError as error:
        assert str(error)  # noqa: PT017


COIN = """
from aspirant.strategies import Machine, strategy
{imports}

@strategy
def coin(game):
    {inside}
    return Machine.define(start=0, cooperate=lambda state: {chance}, after=lambda state, round: 0)
"""


def write(path, text):
    Path(path).parent.mkdir(exist_ok=True, parents=True)
    Path(path).write_text(text)


@pytest.mark.parametrize(
    ("imports", "inside", "chance"),
    [
        ("from params import CHANCE", "", "CHANCE"),
        ("import params", "", "params.CHANCE"),
        ("from params import *", "", "CHANCE"),
        ("", "import params as p", "p.CHANCE"),
        ("from .params import CHANCE", "", "CHANCE"),
        ("import deep.relay", "", "deep.relay.CHANCE"),
    ],
)
def test_helper_modules_are_a_file_s_own_and_are_saved_with_it(imports, inside, chance):
    for folder, value in ("one", 1), ("two", 0):
        write(f"{folder}/mine.py", COIN.format(imports=imports, inside=inside, chance=chance))
        write(f"{folder}/params.py", f"CHANCE = {value}")
        write(f"{folder}/deep/relay.py", "from params import CHANCE")
    result = payoffs("one/mine.py:coin", "two/mine.py:coin", **PLAIN, out="saved")
    assert result.table["cooperation"].tolist() == [1, 1, 0, 0]
    shutil.rmtree("one")
    write("two/params.py", "CHANCE = 0.5")
    assert aspirant.run("saved").table.equals(result.table)
    assert payoffs("two/mine.py:coin", **PLAIN).table["cooperation"].item() == pytest.approx(0.5)
    assert "params" not in sys.modules


def test_an_edit_of_a_helper_does_not_reach_an_interrupted_study(monkeypatch):
    write("mine.py", COIN.format(imports="from params import CHANCE", inside="", chance="CHANCE"))
    write("params.py", "CHANCE = 0.9")
    options = {"noise": 0.1, "turns": 300, "repetitions": 100_000, "seed": 1}
    whole = payoffs("mine.py:coin", "ewan", **options)
    Tasks(monkeypatch).stop_at = 3
    with pytest.raises(KeyboardInterrupt):
        payoffs("mine.py:coin", "ewan", **options, out="study")
    write("params.py", "CHANCE = 0.1")
    assert aspirant.run("study").table.equals(whole.table)


LAB = """
import axelrod
from lab.settings import OPENING

class Agent(axelrod.Player):
    def strategy(self, opponent):
        from . import settings
        print("thinking")
        return axelrod.Action.from_char(OPENING and settings.OPENING)

class Quitter(axelrod.Player):
    def strategy(self, opponent):
        raise SystemExit

class TooEarly(axelrod.Player):
    def strategy(self, opponent):
        return opponent.history[-3]

class Same(__import__("aspirant").strategies.AnalogLearner):
    pass

print("loading")
"""


@pytest.fixture
def lab():
    write("lab/__init__.py", "")
    write("lab/settings.py", "OPENING = 'D'")
    write("lab/agent.py", LAB)


def test_a_file_in_a_package_loads_and_its_chatter_stays_out_of_the_table(lab, cli):
    ran = cli(
        "payoffs", "lab/agent.py:Agent", "--noise", 0, "--turns", 3, "--repetitions", 2, "--format", "csv"
    )
    assert [line.split(",")[4] for line in ran.out.splitlines()] == ["payoff", "1.0"]
    assert "thinking" in ran.err
    assert parse_strategy("lab/agent.py:Same:s=2.5").rule() == parse_strategy("al:s=2.5").rule()


@pytest.mark.parametrize(
    ("name", "words"), [("Quitter", "SystemExit (lab/agent.py, line 13)"), ("TooEarly", "line 17")]
)
def test_a_player_that_fails_is_blamed_at_its_own_line(lab, cli, name, words):
    ran = cli("payoffs", f"lab/agent.py:{name}", "--turns", 5)
    assert ran.status == 2
    assert words in ran.err


def test_workers_need_none_of_the_files_and_no_pickle_of_a_player(lab, monkeypatch):
    monkeypatch.setattr(workers, "_SECONDS_WORTH_PROCESSES", 0)
    entered = "lab/agent.py:Agent", "axl:CyclerCCD", "axl:ThueMorse"
    one, two = (tournament(*entered, noise=0.1, turns=3000, repetitions=2, seed=1, workers=n) for n in (1, 2))
    assert one.table.equals(two.table)


CHANCE = 1


def test_a_table_and_its_player_follow_a_global_together(monkeypatch):
    @strategy
    def coin(game):
        return Machine.define(start=0, cooperate=lambda _: CHANCE, after=lambda *_: 0)

    for chance, move in (1, C), (0, D):
        monkeypatch.setitem(globals(), "CHANCE", chance)
        assert payoffs(coin, **PLAIN).table["cooperation"].item() == chance
        assert axl.Match((coin.Player(), axl.Cooperator()), 1).play()[0][0] == move


def test_a_parameter_may_have_any_name_and_kind():
    @strategy
    def odd(game, cooperation=0.5, s: int = 2, verdict=0.0):
        return Machine.define(start=0, cooperate=lambda _: cooperation, after=lambda *_: 0)

    for name in "cooperation", "verdict":
        result = invasion(odd, vary=f"{name}=0:1:0.25", **PLAIN)
        assert result.plot().axes
        assert name in result.summary()
    assert {"odd:s=1", "odd:s=3"} <= set(ess(odd, **PLAIN).table["mutant"])
