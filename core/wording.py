"""Phrases that summaries and captions share."""

import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from .inputs import written


def percent(share: float) -> str:
    return f"{100 * share:.6g}%"


def counted(count: float, noun: str, plural: str = "") -> str:
    return f"{count:,.0f} {noun if count == 1 else plural or noun + 's'}"


def length_in_words(turns: float, prob_end: float | None = None) -> str:
    if prob_end:
        return f"end chance {prob_end:g}"
    return "the long run" if turns == math.inf else counted(turns, "round")


def some_of(names: Iterable[str], most: int = 8, separator: str = "; ") -> str:
    """The first few, and how many more there are. Specs hold commas, so semicolons part them."""
    names = list(names)
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return separator.join(names[:most]) + more


def spans(
    values: Iterable[Any], chosen: Iterable[bool] | None = None, text: Callable[[Any], str] = written
) -> str:
    """Runs of neighbouring values that are chosen, as in `0.5 to 1.5, 2.7`."""
    marked = zip(values, itertools.repeat(True) if chosen is None else chosen, strict=False)
    runs = itertools.groupby(marked, lambda each: bool(each[1]))
    stretches = [[value for value, _ in run] for wanted, run in runs if wanted]
    return ", ".join(span(run[0], run[-1], text) for run in stretches)


def span(first: Any, last: Any, text: Callable[[Any], str] = written) -> str:
    return text(first) if text(first) == text(last) else f"{text(first)} to {text(last)}"


def with_interval(value: float, low: float, high: float, digits: str) -> str:
    """A value with its low and high ends, unless they print alike."""
    if format(low, digits) == format(high, digits):
        return format(value, digits)
    return f"{value:{digits}} ({low:{digits}} to {high:{digits}})"


def sentence(parts: Sequence[str]) -> str:
    text = "; ".join(filter(None, parts))
    return f"{text[:1].upper()}{text[1:]}." if text else ""


def joined(*sentences: str) -> str:
    return " ".join(filter(None, sentences))
