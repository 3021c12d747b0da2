"""The distinct pairs that a question needs, and its sums as terms in those pairs."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from .field import Field

OTHER_SIDE = [0, 2, 1, 3]  # each outcome as the opponent sees it


class Pairs:
    """Two entrants under one set of conditions. Cells that differ only in what a pair ignores share it.

    `cell[pair]` is a cell with its conditions, and `seated[pair]` holds its two entrants. They are sorted by cell.
    """

    def __init__(self, field: Field, cell: np.ndarray, player: np.ndarray, opponent: np.ndarray) -> None:
        self.field = field
        codes, self.seat_of_entry = self._coded(cell, player, opponent)
        self._codes, self.of_entry = _distinct(codes)
        count = len(field.entrants)
        self.cell, both = np.divmod(self._codes, count * count)
        self.seated = np.column_stack(np.divmod(both, count))

    def __len__(self) -> int:
        return len(self._codes)

    def find(self, cell: ArrayLike, player: ArrayLike, opponent: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """The pair of two places in a cell's lineup, and the seat of the first."""
        codes, seat = self._coded(cell, player, opponent)
        if _is_dense(self._codes, codes.size):
            places = np.zeros(self._codes[-1] + 1, np.int32)
            places[self._codes] = np.arange(len(self))
            return places[codes], seat
        return np.searchsorted(self._codes, codes), seat

    def name(self, pair: int) -> str:
        return " against ".join(self.field.entrants[index].strategy.spec for index in self.seated[pair])

    def _coded(self, cell: Any, player: Any, opponent: Any) -> tuple[np.ndarray, np.ndarray]:
        """A number for each pair, which sorts as (cell, earlier entrant, later entrant), and the player's seat."""
        field = self.field
        count = len(field.entrants)
        lineup = np.multiply(cell, field.entrant.shape[1], dtype=np.intp)  # one index is far quicker than two
        own = field.entrant.take(lineup + player)
        other = field.entrant.take(lineup + opponent)
        later = np.maximum(own, other)
        shared_cell = field.same_but_for_game.take(cell)
        if field.is_player.any():  # a Player can read the game
            shared_cell = np.where(field.is_player[later], field.same_conditions[cell], shared_cell)
        codes = np.minimum(own, other)
        codes += shared_cell * count
        codes *= count
        codes += later
        return codes, own > other


class Terms(NamedTuple):
    """Sum number `row` gains `worth` for each outcome of the `pair`, as seat 0 sees it."""

    row: np.ndarray
    pair: np.ndarray
    worth: np.ndarray  # [term, outcome]

    def where(self, kept: np.ndarray | slice) -> Self:
        return type(self)(*(column[kept] for column in self))


def like_terms_added(
    pairs: Pairs, row: np.ndarray, pair: np.ndarray, seat: np.ndarray, weight: np.ndarray, games: np.ndarray
) -> Terms:
    """Sorted by pair, and without those that cancel. `games[row]` are the payoffs of a sum's outcomes."""
    # Self-play is scored from the seat of the payoff that it is compared with, so both meet the same errors.
    seat_of_row = np.zeros(len(games), bool)
    seat_of_row[row[seat]] = True
    is_alone = pairs.seated[pair, 0] == pairs.seated[pair, 1]
    seat = np.where(is_alone, seat_of_row[row], seat)
    codes, like = np.unique(pair.astype(np.int64) * len(games) + row, return_inverse=True)
    by_seat = [np.bincount(like, weight * (seat == side), len(codes)) for side in (0, 1)]
    by_seat = [np.where(abs(weights) > 1e-12, weights, 0)[:, None] for weights in by_seat]
    pair, row = np.divmod(codes, len(games))
    worth = by_seat[0] * games[row] + by_seat[1] * games[row][:, OTHER_SIDE]
    return Terms(row, pair, worth).where(worth.any(axis=1))


def _distinct(codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """As `numpy.unique` with its inverse, but without sorting where most codes occur."""
    if not _is_dense(codes, len(codes)):
        return np.unique(codes, return_inverse=True)
    occurs = np.zeros(codes.max() + 1, bool)
    occurs[codes] = True
    return np.flatnonzero(occurs), (np.cumsum(occurs, dtype=np.int32) - 1)[codes]


def _is_dense(codes: np.ndarray, uses: int) -> bool:
    """Whether an array with a place for every code costs less than so many searches."""
    return bool(codes.max() < 8 * uses)
