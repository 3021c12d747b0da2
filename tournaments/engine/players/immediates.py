"""The values that need no record, as the runtime holds them."""

import math
from typing import Any

import numpy as np

from ....strategies.library import axelrod
from .runtime import values


class Raw(int):
    """A number that an operation takes as it is, such as a tag."""


def with_tag(tag: int, payload: int) -> int:
    return tag << values.PAYLOAD_BITS | payload


def has_numpy_type(value: Any) -> bool:
    return isinstance(value, np.generic | np.ndarray)


def immediate(value: Any) -> int | None:
    if isinstance(value, Raw):
        return int(value)
    if value is None:
        return values.NONE
    if type(value) in (bool, np.bool_):
        return values.FALSE | int(value)
    if isinstance(value, axelrod.Action):
        return values.C | value.value
    if type(value) in (int, np.int64):
        fits = -values.LARGEST - 1 <= value <= values.LARGEST
        return with_tag(values.WHOLE, int(value) & values.PAYLOAD) if fits else None
    if type(value) in (float, np.float64):
        return int(np.float64(math.nan if math.isnan(value) else value).view(np.int64))
    if (
        type(value) is tuple
        and len(value) <= values.MOST_MOVES
        and all(isinstance(each, axelrod.Action) for each in value)
    ):
        bits = sum(each.value << place for place, each in enumerate(value))
        return with_tag(values.MOVES, len(value) << values.MOST_MOVES | bits)
    return None
