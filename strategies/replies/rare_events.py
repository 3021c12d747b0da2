"""Policy iteration in long decimals, for small machines.

Where a state is left once in 1e18 rounds, its value is too large for a float to show what one move adds to it.
The long run is solved as a match whose end is far rarer than any way from one state to another.
"""

import decimal
import math
from collections.abc import Callable
from decimal import Decimal
from typing import Any

import numpy as np

from .induction import TIE

_SPARE_DIGITS = 20
_MOST_WORK = 2e5  # states cubed, times what a product costs: some 20 ms for each policy
_DIGITS_AT_DOUBLE_COST = 150

_to_decimals: Callable[..., Any] = np.frompyfunc(Decimal, 1, 1)


def is_affordable(chain: np.ndarray, prob_end: float) -> bool:
    """`chain` is [intention, state, next]."""
    digits = _digits_of_end(chain, prob_end)
    return len(chain[0]) ** 3 * (1 + (digits / _DIGITS_AT_DOUBLE_COST) ** 2) <= _MOST_WORK


def solve(payoff: np.ndarray, chain: np.ndarray, prob_end: float) -> tuple[np.ndarray, np.ndarray]:
    """For each state, the best mean payoff from there, to within `TIE`, and whether to defect in it."""
    digits = _digits_of_end(chain, prob_end)
    states = np.arange(len(chain[0]))
    with decimal.localcontext(decimal.Context(prec=2 * digits + _SPARE_DIGITS)):
        end = Decimal(prob_end) or Decimal(10) ** -digits
        payoff = _to_decimals(payoff)
        onwards = _to_decimals(chain)
        onwards *= (1 - end) / onwards.sum(axis=-1, keepdims=True)
        defects = np.ones(len(states), bool)
        while True:
            chosen = defects.astype(int), states
            values = _values(payoff[chosen], onwards[chosen])
            cooperating, defecting = payoff + onwards @ values
            gain = defecting - cooperating
            better = np.where(abs(gain) > Decimal(TIE), gain > 0, defects)
            if (better == defects).all():
                return (end * values).astype(float), defects
            defects = better


def _digits_of_end(chain: np.ndarray, prob_end: float) -> int:
    """No way between two states is rarer than the rarest step from each state, all in a row."""
    if prob_end:
        return math.ceil(-math.log10(prob_end)) + _SPARE_DIGITS
    rarest = chain.min(axis=(0, 2), where=chain > 0, initial=1)
    return math.ceil(-np.log10(rarest).sum()) + _SPARE_DIGITS


def _values(payoff: np.ndarray, onwards: np.ndarray) -> np.ndarray:
    """Those that equal `payoff + onwards @ values`. The diagonal dominates, so elimination needs no pivoting."""
    size = len(payoff)
    rows = np.column_stack([np.eye(size, dtype=object) - onwards, payoff])
    for state in range(size):
        rows[state, state:] /= rows[state, state]
        others = np.flatnonzero((rows[:, state] != 0) & (np.arange(size) != state))
        rows[others, state:] -= np.outer(rows[others, state], rows[state, state:])
    return rows[:, -1]
