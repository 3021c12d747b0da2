"""How far simulated runs are from the data, in units of the noise that the data should have.

The observations, which are rounds and conditional rates, are reduced to moments: cooperation in blocks of
rounds, and each rate. Successive rounds are correlated, so the differences between the runs' moments and the
data's are whitened with the covariance between the model's own runs. The sum of their squares, the misfit, is
then chi-squared where the model is right.

A point has a coordinate from 0 to 1 for each fitted parameter, which stands for a value in its range.
"""

import functools
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from ...core.work import State
from ...tournaments.networks.model import Model
from ...tournaments.networks.tallies import C, D, Plan, all_counts, each_run, tally, totals
from ...tournaments.networks.topologies import Topology

SPREAD_RUNS = 1_000  # many more than there are moments, so that their covariance can be inverted
_BLOCKS = 16
_LINEAR_SHARE = 1 / 50  # of a range that starts at 0; above it the scale is logarithmic
_UNWHITENED_NOISE = 0.01  # of every moment, until it has been measured


class Counts(NamedTuple):
    """Cooperative moves and all moves, as [group of runs, observation]."""

    hits: np.ndarray
    cases: np.ndarray

    def rates(self) -> np.ndarray:
        """Over all groups. What never occurred is a half."""
        return (self.hits.sum(axis=0) + 1e-9) / (self.cases.sum(axis=0) + 2e-9)


class Scatter(NamedTuple):
    """How single runs differ in each observation."""

    expected: np.ndarray
    deviations: np.ndarray  # [run, observation]
    cases: np.ndarray  # in an average run


@dataclass(frozen=True)
class Misfit:
    """The data, the model that is fitted to them, and the noise by which the two are compared."""

    model: Model
    topology: Topology
    ranges: dict[str, tuple[float, float]]
    rounds: pd.DataFrame
    conditional: pd.DataFrame
    sessions: int
    runs: int
    seed: int
    whitening: np.ndarray | None = None

    def at(self, point: np.ndarray) -> float:
        return float(np.sum(self.differences(point) ** 2))

    def differences(self, point: np.ndarray) -> np.ndarray:
        """Whitened, for each moment. Every point meets the same random numbers, so they are nearly smooth."""
        sums = totals(self._model_at(point), self.topology, self.runs, self.seed)
        differences = self._to_moments @ self._counts(sums).rates() - self._observed
        if self.whitening is None:
            return differences / _UNWHITENED_NOISE
        return self.whitening @ differences

    @property
    def moments(self) -> int:
        return len(self._to_moments)

    @property
    def log_volume(self) -> float:
        """The log determinant of the covariance, which a normal likelihood adds to the misfit."""
        return 0 if self.whitening is None else -2 * np.linalg.slogdet(self.whitening).logabsdet

    def values(self, points: np.ndarray) -> np.ndarray:
        """The parameters at points. Scales are nearly logarithmic, which straightens ridges such as h w_i."""
        low, high = np.array(list(self.ranges.values())).T
        width = high - low
        growth = np.log1p(width / (abs(low) + _LINEAR_SHARE * width))
        logarithmic = np.expm1(growth * points) / np.expm1(growth)
        share = np.where(low < 0, points, logarithmic)
        values = np.minimum(low + width * share, high)
        return np.where(points < 1, values, high)  # the end itself, whatever the rounding

    def scatter(self, point: np.ndarray) -> Scatter:
        """From fresh runs, which the workers share."""
        plan = Plan(SPREAD_RUNS, self._fresh_seed, self.topology.largest_degree, SPREAD_RUNS, keep=all_counts)
        sums = tally([(self._model_at(point), self.topology)], plan, "Measuring how runs differ")
        return self._scatter_of({name: rows for name, [rows] in sums.items()})

    def scatter_in_task(self, point: np.ndarray) -> Scatter:
        """The same, played by the worker that asks."""
        return self._scatter_of(each_run(self._model_at(point), self.topology, SPREAD_RUNS, self._fresh_seed))

    def whitened_by(self, scatter: Scatter) -> Self:
        deviations = scatter.deviations @ self._to_moments.T
        # With this divisor it is the covariance's inverse that has no bias.
        covariance = deviations.T @ deviations / (SPREAD_RUNS - self.moments - 2)
        # One move more or less is always possible, even where all runs agree.
        one_move = 1 / (1 + scatter.cases)
        covariance += np.diag(self._to_moments**2 @ one_move**2)
        # A difference has the noise of the data's sessions, and that of the simulated runs.
        covariance *= 1 / self.sessions + 1 / self.runs
        return replace(self, whitening=np.linalg.inv(np.linalg.cholesky(covariance)))

    @property
    def _fresh_seed(self) -> int:
        return self.seed ^ 1

    def _model_at(self, point: np.ndarray) -> Model:
        return self.model.changed(dict(zip(self.ranges, self.values(point).tolist(), strict=True)))

    def _scatter_of(self, sums_by_run: State) -> Scatter:
        counts = self._counts(sums_by_run)
        expected = counts.rates()
        usual_cases = counts.cases.mean(axis=0)
        surplus_hits = counts.hits - expected * counts.cases
        return Scatter(expected, surplus_hits / np.maximum(usual_cases, 1 / SPREAD_RUNS), usual_cases)

    def _counts(self, sums: State) -> Counts:
        cooperators = sums["cooperators"][:, self._turns]
        agents = np.broadcast_to(sums["agents"][:, None], cooperators.shape)
        next_moves = sums["responses"][:, self._neighbours, self._own_moves]  # [group, rate, D or C]
        return Counts(
            hits=np.hstack([cooperators, next_moves[..., C]]),
            cases=np.hstack([agents, next_moves.sum(axis=2)]),
        )

    @functools.cached_property
    def _turns(self) -> np.ndarray:
        return self.rounds["round"].to_numpy(int) - 1

    @functools.cached_property
    def _neighbours(self) -> np.ndarray:
        return self.conditional["neighbours"].to_numpy(int)

    @functools.cached_property
    def _own_moves(self) -> np.ndarray:
        return np.where(self.conditional["after"] == "C", C, D)

    @functools.cached_property
    def _to_moments(self) -> np.ndarray:
        """The [moment, observation] matrix that averages each block. A rate is a block of its own."""
        sizes = _block_sizes(len(self.rounds)) + [1] * len(self.conditional)
        return np.repeat(np.diag(1 / np.array(sizes)), sizes, axis=1)

    @functools.cached_property
    def _observed(self) -> np.ndarray:
        observations = np.concatenate([self.rounds["cooperation"], self.conditional["cooperation"]])
        return self._to_moments @ observations.astype(float)


def _block_sizes(rounds: int) -> list[int]:
    """Each block has a round. Most of the spare ones go to late blocks, when little changes."""
    blocks = min(rounds, _BLOCKS)
    spare_so_far = np.round((rounds - blocks) * (np.arange(blocks + 1) / blocks) ** 3)
    return [1 + int(spare) for spare in np.diff(spare_so_far)]
