"""Two counters, solved to a proven bound. No test here depends on chance, but for the sampled verdicts' 5%."""

import collections
import itertools
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aspirant import InputError
from aspirant.analysis import abundance, ess, fixation, invasion
from aspirant.strategies import Learner
from aspirant.strategies.conditions import Conditions
from aspirant.tournaments import payoffs
from aspirant.tournaments.engine.solvers import two_counters

REFERENCE = pd.read_csv(Path(__file__).parent / "data" / "two_learners.csv")
COUNTERS = st.builds(
    lambda start, steps, unit: Learner(start * unit, (1,) * 8, tuple(step * unit for step in steps)),
    st.integers(-3, 3),
    st.lists(st.integers(-3, 3), min_size=8, max_size=8),
    st.sampled_from([1, 85, 10**10]),  # within a row, across the edges of tiles, and far apart
)


def by_enumeration(first, second, conditions):
    cells, shares = {(first.start, second.start): 1.0}, np.zeros(4)
    rates = [conditions.noise] * 2 + [conditions.misperception] * 2
    for turn in range(conditions.rounds(1e-12)):
        following = collections.Counter()
        for ((x, y), mass), errors in itertools.product(cells.items(), itertools.product((0, 1), repeat=4)):
            chance = mass * math.prod(
                rate if error else 1 - rate for rate, error in zip(rates, errors, strict=True)
            )
            if chance:
                one, other = (x < 0) ^ errors[0], (y < 0) ^ errors[1]
                shares[2 * one + other] += chance * conditions.discount**turn
                mine, theirs = (
                    4 * (x < 0) + 2 * one + (other ^ errors[2]),
                    4 * (y < 0) + 2 * other + (one ^ errors[3]),
                )
                following[x + first.add[mine], y + second.add[theirs]] += chance
        cells = following
    return shares / shares.sum()


@given(
    COUNTERS,
    st.none() | COUNTERS,
    st.sampled_from([(0.01, 0), (0.2, 0), (0.05, 0.1)]),
    st.sampled_from([(10, 0), (math.inf, 0.9)]),
    st.sampled_from([1e-2, 1e-4, 1e-12]),
)
def test_the_bound_holds_however_much_is_frozen(first, second, errors, length, threshold):
    conditions = Conditions(noise=errors[0], misperception=errors[1], turns=length[0], prob_end=length[1])
    found = two_counters.solve(first, second or first, conditions, threshold, 1e9)
    true = by_enumeration(first, second or first, conditions)
    assert abs(found.shares - true).sum() / 2 <= found.error + 1e-12
    assert found.error < 1e4 * threshold


@pytest.mark.parametrize(
    "row", list(REFERENCE.iloc[[0, 1, 2, 4]].itertuples()), ids=lambda row: f"{row.player}-{row.noise}"
)
def test_the_reference_values(row):
    table = payoffs(*{row.player: 0, row.opponent: 0}, noise=row.noise, method="exact").table
    [found] = table[(table["player"] == row.player) & (table["opponent"] == row.opponent)].itertuples()
    assert found.low - row.error_bound - 1e-9 <= row.payoff <= found.high + row.error_bound + 1e-9
    assert found.high - found.low < 3e-6
    assert found.method == ("bounded" if found.high > found.low else "exact")


def test_what_sampling_leaves_open_is_solved():
    [row] = ess("al:s=2.7", against="al:s=2.8", noise=0.01, seed=1).table.itertuples()
    assert (row.verdict, row.method) == ("repelled", "bounded")
    assert row.low < 2.989081369 - 2.989108625 < row.high


def test_a_few_pairs_are_solved_though_they_settle_too_slowly_for_the_trial():
    [row] = ess("al:s=2.6", against="al:s=2.5", noise=0.1, tolerance=0.02, seed=1).table.itertuples()
    assert (row.verdict, row.method) == ("repelled", "bounded")
    options = {"noise": 0.1, "method": "simulate", "repetitions": 50_000, "confidence": 0.9999, "seed": 1}
    [sampled] = ess("al:s=2.6", against="al:s=2.5", **options).table.itertuples()
    assert sampled.low < row.low < row.high < sampled.high  # false alarms: 1e-4


def test_the_cells_of_the_default_map_that_sampling_cannot_decide():
    table = invasion("al", vary={"s": [0.5, 0.75, 0.95, 1, 2.5]}, seed=1).table
    assert "undecided" not in set(table["verdict"])
    [row] = table.query("s == 2.5 and noise == 0.01 and mutant == 'tft'").itertuples()
    assert row.low < 3.9e-4 < row.high


def test_populations_use_the_bounds():
    options = {"noise": 0.01, "turns": 60, "size": 1000, "seed": 1}
    [row] = fixation("al:s=2.7", "al:s=2.75", **options).table.itertuples()
    [sampled] = fixation("al:s=2.7", "al:s=2.75", method="simulate", **options).table.itertuples()
    assert sampled.low < row.low < row.high < sampled.high
    assert row.high / row.low < 1.02
    result = abundance("al:s=2.7", "al:s=2.75", **options)
    assert (result.table["high"] - result.table["low"]).between(1e-12, 0.01).all()
    assert "proven bound" in result.summary()


def test_learners_that_never_settle_are_sampled_or_refused(monkeypatch):
    from aspirant.tournaments.engine.solvers import bounding

    monkeypatch.setattr(bounding, "AT_ANY_COST", bounding.USUAL)
    assert fixation("al:s=2.7", "al:s=2.6", noise=0.1, repetitions=512).details["payoffs"]["stderr"].all()
    with pytest.raises(InputError, match="if they soon settle"):
        payoffs("al:s=2.7", noise=0.1, method="exact")


def test_a_sampled_chance_of_fixation_uses_the_shared_errors():
    """Taken one by one, the four payoffs' intervals would give 0.85 to 1.17."""
    [row] = fixation("al:s=2.7", "al:s=2.6", noise=0.01, method="simulate", seed=1).table.itertuples()
    assert 0.95 < 100 * row.low < 0.99865 < 100 * row.high < 1.05


def test_a_sampled_chance_of_fixation_covers_as_stated():
    """More than 19 misses in 40 at 80% confidence would be a false alarm once in 40,000."""
    options = {"noise": 0.05, "turns": 20, "size": 50}
    true = fixation("al:s=2.7", "al:s=2.2", method="exact", **options).table["probability"][0]
    options |= {"method": "simulate", "repetitions": 8192, "confidence": 0.8}
    found = pd.concat(fixation("al:s=2.7", "al:s=2.2", seed=seed, **options).table for seed in range(40))
    assert ((found["low"] > true) | (found["high"] < true)).sum() <= 19
    assert (found["high"] < 3 * true).all()
