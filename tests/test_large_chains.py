"""Large joint chains, against independent values, closed forms and the dense solvers."""

import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from aspirant.strategies import Machine, parse_strategy, strategy
from aspirant.strategies.conditions import Conditions
from aspirant.strategies.games import GAMES
from aspirant.tournaments import payoffs
from aspirant.tournaments.engine.solvers import chains

GAME = GAMES["standard"]
REFERENCE = pd.read_csv(Path(__file__).parent / "data" / "bounded_learners.csv")


@strategy
def bounded_learner(game, s=2.7, h_min=-8.0, h_max=3.0):
    """The Analog Learner with noticed errors and a clipped h, in units of 1/20."""

    def update_state(state, round_):
        step = round(20 * (game.payoff(round_.outcome) - s)) * (1 if round_.own == "C" else -1)
        return min(max(state + step, round(20 * h_min)), round(20 * h_max))

    return Machine.define(start=-10, cooperate=lambda state: state >= 0, after=update_state)


def solve_pair(first, second, conditions):
    return chains.solve([first, second], np.array([[0, 1]]), conditions)[0]


@pytest.mark.parametrize("row", list(REFERENCE.itertuples()), ids=lambda row: str(row.Index))
def test_bounded_learners_match_the_reference(row):
    result = payoffs(bounded_learner(s=row.s, h_min=row.h_min, h_max=row.h_max), noise=row.noise, turns="inf")
    [actual] = result.table.itertuples()
    assert actual.method == "exact"
    assert (actual.payoff, actual.cooperation) == pytest.approx(
        (row.payoff, row.cooperation), abs=1e-9, rel=0
    )


@pytest.mark.parametrize(("turns", "prob_end"), [(10_000, 0), (math.inf, 0.002)])
def test_finite_and_discounted_matches_agree_with_stepping(turns, prob_end, monkeypatch):
    machine = bounded_learner().rule().simplest()
    conditions = Conditions(GAME, 0.01, turns, prob_end)
    actual = solve_pair(machine, machine, conditions)
    monkeypatch.setattr(chains, "_MAX_LU_STATES", 0)
    assert actual == pytest.approx(solve_pair(machine, machine, conditions), abs=1e-10, rel=0)


@pytest.mark.parametrize(("turns", "prob_end"), [(10**8, 0), (math.inf, 1e-8)])
def test_very_long_matches_approach_the_long_run(turns, prob_end):
    machine = bounded_learner().rule().simplest()
    shares = solve_pair(machine, machine, Conditions(GAME, 0.01, turns, prob_end))
    assert shares @ GAME == pytest.approx(2.980420836, abs=1e-7)


@given(st.integers(0, 10**6), st.sampled_from([0, 1e-12, 1e-6, 0.05]), st.booleans(), st.integers(0, 3))
def test_censoring_agrees_with_dense_elimination(seed, error_rate, is_periodic, absorbing_count):
    random = np.random.default_rng(seed)
    size = 120
    states = np.arange(size)
    chain = np.zeros((size, size))
    for probability in (1 - error_rate, error_rate * (1 - error_rate), error_rate**2):
        steps = random.choice([-3, -1, 1, 3] if is_periodic else [-2, -1, 0, 1, 2], size)
        chain[states, (states + steps) % size] += probability
    absorbing = random.choice(size, absorbing_count)
    chain[absorbing] = np.eye(size)[absorbing]
    reachable = sparse.csgraph.breadth_first_order(sparse.csr_array(chain), 0, return_predecessors=False)
    chain = chain[np.ix_(reachable, reachable)]
    [expected] = chains._by_elimination(chain[None], np.eye(len(chain))[None])
    actual = chains._compute_limit_distribution(sparse.csr_array(chain), 0)
    assert actual == pytest.approx(expected, abs=1e-10, rel=0)


@pytest.mark.parametrize(("run_length", "noise"), [(30, 1e-12), (110, 1e-3), (600, 1e-12), (600, 0.01)])
def test_a_transition_too_rare_for_a_float_still_decides_the_long_run(run_length, noise):
    def count_defections(count, round_):
        return count if count == run_length else (count + 1) * (round_.other == "D")

    machine = Machine.define(start=0, cooperate=lambda count: count < run_length, after=count_defections)
    shares = solve_pair(machine, parse_strategy("allc").rule().simplest(), Conditions(GAME, noise, math.inf))
    assert shares[:2].sum() == pytest.approx(noise, rel=1e-9, abs=0)


@pytest.mark.parametrize("noise", [1e-12, 0.01, 0.3])
def test_two_nearly_closed_classes_share_the_long_run(noise):
    # It switches its move after 200 defections in a row, so by symmetry it cooperates half of the time.
    machine = Machine.define(
        start=0,
        cooperate=lambda state: state < 200,
        after=lambda state, round_: (state + 1) % 400 if round_.other == "D" else state // 200 * 200,
    )
    shares = solve_pair(machine, parse_strategy("allc").rule().simplest(), Conditions(GAME, noise, math.inf))
    assert shares[:2].sum() == pytest.approx(0.5, abs=1e-9)
