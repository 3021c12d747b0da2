"""Python's and numpy's operations on numbers, for vectors of doubles.

A kernel takes the emitter, the possible classes of the operands and the result, and a vector for each operand.
"""

import itertools
import math
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ....core.jit import LOG_TWO_HEAD, LOG_TWO_TAIL
from ..diagnostics import CompilationError
from .emitter import Emitter
from .values import BOOLEAN_TYPES, FLOAT_TYPES, INTEGER_LIMIT, INTEGER_TYPES, NUMPY_TYPES

_EXPONENTIAL_SERIES = tuple(1 / math.factorial(power) for power in range(2, 14))


class Types(NamedTuple):
    operands: tuple[frozenset[type], ...]
    result: frozenset[type]


type Kernel = Callable[..., Any]
KERNELS: dict[Any, Kernel] = {}


def _register(*functions: Any) -> Callable[[Kernel], Kernel]:
    def register(kernel: Kernel) -> Kernel:
        KERNELS.update(dict.fromkeys(functions, kernel))
        return kernel

    return register


def check_integer_range(emitter: Emitter, types: Types, vector: Any) -> Any:
    if types.result & INTEGER_TYPES:
        is_small = emitter.compare("<", emitter.call_intrinsic("fabs", vector), INTEGER_LIMIT)
        emitter.require(is_small, "computes an integer of over 51 bits")
    return vector


def _drop_negative_zero(emitter: Emitter, types: Types, vector: Any) -> Any:
    return vector if types.result & FLOAT_TYPES else emitter.builder.fadd(vector, emitter.splat(0))


def require_finite(emitter: Emitter, vector: Any, reason: str) -> Any:
    emitter.require(emitter.compare("<", emitter.call_intrinsic("fabs", vector), math.inf), reason)
    return vector


def require_ordered(emitter: Emitter, *vectors: Any) -> None:
    for vector in vectors:
        emitter.require(emitter.compare("==", vector, vector), "compares NaN")


@_register(operator.add, np.add)
def add(emitter: Emitter, types: Types, first: Any, second: Any) -> Any:
    total = emitter.builder.fadd(first, second)
    if np.bool_ not in types.result:
        return check_integer_range(emitter, types, total)
    if len(types.result) > 1:  # numpy adds booleans with `or`
        raise CompilationError("adds two values that may or may not be numpy booleans")
    return emitter.from_mask(emitter.compare("!=", total, 0))


@_register(operator.sub, np.subtract)
def _subtract(emitter: Emitter, types: Types, first: Any, second: Any) -> Any:
    return check_integer_range(emitter, types, emitter.builder.fsub(first, second))


@_register(operator.mul, np.multiply)
def _multiply(emitter: Emitter, types: Types, first: Any, second: Any) -> Any:
    product = _drop_negative_zero(emitter, types, emitter.builder.fmul(first, second))
    if any(each <= BOOLEAN_TYPES for each in types.operands):
        return product
    return check_integer_range(emitter, types, product)


@_register(np.square)
def square(emitter: Emitter, types: Types, number: Any, *_exponent: Any) -> Any:
    return check_integer_range(emitter, types, emitter.builder.fmul(number, number))


@_register(operator.truediv, np.divide)
def _divide(emitter: Emitter, types: Types, dividend: Any, divisor: Any) -> Any:
    # numpy returns an infinity with the sign of the zero, which is not tracked where an int may be a float.
    has_known_sign = types.operands[1] <= FLOAT_TYPES or not types.operands[1] & FLOAT_TYPES
    if not (types.result <= NUMPY_TYPES and has_known_sign):
        emitter.require(emitter.compare("!=", divisor, 0), "divides by zero")
    return emitter.builder.fdiv(dividend, divisor)


def _divide_with_remainder(emitter: Emitter, types: Types, dividend: Any, divisor: Any) -> tuple[Any, Any]:
    builder = emitter.builder
    emitter.require(emitter.compare("!=", divisor, 0), "divides by zero")
    if not types.result & FLOAT_TYPES:
        quotient = emitter.call_intrinsic("floor", builder.fdiv(dividend, divisor))
        remainder = builder.fsub(dividend, builder.fmul(quotient, divisor))
        return _drop_negative_zero(emitter, types, quotient), remainder
    # CPython's float_divmod.
    remainder = require_finite(emitter, emitter.call_libm("fmod", dividend, divisor), "divides an infinity")
    quotient = builder.fdiv(builder.fsub(dividend, remainder), divisor)
    is_inexact = emitter.compare("!=", remainder, 0)
    signs_differ = builder.xor(emitter.compare("<", divisor, 0), emitter.compare("<", remainder, 0))
    wraps = builder.and_(is_inexact, signs_differ)
    remainder = emitter.select(wraps, builder.fadd(remainder, divisor), remainder)
    quotient = builder.fsub(quotient, emitter.from_mask(wraps))
    floor = emitter.call_intrinsic("floor", quotient)
    floor = builder.fadd(floor, emitter.from_mask(emitter.compare(">", builder.fsub(quotient, floor), 0.5)))
    return (
        emitter.call_intrinsic("copysign", floor, builder.fdiv(dividend, divisor)),
        emitter.call_intrinsic("copysign", remainder, divisor),
    )


@_register(operator.floordiv)
def _floor_divide(emitter: Emitter, types: Types, dividend: Any, divisor: Any) -> Any:
    return _divide_with_remainder(emitter, types, dividend, divisor)[0]


@_register(operator.mod, np.mod)
def _compute_remainder(emitter: Emitter, types: Types, dividend: Any, divisor: Any) -> Any:
    return _divide_with_remainder(emitter, types, dividend, divisor)[1]


@_register(operator.pow, math.pow, np.power)
def _raise_to_power(emitter: Emitter, types: Types, base: Any, exponent: Any) -> Any:
    if np.int64 in types.result:
        emitter.require(emitter.compare(">=", exponent, 0), "raises a numpy integer to a negative power")
    power = emitter.call_libm("pow", base, exponent)
    return check_integer_range(
        emitter, types, require_finite(emitter, power, "computes a power that is not finite")
    )


@_register(operator.lshift)
def _shift_left(emitter: Emitter, types: Types, number: Any, count: Any) -> Any:
    return check_integer_range(
        emitter, types, emitter.builder.fmul(number, _get_shift_factor(emitter, count))
    )


@_register(operator.rshift)
def _shift_right(emitter: Emitter, types: Types, number: Any, count: Any) -> Any:
    return emitter.call_intrinsic("floor", emitter.builder.fdiv(number, _get_shift_factor(emitter, count)))


def _get_shift_factor(emitter: Emitter, count: Any) -> Any:
    is_valid = emitter.intersect(emitter.compare(">=", count, 0), emitter.compare("<", count, 64))
    emitter.require(is_valid, "shifts by a count outside 0 to 63")
    return _compute_power_of_two(emitter, count)


def _compute_power_of_two(emitter: Emitter, exponent: Any) -> Any:
    biased = emitter.builder.add(emitter.to_integers(exponent), emitter.splat_index(1023))
    return emitter.builder.bitcast(emitter.builder.shl(biased, emitter.splat_index(52)), emitter.vector_type)


def _create_bitwise_kernel(instruction: str) -> Kernel:
    def apply(emitter: Emitter, types: Types, *vectors: Any) -> Any:
        emit = getattr(emitter.builder, instruction)
        if types.result <= BOOLEAN_TYPES:
            return emitter.from_mask(emit(*(emitter.compare("!=", vector, 0) for vector in vectors)))
        return emitter.from_integers(emit(*map(emitter.to_integers, vectors)))

    return apply


def _create_comparison_kernel(symbol: str) -> Kernel:
    return lambda emitter, _types, first, second: emitter.from_mask(emitter.compare(symbol, first, second))


for _function, _instruction in (operator.and_, "and_"), (operator.or_, "or_"), (operator.xor, "xor"):
    KERNELS[_function] = _create_bitwise_kernel(_instruction)

KERNELS[np.logical_and] = KERNELS[operator.and_]
KERNELS[np.logical_or] = KERNELS[operator.or_]

COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    ">=": operator.ge,
}
KERNELS.update({function: _create_comparison_kernel(symbol) for symbol, function in COMPARISONS.items()})


@_register(operator.neg, np.negative)
def _negate(emitter: Emitter, types: Types, number: Any) -> Any:
    return _drop_negative_zero(emitter, types, emitter.builder.fneg(number))


@_register(operator.invert)
def _invert(emitter: Emitter, types: Types, number: Any) -> Any:
    if types.result == {np.bool_}:
        return emitter.builder.fsub(emitter.splat(1), number)
    if np.bool_ in types.result:
        raise CompilationError("applies ~ to a value that may or may not be a numpy boolean")
    return check_integer_range(emitter, types, emitter.builder.fsub(emitter.splat(-1), number))


@_register(operator.pos, float, np.float64)
def _keep(_emitter: Emitter, _types: Types, number: Any) -> Any:
    return number


@_register(bool, np.bool_)
def _convert_to_boolean(emitter: Emitter, _types: Types, number: Any) -> Any:
    return emitter.from_mask(emitter.compare("!=", number, 0))


@_register(np.logical_not)
def _negate_truth(emitter: Emitter, _types: Types, number: Any) -> Any:
    return emitter.from_mask(emitter.compare("==", number, 0))


@_register(abs, np.abs, math.fabs)
def _compute_absolute(emitter: Emitter, _types: Types, number: Any) -> Any:
    return emitter.call_intrinsic("fabs", number)


def _create_rounding_kernel(intrinsic: str) -> Kernel:
    def apply(emitter: Emitter, types: Types, number: Any) -> Any:
        if not types.operands[0] & FLOAT_TYPES:
            return number
        rounded = _drop_negative_zero(emitter, types, emitter.call_intrinsic(intrinsic, number))
        return check_integer_range(emitter, types, rounded)

    return apply


_register(int, np.int64, math.trunc, np.trunc)(_create_rounding_kernel("trunc"))
_register(math.floor, np.floor)(_create_rounding_kernel("floor"))
_register(math.ceil, np.ceil)(_create_rounding_kernel("ceil"))
_register(round, np.rint, np.round)(_create_rounding_kernel("rint"))


def round_to_digits(emitter: Emitter, types: Types, number: Any, digit_count: int) -> Any:
    """numpy rounds the product of the number and 10^digits as a double, and Python rounds the exact product."""
    builder = emitter.builder
    if not types.operands[0] & FLOAT_TYPES:
        return number
    scale = emitter.splat(10**digit_count)
    scaled = builder.fmul(number, scale)
    is_small = emitter.compare("<", emitter.call_intrinsic("fabs", scaled), INTEGER_LIMIT // 2)
    emitter.require(is_small, "rounds a number of over 50 bits")
    if float in types.result:
        error = emitter.call_intrinsic("fma", number, scale, builder.fneg(scaled))
        is_tie = emitter.compare("==", builder.fsub(scaled, emitter.call_intrinsic("floor", scaled)), 0.5)
        is_false_tie = emitter.intersect(is_tie, emitter.compare("!=", error, 0))
        if np.float64 in types.result:
            emitter.require(
                emitter.invert(is_false_tie), "rounds a tie that numpy and Python round differently"
            )
        nudged = builder.fadd(scaled, emitter.call_intrinsic("copysign", emitter.splat(0.25), error))
        scaled = emitter.select(is_false_tie, nudged, scaled)
    return builder.fdiv(emitter.call_intrinsic("rint", scaled), scale)


@_register(np.sign)
def _compute_sign(emitter: Emitter, _types: Types, number: Any) -> Any:
    require_ordered(emitter, number)
    return emitter.builder.fsub(*(emitter.from_mask(emitter.compare(symbol, number, 0)) for symbol in "><"))


@_register(np.maximum)
def compute_maximum(emitter: Emitter, _types: Types, first: Any, second: Any) -> Any:
    require_ordered(emitter, first, second)
    return emitter.select(emitter.compare(">", first, second), first, second)


@_register(np.minimum)
def compute_minimum(emitter: Emitter, _types: Types, first: Any, second: Any) -> Any:
    require_ordered(emitter, first, second)
    return emitter.select(emitter.compare("<", first, second), first, second)


@_register(np.clip)
def _clip(emitter: Emitter, types: Types, number: Any, low: Any, high: Any) -> Any:
    return compute_minimum(emitter, types, compute_maximum(emitter, types, number, low), high)


@_register(np.where)
def _select(emitter: Emitter, _types: Types, condition: Any, chosen: Any, other: Any) -> Any:
    return emitter.select(emitter.compare("!=", condition, 0), chosen, other)


@_register(math.copysign)
def _copy_sign(emitter: Emitter, types: Types, magnitude: Any, sign: Any) -> Any:
    is_signed = emitter.builder.fcmp_ordered("!=", sign, emitter.splat(0))
    if types.operands[1] & FLOAT_TYPES:
        emitter.require(is_signed, "copies the sign of a float that is zero or NaN")
    return emitter.call_intrinsic("copysign", magnitude, sign)


@_register(math.isnan, np.isnan)
def _is_nan(emitter: Emitter, _types: Types, number: Any) -> Any:
    return emitter.from_mask(emitter.compare("!=", number, number))


@_register(math.isinf, np.isinf)
def _is_infinite(emitter: Emitter, _types: Types, number: Any) -> Any:
    return emitter.from_mask(emitter.compare("==", emitter.call_intrinsic("fabs", number), math.inf))


@_register(math.isfinite, np.isfinite)
def _is_finite(emitter: Emitter, _types: Types, number: Any) -> Any:
    return emitter.from_mask(emitter.compare("<", emitter.call_intrinsic("fabs", number), math.inf))


@_register(math.sqrt, np.sqrt)
def _compute_square_root(emitter: Emitter, _types: Types, number: Any) -> Any:
    emitter.require(emitter.compare(">=", number, 0), "takes the square root of a negative number")
    return emitter.call_intrinsic("sqrt", number)


def _split_exponential(emitter: Emitter, x: Any, limit: float) -> tuple[Any, Any]:
    """Return (k, r) with exp(x) = 2^k (1 + r), for x clipped to [-limit, limit]."""
    builder = emitter.builder
    x = emitter.select(emitter.compare(">", x, limit), emitter.splat(limit), x)
    x = emitter.select(emitter.compare("<", x, -limit), emitter.splat(-limit), x)
    exponent = emitter.call_intrinsic("rint", builder.fmul(x, emitter.splat(1 / math.log(2))))
    for part in LOG_TWO_HEAD, LOG_TWO_TAIL:
        x = builder.fsub(x, builder.fmul(exponent, emitter.splat(part)))
    # Estrin's scheme for (exp(x) - 1 - x) / x^2, which has a shorter chain of dependent operations than Horner's.
    terms = list(map(emitter.splat, _EXPONENTIAL_SERIES))
    power = x
    while len(terms) > 1:
        pairs = itertools.batched(terms, 2, strict=False)
        terms = [
            builder.fadd(pair[0], builder.fmul(pair[1], power)) if pair[1:] else pair[0] for pair in pairs
        ]
        power = builder.fmul(power, power)
    return exponent, builder.fadd(x, builder.fmul(builder.fmul(x, x), terms[0]))


@_register(math.exp, np.exp)
def _compute_exponential(emitter: Emitter, types: Types, x: Any) -> Any:
    """Unlike the C library's, it is vectorised. The last digit may differ."""
    builder = emitter.builder
    exponent, excess = _split_exponential(emitter, x, 750)
    # Two factors, since 2^k itself can overflow or be subnormal.
    half = emitter.call_intrinsic("floor", builder.fmul(exponent, emitter.splat(0.5)))
    result = builder.fadd(excess, emitter.splat(1))
    for part in half, builder.fsub(exponent, half):
        result = builder.fmul(result, _compute_power_of_two(emitter, part))
    return result if types.result <= NUMPY_TYPES else require_finite(emitter, result, "overflows in math.exp")


@_register(math.tanh, np.tanh)
def _compute_hyperbolic_tangent(emitter: Emitter, _types: Types, x: Any) -> Any:
    """Computed as expm1(2|x|) / (expm1(2|x|) + 2), with the sign of x. The last digit may differ."""
    builder = emitter.builder
    magnitude = emitter.call_intrinsic("fabs", x)
    exponent, excess = _split_exponential(emitter, builder.fadd(magnitude, magnitude), 100)
    scale = _compute_power_of_two(emitter, exponent)
    less_one = builder.fadd(builder.fmul(scale, excess), builder.fsub(scale, emitter.splat(1)))
    ratio = builder.fdiv(less_one, builder.fadd(less_one, emitter.splat(2)))
    return emitter.call_intrinsic("copysign", ratio, x)


def _create_libm_kernel(name: str) -> Kernel:
    reason = f"calls {name} where its result is not finite"
    return lambda emitter, _types, number: require_finite(emitter, emitter.call_libm(name, number), reason)


for _name in "log log2 log10 log1p expm1 sin cos tan atan sinh cosh erf erfc".split():
    _functions = (getattr(module, _name) for module in (math, np) if hasattr(module, _name))
    _register(*_functions)(_create_libm_kernel(_name))
