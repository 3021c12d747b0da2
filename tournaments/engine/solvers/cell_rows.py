"""The joint distribution of two counts, kept as short rows of cells wherever it has mass, and a round of it.

A move shifts a whole row, so that most of the work is adding vectors, and only rows are looked up.
"""

from typing import Any, NamedTuple

import numpy as np

from ....core.jit import GOLDEN, helper, index

TILE = 256  # a row's second counts lie within one multiple of this and the next, and so on one side of 0
_PIECES = 2  # in which a row lands, if it moves across the edge of a tile
_MOST_ROWS = 2**21
MOST_CELLS = 2**23
FROZEN = 2**60  # a count, or its negative, that no longer moves

# The cells of a row have one `first` count, and second counts from `low` up to `high`. Their mass begins `at` a place.
_ROW = np.dtype([("first", np.int64), ("low", np.int64), ("high", np.int64), ("at", np.int64)])


class Moves(NamedTuple):
    """By the pair of intentions, numbered as outcomes are: what can happen in a round."""

    length: np.ndarray  # [intentions]: of the lists of moves below
    chance: np.ndarray  # [intentions, move]
    step: np.ndarray  # [intentions, move, seat]
    outcomes: np.ndarray  # [intentions, outcome]
    # A count at the distance d returns before the end with a chance below exp(-decay d). Both are [intentions, seat].
    decay: np.ndarray  # while the other keeps its intention
    sure_decay: np.ndarray  # whatever the other does


class Space(NamedTuple):
    rows: np.ndarray
    kept: np.ndarray  # the rows that are left of them after freezing
    mass: np.ndarray  # of each cell
    after: np.ndarray  # the same after a round
    slots: np.ndarray  # a hash table of the rows that a round reaches
    targets: np.ndarray  # the row in which each piece of each move lands
    active: np.ndarray  # [intentions]: the mass that plays on
    frozen: np.ndarray  # and that which has just been frozen


class Size(NamedTuple):
    rows: int
    cells: int


def new_space() -> Space:
    """Pages that are never written to cost nothing."""
    room = MOST_CELLS + _MOST_ROWS  # each row may add a cell whose second count is frozen
    return Space(
        rows=np.empty(_MOST_ROWS, _ROW),
        kept=np.empty(2 * _MOST_ROWS, _ROW),
        mass=np.empty(room),
        after=np.empty(room),
        slots=np.empty(2 * _MOST_ROWS, np.int32),
        targets=np.empty(_MOST_ROWS, np.int32),
        active=np.zeros(4),
        frozen=np.zeros(4),
    )


@helper
def set_row(row: Any, first: int, low: int, high: int, at: int) -> None:
    row.first = first
    row.low = low
    row.high = high
    row.at = at


@helper
def intentions_of(row: Any) -> int:
    return 2 * (row.first < 0) + (row.low < 0)


@helper
def can_lay_out(moves: Moves, kept: int) -> bool:
    return _PIECES * kept * moves.length[0] <= _MOST_ROWS


@helper
def _moved(count: int, step: int) -> int:
    return count if abs(count) == FROZEN else count + step


@helper
def lay_out(moves: Moves, space: Space, kept: int) -> Size:
    """Find the rows that a round reaches from so many `kept` ones, and give each its place."""
    bits = int(np.log2(_PIECES * kept * moves.length[0])) + 1
    for slot in range(1 << bits):
        space.slots[slot] = -1
    count = 0
    pieces = 0
    for row in space.kept[:kept]:
        intentions = intentions_of(row)
        for move in range(moves.length[intentions]):
            first = _moved(row.first, moves.step[intentions, move, 0])
            low = _moved(row.low, moves.step[intentions, move, 1])
            end = low + row.high - row.low
            while low < end:
                high = min((low // TILE + 1) * TILE, end)
                slot = _slot_of(first, low // TILE, space, bits)
                if space.slots[slot] < 0:
                    space.slots[slot] = count
                    set_row(space.rows[count], first, low, high, 0)
                    count += 1
                target = space.rows[index(space.slots[slot])]
                set_row(target, first, min(low, target.low), max(high, target.high), 0)
                space.targets[pieces] = space.slots[slot]
                pieces += 1
                low = high
    cells = 0
    for row in space.rows[:count]:
        row.at = cells
        cells += row.high - row.low
    return Size(count, cells)


@helper
def _slot_of(first: int, tile: int, space: Space, bits: int) -> np.uint64:
    """The one that holds this row, or else an empty one for it."""
    slot = (np.uint64(first) + np.uint64(tile) * GOLDEN) * GOLDEN >> np.uint64(64 - bits)
    while space.slots[slot] >= 0:
        row = space.rows[index(space.slots[slot])]
        if row.first == first and row.low // TILE == tile:
            break
        slot = (slot + np.uint64(1)) & np.uint64((1 << bits) - 1)
    return slot


@helper
def spread(moves: Moves, space: Space, kept: int, mass: np.ndarray, after: np.ndarray) -> None:
    """Play a round from each cell, piece by piece as they were laid out."""
    for cell in range(len(after)):
        after[index(cell)] = 0.0
    pieces = 0
    for row in space.kept[:kept]:
        intentions = intentions_of(row)
        for move in range(moves.length[intentions]):
            chance = moves.chance[intentions, move]
            low = _moved(row.low, moves.step[intentions, move, 1])
            source = row.at
            end = row.at + row.high - row.low
            while source < end:
                target = space.rows[index(space.targets[pieces])]
                length = min(end - source, target.high - low)
                at = target.at + low - target.low
                for cell in range(length):
                    after[index(at + cell)] += chance * mass[index(source + cell)]
                pieces += 1
                source += length
                low += length
