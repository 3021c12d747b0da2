"""Agents: compiled, they make the moves that they make in Python, or say why not."""

import math
import random
import subprocess
import sys
from pathlib import Path

import axelrod as axl
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import aspirant
from aspirant import InputError
from aspirant.analysis import abundance, ess, invasion
from aspirant.core import work
from aspirant.strategies import Agent, Learner, Machine, parse_strategy
from aspirant.strategies.conditions import Conditions
from aspirant.tournaments import curves, match, moran, payoffs
from aspirant.tournaments.engine import compilation, paths, python_matches, verification
from aspirant.tournaments.engine.agents.translation import GROUP_WIDTH
from aspirant.tournaments.engine.field import Entrant, Field
from aspirant.tournaments.engine.simulator.guests import FREE
from aspirant.tournaments.engine.simulator.streams import luck_of_match

REFERENCE = pd.read_csv(Path(__file__).parent / "data" / "learners.csv")
ACTIONS = axl.Action.C, axl.Action.D


class Restless(Agent):
    s: float = 2.7
    habit: float = 0.01

    def start(self, game):
        self.h, self.hope = -0.5, self.s

    def cooperate(self):
        return self.h >= 0

    def learn(self, round):
        surplus = round.payoff - self.hope
        self.h += surplus if round.intended == "C" else -surplus
        self.hope += self.habit * surplus


def squashed(x):
    return 1 / (1 + math.exp(-x))


class Plain(Agent):
    def start(self, game):
        self.x = self.n = 0
        self.q = np.zeros((2, 2))

    def cooperate(self):
        return squashed(self.x)

    def learn(self, round):
        self.n += 1
        if self.n > 250:  # late in a match, a whole number becomes a fraction
            self.x = 0.9 * self.x + 0.1 * (round.payoff - 2)


class Ornate(Plain):
    """Uses all that an Agent may."""

    FADING = 0.9
    wary: bool = True
    mood: str = "calm"

    def start(self, game):
        super().start(game)
        self.last, self.pair, self.game = "C", (0, 0), game

    @property
    def lead(self):
        return self.q[0].max() - self.q[1][0] + self.q[-1, -1]

    @staticmethod
    def clipped(x):
        return min(max(x, -5), 5)

    def cooperate(self):
        if self.wary and self.mood == "calm" and self.last == axl.Action.D and self.pair[0] % 3 == 0:
            return False
        return squashed(self.clipped(self.lead / 10) + np.tanh(self.x))

    def learn(self, round):
        Plain.learn(self, round)
        self.q *= self.FADING
        self.q[int(round.own == "D"), np.argmax(self.q[0])] += self.game.payoff(round.own + round.other)
        self.last = round.other if round.outcome in ("CC", "DD") else "C"
        self.pair = self.pair[1], self.n
        if round.draw < 0.1:
            self.q = self.q * 0.5


AGENTS = [
    Restless,
    Ornate,
    "q-learning",
    "q-learning:memory=2,errors=noticed",
    "roth-erev:errors=ignored",
    "ewa",
]
AGENTS += ["satisficer:inertia=0.2", "bush-mosteller:habit=0.1", "bush-mosteller:habit=0.1,beta=2"]


def outcomes_by(play, pair, conditions, matches):
    field = Field.of(list(map(parse_strategy, pair)), [conditions])
    with work.session():
        entrants = [compilation.compile_entrant(entrant, conditions) for entrant in field.entrants]
    assert not any(entrant.in_python for entrant in entrants)
    seats = np.array([[0, len(entrants) - 1]])
    return play(entrants, seats, conditions, 5, matches, watched=np.arange(conditions.rounds())).outcomes[0]


@pytest.mark.parametrize("agent", AGENTS, ids=str)
@pytest.mark.parametrize("other", ["pavlov-kraines", "q-learning:rate=0.3"])
def test_compiled_and_in_python_it_makes_the_same_moves(agent, other, monkeypatch):
    conditions, matches = Conditions(noise=0.05, turns=333, misperception=0.03), range(253, 259)
    expected = outcomes_by(python_matches.play, [agent, other], conditions, matches)
    monkeypatch.setattr(verification.PairVerifier, "count_failure", None)
    np.testing.assert_array_equal(
        outcomes_by(paths.COMPILED.play, [agent, other], conditions, matches), expected
    )


@pytest.mark.parametrize("agent", AGENTS, ids=str)
def test_its_axelrod_player_makes_the_same_moves_from_the_same_draws(agent):
    conditions = Conditions(noise=0.1, turns=300)
    luck = [luck_of_match(5, 0, seat, conditions, 300) for seat in (0, 1)]
    players = axl.TitForTat(), parse_strategy(agent).player()
    players[1]._draw = lambda: luck[1].moves[len(players[1].history)]
    players[1]._draw_branch = lambda: luck[1].branches[len(players[1].history) + 1]
    outcomes = []
    for turn in range(300):
        intended = players[0].strategy(players[1]), players[1].strategy(players[0])
        first, second = (
            (move == ACTIONS[1]) != own.slips[turn] for move, own in zip(intended, luck, strict=True)
        )
        players[0].update_history(ACTIONS[first], ACTIONS[second])
        players[1].update_history(ACTIONS[second], ACTIONS[first])
        outcomes.append(2 * first + second)
    assert outcomes_by(paths.COMPILED.play, ["tft", agent], conditions, range(1))[:, 0].tolist() == outcomes


def test_it_meets_the_errors_that_a_table_meets():
    options = {"method": "simulate", "repetitions": 300, "turns": 100, "noise": 0.1, "seed": 3}
    table, agent = (
        payoffs(each, "tft", **options).matrix().to_numpy()
        for each in ("al:s=2.75", Restless(s=2.75, habit=0))
    )
    assert agent == pytest.approx(table, abs=1e-12)


def test_without_errors_a_deterministic_agent_is_exact():
    table = payoffs(Restless, "tft", noise=0, turns=50).table
    played = axl.Match((Restless.Player(), axl.TitForTat()), 50)
    played.play()
    assert (set(table["method"]), table["payoff"][1]) == (
        {"exact"},
        pytest.approx(played.final_score_per_turn()[0]),
    )


@pytest.mark.parametrize("row", list(REFERENCE.itertuples()), ids=lambda row: f"{row.player} {row.opponent}")
def test_reference_values(row):
    # All 28 intervals hold but for 3 times in 10,000.
    options = {
        "noise": row.noise,
        "turns": row.turns,
        "repetitions": 400_000,
        "confidence": 0.99999,
        "seed": 1,
    }
    table = payoffs(row.player, row.opponent, **options).table
    assert (table["high"] - table["low"]).max() < 0.025
    assert table["low"][1] <= row.payoff <= table["high"][1]
    assert table["low"][2] <= row.opponent_payoff <= table["high"][2]


@pytest.mark.parametrize(
    ("spec", "published"), [("s=2", 0.96), ("s=2,habit=0.2", 0.17), ("s=0.5,habit=0.2", 0.18)]
)
def test_macy_and_flaches_table(spec, published):
    spec = f"bush-mosteller:{spec}"
    last = curves(
        spec, spec, game="R=3,S=0,T=4,P=1", noise=0, turns=500, repetitions=20_000, seed=1
    ).table.iloc[-1]
    # Theirs are of 1,000 runs. False alarms: 1 in 1,000 each.
    assert stats.binomtest(round(1000 * published), 1000, last["cc"]).pvalue > 1e-3


def test_parameters_that_make_a_table_give_one():
    assert isinstance(parse_strategy("bush-mosteller:beta=2").rule(), Learner)
    assert isinstance(parse_strategy("satisficer:habit=0").rule(), Machine)
    table = payoffs("satisficer:habit=0,s=2,errors=noticed", "wsls", noise=0.1, turns="inf").table
    assert table["payoff"].tolist() == pytest.approx([table["payoff"][3]] * 4)


def test_an_edited_agent_is_compiled_anew():
    source = "from aspirant.strategies import Agent\nP = {}\nclass Mine(Agent):\n"
    source += "    def start(self, game): pass\n    def cooperate(self): return P\n    def learn(self, round): pass\n"
    for chance in (0, 1):
        Path("mine.py").write_text(source.format(chance))
        assert payoffs("mine.py:Mine", noise=0, turns=5).table["cooperation"].tolist() == [chance]


def test_an_agent_is_found_on_disk_after_the_rest_of_its_file_is_edited():
    source = "from aspirant.strategies import Agent\nclass Mine(Agent):\n"
    source += "    def start(self, game): self.n = 0\n    def cooperate(self): return self.n < 2\n"
    source += "    def learn(self, round): self.n += 1\n"
    Path("mine.py").write_text(source)
    payoffs("mine.py:Mine", noise=0, turns=5)
    Path("mine.py").write_text(source + "# A remark.\n")
    code = (
        "import aspirant.tournaments as t; print(t.payoffs('mine.py:Mine', noise=0, turns=4).table.payoff[0])"
    )
    ran = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert ran.stdout == "2.0\n", ran.stderr


def test_a_file_of_agents_needs_no_axelrod():
    Path("mine.py").write_text(
        "from aspirant.strategies.reinforcement import RothErev\nclass Mine(RothErev): pass"
    )
    code = "import sys, aspirant.tournaments as t; t.payoffs('mine.py:Mine', turns=5); print('axelrod' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"


def test_it_works_in_every_kind_of_command_and_is_saved_with_the_study():
    options = {"turns": 30, "noise": 0.1, "seed": 1, "repetitions": 512}
    result = invasion(Restless, vary="habit=0,0.5", against=["tft", Plain], out="saved", **options)
    pd.testing.assert_frame_equal(aspirant.run("saved").table, result.table)
    assert (
        len(ess(Restless(), against="axl:Gradual", prob_end=0.1, misperception=0.1, repetitions=8).table) == 2
    )
    assert abundance(Restless, "alld", size=10, **options).table["share"].sum() == pytest.approx(1)
    assert moran(Restless, "alld", size=4, runs=2, fresh=True, **options).details["runs"]["finished"].all()


def test_match_shows_its_state():
    table = match(Restless(habit=0.5), "allc", turns=2).table
    assert table[["player_state_h", "player_state_hope"]].to_numpy().tolist() == [[-0.5, 2.7], [-2.8, 3.85]]


def agent_with(**methods):
    return type("Mine", (Plain,), methods)


def set_late(self, round):
    self.n += 1
    self.q[self.n // 300, 0] += 1


def set_large_late(self, game):
    self.x = self.n = 0
    self.q = np.zeros((2, 20))


def doubled(number):
    return number + number


class Unbounded(Agent):
    """Its whole numbers leave 64 bits, or the whole numbers, only late in a match."""

    way: int = 0

    def start(self, game):
        self.n, self.x = 0, 1

    def cooperate(self):
        if self.way == 4:
            return 2 ** -(self.n // 300) > 0
        return self.x > 0

    def learn(self, round):
        self.n += 1
        if self.n > 250:
            if self.way == 0:
                self.x *= 2
            elif self.way == 1:
                self.x = doubled(self.x)
            elif self.way == 2:
                self.x <<= 1
            elif self.way == 3:
                self.x = 2 ** (self.n - 250)


@pytest.mark.parametrize("way", range(5))
def test_whole_numbers_are_pythons_however_late_they_grow(way):
    table = payoffs(Unbounded(way=way), noise=0, turns=400).table
    assert table["cooperation"].tolist() == [1]


@pytest.mark.parametrize(
    ("methods", "message"),
    [
        ({"learn": set_late}, r"Mine failed in round 600 with IndexError.*test_agents.py, line"),
        ({"learn": set_late, "start": set_large_late}, "round 600 with IndexError"),
        ({"cooperate": lambda self: 0.5 if self.n < 500 else math.nan}, "round 501 .*not nan"),
        ({"cooperate": lambda self: 1.5}, "from 0 to 1, or True or False, not 1.5"),
        ({"cooperate": lambda self: self.x / (self.n - 400) > 0}, "round 401 with ZeroDivisionError"),
        ({"cooperate": lambda self: "C"}, "from 0 to 1, or True or False, not 'C'"),
        ({"learn": lambda self, round: round.reward}, "AttributeError.*reward"),
        ({"learn": lambda self, round: self.q[round.own, 0]}, "round 1 with IndexError"),
        ({"__init__": lambda self: None}, "has an __init__"),
        ({"learn": None}, "lacks the method learn"),
    ],
)
def test_what_cannot_work_is_named_in_a_short_message(methods, message):
    with pytest.raises(InputError, match=message) as refusal:
        payoffs(agent_with(**methods), "tft", turns=1000, noise=0.1, repetitions=300)
    assert len(str(refusal.value)) < 450


def keep_a_list(self, game):
    self.x = self.n = 0
    self.q = []


def forget_to_start(self, round):
    self.y = 1


def keep_a_large_array(self, game):
    Plain.start(self, game)
    self.n = np.zeros(10**5)


@pytest.mark.parametrize(
    ("methods", "reason"),
    [
        ({"cooperate": lambda self: random.random() < 0.5}, "calls random.random"),
        ({"cooperate": lambda self: stats.norm.cdf(self.x)}, "scipy.stats"),
        ({"learn": forget_to_start}, "sets self.y, which start does not set"),
        ({"learn": lambda self, round: self.q.append(1), "start": keep_a_list}, "calls list.append"),
        ({"learn": lambda self, round: self.n, "start": keep_a_large_array}, "over 20,000 elements"),
    ],
)
def test_what_cannot_be_compiled_runs_in_python(methods, reason, caplog):
    table = payoffs(agent_with(**methods), "tft", turns=20, noise=0.1, repetitions=3).table
    assert table["method"].tolist() == ["python"] * 3 + ["exact"]
    [message] = caplog.messages
    assert reason in message
    assert "(test_agents.py, line" in message


class Transcendental(Agent):
    x: float = 0.0

    def start(self, game):
        self.results = np.zeros(2)

    def cooperate(self):
        self.results[:] = np.exp(self.x), math.tanh(self.x)
        return True

    def learn(self, round):
        pass


@given(st.floats(-760, 709) | st.floats(-1, 1))
def test_exp_and_tanh_are_right_to_the_last_digit(x):
    conditions = Conditions(turns=1)
    strategy = parse_strategy(Transcendental(x=x))
    program = compilation.compile_entrant(Entrant(strategy, strategy.rule()), conditions).program
    *_, memories = verification.simulate_match([program.create_guest()] * 2, conditions, 0, 0, 1)
    results = memories[0][FREE:].view(float)[[0, GROUP_WIDTH]]
    x = strategy.parameters["x"]
    assert results == pytest.approx((math.exp(x), math.tanh(x)), rel=1e-15, abs=1e-323)


class TestCurves:
    def test_shares_follow_the_chain_of_two_memory_one_strategies(self):
        result = curves("wsls", "alld", noise=0.1, turns=6, repetitions=20_000, confidence=0.99999, seed=1)
        cooperates = 0.9
        for row in result.table.itertuples():  # false alarms: 2e-4
            assert row.cd_low <= 0.9 * cooperates <= row.cd_high
            assert row.dc_low <= 0.1 * (1 - cooperates) <= row.dc_high
            assert row.low <= cooperates * 0.3 + (1 - cooperates) * 1.4 <= row.high
            cooperates = 0.1 + 0.8 * (0.1 * cooperates + 0.9 * (1 - cooperates))

    def test_its_matches_are_those_of_payoffs(self):
        options = {"turns": 2000, "noise": 0.1, "repetitions": 700, "seed": 2}
        result = curves("q-learning", "al", records=40, **options)
        matrix = payoffs("q-learning", "al", **options).matrix().to_numpy()
        assert result.details["means"]["payoff"].tolist() == pytest.approx([matrix[0, 1], matrix[1, 0]])
        matches = result.details["matches"]
        assert matches["payoff"] @ matches["share"] == pytest.approx(matrix[0, 1], abs=0.025)
        assert result.table["round"].iloc[[0, -1]].tolist() == [1, 2000]
        assert len(result.table) <= 40

    def test_any_player_and_random_endings(self):
        table = curves("axl:Alternator", "axl:Darwin", prob_end=0.5, noise=0, repetitions=4).table
        assert (table["cc"] + table["cd"]).tolist() == [1, 0, 1, 0, 1, 0, 1]


def test_a_parameter_without_an_annotation_is_explained():
    class Hasty(Restless):
        rate = 0.2

    with pytest.raises(InputError, match="Write rate: float = 0.2"):
        Hasty(rate=0.1)


def test_compiling_an_agent_hides_no_field_of_other_named_tuples():
    import collections

    import numba

    payoffs("ewa", turns=5, noise=0.1, repetitions=2)
    earned = collections.namedtuple("earned", "payoff cooperation")(3.0, 0.5)
    assert numba.njit(lambda each: each.payoff + 1)(earned) == 4
