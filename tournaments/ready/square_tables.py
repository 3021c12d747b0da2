"""A payoff matrix with a row and a column for each strategy."""

import re
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from ...core import limits
from ...core.inputs import InputError, quoted, within_limit
from ...core.intervals import Interval
from ...core.sheets import Sheet, is_number, lacks_corner
from ..populations.matrices import PayoffMatrix


def from_square(sheet: Sheet) -> PayoffMatrix:
    rows, columns, cells = _names_and_cells(sheet)
    order = _column_of_each_row(rows, _renamed(columns, rows), sheet.name)
    cells = cells.iloc[:, order].set_axis(rows, axis=1)
    _check_not_a_bimatrix(sheet, cells)
    return checked_matrix(rows, sheet.numbers(cells), sheet.name)


def checked_matrix(names: list[str], values: np.ndarray, where: str) -> PayoffMatrix:
    within_limit(len(names), limits.STRATEGIES, "strategies", "Use a smaller matrix")
    if len(faulty := np.argwhere(~(np.abs(values) <= limits.MAGNITUDE))):
        row, column = faulty[0]
        raise InputError(
            f"{where} gives {values[row, column]} for {quoted(names[row])} against {quoted(names[column])}. "
            f"Payoffs must be numbers within {limits.MAGNITUDE:,} of 0."
        )
    return PayoffMatrix(names, Interval.exact(values))


def label(name: Any) -> str:
    """A name without stray spaces, or the apostrophe that keeps it text in a spreadsheet."""
    return re.sub(r"^'(?=[=+\-@])", "", " ".join(str(name).split()))


def _names_and_cells(sheet: Sheet) -> tuple[list[str], list[str], pd.DataFrame]:
    """The names of the rows and of the columns, and the cells. One side's names stand in for the other's."""
    cells = sheet.cells
    top = [label(cell) for cell in cells.iloc[0]]
    side = [label(cell) for cell in cells[0]]
    if len(top) == len(side) and all(map(is_number, top)):
        names = [str(place) for place in range(len(top))]
        return names, names, cells
    if len(top) == len(side) + 1 and _are_names(side) and all(map(is_number, top[1:])):
        return side, side, cells.iloc[:, 1:]
    if len(side) == len(top) + 1 and _are_names(top) and all(map(is_number, side[1:])):
        return top, top, cells.iloc[1:]

    # The heading stands right above the first row with a name and a payoff. Above that are titles.
    has_payoff = (cells[0] != "") & cells.iloc[:, 1:3].map(is_number).any(axis=1)
    cells = cells.iloc[has_payoff.iloc[1:].argmax() if len(cells) > 1 else 0 :]
    cells = cells.loc[:, (cells != "").any()]
    heading = [label(cell) for cell in cells.iloc[0]]
    rows = [label(cell) for cell in cells.iloc[1:, 0]]
    columns = heading[:-1] if lacks_corner(cells) else heading[1:]
    fits = (cells.iloc[1:, -1] == "") | any(columns[-1:])
    sheet.require(fits, "there are more values than names. Check for decimal commas.")
    if len(rows) == len(columns) and _only_count(rows) and not any(map(is_number, columns)):
        rows = rows if re.fullmatch(r"[VX]\d+", columns[0]) else columns
    return rows, columns, cells.iloc[1:, 1:]


def _are_names(cells: list[str]) -> bool:
    return _only_count(cells) or (all(cells) and not any(map(is_number, cells)))


def _only_count(names: list[str]) -> bool:
    """Whether these are what pandas and R write where they have no names: 0, 1 or 1, 2 or V1, V2."""
    starts = ("", 0), ("", 1), ("V", 1), ("X", 1)
    return any(
        names == [f"{letter}{start + place}" for place in range(len(names))] for letter, start in starts
    )


def _renamed(columns: list[str], rows: list[str]) -> list[str]:
    """The columns under the rows' names, if R's `make.names` rewrote those or they have none."""
    in_r = {re.sub(r"[^\w.]", ".", re.sub(r"^(?=[\W\d_])", "X", name)): name for name in rows}
    if set(columns) == set(in_r):
        return [in_r[name] for name in columns]
    unnamed = len(columns) == len(rows) and _only_count(columns) and set(columns).isdisjoint(rows)
    return rows if unnamed else columns


def _column_of_each_row(rows: list[str], columns: list[str], where: str) -> list[int]:
    """Rows are matched to columns by name, in any letter case unless that is all that tells two apart."""
    within_limit(len(rows), limits.STRATEGIES, "strategies", "Use a smaller matrix")
    if not rows or "" in rows or "" in columns:
        raise InputError(f"{where} needs a strategy's name on every row and every column.")
    keyed = str if set(rows) == set(columns) else str.casefold
    times = {"row": Counter(map(keyed, rows)), "column": Counter(map(keyed, columns))}
    for kind, names, other in (("row", rows, "column"), ("column", columns, "row")):
        for name in names:
            if times[kind][keyed(name)] > 1:
                problem = f"several {kind}s named {quoted(name)}"
            elif keyed(name) not in times[other]:
                problem = f"a {kind} {quoted(name)} but no {other} of that name"
            else:
                continue
            raise InputError(
                f"{where} has {problem}. Give a square table with the same names on both sides, "
                "or the columns player, opponent and payoff."
            )
    places = {keyed(name): place for place, name in enumerate(columns)}
    return [places[keyed(name)] for name in rows]


def _check_not_a_bimatrix(sheet: Sheet, cells: pd.DataFrame) -> None:
    """Textbooks put both players' payoffs in a cell, and 3,3 looks like a decimal."""
    texts = cells.to_numpy().ravel()
    if not all("," in text for text in texts):
        return
    pairs = [text.strip("()").replace(" ", "").split(",") for text in texts]
    if {pair[0] for pair in pairs} == {pair[1] for pair in pairs} or not is_number(texts[0]):
        raise sheet.fault(
            cells.index[0],
            f"{quoted(texts[0])} may be two players' payoffs, or one number with a decimal comma. "
            "Give only the row player's payoff, with a decimal point.",
        )
