"""Writing the one LLVM function of a Player: variables, branches, constants, and calls that may fail."""

import contextlib
from collections.abc import Iterator
from typing import Any

from llvmlite import ir

from ...diagnostics import CompilationError, SourceLocation
from ...linking import ENTRY_NAME, get_function_type
from ...simulator.guests import RANDOMNESS, BranchTable
from ...simulator.lanes import LANES
from ..immediates import has_numpy_type, immediate
from ..runtime import generators, operations
from ..runtime.values import UNSET, WORD, address_in

_MOST_CALLS = 5000


class Emitter:
    """The function takes a home and an event, and returns a value. It uses no phi nodes: LLVM makes those."""

    def __init__(self) -> None:
        self.module = ir.Module()
        self.function = ir.Function(self.module, get_function_type(2), ENTRY_NAME)
        self._result, self._exception, self.home, self.event = self.function.args
        self._entry = ir.IRBuilder(self.function.append_basic_block())
        self.builder = ir.IRBuilder(self.function.append_basic_block())
        self._exit = self.new_block()
        ir.IRBuilder(self._exit).ret(ir.IntType(32)(1))
        self.handler = self._exit  # where a failure goes
        self.place: SourceLocation | None = None
        self.places: dict[SourceLocation | None, int] = {None: 0}
        self.constants: list[Any] = []
        self.constant_locations: list[SourceLocation | None] = []
        self.slot_reads: list[tuple[SourceLocation | None, str]] = []
        self.branches = BranchTable()
        self.uses_numpy = False
        self._coverage: dict[int, Any] = {}  # the variable of each word of branch bits
        self.slots: dict[str, int] = {}
        self._failures: dict[tuple[SourceLocation | None, str], Any] = {}
        self._calls = 0

    def finish(self, result: Any) -> str:
        for word, variable in self._coverage.items():
            address = address_in(self.builder, self.read_home(operations.COVERAGE), WORD(word * LANES))
            self.builder.store(
                self.builder.or_(self.builder.load(address), self.builder.load(variable)), address
            )
        self.builder.store(result, self._result)
        self.builder.ret(ir.IntType(32)(0))
        self._entry.branch(self.function.blocks[1])
        for block in list(self.function.blocks):
            if not block.is_terminated:  # left by a branch that could not be translated
                self.builder.position_at_end(block)
                self.write_home(operations.FAILURE, operations.UNSUPPORTED)
                self.builder.branch(self._exit)
        return str(self.module)

    def record_branch(self, key: Any = None) -> None:
        """Set a coverage bit here. Without a key, it is a new one."""
        word, bit = divmod(self.branches.get_index(key or object(), self.place), 64)
        if word not in self._coverage:
            self._coverage[word] = self._entry.alloca(WORD)
            self._entry.store(WORD(0), self._coverage[word])
        variable = self._coverage[word]
        self.builder.store(self.builder.or_(self.builder.load(variable), WORD(1 << bit)), variable)

    def new_block(self) -> Any:
        return self.function.append_basic_block()

    def go_on_in(self, block: Any) -> None:
        self.builder.position_at_end(block)

    def jump(self, block: Any) -> None:
        """What follows cannot be reached."""
        self.builder.branch(block)
        self.go_on_in(self.new_block())

    def flow_into(self, block: Any) -> None:
        self.builder.branch(block)
        self.go_on_in(block)

    def leave_unless(self, condition: Any, block: Any) -> None:
        following = self.new_block()
        self.builder.cbranch(condition, following, block)
        self.go_on_in(following)

    def new_variable(self) -> Any:
        variable = self._entry.alloca(WORD)
        self.builder.store(WORD(UNSET), variable)
        return variable

    def read_home(self, field: int) -> Any:
        return self.builder.load(address_in(self.builder, self.home, WORD(field)))

    def write_home(self, field: int, number: int) -> None:
        self.builder.store(WORD(number), address_in(self.builder, self.home, WORD(field)))

    def constant(self, value: Any) -> Any:
        if (word := immediate(value)) is not None:
            self.uses_numpy |= has_numpy_type(value)
            return WORD(word)
        if not any(each is value for each in self.constants):
            self.constants.append(value)
            self.constant_locations.append(self.place)
        place = next(place for place, each in enumerate(self.constants) if each is value)
        return self.builder.load(address_in(self.builder, self.read_home(operations.CONSTANTS), WORD(place)))

    def slot(self, attribute: str) -> Any:
        return WORD(self.slots.setdefault(attribute, len(self.slots)))

    def operate(self, function: Any, *words: Any) -> Any:
        """Call an operation of the runtime."""
        self._calls += 1
        if self._calls > _MOST_CALLS:
            raise CompilationError("is too large to compile")
        if function is generators.next_word or function is generators.next_uniform:
            self.record_branch(RANDOMNESS)
        operation = operations.OPERATIONS[function]
        arguments = [self.home, *words]
        if operation.place is None:
            callee = self._declared(operation)
        else:
            callee = operations.callee_apart(self.builder, arguments, operation.place)
        result = self._entry.alloca(WORD)
        status = self.builder.call(callee, [result, self._exception, *arguments])
        succeeded = self.builder.icmp_signed("==", status, status.type(0))
        following = self.new_block()
        self.builder.cbranch(succeeded, following, self._failure()).set_weights([1000, 1])
        self.go_on_in(following)
        return self.builder.load(result)

    def fail(self, failure: int = operations.UNSUPPORTED) -> None:
        self.write_home(operations.FAILURE, failure)
        self.jump(self._failure())

    def fail_unless(self, condition: Any) -> None:
        with self.builder.if_then(self.builder.not_(condition), likely=False):
            self.fail()

    @contextlib.contextmanager
    def handling(self, handler: Any) -> Iterator[None]:
        outer = self.handler
        self.handler = handler
        try:
            yield
        finally:
            self.handler = outer

    def _declared(self, operation: operations.Operation) -> Any:
        if operation.symbol not in self.module.globals:
            ir.Function(self.module, get_function_type(operation.arity), operation.symbol)
        return self.module.globals[operation.symbol]

    def _failure(self) -> Any:
        """The block that notes the present place, and goes to the present handler."""
        key = self.place, self.handler.name
        if key not in self._failures:
            self._failures[key] = self.new_block()
            with self.builder.goto_block(self._failures[key]):
                self.write_home(operations.PLACE, self.places.setdefault(self.place, len(self.places)))
                self.builder.branch(self.handler)
        return self._failures[key]
