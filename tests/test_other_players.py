"""axelrod's and users' Players in our commands. Each statistical test has a false-alarm rate under 1 in 1,000."""

import multiprocessing
import random
import warnings
from pathlib import Path

import axelrod as axl
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import aspirant
from aspirant import InputError
from aspirant.analysis import invasion
from aspirant.core import workers
from aspirant.strategies import Machine, parse_strategy
from aspirant.tournaments import match, payoffs, tournament
from aspirant.tournaments.engine import paths

C, D = axl.Action.C, axl.Action.D
BASES = axl.FSMPlayer, axl.MemoryOnePlayer, axl.Cycler, axl.LookerUp, axl.MemoryTwoPlayer, axl.HMMPlayer
TABLE_DRIVEN = [
    kind
    for kind in axl.all_strategies
    if any(kind.strategy is base.strategy for base in (*BASES, axl.Gambler))
]
CLASSICS = "Cooperator Defector TitForTat Grudger WinStayLoseShift Random Alternator AntiTitForTat Bully"
CLASSICS += " SuspiciousTitForTat TitFor2Tats TwoTitsForTat HardTitForTat HardTitFor2Tats ALLCorALLD"

MINE = """
import random
import axelrod as axl
from aspirant.strategies import Machine, strategy

class Copier(axl.Player):
    def __init__(self, delay=1):
        super().__init__()
        self.delay = delay

    def strategy(self, opponent):
        return opponent.history[-self.delay] if len(self.history) >= self.delay else axl.Action.C

class Coin(axl.Player):
    def strategy(self, opponent):
        return random.choice([axl.Action.C, axl.Action.D])

class Broken(axl.Player):
    def strategy(self, opponent):
        return [axl.Action.C, axl.Action.C][len(self.history)]

class Tired(axl.Player):
    def strategy(self, opponent):
        return ([axl.Action.C] * 99)[len(self.history)]

class Mute(axl.Player):
    def strategy(self, opponent):
        return "C"

@strategy
def patient(game, strikes: int = 2):
    return Machine.define(
        start=0,
        cooperate=lambda seen: seen < strikes,
        after=lambda seen, round: min(seen + 1, strikes) if round.other == "D" else 0,
    )
"""


@pytest.fixture(autouse=True)
def own_file(in_scratch_folder):
    Path("mine.py").write_text(MINE)


def test_there_are_53_table_driven_strategies():
    assert len(TABLE_DRIVEN) == 53


@pytest.mark.parametrize(
    "kind", TABLE_DRIVEN + [getattr(axl, name) for name in CLASSICS.split()], ids=lambda kind: kind.__name__
)
def test_a_converted_strategy_plays_as_the_real_one_under_noise(kind):
    """Follows the machine's possible states through real matches. Every move must have been possible,
    and the uncertain ones must match their chances, within 5 standard errors."""
    machine, surplus, variance = parse_strategy(kind()).rule().simplest(), 0, 0
    for seed in range(30):
        played = NoisyRecord((kind(), axl.Random(0.3 + seed % 5 / 8)), turns=40, noise=0.15, seed=seed)
        belief = np.eye(len(machine.cooperation))[0]
        for (own, other), intended in zip(played.play(), played.intended, strict=True):
            chance = belief @ machine.cooperation
            surplus, variance = surplus + (intended is C) - chance, variance + chance * (1 - chance)
            belief = belief * (machine.cooperation if intended is C else 1 - np.array(machine.cooperation))
            assert belief.sum() > 0
            following = np.zeros_like(belief)
            for state in np.flatnonzero(belief):
                for target, share in machine.transitions[state][
                    4 * (intended is D) + 2 * (own is D) + (other is D)
                ]:
                    following[target] += belief[state] * share
            belief = following / following.sum()
    assert abs(surplus) <= 5 * np.sqrt(max(variance, 0)) + 1e-6


class NoisyRecord(axl.Match):
    """axelrod's own match, which also notes what the first player intended."""

    def play(self):
        self.intended, flip = [], self._random.random_flip
        self._random.random_flip = lambda action, noise: self.intended.append(action) or flip(action, noise)
        result = super().play()
        self.intended = self.intended[::2]
        return result


def test_a_subclass_with_its_own_play_is_not_converted():
    class Impostor(axl.TitForTat):
        def strategy(self, opponent):
            return D

    table = payoffs(Impostor(), "allc", noise=0, turns=10, repetitions=2).table
    assert table.iloc[1][["player", "payoff", "method"]].tolist() == ["Impostor", 5, "exact"]


@pytest.mark.parametrize(
    ("given", "spec"),
    [
        ("axl:gradual", "axl:Gradual"),
        ("AXL:Tit For Tat", "axl:TitForTat"),
        ("axl:GTFT:p=0.2", "axl:GTFT:p=0.2"),
        (axl.GTFT(p=0.2), "axl:GTFT:p=0.2"),
        (axl.Cycler("CDD"), "axl:Cycler:cycle=CDD"),
        (axl.MemoryOnePlayer((1, 0.5, 0, 1), D), "axl:MemoryOnePlayer:four_vector=(1,0.5,0,1),initial=D"),
        (axl.Grudger, "axl:Grudger"),
        ("mine.py:Copier:delay=2", "mine.py:Copier:delay=2"),
        ("mine.py:patient:strikes=3", "mine.py:patient:strikes=3"),
    ],
)
def test_specs_parse_back(given, spec):
    assert parse_strategy(given).spec == parse_strategy(spec).spec == spec
    assert parse_strategy(given).player() == parse_strategy(spec).player()


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("axl:Gradul", "Did you mean Gradual"),
        ("axl:GTFT:q=1", "Unknown parameter"),
        ("mine.py", "mine.py:Copier"),
        ("mine.py:Copyer", "Did you mean Copier"),
        ("mine.py:Broken", "Broken.* failed in round 3 .*IndexError.*line 20"),
        ("mine.py:Mute", "must return axelrod.Action"),
    ],
)
def test_faults_are_named(spec, message):
    with pytest.raises(InputError, match=message):
        payoffs(spec, "tft", turns=10)


def test_a_strategy_that_fails_in_this_game_is_named():
    with pytest.raises(InputError, match="ZDExtort2.*R=30"):
        payoffs("axl:ZDExtort2", game="R=30,S=0,T=50,P=10")


@pytest.mark.parametrize(
    "errors",
    [{"noise": 0.1}, {"noise": 0.05, "misperception": 0.1}, {"noise": 0.1, "prob_end": 0.3, "turns": None}],
)
def test_the_python_path_meets_the_errors_of_the_compiled_one(errors, monkeypatch):
    """A copy of TFT in Python takes the seat of the later table, as TFT does against All-D."""
    monkeypatch.setattr(paths, "compile_field", lambda *_: None)
    settings = {"turns": 70, "repetitions": 20, "seed": 3, "method": "simulate", **errors}
    in_python = payoffs("mine.py:Copier", "alld", **settings).table
    compiled = payoffs("tft", "alld", **settings).table
    assert in_python["method"].tolist() == ["python"] * 3 + ["simulate"]
    assert np.allclose(
        in_python[["payoff", "stderr", "cooperation"]], compiled[["payoff", "stderr", "cooperation"]]
    )


def test_undeclared_randomness_is_sampled_and_seeded():
    first = payoffs("mine.py:Coin", noise=0, turns=20, repetitions=30, seed=1).table
    random.random()
    before = random.getstate()
    assert payoffs("mine.py:Coin", noise=0, turns=20, repetitions=30, seed=1).table.equals(first)
    assert random.getstate() == before
    assert first["stderr"].item() > 0.01


def test_different_players_that_print_alike_stay_apart():
    def constant(move):
        return type("Mine", (axl.Player,), {"strategy": lambda self, opponent: move})()

    matrix = payoffs(constant(C), constant(D), noise=0, turns=5, repetitions=2).matrix()
    assert matrix.to_dict("index") == {
        "Mine": {"Mine": 3, "Mine #2": 0},
        "Mine #2": {"Mine": 5, "Mine #2": 1},
    }


@pytest.mark.parametrize("game", [axl.Game(), axl.Game(r=7, s=0, t=10, p=0)], ids=["standard", "zaragoza"])
@pytest.mark.parametrize("noise", [0, 0.01, 0.1])
def test_a_mixed_tournament_agrees_with_axelrod(noise, game):
    specs = ["al:s=2.7", "ewan", "pavlov-kraines:n=4", "axl:WinStayLoseShift", "axl:Random", "axl:Gradual"]
    ours = tournament(specs, noise=noise, turns=30, game=game, repetitions=300, seed=1)
    with warnings.catch_warnings(action="ignore"):
        theirs = axl.Tournament(
            ours.players(), game=game, turns=30, noise=noise, repetitions=120, seed=1
        ).play(progress_bar=False)
    table, scores = ours.table.set_index("player").loc[specs], np.array(theirs.normalised_scores)
    assert (
        abs(table["score"] - scores.mean(axis=1)) < 5 * np.hypot(table["stderr"], stats.sem(scores, axis=1))
    ).all()


def test_players_stop_at_the_budget_and_leave_close_cells_open(monkeypatch):
    monkeypatch.setattr(paths, "PLAYERS", paths.PLAYERS._replace(budget=60_000))
    monkeypatch.setattr(paths, "PATHS", (paths.COMPILED, paths.PLAYERS, paths.PYTHON))
    table = invasion(
        "mine.py:Copier", vary="delay=1,2", against=["tft", "alld"], noise=0.1, turns=50, seed=1
    ).table
    assert table["repetitions"].max() * 50 * 2 <= 60_000
    cell = table.query("role == 'resident' and delay == 1").set_index("mutant")
    assert cell["verdict"].to_dict() == {"tft": "undecided", "alld": "repelled"}
    assert cell.loc["tft", "low"] < 0 < cell.loc["tft", "high"]


def test_a_users_table_is_solved_and_is_a_player():
    assert invasion("mine.py:patient", vary="strikes=1:3:1").table["method"].eq("exact").all()
    assert (
        parse_strategy("mine.py:patient").rule().simplest()
        == parse_strategy("axl:TitFor2Tats").rule().simplest()
    )
    moves = axl.Match((parse_strategy("mine.py:patient").player(), axl.Defector()), turns=4).play()
    assert [own for own, _ in moves] == [C, C, D, D]


def test_match_shows_any_player():
    table = match("al", "axl:Gradual", turns=5).table
    assert table["player_state"].tolist()[:2] == [-0.5, -2.8]
    assert "".join(table["opponent_executed"]) == "CDCCD"


def notebook_player():
    class Moody(axl.Player):
        def strategy(self, opponent):
            return self._random.random_choice(0.7)

    return Moody()


def test_worker_processes_give_the_same_numbers_and_fail_cleanly(monkeypatch):
    monkeypatch.setattr(workers, "_SECONDS_WORTH_PROCESSES", 0)
    entered = [notebook_player(), "mine.py:Coin", "mine.py:patient", "ewan"]
    tables = [
        payoffs(entered, noise=0.1, turns=5000, repetitions=4, seed=5, workers=count).table
        for count in (1, 2)
    ]
    pd.testing.assert_frame_equal(*tables, check_exact=True)
    with pytest.raises(InputError, match="against mine.py:Tired failed in round 100"):
        payoffs("mine.py:Tired", "tft", workers=2)
    assert not multiprocessing.active_children()


def test_a_study_keeps_the_players_that_it_was_given():
    first = tournament(notebook_player(), "mine.py:Coin", "tft", turns=20, repetitions=5, out="saved")
    Path("mine.py").unlink()
    assert aspirant.run("saved").table.equals(first.table)
    assert [type(player).__name__ for player in aspirant.load("saved").players()] == [
        "Moody",
        "Coin",
        "TitForTat",
    ]


def test_a_round_s_moves_equal_axelrod_s_actions():
    def copying(after):
        return Machine.define(start=True, cooperate=bool, after=after).simplest()

    tft = parse_strategy("tft").rule().simplest()
    assert copying(lambda _, round: round.other == axl.Action.C) == tft
    assert copying(lambda _, round: round.other != axl.Action.D) == tft
    with pytest.raises(InputError, match="chance of C"):
        Machine.define(start=0, cooperate=lambda _: "C", after=lambda *_: 0)


def test_a_forgotten_call_of_super_is_named():
    class Forgetful(axl.Player):
        def __init__(self):
            self.count = 0

    with pytest.raises(InputError, match=r"Forgetful: its __init__ must call super\(\).__init__\(\)"):
        payoffs(Forgetful, turns=2)
