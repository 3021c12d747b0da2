"""Marks that many figures use: a line within its interval, and a row or a column for each name."""

import math
from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes as Plot
from matplotlib.lines import Line2D
from matplotlib.text import Text

from ..intervals import Interval
from .canvas import Canvas
from .fitting import Names
from .style import BAND, tick_size

_MOST_MARKERS = 30
_MOST_VECTOR_POINTS = 5000
_MOST_TICKS = 40


def band(plot: Plot, places: Any, interval: Interval, **style: Any) -> Line2D:
    """A line within its interval, from left to right whatever the order of the places."""
    order = np.argsort(np.asarray(places), kind="stable")
    places, values, lows, highs = (
        np.asarray(each)[order] for each in (places, interval.value, interval.low, interval.high)
    )
    style.setdefault("linewidth", 1.2)
    if style.get("marker"):
        style.setdefault("markevery", math.ceil(len(places) / _MOST_MARKERS))
    [line] = plot.plot(places, values, **style)
    if (interval.width > 0).any():
        rasterized = len(places) > _MOST_VECTOR_POINTS
        plot.fill_between(places, lows, highs, color=line.get_color(), rasterized=rasterized, **BAND)
    return line


def key_line(label: str, **style: Any) -> Line2D:
    """A legend's entry."""
    return Line2D([], [], label=label, **style)


def name_rows(canvas: Canvas, plot: Plot, labels: Sequence[str], beside: Sequence[Text] = ()) -> None:
    """One row for each label, the first on top. Their type, and that of texts `beside` them, shrinks to fit."""
    ticked = list(range(len(labels)))
    if len(labels) > _MOST_TICKS:
        # A tick costs five times what its text does. The longest names stay ticks, to keep the others' room.
        ticked = sorted(ticked, key=lambda row: len(labels[row]))[-6:]
    plot.tick_params(axis="y", left=False, length=0)
    plot.set_yticks(ticked, [labels[row] for row in ticked])
    texts = plot.get_yticklabels()
    transform, va, ha = plot.get_yaxis_text1_transform(mpl.rcParams["ytick.major.pad"])
    like_ticks: dict[str, Any] = {
        "transform": transform,
        "va": va,
        "ha": ha,
        "color": texts[0].get_color(),
        "in_layout": False,
    }
    texts += [plot.text(0, row, label, **like_ticks) for row, label in enumerate(labels) if row not in ticked]
    plot.set_ylim(len(labels) - 0.5, -0.5)
    canvas.names.append(Names(plot.yaxis, texts, tick_size(), beside))


def name_columns(canvas: Canvas, plot: Plot, labels: Sequence[str]) -> None:
    """The same for columns. Names stand upright, unless all are short."""
    points_in_a_line = 0.65 * tick_size() * max(map(len, labels)) * len(labels)
    is_short = points_in_a_line <= 0.45 * 72 * canvas.panel_width
    plot.tick_params(axis="x", bottom=False, length=0)
    plot.set_xticks(range(len(labels)), labels, rotation=0 if is_short else 90)
    canvas.names.append(Names(plot.xaxis, plot.get_xticklabels(), tick_size()))


def rule_rows(plot: Plot, count: int) -> None:
    """Faint lines that lead the eye from each name to its mark."""
    style: dict[str, Any] = {"color": "0.5", "alpha": 0.16, "linewidth": 0.8, "zorder": 0}
    plot.hlines(range(count), 0, 1, transform=plot.get_yaxis_transform(), **style)
