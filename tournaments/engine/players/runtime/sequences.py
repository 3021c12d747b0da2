"""Tuples, lists, deques, numpy arrays and texts as sequences. A slice of one that cannot change shares its block."""

from .....core.jit import helper
from .operations import NO_INDEX, SHARED, UNSUPPORTED, apart, inlined, new_record, require, store
from .values import (
    ACCESS,
    ARRAY,
    BLOCK,
    BORROWED,
    DEQUE,
    DEQUE_WORDS,
    FIRST,
    FLAG,
    FROZEN,
    HISTORY,
    LENGTH,
    LIMIT,
    LIST,
    MOST_MOVES,
    MOVE,
    MOVES,
    NONE,
    OWN,
    PAYLOAD,
    SEQUENCE_WORDS,
    SIZE,
    START,
    TEXT,
    TUPLE,
    VERSION,
    WHOLE,
    has_length,
    is_number,
    is_real,
    is_sequence,
    is_whole,
    read,
    real,
    real_of,
    small,
    tag_of,
    tagged,
    whole_of,
    write,
)

NO_LIMIT = 2**40
_MOST_ROOM_AHEAD = 2**12


@helper
def count_of(items: int) -> int:
    """Of a sequence, a dict or a set."""
    return (items & PAYLOAD) >> MOST_MOVES if tag_of(items) == MOVES else read(items, LENGTH)


@helper
def at(items: int, place: int) -> int:
    """An item of a sequence that is known to have it. One of a text is a letter's number."""
    if tag_of(items) == MOVES:
        return tagged(MOVE, items >> place & 1)
    item = read(read(items, BLOCK), read(items, START) + place)
    return tagged(MOVE, item & 1) if tag_of(items) == HISTORY else item  # which spares later checks


@helper
def has_items(value: int) -> bool:
    return is_sequence(value) or tag_of(value) == MOVES


@helper
def type_of(value: int) -> int:
    """Its tag, with one for all tuples."""
    return TUPLE if tag_of(value) == MOVES else tag_of(value)


@helper
def new_view(home: int, tag: int, block: int, start: int, count: int) -> int:
    items = new_record(home, tag, SEQUENCE_WORDS)
    write(items, LENGTH, count)
    write(items, BLOCK, block)
    write(items, ACCESS, BORROWED if tag == LIST else OWN)
    write(items, START, start)
    write(items, LIMIT, NO_LIMIT)
    return items


@helper
def new_block(home: int, room: int) -> int:
    block = new_record(home, TUPLE, FIRST + room)
    for place in range(room):
        write(block, FIRST + place, 0)
    return block


@apart
def new_sequence(home: int, tag: int, room: int) -> int:
    """An empty one."""
    items = new_view(home, tag, new_block(home, room), FIRST, 0)
    write(items, ACCESS, OWN)
    return items


@inlined
def new_list(home: int, room: int) -> int:
    return new_sequence(home, LIST, min(whole_of(room), _MOST_ROOM_AHEAD))


@helper
def push(items: int, value: int) -> None:
    """Onto a new sequence that has room."""
    write(read(items, BLOCK), FIRST + read(items, LENGTH), value)
    write(items, LENGTH, read(items, LENGTH) + 1)


@inlined
def length(home: int, items: int) -> int:
    require(home, has_length(items), UNSUPPORTED)
    return small(count_of(items))


@helper
def place_in(home: int, items: int, index: int) -> int:
    require(home, has_items(items) and is_whole(index), UNSUPPORTED)
    require(home, tag_of(index) == WHOLE or tag_of(items) != ARRAY, UNSUPPORTED)  # a boolean is a mask there
    place = whole_of(index)
    place += count_of(items) if place < 0 else 0
    require(home, 0 <= place < count_of(items), NO_INDEX)
    return place


@inlined
def sliced(home: int, items: int, first: int, end: int) -> int:
    """`items[first:end]`."""
    require(home, has_items(items), UNSUPPORTED)
    start = _end_of_slice(home, first, 0, count_of(items))
    count = max(_end_of_slice(home, end, count_of(items), count_of(items)) - start, 0)
    if tag_of(items) == HISTORY or (tag_of(items) == LIST and read(items, ACCESS) == BORROWED):
        return new_view(home, LIST, read(items, BLOCK), read(items, START) + start, count)
    return _part(home, items, start, count, 1)


@apart
def stepped(home: int, items: int, first: int, end: int, step: int) -> int:
    """`items[first:end:step]`."""
    require(
        home,
        has_items(items) and is_whole(step) and whole_of(step) != 0 and tag_of(items) != ARRAY,
        UNSUPPORTED,
    )
    count = count_of(items)
    stride = whole_of(step)
    if stride > 0:
        start = _end_of_slice(home, first, 0, count)
        stop = _end_of_slice(home, end, count, count)
    else:
        start = _end_backwards(home, first, count - 1, count)
        stop = _end_backwards(home, end, -1, count)
    return _part(home, items, start, len(range(start, stop, stride)), stride)


@helper
def _end_of_slice(home: int, end: int, usual: int, count: int) -> int:
    if end == NONE:
        return usual
    require(home, is_whole(end), UNSUPPORTED)
    return max(whole_of(end) + count, 0) if whole_of(end) < 0 else min(whole_of(end), count)


@helper
def _end_backwards(home: int, end: int, usual: int, count: int) -> int:
    if end == NONE:
        return usual
    require(home, is_whole(end), UNSUPPORTED)
    return max(whole_of(end) + count, -1) if whole_of(end) < 0 else min(whole_of(end), count - 1)


@apart
def _part(home: int, items: int, start: int, count: int, stride: int) -> int:
    tag = LIST if tag_of(items) == HISTORY else tag_of(items)
    require(home, tag != DEQUE and (tag != ARRAY or count > 0), UNSUPPORTED)
    if stride == 1 and tag in (TEXT, ARRAY):
        part = new_view(home, tag, read(items, BLOCK), read(items, START) + start, count)
        write(part, ACCESS, read(items, ACCESS))
        return part
    part = new_sequence(home, TUPLE if tag == MOVES else tag, count)
    for place in range(count):
        push(part, at(items, start + place * stride))
    return as_tuple(home, part) if tag_of(part) == TUPLE else part


@apart
def as_tuple(home: int, items: int) -> int:
    """Of a sequence that nothing else refers to."""
    moves = as_moves(home, items)
    return tagged(TUPLE, items & PAYLOAD) if moves == NONE else moves


@inlined
def as_moves(home: int, items: int) -> int:
    """The tuple of a short list or history of Actions, which needs no memory, and otherwise None."""
    if tag_of(items) == MOVES:
        return items
    if not is_sequence(items) or tag_of(items) == TEXT or read(items, LENGTH) > MOST_MOVES:
        return NONE
    count = read(items, LENGTH)
    block = read(items, BLOCK)
    start = read(items, START)
    bits = 0
    for place in range(count):
        if tag_of(read(block, start + place)) != MOVE:
            return NONE
        bits |= (read(block, start + place) & 1) << place
    return tagged(MOVES, count << MOST_MOVES | bits)


@helper
def _are_rows_alike(first: int, second: int) -> bool:
    if tag_of(first) != ARRAY or tag_of(second) != ARRAY or count_of(first) != count_of(second):
        return False
    one = at(first, 0)
    other = at(second, 0)
    return is_number(one) and (is_real(other) if is_real(one) else tag_of(one) == tag_of(other))


@apart
def as_array(home: int, items: int) -> int:
    """Of a list that nothing else refers to, of numbers or of arrays. One float makes all numbers floats.

    No array is empty, and the rows of one have equal lengths and dtypes.
    """
    require(home, count_of(items) > 0, UNSUPPORTED)
    first = at(items, 0)
    any_real = any_whole = False
    for place in range(count_of(items)):
        item = at(items, place)
        require(home, is_number(item) if is_number(first) else _are_rows_alike(first, item), UNSUPPORTED)
        any_real |= is_real(item)
        any_whole |= tag_of(item) == WHOLE
    if any_real or any_whole:
        for place in range(count_of(items)):
            item = at(items, place)
            widened = real(real_of(item)) if any_real else small(whole_of(item))
            write(read(items, BLOCK), read(items, START) + place, widened)
    return tagged(ARRAY, items & PAYLOAD)


@apart
def joined(home: int, first: int, second: int, times: int) -> int:
    """`first` so many times, and then `second` unless it is None."""
    tag = type_of(first)
    require(home, tag in (TUPLE, TEXT, LIST) and (second == NONE or tag == type_of(second)), UNSUPPORTED)
    require(home, times < 2**20, UNSUPPORTED)
    more = 0 if second == NONE else count_of(second)
    result = new_sequence(home, tag, max(times, 0) * count_of(first) + more)
    for _ in range(times):
        for place in range(count_of(first)):
            push(result, at(first, place))
    for place in range(more):
        push(result, at(second, place))
    return as_tuple(home, result) if tag == TUPLE else result


@apart
def make_room(home: int, items: int, more: int) -> int:
    """Make a list or a deque ready to change, and to grow by so many items."""
    require(home, tag_of(items) == LIST or tag_of(items) == DEQUE, UNSUPPORTED)
    require(home, read(items, ACCESS) != FROZEN, SHARED)
    count = read(items, LENGTH)
    if read(items, ACCESS) == BORROWED or read(items, START) + count + more > read(read(items, BLOCK), SIZE):
        block = new_block(home, 2 * count + more + 2)
        for place in range(count):
            write(block, FIRST + place, at(items, place))
        store(home, items, BLOCK, block)
        write(items, START, FIRST)
        write(items, ACCESS, OWN)
    return NONE


@inlined
def append(home: int, items: int, value: int) -> int:
    is_ready = tag_of(items) == LIST and read(items, ACCESS) == OWN
    if not is_ready or read(items, START) + read(items, LENGTH) >= read(read(items, BLOCK), SIZE):
        return insert(home, items, small(NO_LIMIT), value)
    store(home, read(items, BLOCK), read(items, START) + read(items, LENGTH), value)
    write(items, LENGTH, read(items, LENGTH) + 1)
    return NONE


@apart
def insert(home: int, items: int, index: int, value: int) -> int:
    """A full deque loses the item at its other end."""
    make_room(home, items, 1)
    count = read(items, LENGTH)
    block = read(items, BLOCK)
    start = read(items, START)
    place = _end_of_slice(home, index, count, count)
    for later in range(start + count, start + place, -1):
        write(block, later, read(block, later - 1))
    store(home, block, start + place, value)
    write(items, LENGTH, count + 1)
    _count_change(items)
    if count == read(items, LIMIT):
        pop(home, items, small(0 if place == count else -1))
    return NONE


@helper
def _count_change(items: int) -> None:
    if tag_of(items) == DEQUE:
        write(items, VERSION, read(items, VERSION) + 1)


@apart
def pop(home: int, items: int, index: int) -> int:
    make_room(home, items, 0)
    place = place_in(home, items, index)
    count = read(items, LENGTH)
    block = read(items, BLOCK)
    start = read(items, START)
    value = at(items, place)
    if place == 0:
        write(items, START, start + 1)
    else:
        for later in range(start + place, start + count - 1):
            write(block, later, read(block, later + 1))
    write(items, LENGTH, count - 1)
    _count_change(items)
    return value


@apart
def replace(home: int, items: int, index: int, value: int) -> int:
    """`items[index] = value`. An array keeps the type of its entries."""
    if tag_of(items) != ARRAY:
        make_room(home, items, 0)
    place = place_in(home, items, index)
    if tag_of(items) == ARRAY:
        old = at(items, place)
        require(home, read(items, ACCESS) != FROZEN, SHARED)
        fits = (
            is_real(old) or tag_of(old) == tag_of(value) or (tag_of(old) == WHOLE and tag_of(value) == FLAG)
        )
        require(home, is_number(old) and is_number(value) and fits, UNSUPPORTED)
        value = real(real_of(value)) if is_real(old) else old & ~PAYLOAD | value & PAYLOAD
    store(home, read(items, BLOCK), read(items, START) + place, value)
    return NONE


@apart
def as_deque(home: int, items: int, limit: int) -> int:
    """Of an empty list that nothing else refers to."""
    require(home, limit == NONE or (is_whole(limit) and whole_of(limit) >= 0), UNSUPPORTED)
    deque = new_record(home, DEQUE, DEQUE_WORDS)
    for field in range(1, DEQUE_WORDS):
        write(deque, field, read(items, field) if field < SEQUENCE_WORDS else 0)
    write(deque, LIMIT, NO_LIMIT if limit == NONE else whole_of(limit))
    return deque
