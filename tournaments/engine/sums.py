"""The one question that the engine answers: weighted sums of mean payoffs, such as a score or an advantage."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...core.intervals import Interval

SAMPLING_METHODS = "simulate", "python"
ROUGH = np.inf  # a tolerance: the first matches will do
SIGN_ONLY = np.inf  # a slack: stop as soon as the sign is known


@dataclass(frozen=True)
class Precision:
    method: str
    repetitions: int | None
    tolerance: float
    miss: float  # the chance that one interval misses
    seed: int
    is_approximate: bool = False
    together: int = 0  # if not 0, `miss` is for all sampled sums at once, with so many intervals for each
    in_step: bool = False  # whether all pairs of a cell play equally many matches, in batches

    @property
    def samples_all_pairs(self) -> bool:
        return self.method in SAMPLING_METHODS


class Rows(NamedTuple):
    """What is asked of each sum. Widths are in units of the tolerance."""

    cell: np.ndarray
    tolerance: np.ndarray  # the width at which sampling stops
    slack: (
        np.ndarray
    )  # if not 0, it may stop at this width, once the interval is narrower than its distance from 0
    wish: np.ndarray  # a finer width to aim for while matches are cheap


class Entries(NamedTuple):
    """Sum number `row` gains `weight` x payoff(`player`, `opponent`), two places in the lineup of its cell."""

    row: np.ndarray
    player: np.ndarray
    opponent: np.ndarray
    weight: np.ndarray


class Sums:
    """A question in the making:

        advantage = sums.new(cells)
        sums.add(advantage, mutant, resident)
        sums.add(advantage, resident, resident, weight=-1)

    Arguments broadcast, and the answer is indexed by what `new` returned.
    """

    def __init__(self) -> None:
        self.count = 0
        self._rows: list[Rows] = []
        self._entries: list[Entries] = []
        self.known: list[tuple[np.ndarray, Interval]] = []  # sums, and what they gain without any play
        # Given the intervals so far, the sums that have no slack, because a verdict that rests on them is open.
        self.still_open: Callable[[Interval], np.ndarray] | None = None
        self.is_delicate = False  # whether differences far below the tolerance matter, as in a population

    def new(
        self, cells: ArrayLike, tolerance: float = 1, slack: float = 0, wish: float | None = None
    ) -> np.ndarray:
        """An empty sum in each of these cells."""
        cells = np.asarray(cells, np.int32)
        widths = (np.float32(each) for each in (tolerance, slack, tolerance if wish is None else wish))
        self._rows.append(Rows(*_flat(cells, *widths)))
        self.count += cells.size
        return np.arange(self.count - cells.size, self.count, dtype=np.int32).reshape(cells.shape)

    def add(self, rows: np.ndarray, player: ArrayLike, opponent: ArrayLike, weight: ArrayLike = 1.0) -> None:
        places = np.asarray(player, np.int32), np.asarray(opponent, np.int32)
        self._entries.append(Entries(*_flat(rows, *places, np.asarray(weight, float))))

    def payoff(
        self, cells: ArrayLike, player: ArrayLike, opponent: ArrayLike, tolerance: float = 1
    ) -> np.ndarray:
        """Sums of one payoff each."""
        rows = self.new(np.broadcast_arrays(cells, player, opponent)[0], tolerance)
        self.add(rows, player, opponent)
        return rows

    @property
    def rows(self) -> Rows:
        return Rows(*_end_to_end(self._rows))

    @property
    def entries(self) -> Entries:
        return Entries(*_end_to_end(self._entries))


def _flat(*arrays: Any) -> list[np.ndarray]:
    return [each.ravel() for each in np.broadcast_arrays(*arrays)]


def _end_to_end(parts: list[Any]) -> list[np.ndarray]:
    return (
        list(parts[0])
        if len(parts) == 1
        else [np.concatenate(columns) for columns in zip(*parts, strict=True)]
    )
