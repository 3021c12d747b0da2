"""Backward induction, which stops early once the values grow steadily.

A round of induction is monotone, and adding a constant to all values only adds that constant, discounted. So if a
cycle of rounds has raised every value by between `least` and `most`, each earlier cycle does so too.
"""

from concurrent.futures import CancelledError
from typing import NamedTuple, Protocol

import numpy as np

from ...core.workers import stop_flag
from ..conditions import weight_of

CYCLE = 120  # rounds between looks for steady growth; a multiple of the periods that occur

# Payoffs are scaled to lie from 0 to 1.
TIE = 1e-11  # a reply defects unless that loses more than this, so that rounding does not choose
_STEADY = 4e-11
NEGLIGIBLE = 2e-10


class BeyondSolver(Exception):
    """The work allowed is not enough."""


class Process(Protocol):
    """A reply's choices against a resident, round by round from the last."""

    values: np.ndarray  # what is still to be earned from each state
    start: int
    states: int  # that have a choice
    cost: float  # of a round, in operations

    def go_back(self, defects: np.ndarray) -> None:
        """Fill each row of `defects` with the choices for a round, each earlier than the one before."""


class Induced(NamedTuple):
    low: float  # of the mean payoff
    high: float
    opening: np.ndarray  # [state]: whether it defects in the first round
    rows: np.ndarray | None  # [rounds left less one, state], as bits; the last CYCLE of them repeat
    operations: float


def induce(process: Process, rounds: int, discount: float, allowed: float, keeps_rows: bool) -> Induced:
    weight = weight_of(rounds, discount)
    defects = np.empty((CYCLE, process.states), np.bool_)
    rows = []
    done = 0
    least = most = 0.0
    while done < rounds:
        count = (rounds - done) % CYCLE or CYCLE
        if stop_flag()[0]:
            raise CancelledError  # BeyondSolver would be cached, and a Dask worker's cache outlives the run
        if (done + count) * process.cost > allowed:
            raise BeyondSolver
        before = process.values.copy()
        process.go_back(defects[:count])
        done += count
        if keeps_rows:
            rows.append(np.packbits(defects[:count], axis=1, bitorder="little"))
        growth = process.values - before
        repeats = discount**CYCLE * weight_of((rounds - done) // CYCLE, discount**CYCLE)
        least = growth.min() * repeats
        most = growth.max() * repeats
        if count == CYCLE and most - least <= _STEADY * weight:
            break
    total = process.values[process.start]
    return Induced(
        (total + least) / weight,
        (total + most) / weight + TIE,
        defects[count - 1],
        np.concatenate(rows) if keeps_rows else None,
        done * process.cost,
    )
