"""The named axes of a result: the quantities that tell its rows apart. Each is a column of its tables."""

import itertools
import math
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .inputs import InputError, choice, is_infinity, listed, number, tidy, written
from .wording import counted, length_in_words, percent, span, spans

# Whose quantity an axis is.
OPTION, PARAMETER, GAME = "option", "parameter", "game"

_MOST_PANELS = 4  # along one axis; more values read better along a side of one figure
_FEWEST_TO_JOIN = 6
_TITLES = {
    "noise": "execution error",
    "turns": "rounds in a match",
    "prob_end": "chance that a round is the last",
    "size": "population size N",
    "selection": "strength of selection",
}
_CONDITIONS = ("noise", "turns", "prob_end")
_RATES = ("noise", "misperception")


@dataclass(frozen=True)
class Axis:
    """One that is `varied` runs along a side of a figure. Each value of any other has a panel of its own."""

    name: str  # of its column
    values: tuple[Any, ...]
    owner: str = OPTION
    varied: bool = False
    quantity: str = ""  # the option, parameter or payoff, if the column has another name
    typed: str = ""  # as --vary takes it, if that is where it came from

    def __post_init__(self) -> None:
        object.__setattr__(self, "values", tuple(self.values))
        object.__setattr__(self, "quantity", self.quantity or self.name)

    @property
    def option(self) -> str | None:
        return self.quantity if self.owner == OPTION else None

    @property
    def is_numeric(self) -> bool:
        """Words and flags have no order and nothing between them, so they never run along a side of a figure."""
        return all(isinstance(each, Real) and not isinstance(each, bool) for each in self.values)

    @property
    def is_whole(self) -> bool:
        return all(isinstance(each, int) or each == math.inf for each in self.values)

    @property
    def title(self) -> str:
        return _TITLES.get(str(self.option), self.quantity)

    def text(self, value: Any) -> str:
        if self.option in _RATES:
            return percent(value)
        if self.option in ("turns", "size") and value != math.inf:
            return f"{value:,.0f}"
        return written(value)

    def words(self, value: Any) -> str:
        """A value with what it is of, as in `1% error` or `s = 2.7`."""
        if self.option == "noise":
            return f"{percent(value)} error"
        if self.option == "turns":
            return length_in_words(value)
        if self.option == "prob_end":
            return length_in_words(math.inf, value)
        return f"{self.quantity} = {self.text(value)}"

    @property
    def step(self) -> float | None:
        """Between its values, if they are evenly spaced."""
        if len(self.values) < 3 or not self.is_numeric or math.inf in self.values:
            return None
        steps = np.diff(self.values)
        return tidy(steps[0]) if np.allclose(steps, steps[0], rtol=1e-6, atol=0) else None

    def stretches(
        self, chosen: Iterable[Any], tried: Iterable[Any] | None = None, mark_endpoints: bool = False
    ) -> str:
        """Some of the values tried, as in `s = 1 to 2, 2.7`. A few uneven ones are not joined across their gaps.

        With `mark_endpoints`, a note follows the lowest and the highest value tried.
        """
        values = sorted(set(self.values if tried is None else tried))
        chosen = set(chosen)
        is_joined = self.step is not None or len(self.values) >= _FEWEST_TO_JOIN

        if mark_endpoints and chosen.issuperset(values):
            return f"{self.stretches(chosen, values)} (to both ends of the range tried)"

        def format_value(value: Any) -> str:
            if not mark_endpoints or value not in (values[0], values[-1]):
                return self.text(value)
            starts_span = is_joined and value != values[-1] and values[1] in chosen
            return f"{self.text(value)} ({'' if starts_span else 'to '}the end of the range tried)"

        if not is_joined:
            return (
                f"{self.quantity} = {', '.join(format_value(value) for value in values if value in chosen)}"
            )
        return f"{self.quantity} = {spans(values, [value in chosen for value in values], format_value)}"

    def __hash__(self) -> int:
        return hash(self.name)  # cells are looked up by axis, and its values may be many

    def column(self, table: pd.DataFrame) -> str:
        """Its name in a table, which may have a column of that name for something else."""
        return f"{self.name}_value" if f"{self.name}_value" in table else self.name

    def of(self, table: pd.DataFrame) -> pd.Series:
        return table[self.column(table)]

    def value(self, given: Any) -> Any:
        """The one of its values that the user means."""
        if given in self.values:
            return given
        wanted = math.inf if is_infinity(given) else tidy(number(given, self.name))
        if wanted not in self.values:
            held = ", ".join(map(written, self.values[:12])) + (", ..." if len(self.values) > 12 else "")
            raise InputError(f"This result has no {self.name} of {given}. It holds {held}.")
        return wanted


def owned_by(owner: str, cell: Mapping[Axis, Any]) -> dict[str, Any]:
    """A cell's values of that owner's quantities."""
    return {axis.quantity: value for axis, value in cell.items() if axis.owner == owner}


class Panel(NamedTuple):
    title: str
    rows: pd.DataFrame

    @property
    def lead(self) -> str:
        """The start of a sentence about it. That of a ready matrix may have no title."""
        return f"{self.title}: " if self.title else ""


class Axes(tuple[Axis, ...]):
    """In the order of their columns. A *cell* is one value of each."""

    @property
    def varied(self) -> list[Axis]:
        return [axis for axis in self if axis.varied]

    @property
    def fixed(self) -> list[Axis]:
        return [axis for axis in self if not axis.varied]

    @property
    def count(self) -> int:  # type: ignore[override]
        return math.prod(len(axis.values) for axis in self)

    @property
    def settings(self) -> dict[str, Any]:
        """`vary` for a study, and None for each option that it replaces."""
        typed = [axis.typed for axis in self if axis.typed]
        replaced = dict.fromkeys(axis.option for axis in self if axis.typed and axis.option)
        if not typed:
            return {}
        return {**replaced, "vary": typed[0] if len(typed) == 1 else typed}

    @property
    def saved(self) -> list[dict[str, Any]]:
        """As JSON can hold them. It has no infinity, and an axis has no None."""
        return [
            asdict(axis) | {"values": [None if each == math.inf else each for each in axis.values]}
            for axis in self
        ]

    @classmethod
    def restored(cls, saved: Iterable[dict[str, Any]]) -> Axes:
        axes = [Axis(**axis) for axis in saved]
        return cls(
            replace(axis, values=tuple(math.inf if each is None else each for each in axis.values))
            for axis in axes
        )

    def cells(self) -> list[dict[Axis, Any]]:
        """Panel by panel, and within a panel with the last varied axis running fastest."""
        order = [*reversed(self.fixed), *self.varied]
        combinations = itertools.product(*(axis.values for axis in order))
        return [dict(zip(order, values, strict=True)) for values in combinations]

    def panels(self, table: pd.DataFrame) -> list[Panel]:
        """A table's rows for each value of the axes that are not varied."""
        return Axes(self.fixed).groups(table)

    def groups(self, table: pd.DataFrame) -> list[Panel]:
        """A table's rows for each cell, with the cell in words."""
        present = [axis for axis in self if axis.column(table) in table]
        # A match's conditions are always named. Others are in the caption, unless they differ among panels.
        named = [axis for axis in present if len(axis.values) > 1 or axis.typed or axis.option in _CONDITIONS]

        def title(values: Iterable[Any]) -> str:
            return ", ".join(axis.words(value) for axis, value in zip(named, values, strict=True))

        if table.empty:
            return []
        if all(len(axis.values) == 1 for axis in named):
            return [Panel(title(axis.values[0] for axis in named), table)]
        groups = table.groupby([axis.column(table) for axis in named], sort=False, dropna=False)
        return [Panel(title(values), rows) for values, rows in groups]

    def panel_numbers(self, table: pd.DataFrame) -> np.ndarray:
        """Of each row, in the order in which the panels first occur."""
        keys = [axis.column(table) for axis in self.fixed]
        if not keys:
            return np.zeros(len(table), int)
        return table.groupby(keys, sort=False, dropna=False).ngroup().to_numpy()

    def only_varying(self, varied: Axis) -> Axes:
        """With a panel for each value of all other axes."""
        return Axes(replace(axis, varied=axis == varied) for axis in self)

    def region(self, rows: pd.DataFrame, cells: int) -> str:
        """Where among so many cells of a panel these rows lie: exactly along one axis, in outline on two."""
        if len(self.varied) == 1:
            [axis] = self.varied
            return axis.stretches(axis.of(rows))
        ranges = [
            f"{axis.quantity} {span(axis.of(rows).min(), axis.of(rows).max(), axis.text)}"
            for axis in self.varied
        ]
        return f"{len(rows):,} of {counted(cells, 'cell')}, within {' and '.join(ranges)}"

    def steady_labels(self, table: pd.DataFrame, column: str, subject: str | None) -> pd.Series:
        """A column of labels, with `subject` for the strategy whose label changes with its parameters."""
        parameters = [axis.column(table) for axis in self if axis.owner == PARAMETER]
        if not parameters:
            return table[column]
        cells = table.drop_duplicates([*parameters, column])[column].value_counts()
        variants = table.drop_duplicates(parameters).shape[0]
        # At one value it may have the label of another strategy, which then comes twice.
        is_twice = table.duplicated([*(axis.column(table) for axis in self), column], keep="last")
        is_steady = (table[column].map(cells) == variants) & ~is_twice
        return table[column].where(is_steady, subject)

    def promoted(self) -> Axes:
        """With an option of many values, such as a range of noise, as a varied axis where there is room."""
        axes = list(self)
        for place, axis in sorted(enumerate(axes), key=lambda each: -len(each[1].values)):
            has_many_numbers = axis.is_numeric and len(axis.values) > _MOST_PANELS
            if has_many_numbers and not axis.varied and len(Axes(axes).varied) < 2:
                axes[place] = replace(axis, varied=True, values=tuple(sorted(axis.values)))
        return Axes(axes)

    def narrowed(self, chosen: Mapping[str, Any]) -> Axes:
        """With only the chosen values of some axes."""
        by_name = {axis.name: axis for axis in self}
        for key, given in chosen.items():
            axis = by_name[key if key in by_name else choice(key, "axis of this result", by_name)]
            values = tuple(map(axis.value, listed(given)))
            by_name[axis.name] = replace(axis, values=values, varied=axis.varied and len(values) > 1)
        return Axes(by_name.values())

    def rows_in(self, table: pd.DataFrame, names: Iterable[str]) -> pd.DataFrame:
        """Those whose values of the named axes are among theirs."""
        for axis in self:
            if axis.name in names and axis.column(table) in table:
                table = table[axis.of(table).isin(axis.values)]
        return table
