"""Python's arithmetic. A whole number that outgrows 48 bits is a failure, never another number."""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from .....core.jit import helper, summing_kernel
from . import sequences
from .operations import (
    BY_ZERO,
    TOO_LARGE,
    UNSUPPORTED,
    apart,
    inlined,
    is_likely,
    require,
    require_python_numbers,
)
from .sequences import at, count_of, has_items, push
from .values import (
    ARRAY,
    BLOCK,
    FLAG,
    LARGEST,
    LENGTH,
    NONE,
    START,
    is_number,
    is_whole,
    read,
    real,
    real_of,
    small,
    tag_of,
    tagged,
    whole_of,
)

ADD, SUBTRACT, MULTIPLY, DIVIDE, POWER = range(5)
_SPLITTER = 2**27 + 1  # cuts a float into two halves of its digits


@helper
def _whole(home: int, number: int) -> int:
    require(home, whole_of(number) == number, TOO_LARGE)
    return small(number)


@inlined
def add(home: int, first: int, second: int) -> int:
    if is_likely(is_whole(first) and is_whole(second)):
        return _whole(home, whole_of(first) + whole_of(second))
    if is_number(first) and is_number(second):
        return real(real_of(first) + real_of(second))
    return _of_sequences(home, ADD, first, second)


@inlined
def tallied(home: int, tally: int, number: int) -> int:
    """A tally is a sum of whole numbers with no tag, which a loop can keep in a register."""
    return tally + whole_of(number)


@inlined
def of_tally(home: int, tally: int) -> int:
    return _whole(home, tally)


@inlined
def subtract(home: int, first: int, second: int) -> int:
    if is_likely(is_whole(first) and is_whole(second)):
        return _whole(home, whole_of(first) - whole_of(second))
    if is_number(first) and is_number(second):
        return real(real_of(first) - real_of(second))
    return _of_sequences(home, SUBTRACT, first, second)


@inlined
def multiply(home: int, first: int, second: int) -> int:
    if not (is_number(first) and is_number(second)):
        return _of_sequences(home, MULTIPLY, first, second)
    product = real_of(first) * real_of(second)
    if is_likely(is_whole(first) and is_whole(second)):
        require(home, abs(product) <= LARGEST, TOO_LARGE)
        return small(whole_of(first) * whole_of(second))
    return real(product)


@inlined
def divide(home: int, first: int, second: int) -> int:
    if not (is_number(first) and is_number(second)):
        return _of_sequences(home, DIVIDE, first, second)
    _check_divisor(home, second)
    return real(real_of(first) / real_of(second))


@apart
def floor_divide(home: int, first: int, second: int) -> int:
    _check_division(home, first, second)
    if is_likely(is_whole(first) and is_whole(second)):
        return _whole(home, whole_of(first) // whole_of(second))
    return real(real_of(first) // real_of(second))


@inlined
def remainder(home: int, first: int, second: int) -> int:
    if is_whole(first) and is_whole(second) and 0 <= whole_of(first) < 2**31 and 0 < whole_of(second) < 2**31:
        return small(np.int64(np.uint32(first) % np.uint32(second)))  # far quicker than with signs
    return _other_remainder(home, first, second)


@apart
def _other_remainder(home: int, first: int, second: int) -> int:
    _check_division(home, first, second)
    if is_likely(is_whole(first) and is_whole(second)):
        return small(whole_of(first) % whole_of(second))
    return real(real_of(first) % real_of(second))


@helper
def _check_division(home: int, first: int, second: int) -> None:
    require(home, is_number(first) and is_number(second), UNSUPPORTED)
    _check_divisor(home, second)


@helper
def _check_divisor(home: int, divisor: int) -> None:
    if not is_likely(real_of(divisor) != 0):
        require_python_numbers(home, False)  # numpy does not raise
        require(home, False, BY_ZERO)


@inlined
def check_operands(home: int, first: int, second: int) -> int:
    """Arithmetic on two booleans is logical, or an error, if one is numpy's."""
    require_python_numbers(home, tag_of(first) != FLAG or tag_of(second) != FLAG)
    return NONE


@apart
def power(home: int, base: int, exponent: int) -> int:
    if not (is_number(base) and is_number(exponent)):
        return _of_sequences(home, POWER, base, exponent)
    require_python_numbers(home, not (is_whole(base) and is_whole(exponent)) or whole_of(exponent) >= 0)
    result = math.pow(real_of(base), real_of(exponent))
    require(home, math.isfinite(result), TOO_LARGE)
    if is_whole(base) and is_whole(exponent) and whole_of(exponent) >= 0:
        require(home, abs(result) <= LARGEST, TOO_LARGE)
        return small(round(result))
    return real(result)


@apart
def _of_sequences(home: int, operation: int, first: int, second: int) -> int:
    if ARRAY in (tag_of(first), tag_of(second)):
        return _entry_by_entry(home, operation, first, second)
    if operation == ADD:
        require(home, has_items(first) and has_items(second), UNSUPPORTED)
        return sequences.joined(home, first, second, 1)
    items, times = (first, second) if has_items(first) else (second, first)
    require_python_numbers(home, tag_of(times) != FLAG)
    require(home, operation == MULTIPLY and has_items(items) and is_whole(times), UNSUPPORTED)
    return sequences.joined(home, items, NONE, whole_of(times))


@helper
def _entry_by_entry(home: int, operation: int, first: int, second: int) -> int:
    """For two arrays of one shape, or an array and a number."""
    count = count_of(first if tag_of(first) == ARRAY else second)
    for side in (first, second):
        require(home, is_number(side) or (tag_of(side) == ARRAY and count_of(side) == count), UNSUPPORTED)
    result = sequences.new_sequence(home, ARRAY, count)
    for place in range(count):
        one = at(first, place) if tag_of(first) == ARRAY else first
        other = at(second, place) if tag_of(second) == ARRAY else second
        are_arrays = tag_of(first) == tag_of(second)
        require(home, not (tag_of(one) == tag_of(other) == FLAG), UNSUPPORTED)  # numpy adds them as `or`
        require(home, not are_arrays or is_number(one) == is_number(other), UNSUPPORTED)
        require(home, operation != DIVIDE or not is_number(other) or real_of(other) != 0, UNSUPPORTED)
        if operation == POWER and second == small(2):  # numpy squares
            require(home, tag_of(one) != FLAG, UNSUPPORTED)
            push(
                result,
                _applied(home, MULTIPLY if is_number(one) else POWER, one, one if is_number(one) else second),
            )
        else:
            push(result, _applied(home, operation, one, other))
    return result


@apart
def _applied(home: int, operation: int, first: int, second: int) -> int:
    if operation == ADD:
        return add(home, first, second)
    if operation == SUBTRACT:
        return subtract(home, first, second)
    if operation == MULTIPLY:
        return multiply(home, first, second)
    return divide(home, first, second) if operation == DIVIDE else power(home, first, second)


@apart
def inner_product(home: int, first: int, second: int) -> int:
    require(home, tag_of(first) == ARRAY and tag_of(second) == ARRAY, UNSUPPORTED)
    require(home, tag_of(at(first, 0)) != FLAG or tag_of(at(second, 0)) != FLAG, UNSUPPORTED)
    require(home, count_of(first) == count_of(second), UNSUPPORTED)
    total, size, numbers, wholes = _products(first, second)
    require(home, numbers == count_of(first), UNSUPPORTED)
    require(home, wholes < numbers or size <= LARGEST, TOO_LARGE)
    return small(int(total)) if wholes == numbers else real(total)


@summing_kernel
def _products(first: int, second: int) -> tuple[float, float, int, int]:
    """Their sum and that of their sizes, and how many are of numbers and of whole numbers."""
    total = size = 0.0
    numbers = wholes = 0
    for place in range(read(first, LENGTH)):
        one = read(read(first, BLOCK), read(first, START) + place)
        other = read(read(second, BLOCK), read(second, START) + place)
        total += real_of(one) * real_of(other)
        size += abs(real_of(one) * real_of(other))
        numbers += is_number(one) & is_number(other)
        wholes += is_whole(one) & is_whole(other)
    return total, size, numbers, wholes


def _of_bits(operation: Callable[[int, int], int]) -> Any:
    def of_bits(home: int, first: int, second: int) -> int:
        require(home, is_whole(first) and is_whole(second), UNSUPPORTED)
        bits = operation(whole_of(first), whole_of(second))
        return tagged(FLAG, bits) if tag_of(first) == tag_of(second) == FLAG else small(bits)

    of_bits.__qualname__ = of_bits.__name__ = f"bits_{operation.__name__}"
    return inlined(of_bits)


both_bits, either_bits, differing_bits = map(_of_bits, (operator.and_, operator.or_, operator.xor))


@inlined
def in_range(home: int, start: int, step: int, place: int) -> int:
    """The item at a place of a range that has it."""
    return small(whole_of(start) + whole_of(step) * whole_of(place))


@inlined
def as_real(home: int, number: int) -> int:
    require(home, is_number(number), UNSUPPORTED)
    return real(real_of(number))


@inlined
def as_whole(home: int, number: int) -> int:
    require(home, is_number(number), UNSUPPORTED)
    require(home, abs(real_of(number)) <= LARGEST, TOO_LARGE)
    return small(int(real_of(number)))


@inlined
def absolute(home: int, number: int) -> int:
    require(home, is_number(number), UNSUPPORTED)
    require_python_numbers(home, tag_of(number) != FLAG)
    return _whole(home, abs(whole_of(number))) if is_whole(number) else real(abs(real_of(number)))


@inlined
def has_sign_bit(home: int, number: int) -> int:
    return tagged(FLAG, math.copysign(1.0, real_of(number)) < 0)


def _of_reals(function: Callable[[float], float]) -> Any:
    def of_reals(home: int, number: int) -> int:
        """Where the result is not finite, math raises and numpy warns."""
        require(home, is_number(number), UNSUPPORTED)
        result = function(real_of(number))
        require(home, math.isfinite(result), TOO_LARGE)
        return real(result)

    of_reals.__qualname__ = of_reals.__name__ = f"real_{function.__name__}"
    return inlined(of_reals)


_NAMES = "sqrt", "exp", "log", "log2", "log10", "sin", "cos", "tan", "tanh", "erf", "erfc"
OF_REALS = {name: _of_reals(getattr(math, name)) for name in _NAMES}
floor = _of_reals(np.floor)
ceiling = _of_reals(np.ceil)


@apart
def scaled_and_rounded(home: int, number: int, digits: int) -> int:
    """The whole number nearest to number x 10^digits, and the even one on a true tie."""
    require(home, is_number(number) and is_whole(digits) and 0 <= whole_of(digits) <= 7, UNSUPPORTED)
    require_python_numbers(home, tag_of(number) != FLAG)
    x = real_of(number)
    scale = 10.0 ** whole_of(digits)
    scaled = x * scale
    require(home, abs(scaled) <= LARGEST, TOO_LARGE)
    # What that product lost, by Dekker's splitting, decides a seeming tie.
    head = _SPLITTER * x - (_SPLITTER * x - x)
    lost = head * scale - scaled + (x - head) * scale
    if lost and scaled - np.floor(scaled) == 0.5:
        scaled += math.copysign(0.25, lost)
    return small(int(np.rint(scaled)))
