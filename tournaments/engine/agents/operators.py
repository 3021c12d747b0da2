"""Python's operators on abstract values."""

import enum
import functools
import operator
import types
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..diagnostics import CompilationError
from . import arrays, kernels
from .emitter import Emitter
from .values import (
    FLOAT_TYPES,
    MAX_SEQUENCE_LENGTH,
    NONE,
    Array,
    Constant,
    Container,
    Number,
    Transient,
    Union,
    Value,
    describe_value,
    get_types,
    is_atom,
    is_number,
    lift,
)


@dataclass(frozen=True, eq=False)
class Iterable(Transient):
    """Anything to iterate over by position. An iterator, which Python can exhaust, `is_single_use`."""

    length: Value
    get_item: Callable[[Value], Value]
    is_single_use: bool = True


def fold_constants(emitter: Emitter, function: Callable[..., Any], *operands: Any) -> Value:
    result = emitter.evaluate(function, *(operand.value for operand in operands))
    return lift(result, _reject_array)


def _reject_array(_: Any) -> Array:
    raise CompilationError("makes an array from constants in an unsupported way")


def is_sequence(value: Any) -> bool:
    return isinstance(value, Container) and value.keys is None


def apply_operator(emitter: Emitter, function: Callable[..., Any], *operands: Value) -> Value:
    """Apply an operator, or a function in `KERNELS`."""
    return emitter.distribute(functools.partial(_apply_operator, emitter, function), *operands)


def _apply_operator(emitter: Emitter, function: Callable[..., Any], *operands: Any) -> Value:
    if all(map(is_atom, operands)):
        if (
            function in (operator.pow, operator.lshift)
            and is_number(operands[1])
            and operands[1].value > 10**4
        ):
            raise CompilationError("computes an integer of over 51 bits")
        return fold_constants(emitter, function, *operands)
    if not any(isinstance(operand, Array) for operand in operands):
        if function in (operator.eq, operator.ne) and not all(map(is_number, operands)):
            is_equal = compare_equal(emitter, *operands)
            return emitter.to_boolean(is_equal if function is operator.eq else emitter.invert(is_equal))
        if function in (operator.add, operator.mul) and any(map(is_sequence, operands)):
            return _combine_sequences(function, *operands)
    elif function is operator.matmul and all(isinstance(operand, Array) for operand in operands):
        return arrays.multiply_matrices(emitter, *operands)
    elif function is operator.pow and isinstance(operands[1], Constant) and operands[1].value == 2:
        return arrays.apply_elementwise(emitter, function, *operands, kernel=kernels.square)
    return arrays.apply_elementwise(emitter, function, *operands)


def apply_in_place(
    emitter: Emitter, function: Any, in_place_function: Any, target: Any, operand: Any
) -> Value:
    if isinstance(target, Container) and not issubclass(target.cls, tuple):
        raise CompilationError(f"changes a {target.cls.__name__}, where an array would compile")
    result = _apply_operator(emitter, function, target, operand)
    if not isinstance(target, Array):
        return result
    arrays.infer_results(emitter, in_place_function, (target, operand))  # which applies numpy's casting rule
    emitter.mutation_count += 1
    arrays.assign(emitter, target, result)
    return target


def _combine_sequences(function: Any, first: Any, second: Any) -> Value:
    sequence, other = (first, second) if is_sequence(first) else (second, first)
    cls = _get_base_class(sequence)
    if function is operator.add and is_sequence(other) and _get_base_class(other) is cls:
        count, items = 1, first.items + second.items
    elif function is operator.mul and isinstance(other, Constant) and type(other.value) is int:
        count, items = other.value, sequence.items
    else:
        raise CompilationError(f"combines {describe_value(first)} with {describe_value(second)}")
    if count * len(items) > MAX_SEQUENCE_LENGTH:
        raise CompilationError(f"makes a {cls.__name__} of over {MAX_SEQUENCE_LENGTH:,} items")
    return Container(count * items, cls)


def _get_base_class(sequence: Container) -> type:
    return list if sequence.cls is list else tuple


def compare_equal(emitter: Emitter, first: Value, second: Value, is_hashed: bool = False) -> Any:
    """The mask of `first == second`, as containers compare their items. Keys must also have equal hashes."""

    def compare(first: Any, second: Any) -> Value:
        if is_atom(first) and is_atom(second):
            is_equal = first.value in ({second.value} if is_hashed else [second.value])
            return Constant(is_equal)
        if is_number(first) and is_number(second):
            vectors = emitter.get_vector(first), emitter.get_vector(second)
            if get_types(first) & FLOAT_TYPES and get_types(second) & FLOAT_TYPES:
                kernels.require_ordered(emitter, vectors[0])  # a NaN in a container equals itself
            return emitter.to_boolean(emitter.compare("==", *vectors))
        if is_sequence(first) and is_sequence(second) and not (is_hashed and list in (first.cls, second.cls)):
            if _get_base_class(first) is not _get_base_class(second) or len(first.items) != len(second.items):
                return Constant(False)
            pairs = zip(first.items, second.items, strict=True)
            masks = (compare_equal(emitter, *pair, is_hashed) for pair in pairs)
            return emitter.to_boolean(functools.reduce(emitter.intersect, masks, emitter.all_lanes))
        other = second if _is_none_or_string(first) else first if _is_none_or_string(second) else None
        if other and (is_number(other) or (isinstance(other, Container) and other.cls is tuple)):
            return Constant(False)
        raise CompilationError(f"compares {describe_value(first)} with {describe_value(second)}")

    return get_truth(emitter, emitter.distribute(compare, first, second))


def _is_none_or_string(value: Any) -> bool:
    return isinstance(value, Constant) and isinstance(value.value, types.NoneType | str)


def compare_identical(emitter: Emitter, first: Any, second: Any) -> Value:
    """`first is second`, where one is a singleton. The identity of other objects is not tracked."""
    singleton_types = bool | enum.Enum | type | types.FunctionType | Transient | None
    for singleton, other in (first, second), (second, first):
        if not (isinstance(singleton, Constant) and isinstance(singleton.value, singleton_types)):
            continue
        if isinstance(other, Constant):
            return Constant(other.value is singleton.value)
        if not isinstance(other, Number) or type(singleton.value) not in other.types:
            return Constant(False)
        if other.types == {bool}:
            return emitter.to_boolean(emitter.compare("==", other.vector, singleton.value))
    raise CompilationError(f"tests the identity of {describe_value(first)}")


def get_truth(emitter: Emitter, value: Value) -> Any:
    """The mask of `bool(value)`."""

    def convert(value: Any) -> Value:
        if isinstance(value, Number):
            return value
        if isinstance(value, Container):
            return Constant(bool(value.items or value.keys))
        if is_atom(value):
            return Constant(bool(value.value))
        raise CompilationError(f"tests the truth of {describe_value(value)}")

    truth: Any = emitter.distribute(convert, value)
    if isinstance(truth, Constant):
        return emitter.all_lanes if truth.value else emitter.no_lanes
    return emitter.compare("!=", truth.vector, 0)


def find_matches(emitter: Emitter, container: Container, item: Value) -> list[Any]:
    """For each item or key of a container, the mask of the lanes in which it equals `item`."""
    candidates = container.items if container.keys is None else container.keys
    return [compare_equal(emitter, item, candidate, container.keys is not None) for candidate in candidates]


def check_contains(emitter: Emitter, container: Any, item: Any) -> Value:
    if is_atom(container) and is_atom(item):
        return fold_constants(emitter, operator.contains, container, item)
    if isinstance(container, Constant) and isinstance(container.value, Iterable) and is_number(item):
        container = Container(get_items(emitter, container))
    if not isinstance(container, Container):
        raise CompilationError(f"searches {describe_value(container)} with `in`")
    return emitter.to_boolean(
        functools.reduce(emitter.unite, find_matches(emitter, container, item), emitter.no_lanes)
    )


def select_first(emitter: Emitter, masks: list[Any], values: Any, default: Value | str) -> Value:
    """The value of the first mask that holds. If none does, `default` is a value or the name of an exception."""
    cases = [(mask, value) for mask, value in zip(masks, values, strict=True) if mask is not emitter.no_lanes]
    if isinstance(default, str):
        if not cases:
            emitter.raise_in_python(default)
        emitter.require(functools.reduce(emitter.unite, masks), f"raises {default}")
        _, default = cases.pop()
    result: Any = default
    for mask, value in reversed(cases):
        result = value if mask is emitter.all_lanes else emitter.merge(mask, value, result)
    return result


def narrow_index(emitter: Emitter, container: Value, key: Value) -> Value:
    """An array index that may be None, before its first assignment, must be a number in the active lanes."""
    if isinstance(container, Array) and isinstance(key, Container):
        return replace(key, items=tuple(narrow_index(emitter, container, item) for item in key.items))
    if isinstance(container, Array) and isinstance(key, Union):
        for mask, alternative in key.alternatives:
            if is_number(alternative):
                emitter.require(mask, "indexes an array with a value that is not a number")
                return alternative
    return key


def get_item(emitter: Emitter, container: Any, key: Any) -> Value:
    if isinstance(container, Array):
        return arrays.get_array_item(emitter, container, key)
    if is_atom(container) and is_atom(key):
        return fold_constants(emitter, operator.getitem, container, key)
    if isinstance(container, Container) and container.keys is not None and container.items:
        return select_first(emitter, find_matches(emitter, container, key), container.items, "KeyError")
    if is_atom(container) and isinstance(container.value, str):
        container = Container(tuple(map(Constant, container.value)))
    if is_sequence(container) and is_atom(key):
        selected = emitter.evaluate(operator.getitem, container.items, key.value)
        return Container(selected, _get_base_class(container)) if isinstance(key.value, slice) else selected
    if is_sequence(container) and isinstance(key, Number):
        length = len(container.items)
        arrays.infer_results(emitter, operator.index, [key])
        index = arrays.normalize_index(emitter, key.vector, length)
        masks = [emitter.compare("==", index, position) for position in range(length - 1)]
        return select_first(
            emitter, masks, container.items[:-1], container.items[-1] if length else "IndexError"
        )
    raise CompilationError(f"indexes {describe_value(container)} with {describe_value(key)}")


def set_item(emitter: Emitter, container: Any, key: Any, value: Any) -> Value:
    if isinstance(container, Container):
        raise CompilationError(f"changes a {container.cls.__name__}, where an array would compile")
    if not isinstance(container, Array):
        if is_atom(container):
            emitter.raise_in_python("TypeError")
        raise CompilationError(f"assigns to an item of {describe_value(container)}")
    emitter.mutation_count += 1
    is_mask = isinstance(key, Array) and key.dtype is np.bool_ and key.layout.shape == container.layout.shape
    if is_mask and is_number(value):
        converted = apply_operator(emitter, container.dtype, value)
        arrays.assign(emitter, container, apply_operator(emitter, np.where, key, converted, container))
        return NONE
    arrays.assign(emitter, arrays.get_view(emitter, container, key), value)
    return NONE


def create_slice(*bounds: Any) -> Value:
    if not all(map(is_atom, bounds)):
        raise CompilationError("takes a slice whose bounds vary")
    return Constant(slice(*(bound.value for bound in bounds)))


def get_iterable(emitter: Emitter, value: Any) -> Iterable:
    if isinstance(value, Constant):
        if isinstance(value.value, Iterable):
            return value.value
        if isinstance(value.value, range):
            bounds = value.value.start, value.value.stop, value.value.step
            return create_range(emitter, *map(Constant, bounds))
    if isinstance(value, Array):
        length = len(value.layout)
    elif is_sequence(value):
        length = len(value.items)
    elif is_atom(value) and isinstance(value.value, str):
        length = len(value.value)
    else:
        raise CompilationError(f"iterates over {describe_value(value)}")
    return Iterable(Constant(length), functools.partial(get_item, emitter, value), is_single_use=False)


def create_range(emitter: Emitter, *bounds: Any) -> Iterable:
    apply = functools.partial(apply_operator, emitter)
    arrays.infer_results(emitter, range, bounds)
    start, stop, step = (
        (Constant(0), *bounds, Constant(1)) if len(bounds) == 1 else (*bounds, Constant(1))[:3]
    )
    start, stop, step = (apply(int, bound) for bound in (start, stop, step))
    count = apply(operator.neg, apply(operator.floordiv, apply(operator.sub, start, stop), step))
    length = apply(operator.mul, count, apply(operator.gt, count, Constant(0)))
    return Iterable(
        length,
        lambda index: apply(operator.add, start, apply(operator.mul, index, step)),
        is_single_use=False,
    )


def get_items(emitter: Emitter, value: Value) -> tuple[Value, ...]:
    """The items of an iterable whose length is known at compile time."""
    iterable = get_iterable(emitter, value)
    if not isinstance(iterable.length, Constant) or iterable.length.value > MAX_SEQUENCE_LENGTH:
        raise CompilationError(f"collects items whose count varies or exceeds {MAX_SEQUENCE_LENGTH:,}")
    return tuple(iterable.get_item(Constant(index)) for index in range(iterable.length.value))


def append_items(container: Any, items: tuple[Value, ...]) -> Value:
    return replace(container, items=container.items + items)
