"""The errors and draws of a block of matches.

A stream is named by (seed, block, seat, purpose), never by strategy or worker, so every pair meets the same
errors in its n-th match. It is one SFC64 generator for each two lanes: SFC64 has no multiplication,
so it is quick in vectors on any processor.
"""

import numpy as np

from ....core.jit import helper, index, kernel, random_bits, stream
from ....strategies.conditions import Conditions
from ..stepping import Luck
from .lanes import LANES, WORD

SLIPS, MISREADS, MOVES, BRANCHES = range(4)  # the purposes of streams
GENERATORS = LANES // 2

# A stream's rows of 64-bit numbers: the generators' states, their common counter, and its output.
_A, _B, _C, _COUNTER, _OPEN, _OUTPUT = range(0, 6 * GENERATORS, GENERATORS)
OUTPUT = 2 * _OUTPUT  # in lanes
STREAM = OUTPUT + WORD * LANES

_State = tuple[np.uint64, np.uint64, np.uint64, np.uint64]


@helper
def start(wide: np.ndarray, at: int, key: np.uint64) -> None:
    for place in range(_COUNTER + 1):
        wide[index(at + place)] = random_bits(key, place)


@helper
def _load(wide: np.ndarray, at: int, counter: np.uint64) -> _State:
    return wide[index(at + _A)], wide[index(at + _B)], wide[index(at + _C)], counter


@helper
def _store(wide: np.ndarray, at: int, state: _State) -> None:
    wide[index(at + _A)], wide[index(at + _B)], wide[index(at + _C)], _ = state


@helper
def _next(state: _State) -> tuple[np.uint64, _State]:
    a, b, c, counter = state
    bits = a + b + counter
    rotated = c << np.uint64(24) | c >> np.uint64(40)
    return bits, (b ^ b >> np.uint64(11), c + (c << np.uint64(3)), rotated + bits, counter + np.uint64(1))


@helper
def _counted(wide: np.ndarray, at: int, steps: int) -> np.uint64:
    counter = wide[index(at + _COUNTER)]
    wide[index(at + _COUNTER)] = counter + np.uint64(steps)
    return counter


@helper
def next_draws(wide: np.ndarray, at: int, rounds: int) -> None:
    """Output a row of 31-bit draws for each round. Several steps for each visit to a state save stores."""
    for turn in range(0, rounds, 4):
        counter = _counted(wide, at, 4)
        rows = at + _OUTPUT + turn * GENERATORS
        for place in range(GENERATORS):
            state = _load(wide, at + place, counter)
            for step in range(4):
                bits, state = _next(state)
                wide[index(rows + step * GENERATORS + place)] = bits & np.uint64(0x7FFFFFFF7FFFFFFF)
            _store(wide, at + place, state)


@helper
def next_errors(wide: np.ndarray, at: int, chance: float) -> None:
    """Output, for each lane, 32 bits that are each set with this chance.

    Every bit compares a uniform number with the chance, one binary digit at a time, and is decided at the
    first digit that differs. About 16 random bits decide them all, and the chance is not rounded.
    """
    for place in range(GENERATORS):
        wide[index(at + _OUTPUT + place)] = 0
        wide[index(at + _OPEN + place)] = ~np.uint64(0)
    any_open = np.uint64(1)
    while any_open and chance:
        digits = np.int64(16 * chance)
        chance = 16 * chance - digits
        any_open = np.uint64(0)
        counter = _counted(wide, at, 4)
        for place in range(GENERATORS):
            state = _load(wide, at + place, counter)
            errors = wide[index(at + _OUTPUT + place)]
            still_open = wide[index(at + _OPEN + place)]
            for step in range(4):
                bits, state = _next(state)
                errors |= still_open & bits & np.uint64(-(digits >> 3 - step & 1))
                still_open &= ~bits
            _store(wide, at + place, state)
            wide[index(at + _OUTPUT + place)] = errors
            wide[index(at + _OPEN + place)] = still_open
            any_open |= still_open


@kernel
def errors_of_match(seed: int, match: int, seat: int, purpose: int, chance: float, rounds: int) -> np.ndarray:
    """The rounds in which a seat slips or misreads in one match, for matches played elsewhere."""
    errors = np.empty(rounds, np.bool_)
    wide = np.empty(STREAM // 2, np.uint64)
    lanes = wide.view(np.int32)
    start(wide, 0, stream(seed, match // LANES, seat, purpose))
    for turn in range(rounds):
        if turn % WORD == 0:
            next_errors(wide, 0, chance)
        errors[turn] = lanes[OUTPUT + match % LANES] >> turn % WORD & 1
    return errors


@kernel
def draws_of_match(seed: int, match: int, seat: int, purpose: int, rounds: int) -> np.ndarray:
    """The same for a seat's draws, as numbers from 0 to 1."""
    draws = np.empty(rounds)
    wide = np.empty(STREAM // 2, np.uint64)
    lanes = wide.view(np.int32)
    start(wide, 0, stream(seed, match // LANES, seat, purpose))
    for turn in range(rounds):
        if turn % WORD == 0:
            next_draws(wide, 0, WORD)
        draws[turn] = lanes[OUTPUT + turn % WORD * LANES + match % LANES] / 2**31
    return draws


def luck_of_match(seed: int, match: int, seat: int, conditions: Conditions, rounds: int) -> Luck:
    """Memory views give Python's own numbers, as lists do, in a fraction of the memory."""
    return Luck(
        slips=errors_of_match(seed, match, seat, SLIPS, float(conditions.noise), rounds).data,
        misreads=errors_of_match(seed, match, seat, MISREADS, float(conditions.misperception), rounds).data,
        moves=draws_of_match(seed, match, seat, MOVES, rounds).data,
        branches=draws_of_match(seed, match, seat, BRANCHES, rounds + 1).data,
    )
