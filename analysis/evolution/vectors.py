"""Payoffs inside a compiled run, where every type is a memory-one strategy."""

from typing import Any, NamedTuple

import numpy as np

from ...core.jit import helper
from ...strategies.spaces import vector_of
from ...tournaments.engine.solvers import memory_one_compiled  # noqa: F401  (it lets kernels call the solver)
from ...tournaments.engine.solvers.memory_one import executed, packed, shares_of
from .model import Model
from .mutation import Crowd

_FIXED = -1


class Vectors(NamedTuple):
    """How a point gives the five chances of its strategy, and the matches that it plays."""

    places: np.ndarray  # [space, chance]: which value of the point it is
    fixed: np.ndarray  # [space, chance]: for those that are none of them
    conditions: np.ndarray  # one record
    game: tuple[float, float, float, float]


class Met(NamedTuple):
    """What each side of a pair earns, and how often it cooperates."""

    payoff: float
    other_payoff: float
    cooperation: float
    other_cooperation: float


def vectors_of(model: Model) -> Vectors:
    game = model.conditions.game
    places = np.full((len(model.spaces), 5), _FIXED)
    for row, space in zip(places, model.spaces, strict=True):
        for place, each in enumerate(space.ranges):
            row[np.equal(space.vector_names, each.parameter)] = place
    fixed = np.array([vector_of(space.base, game) for space in model.spaces], float)
    return Vectors(places, fixed, packed([model.conditions]), tuple(map(float, game)))  # type: ignore[arg-type]


@helper
def _chance(vectors: Vectors, crowd: Crowd, kind: int, entry: int) -> float:
    place = vectors.places[crowd.space[kind], entry]
    return vectors.fixed[crowd.space[kind], entry] if place == _FIXED else crowd.point[kind, place]


@helper
def moves_of(vectors: Vectors, crowd: Crowd, kind: int) -> Any:
    vector = (
        _chance(vectors, crowd, kind, 0),
        _chance(vectors, crowd, kind, 1),
        _chance(vectors, crowd, kind, 2),
        _chance(vectors, crowd, kind, 3),
        _chance(vectors, crowd, kind, 4),
    )
    return executed(vector, vectors.conditions[0])


@helper
def meet(vectors: Vectors, moves: Any, other_moves: Any) -> Met:
    cc, cd, dc, dd = shares_of(moves, other_moves, vectors.conditions[0])
    R, S, T, P = vectors.game
    alike = R * cc + P * dd
    return Met(alike + S * cd + T * dc, alike + T * cd + S * dc, cc + cd, cc + dc)
