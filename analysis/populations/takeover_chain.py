"""The long run when mutations are so rare that each mutant is lost or has fixed before the next appears.

The population then moves between states in which all play alike, at rates that are the chance of a mutation
times that of its fixation (Fudenberg and Imhof, 2006). Everything stays in logs, so no rate rounds to 0.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from ...core import limits
from ...core.inputs import InputError, within_limit
from ...core.workers import stop_flag
from ...tournaments.populations.updating import Population
from .birth_death import log_fixation
from .slices import in_slices, slices

_CELLS_PER_TASK = 2**22


def check_size(strategies: int, matrices: int) -> None:
    within_limit(
        matrices * strategies**2,
        limits.FIXATION_PROBABILITIES,
        "fixation probabilities",
        "Use fewer strategies",
    )


def log_takeovers(matrices: np.ndarray, possible: np.ndarray, population: Population) -> np.ndarray:
    """[matrix, resident, mutant] logs of the chance to fix, for the pairs in the mask `possible`."""
    matrix, resident, mutant = np.nonzero(np.broadcast_to(possible, matrices.shape))

    def arguments(part: slice) -> tuple[Any, ...]:
        sides = mutant[part], resident[part]
        a, b, c, d = (matrices[matrix[part], own, other] for own in sides for other in sides)
        return a, b, c, d, population

    parts = slices(len(matrix), _CELLS_PER_TASK // population.size)
    logs = np.full(matrices.shape, -np.inf)
    logs[matrix, resident, mutant] = in_slices(
        log_fixation, arguments, parts, matrix.shape, label="Solving for fixation"
    )
    return logs


def log_shares(log_rates: np.ndarray) -> np.ndarray:
    """[matrix, state] logs of the stationary distributions of chains with these [matrix, from, to] rates."""
    order = np.roll(np.arange(log_rates.shape[1]), -_always_reached(log_rates))
    return _for_each(_gth_elimination, log_rates[:, order][:, :, order])[:, order.argsort()]


def shares_after(log_rates: np.ndarray, start: int, mutants: int) -> np.ndarray:
    """[matrix, state] chances after so many mutants, where a rate is the chance that one of them makes that move."""
    return _for_each(_advance, log_rates, start, mutants)


def _for_each(solve: Callable[..., np.ndarray], log_rates: np.ndarray, *arguments: Any) -> np.ndarray:
    count, states, _ = log_rates.shape
    parts = slices(count, _CELLS_PER_TASK // states**3)
    return in_slices(
        solve,
        lambda part: (log_rates[part], *arguments),
        parts,
        (count, states),
        label="Solving for the shares",
    )


def _always_reached(log_rates: np.ndarray) -> int:
    """A state that can be reached from every other. Without one, the long run depends on the start."""
    size = log_rates.shape[1]
    reached = (log_rates > -np.inf).all(axis=0) | np.eye(size, dtype=bool)
    for _ in range(size.bit_length()):
        if reached.all(axis=0).any():
            break
        reached = reached.astype(np.float32) @ reached.astype(np.float32) > 0
    if not reached.all(axis=0).any():
        raise InputError(
            "Mutants without fitness never fix, so here the long run depends on the start. "
            "Use selection below 1, or the rule exponential or fermi."
        )
    return int(reached.all(axis=0).argmax())


def _advance(log_rates: np.ndarray, start: int, mutants: int) -> np.ndarray:
    moves = np.exp(log_rates)
    states = np.arange(log_rates.shape[1])
    moves[:, states, states] = np.maximum(1 - moves.sum(axis=2), 0)
    shares = np.linalg.matrix_power(moves, mutants)[:, start]
    return shares / shares.sum(axis=1, keepdims=True)


def _gth_elimination(log_rates: np.ndarray) -> np.ndarray:
    """[matrix, state] logs of stationary shares, by Grassmann, Taksar and Heyman's elimination (1985).

    Watch the chain only while it is in states 0 to k - 1. Its rate from i to j then gains the way through k,
    rate(i, k) rate(k, j) / exit(k), where exit(k) is the sum of k's rates to those states. Nothing is ever
    subtracted, so no digits are lost, however far apart the rates are. Every state must lead to state 0.
    """
    rates = log_rates.copy()
    stop = stop_flag()
    logs = np.zeros(rates.shape[:2])

    # Cut out the states from the last, leaving rate(i, k) / exit(k) in each column.
    for last in range(rates.shape[1] - 1, 0, -1):
        if stop[0]:
            return logs
        rates[:, :last, last] -= np.logaddexp.reduce(rates[:, last, :last], axis=1, keepdims=True)
        kept = rates[:, :last, :last]
        np.logaddexp(kept, rates[:, :last, last, None] + rates[:, last, None, :last], out=kept)

    # Put them back from the first: what flows into a state balances what leaves it.
    for last in range(1, rates.shape[1]):
        logs[:, last] = np.logaddexp.reduce(logs[:, :last] + rates[:, :last, last], axis=1)
    logs -= logs.max(axis=1, keepdims=True)
    return logs - np.logaddexp.reduce(logs, axis=1, keepdims=True)
