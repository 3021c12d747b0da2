"""What the solvers have found."""

import numpy as np

from ....core.intervals import BOUNDED, Interval
from ..pairs import OTHER_SIDE

NEGLIGIBLE_ERROR = 2e-10  # in a share: 1e-9 in a payoff of the standard game


class Solved:
    """Each pair's shares of the four outcomes as seat 0 sees them, where they are known.

    At most the share `error` of all rounds can have another outcome.
    """

    def __init__(self, count: int) -> None:
        self.shares = np.zeros((count, 4), order="F")
        self.error = np.zeros(count)
        self.is_known = np.zeros(count, bool)

    def means(self, pair: np.ndarray, seat: np.ndarray, cell: np.ndarray, worth: np.ndarray) -> Interval:
        """Of what each outcome is `worth[cell]` to a seat; 0 where nothing is known."""
        value = self.values(pair, seat, cell, worth)
        if not self.error.any():
            return Interval.exact(value)
        error = self.error[pair] * np.ptp(worth, axis=1)[cell]
        return Interval(value, value - error, value + error, method=(BOUNDED * (error > 0)).astype(np.int8))

    def values(self, pair: np.ndarray, seat: np.ndarray, cell: np.ndarray, worth: np.ndarray) -> np.ndarray:
        """The same without bounds. A matrix product's rounding could depend on the number of pairs."""
        to_seats = np.stack([worth, worth[:, OTHER_SIDE]], axis=1)  # [cell, seat, outcome]
        if not (worth == worth[0]).all():
            return (self.shares[pair] * to_seats[cell, seat.astype(int)]).sum(axis=-1)
        by_seat = np.empty((2, len(self.shares)))
        for values, own_worth in zip(by_seat, to_seats[0], strict=True):
            np.einsum("o,op->p", own_worth, self.shares.T, out=values)
        places = seat * len(self.shares)
        places += pair
        return by_seat.take(places)
