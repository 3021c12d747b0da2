"""The one place for numba's options, and the arithmetic that kernels share."""

import functools
import hashlib
import math
import types
import typing
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core import ccallback, sigutils

from .annotations import get_annotations
from .code_cache import CodeCache

GOLDEN = np.uint64(0x9E3779B97F4A7C15)
LOG_TWO_HEAD, LOG_TWO_TAIL = 0.6931471803691238, 1.9082149292705877e-10  # multiples of the head are exact
_EXPONENTIAL_SERIES = tuple(1 / math.factorial(power) for power in range(13, 0, -1))
REORDERED_SUMS = {"reassoc", "contract"}
_OPTIONS: dict[str, Any] = {"error_model": "numpy"}


def _classes_in(annotations: Iterable[Any]) -> list[type]:
    """Not the annotations themselves: `Callable[...]` leads to caches that change as libraries are imported."""
    classes = []
    for each in annotations:
        classes += [each] if isinstance(each, type) else _classes_in(typing.get_args(each))
    return classes


def kernel(function: Callable[..., Any], **options: Any) -> Any:
    """Compile on first use, keep the result on disk, and release the GIL."""
    options |= {"nogil": True, "no_cfunc_wrapper": True, **_OPTIONS}
    return _cached(numba.njit(function, **options), function, options)


def kernel_for(key: str, function: Any, **options: Any) -> Any:
    """A kernel that is made at run time for someone else's code, of which `key` is the fingerprint.

    Our code has a hand in how that is compiled, and so any change to the package counts.
    """
    function.__qualname__ = f"{function.__name__}_{key}"  # compiled code is linked by name
    options |= {"nogil": True, "no_cfunc_wrapper": True, **_OPTIONS}
    compiled = numba.njit(function, **options)
    # All share one name, so that the entries of edited code count towards one limit.
    variant = function.__qualname__, _classes_in(get_annotations(function).values()), options
    compiled._cache = CodeCache("runtime_kernel", source_key(), variant)
    return compiled


@functools.cache
def source_key() -> str:
    folder = Path(__file__).parents[1]
    sources = sorted(
        path for top in ("core", "strategies", "tournaments") for path in (folder / top).rglob("*.py")
    )
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()


def c_function(function: Callable[..., Any], signature: Any) -> Any:
    """A function to pass to a kernel. Passing a kernel instead would make the cache miss."""
    compiled = ccallback.CFunc(function, sigutils.normalize_signature(signature), {}, dict(_OPTIONS))
    _cached(compiled, function, _OPTIONS).compile()
    return compiled


def _cached(compiled: Any, function: Callable[..., Any], options: dict[str, Any]) -> Any:
    # The annotations bring in the fields of named tuples, whose order is compiled in.
    source = function, _classes_in(function.__annotations__.values())
    compiled._cache = CodeCache(f"{function.__module__}.{function.__qualname__}", source, options)
    return compiled


def helper(function: Callable[..., Any], **options: Any) -> Any:
    """A function that only kernels call: it is compiled into them, which lets their loops vectorise."""
    options |= {"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return numba.njit(function, **options, **_OPTIONS)


def allow_in_kernels(module: types.ModuleType) -> None:
    """Let kernels call the plain functions of a module, which is then of use without numba too."""
    for function in vars(module).values():
        if isinstance(function, types.FunctionType) and function.__module__ == module.__name__:
            numba.extending.register_jitable(forceinline=True, **_OPTIONS)(function)


def borrowing_kernel(function: Callable[..., Any], **options: Any) -> Any:
    """A kernel that makes no array, and so need not count references. Counting can cost more than its loops do."""
    return kernel(function, _nrt=False, **options)


def summing_kernel(function: Callable[..., Any]) -> Any:
    """A kernel whose sums may be added in any order, and so vectorise."""
    return kernel(function, fastmath=REORDERED_SUMS)


@numba.extending.intrinsic
def _pointer(_typing: Any, _address: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        return builder.inttoptr(operands[0], context.get_value_type(signature.return_type))

    return numba.types.CPointer(numba.int64)(numba.int64), emit


@functools.partial(helper, _nrt=True)  # or a borrowing kernel would not let it return an array
def words_at(address: int, count: int) -> np.ndarray:
    """Memory that someone else owns, as 64-bit numbers. No references to it are counted."""
    return numba.carray(_pointer(address), count)


@helper
def index(place: int) -> np.uint64:
    """Unsigned, to spare a loop numba's check for negative indices, which would keep it scalar."""
    return np.uint64(place)


@helper
def random_bits(key: np.uint64, position: int) -> np.uint64:
    """The 64 bits at a position of the stream `key`: SplitMix64, which needs no state to jump there."""
    bits = key + np.uint64(position) * GOLDEN
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@helper
def stream(seed: int, first: int, second: int, purpose: int) -> np.uint64:
    """The key of an independent stream, named by a seed and three whole numbers."""
    return random_bits(random_bits(random_bits(random_bits(np.uint64(seed), 1), first), second), purpose)


@helper
def uniform(key: np.uint64, position: int) -> float:
    """The number in [0, 1) at a position of a stream."""
    return np.int64(random_bits(key, position) >> np.uint64(11)) * 2.0**-53


@helper
def exponential(x: float) -> float:
    """exp(x) to the last digit or two, for |x| <= 708 and constant beyond. Unlike `math.exp`, it vectorises."""
    x = 708.0 if x > 708 else x
    x = -708.0 if x < -708 else x
    whole = np.floor(x * (1 / math.log(2)) + 0.5)
    rest = x - whole * LOG_TWO_HEAD - whole * LOG_TWO_TAIL
    excess = 0.0
    for factor in _EXPONENTIAL_SERIES:
        excess = (excess + factor) * rest
    # Adding 1.5 x 2^52 leaves a whole number in the low bits.
    scale = np.int64(np.float64(whole + (1023 + 1.5 * 2**52)).view(np.int64) << 52).view(np.float64)
    return scale + scale * excess


@helper
def power_of_two(x: np.float32) -> np.float32:
    """2^x to seven digits, for |x| <= 60 and constant beyond: enough to draw a move, but not to report."""
    single = np.float32
    x = min(max(x, single(-60)), single(60))
    whole = np.floor(x + single(0.5))
    y = (x - whole) * single(math.log(2))
    tail = single(1 / 24) + y * single(1 / 120) + y * y * single(1 / 720)
    series = single(1) + y + y * y * (single(1 / 2) + y * single(1 / 6) + y * y * tail)
    return series * np.int32((np.int32(whole) + 127) << 23).view(single)
