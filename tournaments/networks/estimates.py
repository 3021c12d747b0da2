"""Intervals from independent groups of runs. Agents within a run are never taken to be independent."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ...core.confidence import Coverage, student, with_rare_runs
from ...core.intervals import Interval
from ...core.work import State


class Estimate(NamedTuple):
    """Values and their standard errors, which are 0 if there was only one group."""

    value: np.ndarray
    stderr: np.ndarray
    freedom: int

    def interval(self, confidence: float, unseen: Any, lowest: Any, highest: Any) -> Interval:
        """Student's interval, widened for an `unseen` share of rare runs, within what is possible."""
        margin = student(self.freedom, confidence) * self.stderr if self.freedom else np.inf
        return with_rare_runs(self.value, margin, unseen, lowest, highest)


def jackknife(statistic: Callable[[State], np.ndarray], groups: State) -> Estimate:
    """A statistic of the sums over all groups, with its error from leaving out each group in turn.

    `statistic` gets sums, and returns values, with a first axis along which it must treat each row alone.
    """
    totals = {name: rows.sum(axis=0, keepdims=True) for name, rows in groups.items()}
    [value] = statistic(totals)
    count = len(next(iter(groups.values())))
    if count == 1:
        return Estimate(value, np.zeros_like(value), 0)
    without = statistic({name: totals[name] - rows for name, rows in groups.items()})
    return Estimate(value, np.sqrt((count - 1) * without.var(axis=0)), count - 1)


def shares(
    hits: np.ndarray, cases: np.ndarray, coverage: Coverage, runs: int, max_cases: Any = 0
) -> Interval:
    """The share of hits among cases, both summed by group along their first axis.

    The interval is Student's on the differences between the groups that have cases, widened for rare runs.
    A rare run may have `max_cases` cases, and so outweigh many of the runs that were seen.
    """
    total = cases.sum(axis=0)
    share = hits.sum(axis=0) / total
    groups = np.count_nonzero(cases, axis=0)
    freedom = np.maximum(groups - 1, 1)
    variance = (((hits - share * cases) / total) ** 2).sum(axis=0) * groups / freedom
    margin = student(freedom, coverage.confidence) * np.sqrt(variance)
    margin = np.where(groups > 1, margin, np.inf)  # one group bounds nothing
    # Where cases are so scarce that some groups have none, most other groups have theirs from one run.
    runs_with_cases = np.where(groups == len(cases), np.minimum(runs, total), groups)
    unseen = compute_unseen_case_share(coverage.unseen_share(runs), total / runs, max_cases)
    return with_rare_runs(share, margin, np.maximum(coverage.unseen_share(runs_with_cases), unseen), 0, 1)


def compute_unseen_case_share(unseen_runs: Any, mean_cases: Any, max_cases: Any) -> np.ndarray:
    """The share of all cases that lies in the `unseen_runs` share of runs, if each of those has `max_cases`."""
    unseen_cases = unseen_runs * max_cases
    return ratio(unseen_cases, unseen_cases + (1 - unseen_runs) * mean_cases)


def ratio(top: Any, bottom: Any) -> np.ndarray:
    """`top / bottom`, and 0 where there is nothing to divide by."""
    return np.divide(top, bottom, out=np.zeros(np.broadcast(top, bottom).shape), where=bottom != 0)
