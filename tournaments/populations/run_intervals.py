"""Intervals from simulated runs."""

import numpy as np

from ...core.confidence import Coverage, student, with_rare_runs
from ...core.intervals import Interval


def margin_of_mean(values: np.ndarray, confidence: float) -> np.ndarray:
    """Half of Student's interval for the mean over runs, which are the first axis. One run bounds nothing."""
    if len(values) < 2:
        return np.full(values.shape[1:], np.inf)
    return student(len(values) - 1, confidence) * values.std(axis=0, ddof=1) / np.sqrt(len(values))


def margin_of_payoffs(results: np.ndarray, confidence: float) -> np.ndarray:
    """The same for how far results on plausible matrices stray from that on the estimate, which is first."""
    if len(results) < 2:
        return np.zeros(results.shape[1:])
    return student(len(results) - 1, confidence) * np.sqrt(((results[1:] - results[0]) ** 2).mean(axis=0))


def share_interval(shares: np.ndarray, coverage: Coverage) -> Interval:
    """The mean of [matrix, run, ...] shares on the estimate, and its low and high ends."""
    means = shares.mean(axis=1)
    confidence = coverage.confidence
    margin = np.hypot(margin_of_mean(shares[0], confidence), margin_of_payoffs(means, confidence))
    return with_rare_runs(means[0], margin, coverage.unseen_share(shares.shape[1]), 0, 1)


def value_interval(shares: np.ndarray, values: np.ndarray, coverage: Coverage) -> Interval:
    """The same for the mean of rising `values` among their holders, from the [matrix, run, value] shares.

    It is a ratio of two means over runs, so a run counts for as much as it has holders.
    """
    holders = shares.sum(axis=2)
    totals = shares @ values
    means = totals.sum(axis=1) / holders.sum(axis=1)
    usual_holders = holders[0].mean()
    influences = (totals[0] - means[0] * holders[0]) / usual_holders
    margin = np.hypot(
        margin_of_mean(influences, coverage.confidence), margin_of_payoffs(means, coverage.confidence)
    )
    # In the runs that were not seen, every player may be a holder.
    unseen_runs = coverage.unseen_share(shares.shape[1])
    unseen_holders = unseen_runs / (unseen_runs + (1 - unseen_runs) * usual_holders)
    return with_rare_runs(means[0], margin, unseen_holders, values[0], values[-1])
