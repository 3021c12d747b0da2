"""The pairwise invasibility plot: each value of a parameter as a mutant among each other."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...core.axes import Axes, Axis
from ...core.results import Drawing
from ...core.wording import joined, span
from ..contests import INVADES, REPELLED, UNDECIDED
from ..populations.grids import STRIDES
from ..standings import OPEN, RESISTS
from ..verdicts import Verdicts


class Invasibility(Verdicts, kind="invasibility"):
    """`details["destinations"]` lists where invasions by a neighbouring value lead.

    Payoffs are jagged in s, so that is worked out on the whole grid (`stride` 1) and on every coarser grid
    of each second or third value. A destination runs from `first` to `last` and is reached from `from_first`
    to `from_last`. It is `closed` if its outer neighbours are known to be repelled, which at an end of the grid
    they never are.
    """

    def lines(self) -> list[str]:
        [axis] = self.axes.varied
        lines = [
            f"{self.facts['subject']} against itself, at {len(axis.values)} values; no other mutant was tried."
        ]
        lines.append(joined(self.caption, self.advice))
        found = dict(self.panels("destinations"))
        for title, standing in self.panels("stability"):
            safe, left_open = (axis.of(standing[standing["status"] == status]) for status in (RESISTS, OPEN))
            lines += [
                "",
                title,
                f"  Resists every other value tried: {axis.stretches(safe) if len(safe) else 'none'}",
            ]
            if len(left_open):
                lines.append(
                    f"  None is known to invade, but some are undecided or neutral: {axis.stretches(left_open)}"
                )
            lines += _where_steps_lead(found.get(title), axis)
        return lines

    def shown(self) -> None:
        return None

    def drawings(self) -> dict[str, Drawing]:
        from ..figures.maps import invasibility_plots

        tables = self.table, self.details["stability"], self.details["destinations"]
        return {"invasibility": partial(invasibility_plots, *tables, self.axes, self.facts["subject"])}


class _Destination(NamedTuple):
    first: Any
    last: Any
    from_first: Any
    from_last: Any
    closed: bool


def destinations(contests: pd.DataFrame, axes: Axes) -> pd.DataFrame:
    [axis] = axes.varied
    values = np.array(axis.values)
    rows = []
    for _, cells in axes.panels(contests):
        verdicts = cells["verdict"].to_numpy().reshape(len(values), -1)
        panel = {other.name: other.of(cells).iloc[0] for other in axes.fixed}
        for stride in STRIDES:
            for offset in range(min(stride, len(values))):
                grid = slice(offset, None, stride)
                found = _destinations(verdicts[grid, grid], values[grid])
                rows += [panel | {"stride": stride, "offset": offset} | each._asdict() for each in found]
    return pd.DataFrame(
        rows, columns=[*(other.name for other in axes.fixed), "stride", "offset", *_Destination._fields]
    )


def _destinations(verdicts: np.ndarray, values: np.ndarray) -> Iterator[_Destination]:
    """Stretches of mutually invading neighbours that steps lead into and are not known to leave."""
    size = len(verdicts)
    # The verdict on a step up from each place, and on a step down. Nothing is known beyond the grid.
    up = np.append(verdicts.diagonal(1), UNDECIDED)
    down = np.append(UNDECIDED, verdicts.diagonal(-1))
    starts = [place for place in range(size) if not (place and up[place - 1] == down[place] == INVADES)]
    ends = [start - 1 for start in starts[1:]] + [size - 1]
    for first, last in zip(starts, ends, strict=True):
        if INVADES in (down[first], up[last]):
            continue
        from_first = first
        from_last = last
        while from_first > 0 and up[from_first - 1] == INVADES:
            from_first -= 1
        while from_last < size - 1 and down[from_last + 1] == INVADES:
            from_last += 1
        if from_last > from_first:
            closed = down[first] == up[last] == REPELLED
            yield _Destination(values[first], values[last], values[from_first], values[from_last], closed)


def _where_steps_lead(found: pd.DataFrame | None, axis: Axis) -> list[str]:
    if found is None or not (found["stride"] == 1).any():
        return ["  Steps to a neighbouring value are not known to lead anywhere."]
    lines = ["  Steps to a neighbouring value:"]
    coarser = found[found["stride"] > 1]
    for end in found[found["stride"] == 1].itertuples():
        start = f"from {axis.quantity} = {span(end.from_first, end.from_last)}"
        if end.first == axis.values[0] or end.last == axis.values[-1]:
            side = "lower" if end.first == axis.values[0] else "upper"
            lines.append(
                f"    {start} run to the {side} end of the range, and may leave it. Widen the range to see"
            )
            continue
        left_open = "" if end.closed else " (a further step is left open)"
        agreeing = f"also on {_grids_near(end, coarser, axis)} of {sum(STRIDES) - 1} coarser grids"
        lines.append(
            f"    {start} lead to {axis.quantity} = {span(end.first, end.last)}{left_open}; {agreeing}"
        )
    return lines


def _grids_near(end: Any, coarser: pd.DataFrame, axis: Axis) -> int:
    """On a coarser grid the same destination may move by up to one of that grid's steps."""
    first, last = np.searchsorted(axis.values, [end.first, end.last])
    firsts, lasts = (np.searchsorted(axis.values, coarser[name]) for name in ("first", "last"))
    is_near = (firsts <= last + coarser["stride"]) & (lasts >= first - coarser["stride"])
    return len(coarser[is_near].drop_duplicates(["stride", "offset"]))
