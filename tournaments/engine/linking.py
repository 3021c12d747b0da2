"""Turns the LLVM code of either compiler into machine code. The cache key is the code itself, and no data."""

import functools
import hashlib
import threading
from collections.abc import Callable
from typing import Any

import numba
from llvmlite import binding, ir

from ...core.jit import kernel_for
from .simulator.guests import address_of

ENTRY_NAME = "strategy_entry"

type Linker = Callable[[Any, Any], None]  # adds the libraries that a parsed module needs to numba's context

_kernels: dict[str, Any] = {}  # machine code lives only as long as its kernel
_lock = threading.RLock()


def get_function_type(argument_count: int) -> Any:
    """The type of a function of 64-bit integers, in numba's calling convention."""
    convention = numba.core.registry.cpu_target.target_context.call_conv
    return convention.get_function_type(numba.int64, (numba.int64,) * argument_count)


def get_code_key(code: str) -> str:
    return hashlib.sha256(code.encode()).hexdigest()[:20]


def load_code(key: str, code: str, argument_count: int, link: Linker | None = None) -> int:
    """Return the address of the code's entry function, which is compiled unless it is in the cache."""
    signature = (numba.int64,) * argument_count
    with _lock:
        if key not in _kernels:
            emit = functools.partial(_emit_call, f"strategy_{key}", code, link)

            @numba.extending.intrinsic
            def call_entry(_typing: Any, arguments: Any) -> Any:
                return numba.int64(arguments), emit

            def play_move(home: int, event: int) -> int:
                return call_entry((home, event))

            def play_round(shared: int, own: int, first: int, end: int, turn: int) -> int:
                return call_entry((shared, own, first, end, turn))

            wrapper = play_move if argument_count == 2 else play_round
            _kernels[key] = kernel_for(key, wrapper, no_cpython_wrapper=True)
        return address_of(_kernels[key], signature)


def _emit_call(
    name: str, code: str, link: Linker | None, context: Any, builder: Any, signature: Any, operands: Any
) -> Any:
    module = binding.parse_assembly(code)
    module.triple = builder.module.triple
    module.data_layout = builder.module.data_layout
    module.get_function(ENTRY_NAME).name = name
    if link:
        link(module, context)
    context.active_code_library.add_llvm_module(module)
    [argument_types] = signature.args
    arguments = [builder.extract_value(operands[0], index) for index in range(len(argument_types))]
    callee = ir.Function(builder.module, get_function_type(len(arguments)), name)
    status, result = context.call_conv.call_function(builder, callee, numba.int64, argument_types, arguments)
    with builder.if_then(status.is_error):
        context.call_conv.return_status_propagate(builder, status)
    return result
