"""Invasion maps. A map's verdicts all hold with 95% confidence or more, and the margins tested here are wide."""

import numpy as np
import pytest

from aspirant import InputError
from aspirant.analysis import invasion
from aspirant.tournaments import payoffs


def cell(result, **wanted):
    rows = result.table
    for column, value in wanted.items():
        rows = rows[rows[column] == value]
    [row] = rows.itertuples()
    return row


@pytest.fixture(scope="module")
def window():
    return invasion(vary="s=2.6,2.7", seed=1)


def test_the_analog_learner_resists_the_five_at_2_7(window):
    rows = window.table.query("resident == 'al:s=2.7'")
    assert sorted(rows["mutant"]) == sorted(["allc", "alld", "tft", "wsls", "grim"] * 2)
    assert set(rows["verdict"]) == {"repelled"}
    narrow = cell(window, resident="al:s=2.7", mutant="tft", noise=0.01)
    assert narrow.low < -0.008 < narrow.high < 0


def test_tft_invades_2_6_at_high_error(window):
    assert cell(window, resident="al:s=2.6", mutant="tft", noise=0.1).verdict == "invades"


def test_the_answer_in_words_names_ranges_invaders_and_the_mutants_tried(window):
    heading, low_error, high_error = window.summary().split("\n\n")
    assert "allc; alld; tft; wsls; grim; no other mutant was tried" in heading
    assert "10,000 rounds; learners' own errors unnoticed" in heading
    assert "Resists all of these:\n    s = 2.6, 2.7 " in low_error
    assert "own payoff 2.99" in low_error
    assert high_error.split("Is invaded:\n")[1].splitlines()[0].endswith("by tft")
    assert "ESS" not in window.summary()


def test_a_decided_cell_excludes_zero_and_an_open_one_is_narrow():
    table = invasion(
        vary="s=0.9:1.3:0.1", against=["alld", "tft"], turns=1000, method="simulate", seed=2
    ).table
    assert (table.query("verdict == 'invades'")["low"] > 0).all()
    assert (table.query("verdict == 'repelled'")["high"] < 0).all()
    left_open = table.query("verdict == 'undecided'")
    assert len(left_open) > 0
    assert (left_open["high"] - left_open["low"]).max() <= 0.01


@pytest.mark.parametrize(
    ("errors", "short", "long"),
    [("unnoticed", 0.28, -0.37), ("noticed", -0.19, -0.20), ("ignored", 0.39, 0.32)],
)
def test_length_and_reading_each_flip_the_verdict(errors, short, long):
    result = invasion(
        f"al:errors={errors}",
        vary="s=2.7",
        against="alld",
        noise=0.1,
        turns=[200, 10_000],
        repetitions=20_000,
        seed=3,
    )
    for turns, known in (200, short), (10_000, long):
        found = cell(result, mutant="alld", turns=turns)
        assert found.advantage == pytest.approx(known, abs=0.02)
        assert found.verdict == ("invades" if known > 0 else "repelled")


def test_solved_advantages_match_the_closed_forms():
    e = 0.01
    found = cell(invasion("wsls", against="alld", noise=e, turns="inf"), resident="wsls")
    assert found.advantage == pytest.approx(3 - 1.5 * e - (3 - 5 * e + 11 * e**2 - 8 * e**3), abs=1e-9)
    assert (found.verdict, found.method, found.low) == ("invades", "exact", found.high)


def test_a_tie_goes_to_the_second_condition_and_equal_tables_are_neutral():
    assert cell(invasion("tft", against="allc", noise=0, turns=50), resident="tft").verdict == "neutral"
    second = cell(invasion("alld", against="tft", noise=0, turns="inf"), resident="alld")
    assert (second.advantage, second.second_advantage, second.verdict) == (0, 2, "invades")
    same = invasion("dl", vary="s=1.5,2.5", against="dl:s=2", turns=100, seed=1)
    assert set(same.table["verdict"]) == {"neutral"}
    assert set(same.details["stability"]["status"]) == {"open"}


@pytest.mark.parametrize(
    ("strategy", "vary", "values"),
    [
        ("dl", None, 61),
        ("pavlov-kraines", "n=1:12:1", 12),
        ("ewan", "h=0:1:0.25", 5),
        ("gtft", {"p": np.linspace(0, 0.3, 4)}, 4),
    ],
)
def test_any_numeric_parameter_can_vary(strategy, vary, values):
    result = invasion(strategy, vary=vary, noise=0.1, turns=100, seed=4)
    assert len(result.table) == values * 10
    last = result.table.query("role == 'mutant' and resident == 'tft'").iloc[-1]
    matrix = payoffs("tft", last["mutant"], noise=0.1, turns=100, seed=5).matrix()
    assert last["low"] - 0.005 <= matrix.iloc[1, 0] - matrix.iloc[0, 0] <= last["high"] + 0.005


def test_the_figure_marks_open_cells_and_states_its_assumptions():
    result = invasion(
        vary="s=0.9:1.2:0.1",
        against=["alld", "tft"],
        noise=0.1,
        turns=500,
        game="R=3,S=0,T=4,P=1",
        method="simulate",
        seed=1,
    )
    figure = result.plot()
    caption = " ".join(text.get_text() for text in figure.texts).replace("\n", " ")
    assert all(part in caption for part in ("T=4", "500 rounds", "errors unnoticed"))
    drawn = [each for axes in figure.axes for each in axes.patches]
    hatched = sum(len(each.get_path().to_polygons()) for each in drawn if each.get_hatch())
    assert hatched == (result.table["verdict"] == "undecided").sum() > 0
    assert figure.axes[1].collections[0].norm(0) == 0.5


def test_each_value_meets_each_other_in_the_invasibility_plot():
    result = invasion("gtft", vary="p=0:0.6:0.1", against="self", noise=0.01, turns="inf")
    matrix = payoffs([f"gtft:p={p / 10}" for p in range(7)], noise=0.01, turns="inf").matrix().to_numpy()
    assert result.table["advantage"].to_numpy().reshape(7, 7) == pytest.approx(
        matrix.T - matrix.diagonal()[:, None], abs=1e-12
    )
    # More generosity pays below 1/3 and less pays above it, so steps end at the two values around 1/3.
    [end] = result.details["destinations"].query("stride == 1").itertuples()
    assert (end.first, end.last, end.from_first, end.from_last) == (0.3, 0.4, 0, 0.6)
    assert "from p = 0 to 0.6 lead to p = 0.3 to 0.4" in result.summary()


@pytest.mark.parametrize(("size", "probability"), [(4, 55 / 83), (10, 0.49096)])
def test_a_finite_map_gives_the_known_chances_of_fixation(size, probability):
    result = invasion("allc", against="alld", size=size, noise=0, turns=10)
    found = cell(result, resident="allc")
    assert found.n_fixation == pytest.approx(size * probability, rel=1e-5)
    assert found.advantage == pytest.approx(5 - 3 * (size - 2) / (size - 1))
    assert (found.verdict, cell(result, resident="alld").verdict) == ("invades", "repelled")


def test_a_strict_equilibrium_can_fail_in_a_finite_population():
    # A lone TFT earns less than All-D, yet fixes more often than a neutral mutant (Nowak and others, 2004).
    found = cell(
        invasion("alld", against="tft", size=100, noise=0, turns=10, game="R=30,S=0,T=50,P=10"),
        resident="alld",
    )
    assert found.advantage < 0
    assert found.n_fixation == pytest.approx(4.184461, rel=1e-6)
    assert found.verdict == "invades"


def test_a_finite_map_carries_the_uncertainty_of_its_payoffs():
    options = {"vary": "p=0.1,0.3", "against": ["tft", "alld"], "size": 50, "turns": 100, "confidence": 0.999}
    sampled = invasion("gtft", **options, method="simulate", seed=6).table
    solved = invasion("gtft", **options).table
    assert (sampled["n_fixation_low"] < solved["n_fixation"]).all()
    assert (sampled["n_fixation_high"] > solved["n_fixation"]).all()
    assert ((sampled["verdict"] == solved["verdict"]) | (sampled["verdict"] == "undecided")).all()
    itself = invasion(**options | {"vary": "s=1.5,2.7", "against": "self"}, seed=6)
    assert itself.table.query("resident == mutant")[
        ["n_fixation", "verdict"]
    ].drop_duplicates().to_numpy().tolist() == [[1, "neutral"]]
    assert "N × " in itself.plot().axes[-1].get_ylabel()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"vary": "q=1:2:1"}, "Unknown parameter"),
        ({"vary": "s=3:1:0.5"}, "runs backwards"),
        ({"vary": "s=2.7", "against": "self"}, "several values"),
        ({"rule": "fermi"}, "--size"),
        ({"vary": "s=1", "size": 10, "game": "donation", "turns": 10}, "exponential or fermi"),
    ],
)
def test_bad_maps_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        invasion(**options)


def test_a_strategy_is_no_mutant_of_itself():
    result = invasion("grim", noise=0.01, turns="inf")
    assert result.details["stability"]["status"].tolist() == ["resists"]
    assert "As a mutant (invades): allc; wsls" in result.summary()


def test_only_evenly_spaced_values_are_joined_into_ranges():
    options = {"against": "alld", "noise": 0.01, "turns": "inf"}
    assert "p = 0, 0.1, 0.3 " in invasion("gtft", vary="p=0,0.1,0.3", **options).summary()
    even = invasion("gtft", vary="p=0,0.1,0.2", **options).summary()
    assert "in steps of 0.1" in even
    assert "p = 0 to 0.2 " in even


def test_without_selection_a_mutant_that_earns_less_is_neutral():
    result = invasion(
        vary="s=2.7", against="allc", size=20, rule="fermi", selection=0, turns=100, noise=0.1, seed=1
    )
    assert cell(result, mutant="allc").verdict == "neutral"


def test_a_tiny_advantage_that_is_decided_is_not_drawn_white():
    result = invasion(vary="s=0.5,2", against="alld", noise=0.01, seed=1)
    mesh = result.plot().axes[1].collections[0]
    tiny = cell(result, resident="al:s=0.5", mutant="alld")
    assert (tiny.verdict, abs(tiny.advantage) < 1e-4) == ("invades", True)
    assert mesh.norm(mesh.get_array().ravel()[0]) > 0.55
