"""Several numbers typed as one word: a range, or a list with commas."""

import re
from decimal import Decimal
from typing import Any

from . import limits
from .inputs import InputError, number, quoted, within_limit

_ROUNDING = Decimal("1e-9")  # of a step: so much past the end still counts


def numbers_in(text: str, name: str, are_whole: bool = False) -> list[Any]:
    """From `start:stop:step` with both ends, `start:stop:xFACTOR`, or `2.6,2.7`. The caller checks each.

    Multiples of a factor are rounded if the numbers `are_whole`.
    """
    if ":" in text:
        values = _range(text, name)
        return list(map(round, values)) if are_whole and "x" in text.lower() else values
    # 2,05 and 2,6 2,7 can only have been meant as decimals.
    if re.search(r"\d,0\d|\d,\d+\s+[-\d]", text):
        raise InputError(
            f"The values {quoted(text)} of {name} seem to have decimal commas or a thousands separator. "
            "Write them as in 2.6,2.7."
        )
    return text.replace(",", " ").split() or [text]


def _range(text: str, name: str) -> list[Any]:
    """Counted in decimals, so that steps do not drift."""
    parts = text.split(":")
    if len(parts) != 3:
        raise InputError(f"Write the range of {name} as start:stop:step, not {quoted(text)}.")
    *ends, stride = map(str.strip, parts)
    multiplies = stride.lower().startswith("x")
    numbers = (number(part, f"The range of {name}") for part in (*ends, stride.lstrip("xX")))
    start, stop, step = (Decimal(repr(each)) for each in numbers)
    if stop < start:
        raise InputError(f"The range {text} of {name} runs backwards. Put the smaller end first.")
    if multiplies and (step <= 1 or start <= 0):
        raise InputError(f"The range {text} of {name} must start above 0, and its factor must be above 1.")
    if step <= 0:
        raise InputError(f"The step in the range {text} of {name} must be above 0.")
    steps = (stop / start).ln() / step.ln() if multiplies else (stop - start) / step
    count = int(steps + _ROUNDING) + 1
    within_limit(count, limits.SWEEP_VALUES, f"values of {name}", "Use a larger step")
    return [float(start * step**index if multiplies else start + index * step) for index in range(count)]
