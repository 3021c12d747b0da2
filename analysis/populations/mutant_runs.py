"""Simulated fates of one mutant. Only the steps that change the number of mutants are played."""

import math

import numpy as np

from ...core import work
from ...core.jit import helper, kernel, stream, uniform
from ...core.workers import stop_flag
from ...tournaments.populations.updating import Population
from .birth_death import log_changes_in_a_run, log_step_chances

# A walk has a row for each number of mutants: the chance that a change is a gain, and the scale of the wait for one.
_GAIN, _WAIT = range(2)
_FOR_MOVES, _FOR_WAITS = range(8, 10)  # purposes of the random streams
_CHANGES_BETWEEN_LOOKS = 2**20  # at the flag to stop
_CHANGES_PER_TASK = 5 * 10**6
_LONGEST_WAIT = 37.0  # in mean waits: -log of the smallest uniform number above 0


def mutants_at_the_end(
    payoffs: np.ndarray, population: Population, runs: int, steps: int, seed: int
) -> np.ndarray:
    """How many runs end with each number of mutants, from 0 to N, within a cap of `steps`."""
    gain, loss = log_step_chances(payoffs, population)
    change = np.logaddexp(gain, loss)
    walk = np.zeros((population.size, 2))
    with np.errstate(divide="ignore", over="ignore"):
        walk[1:, _GAIN] = np.exp(gain - change)
        walk[1:, _WAIT] = -1 / np.log1p(-np.exp(np.minimum(change, 0)))
    changes = math.exp(min(log_changes_in_a_run(payoffs, population), math.log(steps)))
    at_once = math.ceil(_CHANGES_PER_TASK / (changes + 5))
    state = {"ends": np.zeros(len(walk) + 1, int)}
    starts = range(0, runs, at_once)

    def absorb(_: tuple[object, ...], ends: np.ndarray) -> None:
        state["ends"] += ends

    tasks = ((walk, start, min(start + at_once, runs), steps, seed) for start in starts)
    work.fold(_count_ends, tasks, absorb, state, count=len(starts), label=f"Simulating {runs:,} runs")
    return state["ends"]


def _count_ends(walk: np.ndarray, first: int, last: int, steps: int, seed: int) -> np.ndarray:
    ends = np.zeros(len(walk) + 1, np.int64)
    _run(walk, first, last, float(steps), seed, stop_flag(), ends)
    return ends


@kernel
def _run(
    walk: np.ndarray, first: int, last: int, cap: float, seed: int, stop: np.ndarray, ends: np.ndarray
) -> None:
    for run in range(first, last):
        moves = stream(seed, run, 0, _FOR_MOVES)
        # Waits cost a logarithm each, so they are drawn only if the longest possible ones would pass the cap.
        mutants = _walk(walk, moves, moves, False, cap, stop)
        if 0 < mutants < len(walk):
            mutants = _walk(walk, moves, stream(seed, run, 0, _FOR_WAITS), True, cap, stop)
        ends[mutants] += 1


@helper
def _walk(
    walk: np.ndarray, moves: np.uint64, waits: np.uint64, timed: bool, cap: float, stop: np.ndarray
) -> int:
    mutants = 1
    step = 0.0
    change = 0
    while 0 < mutants < len(walk):
        at = np.uint64(mutants)
        change = change + 1
        if timed:
            step += 1 + np.floor(-math.log(1 - uniform(waits, change)) * walk[at, _WAIT])
        else:
            step += 1 + _LONGEST_WAIT * walk[at, _WAIT]
        if not step <= cap or (change % _CHANGES_BETWEEN_LOOKS == 0 and stop[0]):
            break
        mutants += 1 if uniform(moves, change) < walk[at, _GAIN] else -1
    return mutants
