"""What the figures of all population commands share. A strategy keeps its colour among the leading ones."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ...core.axes import Axes
from ...core.figures.canvas import Canvas
from ...core.figures.marks import key_line, name_rows
from ...core.figures.style import COLOURS, FAINT, colour
from ...core.wording import counted, joined

_BARS = 30


def leading(table: pd.DataFrame, column: str = "share", most: int = len(COLOURS)) -> list[str]:
    """The strategies with the largest values in a column, in the order in which they were entered."""
    largest = table.groupby("strategy", sort=False)[column].max()
    return list(largest.index[largest.rank(method="first", ascending=False) <= most])


def colour_of(name: str, names: Sequence[str]) -> Any:
    return colour(names.index(name)) if name in names else FAINT


def add_names(canvas: Canvas, names: Sequence[str], count: int, *further: Any) -> None:
    """A legend of the leading strategies, of `count` in all."""
    handles = [key_line(canvas.name(name), color=colour_of(name, names)) for name in names]
    others = [key_line(counted(count - len(names), "other"), color=FAINT)] if count > len(names) else []
    canvas.legend([*handles, *others, *further])


def share_bars(table: pd.DataFrame, axes: Axes, title: str, label: str, key: str, canvas: Canvas) -> None:
    """Each strategy's `share`, from `low` to `high`."""
    names = leading(table, most=canvas.rows_that_fit(_BARS))
    count = table["strategy"].nunique()
    key = joined(f"The {len(names)} most common of {count:,} strategies." if count > len(names) else "", key)
    coloured = leading(table)
    size = 5, 0.9 + 0.24 * len(names)
    label = label if count == len(names) else f"{label}: the top {len(names)} of {count:,}"
    for plot, rows in canvas.headed(axes.panels(table), size=size, title=title, key=key, sharex=True):
        own = rows.set_index("strategy").reindex(names)
        places = np.arange(len(names))
        plot.barh(places, own["share"], color=[colour_of(name, coloured) for name in names], alpha=0.8)
        plot.hlines(places, own["low"], own["high"], color="black", linewidth=1)
        numbers = [
            plot.annotate(f"{share:.3g}", (end, place), (3, 0), textcoords="offset points", va="center")
            for place, share, end in zip(places, own["share"], own["high"], strict=True)
        ]
        name_rows(canvas, plot, [canvas.name(name) for name in names], beside=numbers)
        plot.set(xlabel=label, xlim=(0, 1.2 * table["high"].max() or 1))
