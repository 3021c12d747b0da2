"""The replicator equation with mutation, and its solution in time.

Of n strategies, the share x of one that earns f changes at the rate x (f - mean f) + u ((1 - x) / (n - 1) - x).
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from .slices import in_slices, slices

_SHARES_PER_TASK = 512


def velocity(payoffs: np.ndarray, mutation: float, shares: np.ndarray) -> np.ndarray:
    """For [..., strategy] shares and [..., strategy, strategy] payoffs, which broadcast."""
    earned = np.matmul(payoffs, shares[..., None])[..., 0]
    selection = shares * (earned - np.vecdot(shares, earned)[..., None])
    return selection + mutation * ((1 - shares) / (shares.shape[-1] - 1) - shares)


def follow(matrices: np.ndarray, mutation: float, start: np.ndarray, times: np.ndarray) -> np.ndarray:
    """[matrix, time, strategy] shares. The estimate is integrated alone, so the others do not affect it."""
    parts = [slice(1), *slices(len(matrices), _SHARES_PER_TASK // int(np.count_nonzero(start)), start=1)]
    shape = len(matrices), len(times), len(start)

    def arguments(part: slice) -> tuple[Any, ...]:
        return matrices[part], mutation, start / start.sum(), times

    return in_slices(_trajectories, arguments, parts, shape, label="Integrating", python_seconds=0)


def _trajectories(matrices: np.ndarray, mutation: float, start: np.ndarray, times: np.ndarray) -> np.ndarray:
    centred = matrices - matrices.mean(axis=1, keepdims=True)
    if mutation:
        return _with_mutation(centred, mutation, start, times)
    # A strategy that is absent stays so, and its share has no log.
    shares = np.zeros((len(matrices), len(times), len(start)))
    present = np.flatnonzero(start)
    shares[:, :, present] = _in_logs(centred[:, present][:, :, present], start[present], times)
    return shares


def _in_logs(matrices: np.ndarray, start: np.ndarray, times: np.ndarray) -> np.ndarray:
    """So that a rare strategy keeps its digits and none turns negative."""

    def normalised(logs: np.ndarray) -> np.ndarray:
        shares = np.exp(logs - logs.max(axis=-1, keepdims=True))
        return shares / shares.sum(axis=-1, keepdims=True)

    def growth(logs: np.ndarray) -> np.ndarray:
        shares = normalised(logs)
        earned = np.matmul(matrices, shares[:, :, None])[:, :, 0]
        return earned - np.vecdot(shares, earned)[:, None]

    return normalised(_integrate(growth, np.tile(np.log(start), (len(matrices), 1)), times, 1e-9))


def _with_mutation(matrices: np.ndarray, mutation: float, start: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Mutation keeps every share away from 0, by about its rate over the payoffs' spread."""
    rarest = mutation / len(start) / max(np.ptp(matrices), mutation)

    def change(shares: np.ndarray) -> np.ndarray:
        return velocity(matrices, mutation, shares / shares.sum(axis=-1, keepdims=True))

    shares = _integrate(change, np.tile(start, (len(matrices), 1)), times, 1e-9 * rarest).clip(0)
    return shares / shares.sum(axis=-1, keepdims=True)


def _integrate(
    rates: Callable[[np.ndarray], np.ndarray], start: np.ndarray, times: np.ndarray, least_error: float
) -> np.ndarray:
    """[matrix, time, strategy], from a [matrix, strategy] start."""
    from scipy.integrate import odeint

    count, kinds = start.shape
    band = {"ml": kinds - 1, "mu": kinds - 1} if count > 1 else {}

    def flat_rates(values: np.ndarray, _time: float) -> np.ndarray:
        return rates(values.reshape(count, kinds)).ravel()

    values = odeint(flat_rates, start.ravel(), times, rtol=1e-10, atol=least_error, mxstep=2**30, **band)
    return values.reshape(len(times), count, kinds).swapaxes(0, 1)
