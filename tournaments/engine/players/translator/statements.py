"""Translating statements. There is a method for each kind of node that can be translated."""

import ast
from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir

from .....core.objects import is_ours, module_of
from .....strategies.isolation import is_strategy_code
from ...diagnostics import CompilationError, SourceLocation
from ..prelude import methods, syntax
from ..runtime import comparing, containers, operations
from ..runtime.values import WORD
from .expressions import OPERATORS, Expressions
from .meanings import Counted, Generated, Known, Loop, Packed, Value, is_callable, is_iterator


class Statements(Expressions):
    @abstractmethod
    def set_attribute(self, owner: Any, name: str, meaning: Any) -> None: ...

    def run(self, statements: Sequence[ast.stmt]) -> None:
        for statement in statements:
            self.note_line(statement)
            self.translated(statement)

    def note_line(self, node: Any) -> None:
        """Messages name the Player's own lines, not those of the library's base classes or of the prelude."""
        function = self.scope.function
        module = module_of(function)
        is_base_class = module.startswith("axelrod") and not is_strategy_code(module)
        if not is_ours(module) and not is_base_class:
            self.place = SourceLocation(function.__code__.co_filename, node.lineno)

    def assign(self, target: ast.expr, meaning: Any) -> None:
        if isinstance(target, ast.Name):
            self._assign_name(target.id, meaning)
        elif isinstance(target, ast.Attribute):
            value = Value(self.word(meaning))
            self.set_attribute(self.translated(target.value), target.attr, value)
        elif isinstance(target, ast.Subscript):
            value = Value(self.word(meaning))
            container = self.translated(target.value)
            key = self.translated(target.slice)
            self.check_index(container, key)
            self.apply(containers.set_item, container, key, value)
        else:
            assert isinstance(target, ast.Tuple | ast.List)
            for each, item in zip(target.elts, self._unpacked(meaning, target.elts), strict=True):
                self.assign(each.value if isinstance(each, ast.Starred) else each, item)

    def of_Pass(self, node: ast.Pass) -> None:
        pass

    def of_Expr(self, node: ast.Expr) -> None:
        self.translated(node.value)

    def of_Assign(self, node: ast.Assign) -> None:
        meaning = self.translated(node.value)
        meaning = meaning if len(node.targets) == 1 else Value(self.word(meaning))
        for target in node.targets:
            self.assign(target, meaning)

    def of_AnnAssign(self, node: ast.AnnAssign) -> None:
        if node.value:
            self.assign(node.target, self.translated(node.value))

    def of_FunctionDef(self, node: ast.FunctionDef) -> None:
        if node.decorator_list:
            raise CompilationError("decorates an inner function")
        self._assign_name(node.name, self.closure(node))

    def of_AugAssign(self, node: ast.AugAssign) -> None:
        def changed(old: Any) -> Any:
            other = self.translated(node.value)
            if isinstance(node.op, ast.Add):
                if isinstance(other, Counted | Generated):
                    return self.called(Known(syntax.extend_in_place), [old, other], {})
                return self.apply_operator(syntax.added_in_place, old, other)
            return self.apply(
                containers.in_place, old, self.apply_operator(OPERATORS[type(node.op)], old, other)
            )

        target = node.target
        if isinstance(target, ast.Name):
            self._assign_name(target.id, changed(self.of_Name(target)))
        elif isinstance(target, ast.Attribute):
            owner = self.translated(target.value)
            self.set_attribute(owner, target.attr, changed(self.attribute(owner, target.attr)))
        else:
            container = Value(self.word(self.translated(target.value)))
            index = self.translated(target.slice)
            self.check_index(container, index)
            key = Value(self.word(index))
            new = changed(self.apply(containers.item, container, key))
            self.apply(containers.set_item, container, key, new)

    def of_Delete(self, node: ast.Delete) -> None:
        for target in node.targets:
            if not isinstance(target, ast.Subscript):
                raise CompilationError("deletes a name")
            self.called(
                Known(methods.delete_item), [self.translated(target.value), self.translated(target.slice)], {}
            )

    def of_Return(self, node: ast.Return) -> None:
        returned = self.translated(node.value) if node.value else Known(None)
        self.builder.store(self.word(returned), self.scope.result)
        self.jump(self.scope.end)

    def of_If(self, node: ast.If) -> None:
        truth = self.truth(self.translated(node.test))
        if isinstance(truth, bool):
            self.run(node.body if truth else node.orelse)
            return
        otherwise = self.new_block()
        done = self.new_block()
        self.leave_unless(truth, otherwise)
        self.enter_branch()
        self.run(node.body)
        self.builder.branch(done)
        self.go_on_in(otherwise)
        self.enter_branch()
        self.run(node.orelse)
        self.flow_into(done)

    def of_Match(self, node: ast.Match) -> None:
        subject = Value(self.word(self.translated(node.subject)))
        done = self.new_block()
        for case in node.cases:
            otherwise = self.new_block()
            self._match(case.pattern, subject, otherwise)
            if case.guard:
                self.go_on_if(self.truth(self.translated(case.guard)), otherwise)
            self.enter_branch()
            self.run(case.body)
            self.builder.branch(done)
            self.go_on_in(otherwise)
        self.flow_into(done)

    def of_While(self, node: ast.While) -> None:
        test = self.new_block()
        ended = self.new_block()
        done = self.new_block()
        self.flow_into(test)
        self.operate(operations.take_a_step)
        self.go_on_if(self.truth(self.translated(node.test)), ended)
        self._loop_body(lambda: self.run(node.body), done)
        self.builder.branch(test)
        self.go_on_in(ended)
        self.run(node.orelse)
        self.flow_into(done)

    def of_For(self, node: ast.For) -> None:
        done = self.new_block()

        def take(item: Any) -> None:
            self.assign(node.target, item)
            self._loop_body(lambda: self.run(node.body), done)

        self.iterate(self.only_read(node.iter), take)
        self.run(node.orelse)
        self.flow_into(done)

    def of_Continue(self, node: ast.Continue) -> None:
        self.jump(self.scope.loops[-1].following)

    def of_Break(self, node: ast.Break) -> None:
        self.jump(self.scope.loops[-1].done)

    def of_Assert(self, node: ast.Assert) -> None:
        held = self.new_block()
        self.go_on_if(self.negated(self.truth(self.translated(node.test))), held)
        self.fail()
        self.flow_into(held)

    def of_Raise(self, node: ast.Raise) -> None:
        kind = node.exc.func if isinstance(node.exc, ast.Call) else node.exc
        raised = getattr(self.translated(kind), "value", None) if kind else None
        arguments = [*getattr(node.exc, "args", ()), *getattr(node.exc, "keywords", ()), node.cause]
        is_catchable = raised in operations.CATCHABLE and all(
            isinstance(each, ast.Constant | None) for each in arguments
        )
        self.fail(operations.CATCHABLE.index(raised) if is_catchable else operations.UNSUPPORTED)

    def of_Try(self, node: ast.Try) -> None:
        if node.finalbody or any(handler.name for handler in node.handlers):
            raise CompilationError("uses finally, or names an exception")
        failed = self.new_block()
        done = self.new_block()
        with self.handling(failed):
            self.run(node.body)
        self.run(node.orelse)
        self.builder.branch(done)
        self.go_on_in(failed)
        failure = self.read_home(operations.FAILURE)
        for handler in node.handlers:
            others = self.new_block()
            caught = self.builder.lshr(WORD(self._caught_by(handler)), failure)
            self.leave_unless(self.builder.trunc(caught, ir.IntType(1)), others)
            self.enter_branch()
            self.run(handler.body)
            self.builder.branch(done)
            self.go_on_in(others)
        self.builder.branch(self.handler)
        self.go_on_in(done)

    def _match(self, pattern: ast.pattern, subject: Value, otherwise: Any) -> None:
        match pattern:
            case ast.MatchValue(value):
                self.go_on_if(
                    self.truth(self.apply(comparing.equal, subject, self.translated(value))), otherwise
                )
            case ast.MatchSingleton(value):
                self.go_on_if(self.truth(self.apply(comparing.identical, subject, Known(value))), otherwise)
            case ast.MatchAs(None, name):
                if name:
                    self._assign_name(name, subject)
            case ast.MatchOr(patterns):
                matched = self.new_block()
                for each in patterns[:-1]:
                    following = self.new_block()
                    self._match(each, subject, following)
                    self.builder.branch(matched)
                    self.go_on_in(following)
                self._match(patterns[-1], subject, otherwise)
                self.flow_into(matched)
            case ast.MatchSequence(patterns):
                fits = self.called(Known(syntax.is_sequence_of), [subject, Known(len(patterns))], {})
                self.go_on_if(self.truth(fits), otherwise)
                for place, each in enumerate(patterns):
                    self._match(each, self.apply(containers.item, subject, Known(place)), otherwise)
            case _:
                raise CompilationError("matches a class, a dict or a * pattern")

    def _caught_by(self, handler: ast.ExceptHandler) -> int:
        """A bit for each kind of failure."""
        named = self.translated(handler.type) if handler.type else Known(Exception)
        kinds = tuple(each.value for each in (named.items if isinstance(named, Packed) else [named]))
        return sum(issubclass(each, kinds) << place for place, each in enumerate(operations.CATCHABLE))

    def _loop_body(self, body: Callable[[], None], done: Any) -> None:
        following = self.new_block()
        self.scope.loops.append(Loop(following, done))
        self.enter_branch()
        body()
        self.scope.loops.pop()
        self.flow_into(following)

    def _assign_name(self, name: str, meaning: Any) -> None:
        scope: Any = self.scope
        while name not in scope.names:  # := in a comprehension
            scope = scope.parent
        is_object = isinstance(meaning, Value) and meaning.kind is not None
        is_lazy = isinstance(meaning, Counted | Generated) and (
            name in scope.read_once or not is_iterator(meaning)
        )
        if name in scope.fixed and (is_callable(meaning) or is_object or is_lazy):
            scope.names[name] = meaning
        else:
            self.set_name(scope.names[name], meaning)

    def _unpacked(self, meaning: Any, targets: list[ast.expr]) -> list[Any]:
        count = len(targets)
        for place, target in enumerate(targets):
            if isinstance(target, ast.Starred):
                meaning = self.called(
                    Known(syntax.gathered), [meaning, Known(place), Known(count - place - 1)], {}
                )
        if isinstance(meaning, Packed) and len(meaning.items) == count:
            return meaning.items
        items = Value(
            self.list_of(meaning) if isinstance(meaning, Counted | Generated) else self.word(meaning)
        )
        self.apply(containers.unpackable, items, Known(count))
        return [self.apply(containers.item, items, Known(place)) for place in range(count)]
