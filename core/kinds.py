"""The kinds of value that an option can take: how each is read, described, and written to a study."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from . import limits
from .inputs import (
    InputError,
    choice,
    distinct,
    flag,
    listed,
    number,
    span_in_words,
    tidy,
    whole,
    within_limit,
)
from .ranges import numbers_in


class Kind:
    """Any value, which the command checks itself."""

    placeholder = "VALUE"
    is_several = False

    @property
    def annotation(self) -> Any:
        """The type that `help` shows."""
        return Any

    @property
    def allowed(self) -> str:
        """Its range in words, if it has one that is worth saying."""
        return ""

    def read(self, value: Any, name: str) -> Any:
        return value

    def saved(self, value: Any) -> Any:
        """A checked value as TOML can hold it, and as `read` takes it."""
        return value

    def takes(self, word: str) -> bool:
        """Whether a further word on a command line belongs to this option."""
        return True


@dataclass(frozen=True)
class Free(Kind):
    """A value of some type, with a reader of its own or none."""

    type: Any
    placeholder: str = "VALUE"
    reader: Callable[[Any], Any] = lambda value: value
    writer: Callable[[Any], Any] = lambda value: value
    is_several: bool = False

    @property
    def annotation(self) -> Any:
        return self.type

    def read(self, value: Any, name: str) -> Any:
        return self.reader(value)

    def saved(self, value: Any) -> Any:
        return self.writer(value)


class Flag(Kind):
    annotation = bool

    def read(self, value: Any, name: str) -> bool:
        return flag(value, name)


class Choice(Kind):
    placeholder = "NAME"

    def __init__(self, names: Iterable[str], noun: str = "") -> None:
        self.names = names  # may be a register that is still being filled
        self.noun = noun

    @property
    def annotation(self) -> Any:
        return Literal[tuple(self.names)]

    @property
    def allowed(self) -> str:
        *others, last = self.names
        return f"one of {', '.join(others)} or {last}"

    def read(self, value: Any, name: str) -> str:
        return choice(value, self.noun or name, self.names)


@dataclass(frozen=True)
class Number(Kind):
    low: float = -math.inf
    high: float = math.inf
    open_ends: bool = False  # whether the ends themselves are refused
    keeps_digits: bool = False  # otherwise 2.7000000000000002 is 2.7, and 2e-16 is 0
    placeholder = "NUMBER"
    annotation: ClassVar[Any] = float

    @property
    def allowed(self) -> str:
        return span_in_words(self.low, self.high) if self.high - self.low <= 1 else ""

    def read(self, value: Any, name: str) -> float:
        result = number(value, name, self.low, self.high)
        result = result if self.keeps_digits else tidy(result)
        if self.open_ends and result in (self.low, self.high):
            side = "above" if result == self.low else "below"
            raise InputError(f"{name} must be {side} {result:g}.")
        return result

    def takes(self, word: str) -> bool:
        """Not a strategy, whose name has a letter that no number has."""
        return bool(re.fullmatch(r"(?i)([-+\N{MINUS SIGN}\d.,:%/_ ]|\de|:x|inf(inity|inite)?|nan)+", word))


@dataclass(frozen=True)
class Whole(Number):
    placeholder = "N"
    annotation = int
    allowed = ""

    def read(self, value: Any, name: str) -> Any:
        return whole(value, name, int(self.low), int(self.high))


@dataclass(frozen=True)
class Several(Kind):
    """One value or more. Numbers may come as a range such as 0:0.2:0.01, or with commas between them."""

    each: Kind
    repeats: bool = False  # whether a value may come twice
    is_several = True

    @property
    def placeholder(self) -> str:  # type: ignore[override]
        return self.each.placeholder

    @property
    def annotation(self) -> Any:
        return self.each.annotation | Sequence[self.each.annotation]  # type: ignore[name-defined]

    @property
    def allowed(self) -> str:
        return self.each.allowed

    def read(self, value: Any, name: str) -> tuple[Any, ...]:
        items = listed(value)
        if isinstance(self.each, Number):
            items = [each for item in items for each in self._numbers(item, name)]
            within_limit(len(items), limits.SWEEP_VALUES, f"values of {name}", "Use a larger step")
        values = [self.each.read(item, name) for item in items]
        return tuple(values if self.repeats else distinct(values, name))

    def saved(self, value: Any) -> list[Any]:
        return [self.each.saved(item) for item in value]

    def takes(self, word: str) -> bool:
        return self.each.takes(word)

    def _numbers(self, item: Any, name: str) -> list[Any]:
        """10,000 and 0,5 are left whole, so that they are refused as the one number that they may be."""
        one_number = r"[1-9]\d?(,\d{3})+" if isinstance(self.each, Whole) else r"\d+,\d+%?"
        if not isinstance(item, str) or re.fullmatch(one_number, item.strip()):
            return [item]
        return numbers_in(item, name, isinstance(self.each, Whole))
