"""A resident's standings in words: where it resists, who invades elsewhere, and what a grid cannot show."""

import itertools
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..core.axes import Axes, Axis
from ..core.wording import counted, some_of, span
from .standings import INVADED, OPEN, RESISTS, Line, Standings, window_axis

NONE_TRIED = "at none of the values tried"
_HEADINGS = {RESISTS: "Resists all of these", INVADED: "Is invaded", OPEN: "Is left open"}
_MOST_LINES = 6
_MOST_STRETCHES = 12


def standings_in_words(contests: pd.DataFrame, axes: Axes, is_refined: bool) -> list[str]:
    """For one panel."""
    standings = Standings(contests, axes)
    lines = _over_a_plane(standings) if len(axes.varied) == 2 else _along_a_line(standings)
    return lines + _gaps(standings, is_refined)


def _along_a_line(standings: Standings) -> list[str]:
    [axis] = standings.axes.varied
    [line] = standings.lines()
    table = standings.table.iloc[line.cells]
    standing = table[["status", "by"]]
    starts_a_stretch = (standing != standing.shift()).any(axis=1)
    stretches = [rows for _, rows in table.groupby(starts_a_stretch.cumsum())]
    described = _stretches_in_words(stretches, axis, line)
    lines = []
    for status, heading in _HEADINGS.items():
        own = [
            words
            for rows, words in zip(stretches, described, strict=True)
            if rows["status"].iloc[0] == status
        ]
        if own or status != OPEN:
            lines.append(f"  {heading}:" if own else f"  {heading}: {NONE_TRIED}")
        lines += own[:_MOST_STRETCHES]
        if len(own) > _MOST_STRETCHES:
            lines.append(f"    and {counted(len(own) - _MOST_STRETCHES, 'more stretch', 'more stretches')}")
    return lines


def _stretches_in_words(stretches: list[pd.DataFrame], axis: Axis, line: Line) -> list[str]:
    """A line for each, in columns."""
    table = []
    for rows in stretches:
        resists = rows["status"].iloc[0] == RESISTS
        table.append(
            [
                _format_window(axis, line, axis.of(rows))
                if resists
                else axis.stretches(axis.of(rows), line.values),
                f"own payoff {_between(rows['payoff'], '.3g')}",
                f"cooperation {_between(rows['cooperation'], '.0%')}",
                "" if resists else rows["by"].iloc[0],
            ]
        )
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return [f"    {'  '.join(map(str.ljust, cells, widths, strict=True))}".rstrip() for cells in table]


def _over_a_plane(standings: Standings) -> list[str]:
    axes = standings.axes
    table = standings.table
    resisting = int((standings.status == RESISTS).sum())
    if resisting:
        lines = [
            f"  Resists all of these in {resisting:,} of {counted(len(table), 'cell')}:",
            *_windows(standings),
        ]
    else:
        lines = [f"  {_HEADINGS[RESISTS]}: {NONE_TRIED}"]
    cells_invaded = standings.invades.sum(axis=0)
    most_first = np.argsort(-cells_invaded, kind="stable")
    invaders = most_first[cells_invaded[most_first] > 0]
    for place in invaders[:_MOST_LINES]:
        region = axes.region(table[standings.invades[:, place]], len(table))
        lines.append(f"  {standings.mutants[place]} invades in {region}")
    if len(invaders) > _MOST_LINES:
        lines.append(f"  Others that invade: {some_of(standings.mutants[invaders[_MOST_LINES:]])}")
    if (left_open := standings.status == OPEN).any():
        lines.append(f"  Left open: {axes.region(table[left_open], len(table))}")
    return lines


class _Band(NamedTuple):
    """Neighbouring lines of a plane that have the same windows."""

    windows: str
    values: list[float]


def _windows(standings: Standings) -> list[str]:
    """Those of a few lines across the plane, among them the first and the last that have any."""
    along = window_axis(standings.axes)
    [across] = (axis for axis in standings.axes.varied if axis is not along)
    windows = {}
    for value, line in zip(across.of(standings.table).unique(), standings.lines(), strict=True):
        resisting = list(itertools.compress(line.values, standings.status[line.cells] == RESISTS))
        windows[value] = _format_window(along, line, resisting) if resisting else NONE_TRIED
    bands = [
        _Band(words, list(values))
        for words, values in itertools.groupby(sorted(windows), windows.__getitem__)
    ]

    with_window = [place for place, band in enumerate(bands) if band.windows != NONE_TRIED]
    spaced = np.linspace(with_window[0], with_window[-1], _MOST_LINES - 1).round().astype(int)
    shown = [bands[place] for place in sorted({0, *spaced, len(bands) - 1})]
    lines = [f"    {across.stretches(band.values)}: {band.windows}" for band in shown]
    if len(shown) < len(bands):
        lines.append('    The table "windows" has the lines between these.')
    return lines


def _format_window(axis: Axis, line: Line, resisting: Iterable[float]) -> str:
    """The end of a grid is not the end of a window, so values there are marked."""
    return axis.stretches(resisting, line.values, mark_endpoints=bool(axis.typed) and len(line.values) > 1)


def _gaps(standings: Standings, is_refined: bool) -> list[str]:
    along = window_axis(standings.axes)
    across = next((axis for axis in standings.axes.varied if axis is not along), None)
    table = standings.table
    gaps = []
    for line in standings.lines():
        where = f" at {across.words(across.of(table).iloc[line.cells[0]])}" if across else ""
        for step in filter(standings.may_hide_a_window, line.steps()):
            gaps.append(f"{along.text(step.low)} and {along.text(step.high)}{where}")
    if not gaps:
        return []
    mend = "Those gaps have been refined." if is_refined else "--refine looks there."
    return [
        f"  The invaders change, so a window may hide, between {along.quantity} = {some_of(gaps, 4)}. {mend}"
    ]


def _between(values: pd.Series, style: str) -> str:
    return span(values.min(), values.max(), lambda value: format(value, style))
