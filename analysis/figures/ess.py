"""The figure of an ESS test."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.ticker import FixedLocator

from ...core.axes import Axes
from ...core.figures.canvas import Canvas
from ...core.figures.marks import key_line, name_rows, rule_rows
from ...core.figures.scales import signed
from ...core.figures.style import BLUE, GREEN, MUTED, VERMILION
from ...core.wording import joined
from ..contests import INVADES, NEUTRAL, REPELLED, UNBEATEN, UNDECIDED
from .verdicts import advantage_scale

_MARKS: dict[str, dict[str, Any]] = {
    INVADES: {"color": VERMILION, "marker": "^"},
    REPELLED: {"color": BLUE, "marker": "v"},
    NEUTRAL: {"color": "black", "marker": "."},
    UNDECIDED: {"color": MUTED, "marker": "x"},
    UNBEATEN: {"color": GREEN, "marker": "s"},
}
_SHOWN = 40


def advantage_intervals(contests: pd.DataFrame, axes: Axes, subject: str, canvas: Canvas) -> None:
    panels = axes.panels(contests)
    tried = len(panels[0].rows)
    shown = min(tried, canvas.rows_that_fit(_SHOWN))
    plots = canvas.headed(
        panels,
        size=(5.5 if len(panels) > 1 else 6.5, 1 + 0.2 * shown),
        title=f"Mutants among {canvas.name(subject)}",
        key=joined(
            f"The best {shown} of {tried:,} mutants." if shown < tried else "",
            "Advantages with their intervals, on a scale that is logarithmic away from 0.",
        ),
        sharex=True,
    )
    linear = 10 * advantage_scale(contests[["low", "high"]].to_numpy()).linthresh
    decades = linear * 10.0 ** np.arange(4)
    verdicts = set()
    for plot, rows in plots:
        # One that invades by the second condition has no more advantage than the neutral ones.
        rows = rows.assign(invades=rows["verdict"] == INVADES)
        best = rows.sort_values(["invades", "advantage"], ascending=False).iloc[:shown].reset_index()
        verdicts |= set(best["verdict"])
        plot.set_xscale("symlog", linthresh=linear, linscale=0.7)
        plot.axvline(0, color="black", linewidth=0.6)
        for verdict, own in best.groupby("verdict"):
            mark = _MARKS[str(verdict)]
            plot.hlines(own.index, own["low"], own["high"], color=mark["color"], linewidth=1.2)
            plot.plot(own["advantage"], own.index, linestyle="none", **mark)
        plot.xaxis.set_major_locator(FixedLocator([*-decades, 0, *decades]))
        plot.xaxis.set_major_formatter(signed)
        name_rows(canvas, plot, [canvas.name(spec, 44) for spec in best["mutant"]])
        plot.set_xlabel(
            "mutant's advantage" if shown == tried else f"advantage: the best {shown} of {tried:,}"
        )
        rule_rows(plot, shown)
    canvas.legend([key_line(each, **mark) for each, mark in _MARKS.items() if each in verdicts])
