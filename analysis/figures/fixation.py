"""The figures of `fixation`."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import Normalize

from ...core.axes import Axes
from ...core.figures.canvas import Canvas
from ...core.figures.marks import band, key_line
from ...core.figures.planes import Plane, hatched
from ...core.figures.scales import Scale, plain_log_ticks
from ...core.figures.style import DIVERGING, MUTED, colour, line_style
from ...core.intervals import Interval
from ...tournaments.populations.updating import Population
from ..contests import UNDECIDED
from ..populations.birth_death import extremes, fixation_from_each_count

_NEUTRAL: dict[str, Any] = {"color": MUTED, "linestyle": "--", "linewidth": 0.8}
_RELATIVE = "N × chance of fixation"
_DECADES = 3  # to either side of a neutral mutant's chance


def from_each_count(
    pairs: pd.DataFrame, axes: Axes, population: Population, mutant: str, resident: str, canvas: Canvas
) -> None:
    title = f"The chance that {canvas.name(mutant)} takes over {canvas.name(resident)}"
    key = (
        "Bands reach to the worst and the best ends of the payoffs' intervals."
        if pairs["stderr"].any()
        else ""
    )
    [plot] = canvas.panels(1, size=(5.4, 3.6), title=title, key=key)
    counts = np.unique(np.linspace(0, population.size, 1001).astype(int))
    handles = []
    for index, (heading, rows) in enumerate(axes.panels(pairs)):
        payoffs = Interval.in_table(rows, "payoff")
        cases = (
            fixation_from_each_count(case, population)[counts] for case in (payoffs.value, *extremes(payoffs))
        )
        handles.append(
            band(plot, counts, Interval(*cases), color=colour(index), label=heading or "with selection")
        )
    plot.plot([0, population.size], [0, 1], **_NEUTRAL)
    plot.set(xlabel=f"players of {canvas.name(mutant)} at the start", ylabel="probability of fixation")
    canvas.legend([*handles, key_line("neutral drift", **_NEUTRAL)])


def over_values(table: pd.DataFrame, axes: Axes, mutant: str, resident: str, canvas: Canvas) -> None:
    title = f"One {canvas.name(mutant)} among {canvas.name(resident)}"
    draw = _as_lines if len(axes.varied) == 1 else _as_planes
    draw(table, axes, title, canvas)


def _log10_relative(rows: pd.DataFrame) -> Interval:
    logs = Interval.in_table(rows, "log10_probability", "log10_")
    return logs.mapped(lambda each: each - np.log10(rows["neutral"].to_numpy()))


def _as_lines(table: pd.DataFrame, axes: Axes, title: str, canvas: Canvas) -> None:
    [axis] = axes.varied
    scale = Scale(axis)
    is_cut = _log10_relative(table).value.min() < -_DECADES
    key = f"Values below {10**-_DECADES:g} are drawn at it." if is_cut else ""
    [plot] = canvas.panels(1, size=(5.4, 3.6), title=title, key=key)
    handles = []
    for index, (heading, rows) in enumerate(axes.panels(table)):
        relative = _log10_relative(rows).mapped(lambda logs: 10 ** np.maximum(logs, -_DECADES))
        style = line_style(index) | {"label": heading or "with selection"}
        handles.append(band(plot, scale.places(axis.of(rows)), relative, **style))
    plot.axhline(1, **_NEUTRAL)
    if np.ptp(np.maximum(_log10_relative(table).value, -_DECADES)) > 1.2:
        plot.set_yscale("log")
        plain_log_ticks(plot.yaxis)
    plot.set_ylabel(_RELATIVE)
    scale.mark(plot.xaxis, canvas.is_narrow)
    canvas.legend([*handles, key_line("neutral drift", **_NEUTRAL)])


def _as_planes(table: pd.DataFrame, axes: Axes, title: str, canvas: Canvas) -> None:
    key = "Red is likelier than a neutral mutant, and blue less."
    reach = float(np.clip(np.abs(_log10_relative(table).value).max(), 0.01, 2))
    for plot, rows in canvas.headed(axes.panels(table), size=(5.2, 3.9), title=title, key=key):
        plane = Plane(canvas, plot, rows, *axes.varied)
        mesh = plane.values(
            _log10_relative(rows).value.clip(-9), cmap=DIVERGING, norm=Normalize(-reach, reach)
        )
        plane.hatch(rows["verdict"] == UNDECIDED)
    bar = canvas.colour_bar(mesh, _RELATIVE, extend="both")
    ticks = np.linspace(-reach, reach, 5)
    bar.set_ticks(ticks, labels=[f"{10**tick:.3g}" for tick in ticks])
    canvas.legend([hatched(UNDECIDED)] if (table["verdict"] == UNDECIDED).any() else [])
