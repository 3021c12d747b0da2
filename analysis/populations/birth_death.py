"""The exact fate of one mutant among residents: a walk on the number of mutants, solved in log space.

With j mutants, let g(j) be the chance of losing one over the chance of gaining one, and G(k) the product of
g(1) to g(k). One mutant fixes with probability 1 / (G(0) + ... + G(N - 1)).

Payoffs are (a, b, c, d): the mutant's against a mutant and a resident, then the resident's against the same.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from ...core.intervals import Interval
from ...tournaments.populations.updating import Population

_CELLS_AT_ONCE = 2**15  # few enough to stay in the processor's cache
CERTAIN = 100.0  # log odds that stand in for infinite ones


def log_fixation(
    a: ArrayLike, b: ArrayLike, c: ArrayLike, d: ArrayLike, population: Population
) -> np.ndarray:
    """The natural log of the chance that one mutant takes over, for arrays of payoffs that broadcast.

    It rises with a and b and falls with c and d, so the ends of their intervals give the ends of its own.
    A fitness below zero counts as zero: refuse such payoffs first, with `population.check_fitness`.
    """
    payoffs = np.array(np.broadcast_arrays(a, b, c, d), float)
    pairs = payoffs.reshape(4, -1)
    found = _from_odds(lambda part: _log_odds(pairs[:, part], population), pairs.shape[1], population)
    return found.reshape(payoffs.shape[1:])


def log_fixation_ends(
    alone: Interval, last: Interval, c: Interval, d: Interval, population: Population
) -> tuple[np.ndarray, np.ndarray]:
    """Its low and high end, from how much more than a resident a mutant earns when it is `alone`, and at the `last`."""
    others = population.size - 1
    met = np.arange(1, others + 1) / others  # a resident's share of mutants among the others
    towards_last = np.linspace(0, 1, others)

    def end(first_lead: np.ndarray, last_lead: np.ndarray, extreme: Callable[..., np.ndarray]) -> np.ndarray:
        def odds(part: slice) -> np.ndarray:
            lead = first_lead[part, None] + (last_lead - first_lead)[part, None] * towards_last
            earned = (
                own[part, None] + (other - own)[part, None] * met
                for other, own in ((c.low, d.low), (c.high, d.high))
            )
            return extreme(*(population.log_odds(each + lead, each) for each in earned))

        return _from_odds(odds, len(first_lead), population)

    return end(alone.low, last.low, np.minimum), end(alone.high, last.high, np.maximum)


def extremes(payoffs: Interval) -> tuple[np.ndarray, np.ndarray]:
    """(a, b, c, d), along the first axis, at their worst for the mutant and at their best."""
    worst = np.concatenate([payoffs.low[:2], payoffs.high[2:]])
    best = np.concatenate([payoffs.high[:2], payoffs.low[2:]])
    return worst, best


def _from_odds(log_odds: Callable[[slice], np.ndarray], count: int, population: Population) -> np.ndarray:
    result = np.empty(count)
    at_once = max(_CELLS_AT_ONCE // population.size, 1)
    for start in range(0, count, at_once):
        part = slice(start, start + at_once)
        odds = log_odds(part)
        products = _log_products(odds)
        largest = products.max(axis=1)
        products -= largest[:, None]
        # Clipped because exp is slow where it underflows.
        total = np.exp(np.maximum(products, -CERTAIN, out=products), out=products).sum(axis=1)
        result[part] = np.where(odds.min(axis=1) > -np.inf, -largest - np.log(total), -np.inf)
    return result


def log_steps_to_fixation(payoffs: ArrayLike, population: Population) -> float:
    """The log of the mean number of steps that the mutant takes to fix, given that it does. NaN if it cannot.

    The walk that fixes spends (G(0) + ... + G(j - 1)) (G(j) + ... + G(N - 1)) / (G(j) gain(j) sum G) at j.
    """
    odds = _log_odds(np.reshape(payoffs, (4, 1)), population)
    if odds.min() == -np.inf:
        return np.nan
    [products] = _log_products(odds)
    below = np.logaddexp.accumulate(products)
    above = np.logaddexp.accumulate(products[::-1])[::-1]
    gain, _ = log_step_chances(payoffs, population)
    return float(np.logaddexp.reduce((below[:-1] - below[-1]) + (above - products)[1:] - gain))


def fixation_from_each_count(payoffs: ArrayLike, population: Population) -> np.ndarray:
    """The chance of taking over from 0 to N mutants."""
    odds = _log_odds(np.reshape(payoffs, (4, 1)), population)
    [products] = _log_products(odds)
    # No walk climbs past a count at which the mutant has no fitness.
    barriers = np.flatnonzero(odds[0] == -np.inf)
    if len(barriers):
        products[: barriers[-1] + 1] = -np.inf
    below = np.logaddexp.accumulate(products)
    return np.append(0, np.exp(below - below[-1]))


def log_changes_in_a_run(payoffs: ArrayLike, population: Population) -> float:
    """The log of how often the number of mutants changes in the mean run, whichever way it ends."""
    [products] = _log_products(_log_odds(np.reshape(payoffs, (4, 1)), population))
    above = np.logaddexp.accumulate(products[::-1])[::-1]
    gains = np.logaddexp.reduce((above - products)[1:]) - above[0]
    return float(np.logaddexp(0, np.log(2) + gains))  # and about as many losses


def log_step_chances(payoffs: ArrayLike, population: Population) -> tuple[np.ndarray, np.ndarray]:
    """The logs of the chances that a step gains and that it loses a mutant, with 1 to N - 1 of them."""
    [odds] = _log_odds(np.reshape(payoffs, (4, 1)), population)
    size = population.size
    mutants = np.arange(1.0, size)
    residents = size - mutants
    if population.imitates:
        meeting = np.log(mutants * residents / (size * (size - 1)))
        return meeting - np.logaddexp(0, -odds), meeting - np.logaddexp(0, odds)
    odds += np.log(mutants / residents)  # that the parent is a mutant
    return np.log(residents / size) - np.logaddexp(0, -odds), np.log(mutants / size) - np.logaddexp(0, odds)


def _log_odds(pairs: np.ndarray, population: Population) -> np.ndarray:
    """[pair, j - 1]: -log g(j)."""
    a, b, c, d = pairs[:, :, None]
    others = population.size - 1
    met = np.arange(others + 1) / others  # the share of mutants among the others
    return population.log_odds(b + (a - b) * met[:-1], d + (c - d) * met[1:])


def _log_products(odds: np.ndarray) -> np.ndarray:
    """[pair, k]: log G(k)."""
    products = np.zeros((len(odds), odds.shape[1] + 1))
    np.cumsum(np.where(np.isinf(odds), -CERTAIN, -odds), axis=1, out=products[:, 1:])
    return products
