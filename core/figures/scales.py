"""Laying a result's axis along a side of a plot."""

import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axis import Axis as Side
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from ..axes import Axis
from .labels import as_text

_MAY_BE_LOGARITHMIC = ("turns", "prob_end", "size", "selection", "noise", "misperception", "mutation")
_MOST_OWN_TICKS = 7
_MIN_LINEAR_GAP = 0.04  # as a fraction of the axis; a smaller gap makes a cell too thin to read


class Scale:
    """Linear, or logarithmic for a size or a roughly geometric grid that spans a decade.

    Values that fit neither stand in a row, such as inf, or 0 before a geometric grid.
    """

    def __init__(self, axis: Axis, values: Sequence[Any] | None = None) -> None:
        self.axis = axis
        self.values = sorted(set(axis.values if values is None else values))
        lowest = self.values[0]
        highest = self.values[-1]
        self.is_row = not axis.is_numeric or highest == math.inf or len(self.values) == 1
        # Refinement adds values, so the spacing is judged on the axis's own grid.
        grid = sorted(axis.values)
        if not self.is_row and grid[0] == 0 and _is_geometric(grid[1:]):
            self.is_row = _compute_min_gap(grid) < _MIN_LINEAR_GAP
        is_uneven = axis.step is None or axis.option == "turns"
        spans_a_decade = not self.is_row and highest >= 10 * lowest > 0
        grows_by_a_factor = ":x" in axis.typed.lower()
        may_be_log = (
            axis.option in _MAY_BE_LOGARITHMIC
            or grows_by_a_factor
            or (spans_a_decade and _is_geometric(grid))
        )
        self.is_log = may_be_log and is_uneven and spans_a_decade

    def places(self, values: Any) -> np.ndarray:
        if self.is_row:
            return np.array([self.values.index(value) for value in values], float)
        return np.asarray(values, float)

    def interpolate_positions(self, values: Any) -> np.ndarray:
        """The positions of `values` that may lie between those of the axis, such as means."""
        return np.interp(values, self.values, self.places(self.values))

    @property
    def edges(self) -> np.ndarray:
        """Half way between the values."""
        places = self.places(self.values)
        return np.exp(compute_cell_edges(np.log(places))) if self.is_log else compute_cell_edges(places)

    def mark(self, side: Side, narrow: bool = False, title: str | None = None) -> None:
        """Give that side of a plot its scale, its ticks and its title."""
        plot: Any = side.axes
        if self.is_log:
            set_scale = plot.set_xscale if side is plot.xaxis else plot.set_yscale
            set_scale("log")
        side.set_label_text(as_text(self.axis.title if title is None else title))
        places = self.places(self.values)
        gaps = np.diff(np.log(places) if self.is_log else places)
        are_few = len(places) <= (5 if narrow else _MOST_OWN_TICKS)
        are_apart = gaps.min(initial=np.inf) >= gaps.sum() / 8
        if self.is_row or (are_few and are_apart):
            every = math.ceil(len(places) / _MOST_OWN_TICKS)
            side.set_ticks(places[::every], list(map(self._text, self.values[::every])))
        elif self.is_log:
            decades = math.log10(places[-1] / places[0])
            side.set_major_locator(LogLocator(subs=(1, 3) if decades < 3 else (1,)))
            side.set_major_formatter(FuncFormatter(lambda value, _: self._text(value)))
        else:
            is_whole = all(float(value).is_integer() for value in self.values)
            side.set_major_locator(MaxNLocator(5 if narrow else 7, steps=[1, 2, 5, 10], integer=is_whole))
            decimals = 12 - math.floor(math.log10(max(map(abs, self.values)) or 1))
            side.set_major_formatter(FuncFormatter(lambda value, _: self._text(round(value, decimals) + 0.0)))
        side.set_minor_locator(NullLocator())

    def _text(self, value: Any) -> str:
        return re.sub("^-", "\N{MINUS SIGN}", as_text(self.axis.text(value)))


def compute_cell_edges(centers: np.ndarray) -> np.ndarray:
    if len(centers) == 1:
        return centers[0] + np.array([-0.5, 0.5])
    midpoints = (centers[1:] + centers[:-1]) / 2
    return np.concatenate([[2 * centers[0] - midpoints[0]], midpoints, [2 * centers[-1] - midpoints[-1]]])


def _is_geometric(grid: Sequence[float]) -> bool:
    """Whether the sorted `grid` is positive, finite, and more evenly spaced in logarithms."""
    if len(grid) < 3 or grid[0] <= 0 or grid[-1] == math.inf:
        return False
    return _compute_gap_variance(np.log(grid)) < _compute_gap_variance(grid)


def _compute_gap_variance(positions: Any) -> float:
    return float(np.var(np.diff(positions) / np.ptp(positions)))


def _compute_min_gap(positions: Sequence[float]) -> float:
    return float(np.diff(positions).min() / np.ptp(positions))


def plain_log_ticks(side: Side) -> None:
    """Label a logarithmic side with plain numbers."""
    side.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.6g}"))
    side.set_minor_locator(NullLocator())


def whole_ticks(side: Side, most: int = 4) -> None:
    side.set_major_locator(MaxNLocator(most, steps=[1, 2, 5, 10], integer=True, min_n_ticks=1))
    side.set_major_formatter(
        FuncFormatter(lambda value, _: f"{value:,.0f}" if value < 1e6 else f"{value / 1e6:g}M")
    )


def signed(value: float, _position: Any = None) -> str:
    return f"{value:+g}".replace("-", "\N{MINUS SIGN}") if value else "0"
