"""What a function names, reads and assigns, as its bytecode shows."""

import dis
import functools
import types
from collections.abc import Callable
from typing import Any, NamedTuple


class Names(NamedTuple):
    globals: tuple[str, ...]
    attributes: tuple[str, ...]


@functools.lru_cache(maxsize=4096)
def names_in(code: types.CodeType) -> Names:
    """Those that some code, or a function within it, uses."""
    steps = [step for step in dis.get_instructions(code) if step.opcode in dis.hasname]
    among_globals = [step.argval for step in steps if step.opname.endswith(("_GLOBAL", "_GLOBALS", "_NAME"))]
    attributes = [step.argval for step in steps if step.opname.endswith(("_ATTR", "_METHOD"))]
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            among_globals += names_in(constant).globals
            attributes += names_in(constant).attributes
    return Names(tuple(dict.fromkeys(among_globals)), tuple(dict.fromkeys(attributes)))


def contains_import(code: types.CodeType) -> bool:
    inner = (contains_import(each) for each in code.co_consts if isinstance(each, types.CodeType))
    return dis.opmap["IMPORT_NAME"] in code.co_code[::2] or any(inner)


def attributes_assigned(code: types.CodeType) -> set[str]:
    inner = [attributes_assigned(each) for each in code.co_consts if isinstance(each, types.CodeType)]
    return {step.argval for step in dis.get_instructions(code) if step.opname == "STORE_ATTR"}.union(*inner)


def reads_first_argument(function: Callable[..., Any]) -> bool:
    """False only if it surely does not."""
    code = getattr(function, "__code__", None)
    if not code or not code.co_argcount or {"locals", "vars", "eval"} & set(code.co_names):
        return True
    first = code.co_varnames[0]
    # One step may load two names.
    operands = (step.argval for step in dis.get_instructions(code))
    return any(first in each if isinstance(each, tuple) else first == each for each in operands)
