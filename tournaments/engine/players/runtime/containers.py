"""What Python does alike for sequences, dicts and objects: items, membership, iteration and attributes."""

from .....core.jit import helper
from . import dicts, sequences
from .comparing import equal
from .operations import (
    NO_ATTRIBUTE,
    NO_VALUE,
    SHARED,
    UNSUPPORTED,
    apart,
    inlined,
    is_likely,
    require,
    require_python_numbers,
    store,
)
from .sequences import at, count_of, has_items, place_in, type_of
from .values import (
    ACCESS,
    ARRAY,
    BLOCK,
    CLASS,
    DEQUE,
    DICT,
    FALSE,
    FLAG,
    FROZEN,
    LENGTH,
    LIMIT,
    LIST,
    MOVE,
    NONE,
    OBJECT,
    OPAQUE,
    OWN,
    SIZE,
    SLOTS,
    START,
    TEXT,
    TUPLE,
    UNSET,
    VALUE,
    VERSION,
    is_real,
    is_sequence,
    is_table,
    is_whole,
    read,
    small,
    tag_of,
    whole_of,
    write,
)

REAL = 0  # as a type, beside the tags
ITERATOR, RANGE = 1, 2  # likewise; the translator knows these
NO_CLASS = -1
_STRETCH = 256  # moves that are counted without a test for enough, so that the loop vectorises


@inlined
def item(home: int, container: int, key: int) -> int:
    if is_likely(has_items(container) and tag_of(container) != TEXT and is_whole(key)):
        return at(container, place_in(home, container, key))
    if tag_of(container) != DICT:
        return _other_item(home, container, key)
    entry = dicts.find_at_once(container, key)
    if entry == dicts.ABSENT:
        return dicts.look_up(home, container, key)
    return read(read(container, BLOCK), entry + VALUE)


@apart
def _other_item(home: int, container: int, key: int) -> int:
    if tag_of(container) == TEXT:
        return sequences.new_view(
            home, TEXT, read(container, BLOCK), read(container, START) + place_in(home, container, key), 1
        )
    return item(home, _row_of(home, container, key), at(key, count_of(key) - 1))


@inlined
def check_index(home: int, container: int, key: int) -> int:
    """numpy's booleans are no indices."""
    require_python_numbers(home, tag_of(key) != FLAG or tag_of(container) == DICT)
    return NONE


@helper
def _row_of(home: int, array: int, indices: int) -> int:
    """What all but the last index pick from an array."""
    require(home, tag_of(array) == ARRAY and tag_of(indices) == TUPLE, UNSUPPORTED)
    for place in range(count_of(indices) - 1):
        array = at(array, place_in(home, array, at(indices, place)))
    require(home, tag_of(array) == ARRAY, UNSUPPORTED)
    return array


@apart
def set_item(home: int, container: int, key: int, value: int) -> int:
    if tag_of(container) == DICT:
        return dicts.enter(home, container, key, value)
    if tag_of(key) == TUPLE:
        return sequences.replace(home, _row_of(home, container, key), at(key, count_of(key) - 1), value)
    return sequences.replace(home, container, key, value)


@inlined
def for_loop(home: int, container: int) -> int:
    """A record with its items one after another, so that a loop need not ask what it goes through."""
    if is_sequence(container) and tag_of(container) != TEXT and tag_of(container) != DEQUE:
        return container
    items = listed(home, container)
    if _has_version(container):
        write(items, LIMIT, read(container, VERSION))  # nothing is ever added to this copy
    return items


@helper
def _has_version(container: int) -> bool:
    return is_table(container) or tag_of(container) == DEQUE


@inlined
def length_in_loop(home: int, items: int, container: int) -> int:
    """Python raises if a dict, a set or a deque gains or loses an item meanwhile."""
    if items != container and _has_version(container):
        require(home, read(container, VERSION) == read(items, LIMIT), UNSUPPORTED)
    return small(read(items, LENGTH))


@inlined
def item_in_loop(home: int, items: int, place: int) -> int:
    return read(read(items, BLOCK), read(items, START) + whole_of(place))


@apart
def listed(home: int, container: int) -> int:
    count = whole_of(sequences.length(home, container))
    items = sequences.new_sequence(home, LIST, count)
    for place in range(count):
        if is_table(container):
            sequences.push(items, dicts.key_at(home, container, place))
        else:
            sequences.push(items, item(home, container, small(place)))
    return items


@inlined
def unpackable(home: int, items: int, count: int) -> int:
    require(home, has_items(items), UNSUPPORTED)
    require(home, count_of(items) == whole_of(count), NO_VALUE)
    return NONE


@apart
def contains(home: int, container: int, value: int) -> int:
    if is_table(container):
        return FALSE | dicts.has_key(home, container, value)
    return FALSE | (whole_of(occurrences(home, container, value, small(1))) > 0)


@apart
def occurrences(home: int, items: int, value: int, enough: int) -> int:
    """As `items.count(value)`, but it may stop at `enough`."""
    require(home, has_items(items), UNSUPPORTED)
    count = count_of(items)
    found = 0
    if tag_of(items) == TEXT:
        require(home, tag_of(value) == TEXT and count_of(value) > 0, UNSUPPORTED)
        start = 0
        while start + count_of(value) <= count:
            matched = 0
            while matched < count_of(value) and at(items, start + matched) == at(value, matched):
                matched += 1
            found += matched == count_of(value)
            start += matched if matched == count_of(value) else 1
    elif tag_of(value) == MOVE and is_sequence(items):
        block = read(items, BLOCK)
        first = read(items, START)
        for stretch in range(first, first + count, _STRETCH):
            for place in range(stretch, min(stretch + _STRETCH, first + count)):
                found += read(block, place) == value
            if found >= whole_of(enough):
                break
    else:
        for place in range(count):
            found += equal(home, at(items, place), value) & 1
            if found >= whole_of(enough):
                break
    return small(found)


@inlined
def kind_of(home: int, value: int) -> int:
    return small(REAL if is_real(value) else type_of(value))


@inlined
def class_of(home: int, value: int) -> int:
    """The number of an object's class."""
    return read(value, CLASS) if tag_of(value) == OBJECT else NO_CLASS


@inlined
def attribute(home: int, owner: int, slot: int) -> int:
    value = peek(home, owner, slot)
    require(home, value != UNSET, NO_ATTRIBUTE)
    return value


@inlined
def peek(home: int, owner: int, slot: int) -> int:
    """UNSET if the object has no such attribute."""
    require(home, tag_of(owner) == OBJECT, UNSUPPORTED)
    value = read(owner, SLOTS + slot)
    require(home, value != OPAQUE, UNSUPPORTED)
    return value


@inlined
def set_attribute(home: int, owner: int, slot: int, value: int) -> int:
    require(home, tag_of(owner) == OBJECT, UNSUPPORTED)
    require(home, read(owner, ACCESS) == OWN, SHARED)
    store(home, owner, SLOTS + slot, value)
    return NONE


@inlined
def in_place(home: int, old: int, new: int) -> int:
    """What `old += x` and the like leave, given `old + x`: a list or an array changes for all who refer to it."""
    if tag_of(old) == LIST or tag_of(old) == ARRAY:
        return _refilled(home, old, new)
    return new


@apart
def _refilled(home: int, old: int, new: int) -> int:
    require(home, read(old, ACCESS) != FROZEN, SHARED)
    require(home, tag_of(old) == tag_of(new), UNSUPPORTED)
    if tag_of(old) == LIST:
        for field in range(1, read(old, SIZE)):
            store(home, old, field, read(new, field))
        return old
    require(home, count_of(old) == count_of(new), UNSUPPORTED)
    for place in range(count_of(old)):
        if tag_of(at(old, place)) == ARRAY:
            _refilled(home, at(old, place), at(new, place))
        else:
            sequences.replace(home, old, small(place), at(new, place))
    return old
