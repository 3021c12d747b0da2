"""Arithmetic on a block of matches side by side, written so that the compiler vectorises it."""

from typing import Any

import numba
import numpy as np

from ....core.jit import helper

LANES = 256
WORD = 32  # the rounds whose bits fit in one lane's number
_CACHE_LINE = 64  # bytes


def _narrow(instruction: str) -> Any:
    """An operation that stays in 32 bits. numba's own widen to 64, which halves the lanes in a vector."""

    def typed(_typing: Any, first: Any, second: Any) -> Any:
        def emit(_context: Any, builder: Any, _signature: Any, operands: Any) -> Any:
            return getattr(builder, instruction)(*operands)

        return numba.int32(numba.int32, numba.int32), emit

    return numba.extending.intrinsic(typed)


plus, minus, times = map(_narrow, ["add", "sub", "mul"])
left, right, signed_right = map(_narrow, ["shl", "lshr", "ashr"])
both, either, differ = map(_narrow, ["and_", "or_", "xor"])


def aligned(size: int, kind: type[np.generic]) -> np.ndarray:
    """An empty array that starts on a cache line, so that no vector straddles two."""
    width = np.dtype(kind).itemsize
    block = np.empty(size + _CACHE_LINE // width, kind)
    skip = -block.ctypes.data % _CACHE_LINE // width
    return block[skip : skip + size]


@helper
def set_bits(word: np.int32) -> np.int32:
    word = minus(word, both(right(word, 1), 0x55555555))
    word = plus(both(word, 0x33333333), both(right(word, 2), 0x33333333))
    return right(times(both(plus(word, right(word, 4)), 0x0F0F0F0F), 0x01010101), 24)


@helper
def eight(row: np.ndarray, at: int) -> tuple[float, ...]:
    return row[at], row[at + 1], row[at + 2], row[at + 3], row[at + 4], row[at + 5], row[at + 6], row[at + 7]


@helper
def pick(entries: tuple[float, ...], signs: tuple[np.int32, ...]) -> float:
    """The entry that three signs index, by selection among registers: far quicker than a load by index."""
    a, b, c, d, e, f, g, h = entries
    a, b, c, d = (b, d, f, h) if signs[2] < 0 else (a, c, e, g)
    a, b = (b, d) if signs[1] < 0 else (a, c)
    return b if signs[0] < 0 else a
