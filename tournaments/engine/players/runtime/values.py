"""Any value as one 64-bit number. A float is its own bits. All others hide among the NaNs: a tag, and 48 bits."""

from typing import Any

import numba
from llvmlite import ir

from .....core.jit import helper

# Held in the 48 bits: a whole number, True or False, an Action, a short tuple of Actions, or one of the SPECIAL.
WHOLE, FLAG, MOVE, MOVES, SPECIAL = range(-1, -6, -1)
# The rest hold the address of a record, whose first word is its size. These six are sequences.
TUPLE, TEXT, LIST, ARRAY, DEQUE, HISTORY = range(-6, -12, -1)
DICT, SET, OBJECT, GENERATOR = range(-12, -16, -1)

PAYLOAD_BITS = 48
PAYLOAD = 2**PAYLOAD_BITS - 1
LARGEST = PAYLOAD // 2
MOST_MOVES = 40  # every tuple of up to so many Actions is MOVES: its length, and below that a bit for each D
_NAN = 0x7FF8 << PAYLOAD_BITS

FALSE = FLAG << PAYLOAD_BITS  # so `FALSE | holds` is Python's True or False
C = MOVE << PAYLOAD_BITS
D = C | 1
# UNSET is the value of what has none yet, and OPAQUE of what has one that the runtime cannot hold.
NONE, UNSET, OPAQUE = (SPECIAL << PAYLOAD_BITS | number for number in range(3))

# The words of a sequence, a dict or a set. A BLOCK is the record that holds its items.
SIZE, LENGTH, BLOCK, ACCESS, START, LIMIT, SEQUENCE_WORDS = range(7)
FIRST = 1  # in a block, the word of its first item
OWN, BORROWED, FROZEN = range(
    3
)  # a borrowed block is copied before it is changed; an opponent is only borrowed

# A history is a sequence of its own moves, with a second block for the other's, and a count of each outcome.
# Its LIMIT is the room in its blocks.
COPLAYS = SEQUENCE_WORDS
OUTCOMES = COPLAYS + 1
# `coplays` and `state_distribution` are live views in Python, so they are 0 until read, and then kept up to date.
COPLAYS_VIEW, DISTRIBUTION_VIEW, HISTORY_WORDS = range(OUTCOMES + 4, OUTCOMES + 7)
# The block of a dict or a set holds a code, a key and a value for each entry, in order. A large one has an INDEX.
# The VERSION of a dict, a set or a deque counts its insertions and removals, which Python forbids during iteration.
INDEX, DEFAULT, KIND, VERSION, DICT_WORDS = range(START, START + 5)
DEQUE_WORDS = DICT_WORDS
CODE, KEY, VALUE, ENTRY_WORDS = range(4)
# Its KIND is that of a dict, a defaultdict, a Counter, or a Counter in unknown order.
PLAIN, FILLING, COUNTING, UNORDERED = range(4)
# Any other object has the number of its class, and a slot for each attribute that the code names.
CLASS = LENGTH
HAS_EQUALITY = BLOCK
SLOTS = ACCESS + 1

WORD = ir.IntType(64)


def address_in(builder: Any, record: Any, field: Any) -> Any:
    start = builder.inttoptr(builder.and_(record, WORD(PAYLOAD)), WORD.as_pointer())
    return builder.gep(start, [field], inbounds=True)


@numba.extending.intrinsic
def tag_of(_typing: Any, _value: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, operands: Any) -> Any:
        return builder.ashr(operands[0], WORD(PAYLOAD_BITS))

    return numba.int64(numba.int64), emit


@numba.extending.intrinsic
def tagged(_typing: Any, _tag: Any, _payload: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, operands: Any) -> Any:
        tag, payload = operands
        return builder.or_(builder.shl(tag, WORD(PAYLOAD_BITS)), payload)

    return numba.int64(numba.int64, numba.int64), emit


@numba.extending.intrinsic
def read(_typing: Any, _record: Any, _field: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, operands: Any) -> Any:
        return builder.load(address_in(builder, *operands))

    return numba.int64(numba.int64, numba.int64), emit


@numba.extending.intrinsic
def write(_typing: Any, _record: Any, _field: Any, _word: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, operands: Any) -> Any:
        builder.store(operands[2], address_in(builder, *operands[:2]))
        return context.get_dummy_value()

    return numba.none(numba.int64, numba.int64, numba.int64), emit


def _reinterpreting(source: Any, target: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, operands: Any) -> Any:
        return builder.bitcast(operands[0], context.get_value_type(target))

    def typed(_typing: Any, _value: Any) -> Any:
        return target(source), emit

    return numba.extending.intrinsic(typed)


_as_float = _reinterpreting(numba.int64, numba.float64)
_as_bits = _reinterpreting(numba.float64, numba.int64)


@helper
def is_real(value: int) -> bool:
    return not GENERATOR <= tag_of(value) <= WHOLE


@helper
def is_whole(value: int) -> bool:
    """True and False count, as they do in Python."""
    return FLAG <= tag_of(value) <= WHOLE


@helper
def is_number(value: int) -> bool:
    return not GENERATOR <= tag_of(value) <= MOVE


@helper
def is_record(value: int) -> bool:
    return GENERATOR <= tag_of(value) <= TUPLE


@helper
def is_sequence(value: int) -> bool:
    """With a record: MOVES has none."""
    return HISTORY <= tag_of(value) <= TUPLE


@helper
def is_table(value: int) -> bool:
    return SET <= tag_of(value) <= DICT


@helper
def is_counter(table: int) -> bool:
    return read(table, KIND) >= COUNTING


@helper
def has_length(value: int) -> bool:
    return SET <= tag_of(value) <= TUPLE or tag_of(value) == MOVES


@helper
def whole_of(value: int) -> int:
    """The payload, with its sign."""
    return value << (64 - PAYLOAD_BITS) >> (64 - PAYLOAD_BITS)


@helper
def real_of(value: int) -> float:
    """Of any number."""
    return float(whole_of(value)) if is_whole(value) else _as_float(value)


@helper
def small(number: int) -> int:
    """A whole number that is known to fit."""
    return tagged(WHOLE, number & PAYLOAD)


@helper
def real(number: float) -> int:
    return _as_bits(number) if number == number else _NAN  # any other NaN could pass for a tag
