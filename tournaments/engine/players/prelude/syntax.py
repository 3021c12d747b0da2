"""The parts of Python's own syntax that are easier said in Python than in LLVM."""

from typing import Any

from ..runtime import arithmetic, containers, sequences, texts, values
from ..runtime.containers import REAL, kind_of
from ..runtime.operations import check_python_numbers
from .registers import MISSING


def negative(number: Any) -> Any:
    if kind_of(number) == values.ARRAY:
        assert kind_of(number[0]) in (REAL, values.WHOLE)
        return -1 * number
    check_python_numbers(kind_of(number) != values.FLAG)
    return -1.0 * number if kind_of(number) == REAL else 0 - number


def shifted_left(number: Any, places: Any) -> Any:
    assert places >= 0
    return (number | 0) * 2**places


def shifted_right(number: Any, places: Any) -> Any:
    assert places >= 0
    return (number | 0) // 2**places


def added_in_place(old: Any, other: Any) -> Any:
    if kind_of(old) == values.LIST or kind_of(old) == values.DEQUE:
        assert kind_of(other) != values.ARRAY
        old.extend(other)
        return old
    return containers.in_place(old, old + other)


def extend_in_place(old: Any, items: Any) -> Any:
    """For `+=` with an iterator or a range."""
    old.extend(items)
    return old


def tuple_of(items: Any) -> Any:
    moves = sequences.as_moves(items)
    return sequences.as_tuple(list(items)) if moves is None else moves


def gathered(items: Any, before: Any, after: Any) -> Any:
    """For `first, *rest, last = items`."""
    whole = list(items)
    assert len(whole) >= before + after
    return whole[:before] + [whole[before : len(whole) - after]] + whole[len(whole) - after :]  # noqa: RUF005


def is_sequence_of(subject: Any, count: Any) -> Any:
    """For a `case`."""
    return kind_of(subject) in (values.TUPLE, values.LIST, values.DEQUE) and len(subject) == count


def length_of_range(start: Any, stop: Any, step: Any) -> Any:
    assert kind_of(start) == kind_of(stop) == kind_of(step) == values.WHOLE
    assert step != 0
    length = stop - start if step == 1 else (stop - start + step - (1 if step > 0 else -1)) // step
    return length if length > 0 else 0


def contains_item(items: Any, sought: Any) -> Any:
    """For `in` on an iterator, which is consumed only up to the match."""
    return any(item == sought for item in items)


def check_integer(number: Any) -> Any:
    assert kind_of(number) == values.WHOLE
    return number


def is_instance(value: Any, tags: Any) -> Any:
    """numpy's floats are floats, but its integers and booleans are neither ints nor bools."""
    check_python_numbers(kind_of(value) not in (values.WHOLE, values.FLAG) or kind_of(value) not in tags)
    return kind_of(value) in tags


def first_of(items: Any, default: Any) -> Any:
    for item in items:
        return item
    if default is MISSING:
        raise StopIteration
    else:
        return default


def dict_of_pairs(pairs: Any) -> Any:
    result: Any = {}
    for key, value in pairs:
        result[key] = value
    return result


def fixed_point(number: Any, decimals: Any) -> Any:
    scaled = arithmetic.scaled_and_rounded(number, decimals)
    assert scaled or not arithmetic.has_sign_bit(number)  # Python would keep the minus sign
    return texts.decimal_text(scaled, decimals)
