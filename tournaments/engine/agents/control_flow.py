"""Runs bytecode under masks: orders the basic blocks, merges the paths that meet, and compiles loops.

Blocks run in the order of their offsets, so all forward edges into a block are known before it runs.
"""

import dis
import functools
import types
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..diagnostics import CompilationError
from .emitter import INDEX, Emitter, PathRaises
from .values import (
    UNBOUND,
    Array,
    Constant,
    Container,
    Transient,
    Unsupported,
    Value,
    get_leaves,
    get_signature,
    map_leaves,
    walk,
)

_MAX_INSTRUCTION_COUNT = 30_000
_MAX_UNROLLED_ITERATIONS = 16
_MAX_UNROLLED_ITERATIONS_OF_LONG_LOOPS = 256
_MAX_WIDENING_STEPS = 12
_MAX_LOOP_ITERATIONS = 10**6  # a longer loop may be endless, and only Python can be interrupted
_LOOP_CARRIED = Constant(Unsupported("keeps an array or an iterator beyond the loop iteration that made it"))

type Variables = dict[Any, Value]


class Bytecode(NamedTuple):
    instructions: list[dis.Instruction]
    index_of_offset: dict[int, int]
    loop_ends: dict[int, int]  # the last instruction of the loop that starts at each index
    jump_targets: frozenset[int]


@functools.lru_cache(maxsize=1024)
def disassemble(code: types.CodeType, _filename: str) -> Bytecode:
    """Code objects from different files can be equal, so the file's name is part of the cache key."""
    instructions = list(dis.get_instructions(code))
    index_of_offset = {instruction.offset: index for index, instruction in enumerate(instructions)}
    jumps = [
        (index, index_of_offset[instruction.jump_target], instruction.opname)
        for index, instruction in enumerate(instructions)
        if instruction.jump_target is not None
    ]
    # Exception handlers never run here, and only they jump back without an interrupt check.
    loop_ends = {target: index for index, target, name in jumps if name == "JUMP_BACKWARD"}
    for header in sorted(loop_ends, reverse=True):
        inner_ends = (end for start, end in loop_ends.items() if header <= start <= loop_ends[header])
        loop_ends[header] = max(inner_ends)
    return Bytecode(instructions, index_of_offset, loop_ends, frozenset(target for _, target, _ in jumps))


class Edge(NamedTuple):
    """The lanes that arrive at an instruction, and their variables. The operand stack is one of the variables."""

    mask: Any
    variables: Variables


@dataclass(eq=False)
class Frame:
    code: types.CodeType
    globals: dict[str, Any]
    stack: list[Any] = field(default_factory=list)
    edges: dict[int, Edge] = field(default_factory=dict)  # by target; a return goes past the last instruction
    yields: list[tuple[Any, Value]] = field(default_factory=list)
    entry_mask: Any = None
    loop_depth: int = 0  # of loops that are not unrolled

    @functools.cached_property
    def bytecode(self) -> Bytecode:
        return disassemble(self.code, self.code.co_filename)


class ControlFlow(ABC):
    def __init__(self, emitter: Emitter, unrolls_long_loops: bool) -> None:
        self._unroll_limit = (
            _MAX_UNROLLED_ITERATIONS_OF_LONG_LOOPS if unrolls_long_loops else _MAX_UNROLLED_ITERATIONS
        )
        self.emitter = emitter
        self.variables: Variables = {}
        self._instruction_count = 0

    @abstractmethod
    def execute(self, frame: Frame, index: int) -> bool:
        """Compile one instruction, and return whether the next one follows it."""

    def add_edge(self, frame: Frame, target: int, mask: Any) -> None:
        if mask is not self.emitter.no_lanes:
            self._join(frame, target, Edge(mask, self.variables | {frame: Container(tuple(frame.stack))}))

    def enter(self, frame: Frame, edge: Edge) -> None:
        self.emitter.mask = edge.mask
        self.variables = dict(edge.variables)
        stack: Any = self.variables.pop(frame)
        frame.stack = list(stack.items)

    def run_region(self, frame: Frame, start: int, stop: int) -> None:
        """Compile all blocks from `start` to `stop` that have an incoming edge."""
        while pending := [target for target in frame.edges if start <= target < stop]:
            index = min(pending)
            edge = frame.edges.pop(index)
            if index in frame.bytecode.loop_ends:
                self._run_loop(frame, index, edge)
            else:
                self._run_block(frame, index, edge)

    def _join(self, frame: Frame, target: int, edge: Edge) -> None:
        if earlier := frame.edges.get(target):
            variables = {
                key: self.emitter.merge(
                    edge.mask, edge.variables.get(key, UNBOUND), earlier.variables.get(key, UNBOUND)
                )
                for key in earlier.variables | edge.variables
            }
            edge = Edge(self.emitter.unite(earlier.mask, edge.mask), variables)
        frame.edges[target] = edge

    def _run_block(self, frame: Frame, index: int, edge: Edge) -> None:
        self.enter(frame, edge)
        while True:
            self._instruction_count += 1
            if self._instruction_count > _MAX_INSTRUCTION_COUNT:
                raise CompilationError("is too large to compile")
            try:
                if not self.execute(frame, index):
                    return
            except PathRaises:
                return
            index += 1
            if index in frame.bytecode.jump_targets:
                self.add_edge(frame, index, self.emitter.mask)
                return

    def _run_iteration(self, frame: Frame, header: int, edge: Edge) -> Edge | None:
        """Compile a loop's body once, and return its back edge."""
        self._run_block(frame, header, edge)
        self.run_region(frame, header + 1, frame.bytecode.loop_ends[header] + 1)
        return frame.edges.pop(header, None)

    def _run_loop(self, frame: Frame, header: int, entry: Edge) -> None:
        if not self._should_unroll(frame, header, entry):
            self._compile_loop(frame, header, entry)
            return
        edge: Edge | None = entry
        while edge:
            edge = self._run_iteration(frame, header, edge)

    def _should_unroll(self, frame: Frame, header: int, entry: Edge) -> bool:
        """Comprehensions must be unrolled, since the length of what they build is part of its type."""
        body = frame.bytecode.instructions[header : frame.bytecode.loop_ends[header]]
        names = [instruction.opname for instruction in body if instruction.opname != "EXTENDED_ARG"]
        if names[:1] != ["FOR_ITER"]:
            return False
        stack: Any = entry.variables[frame]
        length = stack.items[-2].value.length
        builds_items = "YIELD_VALUE" in names or "LIST_APPEND" in names
        return isinstance(length, Constant) and (builds_items or length.value <= self._unroll_limit)

    def _compile_loop(self, frame: Frame, header: int, entry: Edge) -> None:
        """Emit a loop that runs until no lane remains in it.

        The types of the variables that it changes are widened until the body preserves them. The code of earlier
        attempts is left unreachable.
        """
        emitter = self.emitter
        builder = emitter.builder
        preheader = builder.block
        outer_edges = frame.edges
        temporary_count = emitter.temporary_count
        templates: Variables = {}
        frame.loop_depth += 1
        for _ in range(_MAX_WIDENING_STEPS):
            frame.edges = {}
            first_block = emitter.function.append_basic_block()
            builder.position_at_end(first_block)
            mask_variable = emitter.create_variable(emitter.no_lanes)
            storage = {key: self._create_storage(template) for key, template in templates.items()}
            loaded = {key: self._load(value) for key, value in storage.items()}
            start = Edge(builder.load(mask_variable), entry.variables | loaded)
            back_edge = self._run_iteration(frame, header, start) or Edge(emitter.no_lanes, start.variables)
            carried = self._get_changes(back_edge, entry, temporary_count)
            widened = {
                key: emitter.conform(value, templates.get(key) or entry.variables.get(key, UNBOUND))
                for key, value in ({key: back_edge.variables[key] for key in templates} | carried).items()
            }
            if _get_signatures(widened) == _get_signatures(templates):
                break
            templates = widened
            builder.unreachable()
        else:
            raise CompilationError("has a loop in which the type of a variable keeps changing")
        frame.loop_depth -= 1

        exits = {
            target: self._save_exit(edge, entry, temporary_count) for target, edge in frame.edges.items()
        }
        counter = emitter.create_variable(INDEX(0))
        count = builder.add(builder.load(counter), INDEX(1))
        builder.store(count, counter)
        emitter.mask = back_edge.mask
        is_within_limit = emitter.broadcast(builder.icmp_signed("<", count, INDEX(_MAX_LOOP_ITERATIONS)))
        emitter.require(is_within_limit, f"runs a loop for over {_MAX_LOOP_ITERATIONS:,} iterations")
        continuing = emitter.intersect(back_edge.mask, emitter.get_healthy_lanes())
        self._store_all(storage, widened)
        builder.store(continuing, mask_variable)
        following = emitter.function.append_basic_block()
        builder.cbranch(emitter.is_any(continuing), first_block, following)

        builder.position_at_end(preheader)
        initial = {
            key: emitter.conform(entry.variables.get(key, UNBOUND), templates[key]) for key in templates
        }
        self._store_all(storage, initial)
        builder.store(entry.mask, mask_variable)
        builder.store(INDEX(0), counter)
        for saved in exits.values():
            builder.store(emitter.no_lanes, saved.mask)
        builder.branch(first_block)

        builder.position_at_end(following)
        frame.edges = outer_edges
        for target, saved in exits.items():
            changes = {key: self._load(value) for key, value in saved.variables.items()}
            self._join(frame, target, Edge(builder.load(saved.mask), entry.variables | changes))

    def _get_changes(self, edge: Edge, entry: Edge, temporary_count: int) -> Variables:
        """The variables that differ from those before the loop. Each iteration reuses the memory of temporaries."""
        known = {id(part) for value in entry.variables.values() for part in walk(value)}

        def is_local(part: Value) -> bool:
            if isinstance(part, Array):
                return part.allocation.lifetime == "temporary" and part.allocation.number > temporary_count
            return isinstance(part, Constant) and isinstance(part.value, Transient) and id(part) not in known

        def invalidate(key: Any, value: Any) -> Value:
            if isinstance(key, Frame):
                return Container(tuple(invalidate(None, item) for item in value.items))
            return _LOOP_CARRIED if any(map(is_local, walk(value))) else value

        changes = edge.variables.items()
        return {
            key: invalidate(key, value) for key, value in changes if value is not entry.variables.get(key)
        }

    def _save_exit(self, edge: Edge, entry: Edge, temporary_count: int) -> Edge:
        """Lanes leave in different iterations, so each exit accumulates its lanes' values in memory."""
        emitter = self.emitter
        builder = emitter.builder
        changes = self._get_changes(edge, entry, temporary_count)
        storage = {key: self._create_storage(value) for key, value in changes.items()}
        for key, value in changes.items():
            for variable, leaf in zip(get_leaves(storage[key]), get_leaves(value), strict=True):
                builder.store(emitter.select(edge.mask, leaf, builder.load(variable)), variable)
        mask_variable = emitter.create_variable(emitter.no_lanes)
        builder.store(emitter.unite(builder.load(mask_variable), edge.mask), mask_variable)
        return Edge(mask_variable, storage)

    def _create_storage(self, template: Value) -> Value:
        return map_leaves(template, lambda leaf, _: self.emitter.create_variable(leaf.type(None)))

    def _load(self, storage: Value) -> Value:
        return map_leaves(storage, lambda variable, _: self.emitter.builder.load(variable))

    def _store_all(self, storage: Variables, values: Variables) -> None:
        for key, value in values.items():
            for variable, leaf in zip(get_leaves(storage[key]), get_leaves(value), strict=True):
                self.emitter.builder.store(leaf, variable)


def _get_signatures(variables: Variables) -> dict[Any, Any]:
    return {key: get_signature(value) for key, value in variables.items()}
