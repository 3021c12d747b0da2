"""Matrix Market files. scipy parses the header and numpy the entries: `scipy.io.mmread` truncates invalid numbers."""

import io
import re
from typing import Any

import numpy as np

from .formats import opened
from .inputs import quoted

_COMMENT = re.compile(rb"(?<=\n)[ \t]*%.*")  # any line but the banner, in any encoding


def read_matrix_market(path: str, allow_duplicates: bool = False) -> Any:
    """A square sparse array. With `allow_duplicates`, an entry may be repeated, as an edge of a graph may."""
    from scipy.io import mminfo
    from scipy.sparse import coo_array

    with opened(path, "Matrix Market") as file:
        text = _COMMENT.sub(b"", b"\n".join(file.read().splitlines())).decode("utf-8-sig")
        lines = {number: line for number, line in enumerate(text.split("\n"), 1) if line.strip()}
        header = [lines.pop(number) for number in list(lines)[:2]]
        size, column_count, entry_count, layout, field, symmetry = mminfo(
            io.BytesIO("\n".join([*header, ""]).encode())
        )
        if size != column_count or field == "complex":
            raise ValueError(f"expected a square, real matrix, not {size} by {column_count} and {field}.")
        diagonal_offset = int(symmetry == "skew-symmetric")
        if layout == "array" and symmetry != "general":
            entry_count = size * (size + 1) // 2 - size * diagonal_offset
        if len(lines) != entry_count:
            raise ValueError(
                f"the header ({size} by {size}, {layout}, {symmetry}) declares {entry_count:,} entries, "
                f"one on each line, but {len(lines):,} lines follow."
            )

        column_names = ["row", "column"] * (layout == "coordinate") + ["value"] * (field != "pattern")
        entries = _parse_entries(lines, column_names)
        values = np.ones(entry_count) if field == "pattern" else entries[:, -1]
        if "integer" in field:
            _validate_entries(
                lines, values == values.round(), "is not an integer. Declare the field as real in line 1."
            )
        if layout == "coordinate":
            indices = entries[:, :2]
            is_valid = ((indices == indices.round()) & (indices >= 1) & (indices <= size)).all(axis=1)
            _validate_entries(
                lines, is_valid, f"needs a row and a column that are integers from 1 to {size}."
            )
            rows, columns = indices.T.astype(np.int64) - 1
        elif symmetry == "general":
            columns, rows = np.divmod(np.arange(entry_count), size)
        else:
            columns, rows = np.triu_indices(size, diagonal_offset)
        if not allow_duplicates:
            is_first = _find_first_occurrences(rows, columns) == np.arange(entry_count)
            _validate_entries(lines, is_first, "repeats the row and column of an earlier entry. Keep one.")
        if symmetry != "general":
            rows, columns, values = _expand_symmetry(lines, rows, columns, values, symmetry)
        matrix = coo_array((values, (rows, columns)), shape=(size, size))
    if layout == "array":
        matrix.eliminate_zeros()  # they are absent edges, not edges of weight 0
    return matrix


def _parse_entries(lines: dict[int, str], column_names: list[str]) -> np.ndarray:
    """An array with a row for each line."""
    is_valid = np.array([len(line.partition("%")[0].split()) == len(column_names) for line in lines.values()])
    _validate_entries(lines, is_valid, f"does not match line 1, which declares: {' '.join(column_names)}.")
    entries = np.empty((len(lines), len(column_names)))
    for index, (number, line) in enumerate(lines.items()):
        try:
            entries[index] = line.partition("%")[0].split()
        except ValueError:
            hint = " Use a decimal point, and no thousands separator." if "," in line else ""
            raise ValueError(f"line {number}: {quoted(line.strip())} has an invalid number.{hint}") from None
    return entries


def _expand_symmetry(
    lines: dict[int, str], rows: np.ndarray, columns: np.ndarray, values: np.ndarray, symmetry: str
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Both triangles, from either or both. Entries that the file lists in both must agree."""
    sign = -1 if symmetry == "skew-symmetric" else 1
    is_diagonal = rows == columns
    _validate_entries(
        lines, ~is_diagonal | (sign == 1) | (values == 0), f"is on the diagonal, which is 0 if {symmetry}."
    )
    lower_values = np.where(rows < columns, sign * values, values)
    first = _find_first_occurrences(np.maximum(rows, columns), np.minimum(rows, columns))
    is_transposed = rows != rows[first]
    _validate_entries(
        lines,
        ~is_transposed | (lower_values == lower_values[first]),
        f"contradicts its transpose in a {symmetry} matrix. Declare the matrix as general in line 1.",
    )
    is_mirrored = ~is_transposed & ~is_diagonal
    return (
        np.concatenate([rows[~is_transposed], columns[is_mirrored]]),
        np.concatenate([columns[~is_transposed], rows[is_mirrored]]),
        np.concatenate([values[~is_transposed], sign * values[is_mirrored]]),
    )


def _find_first_occurrences(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """For each entry, the index of the first with the same row and column."""
    keys = rows * (columns.max(initial=0) + 1) + columns
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return first[inverse]


def _validate_entries(lines: dict[int, str], is_valid: np.ndarray, problem: str) -> None:
    if not is_valid.all():
        number = list(lines)[is_valid.argmin()]
        raise ValueError(f"line {number}: {quoted(lines[number].strip())} {problem}")
