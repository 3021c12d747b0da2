"""Runs of a well-mixed population. Steps that cannot change it are counted, not played."""

from collections.abc import Callable

import numpy as np

from ...core.jit import helper, kernel, stream, uniform
from .model import (
    AT_CAP,
    DRAWS,
    EVENTS,
    STATUS,
    STEP,
    STOPPED,
    Model,
    Runs,
    mutated,
    plain_odds,
    record,
    stops,
    wait,
)

# The rows of a table with a column for each strategy that is present.
_COUNT, _TOTAL, _WEIGHT, _CHANGING = range(4)


@kernel
def advance(model: Model, odds: Callable[..., float], runs: Runs, events: int, stop: np.ndarray) -> None:
    """Play up to so many events of each run: steps with a mutation, or between two different strategies."""
    payoffs = model.payoffs
    kinds = np.empty(len(payoffs), np.int64)
    table = np.empty((4, len(payoffs)))
    for run in range(len(runs.number)):
        clock = runs.clock[run]
        counts = runs.counts[run]
        trace = runs.trace[run]
        key = stream(model.seed, runs.number[run], 0, EVENTS)
        step = clock[STEP]
        draws = clock[DRAWS]
        size = 0
        present = 0  # strategies, which come first in `kinds` and `table`
        due = 0  # the step of the next record
        for kind in range(len(counts)):
            if counts[kind]:
                kinds[present] = kind
                table[_COUNT, present] = counts[kind]
                size += counts[kind]
                present += 1
        for place in range(present):
            table[_TOTAL, place] = _total(payoffs, kinds, table, present, place)
        # Nobody imitates itself, but a parent may replace itself.
        partners = size - 1 if model.imitates else size
        per_match = 1 / (size - 1)
        changed = True
        weight = 0.0
        changing = 0.0
        chance = 0.0
        for event in range(events):
            if event & 0xFFF == 0 and stop[0]:
                return
            if changed:  # weigh the strategies anew, for the chance that a step is an event
                best = -np.inf
                weight = 0.0
                changing = 0.0
                changed = False
                for place in range(present):
                    best = max(best, table[_TOTAL, place])
                for place in range(present):
                    own = table[_COUNT, place]
                    if not model.imitates:  # fitness is relative to the best, so it cannot overflow
                        own *= plain_odds(
                            odds(table[_TOTAL, place] * per_match, best * per_match, model.selection),
                            model.logarithmic,
                        )
                    table[_WEIGHT, place] = own
                    table[_CHANGING, place] = own * (size - table[_COUNT, place])
                    weight += own
                    changing += table[_CHANGING, place]
                chance = model.mutation + (1 - model.mutation) * changing / (weight * partners)
            draws += 6
            step += wait(chance, uniform(key, draws))
            if step > due:
                due = record(clock, trace, counts, min(step, model.steps))
            if step > model.steps:
                step = model.steps
                clock[STATUS] = AT_CAP
                break
            # Choose the columns of the strategy that gains a player and of the one that loses it.
            if uniform(key, draws + 1) * chance < model.mutation:
                loser = _pick(table, _COUNT, present, uniform(key, draws + 2) * size)
                parent = (
                    loser
                    if model.imitates
                    else _pick(table, _WEIGHT, present, uniform(key, draws + 3) * weight)
                )
                kind = mutated(model.mutants, kinds[parent], uniform(key, draws + 4))
                winner = 0
                while winner < present and kinds[winner] != kind:
                    winner += 1
                if winner == present:
                    kinds[winner] = kind
                    table[_COUNT, winner] = 0
                    present += 1
                    table[_TOTAL, winner] = _total(payoffs, kinds, table, present, winner)
            else:
                winner = _pick(table, _CHANGING, present, uniform(key, draws + 2) * changing)
                own = table[_COUNT, winner]
                table[_COUNT, winner] = 0  # for a moment, so that the loser is of another strategy
                loser = _pick(table, _COUNT, present, uniform(key, draws + 3) * (size - own))
                table[_COUNT, winner] = own
                if model.imitates:
                    against = odds(
                        table[_TOTAL, loser] * per_match, table[_TOTAL, winner] * per_match, model.selection
                    )
                    if uniform(key, draws + 4) * (1 + plain_odds(against, model.logarithmic)) >= 1:
                        continue
            gained = kinds[winner]
            lost = kinds[loser]
            changed = True
            table[_COUNT, winner] += 1
            table[_COUNT, loser] -= 1
            counts[gained] += 1
            counts[lost] -= 1
            for place in range(present):
                table[_TOTAL, place] += payoffs[kinds[place], gained] - payoffs[kinds[place], lost]
            if counts[lost] == 0:  # the last column takes its place
                present -= 1
                kinds[loser] = kinds[present]
                table[_COUNT, loser], table[_TOTAL, loser] = table[_COUNT, present], table[_TOTAL, present]
            if stops(model.until, counts[gained], counts[lost], size):
                clock[STATUS] = STOPPED
                break
        clock[STEP] = step
        clock[DRAWS] = draws


@helper
def _total(payoffs: np.ndarray, kinds: np.ndarray, table: np.ndarray, present: int, place: int) -> float:
    """What one player earns against all the others."""
    total = -payoffs[kinds[place], kinds[place]]
    for other in range(present):
        total += payoffs[kinds[place], kinds[other]] * table[_COUNT, other]
    return total


@helper
def _pick(table: np.ndarray, row: int, present: int, target: float) -> int:
    """The column in which the row's running sum passes `target`. It counts, as a branch would be mispredicted."""
    passed = 0
    total = 0.0
    for place in range(present - 1):
        total += table[row, place]
        passed += total <= target
    return passed
