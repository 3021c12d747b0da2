"""A reply that knows how many rounds are left."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from ..conditions import Conditions
from ..rules import Rule
from .induction import CYCLE


class Position(NamedTuple):
    played: int
    place: int  # of the resident's state in the tables


@dataclass(frozen=True, eq=False)
class Plan:
    """It follows the state that the resident would be in, whoever its opponent is, and looks its move up.

    A place beyond the tables counts as their first or last, whose moves are the same in every round.
    """

    resident: Rule
    conditions: Conditions
    rounds: int
    lowest: int  # the resident's state at place 0
    shifts: np.ndarray  # [place, the reply's outcome]: how far the place moves
    rows: (
        np.ndarray
    )  # [rounds left less one, place], as bits that are set for D; the last CYCLE of them repeat
    stochastic = False
    branches = False

    @property
    def start(self) -> Position:
        return Position(0, int(self.resident.start) - self.lowest)

    def chance(self, state: Position) -> float:
        byte, bit = divmod(self._within(state.place), 8)
        return 1.0 - (self.rows[row_for(self.rounds - state.played, len(self.rows)), byte] >> bit & 1)

    def after(self, state: Position, event: int, draw: float) -> Position:
        return Position(
            state.played + 1, state.place + int(self.shifts[self._within(state.place), event % 4])
        )

    def shown(self, state: Position) -> Any:
        return self.resident.shown(state.place + self.lowest)

    def simplest(self) -> Self:
        return self

    def _within(self, place: int) -> int:
        return min(max(place, 0), len(self.shifts) - 1)


def row_for(left: int, rows: int) -> int:
    """Of so many, with so many rounds left. Past the end, which only a match of unknown length gets, it starts over."""
    if left < 1:
        return rows - 1
    if left <= rows:
        return left - 1
    return rows - CYCLE + (left - 1 - rows) % CYCLE
