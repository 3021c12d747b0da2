"""Runs in which every step plays new matches, so that luck in them enters fitness."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...core.jit import borrowing_kernel, helper, stream, uniform
from ...core.workers import stop_flag
from ...strategies.conditions import Conditions
from ..engine.field import Entrant
from ..graphs.graph import Graph
from .model import (
    AT_CAP,
    EVENTS,
    GOING,
    STATUS,
    STEP,
    STOPPED,
    Model,
    Runs,
    mutated,
    plain_odds,
    record,
    stops,
)
from .stock import Shelves, Stock

_MUTATES, _LOSER, _NEIGHBOUR, _PARENT, _MUTANT, _DRAWS_IN_A_STEP = range(6)
_FEWEST_STEPS_AHEAD = 16


@dataclass(frozen=True)
class Fresh:
    """Who plays whom, and how. A well-mixed population plays on the complete graph."""

    entrants: list[Entrant]
    entrant: np.ndarray  # of each strategy
    conditions: Conditions
    graph: Graph
    well_mixed: bool
    method: str

    @property
    def has_players(self) -> bool:
        return any(each.rule is None or each.in_python for each in self.entrants)

    @property
    def in_python(self) -> bool:
        return self.method == "python" or any(each.in_python for each in self.entrants)


class _Arena(NamedTuple):
    """What the kernel needs of `Fresh`, and its working space."""

    entrant: np.ndarray
    starts: np.ndarray
    neighbours: np.ndarray
    well_mixed: bool
    rivals: np.ndarray  # the nodes that compete to be the parent come first
    is_rival: np.ndarray
    earned: np.ndarray  # [node]
    weights: np.ndarray  # [rival]


def advance(model: Model, odds: Callable[..., float], runs: Runs, steps: int, fresh: Fresh) -> None:
    """Play up to so many steps of each run."""
    graph = fresh.graph
    arena = _Arena(
        fresh.entrant,
        graph.starts,
        graph.neighbours,
        fresh.well_mixed,
        rivals=np.zeros(graph.size, np.int64),
        is_rival=np.zeros(graph.size, bool),
        earned=np.zeros(graph.size),
        weights=np.zeros(graph.size),
    )
    stop = stop_flag()
    for run, clock in enumerate(runs.clock):
        first = int(clock[STEP])
        last = min(first + steps, model.steps)
        random = np.random.default_rng([model.seed, EVENTS, runs.number[run], first])
        stock = Stock(fresh.entrants, fresh.conditions, random, fresh.method)
        play = functools.partial(_play_steps, model, odds, runs, run, last, arena)
        while not stop[0] and play(stock.shelves):
            # A run that has lasted so long may well last as long again.
            stock.refill(steps=min(max(clock[STEP], _FEWEST_STEPS_AHEAD), last - clock[STEP]))


@borrowing_kernel
def _play_steps(
    model: Model, odds: Callable[..., float], runs: Runs, run: int, last: int, arena: _Arena, shelves: Shelves
) -> bool:
    """Up to step `last`. Returns true if a step lacks matches; the next call takes it up with the same draws."""
    clock = runs.clock[run]
    counts = runs.counts[run]
    kinds = runs.nodes[run]
    key = stream(model.seed, runs.number[run], 0, EVENTS)
    while clock[STEP] < last and clock[STATUS] == GOING:
        draws = clock[STEP] * _DRAWS_IN_A_STEP
        mutates = uniform(key, draws + _MUTATES) < model.mutation
        loser = int(uniform(key, draws + _LOSER) * len(kinds))
        rivals = _list_rivals(model, arena, loser, mutates, uniform(key, draws + _NEIGHBOUR))
        gives_birth_first = not (model.imitates or model.death_first or arena.well_mixed)
        parent = arena.rivals[0]
        if gives_birth_first or _differ(arena, rivals, kinds):  # or it does not matter which of them wins
            if not _take_matches(arena, rivals, kinds, shelves):
                return True
            parent = _by_fitness(model, odds, arena, rivals, uniform(key, draws + _PARENT))
        if gives_birth_first:
            loser = int(_any_neighbour(arena, parent, uniform(key, draws + _NEIGHBOUR)))
        gained = np.int64(kinds[parent])
        if mutates:
            gained = mutated(model.mutants, gained, uniform(key, draws + _MUTANT))

        clock[STEP] += 1
        record(clock, runs.trace[run], counts, clock[STEP])
        lost = kinds[loser]
        kinds[loser] = gained
        counts[gained] += 1
        counts[lost] -= 1
        if stops(model.until, counts[gained], counts[lost], len(kinds)):
            clock[STATUS] = STOPPED
        elif clock[STEP] == model.steps:
            clock[STATUS] = AT_CAP
    return False


@helper
def _list_rivals(model: Model, arena: _Arena, loser: int, mutates: bool, draw: float) -> int:
    """Returns how many there are."""
    if model.imitates:
        arena.rivals[0] = loser
        arena.rivals[1] = _any_neighbour(arena, loser, draw)
        return 1 if mutates else 2
    if model.death_first:
        for place in range(_degree(arena, loser)):
            arena.rivals[place] = arena.neighbours[arena.starts[loser] + place]
        return int(_degree(arena, loser))
    for node in range(len(arena.rivals)):
        arena.rivals[node] = node
    return len(arena.rivals)


@helper
def _degree(arena: _Arena, node: int) -> np.int64:
    return np.int64(arena.starts[node + 1]) - np.int64(arena.starts[node])


@helper
def _any_neighbour(arena: _Arena, node: int, draw: float) -> np.int64:
    return np.int64(arena.neighbours[arena.starts[node] + int(draw * _degree(arena, node))])


@helper
def _differ(arena: _Arena, rivals: int, kinds: np.ndarray) -> bool:
    unlike = 0
    for place in range(1, rivals):
        unlike += kinds[arena.rivals[place]] != kinds[arena.rivals[0]]
    return unlike > 0


@helper
def _take_matches(arena: _Arena, rivals: int, kinds: np.ndarray, shelves: Shelves) -> bool:
    """One for each edge of a rival, into `earned`. If there are too few, `wanted` says how many it would take."""
    for place in range(rivals):
        arena.is_rival[arena.rivals[place]] = True
        arena.earned[arena.rivals[place]] = 0
    has_enough = _along_edges(arena, rivals, kinds, shelves, False)
    if has_enough:
        _along_edges(arena, rivals, kinds, shelves, True)
    for place in range(rivals):
        arena.is_rival[arena.rivals[place]] = False
    return has_enough


@helper
def _along_edges(arena: _Arena, rivals: int, kinds: np.ndarray, shelves: Shelves, takes: bool) -> bool:
    """Take the rivals' matches, or only count them and say whether the shelves have so many."""
    has_enough = True
    for place in range(rivals):
        node = arena.rivals[place]
        own = arena.entrant[kinds[node]]
        for edge in range(arena.starts[node], arena.starts[node + 1]):
            neighbour = arena.neighbours[edge]
            if arena.is_rival[neighbour] and neighbour < node:
                continue  # two rivals play one match
            other = arena.entrant[kinds[neighbour]]
            pair = min(own, other), max(own, other)
            if takes:
                seat = int(own > other)
                arena.earned[node] += shelves.payoffs[shelves.next[pair], seat]
                arena.earned[neighbour] += shelves.payoffs[shelves.next[pair], 1 - seat]
                shelves.next[pair] += 1
                shelves.wanted[pair] = 0
            else:
                shelves.wanted[pair] += 1
                has_enough &= shelves.wanted[pair] <= shelves.end[pair] - shelves.next[pair]
    return has_enough


@helper
def _by_fitness(model: Model, odds: Callable[..., float], arena: _Arena, rivals: int, draw: float) -> int:
    best = -np.inf
    for place in range(rivals):
        node = arena.rivals[place]
        arena.earned[node] /= _degree(arena, node)
        best = max(best, arena.earned[node])
    total = 0.0
    for place in range(rivals):
        total += plain_odds(odds(arena.earned[arena.rivals[place]], best, model.selection), model.logarithmic)
        arena.weights[place] = total
    chosen = 0
    while chosen < rivals - 1 and arena.weights[chosen] <= draw * total:
        chosen += 1
    return arena.rivals[chosen]
