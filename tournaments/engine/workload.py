"""What the matches of Players and of Python code cost.

Budgets follow a count of operations, so that a seed gives one result. The time that the user is told is measured.
"""

import contextlib
import functools
import logging
import math
import sys
import time
from collections.abc import Iterable, Sequence
from types import FrameType
from typing import Any, NamedTuple

import numpy as np

from ...core import work
from ...core.inputs import InputError
from ...core.intervals import IN_PYTHON
from ...core.wording import counted, joined
from ...strategies.conditions import Conditions
from ...strategies.isolation import is_strategy_code
from .compilation import create_random_opponent
from .field import Entrant
from .lengths import Lengths, mean_rounds
from .pairs import Pairs
from .python_matches import Pairing, check_length, check_repeatable
from .verification import simulate_unverified
from .waves import Path

# An operation is a line of a strategy's code, which takes Python about 50 ns.
_TYPICAL_OPERATIONS_PER_ROUND = 100
_OPERATIONS_PER_CALL = {"torch": 1000, "scipy": 10, "numpy": 10, "pandas": 10}  # of their Python functions
_MAX_COUNTED_OPERATIONS = 10**6
_MIN_COUNTED_ROUNDS, _MAX_COUNTED_ROUNDS = 4, 1024
_MIN_ROUNDS_FOR_TREND = 32
_COST_BASE = 8

_MAX_DEFAULT_SECONDS = 3600
_SECONDS_WORTH_A_NOTICE = 60
_MAX_TIMING_SECONDS = 1.0
_BATCH_TIMING_SECONDS = 0.05
_MAX_TIMED_MATCHES = 64
_TABLE_SECONDS_PER_ROUND = 1.5e-6  # in Python
_MAX_EXPLAINED = 3
_UNITS = ("day", 86_400), ("hour", 3_600), ("minute", 60), ("second", 1)


class _CountComplete(BaseException):
    pass


def estimate_relative_cost(entrant: Entrant, conditions: Conditions) -> int:
    """The cost of a round of an Agent or a Player as a multiple of a typical one's. It is a power of 8."""
    round_count = mean_rounds(conditions)
    costs = work.remembered("relative costs")
    key = entrant.strategy, round_count
    if key not in costs:
        counts = _count_operations(entrant, conditions, min(round_count, _MAX_COUNTED_ROUNDS))
        mean = counts.mean()
        quarter = len(counts) // 4
        if _MIN_ROUNDS_FOR_TREND <= len(counts) < round_count:
            earlier, later = counts[-2 * quarter : -quarter].mean(), counts[-quarter:].mean()
            # A scan of the whole history makes this ratio 1.4.
            slope = (later - earlier) / quarter if later > 1.25 * earlier else 0
            mean = max(mean, later + slope * (round_count / 2 - len(counts)))
        costs[key] = _COST_BASE ** max(
            math.floor(math.log(mean / _TYPICAL_OPERATIONS_PER_ROUND + 1e-9, _COST_BASE) + 0.25), 0
        )
    return costs[key]


def _count_operations(entrant: Entrant, conditions: Conditions, round_count: int) -> np.ndarray:
    """The operations in each of the first rounds, against a random opponent."""
    total = 0
    totals: list[int] = []

    def trace(frame: FrameType, event: str, _: Any) -> Any:
        nonlocal total
        if event != "call":
            total += 1
            return trace
        module = str(frame.f_globals.get("__name__"))
        total += _OPERATIONS_PER_CALL.get(module.partition(".")[0], 0)
        return trace if is_counted(module) else None

    def finish_round(round_number: int, _: Any) -> None:
        totals.append(total)
        if round_number >= _MIN_COUNTED_ROUNDS and total - totals[0] > _MAX_COUNTED_OPERATIONS:
            raise _CountComplete
        sys.settrace(trace)

    is_counted = functools.cache(is_strategy_code)
    pairing = Pairing(create_random_opponent(), entrant, conditions, 0)
    previous_trace = sys.gettrace()
    # An error is reported when a match of the job itself raises it.
    with contextlib.suppress(_CountComplete, InputError):
        try:
            pairing.match(0, min(_MIN_COUNTED_ROUNDS, round_count))  # which imports and loads what it needs
            pairing.match(0, round_count, after_choosing=finish_round)
        finally:
            sys.settrace(previous_trace)
    return np.diff(totals) if len(totals) > 1 else np.ones(1)


class Job(NamedTuple):
    """The matches that one path may play."""

    path: Path
    pairs: np.ndarray
    match_count: float


def review_jobs(pairs: Pairs, jobs: Sequence[Job], seed: int, may_stop_early: bool) -> list[float]:
    """Try the strategies, tell the user which run in Python and for how long, and return each job's CPU seconds.

    If the count of matches was left to a budget (`may_stop_early`), a job of over an hour is refused.
    """
    core_count = work.cores()
    limit = _MAX_DEFAULT_SECONDS * core_count if may_stop_early else math.inf
    seconds = [_estimate_seconds(pairs, job, seed, limit) for job in jobs]
    duration = _format_duration(sum(seconds) / core_count)
    if sum(seconds) > limit:
        raise InputError(
            f"Without a count of repetitions, these matches could take {duration} or more. "
            "Give --repetitions, or use fewer --turns or strategies."
        )
    entrants = []
    for job in jobs:
        for entrant, seated, conditions in _select_trials(pairs, job) if job.path.method == IN_PYTHON else ():
            check_repeatable(*seated, conditions, seed)
            entrants.append(entrant)
    explanations = _explain_fallbacks(entrants)
    if explanations or sum(seconds) / core_count > _SECONDS_WORTH_A_NOTICE:
        subject = "Those matches" if explanations else "The matches"
        estimate = f"{subject} will take {'up to ' * may_stop_early}about {duration}."
        logging.getLogger(__name__).warning(joined(explanations, estimate))
    return seconds


def announce_fallbacks(entrants: Iterable[Entrant]) -> None:
    """For commands whose count of matches is not known in advance."""
    if explanations := _explain_fallbacks(entrants):
        logging.getLogger(__name__).warning(explanations)


def _explain_fallbacks(entrants: Iterable[Entrant]) -> str:
    """Say why strategies run in Python: each once in a command, and the user's own first."""
    diagnostics = {
        entrant.strategy.spec: entrant.compilation.diagnostic
        for entrant in entrants
        if entrant.compilation and entrant.compilation.diagnostic
    }
    explained = work.remembered("explained fallbacks")
    specs = sorted(diagnostics.keys() - explained.keys(), key=lambda spec: (spec.startswith("axl:"), spec))
    explained.update(diagnostics)
    remaining_count = len(specs) - _MAX_EXPLAINED
    return joined(
        *(f"{spec} runs in Python, as {diagnostics[spec]}." for spec in specs[:_MAX_EXPLAINED]),
        f"So do {remaining_count} more: `aspirant strategies` with their names says why."
        * (remaining_count > 0),
    )


def _select_trials(pairs: Pairs, job: Job) -> list[tuple[Entrant, tuple[Entrant, Entrant], Conditions]]:
    """For each Agent and Player of a job, one of its own pairs: against itself if possible, at the greatest length."""
    field = pairs.field
    seated = pairs.seated[job.pairs]
    cells = pairs.cell[job.pairs]
    round_counts = np.array([0 if each.long_run else mean_rounds(each) for each in field.conditions])[cells]
    order = np.lexsort([seated[:, 0] != seated[:, 1], -round_counts])
    indices, positions = np.unique(seated[order], return_index=True)
    trials = []
    for index, pair in zip(indices.tolist(), order[positions // 2].tolist(), strict=True):
        if field.entrants[index].needs_compiler:
            entrants = field.entrants_in(cells[pair])
            conditions = field.conditions[cells[pair]]
            trials.append(
                (entrants[index], (entrants[seated[pair, 0]], entrants[seated[pair, 1]]), conditions)
            )
    return trials


def _estimate_seconds(pairs: Pairs, job: Job, seed: int, limit: float) -> float:
    """Stops at the first strategy that takes the estimate over the limit."""
    field = pairs.field
    cells = pairs.cell[job.pairs]
    seated = pairs.seated[job.pairs]
    if field.is_player[seated].any():
        check_length([field.conditions[cell] for cell in np.unique(cells)])
    lengths = np.array([0 if each.long_run else mean_rounds(each) for each in field.conditions])[cells]
    rounds_of_entrant = (
        np.bincount(seated.ravel(), np.repeat(lengths, 2), len(field.entrants)) * job.match_count
    )
    index_of_spec = {entrant.strategy.spec: index for index, entrant in enumerate(field.entrants)}
    is_python = job.path.method == IN_PYTHON
    is_table = ~(field.is_player | field.is_agent)
    total = rounds_of_entrant[is_table].sum() * _TABLE_SECONDS_PER_ROUND * is_python
    for entrant, trial, conditions in _select_trials(pairs, job):
        if total > limit:
            break
        share = rounds_of_entrant[index_of_spec[entrant.strategy.spec]] / mean_rounds(conditions)
        share /= sum(each.needs_compiler for each in trial)
        total += share * _measure_match_seconds(trial, conditions, seed, is_python, share)
    return total


def _measure_match_seconds(
    seated: tuple[Entrant, Entrant], conditions: Conditions, seed: int, is_python: bool, match_count: float
) -> float:
    """Time ever longer matches up to the real length. If that takes too long, extrapolate by a power law."""
    pairing = Pairing(*seated, conditions, seed) if is_python else None

    def measure(round_count: int, count: int = 1) -> float:
        lengths = Lengths(np.full(count, round_count), round_count, 1.0, 0.0)
        times = []
        for _ in range(2):  # a pause of the machine, or a first import, must not count
            start = time.perf_counter()
            if pairing:
                pairing.match(0, round_count)
            else:
                simulate_unverified(seated, conditions, seed, lengths)
            times.append(time.perf_counter() - start)
            if times[0] > _MAX_TIMING_SECONDS and round_count > _MIN_COUNTED_ROUNDS:
                break
        return max(min(times), 1e-9)

    full_length = mean_rounds(conditions)
    length = min(_MIN_COUNTED_ROUNDS, full_length)
    seconds = measure(length)
    while length < full_length:
        previous_length, previous_seconds = length, seconds
        length = min(4 * length, full_length)
        seconds = measure(length)
        if seconds > _MAX_TIMING_SECONDS and length < full_length:
            exponent = math.log(seconds / previous_seconds) / math.log(length / previous_length)
            return seconds * (full_length / length) ** min(max(exponent, 1), 2)
    # Compiled matches share the simulator's overhead, which matters if the estimate does.
    if not pairing and seconds * match_count > 1:
        count = int(min(max(_BATCH_TIMING_SECONDS / seconds, 1), _MAX_TIMED_MATCHES))
        return measure(length, count) / count if count > 1 else seconds
    return seconds


def _format_duration(seconds: float) -> str:
    unit, size = next((each for each in _UNITS if seconds >= 2 * each[1]), _UNITS[-1])
    return counted(max(round(seconds / size), 1), unit)
