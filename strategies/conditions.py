"""The conditions of a match."""

import math
from typing import NamedTuple

from .games import GAMES, Game

# With random endings, rounds that a match reaches with less than this chance are left out.
SOLVED_TAIL = 1e-12
SAMPLED_TAIL = 1e-7


class Conditions(NamedTuple):
    game: Game = GAMES["standard"]
    noise: float = 0.0
    turns: float = 10_000  # infinite for the long run, and with random endings
    prob_end: float = 0.0
    misperception: float = 0.0

    @property
    def long_run(self) -> bool:
        return self.turns == math.inf and not self.prob_end

    @property
    def discount(self) -> float:
        """The chance that another round follows: the weight of each round relative to the one before."""
        return 1 - self.prob_end

    def rounds(self, tail: float = SAMPLED_TAIL) -> int:
        """How many rounds to play."""
        if not self.prob_end:
            return int(self.turns)
        return 1 if self.prob_end == 1 else math.ceil(math.log(tail) / math.log1p(-self.prob_end))


def weight_of(rounds: int, discount: float) -> float:
    """Of so many rounds together, if the first weighs 1."""
    return rounds if discount == 1 else (1 - discount**rounds) / (1 - discount)
