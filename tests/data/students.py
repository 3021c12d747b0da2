"""Players as students write them. Each is meant to compile, unless it is named in IN_PYTHON."""

import itertools
import math
import random
import statistics
from collections import Counter, defaultdict, deque
from dataclasses import dataclass
from enum import Enum

import axelrod as axl
import numpy as np
from axelrod import strategy_transformers as transformers

C, D = axl.Action.C, axl.Action.D
PATIENCE = 3
WORTH = {(C, C): 3, (C, D): 0, (D, C): 5, (D, D): 1}


def share_of(moves, move):
    return moves.count(move) / len(moves) if moves else 0.0


class Counting(axl.Player):
    name = "Counting"
    classifier = axl.Grudger.classifier

    def __init__(self, limit=PATIENCE):
        super().__init__()
        self.limit, self.strikes, self.angry = limit, 0, False

    def strategy(self, opponent):
        if opponent.history and opponent.history[-1] == D:
            self.strikes += 1
        elif self.strikes:
            self.strikes -= 0.5  # it becomes a float
        self.angry = self.strikes >= self.limit
        return D if self.angry else C


class Slicing(axl.Player):
    def strategy(self, opponent):
        recent = opponent.history[-7:]
        if len(recent) < 7 or recent[::2] == [C, C, C, C]:
            return C
        if self.history[-2:] == [D, D] and D not in recent[-1:]:
            return C
        return D if share_of(recent, D) > 0.4 or list(reversed(recent))[:2] == [D, D] else C


class Predicting(axl.Player):
    def __init__(self):
        super().__init__()
        self.after = {C: {C: 0, D: 0}, D: {C: 0, D: 0}}
        self.seen = defaultdict(int)

    def strategy(self, opponent):
        if len(self.history) < 2:
            return C
        self.after[self.history[-2]][opponent.history[-1]] += 1
        self.seen[tuple(opponent.history[-3:])] += 1
        commonest = max(self.seen, key=self.seen.get)
        replies = self.after[C]
        return commonest[-1] if replies[C] >= replies[D] else D


class Scoring(axl.Player):
    def __init__(self):
        super().__init__()
        self.scores = []
        self.last = None

    def strategy(self, opponent):
        game, length = self.match_attributes["game"], self.match_attributes["length"]
        R, P, _, _ = game.RPST()
        if self.history:
            mine, _ = game.score((self.history[-1], opponent.history[-1]))
            self.scores.append(mine)
            self.scores = self.scores[-10:]
        if length - len(self.history) <= 2:
            return D
        self.last = C if self.last is None or self.average() >= (R + P) / 2 else self.last.flip()
        return self.last

    def average(self):
        return sum(self.scores) / max(len(self.scores), 1)


class Tallying(axl.Player):
    def __init__(self):
        super().__init__()
        self.window = deque(maxlen=5)

    def strategy(self, opponent):
        if not opponent.history:
            return C
        self.window.append(opponent.history[-1])
        move, count = Counter(self.window).most_common(1)[0]
        total = sum(WORTH[pair] for pair in zip(self.history[-4:], opponent.history[-4:], strict=True))
        return move if count > 2 and total > 4 else self.fallback(opponent.cooperations, opponent.defections)

    @staticmethod
    def fallback(good, bad):
        return C if good > 2 * bad else D


class Learning(axl.Player):
    def __init__(self, rate=0.2):
        super().__init__()
        self.rate, self.q, self.state = rate, np.zeros((4, 2)), 0

    def strategy(self, opponent):
        if self.history:
            own, other = self.history[-1], opponent.history[-1]
            following = 2 * own.value + other.value
            target = WORTH[own, other] + 0.9 * np.max(self.q[following])
            self.q[self.state, own.value] += self.rate * (target - self.q[self.state, own.value])
            self.state = following
        if self._random.random() < 0.1:
            return self._random.choice([C, D])
        return (C, D)[int(np.argmax(self.q[self.state]))]


class Drawing(axl.Player):
    def strategy(self, opponent):
        lean = 1 / (1 + math.exp(-(opponent.cooperations - 3 * opponent.defections) / 50))
        if random.random() < 0.2:
            return random.choice([C, D, C])
        if np.random.rand() < 0.2:  # noqa: NPY002
            return C if random.randint(1, 6) > 2 else D
        if self._random.randint(0, 10) == 3:
            return self._random.random_flip(C, 0.5)
        return self._random.random_choice(lean)


class Spelling(axl.Player):
    def __init__(self):
        super().__init__()
        self.mode, self.table = "nice", {}

    def strategy(self, opponent):
        key = "".join(str(move) for move in opponent.history[-3:])
        self.table[f"{self.mode}:{key}"] = self.table.get(f"{self.mode}:{key}", 0) + 1
        if "DD" in key:
            self.mode = "cross"
        elif key.endswith("CC"):
            self.mode = "nice"
        return D if self.mode == "cross" or self.table.get("nice:CCC", 0) % 9 == 8 else C


class Trying(axl.Player):
    def strategy(self, opponent):
        try:
            return opponent.history[-3] if opponent.defections / self.defections > 0.5 else C
        except IndexError, ZeroDivisionError:
            return D


class Mood(Enum):
    CALM, WARY, CROSS = 1, 2, 3


@dataclass
class Ledger:
    debt: int = 0
    mood: Mood = Mood.CALM

    def note(self, move):
        self.debt = max(self.debt + (2 if move is D else -1), 0)


class Keeping(axl.Player):
    def __init__(self):
        super().__init__()
        self.ledger = Ledger()

    @property
    def turn(self):
        return len(self.history) + 1

    def strategy(self, opponent):
        if self.turn > 1:
            self.ledger.note(opponent.history[-1])
        self.ledger.mood = Mood.CALM if self.ledger.debt == 0 else Mood.WARY if self.turn % 3 else Mood.CROSS
        match self.ledger.mood:
            case Mood.CALM:
                return C
            case Mood.WARY | Mood.CROSS if self.ledger.debt > 4:
                return D
            case _:
                return opponent.history[-1]


class Planning(axl.Player):
    def __init__(self):
        super().__init__()
        self.plan = []

    def strategy(self, opponent):
        if not self.plan and opponent.history[-1:] == [D]:
            self.plan = [D] * min(opponent.defections, 3) + [C, C]
        streak = 0
        for move in reversed(opponent.history):
            if move != C:
                break
            streak += 1
        while len(self.plan) > 4:
            self.plan.pop()
        return self.plan.pop(0) if self.plan else D if streak == 12 else C


class Averaging(axl.Player):
    def strategy(self, opponent):
        last = [1 if move == C else 0 for move in opponent.history[-6:]]
        if len(last) < 2:
            return C
        first, *rest = last
        changes = sum(a != b for a, b in itertools.pairwise(last))
        return C if statistics.mean(rest) + sum(last) / len(last) > 1 + first / 10 and changes < 4 else D


class Inheriting(axl.TitForTat):
    def strategy(self, opponent):
        move = super().strategy(opponent)
        return C if move == D and self.state_distribution[D, D] % 4 == 3 else move


class Consulting(axl.Player):
    def __init__(self):
        super().__init__()
        self.advisers = [axl.Grudger(), axl.TitFor2Tats(), axl.Cooperator()]

    def strategy(self, opponent):
        votes = [adviser.strategy(opponent) for adviser in self.advisers]
        return D if votes.count(D) > 1 else C


TRANSFORMED = [
    transformer(Counting)
    for transformer in (
        transformers.FlipTransformer(),
        transformers.NoisyTransformer(0.1),
        transformers.ForgiverTransformer(0.3),
        transformers.InitialTransformer([D, C]),
        transformers.FinalTransformer([D, D]),
        transformers.GrudgeTransformer(8),
        transformers.ApologyTransformer([D], [C]),
        transformers.DualTransformer(),
        transformers.JossAnnTransformer((0.1, 0.2)),
        transformers.DeadlockBreakingTransformer(),
        transformers.NiceTransformer(),
        transformers.TrackHistoryTransformer(),
        transformers.RetaliateUntilApologyTransformer(),
    )
]


class Overflowing(axl.Player):
    def __init__(self):
        super().__init__()
        self.code = 1

    def strategy(self, opponent):
        self.code = 3 * self.code + opponent.defections
        return C if self.code % 7 < 4 else D


class Sharing(axl.Player):
    met = []  # noqa: RUF012

    def strategy(self, opponent):
        self.met.append(opponent.defections)
        return C if len(self.met) % 5 else D


class Peeking(axl.Player):
    def strategy(self, opponent):
        return C if opponent.name == "Cooperator" else D


IN_PYTHON = {Overflowing: "over 47 bits", Sharing: "share", Peeking: "opponent's name"}
