"""Payoffs with a row for each ordered pair, as `payoffs` gives them: a matrix for each panel."""

import math

import numpy as np
import pandas as pd

from ...core import limits
from ...core.confidence import student
from ...core.inputs import InputError, folded, quoted, within_limit, written
from ...core.intervals import Interval
from ...core.sheets import Sheet, is_number
from ..populations.matrices import PayoffMatrix
from .square_tables import checked_matrix, label

PAIR_COLUMNS = ["player", "opponent", "payoff"]
_CONDITIONS = ["noise", "turns", "prob_end"]
_PAIR = ["player", "opponent"]
_ESTIMATES = ["payoff", "stderr", "low", "high"]
_NUMBERS = [*_ESTIMATES, "repetitions"]
_KNOWN = {folded(name): name for name in (*_PAIR, *_NUMBERS, "method", *_CONDITIONS)}
_ODD_LENGTHS = {"inf": math.inf, "": math.nan, "na": math.nan, "nan": math.nan}


def column_name(heading: str) -> str:
    """Other headings stay as written: s is a parameter, and S a payoff."""
    return _KNOWN.get(folded(heading), heading)


def from_pairs(sheet: Sheet, miss: float) -> list[PayoffMatrix]:
    if sheet.cells.empty:
        raise InputError(f"{sheet.name} has a heading but no data.")
    table = sheet.cells.assign(**_names(sheet))
    for column in table.columns.intersection([*_ESTIMATES, *_CONDITIONS]):
        table[column] = _turns(sheet) if column == "turns" else sheet.numbers_under(column)
    table["repetitions"] = pd.to_numeric(table.get("repetitions", math.nan), errors="coerce")
    axes = _panel_columns(table)
    for column in axes:
        if column not in _CONDITIONS and table[column].map(is_number).all():
            table[column] = sheet.numbers_under(column)
    if (twice := table.duplicated([*axes, *_PAIR])).any():
        line = twice.idxmax()
        raise sheet.fault(line, f"{_against(*table.loc[line, _PAIR])} comes twice. Keep one.")
    panels = [rows for _, rows in table.groupby(axes, sort=False, dropna=False)] if axes else [table]
    usual = list(pd.unique(panels[0][_PAIR].to_numpy().ravel()))
    return [_matrix(rows, axes, usual, miss, sheet.name) for rows in panels]


def _names(sheet: Sheet) -> pd.DataFrame:
    """Letter case tells names apart only if each spelling also plays itself."""
    names = sheet.cells[_PAIR].map(label)
    sheet.require((names != "").all(axis=1), "give a player and an opponent.")
    spellings = pd.unique(names.to_numpy().ravel())
    if set(spellings) == set(names["player"][names["player"] == names["opponent"]]):
        return names
    first = {name.casefold(): name for name in reversed(spellings)}
    return names.map(lambda name: first[name.casefold()])


def _turns(sheet: Sheet) -> pd.Series:
    """Infinite in the long run, and missing with random endings."""
    cells = sheet.cells["turns"].str.lower()
    odd = cells.isin(_ODD_LENGTHS)
    turns = cells.map(_ODD_LENGTHS).astype(float)
    turns[~odd] = sheet.numbers(cells[~odd].to_frame())[:, 0]
    return turns


def _panel_columns(table: pd.DataFrame) -> list[str]:
    """The noise and length, and those other columns without which more pairs would repeat."""
    measured = [*_NUMBERS, "method", *table.filter(regex="(?i)^cooperation")]
    axes = list(table.columns.drop([*_PAIR, *measured], errors="ignore"))
    axes = [column for column in axes if column in _CONDITIONS or not table[column].is_unique]
    repeats = table.duplicated([*axes, *_PAIR]).sum()
    # Of columns that tell the same rows apart, keep the coarsest, and then the first.
    coarsest_first = sorted(axes, key=lambda column: table[column].nunique())
    for column in reversed(coarsest_first):
        others = [each for each in axes if each != column]
        if column not in _CONDITIONS and table.duplicated([*others, *_PAIR]).sum() == repeats:
            axes = others
    return axes


def _matrix(rows: pd.DataFrame, axes: list[str], usual: list[str], miss: float, where: str) -> PayoffMatrix:
    """One panel. If it has the `usual` names, it has them in that order."""
    columns = {axis: rows[axis].tolist()[0] for axis in axes}
    if math.isfinite(columns.get("turns", math.inf)):
        columns["turns"] = int(columns["turns"])
    names = list(pd.unique(rows[_PAIR].to_numpy().ravel()))
    names = usual if set(names) == set(usual) else names
    within_limit(len(names), limits.STRATEGIES, "strategies", "Use a smaller matrix")
    cells = rows.set_index(_PAIR).reindex(pd.MultiIndex.from_product([names, names]), columns=_NUMBERS)
    if (lacking := cells["payoff"].isna()).any():
        panel = "".join(f", at {axis} {written(value)}" for axis, value in columns.items())
        raise InputError(f"{where} lacks the payoff of {_against(*lacking.idxmax())}{panel}. Add it.")
    value, stderr, low, high, repetitions = cells.to_numpy(float).T.reshape(-1, len(names), len(names))
    stderr = checked_matrix(names, np.abs(np.nan_to_num(stderr)), where).payoffs.value
    # Student's interval for a mean of few matches, unless the table has an interval of its own.
    freedom = np.where(np.isnan(low) & (repetitions > 1), repetitions - 1, np.inf)
    margin = student(freedom, 1 - miss) * stderr
    value = checked_matrix(names, value, where).payoffs.value
    payoffs = Interval(value, np.fmin(low, value - margin), np.fmax(high, value + margin), stderr)
    return PayoffMatrix(names, payoffs, columns)


def _against(player: str, opponent: str) -> str:
    return f"{quoted(player)} against {quoted(opponent)}"
