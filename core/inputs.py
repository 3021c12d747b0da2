"""Checks that turn what a user typed or passed into numbers, names and lists, or say why not."""

import difflib
import functools
import itertools
import math
import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from numbers import Integral
from typing import Any

from . import limits
from .synonyms import SYNONYMS


class InputError(ValueError):
    """Input that cannot be used. The message names the cause and the mend."""


def number(value: Any, name: str, low: float = -math.inf, high: float = math.inf) -> float:
    """A finite number from low to high. Text may be a decimal, a percentage or a fraction."""
    try:
        result = _read_number(value)
    except TypeError, ValueError, ArithmeticError:
        comma = isinstance(value, str) and re.fullmatch(r"[-+\d.,%\s]*\d,\s*\d[\d.,%\s]*", value)
        mend = ". Use a decimal point, not a comma, and spaces between values" if comma else ""
        raise InputError(f"{name} must be a number, not {quoted(value)}{mend}.") from None
    if not math.isfinite(result):
        raise InputError(f"{name} must be a finite number, not {quoted(value)}.")
    if not low <= result <= high:
        meant_percent = high <= 1 <= result <= 100 * high and "%" not in str(value)
        percent = f" For {value} percent, write {value}%." if meant_percent else ""
        raise InputError(f"{name} must be {span_in_words(low, high)}, not {value}.{percent}")
    return result + 0.0  # no negative zero


def positive(value: Any, name: str, high: float = math.inf) -> float:
    result = number(value, name, 0, high)
    if result == 0:
        raise InputError(f"{name} must be above 0.")
    return result


def whole(value: Any, name: str, low: int, high: int) -> int:
    """A whole number from low to high. `1e4` and `10_000` count."""
    if isinstance(value, str) and re.fullmatch(r"\s*[1-9]\d{0,2}([.,]\d{3})+\s*", value):
        raise InputError(f"Write {name} without a thousands separator, not as {value}.")
    digits = isinstance(value, str) and re.fullmatch(r"\s*\+?\d(_?\d){0,30}\s*", value)
    if digits or (isinstance(value, Integral) and not isinstance(value, bool)):
        result = int(value)  # not through a float, which would round a long seed
    elif (read := number(value, name)).is_integer():
        result = int(read)
    else:
        raise InputError(f"{name} must be a whole number, not {value}.")
    if not low <= result <= high:
        raise InputError(f"{name} must be {span_in_words(low, high)}, not {quoted(result)}.")
    return result


def is_infinity(value: Any) -> bool:
    """As a number or as a word."""
    return not isinstance(value, int) and str(value).strip().lower() in ("inf", "infinity", "infinite")


def flag(value: Any, name: str) -> bool:
    return choice(value, name, ["true", "false"]) == "true"


def choice(value: Any, name: str, choices: Iterable[str]) -> str:
    """The first of `choices` that is meant, whatever its letter case, spaces, hyphens and underscores."""
    choices = list(choices)
    if isinstance(value, str) and value in choices:
        return value
    by_key: dict[str, str] = {}
    for option in choices:
        by_key.setdefault(folded(option), option)
    key = folded(str(value))
    if key in by_key:
        return by_key[key]
    if close := closest(key, by_key.values()):
        mend = f"Did you mean {close}?"
    elif len(by_key) > 30:
        mend = "Check its spelling."
    else:
        mend = f"Choose from {', '.join(by_key.values())}." if by_key else "There are none to choose from."
    raise InputError(f"Unknown {name} {quoted(value)}. {mend}")


def closest(name: str, choices: Iterable[str]) -> str | None:
    """The one of `choices` that `name` spells, is a synonym of, or may be a slip for."""
    by_key = {folded(option): option for option in choices}
    for target, synonyms in SYNONYMS.items():
        if option := by_key.get(folded(target)):
            by_key = dict.fromkeys(map(folded, synonyms.split()), option) | by_key
    close = difflib.get_close_matches(folded(name), by_key, n=1)
    return by_key[close[0]] if close else None


@functools.lru_cache(maxsize=4096)
def folded(name: str) -> str:
    return re.sub(r"[\s_-]", "", name).lower()


def listed(value: Any) -> list[Any]:
    """One value or any nesting of several, as a flat list."""
    single = isinstance(value, str | bytes | Mapping | type) or getattr(value, "ndim", None) == 0
    if single or not isinstance(value, Iterable):
        return [value]
    items = list(itertools.islice((item for part in value for item in listed(part)), limits.LIST_ITEMS + 1))
    if len(items) > limits.LIST_ITEMS:
        raise InputError(f"A list of values is over the limit of {limits.LIST_ITEMS:,}. Give fewer.")
    return items


def distinct(values: Iterable[Any], name: str) -> list[Any]:
    """The values without repeats; there must be at least one."""
    if result := list(dict.fromkeys(values)):
        return result
    raise InputError(f"Give at least one value for {name}.")


def split_outside_brackets(text: str) -> list[str]:
    """Split `text` at the commas that are in no brackets. Brackets may be nested."""
    parts = []
    depth = start = 0
    for match in re.finditer(r"[,()\[\]{}]", text):
        if match[0] != ",":
            depth = depth + 1 if match[0] in "([{" else max(depth - 1, 0)
        elif not depth:
            parts.append(text[start : match.start()])
            start = match.end()
    return [*parts, text[start:]]


def assignments(text: str, name: str) -> dict[str, str]:
    """`a=1,b=2` as a dict. Commas inside brackets belong to the value."""
    result: dict[str, str] = {}
    for part in filter(str.strip, split_outside_brackets(text)):
        key, equals, value = map(str.strip, part.partition("="))
        if not (key and equals and value):
            raise InputError(
                f"{name} takes name=value pairs separated by commas, with decimal points; "
                f"{quoted(part.strip())} is not one."
            )
        if folded(key) in map(folded, result):
            raise InputError(f"{name} sets {key} twice. Keep one.")
        result[key] = value
    return result


def within_limit(amount: int, limit: int, what: str, mend: str) -> None:
    if amount > limit:
        count = f"{amount:,}" if amount < 10**15 else f"{Decimal(amount):.1e}"
        raise InputError(f"That is {count} {what}, and the limit is {limit:,}. {mend}.")


def tidy(value: float) -> float:
    """Twelve digits, so that 2.7000000000000002 is 2.7, and the 2e-16 in a `numpy.arange` is 0."""
    return float(f"{value:.12g}") + 0.0 if abs(value) > 1e-15 else 0.0


def subtract_decimals(minuend: float, subtrahend: float) -> float:
    """The difference of two numbers as they are written, without cancellation error: 1000.3 - 1000 is 0.3."""
    return float(Decimal(written(minuend)) - Decimal(written(subtrahend)))


def written(value: Any) -> str:
    """A value as a user would type it."""
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def quoted(value: Any) -> str:
    text = f"{Decimal(value):.1e}" if isinstance(value, int) and abs(value) > 10**20 else repr(value)
    return text if len(text) <= 60 else text[:57] + "..."


def printable(text: str) -> str:
    """Without the control characters by which a label could steer the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)


def _read_number(value: Any) -> float:
    if isinstance(value, bool):
        raise TypeError
    if not isinstance(value, str):
        return float(value)
    text = value.strip().replace("\N{MINUS SIGN}", "-")
    if text.endswith("%"):
        return float(Decimal(text[:-1]) / 100)
    numerator, slash, denominator = text.partition("/")
    return float(numerator) / float(denominator) if slash else float(text)


def span_in_words(low: float, high: float) -> str:
    first, last = (f"{end:,}" if isinstance(end, int) else f"{end:,.12g}" for end in (low, high))
    if high == math.inf:
        return f"at least {first}"
    return f"at most {last}" if low == -math.inf else f"from {first} to {last}"
