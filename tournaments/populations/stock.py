"""Matches that are played ahead of the steps that use them, since the engine is quick only with many at a time."""

from typing import NamedTuple

import numpy as np

from ...strategies.conditions import Conditions
from ..engine.field import Entrant
from ..engine.moments import weighted_sums
from ..engine.pairs import OTHER_SIDE
from ..engine.paths import path_of

_MOST_AHEAD = 2**17  # matches, of all pairs together
_MOST_ROUNDS_AHEAD = 10**8
_ROUNDS_WORTH_A_CALL = 10**6  # they take about as long as the Python around them
_REFILLS_THAT_FIT = 4


class Shelves(NamedTuple):
    """The unused matches of a pair of entrants are those from `next[pair]` to `end[pair]`. The earlier is first."""

    wanted: np.ndarray  # [entrant, entrant]: how many the step in hand takes
    next: np.ndarray
    end: np.ndarray
    payoffs: np.ndarray  # [match, seat]


class Stock:
    """Each match is used at most once, and nothing looks at it before. So it is as good as one played then."""

    def __init__(
        self, entrants: list[Entrant], conditions: Conditions, random: np.random.Generator, method: str
    ) -> None:
        self.method = method
        self.entrants = entrants
        self.conditions = conditions
        self.random = random
        self._start_over(room=0)

    def refill(self, steps: int) -> None:
        """Play for the pairs that lack matches: if they are cheap, enough for about so many steps like this one."""
        wanted = self.shelves.wanted
        orders = self._orders(wanted > self.shelves.end - self.shelves.next, steps)
        if self._filled + sum(orders.values()) > len(self.shelves.payoffs):
            orders = self._orders(wanted > 0, steps)
            self._start_over(room=_REFILLS_THAT_FIT * sum(orders.values()))
        for pair, count in orders.items():
            self.shelves.next[pair] = self._filled
            self.shelves.payoffs[self._filled : self._filled + count] = self._play(pair, count)
            self._filled += count
            self.shelves.end[pair] = self._filled
        self.shelves.wanted[:] = 0

    def _start_over(self, room: int) -> None:
        wanted, next_, end = np.zeros((3, len(self.entrants), len(self.entrants)), np.int64)
        self.shelves = Shelves(wanted, next_, end, np.empty((room, 2)))
        self._filled = 0

    def _orders(self, is_lacking: np.ndarray, steps: int) -> dict[tuple[int, int], int]:
        """How many matches to play for each pair in this mask."""
        wanted = self.shelves.wanted
        rounds = self.conditions.rounds()
        most = min(_MOST_AHEAD, _MOST_ROUNDS_AHEAD // rounds)
        steps = max(min(steps, most // int(wanted.sum())), 1)
        fewest = min(_ROUNDS_WORTH_A_CALL // rounds, most // int(np.count_nonzero(wanted)))
        orders = {}
        for first, second in np.argwhere(is_lacking).tolist():
            path = path_of([self.entrants[first], self.entrants[second]])
            count = int(wanted[first, second])
            if path.block > 1:
                count = max(count * steps, fewest)
            orders[first, second] = -(-count // path.block) * path.block
        return orders

    def _play(self, pair: tuple[int, int], count: int) -> np.ndarray:
        # The engine gives every pair the same errors for one seed, so each call has a seed of its own.
        seed = int(self.random.integers(2**63))
        two = [self.entrants[each] for each in pair]
        shares = (
            path_of(two, self.method)
            .play(two, np.array([[0, 1]]), self.conditions, seed, range(count))
            .shares
        )
        game = np.array(self.conditions.game, float)
        worth = np.array([game, game[OTHER_SIDE]])
        return weighted_sums(shares, rows=2, row=np.arange(2), pair=np.zeros(2, int), worth=worth).T
