"""Emits LLVM code for a vector of lanes: masks, guards, branch coverage, merges and memory."""

import contextlib
import functools
from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace
from typing import Any, NoReturn

import numpy as np
from llvmlite import ir

from ....core import limits
from ..diagnostics import CompilationError, Diagnostic, SourceLocation
from ..simulator.guests import BranchTable
from .values import (
    Allocation,
    Array,
    Constant,
    Container,
    Number,
    Union,
    Value,
    check_supported,
    get_signature,
    get_structure_key,
    get_types,
    is_number,
    map_leaves,
)

INDEX = ir.IntType(64)
DOUBLE = ir.DoubleType()
NO_FAILURE = 2.0**31  # greater than the code of any guard

_MAX_ALTERNATIVES = 64
_MAX_STACK_ARRAY_SIZE = 64
_MAX_STACK_SLOTS = 2048
_MAX_RECORD_SLOTS = 10 * limits.AGENT_NUMBERS
_ROUNDING_SHIFT = 1.5 * 2**52  # adding it to an integer leaves that integer in the low bits


class PathRaises(Exception):
    """Python raises on the current path in every lane. The lanes have been marked as failed."""


class Emitter:
    """Builds the function that advances one group of `width` lanes.

    The group's *record* is an array of slots, each of which is a vector with a double for each lane.
    """

    def __init__(self, function: ir.Function, width: int, slot_count: int) -> None:
        self.width = width
        self.vector_type = ir.VectorType(DOUBLE, width)
        self.index_type = ir.VectorType(INDEX, width)
        self.mask_type = ir.VectorType(ir.IntType(1), width)
        self.all_lanes = self.mask_type([1] * width)
        self.no_lanes = self.mask_type([0] * width)
        self.function = function
        self.record = function.args[0]
        self.prologue = ir.IRBuilder(function.append_basic_block())
        self.builder = ir.IRBuilder(function.append_basic_block())
        self.mask: Any = self.all_lanes
        self.location: SourceLocation | None = None
        self.slot_count = slot_count
        self.failures: list[Diagnostic] = []
        self.failure = self.create_variable(self.splat(NO_FAILURE))
        self.has_failed_earlier: Any = self.no_lanes
        self.branches = BranchTable()
        self.coverage: dict[int, Any] = {}  # the variable of each word of branch bits
        self.constant_arrays: list[tuple[Array, np.ndarray]] = []
        self.temporary_count = 0
        self.mutation_count = 0  # of statements that change an existing array
        self._pointers: dict[Allocation, Any] = {}
        self._stack_slot_count = 0
        self._parent_masks: dict[frozenset[int], tuple[Any, ...]] = {}

    def splat(self, number: float) -> Any:
        return self.vector_type([float(number)] * self.width)

    def splat_index(self, number: int) -> Any:
        return self.index_type([number] * self.width)

    def broadcast(self, scalar: Any) -> Any:
        empty = ir.VectorType(scalar.type, self.width)(None)
        first = self.builder.insert_element(empty, scalar, INDEX(0))
        return self.builder.shuffle_vector(first, empty, ir.VectorType(ir.IntType(32), self.width)(None))

    def create_variable(self, initial: Any) -> Any:
        variable = self.prologue.alloca(initial.type)
        self.prologue.store(initial, variable)
        return variable

    def get_vector(self, number: Any) -> Any:
        return number.vector if isinstance(number, Number) else self.splat(number.value)

    def to_integers(self, vector: Any) -> Any:
        bits = self.builder.bitcast(self.builder.fadd(vector, self.splat(_ROUNDING_SHIFT)), self.index_type)
        return self.builder.sub(bits, self.builder.bitcast(self.splat(_ROUNDING_SHIFT), self.index_type))

    def from_integers(self, integers: Any) -> Any:
        bits = self.builder.add(integers, self.builder.bitcast(self.splat(_ROUNDING_SHIFT), self.index_type))
        return self.builder.fsub(self.builder.bitcast(bits, self.vector_type), self.splat(_ROUNDING_SHIFT))

    def compare(self, operator: str, first: Any, second: Any) -> Any:
        """Compare as Python does: only != holds for NaN. `second` may be a Python number."""
        second = second if isinstance(second, ir.Value) else self.splat(second)
        emit = self.builder.fcmp_unordered if operator == "!=" else self.builder.fcmp_ordered
        return emit(operator, first, second)

    def from_mask(self, mask: Any) -> Any:
        return self.select(mask, self.splat(1), self.splat(0))

    def to_boolean(self, mask: Any) -> Value:
        if mask is self.all_lanes or mask is self.no_lanes:
            return Constant(mask is self.all_lanes)
        return Number(self.from_mask(mask), frozenset({bool}))

    def intersect(self, first: Any, second: Any) -> Any:
        if first is self.all_lanes or second is self.no_lanes:
            return second
        return (
            first if second is self.all_lanes or first is self.no_lanes else self.builder.and_(first, second)
        )

    def split(self, condition: Any) -> tuple[Any, Any]:
        """The active lanes in which a condition holds, and the others. Uniting them gives the same mask again."""
        parts = self.intersect(self.mask, condition), self.intersect(self.mask, self.invert(condition))
        self._parent_masks[frozenset(map(id, parts))] = self.mask, *parts
        return parts

    def unite(self, first: Any, second: Any) -> Any:
        if parent := self._parent_masks.get(frozenset((id(first), id(second)))):
            return parent[0]
        if first is self.no_lanes or second is self.all_lanes:
            return second
        return (
            first if second is self.no_lanes or first is self.all_lanes else self.builder.or_(first, second)
        )

    def invert(self, mask: Any) -> Any:
        if mask is self.all_lanes or mask is self.no_lanes:
            return self.no_lanes if mask is self.all_lanes else self.all_lanes
        return self.builder.xor(mask, self.all_lanes)

    def select(self, mask: Any, chosen: Any, other: Any) -> Any:
        if mask is self.all_lanes or chosen is other:
            return chosen
        return other if mask is self.no_lanes else self.builder.select(mask, chosen, other)

    def is_any(self, mask: Any) -> Any:
        bits = self.builder.bitcast(mask, ir.IntType(self.width))
        return self.builder.icmp_unsigned("!=", bits, bits.type(0))

    def call_intrinsic(self, name: str, *vectors: Any) -> Any:
        return self._call(f"llvm.{name}.v{self.width}f64", self.vector_type, vectors)

    def call_libm(self, name: str, *vectors: Any) -> Any:
        """Call the C library in each lane, as Python does. LLVM may not substitute an equivalent formula."""
        result = self.create_variable(self.splat(0))
        with self.skip_if_inactive():
            output = self.splat(0)
            for lane in map(INDEX, range(self.width)):
                call = self._call(
                    name, DOUBLE, [self.builder.extract_element(each, lane) for each in vectors]
                )
                call.callee.attributes.add("nobuiltin")
                output = self.builder.insert_element(output, call, lane)
            self.builder.store(output, result)
        return self.builder.load(result)

    def require(self, condition: Any, reason: str) -> None:
        """Mark the active lanes in which the condition is false as failed. The earliest guard gives the reason."""
        failing = self.intersect(self.mask, self.invert(condition))
        if failing is self.no_lanes:
            return
        self.failures.append(Diagnostic(reason, self.location))
        code = self.select(failing, self.splat(len(self.failures)), self.splat(NO_FAILURE))
        previous = self.builder.load(self.failure)
        self.builder.store(self.select(self.compare("<", code, previous), code, previous), self.failure)

    def raise_in_python(self, exception_name: str) -> NoReturn:
        self.require(self.no_lanes, f"raises {exception_name}")
        raise PathRaises

    def evaluate(self, function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
        """Call a pure function at compile time."""
        try:
            with np.errstate(all="ignore"):
                return function(*arguments, **keywords)
        except Exception as error:
            self.raise_in_python(type(error).__name__)

    def get_healthy_lanes(self) -> Any:
        has_failed = self.compare("<", self.builder.load(self.failure), NO_FAILURE)
        return self.invert(self.unite(has_failed, self.has_failed_earlier))

    def record_branch(self, condition: Any, key_if_true: Hashable, key_if_false: Hashable = None) -> None:
        """Set the coverage bit of the edge that each active lane takes. An edge without a key has no bit."""
        bits: dict[int, list[int]] = {}  # by word, for true and for false
        for position, key in enumerate((key_if_true, key_if_false)):
            if key is not None:
                word, bit = divmod(self.branches.get_index(key, self.location), 64)
                bits.setdefault(word, [0, 0])[position] = 1 << bit
        for word, pair in bits.items():
            if word not in self.coverage:
                self.coverage[word] = self.create_variable(self.splat_index(0))
            taken = self.select(
                self.mask, self.select(condition, *map(self.splat_index, pair)), self.splat_index(0)
            )
            self.builder.store(
                self.builder.or_(self.builder.load(self.coverage[word]), taken), self.coverage[word]
            )

    @contextlib.contextmanager
    def restrict_to(self, mask: Any) -> Iterator[None]:
        outer = self.mask
        self.mask = self.intersect(outer, mask)
        try:
            yield
        finally:
            self.mask = outer

    @contextlib.contextmanager
    def skip_if_inactive(self) -> Iterator[None]:
        """Skip costly code when no lane is active. Its results must go through memory."""
        following = self.function.append_basic_block()
        body = self.function.append_basic_block()
        self.builder.cbranch(self.is_any(self.mask), body, following)
        self.builder.position_at_end(body)
        try:
            yield
        finally:
            self.builder.branch(following)
            self.builder.position_at_end(following)

    def merge(self, mask: Any, chosen: Value, other: Value) -> Value:
        """The value that is `chosen` in the lanes of the mask. The alternatives of `other` keep their order."""
        if chosen is other:
            return chosen
        has_union = isinstance(chosen, Union) or isinstance(other, Union)
        if not has_union and get_structure_key(chosen) == get_structure_key(other):
            return self._merge_alike(mask, chosen, other)
        merged: dict[Hashable, tuple[Any, Value]] = {}
        for condition, value in (self.invert(mask), other), (mask, chosen):
            for lanes, alternative in self.get_alternatives(value):
                key = get_structure_key(alternative)
                lanes = self.intersect(condition, lanes)
                if key in merged:
                    lanes = self.unite(lanes, merged[key][0])
                    alternative = self._merge_alike(mask, alternative, merged[key][1])
                merged[key] = lanes, alternative
        if len(merged) > _MAX_ALTERNATIVES:
            raise CompilationError(
                f"has a string or a container with over {_MAX_ALTERNATIVES} possible forms"
            )
        return Union(tuple(merged.values()))

    def conform(self, value: Value, template: Value) -> Value:
        """Give a value the structure of a template. If it does not fit, the result has a wider signature."""
        zeros = {"number": self.splat(0), "mask": self.no_lanes, "offset": self.splat_index(0)}
        return self.merge(self.all_lanes, value, map_leaves(template, lambda _, role: zeros[role]))

    def get_alternatives(self, value: Value) -> tuple[tuple[Any, Value], ...]:
        return value.alternatives if isinstance(value, Union) else ((self.all_lanes, value),)

    def distribute(self, operation: Callable[..., Value], *operands: Value) -> Value:
        """Apply an operation to each combination of the operands' alternatives, and merge the results."""
        position = next((index for index, each in enumerate(operands) if isinstance(each, Union)), None)
        if position is None:
            return operation(*map(check_supported, operands))
        result = None
        for lanes, alternative in self.get_alternatives(operands[position]):
            if lanes is self.no_lanes:
                continue
            with self.restrict_to(lanes), contextlib.suppress(PathRaises):
                value = self.distribute(
                    operation, *operands[:position], alternative, *operands[position + 1 :]
                )
                result = value if result is None else self.merge(lanes, value, result)
        if result is None:
            raise PathRaises
        return result

    def allocate_array(self, shape: tuple[int, ...], dtype: type) -> Array:
        """A temporary array. A small one lies on the stack, where LLVM can keep it in registers."""
        size = int(np.prod(shape))
        if not shape or not size:
            raise CompilationError(f"makes an array of shape {shape}")
        self.temporary_count += 1
        allocation = Allocation("temporary", self.temporary_count)
        if size <= _MAX_STACK_ARRAY_SIZE and self._stack_slot_count + size <= _MAX_STACK_SLOTS:
            self._stack_slot_count += size
            memory = self.prologue.alloca(ir.ArrayType(self.vector_type, size))
            self._pointers[allocation] = self.prologue.bitcast(memory, self.record.type)
        else:
            self._pointers[allocation] = self.prologue.gep(self.record, [INDEX(self._reserve_slots(size))])
        return Array(allocation, np.arange(size).reshape(shape), dtype)

    def add_constant_array(self, data: np.ndarray) -> Array:
        """An array of a module or a class, which compiled code only reads."""
        for array, source in self.constant_arrays:
            if source is data:
                return array
        allocation = Allocation("constant", self._reserve_slots(data.size))
        array = Array(allocation, np.arange(data.size).reshape(data.shape), data.dtype.type)
        self.constant_arrays.append((array, data))
        return array

    def load_slot(self, slot: int) -> Any:
        return self.builder.load(self.builder.gep(self.record, [INDEX(slot)]), align=8)

    def store_slot(self, slot: int, vector: Any) -> None:
        self.builder.store(vector, self.builder.gep(self.record, [INDEX(slot)]), align=8)

    def load_element(self, array: Array, index: Any) -> Any:
        """Load the element at an index in the array's allocation."""
        if array.offset is None:
            return self.builder.load(self._get_address(array, index), align=8)
        output = self.splat(0)
        for lane, address in enumerate(self._get_lane_addresses(array, index)):
            output = self.builder.insert_element(output, self.builder.load(address), INDEX(lane))
        return output

    def store_element(self, array: Array, index: Any, vector: Any) -> None:
        """Store an element in the active lanes."""
        if self.mask is not self.all_lanes:
            vector = self.select(self.mask, vector, self.load_element(array, index))
        if array.offset is None:
            self.builder.store(vector, self._get_address(array, index), align=8)
            return
        for lane, address in enumerate(self._get_lane_addresses(array, index)):
            self.builder.store(self.builder.extract_element(vector, INDEX(lane)), address)

    def _get_address(self, array: Array, index: Any) -> Any:
        if array.allocation not in self._pointers:  # its number is its first slot in the record
            self._pointers[array.allocation] = self.prologue.gep(
                self.record, [INDEX(array.allocation.number)]
            )
        return self.builder.gep(self._pointers[array.allocation], [index])

    def _get_lane_addresses(self, array: Array, index: Any) -> list[Any]:
        builder = self.builder
        first = builder.bitcast(self._get_address(array, index), DOUBLE.as_pointer())
        scaled = builder.mul(array.offset, self.splat_index(self.width))
        return [
            builder.gep(builder.gep(first, [builder.extract_element(scaled, lane)]), [lane])
            for lane in map(INDEX, range(self.width))
        ]

    def _reserve_slots(self, count: int) -> int:
        self.slot_count += count
        if self.slot_count > _MAX_RECORD_SLOTS:
            raise CompilationError(f"needs arrays of over {_MAX_RECORD_SLOTS:,} elements in all")
        return self.slot_count - count

    def _merge_alike(self, mask: Any, chosen: Any, other: Any) -> Value:
        if isinstance(chosen, Constant) and get_signature(chosen) == get_signature(other):
            return other
        if is_number(chosen):
            vector = self.select(mask, self.get_vector(chosen), self.get_vector(other))
            return Number(vector, get_types(chosen) | get_types(other))
        if isinstance(chosen, Container):
            merge = functools.partial(self.merge, mask)
            return replace(other, items=tuple(map(merge, chosen.items, other.items, strict=True)))
        if chosen.offset is None and other.offset is None:
            return other
        offsets = (self.splat_index(0) if each.offset is None else each.offset for each in (chosen, other))
        return replace(other, offset=self.select(mask, *offsets))

    def _call(self, name: str, result_type: Any, arguments: Any) -> Any:
        module = self.function.module
        if name not in module.globals:
            ir.Function(module, ir.FunctionType(result_type, [each.type for each in arguments]), name)
        return self.builder.call(module.globals[name], arguments)
