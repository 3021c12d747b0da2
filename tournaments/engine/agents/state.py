"""An Agent's attributes in the slots of a record. A *schema* maps each name to a value whose leaves are slots."""

import inspect
import itertools
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ....core import limits
from ....strategies.agents import named_in_play
from ..diagnostics import CompilationError
from .values import (
    FLOAT_TYPES,
    INTEGER_LIMIT,
    Allocation,
    Array,
    Constant,
    Container,
    Number,
    Union,
    Unsupported,
    Value,
    get_signature,
    get_types,
    is_number,
    lift,
    map_leaves,
    walk,
)

type Schema = dict[str, Value]


class SchemaMismatch(Exception):
    """A Python value has a class or a structure for which the schema has no slots."""


def get_attributes(agent: Any) -> dict[str, Any]:
    """The data attributes that its methods name, and those that hide an attribute of its class."""
    attributes = {}
    hiding_names = (name for name in vars(agent) if hasattr(type(agent), name))
    for name in sorted({*named_in_play(type(agent)), *hiding_names}):
        member = inspect.getattr_static(type(agent), name, None)
        if inspect.isdatadescriptor(member):
            continue
        if name in vars(agent):
            attributes[name] = vars(agent)[name]
        elif hasattr(type(agent), name) and not hasattr(member, "__get__"):
            attributes[name] = member
    return attributes


def infer_schema(attributes: dict[str, Any], specializes_integers: bool) -> tuple[Schema, list[np.ndarray]]:
    """Return the narrowest schema of the attributes, without slots for leaves, and their arrays.

    Numbers are data. With `specializes_integers`, ints and bools are constants of the code until they are assigned.
    """
    arrays: list[np.ndarray] = []

    def add_array(data: np.ndarray) -> Array:
        if any(np.shares_memory(data, other) for other in arrays):
            raise CompilationError("has two attributes that share the memory of an array")
        allocation = Allocation("state", sum(array.size for array in arrays))
        arrays.append(data)
        if allocation.number + data.size > limits.AGENT_NUMBERS:
            raise CompilationError(f"has arrays of over {limits.AGENT_NUMBERS:,} elements")
        return Array(allocation, np.arange(data.size).reshape(data.shape), data.dtype.type)

    def generalize(value: Any) -> Value:
        if isinstance(value, Container):
            return replace(value, items=tuple(map(generalize, value.items)))
        if is_number(value) and (get_types(value) <= FLOAT_TYPES or not specializes_integers):
            return Number(None, get_types(value))
        if isinstance(value, Constant) and getattr(value.value, "__closure__", None):
            return Constant(Unsupported("keeps a closure in an attribute"))
        return value

    return {name: generalize(lift(value, add_array)) for name, value in attributes.items()}, arrays


def assign_slots(schema: Schema) -> tuple[Schema, int]:
    """Give each leaf a slot after those of the arrays, and count all slots."""
    parts = (part for value in schema.values() for part in walk(value))
    slots = itertools.count(sum(part.layout.size for part in parts if isinstance(part, Array)))
    return {name: map_leaves(value, lambda *_: next(slots)) for name, value in schema.items()}, next(slots)


def encode(template: Any, value: Any) -> Iterator[tuple[Any, Any]]:
    """Yield the slots that a Python value determines, with their contents. A slice of slots holds an array."""
    match template:
        case Number(slot, types) if type(value) in types and is_number(Constant(value)):
            yield slot, float(value)
        case Array(allocation, layout, dtype) if _is_array_like(value, layout.shape, dtype):
            yield slice(allocation.number, allocation.number + layout.size), value.ravel().astype(float)
        case Container(cls=cls) if cls is type(value):
            yield from _encode_items(template, value)
        case Union(alternatives):
            yield from _encode_alternative(alternatives, value)
        case Constant(Unsupported()):
            pass  # compiled code never reads it
        case Constant() if get_signature(template) == get_signature(lift(value, _raise_mismatch)):
            pass
        case _:
            raise SchemaMismatch


def _encode_items(template: Container, container: Any) -> Iterator[tuple[Any, Any]]:
    """The keys of a dict or a set are constants, which `encode` only checks."""
    if len(container) != len(template.keys or template.items):
        raise SchemaMismatch
    items = container.values() if template.keys and template.items else container
    for pair in itertools.chain(
        zip(template.keys or (), container, strict=False), zip(template.items, items, strict=False)
    ):
        yield from encode(*pair)


def _encode_alternative(alternatives: Any, value: Any) -> list[tuple[Any, Any]]:
    # An unsupported value matches anything, so it is the last resort.
    for slot, alternative in sorted(alternatives, key=lambda each: _is_unsupported(each[1])):
        try:
            return [
                *encode(alternative, value),
                *((other, float(other == slot)) for other, _ in alternatives),
            ]
        except SchemaMismatch:
            continue
    raise SchemaMismatch


def _is_unsupported(value: Value) -> bool:
    return isinstance(value, Constant) and isinstance(value.value, Unsupported)


def _is_array_like(value: Any, shape: tuple[int, ...], dtype: type) -> bool:
    if type(value) is not np.ndarray or (value.shape, value.dtype.type) != (shape, dtype):
        return False
    return dtype is not np.int64 or bool(((value > -INTEGER_LIMIT) & (value < INTEGER_LIMIT)).all())


def _raise_mismatch(_: Any) -> Array:
    raise SchemaMismatch
