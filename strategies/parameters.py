"""A strategy's parameters: read as they were typed, and written so that they read back the same."""

import ast
import functools
import inspect
import math
import re
import typing
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

from ..core import limits
from ..core.annotations import get_signature
from ..core.inputs import (
    InputError,
    choice,
    flag,
    number,
    quoted,
    split_outside_brackets,
    tidy,
    whole,
    written,
)

REQUIRED = inspect.Parameter.empty
_WORDS = {"true": True, "false": False, "none": None, "inf": math.inf}
_ACTION = "Action"
_NO_TYPES = {"typing", "Optional", "Union", "None", "axelrod", "action"}  # among the words of an annotation
# One value, or several in brackets, with nothing that would end it within a spec.
_TYPEABLE = re.compile(r"[^,=:()\[\]]+|[(\[][^=:]*[)\]]")
_MAX_BRACKET_DEPTH = 8


@dataclass(frozen=True)
class Parameter:
    """Its annotation, or else its default, says what a typed value means."""

    name: str
    default: Any
    annotation: Any = REQUIRED

    @property
    def kind(self) -> str | None:
        """bool, int, float, str or Action, if it is known to be one of them."""
        if self.choices:
            return "str"
        text = self.annotation.__name__ if isinstance(self.annotation, type) else str(self.annotation)
        if kind := _kind_named(text):
            return kind
        if isinstance(self.default, bool | str) or type(self.default).__name__ == _ACTION:
            return type(self.default).__name__
        return "float" if isinstance(self.default, Real) else None

    @property
    def choices(self) -> tuple[str, ...]:
        is_literal = typing.get_origin(self.annotation) is typing.Literal
        return typing.get_args(self.annotation) if is_literal else ()

    def checked(self, value: Any, owner: str) -> Any:
        """For a table or an Agent: numbers are finite, and have twelve digits."""
        what = f"{self.name} of {owner}"
        if value is None:
            return self.default
        kind = self.kind
        if kind in ("bool", "str", _ACTION):
            return self.read(str(value), owner)
        if kind == "int":
            return whole(value, what, -limits.MAGNITUDE, limits.MAGNITUDE)
        if isinstance(self.default, frozendict):
            if not isinstance(value, Mapping):
                raise InputError(
                    f"{what} must be a mapping, which only Python can pass, not {quoted(value)}."
                )
            return frozendict(value)
        if isinstance(self.default, tuple | list):
            return tuple(self.read(value, owner))
        value = tidy(number(value, what, -limits.MAGNITUDE, limits.MAGNITUDE))
        return int(value) if isinstance(self.default, int) and value.is_integer() else value

    def read(self, value: Any, owner: str) -> Any:
        """Text as its kind. Any other value stays as it is."""
        what = f"{self.name} of {owner}"
        if not isinstance(value, str):
            return value
        if self.kind == "str":
            return choice(value, what, self.choices) if self.choices else _unquoted(value)
        if value.lower() == "none" and (self.kind != _ACTION or self.default is None):
            return None
        if self.kind == "bool":
            return flag(value, what)
        if self.kind == _ACTION:
            return _action(choice(_unquoted(value), what, "CD"))
        read = _literal(value)
        if self.kind in ("int", "float") and (isinstance(read, bool) or not isinstance(read, Real)):
            return number(value, what)
        if isinstance(self.default, tuple | list) and not isinstance(read, tuple | list):
            raise InputError(f"{what} takes several values in brackets, as in (1,0.5), not {quoted(value)}.")
        return read

    def text(self, value: Any) -> str | None:
        """The value as it is typed in a spec, if that reads back the same."""
        text = str(value).replace(" ", "")
        if not _TYPEABLE.fullmatch(text) or split_outside_brackets(f"{text},") != [text, ""]:
            return None
        try:
            read = self.read(text, "")
        except InputError:
            return None
        return text if isinstance(value, type(read)) and read == value else None


def parameters_of(function: Callable[..., Any]) -> dict[str, Parameter]:
    """Those after the first, which is `self` or the game."""
    _, *parameters = get_signature(function).parameters.values()
    named = (each for each in parameters if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD))
    return {each.name: Parameter(each.name, each.default, each.annotation) for each in named}


def spec_of(name: str, values: Mapping[str, Any]) -> str:
    texts = ",".join([f"{key}={written(value)}" for key, value in values.items()]).replace(", ", ",")
    return f"{name}:{texts}" if texts else name


@functools.lru_cache(maxsize=256)
def _kind_named(annotation: str) -> str | None:
    """By its words, since an annotation may be text, and Action cannot be imported cheaply."""
    names = set(re.findall(r"\w+", annotation)) - _NO_TYPES
    return next((kind for kind in ("bool", "int", "float", "str", _ACTION) if names == {kind}), None)


def _unquoted(text: str) -> str:
    found = re.fullmatch(r"""(['"])(.*)\1""", text)
    return found[2] if found else text


def _action(letter: str) -> Any:
    from .library import axelrod

    return axelrod.Action.from_char(letter)


def _literal(text: str, depth: int = 0) -> Any:
    """What text looks like: a word, a move, a number, several of them in brackets, or else text."""
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if text.upper() in ("C", "D"):
        return _action(text.upper())
    if depth > _MAX_BRACKET_DEPTH:
        raise InputError(f"Brackets in a spec can be nested at most {_MAX_BRACKET_DEPTH} deep.")
    if several := re.fullmatch(r"([(\[])([^{}]*)[)\]]", text):
        items = [
            _literal(item.strip(), depth + 1) for item in split_outside_brackets(several[2]) if item.strip()
        ]
        return items if several[1] == "[" else tuple(items)
    try:
        return ast.literal_eval(text)
    except ValueError, SyntaxError:
        pass
    try:
        return number(text, "")
    except InputError:
        return text
