"""The figures of a fit."""

import pandas as pd
from matplotlib.axes import Axes as Plot

from ...core.figures.canvas import Canvas
from ...core.figures.marks import band, key_line
from ...core.figures.scales import whole_ticks
from ...core.figures.style import BAND, BLUE, GREEN, MUTED, VERMILION
from ...core.intervals import Interval
from ...tournaments.figures.network import SHARE

_AFTER = {"C": VERMILION, "D": GREEN}


def beside_the_data(rounds: pd.DataFrame, rates: pd.DataFrame | None, canvas: Canvas) -> None:
    key = "Dots are the data, lines the fit, and bands where the fit would put the data."
    parts = [1] if rates is None else [1, 1]
    size = (6.5, 3.8) if rates is None else (9.6, 3.6)
    [plots] = canvas.stacks(
        1, parts, size=size, title="The data and the best fit", key=key, side_by_side=True
    )
    _draw(plots[0], rounds, "round", BLUE)
    plots[0].set(xlabel="round", ylabel=SHARE)
    if rates is not None:
        for move, rows in rates.groupby("after"):
            _draw(plots[1], rows, "neighbours", _AFTER[str(move)])
        plots[1].set(xlabel="cooperating neighbours", ylabel="P(C)", ylim=(0, 1))
        if canvas.shows(plots[1]):
            canvas.legend([key_line(f"after {move}", color=colour) for move, colour in _AFTER.items()])


def profiles(parameters: pd.DataFrame, paths: pd.DataFrame, allowed: float, canvas: Canvas) -> None:
    key = (
        "Each dot holds one parameter at a value and fits the others again. Values under the dashed line suit "
        "the data, and the band is the interval."
    )
    size = (3.6, 2.5) if len(parameters) > 1 else (6, 3.4)
    plots = canvas.panels(
        len(parameters), size=size, title="How well the data determine each parameter", key=key
    )
    for plot, row in zip(plots, parameters.itertuples(), strict=True):
        path = paths[paths["parameter"] == row.parameter]
        plot.axvspan(row.low, row.high, color="0.6", **BAND)
        plot.axhline(allowed, color=MUTED, linestyle="--", linewidth=1)
        plot.plot(path["value"], path["rise"], marker="o", linewidth=1.2, color=BLUE)
        plot.set(xlabel=row.parameter, ylabel="rise in misfit", ylim=(-0.05 * allowed, 2.2 * allowed))
        canvas.heading(plot, f"{row.verdict}: {row.low:.3g} to {row.high:.3g}")
        margin = 0.3 * (row.high - row.low)
        left, right = plot.get_xlim()
        plot.set_xbound(max(row.low - margin, left), min(row.high + margin, right))


def _draw(plot: Plot, rows: pd.DataFrame, across: str, colour: str) -> None:
    band(plot, rows[across], Interval.in_table(rows, "fitted"), color=colour)
    plot.plot(rows[across], rows["cooperation"], "o", color="black", markersize=3)
    whole_ticks(plot.xaxis, 6)
