"""What an expression can stand for while it is translated, and how each of these becomes a value or a loop."""

import types
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from ...diagnostics import CompilationError, get_qualified_name
from ..immediates import immediate, with_tag
from ..objects import is_plain_object
from ..runtime import comparing, containers, sequences, values
from ..runtime.values import WORD
from .emitter import Emitter

_MOST_UNROLLED = 4


@dataclass
class Known:
    """A Python object: a function, a class, a module or a constant."""

    value: Any


@dataclass
class Value:
    """One that exists only as the match is played. `kind` is its class, if it is known to be an object."""

    word: Any
    kind: type | None = None
    is_python_bool: bool = False  # as opposed to numpy's


@dataclass
class Packed:
    """A tuple that need not be built."""

    items: list[Any]


@dataclass
class Keywords:
    items: dict[str, Any]


@dataclass
class Counted:
    """Something to iterate that has a length, which is read anew at each step, and an item at each place."""

    length: Callable[[], Any]
    item: Callable[[Any], Any]
    is_range: bool = False  # any other is an iterator, which Python can exhaust


@dataclass
class Generated:
    """Something to iterate that hands each item to a body. Returning from that goes on to the next."""

    run: Callable[[Callable[[Any], None]], None]
    source: Any  # what it goes through first


@dataclass
class Callee:
    """Anything to call that is no Python object: a lambda, an inner function, or a method with its object."""

    call: Callable[[list[Any], dict[str, Any]], Any]
    may_be_data: bool = False  # an attribute that has the name of a method, on an object of unknown class


@dataclass
class Parent:
    """What `super()` gives."""

    after: type
    of: Value


@dataclass
class Variable:
    address: Any
    is_set: Any  # the address of a word that is 1 once it has been assigned


@dataclass
class Loop:
    """The blocks to which its `continue` and its `break` go."""

    following: Any
    done: Any


@dataclass
class Scope:
    function: Any  # whose globals and closure it has
    parent: Scope | None = None
    names: dict[str, Any] = field(default_factory=dict)  # each with a Variable, or for good with a meaning
    fixed: set[str] = field(default_factory=set)  # names that are assigned once, outside all branches
    read_once: set[str] = field(default_factory=set)  # names that are read at most once in a call
    result: Any = None  # the variable for `return`
    end: Any = None
    loops: list[Loop] = field(default_factory=list)


class Meanings(Emitter):
    def __init__(self) -> None:
        super().__init__()
        self.classes: list[type] = []  # of all objects that there may be

    def new_name(self) -> Variable:
        return Variable(self.new_variable(), self.new_variable())

    def set_name(self, variable: Variable, meaning: Any) -> None:
        self.builder.store(self.word(meaning), variable.address)
        self.builder.store(WORD(1), variable.is_set)

    def word(self, meaning: Any) -> Any:
        match meaning:
            case Value(word):
                return word
            case Known(value) if self._is_code(value):
                raise CompilationError(f"uses {get_qualified_name(value)} as a value")
            case Known(value):
                return self.constant(value)
            case Packed() if constant := as_constant(meaning):
                return self.constant(constant.value)
            case Packed(items):
                return self._tuple_of([self.word(each) for each in items])
            case Counted() | Generated():
                raise CompilationError("uses an iterator, a range or a view of a dict as a value")
        raise CompilationError("keeps a function in a variable")

    def is_object(self, value: Any) -> bool:
        return type(value) in self.classes

    def apply(self, operation: Any, *meanings: Any) -> Value:
        return Value(self.operate(operation, *map(self.word, meanings)))

    def truth(self, meaning: Any) -> Any:
        """True or False if it is known, and otherwise LLVM's flag."""
        if isinstance(meaning, Known) and as_constant(meaning):
            return bool(meaning.value)
        if isinstance(meaning, Packed):
            return bool(meaning.items)
        if is_callable(meaning):
            return True
        return self.builder.icmp_signed("!=", self.operate(comparing.truth, self.word(meaning)), WORD(0))

    def as_flag(self, truth: Any) -> Any:
        if isinstance(truth, bool):
            return Known(truth)
        return Value(
            self.builder.or_(self.builder.zext(truth, WORD), WORD(values.FALSE)), is_python_bool=True
        )

    def negated(self, truth: Any) -> Any:
        return not truth if isinstance(truth, bool) else self.builder.not_(truth)

    def go_on_if(self, truth: Any, otherwise: Any) -> None:
        if truth is False:
            self.jump(otherwise)
        elif truth is not True:
            self.leave_unless(truth, otherwise)

    def list_of(self, iterable: Any) -> Any:
        if isinstance(iterable, Value):
            return self.operate(containers.listed, iterable.word)
        items = self.operate(sequences.new_list, self.word(self._likely_length(iterable)))

        def add(item: Any) -> None:
            self.operate(sequences.append, items, self.word(item))

        if isinstance(iterable, Packed):
            for item in iterable.items:
                add(item)
        else:
            self.iterate(iterable, add)
        return items

    def counted(self, iterable: Any) -> Counted:
        if isinstance(iterable, Counted):
            return iterable
        if isinstance(iterable, Generated):
            raise CompilationError("zips or reverses a generator")
        container = Value(self.word(iterable))
        items = self.apply(containers.for_loop, container)
        return Counted(
            lambda: self.apply(containers.length_in_loop, items, container),
            lambda place: self.apply(containers.item_in_loop, items, place),
        )

    def iterate(self, iterable: Any, body: Callable[[Any], None]) -> None:
        if isinstance(iterable, Generated):
            iterable.run(body)
            return
        if isinstance(iterable, Packed) and len(iterable.items) <= _MOST_UNROLLED:
            for item in iterable.items:
                body(item)
            return
        counted = self.counted(iterable)
        counter = self.new_variable()
        test = self.new_block()
        done = self.new_block()
        self.builder.store(WORD(0), counter)
        self.flow_into(test)
        count = self.builder.and_(self.builder.load(counter), WORD(values.LARGEST))
        place = Value(self.builder.or_(count, self.constant(0)))  # so that LLVM knows its tag
        # Both are whole numbers from 0, which compare and count as their words do.
        self.leave_unless(self.builder.icmp_signed("<", place.word, self.word(counted.length())), done)
        self.builder.store(self.builder.add(count, WORD(1)), counter)
        body(counted.item(place))
        self.builder.branch(test)
        self.go_on_in(done)

    def _is_code(self, value: Any) -> bool:
        return isinstance(value, types.ModuleType) or (callable(value) and not self.is_object(value))

    def _likely_length(self, iterable: Any) -> Any:
        if isinstance(iterable, Generated):
            return self._likely_length(iterable.source)
        if isinstance(iterable, Packed):
            return Known(len(iterable.items))
        return iterable.length() if isinstance(iterable, Counted) else self.apply(sequences.length, iterable)

    def _tuple_of(self, words: list[Any]) -> Any:
        """One of Actions needs no memory."""
        builder = self.builder
        result = self.new_variable()
        are_moves = builder.icmp_signed("<=", WORD(len(words)), WORD(values.MOST_MOVES))
        moves = WORD(with_tag(values.MOVES, min(len(words), values.MOST_MOVES) << values.MOST_MOVES))
        for place, word in enumerate(words[: values.MOST_MOVES]):
            is_move = builder.icmp_signed("==", builder.or_(word, WORD(1)), WORD(values.D))
            are_moves = builder.and_(are_moves, is_move)
            moves = builder.or_(moves, builder.shl(builder.and_(word, WORD(1)), WORD(place)))
        builder.store(moves, result)
        with builder.if_then(builder.not_(are_moves)):
            items = self.list_of(Packed(list(map(Value, words))))
            builder.store(self.operate(sequences.as_tuple, items), result)
        return builder.load(result)


def is_callable(meaning: Any) -> bool:
    if isinstance(meaning, Callee):
        return not meaning.may_be_data
    return isinstance(meaning, Known) and callable(meaning.value) and not is_plain_object(meaning.value)


def is_iterator(meaning: Any) -> bool:
    return isinstance(meaning, Generated) or (isinstance(meaning, Counted) and not meaning.is_range)


def as_constant(meaning: Any) -> Known | None:
    """A tuple of constants, however nested, as one."""
    if isinstance(meaning, Known):
        return meaning if immediate(meaning.value) is not None or isinstance(meaning.value, str) else None
    if not isinstance(meaning, Packed):
        return None
    items = [as_constant(each) for each in meaning.items]
    return Known(tuple(each.value for each in items if each)) if all(items) else None
