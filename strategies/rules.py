"""The two forms that a strategy's table takes: a finite machine, or a learner of one number.

The Players, the solvers and the simulator run any such table, and know no strategy by name.
"""

import functools
import itertools
import math
import sys
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any, Literal, NamedTuple, Self

from ..core import limits
from ..core.inputs import InputError, choice, number

_STEP_DIGITS = 10  # significant digits of a counter's largest step
_FLOAT_TOLERANCE = 1e-14  # relative to the largest step: anything smaller is floating-point error
_RATIO_TOLERANCE = 1e-9
_MAX_DENOMINATOR = 10_000


class _Move(str):
    """Also equal to axelrod's Action of the same letter, which those who know axelrod will compare it with."""

    __hash__ = str.__hash__

    def __eq__(self, other: object) -> bool:
        return str(self) == str(other)

    def __ne__(self, other: object) -> bool:
        return not self == other


class Round(NamedTuple):
    """One round as a player lived it. Each move is "C" or "D"."""

    intended: str
    own: str  # as executed
    other: str  # as perceived

    @property
    def outcome(self) -> str:
        return self.own + self.other


# Tables are indexed by event, which is a round's place among these.
ROUNDS = tuple(Round(*moves) for moves in itertools.product(map(_Move, "CD"), repeat=3))


def event_of(intended: bool, own: bool, other: bool) -> int:
    """Each move is true for D."""
    return 4 * intended + 2 * own + other


Branches = tuple[tuple[int, float], ...]


@dataclass(frozen=True)
class Machine:
    """A finite machine that starts in state 0.

    `cooperation[state]` is P(C), and `transitions[state][event]` lists (next state, chance).
    """

    cooperation: tuple[float, ...]
    transitions: tuple[tuple[Branches, ...], ...]
    names: tuple[Hashable, ...] = field(default=(), compare=False)
    start = 0

    @classmethod
    def define(
        cls, *, start: Hashable, cooperate: Callable[[Any], float], after: Callable[[Any, Round], Any]
    ) -> Self:
        """The machine of all states that can be reached from the first.

        Args:
            start: The first state. States may be any hashable values.
            cooperate: Gives a state's chance of intending C.
            after: Gives, for a state and a round, the next state, or a dict of next states and their chances.
        """
        names = [start]
        index = {start: 0}

        def branches(following: Any) -> Branches:
            chances = following if isinstance(following, Mapping) else {following: 1.0}
            if min(chances.values(), default=0) < 0 or not math.isclose(sum(chances.values()), 1):
                raise InputError(f"The chances of the next states must add up to 1, unlike {following}.")
            for name, chance in chances.items():
                if chance and index.setdefault(name, len(names)) == len(names):
                    names.append(name)
            if len(names) > limits.MACHINE_STATES:
                raise InputError(
                    f"A machine may have {limits.MACHINE_STATES:,} states. Cap any count it keeps."
                )
            return tuple((index[name], float(chance)) for name, chance in chances.items() if chance)

        # `names` grows while it is read, until no new state turns up.
        transitions = tuple(tuple(branches(after(name, round_)) for round_ in ROUNDS) for name in names)
        cooperation = tuple(_chance(cooperate(name), name) for name in names)
        return cls(cooperation, transitions, tuple(names))

    @functools.cached_property
    def branching(self) -> int:
        return max(len(branches) for row in self.transitions for branches in row)

    @property
    def branches(self) -> bool:
        return self.branching > 1

    @property
    def stochastic(self) -> bool:
        return self.branches or any(0 < chance < 1 for chance in self.cooperation)

    @property
    def is_memory_one(self) -> bool:
        """Whether its next state depends on nothing but the outcome that it perceives."""
        first = self.transitions[0]
        return first[:4] == first[4:] and self.transitions.count(first) == len(self.transitions)

    @property
    def vector(self) -> list[float]:
        """If it is memory-one, P(C) after CC, CD, DC and DD, and at the start."""
        after = [
            sum(self.cooperation[state] * chance for state, chance in each)
            for each in self.transitions[0][:4]
        ]
        return [*after, self.cooperation[self.start]]

    def chance(self, state: Any) -> float:
        return self.cooperation[state]

    def after(self, state: Any, event: int, draw: float) -> int:
        *others, (last, _) = self.transitions[state][event]
        for following, chance in others:
            draw -= chance
            if draw < 0:
                return following
        return last

    def shown(self, state: Any) -> Any:
        return self.names[state] if self.names else state

    def simplest(self) -> Machine:
        """The smallest machine that behaves alike, numbered so that equal behaviour gives an equal table."""
        # Which states merge depends only on which chances are equal or certain, so a sweep works that out once.
        alike: dict[float, float] = {0: 0.0, 1: 1.0}
        stand_ins = tuple([alike.setdefault(chance, 1 / len(alike)) for chance in self.cooperation])
        shape = _simplest(stand_ins, self.transitions)
        return Machine(tuple(self.cooperation[state] for state in shape.names), shape.transitions)  # type: ignore[call-overload]


@functools.lru_cache(maxsize=256)
def _simplest(cooperation: tuple[float, ...], transitions: tuple[tuple[Branches, ...], ...]) -> Machine:
    """Its `names` are the states that each of its own stands for."""
    rows = list(map(_as_read, cooperation, transitions, strict=True))
    group = first_alike(list(cooperation))
    while True:
        merged = [tuple(_regrouped(branches, group) for branches in row) for row in rows]
        refined = first_alike(list(zip(group, merged, strict=True)))
        if refined == group:
            break
        group = refined
    return Machine.define(
        start=0,
        cooperate=cooperation.__getitem__,
        after=lambda state, round_: dict(merged[state][ROUNDS.index(round_)]),
    )


def _as_read(chance: float, row: tuple[Branches, ...]) -> tuple[Branches, ...]:
    """Where a state intends one move for sure, the other's entries are never read, and become copies."""
    intending_c = row[:4]
    intending_d = row[4:]
    if chance == 1:
        return intending_c + intending_c
    return intending_d + intending_d if chance == 0 else row


def _chance(value: Any, state: Hashable) -> float:
    if not hasattr(value, "__float__"):
        raise InputError(f"cooperate must return the chance of C, or True or False, not {value!r}.")
    return number(float(value), f"P(C) in state {state!r}", 0, 1)


def first_alike(keys: Iterable[Hashable]) -> list[int]:
    """For each key, the place of the first that equals it."""
    first: dict[Any, int] = {}
    return [first.setdefault(key, state) for state, key in enumerate(keys)]


def _regrouped(branches: Branches, group: list[int]) -> Branches:
    chances: dict[int, float] = {}
    for state, chance in branches:
        chances[group[state]] = chances.get(group[state], 0) + chance
    return tuple(sorted(chances.items()))


Link = Literal["threshold", "logistic", "identity"]


@dataclass(frozen=True)
class Learner:
    """A number x that becomes `keep[event] * x + add[event]`, with P(C) a function of x.

    `link` is "threshold" (C when x >= 0), "logistic" (of `gain * x`) or "identity".
    A threshold learner that keeps all of x is a *counter*: it holds whole numbers, so that
    rounding never decides a move. The user's own x is `unit * x + offset`.
    """

    start: float
    keep: tuple[float, ...]
    add: tuple[float, ...]
    link: Link = "threshold"
    gain: float = 1.0
    unit: float = field(default=1.0, compare=False)
    offset: float = field(default=0.0, compare=False)
    branches = False

    @classmethod
    def define(
        cls,
        *,
        start: float,
        add: Callable[[Round], float],
        keep: float | Callable[[Round], float] = 1.0,
        link: Link = "threshold",
        gain: float = 1.0,
    ) -> Self:
        """The learner whose x becomes `keep(round) * x + add(round)` after each round.

        Args:
            start: x before the first round.
            add: What a round adds to x.
            keep: The share of x that is left after a round, or a function of the round that gives it.
            link: How x gives P(C): "threshold" (C when x >= 0), "logistic" or "identity".
            gain: What x is multiplied by under the logistic link.
        """
        kept = tuple(number(keep(each) if callable(keep) else keep, "keep", -1, 1) for each in ROUNDS)
        added = tuple(number(add(each), "add") for each in ROUNDS)
        known_link: Any = choice(link, "link", ["threshold", "logistic", "identity"])
        learner = cls(number(start, "start"), kept, added, known_link, number(gain, "gain"))
        return learner._convert_to_integers() if learner.is_counter else learner

    def _convert_to_integers(self) -> Self:
        """Every tolerance is relative to the steps, so the result does not depend on their scale."""
        steps, unit = (
            _quantize_steps(self.add) if any(self.add) else ([0] * len(self.add), abs(self.start) or 1.0)
        )
        position = number(self.start / unit, "start, divided by the common divisor of add,")
        count = round(position)
        offset = 0.0
        if abs(position - count) > max(_RATIO_TOLERANCE * abs(count), _FLOAT_TOLERANCE):
            count = math.floor(position)  # keeps the sign of x
            offset = self.start - count * unit
        return replace(self, start=float(count), add=tuple(map(float, steps)), unit=unit, offset=offset)

    def scaled(self, factor: float) -> Self:
        """The same behaviour, with x shown `factor` times as large."""
        return replace(self, unit=self.unit * factor, offset=self.offset * factor)

    @property
    def is_counter(self) -> bool:
        return self.link == "threshold" and set(self.keep) == {1}

    @property
    def stochastic(self) -> bool:
        return self.link != "threshold"

    def chance(self, state: Any) -> float:
        if self.link == "threshold":
            return float(state >= 0)
        if self.link == "logistic":
            return 1 / (1 + math.exp(min(-self.gain * state, 700)))
        return min(max(state, 0.0), 1.0)

    def after(self, state: Any, event: int, draw: float) -> float:
        return self.keep[event] * state + self.add[event]

    def shown(self, state: Any) -> float:
        return float(f"{self.unit * state + self.offset:.12g}") + 0.0

    def simplest(self) -> Rule:
        """A counter that can never reach the other side of 0 is a constant player."""
        cooperates = self.start >= 0
        stays = min(self.add[:4]) >= 0 if cooperates else max(self.add[4:]) <= 0
        if self.is_counter and stays:
            return Machine.define(start=0, cooperate=lambda _: cooperates, after=lambda *_: 0)
        return self


def _quantize_steps(values: tuple[float, ...]) -> tuple[list[int], float]:
    """Coprime integers in the ratios of `values`, and the value of 1 among them."""
    largest = max(map(abs, values))
    exponent = math.floor(math.log10(largest)) + 1 - _STEP_DIGITS
    if exponent < sys.float_info.min_10_exp:
        raise InputError(
            f"add is at most {largest:g} in magnitude, which underflows. Scale start and add up."
        )
    unit = Fraction(10) ** exponent
    scaled = [value / float(unit) for value in values]
    steps = list(map(round, scaled))
    tolerance = _FLOAT_TOLERANCE * largest / float(unit)
    is_decimal = all(abs(value - step) <= tolerance for value, step in zip(scaled, steps, strict=True))
    if not is_decimal and (numerators := _find_simple_ratios(values, largest)):
        steps = numerators
        unit = Fraction(largest) / max(map(abs, numerators))
    for value, step in zip(values, steps, strict=True):
        if not step and abs(value) > _FLOAT_TOLERANCE * largest:
            raise InputError(
                f"The step {value:g} would be rounded to 0 beside the step {largest:g}: "
                "a threshold learner's nonzero steps must be within a factor of 1e9 of each other."
            )
    divisor = math.gcd(*steps)
    return [step // divisor for step in steps], float(unit * divisor)


def _find_simple_ratios(values: tuple[float, ...], largest: float) -> list[int] | None:
    """Small integers in the ratios of `values`, such as 1 and -3 for 1/3 and -1, if there are any."""
    ratios = []
    for value in values:
        ratios.append(Fraction(value / largest).limit_denominator(_MAX_DENOMINATOR))
        if abs(ratios[-1] - value / largest) > _RATIO_TOLERANCE:
            return None
    denominator = math.lcm(*(ratio.denominator for ratio in ratios))
    return [int(ratio * denominator) for ratio in ratios] if denominator <= _MAX_DENOMINATOR else None


Rule = Machine | Learner
