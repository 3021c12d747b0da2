"""Ready matrices, saved studies, and bad input to the population commands."""

import io
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import aspirant
from aspirant.analysis import abundance, evolve, fixation, replicator
from aspirant.core.inputs import InputError
from aspirant.tournaments import moran, payoffs

MATRIX = pd.DataFrame([[3, 0, 2.5], [5, 1, 0.5], [1.25, 4, 2]], *[["Dove", "Hawk", "Tit for tat"]] * 2)
CLEAN = ",Dove,Hawk,Tit for tat\nDove,3,0,2.5\nHawk,5,1,0.5\nTit for tat,1.25,4,2\n"
SAMPLED = {"noise": [0.01, 0.1], "turns": 20, "repetitions": 1024, "seed": 1}


def from_file(text):
    Path("matrix.csv").write_bytes(text.encode())
    return abundance(matrix="matrix.csv")


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeffMy payoffs\r\n\r\n" + CLEAN.replace(",", ";").replace(".", ",").replace("\n", "\r\n"),
        "player" + CLEAN.replace(",", " \t "),
        CLEAN[1:],
        ",TIT FOR TAT,dove,hawk\nDove,2.5,3,0\nHawk,0.5,5,1\nTit for tat,2,1.25,4\n",
        MATRIX.stack()
        .rename_axis(["Player", "Opponent"])
        .rename("Payoff")
        .to_csv()
        .replace("Hawk,Dove", "HAWK,dove"),
    ],
)
def test_a_matrix_as_people_save_it(text):
    pd.testing.assert_frame_equal(from_file(text).table, abundance(MATRIX).table)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("3,0\n5,1\n2,2\n", "square table"),
        (",A,B\nA,3,0\nC,5,1\n", "row 'C' but no column"),
        (",A,B,C\nA,3,0,1\nB,5,1,1\n", "column 'C' but no row"),
        (",A,B\nA,3,0\nA,5,1\n", "several rows named 'A'"),
        (",A,B\nA,3,\nB,5,1\n", "line 2: column 'B' is empty"),
        (",A,B\nA,3,0,5\nB,5,1\n", "line 2: there are more values than names"),
        (",A,B\nA,3,n/a\nB,5,1\n", "line 2: column 'B' holds 'n/a'"),
        (",A,B\nA,3,1e9\nB,5,1\n", "for 'A' against 'B'"),
        (",A,B\n", "name on every row"),
        ("player,opponent,payoff\nA,A,1\nA,B,1\nB,B,1\n", "lacks the payoff of 'B' against 'A'"),
        ("player,opponent,payoff\nA,A,1\nA,A,2\n", "line 3: 'A' against 'A' comes twice"),
    ],
)
def test_a_faulty_matrix_is_named(text, cause):
    with pytest.raises(InputError, match=cause):
        from_file(text)


def test_a_frames_rows_are_matched_to_its_columns():
    pd.testing.assert_frame_equal(abundance(MATRIX.iloc[:, ::-1]).table, abundance(MATRIX).table)
    with pytest.raises(InputError, match="line 2: column 'Hawk' holds 'nan'"):
        abundance(MATRIX.replace(0, math.nan))


@pytest.mark.parametrize("length", [{"turns": [20, "inf"]}, {"prob_end": 0.1}])
def test_a_payoffs_result_stands_for_its_strategies(length):
    ready = fixation("TFT", "all-d", matrix=payoffs("classic", **length))
    pd.testing.assert_frame_equal(ready.table, fixation("tft", "alld", **length).table)


def test_a_payoffs_table_brings_its_uncertainty(cli):
    Path("pairs.csv").write_text(cli("payoffs", "al", "ewan", "--turns", 20, "--format", "csv").out)
    table = pd.read_csv(io.StringIO(cli("abundance", "--matrix", "pairs.csv", "--format", "csv").out))
    assert table["noise"].tolist() == [0.01, 0.01, 0.1, 0.1]
    assert ((table["low"] < table["share"]) & (table["share"] < table["high"])).all()


ODD_NAMES = MATRIX.set_axis(names := ["=1+1", "$a_$ [bold]", "_#1, 2"]).set_axis(names, axis=1)
STUDIES = {
    "fixation": lambda **more: fixation("al", "ewan", runs=1000, **SAMPLED, **more),
    "moran": lambda **more: moran("al", "ewan", graph="random:10", place=[3], runs=9, **SAMPLED, **more),
    "fresh": lambda **more: moran(
        "al", "tft", size=4, mutation=0.1, steps=40, runs=2, fresh=True, **SAMPLED, **more
    ),
    "abundance": lambda **more: abundance(ODD_NAMES, seed=1, **more),
    "sweep": lambda **more: abundance("al", "tft", vary={"s": [2.5, 2.7]}, **SAMPLED, **more),
    "replicator": lambda **more: replicator(
        payoffs("al", "ewan", "tft", **SAMPLED), seed=1, records=9, **more
    ),
    "evolve": lambda **more: evolve(vary="s=2:3:0.25", among="tft", steps=900, records=9, **SAMPLED, **more),
}


@pytest.mark.parametrize("name", STUDIES)
def test_a_saved_study_loads_and_repeats_on_any_number_of_workers(name):
    first = STUDIES[name](out="saved", workers=2)
    for again in (aspirant.load("saved"), aspirant.run("saved/study.toml", workers=1)):
        assert (again.settings, repr(again)) == (first.settings, repr(first))
        for ours, theirs in zip(
            *([each.table, *each.details.values()] for each in (first, again)), strict=True
        ):
            pd.testing.assert_frame_equal(ours.infer_objects(), theirs.infer_objects(), check_exact=True)
    assert aspirant.load("saved").plot().axes


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("fixation allc alld --game donation", "negative fitness.*exponential or fermi"),
        ("moran allc alld --game donation", "negative fitness.*exponential or fermi"),
        ("moran tft wsls --game donation --fresh", "negative fitness"),
        ("abundance allc alld --game donation --selection 0 1", "negative fitness"),
        ("evolve gtft --among alld --game donation", "negative fitness"),
        ("fixation tft", "at least two strategies"),
        ("fixation classic tft", "one mutant and one resident"),
        ("fixation tft alld --size 1e12", "from 2 to 1,000,000"),
        ("fixation tft alld --steps 10", "--runs"),
        ("fixation tft alld --selection 2", "at most 1 under the rule moran"),
        ("moran tft alld --counts 1 2 3", "one count for each"),
        ("moran tft alld --counts 5 5 --graph cycle:9", "10 by counts and 9 by graph"),
        ("moran tft alld --update death-birth", "needs a graph"),
        ("moran tft alld --graph cycle --rule fermi --update death-birth", "imitate"),
        ("moran tft alld --place 0", "nodes of a graph"),
        ("moran tft alld --runs 1e9", "limit"),
        ("moran tft alld --steps 1e13", "steps must be"),
        ("moran tft alld --fresh --prob-end 0.1", "fixed length"),
        ("moran --matrix matrix.csv --fresh", "strategies that can play"),
        ("abundance --matrix matrix.csv --noise 0.1", "noise has no say"),
        ("abundance dove hwak --matrix matrix.csv", "Did you mean Hawk"),
        ("abundance al tft --vary s=0:5:1e-12", "limit"),
        ("replicator tft alld --start 0 0", "above 0"),
        ("replicator tft alld --time 1e9", "time is at most"),
        ("evolve tft", "Give a parameter"),
        ("evolve --vary s=2:3:0.5 --start 2.7", "Try 2.5"),
        ("evolve --vary s=0:5:0.001", "limit"),
    ],
)
def test_bad_input_is_refused_with_its_cause(cli, monkeypatch, line, cause):
    # On a slow machine there would be finished work, and its folder would rightly be kept.
    monkeypatch.setattr("aspirant.core.work._SECONDS_WORTH_KEEPING", math.inf)
    monkeypatch.setattr("aspirant.core.work.SECONDS_BETWEEN_CHECKPOINTS", math.inf)
    Path("matrix.csv").write_text(CLEAN)
    ran = cli(*line.split())
    assert (ran.status, ran.out) == (2, "")
    assert pd.Series([ran.err]).str.contains(cause).all(), ran.err
    assert not list(Path().glob("results/*"))


def options(**usual):
    """Usual values for some options, and then anything at all for one."""
    odd = st.one_of(
        st.sampled_from(
            [0, -1, 1, 2, 0.5, 1e-300, 1e300, 10**30, math.nan, math.inf, True, "0,5", "", [], [1, 2]]
        ),
        st.floats(-3, 3),
        st.text("abc%/:. -", max_size=4),
    )
    one = st.dictionaries(st.sampled_from(sorted(usual)), odd, max_size=1)
    return st.builds(dict.__or__, st.fixed_dictionaries(usual), one)


def attempt(function, *arguments, **keywords):
    try:
        result = function(*arguments, **keywords)
    except InputError:
        return None
    assert "nan" not in repr(result).lower()
    return result.table


POPULATION = {
    "size": st.integers(3, 12),
    "rule": st.sampled_from(["moran", "exponential", "fermi"]),
    "selection": st.floats(0, 1),
}
RUNS = {"runs": st.integers(1, 5), "steps": st.integers(1, 300)}
RECORDED = {**RUNS, "mutation": st.floats(0, 1), "records": st.integers(1, 20)}
PAYOFFS = st.lists(st.sampled_from([0, 1, 3, -1, 1e-200, 1e6]) | st.floats(0, 5), min_size=9, max_size=9).map(
    lambda cells: pd.DataFrame(np.reshape(cells, (3, 3)))
)


@given(PAYOFFS, options(**POPULATION, **RUNS))
def test_any_options_of_fixation(matrix, given):
    if (table := attempt(fixation, 0, 1, matrix=matrix, **given)) is not None:
        assert table[["probability", "estimate", "estimate_low", "estimate_high"]].iloc[0].between(0, 1).all()


@given(PAYOFFS, options(**POPULATION, **RECORDED), st.sampled_from([None, "cycle", "star"]))
def test_any_options_of_moran(matrix, given, graph):
    if (table := attempt(moran, matrix, graph=graph, **given)) is not None:
        assert table.groupby(["run", "step"])["count"].sum().nunique() == 1
        assert table["count"].min() >= 0


@given(PAYOFFS, options(**POPULATION, confidence=st.floats(0.5, 0.99)))
def test_any_options_of_abundance(matrix, given):
    if (table := attempt(abundance, matrix, **given)) is not None:
        assert np.allclose(table.groupby("selection")["share"].sum(), 1)


@given(
    PAYOFFS, options(time=st.floats(0.1, 50), records=st.integers(1, 9), start=st.permutations([0, 1e-9, 2]))
)
def test_any_options_of_replicator(matrix, given):
    if (table := attempt(replicator, matrix, **given)) is not None:
        assert np.allclose(table["share"].to_numpy().reshape(-1, 3).sum(axis=1), 1)


@given(options(**POPULATION, **RECORDED, reach=st.integers(1, 5), start=st.sampled_from([0, 0.5])))
def test_any_options_of_evolve(given):
    if (table := attempt(evolve, "gtft", vary="p=0:1:0.25", noise=0.1, turns=5, **given)) is not None:
        assert np.allclose(table[["share", "simulated"]].sum(), 1)
