"""The little of numpy and scipy that Players use. An array of two dimensions is an array of its rows."""

from typing import Any

import numpy as np
import scipy.stats

from ..runtime import arithmetic, sequences
from ..runtime.containers import RANGE, REAL, kind_of
from ..runtime.values import ARRAY, DEQUE, FLAG, LIST, MOVE, TUPLE, WHOLE
from .registers import METHODS, STAND_INS, attribute, stands_for

_FEWEST_ADDED_IN_PAIRS = 8  # by numpy, which then rounds otherwise than a loop does
_erfc = arithmetic.OF_REALS["erfc"]


def _entry_by_entry(function: Any, keeps_integers: bool) -> Any:
    def apply(number: Any) -> Any:
        assert kind_of(number) != FLAG  # the result would have half precision
        return number if keeps_integers and kind_of(number) == WHOLE else function(number)

    def applied(given: Any) -> Any:
        return (
            sequences.as_array([apply(each) for each in given]) if kind_of(given) == ARRAY else apply(given)
        )

    return applied


_OF_REALS = {
    getattr(np, name): function for name, function in arithmetic.OF_REALS.items() if hasattr(np, name)
}
_OF_REALS |= {np.floor: arithmetic.floor, np.ceil: arithmetic.ceiling, np.abs: arithmetic.absolute}
STAND_INS.update(
    {theirs: _entry_by_entry(ours, theirs in (np.floor, np.ceil)) for theirs, ours in _OF_REALS.items()}
)


@stands_for(np.array)
def _array(given: Any) -> Any:
    assert kind_of(given) in (LIST, TUPLE, ARRAY, DEQUE, RANGE)
    return sequences.as_array(
        [_copy_row(each) if kind_of(each) in (LIST, TUPLE, ARRAY) else each for each in given]
    )


def _copy_row(row: Any) -> Any:
    assert not any(kind_of(each) == ARRAY for each in row)
    return sequences.as_array(list(row))


def _as_array(given: Any) -> Any:
    if kind_of(given) == RANGE:
        return _array(given)
    else:
        return given if kind_of(given) == ARRAY else _array(given)


def _register_reduction(function: Any, implementation: Any) -> None:
    """As a function, which converts its argument, and as a method of arrays alone."""

    def call_function(a: Any, *arguments: Any, **keywords: Any) -> Any:
        return implementation(_as_array(a), *arguments, **keywords)

    def call_method(a: Any, *arguments: Any, **keywords: Any) -> Any:
        assert kind_of(a) == ARRAY
        return implementation(a, *arguments, **keywords)

    STAND_INS[function] = call_function
    METHODS[function.__name__] = call_method


@stands_for(np.zeros)
def _zeros(shape: Any) -> Any:
    if kind_of(shape) == WHOLE:
        return sequences.as_array([0.0] * shape)
    rows, columns = shape
    return sequences.as_array([sequences.as_array([0.0] * columns) for _ in range(rows)])


@stands_for(np.vectorize)
def _vectorize(function: Any) -> Any:
    return lambda given: vectorised(function, given)


def vectorised(function: Any, given: Any) -> Any:
    """numpy tries the first entry, and gives all results the type of that one."""
    array = (
        given if kind_of(given) == LIST and all(kind_of(each) == MOVE for each in given) else _as_array(given)
    )
    assert len(array) > 0
    assert kind_of(array[0]) != ARRAY
    kind = kind_of(function(array[0]))
    assert kind in (REAL, WHOLE, FLAG)
    results = [function(each) for each in array]
    return sequences.as_array([_as_kind(each, kind) for each in results])


def _as_kind(number: Any, kind: Any) -> Any:
    if kind == REAL:
        return float(number)
    return int(number) if kind == WHOLE else bool(number)


def _entries(array: Any) -> Any:
    entries: Any = []
    for each in array:
        if kind_of(each) == ARRAY:
            entries.extend(each)
        else:
            entries.append(each)
    assert all(kind_of(each) != ARRAY and each == each for each in entries)
    return entries


def _total(entries: Any) -> Any:
    total = 0
    for each in entries:
        assert len(entries) < _FEWEST_ADDED_IN_PAIRS or each == int(each)
        total += each
    return total


def _sum(array: Any, axis: Any = None) -> Any:
    if axis is None:
        return _total(_entries(array))
    assert axis in (0, 1)
    assert kind_of(array[0]) == ARRAY
    lines = list(array) if axis else [[row[column] for row in array] for column in range(len(array[0]))]
    return sequences.as_array([_total(_entries(line)) for line in lines])


def _mean(array: Any) -> Any:
    entries = _entries(array)
    return _total(entries) / len(entries)


def _max(array: Any) -> Any:
    return max(_entries(array))


def _min(array: Any) -> Any:
    return min(_entries(array))


def _argmax(array: Any) -> Any:
    entries = _entries(array)
    return entries.index(max(entries))


def _argmin(array: Any) -> Any:
    entries = _entries(array)
    return entries.index(min(entries))


def _dot(first: Any, second: Any) -> Any:
    """Of a vector or a matrix, and a vector. The last digit may differ from numpy's, as it does by machine."""
    vector = _as_array(second)
    if kind_of(first[0]) == ARRAY:
        return sequences.as_array([arithmetic.inner_product(row, vector) for row in first])
    return arithmetic.inner_product(first, vector)


for _implementation in _sum, _mean, _max, _min, _argmax, _argmin, _dot:
    _register_reduction(getattr(np, _implementation.__name__.lstrip("_")), _implementation)


def multiply_matrices(first: Any, second: Any) -> Any:
    assert kind_of(first) == ARRAY or kind_of(second) == ARRAY
    return _dot(_as_array(first), second)


@stands_for(np.outer)
def _outer(first: Any, second: Any) -> Any:
    row = sequences.as_array(_entries(_as_array(second)))
    return sequences.as_array([each * row for each in _entries(_as_array(first))])


@stands_for(np.heaviside)
def _heaviside(number: Any, at_zero: Any) -> Any:
    assert kind_of(number) in (REAL, WHOLE)
    assert number == number
    return arithmetic.as_real(at_zero if number == 0 else number > 0)


@stands_for(np.clip)
def _clip(number: Any, low: Any, high: Any) -> Any:
    assert all(kind_of(each) in (REAL, WHOLE) and each == each for each in (number, low, high))
    clipped = min(max(number, low), high)
    return float(clipped) if REAL in (kind_of(number), kind_of(low), kind_of(high)) else clipped


@stands_for(scipy.stats.chisquare)
def _chisquare(counts: Any) -> Any:
    first, second = counts
    assert first + second > 0
    statistic = (first - second) ** 2 / (first + second)
    return statistic, _erfc((statistic / 2) ** 0.5)


@attribute
def pvalue(test: Any) -> Any:
    return test[1]
