from pathlib import Path

import pytest

import aspirant
from aspirant.analysis import ess
from aspirant.strategies.specs import parse_strategies, without_second_openings
from aspirant.tournaments import payoffs


def test_only_alld_and_grim_are_strictly_stable_among_the_pure_memory_one_strategies():
    stable = {0.01: [], 0.1: []}
    for resident in without_second_openings(parse_strategies("memory-one")):
        for noise, rows in ess(resident, against="memory-one", turns="inf").table.groupby("noise"):
            assert len(rows) == 15
            if (rows["high"] < -1e-9).all():
                stable[noise].append([resident.parameters[each] for each in ("cc", "cd", "dc", "dd")])
    assert stable[0.01] == stable[0.1] == [[0, 0, 0, 0], [1, 0, 0, 0]]


def test_an_ess_is_claimed_only_against_the_mutants_named():
    result = ess("grim", against="classic", noise=0.01, turns="inf")
    assert "an ESS, against these mutants only: allc; alld; tft; wsls." in result.summary()


def test_a_neutral_mutant_is_not_resisted():
    summary = ess("tft", against=["allc", "alld"], noise=0, turns=100).summary()
    assert "is not shown to be an ESS" in summary
    assert "Neutral: allc" in summary


def test_by_default_a_learner_meets_every_built_in_and_its_neighbours():
    rows = ess("al:s=2.7", noise=0.1, seed=1).table.set_index("mutant")
    assert {"al:s=2.65", "al:s=2.75", "ewan", "ctft", "pavlov-kraines:n=4"} <= set(rows.index)
    assert "al:s=2.7" not in rows.index
    assert rows.loc["gtft", "verdict"] == "invades"
    assert rows.loc["gtft", "advantage"] == pytest.approx(0.04, abs=0.01)


def test_the_search_beats_a_known_invader_of_the_analog_learner():
    known = "m1:cc=1,cd=0,dc=1,dd=0.1,first=1"
    rows = ess("al:s=2.7", against=known, search=True, noise=0.01, seed=1).table.set_index("mutant")
    assert rows.loc[known, "advantage"] == pytest.approx(0.013, abs=0.005)
    [best] = rows[rows["found"]].itertuples()
    assert best.verdict == "invades"
    assert best.low > rows.loc[known, "high"]


@pytest.mark.parametrize("resident", ["wsls", "pavlov-like", "gtft"])
def test_the_search_finds_the_best_reply_to_a_memory_one_resident(resident):
    # Against a memory-one resident, one of the pure memory-one strategies is a best reply.
    options = {"noise": 0.05, "turns": "inf"}
    best = payoffs(resident, "memory-one", **options).matrix().iloc[:, 0]
    [found] = ess(resident, against="allc", search=True, **options).table.query("found").itertuples()
    assert found.advantage == pytest.approx(best.max() - best.iloc[0], abs=1e-9)


@pytest.mark.parametrize(("resident", "turns"), [("alld", 100), ("grim", "inf")])
def test_the_search_does_not_take_the_resident_for_a_mutant(resident, turns):
    table = ess(resident, against="tft", search=True, noise=0.01, turns=turns).table
    assert table["found"].sum() == 1
    assert set(table["verdict"]) == {"repelled"}


def test_a_ready_matrix_is_judged_by_both_conditions(cli):
    # Maynard Smith's mixed ESS of hawk and dove, with V = 2 and C = 4: both pure strategies tie against it.
    Path("game.csv").write_text(",hawk,dove,mixed\nhawk,-1,2,0.5\ndove,0,1,0.5\nmixed,-0.5,1.5,0.5\n")
    assert (
        "mixed is an ESS, by the second condition,"
        in cli("ess", "Mixed", "--matrix", "game.csv", "--out", "mixed").out
    )
    assert aspirant.run("mixed").table["second_advantage"].tolist() == [-0.5, -0.5]
    assert ess("hawk", against="dove", matrix="game.csv").table[
        ["advantage", "verdict"]
    ].to_numpy().tolist() == [[1, "invades"]]


def test_a_ready_result_keeps_its_uncertainty():
    options = {"noise": 0.1, "turns": 200, "seed": 1}
    rough, fine = (payoffs("al", "alld", repetitions=each, **options) for each in (5, 20_000))
    assert [ess("al", matrix=each).table["verdict"][0] for each in (rough, fine)] == ["undecided", "invades"]


def test_the_default_mutants_are_those_defined_in_the_game():
    mutants = set(ess("wsls", game="R=3,S=0,T=1,P=2", noise=0.01, turns="inf").table["mutant"])
    assert {"tft", "alld"} <= mutants
    assert not {"gtft", "al:s=2.7"} & mutants
