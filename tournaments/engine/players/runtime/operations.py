"""The two kinds of operation that compiled Players call, and the `home` that each gets first.

A home is the record of one lane of one seat: its free memory, its Player, and why it failed. All arguments and results
are 64-bit numbers. An operation fails by raising, after it has noted the kind of failure.
"""

import inspect
from collections.abc import Callable
from typing import Any, NamedTuple

import numba
from llvmlite import ir

from .....core.jit import helper, kernel
from ...linking import get_function_type
from .values import (
    PAYLOAD,
    WORD,
    address_in,
    is_record,
    read,
    tagged,
    write,
)

# The words of a home. Memory is given out from TOP up to END; what lies below OLD was there before this move.
TOP, END, OLD, IS_KEPT, BASE, SPARE, DUE, PEAK, STEPS = range(9)
FAILURE, PLACE, TABLE, CONSTANTS, SEED, GLOBAL_SEED, SEEDED_GLOBALS, PLAYER, OPPONENT = range(9, 18)
# COVERAGE is the address of the lane's first word of branch bits. Numbers do not record whether they are numpy's.
# So if the Player USES_NUMPY, an operation fails wherever a numpy scalar would give another result.
COVERAGE, USES_NUMPY, HOME_WORDS = range(18, 21)

# A Player may catch these, as Python would have raised them.
CATCHABLE = IndexError, KeyError, ZeroDivisionError, AttributeError, ValueError
NO_INDEX, NO_KEY, BY_ZERO, NO_ATTRIBUTE, NO_VALUE = range(len(CATCHABLE))
# After any of these, Python plays the match.
UNSUPPORTED, TOO_LARGE, SHARED, NO_MEMORY, NUMPY_SCALAR, NO_MOVE, FAILURE_COUNT = range(5, 12)

_MOST_STEPS = 10**8  # in one move


class Operation(NamedTuple):
    name: str
    function: Any
    arity: int
    place: int | None  # in the table of addresses, unless it is inlined

    @property
    def symbol(self) -> str:
        """Its name in a Player's code, until that is linked."""
        return f"runtime.{self.name}"

    def compiled(self) -> Any:
        arguments = (numba.int64,) * self.arity
        self.function.compile(numba.int64(*arguments))
        return self.function.overloads[arguments]


OPERATIONS: dict[Any, Operation] = {}  # by what stands for each in the source
APART: list[Operation] = []


def inlined(function: Callable[..., int]) -> Any:
    """A short one, which is compiled into each Player."""
    compiled = kernel(function, forceinline=True, no_cpython_wrapper=True)
    OPERATIONS[compiled] = Operation(
        function.__name__, compiled, len(inspect.signature(function).parameters), None
    )
    return compiled


def apart(function: Callable[..., int]) -> Any:
    """One that is compiled once, and called by its address. That keeps compiling quick, and allows recursion."""
    arity = len(inspect.signature(function).parameters)
    place = len(APART)

    def typed(_typing: Any, *_arguments: Any) -> Any:
        def emit(_context: Any, builder: Any, _signature: Any, operands: Any) -> Any:
            arguments = [builder.extract_value(operands[0], index) for index in range(arity)]
            with builder.goto_entry_block():
                result = builder.alloca(WORD)
            exception = builder.function.args[1]
            status = builder.call(_slow_way(builder.module, arity, place), [result, exception, *arguments])
            with builder.if_then(builder.icmp_signed("!=", status, status.type(0)), likely=False):
                builder.ret(status)
            return builder.load(result)

        return numba.int64(numba.types.StarArgUniTuple(numba.int64, arity)), emit

    caller = numba.extending.intrinsic(typed)
    OPERATIONS[caller] = Operation(function.__name__, kernel(function, no_cpython_wrapper=True), arity, place)
    APART.append(OPERATIONS[caller])
    return caller


def _slow_way(module: Any, arity: int, place: int) -> Any:
    """A caller that is marked as rare, so that LLVM gives its registers to the quick way beside it."""
    name = f"slow_way_{place}"
    if name not in module.globals:
        function = ir.Function(module, get_function_type(arity), name)
        function.linkage = "internal"
        function.attributes.add("cold")
        function.attributes.add("noinline")
        builder = ir.IRBuilder(function.append_basic_block())
        builder.ret(builder.call(callee_apart(builder, function.args[2:], place), function.args, tail=True))
    return module.globals[name]


def callee_apart(builder: Any, arguments: list[Any], place: int) -> Any:
    table = builder.load(address_in(builder, arguments[0], WORD(TABLE)))
    address = builder.load(address_in(builder, table, WORD(place)))
    return builder.inttoptr(address, ir.PointerType(get_function_type(len(arguments))))


@numba.extending.intrinsic
def is_likely(_typing: Any, _holds: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, operands: Any) -> Any:
        flag = operands[0].type
        expect = builder.module.declare_intrinsic("llvm.expect", [flag], ir.FunctionType(flag, [flag, flag]))
        return builder.call(expect, [operands[0], flag(1)])

    return numba.boolean(numba.boolean), emit


@helper
def require(home: int, holds: bool, failure: int) -> None:
    if not is_likely(holds):
        write(home, FAILURE, failure)
        raise RuntimeError


@helper
def require_python_numbers(home: int, is_harmless: bool) -> None:
    require(home, is_harmless or not read(home, USES_NUMPY), NUMPY_SCALAR)


@inlined
def check_python_numbers(home: int, is_harmless: int) -> int:
    """For the prelude. `is_harmless` is True if numpy scalars give the same result here."""
    require_python_numbers(home, is_harmless & 1 == 1)
    return 0


@inlined
def take_a_step(home: int) -> int:
    """Of a while loop. An endless one goes to Python, where it can be interrupted."""
    write(home, STEPS, read(home, STEPS) + 1)
    require(home, read(home, STEPS) < _MOST_STEPS, UNSUPPORTED)
    return 0


@helper
def new_record(home: int, tag: int, size: int) -> int:
    """Its words, but for the size, are the caller's to fill."""
    address = read(home, TOP)
    require(home, size < (read(home, END) - address) >> 3, NO_MEMORY)
    write(home, TOP, address + 8 * size)
    write(address, 0, size)
    return tagged(tag, address)


@helper
def store(home: int, record: int, field: int, value: int) -> None:
    """Write a value into any record. Unless an old one comes to refer to another, a move leaves only garbage."""
    write(record, field, value)
    if is_record(value) and not read(home, OLD) <= record & PAYLOAD < read(home, TOP):
        write(home, IS_KEPT, 1)
