"""Fixation, abundance and the replicator equation, against known values and plain linear algebra."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from scipy.integrate import solve_ivp
from scipy.stats import binom

from aspirant.analysis import abundance, fixation, replicator
from aspirant.core.inputs import InputError
from aspirant.tournaments import payoffs

RULES = ["moran", "exponential", "fermi"]
SURE = 1 - 1e-6  # an interval at this confidence raises a false alarm once in a million


def frame(rows):
    names = list("ABCDEFGHIJKLMNOPQRSTUVWXYZ"[: len(rows)])
    return pd.DataFrame(rows, names, names, dtype=float)


def row(result):
    return result.table.iloc[0]


def solved_walk(matrix, size, rule, w):
    """The chance of fixing from each count and the mean steps from one, by inverting the step matrix."""
    (a, b), (c, d), steps = *matrix, np.eye(size + 1)
    for j in range(1, size):
        mutant, resident = (
            (a * (j - 1) + b * (size - j)) / (size - 1),
            (c * j + d * (size - j - 1)) / (size - 1),
        )
        if rule == "fermi":
            meet = j * (size - j) / size / (size - 1)
            up, down = (
                meet / (1 + math.exp(w * (resident - mutant))),
                meet / (1 + math.exp(w * (mutant - resident))),
            )
        else:
            f, g = (
                1 - w + w * each if rule == "moran" else math.exp(w * each) for each in (mutant, resident)
            )
            up, down = (each * j * (size - j) / size / (j * f + (size - j) * g) for each in (f, g))
        steps[j, j - 1 : j + 2] = down, 1 - up - down, up
    visits = np.linalg.inv(np.eye(size - 1) - steps[1:-1, 1:-1])
    chances = visits @ steps[1:-1, -1]
    return chances, visits[0] @ chances / chances[0], steps


class TestFixation:
    @pytest.mark.parametrize(("size", "expected", "digits"), [(4, Fraction(55, 83), 12), (10, 0.49096, 5)])
    def test_one_defector_among_cooperators(self, size, expected, digits):
        found = row(fixation("alld", "allc", size=size, noise=0))
        assert found.probability == pytest.approx(float(expected), abs=10**-digits)
        assert (found.low, found.high, found.neutral) == (found.probability, found.probability, 1 / size)
        assert found.verdict == "favoured"

    @pytest.mark.parametrize(("size", "expected"), [(10, 1.695242), (100, 4.184461)])
    def test_known_matrix(self, size, expected):
        found = row(fixation(frame([[30, 9], [14, 10]]), size=size))
        assert size * found.probability == pytest.approx(expected, abs=1e-6)

    @pytest.mark.parametrize("rule", RULES)
    @pytest.mark.parametrize("size", [2, 3, 17])
    def test_chance_and_time_match_the_inverted_chain(self, rule, size):
        matrix = np.random.default_rng(size).uniform(0, 5, (2, 2))
        chances, steps, _ = solved_walk(matrix, size, rule, 0.7)
        found = row(fixation(frame(matrix), size=size, rule=rule, selection=0.7))
        assert (found.probability, found.mean_steps) == pytest.approx((chances[0], steps), rel=1e-9)

    def test_small_probabilities_keep_their_size(self):
        weak, strong = (fixation("allc", "alld", rule="fermi", selection=w, noise=0) for w in (0.1, 30))
        assert row(weak).probability == pytest.approx(4.5046e-8, rel=1e-4)
        assert row(strong).log10_probability == pytest.approx(-1980.38, abs=0.005)
        assert "10^-1980.38" in strong.summary()

    def test_a_million_players(self):
        found = row(fixation(frame([[1.25, 1.25], [1, 1]]), size=10**6))
        assert found.probability == pytest.approx(1 - 1 / 1.25, rel=1e-9)

    def test_players_without_fitness_drift(self):
        found = row(fixation("alld", "alld", game="zaragoza", noise=0, size=20))
        assert (found.probability, found.mean_steps) == pytest.approx((1 / 20, 20 * 19))
        assert found.verdict == "neutral"

    def test_a_mutant_without_fitness_never_fixes(self):
        found = row(fixation("allc", "alld", noise=0, runs=100))
        assert (found.probability, found.log10_probability, found.estimate) == (0, -math.inf, 0)

    def test_one_learner_twice_is_neutral_though_its_payoff_is_sampled(self):
        found = row(fixation("al", "al", noise=0.1, turns=50, repetitions=300))
        assert (found.low, found.high, found.verdict) == (found.probability, found.probability, "neutral")

    @pytest.mark.parametrize("rule", RULES)
    def test_runs_agree_with_the_exact_chance(self, rule):
        found = row(
            fixation("tft", "alld", noise=0.1, size=12, rule=rule, runs=400_000, confidence=SURE, seed=1)
        )
        assert found.estimate_low < found.probability < found.estimate_high < found.estimate_low + 0.01
        assert (found.unfinished, found.estimate) == (0, found.fixed / 400_000)

    @pytest.mark.parametrize("rule", RULES)
    def test_capped_runs_are_unfinished_and_never_lost(self, rule):
        matrix, runs = [[3, 4], [1, 2]], 200_000
        chances, _, steps = solved_walk(matrix, 5, rule, 1)
        after = np.linalg.matrix_power(steps, 10)[1]
        found = row(fixation(frame(matrix), size=5, rule=rule, runs=runs, steps=10, seed=2))
        for count, chance in ((found.fixed, after[-1]), (found.unfinished, after[1:-1].sum())):
            low, high = binom.interval(SURE, runs, chance)
            assert low <= count <= high
        assert found.estimate == pytest.approx(chances[0], abs=0.006)  # Hoeffding: 1e-6
        assert found.estimate_high > (found.fixed + found.unfinished) / runs

    def test_the_interval_from_sampled_payoffs_holds_the_solved_chance(self):
        options = {"noise": 0.1, "turns": 50, "size": 30}
        exact = row(fixation("tft", "wsls", **options)).probability
        found = row(fixation("tft", "wsls", **options, method="simulate", confidence=SURE, seed=3))
        assert found.low < exact < found.high < 1.3 * found.low


class TestAbundance:
    @pytest.mark.parametrize("rule", RULES)
    def test_shares_are_the_stationary_vector(self, rule):
        matrix, rates = np.random.default_rng(4).uniform(0, 5, (5, 5)), np.zeros((5, 5))
        for resident, mutant in itertools.permutations(range(5), 2):
            pair = matrix[np.ix_([mutant, resident], [mutant, resident])]
            rates[resident, mutant] = solved_walk(pair, 9, rule, 0.5)[0][0]
        balance = np.vstack([(rates - np.diag(rates.sum(axis=1))).T, np.ones(5)])
        result = abundance(frame(matrix), size=9, rule=rule, selection=0.5)
        assert result.table["share"].tolist() == pytest.approx(
            np.linalg.lstsq(balance, np.eye(6)[5])[0], rel=1e-9
        )
        assert result.details["takeovers"]["relative"].tolist() == pytest.approx(
            9 * rates[rates > 0], rel=1e-9
        )

    def test_rates_far_below_the_smallest_float(self):
        # With payoffs on the diagonal only the chain is reversible: log shares are w (N - 2) / 2 times them.
        own = np.array([1, 1.001, 0.5, 0.9])
        table = abundance(frame(np.diag(own)), size=1000, rule="fermi", selection=20).table
        logs = table["log10_share"].to_numpy() * math.log(10)
        assert logs - logs[0] == pytest.approx(20 * 998 / 2 * (own - own[0]), abs=1e-6)
        assert table["share"].sum() == pytest.approx(1)

    @pytest.mark.parametrize("order", [("allc", "alld", "allc"), ("allc", "alld"), ("alld", "allc")])
    def test_a_strategy_that_nothing_replaces_holds_everything(self, order):
        table = abundance(*order, noise=0).table
        assert table["share"].tolist() == [float(name == "alld") for name in order]

    def test_two_strategies_that_nothing_replaces_are_refused(self):
        with pytest.raises(InputError, match="depends on the start"):
            abundance(frame([[1, 0], [0, 1]]))

    def test_sweeps_repeat_single_results(self):
        options = {"noise": 0.05, "turns": 40, "repetitions": 2048, "seed": 5, "size": 20}
        single = abundance("al:s=2.6", "tft", "alld", selection=0.5, **options).table
        by_s = abundance("al", "tft", "alld", vary="s=2.5:2.7:0.1", selection=0.5, **options).table
        by_w = abundance("al:s=2.6", "tft", "alld", selection="0:1:0.5", **options).table
        for rows in (by_s[by_s["s"] == 2.6], by_w[by_w["selection"] == 0.5]):
            assert rows[single.columns].to_numpy().tolist() == single.to_numpy().tolist()
        assert by_w["share"][:3].tolist() == pytest.approx([1 / 3] * 3)

    def test_near_types_stay_apart(self):
        table = abundance("al:s=2.7", "al:s=2.7001", noise=0.1, turns=20, repetitions=256).table
        assert table["strategy"].tolist() == ["al:s=2.7", "al:s=2.7001"]

    def test_payoffs_are_those_of_the_payoffs_command(self):
        options = {"noise": 0.1, "turns": 30, "repetitions": 3000, "seed": 6, "method": "simulate"}
        ours, theirs = (
            abundance("al", "ewan", **options).details["payoffs"],
            payoffs("al", "ewan", **options).table,
        )
        pd.testing.assert_frame_equal(ours, theirs[ours.columns], check_dtype=False, atol=0.01)
        assert ours["payoff"].tolist() == pytest.approx(theirs["payoff"].tolist(), abs=1e-12)

    def test_intervals_cover_the_solved_shares_as_often_as_stated(self):
        options, names = {"noise": 0.1, "turns": 20, "size": 30, "rule": "fermi"}, ["tft", "wsls", "grim"]
        exact = abundance(*names, **options).table["share"][0]
        options |= {"method": "simulate", "repetitions": 2048, "confidence": 0.8}
        found = [row(abundance(*names, **options, seed=seed)) for seed in range(150)]
        low, high = binom.interval(1 - 1e-4, 150, 0.8)  # false alarms: 1e-4; too wide fails as well
        assert low <= sum(each.low <= exact <= each.high for each in found) <= high


class TestReplicator:
    def points(self, result):
        table = result.details["rest_points"]
        return {"".join(rows["strategy"]): rows for _, rows in table.groupby("point")}

    def test_constant_advantage_grows_logistically(self):
        table = replicator(frame([[2, 2], [1, 1]]), start=[1e-30, 1], time=100, records=20).table
        own = table[table["strategy"] == "A"]
        assert own["share"].tolist() == pytest.approx(1 / (1 + 1e30 * np.exp(-own["time"])), rel=1e-6, abs=0)

    def test_trajectory_matches_a_plain_integration(self):
        matrix, start = np.random.default_rng(7).uniform(0, 5, (4, 4)), np.array([0.5, 0, 0.2, 0.3])
        times = np.linspace(0, 10, 11)
        plain = solve_ivp(
            lambda _, x: x * (matrix @ x - x @ matrix @ x),
            (0, 10),
            start,
            t_eval=times,
            rtol=1e-10,
            atol=1e-12,
        )
        shares = replicator(frame(matrix), start=100 * start, time=10, records=10).table["share"]
        assert shares.tolist() == pytest.approx(plain.y.T.ravel(), abs=1e-7)

    def test_hawks_and_doves(self):
        points = self.points(replicator(frame([[-1, 4], [0, 2]])))
        assert points["AB"]["share"].tolist() == pytest.approx([2 / 3, 1 / 3])
        assert points["AB"][["growth", "payoff"]].iloc[0].tolist() == pytest.approx([-2 / 3, 2 / 3])
        assert {name: rows["stability"].iloc[0] for name, rows in points.items()} == {
            "A": "unstable",
            "B": "unstable",
            "AB": "stable",
        }

    @pytest.mark.parametrize(("win", "centre"), [(2, "stable"), (1, "neutral"), (0.5, "unstable")])
    def test_rock_paper_scissors(self, win, centre):
        points = self.points(replicator(frame([[0, -1, win], [win, 0, -1], [-1, win, 0]]), time=1))
        assert [rows["stability"].iloc[0] for rows in points.values()] == ["saddle"] * 3 + [centre]
        assert points["ABC"]["growth"].iloc[0] == pytest.approx((1 - win) / 6, abs=1e-12)

    def test_growth_rates_match_a_numerical_jacobian(self):
        matrix = np.random.default_rng(8).uniform(0, 5, (6, 6))
        points = self.points(replicator(frame(matrix), time=1))
        along = np.eye(6)[:5] - np.eye(6)[5]

        def velocity(x):
            return x * (matrix @ x - x @ matrix @ x)

        assert max(map(len, points)) >= 3
        for rows in points.values():
            x = rows.set_index("strategy")["share"].reindex(list("ABCDEF"), fill_value=0).to_numpy()
            jacobian = [(velocity(x + 1e-6 * step) - velocity(x - 1e-6 * step))[:5] / 2e-6 for step in along]
            assert velocity(x) == pytest.approx(0, abs=1e-12)
            assert rows["growth"].iloc[0] == pytest.approx(np.linalg.eigvals(jacobian).real.max(), abs=1e-6)

    def test_a_line_of_rest_points_far_from_the_centre_is_found(self):
        # B and C are alike, and balance A along a line near an edge.
        points = self.points(replicator(frame([[0, 1, 0.1], [9.9, 0, 0], [9.9, 0, 0]]), time=1))
        assert not points["ABC"]["isolated"].any()
        assert not points["BC"]["isolated"].any()
        a, b, c = points["ABC"]["share"]
        assert b + 0.1 * c == pytest.approx(9.9 * a)
        assert min(a, b, c) > 0.001

    def test_a_margin_within_the_sampling_error_is_undecided(self):
        pairs = pd.DataFrame(
            {"player": [*"AABB"], "opponent": [*"ABAB"], "payoff": [3, 1, 2.999, 2], "stderr": 0.01}
        )
        points = self.points(replicator(pairs, seed=9))
        assert [points[name]["stability"].iloc[0] for name in "AB"] == ["undecided", "stable"]

    def test_bands_hold_the_solved_trajectory(self):
        options, names = {"noise": 0.1, "turns": 20, "time": 10, "records": 2}, ["tft", "wsls", "alld"]
        exact = replicator(*names, **options).table["share"][3:]
        found = replicator(*names, **options, method="simulate", confidence=0.999, seed=10).table[3:]
        assert ((found["low"] < exact) & (exact < found["high"])).all()  # false alarms: under 1%
        assert (found["high"] - found["low"]).max() < 0.05
