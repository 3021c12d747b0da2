"""Replies to a learner whose one number is continuous but stays within a range, as EWAN's does.

For an upper bound, the range is cut into cells, and within each the learner is taken to be wherever suits the reply
best. For a reply that comes near to that, the learner is rounded to a finite machine.
"""

import numpy as np

from ..chances import executions, move_chances
from ..conditions import Conditions
from ..rules import ROUNDS, Learner, Machine

MOST_KEPT = 0.9  # of its number in a round; if it keeps more, the errors of rounding add up
_CELLS = 8192
_ROUNDED_STATES = 256
_MOST_WIDENINGS = 5_000


def range_of(learner: Learner) -> tuple[float, float] | None:
    """One that its number never leaves, if there is one."""
    keep = np.array(learner.keep)
    add = np.array(learner.add)
    low = high = learner.start
    for _ in range(_MOST_WIDENINGS):
        reached = np.append(np.outer([low, high], keep) + add, [low, high])
        if reached.min() == low and reached.max() == high:
            return (low, high) if low < high else (low - 1, high + 1)
        low = reached.min()
        high = reached.max()
    return None


def rounded(learner: Learner, low: float, high: float) -> Machine:
    """Its states are named by the numbers that they stand for."""
    step = (high - low) / (_ROUNDED_STATES - 1)

    def after(number: float, round_: tuple[str, ...]) -> float:
        steps = round((learner.after(number, ROUNDS.index(round_), 0) - learner.start) / step)
        return learner.start + step * min(max(steps, -_ROUNDED_STATES), _ROUNDED_STATES)

    return Machine.define(start=learner.start, cooperate=learner.chance, after=after)


class CellProcess:
    """For backward induction. Its values are at least the true ones anywhere in each cell."""

    def __init__(
        self, learner: Learner, low: float, high: float, conditions: Conditions, payoffs: np.ndarray
    ) -> None:
        edges = np.linspace(low, high, _CELLS + 1)

        def cell_of(numbers: np.ndarray) -> np.ndarray:
            return np.clip(np.searchsorted(edges, numbers, "right") - 1, 0, _CELLS - 1)

        self.states = _CELLS
        self.start = int(cell_of(np.array(learner.start)))
        self.values = np.zeros(_CELLS)
        self.cost: float = 200 * _CELLS
        self._discount = conditions.discount
        # No map stretches a cell, so each lands on the cells in which its two edges do. [event, edge]
        self._landing = cell_of(np.outer(learner.keep, edges) + np.array(learner.add)[:, None])
        self._cooperation = np.array([learner.chance(each) for each in edges.tolist()])
        executes = executions(conditions.noise)
        by_moves = move_chances(conditions.noise, conditions.misperception).reshape(2, 2, 2, 8)
        # Both are by the reply's intention and the learner's.
        self._events = np.einsum("im,jrme->ije", executes, by_moves)
        self._payoffs = executes @ payoffs @ executes

    def go_back(self, defects: np.ndarray) -> None:
        for row in defects:
            at_edges = self.values[self._landing]
            later = np.maximum(at_edges[:, :-1], at_edges[:, 1:])
            worth = self._payoffs[:, :, None] + self._discount * (self._events @ later)
            if_it_defects = worth[:, 1]
            gain = worth[:, 0] - worth[:, 1]
            best = if_it_defects + np.maximum(gain * self._cooperation[:-1], gain * self._cooperation[1:])
            row[:] = best[1] >= best[0]
            self.values = best.max(axis=0)
