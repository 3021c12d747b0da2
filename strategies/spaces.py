"""Spaces of strategies: a strategy with ranges for some of its parameters, such as `al:s=0.5..3.5`."""

import itertools
import logging
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from ..core import limits
from ..core.inputs import (
    InputError,
    assignments,
    choice,
    closest,
    folded,
    listed,
    number,
    quoted,
    tidy,
    within_limit,
    written,
)
from .conditions import Conditions
from .families import Strategy, TableFamily, unused_label
from .games import Game
from .machines import memory_one, memory_one_machine
from .parameters import REQUIRED, spec_of
from .pickles import FILE_NAME
from .rules import Machine
from .specs import MEMORY_ONE, parse_strategies, parse_strategy, saved

REACTIVE = "reactive"
_RANGE = re.compile(r"(?<=[:,])\s*([\w-]+)\s*=([^,:=]*?)\.\.([^,:=]*)")
_NUMBER = r"-?\d*\.?\d+"
_MISTYPED_RANGE = re.compile(rf"(\w+)\s*=\s*({_NUMBER})\s*(?::|-|to|…)\s*({_NUMBER})")
_MOST_RANGES_FOR_CORNERS = 6


def _reactive(game: Game, p: float = 1, q: float = 0, first: float = 1) -> Machine:
    return memory_one_machine(number(p, "p", 0, 1), number(q, "q", 0, 1), p, q, first)


_REACTIVE = TableFamily(_reactive)
_REACTIVE.name = REACTIVE
_NAMED = {MEMORY_ONE: memory_one, REACTIVE: _REACTIVE}
# The parameter that is the chance of C after CC, CD, DC and DD, and at the start.
_VECTORS = {memory_one.build: ("cc", "cd", "dc", "dd", "first"), _reactive: ("p", "q", "p", "q", "first")}


class Range(NamedTuple):
    parameter: str
    low: float
    high: float
    is_whole: bool

    @property
    def text(self) -> str:
        return f"{written(self.low)}..{written(self.high)}"

    @property
    def middle(self) -> float:
        return (self.low + self.high) // 2 if self.is_whole else tidy((self.low + self.high) / 2)

    def typed(self, value: float) -> float:
        """As its parameter takes it."""
        return int(value) if self.is_whole else tidy(value)


@dataclass(frozen=True)
class Space:
    """The strategies that `base` becomes with values from the `ranges`. A point is a value for each range."""

    base: Strategy
    ranges: tuple[Range, ...]
    label: str

    def __repr__(self) -> str:
        return self.label

    @property
    def vector_names(self) -> tuple[str, ...]:
        """If its parameters are the chances of a memory-one strategy, the one for each of the five."""
        return _VECTORS.get(getattr(self.base.family, "build", None), ())  # type: ignore[arg-type]

    @property
    def middle(self) -> tuple[float, ...]:
        return tuple(each.middle for each in self.ranges)

    @property
    def ends(self) -> list[tuple[float, ...]]:
        """Its lowest point and its highest, or its only one."""
        lowest = tuple(each.low for each in self.ranges)
        highest = tuple(each.high for each in self.ranges)
        return [lowest, highest] if self.ranges else [lowest]

    @property
    def saved(self) -> str:
        """What a study writes for it."""
        ranges = {each.parameter: self._exact_text(each) for each in self.ranges}
        if self.base.family is _REACTIVE or (ranges and self.base.has_spec):
            return _spec(self.base, ranges)
        return spec_of(saved(self.base), ranges)

    def at(self, point: Sequence[float]) -> Strategy:
        """Values beyond its own ranges are padding."""
        if not self.ranges and not self.vector_names:
            return self.base
        values = {each.parameter: each.typed(value) for each, value in zip(self.ranges, point, strict=False)}
        if self.vector_names:
            chances = [{**self.base.parameters, **values}[name] for name in self.vector_names]
            return memory_one.with_values(dict(zip(memory_one.parameters, chances, strict=True)))
        return self.base.changed(values)

    def point_of(self, strategy: Strategy, game: Game) -> tuple[float, ...] | None:
        """Where it holds that strategy, if it does."""
        vector = vector_of(strategy, game)
        values = strategy.parameters
        if self.vector_names and vector:
            values = dict(zip(self.vector_names, vector, strict=True))
        point = tuple(values.get(each.parameter) for each in self.ranges)
        for each, value in zip(self.ranges, point, strict=True):
            if not isinstance(value, int | float) or not each.low <= value <= each.high:
                return None
        own = self.at(point)  # type: ignore[arg-type]
        is_same = own == strategy or (vector is not None and vector_of(own, game) == vector)
        return point if is_same else None  # type: ignore[return-value]

    def fixing(self, values: Mapping[str, Any]) -> Space:
        """With other values for some of the parameters that have no range, which its label then leaves out."""
        if not values:
            return self
        label = _spec(self.base, {each.parameter: each.text for each in self.ranges}, hidden=values)
        return Space(self.base.changed(values), self.ranges, label)

    def check(self, conditions: Conditions) -> None:
        """Build the strategy at the ends of its ranges, where a parameter's limits would be passed."""
        sides = [(each.low, each.high) for each in self.ranges]
        corners = itertools.product(*sides) if len(sides) <= _MOST_RANGES_FOR_CORNERS else self.ends
        try:
            for strategy in self.base, *map(self.at, corners):
                strategy.rule_under(conditions)
        except InputError as error:
            if not self.ranges:
                raise
            raise InputError(f"The space {self.label} goes beyond what it allows. {error}") from None

    def is_memory_one(self, game: Game) -> bool:
        """To judge by its ends and its middle."""
        return all(vector_of(self.at(point), game) for point in (*self.ends, self.middle))

    def _exact_text(self, range_: Range) -> str:
        """With decimal points, where their absence would ask for whole numbers."""
        if range_.is_whole or not _may_count(self.base, range_.parameter):
            return range_.text
        return f"{range_.low!r}..{range_.high!r}"


def vector_of(strategy: Strategy, game: Game) -> list[float] | None:
    """Its five chances of C, if it is memory-one in every match of this game."""
    rule = None if strategy.family.reads_conditions else strategy.rule(game)
    return rule.vector if isinstance(rule, Machine) and rule.is_memory_one else None


def space(strategy: Any, /, **parameters: Any) -> Space:
    """A strategy with ranges for its parameters, from which `evolve` draws mutants.

    Args:
        strategy: A spec, a function marked `@strategy`, an Agent, or an axelrod Player or its class.
        parameters: A pair such as `s=(0.5, 3.5)` is a range, and any other value is fixed.
    """
    ends = {name: value for name, value in parameters.items() if isinstance(value, tuple | list)}
    for name, pair in ends.items():
        if len(pair) != 2:
            raise InputError(f"A range is its two ends, as in {name}=(0.5, 3.5), not {quoted(pair)}.")
    fixed = {name: value for name, value in parameters.items() if name not in ends}
    head, _, typed = strategy.partition(":") if isinstance(strategy, str) else ("", "", "")
    if named := _name_of(head):
        return _of_chances(named, assignments(typed, quoted(strategy)) | fixed, ends)
    base = parse_strategy(strategy)
    if fixed:
        base = base.changed({_parameter(base, name): value for name, value in fixed.items()})
    return _ranging(base, ends) if ends else only(base)


def parse_spaces(given: Any) -> list[Space]:
    """Spaces from one or several. A plain strategy is a space of one point, and a set such as classic is several."""
    spaces = [each for item in listed(given) for each in _members(item)]
    within_limit(len(spaces), limits.SPACES, "spaces", "Enter fewer")
    if not spaces:
        raise InputError("Give at least one space, such as memory-one or al:s=0.5..3.5.")
    return told_apart(spaces)


def told_apart(spaces: Iterable[Space]) -> list[Space]:
    labelled: dict[str, Space] = {}
    for each in spaces:
        label = unused_label(each.label, labelled)
        labelled[label] = replace(each, label=label)
    return list(labelled.values())


def only(strategy: Strategy) -> Space:
    return Space(strategy, (), strategy.spec)


def _members(item: Any) -> list[Space]:
    if isinstance(item, Space):
        return [item]
    if not isinstance(item, str):
        return [only(parse_strategy(item))]
    if "..." in item.rpartition("=")[2] or "...," in item:
        raise InputError(f"A range has two dots, as in s=0.5..3.5, and {quoted(item)} has three.")
    if mistyped := _MISTYPED_RANGE.search(item.rpartition(".py")[2]):
        name, low, high = mistyped.groups()
        raise InputError(f"The range of a space is its two ends, as in {name}={low}..{high}.")
    ends = {name: (low.strip(), high.strip()) for name, low, high in _RANGE.findall(item)}
    for name, pair in ends.items():
        if not all(pair):
            raise InputError(f"The range of {name} in {quoted(item)} needs both ends, as in {name}=0.5..3.5.")
    at_low_ends = _RANGE.sub(r"\1=\2", item)
    head, _, parameters = at_low_ends.partition(":")
    if named := _name_of(head):
        return [_of_chances(named, assignments(parameters, quoted(item)), ends)]
    if not ends:
        return _points(item)
    try:
        return [_ranging(parse_strategy(head if head.endswith(FILE_NAME) else at_low_ends), ends)]
    except InputError as error:
        raise InputError(f"In the space {quoted(item)}: {error}") from None


def _points(spec: str) -> list[Space]:
    try:
        return list(map(only, parse_strategies(spec)))
    except InputError:
        if closest(spec.partition(":")[0], [REACTIVE]):
            raise InputError(f"Unknown space {quoted(spec)}. Did you mean {REACTIVE}?") from None
        raise


def _name_of(given: str) -> str | None:
    return next((name for name in _NAMED if folded(given) == folded(name)), None)


def _of_chances(name: str, fixed: Mapping[str, Any], ends: Mapping[str, Sequence[Any]]) -> Space:
    """`memory-one` or `reactive`, in which each chance that is not named is from 0 to 1."""
    base = _NAMED[name](**fixed)
    named = {_parameter(base, key) for key in (*fixed, *ends)}
    return _ranging(base, {**{key: (0, 1) for key in base.parameters if key not in named}, **ends})


def _ranging(strategy: Strategy, ends: Mapping[str, Sequence[Any]]) -> Space:
    """A range whose ends are equal only sets its parameter."""
    within_limit(len(ends), limits.RANGES, "ranges in a space", "Fix some of the parameters")
    order = list(strategy.family.parameters)
    given = [_range(strategy, key, *pair) for key, pair in ends.items()]
    given.sort(key=lambda each: order.index(each.parameter))
    base = strategy.changed({each.parameter: each.typed(each.low) for each in given})
    ranges = tuple(each for each in given if each.low < each.high)
    if len(ranges) == len(given):  # so that a study saves the same file again
        base = replace(base, pickled=strategy.pickled)
    return Space(base, ranges, _spec(base, {each.parameter: each.text for each in ranges}))


def _range(base: Strategy, key: str, first: Any, last: Any) -> Range:
    name = _parameter(base, key)
    parameter = base.family.parameters[name]
    if parameter.kind not in ("int", "float", None) or isinstance(parameter.default, tuple | list):
        raise InputError(f"{name} of {base.family.name} is not a number, and so can have no range.")
    low, high = (
        tidy(number(end, f"An end of the range of {name}", -limits.MAGNITUDE, limits.MAGNITUDE))
        for end in (first, last)
    )
    if low > high:
        raise InputError(f"The range of {name} is backwards. Write {name}={written(high)}..{written(low)}.")
    is_whole = parameter.kind == "int"
    if is_whole and not (low.is_integer() and high.is_integer()):
        raise InputError(f"{name} takes whole numbers, and so must the ends of its range.")
    if _may_count(base, name) and all(re.fullmatch(r"[-+]?\d+", str(end)) for end in (first, last)):
        logging.getLogger(__name__).warning(
            f"{name} of {base.family.name} is given whole numbers only. For all numbers, write {low!r}..{high!r}."
        )
        is_whole = True
    return Range(name, low, high, is_whole)


def _may_count(base: Strategy, name: str) -> bool:
    """Many a Player counts with a parameter that it does not annotate."""
    parameter = base.family.parameters[name]
    is_player = not isinstance(base.family, TableFamily)
    return is_player and parameter.annotation is REQUIRED and not isinstance(parameter.default, float)


def _parameter(base: Strategy, key: str) -> str:
    return choice(key, f"parameter of {base.family.name}", base.family.parameters)


def _spec(base: Strategy, ranges: Mapping[str, str], hidden: Iterable[str] = ()) -> str:
    """That of a strategy with these ranges, and without the hidden parameters."""
    family = base.family
    if name := next((name for name in _NAMED if _NAMED[name] is family), None):
        texts = {**base.parameters, **ranges}
        return spec_of(
            name, {key: text for key, text in texts.items() if text != "0..1" and key not in hidden}
        )
    others = base.label_without([*ranges, *hidden]).removeprefix(family.name).removeprefix(":")
    own = ",".join(filter(None, [*(f"{key}={text}" for key, text in ranges.items()), others]))
    return f"{family.name}:{own}" if own else family.name
