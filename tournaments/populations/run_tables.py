"""The tables of `moran`."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from ...core.confidence import Coverage, clopper_pearson
from ...core.tables import tidy_table
from .model import STATUS, STEP, STOPPED, Runs
from .run_intervals import margin_of_payoffs, share_interval
from .running import Process, in_step, trajectories

_MOST_LISTED_NODES = 10**5


def tables_of(
    columns: dict[str, Any], types: list[str], process: Process, repeats: Iterator[Runs], coverage: Coverage
) -> dict[str, pd.DataFrame]:
    """From the runs on the estimated payoffs, and then their repeats on plausible ones."""
    runs = next(repeats)
    names = np.array(types, object)
    finished = (runs.clock[:, STATUS] == STOPPED) | (process.until == "steps")
    ends = [_ends(runs, process), *(_ends(repeat, process) for repeat in repeats)]
    outcomes = _outcomes(ends, (~finished).sum(), process.runs, coverage)
    has_winner = runs.counts.max(axis=1) == process.population.size
    tables = {
        "table": _counts(columns, names, runs),
        "outcomes": tidy_table(columns, {"strategy": names}, **outcomes),
        "runs": tidy_table(
            columns,
            {"run": runs.number + 1},
            steps=runs.clock[:, STEP],
            finished=finished,
            winner=np.where(has_winner, names[runs.counts.argmax(axis=1)], ""),
        ),
    }
    if (graph := process.graph) and graph.size <= _MOST_LISTED_NODES:
        nodes = {"node": [graph.name(node) for node in range(graph.size)]}
        [start] = process.first_nodes(graph, 1)
        tables["nodes"] = tidy_table(columns, nodes, start=names[start], end=names[runs.nodes[0]])
    return tables


def _counts(columns: dict[str, Any], names: np.ndarray, runs: Runs) -> pd.DataFrame:
    run, step, counts = trajectories(runs)
    axes = {"run": run + 1, "strategy": names}
    table = tidy_table(columns, axes, step=step[:, None], count=counts.astype(np.int64))
    return table[[*table.columns[: len(columns)], "run", "step", "strategy", "count"]]


def _ends(runs: Runs, process: Process) -> tuple[np.ndarray, np.ndarray]:
    """How often each strategy fixed, and its [run, strategy] share: at the end, or in a fixed length's second half."""
    size = process.population.size
    if process.until == "steps":
        steps, counts = in_step(runs)
        late = counts[:, 2 * steps > steps[-1]].mean(axis=1)
    else:
        late = runs.counts
    return (runs.counts == size).sum(axis=0), late / size


def _outcomes(
    ends: list[tuple[np.ndarray, np.ndarray]], unfinished: int, runs: int, coverage: Coverage
) -> dict[str, Any]:
    """Intervals for the chance to fix and for the share, from the ends on each matrix."""
    fixed, shares = map(np.array, zip(*ends, strict=True))
    low, high = clopper_pearson(fixed[0], unfinished, runs, coverage.confidence)
    margin = margin_of_payoffs(fixed / runs, coverage.confidence)
    return {
        "fixed": fixed[0],
        "unfinished": unfinished,
        "low": np.maximum(low - margin, 0),
        "high": np.minimum(high + margin, 1),
        **share_interval(shares, coverage).columns("share", "share_"),
    }
