"""Builds the step function of an Agent's class, for attributes of given types."""

import itertools
import operator
from dataclasses import dataclass
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils

from ....strategies.agents import AgentRound
from ....strategies.rules import ROUNDS
from ..diagnostics import CompilationError, Diagnostic, SourceLocation
from ..linking import ENTRY_NAME, get_code_key, get_function_type
from ..simulator.guests import CHANCES, COVERAGE, DRAWS, EVENTS, FAILURES, FREE, RANDOMNESS, TURN_SHIFT
from ..simulator.lanes import LANES
from ..simulator.vectors import WIDTH
from . import arrays, operators
from .calls import SELF
from .emitter import DOUBLE, INDEX, NO_FAILURE, Emitter, PathRaises
from .interpreter import Interpreter
from .state import Schema, assign_slots
from .values import (
    BOOLEAN_TYPES,
    Array,
    Constant,
    Container,
    Number,
    Transient,
    Value,
    get_leaves,
    get_signature,
    get_types,
    is_number,
    map_leaves,
    walk,
)

GROUP_WIDTH = WIDTH // 4  # two registers of doubles, so that one's work hides the other's latency
PAYOFF_COUNT = 4  # `shared` holds R, S, T and P, and then the initial value of each slot

_MAX_WIDENING_STEPS = 70  # a tuple that shifts widens by one item in each step


@dataclass(frozen=True, eq=False)
class Translation:
    key: str
    code: str
    schema: Schema
    slot_count: int
    constant_arrays: list[tuple[int, np.ndarray]]  # with their first slots
    failures: list[Diagnostic]
    branch_locations: list[SourceLocation | None]
    draws_moves: bool
    reads_draw: bool


class _SchemaTooNarrow(Exception):
    def __init__(self, schema: Schema) -> None:
        self.schema = schema


def translate_agent(agent_class: type, schema: Schema, unrolls_long_loops: bool) -> Translation:
    """The schema is widened until `learn` and `cooperate` preserve it, as when an int attribute gets a float."""
    for _ in range(_MAX_WIDENING_STEPS):
        try:
            return _StepBuilder(agent_class, schema, unrolls_long_loops).build()
        except _SchemaTooNarrow as narrow:
            schema = narrow.schema
    raise CompilationError("has an attribute whose type or length keeps changing")


class _StepBuilder:
    def __init__(self, agent_class: type, schema: Schema, unrolls_long_loops: bool) -> None:
        self.schema, slot_count = assign_slots(schema)
        self.module = ir.Module()
        record_type = ir.VectorType(DOUBLE, GROUP_WIDTH).as_pointer()
        # The arguments are a group's record, its first lane in the rows of `own`, `shared` and the round.
        signature = ir.FunctionType(
            ir.VoidType(), [record_type, INDEX.as_pointer(), DOUBLE.as_pointer(), INDEX]
        )
        self.function = ir.Function(self.module, signature, "advance_group")
        self.function.linkage = "internal"
        for argument in self.function.args[:3]:
            argument.add_attribute("noalias")
        self.emitter = Emitter(self.function, GROUP_WIDTH, slot_count)
        self.interpreter = Interpreter(self.emitter, agent_class, unrolls_long_loops)

    def build(self) -> Translation:
        emitter = self.emitter
        builder = emitter.builder
        turn = self.function.args[3]
        earlier_failures = self._load_row(FAILURES, emitter.index_type)
        emitter.has_failed_earlier = builder.icmp_signed("!=", earlier_failures, emitter.splat_index(0))
        draw = self._load_row(DRAWS, emitter.vector_type)
        with builder.if_then(builder.icmp_signed("!=", turn, INDEX(0))):
            self._run_method("learn", self._create_round(draw))
        chance = self._check_chance(self._run_method("cooperate"))
        self._store_row(CHANCES, emitter.get_vector(chance))

        instructions = (instruction for block in self.function.blocks for instruction in block.instructions)
        reads_draw = any(operand is draw for each in instructions for operand in each.operands)
        if reads_draw:
            emitter.record_branch(emitter.all_lanes, RANDOMNESS)
        for word, variable in emitter.coverage.items():
            row = COVERAGE + word * LANES
            self._store_row(row, builder.or_(self._load_row(row, emitter.index_type), builder.load(variable)))
        self._store_failures(earlier_failures)
        builder.ret_void()
        emitter.prologue.branch(self.function.blocks[1])
        for block in self.function.blocks:
            if not block.is_terminated:  # left by a path that raises
                ir.IRBuilder(block).unreachable()
        self._build_entry()
        code = str(self.module)
        return Translation(
            get_code_key(code),
            code,
            self.schema,
            emitter.slot_count,
            [(array.allocation.number, data) for array, data in emitter.constant_arrays],
            emitter.failures,
            emitter.branches.locations,
            draws_moves=not get_types(chance) <= BOOLEAN_TYPES,
            reads_draw=reads_draw,
        )

    def _get_row(self, row: int, vector_type: Any) -> Any:
        builder = self.emitter.builder
        return builder.bitcast(builder.gep(self.function.args[1], [INDEX(row)]), vector_type.as_pointer())

    def _load_row(self, row: int, vector_type: Any) -> Any:
        return self.emitter.builder.load(self._get_row(row, vector_type), align=8)

    def _store_row(self, row: int, vector: Any) -> None:
        self.emitter.builder.store(vector, self._get_row(row, vector.type), align=8)

    def _create_round(self, draw: Any) -> Value:
        emitter = self.emitter
        builder = emitter.builder
        events = self._load_row(EVENTS, emitter.index_type)
        intends_d, plays_d, sees_d = (
            builder.icmp_signed("!=", builder.and_(events, emitter.splat_index(bit)), emitter.splat_index(0))
            for bit in (4, 2, 1)
        )
        cooperation, defection = Constant(ROUNDS[0].own), Constant(ROUNDS[-1].own)
        intended, own, other = (
            emitter.merge(mask, defection, cooperation) for mask in (intends_d, plays_d, sees_d)
        )
        addresses = (builder.gep(self.function.args[2], [INDEX(index)]) for index in range(PAYOFF_COUNT))
        R, S, T, P = (emitter.broadcast(builder.load(address)) for address in addresses)
        payoff = emitter.select(plays_d, emitter.select(sees_d, P, T), emitter.select(sees_d, S, R))
        outcome = operators.apply_operator(emitter, operator.add, own, other)
        numbers = (Number(vector, frozenset({float})) for vector in (payoff, draw))
        return Container((intended, own, other, outcome, *numbers), AgentRound)

    def _run_method(self, name: str, *arguments: Value) -> Value:
        """Load the attributes, compile a call of a method, and store those that it has changed."""
        emitter = self.emitter
        interpreter = self.interpreter

        def load(slot: int, role: str) -> Any:
            vector = emitter.load_slot(slot)
            return emitter.compare("!=", vector, 0) if role == "mask" else vector

        loaded = {attribute: map_leaves(value, load) for attribute, value in self.schema.items()}
        interpreter.variables = {(SELF, attribute): value for attribute, value in loaded.items()}
        code = getattr(getattr(interpreter.agent_class, name), "__code__", None)
        emitter.location = code and SourceLocation(code.co_filename, code.co_firstlineno)
        emitter.branches.locations[0] = emitter.branches.locations[0] or emitter.location
        try:
            result = interpreter.call(interpreter.get_attribute(SELF, name), list(arguments), {})
        except PathRaises:
            raise CompilationError(*emitter.failures[-1]) from None
        try:
            self._store_attributes(loaded, {each: interpreter.variables[SELF, each] for each in loaded})
        except CompilationError as error:
            raise CompilationError(str(error), emitter.location) from None
        return result

    def _store_attributes(self, loaded: Schema, values: Schema) -> None:
        emitter = self.emitter
        bindings: list[tuple[Array, Any, Array]] = []
        widened = {}
        for name, template in self.schema.items():
            value = self._restore_arrays(name, template, values[name], bindings)
            if any(isinstance(part, Constant) and isinstance(part.value, Transient) for part in walk(value)):
                raise CompilationError(f"keeps a function or an iterator in self.{name}")
            widened[name] = loaded[name] if values[name] is loaded[name] else emitter.conform(value, template)
        if any(get_signature(widened[name]) != get_signature(self.schema[name]) for name in widened):
            raise _SchemaTooNarrow(widened)
        self._copy_arrays(bindings)
        for name, value in widened.items():
            leaves = get_leaves(self.schema[name]), get_leaves(loaded[name]), get_leaves(value)
            for slot, old, new in zip(*leaves, strict=True):
                if new is not old:
                    emitter.store_slot(slot, emitter.from_mask(new) if new.type == emitter.mask_type else new)

    def _restore_arrays(self, name: str, template: Value, value: Value, bindings: list[Any]) -> Value:
        """Put the state's own arrays back into a value, and list the (target, mask, source) copies that this takes."""
        if isinstance(template, Array):
            for mask, source in self.emitter.get_alternatives(value):
                is_array = isinstance(source, Array) and source.dtype is template.dtype
                if not is_array or source.layout.shape != template.layout.shape:  # type: ignore[union-attr]
                    raise CompilationError(f"changes the shape or the dtype of the array self.{name}")
                bindings.append((template, mask, source))
            return template
        match template, value:
            case Container(templates), Container(items, cls, keys) if len(templates) == len(items):
                pairs = zip(templates, items, strict=True)
                return Container(
                    tuple(self._restore_arrays(name, *pair, bindings) for pair in pairs), cls, keys
                )
        if any(isinstance(part, Array) for each in (template, value) for part in walk(each)):
            raise CompilationError(f"assigns an array to self.{name}, which start sets to something else")
        return value

    def _copy_arrays(self, bindings: list[tuple[Array, Any, Array]]) -> None:
        """Copying stands in for rebinding, which is exact as long as no two attributes share memory afterwards."""
        emitter = self.emitter
        for (target, mask, source), (other_target, other_mask, other_source) in itertools.combinations(
            bindings, 2
        ):
            if target is not other_target and source.allocation == other_source.allocation:
                are_shared = emitter.intersect(mask, other_mask)
                emitter.require(
                    emitter.invert(are_shared), "lets two attributes share the memory of an array"
                )
        staged = []
        for target, mask, source in bindings:
            if source.allocation.lifetime == "constant" or not source.layout.flags.c_contiguous:
                raise CompilationError(
                    "assigns a shared or non-contiguous array to an attribute, without .copy()"
                )
            if source.allocation != target.allocation:
                with emitter.restrict_to(mask):
                    is_state = source.allocation.lifetime == "state"  # which another copy may overwrite
                    staged.append(
                        (target, mask, arrays.convert_array(emitter, source) if is_state else source)
                    )
        for target, mask, source in staged:
            with emitter.restrict_to(mask):
                arrays.assign(emitter, target, source)

    def _check_chance(self, value: Value) -> Any:
        emitter = self.emitter
        reason = "returns something other than a probability from cooperate"
        numbers = [(mask, each) for mask, each in emitter.get_alternatives(value) if is_number(each)]
        if not numbers:
            raise CompilationError(reason, emitter.location)
        [(is_valid, chance)] = numbers
        if not get_types(chance) <= BOOLEAN_TYPES:
            vector = emitter.get_vector(chance)
            is_in_range = emitter.intersect(
                emitter.compare(">=", vector, 0), emitter.compare("<=", vector, 1)
            )
            is_valid = emitter.intersect(is_valid, is_in_range)
            is_random = emitter.intersect(emitter.compare(">", vector, 0), emitter.compare("<", vector, 1))
            emitter.record_branch(is_random, RANDOMNESS)
        emitter.require(is_valid, reason)
        return chance

    def _store_failures(self, earlier_failures: Any) -> None:
        emitter = self.emitter
        builder = emitter.builder
        code = builder.load(emitter.failure)
        is_new = emitter.intersect(
            emitter.compare("<", code, NO_FAILURE), emitter.invert(emitter.has_failed_earlier)
        )
        with builder.if_then(emitter.is_any(is_new), likely=False):
            turn = emitter.broadcast(builder.shl(self.function.args[3], INDEX(TURN_SHIFT)))
            failures = builder.add(emitter.to_integers(code), turn)
            self._store_row(FAILURES, emitter.select(is_new, failures, earlier_failures))

    def _build_entry(self) -> None:
        """The guest's step, which loops over the groups that hold live lanes."""
        entry = ir.Function(self.module, get_function_type(5), ENTRY_NAME)
        result, _exception, shared, own, first, end, turn = entry.args
        builder = self.emitter.builder = ir.IRBuilder(entry.append_basic_block())
        shared = builder.inttoptr(shared, DOUBLE.as_pointer())
        own = builder.inttoptr(own, INDEX.as_pointer())
        slot_count = INDEX(self.emitter.slot_count)
        start = builder.and_(first, INDEX(-GROUP_WIDTH))
        with cgutils.for_range_slice(builder, start, end, INDEX(GROUP_WIDTH)) as (lane, _):
            offset = builder.add(INDEX(FREE), builder.mul(builder.sub(lane, start), slot_count))
            record = builder.bitcast(builder.gep(own, [offset]), self.emitter.record.type)
            is_first_round = builder.icmp_signed("==", turn, INDEX(0))
            with (
                builder.if_then(is_first_round, likely=False),
                cgutils.for_range(builder, slot_count) as loop,
            ):
                initial = builder.load(builder.gep(shared, [builder.add(loop.index, INDEX(PAYOFF_COUNT))]))
                builder.store(self.emitter.broadcast(initial), builder.gep(record, [loop.index]), align=8)
            builder.call(self.function, [record, builder.gep(own, [lane]), shared, turn])
        builder.store(INDEX(0), result)
        builder.ret(ir.IntType(32)(0))
