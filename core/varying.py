"""From what `vary` is given to axes: the one way in which any command sweeps any quantity."""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from . import limits
from .axes import OPTION, Axis
from .inputs import InputError, choice, distinct, listed, quoted, within_limit, written
from .kinds import Kind, Several, Whole
from .options import Options, fields_of
from .ranges import numbers_in


class Request(NamedTuple):
    """One quantity and its values, as they were typed."""

    name: str
    values: Any


class Quantity(NamedTuple):
    name: str
    owner: str
    read: Callable[[Any], Any]  # checks one value
    is_set: bool = False  # by an option
    is_whole: bool = False


class Vary(Kind):
    placeholder = "NAME=RANGE"
    is_several = True
    annotation = str | Sequence[str] | Mapping[str, Sequence[float]]

    def read(self, value: Any, name: str) -> list[Request]:
        is_pair = isinstance(value, tuple) and len(value) == 2 and "=" not in str(value[0])
        is_list = isinstance(value, list | tuple) and not is_pair
        requests = [each for item in (value if is_list else [value]) for each in _requests(item)]
        if len(requests) not in (1, 2):
            raise InputError(f"{name} takes one or two quantities, as in s=2:3:0.1 noise=0:0.2:0.05.")
        return requests

    def saved(self, value: Any) -> None:
        return None  # the axes say what it came to

    def takes(self, word: str) -> bool:
        name, equals, _ = word.partition("=")
        return bool(equals) and ":" not in name


def _requests(item: Any) -> list[Request]:
    if isinstance(item, Mapping):
        return [Request(str(name).strip(), values) for name, values in item.items()]
    if isinstance(item, tuple) and len(item) == 2:
        return [Request(str(item[0]).strip(), item[1])]
    if not isinstance(item, str) or "=" not in item:
        raise InputError(f"vary takes a quantity and a range, as in s=0.5:3.5:0.05, not {quoted(item)}.")
    name, _, values = item.partition("=")
    return [Request(name.strip(), values.strip())]


def options_that_vary(*groups: Options | None) -> dict[str, Quantity]:
    quantities = {}
    for group in filter(None, groups):
        for each in fields_of(type(group)):
            kind = each.kind.each if isinstance(each.kind, Several) else each.kind
            if each.option.varies:
                read = functools.partial(kind.read, name=each.name)
                quantities[each.name] = Quantity(
                    each.name, OPTION, read, each.name in group.given, isinstance(kind, Whole)
                )
    return quantities


def varied_axes(requests: Sequence[Request], quantities: Mapping[str, Quantity]) -> list[Axis]:
    """An axis for each request. `quantities` are by the names that may be typed, and an earlier one wins."""
    axes: list[Axis] = []
    for request in requests:
        key = choice(request.name, "parameter or quantity", quantities)
        quantity = quantities[key]
        if any((axis.owner, axis.quantity) == (quantity.owner, quantity.name) for axis in axes):
            raise InputError(f"{quantity.name} is varied twice. Choose two different quantities.")
        if quantity.is_set:
            raise InputError(f"{quantity.name} is both set and varied. Leave out one of the two.")
        values = _values(request.values, quantity)
        typed = request.values if isinstance(request.values, str) else ",".join(map(written, values))
        axes.append(Axis(quantity.name, values, quantity.owner, typed=f"{key}={typed}"))
    # Words get a panel each, and so does a lone value beside a range.
    numeric = [axis for axis in axes if axis.is_numeric]
    along_a_side = [axis for axis in numeric if len(axis.values) > 1] or numeric
    return [replace(axis, varied=axis in along_a_side) for axis in axes]


def _values(given: Any, quantity: Quantity) -> tuple[Any, ...]:
    values = numbers_in(given, quantity.name, quantity.is_whole) if isinstance(given, str) else listed(given)
    within_limit(len(values), limits.SWEEP_VALUES, f"values of {quantity.name}", "Use a larger step")
    return tuple(sorted(distinct(map(quantity.read, values), quantity.name)))
