"""How far matches are played, and what each round weighs.

With random endings, a payoff weighs each round by its chance of being reached. To play all rounds that weigh
anything takes 16 times the mean length. So only the first ones are weighed. The match then goes on until it ends by
chance, and its last round gets the weight of all later rounds: each is the last as often as its own weight says.
The mean is the same, and a match's payoff still lies within the game's, as the intervals need.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from ...strategies.conditions import SAMPLED_TAIL, Conditions, weight_of
from .simulator.lanes import WORD

_SORTED_TOGETHER = 4096


class Lengths(NamedTuple):
    rounds: np.ndarray  # of each match
    weighed: int  # the first rounds, each of which weighs `discount` times the one before
    discount: float
    rest: float  # the weight of a match's last round, if that comes after them

    @classmethod
    def whole(cls, conditions: Conditions, count: int, tail: float = SAMPLED_TAIL) -> Self:
        """For so many matches in which every round is weighed."""
        rounds = conditions.rounds(tail)
        return cls(np.full(count, rounds), rounds, float(conditions.discount), 0.0)

    @classmethod
    def drawn(cls, conditions: Conditions, seed: int, wave: range, matches: range) -> Self:
        """For some matches of a wave. Only the whole wave is a fair sample.

        Its lengths are sorted, since matches that are played side by side wait for the longest.
        """
        weighed = _weighed_rounds(conditions)
        if weighed == conditions.rounds():
            return cls.whole(conditions, len(matches))
        skipped = (matches.start - wave.start) % _SORTED_TOGETHER
        further = []
        for first in range(matches.start - skipped, matches.stop, _SORTED_TOGETHER):
            random = np.random.default_rng([seed, first])
            count = min(_SORTED_TOGETHER, wave.stop - first)
            further.append(np.sort(random.geometric(conditions.prob_end, count)))
        rounds = weighed + np.concatenate(further)[skipped : skipped + len(matches)]
        rest = conditions.discount**weighed / conditions.prob_end
        return cls(np.minimum(rounds, conditions.rounds()), weighed, float(conditions.discount), rest)

    @property
    def total_weight(self) -> float:
        return weight_of(self.weighed, self.discount) + self.rest

    def weights_of(self, outcomes: np.ndarray) -> np.ndarray:
        """Of each of the four outcomes, given that of every round in a match."""
        weights = np.bincount(outcomes[: self.weighed], self.discount ** np.arange(self.weighed), 4)
        weights[outcomes[-1]] += self.rest
        return weights


def mean_rounds(conditions: Conditions) -> int:
    """In a match of drawn length."""
    further = math.ceil(1 / conditions.prob_end) if conditions.prob_end else 0
    return min(_weighed_rounds(conditions) + further, conditions.rounds())


def _weighed_rounds(conditions: Conditions) -> int:
    """So many that, if rounds were independent, the last one would add at most an eighth to the variance."""
    needed = conditions.rounds(tail=math.sqrt(conditions.prob_end) / 4)
    return min(math.ceil(needed / WORD) * WORD, conditions.rounds())
