"""Carrying out the runs of all cells, a leg at a time, so that they can be shared out and resumed."""

import contextvars
import copy
import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...core import work
from ...core.wording import counted
from . import rare, replicator
from .costs import seconds_per_mutant
from .model import Model
from .mutation import Crowd, luck_of
from .tally import Run, no_stays, no_windows

_SECONDS_IN_A_LEG = 1
_MOST_LEGS = 40  # each leaves a checkpoint
_SHORTEST_LEG_OF_A_CROWD = 200  # mutants, as a leg begins by playing all the pairs again


def carry_out(models: Sequence[Model], runs: int, edges: np.ndarray) -> list[Run]:
    """The runs of each model, from their starts to the last of the `edges`."""
    mutants = int(edges[-1])
    places = list(itertools.product(range(len(models)), range(runs)))
    windows = len(edges) - 1
    blank = _started(models[0], 0, windows).arrays()
    state = {name: np.zeros((len(models), runs, *each.shape), each.dtype) for name, each in blank.items()}

    def keep(place: tuple[int, int], run: Run) -> None:
        for name, array in run.arrays().items():
            state[name][place] = array

    def absorb(task: tuple[Any, ...], run: Run) -> None:
        place, *_ = task
        keep(place, run)

    for cell, number in places:
        keep((cell, number), _started(models[cell], number, windows))
    seconds = (
        runs
        * mutants
        * sum(seconds_per_mutant(model, model.precision.method == "python") for model in models)
    )
    legs = [_legs(model, mutants) for model in models]
    in_python = not all(model.is_compiled for model in models)
    for leg in range(max(legs)):
        going = [(cell, number) for cell, number in places if leg < legs[cell]]
        stretches = [range(mutants * leg // count, mutants * (leg + 1) // count) for count in legs]
        work.fold(
            _advance,
            ((place, models[place[0]], Run.of(state, place), edges, stretches[place[0]]) for place in going),
            absorb,
            state,
            count=len(going),
            label=f"Evolving {counted(len(places), 'run')} of {mutants:,} mutants, leg {leg + 1} of {max(legs)}",
            python_seconds=seconds if in_python else None,
            later=runs * sum(max(count - leg - 1, 0) for count in legs),
        )
    return [Run.of(state, cell) for cell in range(len(models))]


def numbers_in_a_run(model: Model, windows: int) -> int:
    return sum(array.size for array in _started(model, 0, windows).arrays().values())


def _legs(model: Model, mutants: int) -> int:
    wanted = math.ceil(seconds_per_mutant(model) * mutants / _SECONDS_IN_A_LEG)
    shortest = 1 if model.population or model.is_compiled else _SHORTEST_LEG_OF_A_CROWD
    return min(wanted, _MOST_LEGS, math.ceil(mutants / shortest))


def _started(model: Model, number: int, windows: int) -> Run:
    room = 2 if model.population else replicator.MOST_TYPES
    start = model.start_of(number)
    crowd = Crowd(
        count=np.ones(1, np.int64),
        space=np.zeros(room, np.int64),
        point=np.zeros((room, model.width)),
        share=np.zeros(room),
        cooperation=np.zeros(room),
        payoff=np.zeros(room),
    )
    crowd.space[0] = start.space
    crowd.point[0, : len(start.point)] = start.point
    crowd.share[0] = 1
    return Run(crowd, no_windows(windows, len(model.spaces), model.width), no_stays(model.width))


def _advance(place: tuple[int, int], model: Model, before: Run, edges: np.ndarray, mutants: range) -> Run:
    run = copy.deepcopy(before)  # a cluster may run a task twice
    process = rare if model.population else replicator
    _, number = place

    def advance() -> None:
        with work.session(workers=1, progress=False):
            process.advance(model, luck_of(model.precision.seed, number), run, edges, mutants)

    # A session of its own, so that the Players that it compiles are forgotten with it.
    contextvars.Context().run(advance)
    return run
