"""Dicts and sets. Entries keep the order in which they came, as in Python."""

from .....core.jit import helper
from .comparing import equal
from .operations import NO_KEY, SHARED, UNSUPPORTED, apart, new_record, require, store
from .sequences import NO_LIMIT, at, count_of, new_block
from .values import (
    ACCESS,
    ARRAY,
    BLOCK,
    CODE,
    DEFAULT,
    DEQUE,
    DICT,
    DICT_WORDS,
    ENTRY_WORDS,
    FALSE,
    FIRST,
    FROZEN,
    HAS_EQUALITY,
    INDEX,
    KEY,
    KIND,
    LARGEST,
    LENGTH,
    LIMIT,
    LIST,
    NONE,
    OBJECT,
    OWN,
    PLAIN,
    SIZE,
    START,
    TEXT,
    TUPLE,
    UNORDERED,
    VALUE,
    VERSION,
    is_counter,
    is_number,
    is_record,
    is_table,
    read,
    real_of,
    small,
    tag_of,
    write,
)

FEW_ENTRIES = 8  # are searched one by one
LEAST_ROOM = 4
ABSENT = -1


@apart
def new_table(home: int, tag: int, kind: int, default: int) -> int:
    table = new_record(home, tag, DICT_WORDS)
    write(table, LENGTH, 0)
    write(table, ACCESS, OWN)
    write(table, INDEX, 0)
    write(table, KIND, kind)
    write(table, VERSION, 0)
    write(table, DEFAULT, default)
    write(table, BLOCK, new_block(home, ENTRY_WORDS * LEAST_ROOM))
    return table


@helper
def code_of(home: int, key: int) -> int:
    """The same for equal keys, such as 1, 1.0 and True. Unless a key has a record, it is the same for no others."""
    if tag_of(key) == TEXT and read(key, LIMIT) != NO_LIMIT:
        return read(key, LIMIT)
    if is_record(key):
        return _code_of_record(home, key)
    if is_number(key) and abs(real_of(key)) <= LARGEST and real_of(key) == int(real_of(key)):
        return small(int(real_of(key)))
    require(home, not is_number(key) or real_of(key) == real_of(key), UNSUPPORTED)  # NaNs differ by identity
    return key


@apart
def _code_of_record(home: int, key: int) -> int:
    if tag_of(key) == OBJECT:
        never_moves = read(key, ACCESS) == FROZEN
        require(home, never_moves and not read(key, HAS_EQUALITY), UNSUPPORTED)
        return key
    require(home, tag_of(key) in (TUPLE, TEXT), UNSUPPORTED)
    code = 1
    for place in range(count_of(key)):
        code = code * 1_000_003 + (at(key, place) if tag_of(key) == TEXT else code_of(home, at(key, place)))
    if tag_of(key) == TEXT:
        write(key, LIMIT, code & LARGEST)  # a text has no other use for that word
    return code & LARGEST


@helper
def _end_of_entries(table: int) -> int:
    """The word of its block at which another would start."""
    return FIRST + ENTRY_WORDS * read(table, LENGTH)


@helper
def _slot_in(index: int, number: int) -> int:
    """The number modulo that of the slots, which is a power of two."""
    slots = read(index, SIZE) - FIRST
    return number & (slots - 1)


@helper
def _first_slot(index: int, code: int) -> int:
    mixed = (code ^ code >> 32) * 0x2545F4914F6CDD1D
    return _slot_in(index, mixed >> 32)


@helper
def find_at_once(table: int, key: int) -> int:
    """Among the first few entries, for which there is always room, and with no branch to mispredict."""
    block = read(table, BLOCK)
    found = ABSENT
    for entry in range(FIRST, ENTRY_WORDS * LEAST_ROOM, ENTRY_WORDS):
        found = entry if read(block, entry + KEY) == key else found
    return found if found < _end_of_entries(table) else ABSENT


@helper
def find(home: int, table: int, key: int) -> int:
    """The word of the block at which the key's entry starts, or ABSENT."""
    code = code_of(home, key)
    block = read(table, BLOCK)
    index = read(table, INDEX)
    entry = find_at_once(table, key)
    if entry != ABSENT:
        return entry
    if not index:
        for entry in range(FIRST, _end_of_entries(table), ENTRY_WORDS):
            if _holds(home, block, entry, code, key):
                return entry
        return ABSENT
    slot = _first_slot(index, code)
    while read(index, FIRST + slot):
        if _holds(home, block, read(index, FIRST + slot), code, key):
            return read(index, FIRST + slot)
        slot = _slot_in(index, slot + 1)
    return ABSENT


@helper
def _holds(home: int, block: int, entry: int, code: int, key: int) -> bool:
    if read(block, entry + CODE) != code:
        return False
    held = read(block, entry + KEY)
    return held == key or not is_record(key) or equal(home, held, key) != FALSE


@apart
def is_plain_dict(home: int, table: int) -> int:
    return FALSE | (tag_of(table) == DICT and not is_counter(table))


@apart
def is_counter_dict(home: int, table: int) -> int:
    return FALSE | (tag_of(table) == DICT and is_counter(table))


@apart
def has_key(home: int, table: int, key: int) -> int:
    return int(find(home, table, key) != ABSENT)


@apart
def look_up(home: int, table: int, key: int) -> int:
    entry = find(home, table, key)
    if entry != ABSENT:
        return read(read(table, BLOCK), entry + VALUE)
    require(home, read(table, KIND) != PLAIN, NO_KEY)
    if is_counter(table):
        return small(0)
    value = copied(home, read(table, DEFAULT), 1)
    enter(home, table, key, value)
    return value


@apart
def enter(home: int, table: int, key: int, value: int) -> int:
    require(home, is_table(table), UNSUPPORTED)
    require(home, read(table, ACCESS) != FROZEN, SHARED)
    count = read(table, LENGTH)
    block = read(table, BLOCK)
    entry = find(home, table, key)
    if entry != ABSENT:
        store(home, block, entry + VALUE, value)
        return NONE
    entry = _end_of_entries(table)
    if entry == read(block, SIZE):
        old = block
        block = new_block(home, ENTRY_WORDS * 2 * count)
        for field in range(FIRST, entry):
            write(block, field, read(old, field))
        store(home, table, BLOCK, block)
        if 2 * count > FEW_ENTRIES:
            store(home, table, INDEX, new_block(home, 4 * count))
            reindex(home, table)
    write(block, entry + CODE, code_of(home, key))
    store(home, block, entry + KEY, key)
    store(home, block, entry + VALUE, value)
    write(table, LENGTH, count + 1)
    write(table, VERSION, read(table, VERSION) + 1)
    _add_to_index(table, entry)
    return NONE


@helper
def _add_to_index(table: int, entry: int) -> None:
    index = read(table, INDEX)
    if index:
        slot = _first_slot(index, read(read(table, BLOCK), entry + CODE))
        while read(index, FIRST + slot):
            slot = _slot_in(index, slot + 1)
        write(index, FIRST + slot, entry)


@apart
def reindex(home: int, table: int) -> int:
    """Work out all codes and the index anew. The room for entries, and so that of the index, is a power of two."""
    block = read(table, BLOCK)
    index = read(table, INDEX)
    if index:
        for slot in range(FIRST, read(index, SIZE)):
            write(index, slot, 0)
    for entry in range(FIRST, _end_of_entries(table), ENTRY_WORDS):
        write(block, entry + CODE, code_of(home, read(block, entry + KEY)))
        _add_to_index(table, entry)
    return NONE


@apart
def remove(home: int, table: int, key: int) -> int:
    """Returns the key's value."""
    require(home, read(table, ACCESS) != FROZEN, SHARED)
    block = read(table, BLOCK)
    entry = find(home, table, key)
    require(home, entry != ABSENT or not is_counter(table), UNSUPPORTED)
    require(home, entry != ABSENT, NO_KEY)
    value = read(block, entry + VALUE)
    write(table, LENGTH, read(table, LENGTH) - 1)
    write(table, VERSION, read(table, VERSION) + 1)
    for field in range(entry, _end_of_entries(table)):
        write(block, field, read(block, field + ENTRY_WORDS))
    reindex(home, table)
    return value


@helper
def key_at(home: int, table: int, place: int) -> int:
    """The order of a set depends on Python's hashes."""
    is_ordered = tag_of(table) == DICT and read(table, KIND) != UNORDERED
    require(home, is_ordered or read(table, LENGTH) == 1, UNSUPPORTED)
    return read(read(table, BLOCK), FIRST + ENTRY_WORDS * place + KEY)


@apart
def copied(home: int, value: int, is_deep: int) -> int:
    """A list, an array, a dict or a set anew, and anything else as it is."""
    is_list = tag_of(value) in (LIST, ARRAY, DEQUE)
    if not (is_list or is_table(value)):
        return value
    copy = new_record(home, tag_of(value), read(value, SIZE))
    for field in range(1, read(value, SIZE)):
        write(copy, field, read(value, field))
    write(copy, ACCESS, OWN)
    old = read(value, BLOCK)
    first = read(value, START) if is_list else FIRST
    size = read(value, LENGTH) if is_list else read(old, SIZE) - FIRST
    block = new_block(home, size)
    write(copy, BLOCK, block)
    for place in range(size):
        item = read(old, first + place)
        write(
            block, FIRST + place, copied(home, item, is_deep) if is_deep or tag_of(value) == ARRAY else item
        )
    if is_list:
        write(copy, START, FIRST)
    elif read(value, INDEX):
        write(copy, INDEX, new_block(home, read(read(value, INDEX), SIZE) - FIRST))
        reindex(home, copy)
    return copy
