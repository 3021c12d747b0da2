"""Where a command's payoffs come from, cell by cell. Here strategies play; `ready/` has the other source."""

import copy
import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Protocol, Self

import numpy as np
import pandas as pd

from ..core import limits
from ..core.axes import GAME, PARAMETER, Axes, Axis
from ..core.confidence import Coverage
from ..core.inputs import within_limit
from ..core.intervals import Interval
from ..core.tables import tidy_table
from ..core.varying import Request
from ..strategies.conditions import Conditions
from ..strategies.families import Strategy, unused_label
from ..strategies.specs import saved, without_second_openings
from .engine.field import Field
from .engine.measuring import Measurement
from .engine.sums import Sums
from .options import Matches, Play
from .populations.updating import Population, PopulationOptions
from .quantities import axes_asked

Cell = Mapping[Axis, Any]


class Measured(Protocol):
    """A source's answer to a question. `Measurement` says what each of these is."""

    sums: Interval

    def payoffs(self, cell: Any, player: Any, opponent: Any) -> Interval: ...
    def cooperation(self, cell: Any, player: Any, opponent: Any) -> Interval: ...
    def deviations(self, cell: int) -> np.ndarray | None: ...


class Source(ABC):
    """In each of its `cells`, one value of each of its `axes`, there is a lineup of strategies."""

    axes: Axes
    cells: Sequence[Cell]
    labels: np.ndarray  # [cell, place]
    same: np.ndarray  # [cell, place]: equal for two that are known to play alike
    ties: np.ndarray  # [cell]: how close two solved payoffs must be to count as equal
    populations: list[Population] | None  # of each cell, if they are finite
    seed: int
    confidence: float
    coverage: Coverage  # of intervals from runs
    may_be_uncertain: bool
    _population: PopulationOptions | None

    @abstractmethod
    def measure(self, question: Sums, together: int = 0, share: float = 1, in_step: bool = False) -> Measured:
        """Each interval holds at the confidence, or with `together`, so many for each sum all hold at once.

        The question may use this `share` of the chance to miss.
        """

    @property
    @abstractmethod
    def saved(self) -> list[str]:
        """Its strategies, as a study names them."""

    @property
    def settings(self) -> dict[str, Any]:
        """The options that it has resolved."""
        return {} if self.populations or not self._population else {"rule": None, "selection": None}

    @property
    def facts(self) -> dict[str, Any]:
        return {}

    @property
    def size(self) -> int:
        """Of a lineup."""
        return self.labels.shape[1]

    @property
    def each_cell(self) -> np.ndarray:
        """[cell, 1], to broadcast against places."""
        return np.arange(len(self.cells))[:, None]

    @property
    def columns(self) -> dict[str, Any]:
        """What tells each cell's rows from the others'."""
        return cell_columns(self.axes, self.cells)

    def columns_by_cell(self) -> list[dict[str, Any]]:
        return pd.DataFrame(self.columns, range(len(self.cells))).to_dict("records") or [{}]

    def table(self, within: Mapping[str, Any], **arrays: Any) -> pd.DataFrame:
        return tidy_table(self.columns, within, **arrays)

    @property
    def types(self) -> np.ndarray:
        """The labels for a population, in which a strategy that is entered twice makes two types."""
        return np.array(
            [each if len(set(each)) == len(each) else numbered(each) for each in self.labels], object
        )


class Played(Source):
    """Strategies that play. The first is the one whose parameters `vary` can name."""

    def __init__(
        self,
        strategies: Sequence[Strategy],
        play: Matches,
        vary: Sequence[Request] | None = None,
        population: PopulationOptions | None = None,
        most_cells: int = limits.MAP_CELLS,
    ) -> None:
        self.play: Any = play
        self.seed = play.seed
        if isinstance(play, Play):
            self.confidence = play.confidence
            self.coverage = play.coverage
        self._population = population
        varied = axes_asked(vary, strategies[0], play.game, play, population)
        own = population.axes(varied) if population else []
        self.axes = Axes([*varied, *play.axes(varied), *own])
        within_limit(self.axes.count, most_cells, "cells", "Use fewer values or strategies")
        self.strategies = list(strategies)
        self._seat(self.axes.cells())

    def at(self, cells: Sequence[Cell], seed: int) -> Self:
        """The same strategies in other cells, and with other random numbers."""
        other = copy.copy(self)
        other.play = replace(self.play, seed=seed)
        other._seat(cells)
        return other

    def measure(
        self, question: Sums, together: int = 0, share: float = 1, in_step: bool = False
    ) -> Measurement:
        precision = self.play.precision
        asked = replace(precision, miss=precision.miss * share, together=together, in_step=in_step)
        return Measurement(self.field, question, asked)

    @property
    def saved(self) -> list[str]:
        return [saved(strategy) for strategy in self.strategies]

    @property
    def settings(self) -> dict[str, Any]:
        has_endings = any(axis.option == "prob_end" for axis in self.axes)
        return super().settings | ({"turns": None} if has_endings else {})

    @property
    def facts(self) -> dict[str, Any]:
        strategies = self.field.strategies
        built_in = [each for each in strategies if each.family.has_readings]
        parameters = [axis.quantity for axis in self.axes if axis.owner == PARAMETER]
        return {
            "subject": self.strategies[0].label_without(parameters) if parameters else self.labels[0, 0],
            "readings": sorted({each.parameters["errors"] for each in built_in}),
        }

    @property
    def columns(self) -> dict[str, Any]:
        if not any(axis.owner == GAME for axis in self.axes):
            return super().columns
        return super().columns | {"game": [each.game.letters for each in self.conditions]}

    def _seat(self, cells: Sequence[Cell]) -> None:
        self.cells = cells
        self.conditions: list[Conditions] = [self.play.conditions(cell) for cell in cells]
        self.populations = self._population.in_cells(cells) if self._population else None
        if all(each.long_run and each.noise for each in self.conditions):
            self.strategies[1:] = without_second_openings(self.strategies[1:])
        first, *others = self.strategies
        parameters = [axis for axis in self.axes if axis.owner == PARAMETER]
        keys = [tuple(cell[axis] for axis in parameters) for cell in cells]
        places = {key: place for place, key in enumerate(dict.fromkeys(keys))}
        names = [axis.quantity for axis in parameters]
        variants = [first.changed(dict(zip(names, key, strict=True))) if key else first for key in places]
        lineups = np.empty((len(cells), len(self.strategies)), int)
        lineups[:, 0] = [places[key] for key in keys]
        lineups[:, 1:] = len(variants) + np.arange(len(others))
        self.field = Field(variants + others, lineups, self.conditions)
        self.labels = self.field.labels
        self.same = self.field.entrant
        self.ties = self.field.ties
        self.may_be_uncertain = isinstance(self.play, Play) and (
            self.play.precision.samples_all_pairs or not self.field.states.all()
        )


def cell_columns(axes: Axes, cells: Sequence[Cell]) -> dict[str, Any]:
    columns: dict[str, Any] = {}
    for axis in axes:
        if axis.option == "prob_end" and not axis.typed:
            columns.setdefault("turns", math.nan)
        columns[axis.name] = [cell[axis] for cell in cells]
    return columns


def numbered(labels: Sequence[str]) -> list[str]:
    """With #2 and so on after each that has come before."""
    taken: dict[str, None] = {}
    for label in labels:
        taken[unused_label(label, taken)] = None
    return list(taken)
