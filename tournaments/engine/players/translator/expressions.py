"""Translating expressions. There is a method for each kind of node that can be translated."""

import ast
import builtins
import contextlib
import operator
import re
from abc import ABC, abstractmethod
from collections import ChainMap
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .....core.objects import is_ours, module_of
from .....strategies.library import axelrod
from ...diagnostics import CompilationError, resolve_global
from ..prelude import numeric, registers, syntax
from ..runtime import arithmetic, comparing, containers, dicts, sequences, texts
from ..runtime.values import WORD
from .meanings import (
    Callee,
    Counted,
    Generated,
    Keywords,
    Known,
    Meanings,
    Packed,
    Scope,
    Value,
    Variable,
    as_constant,
)

OPERATORS: dict[type, Any] = {
    ast.Add: arithmetic.add,
    ast.Sub: arithmetic.subtract,
    ast.Mult: arithmetic.multiply,
    ast.Div: arithmetic.divide,
    ast.FloorDiv: arithmetic.floor_divide,
    ast.Mod: arithmetic.remainder,
    ast.Pow: arithmetic.power,
    ast.BitAnd: arithmetic.both_bits,
    ast.BitOr: arithmetic.either_bits,
    ast.BitXor: arithmetic.differing_bits,
    ast.LShift: syntax.shifted_left,
    ast.RShift: syntax.shifted_right,
    ast.MatMult: numeric.multiply_matrices,
}
_OPPOSITES: dict[type, type] = {ast.NotEq: ast.Eq, ast.IsNot: ast.Is, ast.NotIn: ast.In}
_MIRRORED: dict[type, type] = {ast.Gt: ast.Lt, ast.GtE: ast.LtE}
_COMPARISONS: dict[type, Any] = {
    ast.Eq: comparing.equal,
    ast.Lt: comparing.less,
    ast.LtE: comparing.at_most,
    ast.Is: comparing.identical,
}
_IN_PYTHON: dict[type, Any] = {ast.Eq: operator.eq, ast.Lt: operator.lt, ast.LtE: operator.le}


class Expressions(Meanings, ABC):
    scope: Scope

    @abstractmethod
    def called(self, callee: Any, arguments: list[Any], keywords: dict[str, Any]) -> Any: ...

    @abstractmethod
    def attribute(self, owner: Any, name: str) -> Any: ...

    @abstractmethod
    def closure(self, node: Any) -> Any: ...

    @abstractmethod
    def assign(self, target: ast.expr, meaning: Any) -> None: ...

    def translated(self, node: ast.AST) -> Any:
        method = getattr(self, f"of_{type(node).__name__}", None)
        if method is None:
            raise CompilationError(f"uses Python's {type(node).__name__.lower()}")
        return method(node)

    @contextlib.contextmanager
    def within(self, scope: Scope) -> Iterator[None]:
        outer = self.scope
        self.scope = scope
        try:
            yield
        finally:
            self.scope = outer

    @property
    def is_in_prelude(self) -> bool:
        return is_ours(module_of(self.scope.function))

    def enter_branch(self) -> None:
        if not self.is_in_prelude:
            self.record_branch()

    def apply_operator(self, function: Any, left: Any, right: Any) -> Any:
        """Two booleans need a check that neither is numpy's, unless that is known."""
        is_bitwise = function in (arithmetic.both_bits, arithmetic.either_bits, arithmetic.differing_bits)
        operands = left, right
        may_be_booleans = all(isinstance(each, Value) or _is_known_boolean(each) for each in operands)
        if may_be_booleans and not (is_bitwise or self.is_in_prelude or all(map(_is_python_bool, operands))):
            self.apply(arithmetic.check_operands, left, right)
        return self.called(Known(function), [left, right], {})

    def check_index(self, container: Any, key: Any) -> None:
        if isinstance(key, Value) and not (key.is_python_bool or self.is_in_prelude):
            self.apply(containers.check_index, container, key)

    def of_Constant(self, node: ast.Constant) -> Any:
        return Known(node.value)

    def of_Name(self, node: ast.Name) -> Any:
        scope: Scope | None = self.scope
        while scope and node.id not in scope.names:
            scope = scope.parent
        if scope is None:
            return self._outer_name(node.id)
        found = scope.names[node.id]
        if not isinstance(found, Variable):
            return found
        self.fail_unless(self.builder.icmp_signed("==", self.builder.load(found.is_set), WORD(1)))
        return Value(self.builder.load(found.address))

    def of_NamedExpr(self, node: ast.NamedExpr) -> Any:
        value = Value(self.word(self.translated(node.value)))
        self.assign(node.target, value)
        return value

    def of_Attribute(self, node: ast.Attribute) -> Any:
        return self.attribute(self.translated(node.value), node.attr)

    def of_Lambda(self, node: ast.Lambda) -> Any:
        return self.closure(node)

    def of_Call(self, node: ast.Call) -> Any:
        callee = self.translated(node.func)
        is_sum = isinstance(callee, Known) and callee.value is sum and len(node.args) == 1
        if is_sum and isinstance(node.args[0], ast.ListComp):  # whose list need not be built
            return self.called(callee, [self.of_GeneratorExp(node.args[0])], {})
        arguments = self._spread(node.args)
        keywords: dict[str, Any] = {}
        for keyword in node.keywords:
            given = self.translated(keyword.value)
            if keyword.arg:
                keywords[keyword.arg] = given
            elif isinstance(given, Keywords):
                keywords |= given.items
            elif isinstance(given, Known):
                keywords |= {name: Known(value) for name, value in given.value.items()}
            else:
                raise CompilationError("spreads keywords with **")
        return self.called(callee, arguments, keywords)

    def of_Tuple(self, node: ast.Tuple | ast.List) -> Any:
        items = self._spread(node.elts)
        settled = Known | Value | Packed
        return Packed([each if isinstance(each, settled) else Value(self.word(each)) for each in items])

    def of_List(self, node: ast.List) -> Any:
        return Value(self.list_of(Packed(self._spread(node.elts))))

    def of_Set(self, node: ast.Set) -> Any:
        return self.called(Known(set), [Packed(self._spread(node.elts))], {})

    def of_Dict(self, node: ast.Dict) -> Any:
        table = self.called(Known(dict), [], {})
        for key, value in zip(node.keys, node.values, strict=True):
            if key is None:
                raise CompilationError("spreads a dict with **")
            self.apply(dicts.enter, table, self.translated(key), self.translated(value))
        return table

    def of_GeneratorExp(self, node: ast.GeneratorExp | ast.ListComp | ast.SetComp) -> Any:
        return self._generated(node.generators, lambda: self.translated(node.elt))

    def of_ListComp(self, node: ast.ListComp) -> Any:
        return Value(self.list_of(self.of_GeneratorExp(node)))

    def of_SetComp(self, node: ast.SetComp) -> Any:
        return self.called(Known(set), [self.of_GeneratorExp(node)], {})

    def of_DictComp(self, node: ast.DictComp) -> Any:
        entries = self._generated(
            node.generators,
            lambda: Packed([self.translated(node.key), self.translated(node.value)]),  # type: ignore[arg-type]
        )
        return self.called(Known(syntax.dict_of_pairs), [entries], {})

    def of_Subscript(self, node: ast.Subscript) -> Any:
        if isinstance(node.slice, ast.Slice):
            container = self.translated(node.value)
            first, end, step = (
                self.translated(each) if each else Known(None)
                for each in (node.slice.lower, node.slice.upper, node.slice.step)
            )
            for bound in first, end, step:
                self.check_index(container, bound)
            if node.slice.step:
                return self.apply(sequences.stepped, container, first, end, step)
            return self.apply(sequences.sliced, container, first, end)
        container = self.only_read(node.value)
        key = self.translated(node.slice)
        if (
            isinstance(container, Packed)
            and isinstance(key, Known)
            and type(key.value) is int
            and key.value in range(len(container.items))
        ):
            return container.items[key.value]
        if isinstance(container, Counted) and container.is_range:
            container = Value(self.list_of(container))
        container = Value(self.word(container))
        self.check_index(container, key)
        return self.apply(containers.item, container, key)

    def of_Slice(self, node: ast.Slice) -> Any:
        raise CompilationError("assigns to a slice, deletes one, or slices several axes")

    def of_BinOp(self, node: ast.BinOp) -> Any:
        return self.apply_operator(
            OPERATORS[type(node.op)], self.translated(node.left), self.translated(node.right)
        )

    def of_UnaryOp(self, node: ast.UnaryOp) -> Any:
        operand = self.translated(node.operand)
        if isinstance(node.op, ast.Not):
            return self.as_flag(self.negated(self.truth(operand)))
        if not isinstance(node.op, ast.USub):
            raise CompilationError("uses + or ~ on one number")
        if isinstance(operand, Known) and type(operand.value) in (int, float):
            return Known(-operand.value)
        return self.called(Known(syntax.negative), [operand], {})

    def of_BoolOp(self, node: ast.BoolOp) -> Any:
        steps = [lambda each=each: self.translated(each) for each in node.values]
        return self._short_circuit(steps, goes_on_if=isinstance(node.op, ast.And))

    def of_IfExp(self, node: ast.IfExp) -> Any:
        truth = self.truth(self.translated(node.test))
        if isinstance(truth, bool):
            return self.translated(node.body if truth else node.orelse)
        result = self.new_variable()
        with self.builder.if_else(truth) as branches:
            for branch, chosen in zip(branches, (node.body, node.orelse), strict=True):
                with branch:
                    self.enter_branch()
                    self.builder.store(self.word(self.translated(chosen)), result)
        return Value(self.builder.load(result))

    def of_Compare(self, node: ast.Compare) -> Any:
        operands = [self._compared(node.left)]

        def step(kind: ast.cmpop, right: ast.expr) -> Any:
            is_searched = isinstance(kind, ast.In | ast.NotIn) and isinstance(right, ast.List | ast.Set)
            operands.append(Packed(self._spread(right.elts)) if is_searched else self._compared(right))  # type: ignore[attr-defined]
            return self._comparison(type(kind), operands[-2], operands[-1])

        pairs = zip(node.ops, node.comparators, strict=True)
        return self._short_circuit([lambda pair=pair: step(*pair) for pair in pairs], goes_on_if=True)

    def of_JoinedStr(self, node: ast.JoinedStr) -> Any:
        return self.apply(texts.joined_texts, Known(""), Packed(list(map(self.translated, node.values))))

    def of_FormattedValue(self, node: ast.FormattedValue) -> Any:
        parts = getattr(node.format_spec, "values", [])
        has_conversion = node.conversion != -1
        if has_conversion or not all(isinstance(part, ast.Constant) for part in parts):
            raise CompilationError("formats text")
        return self.formatted(self.translated(node.value), "".join(part.value for part in parts))

    def formatted(self, value: Any, spec: str) -> Any:
        if decimals := re.fullmatch(r"\.([0-7])f", spec):
            return self.called(Known(syntax.fixed_point), [value, Known(int(decimals[1]))], {})
        if spec:
            raise CompilationError("formats text")
        return self.called(Known(str), [value], {})

    def only_read(self, node: ast.expr) -> Any:
        """A list that is written out only to be gone through, or picked from, need not be built."""
        return self.of_Tuple(node) if isinstance(node, ast.List) else self.translated(node)

    def _outer_name(self, name: str) -> Known:
        function = self.scope.function
        cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
        outermost = ChainMap(function.__globals__, vars(builtins))
        with contextlib.suppress(KeyError, ValueError):  # an empty cell raises ValueError
            value = cells[name].cell_contents if name in cells else outermost[name]
            return Known(resolve_global(value))
        raise CompilationError(f"uses the undefined name {name}")

    def _spread(self, nodes: Sequence[ast.expr]) -> list[Any]:
        meanings = []
        for node in nodes:
            meaning = self.translated(node.value if isinstance(node, ast.Starred) else node)
            if not isinstance(node, ast.Starred):
                meanings.append(meaning)
            elif isinstance(meaning, Packed):
                meanings += meaning.items
            elif isinstance(meaning, Known) and type(meaning.value) in (tuple, list):
                meanings += map(Known, meaning.value)
            else:
                raise CompilationError("spreads values with *")
        return meanings

    def _compared(self, node: ast.expr) -> Any:
        """A list of constants that is only compared need not be built anew each time."""
        if not isinstance(node, ast.List):
            return self.translated(node)
        packed = Packed(self._spread(node.elts))
        constant = as_constant(packed)
        return Known(list(constant.value)) if constant else Value(self.list_of(packed))

    def _comparison(self, kind: type, left: Any, right: Any) -> Any:
        if kind in _OPPOSITES:
            opposite = self._comparison(_OPPOSITES[kind], left, right)
            result = self.as_flag(self.negated(self.truth(opposite)))
            return (
                replace(result, is_python_bool=_is_python_bool(opposite))
                if isinstance(result, Value)
                else result
            )
        if kind in _MIRRORED:
            return self._comparison(_MIRRORED[kind], right, left)
        if kind is ast.In:
            return self.as_flag(self.truth(self._membership(left, right)))
        if not self.is_in_prelude and any(
            isinstance(each, Callee) and each.may_be_data for each in (left, right)
        ):
            raise CompilationError("reads an attribute that has the name of a built-in method")
        if kind is ast.Is and not (isinstance(left, Value) or isinstance(right, Value)):
            return Known(isinstance(left, Known) and isinstance(right, Known) and left.value is right.value)
        if kind is ast.Is and isinstance(right, Known) and right.value is registers.MISSING:
            return Known(False)
        if all(isinstance(each, Known) and type(each.value) is int for each in (left, right)):
            return Known(_IN_PYTHON[kind](left.value, right.value))
        result = self.apply(_COMPARISONS[kind], left, right)
        # A numpy scalar gives a numpy boolean even when it is compared with an Action.
        actions = [
            each
            for each in (left, right)
            if isinstance(each, Known) and isinstance(each.value, axelrod.Action)
        ]
        if actions and kind is ast.Eq:
            self.apply(comparing.check_not_number, right if actions[0] is left else left)
        result.is_python_bool = kind is ast.Is or bool(actions)
        return result

    def _membership(self, sought: Any, container: Any) -> Any:
        if isinstance(container, Counted | Generated):
            return self.called(Known(syntax.contains_item), [container, Value(self.word(sought))], {})
        if not isinstance(container, Packed) or not container.items:
            return self.apply(containers.contains, container, sought)
        value = Value(self.word(sought))
        steps = [lambda each=each: self._comparison(ast.Eq, value, each) for each in container.items]
        return self._short_circuit(steps, goes_on_if=False)

    def _short_circuit(self, steps: Sequence[Callable[..., Any]], goes_on_if: bool) -> Any:
        """The first value whose truth is not `goes_on_if`, or else the last."""
        value = steps[0]()
        if len(steps) == 1:
            return value
        truth = self.truth(value)
        if isinstance(truth, bool):
            return self._short_circuit(steps[1:], goes_on_if) if truth == goes_on_if else value
        result = self.new_variable()
        self.builder.store(self.word(value), result)
        with self.builder.if_then(truth if goes_on_if else self.negated(truth)):
            self.enter_branch()
            self.builder.store(self.word(self._short_circuit(steps[1:], goes_on_if)), result)
        return Value(self.builder.load(result))

    def _generated(self, clauses: Sequence[ast.comprehension], element: Callable[[], Any]) -> Generated:
        first = self.only_read(clauses[0].iter)
        outer = self.scope

        def run(body: Callable[[Any], None]) -> None:
            caller = self.scope
            own = Scope(outer.function, outer)
            targets = (
                node for clause in clauses for node in ast.walk(clause.target) if isinstance(node, ast.Name)
            )
            own.names = {node.id: self.new_name() for node in targets}

            def take(depth: int, item: Any) -> None:
                skipped = self.new_block()
                self.assign(clauses[depth].target, item)
                for condition in clauses[depth].ifs:
                    self.go_on_if(self.truth(self.translated(condition)), skipped)
                if depth + 1 < len(clauses):
                    self.iterate(
                        self.only_read(clauses[depth + 1].iter), lambda inner: take(depth + 1, inner)
                    )
                else:
                    self.enter_branch()
                    found = element()
                    with self.within(caller):
                        body(found)
                self.flow_into(skipped)

            with self.within(own):
                self.iterate(first, lambda item: take(0, item))

        return Generated(run, first)


def _is_known_boolean(meaning: Any) -> bool:
    return isinstance(meaning, Known) and isinstance(meaning.value, bool | np.bool_)


def _is_python_bool(meaning: Any) -> bool:
    return meaning.is_python_bool if isinstance(meaning, Value) else type(meaning.value) is bool
