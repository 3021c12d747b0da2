"""Labels as a figure shows them: short, distinct, and never taken for mathematics."""

import re

from ..inputs import printable


class ShortLabels:
    """Shortens labels, but never two to the same text."""

    def __init__(self) -> None:
        self._owners: dict[str, str] = {}

    def of(self, label: str, most: int) -> str:
        """In `most` characters, or as few more as tell it from the others."""
        for length in range(most, len(label)):
            text = _shortened(label, length)
            if self._owners.setdefault(text, label) == label:
                return text
        return label


def as_text(text: str) -> str:
    """matplotlib would typeset what stands between two dollar signs."""
    return "\n".join(map(printable, text.split("\n"))).replace("$", r"\$")


def _shortened(label: str, most: int) -> str:
    """m1:cc=0.9871,cd=0,dc=0,dd=1 as m1(0.9871,0,0,1), or else as m1≈(.99 0 0 1), or else without its middle."""
    family, _, parameters = label.rpartition(":")
    if not re.fullmatch(r"\w+=[^,=]+(,\w+=[^,=]+){2,}", parameters):
        return _without_middle(label, most)
    values = [parameter.partition("=")[2] for parameter in parameters.split(",")]
    text = f"{family}({','.join(values)})"
    if len(text) > most and any(_rounded(value) != value for value in values):
        text = f"{family}≈({' '.join(map(_rounded, values))})"
    return _without_middle(text, most)


def _rounded(value: str) -> str:
    """A fraction to two digits, without its leading zero."""
    return f"{float(value):.2g}".removeprefix("0") if re.fullmatch(r"0\.\d*[1-9]", value) else value


def _without_middle(text: str, most: int) -> str:
    """The end often tells two apart."""
    if len(text) <= most:
        return text
    start = most // 2
    end = most - start - 1
    return f"{text[:start]}…{text[len(text) - end :]}"
