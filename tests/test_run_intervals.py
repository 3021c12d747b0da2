"""Intervals of means over runs, against exact binomial sums, neutral drift and much longer simulations."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import aspirant
from aspirant.analysis import evolve, network_sweep
from aspirant.core.confidence import Coverage
from aspirant.tournaments import moran, network
from aspirant.tournaments.populations.run_intervals import share_interval, value_interval

ALARM = 1e-4  # the false-alarm rate of each statistical check
NEUTRAL = pd.DataFrame(np.ones((2, 2)))


def ends(interval):
    return interval.value, interval.low, interval.high


def assert_covers(truth, intervals):
    low, high = np.transpose(intervals)
    assert ((low <= truth) & (truth <= high)).sum() >= stats.binom.ppf(ALARM, len(low), 0.95)


def clopper_pearson_end(runs):
    return stats.binomtest(0, runs).proportion_ci().high


@given(st.integers(1, 300), st.sampled_from([0.8, 0.95, 0.99, 0.9999]))
def test_runs_that_end_at_0_or_1_are_covered_at_every_chance(runs, confidence):
    wins = np.arange(runs + 1)
    shares = np.arange(runs)[:, None] < wins  # [run, number of wins]
    _, low, high = ends(share_interval(shares[None], Coverage(confidence)))
    chances = np.concatenate([low - 1e-9, high + 1e-9]).clip(0, 1)[:, None]  # the worst lie just past an end
    covered = (low <= chances) & (chances <= high)
    assert (stats.binom.pmf(wins, runs, chances) * covered).sum(axis=1).min() >= confidence


@pytest.mark.parametrize("runs", [4, 16, 100])
@pytest.mark.parametrize("rare_runs", [0.3, 1, 3])
@pytest.mark.parametrize("shape", [(0.1, 5), (20, 80)], ids=["skewed", "bell"])
def test_a_few_runs_far_from_the_rest_are_allowed_for(runs, rare_runs, shape):
    random, chance = np.random.default_rng(1), rare_runs / runs
    usual = random.beta(*shape, (1, runs, 4000))
    _, low, high = ends(
        share_interval(np.where(random.random(usual.shape) < chance, 1, usual), Coverage(0.95))
    )
    assert_covers(chance + (1 - chance) * stats.beta.mean(*shape), np.column_stack([low, high]))


def test_a_rare_run_that_has_most_of_the_holders_is_allowed_for():
    # Usually 1% of the players have the value 2. In one run in twenty, all have the value 3.
    random, values = np.random.default_rng(2), np.array([1, 2, 3])
    studies = np.where(random.random((300, 1, 16, 1)) < 0.05, [0, 0, 1], [0, 0.01, 0])
    truth = np.average([2, 3], weights=[0.95 * 0.01, 0.05])
    assert_covers(truth, [ends(value_interval(shares, values, Coverage(0.95)))[1:] for shares in studies])


@given(st.lists(st.floats(0, 1), min_size=2, max_size=50))
def test_an_interval_exceeds_students_by_no_more_than_an_unseen_outcome(shares):
    mean, low, high = ends(share_interval(np.array([shares]), Coverage(0.95)))
    students = (
        2 * stats.t.ppf(0.975, len(shares) - 1) * stats.sem(np.array(shares), ddof=1) * (np.ptp(shares) > 0)
    )
    unseen = clopper_pearson_end(len(shares))
    assert 0 <= low <= mean <= high <= 1
    assert unseen - 1e-9 <= high - low <= students + unseen + 1e-9


def test_a_neutral_mutants_share_is_covered():
    options = {"counts": [19, 1], "until": "extinction", "runs": 16, "records": 1, "workers": 1}
    rows = [moran(NEUTRAL, seed=seed, **options).details["outcomes"].iloc[1] for seed in range(40)]
    assert_covers(1 / 20, [(row.share_low, row.share_high) for row in rows])


def test_a_mutant_that_was_always_lost_may_still_have_a_share():
    result = moran("alld", "al", counts=[99, 1], noise=0.01, seed=0)
    resident, mutant = result.details["outcomes"].itertuples()
    assert mutant.share == mutant.share_low == 0
    assert mutant.share_high >= clopper_pearson_end(100) - 1e-9
    assert resident.share_low == pytest.approx(1 - mutant.share_high)


def test_runs_of_evolve_that_never_left_the_start_leave_room():
    result = evolve(
        "gtft", vary="p=0,0.25,0.5", start=0, mutation=1e-12, steps=10, noise=0.05, turns=20, seed=1
    )
    unseen, in_runs = clopper_pearson_end(16), result.details["grids"].iloc[0]
    assert result.table["simulated_high"].tolist() == pytest.approx([1, unseen, unseen])
    assert [in_runs["low"], in_runs["mean"], in_runs["high"]] == pytest.approx([0, 0, 0.5 * unseen])
    assert in_runs["cooperation_high"] - in_runs["cooperation_low"] == pytest.approx(unseen)


def test_network_runs_that_all_agree_leave_room():
    sure_to_defect = {"p0": 1e-12, "beta": 50, "turns": 3, "runs": 20, "seed": 1}
    result = network(topology=["static:3x3", "star:9"], **sure_to_defect)
    assert result.table["cooperation"].eq(0).all()
    assert result.table["high"].tolist() == pytest.approx([clopper_pearson_end(20)] * 6)
    for name in ("conditional", "distributions", "measures", "comparisons"):
        assert result.details[name].eval("high - low > 0.05").all()  # the shortest range is 0.5
    assert set(result.details["comparisons"]["verdict"]) == {"undecided"}


def test_a_star_whose_hub_seldom_turns_is_covered():
    # Student's interval holds this spread about half of the time.
    def spread(runs, seed):
        result = network(topology="star:100", beta=1, h=0.25, runs=runs, seed=seed, workers=1)
        return result.details["measures"].set_index("measure").loc["individual_sd"]

    rows = [spread(20, seed) for seed in range(1, 31)]
    assert_covers(spread(10_000, 0)["value"], [(row["low"], row["high"]) for row in rows])


def assert_network_coverage(table, keys, column, prefix, confidence, runs, **options):
    """Each row of a table, over 60 seeds, against the value from 20,000 runs. The false-alarm rate is ALARM."""

    def simulate_table(runs, seed):
        return network(runs=runs, seed=seed, workers=1, **options).details[table].set_index(keys)

    expected = simulate_table(20_000, 0)[column]
    samples = pd.concat([simulate_table(runs, seed) for seed in range(1, 61)])
    expected = expected.reindex(samples.index).to_numpy()
    is_missed = (samples[f"{prefix}low"] > expected) | (samples[f"{prefix}high"] < expected)
    miss_counts = is_missed.groupby(keys).sum()
    assert miss_counts.max() <= stats.binom.isf(ALARM / len(miss_counts), 60, 1 - confidence)


@pytest.mark.parametrize(("column", "prefix"), [("difference", ""), ("effect", "effect_")])
@pytest.mark.parametrize(
    "options",
    [
        {"topology": ["star:100", "static:10x10"], "beta": 1, "h": 0.25},
        {
            "topology": ["static:15x15", "cycle:225"],
            "alpha": 0.05,
            "beta": 1,
            "h": 0.61,
            "p0": 0.03,
            "turns": 20,
        },
    ],
    ids=["star", "bistable"],
)
def test_comparisons_cover_when_runs_have_rare_outcomes(options, column, prefix):
    assert_network_coverage("comparisons", ["measure"], column, prefix, 0.995, 20, **options)


def test_conditional_rates_cover_when_one_run_can_have_most_cases():
    options = {"topology": "complete:20", "observed": "count", "beta": 1, "h": 0.2}
    assert_network_coverage("conditional", ["after", "neighbours"], "cooperation", "", 0.95, 100, **options)


def test_slopes_cover_when_one_run_can_have_most_cases():
    options = {"topology": "static:15x15", "alpha": 0.05, "beta": 1, "h": 0.61, "p0": 0.03, "turns": 20}
    assert_network_coverage("measures", ["measure"], "value", "", 0.95, 20, **options)


def test_a_sweep_on_a_star_is_covered():
    options = {"topology": "star:100", "beta": 1, "vary": "h=0.2,0.25,0.3", "workers": 1}
    expected = network_sweep(runs=20_000, seed=0, **options).table
    samples = pd.concat([network_sweep(runs=20, seed=seed, **options).table for seed in range(1, 101)])
    for index, row in expected.iterrows():
        assert_covers(row["cooperation"], samples.loc[index, ["low", "high"]].to_numpy())
        assert_covers(row["overall"], samples.loc[index, ["overall_low", "overall_high"]].to_numpy())


def test_an_unbounded_effect_is_explained_saved_and_drawn():
    result = network(topology=["star:9", "cycle:9"], runs=3, seed=1)
    assert np.isinf(result.details["comparisons"]["effect_high"]).any()
    assert "cannot rule out that all agents are alike" in result.summary()
    result.save("saved")
    loaded = aspirant.load("saved")
    pd.testing.assert_frame_equal(loaded.details["comparisons"], result.details["comparisons"])
    loaded.plot("comparisons")


@pytest.mark.parametrize("command", ["network", "network-sweep"])
def test_network_help_claims_no_guarantee(cli, command):
    output = cli(command, "--help").out
    assert "--intervals" in output
    assert "guarantee" not in output
