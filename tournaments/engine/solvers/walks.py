"""Exact outcome shares of a counter against a finite machine.

The joint distribution of (machine state, count) is carried forward on a window of counts. Mass at the
window's edge that is all but sure never to cross 0 again *settles*: it plays on as a constant player.
The chance of all that this ignores is bounded, and kept below an `error`.
"""

import functools
from typing import NamedTuple

import numpy as np

from ....core.jit import REORDERED_SUMS, borrowing_kernel, helper, index, kernel
from ....core.workers import stop_flag
from ....strategies.chances import machine_steps, move_chances
from ....strategies.conditions import SOLVED_TAIL, Conditions, weight_of
from ....strategies.rules import Learner, Machine
from ..pairs import OTHER_SIDE

ERROR = 2e-11
_MOST_CELLS = 2**22
_CYCLE = 120  # rounds between looks for a steady cycle; a multiple of the periods that occur
_WIDE = 256  # cells
_BLOCK = 2048  # cells that are worked on together, to stay in the processor's cache
_TILTS = 2.0 ** (np.arange(8, -28, -1) / 2)  # per largest step

_weight_of = helper(weight_of)


class _Moves(NamedTuple):
    """What can happen in a round while the counter is on one side of 0 (0: it intends C)."""

    first: np.ndarray  # [side, next state]: where the moves into that state begin in the arrays below
    source: np.ndarray
    step: np.ndarray
    chance: np.ndarray
    outcomes: np.ndarray  # [side, state, outcome]


class _Walk(NamedTuple):
    moves: _Moves
    start: int
    reach: int  # the largest step
    rounds: int
    discount: float
    tilts: np.ndarray
    bounds: np.ndarray  # on coming back, for each tilt
    foresight: int
    error: float


class _Space(NamedTuple):
    mass: np.ndarray  # [state, cell]
    after: np.ndarray  # the same after a round
    earlier: np.ndarray  # and a cycle ago
    totals: np.ndarray  # [outcome]: the weight of the cycles that have ended
    cycle: np.ndarray  # and of the present one


class _Window(NamedTuple):
    """The cells of each state's row that are in use. The row's first two hold the settled mass of the two sides."""

    low: int
    high: int


def solve(
    counter: Learner,
    machine: Machine,
    conditions: Conditions,
    operations: float,
    foresight: int = 1,
    error: float = ERROR,
) -> np.ndarray:
    """The counter's outcome shares, or NaN if they would take more than this many operations.

    To judge that, the window is taken to keep its width for `foresight` times as many rounds as it has lasted.
    """
    shares = np.full(4, np.nan)
    operations = float(operations)
    start = int(counter.start)
    reach = int(max(map(abs, counter.add)))
    states = len(machine.cooperation)
    most = _MOST_CELLS // states
    room = 64 * reach + 2 * abs(start) + 4096
    if room >= most:
        return shares
    moves = _moves(counter, machine, conditions)
    tilts = _TILTS / reach
    rounds = conditions.rounds(SOLVED_TAIL)
    bounds = _return_bounds(moves, tilts, float(conditions.discount))
    walk = _Walk(moves, start, reach, rounds, conditions.discount, tilts, bounds, foresight, error)
    while True:  # most windows stay narrow, and clearing a wide one would cost more than solving
        space = _Space(*np.zeros((3, states, room)), *np.zeros((2, 4)))
        operations = _carry(walk, space, operations, stop_flag(), shares)
        if operations <= 0 or room == most:
            return shares
        room = min(8 * room, most)


def _moves(counter: Learner, machine: Machine, conditions: Conditions) -> _Moves:
    mine = move_chances(conditions.noise, conditions.misperception)
    theirs = machine_steps(machine, conditions.noise, conditions.misperception)[OTHER_SIDE]
    steps, step_of_event = np.unique(counter.add, return_inverse=True)
    by_step = mine @ np.eye(len(steps))[step_of_event]
    chances = np.einsum("iok,osn->insk", by_step, theirs)
    side, following, source, step = chances.nonzero()
    states = theirs.shape[-1]
    first = np.searchsorted(side * states + following, np.arange(2)[:, None] * states + np.arange(states + 1))
    outcomes = np.ascontiguousarray(np.einsum("io,os->iso", mine.sum(axis=-1), theirs.sum(axis=-1)))
    return _Moves(first, source.copy(), steps[step].astype(np.int64), chances[chances != 0], outcomes)


@kernel
def _return_bounds(moves: _Moves, tilts: np.ndarray, discount: float) -> np.ndarray:
    """[side, tilt] (a, b): P(moving d towards 0 within t rounds, and before the match ends) <= exp(a + b t - tilt d).

    For any g >= 1 on the states, g(state) exp(tilt x distance moved) / growth^rounds is a supermartingale,
    if growth is the most that a round multiplies it by. Value iteration finds a g with little growth.
    """
    states = moves.outcomes.shape[1]
    bounds = np.empty((2, len(tilts), 2))
    tilted = np.empty(len(moves.step))
    value = np.empty(states)
    after = np.empty(states)
    for side in range(2):
        first = moves.first[side]
        for place, tilt in enumerate(tilts):
            for move in range(first[0], first[states]):
                tilted[move] = moves.chance[move] * np.exp(tilt * moves.step[move] * (2 * side - 1))
            for state in range(states):
                after[state] = 1.0
            for _ in range(400):
                for state in range(states):
                    value[state] = max(after[state], 1.0)
                    after[state] = 0.0
                for following in range(states):
                    for move in range(first[following], first[following + 1]):
                        after[moves.source[move]] += tilted[move] * value[following]
                growth = 1.0
                largest = 1.0
                for state in range(states):
                    growth = max(growth, after[state] / value[state])
                    largest = max(largest, value[state])
                if growth < 1 + 1e-6 or largest > 1e12:
                    break
            bounds[side, place, 0] = np.log(largest)
            bounds[side, place, 1] = np.log(max(growth * discount, 1.0))
    return bounds


@helper
def _return_chance(bounds: np.ndarray, tilts: np.ndarray, distance: int, rounds: int) -> float:
    exponent = 0.0
    for place in range(len(tilts)):
        exponent = min(exponent, bounds[place, 0] + bounds[place, 1] * rounds - tilts[place] * distance)
    return np.exp(exponent)


@functools.partial(borrowing_kernel, fastmath=REORDERED_SUMS)
def _carry(walk: _Walk, space: _Space, operations: float, stop: np.ndarray, shares: np.ndarray) -> float:
    """Fill `shares` within so many operations. If the window outgrows its `space`, return how many are left."""
    mass, after, earlier, totals, cycle = space
    states, room = mass.shape
    window = earlier_window = _Window(room // 2 + walk.start, room // 2 + walk.start + 1)
    mass[0, window.low] = 1.0
    weight = 1.0
    credit = walk.error / 4
    for left in range(walk.rounds - 1, -1, -1):
        cost = (window.high - window.low + 40) * (len(walk.moves.step) / 2 + 2 * states)
        operations -= cost
        # Windows seldom shrink soon, so one that cannot go on for long at this width would only waste the rest.
        if operations < cost * min(left, walk.foresight * (walk.rounds - left)) or stop[0]:
            return 0.0
        if window.low - walk.reach < 2 or window.high + walk.reach > room:
            return operations
        _play_round(walk, mass, window, weight, after, cycle)
        mass, after = after, mass
        weight *= walk.discount
        if window.low < window.high:
            window = _Window(window.low - walk.reach, window.high + walk.reach)
        credit += walk.error / 4 / walk.rounds
        window, credit = _settle_edges(walk, mass, window, left, weight, credit)

        if left % _CYCLE == 0:
            # A round never moves two distributions apart, so the change over a cycle bounds all later ones.
            change = _remember(mass, window, earlier, earlier_window)
            earlier_window = window
            cycles_left = left // _CYCLE
            is_steady = weight * change * cycles_left < walk.error / 2 and walk.rounds - left > _CYCLE
            repeats = _weight_of(1 + cycles_left, walk.discount**_CYCLE) if is_steady else 1.0
            for outcome in range(4):
                totals[outcome] += repeats * cycle[outcome]
                cycle[outcome] = 0.0
            if is_steady:
                break
    for outcome in range(4):
        shares[outcome] = totals[outcome] / _total(totals, 0, 4)
    return 0.0


@helper
def _play_round(
    walk: _Walk, mass: np.ndarray, window: _Window, weight: float, after: np.ndarray, cycle: np.ndarray
) -> None:
    """Add the round's outcomes to `cycle`, and leave the next distribution in `after`."""
    moves = walk.moves
    zero = mass.shape[1] // 2
    sides = _Window(max(window.low, zero), window.high), _Window(window.low, min(window.high, zero))
    reached = _Window(window.low - walk.reach, window.high + walk.reach)
    for low in range(reached.low - reached.low % _BLOCK, reached.high, _BLOCK):
        block = _Window(max(low, reached.low), min(low + _BLOCK, reached.high))
        for state in range(len(mass)):
            _clear(after[state], block.low, block.high)
            for side in range(2):
                first = moves.first[side, state]
                last = moves.first[side, state + 1]
                own = _overlap(block, sides[side], 0)
                present = _total(mass[state], own.low, own.high)
                if block.low == reached.low:  # the settled mass goes with the first block
                    present += mass[state, side]
                    after[state, side] = 0.0
                    for move in range(first, last):
                        after[state, side] += moves.chance[move] * mass[moves.source[move], side]
                for outcome in range(4):
                    cycle[outcome] += weight * present * moves.outcomes[side, state, outcome]
                _spread(moves, first, last, mass, sides[side], block, after[state])


@helper
def _overlap(cells: _Window, others: _Window, shift: int) -> _Window:
    return _Window(max(cells.low, others.low + shift), min(cells.high, others.high + shift))


class _Flow(NamedTuple):
    source: np.ndarray  # a state's row
    step: int
    chance: float


@helper
def _flow(moves: _Moves, move: int, last: int, mass: np.ndarray) -> _Flow:
    """That of a move. From `last` on, one that brings nothing."""
    own = min(move, last - 1)
    return _Flow(mass[moves.source[own]], moves.step[own], moves.chance[own] if move < last else 0.0)


@helper
def _spread(
    moves: _Moves, first: int, last: int, mass: np.ndarray, sources: _Window, block: _Window, row: np.ndarray
) -> None:
    """Add to a block of a `row` what the moves from `first` to `last` bring from the `sources`."""
    # All the moves reach the inner cells, so that one pass over those can serve several of them.
    inner = block
    for move in range(first, last):
        inner = _overlap(inner, sources, moves.step[move])
    is_wide = inner.high - inner.low > _WIDE
    for move in range(first, last):
        flow = _flow(moves, move, last, mass)
        reached = _overlap(block, sources, flow.step)
        if is_wide:
            _add(row, reached.low, inner.low, flow)
            _add(row, inner.high, reached.high, flow)
        else:
            _add(row, reached.low, reached.high, flow)
    if not is_wide:
        return
    for move in range(first, last, 4):
        a = _flow(moves, move, last, mass)
        b = _flow(moves, move + 1, last, mass)
        if move + 2 >= last:
            for cell in range(inner.low, inner.high):
                row[index(cell)] += _into(a, cell) + _into(b, cell)
            break
        c = _flow(moves, move + 2, last, mass)
        d = _flow(moves, move + 3, last, mass)
        for cell in range(inner.low, inner.high):
            row[index(cell)] += _into(a, cell) + _into(b, cell) + _into(c, cell) + _into(d, cell)


@helper
def _settle_edges(
    walk: _Walk, mass: np.ndarray, window: _Window, left: int, weight: float, credit: float
) -> tuple[_Window, float]:
    """A chunk at a time, while the `credit` of error covers the risk. Returns the window and the credit left."""
    low, high = window
    zero = mass.shape[1] // 2
    for side in range(2):
        while low < high:
            width = min(max(walk.reach // 2, 8), high - low)
            begin = high - width if side == 0 else low
            end = begin + width
            distance = begin - zero + 1 if side == 0 else zero - (end - 1)
            risk = 0.0
            for state in range(len(mass)):
                risk += _total(mass[state], begin, end)
            if distance > left * walk.reach:
                risk = 0.0
            elif risk > 0 and distance > 0:
                risk *= _return_chance(walk.bounds[side], walk.tilts, distance, left)
            if risk * weight > min(credit, walk.error / walk.rounds):
                break
            credit -= risk * weight
            for state in range(len(mass)):
                mass[state, side] += _total(mass[state], begin, end)
            low, high = (low, begin) if side == 0 else (end, high)
    return _Window(low, high), credit


@helper
def _remember(mass: np.ndarray, window: _Window, earlier: np.ndarray, earlier_window: _Window) -> float:
    """Copy the distribution to `earlier`, and return by how much it differs from what was there."""
    counts = range(min(window.low, earlier_window.low), max(window.high, earlier_window.high))
    change = 0.0
    for state in range(len(mass)):
        for cells in (range(2), counts):
            for cell in cells:
                is_used = cell < 2 or window.low <= cell < window.high
                if not is_used or mass[state, cell] < 1e-200:  # denormal numbers are slow
                    mass[state, cell] = 0.0
                change += abs(mass[state, cell] - earlier[state, cell])
                earlier[state, cell] = mass[state, cell]
    return change


@helper
def _clear(row: np.ndarray, begin: int, end: int) -> None:
    for cell in range(begin, end):
        row[index(cell)] = 0.0


@helper
def _total(row: np.ndarray, begin: int, end: int) -> float:
    total = 0.0
    for cell in range(begin, end):
        total += row[index(cell)]
    return total


@helper
def _into(flow: _Flow, cell: int) -> float:
    return flow.chance * flow.source[index(cell - flow.step)]


@helper
def _add(row: np.ndarray, begin: int, end: int, flow: _Flow) -> None:
    for cell in range(begin, end):
        row[index(cell)] += _into(flow, cell)
