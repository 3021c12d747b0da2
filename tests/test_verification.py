"""The verifier finds faults that are planted in the compilers, and `--method python` repeats compiled results."""

import importlib
import operator
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from study_cases import Tasks, assert_same

import aspirant
from aspirant import InputError
from aspirant.analysis import abundance, ess, evolve
from aspirant.strategies import Agent, parse_strategy
from aspirant.strategies.conditions import Conditions
from aspirant.strategies.library import C, D, axelrod
from aspirant.tournaments import curves, moran, payoffs, tournament
from aspirant.tournaments.engine import linking, paths, python_matches, sampling, verification, workload
from aspirant.tournaments.engine.agents import kernels
from aspirant.tournaments.engine.field import Entrant
from aspirant.tournaments.engine.players.runtime import arithmetic
from aspirant.tournaments.engine.players.translator import expressions

sys.path.insert(0, str(Path(__file__).parent / "data"))
agents = importlib.import_module("awkward_agents")
players = importlib.import_module("awkward_players")


class RareAgent(Agent):
    """Subtracts only after four of its own errors in a row, late in a match. No move shows the result at once."""

    def start(self, game):
        self.round_count = self.streak = 0
        self.score = 100.0

    def cooperate(self):
        return self.score < 1000

    def learn(self, round):
        self.round_count += 1
        self.streak = self.streak + 1 if round.own != round.intended else 0
        if self.round_count > 1500 and self.streak == 4:
            self.score = self.score - 1


class RarePlayer(axelrod.Player):
    def __init__(self):
        super().__init__()
        self.score = 100

    def strategy(self, opponent):
        if len(self.history) > 1500 and self.history[-4:] == [D] * 4:
            self.score = self.score - 1
        return C if self.score < 1000 else D


@pytest.fixture
def broken_subtraction(monkeypatch):
    monkeypatch.setitem(kernels.KERNELS, operator.sub, kernels.add)
    monkeypatch.setitem(expressions.OPERATORS, expressions.ast.Sub, arithmetic.add)


def drop_method(table):
    return table.drop(columns="method")


RARE_OPTIONS = {"turns": 2000, "noise": [0, 0.1], "repetitions": 40, "seed": 1}


@pytest.mark.parametrize("cls", [RareAgent, RarePlayer])
def test_fault_in_a_rare_branch_is_found_by_its_state(cls, broken_subtraction, caplog):
    result = payoffs(cls, **RARE_OPTIONS, method="simulate", out="saved")
    assert set(result.table["method"]) == {"python"}
    assert "differs in self.score by round" in caplog.text
    assert "test_verification.py, line" in caplog.text
    assert_same(aspirant.load("saved"), result)


def test_interrupted_restart_resumes_without_compiled_numbers(broken_subtraction, monkeypatch):
    options = RARE_OPTIONS | {"method": "simulate", "workers": 1}
    tasks = Tasks(monkeypatch)
    expected = payoffs(RareAgent, **options)
    tasks.count, tasks.stop_at = 0, tasks.count - 2
    with pytest.raises(KeyboardInterrupt):
        payoffs(RareAgent, **options, out="saved")
    assert aspirant.run("saved").table.equals(expected.table)


class Drifter(Agent):
    """Has no branch, and subtracts only if its parameter is not 0."""

    step: float = 0

    def start(self, game):
        self.level = 0.0

    def cooperate(self):
        return self.level >= 0

    def learn(self, round):
        self.level = self.level - self.step


def test_sample_finds_a_fault_that_no_new_branch_shows(broken_subtraction, monkeypatch):
    monkeypatch.setattr(verification, "_SAMPLING_INTERVAL_OF_AGENTS", 16)
    options = {"turns": 10, "noise": 0, "repetitions": 32, "method": "simulate", "workers": 1}
    table = payoffs(Drifter, vary="step=0,1", **options).table
    assert table["cooperation"].tolist() == pytest.approx([1, 0.1])


class SometimesTooLarge(agents.Threshold):
    def learn(self, round):
        self.round_count += 1
        if self.round_count == 3 and round.outcome == "DD":
            self.level = (self.round_count + 4) ** 40 % 5 - 10


def test_result_counts_replayed_matches():
    options = {"turns": 10, "noise": 0.2, "repetitions": 500, "seed": 1}
    result = payoffs(SometimesTooLarge, **options, out="saved")
    [(cause, count)] = aspirant.load("saved").facts["replayed_matches"].items()
    assert 5 <= count <= 40  # 4% of 500; false alarms: 1 in 20,000
    assert "over 51 bits (test_verification.py, line" in cause
    assert f"Python replayed {count} matches of SometimesTooLarge" in result.summary()
    expected = payoffs(SometimesTooLarge, **options, method="python").table
    pd.testing.assert_frame_equal(drop_method(result.table), drop_method(expected))


def test_replays_have_a_budget(monkeypatch):
    monkeypatch.setattr(sampling, "PYTHON", paths.PYTHON._replace(budget=31_000))
    result = payoffs(SometimesTooLarge, turns=10, noise=0.2, seed=1)
    assert sum(result.facts["replayed_matches"].values()) < 150
    assert result.table["high"][0] - result.table["low"][0] > 0.01


EVERY_KIND = [
    *["wsls", "pavlov-kraines", "al", "ewan", "bush-mosteller", "q-learning", "reply:wsls", "reply:al:s=2.5"],
    *[
        "axl:Gradual",
        "axl:EvolvedHMM5",
        players.Coin,
        players.NumpyCoin,
        players.HoldsGenerator,
        agents.KeepsList,
    ],
]


@pytest.mark.parametrize(
    "conditions", [{"turns": 40, "noise": 0.07}, {"prob_end": 0.2, "noise": 0.05, "misperception": 0.05}]
)
def test_method_python_gives_the_numbers_of_simulate_for_every_pair_of_kinds(conditions, monkeypatch):
    options = {"repetitions": 5, "seed": 3, **conditions}
    strategies = [
        each for each in EVERY_KIND if "misperception" not in conditions or "reply" not in str(each)
    ]
    compiled = tournament(strategies, **options, method="simulate")
    monkeypatch.setattr(verification, "PairVerifier", None)
    plain = tournament(strategies, **options, method="python")
    assert set(plain.details["pairs"]["method"]) == {"python"}
    for name, table in compiled.tables.items():
        pd.testing.assert_frame_equal(
            table.drop(columns="method", errors="ignore"),
            plain.tables[name].drop(columns="method", errors="ignore"),
        )


@pytest.mark.parametrize(
    "compute",
    [
        lambda **options: payoffs("ewan", "q-learning", repetitions=600, **options),
        lambda **options: curves("ewa", "axl:Gradual", repetitions=30, **options),
        lambda **options: ess("al", against=["tft", "roth-erev"], repetitions=300, **options),
        lambda **options: abundance("al", "alld", size=10, repetitions=300, **options),
        lambda **options: moran("axl:Gradual", players.Coin, size=4, runs=2, fresh=True, **options),
        lambda **options: evolve(
            space="satisficer:s=1..3", size=4, mutants=3, runs=2, repetitions=16, **options
        ),
    ],
    ids=["payoffs", "curves", "ess", "abundance", "moran", "evolve"],
)
def test_method_python_gives_the_numbers_of_simulate_in_each_command(compute):
    tables = [compute(turns=8, noise=0.1, seed=2, method=method).table for method in ("simulate", "python")]
    pd.testing.assert_frame_equal(*(table.drop(columns="method", errors="ignore") for table in tables))


def test_logistic_learner_decides_close_draws_as_python_does():
    conditions = Conditions(noise=0, turns=1)
    draw = python_matches.luck_of_match(1, 0, 0, conditions, 1).moves[0]
    for offset, expected_outcome in (-1e-11, 2), (1e-11, 0):
        logit = np.log((draw + offset) / (1 - draw - offset))
        rule = aspirant.strategies.Learner.define(start=logit, add=lambda _: 0, link="logistic")
        entrants = [Entrant(None, rule), Entrant(None, parse_strategy("allc").rule())]
        tallies = paths.COMPILED.play(
            entrants, np.array([[0, 1]]), conditions, 1, range(1), watched=np.arange(1)
        )
        assert tallies.outcomes.item() == expected_outcome


class Patient(axelrod.Player):
    def __init__(self, limit=3):
        super().__init__()
        self.limit = limit

    def strategy(self, opponent):
        return D if opponent.defections > self.limit else C


@pytest.mark.parametrize(
    ("first", "others"),
    [
        (Patient, [Patient(limit=7), Patient(limit=2.5)]),
        ("q-learning", ["q-learning:rate=1,q0=2.5,explore=0"]),
    ],
)
def test_new_parameter_value_compiles_nothing(first, others, monkeypatch):
    options = {"repetitions": 2, "method": "simulate"}
    payoffs(first, turns=5, **options)
    monkeypatch.setattr(linking, "kernel_for", None)
    assert set(payoffs(others, game="donation:b=2.5", turns=9, **options).table["method"]) == {"simulate"}


def test_budget_follows_the_cost_of_a_round():
    def get_cost(cls, turns):
        return workload.estimate_relative_cost(
            Entrant(parse_strategy(cls), None), Conditions(noise=0.1, turns=turns)
        )

    assert get_cost(players.Copier, 10_000) == get_cost(players.ScansHistory, 20) == 1
    assert get_cost(players.ScansHistory, 10_000) == 64  # about 11,000 lines in the average round


def test_slow_player_does_not_use_up_the_budget_of_others(monkeypatch):
    monkeypatch.setattr(
        paths, "PATHS", (paths.COMPILED, paths.PLAYERS._replace(budget=400_000), paths.PYTHON)
    )
    monkeypatch.setattr(paths, "PLAYERS", paths.PATHS[1])
    table = payoffs(players.Copier, players.ScansHistory, turns=1000, noise=0.1, seed=1).table
    assert table["repetitions"].tolist() == [400, 25, 25, 25]


@pytest.fixture
def quadratic_clock(monkeypatch):
    """A simulated clock: a match takes 1e-6 s times the square of its rounds, and the first 1,000 s more."""
    costs, play = [], python_matches.Pairing.match

    def match(pairing, number, rounds, **options):
        costs.append(1e-6 * rounds**2 + (0 if costs else 1000))
        return play(pairing, number, rounds, **options)

    monkeypatch.setattr(python_matches.Pairing, "match", match)
    monkeypatch.setattr(workload, "time", SimpleNamespace(perf_counter=lambda: sum(costs)))


def test_estimate_is_for_the_real_length(quadratic_clock, caplog):
    payoffs(players.HoldsNamedTuple, noise=0.1, turns=5000, repetitions=3, method="simulate", workers=1)
    assert caplog.messages[-1].endswith("will take about 75 seconds.")


def test_default_job_of_over_an_hour_asks_for_repetitions(quadratic_clock):
    with pytest.raises(InputError, match=r"could take 6 days.*--repetitions"):
        payoffs(players.HoldsNamedTuple, noise=0.1, workers=1)


def test_wide_tolerance_shortens_the_estimate(quadratic_clock):
    table = payoffs(players.HoldsNamedTuple, noise=0.1, turns=100, tolerance=1, workers=1, seed=1).table
    assert table["high"][0] - table["low"][0] <= 1
