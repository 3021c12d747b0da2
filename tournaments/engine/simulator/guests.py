"""How the simulator runs a *guest*: code that was compiled apart from it, for an Agent, a Player or a best reply.

A guest is a function `step(shared, own, first, end, turn)`. It lets each lane from `first` to `end` learn from the
last round, or start if `turn` is 0, and writes the lane's probability of C. The first two arguments are addresses:

- `shared` holds what all its matches have in common, such as their initial state;
- `own` starts with the rows below, and goes on with whatever the guest keeps for each lane.

A lane that fails plays on with arbitrary moves, and the verifier replays its match in Python.
"""

import mmap
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import ir

from ....core.jit import helper, index, kernel, stream, words_at
from ..diagnostics import CompilationError, SourceLocation
from .lanes import LANES, minus
from .packing import DRAW_RANGE
from .seats import Turn, drawn, event_number, move
from .streams import BRANCHES, MOVES

MAX_COVERAGE_WORDS = 64
# Rows of 64-bit numbers, with an entry for each lane. An event is as for tables. The seeds are those of a Player's
# own generator and of the global ones. FAILURES is 0, or the guest's failure code plus the round << TURN_SHIFT.
# The COVERAGE rows have a bit for each branch that the lane has run.
EVENTS, DRAWS, CHANCES, SEEDS, GLOBAL_SEEDS, FAILURES, COVERAGE = range(0, 7 * LANES, LANES)
FREE = COVERAGE + MAX_COVERAGE_WORDS * LANES
TURN_SHIFT = 32
RANDOMNESS = "randomness"  # the key of branch 0, which a lane runs when its play depends on a random number
SIGNATURE = (numba.int64,) * 5
_PLAYERS = 4  # the purpose of the streams of seeds


class Guest(NamedTuple):
    address: int  # of its step
    shared: np.ndarray
    word_count: int  # that it keeps after the rows above
    stochastic: bool  # whether its probability may be other than 0 or 1
    draws_branches: bool  # whether it reads DRAWS
    lanes: int = LANES  # how many may be live at once
    coverage_word_count: int = 1


class BranchTable:
    """Numbers the branches of a strategy's code."""

    def __init__(self) -> None:
        self.locations: list[SourceLocation | None] = [None]
        self._indices: dict[Hashable, int] = {RANDOMNESS: 0}

    def get_index(self, key: Hashable, location: SourceLocation | None) -> int:
        if key not in self._indices:
            if len(self.locations) == 64 * MAX_COVERAGE_WORDS:
                raise CompilationError("is too large to compile")
            self._indices[key] = len(self.locations)
            self.locations.append(location)
        return self._indices[key]


def count_coverage_words(branch_count: int) -> int:
    return -(-branch_count // 64)


def allocate_memories(guests: Sequence[Guest]) -> tuple[np.ndarray, np.ndarray]:
    """The `own` memory of each seat, for any two of the guests. Pages that are never written cost nothing."""
    size = FREE + max(guest.word_count for guest in guests)
    return _map_zeros(size), _map_zeros(size)


def _map_zeros(word_count: int) -> np.ndarray:
    # numpy would ask for huge pages, and each lane's sparse heap would then occupy megabytes.
    return np.frombuffer(mmap.mmap(-1, 8 * word_count, access=mmap.ACCESS_COPY), np.int64)


def address_of(function: Any, arguments: tuple[Any, ...] = SIGNATURE) -> int:
    """Of a kernel, which is compiled for these arguments if it is not yet."""
    function.compile(arguments)
    compiled = function.overloads[arguments]
    return compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)


@numba.extending.intrinsic
def call_at(_typing: Any, _address: Any, arguments: Any) -> Any:
    """By numba's own convention. Gives whether it raised an exception, and otherwise the word that it returned."""
    kinds = (numba.int64,) * len(arguments)
    found = numba.types.Tuple([numba.boolean, numba.int64])

    def emit(context: Any, builder: Any, _signature: Any, operands: Any) -> Any:
        convention = context.call_conv
        callee = builder.inttoptr(
            operands[0], ir.PointerType(convention.get_function_type(numba.int64, kinds))
        )
        values = [builder.extract_value(operands[1], place) for place in range(len(kinds))]
        status, result = convention.call_function(builder, callee, numba.int64, kinds, values)
        return context.make_tuple(builder, found, [status.is_error, result])

    return found(numba.int64, numba.types.UniTuple(numba.int64, len(kinds))), emit


@helper
def _derive_seed(seed: int, match: int, generator_index: int) -> int:
    return int(np.int64(stream(seed, match, generator_index, _PLAYERS) >> np.uint64(32)))


@kernel
def derive_seeds(seed: int, match: int, seat: int) -> tuple[int, int]:
    """The seeds of a seat's own generator and of its global ones."""
    return _derive_seed(seed, match, seat), _derive_seed(seed, match, 2 + seat)


@helper
def start_matches(memory: int, header: Any, seat: int, seed: int, block: int, live: range) -> None:
    own = words_at(memory, FREE)
    for lane in live:
        own[index(SEEDS + lane)] = _derive_seed(seed, block * LANES + lane, seat)
        own[index(GLOBAL_SEEDS + lane)] = _derive_seed(seed, block * LANES + lane, 2 + seat)
    for row in range(1 + header.coverage_word_count):
        for lane in live:
            own[index(FAILURES + row * LANES + lane)] = 0


@helper
def collect_reports(memory: int, header: Any, live: range, reports: np.ndarray, column: int) -> None:
    """Copy the FAILURES and COVERAGE rows to `reports`, which is [row, match]. Lane 0 has the given column."""
    own = words_at(memory, FREE)
    for row in range(1 + header.coverage_word_count):
        for lane in live:
            reports[row, index(column + lane)] = own[index(FAILURES + row * LANES + lane)]


@helper
def call_guest(lanes: np.ndarray, turn: Turn, header: Any, memory: int, live: range, round_: int) -> None:
    """Let the guest of a seat learn and move in the `live` lanes."""
    whole = words_at(memory, FREE)
    real = whole.view(np.float64)
    for lane in live:
        whole[index(EVENTS + lane)] = event_number(lanes, turn, lane)
    if header.branching > 1:
        for lane in live:
            real[index(DRAWS + lane)] = drawn(lanes, turn, BRANCHES, lane) / DRAW_RANGE
    call_at(header.address, (header.shared, memory, live.start, live.stop, round_))
    for lane in live:
        draw = drawn(lanes, turn, MOVES, lane) if header.draws_moves else np.int32(0)
        move(lanes, turn, lane, minus(0, draw >= real[index(CHANCES + lane)] * DRAW_RANGE))
