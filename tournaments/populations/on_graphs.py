"""Runs of a population on a graph. Steps that cannot change it are counted, not played.

A player's payoff is its mean against its neighbours. Each step starts by drawing a node: a parent by fitness
under birth-death, and otherwise any player, which dies or imitates. Two trees of partial sums hold each
node's weight in that draw, and the part of that weight which can lead to a change.
"""

from collections.abc import Callable

import numpy as np

from ...core.jit import helper, index, kernel, stream, uniform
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

_WEIGHT, _CHANGING = range(2)  # the trees
_TOTAL, _UNLIKE, _PAYOFF, _FITNESS = range(4)  # what is kept for each node

# The least fitness, relative to the greatest. Players without any fitness then have equal odds.
LEAST_FITNESS = 1e-290


@kernel
def advance(
    model: Model,
    odds: Callable[..., float],
    runs: Runs,
    events: int,
    stop: np.ndarray,
    starts: np.ndarray,
    neighbours: np.ndarray,
) -> None:
    """Play up to so many events of each run: steps with a mutation, or next to a different strategy."""
    payoffs = model.payoffs
    size = len(starts) - 1
    best = payoffs.max()
    trees = np.zeros((2 * size, 2))
    held = np.empty((size, 4))
    for run in range(len(runs.number)):
        clock = runs.clock[run]
        counts = runs.counts[run]
        trace = runs.trace[run]
        kinds = runs.nodes[run]
        key = stream(model.seed, runs.number[run], 0, EVENTS)
        step = clock[STEP]
        draws = clock[DRAWS]
        due = 0
        for node in range(size):
            total = 0.0
            unlike = 0
            for edge in range(starts[node], starts[node + 1]):
                total += payoffs[kinds[node], kinds[neighbours[edge]]]
                unlike += kinds[node] != kinds[neighbours[edge]]
            held[node, _TOTAL] = total
            held[node, _UNLIKE] = unlike
            _weigh(model, odds, best, starts, held, trees, node)
        for place in range(size - 1, 0, -1):
            _add_up(trees, place)
        for event in range(events):
            if event & 0xFF == 0 and stop[0]:
                return
            chance = model.mutation + (1 - model.mutation) * trees[1, _CHANGING] / trees[1, _WEIGHT]
            draws += 6
            step += wait(chance, uniform(key, draws))
            if step > due:
                due = record(clock, trace, counts, min(step, model.steps))
            if step > model.steps:
                step = model.steps
                clock[STATUS] = AT_CAP
                break
            mutates = uniform(key, draws + 1) * chance < model.mutation
            node = _descend(trees, _WEIGHT if mutates else _CHANGING, uniform(key, draws + 2))
            first = np.int64(starts[node])
            last = np.int64(starts[node + 1])
            draw = uniform(key, draws + 3)
            if model.death_first:
                parent = _by_fitness(neighbours, first, last, held, draw)
                loser = node
            elif mutates:
                parent = node
                loser = node if model.imitates else np.int64(neighbours[first + int(draw * (last - first))])
            else:
                other = _unlike(neighbours, first, kinds, kinds[node], int(draw * held[node, _UNLIKE]))
                parent, loser = (other, node) if model.imitates else (node, other)
                if model.imitates:
                    against = odds(held[loser, _PAYOFF], held[parent, _PAYOFF], model.selection)
                    if uniform(key, draws + 4) * (1 + plain_odds(against, model.logarithmic)) >= 1:
                        continue
            gained = np.int64(kinds[parent])
            lost = np.int64(kinds[loser])
            if mutates:
                gained = mutated(model.mutants, gained, uniform(key, draws + 4))
            if gained == lost:
                continue
            # Bring the loser and its neighbours up to date.
            kinds[loser] = gained
            held[loser, _TOTAL] = 0
            held[loser, _UNLIKE] = 0
            for edge in range(starts[loser], starts[loser + 1]):
                other = np.int64(neighbours[edge])
                kind = kinds[other]
                held[loser, _TOTAL] += payoffs[gained, kind]
                held[loser, _UNLIKE] += kind != gained
                held[other, _TOTAL] += payoffs[kind, gained] - payoffs[kind, lost]
                held[other, _UNLIKE] += np.int64(kind == lost) - np.int64(kind == gained)
                _weigh(model, odds, best, starts, held, trees, other)
                _climb(trees, other)
            _weigh(model, odds, best, starts, held, trees, loser)
            _climb(trees, loser)
            counts[gained] += 1
            counts[lost] -= 1
            if stops(model.until, counts[gained], counts[lost], size):
                clock[STATUS] = STOPPED
                break
        clock[STEP] = step
        clock[DRAWS] = draws


@helper
def _weigh(
    model: Model,
    odds: Callable[..., float],
    best: float,
    starts: np.ndarray,
    held: np.ndarray,
    trees: np.ndarray,
    node: int,
) -> None:
    """Bring a node's payoff, fitness and leaves up to date."""
    degree = starts[node + 1] - starts[node]
    held[node, _PAYOFF] = held[node, _TOTAL] / degree
    weight = 1.0
    changing = held[node, _UNLIKE] / degree
    if not model.imitates:
        fitness = plain_odds(odds(held[node, _PAYOFF], best, model.selection), model.logarithmic)
        held[node, _FITNESS] = fitness = max(fitness, LEAST_FITNESS)
        if model.death_first:
            changing = np.ceil(changing)  # any unlike neighbour may win the place
        else:
            weight = fitness
            changing *= fitness
    trees[len(held) + node, _WEIGHT] = weight
    trees[len(held) + node, _CHANGING] = changing


@helper
def _add_up(trees: np.ndarray, place: int) -> None:
    for tree in range(2):
        trees[index(place), tree] = trees[index(2 * place), tree] + trees[index(2 * place + 1), tree]


@helper
def _climb(trees: np.ndarray, node: int) -> None:
    place = (len(trees) // 2 + node) >> 1
    while place:
        _add_up(trees, place)
        place >>= 1


@helper
def _descend(trees: np.ndarray, tree: int, draw: float) -> int:
    place = 1
    target = draw * trees[1, tree]
    while place < len(trees) // 2:
        left = trees[index(2 * place), tree]
        # Rounding must not lead to a leaf without weight.
        right = (target >= left) & (trees[index(2 * place + 1), tree] > 0)
        place = 2 * place + right
        target -= left if right else 0.0
    return place - len(trees) // 2


@helper
def _by_fitness(neighbours: np.ndarray, first: int, last: int, held: np.ndarray, draw: float) -> np.int64:
    total = 0.0
    for edge in range(first, last):
        total += held[neighbours[edge], _FITNESS]
    target = draw * total
    chosen = first
    total = 0.0
    for edge in range(first, last - 1):
        total += held[neighbours[edge], _FITNESS]
        chosen += total <= target
    return np.int64(neighbours[chosen])


@helper
def _unlike(neighbours: np.ndarray, edge: int, kinds: np.ndarray, kind: int, skipped: int) -> np.int64:
    """The first neighbour of another strategy, after so many of them."""
    while skipped or kinds[neighbours[edge]] == kind:
        skipped -= 1 if kinds[neighbours[edge]] != kind else 0
        edge += 1
    return np.int64(neighbours[edge])
