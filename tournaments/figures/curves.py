"""The figure of how learning goes."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes as Plot
from matplotlib.colors import LogNorm
from matplotlib.ticker import PercentFormatter

from ...core.axes import Axes
from ...core.figures.canvas import Canvas
from ...core.figures.marks import band, key_line
from ...core.figures.scales import plain_log_ticks, whole_ticks
from ...core.figures.style import BLUE, FAINT, GREEN, ORANGE, PINK, VERMILION
from ...core.intervals import Interval

_OUTCOMES = {"cc": GREEN, "cd": PINK, "dc": ORANGE, "dd": VERMILION}
_SIDES = BLUE, "black"
_FEWEST_FOR_A_LOG_SCALE = 1000


def learning(
    table: pd.DataFrame, matches: pd.DataFrame, axes: Axes, sides: Sequence[str], step: float, canvas: Canvas
) -> None:
    """Outcomes and payoffs by round, and the mean payoffs of whole matches, in bins of this `step`."""
    panels = axes.panels(table)
    names = [canvas.name(side) for side in sides]
    key = "Outcomes have the first side's move first. Payoffs against each other are means of whole matches."
    stacks = canvas.stacks(
        len(panels), [1, 1, 1], size=(10.5, 3), title=" against ".join(names), key=key, side_by_side=True
    )
    scale = LogNorm(min(matches["share"].min(), 0.1), 1)
    for (outcomes, payoffs, whole), (heading, rows), (_, ends) in zip(
        stacks, panels, axes.panels(matches), strict=True
    ):
        _draw_outcomes(outcomes, rows)
        _draw_payoffs(payoffs, rows)
        mesh = whole.pcolormesh(*_binned(ends, step), cmap="viridis_r", norm=scale, rasterized=True)
        whole.axline((ends["payoff"].iloc[0],) * 2, slope=1, color=FAINT, linewidth=0.6, zorder=0)
        whole.set(xlabel=f"payoff of {names[0]}", ylabel=f"payoff of {names[1]}")
        canvas.colour_bar(mesh, "share of matches", [whole], format=lambda share, _: f"{100 * share:g}%")
        canvas.heading(canvas.first_shown([outcomes, payoffs, whole]), heading)
    handles = []
    if any(canvas.shows(outcomes) for outcomes, _, _ in stacks):
        handles += [key_line(name.upper(), color=colour) for name, colour in _OUTCOMES.items()]
    if any(canvas.shows(payoffs) for _, payoffs, _ in stacks):
        handles += [key_line(name, color=colour) for name, colour in zip(names, _SIDES, strict=True)]
    canvas.legend(handles)


def _draw_outcomes(plot: Plot, rows: pd.DataFrame) -> None:
    for name, colour in _OUTCOMES.items():
        band(plot, rows["round"], Interval.in_table(rows, name, f"{name}_"), color=colour)
    plot.set(ylabel="share of matches", ylim=(-0.02, 1.02))
    plot.yaxis.set_major_formatter(PercentFormatter(1))
    _mark_rounds(plot, rows["round"].max())


def _draw_payoffs(plot: Plot, rows: pd.DataFrame) -> None:
    own = Interval.in_table(rows, "payoff")
    other = Interval.in_table(rows, "opponent_payoff", "opponent_payoff_")
    for payoff, colour in zip((own, other), _SIDES, strict=True):
        band(plot, rows["round"], payoff, color=colour)
    plot.set_ylabel("mean payoff")
    _mark_rounds(plot, rows["round"].max())


def _mark_rounds(plot: Plot, last: int) -> None:
    plot.set(xlabel="round")
    if last >= _FEWEST_FOR_A_LOG_SCALE:
        plot.set_xscale("log")
        plain_log_ticks(plot.xaxis)
    else:
        whole_ticks(plot.xaxis, 5)


def _binned(matches: pd.DataFrame, step: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The same edges for both sides, a little beyond all matches, and the [other, own] shares."""
    both = matches[["payoff", "opponent_payoff"]].to_numpy()
    edges = np.arange(both.min() - 2.5 * step, both.max() + 3 * step, step)
    shares, *_ = np.histogram2d(both[:, 1], both[:, 0], [edges, edges], weights=matches["share"])
    return edges, edges, np.where(shares > 0, shares, np.nan)
