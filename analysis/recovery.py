"""How long two finite machines take, without further errors, to be back at mutual cooperation."""

import math

import numpy as np

from ..strategies.chances import machine_steps
from ..strategies.rules import ROUNDS, Machine, Round
from ..tournaments.engine.pairs import OTHER_SIDE


def rounds_to_recover(machine: Machine) -> float:
    """Mean rounds after one of two cooperating clones has slipped, until both are as they were."""
    content = _content(machine)
    return _mean_rounds(
        (machine, machine), (_after(machine, content, "CDC"), _after(machine, content, "CCD"))
    )


def rounds_to_learn(machine: Machine, teacher: Machine | None = None) -> float:
    """Mean rounds from the machine's least cooperative state (Kraines' k = 0), with a teacher or a clone."""
    wary = int(np.argmin(machine.cooperation))
    return _mean_rounds((machine, teacher or machine), (wary, teacher.start if teacher else wary))


def _after(machine: Machine, state: int, moves: str) -> int:
    [(following, _)] = machine.transitions[state][ROUNDS.index(Round(*moves))]
    return following


def _content(machine: Machine) -> int:
    """The state after long mutual cooperation."""
    state = machine.start
    for _ in machine.cooperation:
        state = _after(machine, state, "CCC")
    return state


def _mean_rounds(pair: tuple[Machine, Machine], start: tuple[int, int]) -> float:
    """The mean time for the joint chain to make both content; infinite if it may never."""
    first, second = (machine_steps(machine, 0, 0) for machine in pair)
    chain = np.sum(list(map(np.kron, first, second[OTHER_SIDE], strict=True)), axis=0)
    origin, goal = (one * second.shape[-1] + other for one, other in (start, map(_content, pair)))
    chain[goal] = 0
    leads_to = np.linalg.matrix_power((chain > 0) | np.eye(len(chain), dtype=bool), len(chain))
    visited = np.flatnonzero(leads_to[origin])
    if not leads_to[visited, goal].all():
        return math.inf
    means = np.linalg.solve(np.eye(len(visited)) - chain[np.ix_(visited, visited)], visited != goal)
    return float(means[visited == origin][0])
