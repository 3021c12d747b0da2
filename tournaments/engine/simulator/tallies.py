"""What is kept of the rounds that a block has played: each outcome's share, and the outcomes of watched rounds."""

from typing import NamedTuple, Self

import numpy as np

from ....core.jit import helper, index
from ..lengths import Lengths
from .lanes import LANES, WORD, both, differ, right, set_bits
from .seats import DONE, SEAT, SPARE
from .vectors import WIDTH, load, load_table, look_up, store

# Discounted rounds are weighed three at a time, by looking up their bits. The entries are whole numbers, so a
# weight comes in a coarse and a fine part, whose sums over a word just fit in a lane.
_GROUPS = -(-WORD // 3)
_COARSE = 2.0**-25
_FINE = 2.0**-52
_FINE_ROW = SPARE + LANES


class Tallies(NamedTuple):
    """Seen from seat 0."""

    shares: np.ndarray  # [pair, outcome, match]
    outcomes: np.ndarray  # [pair, watched round, match]
    is_random: np.ndarray  # [pair]: whether a compiled Agent or Player may have used a random number

    @classmethod
    def empty(cls, pairs: int, watched: int, matches: int) -> Self:
        outcomes = np.zeros((pairs, watched, matches), np.int8)
        return cls(np.zeros((pairs, 4, matches)), outcomes, np.zeros(pairs, bool))

    def record(
        self, pair: int, column: int, outcomes: np.ndarray, lengths: Lengths, watched: np.ndarray
    ) -> None:
        """Enter a match that was played in Python, given the outcome of each round."""
        self.shares[pair, :, column] = lengths.weights_of(outcomes) / lengths.total_weight
        self.outcomes[pair, :, column] = outcomes[watched]


class Word(NamedTuple):
    """The latest rounds of a block."""

    played: int  # before them
    rounds: int
    weight: float  # of the first
    live: range  # the lanes that count
    column: int  # of lane 0, among the matches


def weights_in_a_word(discount: float) -> np.ndarray:
    """[group of three rounds, coarse or fine, its bits] in a row, or nothing if all rounds weigh alike."""
    if discount == 1:
        return np.zeros(0, np.int32)
    bits = np.arange(8)[:, None] >> np.arange(3) & 1
    weights = (bits * discount ** np.arange(3 * _GROUPS).reshape(_GROUPS, 1, 3)).sum(axis=2)
    coarse, rest = np.divmod(weights, _COARSE)
    return np.stack([coarse, np.rint(rest / _FINE)], axis=1).astype(np.int32).ravel()


@helper
def tally(
    lanes: np.ndarray, seats: int, word: Word, weights: np.ndarray, tallies: Tallies, pair: int
) -> None:
    """Add the weights of the word's rounds to the sums of their outcomes."""
    for outcome in range(4):
        sums = tallies.shares[pair, outcome]
        _mark(lanes, seats, outcome, word.rounds)
        if len(weights):
            _weigh(lanes, weights)
            for lane in word.live:
                total = _COARSE * lanes[index(SPARE + lane)] + _FINE * lanes[index(_FINE_ROW + lane)]
                sums[index(word.column + lane)] += word.weight * total
        else:
            for lane in word.live:
                sums[index(word.column + lane)] += set_bits(lanes[index(SPARE + lane)])


@helper
def _mark(lanes: np.ndarray, seats: int, outcome: int, rounds: int) -> None:
    """In the spare row, set the bits of the rounds that had this outcome, the earliest in the lowest bit."""
    own_flip = (outcome >> 1) - 1  # all bits if the move is C
    other_flip = (outcome & 1) - 1
    for lane in range(LANES):
        own = differ(lanes[index(seats + DONE + lane)], own_flip)
        other = differ(lanes[index(seats + SEAT + DONE + lane)], other_flip)
        lanes[SPARE + lane] = right(both(own, other), WORD - rounds)


@helper
def _weigh(lanes: np.ndarray, weights: np.ndarray) -> None:
    """Replace the marks by the coarse part of their weight, and put the fine part in the next row."""
    for lane in range(0, LANES, WIDTH):
        marks = load(lanes, SPARE + lane)
        coarse = fine = marks & 0
        for group in range(_GROUPS):
            bits = marks >> 3 * group & 7
            coarse = coarse + look_up(load_table(weights, 16 * group), bits)
            fine = fine + look_up(load_table(weights, 16 * group + 8), bits)
        store(lanes, SPARE + lane, coarse)
        store(lanes, _FINE_ROW + lane, fine)


@helper
def tally_endings(
    lanes: np.ndarray, seats: int, word: Word, lengths: Lengths, tallies: Tallies, pair: int
) -> None:
    """Add the weight of all later rounds to the outcome with which a match ends, if it does so in the word."""
    for lane in word.live:
        column = index(word.column + lane)
        last = lengths.rounds[column] - 1 - word.played
        if 0 <= last < word.rounds:
            tallies.shares[pair, _outcome(lanes, seats, word, last, lane), column] += lengths.rest


@helper
def watch(
    lanes: np.ndarray, seats: int, word: Word, watched: np.ndarray, tallies: Tallies, pair: int
) -> None:
    """Keep the outcomes of the watched rounds in the word."""
    first = np.searchsorted(watched, word.played)
    for row in range(first, np.searchsorted(watched, word.played + word.rounds)):
        turn = watched[row] - word.played
        outcomes = tallies.outcomes[pair, row]
        for lane in word.live:
            outcomes[index(word.column + lane)] = _outcome(lanes, seats, word, turn, lane)


@helper
def _outcome(lanes: np.ndarray, seats: int, word: Word, turn: int, lane: int) -> int:
    """Of one of the word's rounds."""
    bit = WORD - word.rounds + turn
    own = lanes[index(seats + DONE + lane)] >> bit & 1
    other = lanes[index(seats + SEAT + DONE + lane)] >> bit & 1
    return 2 * own + other
