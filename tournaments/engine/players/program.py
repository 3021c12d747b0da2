"""A compiled Player: the code of its classes, and an image of one instance under given conditions."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ....core import work
from ....strategies.conditions import Conditions
from ....strategies.families import Strategy
from ....strategies.isolation import SharedState
from ....strategies.random_state import globals_kept, seed_globals, watch_global_generators
from ..diagnostics import CompilationError, Diagnostic, SourceLocation
from ..linking import get_code_key
from ..python_matches import create_player, get_shared_state, has_default_seeding
from ..simulator.guests import Guest
from . import guest
from .comparison import HeapComparer
from .image import Image, Imager, classes_in
from .objects import is_plain_object
from .prelude import players
from .runtime import operations, values
from .runtime.values import WORD
from .translator.calls import Calls
from .translator.meanings import Known, Scope, Value

_SEEDS = 12_345, 67_890
_MOST_CLASSES = 16
_SPARE_WORDS = 2**11
_WORDS_PER_ROUND = 8
_FAILURE_REASONS = {
    operations.NO_MOVE: "returns something that is not an Action",
    operations.TOO_LARGE: "computes an integer of over 47 bits, or a number that is not finite",
    operations.SHARED: "changes something that it shares with other players",
    operations.NO_MEMORY: "needs too much memory",
    operations.NUMPY_SCALAR: "uses a number for which numpy and Python give different results",
    operations.UNSUPPORTED: "applies an operation to values for which it is not compiled",
    **{code: f"raises {cls.__name__}" for code, cls in enumerate(operations.CATCHABLE)},
}


@dataclass(frozen=True, eq=False)
class PlayerProgram:
    key: str
    code: str
    image: Image
    uses_numpy: bool
    slots: list[str]
    failure_locations: list[SourceLocation | None]
    branch_locations: list[SourceLocation | None]
    unsupported_reads: dict[SourceLocation | None, str]  # the reason why each of these lines must fail
    round_count: int
    heap_words: int = guest.MAX_HEAP_WORDS  # that a lane is expected to use

    def create_guest(self) -> Guest:
        return guest.create_guest(self)

    def get_peak_memory(self, memory: np.ndarray) -> int:
        return max(int(guest.home_of(memory)[operations.PEAK]) // 8, len(self.image.own))

    def fit_memory(self, peak_words: int) -> PlayerProgram:
        return replace(self, heap_words=2 * peak_words + _SPARE_WORDS + _WORDS_PER_ROUND * self.round_count)

    def describe_failure(self, code: int) -> Diagnostic:
        location_index, failure = divmod(code - 1, operations.FAILURE_COUNT)
        location = None if failure == operations.NO_MOVE else self.failure_locations[location_index]
        unsupported_read = failure == operations.UNSUPPORTED and self.unsupported_reads.get(location)
        return Diagnostic(unsupported_read or _FAILURE_REASONS[failure], location)

    def find_difference(self, memory: np.ndarray, lane: int, agent: Any) -> str | None:
        name = HeapComparer(self.slots).find_differing_slot(
            int(guest.home_of(memory)[operations.PLAYER]), agent
        )
        return name and f"self.{name}"


def compile_player(strategy: Strategy, conditions: Conditions) -> PlayerProgram:
    """Raises CompilationError. Only the code is reused; the image is always taken from a new Player."""
    shared = get_shared_state(strategy)
    first, second = (_compile_instance(strategy, conditions, shared, seed) for seed in _SEEDS)
    if not all(map(np.array_equal, first.image, second.image, strict=True)):
        raise CompilationError("starts each match from another state")
    return first


def _compile_instance(
    strategy: Strategy, conditions: Conditions, shared: SharedState, seed: int
) -> PlayerProgram:
    with globals_kept(), shared.kept(seed) as snapshot:
        seed_globals(seed)
        have_globals_advanced = watch_global_generators()
        player = create_player(strategy, conditions)
        is_random = have_globals_advanced() or snapshot.have_generators_advanced()
        player.set_seed(seed)
        has_side_effects = snapshot.has_changed()
        hides_a_method = any(callable(getattr(type(player), name, None)) for name in vars(player))
        if hides_a_method or not is_plain_object(player):
            raise CompilationError(
                "replaces one of its methods, or how its attributes are read", _locate_constructor(player)
            )
        translator, translation = _translate(tuple(classes_in(player)))
        imager = Imager(translator.classes, list(translator.slots), shared.holds, seed)
        image = imager.image(player, translator.constants)

    unsupported_reads = _describe_unsupported_reads(translator, imager)
    if isinstance(translation, Diagnostic):
        raise CompilationError(
            unsupported_reads.get(translation.location, translation.reason), translation.location
        )
    for constant, location in zip(translator.constants, translator.constant_locations, strict=True):
        if reason := imager.unsupported_constants.get(id(constant)):
            raise CompilationError(f"uses {reason}", location)
    if is_random and unsupported_reads:  # such as a generator, whose seeding was the draw
        location, reason = unsupported_reads.popitem()
        raise CompilationError(reason, location)
    for applies, reason in (
        (is_random, "draws random numbers as it is made"),
        (not has_default_seeding(player), "overrides set_seed"),
        (shared.entropy_source, f"uses {shared.entropy_source}, which no seed controls"),
        (has_side_effects, "changes a global or a class attribute as it is made"),
    ):
        if applies:
            raise CompilationError(reason, _locate_constructor(player))
    key, code = translation
    return PlayerProgram(
        key,
        code,
        image,
        translator.uses_numpy or imager.has_numpy_values,
        list(translator.slots),
        list(translator.places),
        translator.branches.locations,
        unsupported_reads,
        conditions.rounds(),
    )


def _locate_constructor(player: Any) -> SourceLocation:
    code = type(player).__init__.__code__
    return SourceLocation(code.co_filename, code.co_firstlineno)


def _describe_unsupported_reads(translator: Calls, imager: Imager) -> dict[SourceLocation | None, str]:
    return {
        location: f"reads the attribute {name}, which holds {imager.unsupported_slots[name]}"
        for location, name in reversed(translator.slot_reads)
        if name in imager.unsupported_slots
    }


def _translate(classes: tuple[type, ...]) -> tuple[Calls, tuple[str, str] | Diagnostic]:
    """Return the translator, and either the key and the text of the code or the reason why there is none."""
    if len(classes) > _MOST_CLASSES:
        raise CompilationError(f"holds objects of more than {_MOST_CLASSES} classes, as a large team does")
    translations = work.remembered("translations of Players")
    if classes not in translations:
        translator = Calls()
        try:
            code = _emit_next_move(translator, classes)
            translations[classes] = translator, (get_code_key(code), code)
        except CompilationError as error:
            translations[classes] = translator, error.diagnostic
    return translations[classes]


def _emit_next_move(translator: Calls, classes: tuple[type, ...]) -> str:
    translator.classes = list(classes)
    translator.scope = Scope(players.next_move)
    builder = translator.builder
    event = translator.event
    player = Value(translator.read_home(operations.PLAYER), classes[0])
    opponent = Value(translator.read_home(operations.OPPONENT), players.Opponent)
    has_played = translator.as_flag(builder.icmp_signed(">=", event, WORD(0)))
    own = _move_in(builder, builder.lshr(event, WORD(1)))
    seen = _move_in(builder, event)
    move = translator.called(Known(players.next_move), [player, opponent, has_played, own, seen], {})
    return translator.finish(translator.word(move))


def _move_in(builder: Any, bits: Any) -> Value:
    """D if the lowest is set."""
    return Value(builder.or_(builder.and_(bits, WORD(1)), WORD(values.C)))
