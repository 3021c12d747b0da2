"""The numbers behind `evolve`: how a parameter mutates on its grid, and where runs and rare mutants take it."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...core.confidence import Coverage
from ...core.intervals import ABOVE, ACROSS
from ...core.tables import tidy_table
from ...tournaments.populations.matrices import PayoffMatrix, plausible_count, spread
from ...tournaments.populations.run_intervals import share_interval, value_interval
from ...tournaments.populations.running import PLAUSIBLE_MATRICES, Process, in_step
from ..contests import UNDECIDED
from .grids import FROM_START, LIMIT, RUNS, STRIDES, nearest_place
from .takeover_chain import log_shares, log_takeovers, shares_after

# Beside the parameter's own column.
TAKEN_COLUMNS = {"strategy", "step", "share", "low", "high", "simulated", "simulated_low", "simulated_high"}


@dataclass(frozen=True)
class Grid:
    """The types of a population: one for each value of the parameter, and then so many other strategies."""

    column: str  # of the parameter
    values: np.ndarray
    others: int
    reach: int

    def mutants(self) -> np.ndarray:
        """[from, to] chances. Without selection they leave all values, and all kinds, equally common."""
        count = len(self.values)
        reach = min(self.reach, count - 1)
        chances = np.zeros((count + self.others, count + self.others))
        distance = np.abs(np.arange(count)[:, None] - np.arange(count))
        chances[:count, :count] = (distance <= reach) / (2 * reach)
        if self.others:
            chances[:, count:] = 1 / self.others
            chances[count:, :count] = 1 / (self.others * count)
            chances /= 2
        np.fill_diagonal(chances, 0)
        off_the_grid = np.maximum(1 - chances.sum(axis=1), 0)  # such a step changes nothing
        return chances + np.diag(off_the_grid)


class _Simulated(NamedTuple):
    steps: np.ndarray
    history: np.ndarray  # [step, type]: mean shares on the estimated payoffs
    late: np.ndarray  # [matrix, run, type]: shares in the second half
    cooperation: np.ndarray  # [matrix, run, step]


def drift_tables(
    payoffs: PayoffMatrix, grid: Grid, process: Process, records: int, coverage: Coverage
) -> dict[str, pd.DataFrame]:
    columns = payoffs.columns
    confidence = coverage.confidence
    shares, solved = _under_rare_mutation(payoffs, grid, process, confidence)
    runs = _simulate(payoffs, process, records)
    values = {grid.column: np.append(grid.values, [np.nan] * grid.others)}
    late_cooperation = share_interval(_second_half(runs.cooperation, runs.steps, axis=2), coverage)
    in_runs = {
        "method": RUNS,
        "stride": 1,
        "offset": 0,
        **_mean_in_runs(runs.late[:, :, : len(grid.values)], grid.values, coverage),
        **late_cooperation.numbers("cooperation", "cooperation_"),
        "grid": "",
    }
    return {
        "table": tidy_table(
            columns,
            {"strategy": payoffs.names},
            **values,
            **spread(shares, confidence).columns("share"),
            **share_interval(runs.late, coverage).columns("simulated", "simulated_"),
        ),
        "history": tidy_table(
            columns, {"step": runs.steps, "strategy": payoffs.names}, **values, share=runs.history
        ),
        "course": tidy_table(
            columns,
            {"step": runs.steps},
            mean=_mean_value(runs.history, grid.values),
            **share_interval(runs.cooperation, coverage).columns("cooperation", "cooperation_"),
        ),
        "grids": pd.DataFrame([columns | row for row in (in_runs, *solved)]),
    }


def _under_rare_mutation(
    payoffs: PayoffMatrix, grid: Grid, process: Process, confidence: float
) -> tuple[np.ndarray, list[dict[str, Any]]]:
    """[matrix, type] shares of the long run on the whole grid, and rows that sum up each grid's results."""
    count = len(grid.values)
    plausible = plausible_count(confidence)
    matrices = payoffs.with_plausible(plausible, process.seed)
    cooperation = payoffs.plausible_cooperation(plausible, process.seed).diagonal(axis1=1, axis2=2)
    whole: dict[str, np.ndarray] = {}
    rows = []
    for stride, offset in ((n, first) for n in STRIDES for first in range(n) if first + n < count):
        values = grid.values[offset::stride]
        kept = [*range(offset, count, stride), *range(count, count + grid.others)]
        start = nearest_place(values, grid.values[np.argmax(process.counts)])
        found = _solved(matrices[:, kept][:, :, kept], replace(grid, values=values), start, process)
        whole = whole or found
        for method, shares in found.items():
            mean = _mean_value(shares, values)
            steps_moved = np.abs(mean - _mean_value(whole[method], grid.values)) / np.diff(values).max()
            side = int(spread(steps_moved, confidence).side(threshold=1))
            rows.append(
                {
                    "method": method,
                    "stride": stride,
                    "offset": offset,
                    **spread(mean, confidence).numbers("mean"),
                    "mode": values[shares[0, : len(values)].argmax()] if np.isfinite(mean[0]) else np.nan,
                    **spread(np.vecdot(shares, cooperation[:, kept]), confidence).numbers(
                        "cooperation",
                        "cooperation_",
                    ),
                    "grid": {ABOVE: "differs", ACROSS: UNDECIDED}.get(side, "agrees") if stride > 1 else "",
                }
            )
    return whole[LIMIT], sorted(rows, key=lambda row: row["method"] != LIMIT)


def _solved(matrices: np.ndarray, grid: Grid, start: int, process: Process) -> dict[str, np.ndarray]:
    """[matrix, type] shares after endlessly many mutants, and after as many as a run has."""
    chances = grid.mutants()
    np.fill_diagonal(chances, 0)
    log_rates = log_takeovers(matrices, chances > 0, process.population)
    log_rates += np.log(np.where(chances > 0, chances, 1))
    mutants = round(process.steps * process.mutation)
    return {LIMIT: np.exp(log_shares(log_rates)), FROM_START: shares_after(log_rates, start, mutants)}


def _mean_value(shares: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The parameter's mean among those who have it; NaN where none do."""
    own = shares[:, : len(values)]
    with np.errstate(invalid="ignore"):
        return np.vecdot(own, values) / own.sum(axis=1)


def _simulate(payoffs: PayoffMatrix, process: Process, records: int) -> _Simulated:
    size = process.population.size
    history, late, cooperation = [], [], []
    for matrix, rates in zip(
        payoffs.with_plausible(PLAUSIBLE_MATRICES, process.seed),
        payoffs.plausible_cooperation(PLAUSIBLE_MATRICES, process.seed),
        strict=True,
    ):
        steps, counts = in_step(process.run(matrix, records))
        history.append(counts.mean(axis=0) / size)
        late.append(_second_half(counts, steps, axis=1) / size)
        cooperation.append(np.vecdot(counts, counts @ rates.T - rates.diagonal()) / (size * (size - 1)))
    return _Simulated(steps, history[0], np.array(late), np.array(cooperation).clip(0, 1))


def _second_half(recorded: np.ndarray, steps: np.ndarray, axis: int) -> np.ndarray:
    return recorded.compress(2 * steps > steps[-1], axis).mean(axis)


def _mean_in_runs(shares: np.ndarray, values: np.ndarray, coverage: Coverage) -> dict[str, Any]:
    """The parameter's mean and mode among those who have it, from [matrix, run, value] shares."""
    if not shares.any(axis=(1, 2)).all():
        return dict.fromkeys(["mean", "low", "high", "mode"], np.nan)
    interval = value_interval(shares, values, coverage)
    return {**interval.numbers("mean"), "mode": values[shares[0].sum(axis=0).argmax()]}
