"""The figure of a population's runs."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection

from ...core.axes import Axes
from ...core.figures.canvas import Canvas
from ...core.figures.scales import whole_ticks
from .shares import add_names, colour_of, leading

_OTHERS = ""  # no strategy has this label


def trajectory_lines(table: pd.DataFrame, axes: Axes, runs: int, size: int, canvas: Canvas) -> None:
    """The first `runs` of a population of this size."""
    drawn = table[table["run"] <= runs]
    names = leading(drawn, "count")
    which = f"{runs} runs" if runs > 1 else "run"
    title = f"Players of each strategy in the first {which}"
    style: dict[str, Any] = {"linewidth": 0.9, "alpha": 1 if runs == 1 else 0.6}
    for plot, rows in canvas.headed(axes.panels(drawn), size=(5.2, 3.2), title=title, sharey=True):
        points = rows[["step", "count"]].to_numpy()
        lines: dict[str, list[np.ndarray]] = {_OTHERS: []} | {name: [] for name in names}
        for (name, _), places in rows.groupby(["strategy", "run"]).indices.items():
            lines[name if name in names else _OTHERS].append(points[places])
        for name, own in lines.items():
            plot.add_collection(LineCollection(own, color=colour_of(name, names), **style), autolim=False)
        plot.set(
            xlabel="step",
            ylabel="players",
            xlim=(0, max(rows["step"].max(), 1)),
            ylim=(-0.02 * size, 1.02 * size),
        )
        whole_ticks(plot.xaxis)
    add_names(canvas, names, drawn["strategy"].nunique())
