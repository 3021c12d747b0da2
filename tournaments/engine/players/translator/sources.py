"""The syntax of a function, from the file that it was compiled from."""

import ast
import dis
import functools
import linecache
import types
import warnings
from collections.abc import Iterator
from typing import Any

from ...diagnostics import CompilationError, SourceLocation

Definition = ast.FunctionDef | ast.Lambda


def definition_of(function: types.FunctionType) -> Definition:
    code = function.__code__
    text = "".join(linecache.getlines(code.co_filename, function.__globals__))
    found = [
        node
        for node, compiled in _definitions(text).get(code.co_firstlineno, [])
        if _essence(compiled) == _essence(code)
    ]
    if not found:
        raise CompilationError(
            "has a function whose source cannot be found, or that shares its line with another",
            SourceLocation(code.co_filename, code.co_firstlineno),
        )
    return found[0]


@functools.lru_cache(maxsize=256)
def _definitions(text: str) -> dict[int, list[tuple[Definition, types.CodeType]]]:
    """By the line on which each starts, with what it compiles to."""
    try:
        with warnings.catch_warnings(action="ignore"):  # any were given when it was imported
            tree = ast.parse(text)
        codes = list(_code_within(compile(tree, "", "exec", dont_inherit=True)))
    except SyntaxError:
        return {}
    found: dict[int, list[Any]] = {}
    for node in ast.walk(tree):
        if isinstance(node, Definition):
            line = min(each.lineno for each in [node, *getattr(node, "decorator_list", [])])
            own = [
                code
                for code in codes
                if (code.co_firstlineno, code.co_name) == (line, getattr(node, "name", "<lambda>"))
            ]
            found.setdefault(line, []).extend((node, code) for code in own if len(own) == 1)
    return found


def _code_within(code: types.CodeType) -> Iterator[types.CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield constant
            yield from _code_within(constant)


@functools.lru_cache(maxsize=4096)
def _essence(code: types.CodeType) -> list[Any]:
    """What any edit would change. The rest of the bytecode depends on how a notebook compiles its cells."""
    steps = (step for each in (code, *_code_within(code)) for step in dis.get_instructions(each))
    kept = (step for step in steps if step.opname not in ("PUSH_NULL", "EXTENDED_ARG"))
    return [_described(step) for step in kept]


def _described(step: dis.Instruction) -> Any:
    is_plain = isinstance(step.argval, types.CodeType) or step.opcode in dis.hasjrel
    return step.opname.replace("METHOD", "ATTR"), None if is_plain else step.argval
