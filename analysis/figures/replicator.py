"""Figures of `replicator`."""

from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes as Plot

from ...core.axes import Axes
from ...core.figures.canvas import Canvas
from ...core.figures.marks import band, key_line
from ...core.figures.style import ORANGE, SKY, VERMILION
from ...core.intervals import Interval
from ...core.tables import square
from ...tournaments.figures.shares import add_names, colour_of, leading
from ..contests import NEUTRAL, UNDECIDED
from ..populations.flow import velocity
from ..populations.rest_points import SADDLE, STABLE, UNSTABLE

_CORNERS = np.array([(0.5, np.sqrt(3) / 2), (0, 0), (1, 0)])
_POINT: dict[str, Any] = {"markeredgecolor": "black", "markersize": 7, "linestyle": "none", "zorder": 4}
_MARKS: dict[str, dict[str, Any]] = {
    STABLE: {"marker": "o", "color": "black"},
    SADDLE: {"marker": "o", "color": "0.7"},
    UNSTABLE: {"marker": "o", "color": "white"},
    NEUTRAL: {"marker": "s", "color": SKY},
    UNDECIDED: {"marker": "D", "color": ORANGE},
}


def share_lines(table: pd.DataFrame, axes: Axes, canvas: Canvas) -> None:
    names = leading(table)
    title = "Shares under the replicator equation"
    for plot, rows in canvas.headed(axes.panels(table), size=(5.2, 3.2), title=title, sharey=True):
        for name, own in rows.groupby("strategy", sort=False):
            style = {"color": colour_of(name, names), "zorder": 3 if name in names else 2}
            band(plot, own["time"], Interval.in_table(own, "share"), **style)
        plot.set(xlabel="time", ylabel="share", xlim=(0, rows["time"].max()), ylim=(-0.02, 1.02))
    add_names(canvas, names, table["strategy"].nunique())


def simplex(
    table: pd.DataFrame,
    pairs: pd.DataFrame,
    rest_points: pd.DataFrame,
    axes: Axes,
    mutation: float,
    canvas: Canvas,
) -> None:
    panels = axes.panels(table)
    payoffs = dict(axes.panels(pairs))
    points = dict(axes.panels(rest_points))
    key = "The orange line is the trajectory from the start; marks are rest points."
    plots = canvas.panels(len(panels), size=(4.2, 3.9), title="Replicator dynamics", key=key)
    for plot, (title, rows) in zip(plots, panels, strict=True):
        names = rows["strategy"].iloc[:3].tolist()
        _flow(plot, square(payoffs[title]).to_numpy(), mutation)
        path = rows["share"].to_numpy().reshape(-1, 3) @ _CORNERS
        plot.plot(*path.T, color=VERMILION, marker="o", markevery=[0], zorder=3)
        _mark(plot, points[title], names)
        _name_corners(plot, [canvas.name(name, 28) for name in names])
        # The plot keeps its place, and the limits give way. The other way round, the layout misplaces the heading.
        plot.set(aspect="equal", adjustable="datalim", xmargin=0.05, ymargin=0.05)
        plot.use_sticky_edges = False
        plot.axis("off")
        canvas.heading(plot, title, y=1, pad=8 + 1.2 * mpl.rcParams["font.size"])
    found = set(rest_points["stability"])
    canvas.legend([key_line(kind, **mark, **_POINT) for kind, mark in _MARKS.items() if kind in found])


def _name_corners(plot: Plot, names: list[str]) -> None:
    """If the two lower names are long, the right one stands a line further down."""
    top, left, right = names
    if len(left) + len(right) > 18:
        right = f"\n{right}"
    plot.annotate(top, _CORNERS[0], (0, 6), textcoords="offset points", ha="center", va="bottom")
    plot.annotate(left, _CORNERS[1], (-4, -6), textcoords="offset points", ha="left", va="top")
    plot.annotate(right, _CORNERS[2], (4, -6), textcoords="offset points", ha="right", va="top")


def _flow(plot: Plot, payoffs: np.ndarray, mutation: float) -> None:
    x, y = np.meshgrid(np.linspace(0, 1, 201), np.linspace(0, _CORNERS[0, 1], 175))
    shares = np.dstack([x, y, np.ones_like(x)]) @ np.linalg.inv(np.column_stack([_CORNERS, np.ones(3)]))
    moves = velocity(payoffs - payoffs.mean(axis=0), mutation, shares) @ _CORNERS
    moves[shares.min(axis=2) < -1e-9] = np.nan
    if np.nanmax(np.abs(moves)) > 0:
        plot.streamplot(x, y, moves[..., 0], moves[..., 1], color="0.55", linewidth=0.6, arrowsize=0.8)
    plot.plot(*np.vstack([_CORNERS, _CORNERS[0]]).T, color="black", linewidth=1, zorder=2)


def _mark(plot: Plot, points: pd.DataFrame, names: list[str]) -> None:
    for _, rows in points.groupby("point"):
        corners = _CORNERS[[names.index(name) for name in rows["strategy"]]]
        if len(rows) == 2 and not rows["isolated"].iloc[0]:  # the whole edge is at rest
            plot.plot(*corners.T, color=_MARKS[NEUTRAL]["color"], linewidth=3.5, zorder=2.5)
        else:
            plot.plot(*rows["share"].to_numpy() @ corners, **_MARKS[rows["stability"].iloc[0]], **_POINT)
