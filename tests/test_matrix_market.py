"""Matrix Market files give the matrix that was written, or an error that names the line."""

from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse

from aspirant import InputError
from aspirant.core.matrix_market import read_matrix_market
from aspirant.tournaments.graphs.specs import parse_graph
from aspirant.tournaments.ready.matrix_files import read_matrices


def write_matrix(content):
    Path("matrix.mtx").write_bytes(f"%%MatrixMarket matrix {content}".replace("|", "\n").encode("latin-1"))
    return "matrix.mtx"


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("coordinate real symmetric|2 2 4|1 1 3|2 1 5|1 2 5|2 2 1", [[3, 5], [5, 1]]),
        ("coordinate real symmetric|2 2 1|1 2 5", [[0, 5], [5, 0]]),
        ("coordinate real skew-symmetric|2 2 2|1 2 -5|2 1 5", [[0, -5], [5, 0]]),
        ("array integer general|% caf\xe9||2 2|3|1e3|% comment|0|2.0|", [[3, 0], [1000, 2]]),
    ],
)
def test_valid_entries_are_read(content, expected):
    [matrix] = read_matrices(write_matrix(content)).missing(0.05)
    assert matrix.payoffs.value.tolist() == expected


@pytest.mark.parametrize("read_file", [read_matrices, parse_graph])
@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("array real general|2 2|3|5|0,5|1,5", "line 5: '0,5' .* decimal point"),
        ("array real general|2 2|3|5|1/2|1", "line 5: '1/2' has an invalid number"),
        ("array real general|2 2|3|5|1.0D+02|1", "line 5: .* invalid number"),
        ("array integer general|2 2|3|5|0|1.5", "line 6: '1.5' is not an integer"),
        ("array real symmetric|2 2|3|5|5|1", "declares 3 entries, .* but 4 lines"),
        ("coordinate real general|2 2 2|1 2 5", "declares 2 entries, .* but 1 lines"),
        ("coordinate real general|2 2 1|1 2 1 000", "line 3: .* row column value"),
        ("coordinate pattern general|2 2 1|1 2 0", "line 3: .* declares: row column\\."),
        ("coordinate real general|2 2 1|0 1 5", "line 3: .* integers from 1 to 2"),
        ("coordinate real general|2 2 1|1 1.5 5", "line 3: .* integers from 1 to 2"),
        ("coordinate real symmetric|2 2 2|2 1 5|1 2 0", "line 4: .* contradicts its transpose"),
        ("coordinate real skew-symmetric|2 2 1|1 1 5", "line 3: .* diagonal"),
    ],
)
def test_invalid_entries_are_rejected(read_file, content, message):
    with pytest.raises(InputError, match=message):
        read_file(write_matrix(content))


def test_a_repeated_payoff_is_rejected():
    with pytest.raises(InputError, match="line 4: .* repeats the row and column"):
        read_matrices(write_matrix("coordinate real general|2 2 2|1 2 5|1 2 5"))


@pytest.mark.parametrize("convert", [np.asarray, scipy.sparse.coo_array])
@pytest.mark.parametrize(("symmetry", "sign"), [("general", 0), ("symmetric", 1), ("skew-symmetric", -1)])
def test_scipy_output_round_trips(convert, symmetry, sign):
    values = np.random.default_rng(0).normal(size=(4, 4))
    expected = values + sign * values.T
    scipy.io.mmwrite("matrix.mtx", convert(expected), symmetry=symmetry)
    assert np.array_equal(read_matrix_market("matrix.mtx").toarray(), expected)
