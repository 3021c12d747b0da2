"""An infinite population into which mutants trickle, after Nowak and Sigmund (1993).

In a generation each share is multiplied by its payoff over the mean payoff, and a type that has become too rare is
dropped. The generations from one mutant to the next are drawn in one go.
"""

import math
from typing import NamedTuple

import numpy as np

from ...core import limits
from ...core.jit import borrowing_kernel, helper, kernel
from ...core.workers import stop_flag
from ...tournaments.populations.model import wait
from .meetings import Meetings, member_at
from .model import ENTERING_SHARE, LEAST_SHARE, Model
from .mutation import Crowd, Luck, Mutation, add_mutant, are_same, copy_type, fate_of, mutation_of
from .tally import Run, count
from .vectors import Vectors, meet, moves_of, vectors_of

MOST_TYPES = round(1 / LEAST_SHARE) + 4
_NARROWER = 0.99  # to ask this much of an interval is to ask for one more wave of matches


class _Matrices(NamedTuple):
    """[type, opponent]"""

    payoff: np.ndarray
    cooperation: np.ndarray
    low: np.ndarray  # of the payoff; a compiled run needs no interval
    high: np.ndarray


def advance(model: Model, luck: Luck, run: Run, edges: np.ndarray, mutants: range) -> None:
    """Let these mutants of a run appear."""
    matrices = _Matrices(*np.zeros((len(_Matrices._fields), MOST_TYPES, MOST_TYPES)))
    mutation = mutation_of(model)
    chance = float(model.mutation)
    if model.is_compiled:
        vectors = vectors_of(model)
        _advance_compiled(
            mutation, run, edges, luck, mutants.start, mutants.stop, vectors, matrices, chance, stop_flag()
        )
        return

    meetings = Meetings(model, luck.seed_from(mutants.start))
    crowd = run.crowd
    known = 0  # so many types have their rows and columns
    for number in mutants:
        for kind in range(known, crowd.count[0]):
            for other in range(kind + 1):
                _enter(meetings, crowd, matrices, kind, other)
        generations = _generations_before(luck, chance, number)
        while generations:
            _sample(meetings, crowd, matrices)
            stretch = min(generations, _until_a_share_doubles(crowd, matrices))
            _grow(crowd, matrices, stretch, stop_flag())
            generations -= stretch
        known = _let_in(mutation, run, edges, luck, matrices, number)


def _enter(
    meetings: Meetings, crowd: Crowd, matrices: _Matrices, one: int, other: int, width: float = math.inf
) -> bool:
    """Write a pair into the matrices, once its intervals are at most this wide. False if they cannot be."""
    if member_at(crowd, one) > member_at(crowd, other):
        one, other = other, one
    pair = meetings.between(member_at(crowd, one), member_at(crowd, other))
    pair.refine_to(width)
    both = (one, other), (other, one)
    matrices.payoff[both] = pair.payoff
    matrices.cooperation[both] = pair.cooperation
    matrices.low[both] = pair.low
    matrices.high[both] = pair.high
    return pair.width <= width


def _sample(meetings: Meetings, crowd: Crowd, matrices: _Matrices) -> None:
    """Until each type's payoff is known to the tolerance, unless it is rare and surely losing ground."""
    types = crowd.count[0]
    shares = crowd.share[:types]
    low = matrices.low[:types, :types]
    high = matrices.high[:types, :types]
    has_improved = True
    while has_improved:
        widths = high - low
        is_losing = (shares <= ENTERING_SHARE) & (high @ shares < shares @ low @ shares)
        is_rough = (widths @ shares > meetings.model.precision.tolerance) & ~is_losing
        has_improved = False
        for one in np.flatnonzero(is_rough).tolist():
            other = int((widths[one] * shares).argmax())  # who adds most to the doubt
            width = max(widths[one, other], widths[other, one])
            has_improved |= _enter(meetings, crowd, matrices, one, other, _NARROWER * width)


def _until_a_share_doubles(crowd: Crowd, matrices: _Matrices) -> int:
    """In generations, at the present rates. Pairs that were too rare to matter may have to be sampled by then."""
    types = crowd.count[0]
    shares = crowd.share[:types]
    earned = matrices.payoff[:types, :types] @ shares
    fastest = earned.max() / (shares @ earned) if earned.any() else 1
    return math.ceil(math.log(2) / math.log(fastest)) if fastest > 1 else limits.STEPS


@kernel
def _generations_before(luck: Luck, chance: float, number: int) -> int:
    return wait(chance, fate_of(luck, number))


@helper
def _drop_rare(crowd: Crowd, matrices: _Matrices) -> None:
    """The last type takes the place of each."""
    left = 0.0
    for kind in range(crowd.count[0] - 1, -1, -1):
        if crowd.share[kind] >= LEAST_SHARE:
            left += crowd.share[kind]
            continue
        crowd.count[0] -= 1
        last = crowd.count[0]
        copy_type(crowd, last, kind)
        crowd.share[kind] = crowd.share[last]
        for matrix in matrices:
            for other in range(last + 1):
                matrix[kind, other] = matrix[last, other]
            for other in range(last):
                matrix[other, kind] = matrix[other, last]
    for kind in range(crowd.count[0]):
        crowd.share[kind] /= left


@helper
def _against_all(matrix: np.ndarray, shares: np.ndarray, types: int, kind: int) -> float:
    total = 0.0
    for other in range(np.uint64(types)):
        total += matrix[np.uint64(kind), other] * shares[other]
    return total


@borrowing_kernel
def _grow(crowd: Crowd, matrices: _Matrices, generations: int, stop: np.ndarray) -> None:
    shares = crowd.share
    offspring = crowd.payoff
    for _ in range(generations):
        types = np.uint64(crowd.count[0])
        if types == 1 or stop[0]:
            return
        total = 0.0
        fewest = math.inf
        for kind in range(types):
            offspring[kind] = shares[kind] * _against_all(matrices.payoff, shares, types, kind)
            total += offspring[kind]
            fewest = min(fewest, offspring[kind])
        if total == 0:  # nobody earns anything, and so nobody gains
            _drop_rare(crowd, matrices)
            return
        for kind in range(types):
            shares[kind] = offspring[kind] * (1 / total)
        if fewest < LEAST_SHARE * total:
            _drop_rare(crowd, matrices)


@borrowing_kernel
def _let_in(
    mutation: Mutation, run: Run, edges: np.ndarray, luck: Luck, matrices: _Matrices, number: int
) -> int:
    """Count the population that this mutant meets, and add it. Returns how many types there were before."""
    crowd = run.crowd
    types = crowd.count[0]
    for kind in range(types):
        crowd.payoff[kind] = _against_all(matrices.payoff, crowd.share, types, kind)
        crowd.cooperation[kind] = _against_all(matrices.cooperation, crowd.share, types, kind)
    count(mutation, run, edges, number, number + 1)

    add_mutant(mutation, crowd, luck, number)
    place = crowd.count[0]
    crowd.share[place] = 0
    for kind in range(types):
        crowd.share[kind] *= 1 - ENTERING_SHARE
        if are_same(crowd, kind, crowd, types):
            place = kind
    crowd.share[place] += ENTERING_SHARE
    crowd.count[0] += place == types
    return types


@borrowing_kernel
def _advance_compiled(
    mutation: Mutation,
    run: Run,
    edges: np.ndarray,
    luck: Luck,
    first: int,
    end: int,
    vectors: Vectors,
    matrices: _Matrices,
    chance: float,
    stop: np.ndarray,
) -> None:
    crowd = run.crowd
    known = 0
    for number in range(first, end):
        if stop[0]:
            return
        for kind in range(known, crowd.count[0]):
            moves = moves_of(vectors, crowd, kind)
            for other in range(kind + 1):
                met = meet(vectors, moves, moves_of(vectors, crowd, other))
                matrices.payoff[kind, other] = met.payoff
                matrices.payoff[other, kind] = met.other_payoff
                matrices.cooperation[kind, other] = met.cooperation
                matrices.cooperation[other, kind] = met.other_cooperation
        _grow(crowd, matrices, _generations_before(luck, chance, number), stop)
        known = _let_in(mutation, run, edges, luck, matrices, number)
