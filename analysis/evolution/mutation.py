"""Drawing mutants. The n-th mutant of a run has random numbers of its own, however the run is cut into tasks."""

import math
from typing import NamedTuple

import numpy as np

from ...core.jit import borrowing_kernel, helper, kernel, stream, uniform
from ...strategies.spaces import Range, Space
from .model import ARCSINE, LEAST_CHANCE, Model

_MUTANTS, _FATES, _MATCHES = 20, 21, 22  # the purposes of random streams
_VALUES_IN_A_RANGE = 10_000
_VALUES_IN_A_STEP = 100

RANGE = np.dtype(
    [
        ("low", float),
        ("high", float),
        ("least", float),
        ("most", float),
        ("grain", float),
        ("is_whole", bool),
    ],
    align=True,
)


class Mutation(NamedTuple):
    ranges: np.ndarray  # [space, parameter]; a value is rounded to the grain, and kept from least to most
    widths: np.ndarray  # [space]: how many ranges it has
    sources: int
    is_arcsine: bool
    step: float  # 0 for draws anywhere


class Crowd(NamedTuple):
    """The types in a population: the first `count[0]` of each array. The next place is a mutant's."""

    count: np.ndarray  # type: ignore[assignment]
    space: np.ndarray
    point: np.ndarray  # [type, parameter]
    share: np.ndarray
    cooperation: np.ndarray  # of each type, in this population
    payoff: np.ndarray


class Luck(NamedTuple):
    """The keys of a run's streams. A key is held as a signed number, which Python hands back unchanged."""

    mutants: np.int64
    fates: np.int64
    matches: np.int64

    def seed_from(self, mutant: int) -> int:
        """Of the matches of a task that begins with this mutant."""
        return abs(int(self.matches) ^ mutant)


def mutation_of(model: Model) -> Mutation:
    ranges = np.zeros((len(model.spaces), model.width), RANGE)
    for place, space in enumerate(model.spaces):
        ranges[place, : len(space.ranges)] = [_packed(space, each, model) for each in space.ranges]
    widths = np.array([len(space.ranges) for space in model.spaces])
    return Mutation(ranges, widths, model.sources, model.draw == ARCSINE, float(model.step or 0))


def _packed(space: Space, range_: Range, model: Model) -> tuple[float, ...]:
    low = range_.low
    high = range_.high
    if range_.is_whole:  # so that each whole number has a stretch of 1
        return low - 0.5, high + 0.5, low, high, 1, True
    if not space.vector_names:
        # Few decimals give a spec that can be typed, and let a learner count in whole numbers.
        finest = min((high - low) / _VALUES_IN_A_RANGE, (model.step or math.inf) / _VALUES_IN_A_STEP)
        return low, high, low, high, 10.0 ** math.floor(math.log10(finest)), False
    margin = 0 if model.population else LEAST_CHANCE
    least, most = np.clip([margin, 1 - margin], low, high)
    return low, high, least, most, 0, False


@kernel
def luck_of(seed: int, run: int) -> Luck:
    return Luck(
        np.int64(stream(seed, run, 0, _MUTANTS)),
        np.int64(stream(seed, run, 0, _FATES)),
        np.int64(stream(seed, run, 0, _MATCHES)),
    )


@helper
def _parent(crowd: Crowd, draw: float) -> int:
    for kind in range(crowd.count[0] - 1):
        draw -= crowd.share[kind]
        if draw < 0:
            return kind
    return crowd.count[0] - 1


@helper
def _stepped(value: float, range_: np.void, step: float, draw: float) -> float:
    """Reflected at the ends, so that without selection all values stay equally common."""
    reach = max(math.floor(step), 1) + 0.5 if range_["is_whole"] else step
    length = range_["high"] - range_["low"]
    above_low = (value + reach * (2 * draw - 1) - range_["low"]) % (2 * length)
    return range_["low"] + min(above_low, 2 * length - above_low)


@helper
def add_mutant(mutation: Mutation, crowd: Crowd, luck: Luck, number: int) -> None:
    """Put this mutant in the crowd's next place."""
    key = np.uint64(luck.mutants)
    width = crowd.point.shape[1]
    position = number * (width + 2)
    space = int(uniform(key, position) * mutation.sources)
    parent = _parent(crowd, uniform(key, position + 1))
    is_step = mutation.step > 0 and crowd.space[parent] == space
    mutant = crowd.count[0]
    crowd.space[mutant] = space
    for place in range(width):
        value = 0.0
        if place < mutation.widths[space]:
            range_ = mutation.ranges[space, place]
            draw = uniform(key, position + 2 + place)
            if is_step:
                value = _stepped(crowd.point[parent, place], range_, mutation.step, draw)
            else:
                part = (1 - math.cos(math.pi * draw)) / 2 if mutation.is_arcsine else draw
                value = range_["low"] + part * (range_["high"] - range_["low"])
            if range_["grain"]:
                value = np.floor(value / range_["grain"] + 0.5) * range_["grain"]
            value = min(max(value, range_["least"]), range_["most"])
        crowd.point[mutant, place] = value


@helper
def fate_of(luck: Luck, number: int) -> float:
    """A uniform number that says whether this mutant takes over, or in the replicator, when it comes."""
    return uniform(np.uint64(luck.fates), number)


@borrowing_kernel
def draw_mutant(mutation: Mutation, crowd: Crowd, luck: Luck, number: int) -> float:
    """Both, for Python to call."""
    add_mutant(mutation, crowd, luck, number)
    return fate_of(luck, number)


@helper
def copy_type(crowd: Crowd, source: int, target: int) -> None:
    crowd.space[target] = crowd.space[source]
    for place in range(crowd.point.shape[1]):
        crowd.point[target, place] = crowd.point[source, place]


@helper
def are_same(first: Crowd, one: int, second: Crowd, other: int) -> bool:
    """For places in any two tuples that have `space` and `point`."""
    is_same = first.space[one] == second.space[other]
    for place in range(first.point.shape[1]):
        is_same &= first.point[one, place] == second.point[other, place]
    return is_same
