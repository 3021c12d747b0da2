"""Measuring the matrices of a population's cells.

Selection acts on differences of payoffs. Every pair meets the same errors in its n-th match, so those differences
are far surer than the payoffs, as long as all pairs play equally many matches.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ...core.intervals import Interval
from ..engine.pairs import Pairs
from ..engine.solvers.choosing import solvable
from ..engine.sums import Sums
from ..payoffs import all_pairs, check_pairs
from ..sources import Played, Source
from .matrices import PayoffMatrix

# The usual tolerance takes minutes for many pairs of learners. They share a budget of rounds instead.
_PAIRS_AT_USUAL_TOLERANCE = 6
_ROUNDS_FOR_MANY_PAIRS = 2 * 10**9
_FEWEST_MATCHES = 2**11
_MOST_MATCHES = 2**16


def budgeted(source: Source) -> dict[str, Any]:
    """Fix the source's repetitions if it has many pairs to simulate, and return its settings."""
    check_pairs(source)
    if (
        not isinstance(source, Played)
        or not source.may_be_uncertain
        or {"repetitions", "tolerance"} & source.play.given
    ):
        return source.settings
    matches = _affordable_matches(source)
    if matches is None:
        return source.settings
    source.play = replace(source.play, repetitions=matches)
    return source.settings | {"repetitions": matches, "tolerance": None}


def measure_matrices(source: Source) -> tuple[list[PayoffMatrix], pd.DataFrame]:
    """Each cell's matrix, and all of them as a table of pairs."""
    question = Sums()
    rows = question.payoff(*all_pairs(source))
    measured = source.measure(question, in_step=True)
    payoffs = measured.sums[rows]
    cooperation = measured.cooperation(*all_pairs(source)).value
    is_sampled = payoffs.stderr.any(axis=(1, 2))
    matrices = [
        PayoffMatrix(
            list(names),
            payoffs[cell],
            columns,
            cooperation[cell],
            measured.deviations(cell) if is_sampled[cell] else None,
        )
        for cell, (names, columns) in enumerate(zip(source.types, source.columns_by_cell(), strict=True))
    ]
    return matrices, payoff_table(source, payoffs)


def payoff_table(source: Source, payoffs: Interval) -> pd.DataFrame:
    names = {"player": source.types, "opponent": source.types}
    table = source.table(
        names, payoff=payoffs.value, stderr=payoffs.stderr, low=payoffs.low, high=payoffs.high
    )
    # Cells that differ only in their population have one matrix.
    idle = [axis for axis in source.axes if axis.option in ("size", "selection")]
    is_first = np.all([axis.of(table) == axis.values[0] for axis in idle], axis=0)
    return (
        table[is_first].drop(columns=[axis.name for axis in idle]).reset_index(drop=True) if idle else table
    )


def _affordable_matches(source: Played) -> int | None:
    field = source.field
    if (
        any(each.long_run for each in source.conditions)
        or field.is_player.any()
        or source.play.method == "python"
    ):
        return None
    if field.is_agent.any():
        from ..engine.compilation import compile_field

        compile_field(field, np.arange(len(source.conditions)), field.entrant)
        if any(entrant.in_python for entrant in field.entrants):  # the engine has a budget for those
            return None
    pairs = Pairs(source.field, *(each.ravel() for each in np.broadcast_arrays(*all_pairs(source))))
    is_simulated = ~solvable(pairs) | source.play.precision.samples_all_pairs
    panels = source.axes.count // np.prod([len(axis.values) for axis in source.axes.varied], dtype=int)
    if is_simulated.sum() <= _PAIRS_AT_USUAL_TOLERANCE * panels:
        return None
    rounds = sum(source.conditions[cell].rounds() for cell in pairs.cell[is_simulated])
    matches = _ROUNDS_FOR_MANY_PAIRS * int(panels) // rounds
    return min(max(matches // _FEWEST_MATCHES, 1) * _FEWEST_MATCHES, _MOST_MATCHES)
