"""A compiled Agent: the code of its class, and the initial state of one instance."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ....core import work
from ....strategies.agents import AgentRule
from ....strategies.blame import blaming
from ....strategies.isolation import SharedState
from ....strategies.random_state import globals_kept, watch_global_generators
from ..diagnostics import CompilationError, Diagnostic, SourceLocation
from ..linking import load_code
from ..simulator.guests import FREE, Guest, count_coverage_words
from ..simulator.lanes import LANES
from ..tolerance import are_close
from .state import SchemaMismatch, encode, get_attributes, infer_schema
from .translation import GROUP_WIDTH, Translation, translate_agent
from .values import get_signature

_WORDS_IN_CACHE = 2**17


@dataclass(frozen=True, eq=False)
class AgentProgram:
    translation: Translation
    shared: np.ndarray

    @property
    def key(self) -> str:
        return self.translation.key

    @property
    def branch_locations(self) -> list[SourceLocation | None]:
        return self.translation.branch_locations

    def create_guest(self) -> Guest:
        translation = self.translation
        group_count = max(_WORDS_IN_CACHE // (GROUP_WIDTH * translation.slot_count + 1), 1)
        lane_count = min(GROUP_WIDTH * group_count, LANES)
        return Guest(
            load_code(translation.key, translation.code, argument_count=5),
            self.shared,
            (lane_count + GROUP_WIDTH) * translation.slot_count,  # the live lanes may start within a group
            translation.draws_moves,
            translation.reads_draw,
            lane_count,
            count_coverage_words(len(translation.branch_locations)),
        )

    def describe_failure(self, code: int) -> Diagnostic:
        return self.translation.failures[code - 1]

    def get_peak_memory(self, memory: np.ndarray) -> int:
        return 0

    def find_difference(self, memory: np.ndarray, lane: int, agent: Any) -> str | None:
        record = memory[FREE : FREE + GROUP_WIDTH * self.translation.slot_count].view(float)
        slots = record[lane % GROUP_WIDTH :: GROUP_WIDTH]
        attributes = get_attributes(agent)
        for name, template in self.translation.schema.items():
            try:
                if not all(
                    are_close(slots[slot], expected) for slot, expected in encode(template, attributes[name])
                ):
                    return f"self.{name}"
            except SchemaMismatch:
                return f"the type of self.{name}"
        return None


def compile_agent(rule: AgentRule) -> AgentProgram:
    """Raises CompilationError."""
    attributes = _get_initial_attributes(rule)
    try:
        translation = _translate(rule.kind, attributes, specializes_integers=False)
    except CompilationError:
        # An integer parameter may give a shape or the bounds of a slice, and a loop may rebind an array.
        translation = _translate(rule.kind, attributes, specializes_integers=True)
    slots = np.zeros(translation.slot_count)
    for first_slot, data in translation.constant_arrays:
        slots[first_slot : first_slot + data.size] = data.ravel()
    for name, template in translation.schema.items():
        try:
            for slot, content in encode(template, attributes[name]):
                slots[slot] = content
        except SchemaMismatch:
            raise CompilationError(f"starts with an integer of over 51 bits in self.{name}") from None
    return AgentProgram(translation, np.concatenate([rule.game, slots]))


def _get_initial_attributes(rule: AgentRule) -> dict[str, Any]:
    """All matches start from these, so `start` must not depend on chance or on what an opponent can change."""
    shared_states = work.remembered("shared state of Agents")
    if rule.kind not in shared_states:
        shared_states[rule.kind] = SharedState(rule.kind)
    shared = shared_states[rule.kind]
    hooks = "__getattr__", "__getattribute__", "__setattr__"
    if hook := next((name for base in rule.kind.__mro__[:-1] for name in hooks if name in vars(base)), None):
        raise CompilationError(f"defines {hook}")
    code = getattr(rule.kind.start, "__code__", None)  # type: ignore[attr-defined]
    location = code and SourceLocation(code.co_filename, code.co_firstlineno)
    with blaming(f"Cannot start {rule.kind.__name__}"), globals_kept(), shared.kept(0) as snapshot:
        have_globals_advanced = watch_global_generators()
        attributes = get_attributes(rule.start)
        is_random = have_globals_advanced() or snapshot.have_generators_advanced()
        has_side_effects = snapshot.has_changed()
    if is_random:
        raise CompilationError("draws random numbers in start", location)
    if shared.entropy_source:
        raise CompilationError(f"uses {shared.entropy_source}, which no seed controls", location)
    if has_side_effects:
        raise CompilationError("changes a global or a class attribute in start", location)
    try:
        _, arrays = infer_schema(attributes, specializes_integers=False)
    except CompilationError as error:
        raise CompilationError(str(error), location) from None
    if any(map(shared.holds, arrays)):
        raise CompilationError("keeps an array of a module or a class in an attribute", location)
    return attributes


def _translate(agent_class: type, attributes: dict[str, Any], specializes_integers: bool) -> Translation:
    schema, _ = infer_schema(attributes, specializes_integers)
    key = (
        agent_class,
        specializes_integers,
        tuple((name, get_signature(value)) for name, value in schema.items()),
    )
    translations = work.remembered("translations of Agents")
    if key not in translations:
        try:
            translations[key] = translate_agent(agent_class, schema, unrolls_long_loops=specializes_integers)
        except CompilationError as error:
            translations[key] = error.diagnostic
    if isinstance(translations[key], Diagnostic):
        raise CompilationError(*translations[key])
    return translations[key]
