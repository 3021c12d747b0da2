"""Looking between the values of a grid, where the standing or the invaders change."""

import itertools
import math
from collections.abc import Callable, Iterator
from typing import Annotated, Any

import numpy as np
import pandas as pd

from ..core import limits
from ..core.axes import Axis
from ..core.inputs import tidy
from ..core.kinds import Flag
from ..core.options import Option
from ..tournaments.sources import Cell
from .standings import Standings, has_room, window_axis

Refine = Annotated[
    bool,
    Option(
        Flag(),
        "Look between neighbouring values whose standing or invaders differ, down to a tenth of their gap.",
    ),
]

_ROUNDS = 5
_SHARE_OF_THE_GRID = 0.5  # of the chance to miss; the rounds of refining share the rest
_SEED_STEP = 0x9E3779B97F4A7C15  # so large that no user's next seed is one of ours
_FINEST = 0.1  # of a gap of the grid


def judged_map(source: Any, judge: Callable[[Any, float], pd.DataFrame], refine: bool) -> pd.DataFrame:
    """The contests that `judge` gives for the source's cells, and with `refine` for further ones between them."""
    if not refine:
        return judge(source, 1)
    table = judge(source, _SHARE_OF_THE_GRID)
    for number in range(1, _ROUNDS + 1):
        as_resident = table[table["role"] == "resident"] if "role" in table else table
        cells = list(_new_cells(Standings(as_resident, source.axes)))
        if not cells:
            break
        # Earlier samples chose these cells, so only fresh ones can judge them fairly.
        seed = (source.seed + number * _SEED_STEP) % limits.SEED
        table = pd.concat(
            [table, judge(source.at(cells, seed), (1 - _SHARE_OF_THE_GRID) / _ROUNDS)], ignore_index=True
        )
    varied = [axis.of(table) for axis in reversed(source.axes.varied)]
    return table.iloc[np.lexsort([*varied, source.axes.panel_numbers(table)])].reset_index(drop=True)


def _new_cells(standings: Standings) -> Iterator[Cell]:
    along = window_axis(standings.axes)
    table = standings.table
    others = {axis: axis.of(table).tolist() for axis in standings.axes if axis is not along}
    for line in standings.lines():
        place = {axis: axis.value(values[line.cells[0]]) for axis, values in others.items()}
        for step in line.steps():
            is_wide = step.high - step.low > 1.001 * _FINEST * _gap_around(along, step.low)
            if standings.changes_over(step) and has_room(along, step) and is_wide:
                yield place | {along: _between(along, step.low, step.high)}


def _gap_around(axis: Axis, value: float) -> float:
    place = int(np.searchsorted(axis.values, value, "right"))
    return axis.values[place] - axis.values[place - 1]


def _between(axis: Axis, low: float, high: float) -> Any:
    """The roundest number near the middle."""
    middle = (low + high) / 2
    gap = high - low
    if axis.is_whole:
        return int(middle)
    candidates = (tidy(round(middle, decimals)) for decimals in itertools.count(-math.ceil(math.log10(gap))))
    return next(each for each in candidates if abs(each - middle) <= 0.2 * gap)
