"""Our strategies inside axelrod. Each statistical test has a false-alarm rate under 1 in 1,000."""

import math
import pickle

import axelrod as axl
import numpy as np
import pytest
from axelrod.tests.strategies import test_player as conformance
from scipy import stats

from aspirant import strategies
from aspirant.core.jit import kernel, random_bits, stream
from aspirant.strategies import Learner, Machine, catalogue, parse_game, parse_strategy, strategy
from aspirant.strategies.conditions import Conditions
from aspirant.tournaments import payoffs
from aspirant.tournaments.engine import paths
from aspirant.tournaments.engine.compilation import compile_entrant
from aspirant.tournaments.engine.field import Entrant
from aspirant.tournaments.engine.simulator import blocks, streams

C, D = axl.Action.C, axl.Action.D

# Memory depth, whether stochastic, whether it reads the game.
TRAITS = {
    "AnalogLearner": (math.inf, False, True),
    "DigitalLearner": (math.inf, False, True),
    "EWAN": (math.inf, True, True),
    "BushMosteller": (math.inf, True, True),
    "QLearner": (math.inf, True, True),
    "RothErev": (math.inf, True, True),
    "EWA": (math.inf, True, True),
    "Satisficer": (math.inf, True, True),
    "AllC": (0, False, False),
    "AllD": (0, False, False),
    "TitForTat": (1, False, False),
    "GenerousTitForTat": (1, True, True),
    "ContriteTitForTat": (math.inf, False, False),
    "Grim": (1, False, False),
    "Grudger": (math.inf, False, False),
    "WinStayLoseShift": (1, False, False),
    "PavlovLike": (1, True, False),
    "GenerousPavlov": (1, True, False),
    "KrainesPavlov": (math.inf, True, False),
    "MemoryOne": (1, False, False),
}

for _spec, _name in catalogue().table[["spec", "player"]].to_numpy():
    _depth, _stochastic, _reads_game = TRAITS[_name]
    _classifier = dict.fromkeys(
        ["long_run_time", "inspects_source", "manipulates_source", "manipulates_state"], False
    )
    _classifier |= {
        "memory_depth": _depth,
        "stochastic": _stochastic,
        "makes_use_of": {"game"} if _reads_game else set(),
    }
    _attributes = {"name": _spec, "player": getattr(strategies, _name), "expected_classifier": _classifier}
    globals()[f"Test{_name}"] = type(f"Test{_name}", (conformance.TestPlayer,), _attributes)


def test_names_and_arguments():
    assert strategies.NowakPavlov is strategies.WinStayLoseShift
    assert str(strategies.AnalogLearner(2.6)) == str(strategies.AnalogLearner(s=2.6)) == "al:s=2.6"
    assert parse_strategy(strategies.KrainesPavlov(n=3, k=0)).spec == "pavlov-kraines:n=3,k=0"
    assert pickle.loads(pickle.dumps(strategies.EWAN(h=0.5))) == strategies.EWAN(h=0.5) != strategies.EWAN()


def test_no_state_survives_a_match():
    learner = strategies.AnalogLearner(s=2.7)
    axl.Match((learner, axl.Cooperator()), turns=50).play()
    moves = axl.Match((learner, axl.Defector()), turns=7).play()
    assert "".join(str(own) for own, _ in moves) == "DCDCDDC"


def test_one_object_on_both_sides():
    learner = strategies.AnalogLearner(s=2.7)
    assert payoffs(learner, learner, noise=0, turns=200).table["payoff"].tolist() == [pytest.approx(2.99)]
    match = axl.Match((learner, learner), turns=200)
    match.play()
    assert match.final_score_per_turn() == pytest.approx((2.99, 2.99))


@pytest.mark.parametrize("order", [(0.5, 2.7), (2.7, 0.5)])
def test_a_shared_cache_keeps_parameters_apart_in_moran_processes(order):
    cache = axl.DeterministicCache()
    for s in order:
        process = axl.MoranProcess(
            [strategies.AnalogLearner(s), strategies.AnalogLearner(s)], deterministic_cache=cache
        )
        assert process.score_all() == pytest.approx([{0.5: 1, 2.7: 2.99}[s]] * 2)
    near = axl.MoranProcess([strategies.AnalogLearner(2.7), strategies.AnalogLearner(2.7001)])
    assert len(near.population_distribution()) == 2


def test_players_learn_from_the_game_of_the_match():
    match = axl.Match(
        (strategies.AnalogLearner(s=6), axl.Cooperator()), turns=20, game=axl.Game(r=7, s=0, t=10, p=0)
    )
    assert match.play() == [(D, C)] * 20


@pytest.mark.parametrize(
    "spec", ["al:s=2.7", "al:s=2.7,errors=noticed", "dl:s=2,errors=ignored", "ctft", "ewan"]
)
def test_players_are_right_under_the_noise_of_axelrod_itself(spec):
    players = parse_strategy(spec).player(), axl.TitForTat()
    match = axl.Match(players, turns=60, noise=0.1, game=axl.Game(r=4, s=-1, t=5, p=0), seed=1)
    scores = [match.play() and match.final_score_per_turn()[0] for _ in range(500)]
    ours = (
        payoffs(spec, "tft", noise=0.1, turns=60, game="R=4,S=-1,T=5,P=0", seed=1).matrix().loc[spec, "tft"]
    )
    assert abs(np.mean(scores) - ours) < 4.5 * stats.sem(scores)


@strategy
def wanderer(game):
    """A machine whose next state is a matter of chance."""
    return Machine.define(
        start=0,
        cooperate=lambda state: (0.9, 0.5, 0.2)[state],
        after=lambda state, round_: (
            {state: 0.5, (state + 1) % 3: 0.3, (state + 2) % 3: 0.2}
            if round_.other == "D"
            else {0: 0.9, 1: 0.1}
        ),
    )


@strategy
def fading_grudge(game):
    return Learner.define(start=1, keep=0.8, add=lambda round_: 0.3 if round_.other == "C" else -0.7)


@kernel
def generator_state(seed, block, seat, purpose, generator):
    key = stream(seed, block, seat, purpose)
    return np.array([random_bits(key, place) for place in (generator, 128 + generator, 256 + generator, 384)])


def draws_of_match(seed, match, seat, purpose, rounds):
    """From numpy's own SFC64, started where the simulator starts the generator of this lane."""
    generator, (block, lane) = np.random.SFC64(), divmod(match, 256)
    generator.state = generator.state | {
        "state": {"state": generator_state(seed, block, seat, purpose, lane // 2)}
    }
    return (generator.random_raw(rounds + 1).view(np.uint32)[lane % 2 :: 2] % 2**31 / 2**31).tolist()


def scripted_match(players, match, rounds, noise, misperception, seed=11):
    """The outcomes of two of our Players, moved by hand with the simulator's errors and draws."""
    errors = [
        [streams.errors_of_match(seed, match, seat, purpose, chance, rounds) for seat in (0, 1)]
        for purpose, chance in ((streams.SLIPS, noise), (streams.MISREADS, misperception))
    ]
    for seat, player in enumerate(players):
        moves, branches = (
            draws_of_match(seed, match, seat, purpose, rounds)
            for purpose in (streams.MOVES, streams.BRANCHES)
        )
        player._draw = lambda player=player, moves=moves: moves[len(player.history)]
        player._draw_branch = lambda player=player, branches=branches: branches[len(player.history) + 1]
    outcomes = []
    for slips, misreads in np.transpose(errors, (2, 0, 1)):
        intended = [players[seat].strategy(players[1 - seat]) for seat in (0, 1)]
        moves = [move.flip() if slip else move for move, slip in zip(intended, slips, strict=True)]
        for seat, player in enumerate(players):
            player.update_history(moves[seat], moves[1 - seat].flip() if misreads[seat] else moves[1 - seat])
        outcomes.append(2 * (moves[0] is D) + (moves[1] is D))
    return outcomes


EVERY_KIND = [
    *catalogue().table["spec"],
    "al:s=2.6,errors=noticed",
    f"al:s={math.pi},errors=ignored",
    "pavlov-kraines:n=12,k=3",
    wanderer,
    fading_grudge,
]


@pytest.mark.parametrize("index", range(len(EVERY_KIND)), ids=map(str, map(parse_strategy, EVERY_KIND)))
def test_the_simulator_and_the_players_make_the_same_moves(index):
    pair, rounds = [parse_strategy(EVERY_KIND[index - step]) for step in (0, 5)], 140
    entrants = [compile_entrant(Entrant(each, each.rule()), Conditions(turns=rounds)) for each in pair]
    conditions, watched = Conditions(noise=0.1, turns=rounds, misperception=0.05), np.arange(rounds)
    [simulated] = paths.COMPILED.play(
        entrants, np.array([[0, 1]]), conditions, 11, range(256, 512), watched=watched
    ).outcomes
    for number in (256, 257, 390, 511):
        players = [each.player() for each in pair]
        assert scripted_match(players, number, rounds, 0.1, 0.05) == simulated[:, number - 256].tolist()


@pytest.mark.parametrize("noise", [0.01, 0.1, 0.4])
@pytest.mark.parametrize(
    "specs",
    [("al", "al:s=2.6"), ("al:s=1.8", "al:s=2"), ("dl", "al:s=1.2,errors=noticed"), ("al:s=0.9", "al:s=3.2")],
)
def test_leaping_over_settled_rounds_changes_no_move(specs, noise):
    rounds, rules = 1500, [parse_strategy(each).rule() for each in specs]
    conditions = Conditions(parse_game("standard"), noise, rounds)
    [shares] = blocks.simulate(rules, np.array([[0, 1]]), conditions, 3, range(256)).shares
    matches = range(0, 256, 4)
    slips = np.array(
        [
            [streams.errors_of_match(3, n, seat, streams.SLIPS, noise, rounds) for n in matches]
            for seat in (0, 1)
        ]
    )
    counts, outcomes = np.array([[rule.start] * len(matches) for rule in rules]), []
    for turn in range(rounds):
        done = (counts < 0) ^ slips[:, :, turn]
        outcomes.append(2 * done[0] + done[1])
        events = 4 * (counts < 0) + 2 * done + done[::-1]
        counts += [np.take(rule.add, own) for rule, own in zip(rules, events, strict=True)]
    assert np.array_equal(
        [np.mean(np.equal(outcomes, each), axis=0) for each in range(4)], shares[:, matches]
    )


def test_a_player_declares_that_it_reads_the_game_whatever_that_argument_is_called():
    @strategy
    def greedy(payoffs):
        return Learner.define(start=0, add=lambda round_: payoffs.payoff(round_.outcome) - 2)

    assert greedy.Player.classifier["makes_use_of"] == {"game"}
