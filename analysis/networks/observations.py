"""Observed cooperation, from a user's file or DataFrame."""

import os
import re
from typing import Any

import pandas as pd

from ...core import files, limits
from ...core.inputs import InputError, folded, quoted
from ...core.sheets import Sheet, read_sheet

_SPELLINGS = {
    "round": ("rounds", "turn", "period"),
    "cooperation": ("cooperationrate", "p(c)"),
    "after": ("previous", "previousmove"),
    "neighbours": ("neighbors", "cooperatingneighbours", "cooperatingneighbors"),
}
_MOVES = {"c": "C", "cooperate": "C", "d": "D", "defect": "D"}


def file_of(given: Any, name: str) -> str:
    """The path of a table. A DataFrame is saved with the result under `name`."""
    if isinstance(given, pd.DataFrame):
        return files.attach(name, given.to_csv(index=any(given.index.names), sep="\t").encode())
    if not isinstance(given, str | os.PathLike):
        raise InputError(f"Give the data as a CSV file or a DataFrame, not {quoted(given)}.")
    return str(given)


def read_rounds(path: str) -> pd.DataFrame:
    """The columns round and cooperation, in order of round."""
    sheet = _read(path, ["round", "cooperation"])
    return _with_shares(sheet, round=_counts(sheet, "round", 1, limits.FIT_ROUNDS))


def read_conditional(path: str, most_neighbours: int) -> pd.DataFrame:
    """The columns after, neighbours and cooperation."""
    sheet = _read(path, ["after", "neighbours", "cooperation"])
    moves = sheet.cells["after"].map(folded).map(_MOVES)
    sheet.require(moves.notna(), "the move before must be C or D.")
    return _with_shares(sheet, after=moves, neighbours=_counts(sheet, "neighbours", 0, most_neighbours))


def _read(path: str, columns: list[str]) -> Sheet:
    sheet = read_sheet(path).headed(columns, _column_name)
    if sheet is None:
        raise InputError(f"{path} needs columns headed {', '.join(columns[:-1])} and {columns[-1]}.")
    if sheet.cells.empty:
        raise InputError(f"{path} has a heading but no data.")
    return sheet


def _column_name(heading: str) -> str:
    word = re.sub(r"[(\[]?(in)?%[)\]]?$", "", folded(heading))
    return next((name for name, others in _SPELLINGS.items() if word in others), word)


def _counts(sheet: Sheet, column: str, low: int, high: int) -> pd.Series:
    values = sheet.numbers_under(column)
    sound = values.between(low, high) & (values % 1 == 0)
    sheet.require(sound, f"the {column} must be a whole number from {low} to {high:,}.")
    return values.astype(int)


def _with_shares(sheet: Sheet, **keys: pd.Series) -> pd.DataFrame:
    shares = sheet.numbers_under("cooperation")
    bare = ~sheet.cells["cooperation"].str.contains("%")
    if "%" in sheet.headings["cooperation"] and bare.any():
        if shares.max() <= 1:  # a workbook holds 0.6 where it shows 60%
            raise InputError(f"{sheet.name} has % in its heading, but seems to hold shares. Remove that %.")
        shares = shares.mask(bare, shares / 100)
    sheet.require(
        shares.between(0, 1), "cooperation must be a share from 0 to 1, or a percentage such as 60%."
    )
    table = pd.DataFrame(keys)
    if (twice := table.duplicated()).any():
        which = " and ".join(f"{name} {value}" for name, value in table.loc[twice.idxmax()].items())
        raise sheet.fault(
            twice.idxmax(), f"{which} occurs twice. Keep one network's rows, and average its sessions."
        )
    return table.assign(cooperation=shares).sort_values(list(keys), ignore_index=True)
