"""Open-ended evolution, against exact chains and plain loops.

Statistical tests are seeded. Each would raise a false alarm for under one seed in a thousand, unless it says otherwise.
"""

import itertools
import math
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from hypothesis import given
from hypothesis import strategies as some
from study_cases import Tasks, assert_same

import aspirant
from aspirant.analysis import abundance, evolve
from aspirant.analysis.evolution import classics, mixing, rare, runs
from aspirant.analysis.evolution.meetings import Meetings
from aspirant.analysis.evolution.model import Member, Model
from aspirant.analysis.populations.birth_death import log_fixation
from aspirant.core.jit import kernel
from aspirant.strategies import Agent, parse_strategy, space
from aspirant.strategies.conditions import Conditions
from aspirant.strategies.spaces import parse_spaces
from aspirant.tournaments import payoffs
from aspirant.tournaments.engine.sums import Precision
from aspirant.tournaments.populations.updating import RULES, Population, compiled_odds

STUDENT = {"intervals": "approximate", "confidence": 0.9999}
SMALL = {"turns": 20, "noise": 0.1, "seed": 1}
MIXED = {"space": ["reactive", "al:s=1..3", "pavlov-kraines:n=1..3"], "size": 10, **SMALL}


def assert_covers(rows, name, expected, widest):
    prefix = f"{name}_" if f"{name}_low" in rows else ""
    low, high = rows[f"{prefix}low"].to_numpy(), rows[f"{prefix}high"].to_numpy()
    assert ((low <= expected) & (expected <= high)).all(), (rows[name], expected)
    assert (high - low).max() < widest


class TestOneMutantAtATime:
    @pytest.mark.parametrize("rule", RULES)
    def test_the_classics_share_the_time_as_in_the_exact_chain(self, rule):
        options = {"size": 20, "rule": rule, "selection": 0.2, **SMALL}
        exact = abundance("classic", **options).table
        result = evolve(space="classic", mutants=50_000, **options, **STUDENT)
        assert_covers(result.table, "share", exact["share"], 0.08)
        assert_covers(result.details["population"], "cooperation", exact["cooperation"][0], 0.05)
        assert list(result.details["population"]["mixing"]) == ["met"]
        alone = np.diag(payoffs("classic", **SMALL).matrix())
        np.testing.assert_allclose(result.table[["payoff", "payoff_low", "payoff_high"]].T, [alone] * 3)

    def test_a_range_shares_the_time_as_a_fine_grid_of_it_does(self):
        options = {"size": 10, **SMALL}
        grid = [f"m1:cc=1,cd={q},dc=1,dd={q}" for q in (np.arange(60) + 0.5) / 60]
        exact = abundance(grid, **options).table["share"]
        bins = evolve(space="reactive:p=1,first=1", mutants=100_000, **options).details["distribution"]
        found, expected = (each.to_numpy().reshape(6, 10).sum(axis=1) for each in (bins["share"], exact))
        assert np.ptp(expected) > 0.03
        np.testing.assert_allclose(found, expected, atol=0.008)

    def test_with_a_learner_the_shares_are_those_of_the_exact_chain(self):
        """From first waves of 4 matches, whose noise alone would decide nearly every contest."""
        spaces, options = ["al:s=2.7", "tft", "wsls"], {"size": 8, "rule": "fermi", **SMALL}
        exact = abundance(spaces, tolerance=0.003, **options).table
        result = evolve(space=spaces, mutants=800, runs=12, repetitions=4, **options, **STUDENT)
        assert_covers(result.table, "share", exact["share"], 0.4)
        assert_covers(result.details["population"], "cooperation", exact["cooperation"][0], 0.1)

    def test_sampling_noise_decides_no_takeover(self):
        """Each contest has other matches. Its verdict is that of the solved chance, unless the fate is very near it."""
        names, population = ["gtft:p=0.2", "gtft:p=0.3"], Population(100, "fermi", 1)
        model = Model(
            parse_spaces(names), 2, [], "uniform", None, population, 0,
            Conditions(noise=0.1, turns=20), Precision("simulate", 16, math.inf, 0.05, 1),
        )  # fmt: skip
        [[a, b], [c, d]] = payoffs(*names, **SMALL).matrix().to_numpy()
        chance = math.exp(log_fixation(a, b, c, d, population))
        mutant, resident, rough = Member(0, ()), Member(1, ()), []
        for seed, factor in enumerate([0.01, 0.3, 0.7, 1.4, 3, 30] * 4):
            meetings = Meetings(model, seed)
            pairs = [
                meetings.between(*pair)
                for pair in [(mutant, mutant), (mutant, resident), (resident, resident)]
            ]
            for pair in pairs:
                pair.refine()
            rough.append(log_fixation(pairs[0].payoff[0], *pairs[1].payoff, pairs[2].payoff[0], population))
            assert rare.takes_over(meetings, mutant, resident, population, factor * chance) == (factor < 1)
        assert np.std(rough) > 1  # so the first wave alone is off by a factor of 3

    @pytest.mark.parametrize("reply", ["reply:gtft:p=0.3", "reply:al"])
    def test_a_best_reply_is_the_one_for_these_matches(self, reply):
        [expected] = payoffs(reply, reply, **SMALL).table["payoff"]
        result = evolve(space=reply, mutants=1, runs=1, tolerance=0.03, **SMALL)
        assert result.table["payoff"][0] == pytest.approx(expected, abs=0.03)

    def test_reactive_strategies_cooperate_as_published(self):
        donation = {"game": "donation:b=3,c=1", "prob_end": 0.001, "noise": 0, "rule": "fermi"}
        result = evolve(space="reactive", start="alld", runs=8, seed=1, **donation, **STUDENT)
        assert_covers(result.table, "cooperation", 0.525, 0.2)


@pytest.mark.parametrize("length", [{"turns": 20, "misperception": 0.05}, {"prob_end": 0.1}])
def test_a_meeting_has_the_engines_payoffs_in_either_seat(length):
    names = ["tft", "pavlov-kraines:n=3", "al", "satisficer"]
    expected = payoffs(*names, noise=0.1, tolerance=0.02, seed=1, **length).matrix().to_numpy()
    conditions = Conditions(noise=0.1, **{"turns": math.inf} | length)
    model = Model(
        parse_spaces(names), 4, [], "uniform", None, None, 0, conditions, Precision("auto", 3, 1, 0.05, 1)
    )
    meetings = Meetings(model, seed=2)
    for one, other in itertools.product(range(4), repeat=2):
        pair = meetings.between(Member(one, ()), Member(other, ()))
        pair.refine_to(0.05)
        np.testing.assert_allclose(pair.payoff, [expected[one, other], expected[other, one]], atol=0.04)


@kernel
def _fixes(a, b, c, d, selection, odds, fate):
    return rare._fixes(a, b, c, d, selection, odds, fate)


@given(
    some.lists(some.sampled_from([0, 0.5, 1, 2.9, 3, 5]), min_size=4, max_size=4),
    some.sampled_from([2, 3, 100, 2000]),
    some.sampled_from(list(RULES)),
    some.sampled_from([0, 0.01, 1]),
)
def test_the_compiled_verdict_turns_at_the_chance_of_fixation(four, size, rule, strength):
    chance = math.exp(log_fixation(*four, Population(size, rule, strength)))
    selection = rare._Selection(size, float(strength), RULES[rule].logarithmic)
    arguments = *map(float, four), selection, compiled_odds(rule)
    assert not _fixes(*arguments, chance * (1 + 1e-6) + 1e-30)
    assert _fixes(*arguments, chance * (1 - 1e-6)) == (chance > 0) or 0 < chance < 1e-300


@pytest.mark.parametrize("process", ["rare", "replicator"])
def test_compiled_runs_are_those_of_the_general_loop(process, monkeypatch):
    options = {
        "space": ["memory-one", "reactive:first=1", "tft"],
        "process": process,
        "mutants": 300,
        "runs": 3,
    }
    options |= {"size": 10, "step": 0.3} if process == "rare" else {}
    compiled = evolve(**options, **SMALL)
    monkeypatch.setattr(Model, "is_compiled", False)
    general = evolve(**options, **SMALL)
    assert compiled.details["population"]["takeovers"][0] > 5
    for name in "history", "residents", "distribution":
        pd.testing.assert_frame_equal(compiled.details[name], general.details[name], atol=1e-6)


class TestDraws:
    """Without selection, a mutant among 2 takes over half the time, so residents are distributed as mutants are."""

    NEUTRAL = {"size": 2, "selection": 0, **SMALL}  # noqa: RUF012

    @pytest.mark.parametrize(
        ("how", "below"),
        [
            ({}, lambda x: x),
            ({"draw": "arcsine"}, lambda x: 2 / np.pi * np.arcsin(np.sqrt(x))),
            ({"step": 0.1}, lambda x: x),
            ({"step": 5}, lambda x: x),
        ],
    )
    def test_values_follow_their_law(self, how, below):
        result = evolve(space="m1:dd=0.2..0.8", mutants=100_000, **how, **self.NEUTRAL)
        found = result.details["distribution"]["share"].cumsum()
        np.testing.assert_allclose(found, below(np.arange(1, 61) / 60), atol=0.015)

    @pytest.mark.parametrize("how", [{}, {"step": 0.1}])
    def test_whole_numbers_and_spaces_are_equally_common(self, how):
        result = evolve(space=["pavlov-kraines:n=1..3", "tft"], mutants=5000, runs=4, **how, **self.NEUTRAL)
        np.testing.assert_allclose(result.details["distribution"]["share"], 1 / 6, atol=0.04)
        assert list(result.details["distribution"]["from"]) == [1, 2, 3]
        assert ("(1 in a whole number)" in result.caption) == ("step" in how)

    def test_a_step_is_small_and_begins_at_the_start(self):
        result = evolve(space="al:s=1..3", start=2.7, step=0.01, mutants=100, runs=1, **self.NEUTRAL)
        s = result.details["history"]["s_now"]
        assert s[0] == 2.7
        assert 0.009 < s.diff().abs().max() < 0.01 + 1e-9


def plain_replicator(matrix, mutants, random):
    """The mean shares that the second half of the mutants meet, from the first type alone."""
    shares, met = np.eye(len(matrix))[0], []
    while len(met) < mutants:
        shares = shares * (matrix @ shares) / (shares @ matrix @ shares)
        shares[shares < 0.001] = 0
        shares /= shares.sum()
        if random.random() < 0.2:
            met.append(shares)
            shares = 0.998 * shares + 0.002 * np.eye(len(matrix))[random.integers(len(matrix))]
    return np.mean(met[mutants // 2 :], axis=0)


class TestReplicator:
    def test_shares_move_as_in_a_plain_loop(self):
        names, random = ["wsls", "alld", "tft", "al"], np.random.default_rng(1)
        matrix = payoffs(*names, tolerance=0.003, **SMALL).matrix().to_numpy()
        plain = np.array([plain_replicator(matrix, 24, random) for _ in range(100)])
        options = {"process": "replicator", "mutation": 0.2, "start": "wsls", "mutants": 24, "runs": 30}
        found = evolve(space=names, tolerance=0.03, **options, **SMALL).table["share"]
        assert 0.05 < plain.mean(axis=0)[0] < 0.8
        assert (
            abs(found - plain.mean(axis=0)) < 4 * plain.std(axis=0) * math.sqrt(1 / 30 + 1 / 100) + 0.005
        ).all()

    def test_a_snowdrift_settles_at_its_mixture(self):
        options = {"game": "R=3,S=1,T=5,P=0", "noise": 0, "mutants": 400, "runs": 2, "seed": 1}
        result = evolve(space=["allc", "alld"], process="replicator", **options)
        np.testing.assert_allclose(result.table["share"], [1 / 3, 2 / 3], atol=0.002)
        np.testing.assert_allclose(result.table["payoff"], 5 / 3, atol=0.01)

    def test_a_mutant_that_spreads_is_sampled_as_it_goes(self):
        """The second mutant comes long after the first has settled. Its first 4 matches would leave it anywhere."""
        names, game = ["gtft:p=0.7", "alld"], {"game": "R=3,S=1,T=5,P=0", **SMALL}
        [[a, b], [c, d]] = payoffs(*names, **game).matrix().to_numpy()
        options = {"process": "replicator", "mutation": 1e-4, "start": names[0], "mutants": 2, "runs": 12}
        result = evolve(space=names[1], method="simulate", repetitions=4, **options, **game)
        shares = result.details["shares"].query("mutant == 2 and space == 'alld'")["share"]
        assert shares.item() == pytest.approx((c - a) / (c - a + b - d), abs=0.005)
        assert np.ptp(result.details["runs"]["cooperation"]) < 0.02

    def test_each_pair_of_a_large_crowd_is_solved_once(self, monkeypatch):
        monkeypatch.setattr("aspirant.analysis.evolution.meetings._REMEMBERED", 32)
        solved, pairs = Meetings.solved, []
        monkeypatch.setattr(Meetings, "solved", lambda *call: pairs.append(call[1:]) or solved(*call))
        evolve(space="gtft:p=0..1", process="replicator", noise=0, mutants=30, runs=1, seed=1)
        assert 400 < len(pairs) < 500  # all 30 stay, and make 465 pairs

    def test_where_nobody_earns_anything_mutants_crowd_out_the_earlier(self):
        options = {"game": "R=3,S=0,T=5,P=0", "noise": 0, "mutants": 3000, "runs": 1, "seed": 1}
        result = evolve(space="reactive:q=0,first=0", process="replicator", **options)
        assert result.details["distribution"]["share"].sum() == pytest.approx(1)
        assert result.details["parameters"]["mean"][0] == pytest.approx(0.5, abs=0.05)

    @pytest.mark.parametrize(
        ("spec", "turns"), [("gtft:p=0..1", math.inf), ("pavlov-kraines:n=1..4", 10_000)]
    )
    def test_only_memory_one_spaces_play_for_the_long_run(self, spec, turns):
        assert evolve(space=spec, process="replicator", mutants=1, runs=1).settings["turns"] == [turns]

    def test_most_of_nowak_and_sigmunds_runs_end_near_wsls(self):
        """About 4 in 5 do, and so fewer than 3 of 10 would for one seed in 10,000."""
        result = evolve(space="memory-one", process="replicator", noise=0, runs=10, seed=1)
        assert (result.settings["turns"], result.settings["draw"]) == ([math.inf], "arcsine")
        assert set(result.details["runs"]["start"]) == {"m1:cc=0.5,cd=0.5,dc=0.5,dd=0.5,first=0.5"}
        assert (result.details["runs"]["nearest"] == "wsls").sum() >= 3
        assert result.details["history"]["cc_now"].max() == 0.999


class TestReports:
    def test_runs_that_stay_at_their_starts_have_not_met(self):
        options = {
            "space": ["alld", "wsls"],
            "game": "donation:b=5",
            "rule": "fermi",
            "mutants": 500,
            "noise": 0.01,
        }
        result = evolve(**options, size=1000, seed=1)
        assert "have not yet met" in result.summary()
        assert "Not all runs have met" in result.caption
        assert list(result.details["residents"]["lifetime"]) == [500, 500]
        assert "not known whether another would lead elsewhere" in evolve(**options, start="wsls").summary()

    def test_a_trend_that_all_runs_share_is_no_agreement(self):
        noise = np.random.default_rng(1).uniform(0, 0.3, (8, 100))
        assert mixing.verdict(mixing.disagreement([noise]), 2) == mixing.MET
        assert mixing.verdict(mixing.disagreement([noise + np.linspace(0, 0.7, 100)]), 2) == mixing.APART
        assert mixing.verdict(mixing.disagreement([noise[:, :5]]), 2) == mixing.UNTESTED

    def test_all_tables_follow_from_the_history_of_every_mutant(self):
        result = evolve(**MIXED, mutants=301, records=301, runs=2)
        history = result.details["history"]
        late = history[history["mutant"] > 150]
        shares = late["space"].value_counts(normalize=True)
        assert result.table.set_index("space")["share"][shares.index].tolist() == pytest.approx(
            shares.tolist()
        )
        assert result.details["population"]["cooperation"][0] == pytest.approx(late["cooperation"].mean())
        assert result.details["parameters"].set_index("parameter")["mean"]["s"] == pytest.approx(
            late["s_now"].mean()
        )
        residents = history.filter(regex="run|space|_now").fillna(0)
        stays = (residents != residents.shift()).any(axis=1).cumsum().value_counts()
        assert result.details["residents"]["lifetime"][0] == stays.max()
        assert result.details["population"]["takeovers"][0] == len(stays) - 2
        fewer = evolve(**MIXED, mutants=301, records=7, runs=2)
        pd.testing.assert_frame_equal(fewer.table, result.table)

    @pytest.mark.parametrize(
        ("spec", "nearest"),
        [("pavlov-like", "wsls"), ("pavlov-kraines:n=1", "wsls"), ("dl:s=-1", "alld"), ("ctft", "tft")],
    )
    def test_the_nearest_classic_is_judged_by_behaviour(self, spec, nearest):
        conditions = Conditions()
        vector = classics.apparent_vector(parse_strategy(spec), conditions)
        assert list(classics.nearest_classics(np.array([vector]), conditions.game)["nearest"]) == [nearest]

    def test_a_memory_one_resident_counts_as_one_in_any_space(self):
        result = evolve(space="pavlov-kraines:n=1..5", size=4, mutants=60, runs=2, **SMALL)
        history = result.details["history"]
        assert 0 < (history["n_now"] == 1).mean() < 1
        assert list(history["nearest"] == "wsls") == list(history["n_now"] == 1)

    def test_each_cell_of_a_sweep_is_the_study_of_that_cell(self):
        options = {"space": "reactive", "rule": "fermi", "mutants": 2000, "runs": 4, **SMALL}
        swept = evolve(**options, game="donation", vary=["b=2,4", "size=10,50"], out="plane")
        alone = evolve(**options, game="donation:b=4", size=10)
        assert swept.select(b=4, size=10).table["cooperation"].tolist() == alone.table["cooperation"].tolist()
        assert {path.stem for path in Path("plane").glob("*.png")} == {
            "cooperation",
            "history",
            "distribution",
        }

    def test_a_parameter_of_the_first_space_can_vary(self):
        result = evolve(
            space=["reactive:p=0,q=0,first=0"], vary="first=0,1", noise=0, turns=4, mutants=1, runs=1
        )
        assert result.table["cooperation"].tolist() == [0, 0.25]
        assert set(result.table["space"]) == {"reactive:p=0,q=0"}
        assert result.plot("cooperation").get_suptitle() == "Cooperation against first"


class Hopeful(Agent):
    run: float = 2.0  # as one of our columns is named

    def start(self, game):
        self.h = -0.5

    def cooperate(self):
        return self.h >= 0

    def learn(self, round):
        self.h += (round.payoff - self.run) * (1 if round.intended == "C" else -1)


OWN = """
import axelrod as axl
from aspirant.strategies import Machine, strategy

@strategy
def patient(game, n: int = 2):
    return Machine.define(start=0, cooperate=lambda k: k < n, after=lambda k, r: min(k + 1, n) * (r.other == "D"))

class Coin(axl.Player):
    def __init__(self, p=0.5):
        super().__init__()
        self.p = p

    def strategy(self, opponent):
        return self._random.random_choice(self.p)
"""


class TestStudies:
    def test_own_strategies_evolve_and_their_study_runs_again(self, cli):
        Path("mine.py").write_text(OWN)
        spaces = [space(Hopeful, run=(1, 3)), "mine.py:patient:n=1..3", "mine.py:Coin:p=0..0.25"]
        result = evolve(space=spaces, size=2, turns=5, noise=0, mutants=3, runs=6, seed=1, out="own")
        history = result.details["history"]
        assert set(history.dropna(subset="n_now")["cooperation"]) == {1}
        assert history["run_now"].between(1, 3).any()
        coins = history.dropna(subset="p_now")
        assert len(coins)
        np.testing.assert_allclose(coins["cooperation"], coins["p_now"], atol=0.12)
        Path("mine.py").unlink()
        assert cli("run", "own", "--out", "again").status == 0
        assert_same(result, aspirant.load("again"))

    @pytest.mark.parametrize("options", [MIXED, {"space": "memory-one", "process": "replicator", **SMALL}])
    def test_a_stopped_study_resumes_and_any_workers_give_the_same(self, options, monkeypatch):
        monkeypatch.setattr(runs, "_SECONDS_IN_A_LEG", 1e-9)
        monkeypatch.setattr(runs, "_MOST_LEGS", 3)
        options = {"mutants": 60, "runs": 2, "records": 10, **options}
        whole = evolve(**options, workers=1)
        tasks = Tasks(monkeypatch)
        tasks.stop_at = 3
        with pytest.raises(KeyboardInterrupt):
            evolve(**options, out="stopped")
        assert_same(whole, aspirant.run("stopped", workers=2))
        assert tasks.count == 6
        local = {
            "processes": False,
            "n_workers": 1,
            "host": "127.0.0.1",
            "protocol": "tcp://",
            "dashboard_address": "127.0.0.1:0",
            "worker_dashboard_address": "127.0.0.1:0",
        }
        with LocalCluster(**local) as cluster, Client(cluster, set_as_default=False) as client:
            assert_same(whole, evolve(**options, scheduler=client))

    def test_memory_does_not_grow_with_the_mutants(self, monkeypatch):
        monkeypatch.setattr("aspirant.analysis.evolution.meetings._REMEMBERED", 32)
        peaks = []
        for mutants in 10, 50, 600:
            tracemalloc.start()
            evolve(space="gtft:p=0..1", mutants=mutants, runs=1, records=10, **SMALL)
            peaks.append(tracemalloc.get_traced_memory()[1])
            tracemalloc.stop()
        assert peaks[2] < peaks[1] + 300_000  # Python's free lists fill; 600 remembered pairs would take 1 MB

    def test_a_default_study_says_what_it_bought(self, monkeypatch):
        monkeypatch.setattr("aspirant.analysis.evolution.costs._USUAL_SECONDS", 0.02)
        result = evolve(**MIXED, runs=2)
        assert f"In all, {2 * result.settings['mutants']} mutants" in result.summary()
