"""The figures of a parameter that mutates on a grid."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes as Plot
from matplotlib.colors import PowerNorm

from ...core.axes import Axes, Axis
from ...core.figures.canvas import Canvas
from ...core.figures.marks import key_line, name_rows
from ...core.figures.scales import Scale, compute_cell_edges, whole_ticks
from ...core.figures.style import BAND, BLUE, FAINT, GREEN, INDIGO, OLIVE, ORANGE, PINK, SKY, VERMILION, WINE
from ...core.inputs import written
from ...core.intervals import Interval
from ..populations.grids import FROM_START, LIMIT

_OTHERS = [GREEN, PINK, ORANGE, SKY, WINE, OLIVE, INDIGO]
_LEAST_FOR_A_MEAN = 0.2  # below this share, the mean would only trace passing mutants


def history_and_long_run(
    table: pd.DataFrame,
    history: pd.DataFrame,
    course: pd.DataFrame,
    axes: Axes,
    axis: Axis,
    subject: str,
    canvas: Canvas,
) -> None:
    """For each panel: the distribution over time, that of the long run, and cooperation."""
    panels = axes.panels(table)
    count = len(axis.values)
    scale = Scale(axis)
    title = f"How {axis.quantity} evolves in {canvas.name(subject)}"
    key = f"Shares over time are means over the runs, and the line is the mean {axis.quantity}."
    stacks = canvas.stacks(len(panels), [5, 2.6, 4], size=(11, 3.1), title=title, key=key, side_by_side=True)
    mean_shares = history.groupby("strategy", sort=False)["share"].mean()
    common = mean_shares.iloc[count:].nlargest(len(_OTHERS))  # the grid's values come first
    others = dict(zip(common.index, _OTHERS, strict=False))
    for plots, (heading, rows), (_, past), (_, means) in zip(
        stacks, panels, axes.panels(history), axes.panels(course), strict=True
    ):
        over_time, long_run, cooperation = plots
        steps = means["step"].to_numpy()
        shares = past["share"].to_numpy().reshape(len(steps), -1)[:, :count]
        mesh = over_time.pcolormesh(
            compute_cell_edges(steps),
            scale.edges,
            shares.T,
            cmap="Blues",
            norm=PowerNorm(0.5, 0, 1),
            rasterized=True,
        )
        mean_values = means["mean"].where(shares.sum(axis=1) >= _LEAST_FOR_A_MEAN)
        over_time.plot(steps, scale.interpolate_positions(mean_values), color="black", linewidth=1)
        scale.mark(over_time.yaxis, title=axis.quantity)
        over_time.set(xlabel="step", xlim=(0, steps[-1]), ylim=scale.edges[[0, -1]])
        canvas.heading(canvas.first_shown(plots), heading)
        canvas.colour_bar(mesh, "share of the population", [over_time], ticks=[0, 0.1, 0.5, 1])
        scale.mark(long_run.yaxis, title=axis.quantity)  # sharey copies the scale, but not its transform
        long_run.sharey(over_time)
        _long_run(long_run, rows.iloc[:count], scale)
        _cooperation(cooperation, means, past, others)
        whole_ticks(over_time.xaxis)
        whole_ticks(cooperation.xaxis)
    handles = []
    if any(canvas.shows(long_run) for _, long_run, _ in stacks):
        handles.append(key_line("rare mutation", color=VERMILION, marker="o"))
        handles.append(key_line("runs", color=BLUE, marker="o"))
    if others and any(canvas.shows(cooperation) for _, _, cooperation in stacks):
        handles.append(key_line("cooperation", color="black"))
        handles += [key_line(canvas.name(name, 20), color=colour) for name, colour in others.items()]
    canvas.legend(handles)


def _long_run(plot: Plot, rows: pd.DataFrame, scale: Scale) -> None:
    positions = scale.places(scale.values)
    solved = Interval.in_table(rows, "share")
    simulated = Interval.in_table(rows, "simulated", "simulated_")
    for share, colour in ((solved, VERMILION), (simulated, BLUE)):
        plot.plot(share.value, positions, color=colour, marker="o", markersize=2.5, linewidth=1)
        if (share.width < 1).any():  # a single run bounds nothing
            plot.fill_betweenx(positions, share.low, share.high, color=colour, **BAND)
    plot.set(xlabel="share in the long run")


def _cooperation(plot: Plot, course: pd.DataFrame, history: pd.DataFrame, others: dict[str, Any]) -> None:
    steps = course["step"]
    rate = Interval.in_table(course, "cooperation", "cooperation_")
    plot.plot(steps, rate.value, color="black", linewidth=1.2)
    plot.fill_between(steps, rate.low, rate.high, where=list(rate.width < 1), color="0.4", **BAND)
    for name, colour in others.items():
        plot.plot(steps, history.loc[history["strategy"] == name, "share"], color=colour, linewidth=0.9)
    label = "share of moves, or of players" if others else "cooperation"
    plot.set(xlabel="step", ylabel=label, xlim=(0, steps.iloc[-1]), ylim=(-0.02, 1.02))


def grid_check(grids: pd.DataFrame, axes: Axes, axis: Axis, mutants: int, canvas: Canvas) -> None:
    title = f"Does the mean of {axis.quantity} under rare mutation depend on the grid?"
    key = "Each row is a grid, and ticks are its values."
    scale = Scale(axis)
    methods = {
        FROM_START: (GREEN, -0.15, f"after {mutants:,} mutants"),
        LIMIT: (VERMILION, 0.15, "in the long run"),
    }
    for plot, found in canvas.headed(axes.panels(grids), size=(5.4, 3.1), title=title, key=key):
        handles = []
        for method, (colour, shift, label) in methods.items():
            rows = found[found["method"] == method]
            places = np.arange(len(rows)) + shift
            mean, low, high = (
                scale.interpolate_positions(rows[column]) for column in ("mean", "low", "high")
            )
            plot.hlines(places, low, high, color=colour, zorder=3)
            handles += plot.plot(mean, places, "o", color=colour, label=label, zorder=3)
        values = [axis.values[row.offset :: row.stride] for row in rows.itertuples()]
        for place, own in enumerate(values):
            plot.plot(scale.places(own), np.full(len(own), place), "|", color=FAINT)
        name_rows(canvas, plot, [", ".join(map(written, own[:2])) + ", …" for own in values])
        scale.mark(plot.xaxis, canvas.is_narrow, axis.quantity)
    canvas.legend(handles)
