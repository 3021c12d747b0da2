"""From a command's declared options to its --help, and from typed words to its keywords. Values stay text."""

import argparse
import inspect
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NoReturn

from ..core.inputs import InputError, choice, closest, quoted
from ..core.kinds import Flag, Number
from ..core.options import REQUIRED, Declared


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message[:1].upper()}{message[1:]}. See {self.prog} --help.")


def keywords_in(
    words: Sequence[str], name: str, function: Callable[..., Any], options: Mapping[str, Declared]
) -> dict[str, Any]:
    parser = _parser(name, function, options)
    found = vars(parser.parse_intermixed_args(list(_spelt_out(words, options))))
    keywords = {}
    for key, value in found.items():
        option = options[key]
        if isinstance(value, list) and not option.kind.is_several:
            if len(value) > 1:
                can_vary = option.option.varies and "vary" in options
                mend = f" For several, use --vary {key}={','.join(value)}." if can_vary else ""
                raise InputError(f"{_flag(key)} takes one value.{mend}")
            [value] = value
        if value not in (None, []):
            keywords[key] = value
    _check_nothing_was_swallowed(keywords, options)
    return keywords


def _parser(name: str, function: Callable[..., Any], options: Mapping[str, Declared]) -> _Parser:
    description = inspect.getdoc(inspect.unwrap(function))
    positional = [each for each in options.values() if each.is_positional]
    usage = " ".join(["%(prog)s", *map(_in_usage, positional), "[OPTIONS]"])
    parser = _Parser(
        f"aspirant {name}", usage, description and description.replace("%", "%%"), allow_abbrev=False
    )
    groups: dict[str, Any] = {"": parser}
    for each in options.values():
        if each.title not in groups:
            groups[each.title] = parser.add_argument_group(each.title)
        _add_argument(groups[each.title], each)
    return parser


def _add_argument(group: Any, option: Declared) -> None:
    text = option.help.replace("%", "%%")
    if option.is_positional:
        count = "*" if option.is_variadic else "?"
        group.add_argument(option.name, nargs=count, metavar=option.name.upper(), help=text)
    elif isinstance(option.kind, Flag):
        action = argparse.BooleanOptionalAction if option.default else "store_true"
        group.add_argument(_flag(option.name), action=action, default=None, help=text)
    else:
        placeholder = f"{option.kind.placeholder}..." if option.kind.is_several else option.kind.placeholder
        group.add_argument(*_spellings(option), action="append", metavar=placeholder, help=text)


def _spelt_out(words: Sequence[str], options: Mapping[str, Declared]) -> Iterator[str]:
    """Each value joined to its option, as in --noise=0.1. An option takes words for as long as they are of its kind."""
    flags = _flags(options)
    current: Declared | None = None
    lacks_value = False
    for word in words:
        if re.match(r"--[A-Za-z]|-h$", word):
            if current and lacks_value:
                yield _flag(current.name)  # for argparse to say so
            typed, equals, value = word.partition("=")
            _reject_positional_as_flag(typed, flags, options)
            flag = "--help" if word == "-h" else choice(typed, "option", flags)
            current = flags[flag]
            lacks_value = bool(current) and not equals
            if not lacks_value:
                yield flag + equals + value
        elif current and (lacks_value or _takes_another(current, word)):
            lacks_value = False
            yield f"{_flag(current.name)}={word}"
        else:
            current = None
            yield word
    if current and lacks_value:
        yield _flag(current.name)


def _reject_positional_as_flag(token: str, flags: Iterable[str], options: Mapping[str, Declared]) -> None:
    positional_names = [name for name, option in options.items() if option.is_positional]
    if (name := closest(token, [*positional_names, *flags])) in positional_names:
        raise InputError(
            f"Unknown option {quoted(token)}. {name.upper()} is positional: give it directly after the command."
        )


def _flags(options: Mapping[str, Declared]) -> dict[str, Declared | None]:
    """Each that can be typed, with its option, or with None if it takes no value."""
    flags: dict[str, Declared | None] = {}
    for each in options.values():
        if not each.is_positional:
            flags |= dict.fromkeys(_spellings(each), None if isinstance(each.kind, Flag) else each)
    negations = [_flag(f"no_{each.name}") for each in options.values() if each.default is True]
    return flags | dict.fromkeys(["--help", *negations])


def _spellings(option: Declared) -> list[str]:
    return [_flag(name) for name in (option.name, option.option.alias) if name]


def _takes_another(option: Declared, word: str) -> bool:
    """A second number is taken even where one is allowed, as it cannot be meant for anything else."""
    return (option.kind.is_several or isinstance(option.kind, Number)) and option.kind.takes(word)


def _check_nothing_was_swallowed(keywords: Mapping[str, Any], options: Mapping[str, Declared]) -> None:
    lacking = [name for name, each in options.items() if each.default is REQUIRED and name not in keywords]
    lists = [
        name
        for name, value in keywords.items()
        if isinstance(value, list) and len(value) > 1 and options[name].kind.takes("any_name")
    ]
    if lacking and lists:
        raise InputError(
            f"{_flag(lists[0])} takes all the words that follow it. Put the {lacking[0]} before it."
        )


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _in_usage(option: Declared) -> str:
    text = f"{option.name.upper()}..." if option.is_variadic else option.name.upper()
    return text if option.default is REQUIRED else f"[{text}]"
