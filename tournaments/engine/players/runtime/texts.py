"""Making texts. A letter is held as a whole number."""

from .....core.jit import helper
from . import sequences
from .operations import UNSUPPORTED, apart, require
from .values import (
    TEXT,
    WHOLE,
    small,
    tag_of,
    whole_of,
)

_ZERO, _MINUS, _POINT = map(ord, "0-.")


@apart
def plain_text(home: int, value: int) -> int:
    """`str` of a text or a whole number."""
    return value if tag_of(value) == TEXT else decimal_text(home, value, small(0))


@apart
def decimal_text(home: int, scaled: int, decimals: int) -> int:
    """Of a whole number, with a point before its last so many digits."""
    require(home, tag_of(scaled) == WHOLE, UNSUPPORTED)
    number = whole_of(scaled)
    after = whole_of(decimals)
    digits = 1
    unit = 1
    while digits <= after or abs(number) >= 10 * unit:
        digits += 1
        unit *= 10
    text = sequences.new_sequence(home, TEXT, digits + 2)
    if number < 0:
        sequences.push(text, small(_MINUS))
    for left in range(digits, 0, -1):
        if left == after:
            sequences.push(text, small(_POINT))
        sequences.push(text, small(_ZERO + abs(number) // unit % 10))
        unit //= 10
    return text


@apart
def joined_texts(home: int, separator: int, parts: int) -> int:
    require(home, tag_of(separator) == TEXT and sequences.has_items(parts), UNSUPPORTED)
    size = 0
    for place in range(sequences.count_of(parts)):
        require(home, tag_of(sequences.at(parts, place)) == TEXT, UNSUPPORTED)
        size += sequences.count_of(sequences.at(parts, place)) + sequences.count_of(separator)
    text = sequences.new_sequence(home, TEXT, size)
    for place in range(sequences.count_of(parts)):
        if place:
            _push_letters(text, separator)
        _push_letters(text, sequences.at(parts, place))
    return text


@helper
def _push_letters(text: int, part: int) -> None:
    for letter in range(sequences.count_of(part)):
        sequences.push(text, sequences.at(part, letter))
