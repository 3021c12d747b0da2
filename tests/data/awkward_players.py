"""Players that a compiler can easily get wrong. tests/test_compiled_semantics.py compares each with a plain loop.

Most do something unusual only after `is_late`, which a short or noiseless check never reaches.
"""

import collections
import functools
import random
import types
from dataclasses import dataclass
from typing import NamedTuple

import axelrod
import numpy as np
from numpy.random import rand

C, D = axelrod.Action.C, axelrod.Action.D


def is_late(player, opponent):
    return len(player.history) > 120 and opponent.history[-2:] == [D, C]


@dataclass
class Counts:
    count: int = 0


class UsesObjectFactory(axelrod.Player):
    def __init__(self):
        super().__init__()
        self.counts = collections.defaultdict(Counts)

    def strategy(self, opponent):
        if not is_late(self, opponent):
            return C
        self.counts[self.history[-1]].count += 1
        return D if self.counts[C].count > 2 * self.counts[D].count else C


class UsesStatefulFactory(axelrod.Player):
    def __init__(self):
        super().__init__()
        self.first_seen = collections.defaultdict(lambda: len(self.history))

    def strategy(self, opponent):
        return D if is_late(self, opponent) and self.first_seen[opponent.history[-3]] > 100 else C


class RoundsNumpyScalar(axelrod.Player):
    def strategy(self, opponent):
        if not is_late(self, opponent):
            return C
        value = np.array([len(self.history) * 0.005])[0]
        return C if round(value, 2) == round(float(value), 2) else D


class DividesNumpyByZero(axelrod.Player):
    def strategy(self, opponent):
        try:
            return D if is_late(self, opponent) and self.match_attributes["game"].RPST()[0] / 0 > 1 else C
        except ZeroDivisionError:
            return C


class AddsNumpyBooleans(axelrod.Player):
    def strategy(self, opponent):
        counts = np.array([opponent.cooperations, opponent.defections])
        return D if is_late(self, opponent) and (counts[0] > 0) + (counts[1] > 0) == 1 else C


class SumsNumpyScalars(axelrod.Player):
    def strategy(self, opponent):
        return D if is_late(self, opponent) and sum(list(np.array([0.1] * 10))) < 1 else C


class KeepsArrayView(axelrod.Player):
    def __init__(self):
        super().__init__()
        self.counts = np.zeros((2, 2))
        self.row = self.counts[0]

    def strategy(self, opponent):
        self.counts[0, 1] += is_late(self, opponent)
        return D if self.row[1] > 1 else C


class KeepsHistoryViews(axelrod.Player):
    def __init__(self):
        super().__init__()
        self.views = None

    def strategy(self, opponent):
        if self.views is None and is_late(self, opponent):
            self.views = self.history.coplays, self.state_distribution
        return D if self.views and (len(self.views[0]) + self.views[1][C, D]) % 3 == 0 else C


class ConsumesIteratorTwice(axelrod.Player):
    def strategy(self, opponent):
        pairs = zip(self.history[-4:], opponent.history[-4:], strict=True)
        first_count = sum(1 for _ in pairs)
        second_count = sum(1 for _ in pairs)
        return D if is_late(self, opponent) and first_count > second_count else C


class ConsumesIteratorOnce(axelrod.Player):
    def strategy(self, opponent):
        pairs = zip(self.history[-4:], opponent.history[-4:], strict=True)
        return D if sum(own != other for own, other in pairs) > 2 else C


class ReadsAttributeNamedLikeMethod(axelrod.Player):
    def __init__(self):
        super().__init__()
        self.counts = [Counts()]

    def strategy(self, opponent):
        return D if is_late(self, opponent) and not self.counts[0].count else C


class ExtendsLazily(axelrod.Player):
    def strategy(self, opponent):
        moves = []
        moves.extend(move for move in opponent.history[-3:] if move not in moves)
        moves += (move for move in self.history[-3:] if move not in moves)
        return D if is_late(self, opponent) and len(moves) == 2 else C


class ChangesOwnHistory(axelrod.Player):
    def strategy(self, opponent):
        if is_late(self, opponent):
            self.history.append(D, D)
        return C if len(self.history) % 5 else D


class Copier(axelrod.Player):
    def strategy(self, opponent):
        return opponent.history[-1] if opponent.history else C


class Coin(axelrod.Player):
    def strategy(self, opponent):
        return C if random.random() < 0.5 else D


class NumpyCoin(axelrod.Player):
    def strategy(self, opponent):
        return C if rand() < 0.5 else D  # noqa: NPY002


class Reseeder(axelrod.Player):
    def strategy(self, opponent):
        random.seed(0)
        np.random.seed(0)  # noqa: NPY002
        return C


class RarelyRandom(axelrod.Player):
    def strategy(self, opponent):
        return self._random.random_choice(1 - 1e-9)


class DrawsFromBeta(axelrod.Player):
    def strategy(self, opponent):
        return C if np.random.beta(1 + opponent.cooperations, 1) > 0.5 else D  # noqa: NPY002


class Limits(NamedTuple):
    low: int
    high: int


class HoldsNamedTuple(axelrod.Player):
    def __init__(self):
        super().__init__()
        self.limits = Limits(1, 3)

    def strategy(self, opponent):
        return C if opponent.defections < self.limits.high else D


class HoldsGenerator(axelrod.Player):
    def __init__(self):
        super().__init__()
        self.generator = random.Random()

    def strategy(self, opponent):
        return C if self.generator.gauss() < 0 else D


class ScansHistory(axelrod.Player):
    """A match costs the square of its length."""

    def strategy(self, opponent):
        loss_count = 0
        for own, other in zip(self.history, opponent.history, strict=True):
            if own == C and other == D:
                loss_count += 1
        return C if 4 * loss_count <= len(self.history) else D


class Slots:
    __slots__ = ("total",)

    def __init__(self):
        self.total = 0

    def increment(self):
        self.total += 1
        return self.total


@functools.cache
def get_cached_log():
    return []


def append_and_count(log):
    log.append(1)
    return len(log)


def create_leaking_player(count_round):
    """It cooperates for 200 rounds, which it counts in shared state."""
    return type(
        "Leaking", (axelrod.Player,), {"strategy": lambda self, opponent: C if count_round() <= 200 else D}
    )


FROZEN = frozendict(log=[])
PROXY = types.MappingProxyType({"log": []})
BUFFER = bytearray()
USER_LIST = collections.UserList()
SLOTS = Slots()
LEAKING_PLAYERS = {
    "frozendict": create_leaking_player(lambda: append_and_count(FROZEN["log"])),
    "mappingproxy": create_leaking_player(lambda: append_and_count(PROXY["log"])),
    "bytearray": create_leaking_player(lambda: append_and_count(BUFFER)),
    "UserList": create_leaking_player(lambda: append_and_count(USER_LIST)),
    "partial": create_leaking_player(functools.partial(append_and_count, [])),
    "slots": create_leaking_player(SLOTS.increment),
    "cache": create_leaking_player(lambda: append_and_count(get_cached_log())),
}
