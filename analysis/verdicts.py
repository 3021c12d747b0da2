"""What the results of `invasion` and `ess` have in common."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from ..core.axes import Axes
from ..core.results import Drawing
from ..core.wording import joined
from ..strategies.games import parse_game, tie_among
from ..tournaments.results import Outcome
from . import exploits_in_words
from .contests import FOUND, UNDECIDED, is_against_all

ALONE = "strategy"  # the axis of a map along which nothing varies


class Verdicts(Outcome):
    """A table of contests."""

    @property
    def caption(self) -> str:
        finite = "A mutant invades if, alone, it earns more than the residents, or fixes more often than 1/N."
        return joined(
            self.conditions,
            joined(self.population, finite) if self.is_finite else "",
            f"All verdicts hold together with {self.level} confidence.",
        )

    @property
    def advice(self) -> str:
        rows = self.table[self.table["verdict"] == UNDECIDED]
        # Against all strategies, more samples narrow neither a solver's bounds nor the gap above a mutant found.
        is_beyond_sampling = (rows.get("best_is", "") == FOUND) | (rows.get("method", "") == "bounded")
        left_open = not (is_against_all(rows) & is_beyond_sampling).all()
        return (
            "A finer --tolerance, or more --repetitions, may settle what is undecided." if left_open else ""
        )

    @property
    def map_axes(self) -> Axes:
        """Its axes, with a range of noise or length along a side of the map."""
        axes = self.axes.promoted()
        if len(axes.varied) == 2:
            return Axes(replace(axis, varied=len(axis.values) > 1) if axis.varied else axis for axis in axes)
        return axes

    @property
    def as_resident(self) -> pd.DataFrame:
        return self.table[self.table["role"] == "resident"] if "role" in self.table else self.table

    @property
    def named(self) -> pd.DataFrame:
        """The rows of the mutants that were named."""
        return self.table[~is_against_all(self.table)]

    @property
    def others_tried(self) -> str:
        return "" if is_against_all(self.table).any() else "; no other mutant was tried"

    def reported(self) -> pd.DataFrame:
        idle = ["role", "resident_payoff", "resident_cooperation", "log10_probability", "found"]
        return self.table.drop(columns=idle, errors="ignore")

    def against_all_in_words(self, rows: pd.DataFrame) -> list[str]:
        """For those of a panel."""
        rows = rows[is_against_all(rows)]
        axes = self.map_axes
        if not len(rows):
            return []
        tie = float(tie_among(np.array([parse_game(self.settings["game"])], float))[0])
        if self._varies:
            return exploits_in_words.over_values(rows, axes, tie)
        return exploits_in_words.in_one_cell(next(rows.itertuples()), tie)

    def drawings_against_all(self) -> dict[str, Drawing]:
        from .figures import ess, exploits

        if not is_against_all(self.table).any():
            return {}
        axes = self.map_axes
        if not self._varies:
            draw = ess.advantage_intervals
            axes = Axes(axis for axis in axes if axis.name != ALONE)
        else:
            draw = exploits.exploit_planes if len(axes.varied) == 2 else exploits.exploit_curves
        return {"exploits": partial(draw, self.as_resident, axes, self.facts["subject"])}

    @property
    def _varies(self) -> bool:
        return any(axis.name != ALONE for axis in self.map_axes.varied)
