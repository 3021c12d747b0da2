"""What every way of running a population shares: the model, a run's clock, and the record of its counts."""

import math
from typing import NamedTuple

import numpy as np

from ...core.jit import helper, kernel, stream, uniform
from .updating import STOPPING_RULES

FIXATION, EXTINCTION = map(STOPPING_RULES.index, ("fixation", "extinction"))

# A run's clock: steps played, random numbers used, steps between records, records kept, and how it stands.
STEP, DRAWS, EVERY, KEPT, STATUS = range(5)
GOING, STOPPED, AT_CAP = range(3)

EVENTS, PLACES = 10, 11  # the purposes of random streams


class Model(NamedTuple):
    """`mutants[i]` are the cumulative chances of what a mutation turns strategy i into."""

    payoffs: np.ndarray
    mutation: float
    mutants: np.ndarray
    selection: float
    logarithmic: bool
    imitates: bool
    death_first: bool
    until: int
    steps: int
    seed: int


class Runs(NamedTuple):
    """The state of some runs. `trace[run, r]` are the counts at step r x EVERY; `nodes` is for graphs."""

    number: np.ndarray
    clock: np.ndarray
    counts: np.ndarray
    trace: np.ndarray
    nodes: np.ndarray


@kernel
def record(clock: np.ndarray, trace: np.ndarray, counts: np.ndarray, step: int) -> int:
    """Note that the counts held until just before `step`, and return the step of the next record.

    A full trace drops every second record, so a run of unknown length takes a fixed amount of memory.
    """
    while clock[KEPT] * clock[EVERY] < step:
        if clock[KEPT] == len(trace):
            clock[KEPT], clock[EVERY] = (len(trace) + 1) // 2, 2 * clock[EVERY]
            for place in range(1, clock[KEPT]):
                for kind in range(len(counts)):
                    trace[place, kind] = trace[2 * place, kind]
        else:
            for kind in range(len(counts)):
                trace[clock[KEPT], kind] = counts[kind]
            clock[KEPT] += 1
    return clock[KEPT] * clock[EVERY]


@kernel
def shuffle(nodes: np.ndarray, free: np.ndarray, seed: int) -> None:
    """Deal each run's strategies anew among the free nodes."""
    for run in range(len(nodes)):
        key = stream(seed, run, 0, PLACES)
        for place in range(1, len(free)):
            first, second = free[place], free[int(uniform(key, place) * (place + 1))]
            nodes[run, first], nodes[run, second] = nodes[run, second], nodes[run, first]


@helper
def wait(chance: float, draw: float) -> int:
    """The steps up to and including the next one in which something of this chance happens."""
    if chance >= 1:
        return 1
    steps = math.log(1 - draw) / math.log1p(-chance)
    return 1 + int(steps) if steps < 2.0**60 else 2**60


@helper
def plain_odds(odds: float, logarithmic: bool) -> float:
    """What an update rule returned, as odds."""
    if logarithmic:
        return math.exp(odds)
    return 1.0 if math.isnan(odds) else odds


@helper
def mutated(mutants: np.ndarray, kind: int, draw: float) -> int:
    """What a mutation turns this strategy into, by bisection."""
    low, high = 0, len(mutants) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if draw < mutants[kind, middle] else (middle + 1, high)
    return low


@helper
def stops(until: int, winner: int, loser: int, size: int) -> bool:
    """Whether a run ends with these counts of the strategies that have just gained and lost a player."""
    return (until == FIXATION and winner == size) or (until == EXTINCTION and loser == 0)
