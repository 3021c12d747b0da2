"""Simulates any two tables or guests, a block of matches side by side."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from ....core.jit import borrowing_kernel, helper, index, stream
from ....core.workers import stop_flag
from ....strategies.conditions import Conditions
from ..lengths import Lengths
from . import packing
from .guests import Guest, allocate_memories, call_guest, collect_reports, start_matches
from .lanes import LANES, WORD, aligned
from .leaps import leap
from .packing import Tables
from .seats import DONE, PAIRS, SEAT, SEEN, STREAMS, Turn, advance, misread, output
from .streams import BRANCHES, MISREADS, MOVES, SLIPS, STREAM, next_draws, next_errors, start
from .tallies import Tallies, Word, tally, tally_endings, watch, weights_in_a_word
from .words import PlainSeat, is_plain, play_word

_ROUNDS_BEFORE_LEAPING = 4 * WORD
_MOST_LEFT_BEHIND = 3 * LANES // 8  # a leap that leaves more lanes to catch up does not pay
_ROUNDS_BEFORE_RETRYING = 16 * WORD

NOT_WATCHED = np.zeros(0, np.int64)
_NO_REPORT = np.zeros((2, 0, 0), np.int64)


class _Matches(NamedTuple):
    """All that the matches of a task have in common."""

    seed: int
    errors: np.ndarray  # the chances of a slip and of a misreading
    lengths: Lengths
    weights: np.ndarray  # of the rounds in a word
    watched: np.ndarray  # the rounds, from 0 and in order, whose outcomes are kept
    origin: int  # the number of the first match


class _Group(NamedTuple):
    """Pairs that play together on one set of streams, and the memory that they play in."""

    pairs: np.ndarray
    most_live: int  # matches at a time
    memories: tuple[int, ...]  # the addresses of its guests' memories
    lanes: np.ndarray
    wide: np.ndarray  # the same memory, as 64-bit numbers
    values: np.ndarray  # a row for each seat, for a learner's real number
    next_leap: np.ndarray  # [pair]: the round from which to try one

    @classmethod
    def of(cls, pairs: np.ndarray, most_live: int = LANES, memories: tuple[int, ...] = (0, 0)) -> Self:
        lanes = aligned(PAIRS + 2 * SEAT * len(pairs), np.int32)
        values = aligned(2 * LANES * len(pairs), np.float64)
        return cls(pairs, most_live, memories, lanes, lanes.view(np.uint64), values, np.empty_like(pairs))


def simulate(
    rules: Sequence[Any],
    pairs: np.ndarray,
    conditions: Conditions,
    seed: int,
    matches: range,
    *,
    lengths: Lengths | None = None,
    watched: np.ndarray = NOT_WATCHED,
    reports: dict[int, np.ndarray] | None = None,
    memories: tuple[np.ndarray, np.ndarray] | None = None,
) -> Tallies:
    """Each of `rules` is a table or a Guest.

    For each pair with a guest, `reports` receives the [seat, row, match] array of its FAILURES and COVERAGE rows.
    """
    lengths = lengths or Lengths.whole(conditions, len(matches))
    errors = np.array([conditions.noise, conditions.misperception], float)
    common = _Matches(seed, errors, lengths, weights_in_a_word(lengths.discount), watched, matches.start)
    tables = packing.pack(rules, max(lengths.weighed, conditions.rounds()))
    tallies = Tallies.empty(len(pairs), len(watched), len(matches))

    has_guest = (tables.header["kind"][pairs] == packing.GUEST).any(axis=1)
    play = functools.partial(_play, tables, pairs, common, stop_flag(), tallies)
    if not has_guest.all():
        play(_Group.of(np.flatnonzero(~has_guest)), _NO_REPORT, matches.start, matches.stop)
    for pair in np.flatnonzero(has_guest).tolist():
        memories = memories or allocate_memories([rule for rule in rules if isinstance(rule, Guest)])
        most_live = min(getattr(rules[rule], "lanes", LANES) for rule in pairs[pair])
        group = _Group.of(np.array([pair]), most_live, (memories[0].ctypes.data, memories[1].ctypes.data))
        row_count = 1 + tables.header["coverage_word_count"][pairs[pair]].max()
        report = np.zeros((2, row_count, len(matches)), np.int64)
        play(group, report, matches.start, matches.stop)
        if reports is not None:
            reports[pair] = report
    tallies.shares[:] /= lengths.total_weight
    return tallies


@borrowing_kernel
def _play(
    tables: Tables,
    pairs: np.ndarray,
    common: _Matches,
    stop: np.ndarray,
    tallies: Tallies,
    group: _Group,
    report: np.ndarray,
    first: int,
    end: int,
) -> None:
    """Play the matches from `first` to `end` of the group's pairs. A group with a guest has only one pair."""
    streams = _streams_needed(tables, pairs, group, common)
    lengths = common.lengths
    while first < end:
        block, first_lane = divmod(first, LANES)
        live = range(first_lane, min(first_lane + min(end - first, group.most_live), LANES))
        _clear(group)
        for seat in range(2):
            header = tables.header[pairs[group.pairs[0], seat]]
            if header.kind == packing.GUEST:
                start_matches(_get_memory(group, seat), header, seat, common.seed, block, live)
        column = block * LANES - common.origin
        longest = 0
        for lane in live:
            longest = max(longest, lengths.rounds[index(column + lane)])
        for played in range(0, longest, WORD):
            if stop[0]:
                return
            word = Word(played, min(WORD, longest - played), lengths.discount**played, live, column)
            _next_luck(group.wide, streams, common, block, word)
            for place, pair in enumerate(group.pairs):
                rules = pairs[pair, 0], pairs[pair, 1]
                if is_plain(tables, rules[0]) and is_plain(tables, rules[1]) and not common.errors[MISREADS]:
                    _play_plain(tables, rules, group, place, word)
                else:
                    _play_by_turns(tables, rules, group, place, word, common.errors[MISREADS] > 0)
                if played < lengths.weighed:
                    tally(group.lanes, _seats_at(place), word, common.weights, tallies, pair)
                else:
                    tally_endings(group.lanes, _seats_at(place), word, lengths, tallies, pair)
                if len(common.watched):
                    watch(group.lanes, _seats_at(place), word, common.watched, tallies, pair)
        for seat in range(2):
            header = tables.header[pairs[group.pairs[0], seat]]
            if header.kind == packing.GUEST:
                collect_reports(_get_memory(group, seat), header, live, report[seat], column)
        first += len(live)


@helper
def _get_memory(group: _Group, seat: int) -> int:
    return group.memories[1] if seat else group.memories[0]


@helper
def _seats_at(place: int) -> int:
    return PAIRS + 2 * SEAT * place


@helper
def _clear(group: _Group) -> None:
    for place in range(PAIRS, len(group.lanes)):
        group.lanes[index(place)] = 0
    for place in range(len(group.values)):
        group.values[place] = 0
    for place in range(len(group.pairs)):
        group.next_leap[place] = _ROUNDS_BEFORE_LEAPING


@helper
def _play_plain(tables: Tables, rules: tuple[int, int], group: _Group, place: int, word: Word) -> None:
    first = _plain_seat(tables, rules[0], place, 0)
    second = _plain_seat(tables, rules[1], place, 1)
    may_leap = first.is_counter and second.is_counter and word.rounds == WORD
    if not may_leap or word.played < group.next_leap[place]:
        play_word(group.lanes, tables.whole, first, second, LANES, word.rounds, word.played == 0)
    elif leap(group.lanes, tables.whole, first, second) > _MOST_LEFT_BEHIND:
        group.next_leap[place] = word.played + _ROUNDS_BEFORE_RETRYING


@helper
def _plain_seat(tables: Tables, rule: int, place: int, seat: int) -> PlainSeat:
    header = tables.header[rule]
    rows = _seats_at(place) + seat * SEAT
    lookup = header.offset + packing.LOOKUPS + 8 * seat
    return PlainSeat(rows, output(seat, SLIPS), header.kind == packing.COUNTER, header.offset, lookup)


@helper
def _play_by_turns(
    tables: Tables, rules: tuple[int, int], group: _Group, place: int, word: Word, misreads: bool
) -> None:
    """Any two seats, a move at a time."""
    lanes = group.lanes
    seats = _seats_at(place)
    for move in range(2 * word.rounds):
        bit = move >> 1
        seat = move & 1
        rows = seats + seat * SEAT
        if misreads:
            turn = Turn(rows, rows + SEEN, 0, seat, bit)
        else:  # seat 1 moves second, so the move that it learns from is by then one back
            turn = Turn(rows, seats + (1 - seat) * SEAT + DONE, seat, seat, bit)
        if tables.header[rules[seat]].kind == packing.GUEST:
            memory = _get_memory(group, seat)
            call_guest(lanes, turn, tables.header[rules[seat]], memory, word.live, word.played + bit)
        else:
            opens = word.played + bit == 0
            advance(lanes, turn, group.values, (2 * place + seat) * LANES, tables, rules[seat], opens)
        if misreads and seat == 1:
            misread(lanes, seats, bit)


@helper
def _streams_needed(tables: Tables, pairs: np.ndarray, group: _Group, common: _Matches) -> int:
    """Four bits for each seat, one for each purpose."""
    needed = 0
    for seat in range(2):
        purposes = 1 << SLIPS | (common.errors[MISREADS] > 0) << MISREADS
        for pair in group.pairs:
            header = tables.header[pairs[pair, seat]]
            purposes |= header.draws_moves << MOVES | (header.branching > 1) << BRANCHES
        needed |= purposes << 4 * seat
    return needed


@helper
def _next_luck(wide: np.ndarray, streams: int, common: _Matches, block: int, word: Word) -> None:
    for each in range(8):
        if not streams >> each & 1:
            continue
        seat, purpose = divmod(each, 4)
        at = (STREAMS + each * STREAM) // 2
        if word.played == 0:
            start(wide, at, stream(common.seed, block, seat, purpose))
        if purpose in (SLIPS, MISREADS):
            next_errors(wide, at, common.errors[purpose])
        else:
            next_draws(wide, at, word.rounds)
