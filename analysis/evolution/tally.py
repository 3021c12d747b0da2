"""What a run remembers, in arrays of a fixed size. Time is counted in mutants, each with the population that it met."""

from typing import Any, NamedTuple

import numpy as np

from ...core.jit import borrowing_kernel, helper
from ...core.work import State
from .mutation import Crowd, Mutation, are_same

BINS = 60  # of a range
LONGEST = 10  # stays that a run keeps
_CURRENT = LONGEST


class Windows(NamedTuple):
    """Sums over the mutants from one of a run's `edges` to the next, weighted by each space's share."""

    time: np.ndarray  # [window, space]
    cooperation: np.ndarray
    payoff: np.ndarray
    values: np.ndarray  # [window, space, parameter]
    space: np.ndarray  # [window]: of the commonest type at its end
    point: np.ndarray
    bins: np.ndarray  # [space, parameter, bin]: for the whole second half of the run


class Stays(NamedTuple):
    """The longest times for which a type was the commonest, one for each type. The last place is the current stay."""

    space: np.ndarray
    point: np.ndarray
    first: np.ndarray  # the number of the first mutant that met it
    length: np.ndarray
    cooperation: np.ndarray  # sums of the whole population's
    payoff: np.ndarray
    takeovers: np.ndarray  # one number: how many stays have ended


class Run(NamedTuple):
    """The state of a run, or with a further first dimension in each array, of several."""

    crowd: Crowd
    windows: Windows
    stays: Stays

    def arrays(self) -> State:
        return {
            f"{part} {name}": array
            for part, fields in self._asdict().items()
            for name, array in fields._asdict().items()
        }

    @classmethod
    def of(cls, arrays: State, places: Any) -> Run:
        parts = cls.__annotations__.items()
        return cls(
            *(kind(*(arrays[f"{part} {name}"][places] for name in kind._fields)) for part, kind in parts)
        )


def edges_of(mutants: int, records: int) -> np.ndarray:
    """Of about equal windows, one of which begins the second half."""
    count = min(records, mutants)
    return np.unique([mutants // 2, *(mutants * window // count for window in range(count + 1))])


def no_windows(windows: int, spaces: int, width: int) -> Windows:
    return Windows(
        time=np.zeros((windows, spaces)),
        cooperation=np.zeros((windows, spaces)),
        payoff=np.zeros((windows, spaces)),
        values=np.zeros((windows, spaces, width)),
        space=np.zeros(windows, np.int64),
        point=np.zeros((windows, width)),
        bins=np.zeros((spaces, width, BINS)),
    )


def no_stays(width: int) -> Stays:
    places = LONGEST + 1
    return Stays(
        space=np.full(places, -1),
        point=np.zeros((places, width)),
        first=np.zeros(places, np.int64),
        length=np.zeros(places, np.int64),
        cooperation=np.zeros(places),
        payoff=np.zeros(places),
        takeovers=np.zeros(1, np.int64),
    )


@helper
def _bin_of(value: float, range_: np.void) -> int:
    """A bin holds equally many whole numbers, but for the last."""
    length = range_["high"] - range_["low"]
    size = np.ceil(length / BINS) if range_["is_whole"] else length / BINS
    return max(min(int((value - range_["low"]) / size + 1e-9), BINS - 1), 0)


@helper
def _file_stay(stays: Stays) -> None:
    """The current stay takes the place of the same type's, or else of the shortest, if it is longer."""
    rival = 0
    for place in range(LONGEST):
        if are_same(stays, place, stays, _CURRENT):
            rival = place
            break
        if stays.length[place] < stays.length[rival]:
            rival = place
    if stays.length[_CURRENT] > stays.length[rival]:
        stays.space[rival] = stays.space[_CURRENT]
        stays.first[rival] = stays.first[_CURRENT]
        stays.length[rival] = stays.length[_CURRENT]
        stays.cooperation[rival] = stays.cooperation[_CURRENT]
        stays.payoff[rival] = stays.payoff[_CURRENT]
        for place in range(stays.point.shape[1]):
            stays.point[rival, place] = stays.point[_CURRENT, place]


@helper
def _count_stay(stays: Stays, crowd: Crowd, leader: int, first: int, end: int) -> None:
    if not are_same(stays, _CURRENT, crowd, leader):
        _file_stay(stays)
        stays.takeovers[0] += first > 0
        stays.space[_CURRENT] = crowd.space[leader]
        stays.first[_CURRENT] = first
        stays.length[_CURRENT] = stays.cooperation[_CURRENT] = stays.payoff[_CURRENT] = 0
        for place in range(crowd.point.shape[1]):
            stays.point[_CURRENT, place] = crowd.point[leader, place]
    stays.length[_CURRENT] += end - first
    for kind in range(crowd.count[0]):
        stays.cooperation[_CURRENT] += (end - first) * crowd.share[kind] * crowd.cooperation[kind]
        stays.payoff[_CURRENT] += (end - first) * crowd.share[kind] * crowd.payoff[kind]


@borrowing_kernel
def count(mutation: Mutation, run: Run, edges: np.ndarray, first: int, end: int) -> None:
    """Note that the mutants from `first` to just before `end` met the run's crowd."""
    crowd, windows, stays = run
    if first == end:
        return
    leader = 0
    for kind in range(crowd.count[0]):
        if crowd.share[kind] > crowd.share[leader]:
            leader = kind
    _count_stay(stays, crowd, leader, first, end)
    if end == edges[-1]:
        _file_stay(stays)

    window = np.searchsorted(edges, first, side="right") - 1
    while first < end:
        mutants = min(end, edges[window + 1]) - first
        for kind in range(crowd.count[0]):
            space = crowd.space[kind]
            time = mutants * crowd.share[kind]
            windows.time[window, space] += time
            windows.cooperation[window, space] += time * crowd.cooperation[kind]
            windows.payoff[window, space] += time * crowd.payoff[kind]
            for place in range(mutation.widths[space]):
                value = crowd.point[kind, place]
                windows.values[window, space, place] += time * value
                if first >= edges[-1] // 2:
                    windows.bins[space, place, _bin_of(value, mutation.ranges[space, place])] += time
        windows.space[window] = crowd.space[leader]
        for place in range(crowd.point.shape[1]):
            windows.point[window, place] = crowd.point[leader, place]
        first += mutants
        window += 1
