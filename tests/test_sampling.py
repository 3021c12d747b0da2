"""The simulator and its intervals. Each statistical test has a false-alarm rate under 1 in 1,000."""

import random
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from aspirant.analysis import invasion
from aspirant.core.confidence import _BETS, _PARTS, bounded_mean
from aspirant.strategies import parse_game, parse_strategy
from aspirant.strategies.conditions import Conditions
from aspirant.tournaments import payoffs
from aspirant.tournaments.engine.simulator import blocks, streams

REFERENCE = pd.read_csv(Path(__file__).parent / "data" / "reference_payoffs.csv")


@pytest.mark.parametrize(
    ("conditions", "rows"), list(REFERENCE[REFERENCE["turns"] <= 200].groupby(["noise", "turns"]))
)
def test_simulation_agrees_with_the_reference(conditions, rows):
    """5 standard errors on each of 260 values."""
    specs = {spec: parse_strategy(spec).spec for spec in {*rows["player"], *rows["opponent"]}}
    result = payoffs(
        sorted(specs), noise=conditions[0], turns=conditions[1], method="simulate", repetitions=20_000, seed=1
    )
    means, errors = result.matrix(), result.matrix(value="stderr")
    for row in rows.itertuples():
        pair = specs[row.player], specs[row.opponent]
        assert abs(means.loc[pair] - row.payoff) < 5 * errors.loc[pair]
        assert abs(means.loc[pair[::-1]] - row.opponent_payoff) < 5 * errors.loc[pair[::-1]]


@pytest.mark.parametrize("length", [{"turns": 150}, {"prob_end": 0.05}])
def test_simulation_agrees_with_the_solver_under_misperception(length):
    specs, options = (
        ["ctft", "gtft", "pavlov-kraines:n=10", "grudger"],
        {"noise": 0.03, "misperception": 0.07, **length},
    )
    exact = payoffs(specs, game="zaragoza", **options).table
    sampled = payoffs(specs, game="zaragoza", method="simulate", repetitions=10_000, seed=2, **options).table
    assert (abs(sampled["payoff"] - exact["payoff"]) < 5 * sampled["stderr"]).all()
    assert np.allclose(sampled["cooperation"], exact["cooperation"], atol=5 * 0.5 / 100)


@pytest.mark.parametrize("chance", [1e-4, 0.01, 1 / 3, 0.5])
def test_errors_have_their_rate_and_are_independent(chance):
    errors = np.array([streams.errors_of_match(5, match, 0, 0, chance, 50_000) for match in range(250, 262)])
    other_seat = np.array(
        [streams.errors_of_match(5, match, 1, 0, chance, 50_000) for match in range(250, 262)]
    )
    both = [errors[:, ::2] & errors[:, 1::2], errors[::2] & errors[1::2], errors & other_seat]
    assert stats.binomtest(int(errors.sum()), errors.size, chance).pvalue > 1e-5
    assert all(stats.binomtest(int(each.sum()), each.size, chance**2).pvalue > 1e-5 for each in both)


def test_auto_solves_what_is_cheap_and_samples_to_the_tolerance():
    table = payoffs("al:s=2.7", "tft", "ewan", noise=0.1, turns=200, tolerance=0.02, seed=1).table.set_index(
        ["player", "opponent"]
    )
    assert set(table.index[table["method"] == "exact"]) == {
        ("tft", "tft"),
        ("tft", "al:s=2.7"),
        ("al:s=2.7", "tft"),
    }
    sampled = table[table["method"] == "simulate"]
    assert (sampled["high"] - sampled["low"]).between(0.01, 0.02).all()


def test_noise_and_game_reach_the_engine():
    for method in ("auto", "simulate"):
        table = payoffs("allc", noise=[0, 0.1], method=method, seed=1).table
        assert table["payoff"].tolist() == pytest.approx([3, 2.89], abs=1e-3)
        matrix = payoffs("allc", "alld", "al:s=6", game="zaragoza", noise=0, method=method).matrix()
        assert [matrix.loc["allc", "allc"], matrix.loc["alld", "allc"], matrix.loc["alld", "alld"]] == [
            7,
            10,
            0,
        ]
        assert matrix.loc["al:s=6", "allc"] == 10  # in the standard game, no payoff would satisfy it


def test_parameters_are_not_lost_between_pairs():
    for specs in (["al:s=0.5", "al:s=2.7"], ["al:s=2.7", "al:s=0.5"]):
        result = payoffs(specs, noise=0, turns=200)
        assert [result.matrix().loc[spec, spec] for spec in sorted(specs)] == pytest.approx([1, 2.99])
        assert (result.table["method"] == "exact").all()


def test_a_pair_does_not_depend_on_the_set_up():
    def table(specs, workers):
        result = payoffs(
            specs, turns=300, method="simulate", repetitions=70_001, seed=9, noise=0.05, workers=workers
        )
        return result.table.set_index(["player", "opponent"])

    base = table(["al", "ewan", "gtft"], 1)
    for other in (table(["gtft", "ewan", "al"], 2), table(["dl", "al", "wsls", "ewan", "gtft"], 2)):
        pd.testing.assert_frame_equal(other.loc[base.index], base, check_exact=True)


def test_global_random_state_is_neither_used_nor_changed():
    first = payoffs("ewan", turns=50, seed=4).table
    random.random(), np.random.random()  # noqa: NPY002
    before = random.getstate(), np.random.get_state()[1].tolist()  # noqa: NPY002
    assert payoffs("ewan", turns=50, seed=4).table.equals(first)
    assert before == (random.getstate(), np.random.get_state()[1].tolist())  # noqa: NPY002


def test_self_play_counts_each_match_once():
    row = payoffs("al", noise=0.1, turns=200, repetitions=100, seed=1).table.iloc[0]
    shares = blocks.simulate(
        [parse_strategy("al").rule()],
        np.zeros((1, 2), int),
        Conditions(parse_game("standard"), 0.1, 200),
        1,
        range(100),
    ).shares
    both_sides = np.array([3, 2.5, 2.5, 1]) @ shares[0]
    assert (row["repetitions"], row["payoff"], row["stderr"]) == pytest.approx(
        (100, both_sides.mean(), stats.sem(both_sides))
    )


def test_memory_does_not_grow_with_the_work():
    def peak(**options):
        tracemalloc.start()
        payoffs("al", noise=0.1, workers=1, **options)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    peak(turns=10, repetitions=1)
    assert peak(turns=10**7, repetitions=1) < 10**6
    assert peak(turns=10, repetitions=10**7) < 2 * peak(turns=10, repetitions=10**6)


def covered_throughout(samples, truth, looks, lowest, highest):
    """For each row of samples, whether the 95% interval held the truth at every look."""
    ends = [
        bounded_mean(n, samples[:, :n].mean(1), samples[:, :n].var(1), lowest, highest, 0.05) for n in looks
    ]
    return np.all([(low <= truth) & (truth <= high) for low, high in ends], axis=0)


@pytest.mark.parametrize("rare", [0.0005, 0.005, 0.05, 0.5])
def test_intervals_hold_at_every_look(rare):
    samples = 3.0 * (np.random.default_rng(1).random((1000, 4000)) > rare)
    held = covered_throughout(samples, 3 * (1 - rare), [2, 5, 10, 30, 100, 300, 1000, 2000, 4000], 0, 3)
    assert (~held).sum() <= stats.binom.isf(1e-4, 1000, 0.05)


def test_intervals_cover_rare_far_outcomes_where_t_intervals_fail():
    """AL(2.6) against itself at 1% error nearly always ends close to 2.99, and now and then far below."""
    rule, conditions = parse_strategy("al:s=2.6").rule(), Conditions(parse_game("standard"), 0.01, 10_000)
    shares = blocks.simulate([rule], np.zeros((1, 2), int), conditions, 7, range(512 * 400)).shares
    samples = (np.array([3, 2.5, 2.5, 1]) @ shares[0]).reshape(400, 512)
    truth, most_misses = samples.mean(), stats.binom.isf(1e-4, 400, 0.05)
    assert (~covered_throughout(samples, truth, [32, 64, 128, 256, 512], 0, 5)).sum() <= most_misses
    plain_misses = abs(samples[:, :32].mean(1) - truth) > stats.t.isf(0.025, 31) * stats.sem(
        samples[:, :32], axis=1
    )
    assert plain_misses.sum() > most_misses


def test_whole_maps_keep_their_coverage_when_sampled_until_decided():
    """With every cell solvable, the truth is known. At 80% confidence at most a fifth of the maps may miss."""
    options = {
        "vary": "n=1:4:1",
        "against": ["tft", "grim", "wsls"],
        "turns": 100,
        "noise": 0.05,
        "confidence": 0.8,
    }
    truth = invasion("pavlov-kraines", **options).table["advantage"]
    maps = [
        invasion("pavlov-kraines", method="simulate", tolerance=0.05, seed=seed, **options).table
        for seed in range(40)
    ]
    missed = sum(not truth.between(table["low"], table["high"]).all() for table in maps)
    assert missed <= stats.binom.isf(1e-4, 40, 0.2)


@given(st.lists(st.floats(0, 5), min_size=1, max_size=50), st.integers(1, 200))
def test_the_interval_rules_out_only_what_some_bet_refutes(values, copies):
    """The closed form against the wealth itself."""
    samples = np.array(values * copies)
    [low], [high] = bounded_mean(len(samples), samples.mean(), samples.var(), 0, 5, 0.05)
    assert 0 <= low <= samples.mean() <= high <= 5
    if low > 1e-6:
        wealth = np.log1p(_BETS * (samples - low) / low).sum(axis=1, keepdims=True)
        assert (wealth >= np.log(2 / (0.05 * _PARTS)) - 1e-6).any()
