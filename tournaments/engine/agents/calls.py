"""Compiles calls, all of which are inlined, and attribute access."""

import functools
import inspect
import sys
import types
from abc import ABC
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ....core.objects import module_of
from ..diagnostics import CompilationError, get_qualified_name
from . import functions, operators
from .control_flow import ControlFlow, Frame
from .emitter import Emitter, PathRaises
from .kernels import KERNELS
from .values import (
    Array,
    Constant,
    Container,
    Transient,
    Union,
    Value,
    check_supported,
    describe_value,
    is_atom,
    is_named_tuple,
    is_number,
    lift,
    walk,
)

_MAX_CALL_DEPTH = 24
_OPAQUE_PACKAGES = frozenset({*sys.stdlib_module_names, "numpy", "scipy", "pandas", "torch"})


class AgentReference(Transient):
    """The Agent itself. Its attributes are variables, with the keys (SELF, name)."""


SELF = Constant(AgentReference())


@dataclass(frozen=True, eq=False)
class Cell(Transient):
    """A closure cell. Its content is the variable whose key is the cell."""

    frame: Frame | None


@dataclass(frozen=True, eq=False)
class Closure(Transient):
    code: types.CodeType
    globals: dict[str, Any]
    cells: tuple[Value, ...] = ()
    defaults: tuple[Value, ...] = ()
    keyword_defaults: frozendict[str, Value] = frozendict()


@dataclass(frozen=True, eq=False)
class Builtin(Transient):
    """An implementation from `functions`."""

    name: str
    implementation: Callable[..., Value]


@dataclass(frozen=True, eq=False)
class BoundMethod(Transient):
    function: Value
    owner: Value


@dataclass(frozen=True, eq=False)
class Super(Transient):
    cls: type


class Calls(ControlFlow, ABC):
    def __init__(self, emitter: Emitter, agent_class: type, unrolls_long_loops: bool) -> None:
        super().__init__(emitter, unrolls_long_loops)
        self.agent_class = agent_class
        self.frames: list[Frame] = []

    def lift(self, value: Any) -> Value:
        return lift(value, self.emitter.add_constant_array)

    def call(self, callee: Value, arguments: list[Value], keywords: dict[str, Value]) -> Value:
        if isinstance(callee, Union):
            return self.emitter.distribute(lambda each: self._call_pure(each, arguments, keywords), callee)
        if not isinstance(check_supported(callee), Constant) or is_atom(callee):
            self.emitter.raise_in_python("TypeError")
        assert isinstance(callee, Constant)
        function = callee.value
        if isinstance(function, BoundMethod):
            return self.call(function.function, [function.owner, *arguments], keywords)
        if isinstance(function, Closure):
            return self._inline(function, arguments, keywords)
        if function is super:
            return self._create_super(arguments)
        if isinstance(function, Builtin):
            return self._call_builtin(function, arguments, keywords)
        if (
            isinstance(function, type)
            and is_named_tuple(function)
            and not getattr(function, "_field_defaults", None)
        ):
            return self._create_named_tuple(function, arguments, keywords)
        name = get_qualified_name(function)
        if function in functions.FUNCTIONS:
            return self._call_builtin(Builtin(name, functions.FUNCTIONS[function]), arguments, keywords)
        if function in KERNELS and not keywords and len(arguments) == _get_arity(function):
            return operators.apply_operator(self.emitter, function, *arguments)
        if inspect.isfunction(function) and module_of(function).partition(".")[0] not in _OPAQUE_PACKAGES:
            return self._inline(self._lift_function(function), arguments, keywords)
        raise CompilationError(f"calls {name}" + " with these arguments" * (function in KERNELS))

    def get_attribute(self, owner: Any, name: str) -> Value:
        if owner is SELF:
            if (SELF, name) in self.variables:
                return check_supported(self.variables[SELF, name])
            if not hasattr(self.agent_class, name):
                raise CompilationError(f"reads self.{name}, which start does not set")
            return self._bind(inspect.getattr_static(self.agent_class, name), owner)
        if isinstance(owner, Array):
            return self._get_array_attribute(owner, name)
        if isinstance(owner, Container):
            return self._get_container_attribute(owner, name)
        value = owner.value if isinstance(owner, Constant) else None
        if isinstance(value, Super):
            return self._bind(self._find_inherited(value.cls, name), SELF)
        if isinstance(value, type | types.ModuleType):
            return check_supported(self.lift(self.emitter.evaluate(getattr, value, name)))
        if isinstance(value, str) and name in functions.STRING_METHODS:
            return Constant(BoundMethod(Constant(Builtin(name, _create_string_method(name))), owner))
        if (
            is_atom(owner)
            and not is_number(owner)
            and (name in ("name", "value") or not hasattr(value, name))
        ):
            return self.lift(self.emitter.evaluate(getattr, value, name))
        raise CompilationError(f"reads the attribute {name} of {describe_value(owner)}")

    def set_attribute(self, owner: Value, name: str, value: Value) -> None:
        if owner is not SELF:
            raise CompilationError(f"sets the attribute {name} of an object other than self")
        if (SELF, name) not in self.variables:
            raise CompilationError(f"sets self.{name}, which start does not set")
        self.variables[SELF, name] = value

    def _create_named_tuple(self, cls: Any, arguments: list[Value], keywords: dict[str, Value]) -> Value:
        """The class itself binds the arguments. A subclass may have a constructor of its own."""
        if cls.__base__ is not tuple:
            raise CompilationError(f"calls {cls.__name__}")
        check_reusable(*arguments, *keywords.values())
        return Container(tuple(self.emitter.evaluate(lambda: cls(*arguments, **keywords))), cls)

    def _call_pure(self, callee: Value, arguments: list[Value], keywords: dict[str, Value]) -> Value:
        """Call one of several possible functions. Their effects on variables would not be merged."""
        variables = dict(self.variables)
        result = self.call(callee, arguments, keywords)
        if any(self.variables[key] is not value for key, value in variables.items()):
            raise CompilationError("calls a function that varies and assigns attributes")
        return result

    def _call_builtin(self, builtin: Builtin, arguments: list[Value], keywords: dict[str, Value]) -> Value:
        try:
            inspect.signature(builtin.implementation).bind(self.emitter, *arguments, **keywords)
        except TypeError:
            raise CompilationError(f"calls {builtin.name} with these arguments") from None

        def call(*values: Value) -> Value:
            named = dict(zip(keywords, values[len(arguments) :], strict=True))
            return builtin.implementation(self.emitter, *values[: len(arguments)], **named)

        return self.emitter.distribute(call, *arguments, *keywords.values())

    def _lift_function(self, function: types.FunctionType) -> Closure:
        cells = []
        for source in function.__closure__ or ():
            cells.append(Constant(Cell(None)))
            self.variables[cells[-1].value] = self.lift(
                self.emitter.evaluate(getattr, source, "cell_contents")
            )
        defaults = tuple(map(self.lift, function.__defaults__ or ()))
        named = frozendict(
            {name: self.lift(value) for name, value in (function.__kwdefaults__ or {}).items()}
        )
        return Closure(function.__code__, function.__globals__, tuple(cells), defaults, named)

    def _inline(self, closure: Closure, arguments: list[Value], keywords: dict[str, Value]) -> Value:
        emitter = self.emitter
        code = closure.code
        is_generator_expression = code.co_name == "<genexpr>"
        if len(self.frames) >= _MAX_CALL_DEPTH or any(frame.code is code for frame in self.frames):
            raise CompilationError(f"calls {code.co_name} recursively")
        unsupported_flags = inspect.CO_VARKEYWORDS | inspect.CO_COROUTINE | inspect.CO_GENERATOR
        if code.co_flags & unsupported_flags and not is_generator_expression:
            raise CompilationError(f"calls {code.co_name}, which is a generator or takes **keywords")
        if not is_generator_expression:
            check_reusable(*arguments, *keywords.values())
        frame = Frame(code, closure.globals, entry_mask=emitter.mask)
        parameters = self._bind_arguments(closure, arguments, keywords)
        parameters |= dict(zip(code.co_freevars, closure.cells, strict=True))
        outer_variables = self.variables
        self.variables = outer_variables | {(frame, name): value for name, value in parameters.items()}
        location = emitter.location
        mutation_count = emitter.mutation_count
        end = len(frame.bytecode.instructions)
        self.frames.append(frame)
        self.add_edge(frame, 0, emitter.mask)
        try:
            self.run_region(frame, 0, end)
        finally:
            self.frames.pop()
        if end in frame.edges:
            self.enter(frame, frame.edges[end])
        emitter.mask = frame.entry_mask
        emitter.location = location
        if end not in frame.edges:
            self.variables = outer_variables
            raise PathRaises
        own_cells = {
            cell.value for cell in closure.cells if isinstance(cell, Constant) and not cell.value.frame
        }
        self.variables = {key: self.variables[key] for key in outer_variables if key not in own_cells}
        if not is_generator_expression:
            return frame.stack[-1]
        assigns = any(value is not outer_variables[key] for key, value in self.variables.items())
        if assigns or emitter.mutation_count != mutation_count:
            raise CompilationError("has a generator expression with side effects")
        return Constant(functions.Generated(tuple(frame.yields)))

    def _bind_arguments(
        self, closure: Closure, arguments: list[Value], keywords: dict[str, Value]
    ) -> dict[str, Any]:
        code = closure.code
        names = code.co_varnames[: code.co_argcount]
        keyword_count = code.co_argcount + code.co_kwonlyargcount
        bound: dict[str, Any] = dict(zip(names, arguments, strict=False))
        is_valid = (
            keywords.keys() <= set(code.co_varnames[code.co_posonlyargcount : keyword_count]) - bound.keys()
        )
        defaults = dict(zip(reversed(names), reversed(closure.defaults), strict=False))
        bound = {**defaults, **closure.keyword_defaults, **bound, **keywords}
        is_valid &= len(bound) == keyword_count
        if code.co_flags & inspect.CO_VARARGS:
            bound[code.co_varnames[keyword_count]] = Container(tuple(arguments[len(names) :]))
        elif len(arguments) > len(names):
            is_valid = False
        if not is_valid:
            self.emitter.raise_in_python("TypeError")
        return bound

    def _bind(self, member: Any, owner: Value) -> Value:
        """Apply the descriptor protocol to a member of the owner's class."""
        if type(member) is property:
            return self.call(self.lift(member.fget), [owner], {})
        if type(member) is staticmethod:
            return self.lift(member.__func__)
        if type(member) is classmethod and owner is SELF:
            return Constant(BoundMethod(self.lift(member.__func__), Constant(self.agent_class)))
        if inspect.isfunction(member):
            return Constant(BoundMethod(Constant(member), owner))
        return check_supported(self.lift(member))

    def _create_super(self, arguments: list[Value]) -> Value:
        frame = self.frames[-1]
        if not arguments and frame.code.co_argcount and "__class__" in frame.code.co_freevars:
            names = "__class__", frame.code.co_varnames[0]
            variables: list[Any] = [self.variables[frame, name] for name in names]
            arguments = [self.variables[each.value] if _is_cell(each) else each for each in variables]
        match arguments:
            case [Constant(type() as cls), owner] if owner is SELF and issubclass(self.agent_class, cls):
                return Constant(Super(cls))
        raise CompilationError("calls super outside a method of the Agent")

    def _find_inherited(self, cls: type, name: str) -> Any:
        bases = self.agent_class.__mro__
        members = [vars(base)[name] for base in bases[bases.index(cls) + 1 :] if name in vars(base)]
        return members[0] if members else self.emitter.raise_in_python("AttributeError")

    def _get_array_attribute(self, array: Array, name: str) -> Value:
        if name in ("shape", "size", "ndim"):
            return self.lift(getattr(array.layout, name))
        if name == "T":
            return replace(array, layout=array.layout.T)
        if name in functions.ARRAY_METHODS:
            return Constant(BoundMethod(Constant(Builtin(name, functions.ARRAY_METHODS[name])), array))
        raise CompilationError(f"uses the attribute {name} of an array")

    def _get_container_attribute(self, container: Container, name: str) -> Value:
        fields = getattr(container.cls, "_fields", ())
        member = inspect.getattr_static(container.cls, name, None)
        if name in fields and not isinstance(member, property | types.FunctionType):
            return check_supported(container.items[fields.index(name)])
        if member is None:
            self.emitter.raise_in_python("AttributeError")
        if isinstance(member, property | types.FunctionType):
            return self._bind(member, container)
        if name in functions.CONTAINER_METHODS:
            return Constant(
                BoundMethod(Constant(Builtin(name, functions.CONTAINER_METHODS[name])), container)
            )
        raise CompilationError(f"calls {container.cls.__name__}.{name}")


def check_reusable(*values: Value) -> None:
    """Iterators have no position here, so each must be consumed by the expression that makes it."""
    for part in (part for value in values for part in walk(value) if isinstance(part, Constant)):
        is_iterator = isinstance(part.value, operators.Iterable) and part.value.is_single_use
        if is_iterator or isinstance(part.value, functions.Generated):
            raise CompilationError("keeps an iterator in a variable")


def _is_cell(value: Value) -> bool:
    return isinstance(value, Constant) and isinstance(value.value, Cell)


def _get_arity(function: Any) -> int:
    if isinstance(function, np.ufunc):
        return function.nin
    # The emitter and the types precede the operands.
    return len(inspect.signature(KERNELS[function]).parameters) - 2


@functools.cache
def _create_string_method(name: str) -> Callable[..., Value]:
    def call(emitter: Emitter, /, *arguments: Value) -> Value:
        if not all(map(is_atom, arguments)):
            raise CompilationError(f"calls str.{name} with these arguments")
        return operators.fold_constants(emitter, lambda owner, *rest: getattr(owner, name)(*rest), *arguments)

    return call
