"""Payoffs as other programs write them: the matrix that was written, or a refusal with the cause."""

import itertools
from pathlib import Path

import axelrod
import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st

from aspirant import InputError
from aspirant.analysis import abundance, ess, fixation, replicator
from aspirant.core import files
from aspirant.tournaments import moran
from aspirant.tournaments.ready.matrix_files import read_matrices

FILES = Path(__file__).parent / "data" / "files"
VALUES = [[3, 0, 2.5], [5, 1, 1 / 3], [1.25, 4, 2]]
NAMES = ["All C", "NA", "al:s=2,a=1"]


def read(given):
    with files.reading_from():
        return read_matrices(given).missing(0.05)


def from_text(text):
    Path("matrix.csv").write_text(text)
    return read("matrix.csv")


@pytest.mark.parametrize(
    ("name", "names", "values"),
    [
        ("matrix.xlsx", ["C", "D"], [[3, 0], [5, 1.5]]),
        ("r-check-names.csv", ["All C", "Tit For Tat"], [[3, 0], [5, 1.5]]),
        ("title-with-comma.csv", ["C", "D"], [[3, 0], [5, 1]]),
    ],
)
def test_files_of_other_programs(name, names, values):
    [matrix] = read(FILES / name)
    assert (matrix.names, matrix.payoffs.value.tolist()) == (names, values)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ('"","V1","V2"\n"1",3,0\n"2",5,1.5\n', ["1", "2"]),
        ('"";"C";"D"\n"1";3;0\n"2";5;1,5\n', ["C", "D"]),
        ('"X2tft" "All.C"\n"2tft" 3 0\n"All-C" 5 1,5\n', ["2tft", "All-C"]),
        ("C D\nC 3 0\nD 5 1.5\n", ["C", "D"]),
        ("Payoffs, 2024\n,C,D\nC,3,0\nD,5,1.5\n", ["C", "D"]),
        ("The payoffs of the row player\nC D\nC 3 0\nD 5 1.5\n", ["C", "D"]),
        (";C;D\nC;3,0;0,0\nD;5,0;1,5\n", ["C", "D"]),
        (",2,1\n1,0,3\n2,1.5,5\n", ["1", "2"]),
    ],
)
def test_matrices_as_r_and_people_write_them(text, names):
    [matrix] = from_text(text)
    assert (matrix.names, matrix.payoffs.value.tolist()) == (names, [[3, 0], [5, 1.5]])


@pytest.mark.parametrize("names", [None, NAMES])
@pytest.mark.parametrize("name", ["matrix.csv.gz", "matrix.xlsx"])
def test_what_pandas_writes_reads_back(name, names):
    frame = pd.DataFrame(VALUES, names, names)
    for index, header in itertools.product([True, False], repeat=2):
        (frame.to_excel if name.endswith("xlsx") else frame.to_csv)(name, index=index, header=header)
        [matrix] = read(name)
        assert matrix.payoffs.value.tolist() == VALUES
        assert matrix.names == (names if names and (index or header) else ["0", "1", "2"])


@given(st.integers(2, 4).flatmap(lambda n: st.lists(st.floats(-1e6, 1e6), min_size=n * n, max_size=n * n)))
def test_any_array_reads_back_exactly(cells):
    values = np.reshape(cells, (round(len(cells) ** 0.5), -1))
    np.savetxt("matrix.txt", values)
    scipy.io.mmwrite("matrix.mtx", values)
    for each in (values, values.tolist(), "matrix.txt", "matrix.mtx"):
        assert np.array_equal(read(each)[0].payoffs.value, values)


@pytest.mark.parametrize(
    "text",
    [
        (FILES / "bimatrix.csv").read_text(),
        ";A;B\nA;2,1;0,0\nB;0,0;1,2\n",
        ',H,T\nH,"(1, -1)","(-1, 1)"\nT,"(-1, 1)","(1, -1)"\n',
    ],
)
def test_two_payoffs_in_a_cell_are_not_taken_for_a_decimal(text):
    with pytest.raises(InputError, match="two players' payoffs, or one number with a decimal comma"):
        from_text(text)


@pytest.mark.parametrize("given", [[[1, 2], [3]], [1, 2], np.ones((2, 3)), np.ones((2, 2, 2)), 5])
def test_an_array_must_be_square(given):
    with pytest.raises(InputError, match="a square array"):
        read(given)


@given(st.text('ab01,; \n"', max_size=30))
def test_any_text_gives_a_square_matrix_or_a_message(text):
    try:
        [matrix] = from_text(text)
    except InputError:
        return
    assert matrix.payoffs.value.shape == (len(matrix.names),) * 2


def test_an_axelrod_tournament_brings_its_payoffs_and_their_uncertainty():
    players = [axelrod.TitForTat(), axelrod.Random(), axelrod.Random()]
    results = axelrod.Tournament(players, turns=20, repetitions=4, seed=1).play(progress_bar=False)
    [matrix] = read(results)
    assert matrix.names == ["Tit For Tat", "Random: 0.5", "Random: 0.5 #2"]
    np.testing.assert_allclose(matrix.payoffs.value, results.payoff_matrix)
    interval = scipy.stats.ttest_1samp(results.payoffs[0][1], 0).confidence_interval()
    assert (matrix.payoffs.low[0, 1], matrix.payoffs.high[0, 1]) == pytest.approx(interval)


def pairs(*panels):
    """A table whose payoffs are their panel's place."""
    rows = [
        {**panel, "player": player, "opponent": opponent, "payoff": place, "cooperation": place}
        for place, panel in enumerate(panels)
        for player, opponent in itertools.product([f"al:s={panel.get('s', 2.7)}", "tft"], repeat=2)
    ]
    return pd.DataFrame(rows)


@pytest.mark.parametrize(
    "panels",
    [
        [{"noise": 0.1}],
        [{"noise": 0.1, "turns": 5, "misperception": each} for each in (0, 0.1)],
        [{"game": "standard"}, {"game": "donation:b=3,c=1"}],
        [{"s": s, "S": sucker} for s in (2.5, 3) for sucker in (-1, 0)],
    ],
)
def test_columns_that_tell_repeated_pairs_apart_make_panels(panels):
    table = pairs(*panels).assign(date="01.02.2024", seconds=lambda table: table.index % 3)
    table.to_csv("pairs.csv", index_label="id")
    matrices = read("pairs.csv")
    assert [each.columns for each in matrices] == panels
    for place, (matrix, panel) in enumerate(zip(matrices, panels, strict=True)):
        assert matrix.names == [f"al:s={panel.get('s', 2.7)}", "tft"]
        assert (matrix.payoffs.value == place).all()


@pytest.mark.parametrize("command", [abundance, fixation, moran, replicator, ess])
def test_noise_alone_makes_panels(command):
    names = ["C"] if command is ess else ["C", "D"]
    summary = command(*names, matrix=FILES / "noise-only.csv").summary()
    assert "10% error" in summary
    assert "20% error" in summary


def test_a_thousands_point_is_told_by_the_decimal_commas_of_other_columns():
    with pytest.raises(InputError, match="1.000 may have a thousands separator"):
        from_text("turns;player;opponent;payoff\n1.000;a;a;2,5\n")


def test_each_panel_of_a_matrix_is_a_panel_of_the_result():
    assert abundance(matrix=pairs({"T": 4}, {"T": 5})).table["T"].unique().tolist() == [4, 5]


def test_result_set_with_one_repetition_is_refused():
    players = [axelrod.TitForTat(), axelrod.Random()]
    results = axelrod.Tournament(players, turns=5, repetitions=1, seed=1).play(progress_bar=False)
    with pytest.raises(InputError, match="repetitions=1.*payoff_matrix"):
        replicator(matrix=results)
