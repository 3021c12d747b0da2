"""Results say no more than is known."""

import numpy as np
import pytest
from scipy import stats

from aspirant.analysis import ess, pavlov
from aspirant.core.figures.look import Look
from aspirant.tournaments import network, payoffs, tournament

SAMPLED = {"method": "simulate", "noise": 0.1, "turns": 50, "seed": 1}


def test_few_matches_rank_by_score_and_give_the_ranks_that_each_could_hold():
    result = tournament("classic", "gtft", repetitions=10, **SAMPLED)
    table = result.table
    assert table["rank"].tolist() == [1, 2, 3, 4, 5, 6]
    assert table["score"].is_monotonic_decreasing
    assert ((table["best_rank"] <= table["rank"]) & (table["rank"] <= table["worst_rank"])).all()
    assert "too close to call" in result.summary()
    assert "tie" not in result.summary()
    assert "--repetitions" in result.summary()


def test_only_equal_scores_share_a_rank():
    result = tournament("allc", "tft", "wsls", noise=0, turns=10)
    assert result.table[["rank", "best_rank", "worst_rank"]].to_numpy().tolist() == [[1, 1, 1]] * 3
    assert "tie for first" in result.summary()


def test_the_possible_ranks_hold_the_true_ones_together():
    names, options = ("tft", "wsls", "gtft", "pavlov-like", "grim"), {"noise": 0.1, "turns": 30}
    true = tournament(*names, **options).table.set_index("player")["rank"]
    options |= {"method": "simulate", "repetitions": 40, "intervals": "approximate", "confidence": 0.8}
    tables = (
        tournament(*names, seed=seed, **options).table.set_index("player").loc[true.index]
        for seed in range(100)
    )
    held = sum(((table["best_rank"] <= true) & (true <= table["worst_rank"])).all() for table in tables)
    assert held >= stats.binom.ppf(1e-4, 100, 0.8)  # false alarms: 1e-4


def test_approximate_intervals_are_students_and_say_so():
    result = payoffs("tft", "wsls", repetitions=20, intervals="approximate", **SAMPLED)
    table = result.table
    assert (table["high"] - table["payoff"]).tolist() == pytest.approx(
        stats.t.ppf(0.975, 19) * table["stderr"]
    )
    assert "approximate" in result.summary()
    assert "approximate" not in payoffs("tft", "wsls", repetitions=20, **SAMPLED).summary()


def test_memory_one_has_both_openings_where_the_opening_can_matter():
    table = ess("al", against="memory-one", prob_end=0.1, noise=0.01, seed=1).table.set_index("mutant")
    found = table.loc["m1:cc=1,cd=0,dc=0,dd=1,first=0"]
    assert (len(table), found["verdict"]) == (32, "invades")
    assert found["advantage"] == pytest.approx(0.014, abs=0.005)
    assert len(ess("gtft", against="memory-one", turns="inf", noise=0.01).table) == 16


def test_the_pavlovs_meet_aspirations_that_fit_the_game():
    options = {"game": "donation:b=3,c=1", "turns": 20, "noise": 0.1, "repetitions": 10, "seed": 1}
    settings = pavlov(**options).settings
    assert all(0 < s < 2 for s in [settings["resisting"], *settings["invading"]])
    assert "al:s=1.25" in pavlov(resisting=1.25, invading=[0.5], **options).summary()


def test_rounding_is_no_verdict():
    assert ess("tft", against="ewan", game="R=1,S=1,T=1,P=1", noise=0.1).table["verdict"].tolist() == [
        "neutral"
    ]


@pytest.mark.parametrize("factor", [1e-9, 1e4])
def test_a_scaled_game_has_the_same_verdicts(factor):
    def verdicts(factor):
        game = dict(zip("RSTP", factor * np.array([3, 0, 5, 1]), strict=True))
        resident = f"dl:s={2 * factor}"
        return [
            ess(each, against="classic", game=game, turns=200, seed=1).table["verdict"].tolist()
            for each in ("wsls", resident)
        ]

    assert verdicts(factor) == verdicts(1)


def test_comparisons_with_a_network_of_one_hub_cover_as_stated():
    options = {
        "topology": ["star", "static"],
        "agents": 25,
        "turns": 20,
        "observed": "count",
        "confidence": 0.8,
    }
    true = network(runs=40_000, seed=0, **options).details["comparisons"]["difference"]
    tables = (network(runs=20, seed=seed, **options).details["comparisons"] for seed in range(1, 61))
    held = sum(((table["low"] <= true) & (true <= table["high"])).all() for table in tables)
    assert held >= stats.binom.ppf(1e-4, 60, 0.8)  # false alarms: 1e-4


def test_a_large_finite_map_is_refused_at_once(cli):
    ran = cli(
        *[
            "invasion",
            "al",
            "--vary",
            "s=0:999:1",
            "--against",
            "self",
            "--size",
            "100",
            "--turns",
            "5",
            "--noise",
            "0.1",
        ]
    )
    assert (ran.status, "limit" in ran.err) == (2, True)


def test_a_caption_promises_no_intervals_or_means_that_its_figure_lacks():
    def words(result, name):
        return " ".join(" ".join(text.get_text() for text in result.drawn(name, Look()).texts).split())

    ranked = tournament("tft", "alld", noise=0.1, turns=10)
    assert "95% interval" in words(ranked, "ranking")
    assert "interval" not in words(ranked, "payoffs")
    assert "10 rounds" in words(ranked, "payoffs")
    lattice = network(topology="lattice", agents=25, turns=3, runs=4, seed=1)
    assert "Means of 4 runs" in words(lattice, "cooperation")
    assert "Means of" not in words(lattice, "snapshots")
