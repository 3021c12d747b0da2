"""How one seat of a block of matches learns and moves, for each kind of table.

A move is the sign of a 32-bit number, negative for D, because processors select by sign in one step.
A seat's last 32 executed moves are the bits of one number, the latest in front.
"""

import math
from typing import NamedTuple

import numpy as np

from ....core.jit import helper, index, power_of_two
from . import packing
from .lanes import LANES, both, differ, eight, either, left, minus, pick, plus, right, times
from .packing import DRAW_RANGE, Tables
from .streams import BRANCHES, MISREADS, MOVES, OUTPUT, SLIPS, STREAM

# All rows of lanes lie in one array: two spare ones, the four streams of each seat, two seats for the lanes
# that cannot leap, then each pair's two seats.
STATE, _INTENDS, DONE, SEEN, SEAT = range(0, 5 * LANES, LANES)
SPARE = 0
STREAMS = 2 * LANES
PACKED = STREAMS + 8 * STREAM
PAIRS = PACKED + 2 * SEAT

_ODDS_ERROR = 2e-6  # bounds the relative error of single-precision odds from 2^-32 to 2^32


class Turn(NamedTuple):
    """One move of one seat."""

    rows: int  # where the seat's rows begin
    seen: int  # the row of the moves that it sees
    lag: int  # how many of those are later than the one that it is to learn from
    seat: int
    bit: int  # the round, within its word


@helper
def output(seat: int, purpose: int) -> int:
    return STREAMS + (4 * seat + purpose) * STREAM + OUTPUT


@helper
def _error(lanes: np.ndarray, row: int, bit: int, lane: int) -> np.int32:
    return left(lanes[index(row + lane)], 31 - bit)


@helper
def drawn(lanes: np.ndarray, turn: Turn, purpose: int, lane: int) -> np.int32:
    return lanes[index(output(turn.seat, purpose) + turn.bit * LANES + lane)]


@helper
def last_event(lanes: np.ndarray, turn: Turn, lane: int, intends: int = _INTENDS) -> tuple[np.int32, ...]:
    """The last round's intended, executed and seen moves."""
    return (
        lanes[index(turn.rows + intends + lane)],
        lanes[index(turn.rows + DONE + lane)],
        left(lanes[index(turn.seen + lane)], turn.lag),
    )


@helper
def event_number(lanes: np.ndarray, turn: Turn, lane: int) -> np.int32:
    """The same as the index of a table."""
    intended, executed, seen = last_event(lanes, turn, lane)
    return either(either(left(right(intended, 31), 2), left(right(executed, 31), 1)), right(seen, 31))


@helper
def move(lanes: np.ndarray, turn: Turn, lane: int, intention: int, intends: int = _INTENDS) -> None:
    executed = differ(intention, _error(lanes, output(turn.seat, SLIPS), turn.bit, lane))
    done = index(turn.rows + DONE + lane)
    lanes[done] = either(right(lanes[done], 1), both(executed, -(2**31)))
    lanes[index(turn.rows + intends + lane)] = intention


@helper
def _correct_move(lanes: np.ndarray, turn: Turn, lane: int, intention: int) -> None:
    """Replace the intention that `move` has just been given."""
    intends = index(turn.rows + _INTENDS + lane)
    done = index(turn.rows + DONE + lane)
    lanes[done] = differ(lanes[done], both(differ(lanes[intends], intention), -(2**31)))
    lanes[intends] = intention


@helper
def misread(lanes: np.ndarray, seats: int, bit: int) -> None:
    for seat in range(2):
        seen = seats + seat * SEAT + SEEN
        done = seats + (1 - seat) * SEAT + DONE
        for lane in range(LANES):
            error = _error(lanes, output(seat, MISREADS), bit, lane)
            lanes[index(seen + lane)] = differ(lanes[index(done + lane)], error)


@helper
def advance(
    lanes: np.ndarray, turn: Turn, values: np.ndarray, first: int, tables: Tables, rule: int, opens: bool
) -> None:
    """One seat learns from the last round, or opens, and moves. Where it can, its state's sign is its intention."""
    whole = tables.whole
    kind = tables.header[rule].kind
    offset = tables.header[rule].offset
    states = turn.rows + STATE
    if kind == packing.COUNTER:
        steps = eight(whole, offset + 8 * opens)
        for lane in range(LANES):
            event = last_event(lanes, turn, lane, STATE)
            move(lanes, turn, lane, plus(event[0], pick(steps, event)), STATE)
    elif kind == packing.PURE_MACHINE:
        columns = eight(whole, offset + 8 * opens)
        for lane in range(LANES):
            event = last_event(lanes, turn, lane, STATE)
            move(lanes, turn, lane, _following(pick(columns, event), event[0]), STATE)
    elif kind == packing.SMALL_MACHINE:
        columns = eight(whole, offset + 8 * opens)
        limits = eight(whole, offset + 16)
        for lane in range(LANES):
            state = _following(pick(columns, last_event(lanes, turn, lane)), lanes[index(states + lane)])
            lanes[index(states + lane)] = state
            limit = pick(limits, (left(state, 1), left(state, 2), left(state, 3)))
            move(lanes, turn, lane, minus(limit, drawn(lanes, turn, MOVES, lane)))
    elif kind == packing.MACHINE:
        _advance_machine(lanes, turn, whole, offset, tables.header[rule].branching)
    else:
        row = tables.real[rule]
        at = packing.OPENING if opens else 0
        _learn(lanes, turn, values, first, eight(row, at + packing.KEEP), eight(row, at + packing.ADD))
        _choose(lanes, turn, values, first, kind, row[packing.GAIN])


@helper
def _following(column: np.int32, state: np.int32) -> np.int32:
    """A small machine's state is the first four bits of a number."""
    return left(column, both(right(state, 26), 28))


@helper
def _advance_machine(lanes: np.ndarray, turn: Turn, whole: np.ndarray, offset: int, branching: int) -> None:
    """Loads by index stay scalar, so they have loops to themselves."""
    states = turn.rows + STATE
    for lane in range(LANES):
        lanes[index(states + lane)] += plus(offset, times(3 * branching, event_number(lanes, turn, lane)))
    for _ in range(branching - 1):
        for lane in range(LANES):
            limit = whole[index(lanes[index(states + lane)] + 2)]
            lanes[index(states + lane)] += 3 * (drawn(lanes, turn, BRANCHES, lane) > limit)
    for lane in range(LANES):
        branch = lanes[index(states + lane)]
        lanes[index(states + lane)] = whole[index(branch)]
        lanes[SPARE + lane] = whole[index(branch + 1)]
    for lane in range(LANES):
        move(lanes, turn, lane, minus(lanes[SPARE + lane], drawn(lanes, turn, MOVES, lane)))


@helper
def _learn(
    lanes: np.ndarray,
    turn: Turn,
    values: np.ndarray,
    first: int,
    keep: tuple[float, ...],
    add: tuple[float, ...],
) -> None:
    alike = keep[0] == keep[1] == keep[2] == keep[3] == keep[4] == keep[5] == keep[6] == keep[7]
    if not alike:
        for lane in range(LANES):
            values[index(first + lane)] *= pick(keep, last_event(lanes, turn, lane))
    kept = keep[0] if alike else 1.0
    for lane in range(LANES):
        added = pick(add, last_event(lanes, turn, lane))
        values[index(first + lane)] = kept * values[index(first + lane)] + added


@helper
def _choose(lanes: np.ndarray, turn: Turn, values: np.ndarray, first: int, kind: int, gain: float) -> None:
    single = np.float32
    if kind == packing.LOGISTIC:
        # Short loops keep more lanes in flight in the processor than one long one would.
        slope = -gain / np.log(2)
        for lane in range(LANES):
            lanes[SPARE + lane] = single(slope * values[index(first + lane)]).view(np.int32)
        for lane in range(LANES):
            exponent = np.int32(lanes[SPARE + lane]).view(single)
            lanes[SPARE + lane] = single(power_of_two(exponent)).view(np.int32)
        close_count = np.int32(0)
        for lane in range(LANES):
            # Single-precision odds decide all draws but those that are very close to the threshold.
            draw = drawn(lanes, turn, MOVES, lane)
            remainder = minus(DRAW_RANGE - 1, draw)
            scaled = single(draw) * np.int32(lanes[SPARE + lane]).view(single)
            margin = scaled - single(remainder) - single(1)
            close_count = plus(close_count, abs(margin) < single(_ODDS_ERROR) * scaled)
            move(lanes, turn, lane, minus(0, margin >= 0))
        if close_count:
            for lane in range(LANES):
                chance = 1 / (1 + math.exp(min(-gain * values[index(first + lane)], 700)))
                _correct_move(
                    lanes, turn, lane, minus(0, drawn(lanes, turn, MOVES, lane) >= chance * DRAW_RANGE)
                )
    elif kind == packing.IDENTITY:
        for lane in range(LANES):
            limit = values[index(first + lane)] * DRAW_RANGE
            move(lanes, turn, lane, minus(0, drawn(lanes, turn, MOVES, lane) >= limit))
    else:
        for lane in range(LANES):
            move(lanes, turn, lane, minus(0, values[index(first + lane)] < 0))
