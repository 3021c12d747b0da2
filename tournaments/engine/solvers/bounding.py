"""Solving pairs of counters ever more finely, the cheapest first, within a budget of counted operations."""

from typing import Any, NamedTuple

import numpy as np

from ....core import work
from ....strategies.conditions import Conditions
from ..pairs import Pairs
from ..sums import Precision
from .solved import NEGLIGIBLE_ERROR, Solved


class _Pass(NamedTuple):
    threshold: float  # below which the solver freezes a cell
    cost: float  # roughly, as a multiple of the last pass's


# The first only shows whether the learners settle. Each later one leaves about a twentieth of the error.
_PASSES = _Pass(1e-6, 1), _Pass(3e-11, 30), _Pass(1e-12, 2), _Pass(3e-14, 2), _Pass(1e-15, 2)
USEFUL_ERROR = 1e-4  # of two counters, as a share: sampling soon does as well as a wider bound
_ERROR_WHEN_EXACT = 2e-7
_ERROR_IN_POPULATIONS = 2e-6
_COUNTERS_IN_A_POPULATION = 8
_FEW_PAIRS = 12
_OPERATIONS_PER_MOVE = 10  # of a cell of two counters
_TRIAL_SHARE = 0.04  # of a pair's operations
_HOPELESS_ERROR = 0.15  # after the trial: the mass has scattered, and has not settled
_COSTLY = 2e8
_MANY_COSTLY = 8


class Budget(NamedTuple):
    """In moves of one cell, of which a core makes some three billion in a second."""

    per_pass: float  # for one pair
    in_all: float
    among_few: float = 0  # per pass, for few pairs. They then go on even if their trial looks hopeless


USUAL = Budget(4e9, 1e11)
GENEROUS = Budget(4e9, 1e11, among_few=1.6e10)
AT_ANY_COST = Budget(4e10, np.inf)


def of_two_counters(pairs: Pairs) -> np.ndarray:
    """A mask of the pairs that this solver can try."""
    ends = np.array([not each.long_run for each in pairs.field.conditions])
    is_counter = pairs.field.is_counter[pairs.seated]
    return is_counter[:, 0] & is_counter[:, 1] & ends[pairs.cell]


class Bounds:
    """The `shares` and `error` of some pairs, as for `Solved`. The error is infinite until a pass succeeds."""

    def __init__(self, pairs: Pairs, chosen: np.ndarray, budget: Budget, favours_alike: bool = False) -> None:
        self.pairs = pairs
        self.chosen = chosen
        self.shares: np.ndarray = np.zeros((len(chosen), 4))
        self.error: np.ndarray = np.full(len(chosen), np.inf)
        self.has_failed: np.ndarray = np.zeros(len(chosen), bool)
        self._spent: np.ndarray = np.zeros(len(chosen))  # by each pair's last pass
        self._per_pass, self._left, self._among_few = budget
        self._passes = 0
        self._favours_alike = favours_alike

    def tighten(self, wanted: np.ndarray) -> bool:
        """Another pass for the pairs in this mask. False if none of them can have one."""
        if self._passes == len(_PASSES):
            return False
        threshold, cost = _PASSES[self._passes]
        is_trial = self._passes == 0
        allowed = self._per_pass * (_TRIAL_SHARE if is_trial else 1)
        expected = np.full(len(wanted), allowed) if is_trial else np.minimum(self._spent * cost, allowed)
        places = np.flatnonzero(wanted & ~self.has_failed)
        if self._favours_alike:
            places = self._without_unlike(places, expected[places] > _COSTLY)
        places = places[np.argsort(expected[places], kind="stable")]
        places = places[np.cumsum(expected[places]) <= self._left]
        self.has_failed |= wanted & ~np.isin(np.arange(len(wanted)), places)
        self._passes += 1
        self._solve(places, threshold, allowed)
        self._left -= self._spent[places].sum()
        if is_trial and self._among_few and len(places) <= _MANY_COSTLY:
            self._per_pass = self._among_few
            self.has_failed[places] = False
        return len(places) > 0

    def hand_over(self, solved: Solved, taken: np.ndarray) -> None:
        """The pairs in this mask."""
        own = self.chosen[taken]
        solved.is_known[own] = True
        solved.shares[own] = self.shares[taken]
        solved.error[own] = np.where(self.error[taken] > NEGLIGIBLE_ERROR, self.error[taken], 0)

    def _without_unlike(self, places: np.ndarray, is_costly: np.ndarray) -> np.ndarray:
        """Of many costly pairs, only the nearest neighbours are left: the diagonal of an invasibility plot."""
        if is_costly.sum() <= _MANY_COSTLY:
            return places
        rules = self.pairs.field.rules
        seated = self.pairs.seated[self.chosen[places]]
        steps = np.array(
            [[np.multiply(rules[each].add, rules[each].unit) for each in pair] for pair in seated]
        )
        gaps = abs(steps[:, 0] - steps[:, 1]).max(axis=1)
        return places[~is_costly | (gaps <= 1.5 * gaps.min(initial=np.inf, where=gaps > 0))]

    def _solve(self, places: np.ndarray, threshold: float, allowed: float) -> None:
        field = self.pairs.field
        state = {"shares": self.shares, "error": self.error, "failed": self.has_failed, "spent": self._spent}

        def absorb(task: tuple[Any, ...], found: Any) -> None:
            place = task[0]
            state["spent"][place] = found.operations
            if found.error < state["error"][place]:
                state["shares"][place] = found.shares
                state["error"][place] = found.error
            state["failed"][place] = found.error > _HOPELESS_ERROR

        tasks = []
        for place, pair in zip(places.tolist(), self.chosen[places].tolist(), strict=True):
            rules = [field.rules[each] for each in self.pairs.seated[pair]]
            tasks.append((place, rules, field.conditions[self.pairs.cell[pair]], threshold, allowed))
        work.fold(_solve_pair, tasks, absorb, state, count=len(tasks), label="Solving learners")
        # A resumed run has put other arrays there.
        self.shares = state["shares"]
        self.error = state["error"]
        self.has_failed = state["failed"]
        self._spent = state["spent"]


def _solve_pair(_: int, rules: list[Any], conditions: Conditions, threshold: float, allowed: float) -> Any:
    from . import two_counters

    return two_counters.solve(rules[0], rules[1], conditions, threshold, allowed)


def bound_to_tolerance(
    pairs: Pairs, chosen: np.ndarray, solved: Solved, precision: Precision, worth: float
) -> None:
    """Two counters, if they must be solved or if the tolerance is so fine that sampling would take longer.

    `worth` is what sampling one would cost, in the other solvers' operations.
    """
    is_exact = precision.method == "exact"
    if not is_exact and (precision.repetitions or worth < _OPERATIONS_PER_MOVE * USUAL.per_pass / 4):
        return
    spread = np.ptp(pairs.field.games, axis=1).max() or 1
    wanted = min(precision.tolerance / 8 / spread, USEFUL_ERROR)
    aim = min(wanted, _ERROR_WHEN_EXACT) if is_exact else wanted
    budget = AT_ANY_COST if is_exact else Budget(worth / _OPERATIONS_PER_MOVE, np.inf)
    bounds = Bounds(pairs, chosen, budget)
    while bounds.tighten(bounds.error > aim):
        pass
    bounds.hand_over(solved, bounds.error <= wanted)


def bound_for_populations(pairs: Pairs, solved: Solved) -> None:
    """Where N multiplies small differences: all pairs of counters under one set of conditions, or none of them.

    Sampled pairs share their errors, so that to solve only some would make their differences less sure.
    """
    chosen = np.flatnonzero(of_two_counters(pairs) & ~solved.is_known)
    cell = pairs.cell[chosen]
    most = _COUNTERS_IN_A_POPULATION * (_COUNTERS_IN_A_POPULATION + 1) // 2
    are_two = pairs.seated[chosen, 0] != pairs.seated[chosen, 1]
    wanted = (np.bincount(cell)[cell] <= most) & (np.isin(cell, cell[are_two]) | (len(chosen) <= _FEW_PAIRS))
    if not wanted.any():
        return
    bounds = Bounds(pairs, chosen, USUAL)
    while bounds.tighten(wanted & (bounds.error > _ERROR_IN_POPULATIONS)):
        wanted &= ~np.isin(cell, cell[bounds.has_failed & (bounds.error > USEFUL_ERROR)])
    bounds.hand_over(solved, ~np.isin(cell, cell[bounds.error > USEFUL_ERROR]))
