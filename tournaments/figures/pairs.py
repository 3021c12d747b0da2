"""Figures of a table of pairs."""

import math

import numpy as np
import pandas as pd

from ...core.axes import Axes, Panel
from ...core.figures.canvas import Canvas
from ...core.figures.marks import band, key_line
from ...core.figures.matrix import Matrix
from ...core.figures.planes import Plane
from ...core.figures.scales import Scale
from ...core.figures.style import line_style
from ...core.intervals import Interval
from ...core.tables import square

_MOST_OPPONENTS = 10
_MOST_PLANES = 4  # in a panel


def payoff_heatmap(pairs: pd.DataFrame, axes: Axes, ranked: pd.DataFrame | None, canvas: Canvas) -> None:
    """In order of rank, if there are `ranked` players."""
    panels = axes.panels(pairs)
    count = math.isqrt(len(panels[0].rows))
    matrix = Matrix(canvas, count)
    plots = canvas.headed(
        panels,
        size=matrix.size,
        title="Mean payoff of the row player against the column player",
        key="" if ranked is None else f"All {count:,} players, in order of rank.",
    )
    scale = {"vmin": pairs["payoff"].min(), "vmax": pairs["payoff"].max()}
    order = "place in the table" if ranked is None else "place in the ranking"
    rankings = [] if ranked is None else axes.panels(ranked)
    for index, (plot, rows) in enumerate(plots):
        payoffs = square(rows)
        if rankings:
            payoffs = _in_order(payoffs, rankings[index].rows["player"])
        image = matrix.draw(plot, payoffs.to_numpy(), list(payoffs.index), order, with_values=True, **scale)
    canvas.colour_bar(image, "payoff per round")


def _in_order(payoffs: pd.DataFrame, players: pd.Series) -> pd.DataFrame:
    """By places, as a label may come twice."""
    places = np.argsort(pd.Index(players.unique()).get_indexer(payoffs.index), kind="stable")
    return payoffs.iloc[places, places]


def payoffs_over(pairs: pd.DataFrame, axes: Axes, subject: str, canvas: Canvas) -> None:
    """The first strategy's payoffs against each, over the quantities that vary."""
    count = math.isqrt(len(pairs) // axes.count)
    _, players, opponents = np.unravel_index(np.arange(len(pairs)), (axes.count, count, count))
    own = pairs.assign(place=opponents)[players == 0]
    names = [subject, *own["opponent"].iloc[1:count]]
    most = _MOST_OPPONENTS if len(axes.varied) == 1 else _MOST_PLANES
    key = f"The first {most} of {count:,} opponents." if count > most else ""
    draw = _payoff_lines if len(axes.varied) == 1 else _payoff_planes
    draw(own, axes, names[:most], key, canvas)


def _payoff_lines(own: pd.DataFrame, axes: Axes, names: list[str], key: str, canvas: Canvas) -> None:
    [axis] = axes.varied
    title = f"Mean payoff of {canvas.name(names[0])} against each"
    scale = Scale(axis)
    for plot, rows in canvas.headed(axes.panels(own), size=(5, 3.4), title=title, key=key, sharey=True):
        for place in range(len(names)):
            line = rows[rows["place"] == place]
            band(plot, scale.places(axis.of(line)), Interval.in_table(line, "payoff"), **line_style(place))
        scale.mark(plot.xaxis, canvas.is_narrow)
        plot.set_ylabel("payoff per round")
    labels = ["itself", *map(canvas.name, names[1:])]
    canvas.legend([key_line(label, **line_style(place)) for place, label in enumerate(labels)])


def _payoff_planes(own: pd.DataFrame, axes: Axes, names: list[str], key: str, canvas: Canvas) -> None:
    opponents = ["itself", *(canvas.look.labels.get(name, name) for name in names[1:])]
    panels = [
        Panel(f"{panel.lead}against {opponent}", panel.rows[panel.rows["place"] == place])
        for panel in axes.panels(own)
        for place, opponent in enumerate(opponents)
    ]
    shown = own["payoff"][own["place"] < len(names)]
    title = f"Mean payoff of {canvas.name(names[0])}"
    for plot, rows in canvas.headed(panels, size=(3.8, 3), title=title, key=key):
        mesh = Plane(canvas, plot, rows, *axes.varied).values(
            rows["payoff"], vmin=shown.min(), vmax=shown.max()
        )
    canvas.colour_bar(mesh, "payoff per round")
