"""From a Player's program to a guest of the simulator. One step function serves all, and calls each one's code."""

import functools
import threading
from typing import Any

import numba
import numpy as np

from ....core.jit import helper, index, kernel, words_at
from ..linking import load_code
from ..simulator.guests import (
    CHANCES,
    COVERAGE,
    EVENTS,
    FAILURES,
    FREE,
    GLOBAL_SEEDS,
    SEEDS,
    TURN_SHIFT,
    Guest,
    address_of,
    call_at,
    count_coverage_words,
)
from ..simulator.lanes import LANES
from . import runtime  # noqa: F401  (it fills the registers)
from .runtime import operations as home_word
from .runtime.collector import end_move
from .runtime.dicts import reindex
from .runtime.generators import STATE_WORDS
from .runtime.operations import APART, HOME_WORDS, OPERATIONS
from .runtime.values import (
    GENERATOR,
    MOVE,
    PAYLOAD,
    PAYLOAD_BITS,
    TUPLE,
    D,
    is_record,
    read,
    tag_of,
    write,
)

MAX_HEAP_WORDS = 2**24
_LANE_HEADER = HOME_WORDS + 2 * STATE_WORDS  # the home, and the states of the two global generators
_NO_EVENT = -1  # before the first round
IS_SHARED = 2**46  # in the address of a record of an image, beside its offset in bytes
# Many live lanes share the simulator's own work, and few stay in the processor's cache.
_FEWEST_LANES = 2
_MOST_LANES = LANES // 4
_WORDS_IN_CACHE = 2**17
# Long histories are seldom read back, so a few lanes pay off beyond the cache too, while their memory is modest.
_LANES_BEYOND_CACHE = 8
_WORDS_BEYOND_CACHE = 2**21
_WORDS_BEFORE_COLLECTING = 2**15

# The shared words start with these. ORIGINAL is the address of the records that each lane starts with.
_CODE, _TABLE, _CONSTANTS, _ORIGINAL, _ORIGINAL_WORDS, _PLAYER, _OPPONENT, _ROOM, _USES_NUMPY, _HEADER = (
    range(10)
)

_compiling = threading.RLock()


def create_guest(program: Any) -> Guest:
    """Each lane has two heaps, for the collector. They are ample, since pages that are never written cost nothing."""
    room = min(4 * program.heap_words + 2 * _WORDS_BEFORE_COLLECTING, MAX_HEAP_WORDS)
    image = program.image
    shared = np.concatenate([np.zeros(_HEADER, np.int64), image.constants, image.own, image.shared])
    constants = shared.ctypes.data + 8 * _HEADER
    own = constants + image.constants.nbytes
    frozen = own + image.own.nbytes
    shared[_HEADER:] = _placed(shared[_HEADER:], own, frozen)
    shared[_CODE] = load_code(program.key, program.code, 2, functools.partial(_link_operations, program.code))
    shared[_TABLE] = load_runtime().ctypes.data
    shared[_CONSTANTS] = constants
    shared[_ORIGINAL] = own
    shared[_ORIGINAL_WORDS] = len(image.own)
    shared[[_PLAYER, _OPPONENT]] = _placed(image.players, own, frozen)
    shared[_ROOM] = room
    shared[_USES_NUMPY] = program.uses_numpy
    home = np.zeros(HOME_WORDS, np.int64)
    home[home_word.TABLE] = shared[_TABLE]
    _index_all(home.ctypes.data, _placed(image.tables, own, frozen))
    lanes = _choose_lane_count(program.heap_words)
    return Guest(
        address_of(_step),
        shared,
        lanes * (_LANE_HEADER + 2 * room),
        stochastic=False,
        draws_branches=False,
        lanes=lanes,
        coverage_word_count=count_coverage_words(len(program.branch_locations)),
    )


def _choose_lane_count(heap_words: int) -> int:
    within_cache = min(_WORDS_IN_CACHE // heap_words, _MOST_LANES)
    beyond_cache = min(_WORDS_BEYOND_CACHE // heap_words, _LANES_BEYOND_CACHE)
    return max(within_cache, beyond_cache, _FEWEST_LANES)


def home_of(own: np.ndarray) -> np.ndarray:
    """That of the first live lane."""
    return own[FREE : FREE + HOME_WORDS]


def _link_operations(code: str, module: Any, context: Any) -> None:
    """Add the inlined operations that the code names to what numba is compiling."""
    for operation in OPERATIONS.values():
        if f'"{operation.symbol}"' in code:
            found = operation.compiled()
            module.get_function(operation.symbol).name = found.fndesc.llvm_func_name
            context.active_code_library.add_linking_library(found.library)


@functools.cache
def load_runtime() -> np.ndarray:
    """The address of each operation that is compiled apart."""
    with _compiling:
        return np.array([address_of(each.function, (numba.int64,) * each.arity) for each in APART])


def _placed(words: np.ndarray, own: int, frozen: int) -> np.ndarray:
    """An image's words, with the true address in each that refers to a record."""
    tags = words >> PAYLOAD_BITS
    are_records = (tags >= GENERATOR) & (tags <= TUPLE)
    return words + are_records * np.where(words & IS_SHARED, frozen - IS_SHARED, own)


@kernel
def _index_all(home: int, tables: np.ndarray) -> None:
    for table in tables:
        reindex(home, table)


@kernel
def _step(shared: int, own_at: int, first: int, end: int, turn: int) -> None:
    own = words_at(own_at, FREE)
    room = read(shared, _ROOM)
    chances = own.view(np.float64)
    for lane in range(first, end):
        if own[index(FAILURES + lane)]:
            continue
        home = own_at + 8 * (FREE + (lane - first) * (_LANE_HEADER + 2 * room))
        if turn == 0:
            _move_in(home, shared, own_at + 8 * lane)
        event = own[index(EVENTS + lane)] if turn else _NO_EVENT
        has_failed, move = call_at(read(shared, _CODE), (home, event))
        if has_failed or tag_of(move) != MOVE:
            failure = read(home, home_word.FAILURE) if has_failed else home_word.NO_MOVE
            code = 1 + failure + home_word.FAILURE_COUNT * read(home, home_word.PLACE)
            own[index(FAILURES + lane)] = code + (turn << TURN_SHIFT)
            continue
        chances[index(CHANCES + lane)] = move != D
        end_move(home)


@helper
def _move_in(home: int, shared: int, rows: int) -> None:
    """Start a lane with its own copy of the Player. `rows` is the address of its entry in the guest's first row."""
    base = home + 8 * _LANE_HEADER
    room = 8 * read(shared, _ROOM)
    original = read(shared, _ORIGINAL)
    count = read(shared, _ORIGINAL_WORDS)
    for place in range(count):
        write(base, place, _copied(read(original, place), original, count, base))
    for field in range(HOME_WORDS):
        write(home, field, 0)
    top = base + 8 * count
    for field, word in (
        (home_word.BASE, base),
        (home_word.TOP, top),
        (home_word.OLD, top),
        (home_word.DUE, top + 8 * _WORDS_BEFORE_COLLECTING),
        (home_word.END, base + room),
        (home_word.SPARE, base + room),
        (home_word.TABLE, read(shared, _TABLE)),
        (home_word.CONSTANTS, read(shared, _CONSTANTS)),
        (home_word.SEED, read(rows, SEEDS)),
        (home_word.GLOBAL_SEED, read(rows, GLOBAL_SEEDS)),
        (home_word.COVERAGE, rows + 8 * COVERAGE),
        (home_word.USES_NUMPY, read(shared, _USES_NUMPY)),
        (home_word.PLAYER, _copied(read(shared, _PLAYER), original, count, base)),
        (home_word.OPPONENT, _copied(read(shared, _OPPONENT), original, count, base)),
    ):
        write(home, field, word)


@helper
def _copied(word: int, original: int, count: int, base: int) -> int:
    is_own = is_record(word) and original <= word & PAYLOAD < original + 8 * count
    return word + base - original if is_own else word
