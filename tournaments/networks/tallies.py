"""Playing many runs, and keeping only sums over a few groups of them.

Run r belongs to group r mod G. The groups are independent, so the differences between them give every
statistic its interval, and memory does not grow with the number of runs.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ...core.work import State, fold
from ...core.workers import stop_flag
from .model import Model
from .topologies import Topology

D, C = range(2)  # moves, as the kernel counts them
QUANTITIES = ("chance", "individual", "normative")  # of which the final states are summed

GROUPS = 50
BINS = 600
FRAME_SIDE = 50  # a larger lattice is shown by a corner
MOST_NEIGHBOURS = 1_000  # more cooperating neighbours than this are counted together

# Work is counted in looks at a neighbour, which take about half a nanosecond each.
_LEAST_TASK_WORK = 2e7
_MOST_TASK_WORK = 4e8
_ROUND_WORK = 100  # of a round, however small the graph
_TASKS_WANTED = 64
_TASK_LINKS = 2**20  # bounds a task's memory where runs are short

Setup = tuple[Model, Topology]
Keep = Callable[[State], State]


@dataclass(frozen=True)
class Plan:
    """`largest_degree` is that of all topologies, so that their tallies have one shape.

    `keep` picks, in the worker, what is wanted of the sums. Without it they include the final states.
    """

    runs: int
    seed: int
    largest_degree: int
    groups: int = GROUPS
    keep: Keep | None = None


def tally(setups: Sequence[Setup], plan: Plan, label: str) -> State:
    """Sums as arrays of [setup, group, ...]. Setups may differ in length only if the plan keeps nothing by round.

    `agents` counts the agents of all runs. `cooperators` is by round, and `responses` by
    [cooperating neighbours, own move, next move]. The final states are the fields of `kernel.Ends`.
    `frames` holds the snapshots of run 0, and has no groups.
    """
    groups = min(plan.groups, plan.runs)
    state = State()
    model, topology = max(setups, key=_work_of_a_run)
    most = _runs_in_a_task(model, topology, plan.runs * len(setups))
    tasks_of_a_setup = math.ceil(plan.runs / most)
    step = math.ceil(plan.runs / tasks_of_a_setup)
    together = max(most // plan.runs, 1)  # setups in a task
    places = range(0, len(setups), together)
    firsts = range(0, plan.runs, step)
    tasks = (
        (place, setups[place : place + together], plan, first, min(step, plan.runs - first))
        for place in places
        for first in firsts
    )

    def absorb(task: tuple, parts: list[State]) -> None:
        first_place, _, _, first, _ = task
        for place, sums in enumerate(parts, first_place):
            for name, rows in sums.items():
                count = len(rows) if name == "frames" else groups
                if name not in state:
                    state[name] = np.zeros((len(setups), count, *rows.shape[1:]))
                state[name][place, np.arange(first, first + len(rows)) % count] += rows

    fold(_play_each, tasks, absorb, state, count=len(places) * len(firsts), label=label)
    return state


def totals(model: Model, topology: Topology, runs: int, seed: int) -> State:
    """The `agents`, `cooperators` and `responses` of all runs as one group, played here: for use in a task."""
    parts = _play_here(model, topology, runs, seed, groups=1)
    return {name: np.sum([part[name] for part in parts], axis=0) for name in parts[0]}


def each_run(model: Model, topology: Topology, runs: int, seed: int) -> State:
    """The same, with each run as a group of its own."""
    parts = _play_here(model, topology, runs, seed, groups=runs)
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def all_counts(sums: State) -> State:
    """For a plan that keeps all but the final states."""
    return sums


def frame_rounds(turns: int) -> np.ndarray:
    """The rounds of the snapshots, closer together early on, when most changes."""
    return np.unique(np.ceil(np.array([0, 0.09, 0.38, 1]) * turns).clip(1)).astype(np.int64)


def final_ranges(model: Model, largest_degree: int) -> np.ndarray:
    """The least and the most that the final P(C), individual drive and normative drive can be."""
    added = np.array(model.terms.added(np.array([0, 0, 1, 1]), np.array([0, 1, 0, 1]), largest_degree))
    added *= np.sum(model.terms.keep ** np.arange(model.turns))
    low = added.min(axis=1)
    high = added.max(axis=1)
    margin = 0.5 * (high - low <= 1e-9 * abs(high))  # a constant still needs a bin
    return np.array([(0, 1), *zip(low - margin, high + margin, strict=True)], float)


def _work_of_a_run(setup: Setup) -> int:
    model, topology = setup
    return (len(topology.graph.neighbours) + _ROUND_WORK) * model.turns


def _runs_in_a_task(model: Model, topology: Topology, all_runs: int) -> int:
    links = len(topology.graph.neighbours)
    run_work = _work_of_a_run((model, topology))
    work = np.clip(run_work * all_runs / _TASKS_WANTED, _LEAST_TASK_WORK, _MOST_TASK_WORK)
    return max(min(int(work / run_work), _TASK_LINKS // links), 1)


def _play_here(model: Model, topology: Topology, runs: int, seed: int, groups: int) -> list[State]:
    plan = Plan(runs, seed, topology.largest_degree, groups, keep=all_counts)
    step = max(_TASK_LINKS // len(topology.graph.neighbours), 1)
    return [_play((model, topology), plan, first, min(step, runs - first)) for first in range(0, runs, step)]


def _play_each(_: int, setups: Sequence[Setup], plan: Plan, first: int, runs: int) -> list[State]:
    return [_play(setup, plan, first, runs) for setup in setups]


def _play(setup: Setup, plan: Plan, first: int, runs: int) -> State:
    from . import kernel

    model, topology = setup
    rows = min(plan.groups, runs)
    graph = topology.graph
    terms = model.terms
    height, width = graph.shape or (0, 0)
    shown = plan.keep is None and first == 0
    rounds = frame_rounds(model.turns) if shown else np.zeros(0, np.int64)
    watched_rows = np.arange(min(height, FRAME_SIDE))[:, None]
    watched = (width * watched_rows + np.arange(min(width, FRAME_SIDE))).ravel()
    counts = kernel.Counts(
        cooperators=np.zeros((rows, model.turns), np.int64),
        responses=np.zeros((rows, 4 * (min(plan.largest_degree, MOST_NEIGHBOURS) + 1)), np.int64),
        individual=np.zeros((runs, graph.size)),
        normative=np.zeros((runs, graph.size)),
        frame_moves=np.zeros((len(rounds), FRAME_SIDE**2)),
        frame_drives=np.zeros((len(rounds), FRAME_SIDE**2)),
    )
    network = graph.starts, topology.neighbours(plan.seed, first, runs), width, topology.reshuffled
    kernel.play(terms, *network, plan.seed, topology.stream, first, rounds, watched, counts, stop_flag())
    runs_in_row = (runs - 1 - np.arange(rows)) // rows + 1
    sums = {
        "agents": runs_in_row * graph.size,
        "cooperators": counts.cooperators,
        "responses": counts.responses.reshape(rows, -1, 2, 2),
    }
    if plan.keep:
        return plan.keep(sums)
    ends = kernel.Ends(
        totals=np.zeros((rows, len(QUANTITIES))),
        squares=np.zeros((rows, len(QUANTITIES))),
        histograms=np.zeros((rows, len(QUANTITIES), BINS)),
        norm_led=np.zeros(rows),
    )
    start = terms.start * terms.keep**model.turns
    kernel.tally_ends(counts, start, terms.gain, final_ranges(model, plan.largest_degree), ends)
    sums |= ends._asdict()
    if shown:
        sums["frames"] = np.stack([counts.frame_moves, counts.frame_drives])
    return sums
