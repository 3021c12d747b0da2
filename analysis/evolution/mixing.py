"""Whether runs have forgotten their starts: the split R-hat of Gelman and Rubin."""

from collections.abc import Sequence

import numpy as np

MET, APART, UNTESTED = "met", "not met", "untested"

_MOST_DISAGREEMENT = 1.1
_FEWEST_BATCHES, _MOST_BATCHES = 4, 25  # in half of a series
_NEGLIGIBLE = 0.03  # a spread that counts as none, in a quantity from 0 to 1


def disagreement(series: Sequence[np.ndarray]) -> float:
    """For [run, window] quantities from 0 to 1: at most how many times as widely all runs spread as one alone.

    Each run is cut in two, so that a trend that all share counts too. NaN if there are too few windows.
    """
    half = series[0].shape[1] // 2
    if half < _FEWEST_BATCHES:
        return np.nan
    quantities = np.array(series)
    halves = np.concatenate([quantities[:, :, :half], quantities[:, :, -half:]], axis=1)
    parts = np.array_split(halves, min(half, _MOST_BATCHES), axis=2)
    batches = np.stack([part.mean(axis=2) for part in parts], axis=2)
    within = batches.var(axis=2, ddof=1).mean(axis=1) + _NEGLIGIBLE**2
    between = batches.mean(axis=2).var(axis=1, ddof=1)
    return float(np.sqrt((len(parts) - 1) / len(parts) + between / within).max().clip(1))


def verdict(disagreement: float, starts: int) -> str:
    """Runs from one start can agree because none of them has left it."""
    if disagreement > _MOST_DISAGREEMENT:
        return APART
    return MET if starts > 1 and not np.isnan(disagreement) else UNTESTED
