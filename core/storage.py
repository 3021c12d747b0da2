"""A result's tables as files that give back every digit and every label."""

import functools
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import orjson
import pandas as pd

# A spreadsheet runs a cell that starts with one of these; an apostrophe in front keeps it text.
_FORMULA_START = re.compile(r"^(?=[=+\-@\t\r'])")
_NEEDS_QUOTES = re.compile(r'[,"\r\n]')
_ROWS_AT_ONCE = 2**13


def as_csv(table: pd.DataFrame) -> str:
    """The table at full precision, safe to open in a spreadsheet."""
    return b"".join(csv_parts(table)).decode()


def csv_parts(table: pd.DataFrame) -> Iterator[bytes]:
    """The same, some rows at a time.

    Tables of pairs have millions of rows, whose labels and numbers repeat. Wording each only once is several
    times quicker than `DataFrame.to_csv`.
    """
    yield _lines([[_label_cell(name)] for name in table])
    for start in range(0, len(table), _ROWS_AT_ONCE):
        worded: dict[bytes, list[str]] = {}  # where a number is exact, both ends of its interval repeat it
        part = table.iloc[start : start + _ROWS_AT_ONCE]
        yield _lines([_cells(column, worded) for _, column in part.items()])


def _cells(column: pd.Series, worded: dict[bytes, list[str]]) -> list[str]:
    if column.dtype == np.float64:
        content = column.to_numpy().tobytes()
        if content not in worded:
            worded[content] = _each_once(column, _decimals)
        return worded[content]
    word = str if pd.api.types.is_numeric_dtype(column) else _label_cell
    return _each_once(column, lambda values: list(map(word, values.tolist())))


def _each_once(column: pd.Series, word_all: Callable[[pd.Index], list[str]]) -> list[str]:
    places, values = pd.factorize(column)
    texts = np.array([*word_all(values), ""], object)  # a gap has the place -1
    return texts[places].tolist()


def _decimals(values: pd.Index) -> list[str]:
    """As `repr` writes them. orjson is many times quicker, and differs only where that has an exponent or is inf."""
    numbers = values.to_numpy()
    texts = orjson.dumps(numbers, option=orjson.OPT_SERIALIZE_NUMPY).decode().strip("[]").split(",")
    for place in np.flatnonzero((abs(numbers) < 1e-4) | (abs(numbers) >= 1e16)).tolist():
        texts[place] = repr(float(numbers[place]))
    return texts


@functools.lru_cache(maxsize=2**13, typed=True)
def _label_cell(label: Any) -> str:
    text = _kept_as_text(str(label))
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _lines(columns: list[list[str]]) -> bytes:
    if len(columns) == 1:  # or a gap would be a blank line, which readers skip
        columns = [[cell or '""' for cell in columns[0]]]
    return "\n".join([*map(",".join, zip(*columns, strict=True)), ""]).encode()


def stored_types(table: pd.DataFrame) -> dict[str, str]:
    return {name: _stored_type(table[name]) for name in table}


def read_csv(path: Path, types: dict[str, str]) -> pd.DataFrame:
    # Read as text: pandas' own parser may lose a number's last digit, and takes a player named NA for a gap.
    cells = pd.read_csv(path, dtype=str, keep_default_na=False, skip_blank_lines=False)
    return pd.DataFrame({name: _typed(cells[_kept_as_text(name)], kind) for name, kind in types.items()})


def _kept_as_text(label: str) -> str:
    return _FORMULA_START.sub("'", label)


def _stored_type(column: pd.Series) -> str:
    if pd.api.types.is_numeric_dtype(column):
        return str(column.dtype)
    return "str with gaps" if column.hasnans else "str"


def _typed(column: pd.Series, kind: str) -> pd.Series:
    if kind != "str":
        column = column.mask(column == "")
    if kind.startswith("str"):
        return column.str.removeprefix("'")
    if kind.startswith("bool"):
        return column.str.lower().map({"true": True, "false": False}).astype(kind)
    return column.astype(kind)
