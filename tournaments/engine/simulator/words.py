"""A word of rounds between two *plain* tables, counters or small deterministic machines, with no misreading.

The moves are those that `seats.advance` would make round by round, but a seat's numbers stay in registers.
"""

from typing import NamedTuple

import numpy as np

from ....core.jit import helper
from . import packing
from .packing import Tables
from .seats import DONE, STATE
from .vectors import WIDTH, Vector, load, load_table, look_up, reversed_bits, store


class PlainSeat(NamedTuple):
    rows: int  # where its rows begin
    slips: int  # the row of its slips
    is_counter: bool
    table: int  # where its entry for each event begins in `whole`; those of its opening follow
    lookup: int  # the same, by the outcome as seat 0 sees it, and then its intention


@helper
def is_plain(tables: Tables, rule: int) -> bool:
    return tables.header[rule].kind in (packing.COUNTER, packing.PURE_MACHINE)


@helper
def play_word(
    lanes: np.ndarray,
    whole: np.ndarray,
    first: PlainSeat,
    second: PlainSeat,
    live: int,
    rounds: int,
    opens: bool,
) -> None:
    """Play so many rounds in at least the first `live` lanes."""
    for lane in range(0, live, WIDTH):
        one = _taken_up(lanes, whole, first, lane, opens)
        other = _taken_up(lanes, whole, second, lane, opens)
        for _ in range(rounds):
            outcome = _pushed(one.move >> 31, other.move)
            one = _next(one, outcome, whole, first)
            other = _next(other, outcome, whole, second)
        _put_down(lanes, first, lane, one)
        _put_down(lanes, second, lane, other)


class _Playing(NamedTuple):
    state: Vector  # its sign is the intention
    move: Vector  # its sign is the last move
    done: Vector  # the latest move in the lowest bit
    slips: Vector  # the next in the highest
    table: Vector


@helper
def _taken_up(lanes: np.ndarray, whole: np.ndarray, seat: PlainSeat, lane: int, opens: bool) -> _Playing:
    done = load(lanes, seat.rows + DONE + lane)
    return _Playing(
        load(lanes, seat.rows + STATE + lane),
        done,
        reversed_bits(done),
        reversed_bits(load(lanes, seat.slips + lane)),
        load_table(whole, seat.table + 8 if opens else seat.lookup),
    )


@helper
def _next(own: _Playing, outcome: Vector, whole: np.ndarray, seat: PlainSeat) -> _Playing:
    """Learn from the last round, whose `outcome` is as seat 0 saw it, and move."""
    entry = look_up(own.table, _pushed(outcome, own.state))
    state = own.state + entry if seat.is_counter else entry << (own.state >> 26 & 28)
    move = state ^ own.slips
    return _Playing(state, move, _pushed(own.done, move), own.slips << 1, load_table(whole, seat.lookup))


@helper
def _pushed(bits: Vector, signed: Vector) -> Vector:
    """With a sign as their new lowest bit. Recent processors do this in one step."""
    return bits << 1 | signed >> 31


@helper
def _put_down(lanes: np.ndarray, seat: PlainSeat, lane: int, playing: _Playing) -> None:
    store(lanes, seat.rows + STATE + lane, playing.state)
    store(lanes, seat.rows + DONE + lane, reversed_bits(playing.done))
