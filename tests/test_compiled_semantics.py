"""Awkward Agents and Players get the payoffs of a plain loop, or the exception that Python raises."""

import importlib
import inspect
import json
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest

import aspirant
from aspirant import InputError
from aspirant.analysis import ess
from aspirant.strategies import Agent, catalogue, parse_game
from aspirant.strategies.agents import AgentRound
from aspirant.strategies.conditions import Conditions
from aspirant.strategies.library import C, D, axelrod
from aspirant.tournaments import match, payoffs, tournament
from aspirant.tournaments.engine.simulator.streams import luck_of_match

sys.path.insert(0, str(Path(__file__).parent / "data"))
agents = importlib.import_module("awkward_agents")
players = importlib.import_module("awkward_players")

GAME = parse_game("standard")
CONDITIONS = Conditions(GAME, noise=0.1, turns=520)
OPTIONS = {"noise": 0.1, "turns": 520, "repetitions": 3, "seed": 5, "method": "simulate"}
COMPILED_AGENTS = [
    *[
        agents.RebindsArray,
        agents.SwapsArrays,
        agents.SumsTuple,
        agents.RoundsDigits,
        agents.AddsNumpyBooleans,
    ],
    *[agents.StartsWithNone, agents.KeepsRecentMoves, agents.HasShapeParameter, agents.Network],
]
AGENTS_IN_PYTHON = {
    agents.KeepsView: "share the memory of an array",
    agents.SharesArrayLate: "share the memory of an array",
    agents.UsesFloat32: "np.float32",
    agents.WrapsUint8: "dtype uint8",
    agents.OverflowsLate: "over 51 bits",
    agents.KeepsList: "calls list.append",
    agents.ChangesGlobalArray: "changes an array of a module",
    agents.CatchesException: "calls log",
}
AWKWARD_PLAYERS = [
    *[
        players.UsesObjectFactory,
        players.UsesStatefulFactory,
        players.RoundsNumpyScalar,
        players.DividesNumpyByZero,
    ],
    *[players.AddsNumpyBooleans, players.SumsNumpyScalars, players.KeepsArrayView, players.KeepsHistoryViews],
    *[players.ConsumesIteratorTwice, players.ConsumesIteratorOnce, players.ReadsAttributeNamedLikeMethod],
    players.ExtendsLazily,
    players.ChangesOwnHistory,
]


def play_against_tft(cls, match_index):
    """The mean payoff from a loop that shares only its random numbers with the engine."""
    tft_luck, luck = (luck_of_match(5, match_index, seat, CONDITIONS, 520) for seat in (0, 1))
    agents.SHARED_TABLE[:] = 0
    player = cls()
    is_agent = isinstance(player, Agent)
    opponent = axelrod.Player()
    if is_agent:
        player.start(type(GAME)(*map(float, GAME)))
    total = 0
    own = "C"
    for turn in range(520):
        intends_d = luck.moves[turn] >= player.cooperate() if is_agent else player.strategy(opponent) == D
        other = "CD"[(own == "D") != tft_luck.slips[turn]]
        own = "CD"[bool(intends_d) != luck.slips[turn]]
        payoff = float(GAME.payoff(own + other))
        total += payoff
        if is_agent:
            player.learn(
                AgentRound("CD"[bool(intends_d)], own, other, own + other, payoff, luck.branches[turn + 1])
            )
        else:
            moves = [C if move == "C" else D for move in (own, other)]
            player.update_history(*moves)
            opponent.update_history(*moves[::-1])
    agents.SHARED_TABLE[:] = 0
    return total / 520


@pytest.mark.parametrize(
    "cls", [*COMPILED_AGENTS, *AGENTS_IN_PYTHON, *AWKWARD_PLAYERS], ids=lambda cls: cls.__name__
)
def test_payoff_equals_that_of_a_plain_loop(cls, caplog):
    with warnings.catch_warnings(action="ignore"):
        result = payoffs(cls, "tft", **OPTIONS)
        expected = np.mean([play_against_tft(cls, index) for index in range(3)])
    assert result.table["payoff"][1] == pytest.approx(expected, abs=1e-12)
    assert "when it is compiled" not in caplog.text  # the compiler is right without the verifier's help
    if cls in COMPILED_AGENTS or cls in (players.KeepsHistoryViews, players.ConsumesIteratorOnce):
        assert (set(result.table["method"]), result.facts.get("replayed_matches")) == ({"simulate"}, None)
    if cls in AGENTS_IN_PYTHON:
        assert AGENTS_IN_PYTHON[cls] in caplog.text + result.summary()
        assert "awkward_agents.py, line" in caplog.text + result.summary()


@pytest.mark.parametrize(
    ("cls", "turns", "noise", "expected"),
    [
        (agents.RebindsArray, 10_000, 0.01, 1.01),
        (agents.KeepsView, 200, 0, 0.995),
        (agents.SumsTuple, 200, 0.01, 0.89),
    ],
)
def test_known_payoffs_against_all_d(cls, turns, noise, expected):
    table = payoffs(cls, "alld", turns=turns, noise=noise, repetitions=2000, seed=1).table
    assert table["payoff"][1] == pytest.approx(expected, abs=0.01)  # two decimals, and over 3 standard errors


@pytest.mark.parametrize(
    ("cls", "exception", "statement"),
    [
        (agents.LeavesVariableUnbound, "UnboundLocalError", "+= step"),
        (agents.TakesLogOfZero, "ValueError", "math.log"),
        (agents.ReadsUnknownField, "AttributeError", "round.bonus"),
    ],
)
def test_exception_names_the_users_line(cls, exception, statement):
    lines, first_line = inspect.getsourcelines(cls)
    line = first_line + next(index for index, text in enumerate(lines) if statement in text)
    message = rf"{exception}.*awkward_agents.py, line {line}\)"
    with pytest.raises(InputError, match=message):
        payoffs(cls, "alld", turns=200, noise=0.01)
    with pytest.raises(InputError, match=message):
        catalogue(cls)


@pytest.mark.parametrize(
    ("cls", "reason"),
    [
        (players.DrawsFromBeta, "calls np.random.beta"),
        (players.HoldsNamedTuple, "limits, which holds a named tuple of type awkward_players.Limits"),
        (players.HoldsGenerator, "generator, which holds a value of type random.Random"),
        (agents.StartsAtRandom, "draws random numbers in start"),
    ],
)
def test_reason_names_the_cause(cls, reason):
    assert reason in catalogue(cls).table["why"][0]


def test_numpy_error_settings_are_followed():
    with np.errstate(divide="raise"), pytest.raises(InputError, match="FloatingPointError"):
        payoffs(agents.DividesArrayElement, "alld", turns=5, noise=0.1, repetitions=2, workers=1)


@pytest.mark.parametrize("cls", [agents.StartsAtRandom, agents.StartsFromUnseededGenerator])
def test_random_start_differs_between_matches(cls):
    table = payoffs(cls, "allc", turns=5, noise=0, repetitions=400, seed=1).table
    assert table["cooperation"][1] == pytest.approx(0.5, abs=0.1)  # false alarms: 6 in 100,000


def test_retrained_weights_are_read_again():
    Path("trained.py").write_text(
        "import json, axelrod\n"
        "class Trained(axelrod.Player):\n"
        "    def __init__(self):\n"
        "        super().__init__()\n"
        "        self.limit = json.loads(open('weights.json').read())['limit']\n"
        "    def strategy(self, opponent):\n"
        "        return axelrod.Action(int(opponent.history[-5:].count(axelrod.Action.D) > self.limit))\n"
    )
    for limit, expected in (0, 1.025), (9, 0.04):
        Path("weights.json").write_text(json.dumps({"limit": limit}))
        table = payoffs("trained.py:Trained", "alld", turns=200, noise=0.01, seed=1).table
        assert table["method"][1] == "simulate"
        assert table["payoff"][1] == pytest.approx(expected, abs=0.01)


def test_agent_plays_with_the_state_that_was_set():
    agent = agents.RebindsArray()
    agent.level = -1.0
    result = payoffs(agent, agents.RebindsArray, "allc", turns=100, noise=0, out="saved")
    assert result.matrix()["allc"].tolist() == [5, 3, 3]
    assert aspirant.run("saved").table.equals(result.table)
    assert match(agent, "allc", turns=1).table["player_intended"][0] == "D"
    assert result.players()[0].strategy(axelrod.Player()) == D


def test_views_in_a_trained_agent_stay_views():
    agent = agents.KeepsView()
    agent.start(GAME)
    agent.counts[0, 0] = 9
    assert payoffs(agent, "alld", turns=100, noise=0).table["payoff"][1] == pytest.approx(0.9)
    assert agent.counts.sum() == 9


@pytest.mark.parametrize("holder", players.LEAKING_PLAYERS)
def test_no_state_crosses_matches(holder):
    table = ess(
        "allc",
        against=[players.LEAKING_PLAYERS[holder]],
        turns=200,
        noise=0,
        repetitions=5,
        method="simulate",
    ).table
    assert table["advantage"].tolist() == [0]


@pytest.mark.parametrize(
    "iterator", ["itertools.count()", "itertools.cycle(range(400))", "iter(range(10**6))"]
)
def test_shared_iterator_is_refused(iterator):
    Path("mine.py").write_text(
        f"import axelrod, itertools\nROUNDS = {iterator}\nclass Mine(axelrod.Player):\n"
        "    def strategy(self, opponent): return axelrod.Action(int(next(ROUNDS) >= 200))\n"
    )
    with pytest.raises(InputError, match="iterator of a class or a module"):
        payoffs("mine.py:Mine", "allc", turns=200, noise=0, repetitions=5)


@pytest.mark.parametrize("coin", [players.Coin, players.NumpyCoin])
def test_one_player_cannot_seed_another(coin):
    table = payoffs(coin, players.Reseeder, turns=50, noise=0, repetitions=40, seed=1).table
    assert table["cooperation"][1] == pytest.approx(0.5, abs=0.05)  # false alarms: 1 in 100,000


@pytest.mark.parametrize("cls", [players.Copier, players.HoldsNamedTuple, agents.KeepsList, agents.SumsTuple])
@pytest.mark.parametrize("repetitions", [None, 3])
def test_exact_tie_is_decided(cls, repetitions):
    options = {"noise": 0, "turns": 10, "repetitions": repetitions}
    if cls is agents.KeepsList:
        assert set(payoffs(cls, "allc", **options).table["method"]) == {"exact"}
        return
    assert ess(cls, against="allc", **options).table["verdict"].tolist() == ["neutral"]
    assert "too close" not in tournament(cls, "allc", "tft", **options).summary()


@pytest.mark.parametrize("repetitions", [3, 100_000])
def test_a_draw_that_rarely_matters_is_not_exact(repetitions):
    table = payoffs(players.RarelyRandom, noise=0, turns=10, repetitions=repetitions).table
    assert table["method"][0] != "exact"
