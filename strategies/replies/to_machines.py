"""The best reply to a finite machine, as a Markov decision process on its state."""

from typing import NamedTuple

import numpy as np

from ..chances import executions, machine_steps
from ..conditions import Conditions
from ..rules import Machine
from . import rare_events
from .induction import TIE, BeyondSolver

_ROUND_OVERHEAD = 20_000  # numpy's, in operations
_MOST_SQUARINGS = 1_100  # beyond 2^1100 rounds, no chance that a float can hold is still small
_MULTIPLICATIONS_PER_OPERATION = 20
_NEARLY_ENDLESS = 1e-6  # the best policy for this chance of ending is a safe start for the long run
_ROUNDING = 2e-15


class Choices(NamedTuple):
    """By what the reply intends: 0 for C and 1 for D."""

    payoff: np.ndarray  # [intention, state]
    chain: np.ndarray  # [intention, state, next]

    def under(self, defects: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each state's payoff, and the chain, for a reply that defects in these states."""
        chosen = defects.astype(int), np.arange(len(defects))
        return self.payoff[chosen], self.chain[chosen]


def choices_against(machine: Machine, conditions: Conditions, payoffs: np.ndarray) -> Choices:
    """`payoffs` is the reply's, as [its move, the resident's]."""
    size = len(machine.cooperation)
    noise = conditions.noise
    steps = machine_steps(machine, noise, conditions.misperception).reshape(2, 2, size, size)
    executes = executions(noise)
    return Choices(
        np.einsum("im,mr,rms->is", executes, payoffs, steps.sum(axis=-1)),
        np.einsum("im,rmsn->isn", executes, steps),
    )


class MachineProcess:
    """For backward induction."""

    start = Machine.start

    def __init__(self, choices: Choices) -> None:
        self._choices = choices
        self.states = choices.payoff.shape[1]
        self.values = np.zeros(self.states)
        self.cost: float = self.states**2 + _ROUND_OVERHEAD

    def go_back(self, defects: np.ndarray) -> None:
        for row in defects:
            cooperating, defecting = self._choices.payoff + self._choices.chain @ self.values
            row[:] = defecting - cooperating > -TIE
            self.values = np.where(row, defecting, cooperating)


class Policy(NamedTuple):
    """It earns `low` in a round on average, and no other earns more than `high`."""

    low: float
    high: float
    defects: np.ndarray  # [state]


def iterate_policies(choices: Choices, conditions: Conditions, allowed: float) -> Policy:
    """The best policy where no round is known to be the last, by Howard's policy iteration."""
    if rare_events.is_affordable(choices.chain, conditions.prob_end):
        means, defects = rare_events.solve(choices.payoff, choices.chain, conditions.prob_end)
        return Policy(means[Machine.start], means[Machine.start] + TIE, defects)
    size = choices.payoff.shape[1]
    products = int(allowed * _MULTIPLICATIONS_PER_OPERATION / (size**3 + 10 * _ROUND_OVERHEAD))
    policy = _with_endings(choices, conditions.prob_end or _NEARLY_ENDLESS, products // 2)
    if not conditions.long_run:
        return policy
    try:
        return _in_the_long_run(choices, policy.defects, products // 2)
    except np.linalg.LinAlgError:  # some states are left too seldom for a float to show it
        raise BeyondSolver from None


def _with_endings(choices: Choices, prob_end: float, most_products: int) -> Policy:
    defects = np.ones(choices.payoff.shape[1], bool)
    for _ in range(most_products):
        payoff, chain = choices.under(defects)
        values = np.linalg.solve(np.eye(len(chain)) - (1 - prob_end) * chain, payoff)
        worth = choices.payoff + (1 - prob_end) * (choices.chain @ values)
        better, regret = _improved(defects, worth[1] - worth[0], values)
        if (better == defects).all():
            mean = prob_end * values[Machine.start]
            return Policy(mean - _ROUNDING * values.max(), mean + regret, defects)
        defects = better
    raise BeyondSolver


def _in_the_long_run(choices: Choices, defects: np.ndarray, most_products: int) -> Policy:
    """States may fall into classes that never meet. So a move is judged first by the mean payoff that it leads to,
    and only then by the bias, which is what is gained on the way there (Puterman, 1994, chapter 9)."""
    while most_products > 0:
        payoff, chain = choices.under(defects)
        limit, squarings = _limit(chain)
        most_products -= squarings
        mean = limit @ payoff
        lasting = _lasting_gain_of_defecting(choices, mean)
        better = np.where(lasting == 0, defects, lasting > 0)
        if (better == defects).all():
            bias = np.linalg.solve(np.eye(len(chain)) - chain + limit, payoff - mean)
            worth = choices.payoff + choices.chain @ bias
            better, regret = _improved(defects, np.where(lasting == 0, worth[1] - worth[0], 0), bias)
            if (better == defects).all():
                return Policy(mean[Machine.start], mean[Machine.start] + regret, defects)
        defects = better
    raise BeyondSolver


def _lasting_gain_of_defecting(choices: Choices, mean: np.ndarray) -> np.ndarray:
    """Summed from differences, so that the rarest way into a better class still counts."""
    rise = mean - mean[:, None]
    rise[abs(rise) < TIE / 100] = 0
    terms = (choices.chain[1] - choices.chain[0]) * rise
    gain = terms.sum(axis=1)
    return np.where(abs(gain) > 1e-9 * abs(terms).sum(axis=1), gain, 0)


def _improved(
    defects: np.ndarray, gain_of_defecting: np.ndarray, values: np.ndarray
) -> tuple[np.ndarray, float]:
    """The choices that are surely better, and the most that keeping the others can lose in a round."""
    rounding = _ROUNDING * abs(values).max()
    is_sure = abs(gain_of_defecting) > TIE + rounding
    return np.where(is_sure, gain_of_defecting > 0, defects), TIE + 2 * rounding


def _limit(chain: np.ndarray) -> tuple[np.ndarray, int]:
    """[state, state]: the share of all time spent in the second, from the first. Also the squarings that it took."""
    limit = (chain + np.eye(len(chain))) / 2  # the same shares, but never periodic
    for squarings in range(1, _MOST_SQUARINGS):
        squared = limit @ limit
        squared /= squared.sum(axis=1, keepdims=True)
        squared[squared < 1e-150] = 0  # products of these would be denormal, and slow
        if np.allclose(squared, limit, rtol=1e-12, atol=0):
            return squared, squarings
        limit = squared
    raise BeyondSolver
