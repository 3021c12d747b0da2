"""Sweeps and fits on networks."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import aspirant
from aspirant import InputError
from aspirant.analysis import network_fit, network_sweep
from aspirant.analysis.networks.observations import read_conditional, read_rounds
from aspirant.tournaments import network
from aspirant.tournaments.networks.model import VARIABLES

SMALL = {"topology": "static:4x4", "turns": 10, "seed": 1}
DECAY = "round,cooperation\n1,0.6\n2,0.55\n3,0.5\n4,0.48\n"


def written(text, name="data.csv"):
    Path(name).write_bytes(text.encode())
    return name


def test_each_cell_of_a_sweep_is_the_network_at_its_values():
    table = network_sweep(vary=["noise=0,0.2", "T=8:12:2"], h=0.4, runs=30, **SMALL).table
    assert table[["noise", "T"]].to_numpy().tolist() == [
        [noise, T] for noise in (0, 0.2) for T in (8, 10, 12)
    ]
    for cell in table.to_dict("records"):
        game = {"R": 7, "S": 0, "T": cell["T"], "P": 0}
        rounds = network(noise=cell["noise"], game=game, h=0.4, runs=30, **SMALL).table
        for name in ("cooperation", "low", "high", "mean_field"):
            assert cell[name] == pytest.approx(rounds[name].iloc[-1])
        assert cell["overall"] == pytest.approx(rounds["cooperation"].mean())


@pytest.mark.parametrize("vary", ["h=0:1:0.5", ["h=0.3", "beta=0,1"], {"noise": [0, 0.1], "w_i": [1, 2]}])
def test_a_sweep_loads_and_repeats(vary):
    result = network_sweep(vary=vary, workers=2, out="saved", **SMALL | {"topology": ["star:5", "dynamic:9"]})
    for again in (aspirant.load("saved"), aspirant.run("saved", workers=1)):
        pd.testing.assert_frame_equal(again.table, result.table, check_exact=True, check_dtype=False)
        assert repr(again) == repr(result)
    assert Path("saved/sweep.png").exists()


@pytest.mark.parametrize("name", VARIABLES)
def test_every_parameter_can_be_swept_and_fitted(name):
    swept = network_sweep(vary={name: [0.1, 0.5]}, runs=200, **SMALL)
    assert swept.table["overall"].nunique() == 2
    assert ("at 50% error" if name == "noise" else f"at {name} = ") in repr(swept)
    fitted = network_fit(written(DECAY), fit={name: (0.1, 0.5)}, runs=2, **SMALL)
    assert 0.1 <= fitted.table["estimate"][0] <= 0.5
    assert f"{name}=0." not in repr(fitted)  # it is not listed among the fixed ones


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"vary": "alpha=0:2:1"}, "alpha must be from 0 to 1"),
        ({"vary": "noise=0,0.7"}, "noise must be from"),
        ({"vary": "alfa=0,1"}, "Did you mean alpha"),
        ({"vary": "h=0:1:1e-12"}, "limit"),
        ({"vary": ["h=0:1:0.001", "beta=0:1:0.001"]}, "cells, and the limit"),
        ({"vary": ["h=0,1", "H=2,3"]}, "varied twice"),
        ({"vary": ["h=0", "beta=1", "p0=0.5"]}, "one or two"),
        ({"vary": "h=0,1", "h": 0.3}, "both set and varied"),
    ],
)
def test_bad_sweeps_are_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        network_sweep(**options)


def test_a_fit_recovers_the_parameters_of_simulated_data():
    # Three intervals at 99.9%, and a test of fit at 0.1%: a false alarm in 250.
    truth = {"alpha": 0.35, "beta": 0.5, "h": 0.25}
    data = network(topology="static", turns=20, runs=4, seed=1, **truth)
    result = network_fit(
        data.table,
        conditional=data.details["conditional"],
        fit=list(truth),
        sessions=4,
        runs=40,
        confidence=0.999,
        seed=1,
    )
    for row in result.table.itertuples():
        assert row.low < truth[row.parameter] < row.high
        assert row.verdict == "determined"
    assert result.details["goodness"]["p_value"][0] > 0.001
    assert "determine every" in result.summary()
    assert np.abs(result.details["rounds"].eval("cooperation - fitted")).max() < 0.05


def test_a_fit_has_wilsons_interval_where_rare_moves_are_coin_flips():
    # The noise of a count grows with its chance. By the noise at the estimate, the end would be Wald's, which
    # is 0.0025 lower. Sampling moves it by about 0.0003, so false alarms are rarer than 1 in 100.
    data = pd.DataFrame({"round": [1, 2], "cooperation": 10 / 400})
    options = {"agents": 400, "alpha": 0, "h": 0, "game": "R=1,S=0,T=1,P=0", "runs": 2000, "seed": 1}
    high = network_fit(data, fit="p0=0.005:0.2", **options).table["high"][0]
    assert high == pytest.approx(stats.binomtest(20, 800).proportion_ci(method="wilson").high, abs=0.0015)


def test_a_fit_has_the_binomial_interval_where_moves_are_coin_flips():
    # Without memory loss, a norm or a gain from defecting, P(C) stays p0. Sampling moves each end by about 0.002.
    data = pd.DataFrame({"round": range(1, 9), "cooperation": [0.38, 0.42, 0.41, 0.39, 0.4, 0.43, 0.37, 0.4]})
    options = {"agents": 100, "alpha": 0, "h": 0, "game": "R=1,S=0,T=1,P=0", "runs": 500, "seed": 1}
    row = network_fit(data, fit="p0", **options).table.iloc[0]
    expected = stats.binomtest(320, 800).proportion_ci(method="wilson")
    assert [row.low, row.estimate, row.high] == pytest.approx([expected.low, 0.4, expected.high], abs=0.006)


def test_a_fit_says_when_only_a_product_of_parameters_matters():
    fixed = {"topology": "static:15x15", "w_c": 0, "w_o": 0, "turns": 15, "seed": 1}
    data = network(h=0.3, w_i=3, runs=1, **fixed).table
    result = network_fit(data, fit=["h=0.1:1", "w_i=0.5:20"], runs=40, **fixed)
    h, w_i = result.table.itertuples()
    assert (h.low, h.high) == pytest.approx((0.1, 1), abs=0.01)
    assert (h.verdict, h.offset_by, w_i.offset_by) == ("open", "w_i", "h")
    assert "cannot tell it apart from w_i" in result.summary()
    # The product's own interval is about 0.06 either way.
    assert result.details["alternatives"].eval("h * w_i").tolist() == pytest.approx([0.9] * 4, abs=0.15)


def test_a_fit_says_when_a_parameter_does_not_matter():
    row = network_fit(written(DECAY), fit="w_i", h=0, runs=10, **SMALL).table.iloc[0]
    assert (row.low, row.high, row.verdict) == (0, 20, "open")


def test_a_fit_says_when_the_model_cannot_give_the_data():
    zigzag = pd.DataFrame({"round": range(1, 11), "cooperation": [0.2, 0.8] * 5})
    result = network_fit(zigzag, fit="h", runs=10, seed=1)
    assert result.details["goodness"]["p_value"][0] < 1e-9
    assert "further from the best fit" in result.summary()


def test_a_fit_from_the_command_line_loads_and_repeats(cli):
    rates = written("after,neighbours,cooperation\nC,1,0.5\nD,1,0.3\n", "rates.csv")
    words = (
        "--fit",
        "h",
        "alpha=0.1:0.5",
        "--conditional",
        rates,
        "--agents",
        16,
        "--runs",
        10,
        "--workers",
        2,
    )
    ran = cli("network-fit", written(DECAY), *words, "--out", "saved")
    assert ran.status == 0
    Path("data.csv").unlink()
    loaded, again = aspirant.load("saved"), aspirant.run("saved", workers=1)
    pd.testing.assert_frame_equal(again.table, loaded.table, check_exact=True, check_dtype=False)
    assert again.summary() == loaded.summary()
    assert len(loaded.plot("fit").axes) == 2


@pytest.mark.parametrize(
    "text",
    [
        "round,cooperation\n1,0.6\n3,0.455\n",
        "\ufeffSession 2; May\r\nCooperation ; Period\r\n0,455;3\r\n\r\n0,6;1\r\n",
        "Round\tCooperation (%)\n1\t60\n3.0\t45.5\n",
        ",round,note,cooperation\n0,1,,60%\n1,3,late,45.5%\n",
    ],
)
def test_data_as_people_save_them(text):
    assert read_rounds(written(text)).to_numpy().tolist() == [[1, 0.6], [3, 0.455]]


def test_conditional_rates_as_people_save_them():
    rates = read_conditional(written("Neighbors;After;P(C)\n4; defect;0,2\n0;c;0,5\n"), 4)
    assert rates.to_numpy().tolist() == [["C", 0, 0.5], ["D", 4, 0.2]]


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("1,0.6\n2,0.5\n", {}, "needs columns headed round and cooperation"),
        ("round,cooperation\n", {}, "no data"),
        ("round,cooperation\n0,0.6\n", {}, "line 2: the round must be a whole number from 1"),
        ("round,cooperation\n1,60\n", {}, "such as 60%"),
        ("round,cooperation (%)\n1,0.6\n", {}, "seems to hold shares"),
        ("round,cooperation\n1,0,6\n", {}, "more cells than headings"),
        ("round,cooperation,cooperation\n1,0.6,0.5\n", {}, "2 columns could be cooperation"),
        (DECAY + "4,0.5\n", {}, "line 6: round 4 occurs twice"),
        (DECAY + "5,nan\n", {}, "not a finite number"),
        (DECAY, {}, "more observations than parameters"),
        (DECAY, {"turns": 3}, "must cover the data"),
        (DECAY, {"fit": "h=1:0"}, "smaller end first"),
        (DECAY, {"fit": "alpha=0:2"}, "alpha must be from 0 to 1"),
        (DECAY, {"fit": "T"}, "range to search for T"),
        (DECAY, {"fit": ["h", "h"]}, "twice"),
        (DECAY, {"fit": "h", "h": 1}, "both set and fitted"),
        (DECAY, {"topology": ["static", "random"]}, "one topology"),
        (DECAY, {"conditional": pd.DataFrame({"after": ["C"], "neighbours": 5, "cooperation": 1})}, "0 to 4"),
        (DECAY, {"conditional": pd.DataFrame({"after": ["X"], "neighbours": 1, "cooperation": 1})}, "C or D"),
        (DECAY, {"conditional": [0.5]}, "CSV file or a DataFrame"),
    ],
)
def test_bad_fits_are_refused(text, options, cause):
    with pytest.raises(InputError, match=cause):
        network_fit(written(text), **options)


NAMES = st.sampled_from(["alpha", "beta", "h", "w_i", "p0", "neighbours", "noise", "S"])
VALUES = st.sampled_from([0, 1e-300, 0.5, 1, -1e6, 1e6]) | st.floats(0, 0.5) | st.floats()


@given(st.dictionaries(NAMES, st.lists(VALUES, max_size=2), max_size=2), st.integers(1, 3))
def test_any_values_give_a_sound_sweep_or_a_message(vary, runs):
    try:
        table = network_sweep(vary=vary, runs=runs, **SMALL).table
    except InputError:
        return
    assert table.eval("0 <= low <= cooperation <= high <= 1 and 0 <= mean_field <= 1").all()


@settings(max_examples=25)
@given(
    st.lists(st.sampled_from([0, 1]) | st.floats(0, 1), min_size=3, max_size=5),
    st.dictionaries(NAMES, st.none() | st.tuples(VALUES, VALUES), min_size=1, max_size=2),
    st.sampled_from([1, 10**9]),
)
def test_any_data_and_ranges_give_a_sound_fit_or_a_message(shares, fit, sessions):
    data = pd.DataFrame({"round": np.arange(len(shares)) + 1, "cooperation": shares})
    try:
        result = network_fit(data, fit=fit, sessions=sessions, runs=2, topology="star:3", seed=1)
    except InputError:
        return
    assert result.table.eval("low <= estimate <= high").all()
    assert all(np.isfinite(table.select_dtypes("number")).all(axis=None) for table in result.details.values())
