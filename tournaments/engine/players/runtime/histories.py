"""axelrod's History, and its Actions."""

from .....core.jit import helper
from . import dicts
from .operations import SHARED, UNSUPPORTED, apart, inlined, new_record, require, store
from .sequences import new_block, new_view
from .values import (
    ACCESS,
    BLOCK,
    COPLAYS,
    COPLAYS_VIEW,
    DICT,
    DISTRIBUTION_VIEW,
    FIRST,
    FROZEN,
    HISTORY,
    HISTORY_WORDS,
    LENGTH,
    LIMIT,
    LIST,
    MOST_MOVES,
    MOVE,
    MOVES,
    NONE,
    OUTCOMES,
    OWN,
    START,
    UNORDERED,
    read,
    small,
    tag_of,
    tagged,
    whole_of,
    write,
)


@inlined
def add_round(home: int, history: int, own: int, other: int) -> int:
    require(home, tag_of(history) == HISTORY and tag_of(own) == MOVE and tag_of(other) == MOVE, UNSUPPORTED)
    count = read(history, LENGTH)
    if count == read(history, LIMIT):
        _grow(home, history)
    write(read(history, BLOCK), FIRST + count, own)
    write(read(history, COPLAYS), FIRST + count, other)
    write(history, LENGTH, count + 1)
    outcome = OUTCOMES + 2 * (own & 1) + (other & 1)
    write(history, outcome, read(history, outcome) + 1)
    if read(history, COPLAYS_VIEW) | read(history, DISTRIBUTION_VIEW):
        _update_views(home, history, outcome - OUTCOMES)
    return NONE


@inlined
def check_own(home: int, history: int) -> int:
    """In Python, a change to the opponent's history would reach the opponent."""
    require(home, tag_of(history) == HISTORY, UNSUPPORTED)
    require(home, read(history, ACCESS) == OWN, SHARED)
    return NONE


@inlined
def check_mirrored(home: int, own: int, other: int) -> int:
    """In Python the opponent reads this Player's history, so that must record the moves that were made."""
    count = read(other, LENGTH)
    require(home, read(own, LENGTH) == count, SHARED)
    if count:
        last = FIRST + count - 1
        require(home, read(read(own, BLOCK), last) == read(read(other, COPLAYS), last), SHARED)
    return NONE


@apart
def _grow(home: int, history: int) -> int:
    """One that is shared never has room."""
    require(home, read(history, ACCESS) != FROZEN, SHARED)
    count = read(history, LENGTH)
    room = 4 * count + 64 if count < 1000 else 2 * count
    for field in (BLOCK, COPLAYS):
        old = read(history, field)
        new = new_block(home, room)
        for place in range(FIRST, FIRST + count):
            write(new, place, read(old, place))
        store(home, history, field, new)
    write(history, LIMIT, room)
    return NONE


@inlined
def plays_of(home: int, history: int, move: int) -> int:
    """How often it made this move."""
    require(home, tag_of(history) == HISTORY, UNSUPPORTED)
    first = OUTCOMES + 2 * (move & 1)
    return small(read(history, first) + read(history, first + 1))


@apart
def coplays(home: int, history: int) -> int:
    require(home, tag_of(history) == HISTORY, UNSUPPORTED)
    view = read(history, COPLAYS_VIEW)
    if not view:
        view = new_view(home, LIST, read(history, COPLAYS), FIRST, read(history, LENGTH))
        _keep_view(home, history, COPLAYS_VIEW, view)
    return view


@apart
def distribution(home: int, history: int) -> int:
    require(home, tag_of(history) == HISTORY, UNSUPPORTED)
    counts = read(history, DISTRIBUTION_VIEW)
    if not counts:
        counts = dicts.new_table(home, DICT, UNORDERED, NONE)
        for outcome in range(4):
            if read(history, OUTCOMES + outcome):
                _enter_count(home, history, counts, outcome)
        _keep_view(home, history, DISTRIBUTION_VIEW, counts)
    return counts


@helper
def _keep_view(home: int, history: int, field: int, view: int) -> None:
    write(view, ACCESS, FROZEN)
    if read(history, ACCESS) != FROZEN:
        store(home, history, field, view)


@helper
def _enter_count(home: int, history: int, counts: int, outcome: int) -> None:
    own, other = divmod(outcome, 2)
    pair = tagged(MOVES, 2 << MOST_MOVES | other << 1 | own)
    dicts.enter(home, counts, pair, small(read(history, OUTCOMES + outcome)))


@apart
def _update_views(home: int, history: int, outcome: int) -> int:
    view = read(history, COPLAYS_VIEW)
    if view:
        write(view, LENGTH, read(history, LENGTH))
        if read(view, BLOCK) != read(history, COPLAYS):
            store(home, view, BLOCK, read(history, COPLAYS))
    counts = read(history, DISTRIBUTION_VIEW)
    if counts:
        write(counts, ACCESS, OWN)
        _enter_count(home, history, counts, outcome)
        write(counts, ACCESS, FROZEN)
    return NONE


@apart
def copied_history(home: int, history: int, flips: int) -> int:
    """With its own moves flipped if `flips` is 1."""
    require(home, tag_of(history) == HISTORY, UNSUPPORTED)
    count = read(history, LENGTH)
    flip = whole_of(flips)
    own = new_block(home, count + 1)
    other = new_block(home, count + 1)
    old_own = read(history, BLOCK)
    old_other = read(history, COPLAYS)
    for place in range(FIRST, FIRST + count):
        write(own, place, read(old_own, place) ^ flip)
        write(other, place, read(old_other, place))
    copy = new_record(home, HISTORY, HISTORY_WORDS)
    for field, word in (
        (LENGTH, count),
        (BLOCK, own),
        (ACCESS, OWN),
        (START, FIRST),
        (LIMIT, count + 1),
        (COPLAYS, other),
        (COPLAYS_VIEW, 0),
        (DISTRIBUTION_VIEW, 0),
    ):
        write(copy, field, word)
    for outcome in range(4):
        write(copy, OUTCOMES + outcome, read(history, OUTCOMES + (outcome ^ 2 * flip)))
    return copy


@inlined
def flipped(home: int, move: int) -> int:
    require(home, tag_of(move) == MOVE, UNSUPPORTED)
    return move ^ 1
