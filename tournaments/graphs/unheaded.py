"""Which columns of an edge list hold the nodes, where no heading says so."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ...core.inputs import InputError, folded, quoted
from ...core.sheets import Sheet, is_number

COLUMNS = ["source", "target", "weight", "time"]
_WEIGHT_HEADINGS = {"weight", "2", "v3", "x3"}  # with those that pandas and R give a third column
_SAMPLE = 1000  # rows that show what a column holds
_MEND = "Head every column, as in source,target,weight."


def by_position(sheet: Sheet) -> Sheet:
    """Two nodes and perhaps a weight and a time, unless the table may as well mean something else."""
    cells = sheet.cells
    if _is_adjacency_matrix(cells):
        raise InputError(
            f"{sheet.name} looks like an adjacency matrix. Save it as .mtx, or as edges headed source,target."
        )
    has_row_names = cells.iloc[0, 0] == "" and cells.shape[1] > 2
    if has_row_names:
        cells = cells.iloc[:, 1:]
    if has_row_names or _starts_with_heading(sheet):
        heading = cells.iloc[0]
        if not set(heading.iloc[2:].map(folded)) <= _WEIGHT_HEADINGS:
            raise sheet.fault(
                cells.index[0],
                f"it is unclear which columns are nodes. {_MEND}",
            )
        cells = cells.iloc[1:] if has_row_names else cells[(cells != heading).any(axis=1)]
    elif cells.shape[1] > 2 and _counts_rows(cells.iloc[:, 0]):
        cells = _without_row_numbers(sheet)
    further = cells.iloc[:, 2:]
    attributes = further.iloc[:, :1].map(lambda cell: cell.startswith("{")).any(axis=1)
    sheet.require(
        (further.map(is_number).all(axis=1) | attributes) & (cells.shape[1] <= len(COLUMNS)),
        f"this is not two nodes and a weight. {_MEND} Names with spaces need quotes, and "
        "another format needs its extension, such as .adjlist.",
    )
    if further.shape[1] == 1 and _may_be_times(further.iloc[:, 0]):
        raise InputError(f"In {sheet.name}, the 0 in the third column may be a weight or a time. {_MEND}")
    return replace(sheet, cells=cells.set_axis(COLUMNS[: cells.shape[1]], axis=1))


def _is_adjacency_matrix(cells: pd.DataFrame) -> bool:
    """With or without names above and beside it."""
    height, width = cells.shape
    sizes = {width, width - 1} & {height, height - 1}
    for size in sizes - {0, 1, 2}:
        block = cells.iloc[-size:, -size:].apply(pd.to_numeric, errors="coerce").to_numpy(float)
        if not block.diagonal().any() or np.isin(block, (0, 1)).all() or (block == block.T).all():
            return True
    return False


def _starts_with_heading(sheet: Sheet) -> bool:
    top = sheet.cells.iloc[0].tolist()
    ends = top[:2]
    others = sheet.cells.iloc[:, :2]
    others = others[(others != ends).any(axis=1)]
    if others.empty or others.isin(ends).any(axis=None):
        return False
    others = others.head(_SAMPLE)
    numbered = others.map(is_number)
    is_from_r = ends in (["V1", "V2"], ["X1", "X2"])
    is_from_pandas = ends == ["0", "1"] and not others.map(str.isdecimal).all(axis=None)
    if is_from_r or is_from_pandas:
        return True
    kinds = list(map(is_number, ends))
    weighted = len(top) > 2 and (is_number(top[2]) or top[2].startswith("{"))
    is_like_another_row = any(kinds) and (numbered == kinds).all(axis=1).any()
    if weighted or all(kinds) or is_like_another_row:
        return False
    if numbered.all(axis=None) and not any(kinds):
        return True
    raise sheet.fault(
        sheet.cells.index[0],
        f"{quoted(' '.join(top))} may be a heading, or an edge apart from all others. {_MEND}",
    )


def _may_be_times(column: pd.Series) -> bool:
    """SNAP's times rise from 0, which as a weight would drop an edge."""
    values = pd.to_numeric(column.head(_SAMPLE), errors="coerce")
    return values.min() == 0 and values.is_monotonic_increasing and values.nunique() > 2


def _counts_rows(column: pd.Series) -> bool:
    if len(column) < 2 or not column.is_unique or not column.map(str.isdecimal).all():
        return False
    return column.map(int).is_monotonic_increasing


def _without_row_numbers(sheet: Sheet) -> pd.DataFrame:
    """The first column rises, as row numbers do, but so do the first nodes of a path."""
    first, second, third = (sheet.cells[column].head(_SAMPLE).tolist() for column in range(3))
    if not any(map(is_number, second)) and not all(map(is_number, third)):
        return sheet.cells.iloc[:, 1:]
    is_path = sheet.separator == " " and first[1:] == second[:-1]
    if (all(map(str.isdecimal, third)) or sheet.cells.shape[1] > 3) and not is_path:
        raise InputError(f"In {sheet.name}, the first column may number the rows, or name nodes. {_MEND}")
    return sheet.cells
