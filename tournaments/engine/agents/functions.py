"""The allow-list of built-in functions, numpy functions and methods. Elementwise functions are in `kernels`.

An implementation takes the emitter, and then abstract values under the names of the original's parameters.
"""

import builtins
import functools
import itertools
import math
import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..diagnostics import CompilationError
from . import arrays, kernels, operators
from .emitter import Emitter
from .operators import Iterable, apply_operator, get_items, get_iterable, get_truth
from .values import (
    FLOAT_TYPES,
    NONE,
    NUMPY_TYPES,
    Array,
    Constant,
    Container,
    Number,
    Transient,
    Value,
    describe_value,
    get_types,
    is_atom,
    is_number,
)

FUNCTIONS: dict[Any, Callable[..., Value]] = {}
ARRAY_METHODS: dict[str, Callable[..., Value]] = {}
CONTAINER_METHODS: dict[str, Callable[..., Value]] = {}
STRING_METHODS = frozenset({"count", "index", "find", "startswith", "endswith", "lower", "upper", "replace"})
_MAX_ROUNDING_DIGITS = 15
_ZERO = Constant(0)
_ONE = Constant(1)


@dataclass(frozen=True, eq=False)
class Generated(Transient):
    """The items of a generator expression, each with the mask of the lanes that yield it."""

    items: tuple[tuple[Any, Value], ...]


def _register(*functions: Any, method: str | None = None) -> Callable[[Any], Any]:
    def register(implementation: Any) -> Any:
        FUNCTIONS.update(dict.fromkeys(functions, implementation))
        if method:
            ARRAY_METHODS[method] = implementation
        return implementation

    return register


def _get_constant(value: Any, name: str) -> Any:
    if isinstance(value, Container) and value.keys is None:
        return tuple(_get_constant(item, name) for item in value.items)
    if not isinstance(value, Constant):
        raise CompilationError(f"passes a value that varies as the argument {name}")
    return value.value


def _get_masked_items(emitter: Emitter, iterable: Any) -> tuple[tuple[Any, Value], ...]:
    if isinstance(iterable, Constant) and isinstance(iterable.value, Generated):
        return iterable.value.items
    return tuple((emitter.all_lanes, item) for item in get_items(emitter, iterable))


def _get_unmasked_items(emitter: Emitter, iterable: Any) -> tuple[Value, ...]:
    masked_items = _get_masked_items(emitter, iterable)
    if any(mask is not emitter.all_lanes for mask, _ in masked_items):
        raise CompilationError("collects items whose count varies")
    return tuple(item for _, item in masked_items)


@_register(len)
def _get_length(emitter: Emitter, value: Any, /) -> Value:
    if isinstance(value, Container):
        return Constant(len(value.keys or value.items))
    if is_atom(value):
        return operators.fold_constants(emitter, len, value)
    iterable = get_iterable(emitter, value)
    if iterable.is_single_use:
        emitter.raise_in_python("TypeError")
    return iterable.length


@_register(range)
def _create_range(emitter: Emitter, /, *bounds: Value) -> Value:
    return Constant(operators.create_range(emitter, *bounds))


@_register(enumerate)
def _enumerate(emitter: Emitter, iterable: Value, start: Value = _ZERO) -> Value:
    source = get_iterable(emitter, iterable)
    arrays.infer_results(emitter, operator.index, [start])
    first = apply_operator(emitter, int, start)

    def get_item(index: Value) -> Value:
        return Container((apply_operator(emitter, operator.add, first, index), source.get_item(index)))

    return Constant(Iterable(source.length, get_item))


@_register(zip)
def _zip(emitter: Emitter, first: Value, /, *others: Value, strict: Value = NONE) -> Value:
    sources = [get_iterable(emitter, iterable) for iterable in (first, *others)]
    lengths = Container(tuple(source.length for source in sources))
    length = FUNCTIONS[min](emitter, lengths)
    is_ragged = get_truth(
        emitter, apply_operator(emitter, operator.ne, length, FUNCTIONS[max](emitter, lengths))
    )
    emitter.require(
        emitter.invert(emitter.intersect(get_truth(emitter, strict), is_ragged)), "raises ValueError"
    )
    return Constant(
        Iterable(length, lambda index: Container(tuple(each.get_item(index) for each in sources)))
    )


@_register(reversed)
def _reverse(emitter: Emitter, sequence: Value, /) -> Value:
    last = apply_operator(emitter, operator.sub, _get_length(emitter, sequence), _ONE)
    source = get_iterable(emitter, sequence)
    return Constant(
        Iterable(
            source.length, lambda index: source.get_item(apply_operator(emitter, operator.sub, last, index))
        )
    )


@_register(tuple)
def _create_tuple(emitter: Emitter, iterable: Value, /) -> Value:
    return Container(_get_unmasked_items(emitter, iterable))


@_register(list)
def _create_list(emitter: Emitter, iterable: Value, /) -> Value:
    return Container(_get_unmasked_items(emitter, iterable), list)


@_register(str)
def _convert_to_string(emitter: Emitter, value: Value, /) -> Value:
    if not is_atom(value):
        raise CompilationError(f"converts {describe_value(value)} to a string")
    return operators.fold_constants(emitter, str, value)


@_register(any)
def _is_any_true(emitter: Emitter, iterable: Value, /) -> Value:
    truths = (
        emitter.intersect(mask, get_truth(emitter, item))
        for mask, item in _get_masked_items(emitter, iterable)
    )
    return emitter.to_boolean(functools.reduce(emitter.unite, truths, emitter.no_lanes))


@_register(all)
def _are_all_true(emitter: Emitter, iterable: Value, /) -> Value:
    truths = (
        emitter.unite(emitter.invert(mask), get_truth(emitter, item))
        for mask, item in _get_masked_items(emitter, iterable)
    )
    return emitter.to_boolean(functools.reduce(emitter.intersect, truths, emitter.all_lanes))


def _find_extreme(comparison: Any, emitter: Emitter, first: Value, /, *others: Value) -> Value:
    items = (first, *others) if others else _get_unmasked_items(emitter, first)
    if not items:
        emitter.raise_in_python("ValueError")
    best = items[0]
    for item in items[1:]:
        is_better = get_truth(emitter, apply_operator(emitter, comparison, item, best))
        best = operators.select_first(emitter, [is_better], [item], best)
    return best


FUNCTIONS[max] = functools.partial(_find_extreme, operator.gt)
FUNCTIONS[min] = functools.partial(_find_extreme, operator.lt)


@_register(sum)
def _compute_sum(emitter: Emitter, iterable: Value, /, start: Value = _ZERO) -> Value:
    """Python adds its own floats with Neumaier's compensation, from the first total that is a float.

    It adds plainly from a bool start, and from the first numpy scalar on. A guard then checks that both ways agree.
    """
    builder = emitter.builder
    total: Any = start
    compensation = None
    may_be_plain = is_number(start) and bool in get_types(start)
    are_all_integers = emitter.all_lanes
    for mask, item in _get_masked_items(emitter, iterable):
        with emitter.restrict_to(mask):
            following: Any = apply_operator(emitter, operator.add, total, item)
            if not is_number(following) or not is_number(item):
                raise CompilationError(f"sums {describe_value(item)}")
            may_be_plain |= bool(get_types(following) & NUMPY_TYPES)
            vectors = [emitter.get_vector(each) for each in (total, item, following)]
            is_integer = emitter.compare("==", vectors[0], emitter.call_intrinsic("floor", vectors[0]))
            are_all_integers = emitter.intersect(are_all_integers, is_integer)
            if float in get_types(total) and float in get_types(following):
                error = emitter.select(mask, _get_rounding_error(emitter, *vectors), emitter.splat(0))
                if get_types(total) - FLOAT_TYPES:
                    is_ambiguous = emitter.intersect(are_all_integers, emitter.compare("!=", error, 0))
                    emitter.require(emitter.invert(is_ambiguous), "sums numbers that may be ints or floats")
                compensation = error if compensation is None else builder.fadd(compensation, error)
        total = operators.select_first(emitter, [mask], [following], total)
    if compensation is None:
        return total
    vector = emitter.get_vector(total)
    if may_be_plain:
        emitter.require(
            emitter.compare("==", compensation, 0),
            "sums Python floats together with numpy scalars, or from a bool",
        )
    kernels.require_finite(emitter, compensation, "sums numbers that are not finite")
    return Number(builder.fadd(vector, compensation), get_types(total))


def _get_rounding_error(emitter: Emitter, first: Any, second: Any, total: Any) -> Any:
    is_larger = emitter.compare(">=", *(emitter.call_intrinsic("fabs", each) for each in (first, second)))
    larger, smaller = emitter.select(is_larger, first, second), emitter.select(is_larger, second, first)
    return emitter.builder.fadd(emitter.builder.fsub(larger, total), smaller)


def _round(function: Any, emitter: Emitter, number: Value, ndigits: Value = NONE) -> Value:
    digit_count = _get_constant(ndigits, "ndigits")
    if digit_count is None:
        return apply_operator(emitter, function, number)
    if type(digit_count) is not int or not 0 <= digit_count <= _MAX_ROUNDING_DIGITS:
        raise CompilationError(f"rounds to a number of digits outside 0 to {_MAX_ROUNDING_DIGITS}")

    def kernel(emitter: Emitter, types: kernels.Types, vector: Any, _digits: Any) -> Any:
        return kernels.round_to_digits(emitter, types, vector, digit_count)

    return arrays.apply_elementwise(emitter, function, number, ndigits, kernel=kernel)


FUNCTIONS[round] = functools.partial(_round, round)
_register(np.round, method="round")(lambda emitter, a, decimals=NONE: _round(np.round, emitter, a, decimals))


@_register(builtins.pow)
def _raise_to_power(emitter: Emitter, base: Value, exp: Value) -> Value:
    return apply_operator(emitter, operator.pow, base, exp)


@_register(divmod)
def _divide_with_remainder(emitter: Emitter, dividend: Value, divisor: Value, /) -> Value:
    functions = operator.floordiv, operator.mod
    return Container(tuple(apply_operator(emitter, function, dividend, divisor) for function in functions))


@_register(math.log)
def _compute_logarithm(emitter: Emitter, x: Value, base: Value | None = None, /) -> Value:
    logarithm = apply_operator(emitter, math.log, x)
    if base is None:
        return logarithm
    return apply_operator(emitter, operator.truediv, logarithm, apply_operator(emitter, math.log, base))


def _get_dtype(emitter: Emitter, dtype: Value) -> Any:
    name = _get_constant(dtype, "dtype")
    cls = None if name is None else emitter.evaluate(np.dtype, name).type
    if cls is not None and cls not in NUMPY_TYPES:
        raise CompilationError(f"makes an array of dtype {cls.__name__}")
    return cls


def _as_array(emitter: Emitter, value: Any) -> Array:
    if is_number(value):
        raise CompilationError("passes a number to a function of arrays")
    return value if isinstance(value, Array) else arrays.convert_array(emitter, value)


@_register(np.array, method="astype")
def _create_array(emitter: Emitter, source: Value, /, dtype: Value = NONE) -> Value:
    if isinstance(source, Array):
        arrays.check_row_major(source)
    return arrays.convert_array(emitter, source, _get_dtype(emitter, dtype))


ARRAY_METHODS["copy"] = lambda emitter, array: arrays.convert_array(emitter, array)
FUNCTIONS[np.copy] = lambda emitter, a: _create_array(emitter, a)
FUNCTIONS[np.asarray] = lambda emitter, a: _as_array(emitter, a)


@_register(np.full)
def _create_full(emitter: Emitter, shape: Value, fill_value: Value, dtype: Value = NONE) -> Value:
    dimensions = _get_constant(shape, "shape")
    cls = _get_dtype(emitter, dtype) or arrays.convert_array(emitter, Container((fill_value,))).dtype
    output = emitter.allocate_array(emitter.evaluate(np.broadcast_to, 0, dimensions).shape, cls)
    arrays.assign(emitter, output, fill_value)
    return output


def _register_constant_fill(value: float, function: Any, like_function: Any) -> None:
    def fill(emitter: Emitter, shape: Value, dtype: Value = NONE) -> Value:
        return _create_full(emitter, shape, Constant(value), dtype)

    def fill_like(emitter: Emitter, a: Value) -> Value:
        array = _as_array(emitter, a)
        arrays.check_row_major(array)
        return fill(emitter, Constant(array.layout.shape), Constant(array.dtype))

    FUNCTIONS.update({function: fill, like_function: fill_like})


_register_constant_fill(0.0, np.zeros, np.zeros_like)
_register_constant_fill(1.0, np.ones, np.ones_like)


def _register_constant_constructor(function: Any) -> None:
    def construct(emitter: Emitter, /, *arguments: Value) -> Value:
        data = emitter.evaluate(
            function, *(_get_constant(each, f"of {function.__name__}") for each in arguments)
        )
        return arrays.convert_array(emitter, emitter.add_constant_array(data))

    FUNCTIONS[function] = construct


for _function in np.arange, np.eye, np.linspace:
    _register_constant_constructor(_function)


def _reduce(function: Any, emitter: Emitter, a: Value, axis: Value = NONE) -> Value:
    index = _get_constant(axis, "axis")
    if isinstance(index, tuple):
        raise CompilationError("reduces along several axes")
    return arrays.reduce_array(emitter, function, _as_array(emitter, a), index)


for _function in arrays.REDUCTIONS:
    _register(_function, method=_function.__name__)(functools.partial(_reduce, _function))


FUNCTIONS.update({np.amax: FUNCTIONS[np.max], np.amin: FUNCTIONS[np.min]})


@_register(np.count_nonzero)
def _count_nonzero(emitter: Emitter, a: Value) -> Value:
    count: Any = _reduce(np.sum, emitter, apply_operator(emitter, operator.ne, _as_array(emitter, a), _ZERO))
    return Number(count.vector, frozenset({type(np.count_nonzero(np.ones(1)))}))


@_register(np.cumsum, method="cumsum")
def _compute_running_sums(emitter: Emitter, a: Value) -> Value:
    elements = arrays.load_elements(emitter, _as_array(emitter, a))
    first = apply_operator(emitter, operator.add, elements[0], _ZERO)  # which makes a boolean an integer
    add = functools.partial(apply_operator, emitter, operator.add)
    return arrays.convert_array(
        emitter, Container(tuple(itertools.accumulate(elements[1:], add, initial=first)))
    )


@_register(np.linalg.norm)
def _compute_norm(emitter: Emitter, x: Value) -> Value:
    vector = _flatten(emitter, arrays.convert_array(emitter, x, np.float64))
    return apply_operator(emitter, np.sqrt, arrays.multiply_matrices(emitter, vector, vector))


@_register(np.append)
def _append(emitter: Emitter, arr: Value, values: Value) -> Value:
    parts = (Container((part,)) if is_number(part) else part for part in (arr, values))
    return _concatenate(
        emitter, Container(tuple(_flatten(emitter, arrays.convert_array(emitter, part)) for part in parts))
    )


@_register(np.dot, np.matmul, method="dot")
def _compute_dot_product(emitter: Emitter, first: Value, second: Value, /) -> Value:
    return arrays.multiply_matrices(emitter, _as_array(emitter, first), _as_array(emitter, second))


@_register(np.outer)
def _compute_outer_product(emitter: Emitter, first: Value, second: Value, /) -> Value:
    column, row = (_flatten(emitter, arrays.convert_array(emitter, each)) for each in (first, second))
    return arrays.apply_elementwise(
        emitter, operator.mul, replace(column, layout=column.layout[:, None]), row
    )


@_register(np.ravel, method="ravel")
def _flatten(emitter: Emitter, a: Value) -> Array:
    return _reshape(emitter, a, Constant(-1))


ARRAY_METHODS["flatten"] = lambda emitter, array: _flatten(emitter, arrays.convert_array(emitter, array))


@_register(method="reshape")
def _reshape(emitter: Emitter, a: Value, /, *shape: Value) -> Array:
    array = _as_array(emitter, a)
    if not array.layout.flags.c_contiguous:
        raise CompilationError("reshapes an array that is not contiguous")
    layout = emitter.evaluate(array.layout.reshape, *(_get_constant(each, "shape") for each in shape))
    if not layout.ndim:
        raise CompilationError("makes an array of shape ()")
    return replace(array, layout=layout)


@_register(np.concatenate)
def _concatenate(emitter: Emitter, parts: Value, /) -> Value:
    sources = [_as_array(emitter, part) for part in get_items(emitter, parts)]
    template = emitter.evaluate(np.concatenate, [arrays.get_samples(source)[0] for source in sources])
    output = emitter.allocate_array(template.shape, template.dtype.type)
    start = 0
    for source in sources:
        arrays.check_row_major(source)
        arrays.assign(
            emitter, replace(output, layout=output.layout[start : start + len(source.layout)]), source
        )
        start += len(source.layout)
    return output


@_register(np.roll)
def _roll(emitter: Emitter, a: Value, shift: Value) -> Value:
    array = _as_array(emitter, a)
    if array.layout.ndim > 1 or not isinstance(shift, Constant) or type(shift.value) is not int:
        raise CompilationError("rolls an array of several dimensions, or by a shift that varies")
    parts = np.split(array.layout, [-shift.value % len(array.layout)])
    return _concatenate(
        emitter, Container(tuple(replace(array, layout=part) for part in parts[::-1] if part.size))
    )


@_register(method="fill")
def _fill_array(emitter: Emitter, array: Array, value: Value, /) -> Value:
    if not is_number(value):
        raise CompilationError(f"fills an array with {describe_value(value)}")
    emitter.mutation_count += 1
    arrays.assign(emitter, array, value)
    return NONE


ARRAY_METHODS["clip"] = lambda emitter, array, min, max: apply_operator(emitter, np.clip, array, min, max)


def _count_items(emitter: Emitter, sequence: Container, item: Value, /) -> Value:
    matches = operators.find_matches(emitter, sequence, item)
    return _compute_sum(emitter, Container(tuple(map(emitter.to_boolean, matches))))


def _find_index(emitter: Emitter, sequence: Container, item: Value, /) -> Value:
    matches = operators.find_matches(emitter, sequence, item)
    return operators.select_first(emitter, matches, list(map(Constant, range(len(matches)))), "ValueError")


def _get_or_default(emitter: Emitter, mapping: Container, key: Value, default: Value = NONE, /) -> Value:
    return operators.select_first(
        emitter, operators.find_matches(emitter, mapping, key), mapping.items, default
    )


CONTAINER_METHODS.update(count=_count_items, index=_find_index, get=_get_or_default)
