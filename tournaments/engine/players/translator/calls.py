"""Translating calls, all of which are inlined, and attributes, which may be properties and methods."""

import ast
import contextlib
import functools
import inspect
import string
import types
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np

from .....core.objects import is_users, module_of
from .....strategies.library import axelrod
from ...diagnostics import CompilationError, get_qualified_name
from .. import prelude
from ..objects import has_plain_attributes, is_plain_object
from ..prelude import chance, numeric, players, registers, syntax
from ..runtime import containers, operations, texts, values
from ..runtime.values import WORD
from .iterables import Iterables
from .meanings import Callee, Counted, Generated, Known, Packed, Parent, Scope, Value, is_iterator
from .names import assigned_names, bound_parameters, count_reads
from .sources import Definition, definition_of

_DEEPEST_IN_PRELUDE = 3  # as in a sum of sums
_TAGS_OF_TYPES: dict[Any, tuple[int, ...]] = {
    bool: (values.FLAG,),
    int: (values.WHOLE, values.FLAG),
    float: (containers.REAL,),
    str: (values.TEXT,),
    tuple: (values.TUPLE,),
    list: (values.LIST,),
    dict: (values.DICT,),
    axelrod.Action: (values.MOVE,),
}


class Calls(Iterables):
    def __init__(self) -> None:
        super().__init__()
        self._under_way: Counter[Any] = Counter()

    def called(self, callee: Any, arguments: list[Any], keywords: dict[str, Any]) -> Any:
        if isinstance(callee, Callee):
            return callee.call(arguments, keywords)
        if not isinstance(callee, Known):
            raise CompilationError("calls a function that it keeps in a variable")
        function = callee.value
        with contextlib.suppress(TypeError):  # it cannot be hashed
            function = registers.STAND_INS.get(function, function)
        special = getattr(self, f"call_{getattr(function, '__name__', '')}", None)
        if special and getattr(function, "__module__", "") == "builtins":
            return self._with_arguments(special, arguments, keywords)
        if function is containers.kind_of and isinstance(arguments[0], Counted | Generated):
            return Known(containers.ITERATOR if is_iterator(arguments[0]) else containers.RANGE)
        if any(function is each for each in operations.OPERATIONS):
            return self.apply(function, *arguments)
        if isinstance(function, np.vectorize):
            return self.called(Known(numeric.vectorised), [Known(function.pyfunc), *arguments], keywords)
        if isinstance(function, types.MethodType) and _may_be_translated(function.__func__):
            return self.called(
                Known(function.__func__), [self._object(Known(function.__self__)), *arguments], keywords
            )
        if function is axelrod.Game and not arguments and not keywords:
            return Known(axelrod.DefaultGame)
        if _may_be_translated(function):
            self.uses_numpy |= module_of(function) == numeric.__name__ or function is chance.choice
            return self._inlined_function(function, arguments, keywords)
        if is_plain_object(function):
            return self.called(self.attribute(callee, "__call__"), arguments, keywords)
        raise CompilationError(f"calls {get_qualified_name(function)}")

    def closure(self, node: Definition) -> Callee:
        defaults = [self.translated(each) for each in node.args.defaults]
        named = {
            each.arg: self.translated(value)
            for each, value in zip(node.args.kwonlyargs, node.args.kw_defaults, strict=True)
            if value
        }
        outer = self.scope

        def call(arguments: list[Any], keywords: dict[str, Any]) -> Any:
            return self._inlined(
                node,
                Scope(outer.function, outer),
                bound_parameters(node, arguments, keywords, defaults, named),
            )

        return Callee(call)

    def attribute(self, owner: Any, name: str) -> Any:
        if name.startswith("__") and not name.endswith("__"):
            raise CompilationError("uses a name that Python mangles")
        if isinstance(owner, Parent):
            assert owner.of.kind
            bases = owner.of.kind.__mro__
            later = bases[bases.index(owner.after) + 1 :]
            member = next((vars(base)[name] for base in later if name in vars(base)), None)
            return self._member(owner.of, member, name)
        if isinstance(owner, Known) and isinstance(owner.value, type | types.ModuleType):
            if not hasattr(owner.value, name):
                raise CompilationError(f"reads {name}, which {owner.value.__name__} lacks")
            return Known(getattr(owner.value, name))
        if isinstance(owner, Known) and isinstance(owner.value, str) and name == "format":
            return Callee(functools.partial(self._format, owner.value))
        owner = self._object(owner)
        if owner.kind:
            return self._member(owner, inspect.getattr_static(owner.kind, name, None), name)
        members = {kind: inspect.getattr_static(kind, name, None) for kind in self.classes}
        methods = [kind for kind, member in members.items() if _is_method(member)]
        if methods or name in registers.METHODS:
            return Callee(functools.partial(self._call_method, owner, name, methods), may_be_data=True)
        properties = [kind for kind, member in members.items() if isinstance(member, property)]
        cases: dict[Any, Any] = {
            kind: functools.partial(self.attribute, Value(owner.word, kind), name) for kind in properties
        }
        if name in registers.ATTRIBUTES:
            cases[None] = lambda: self.called(Known(registers.ATTRIBUTES[name]), [owner], {})
        return self._by_class(owner, cases, lambda: self._from_slot(owner, name))

    def set_attribute(self, owner: Any, name: str, meaning: Any) -> None:
        if isinstance(owner, Known) and isinstance(owner.value, type | types.ModuleType):
            raise CompilationError(f"sets {name} for all players")
        owner = self._object(owner)
        members = [
            inspect.getattr_static(kind, name, None)
            for kind in ([owner.kind] if owner.kind else self.classes)
        ]
        if (
            owner.kind is players.Opponent
            or name.startswith("__")
            or any(hasattr(type(each), "__get__") or hasattr(type(each), "__set__") for each in members)
        ):
            raise CompilationError(f"sets the attribute {name}")
        self.operate(containers.set_attribute, owner.word, self.slot(name), self.word(meaning))

    def call_super(self, after: Any = None, of: Any = None) -> Parent:
        scope = self.scope
        of = of or scope.names.get(scope.function.__code__.co_varnames[0])
        if not isinstance(of, Value) or not of.kind:
            raise CompilationError("calls super outside a method")
        return Parent((after or self.of_Name(ast.Name("__class__"))).value, of)

    def call_type(self, value: Any) -> Known:
        return self.attribute(value, "__class__")

    def call_isinstance(self, value: Any, kinds: Any) -> Any:
        named = [each.value for each in (kinds.items if isinstance(kinds, Packed) else [kinds])]
        if isinstance(value, Known):
            return Known(isinstance(value.value, tuple(named)))
        if not all(each in _TAGS_OF_TYPES for each in named):
            raise CompilationError("asks for the class of an object")
        tags = Known(tuple(tag for each in named for tag in _TAGS_OF_TYPES[each]))
        return self.as_flag(self.truth(self.called(Known(syntax.is_instance), [value, tags], {})))

    def call_hasattr(self, owner: Any, name: Any) -> Any:
        if (
            not isinstance(owner, Value)
            or not isinstance(name, Known)
            or owner.kind in (None, players.Opponent)
        ):
            raise CompilationError("asks which attributes an object has")
        if isinstance(inspect.getattr_static(owner.kind, name.value, None), property):
            raise CompilationError("asks whether a property exists")
        if hasattr(owner.kind, name.value):
            return Known(True)
        found = self.operate(containers.peek, owner.word, self.slot(name.value))
        return self.as_flag(self.builder.icmp_signed("!=", found, WORD(values.UNSET)))

    def call_getattr(self, owner: Any, name: Any, default: Any = None) -> Any:
        has_it = self.truth(self.call_hasattr(owner, name))
        if has_it is True or default is None:
            return self.attribute(owner, name.value)
        found = self.operate(containers.peek, owner.word, self.slot(name.value))
        return Value(self.builder.select(has_it, found, self.word(default)))

    def _with_arguments(
        self, special: Callable[..., Any], arguments: list[Any], keywords: dict[str, Any]
    ) -> Any:
        try:
            inspect.signature(special).bind(*arguments, **keywords)
        except TypeError:
            raise CompilationError(
                f"calls {special.__name__.removeprefix('call_')} in an unusual way"
            ) from None
        return special(*arguments, **keywords)

    def _object(self, meaning: Any) -> Any:
        if isinstance(meaning, Value) or (isinstance(meaning, Known) and isinstance(meaning.value, type)):
            return meaning
        if isinstance(meaning, Known) and is_plain_object(meaning.value):
            if not self.is_object(meaning.value):
                self.classes.append(type(meaning.value))
            return Value(self.word(meaning), type(meaning.value))
        return Value(self.word(meaning))

    def _member(self, owner: Value, member: Any, name: str) -> Any:
        """Of an object whose class is known."""
        if name == "__class__" and owner.kind is not players.Opponent:
            return Known(owner.kind)
        if isinstance(member, property):
            return self.called(Known(member.fget), [owner], {})
        if isinstance(member, staticmethod):
            return Known(member.__func__)
        if _is_method(member):
            first = Known(owner.kind) if isinstance(member, classmethod) else owner
            function = Known(getattr(member, "__func__", member))
            return Callee(lambda arguments, keywords: self.called(function, [first, *arguments], keywords))
        if owner.kind is players.Opponent and name != "_history":
            raise CompilationError(f"reads its opponent's {name}")
        assert owner.kind
        if not has_plain_attributes(owner.kind):
            raise CompilationError("has attributes that are computed by __getattr__")
        return self._from_slot(owner, name)

    def _from_slot(self, owner: Value, name: str) -> Value:
        self.slot_reads.append((self.place, name))
        word = self.operate(containers.attribute, owner.word, self.slot(name))
        if name == "_history":  # one check here spares LLVM many
            tag = self.builder.ashr(word, WORD(values.PAYLOAD_BITS))
            self.fail_unless(self.builder.icmp_signed("==", tag, WORD(values.HISTORY)))
        return Value(word)

    def _call_method(
        self, owner: Value, name: str, kinds: list[type], arguments: list[Any], keywords: dict[str, Any]
    ) -> Any:
        def of_class(kind: type) -> Any:
            return self.called(self.attribute(Value(owner.word, kind), name), arguments, keywords)

        def of_container() -> Any:
            if name not in registers.METHODS:
                raise CompilationError(f"calls the method {name}")
            return self.called(Known(registers.METHODS[name]), [owner, *arguments], keywords)

        return self._by_class(
            owner, {kind: functools.partial(of_class, kind) for kind in kinds}, of_container
        )

    def _by_class(
        self, owner: Value, cases: dict[Any, Callable[[], Any]], otherwise: Callable[[], Any]
    ) -> Any:
        """A branch for each class, and None for what is no object. One that cannot be translated may not be taken."""
        if not cases:
            return otherwise()
        result = self.new_variable()
        done = self.new_block()
        default = self.new_block()
        switch = self.builder.switch(self.operate(containers.class_of, owner.word), default)
        branches = [(default, otherwise)]
        for kind, case in cases.items():
            block = self.new_block()
            branches.append((block, case))
            switch.add_case(WORD(containers.NO_CLASS if kind is None else self.classes.index(kind)), block)
        refusals = []
        for block, case in branches:
            self.go_on_in(block)
            try:
                self.builder.store(self.word(case()), result)
            except CompilationError as refusal:
                refusals.append(refusal)
                self.go_on_in(self.new_block() if self.builder.block.is_terminated else self.builder.block)
                self.fail()
            self.builder.branch(done)
        if len(refusals) == len(branches):
            raise refusals[-1]
        self.go_on_in(done)
        return Value(self.builder.load(result))

    def _format(self, template: str, arguments: list[Any], keywords: dict[str, Any]) -> Any:
        parts = []
        unnamed = iter(arguments)
        for text, field, spec, conversion in string.Formatter().parse(template):
            parts.append(Known(text))
            if field or conversion:
                raise CompilationError("formats text")
            if field is not None:
                parts.append(self.formatted(next(unnamed, Known(None)), spec or ""))
        return self.apply(texts.joined_texts, Known(""), Packed(parts))

    def _inlined_function(self, function: Any, arguments: list[Any], keywords: dict[str, Any]) -> Any:
        node = definition_of(function)
        defaults = list(map(Known, function.__defaults__ or ()))
        named = {name: Known(value) for name, value in (function.__kwdefaults__ or {}).items()}
        return self._inlined(
            node, Scope(function), bound_parameters(node, arguments, keywords, defaults, named)
        )

    def _inlined(self, node: Definition, scope: Scope, parameters: dict[str, Any]) -> Any:
        key = scope.function, node
        deepest = _DEEPEST_IN_PRELUDE if scope.function.__module__.startswith(prelude.__name__) else 1
        if self._under_way[key] >= deepest:
            self.fail()  # recursion, which may be in a branch that is never taken
            return Known(None)
        body = [ast.Return(node.body, lineno=node.lineno)] if isinstance(node, ast.Lambda) else node.body
        body = [
            each for each in body if not (isinstance(each, ast.Expr) and isinstance(each.value, ast.Constant))
        ]
        self._declare(scope, body, parameters)
        place = self.place
        self._under_way[key] += 1
        try:
            with self.within(scope):
                return self._result_of(body)
        except CompilationError as refusal:
            refusal.location = refusal.location or self.place
            raise
        finally:
            self._under_way[key] -= 1
            self.place = place

    def _result_of(self, body: list[Any]) -> Any:
        """A function that is one `return` keeps its meaning, which may be a lambda or something to iterate."""
        if len(body) == 1 and isinstance(body[0], ast.Return) and body[0].value:
            self.note_line(body[0])
            return self.translated(body[0].value)
        self.scope.result = self.new_variable()
        self.scope.end = self.new_block()
        self.run(body)
        self.builder.store(self.constant(None), self.scope.result)
        self.flow_into(self.scope.end)
        return Value(self.builder.load(self.scope.result))

    def _declare(self, scope: Scope, body: list[Any], parameters: dict[str, Any]) -> None:
        """A parameter that is never assigned keeps its meaning."""
        assigned = Counter(name for statement in body for name in assigned_names(statement))
        outermost = (each for each in body if isinstance(each, ast.Assign | ast.FunctionDef))
        once = {name for each in outermost for name in assigned_names(each) if assigned[name] == 1}
        scope.fixed = once - parameters.keys()
        reads = count_reads(body)
        scope.read_once = {name for name in [*assigned, *parameters] if reads[name] <= 1}
        for name, meaning in (
            parameters.items() if not module_of(scope.function).startswith(prelude.__name__) else ()
        ):
            if name not in scope.read_once and any(
                map(is_iterator, getattr(meaning, "items", None) or [meaning])
            ):
                raise CompilationError(f"reads the iterator {name} more than once")
        scope.names = parameters | {name: self.new_name() for name in assigned}
        for name in [each for each in parameters if each in assigned]:
            self.set_name(scope.names[name], parameters[name])


def _may_be_translated(function: Any) -> bool:
    if not inspect.isfunction(function):
        return False
    module = module_of(function)
    return is_users(module) or module.startswith(("axelrod", prelude.__name__))


def _is_method(member: Any) -> bool:
    return isinstance(member, types.FunctionType | staticmethod | classmethod)
