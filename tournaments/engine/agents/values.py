"""Abstract values: what the compiler knows about a Python value.

A value's *leaves* are the parts that vary between lanes. In generated code they are LLVM vectors, and in a state
schema they are slot indices.
"""

import enum
import types
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ..diagnostics import CompilationError, get_qualified_name

BOOLEAN_TYPES = frozenset({bool, np.bool_})
INTEGER_TYPES = frozenset({int, np.int64})
FLOAT_TYPES = frozenset({float, np.float64})
NUMPY_TYPES = frozenset({np.bool_, np.int64, np.float64})
NUMBER_TYPES = BOOLEAN_TYPES | INTEGER_TYPES | FLOAT_TYPES

# All numbers are held as doubles, in which integer arithmetic and conversion are exact below this limit.
INTEGER_LIMIT = 2**51
MAX_SEQUENCE_LENGTH = 1024


@dataclass(frozen=True, eq=False)
class Constant:
    """An immutable object that is the same in all lanes."""

    value: Any


@dataclass(frozen=True, eq=False)
class Number:
    """A number whose Python class is one of `types`."""

    vector: Any
    types: frozenset[type]


@dataclass(frozen=True, eq=False)
class Container:
    """A tuple, or a list, dict or set that is only read. Dicts and sets have `keys`."""

    items: tuple[Any, ...]
    cls: type = tuple
    keys: tuple[Any, ...] | None = None


class Allocation(NamedTuple):
    """The memory of an array and of its views."""

    lifetime: str  # "state", "constant" or "temporary"
    number: int


@dataclass(frozen=True, eq=False)
class Array:
    """A numpy array. `layout` holds each element's index in the allocation, so numpy itself computes views.

    `offset` is added to those indices in each lane, after indexing with a number that varies.
    """

    allocation: Allocation
    layout: np.ndarray
    dtype: type
    offset: Any = None


@dataclass(frozen=True, eq=False)
class Union:
    """Values of different structure, such as "C" or "D", each with the mask of the lanes that hold it."""

    alternatives: tuple[tuple[Any, Any], ...]


class Unsupported(NamedTuple):
    """The content of a Constant that may be passed around, but raises CompilationError when it is read."""

    reason: str


class Transient:
    """The base of compile-time objects that refer to generated code, such as iterators and closures."""


type Value = Constant | Number | Container | Array | Union

UNBOUND = Constant(object())
NONE = Constant(None)


def is_number(value: Any) -> bool:
    if not isinstance(value, Constant):
        return isinstance(value, Number)
    cls = type(value.value)
    return cls in NUMBER_TYPES and (cls not in INTEGER_TYPES or -INTEGER_LIMIT < value.value < INTEGER_LIMIT)


def is_atom(value: Any) -> bool:
    """Whether it is a constant on which Python's operators have no side effects."""
    atom_types = str | enum.Enum | slice | types.EllipsisType | None
    return isinstance(value, Constant) and (
        type(value.value) in NUMBER_TYPES or isinstance(value.value, atom_types)
    )


def get_types(value: Any) -> frozenset[type]:
    """The possible classes of a number, or of an array's elements."""
    if isinstance(value, Array):
        return frozenset({value.dtype})
    return value.types if isinstance(value, Number) else frozenset({type(value.value)})


def lift(value: Any, lift_array: Callable[[np.ndarray], Array]) -> Value:
    """Convert a Python object to an abstract value."""
    cls = type(value)
    if cls is np.ndarray and value.dtype.type in NUMPY_TYPES and value.ndim and value.size:
        if value.flags.c_contiguous and value.flags.writeable:
            return lift_array(value)
        return Constant(Unsupported("uses an array that is read-only or not C-contiguous"))
    if isinstance(value, np.ndarray):
        return Constant(Unsupported(f"uses an array of dtype {value.dtype} and shape {value.shape}"))
    if cls in (tuple, list, dict, frozendict, set, frozenset) or is_named_tuple(cls):
        if len(value) > MAX_SEQUENCE_LENGTH:
            return Constant(Unsupported(f"uses a {cls.__name__} of over {MAX_SEQUENCE_LENGTH:,} items"))
        if isinstance(value, tuple | list):
            return Container(tuple(lift(item, lift_array) for item in value), cls)
        keys = tuple(lift(key, lift_array) for key in value)
        items = value.values() if cls in (dict, frozendict) else ()
        return Container(tuple(lift(item, lift_array) for item in items), cls, keys)
    code_types = type | types.ModuleType | types.FunctionType | types.BuiltinFunctionType | types.CodeType
    is_library_function = isinstance(value, np.ufunc) or (
        callable(value) and get_qualified_name(value).startswith(("np.", "random."))
    )
    if is_atom(Constant(value)) or isinstance(value, code_types | range) or is_library_function:
        return Constant(value)
    return Constant(Unsupported(f"uses a value of type {get_qualified_name(cls)}"))


def is_named_tuple(cls: type) -> bool:
    """Whether it is a named tuple that overrides none of a tuple's operators."""
    inherited = {"__new__", "__repr__", "__getnewargs__", "__replace__", "__annotate_func__"}
    return hasattr(cls, "_fields") and not any(
        name.startswith("__") and isinstance(member, types.FunctionType) and name not in inherited
        for base in cls.__mro__
        for name, member in vars(base).items()
    )


def check_supported(value: Value) -> Value:
    for part in walk(value, into_containers=False):
        if isinstance(part, Constant) and isinstance(part.value, Unsupported):
            raise CompilationError(part.value.reason)
    return value


def walk(value: Value, into_containers: bool = True) -> Iterator[Value]:
    """Yield a value and all values within it."""
    yield value
    if isinstance(value, Union):
        for _, alternative in value.alternatives:
            yield from walk(alternative, into_containers)
    elif isinstance(value, Container) and into_containers:
        for item in value.items:
            yield from walk(item)


def map_leaves(value: Value, convert: Callable[[Any, str], Any]) -> Value:
    """Replace each leaf by `convert(leaf, role)`, where the role is "number", "mask" or "offset"."""
    match value:
        case Number(vector, number_types):
            return Number(convert(vector, "number"), number_types)
        case Container(items):
            return replace(value, items=tuple(map_leaves(item, convert) for item in items))
        case Array(offset=offset) if offset is not None:
            return replace(value, offset=convert(offset, "offset"))
        case Union(alternatives):
            return Union(
                tuple((convert(mask, "mask"), map_leaves(each, convert)) for mask, each in alternatives)
            )
    return value


def get_leaves(value: Value) -> list[Any]:
    leaves: list[Any] = []
    map_leaves(value, lambda leaf, _: leaves.append(leaf))
    return leaves


def get_structure_key(value: Any) -> Hashable:
    """Two values with equal keys merge into one value, and any others into a Union."""
    if is_number(value):
        return "number"
    if isinstance(value, Container):
        return value.cls, len(value.items), value.keys and tuple(map(get_signature, value.keys))
    if isinstance(value, Array):
        return (
            value.allocation,
            int(value.layout.flat[0]),
            value.layout.shape,
            value.layout.strides,
            value.dtype,
        )
    return type(value.value).__qualname__, value.value


def get_signature(value: Value) -> Hashable:
    """The static type of a value: everything about it except its leaves."""
    match value:
        case Number(_, number_types):
            return number_types
        case Container(items):
            return get_structure_key(value), tuple(map(get_signature, items))
        case Array(offset=offset):
            return get_structure_key(value), offset is None
        case Union(alternatives):
            return tuple(get_signature(alternative) for _, alternative in alternatives)
    return repr(value.value) if is_number(value) else get_structure_key(value)


def describe_value(value: Value) -> str:
    """A noun phrase for a diagnostic."""
    if isinstance(value, Array):
        return "an array"
    if isinstance(value, Container):
        return f"a {value.cls.__name__}"
    if isinstance(value, Constant) and isinstance(value.value, Transient):
        return "an iterator or a function"
    if isinstance(value, Constant) and not is_number(value):
        return f"a value of type {type(value.value).__name__}"
    return "a number" if is_number(value) else "a value whose type varies"
