"""Options, each declared once. Signatures, docstrings, --help, study files and the reference follow from that.

An option is a parameter of a command, or a field of a group that several commands share:

    runs: Annotated[int, Option(Whole(1, limits.RUNS), "Independent runs.")] = 100
"""

import dataclasses
import functools
import inspect
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Any, ClassVar, get_args, get_origin

from .inputs import listed, written
from .kinds import Kind
from .wording import joined, sentence

REQUIRED = inspect.Parameter.empty


@dataclass(frozen=True)
class Option:
    kind: Kind
    help: str
    usual: str = ""  # the default in words, if the command works it out
    varies: bool = False  # whether --vary can take it
    alias: str = ""  # another name for it on the command line


@dataclass(frozen=True, kw_only=True)
class Options:
    """A group of options. Its fields hold checked values, and `__post_init__` may check them together."""

    title: ClassVar[str] = ""
    given: frozenset[str] = frozenset()  # the names of those that the user set

    @property
    def settings(self) -> dict[str, Any]:
        """What a study records of them."""
        return {each.name: each.saved(getattr(self, each.name)) for each in fields_of(type(self))}


@dataclass(frozen=True)
class Declared:
    """An option where it stands in a command."""

    name: str
    option: Option
    default: Any
    title: str = ""  # of its group
    is_positional: bool = False

    @property
    def kind(self) -> Kind:
        return self.option.kind

    @property
    def is_variadic(self) -> bool:
        return self.is_positional and self.kind.is_several

    @property
    def help(self) -> str:
        """What it means, with its range and its default."""
        default = f"Default: {self.default_in_words}." if self.default_in_words else ""
        return joined(self.option.help, sentence([self.kind.allowed]), default)

    @property
    def default_in_words(self) -> str:
        if self.default is None or self.default is REQUIRED or self.default is False:
            return self.option.usual
        return " ".join(map(written, listed(self.default))) or self.option.usual

    def read(self, value: Any) -> Any:
        return None if value is None else self.kind.read(value, self.name)

    def saved(self, value: Any) -> Any:
        return None if value is None else self.kind.saved(value)


class Declaration:
    """The options of a function whose parameters are each an option or a group of them."""

    def __init__(
        self, function: Callable[..., Any], defaults: Mapping[str, Any], **further: type[Options]
    ) -> None:
        """`defaults` replace those that groups declare. The `further` groups are not among its parameters."""
        self.function = function
        self.own: list[Declared] = []
        self.groups: dict[str, type[Options]] = {}
        for name, parameter in inspect.signature(function).parameters.items():
            if option := _option_in(parameter.annotation):
                is_positional = parameter.kind is not parameter.KEYWORD_ONLY
                self.own.append(Declared(name, option, parameter.default, is_positional=is_positional))
            else:
                self.groups[name] = parameter.annotation
        self.groups |= further
        shared = [each for group in self.groups.values() for each in fields_of(group)]
        last_place = {each.title: place for place, each in enumerate(shared)}
        shared.sort(key=lambda each: last_place[each.title])  # so that those of one title stand together
        self.options = {
            each.name: replace(each, default=defaults.get(each.name, each.default))
            for each in self.own + shared
        }

    def arguments(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """What to call the function with: checked values, and groups of them."""
        values = {name: each.read(given.get(name, each.default)) for name, each in self.options.items()}
        arguments = {each.name: values[each.name] for each in self.own}
        for name, group in self.groups.items():
            own = {each.name: values[each.name] for each in fields_of(group)}
            arguments[name] = group(**own, given=frozenset(own.keys() & given.keys()))
        return arguments

    def settings(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        settings = {each.name: each.saved(arguments[each.name]) for each in self.own}
        for name in self.groups:
            settings |= arguments[name].settings
        return settings

    @functools.cached_property
    def signature(self) -> inspect.Signature:
        """As users call it: each option by name, with its type and its default."""
        returns = inspect.signature(self.function).return_annotation
        return inspect.Signature(list(map(_parameter, self.options.values())), return_annotation=returns)

    @property
    def docstring(self) -> str:
        lines = [f"    {each.name}: {each.help}" for each in self.options.values()]
        return "\n".join([inspect.getdoc(self.function) or "", "", "Args:", *lines])


def fields_of(group: type[Options]) -> Iterator[Declared]:
    for field in dataclasses.fields(group):
        if option := _option_in(field.type):
            owner = next(
                base for base in reversed(group.__mro__) if field.name in inspect.get_annotations(base)
            )
            yield Declared(field.name, option, field.default, owner.title)  # type: ignore[attr-defined]


def _option_in(annotation: Any) -> Option | None:
    extras = get_args(annotation)[1:] if get_origin(annotation) is Annotated else ()
    return next((each for each in extras if isinstance(each, Option)), None)


def _parameter(declared: Declared) -> inspect.Parameter:
    annotation = declared.kind.annotation
    if declared.is_variadic:
        return inspect.Parameter(declared.name, inspect.Parameter.VAR_POSITIONAL, annotation=annotation)
    if declared.default is None and annotation is not Any:
        annotation = annotation | None
    how = (
        inspect.Parameter.POSITIONAL_OR_KEYWORD if declared.is_positional else inspect.Parameter.KEYWORD_ONLY
    )
    return inspect.Parameter(declared.name, how, default=declared.default, annotation=annotation)
