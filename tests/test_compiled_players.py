"""Unchanged Players, compiled, make the moves of the real ones.

By default a varied sample of axelrod's is tried. ASPIRANT_ALL_PLAYERS=1 tries every one.
"""

import importlib
import inspect
import logging
import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aspirant.core import work
from aspirant.core.inputs import InputError
from aspirant.strategies import catalogue, parse_game, parse_strategy
from aspirant.strategies.conditions import Conditions
from aspirant.strategies.library import C, D, axelrod
from aspirant.strategies.specs import parse_strategies
from aspirant.tournaments import curves, moran, payoffs, tournament
from aspirant.tournaments.engine import compilation, paths, python_matches, verification
from aspirant.tournaments.engine.field import Field

sys.path.insert(0, str(Path(__file__).parent / "data"))
students = importlib.import_module("students")

SAMPLE = """Adaptive AdaptorBrief Alexei BushMosteller Calculator ContriteTitForTat CycleHunter EvolvedANN5
FirstByGraaskamp FirstByTidemanAndChieruzzi GoByMajority10 MEM2 MetaHunter RiskyQLearner SecondByHarrington
SecondByWeiner Stalker"""
NOT_COMPILED = {"DBS", "Darwin", "ThueMorse", "ThueMorseInverse", "MemoryDecay", "EvolvedAttention"}
OWN = [
    each for each in vars(students).values() if isinstance(each, type) and issubclass(each, axelrod.Player)
]
STUDENTS = [each for each in OWN if each not in students.IN_PYTHON] + students.TRANSFORMED
OPPONENTS = ["gtft", "al", "q-learning", "axl:Prober4", students.Drawing]
CONDITIONS = [
    Conditions(parse_game("standard"), noise=0.1, turns=150),
    Conditions(parse_game("R=4,S=-1,T=5.5,P=0.5"), noise=0.01, prob_end=0.1, misperception=0.05),
]


def axelrods():
    if not os.environ.get("ASPIRANT_ALL_PLAYERS"):
        return [getattr(axelrod, name) for name in SAMPLE.split()]
    alone = (
        each for each in axelrod.all_strategies if "Hunter" in each.__name__ or not hasattr(each(), "team")
    )
    return [
        each for each in alone if each.__name__ not in NOT_COMPILED and parse_strategy(each).rule() is None
    ]


def both_ways(entered, conditions, matches=3):
    """Each round's outcome of the first against each, compiled and in Python."""
    with work.session():
        field = Field.of(parse_strategies(entered), [conditions])
        compilation.compile_field(field, np.array([0]), field.entrant)
    entrants = field.entrants_in(0)
    assert [each.compilation.diagnostic for each in entrants if each.in_python] == []
    pairs = np.sort([[field.entrant[0, 0], each] for each in field.entrant[0]])
    arguments = entrants, pairs, conditions, 7, range(254, 254 + matches)
    watched = np.arange(conditions.rounds())
    return [play(*arguments, watched=watched).outcomes for play in (paths.PLAYERS.play, python_matches.play)]


@pytest.fixture
def replays(monkeypatch):
    """The failure words of the matches that compiled code gave up on."""
    found = []
    monkeypatch.setattr(
        verification.PairVerifier, "count_failure", lambda _, failures: found.append(failures)
    )
    return found


@pytest.mark.parametrize("kind", [*axelrods(), *STUDENTS], ids=lambda kind: kind.__name__)
def test_a_compiled_player_makes_the_real_ones_moves(kind, replays):
    for conditions in CONDITIONS:
        compiled, real = both_ways([kind, *OPPONENTS], conditions)
        assert np.array_equal(compiled, real)
    assert replays == []


@pytest.mark.parametrize("name", ["Gradual", "SecondByBorufsen", "BackStabber"])
def test_without_noise_it_scores_as_in_axelrods_own_match(name):
    kind = getattr(axelrod, name)
    match = axelrod.Match((kind(), axelrod.CyclerCCCD()), turns=137)
    match.play()
    table = payoffs(kind, "axl:CyclerCCCD", turns=137, noise=0, repetitions=2, method="simulate").table
    assert set(table["method"]) == {"simulate"}
    assert table["payoff"][1:3].tolist() == pytest.approx(match.final_score_per_turn())


def test_a_long_match_outlives_many_collections(replays):
    compiled, real = both_ways(
        [axelrod.RiskyQLearner, students.Spelling], CONDITIONS[0]._replace(turns=3000), 1
    )
    assert np.array_equal(compiled, real)
    assert replays == []


NUMBERS = st.integers(-(10**6), 10**6) | st.floats(-1e6, 1e6).filter(lambda x: abs(x) > 1e-3) | st.booleans()


class Calculating(axelrod.Player):
    """Its moves spell out the bits of some results."""

    def __init__(self, numbers=(1, 1)):
        super().__init__()
        self.numbers = numbers

    def strategy(self, opponent):
        a, b = self.numbers
        results = [a + b, a - b, a * b, -a, abs(a), round(a), round(a, 2), int(b), a < b, a == b, max(a, b)]
        results += [a / b, a // b, a % b] if b else [0, 0, 0]
        result = results[len(self.history) % len(results)]
        return C if (result * 2.0 ** (len(self.history) // len(results) - 20)) % 2 < 1 else D


@given(NUMBERS, NUMBERS)
def test_arithmetic_is_pythons(a, b):
    compiled, real = both_ways([Calculating((a, b))], Conditions(noise=0, turns=14 * 60), 1)
    assert np.array_equal(compiled, real)


@pytest.mark.parametrize(("kind", "words"), students.IN_PYTHON.items())
def test_what_cannot_be_compiled_runs_in_python_and_is_named_once(kind, words, caplog):
    with caplog.at_level(logging.WARNING):
        table = payoffs(kind, "tft", turns=100, repetitions=2, method="simulate").table
    assert table["method"].tolist()[:3] == ["python"] * 3
    [line] = caplog.messages
    source, first = inspect.getsourcelines(kind)
    assert words in line
    assert any(f"(students.py, line {first + offset})" in line for offset in range(len(source)))
    assert "will take about" in line


def test_the_line_that_is_named_follows_an_edit():
    source = "import axelrod\nclass Mine(axelrod.Player):\n    seen = []\n    def strategy(self, opponent):\n"
    source += "        self.seen.append(1)\n        return axelrod.Action.C\n"
    for blank_lines in (0, 3):
        Path("mine.py").write_text("\n" * blank_lines + source)
        assert f"(mine.py, line {5 + blank_lines})" in catalogue("mine.py:Mine").table["why"][0]


class Rare(axelrod.Player):
    """Only after an opening that no check plays does it leave what compiled code can do."""

    def __init__(self, breaks=False):
        super().__init__()
        self.breaks = breaks

    def strategy(self, opponent):
        if opponent.history[:12] != [C, C, D] * 4:
            return C
        if self.breaks:
            return self.history[1000]
        return D if 7 ** len(self.history) % 5 < 3 else C


def test_a_match_that_overflows_is_played_in_python(replays):
    conditions = Conditions(noise=0.03, turns=60)
    compiled, real = both_ways([Rare(), "axl:CyclerCCD"], conditions, 40)
    assert 0 < len(replays) < 40
    assert np.array_equal(compiled, real)


def test_an_index_out_of_range_is_raised_as_python_would():
    with pytest.raises(InputError, match=r"in round 13 with IndexError.*test_compiled_players.py, line"):
        payoffs(Rare(breaks=True), "axl:CyclerCCD", noise=0, turns=50, repetitions=2, method="simulate")


def test_a_change_of_a_global_is_compiled_anew(monkeypatch):
    settings = {"noise": 0.1, "turns": 60, "repetitions": 5, "seed": 1}
    before = payoffs(students.Learning, "tft", **settings, method="simulate").table["payoff"]
    monkeypatch.setitem(students.WORTH, (D, D), 9)
    after = payoffs(students.Learning, "tft", **settings, method="simulate").table["payoff"]
    assert not np.allclose(before, after)
    assert after[:3].tolist() == payoffs(students.Learning, "tft", **settings).table["payoff"][:3].tolist()


@pytest.mark.parametrize(
    "compute",
    [
        lambda: tournament("axl:Gradual", students.Drawing, "al", turns=70, repetitions=20, seed=3),
        lambda: curves(students.Scoring, "ewan", turns=70, repetitions=20, seed=3),
    ],
)
def test_a_small_job_skips_compiling_and_gives_the_same(compute, monkeypatch):
    small = compute().table
    monkeypatch.setattr(paths, "_ROUNDS_WORTH_COMPILING", 0)
    compiled = compute().table
    assert (set(small["method"]), set(compiled["method"])) == ({"python"}, {"simulate"})
    pd.testing.assert_frame_equal(small.drop(columns="method"), compiled.drop(columns="method"))


def test_fresh_matches_in_a_population_are_compiled(monkeypatch):
    def run():
        return moran("axl:Gradual", "alld", size=4, fresh=True, turns=20, noise=0.1, runs=4, seed=1).table

    compiled = run()
    monkeypatch.setattr(compilation, "compile_field", lambda *_: None)
    pd.testing.assert_frame_equal(compiled, run())


def test_the_list_says_how_each_runs():
    table = catalogue("axl:TitForTat", "axl:Gradual", "axl:DBS", "axl:MetaWinner").table
    assert table["runs"].tolist() == ["solved", "compiled", "python", "python"]
    assert "dbs.py, line" in table["why"][2]


def test_the_sets_are_axelrods():
    assert [each.player().name for each in parse_strategies("axl:first")] == [
        kind().name for kind in axelrod.axelrod_first_strategies
    ]
