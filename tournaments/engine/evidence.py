"""What the matches so far say of some sums: their intervals, and the bets that tighten them."""

import math

import numpy as np

from ...core.confidence import Wealth, bounded_mean, student
from ...core.intervals import Interval
from .moments import Moments, merge, no_moments

_FIRST_BET = 0.05  # of the wealth, before anything is known
_SHARE_OF_CHOSEN_BETS = 0.8  # of the chance to miss; the fixed ones guard against a poor choice
_AT_ONCE = 2**14


class Evidence:
    """For sums whose samples lie from `lowest` to `highest`. Bets are chosen only if several waves are expected."""

    def __init__(self, lowest: np.ndarray, highest: np.ndarray, chooses_bets: bool) -> None:
        self.lowest = lowest
        self.highest = highest
        self.moments = no_moments(len(lowest), 1)
        self._wealth = (Wealth(len(lowest)), Wealth(len(lowest))) if chooses_bets else None

    def add(self, rows: np.ndarray, wave: Moments, reach: np.ndarray) -> None:
        """Take in a wave of matches, with bets that earlier ones suggest for an interval of this `reach`."""
        if self._wealth:
            count, mean, variance = _scalars(self.moments, rows)
            new_count, new_mean, new_variance = _scalars(wave, slice(None))
            for wealth, bound in zip(self._wealth, (self.lowest[rows], self.highest[rows]), strict=True):
                bets = np.where(count > 0, Wealth.best_bets(abs(mean - bound), variance, reach), _FIRST_BET)
                wealth.add(rows, bets, new_count, abs(new_mean - bound), new_variance)
        merge(self.moments, rows, wave)

    def reach_after(self, rows: np.ndarray, count: int, miss: np.ndarray) -> np.ndarray:
        """About how far an interval will reach to either side after so many matches."""
        _, _, variance = _scalars(self.moments, rows)
        needed = np.log(2 / miss) / count
        return np.sqrt(2 * variance * needed) + needed * (self.highest - self.lowest)[rows] / 2

    def interval(self, rows: np.ndarray, miss: np.ndarray, is_approximate: bool, method: int) -> Interval:
        lowest = self.lowest[rows]
        highest = self.highest[rows]
        if not self._wealth or is_approximate:
            return mean_interval(_scalars(self.moments, rows), lowest, highest, miss, is_approximate, method)
        fixed_miss = miss * (1 - _SHARE_OF_CHOSEN_BETS)
        found = mean_interval(_scalars(self.moments, rows), lowest, highest, fixed_miss, False, method)
        above, below = (wealth.proven(rows, miss * _SHARE_OF_CHOSEN_BETS / 2) for wealth in self._wealth)
        found.low = np.minimum(np.maximum(found.low, lowest + above), found.value)
        found.high = np.maximum(np.minimum(found.high, highest - below), found.value)
        return found


def interval_of(
    moments: Moments, lowest: np.ndarray, highest: np.ndarray, miss: float, is_approximate: bool, method: int
) -> Interval:
    misses = np.full(len(lowest), miss)
    return mean_interval(_scalars(moments, slice(None)), lowest, highest, misses, is_approximate, method)


def mean_interval(
    scalars: tuple[np.ndarray, ...],
    lowest: np.ndarray,
    highest: np.ndarray,
    miss: np.ndarray,
    is_approximate: bool,
    method: int,
) -> Interval:
    count, mean, variance = scalars
    # One sample says nothing of the spread, so the largest possible is given.
    stderr = np.where(count > 1, np.sqrt(variance / np.maximum(count - 1, 1)), (highest - lowest) / 2)
    if is_approximate:
        reach = np.where(count > 1, student(np.maximum(count - 1, 1), 1 - miss) * stderr, np.inf)
        low = np.maximum(mean - reach, lowest)
        high = np.minimum(mean + reach, highest)
    else:
        low, high = np.empty((2, len(mean)))
        for start in range(0, len(mean), _AT_ONCE):
            part = slice(start, start + _AT_ONCE)
            arguments = (each[part] for each in (count, mean, variance, lowest, highest, miss))
            low[part], high[part] = bounded_mean(*arguments)
    return Interval(
        mean, np.minimum(low, mean), np.maximum(high, mean), stderr, count.astype(int), np.int8(method)
    )


def _scalars(moments: Moments, rows: np.ndarray | slice) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The count, the mean and the mean squared deviation."""
    count = moments.count[rows]
    return count, moments.mean[rows, 0], moments.squares[rows, 0, 0] / np.maximum(count, 1)


def count_sufficient_matches(value_range: float, tolerance: float, alpha: float) -> int:
    """Enough for an interval of width `tolerance`: Hoeffding's inequality, with room for the spread of bets."""
    return math.ceil(2 * math.log(100 / alpha) * (value_range / tolerance) ** 2) + 100
