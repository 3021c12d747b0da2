"""How a resident stands against all its mutants, cell by cell, and the windows in which it resists them."""

import itertools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..core.axes import PARAMETER, Axes, Axis
from ..core.tables import side_by_side
from .contests import INVADES, NEUTRAL, REPELLED, UNBEATEN, UNDECIDED, named_if_any

RESISTS, INVADED, OPEN = "resists", "invaded", "open"


class Step(NamedTuple):
    """From a cell to its neighbour along an axis, with their values."""

    cells: list[int]
    low: Any
    high: Any


class Line(NamedTuple):
    """The cells along one axis, at one value of each other."""

    title: str
    cells: np.ndarray  # in order of their values
    values: list[Any]

    def steps(self) -> Iterator[Step]:
        for cells, values in zip(
            itertools.pairwise(self.cells), itertools.pairwise(self.values), strict=True
        ):
            yield Step(list(cells), *values)


class Standings:
    """From contests that run through the same mutants in each cell. A neutral or undecided one is not resisted.

    `table` has a row for each cell, and the arrays are [cell, mutant].
    """

    def __init__(self, contests: pd.DataFrame, axes: Axes) -> None:
        self.axes = axes
        contests = named_if_any(contests)
        keys = [axis.column(contests) for axis in axes]
        count = len(contests.drop_duplicates(keys)) if keys else 1
        mutants = contests["mutant"].to_numpy(object).reshape(count, -1)
        residents = contests["resident"].to_numpy(object).reshape(count, -1)
        verdicts = contests["verdict"].to_numpy(object).reshape(count, -1)
        self.contests = contests
        self.mutants = mutants[0]
        self.advantage = contests["advantage"].to_numpy().reshape(count, -1)
        # A strategy is no mutant of itself, unless there is no other.
        is_itself = mutants == residents
        verdicts = np.where(is_itself & ~is_itself.all(axis=1, keepdims=True), REPELLED, verdicts)
        self.invades = verdicts == INVADES
        resists = ((verdicts == REPELLED) | (verdicts == UNBEATEN)).all(axis=1)
        self.status = np.select([self.invades.any(axis=1), resists], [INVADED, RESISTS], OPEN).astype(object)
        self._verdicts = verdicts

    @property
    def table(self) -> pd.DataFrame:
        first_rows = self._first_rows
        cell_columns = first_rows.loc[:, :"resident"].columns.difference(["role"], sort=False)
        own = {
            "status": self.status,
            "by": self.by,
            "payoff": first_rows["resident_payoff"],
            "cooperation": first_rows["resident_cooperation"],
        }
        names = {axis.column(first_rows): f"{axis.name}_value" for axis in self.axes if axis.name in own}
        return first_rows[cell_columns].rename(columns=names).assign(**own)

    @property
    def by(self) -> list[str]:
        """Who invades each cell, or else who is left open."""
        patterns = list(map(tuple, self._verdicts))
        words = {pattern: self._in_words(np.array(pattern)) for pattern in set(patterns)}
        return [words[pattern] for pattern in patterns]

    @property
    def strongest_invader(self) -> np.ndarray:
        return self.mutants[np.where(self.invades, self.advantage, -np.inf).argmax(axis=1)]

    def lines(self) -> Iterator[Line]:
        along = window_axis(self.axes)
        for title, rows in Axes(axis for axis in self.axes if axis is not along).groups(self._first_rows):
            values = along.of(rows).sort_values()
            yield Line(title, values.index.to_numpy(), values.tolist())

    def changes_over(self, step: Step) -> bool:
        """Whether the standing or the invaders do."""
        one, other = step.cells
        return self.status[one] != self.status[other] or (self.invades[one] != self.invades[other]).any()

    def may_hide_a_window(self, step: Step) -> bool:
        """Whether no one mutant invades both its ends, though neither of them resists."""
        ends = self.status[step.cells]
        share_an_invader = self.invades[step.cells].all(axis=0).any()
        if RESISTS in ends or INVADED not in ends or share_an_invader:
            return False
        return has_room(window_axis(self.axes), step)

    @property
    def windows(self) -> pd.DataFrame:
        """A row for each stretch of values that resist, with the nearest values beyond it that are invaded."""
        cells = []
        ends = []
        for line in self.lines():
            status = self.status[line.cells]
            values = np.array(line.values, float)
            invaded = values[status == INVADED]
            changes = np.diff(np.pad(status == RESISTS, 1).astype(int))
            firsts = values[changes[:-1] > 0]
            lasts = values[changes[1:] < 0]
            for first, last in zip(firsts, lasts, strict=True):
                below = max(invaded[invaded < first], default=math.nan)
                above = min(invaded[invaded > last], default=math.nan)
                cells.append(line.cells[0])
                ends.append((first, last, below, above))
        table = self.table
        along = window_axis(self.axes)
        others = table.loc[cells, [axis.column(table) for axis in self.axes if axis is not along]]
        found = pd.DataFrame(ends, columns=["first", "last", "invaded_below", "invaded_above"], dtype=float)
        return side_by_side(others.reset_index(drop=True), found)

    @property
    def _first_rows(self) -> pd.DataFrame:
        """One contest of each cell."""
        return self.contests.iloc[:: len(self.mutants)].reset_index(drop=True)

    def _in_words(self, verdicts: np.ndarray) -> str:
        named = {each: ", ".join(self.mutants[verdicts == each]) for each in (INVADES, NEUTRAL, UNDECIDED)}
        if named[INVADES]:
            return f"by {named[INVADES]}"
        return "; ".join(f"{each}: {named[each]}" for each in (NEUTRAL, UNDECIDED) if named[each])


def window_axis(axes: Axes) -> Axis:
    """Windows are sought along a parameter if one varies, and otherwise along the first quantity."""
    return next((axis for axis in axes.varied if axis.owner == PARAMETER), axes.varied[0])


def has_room(axis: Axis, step: Step) -> bool:
    """Whether the axis can take a value within the step."""
    return step.high < math.inf and (step.high - step.low > 1 or not axis.is_whole)
