"""The Mersenne Twister of numpy's RandomState and of Python's `random`, seeded as each of them seeds it.

A generator is seeded when it is first drawn from, as that takes longer than many a short match.
"""

from .....core.jit import helper
from .operations import (
    GLOBAL_SEED,
    HOME_WORDS,
    SEED,
    SEEDED_GLOBALS,
    UNSUPPORTED,
    apart,
    new_record,
    require,
    store,
)
from .values import (
    FIRST,
    GENERATOR,
    read,
    real,
    small,
    tag_of,
    write,
)

# A generator's record says whose it is. A Player's own has its state there, and the two global ones follow the home.
OWNER = 1
STATE = 2
GENERATOR_WORDS = 3
OF_PLAYER, OF_NUMPY, OF_PYTHON = range(3)

_WORDS = 624
_REACH = 397  # from a word to the one that it is twisted with
_LOW = 2**32 - 1
_TOP_BIT = 2**31
_NEXT = FIRST + _WORDS  # after a state's size and its words: the place of the next
STATE_WORDS = _NEXT + 1


@helper
def _seed(state: int, seed: int) -> None:
    for place in range(_WORDS):
        write(state, FIRST + place, seed)
        seed = (1_812_433_253 * (seed ^ seed >> 30) + place + 1) & _LOW
    write(state, _NEXT, 0)


@helper
def _seed_as_python(state: int, seed: int) -> None:
    """Matsumoto and Nishimura's `init_by_array`, with a key of one word."""
    _seed(state, 19_650_218)
    place = 1
    for step in range(2 * _WORDS - 1):
        before = read(state, FIRST + place - 1)
        factor, added = (1_664_525, seed) if step < _WORDS else (1_566_083_941, -place)
        mixed = read(state, FIRST + place) ^ ((before ^ before >> 30) * factor)
        write(state, FIRST + place, (mixed + added) & _LOW)
        place += 1
        if place == _WORDS:
            write(state, FIRST, read(state, FIRST + _WORDS - 1))
            place = 1
    write(state, FIRST, _TOP_BIT)


@apart
def _state_of(home: int, generator: int) -> int:
    owner = read(generator, OWNER)
    if owner == OF_PLAYER:
        state = new_record(home, GENERATOR, STATE_WORDS)
        _seed(state, read(home, SEED))
        store(home, generator, STATE, state)
        return state
    state = home + 8 * (HOME_WORDS + STATE_WORDS * (owner - 1))
    if not read(home, SEEDED_GLOBALS) & owner:
        write(home, SEEDED_GLOBALS, read(home, SEEDED_GLOBALS) | owner)
        if owner == OF_NUMPY:
            _seed(state, read(home, GLOBAL_SEED))
        else:
            _seed_as_python(state, read(home, GLOBAL_SEED))
    return state


@helper
def _next_word(home: int, generator: int) -> int:
    """Each word is twisted as it is needed, which gives the same as twisting all at once."""
    require(home, tag_of(generator) == GENERATOR, UNSUPPORTED)
    state = read(generator, STATE) or _state_of(home, generator)
    place = read(state, _NEXT)
    following = 0 if place == _WORDS - 1 else place + 1
    mixed = (read(state, FIRST + place) & _TOP_BIT) | (read(state, FIRST + following) & (_TOP_BIT - 1))
    twisted = (mixed >> 1) ^ (-(mixed & 1) & 0x9908B0DF)
    word = read(state, FIRST + (place + _REACH) % _WORDS) ^ twisted
    write(state, FIRST + place, word)
    write(state, _NEXT, following)
    word ^= word >> 11
    word ^= word << 7 & 0x9D2C5680
    word ^= word << 15 & 0xEFC60000
    return word ^ word >> 18


@apart
def next_word(home: int, generator: int) -> int:
    """32 bits."""
    return small(_next_word(home, generator))


@apart
def next_uniform(home: int, generator: int) -> int:
    high = _next_word(home, generator) >> 5
    low = _next_word(home, generator) >> 6
    return real((high << 26 | low) * 2.0**-53)
