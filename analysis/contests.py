"""Whether a rare mutant invades a resident.

In an infinite population, Maynard Smith's two conditions decide. In a finite one, those of Nowak and others (2004)
do: a resident repels a mutant if a lone one earns less than the residents, and fixes with a chance below 1/N.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..core import limits
from ..core.axes import Axes
from ..core.inputs import within_limit
from ..core.intervals import ABOVE, ACROSS, AT, BELOW, Interval
from ..tournaments.engine.sums import ROUGH, SIGN_ONLY, Sums
from ..tournaments.sources import Measured, Source
from .populations.duels import Duels

INVADES, REPELLED, NEUTRAL, UNDECIDED = "invades", "repelled", "neutral", "undecided"
ALL = "all"  # the mutant that stands for every strategy
UNBEATEN = "unbeaten"  # by any of them
PROVEN, FOUND = "proven", "found"  # what the best of them is
_VERDICTS = {ABOVE: INVADES, BELOW: REPELLED, AT: NEUTRAL, ACROSS: UNDECIDED}

# A decided cell of a map may stop at so many tolerances. Its standard error is then under a tenth of
# its size, which a colour scale does not show.
SLACK_OF_A_MAP = 10
_SHARE_FOR_TIES = 0.1  # of the chance to miss: it is kept for Maynard Smith's second condition


class _Judged(NamedTuple):
    """Arrays are [cell, contest]."""

    measured: Measured
    advantage: Interval
    side: np.ndarray
    further: dict[str, Any]  # the columns of the second condition


def check_contests(source: Source, in_each_cell: int) -> None:
    limit = limits.FINITE_CELLS if source.populations else limits.MAP_CELLS
    within_limit(len(source.cells) * in_each_cell, limit, "cells", "Use fewer values or opponents")


def is_against_all(contests: pd.DataFrame) -> pd.Series:
    """Not by the mutant's name, which a user's strategy may have too."""
    return (
        contests["best_is"].isin([PROVEN, FOUND])
        if "best_is" in contests
        else pd.Series(False, contests.index)
    )


def named_if_any(contests: pd.DataFrame) -> pd.DataFrame:
    """Those with named mutants, unless there are only those against all."""
    is_all = is_against_all(contests)
    return contests[~is_all] if is_all.any() and not is_all.all() else contests


def slack_for(axes: Axes) -> float:
    """A list of mutants is measured to the tolerance, and a map more roughly. A phase diagram shows only signs."""
    return (1, SLACK_OF_A_MAP, SIGN_ONLY)[len(axes.varied)]


def judge(
    source: Source, resident: ArrayLike, mutant: ArrayLike, slack: float, share: float = 1
) -> pd.DataFrame:
    """A row for each pair of places in each cell. All hold together, but for a `share` of the chance to miss."""
    cell, resident, mutant = np.broadcast_arrays(source.each_cell, resident, mutant)
    found = (_in_finite if source.populations else _in_infinite)(source, cell, resident, mutant, slack, share)
    return source.table(
        {"resident": source.labels[cell, resident]},
        mutant=source.labels[cell, mutant],
        **found.advantage.columns("advantage"),
        verdict=verdicts(found.side),
        **found.further,
        resident_payoff=found.measured.payoffs(cell, resident, resident).value,
        resident_cooperation=found.measured.cooperation(cell, resident, resident).value,
        **found.advantage.effort,
    )


def verdicts(sides: np.ndarray) -> np.ndarray:
    return np.array([_VERDICTS[side] for side in sorted(_VERDICTS)], object)[sides]


def _advantage(
    question: Sums, cell: Any, resident: Any, mutant: Any, against: Any, slack: float
) -> np.ndarray:
    rows = question.new(cell, slack=slack)
    question.add(rows, mutant, against)
    question.add(rows, resident, against, weight=-1)
    return rows


def _ask_own_payoffs(question: Sums, source: Source, resident: np.ndarray) -> None:
    """For the table, even where a resident's payoff cancels from all its contests."""
    places = np.unique(resident)
    question.payoff(source.each_cell, places, places, ROUGH)


def _in_infinite(
    source: Source, cell: Any, resident: Any, mutant: Any, slack: float, share: float
) -> _Judged:
    question = Sums()
    rows = _advantage(question, cell, resident, mutant, resident, slack)
    _ask_own_payoffs(question, source, resident)
    measured = source.measure(question, together=1, share=share * (1 - _SHARE_FOR_TIES))
    advantage = measured.sums[rows]
    side = advantage.side(tie=source.ties[cell])

    second = Interval.exact(np.full(cell.shape, np.nan))
    if (tied := side == AT).any():
        question = Sums()
        _advantage(question, cell[tied], resident[tied], mutant[tied], mutant[tied], slack)
        second[tied] = source.measure(question, together=1, share=share * _SHARE_FOR_TIES).sums
        side[tied] = second[tied].side(tie=source.ties[cell[tied]])
    return _Judged(measured, advantage, side, second.columns("second_advantage", "second_"))


def _in_finite(source: Source, cell: Any, resident: Any, mutant: Any, slack: float, share: float) -> _Judged:
    question = Sums()
    duels = Duels(source, question, cell, resident, mutant, slack=slack)
    measured = source.measure(question, together=2, share=share)
    advantage = measured.sums[duels.alone]
    fixation = duels.log_relative_fixation(measured)
    sides = np.array([advantage.side(tie=source.ties[cell]), duels.side(fixation)])
    side = np.select([(sides == ABOVE).any(axis=0), (sides == ACROSS).any(axis=0)], [ABOVE, ACROSS], sides[1])
    advantage.method = np.maximum(advantage.method, fixation.method)
    advantage.repetitions = np.maximum(advantage.repetitions, fixation.repetitions)
    further = fixation.mapped(np.exp).columns("n_fixation", "n_fixation_")
    further["log10_probability"] = (fixation.value - np.log(duels.sizes)) / np.log(10)
    return _Judged(measured, advantage, side, further)
