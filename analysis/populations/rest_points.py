"""The rest points of the replicator equation: mixtures in which all who are present earn the same."""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..contests import NEUTRAL, UNDECIDED
from .flow import follow, velocity
from .slices import slices

STABLE, UNSTABLE, SADDLE = "stable", "unstable", "saddle"

TIE = 1e-9  # as a part of the payoffs' spread
_NEWTON_STEPS = 60
_SETTLED = 1e-14  # a step so small ends the search from one start
_MOST_STARTS = 2**10
_MOST_FACES = 2**13
_CELLS_AT_ONCE = 2**21


class RestPoints(NamedTuple):
    """Arrays are [matrix, point, ...] or [point, ...]. `growth` is the largest real part of an eigenvalue."""

    faces: np.ndarray
    shares: np.ndarray
    growth: np.ndarray
    payoff: np.ndarray
    stability: np.ndarray
    isolated: np.ndarray


def largest_mixture(strategies: int) -> int:
    """The most strategies in the mixtures that are searched: all of them, up to 13."""
    faces = itertools.accumulate(math.comb(strategies, size) for size in range(1, strategies + 1))
    affordable = list(itertools.takewhile(lambda count: count <= _MOST_FACES, faces))
    return max(len(affordable), 1)


def all_rest_points(matrices: np.ndarray, mutation: float, confidence: float) -> Iterator[RestPoints]:
    if mutation:
        yield _with_mutation(matrices, mutation, confidence)
        return
    for size in range(1, largest_mixture(matrices.shape[1]) + 1):
        yield from _of_size(matrices, size, confidence)


def _of_size(matrices: np.ndarray, size: int, confidence: float) -> Iterator[RestPoints]:
    """Those of the first matrix at which `size` strategies are present; one for each line or plane of them.

    Each is followed through the other matrices, and is undecided if too many of them lose it or change its kind.
    """
    scale = max(np.ptp(matrices[0]), TIE * np.abs(matrices[0]).max()) or 1.0
    scaled = (matrices - matrices[0].min()) / scale
    faces = np.array(list(itertools.combinations(range(matrices.shape[1]), size)))
    within = scaled[0][faces[:, :, None], faces[:, None, :]]
    shares, balanced, isolated = _balance(within, np.full(size, 1 / size))
    for place in np.flatnonzero(balanced & ~isolated & (shares.min(axis=1) <= TIE)):
        shares[place] = _innermost(within[place])
    found = np.flatnonzero(balanced & (shares.min(axis=1) > TIE))
    for places in slices(len(found), _CELLS_AT_ONCE // (matrices[:, 0].size * size)):
        part = found[places]
        face = faces[part]
        own = scaled[:, face[:, :, None], face[:, None, :]]
        moved, exists, _ = _balance(own, shares[part])
        earned = np.einsum("mipj,mpj->mpi", scaled[:, :, face], moved)
        rates, mean = _growth_rates(own, earned, face, moved)
        rates[np.abs(rates) <= TIE] = 0
        stability = _stability(rates, exists & (moved.min(axis=2) > TIE), confidence)
        payoff = matrices[0].min() + scale * mean[0]
        yield RestPoints(face, moved.clip(0, 1), scale * rates.max(axis=2), payoff, stability, isolated[part])


def _stability(rates: np.ndarray, exists: np.ndarray, confidence: float) -> np.ndarray:
    """From [matrix, point, direction] rates of growth: the first matrix's kind, if enough of the others agree."""
    most = rates.max(axis=2)
    least = rates.min(axis=2)
    kinds = np.select([most < 0, most == 0, least < 0], [STABLE, NEUTRAL, SADDLE], UNSTABLE)
    agree = (kinds == kinds[0]) & exists
    return np.where(agree.mean(axis=0) >= confidence, kinds[0], UNDECIDED)


def _with_mutation(matrices: np.ndarray, mutation: float, confidence: float) -> RestPoints:
    """All strategies are then present. Newton's method starts from where the flow leads, and from many mixtures."""
    kinds = matrices.shape[1]
    scale = max(np.ptp(matrices[0]), mutation)
    scaled = (matrices - matrices[0].min()) / scale
    rate = mutation / scale
    starts = min(_MOST_STARTS, _CELLS_AT_ONCE // kinds**2)
    mixtures = np.random.default_rng(0).dirichlet(np.full(kinds, 0.5), starts)
    reached = follow(scaled[:1], rate, np.ones(kinds), np.array([0, 200.0]))[0, 1:]
    shares, found = _newton(scaled[0], rate, np.vstack([reached, np.eye(kinds)[: len(mixtures)], mixtures]))
    points = shares[:0]
    for each in shares[found]:
        if not (abs(points - each).max(axis=1) < 1e-6).any():
            points = np.vstack([points, each])
    moved, exists = _newton(scaled[:, None], rate, np.broadcast_to(points, (len(matrices), *points.shape)))
    rates = np.linalg.eigvals(_jacobian(scaled[:, None], rate, moved)).real
    rates[np.abs(rates) <= TIE] = 0
    faces = np.tile(np.arange(kinds), (len(points), 1))
    payoff = np.einsum("pi,ij,pj->p", points, matrices[0], points)
    stability = _stability(rates, exists, confidence)
    return RestPoints(faces, moved, scale * rates.max(axis=2), payoff, stability, np.ones(len(points), bool))


def _newton(payoffs: np.ndarray, mutation: float, shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The shares that it reaches, and whether they are at rest."""
    shares = shares.copy()
    payoffs = np.broadcast_to(payoffs, (*shares.shape, shares.shape[-1]))
    is_moving = np.ones(shares.shape[:-1], bool)
    for _ in range(_NEWTON_STEPS):
        own = payoffs[is_moving]
        before = shares[is_moving]
        change = velocity(own, mutation, before)[:, :-1, None]
        jacobian = _jacobian(own, mutation, before)
        jacobian[np.linalg.slogdet(jacobian).sign == 0] = -np.eye(change.shape[1])  # then follow the flow
        step = -np.linalg.solve(jacobian, change)[..., 0]
        after = (before + np.column_stack([step, -step.sum(axis=1)])).clip(0, 1)
        after /= after.sum(axis=1, keepdims=True)
        shares[is_moving] = after
        is_moving[is_moving] = abs(after - before).max(axis=1) > _SETTLED
        if not is_moving.any():
            break
    speed = abs(velocity(payoffs, mutation, shares)).max(axis=-1)
    return shares, speed < 1e-14 + 1e-6 * mutation / shares.shape[-1]


def _jacobian(payoffs: np.ndarray, mutation: float, shares: np.ndarray) -> np.ndarray:
    """In all shares but the last, which follows from them."""
    kinds = shares.shape[-1]
    earned = np.matmul(payoffs, shares[..., None])[..., 0]
    paid_out = np.matmul(shares[..., None, :], payoffs)
    own = earned - np.vecdot(shares, earned)[..., None] - mutation * kinds / (kinds - 1)
    whole = shares[..., None] * (payoffs - earned[..., None, :] - paid_out) + own[..., None] * np.eye(kinds)
    return whole[..., :-1, :-1] - whole[..., :-1, -1:]


def _equations(within: np.ndarray) -> np.ndarray:
    """Each strategy earns what the last does, and (in the last row) the shares add up to 1."""
    equations = within - within[..., -1:, :]
    equations[..., -1, :] = 1
    return equations


def _balance(within: np.ndarray, near: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each matrix, the solution nearest to `near`, whether there is one, and whether it is the only one."""
    equations = _equations(within)
    wanted = np.eye(within.shape[-1])[-1]

    def errors(shares: np.ndarray) -> np.ndarray:
        return np.einsum("...ij,...j->...i", equations, shares) - wanted

    left, values, right = np.linalg.svd(equations)
    inverted = np.divide(1, values, out=np.zeros_like(values), where=values > TIE)
    shares = near - np.einsum("...ji,...j,...kj,...k->...i", right, inverted, left, errors(near))
    return shares, np.abs(errors(shares)).max(axis=-1) <= 10 * TIE, values[..., -1] > TIE


def _innermost(within: np.ndarray) -> np.ndarray:
    """Among many solutions, the one whose smallest share is largest."""
    from scipy.optimize import linprog

    equations = _equations(within)
    size = len(within)
    # The shares are a common part, which is the last unknown, and each strategy's excess over it.
    with_common_part = np.column_stack([equations, equations.sum(axis=1)])
    found = linprog(-np.eye(size + 1)[-1], A_eq=with_common_part, b_eq=np.eye(size)[-1])
    return found.x[:-1] + found.x[-1] if found.success else np.zeros(size)


def _growth_rates(
    within: np.ndarray, earned: np.ndarray, faces: np.ndarray, shares: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The real parts of the Jacobian's eigenvalues, along a face and towards each absent strategy; the mean payoff."""
    points = np.arange(len(faces))
    present = np.zeros(earned.shape[1:], bool)
    present[points[:, None], faces] = True
    mean = earned[:, points, faces[:, 0]]
    jacobian = shares[..., None] * (within - shares[..., None, :] @ within)
    along = np.linalg.eigvals(jacobian[..., :-1, :-1] - jacobian[..., :-1, -1:]).real
    towards = earned[:, ~present].reshape(*mean.shape, -1) - mean[..., None]
    return np.concatenate([along, towards], axis=2), mean
