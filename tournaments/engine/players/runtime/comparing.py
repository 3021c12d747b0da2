"""Truth, equality and order."""

from .....core.jit import helper
from .operations import UNSUPPORTED, apart, inlined, is_likely, require, require_python_numbers
from .sequences import at, count_of, type_of
from .values import (
    ARRAY,
    BLOCK,
    COPLAYS,
    DICT,
    ENTRY_WORDS,
    FALSE,
    FIRST,
    FLAG,
    HAS_EQUALITY,
    HISTORY,
    KEY,
    LIST,
    MOVE,
    NONE,
    OBJECT,
    SPECIAL,
    TEXT,
    TUPLE,
    VALUE,
    has_length,
    is_counter,
    is_number,
    is_real,
    is_record,
    is_table,
    is_whole,
    read,
    real_of,
    tag_of,
    whole_of,
)

_MOST_COMPARED_ENTRIES = 64
_WITH_IDENTITY = FLAG, MOVE, SPECIAL, OBJECT


@inlined
def truth(home: int, value: int) -> int:
    """1 or 0."""
    if is_whole(value):
        return int(whole_of(value) != 0)
    if is_real(value):
        return int(real_of(value) != 0)
    require(home, tag_of(value) != ARRAY, UNSUPPORTED)
    if has_length(value):
        return int(count_of(value) != 0)
    return int(value != NONE)


@inlined
def equal(home: int, first: int, second: int) -> int:
    if is_likely(tag_of(second) == MOVE):  # the usual case, in which a loop then calls nothing
        require(
            home, tag_of(first) != ARRAY and tag_of(first) != HISTORY and tag_of(first) != OBJECT, UNSUPPORTED
        )
        return FALSE | (first == second)
    if is_record(first) or is_record(second):
        return FALSE | _records_equal(home, first, second)
    if tag_of(first) == tag_of(second) and not is_real(first):
        return FALSE | (first == second)
    if is_number(first) and is_number(second):
        return FALSE | (real_of(first) == real_of(second))
    _check_broadcasting(home, first, second)
    return FALSE


@helper
def _check_broadcasting(home: int, first: int, second: int) -> None:
    """A numpy scalar compares with each item of a sequence."""
    other = second if is_number(first) else first
    is_harmless = (
        not (is_number(first) or is_number(second)) or not has_length(other) or tag_of(other) == TEXT
    )
    require_python_numbers(home, is_harmless)


@inlined
def check_not_number(home: int, value: int) -> int:
    require_python_numbers(home, tag_of(value) == MOVE or not is_number(value))
    return NONE


@inlined
def identical(home: int, first: int, second: int) -> int:
    """Whether two equal numbers, tuples or texts are one object is Python's own affair."""
    require(home, tag_of(first) in _WITH_IDENTITY or tag_of(second) in _WITH_IDENTITY, UNSUPPORTED)
    require_python_numbers(home, tag_of(first) != FLAG or first != second)
    return FALSE | (first == second)


@apart
def _records_equal(home: int, first: int, second: int) -> int:
    tag = tag_of(first)
    other_tag = tag_of(second)
    require(home, ARRAY not in (tag, other_tag), UNSUPPORTED)
    for value in (first, second):
        require(home, tag_of(value) != OBJECT or not read(value, HAS_EQUALITY), UNSUPPORTED)
    _check_broadcasting(home, first, second)
    if first == second:
        return 1
    if HISTORY in (tag, other_tag):
        require(home, tag in (HISTORY, LIST) and other_tag in (HISTORY, LIST), UNSUPPORTED)
    elif tag != other_tag or not has_length(first):
        return 0
    if count_of(first) != count_of(second):
        require(home, tag != DICT or not (is_counter(first) or is_counter(second)), UNSUPPORTED)
        return 0
    if is_table(first):
        return _entries_equal(home, first, second)
    are_histories = tag == other_tag == HISTORY
    for place in range(count_of(first)):
        one = at(first, place)
        other = at(second, place)
        if one != other and (tag == TEXT or not equal(home, one, other) & 1):
            return 0
        if are_histories and _coplay(first, place) != _coplay(second, place):
            return 0
    return 1


@helper
def _coplay(history: int, place: int) -> int:
    return read(read(history, COPLAYS), FIRST + place)


@helper
def _entries_equal(home: int, first: int, second: int) -> int:
    count = count_of(first)
    own = read(first, BLOCK)
    others = read(second, BLOCK)
    require(home, count <= _MOST_COMPARED_ENTRIES, UNSUPPORTED)
    found = 0
    is_reordered = False
    for one in range(FIRST, ENTRY_WORDS * count, ENTRY_WORDS):
        for other in range(FIRST, ENTRY_WORDS * count, ENTRY_WORDS):
            if equal(home, read(own, one + KEY), read(others, other + KEY)) & 1:
                found += equal(home, read(own, one + VALUE), read(others, other + VALUE)) & 1
                is_reordered |= one != other
    require(
        home, found != count or not is_reordered or tag_of(first) != DICT, UNSUPPORTED
    )  # it may be an OrderedDict
    return int(found == count)


@inlined
def less(home: int, first: int, second: int) -> int:
    if is_likely(is_whole(first) and is_whole(second)):
        return FALSE | (whole_of(first) < whole_of(second))
    if is_number(first) and is_number(second):
        return FALSE | (real_of(first) < real_of(second))
    return FALSE | (_order(home, first, second) < 0)


@inlined
def at_most(home: int, first: int, second: int) -> int:
    if is_likely(is_whole(first) and is_whole(second)):
        return FALSE | (whole_of(first) <= whole_of(second))
    if is_number(first) and is_number(second):
        return FALSE | (real_of(first) <= real_of(second))
    return FALSE | (_order(home, first, second) <= 0)


@apart
def _order(home: int, first: int, second: int) -> int:
    """Below 0, 0 or above 0, for two Actions or two sequences of one type."""
    if tag_of(first) == tag_of(second) == MOVE:
        return first - second
    require(home, type_of(first) in (TUPLE, TEXT, LIST) and type_of(first) == type_of(second), UNSUPPORTED)
    for place in range(min(count_of(first), count_of(second))):
        one = at(first, place)
        other = at(second, place)
        if not equal(home, one, other) & 1:
            return -1 if less(home, one, other) & 1 else 1
    return count_of(first) - count_of(second)
