"""Formulas for the ends of confidence intervals. scipy is imported late, as quick commands do without."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .intervals import Interval

# Each bet takes a part of the chance to miss. Bold ones suit small samples and small variances.
_BETS = np.array([0.9, *(0.6 * 0.5 ** np.arange(18))])[:, None]
_PARTS = 1 / (np.arange(len(_BETS))[:, None] + 3.0) ** 2
_PARTS /= _PARTS.sum()
_CURVATURE = -np.log1p(-_BETS) - _BETS


def bounded_mean(
    count: ArrayLike,
    mean: ArrayLike,
    variance: ArrayLike,
    lowest: ArrayLike,
    highest: ArrayLike,
    miss: ArrayLike,
) -> tuple[np.ndarray, np.ndarray]:
    """Low and high ends, which the true mean ever leaves with chance at most `miss`, at any sample size.

    Each argument is a number or a vector. `variance` is the mean squared deviation of the samples.

    To test whether the mean is m, bet a fixed share f of one's wealth on each sample X, at odds that are fair
    if it is: wealth is multiplied by 1 + f (X - m) / (m - lowest). By Ville's inequality a fair game ever
    multiplies wealth by 1/p with chance at most p, so every m at which it has is ruled out, whenever one
    chooses to stop. The inequality log(1 + f x) >= f x + (f + log(1 - f)) x^2 for x >= -1 bounds the wealth
    from the mean and variance alone, and makes the end of the interval the root of a quadratic. Nothing is
    assumed about the distribution, so outcomes too rare to have been seen are allowed for.
    """
    needed = np.log(2 / (np.asarray(miss) * _PARTS)) / count

    def proven(gap: np.ndarray) -> np.ndarray:
        """How much of the gap from a bound to the sample mean the true mean surely keeps."""
        square = _BETS + _CURVATURE + needed
        discriminant = gap**2 * (_BETS**2 - 4 * _CURVATURE * needed) - 4 * square * _CURVATURE * variance
        root = ((_BETS + 2 * _CURVATURE) * gap + np.sqrt(np.maximum(discriminant, 0))) / (2 * square)
        return np.where(discriminant > 0, root, 0).max(axis=0)

    low = np.add(lowest, proven(np.subtract(mean, lowest)))
    return low, np.subtract(highest, proven(np.subtract(highest, mean)))


class Wealth:
    """The same game for several means, with a bet for each wave of samples that earlier waves have suggested.

    A bet that depends only on the past leaves the game fair, so one well-chosen bet can replace a spread of them.
    Samples are given as their distances from the bound. By the same inequality, a mean at the distance g is
    ruled out if `linear` g - (`square` + log(1 / miss)) g^2 - `constant` >= 0.
    """

    def __init__(self, count: int) -> None:
        self.square, self.linear, self.constant = np.zeros((3, count))

    @staticmethod
    def best_bets(gap: np.ndarray, variance: np.ndarray, reach: np.ndarray) -> np.ndarray:
        """Those that soonest rule out a mean that is `reach` nearer to the bound than the samples' own `gap`."""
        reach = np.minimum(reach, gap / 2)
        gain = reach * (gap - reach)
        return np.minimum(gain / np.maximum(variance + reach * gap, 1e-300), _BETS.max())

    def add(
        self, rows: np.ndarray, bets: np.ndarray, count: np.ndarray, gap: np.ndarray, variance: np.ndarray
    ) -> None:
        curvature = -np.log1p(-bets) - bets
        self.square[rows] += count * (bets + curvature)
        self.linear[rows] += count * (bets + 2 * curvature) * gap
        self.constant[rows] += count * curvature * (variance + gap**2)

    def proven(self, rows: np.ndarray, miss: np.ndarray) -> np.ndarray:
        """A distance from the bound that the true mean has, but for this chance."""
        square = self.square[rows] - np.log(miss)
        linear = self.linear[rows]
        discriminant = linear**2 - 4 * square * self.constant[rows]
        return np.where(discriminant > 0, linear + np.sqrt(np.maximum(discriminant, 0)), 0) / (2 * square)


def student(freedom: ArrayLike, confidence: Any) -> Any:
    """How many standard errors Student's interval reaches to either side."""
    from scipy.special import stdtrit

    return -stdtrit(freedom, (1 - confidence) / 2)


def clopper_pearson(
    successes: ArrayLike, unfinished: ArrayLike, trials: int, confidence: float
) -> tuple[np.ndarray, np.ndarray]:
    """The ends for a chance, wide enough for every unfinished trial to end either way."""
    from scipy.special import betaincinv

    tail = (1 - confidence) / 2

    def lowest(count: np.ndarray) -> np.ndarray:
        return np.where(count, betaincinv(np.maximum(count, 1), trials - count + 1, tail), 0)

    return lowest(np.asarray(successes)), 1 - lowest(trials - np.add(successes, unfinished))


class Coverage(NamedTuple):
    """What is asked of an interval from independent runs. An approximate one is Student's, as it stands."""

    confidence: float
    is_approximate: bool = False

    def unseen_share(self, runs: ArrayLike) -> Any:
        """How common an outcome can be that none of so many runs had: Clopper and Pearson's end for no success."""
        share = -np.expm1(np.log((1 - self.confidence) / 2) / np.asarray(runs))
        return 0 * share if self.is_approximate else share

    def among(self, count: int) -> Coverage:
        """For each of so many that are to hold together."""
        return self._replace(confidence=1 - (1 - self.confidence) / count)


def with_rare_runs(
    mean: np.ndarray, margin: ArrayLike, unseen: float | np.ndarray, lowest: ArrayLike, highest: ArrayLike
) -> Interval:
    """The interval of a mean over runs: Student's `margin`, widened for outcomes that the runs had too seldom.

    Student's interval takes the variance from the sample, and a sample that is short of a rare outcome has too
    small a mean and too small a variance together. So, as in Wilson's interval, each end is judged by the
    variance that it would imply. If the mean is higher by r because of runs at a bound that is d away, the
    variance is higher by up to r d, and the end solves r^2 = margin^2 + r d t^2 / runs. Here `unseen` stands for
    t^2 / runs. It is about as large, and makes the end exact where all runs agree.
    """

    def reach(distance: np.ndarray) -> np.ndarray:
        pull = unseen * distance / 2
        return pull + np.hypot(margin, pull)

    low = np.maximum(mean - reach(mean - lowest), lowest)
    high = np.minimum(mean + reach(highest - mean), highest)
    # Rounding can put a mean just past a bound.
    return Interval(mean, np.minimum(low, mean), np.maximum(high, mean))
