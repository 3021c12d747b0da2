"""Many runs of one population, played in legs so that a long run can be stopped and continued."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...core import limits, work
from ...core.inputs import InputError, within_limit
from ...core.workers import stop_flag
from ..graphs.graph import Graph
from . import fresh_matches, on_graphs, well_mixed
from .fresh_matches import Fresh
from .model import EVERY, GOING, KEPT, STATUS, STEP, STOPPED, Model, Runs, shuffle
from .updating import RULES, STOPPING_RULES, Population, compiled_odds

PLAUSIBLE_MATRICES = 8  # on each of which the runs are repeated

# Work is counted in events of a well-mixed run, never in seconds, so that legs always end alike.
_FIRST_LEG, _LONGEST_LEG, _TASK = 2**13, 2**28, 2**22
_TASKS_WANTED = 16  # in a leg, however little work it has
_PLAYER_ROUNDS_PER_EVENT = 32
_TABLE_ROUNDS_PER_EVENT = 256
_FIRST_FRESH_LEG = 2**22  # each leg plays its own stock of matches, so short ones waste much
_SECONDS_PER_EVENT_IN_PYTHON = 1.6e-4


@dataclass(frozen=True)
class Process:
    """All that decides a run but the payoffs. `mutants[i, j]` is the chance that a mutation turns i into j."""

    population: Population
    counts: Sequence[int]
    mutation: float
    mutants: np.ndarray
    until: str
    steps: int
    runs: int
    seed: int
    graph: Graph | None = None
    death_first: bool = False
    placed: Sequence[int] = ()  # nodes that start with the last strategy

    def check_size(self, records: int) -> None:
        """For so many recorded steps of each run, besides the last."""
        cells = self.runs * (min(records, self.steps) + 1) * len(self.counts)
        within_limit(cells, limits.RECORDED_SHARES, "recorded counts", "Ask for fewer runs or records")
        if self.graph:
            within_limit(
                self.runs * self.graph.size,
                limits.NODES_IN_ALL_RUNS,
                "nodes in all runs",
                "Ask for fewer runs",
            )

    def run(self, payoffs: np.ndarray, records: int, fresh: Fresh | None = None) -> Runs:
        """Play all runs to their end. With `fresh`, the payoffs only give the range of those in a match."""
        model = self._model(payoffs)
        graph = fresh.graph if fresh else self.graph
        state = self._start(min(records, self.steps), graph)._asdict()
        cost = _cost_of_an_event(graph, fresh)
        in_python = fresh and fresh.in_python
        # A leg starts by weighing every node, so it must last long enough to be worth that.
        fewest_events = graph.size if graph and not fresh else 16
        first_leg = _FIRST_FRESH_LEG if fresh and not fresh.has_players else _FIRST_LEG

        def part(chosen: np.ndarray) -> Runs:
            return Runs(*(state[name][chosen] for name in Runs._fields))

        def absorb(_: tuple[Any, ...], runs: Runs) -> None:
            for name, rows in runs._asdict().items():
                state[name][runs.number] = rows

        for leg in itertools.count():
            if not len(going := np.flatnonzero(state["clock"][:, STATUS] == GOING)):
                break
            effort = min(first_leg * 8**leg, _LONGEST_LEG)
            events = max(effort // cost, fewest_events)
            chunks = _chunks(going, min(events, self.steps) * cost)
            seconds = len(going) * events * cost * _SECONDS_PER_EVENT_IN_PYTHON
            work.fold(
                _advance,
                ((model, self.population, part(chunk), events, fresh or graph) for chunk in chunks),
                absorb,
                state,
                count=len(chunks),
                label=f"Evolving {len(going):,} runs from step {state['clock'][going, STEP].min():,}",
                python_seconds=seconds if in_python else None,
            )
        return Runs(**state)

    def first_nodes(self, graph: Graph, runs: int) -> np.ndarray:
        """[run, node]: the strategies at the start."""
        kinds = np.arange(len(self.counts))
        free = np.delete(np.arange(graph.size), list(self.placed))
        nodes = np.full((runs, graph.size), kinds[-1], np.int16)
        nodes[:, free] = np.repeat(kinds, self.counts)[: len(free)]
        shuffle(nodes, free, self.seed)
        return nodes

    def _model(self, payoffs: np.ndarray) -> Model:
        population = self.population
        rule = RULES[population.rule]
        span = population.log_odds(payoffs.min(), payoffs.max()) if self.graph and not rule.imitates else 0
        if -math.inf < span < math.log(on_graphs.LEAST_FITNESS):
            raise InputError(
                f"On a graph, fitness may differ by a factor of {1 / on_graphs.LEAST_FITNESS:.0e} at most. "
                "Use weaker selection, or the rule fermi."
            )
        # In whole units of this size, running totals of payoffs stay exact, and a total of 0 is 0.
        unit = np.spacing(max(2 * population.size * np.abs(payoffs).max(), 1e-200))
        mutants = self.mutants.cumsum(axis=1)
        return Model(
            np.ascontiguousarray(np.round(payoffs / unit) * unit),
            self.mutation,
            mutants / mutants[:, -1:],
            population.selection,
            rule.logarithmic,
            rule.imitates,
            self.death_first,
            STOPPING_RULES.index(self.until),
            self.steps,
            self.seed,
        )

    def _start(self, records: int, graph: Graph | None) -> Runs:
        counts = np.array(self.counts, np.int32)
        clock = np.zeros((self.runs, STATUS + 1), np.int64)
        clock[:, EVERY] = math.ceil(self.steps / records) if self.until == "steps" else 1
        if self.until == "fixation" and counts.max() == self.population.size:
            clock[:, STATUS] = STOPPED
        nodes = self.first_nodes(graph, self.runs) if graph else np.zeros((self.runs, 0), np.int16)
        trace = np.zeros((self.runs, records, len(counts)), np.int32)
        return Runs(np.arange(self.runs), clock, np.tile(counts, (self.runs, 1)), trace, nodes)


def trajectories(runs: Runs) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The run, the step and the counts of every record, each run's last step included."""
    places = np.arange(runs.trace.shape[1] + 1)
    last = places == places[-1]
    kept = (places < runs.clock[:, KEPT, None]) | last
    steps = np.where(last, runs.clock[:, STEP, None], places * runs.clock[:, EVERY, None])
    counts = np.concatenate([runs.trace, runs.counts[:, None]], axis=1)
    return np.nonzero(kept)[0], steps[kept], counts[kept]


def in_step(runs: Runs) -> tuple[np.ndarray, np.ndarray]:
    """The steps and the [run, record, strategy] counts of runs that all have the same length."""
    _, steps, counts = trajectories(runs)
    return steps[: len(steps) // len(runs.number)], counts.reshape(len(runs.number), -1, counts.shape[1])


def _chunks(runs: np.ndarray, work_of_a_run: int) -> list[np.ndarray]:
    """The runs of each task."""
    at_once = max(min(_TASK // work_of_a_run, math.ceil(len(runs) / _TASKS_WANTED)), 1)
    return [runs[start : start + at_once] for start in range(0, len(runs), at_once)]


def _cost_of_an_event(graph: Graph | None, fresh: Fresh | None) -> int:
    if graph is None:
        return 1
    if fresh is None:
        return len(graph.neighbours) // graph.size
    rounds = len(graph.neighbours) // 2 * fresh.conditions.rounds()
    return graph.size + rounds // (_PLAYER_ROUNDS_PER_EVENT if fresh.has_players else _TABLE_ROUNDS_PER_EVENT)


def _advance(
    model: Model, population: Population, runs: Runs, events: int, where: Fresh | Graph | None
) -> Runs:
    runs = Runs(*(part.copy() for part in runs))  # a cluster may run a task twice
    odds = compiled_odds(population.rule)
    if isinstance(where, Fresh):
        fresh_matches.advance(model, odds, runs, events, where)
    elif where is None:
        well_mixed.advance(model, odds, runs, events, stop_flag())
    else:
        on_graphs.advance(model, odds, runs, events, stop_flag(), where.starts, where.neighbours)
    return runs
