"""A table as text: for a reader, or as JSON."""

import json
import math
import re
from collections.abc import Mapping
from typing import Any

import pandas as pd

from .inputs import printable, written


def readable_table(table: pd.DataFrame, names: Mapping[str, str]) -> pd.DataFrame:
    """Every cell as text. A column of short decimals, such as noise or s, stays as it was typed."""
    return pd.DataFrame({printable(str(name)): _texts(table[name], names) for name in table}, dtype=object)


def abridged(table: pd.DataFrame, names: Mapping[str, str], most: int = 60) -> pd.DataFrame:
    cells = readable_table(table.iloc[:most], names)
    if len(table) > most:
        cells.loc[most] = "..."
    return cells


def readable(value: float) -> str:
    """Four decimals, or three digits of a value that these would hide."""
    if math.isnan(value):
        return ""
    return f"{value:.2e}" if 1e-300 < abs(value) < 5e-4 or abs(value) >= 1e9 else f"{value + 0.0:.4f}"


def is_short(column: pd.Series) -> bool:
    """Whether all its numbers have few decimals, as typed ones have."""
    return bool((column.isna() | (column == column.round(3))).all())


def renamed(text: str, names: Mapping[str, str]) -> str:
    """With a name in place of each label that stands whole: `al` is not the start of al:s=2.5 or of alld."""
    found = sorted(
        (label for label in names if isinstance(label, str) and label and label in text),
        key=len,
        reverse=True,
    )
    if not found:
        return text
    whole = rf"(?<![\w:=.-])(?:{'|'.join(map(re.escape, found))})(?![\w=-]|[.,:]\w)"
    return re.sub(whole, lambda match: str(names[match[0]]), text)


def as_json(table: pd.DataFrame) -> str:
    """The table's rows at full precision. JSON has no NaN or infinity: they are null and "inf"."""
    rows = [{column: _for_json(value) for column, value in row.items()} for row in table.to_dict("records")]
    return json.dumps(rows, allow_nan=False)


def _texts(column: pd.Series, names: Mapping[str, str]) -> list[str]:
    if column.dtype.kind != "f":
        return ["" if pd.isna(value) else printable(renamed(str(value), names)) for value in column]
    text_of = written if is_short(column) else readable
    return ["" if math.isnan(value) else text_of(value) for value in column]


def _for_json(value: Any) -> Any:
    if pd.isna(value):
        return None
    return str(value) if isinstance(value, float) and math.isinf(value) else value
