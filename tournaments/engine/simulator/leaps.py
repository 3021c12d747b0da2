"""A word of rounds of two counters at once, with the very moves that playing each round would give.

Most pairs of learners settle: their counts run so far from 0 that neither can change its intention within
32 rounds. The moves then follow from the slips alone, and the counts from how often each outcome occurs.
"""

import numpy as np

from ....core.jit import helper, index
from .lanes import (
    LANES,
    WORD,
    both,
    differ,
    eight,
    either,
    left,
    minus,
    plus,
    right,
    set_bits,
    signed_right,
    times,
)
from .seats import DONE, PACKED, SEAT, SEEN, SPARE, STATE
from .words import PlainSeat, play_word


@helper
def leap(lanes: np.ndarray, whole: np.ndarray, first: PlainSeat, second: PlainSeat) -> int:
    """Play the next word, and return how many lanes had to go round by round."""
    _leap_where_safe(lanes, whole, first, second)
    behind = 0
    for lane in range(LANES):  # turn the marks into a list, without a branch
        is_risky = lanes[SPARE + lane]
        lanes[index(SPARE + behind)] = lane
        behind += is_risky
    _catch_up(lanes, whole, first, second, behind)
    return behind


@helper
def _leap_where_safe(lanes: np.ndarray, whole: np.ndarray, first: PlainSeat, second: PlainSeat) -> None:
    """The other lanes stay as they are, and are marked in the spare row."""
    own_steps = eight(whole, first.table)
    other_steps = eight(whole, second.table)
    for lane in range(LANES):
        own = first.rows + lane
        other = second.rows + lane
        own_done, own_learnt = _steady(lanes, own, first.slips + lane)
        other_done, other_learnt = _steady(lanes, other, second.slips + lane)
        dd = set_bits(both(own_learnt, other_learnt))
        cd = minus(set_bits(other_learnt), dd)
        dc = minus(set_bits(own_learnt), dd)
        cc = minus(WORD, plus(dd, plus(cd, dc)))
        own_count, own_margin = _counted(lanes[index(own + STATE)], own_steps, (cc, cd, dc, dd))
        other_count, other_margin = _counted(lanes[index(other + STATE)], other_steps, (cc, dc, cd, dd))
        risky = either(own_margin, other_margin) < 0
        lanes[SPARE + lane] = risky
        _update(lanes, own, own_count, own_done, risky)
        _update(lanes, other, other_count, other_done, risky)


@helper
def _update(lanes: np.ndarray, at: int, count: np.int32, done: np.int32, risky: bool) -> None:
    old_count = lanes[index(at + STATE)]
    old_done = lanes[index(at + DONE)]
    lanes[index(at + STATE)] = old_count if risky else count
    lanes[index(at + DONE)] = old_done if risky else done


@helper
def _steady(lanes: np.ndarray, at: int, slips: int) -> tuple[np.int32, np.int32]:
    """The word's moves if the intention stays, and those learnt from in it, which are one round behind."""
    done = differ(lanes[index(slips)], signed_right(lanes[index(at + STATE)], 31))
    return done, either(left(done, 1), right(lanes[index(at + DONE)], 31))


@helper
def _counted(
    count: np.int32, steps: tuple[int, ...], outcomes: tuple[np.int32, ...]
) -> tuple[np.int32, np.int32]:
    """The count after so many of each outcome, and a margin that is negative if some order of them crosses 0."""
    side = signed_right(count, 31)
    distance = margin = differ(count, side)
    for outcome in range(4):
        away = times(outcomes[outcome], minus(0, steps[4 + outcome]) if count < 0 else steps[outcome])
        distance = plus(distance, away)
        margin = plus(margin, both(away, signed_right(away, 31)))  # only steps towards 0 count
    return differ(distance, side), margin


@helper
def _catch_up(lanes: np.ndarray, whole: np.ndarray, first: PlainSeat, second: PlainSeat, behind: int) -> None:
    """Pack the lanes that the spare row lists side by side, play them, and put them back."""
    packed_first = _packed(lanes, first, PACKED, behind)
    packed_second = _packed(lanes, second, PACKED + SEAT, behind)
    play_word(lanes, whole, packed_first, packed_second, behind, WORD, False)
    for place in range(behind):
        lane = lanes[index(SPARE + place)]
        _copy(lanes, packed_first.rows + place, first.rows + lane)
        _copy(lanes, packed_second.rows + place, second.rows + lane)


@helper
def _packed(lanes: np.ndarray, seat: PlainSeat, rows: int, behind: int) -> PlainSeat:
    """Nothing is misread here, so the row of moves seen is free for the slips."""
    for place in range(behind):
        lane = lanes[index(SPARE + place)]
        lanes[index(rows + SEEN + place)] = lanes[index(seat.slips + lane)]
        _copy(lanes, seat.rows + lane, rows + place)
    return PlainSeat(rows, rows + SEEN, seat.is_counter, seat.table, seat.lookup)


@helper
def _copy(lanes: np.ndarray, source: int, target: int) -> None:
    lanes[index(target + STATE)] = lanes[index(source + STATE)]
    lanes[index(target + DONE)] = lanes[index(source + DONE)]
