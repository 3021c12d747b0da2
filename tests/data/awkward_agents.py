"""Agents that a compiler can easily get wrong. tests/test_compiled_semantics.py compares each with a plain loop."""

import math
import random

import numpy as np

from aspirant.strategies import Agent

SHARED_TABLE = np.zeros(2)


class Threshold(Agent):
    def start(self, game):
        self.level = 0.0
        self.round_count = 0

    def cooperate(self):
        return self.level >= 0

    def learn(self, round):
        self.level += round.payoff - 2


class RebindsArray(Threshold):
    def start(self, game):
        super().start(game)
        self.counts = np.zeros(2)

    def learn(self, round):
        self.round_count += 1
        self.counts[int(round.other == "D")] += 1
        if self.round_count % 250 == 0:
            finished = self.counts
            self.counts = np.zeros(2)
            self.level = finished[0] - finished[1]


class SwapsArrays(Threshold):
    def start(self, game):
        super().start(game)
        self.current, self.previous = np.zeros(2), np.ones(2)

    def learn(self, round):
        self.current[int(round.other == "D")] += 1
        if round.draw < 0.1:
            self.current, self.previous = self.previous, self.current
        self.level = self.previous[0] - self.current[1]


class SharesArrayLate(SwapsArrays):
    def learn(self, round):
        super().learn(round)
        self.round_count += 1
        if self.round_count > 300 and round.outcome == "DC":
            self.previous = self.current


class KeepsView(Threshold):
    def start(self, game):
        self.counts = np.zeros((2, 2))
        self.first_row = self.counts[0]

    def cooperate(self):
        return self.first_row[0] >= self.first_row[1]

    def learn(self, round):
        self.counts[int(round.own == "D"), int(round.other == "D")] += 1


class SumsTuple(Threshold):
    def start(self, game):
        self.window = (0.0,) * 10

    def cooperate(self):
        return sum(self.window) < 1.0

    def learn(self, round):
        self.window = (*self.window[1:], 0.1 * (round.other == "D"))


class RoundsDigits(Threshold):
    def learn(self, round_):
        self.round_count += 1
        value = self.round_count * 0.005
        self.level = round(value, 2) - np.round(value, 2) - (round_.other == "D") * 1e-3


class UsesFloat32(Threshold):
    def start(self, game):
        self.level = np.float32(0)

    def learn(self, round):
        self.level = self.level + 0.1 if self.level < 0.7 else np.float32(-0.3)


class WrapsUint8(Threshold):
    def start(self, game):
        super().start(game)
        self.counts = np.zeros(2, np.uint8)

    def learn(self, round):
        self.counts += np.uint8(7)
        self.level = int(self.counts[0]) - 100


class AddsNumpyBooleans(Threshold):
    def start(self, game):
        super().start(game)
        self.counts = np.zeros(2)

    def learn(self, round):
        self.counts[int(round.other == "D")] += 1
        self.level = 1.5 - ((self.counts[0] > 3) + (self.counts[1] > 3)) - (round.own == "D")


class OverflowsLate(Threshold):
    def learn(self, round):
        self.round_count += 1
        if self.round_count > 250 and round.other == "D":
            self.level = 3 ** (self.round_count - 250) % 7 - 3


class StartsWithNone(Threshold):
    def start(self, game):
        super().start(game)
        self.last_move = None
        self.values = np.zeros(2)

    def learn(self, round):
        if self.last_move is not None:
            self.values[self.last_move] += round.payoff - 2
        self.last_move = int(round.own == "D")
        self.level = self.values[0] - self.values[1]


class KeepsRecentMoves(Threshold):
    def start(self, game):
        self.recent = ""

    def cooperate(self):
        return "DD" not in self.recent

    def learn(self, round):
        self.recent = (self.recent + round.other)[-3:]


class HasShapeParameter(Threshold):
    size: int = 5

    def learn(self, round):
        weights = np.ones(self.size)
        weights[: self.size // 2] = round.payoff
        self.level += weights.mean() - 1.5


class KeepsList(Threshold):
    def start(self, game):
        self.payoffs = [3]

    def cooperate(self):
        return sum(self.payoffs[-5:]) > 6

    def learn(self, round):
        self.payoffs.append(round.payoff)


class ChangesGlobalArray(Threshold):
    def learn(self, round):
        SHARED_TABLE[int(round.other == "D")] += 1
        self.level = 40 - SHARED_TABLE[1]


class CatchesException(Threshold):
    def learn(self, round):
        try:
            self.level += math.log(round.payoff) - 0.5
        except ValueError:
            self.level = -3


class LeavesVariableUnbound(Threshold):
    def learn(self, round):
        if round.outcome != "DD":
            step = round.payoff - 2
        self.level += step


class TakesLogOfZero(Threshold):
    def learn(self, round):
        self.level += math.log(round.payoff) - 0.5


class ReadsUnknownField(Threshold):
    def learn(self, round):
        self.level += round.bonus


class StartsAtRandom(Threshold):
    def start(self, game):
        self.level = random.choice([-1e6, 1e6])


class StartsFromUnseededGenerator(Threshold):
    def start(self, game):
        self.level = 1e6 if random.Random().random() < 0.5 else -1e6


class DividesArrayElement(Threshold):
    def learn(self, round):
        self.level = 1 / np.array([round.payoff])[0]


class Network(Agent):
    """A policy gradient with one hidden layer, written with array expressions."""

    def start(self, game):
        generator = np.random.default_rng(0)
        self.weights = generator.normal(0, 0.5, (8, 4)), generator.normal(0, 0.5, 8)
        self.inputs = np.eye(4)[0].copy()

    def cooperate(self):
        return 1 / (1 + np.exp(-self.weights[1] @ np.tanh(self.weights[0] @ self.inputs)))

    def learn(self, round):
        first, second = self.weights
        hidden = np.tanh(first @ self.inputs)
        step = 0.01 * (round.payoff - 2) * ((round.intended == "C") - self.cooperate())
        first += step * np.outer(second * (1 - hidden**2), self.inputs)
        second += step * hidden
        self.inputs = np.eye(4)[2 * (round.own == "D") + (round.other == "D")].copy()
