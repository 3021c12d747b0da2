"""The report's own figures: a claim's checks, and the stable range of s under other assumptions."""

import numpy as np
import pandas as pd

from ...core.axes import PARAMETER, Axis
from ...core.figures.canvas import Canvas
from ...core.figures.marks import name_rows
from ...core.figures.planes import Plane, hatched, swatch
from ...core.figures.style import BLUE, MUTED, VERMILION
from ...core.wording import percent
from ...strategies.games import parse_game
from ...strategies.specs import CLASSIC
from ..standings import INVADED, OPEN, RESISTS
from .verdicts import STABLE

_MARKS = {"holds": (BLUE, "o"), "fails": (VERMILION, "X"), "open": (MUTED, "s")}
_STANDINGS = {RESISTS: STABLE, INVADED: "0.88"}


def check_intervals(checks: pd.DataFrame, title: str, canvas: Canvas) -> None:
    panels = list(checks.groupby("conditions", sort=False))
    size = 6 if len(panels) > 1 else 8, 0.9 + 0.25 * max(len(own) for _, own in panels)
    key = (
        "Values with their intervals. Each must lie in the shaded range; "
        "a cross marks one that does not, and a square one that is undecided."
    )
    plots = canvas.panels(len(panels), size=size, title=f"Claim: {title}", key=key)
    ends = checks[["low", "high", "least", "most"]].to_numpy()
    first = ends[np.isfinite(ends)].min()
    last = ends[np.isfinite(ends)].max()
    margin = (last - first) / 10 or 0.1
    for plot, (conditions, own) in zip(plots, panels, strict=True):
        for place, check in enumerate(own.itertuples()):
            least = max(check.least, first - margin)
            most = min(check.most, last + margin)
            plot.barh(place, most - least, 0.7, least, color=STABLE, alpha=0.2)
            colour, marker = _MARKS[check.outcome]
            plot.plot([check.low, check.high], [place, place], color=colour)
            plot.plot(check.value, place, marker, color=colour, markersize=5)
        name_rows(canvas, plot, [canvas.name(each, 60) for each in own["quantity"]])
        plot.set_xlim(first - margin, last + margin)
        canvas.heading(plot, str(conditions))


def stable_range_panels(table: pd.DataFrame, game: str, canvas: Canvas) -> None:
    panels = list(table.groupby(["errors", "noise"], sort=False))
    title = "Where the Analog Learner resists the five classic mutants"
    key = f"The mutants are {', '.join(CLASSIC)}; {parse_game(game).description}."
    plots = canvas.panels(len(panels), size=(4.4, 2), title=title, key=key, columns=table["noise"].nunique())
    across = Axis("s", table["s"].unique().tolist(), PARAMETER)
    up = Axis("turns", table["turns"].unique().tolist())
    for plot, ((reading, noise), rows) in zip(plots, panels, strict=True):
        plane = Plane(canvas, plot, rows, across, up)
        plane.categories(rows["status"], _STANDINGS)
        plane.hatch(rows["status"] == OPEN)
        canvas.heading(plot, f"Own errors {reading}, {percent(noise)} error")
    canvas.legend([*(swatch(*each) for each in _STANDINGS.items()), hatched("undecided")])
