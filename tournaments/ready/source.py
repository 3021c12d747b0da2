"""A ready matrix as the source of a command's payoffs."""

import contextlib
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ...core import limits
from ...core.axes import Axes, Axis
from ...core.inputs import InputError, choice, listed, within_limit
from ...core.intervals import Interval
from ...core.options import fields_of
from ...core.varying import Request
from ...strategies.games import tie_among
from ...strategies.specs import parse_strategies, parse_strategy
from ..engine.sums import Sums
from ..options import Play
from ..payoffs import Pairwise
from ..populations.updating import PopulationOptions
from ..quantities import axes_asked
from ..sources import Played, Source
from .matrix_files import read_matrices

_STILL_HAVE_A_SAY = {"seed", "confidence", "intervals"}


class Ready(Source):
    """`chosen` names some of its strategies; by default all take part. Its panels and a population's are its cells."""

    def __init__(
        self,
        matrix: Any,
        chosen: Sequence[Any],
        play: Play,
        vary: Sequence[Request] | None = None,
        population: PopulationOptions | None = None,
    ) -> None:
        if idle := sorted(play.given - _STILL_HAVE_A_SAY):
            raise InputError(f"A ready matrix already holds the payoffs, so {idle[0]} has no say. Drop one.")
        if vary and any(request.name.lower() not in ("size", "selection") for request in vary):
            raise InputError("With a ready matrix, vary takes only size and selection.")
        self.seed = play.seed
        self.confidence = play.confidence
        self.coverage = play.coverage
        self._population = population
        self._read = read_matrices(matrix)
        matrices = self._read.missing(1 - self.confidence)
        self._places = [
            [_place(name, each.names) for name in chosen] or range(len(each.names)) for each in matrices
        ]
        if len({len(places) for places in self._places}) > 1:
            raise InputError(
                f"{self._read.file} has more strategies in some panels. Name those that take part."
            )
        self._chosen = bool(chosen) or all(each.names == matrices[0].names for each in matrices)

        varied = axes_asked(vary, None, None, population)
        own = Axes([*varied, *(population.axes(varied) if population else [])])
        within_limit(own.count * len(matrices), limits.MAP_CELLS, "cells", "Use fewer values")
        panels = _panel_axes([each.columns for each in matrices], {axis.name for axis in own})
        self.axes = Axes([*varied, *panels.values(), *own[len(varied) :]])
        self.cells = [
            {axis: each.columns[name] for name, axis in panels.items()} | cell
            for each in matrices
            for cell in own.cells()
        ]
        self._panel = np.repeat(np.arange(len(matrices)), own.count)
        self.populations = population.in_cells(self.cells) if population else None
        self.same = np.array(self._places)[self._panel]
        names = [
            [each.names[place] for place in places]
            for each, places in zip(matrices, self._places, strict=True)
        ]
        self.labels = np.array(names, object)[self._panel]
        self.ties = np.array([tie_among(each.payoffs.value.ravel()) for each in matrices])[self._panel]
        self.may_be_uncertain = any(each.uncertain for each in matrices)

    def measure(self, question: Sums, together: int = 0, share: float = 1, in_step: bool = False) -> _Read:
        # All intervals follow from those of the cells, so these are what must hold together.
        count = len(self._places) * min(self.size**2, 4 * question.count) if together else 1
        matrices = self._read.missing(share * (1 - self.confidence) / count)
        parts = [
            each.payoffs[np.ix_(places, places)] for each, places in zip(matrices, self._places, strict=True)
        ]
        return _Read(Interval.stacked(parts), self._panel, self.same, question)

    @property
    def saved(self) -> list[str]:
        return list(self.labels[0]) if self._chosen else []

    @property
    def settings(self) -> dict[str, Any]:
        idle = {each.name: None for each in fields_of(Play) if each.name not in _STILL_HAVE_A_SAY}
        return super().settings | idle | {"matrix": self._read.file}

    @property
    def facts(self) -> dict[str, Any]:
        return {"subject": self.labels[0, 0]}


class _Read:
    """Sums of a matrix's cells. Nothing is known of how their errors go together, so each may be at its worst."""

    def __init__(self, payoffs: Interval, panel: np.ndarray, same: np.ndarray, question: Sums) -> None:
        self._payoffs = payoffs
        self._panel = panel
        row, player, opponent, weight = question.entries
        cell = question.rows.cell[row]
        # Terms of one cell of the matrix are added up first, as they may cancel.
        count = same.max() + 1
        keys = np.ravel_multi_index(
            (row, same[cell, player], same[cell, opponent]), (question.count, count, count)
        )
        _, first, like = np.unique(keys, return_index=True, return_inverse=True)
        weight = np.bincount(like, weight).round(12)
        terms = self.payoffs(cell[first], player[first], opponent[first])
        ends = weight * terms.low, weight * terms.high
        parts = weight * terms.value, np.minimum(*ends), np.maximum(*ends), (weight * terms.stderr) ** 2
        value, low, high, variance = (np.bincount(row[first], part, question.count) for part in parts)
        self.sums = Interval(value, low, high, np.sqrt(variance))

    def payoffs(self, cell: Any, player: Any, opponent: Any) -> Interval:
        return self._payoffs[self._panel[cell], player, opponent]

    def cooperation(self, cell: Any, player: Any, opponent: Any) -> Interval:
        return Interval.exact(np.full(np.broadcast(cell, player, opponent).shape, math.nan))

    def deviations(self, cell: int) -> None:
        return None


def source_of(
    strategies: Sequence[Any],
    matrix: Any,
    play: Play,
    vary: Sequence[Request] | None = None,
    population: PopulationOptions | None = None,
) -> Source:
    """For a population: its strategies, or its matrix, which may also stand in their place."""
    strategies = list(strategies or [])
    if matrix is None and strategies and _is_matrix(strategies[0]):
        matrix, *strategies = strategies
    source: Source | None = None
    if matrix is not None:
        source = Ready(matrix, listed(strategies), play, vary, population)
    elif entered := parse_strategies(strategies):
        source = Played(entered, play, vary, population)
    if source is None or source.size < 2:
        raise InputError("A population needs at least two strategies. Name them, or give a matrix of them.")
    return source


def _is_matrix(given: Any) -> bool:
    return isinstance(given, pd.DataFrame | Pairwise) or hasattr(given, "payoff_matrix")


def _panel_axes(panels: list[dict[str, Any]], taken: set[str]) -> dict[str, Axis]:
    """An axis for each column of a table of pairs that tells its matrices apart."""
    axes = {}
    for name in panels[0]:
        values = tuple(dict.fromkeys(each[name] for each in panels if not pd.isna(each[name])))
        if values:
            axes[name] = Axis(f"matrix_{name}" if name in taken | {"size", "selection"} else name, values)
    return axes


def _place(name: Any, held: list[str]) -> int:
    """Where a name is: as it is written, or whatever its letter case, or as the spec that it stands for."""
    try:
        return held.index(choice(str(name), "strategy of the matrix", held))
    except InputError:
        with contextlib.suppress(InputError, ValueError):  # `al` is listed as al:s=2.7
            return held.index(parse_strategy(name).spec)
        raise
