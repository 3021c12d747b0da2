"""Figures of `abundance`."""

from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes as Plot
from matplotlib.patches import FancyArrowPatch
from matplotlib.ticker import PercentFormatter

from ...core.axes import Axes, Panel
from ...core.figures.canvas import Canvas
from ...core.figures.marks import band, key_line
from ...core.figures.matrix import Matrix
from ...core.figures.planes import Plane, category_planes, swatch
from ...core.figures.scales import Scale
from ...core.figures.style import DIVERGING, MUTED
from ...core.intervals import ABOVE, BELOW, Interval
from ...tournaments.figures.shares import add_names, colour_of, leading
from ...tournaments.ranks import TIE, TOO_CLOSE

_MOST_IN_A_RING = 10
_MOST_LABELS = 16
_LONGEST_BY_A_DISC = 9  # characters; longer names go in the legend
_BEND = 0.08
_COOPERATION: dict[str, Any] = {"color": "black", "linestyle": "--"}
_TAKEOVERS = "Who replaces whom"
_RING_KEY = (
    "Arrows run from a resident to each mutant that fixes more often than a neutral one, and a number says how many "
    "times; dashed grey ones are neutral or undecided. Discs show the shares of the long run."
)


def takeover_diagram(table: pd.DataFrame, takeovers: pd.DataFrame, axes: Axes, canvas: Canvas) -> None:
    shares = axes.panels(table)
    draw = _rings if len(shares[0].rows) <= _MOST_IN_A_RING else _heatmaps
    draw(shares, axes.panels(takeovers), canvas)


def _rings(shares: list[Panel], takeovers: list[Panel], canvas: Canvas) -> None:
    names = shares[0].rows["strategy"].tolist()
    plots = canvas.panels(len(shares), size=(5, 2 if len(names) == 2 else 4), title=_TAKEOVERS, key=_RING_KEY)
    has_legend = max(len(canvas.name(name)) for name in names) > _LONGEST_BY_A_DISC
    for plot, (title, rows), (_, own) in zip(plots, shares, takeovers, strict=True):
        _ring(canvas, plot, rows, own, with_names=not has_legend)
        canvas.heading(plot, title, y=1, pad=_room_above(rows, has_legend))
    if has_legend:
        canvas.legend([swatch(canvas.name(name), colour_of(name, names)) for name in names])


def _room_above(shares: pd.DataFrame, has_legend: bool) -> float:
    """Points between the ring and its heading, for the label of the disc on top."""
    if len(shares) == 2:
        return 6
    return 12 + (1 if has_legend else 2) * 1.2 * mpl.rcParams["font.size"]


def _ring(
    canvas: Canvas, plot: Plot, shares: pd.DataFrame, takeovers: pd.DataFrame, with_names: bool
) -> None:
    names = shares["strategy"].tolist()
    first = np.pi if len(names) == 2 else np.pi / 2
    angles = first - 2 * np.pi * np.arange(len(names)) / len(names)
    places = dict(zip(names, np.column_stack([np.cos(angles), np.sin(angles)]), strict=True))
    points = (4 + 17 * np.sqrt(shares["share"])) * (0.6 if canvas.is_narrow else 1)
    radii = dict(zip(names, points, strict=True))
    for name, share in zip(names, shares["share"], strict=True):
        plot.plot(
            *places[name], "o", markersize=2 * radii[name], color=colour_of(name, names), markeredgewidth=0
        )
        label = f"{canvas.name(name)}\n{_percent(share)}" if with_names else _percent(share)
        _label_disc(plot, label, places[name], radii[name], is_crowded=len(names) > 4)
    sides = Interval.in_table(takeovers, "relative").side(threshold=1, tie=1e-9)
    arrows = takeovers.assign(is_sure=sides == ABOVE)[sides != BELOW]
    for arrow in arrows.itertuples():
        ink = colour_of(arrow.mutant, names) if arrow.is_sure else "0.6"
        _draw_arrow(plot, arrow, places, radii, ink)
        if arrow.is_sure and len(arrows) <= _MOST_LABELS:
            _label_arrow(plot, arrow, places, ink)
    height = (-0.4, 0.4) if len(names) == 2 else (np.sin(angles).min() - 0.15, 1.15)
    plot.set(xlim=(-1.3, 1.3), ylim=height)
    plot.axis("off")


def _percent(share: float) -> str:
    """Never rounded to none or all of the time."""
    if share < 1e-4:
        return "<0.01%"
    return ">99.9%" if share > 0.999 else f"{100 * share:.3g}%"


def _label_disc(plot: Plot, label: str, place: np.ndarray, radius: float, is_crowded: bool) -> None:
    """Outside the ring. The layout makes room for it."""
    x, y = place
    offset: tuple[float, float]
    where: dict[str, Any]
    if is_crowded and abs(x) > 0.5:
        offset = np.sign(x) * (radius + 3), 0
        where = {"ha": "left" if x > 0 else "right", "va": "center"}
    else:
        offset = 0, (radius + 3) * (1 if y > 0.01 else -1)
        where = {"ha": "center", "va": "bottom" if y > 0.01 else "top"}
    plot.annotate(label, (x, y), offset, textcoords="offset points", **where)


def _draw_arrow(
    plot: Plot, arrow: Any, places: dict[str, np.ndarray], radii: dict[str, float], ink: Any
) -> None:
    patch = FancyArrowPatch(
        tuple(places[arrow.resident]),
        tuple(places[arrow.mutant]),
        arrowstyle="-|>",
        mutation_scale=11,
        connectionstyle=f"arc3,rad={_BEND}",
        shrinkA=radii[arrow.resident] + 2,
        shrinkB=radii[arrow.mutant] + 2,
        color=ink,
        linewidth=0.7 + min(max(arrow.log10_relative, 0), 2),
        linestyle="-" if arrow.is_sure else (0, (4, 3)),
    )
    plot.add_patch(patch)


def _label_arrow(plot: Plot, arrow: Any, places: dict[str, np.ndarray], ink: Any) -> None:
    along = 0.3 if len(places) > 3 else 0.5
    start = places[arrow.resident]
    way = places[arrow.mutant] - start
    x, y = start + along * way + 2 * along * (1 - along) * _BEND * np.array([way[1], -way[0]])
    box = {"facecolor": "white", "linewidth": 0, "pad": 1}
    rounded = float(f"{arrow.relative:.3g}")
    plot.text(x, y, f"{rounded:,g}", ha="center", va="center", size="small", color=ink, bbox=box)


def _heatmaps(shares: list[Panel], takeovers: list[Panel], canvas: Canvas) -> None:
    count = len(shares[0].rows)
    matrix = Matrix(canvas, count)
    key = "Rows are residents and columns mutants, both in order of their shares."
    plots = canvas.headed(shares, size=matrix.size, title=_TAKEOVERS, key=key)
    scale = {"cmap": DIVERGING, "vmin": -2, "vmax": 2}
    for (plot, rows), (_, own) in zip(plots, takeovers, strict=True):
        logs = np.zeros((count, count))
        logs[~np.eye(count, dtype=bool)] = own["log10_relative"].clip(lower=-9)
        order = np.argsort(-rows["share"].to_numpy(), kind="stable")
        names = rows["strategy"].iloc[order].tolist()
        image = matrix.draw(
            plot, logs[np.ix_(order, order)], names, "place by share", with_values=False, **scale
        )
        plot.set_xlabel(": ".join(filter(None, ["mutant", plot.get_xlabel()])))
        plot.set_ylabel(": ".join(filter(None, ["resident", plot.get_ylabel()])))
    bar = canvas.colour_bar(image, "N × chance of fixation", extend="both")
    bar.set_ticks(range(-2, 3), labels=["0.01", "0.1", "1", "10", "100"])


def share_curves(table: pd.DataFrame, axes: Axes, canvas: Canvas) -> None:
    [axis] = axes.varied
    scale = Scale(axis)
    names = leading(table)
    count = table["strategy"].nunique()
    title = f"Shares of the long run over {axis.title}"
    key = "The dotted line is at equal shares."
    has_cooperation = table["cooperation"].notna().any()
    for plot, rows in canvas.headed(axes.panels(table), size=(5.2, 3.4), title=title, key=key, sharey=True):
        for name, own in rows.groupby("strategy", sort=False):
            style = {"color": colour_of(name, names), "marker": "o", "markersize": 2.5}
            band(plot, scale.places(axis.of(own)), Interval.in_table(own, "share"), **style)
        if has_cooperation:
            cells = rows.drop_duplicates(axis.column(rows))
            rate = Interval.in_table(cells, "cooperation", "cooperation_")
            band(plot, scale.places(axis.of(cells)), rate, **_COOPERATION)
        plot.axhline(1 / count, color=MUTED, linestyle=":", linewidth=0.8)
        plot.set(ylabel="share of the time", ylim=(-0.02, 1.02))
        scale.mark(plot.xaxis, canvas.is_narrow)
    add_names(canvas, names, count, *([key_line("cooperation", **_COOPERATION)] if has_cooperation else []))


def most_abundant(leaders: pd.DataFrame, axes: Axes, canvas: Canvas) -> None:
    category_planes(
        canvas,
        axes.panels(leaders),
        axes,
        "leader",
        title="The most abundant strategy",
        blank=TIE,
        open=TOO_CLOSE,
    )


def cooperation_plane(cells: pd.DataFrame, axes: Axes, canvas: Canvas) -> None:
    for plot, rows in canvas.headed(axes.panels(cells), size=(5.4, 4), title="The population's cooperation"):
        mesh = Plane(canvas, plot, rows, *axes.varied).values(rows["cooperation"], vmin=0, vmax=1)
    canvas.colour_bar(mesh, "share of moves", format=PercentFormatter(1))
