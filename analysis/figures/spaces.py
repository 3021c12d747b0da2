"""The figures of open-ended evolution."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes as Plot
from matplotlib.ticker import MaxNLocator

from ...core.axes import Axes, Panel
from ...core.figures.canvas import Canvas
from ...core.figures.marks import band, key_line, name_rows
from ...core.figures.planes import Plane, hatched
from ...core.figures.scales import Scale, whole_ticks
from ...core.figures.style import BLUE, MUTED, SEQUENTIAL, colour, line_style
from ...core.intervals import Interval
from ...core.wording import joined
from ..evolution.mixing import APART

_MOST_CELLS = 4
_MOST_RANGES_DRAWN = 4
_MOST_SPACES = 10
_WITHOUT_A_VALUE = -1  # below the scale of colours
_SHARES = (-0.02, 1.02)


class _Range(NamedTuple):
    space: str
    parameter: str
    low: float
    high: float


def history(runs: pd.DataFrame, course: pd.DataFrame, bins: pd.DataFrame, axes: Axes, canvas: Canvas) -> None:
    """The first run: its cooperation beside that of all runs, and its resident."""
    panels, omission = _some_cells(axes, runs[runs["run"] == 1])
    ranges = _ranges(bins)
    has_several = len({*runs["space"], *bins["space"]}) > 1
    is_a_line = len(ranges) == 1 and not has_several
    key = joined(
        omission,
        "The resident is the commonest type at each record.",
        "A row is blank while another space holds the population." if has_several else "",
    )
    stacks = canvas.stacks(len(panels), [1, 1.2], size=(5.6, 3.9), title="The history of a run", key=key)
    courses = dict(axes.groups(course))
    for (rates, resident), (title, rows) in zip(stacks, panels, strict=True):
        edges = np.append(0, rows["mutant"])
        mean = Interval.in_table(courses[title], "cooperation", "cooperation_")
        band(rates, edges[1:], mean, color=MUTED, linewidth=0.9)
        rates.stairs(rows["cooperation"], edges, baseline=None, color=BLUE, linewidth=1, zorder=3)
        rates.set(ylabel="cooperation", ylim=_SHARES, xlim=(0, edges[-1]))
        rates.tick_params(labelbottom=not canvas.shows(resident))
        canvas.heading(canvas.first_shown([rates, resident]), title)
        resident.sharex(rates)
        if is_a_line:
            [only] = ranges
            resident.stairs(rows[f"{only.parameter}_now"], edges, baseline=None, color=BLUE, linewidth=1)
            margin = (only.high - only.low) / 50
            resident.set(ylabel=canvas.name(only.parameter), ylim=(only.low - margin, only.high + margin))
        else:
            mesh = _resident_strips(canvas, resident, rows, edges, ranges, runs["space"].unique())
        resident.set_xlabel("mutants")
        whole_ticks(resident.xaxis)
    if ranges and not is_a_line:
        residents = [resident for _, resident in stacks]
        bar = canvas.colour_bar(mesh, "the resident's value in its range", residents, ticks=[0, 1])
        bar.set_ticklabels(["low", "high"])
    canvas.legend([key_line("run 1", color=BLUE), key_line("mean of all runs", color=MUTED)])


def _resident_strips(
    canvas: Canvas, plot: Plot, rows: pd.DataFrame, edges: np.ndarray, ranges: list[_Range], spaces: Any
) -> Any:
    """A row for each range, and one for each space that has none."""
    strips = []
    names = []
    ranged = {each.space for each in ranges}
    for each in ranges:
        values = rows[f"{each.parameter}_now"].where(rows["space"] == each.space)
        strips.append(((values - each.low) / (each.high - each.low)).clip(0, 1))
        parameter = canvas.name(each.parameter, 24)
        names.append(f"{_name(canvas, each.space, 16)}: {parameter}" if len(ranged) > 1 else parameter)
    for space in (each for each in spaces if each not in ranged):
        strips.append(np.where(rows["space"] == space, _WITHOUT_A_VALUE, np.nan))
        names.append(canvas.name(space, 24))
    places = np.arange(len(strips) + 1) - 0.5
    colours = colormaps[SEQUENTIAL].with_extremes(under=MUTED)
    mesh = plot.pcolormesh(edges, places, np.array(strips), cmap=colours, vmin=0, vmax=1, rasterized=True)
    name_rows(canvas, plot, names)
    return mesh


def distribution(spaces: pd.DataFrame, bins: pd.DataFrame, axes: Axes, canvas: Canvas) -> None:
    """Each space's share, and where in its ranges the time is spent. Ranges that are alike share a plot."""
    panels, omission = _some_cells(axes, spaces)
    shares = spaces.groupby("space", sort=False)["share"].mean()
    groups: dict[_Range, list[str]] = {}
    for each in _ranges(bins):
        groups.setdefault(each._replace(parameter=""), []).append(each.parameter)
    largest = sorted(groups, key=lambda group: -shares[group.space])[:_MOST_RANGES_DRAWN]
    drawn = {group: names for group, names in groups.items() if group in largest}
    has_bars = len(shares) > 1 or not drawn
    key = joined(
        omission,
        _some_spaces(spaces),
        "Heights are shares of all the time in the second halves of the runs." if drawn else "",
        f"These are {len(drawn)} of the {len(groups)} ranges." if len(groups) > len(drawn) else "",
    )
    count = len(drawn) + 1 if has_bars else len(drawn)
    size = (max(3.1 * count, 5.4), 2.6)
    stacks = canvas.stacks(
        len(panels), [1] * count, size=size, title="Where the population stays", key=key, side_by_side=True
    )
    bins_by_title = dict(axes.groups(bins))
    for plots, (title, rows) in zip(stacks, panels, strict=True):
        canvas.heading(canvas.first_shown(plots), title)
        if has_bars:
            _share_bars(canvas, plots[0], rows)
        for plot, (group, names) in zip(plots[1:] if has_bars else plots, drawn.items(), strict=True):
            own = bins_by_title[title]
            _histograms(canvas, plot, own[own["space"] == group.space], names)


def _share_bars(canvas: Canvas, plot: Plot, rows: pd.DataFrame) -> None:
    rows = rows[rows.index.isin(rows["share"].nlargest(_MOST_SPACES).index)]
    places = np.arange(len(rows))
    plot.barh(places, rows["share"], color=BLUE, height=0.6)
    plot.hlines(places, rows["low"], rows["high"], color="black", linewidth=1)
    name_rows(canvas, plot, [canvas.name(name, 24) for name in rows["space"]])
    plot.set(xlabel="share of the time", xlim=(0, 1))


def _histograms(canvas: Canvas, plot: Plot, bins: pd.DataFrame, names: list[str]) -> None:
    for index, name in enumerate(names):
        rows = bins[bins["parameter"] == name]
        is_whole = rows["to"].iloc[0] < rows["from"].iloc[1]
        if is_whole:
            edges = np.append(rows["from"] - 0.5, rows["to"].iloc[-1] + 0.5)
        else:
            edges = np.append(rows["from"], rows["to"].iloc[-1])
        plot.stairs(rows["share"], edges, fill=len(names) == 1, color=colour(index), label=canvas.name(name))
        plot.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=bool(is_whole)))
    space = _name(canvas, bins["space"].iloc[0], 24)
    what = canvas.name(names[0]) if len(names) == 1 else "parameters"
    plot.set(xlabel=f"{what} of {space}", ylabel="share of the time", ylim=(0, None))
    if not bins["share"].any():
        plot.set_yticks([0])
        plot.text(0.5, 0.5, "never held", transform=plot.transAxes, ha="center", color=MUTED)
    elif len(names) > 1:
        plot.set_ylim(top=1.3 * plot.get_ylim()[1])  # room for the legend
        plot.legend(loc="upper center", ncols=3, columnspacing=0.8, handlelength=1)


def along_an_axis(population: pd.DataFrame, spaces: pd.DataFrame, axes: Axes, canvas: Canvas) -> None:
    [axis] = axes.varied
    panels = axes.panels(population)
    scale = Scale(axis)
    names = spaces.groupby("space", sort=False)["share"].mean().nlargest(_MOST_SPACES).index
    parts = [1, 1] if len(names) > 1 and canvas.has_room_for_two else [1]
    title = f"Cooperation against {axis.title}"
    key = _some_spaces(spaces) if len(parts) > 1 else ""
    stacks = canvas.stacks(len(panels), parts, size=(5.4, 1.2 + 1.9 * len(parts)), title=title, key=key)
    for plots, (heading, cells), (_, shares) in zip(stacks, panels, axes.panels(spaces), strict=True):
        places = scale.places(axis.of(cells))
        is_apart = (cells["mixing"] == APART).to_numpy()
        rate = Interval.in_table(cells, "cooperation", "cooperation_")
        band(plots[0], places, rate, color="black", marker="o")
        plots[0].plot(places[is_apart], rate.value[is_apart], "o", color="black", markerfacecolor="white")
        plots[0].set(ylabel="cooperation", ylim=_SHARES)
        canvas.heading(canvas.first_shown(plots), heading)
        for plot in plots[1:]:
            for index, name in enumerate(names):
                rows = shares[shares["space"] == name]
                band(plot, scale.places(axis.of(rows)), Interval.in_table(rows, "share"), **line_style(index))
            plot.set(ylabel="share of the time", ylim=_SHARES)
        for plot in plots:
            scale.mark(plot.xaxis, canvas.is_narrow, title=None if plot is plots[-1] else "")
    handles = []
    if len(parts) > 1:
        handles += [key_line(canvas.name(name), **line_style(index)) for index, name in enumerate(names)]
    if (population["mixing"] == APART).any():
        handles.append(
            key_line("runs have not met", color="black", marker="o", markerfacecolor="white", linewidth=0)
        )
    canvas.legend(handles)


def on_a_plane(population: pd.DataFrame, axes: Axes, canvas: Canvas) -> None:
    title = "Cooperation in the second halves of the runs"
    for plot, cells in canvas.headed(axes.panels(population), size=(5.4, 4), title=title):
        plane = Plane(canvas, plot, cells, *axes.varied)
        mesh = plane.values(cells["cooperation"], vmin=0, vmax=1)
        plane.hatch(cells["mixing"] == APART, facecolor="none")
    canvas.colour_bar(mesh, "cooperation")
    canvas.legend([hatched("runs have not met")] if (population["mixing"] == APART).any() else [])


def _some_cells(axes: Axes, table: pd.DataFrame) -> tuple[list[Panel], str]:
    """A few from the first to the last, and a sentence if that is not all."""
    cells = axes.groups(table)
    if len(cells) <= _MOST_CELLS:
        return cells, ""
    chosen = np.linspace(0, len(cells) - 1, _MOST_CELLS).round().astype(int)
    return [cells[place] for place in chosen], f"These are {_MOST_CELLS} of the {len(cells):,} cells."


def _some_spaces(spaces: pd.DataFrame) -> str:
    count = spaces["space"].nunique()
    return (
        f"Shares are drawn for the largest {_MOST_SPACES} of {count:,} spaces."
        if count > _MOST_SPACES
        else ""
    )


def _ranges(bins: pd.DataFrame) -> list[_Range]:
    groups = bins.groupby(["space", "parameter"], sort=False)
    return [_Range(space, name, rows["from"].min(), rows["to"].max()) for (space, name), rows in groups]


def _name(canvas: Canvas, space: str, most: int) -> str:
    """Its label without its ranges, which the plot shows."""
    name, _, parameters = space.rpartition(":")
    has_only_ranges = all(".." in each for each in parameters.split(","))
    return canvas.name(name if has_only_ranges and space not in canvas.look.labels else space, most)
