"""The built-in functions that give or take something to iterate. A loop over `zip` and the like builds no list."""

import functools
from typing import Any

from ...diagnostics import CompilationError
from ..prelude import registers, syntax
from ..runtime import arithmetic, comparing, containers, sequences, values
from .meanings import Counted, Generated, Known, Packed, Value, is_iterator
from .statements import Statements


class Iterables(Statements):
    def call_len(self, items: Any) -> Any:
        if isinstance(items, Counted) and items.is_range:
            return items.length()
        return Known(len(items.items)) if isinstance(items, Packed) else self.apply(sequences.length, items)

    def call_list(self, items: Any = None) -> Value:
        return Value(self.list_of(items or Packed([])))

    def call_tuple(self, items: Any = None) -> Any:
        if isinstance(items, Packed):
            return items
        if isinstance(items, Value):
            return self.called(Known(syntax.tuple_of), [items], {})
        return self.apply(sequences.as_tuple, self.call_list(items))

    def call_range(self, first: Any, end: Any = None, step: Any = None) -> Counted:
        start, stop = (Known(0), first) if end is None else (first, end)
        step = step or Known(1)
        length = self.called(Known(syntax.length_of_range), [start, stop, step], {})
        return Counted(
            lambda: length, lambda place: self.apply(arithmetic.in_range, start, step, place), is_range=True
        )

    def call_enumerate(self, iterable: Any, start: Any = None) -> Counted | Generated:
        first = self.called(Known(syntax.check_integer), [start], {}) if start else Known(0)
        if isinstance(iterable, Generated):
            return Generated(functools.partial(self._enumerate_generated, iterable, first), iterable)
        counted = self.counted(iterable)
        return Counted(
            counted.length,
            lambda place: Packed([self.apply(arithmetic.add, first, place), counted.item(place)]),
        )

    def _enumerate_generated(self, iterable: Generated, first: Any, body: Any) -> None:
        counter = self.new_variable()
        self.builder.store(self.word(first), counter)

        def take(item: Any) -> None:
            index = Value(self.builder.load(counter))
            self.builder.store(self.apply(arithmetic.add, index, Known(1)).word, counter)
            body(Packed([index, item]))

        iterable.run(take)

    def call_zip(self, first: Any, *others: Any, strict: Any = None) -> Counted:
        each = [self.counted(iterable) for iterable in (first, *others)]
        if strict and self.truth(strict) is not False:
            for counted in each[1:]:
                self.fail_unless(self.truth(self.apply(comparing.equal, counted.length(), each[0].length())))

        def length() -> Any:
            words = (self.word(counted.length()) for counted in each)
            return Value(functools.reduce(self._lesser, words))

        return Counted(length, lambda place: Packed([counted.item(place) for counted in each]))

    def call_reversed(self, iterable: Any) -> Counted:
        if is_iterator(iterable):
            raise CompilationError("reverses an iterator")
        if isinstance(iterable, Value):
            self.fail_unless(
                self.negated(
                    self.truth(
                        self.apply(
                            comparing.equal, self.apply(containers.kind_of, iterable), Known(values.SET)
                        )
                    )
                )
            )
        counted = self.counted(iterable)
        length = counted.length()
        last = self.apply(arithmetic.subtract, length, Known(1))

        def get_length() -> Any:
            self.fail_unless(self.builder.icmp_signed("==", self.word(counted.length()), self.word(length)))
            return length

        return Counted(get_length, lambda place: counted.item(self.apply(arithmetic.subtract, last, place)))

    def call_next(self, iterable: Any, default: Any = None) -> Any:
        """Of a generator expression, which is then dropped."""
        if not isinstance(iterable, Generated):
            self.fail()
            return Value(self.constant(None))
        return self.called(Known(syntax.first_of), [iterable, default or Known(registers.MISSING)], {})

    def _lesser(self, first: Any, second: Any) -> Any:
        """Of two lengths, which compare as their words do."""
        return self.builder.select(self.builder.icmp_signed("<", first, second), first, second)
