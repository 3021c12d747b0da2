"""The names in a function's own scope: those that it assigns, and its parameters."""

import ast
from collections import Counter
from collections.abc import Iterator
from typing import Any

from ...diagnostics import CompilationError
from .meanings import Keywords, Packed
from .sources import Definition


def assigned_names(node: ast.AST) -> Iterator[str]:
    """In a function's own scope."""
    if isinstance(node, ast.FunctionDef):
        yield node.name
    elif isinstance(node, ast.MatchAs):
        yield from filter(None, [node.name])
    elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        yield node.id
    elif not isinstance(node, ast.Lambda):
        children = (
            [node.iter, *node.ifs] if isinstance(node, ast.comprehension) else ast.iter_child_nodes(node)
        )
        for child in children:
            yield from assigned_names(child)


def count_reads(nodes: list[Any]) -> Counter[str]:
    """How often each name can be read in one call. A read in a loop or in an inner function counts as several."""
    counts: Counter[str] = Counter()

    def visit(node: ast.AST, weight: int) -> None:
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            counts[node.id] += weight
        loop = node.generators[0] if hasattr(node, "generators") else node
        is_repeated = isinstance(loop, ast.For | ast.While | ast.comprehension | ast.Lambda | ast.FunctionDef)
        for child in ast.iter_child_nodes(node):
            runs_once = not is_repeated or child is loop or child is getattr(node, "iter", None)
            visit(child, weight if runs_once else 2)

    for node in nodes:
        visit(node, 1)
    return counts


def bound_parameters(
    node: Definition,
    arguments: list[Any],
    keywords: dict[str, Any],
    defaults: list[Any],
    named: dict[str, Any],
) -> dict[str, Any]:
    """The meaning of each parameter."""
    declared = node.args
    names = [each.arg for each in declared.posonlyargs + declared.args]
    known = {*names, *(each.arg for each in declared.kwonlyargs)}
    bound = (
        dict(zip(reversed(names), reversed(defaults), strict=False))
        | named
        | dict(zip(names, arguments, strict=False))
    )
    bound |= {name: value for name, value in keywords.items() if name in known}
    further = arguments[len(names) :]
    other = {name: value for name, value in keywords.items() if name not in known}
    given_twice = keywords.keys() & names[: len(arguments)]
    lacking = known - bound.keys()
    has_too_many = (further and not declared.vararg) or (other and not declared.kwarg)
    if given_twice or lacking or has_too_many:
        raise CompilationError(f"calls {getattr(node, 'name', 'a lambda').lstrip('_')} in an unusual way")
    if declared.vararg:
        bound[declared.vararg.arg] = Packed(further)
    if declared.kwarg:
        bound[declared.kwarg.arg] = Keywords(other)
    return bound
