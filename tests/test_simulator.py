"""The simulator's short cuts, against a match played round by round in Python from the same draws."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aspirant.strategies import Learner, Machine, strategy
from aspirant.strategies.conditions import Conditions
from aspirant.strategies.rules import ROUNDS
from aspirant.tournaments import payoffs
from aspirant.tournaments.engine.lengths import Lengths
from aspirant.tournaments.engine.simulator import blocks, streams
from aspirant.tournaments.engine.stepping import Record, RuleSeat, play_rounds

SEED = 5


@st.composite
def counters(draw):
    steps = draw(st.lists(st.integers(-9, 9), min_size=8, max_size=8))
    return Learner.define(start=draw(st.integers(-20, 20)), add=lambda round_: steps[ROUNDS.index(round_)])


@st.composite
def deterministic_machines(draw):
    size = draw(st.integers(1, 8))
    cooperates = draw(st.lists(st.booleans(), min_size=size, max_size=size))
    following = draw(st.lists(st.integers(0, size - 1), min_size=8 * size, max_size=8 * size))
    return Machine.define(
        start=0,
        cooperate=lambda state: cooperates[state],
        after=lambda state, round_: following[8 * state + ROUNDS.index(round_)],
    )


PLAIN = counters() | deterministic_machines()
LENGTHS = st.builds(dict, turns=st.integers(1, 300)) | st.builds(
    dict, turns=st.just(math.inf), prob_end=st.floats(0.02, 1)
)


def outcomes_in_python(rules, conditions, match):
    rounds = conditions.rounds()
    luck = [streams.luck_of_match(SEED, match, seat, conditions, rounds) for seat in (0, 1)]
    record = Record()
    play_rounds(list(map(RuleSeat, rules, luck, strict=True)), luck, rounds, record)
    return record.outcomes


@given(PLAIN, PLAIN, LENGTHS, st.sampled_from([0.02, 0.3]))
def test_plain_pairs_make_the_same_moves_and_weigh_them_alike(first, second, length, noise):
    rules = [first, second]
    conditions = Conditions(noise=noise, **length)
    rounds = np.arange(conditions.rounds())
    matches = range(200, 520)  # parts of three blocks
    played = blocks.simulate(rules, np.array([[0, 1], [1, 0]]), conditions, SEED, matches, watched=rounds)
    weights = conditions.discount**rounds
    for pair, seated in enumerate([rules, rules[::-1]]):
        for match in 200, 255, 256, 333, 519:
            expected = outcomes_in_python(seated, conditions, match)
            assert played.outcomes[pair, :, match - 200].tolist() == expected.tolist()
            shares = np.bincount(expected, weights, 4) / weights.sum()
            assert np.allclose(played.shares[pair, :, match - 200], shares, rtol=0, atol=1e-13)


@given(PLAIN, PLAIN, st.floats(0.005, 0.3))
def test_a_match_of_drawn_length_gives_its_last_round_the_weight_of_all_later_ones(first, second, prob_end):
    conditions = Conditions(noise=0.1, turns=math.inf, prob_end=prob_end)
    matches = range(200, 520)
    lengths = Lengths.drawn(conditions, SEED, range(100, 600), matches)
    played = blocks.simulate([first, second], np.array([[0, 1]]), conditions, SEED, matches, lengths=lengths)
    for match in 200, 255, 256, 333, 519:
        outcomes = outcomes_in_python([first, second], conditions, match)
        weights = prob_end * (1 - prob_end) ** np.arange(lengths.weighed)
        shares = np.bincount(outcomes[: lengths.weighed], weights, 4)
        shares[outcomes[lengths.rounds[match - 200] - 1]] += 1 - weights.sum()
        assert np.allclose(played.shares[0, :, match - 200], shares, rtol=0, atol=1e-12)


@given(st.integers(0, 9000), st.integers(1, 9000), st.integers(1, 9000))
def test_lengths_do_not_depend_on_how_a_wave_is_split(start, before, after):
    conditions = Conditions(turns=math.inf, prob_end=0.01)
    wave = range(start, start + before + after)
    parts = [Lengths.drawn(conditions, SEED, wave, part).rounds for part in (wave[:before], wave[before:])]
    assert np.array_equal(np.concatenate(parts), Lengths.drawn(conditions, SEED, wave, wave).rounds)


@pytest.mark.parametrize("turning_round", [300, 384, 385, 450, 700])
def test_drawn_lengths_give_late_rounds_their_due(turning_round):
    """Against the closed form, within five standard errors: a false alarm in one seed of 300,000."""
    patient = strategy(lambda game: Learner.define(start=turning_round - 0.5, add=lambda _: -1))
    found = payoffs(patient, "allc", noise=0, prob_end=0.01, method="simulate", repetitions=10**5, seed=1)
    row = found.table.query("player != 'allc' and opponent == 'allc'").iloc[0]
    assert row["stderr"] < 2e-4
    assert abs(row["payoff"] - (3 + 2 * 0.99**turning_round)) < 5 * row["stderr"] + 1e-12
