"""A payoff matrix with its uncertainty, which is what every population command works on."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...core.intervals import BOUNDED, Interval


@dataclass(frozen=True)
class PayoffMatrix:
    """`payoffs[i, j]` is the mean payoff of strategy i against j.

    `deviations[series, batch]` are the weighted departures of each batch of matches from the mean, in payoff
    and in cooperation. They say which errors go together; without them, errors count as independent.
    """

    names: list[str]
    payoffs: Interval
    columns: dict[str, Any] = field(default_factory=dict)  # of its cell, such as the noise and the length
    cooperation: np.ndarray | None = None
    deviations: np.ndarray | None = None

    @property
    def uncertain(self) -> bool:
        return bool(self.payoffs.stderr.any() or (self.payoffs.method == BOUNDED).any())

    def with_plausible(self, count: int, seed: int) -> np.ndarray:
        """The estimate and, if it is uncertain, `count` matrices that the sampled matches would fit too."""
        if not self.uncertain:
            return self.payoffs.value[None]
        matrices = self._around(self.payoffs.value, 0, count, seed)
        if self.deviations is None:
            matrices[1:] += self.payoffs.stderr * np.random.default_rng(seed).standard_normal(
                matrices[1:].shape
            )
        if (is_bounded := self.payoffs.method == BOUNDED).any():  # each of these lies at either of its ends
            signs = np.random.default_rng([seed, 1]).choice([-1, 1], matrices[1:].shape)
            matrices[1:] += signs * is_bounded * self.payoffs.width / 2
        return matrices.clip(self.payoffs.low.min(), self.payoffs.high.max())

    def plausible_cooperation(self, count: int, seed: int) -> np.ndarray:
        """The rates of cooperation that go with those matrices."""
        assert self.cooperation is not None
        return self._around(self.cooperation, 1, count if self.uncertain else 0, seed).clip(0, 1)

    def _around(self, mean: np.ndarray, series: int, count: int, seed: int) -> np.ndarray:
        """Draws from the multivariate t distribution of a mean of batches."""
        matrices = np.repeat(mean[None], 1 + count, axis=0)
        if self.deviations is not None:
            random = np.random.default_rng(seed)
            batches = self.deviations[series]
            weights = random.standard_normal((count, len(batches)))
            weights /= np.sqrt(random.chisquare(len(batches) - 1, (count, 1)))
            matrices[1:] += np.einsum("db,bij->dij", weights, batches)
        return matrices


def plausible_count(confidence: float) -> int:
    """Enough plausible matrices for five to fall beyond each end of an interval."""
    return min(max(round(10 / (1 - confidence)), 200), 2000)


def spread(results: np.ndarray, confidence: float) -> Interval:
    """The result for the estimate, which comes first, with the interval that the plausible matrices give."""
    estimate = results[0]
    if len(results) == 1:
        return Interval.exact(estimate)
    ordered = np.sort(results[1:], axis=0)
    beyond = max(int(len(results) * (1 - confidence) / 2), 1)
    return Interval(
        estimate, np.minimum(ordered[beyond - 1], estimate), np.maximum(ordered[-beyond], estimate)
    )
