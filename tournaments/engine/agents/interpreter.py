"""The allow-list of bytecode instructions. Each has a method of its name, such as `_compile_load_fast`."""

import builtins
import dis
import functools
import operator
from dataclasses import replace
from typing import Any

from ....core.objects import is_ours
from ..diagnostics import CompilationError, SourceLocation, resolve_global
from . import operators
from .calls import Calls, Cell, Closure, check_reusable
from .control_flow import Frame
from .functions import FUNCTIONS
from .kernels import COMPARISONS
from .values import (
    NONE,
    UNBOUND,
    Constant,
    Container,
    Transient,
    Value,
    check_supported,
    is_atom,
    walk,
)

_NULL = Constant(Transient())
_NO_EFFECT = frozenset({"RESUME", "NOP", "NOT_TAKEN", "EXTENDED_ARG", "COPY_FREE_VARS"})
_ALIASES = {
    "LOAD_FAST_BORROW": "LOAD_FAST",
    "LOAD_FAST_CHECK": "LOAD_FAST",
    "LOAD_FAST_BORROW_LOAD_FAST_BORROW": "LOAD_FAST_LOAD_FAST",
    "LOAD_SMALL_INT": "LOAD_CONST",
    "END_FOR": "POP_TOP",
    "JUMP_BACKWARD": "JUMP_FORWARD",
    "JUMP_BACKWARD_NO_INTERRUPT": "JUMP_FORWARD",
    "BUILD_LIST": "BUILD_TUPLE",
}
_OPERATOR_NAMES = {
    "+": "add",
    "-": "sub",
    "*": "mul",
    "/": "truediv",
    "//": "floordiv",
    "%": "mod",
    "**": "pow",
    "@": "matmul",
    "<<": "lshift",
    ">>": "rshift",
    "&": "and",
    "|": "or",
    "^": "xor",
}
_OPERATORS = {
    symbol: (getattr(operator, f"__{name}__"), getattr(operator, f"i{name}"))
    for symbol, name in _OPERATOR_NAMES.items()
}
_CONSTRUCTS = {
    "STORE_GLOBAL": "assigns a global variable",
    "IMPORT_NAME": "imports a module as it plays",
    "LOAD_SPECIAL": "uses a with statement",
}


class Interpreter(Calls):
    def execute(self, frame: Frame, index: int) -> bool:
        instruction = frame.bytecode.instructions[index]
        name = _ALIASES.get(instruction.opname, instruction.opname)
        is_library_frame = is_ours(str(frame.globals.get("__name__"))) and len(self.frames) > 1
        if instruction.line_number and not is_library_frame:
            self.emitter.location = SourceLocation(frame.code.co_filename, instruction.line_number)
        if name in _NO_EFFECT:
            return True
        try:
            if method := getattr(self, f"_compile_{name.lower()}", None):
                return method(frame, instruction) is not False
            raise CompilationError(_CONSTRUCTS.get(name, f"uses a construct that compiles to {name}"))
        except CompilationError as error:
            if _leads_to_raise(frame, index):  # the exception and its message need not be built
                self.emitter.raise_in_python("an exception")
            error.location = error.location or self.emitter.location
            raise

    def _pop(self, frame: Frame, count: int) -> list[Any]:
        values = frame.stack[len(frame.stack) - count :]
        del frame.stack[len(frame.stack) - count :]
        return values

    def _apply(self, frame: Frame, operation: Any, count: int) -> None:
        """Replace the top `count` operands by `operation(emitter, *operands)`."""
        operands = self._pop(frame, count)
        frame.stack.append(self.emitter.distribute(functools.partial(operation, self.emitter), *operands))

    def _read(self, key: Any) -> Value:
        def check_bound(value: Value) -> Value:
            return self.emitter.raise_in_python("UnboundLocalError") if value is UNBOUND else value

        value = self.variables.get(key, UNBOUND)
        if any(part is UNBOUND for part in walk(value, into_containers=False)):
            return self.emitter.distribute(check_bound, value)
        return check_supported(value)

    def _write(self, frame: Frame, key: Any) -> None:
        if frame.code.co_name != "<genexpr>":
            check_reusable(frame.stack[-1])
        self.variables[key] = frame.stack.pop()

    def _branch(self, frame: Frame, instruction: dis.Instruction, jumps: Any) -> bool:
        emitter = self.emitter
        taken, not_taken = emitter.split(jumps)
        if taken is not emitter.no_lanes and not_taken is not emitter.no_lanes:
            emitter.record_branch(jumps, *((frame.code, instruction.offset, edge) for edge in (True, False)))
        self.add_edge(frame, frame.bytecode.index_of_offset[instruction.argval], taken)
        emitter.mask = not_taken
        return not_taken is not emitter.no_lanes

    # Variables and the stack

    def _compile_load_const(self, frame: Frame, instruction: dis.Instruction) -> None:
        frame.stack.append(self.lift(instruction.argval))

    def _compile_load_common_constant(self, frame: Frame, instruction: dis.Instruction) -> None:
        value = vars(dis)["_common_constants"][instruction.arg]
        # CPython inlines `any(generator)` and the like if the name is the built-in. The general call is simpler.
        frame.stack.append(
            Constant(Transient()) if value in (any, all, tuple, list, set) else self.lift(value)
        )

    def _compile_load_global(self, frame: Frame, instruction: dis.Instruction) -> None:
        name = instruction.argval
        scope = frame.globals if name in frame.globals else vars(builtins)
        value = scope[name] if name in scope else self.emitter.raise_in_python("NameError")
        frame.stack += [check_supported(self.lift(resolve_global(value))), _NULL][
            : 1 + _has_flag(instruction)
        ]

    def _compile_load_fast(self, frame: Frame, instruction: dis.Instruction) -> None:
        frame.stack.append(self._read((frame, instruction.argval)))

    def _compile_load_fast_load_fast(self, frame: Frame, instruction: dis.Instruction) -> None:
        frame.stack += [self._read((frame, name)) for name in instruction.argval]

    def _compile_load_fast_and_clear(self, frame: Frame, instruction: dis.Instruction) -> None:
        frame.stack.append(self.variables.pop((frame, instruction.argval), UNBOUND))

    def _compile_store_fast(self, frame: Frame, instruction: dis.Instruction) -> None:
        self._write(frame, (frame, instruction.argval))

    def _compile_store_fast_store_fast(self, frame: Frame, instruction: dis.Instruction) -> None:
        for name in instruction.argval:
            self._write(frame, (frame, name))

    def _compile_store_fast_load_fast(self, frame: Frame, instruction: dis.Instruction) -> None:
        stored, loaded = instruction.argval
        self._write(frame, (frame, stored))
        frame.stack.append(self._read((frame, loaded)))

    def _compile_make_cell(self, frame: Frame, instruction: dis.Instruction) -> None:
        cell = Cell(frame)
        self.variables[cell] = self.variables.get((frame, instruction.argval), UNBOUND)
        self.variables[frame, instruction.argval] = Constant(cell)

    def _get_cell(self, frame: Frame, name: str) -> Cell:
        cell = self.variables[frame, name]
        if not isinstance(cell, Constant) or cell.value not in self.variables:
            raise CompilationError(f"uses the closure variable {name} after its scope has ended")
        return cell.value

    def _compile_load_deref(self, frame: Frame, instruction: dis.Instruction) -> None:
        frame.stack.append(self._read(self._get_cell(frame, instruction.argval)))

    def _compile_store_deref(self, frame: Frame, instruction: dis.Instruction) -> None:
        cell = self._get_cell(frame, instruction.argval)
        if cell.frame is not frame:
            raise CompilationError(f"assigns the nonlocal variable {instruction.argval}")
        self._write(frame, cell)

    def _compile_pop_top(self, frame: Frame, _: dis.Instruction) -> None:
        frame.stack.pop()

    def _compile_push_null(self, frame: Frame, _: dis.Instruction) -> None:
        frame.stack.append(_NULL)

    def _compile_copy(self, frame: Frame, instruction: dis.Instruction) -> None:
        frame.stack.append(frame.stack[-instruction.argval])

    def _compile_swap(self, frame: Frame, instruction: dis.Instruction) -> None:
        stack = frame.stack
        stack[-1], stack[-instruction.argval] = stack[-instruction.argval], stack[-1]

    # Operators

    def _compile_binary_op(self, frame: Frame, instruction: dis.Instruction) -> None:
        symbol = instruction.argrepr
        if symbol == "[]":
            frame.stack[-1] = operators.narrow_index(self.emitter, *frame.stack[-2:])
            self._apply(frame, operators.get_item, 2)
            return
        function, in_place_function = _OPERATORS[symbol.removesuffix("=")]
        if symbol.endswith("="):
            operation = functools.partial(operators.apply_in_place, self.emitter, function, in_place_function)
            frame.stack.append(self.emitter.distribute(operation, *self._pop(frame, 2)))
        else:
            self._apply_operator(frame, function, 2)

    def _apply_operator(self, frame: Frame, function: Any, count: int) -> None:
        operands = self._pop(frame, count)
        frame.stack.append(operators.apply_operator(self.emitter, function, *operands))

    def _compile_compare_op(self, frame: Frame, instruction: dis.Instruction) -> None:
        self._apply_operator(frame, COMPARISONS[instruction.argval], 2)
        if instruction.argrepr.startswith("bool"):
            self._compile_to_bool(frame, instruction)

    def _compile_is_op(self, frame: Frame, instruction: dis.Instruction) -> None:
        if frame.stack[-1] is not NONE and isinstance(getattr(frame.stack[-1], "value", None), Transient):
            frame.stack[-2:] = [Constant(frame.stack[-1] is frame.stack[-2])]
        else:
            self._apply(frame, operators.compare_identical, 2)
        if instruction.arg:
            self._compile_unary_not(frame, instruction)

    def _compile_contains_op(self, frame: Frame, instruction: dis.Instruction) -> None:
        frame.stack += self._pop(frame, 2)[::-1]
        self._apply(frame, operators.check_contains, 2)
        if instruction.arg:
            self._compile_unary_not(frame, instruction)

    def _pop_truth(self, frame: Frame) -> Any:
        return operators.get_truth(self.emitter, frame.stack.pop())

    def _compile_to_bool(self, frame: Frame, _: dis.Instruction) -> None:
        frame.stack.append(self.emitter.to_boolean(self._pop_truth(frame)))

    def _compile_unary_not(self, frame: Frame, _: dis.Instruction) -> None:
        frame.stack.append(self.emitter.to_boolean(self.emitter.invert(self._pop_truth(frame))))

    def _compile_unary_negative(self, frame: Frame, _: dis.Instruction) -> None:
        self._apply_operator(frame, operator.neg, 1)

    def _compile_unary_invert(self, frame: Frame, _: dis.Instruction) -> None:
        self._apply_operator(frame, operator.invert, 1)

    def _compile_call_intrinsic_1(self, frame: Frame, instruction: dis.Instruction) -> None:
        if instruction.argrepr == "INTRINSIC_UNARY_POSITIVE":
            self._apply_operator(frame, operator.pos, 1)
        elif instruction.argrepr == "INTRINSIC_LIST_TO_TUPLE":
            self._apply(frame, FUNCTIONS[tuple], 1)
        else:
            raise CompilationError(f"uses a construct that compiles to {instruction.argrepr}")

    # Containers and strings

    def _compile_store_subscr(self, frame: Frame, _: dis.Instruction) -> None:
        value, container, key = self._pop(frame, 3)
        key = operators.narrow_index(self.emitter, container, key)
        self.emitter.distribute(functools.partial(operators.set_item, self.emitter), container, key, value)

    def _compile_build_slice(self, frame: Frame, instruction: dis.Instruction) -> None:
        bounds = self._pop(frame, 3 if instruction.arg == 3 else 2)
        frame.stack.append(self.emitter.distribute(operators.create_slice, *bounds))

    def _compile_binary_slice(self, frame: Frame, instruction: dis.Instruction) -> None:
        self._compile_build_slice(frame, instruction)
        self._apply(frame, operators.get_item, 2)

    def _compile_store_slice(self, frame: Frame, instruction: dis.Instruction) -> None:
        self._compile_build_slice(frame, instruction)
        self._compile_store_subscr(frame, instruction)

    def _compile_build_tuple(self, frame: Frame, instruction: dis.Instruction) -> None:
        items = self._pop(frame, instruction.argval)
        check_reusable(*items)
        frame.stack.append(Container(tuple(items), list if instruction.opname == "BUILD_LIST" else tuple))

    def _compile_build_map(self, frame: Frame, instruction: dis.Instruction) -> None:
        parts = self._pop(frame, 2 * instruction.argval)
        keys = tuple(parts[::2])
        if not all(map(is_atom, keys)) or len({key.value for key in keys}) < len(keys):
            raise CompilationError("builds a dict whose keys are not distinct constants")
        check_reusable(*parts)
        frame.stack.append(Container(tuple(parts[1::2]), dict, keys))

    def _extend_list(self, frame: Frame, depth: int, items: tuple[Value, ...]) -> None:
        check_reusable(*items)
        append = functools.partial(operators.append_items, items=items)
        frame.stack[-depth] = self.emitter.distribute(append, frame.stack[-depth])

    def _compile_list_append(self, frame: Frame, instruction: dis.Instruction) -> None:
        self._extend_list(frame, instruction.argval, (frame.stack.pop(),))

    def _compile_list_extend(self, frame: Frame, instruction: dis.Instruction) -> None:
        self._extend_list(frame, instruction.argval, operators.get_items(self.emitter, frame.stack.pop()))

    def _compile_unpack_sequence(self, frame: Frame, instruction: dis.Instruction) -> None:
        def unpack(iterable: Value) -> Value:
            items: Any = FUNCTIONS[tuple](self.emitter, iterable)
            return (
                items
                if len(items.items) == instruction.argval
                else self.emitter.raise_in_python("ValueError")
            )

        unpacked: Any = self.emitter.distribute(unpack, frame.stack.pop())
        frame.stack += reversed(unpacked.items)

    def _compile_match_sequence(self, frame: Frame, _: dis.Instruction) -> None:
        def is_sequence(value: Value) -> Value:
            if isinstance(value, Constant) and not is_atom(value):
                raise CompilationError("matches an iterator against a sequence pattern")
            return Constant(operators.is_sequence(value))

        frame.stack.append(self.emitter.distribute(is_sequence, frame.stack[-1]))

    def _compile_get_len(self, frame: Frame, _: dis.Instruction) -> None:
        frame.stack.append(frame.stack[-1])
        self._apply(frame, FUNCTIONS[len], 1)

    def _compile_format_simple(self, frame: Frame, _: dis.Instruction) -> None:
        def format_atom(emitter: Any, value: Value) -> Value:
            if not is_atom(value):
                raise CompilationError("formats a number or a container as a string")
            return operators.fold_constants(emitter, format, value)

        self._apply(frame, format_atom, 1)

    def _compile_build_string(self, frame: Frame, instruction: dis.Instruction) -> None:
        self._apply(
            frame, lambda _, *parts: Constant("".join(part.value for part in parts)), instruction.argval
        )

    # Attributes and calls

    def _compile_load_attr(self, frame: Frame, instruction: dis.Instruction) -> None:
        get_attribute = functools.partial(self.get_attribute, name=instruction.argval)
        value = self.emitter.distribute(get_attribute, frame.stack.pop())
        frame.stack += [value, _NULL][: 1 + _has_flag(instruction)]

    def _compile_load_super_attr(self, frame: Frame, instruction: dis.Instruction) -> None:
        function, *arguments = self._pop(frame, 3)
        frame.stack.append(self.call(function, arguments, {}))
        self._compile_load_attr(frame, instruction)

    def _compile_store_attr(self, frame: Frame, instruction: dis.Instruction) -> None:
        value, owner = self._pop(frame, 2)
        check_reusable(value)
        self.set_attribute(owner, instruction.argval, value)

    def _compile_call(self, frame: Frame, instruction: dis.Instruction) -> None:
        names = [name.value for name in frame.stack.pop().items] if instruction.opname == "CALL_KW" else []
        callee, *arguments = self._pop(frame, instruction.argval + 2)
        arguments = arguments[arguments[0] is _NULL :]
        positional_count = len(arguments) - len(names)
        keywords = dict(zip(names, arguments[positional_count:], strict=True))
        frame.stack.append(self.call(callee, arguments[:positional_count], keywords))

    _compile_call_kw = _compile_call

    def _compile_call_function_ex(self, frame: Frame, _: dis.Instruction) -> None:
        callee, _null, arguments, keywords = self._pop(frame, 4)
        if keywords is not _NULL:
            raise CompilationError("passes keywords together with *arguments")
        frame.stack.append(self.call(callee, list(operators.get_items(self.emitter, arguments)), {}))

    def _compile_make_function(self, frame: Frame, _: dis.Instruction) -> None:
        frame.stack.append(Constant(Closure(frame.stack.pop().value, frame.globals)))

    def _compile_set_function_attribute(self, frame: Frame, instruction: dis.Instruction) -> None:
        value, function = self._pop(frame, 2)
        field = {"closure": "cells", "defaults": "defaults"}.get(instruction.argrepr)
        if not field and instruction.argrepr != "annotate":
            raise CompilationError("defines an inner function with keyword-only defaults")
        frame.stack.append(Constant(replace(function.value, **{field: value.items})) if field else function)

    # Control flow

    def _compile_jump_forward(self, frame: Frame, instruction: dis.Instruction) -> bool:
        return self._branch(frame, instruction, self.emitter.all_lanes)

    def _compile_pop_jump_if_true(self, frame: Frame, instruction: dis.Instruction) -> bool:
        return self._branch(frame, instruction, self._pop_truth(frame))

    def _compile_pop_jump_if_false(self, frame: Frame, instruction: dis.Instruction) -> bool:
        return self._branch(frame, instruction, self.emitter.invert(self._pop_truth(frame)))

    def _compile_pop_jump_if_none(self, frame: Frame, instruction: dis.Instruction) -> bool:
        frame.stack.append(NONE)
        self._apply(frame, operators.compare_identical, 2)
        if instruction.opname == "POP_JUMP_IF_NONE":
            return self._compile_pop_jump_if_true(frame, instruction)
        return self._compile_pop_jump_if_false(frame, instruction)

    _compile_pop_jump_if_not_none = _compile_pop_jump_if_none

    def _compile_get_iter(self, frame: Frame, _: dis.Instruction) -> None:
        """An iterator is two stack entries: the iterable and the position in it."""
        frame.stack += [Constant(operators.get_iterable(self.emitter, frame.stack.pop())), Constant(0)]

    def _compile_for_iter(self, frame: Frame, instruction: dis.Instruction) -> bool:
        emitter = self.emitter
        iterable, position = frame.stack[-2].value, frame.stack[-1]
        frame.stack.append(operators.apply_operator(emitter, operator.ge, position, iterable.length))
        is_exhausted = self._pop_truth(frame)
        frame.stack.append(NONE)  # for END_FOR to pop
        if not self._branch(frame, instruction, is_exhausted):
            return False
        following = operators.apply_operator(emitter, operator.add, position, Constant(1))
        frame.stack[-2:] = [following, iterable.get_item(position)]
        return True

    def _compile_pop_iter(self, frame: Frame, _: dis.Instruction) -> None:
        self._pop(frame, 2)

    def _compile_return_value(self, frame: Frame, _: dis.Instruction) -> bool:
        frame.stack = frame.stack[-1:]
        self.add_edge(frame, len(frame.bytecode.instructions), self.emitter.mask)
        return False

    def _compile_return_generator(self, frame: Frame, _: dis.Instruction) -> None:
        frame.stack.append(NONE)

    def _compile_yield_value(self, frame: Frame, _: dis.Instruction) -> None:
        """A generator expression runs to its end at once, which is exact because it may have no side effects."""
        if frame.loop_depth:
            raise CompilationError("has a generator expression whose length varies")
        mask = self.emitter.all_lanes if self.emitter.mask is frame.entry_mask else self.emitter.mask
        frame.yields.append((mask, frame.stack[-1]))
        frame.stack[-1] = NONE

    def _compile_raise_varargs(self, _frame: Frame, _: dis.Instruction) -> None:
        self.emitter.raise_in_python("an exception")


def _has_flag(instruction: dis.Instruction) -> bool:
    """Whether a load prepares a call, and so pushes a second entry."""
    return bool((instruction.arg or 0) & 1)


def _leads_to_raise(frame: Frame, index: int) -> bool:
    for instruction in frame.bytecode.instructions[index:]:
        if instruction.opname == "RAISE_VARARGS":
            return True
        if instruction.jump_target is not None or instruction.opname == "RETURN_VALUE":
            break
    return False
