"""Invasion maps: along one quantity, over two, and of a parameter against itself."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes as Plot
from matplotlib.ticker import PercentFormatter

from ...core.axes import Axes, Axis
from ...core.figures.canvas import LINE, MOST_NAMED_ROWS, Canvas
from ...core.figures.marks import key_line, name_rows
from ...core.figures.planes import Plane, category_colours, hatched, swatch
from ...core.figures.scales import Scale
from ...core.figures.style import FAINT, MUTED
from ...core.inputs import InputError
from ..standings import INVADED, OPEN, RESISTS, Standings
from .verdicts import STABLE, Colouring, colouring_of, row_edges

_MOST_PARTED_ROWS = 40
_NO_INVADER = ""  # no strategy has this label
_PALE = 0.55  # the opacity of an invader's colour
_RING: dict[str, Any] = {
    "marker": "o",
    "color": "black",
    "markerfacecolor": "none",
    "markersize": 8,
    "linestyle": "none",
}
_SQUARE: dict[str, Any] = {"marker": "s", "color": STABLE, "markersize": 4, "linestyle": "none"}


def _role(contests: pd.DataFrame, role: str) -> pd.DataFrame:
    if "role" in contests:
        return contests[contests["role"] == role]
    return contests if role == "resident" else contests.iloc[:0]


def invasion_heatmaps(contests: pd.DataFrame, axes: Axes, subject: str, canvas: Canvas) -> None:
    """For each panel: its own cooperation, who invades it, and whom it invades."""
    axis = axes.varied[0] if axes.varied else axes[0]
    name = canvas.name(subject)
    colouring = colouring_of(contests)
    headings = {"resident": f"Does the row invade {name}?", "mutant": f"Does {name} invade the row?"}
    cells = len(contests.drop_duplicates([each.column(contests) for each in axes]))
    counts = {role: len(_role(contests, role)) // cells for role in headings}
    counts = {role: count for role, count in counts.items() if count}
    # The plot of its own cooperation and the headings take about as much as one more map.
    is_named = max(counts.values()) <= canvas.rows_that_fit(MOST_NAMED_ROWS, plots=len(counts) + 1)
    depths = {role: _depth(count) if is_named else 1.5 for role, count in counts.items()}
    panels = axes.panels(contests)
    stacks = canvas.stacks(
        len(panels),
        [0.55, *depths.values()],
        size=(5.5 if len(panels) > 1 else 7, 1.5 + sum(depths.values()) + 0.25 * len(depths)),
        title=f"Invasion map of {name}",
        key=f"{colouring.words} Green marks the values at which the resident resists every mutant shown.",
    )
    for (own, *maps), (title, rows) in zip(stacks, panels, strict=True):
        rows = rows.sort_values(axis.column(rows), kind="stable")
        scale = Scale(axis, axis.of(rows).tolist())
        _draw_standing(canvas, own, Standings(_role(rows, "resident"), axes), scale)
        canvas.heading(own, title)
        for plot, role in zip(maps, depths, strict=True):
            _draw_role(canvas, plot, _role(rows, role), role, scale, colouring, is_named)
            plot.set_title(headings[role], size="small", pad=2)
        for plot in (own, *maps):
            scale.mark(plot.xaxis, canvas.is_narrow, title=None if plot is maps[-1] else "")
            plot.set_xlim(scale.edges[0], scale.edges[-1])
            plot.tick_params(axis="x", which="both", labelbottom=plot is maps[-1], bottom=plot is maps[-1])
    colouring.add_key(canvas, swatch("resists all", (STABLE, 0.45)))


def _depth(rows: int) -> float:
    """Inches for a map of so many named rows. They draw closer as they become more."""
    return float(np.clip(4 / rows, LINE, 0.18)) * max(rows, 3)


def _draw_standing(canvas: Canvas, plot: Plot, standings: Standings, scale: Scale) -> None:
    """The resident's own cooperation, over bands where it resists every mutant."""
    edges = scale.edges
    resists = standings.status == RESISTS
    stretches = list(zip(edges[:-1][resists], np.diff(edges)[resists], strict=True))
    plot.broken_barh(stretches, (-0.05, 1.1), color=STABLE, alpha=0.45, linewidth=0)
    cooperation = standings.table["cooperation"]
    plot.plot(scale.places(scale.values), cooperation, color=MUTED, linewidth=1, marker="o", markersize=1.5)
    plot.set(ylim=(-0.05, 1.05), yticks=[0, 1], yticklabels=["0", "100%"])
    plot.set_ylabel("own C" if canvas.is_narrow else "own\ncooperation", size="small")


def _draw_role(
    canvas: Canvas,
    plot: Plot,
    rows: pd.DataFrame,
    role: str,
    scale: Scale,
    colouring: Colouring,
    is_named: bool,
) -> None:
    count = len(rows) // len(scale.values)
    colouring.draw(plot, rows, scale.edges, row_edges(count), scale.places(scale.values))
    others = rows["mutant" if role == "resident" else "resident"].iloc[:count]
    if is_named:
        name_rows(canvas, plot, [canvas.name(each) for each in others])
    else:
        plot.set(ylim=(count - 0.5, -0.5), ylabel=f"all {count:,} in the table", yticks=[])
    if count <= _MOST_PARTED_ROWS:
        plot.hlines(np.arange(1, count) - 0.5, *scale.edges[[0, -1]], color="white", linewidth=1)


def phase_diagram(contests: pd.DataFrame, axes: Axes, subject: str, canvas: Canvas) -> None:
    """Where the resident resists all, who invades it elsewhere, and beside that its own cooperation."""
    name = canvas.name(subject)
    panels = [(title, Standings(rows, axes)) for title, rows in axes.panels(_role(contests, "resident"))]
    with_cooperation = contests["resident_cooperation"].notna().any()
    stacks = canvas.stacks(
        len(panels),
        [1, 1] if with_cooperation else [1],
        size=(9.6 if with_cooperation else 5.4, 3.9),
        title=f"Where {name} resists invasion",
        key="Where several mutants invade, the colour is that of the one with the largest advantage.",
        side_by_side=with_cooperation,
    )
    invaders = [np.where(each.status == INVADED, each.strongest_invader, np.nan) for _, each in panels]
    found = pd.Series(np.concatenate(invaders)).dropna()
    in_order = found.sort_values(key=lambda names: names.map(list(panels[0][1].mutants).index), kind="stable")
    colours = category_colours(in_order, taken=[STABLE])
    others = {each: FAINT for each in found.unique() if each not in colours}
    tints = {_NO_INVADER: STABLE} | {label: (each, _PALE) for label, each in (colours | others).items()}
    for (verdicts, *beside), (title, standings), invader in zip(stacks, panels, invaders, strict=True):
        table = standings.table
        plane = Plane(canvas, verdicts, table, *axes.varied)
        plane.categories(np.where(standings.status == RESISTS, _NO_INVADER, invader), tints)
        plane.hatch(standings.status == OPEN)
        canvas.heading(canvas.first_shown([verdicts, *beside]), title)
        for plot in beside:
            mesh = Plane(canvas, plot, table, *axes.varied).values(table["cooperation"], vmin=0, vmax=1)
            canvas.colour_bar(mesh, "its own cooperation", [plot], format=PercentFormatter(1))
    handles = [swatch("resists all", STABLE)]
    handles += [swatch(f"{canvas.name(label)} invades", (each, _PALE)) for label, each in colours.items()]
    if others:
        handles.append(swatch("another invades", (FAINT, _PALE)))
    if any((each.status == OPEN).any() for _, each in panels):
        handles.append(hatched("undecided or neutral"))
    if any(canvas.shows(verdicts) for verdicts, *_ in stacks):
        canvas.legend(handles)


def invasibility_plots(
    contests: pd.DataFrame,
    stability: pd.DataFrame,
    destinations: pd.DataFrame,
    axes: Axes,
    subject: str,
    canvas: Canvas,
) -> None:
    if not axes.varied:
        raise InputError("This figure sets values against each other. Choose at least two.")
    [axis] = axes.varied
    scale = Scale(axis)
    # Choosing values narrows only the residents.
    is_chosen = contests[f"mutant_{axis.column(contests)}"].isin(axis.values)
    contests = contests[is_chosen]
    panels = axes.panels(contests)
    colouring = colouring_of(contests)
    ends = dict(axes.panels(destinations))
    plots = canvas.panels(
        len(panels),
        size=(5, 4.2) if len(panels) > 1 else (6.4, 5.2),
        title=f"Invasibility of {canvas.name(subject)}",
        key=f"{colouring.words} Rings show where invasions by a neighbouring value lead, inside the range.",
    )
    for plot, (title, rows), (_, standing) in zip(plots, panels, axes.panels(stability), strict=True):
        colouring.draw(plot, rows, scale.edges, scale.edges)
        safe = scale.places(axis.of(standing[standing["status"] == RESISTS]))
        plot.plot(safe, safe, **_SQUARE)
        reached = scale.places(_inner_destinations(ends.get(title, destinations.iloc[:0]), axis))
        plot.plot(reached, reached, **_RING)
        scale.mark(plot.xaxis, canvas.is_narrow, f"resident's {axis.quantity}")
        scale.mark(plot.yaxis, canvas.is_narrow, f"mutant's {axis.quantity}")
        plot.set(xlim=scale.edges[[0, -1]], ylim=scale.edges[[0, -1]])
        canvas.heading(plot, title)
    colouring.add_key(canvas, key_line("steps lead here", **_RING), key_line("resists all", **_SQUARE))


def _inner_destinations(found: pd.DataFrame, axis: Axis) -> list[Any]:
    is_inside = (found["first"] > min(axis.values)) & (found["last"] < max(axis.values))
    inner = found[is_inside & (found["stride"] == 1)]
    return [value for value in axis.values if ((inner["first"] <= value) & (value <= inner["last"])).any()]
