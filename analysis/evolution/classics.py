"""Which classic strategy another is nearest to: by its chances of C after CC, CD, DC and DD."""

import contextlib
from typing import Any

import numpy as np

from ...core.inputs import InputError
from ...strategies.conditions import Conditions
from ...strategies.families import Strategy
from ...strategies.games import Game
from ...strategies.spaces import vector_of
from ...strategies.specs import CLASSIC, parse_strategy
from ...tournaments.engine.compilation import compile_entrant
from ...tournaments.engine.field import Entrant
from ...tournaments.engine.paths import path_of

NO_CLASSIC = "none"
MAX_CLASSIC_DISTANCE = 0.5  # half the distance between two pure strategies that differ after one outcome

_PROBING_NOISE = 0.05
_PROBING_ROUNDS = 500
_PROBING_MATCHES_OF_A_PLAYER = 4


def nearest_classics(vectors: np.ndarray, game: Game) -> dict[str, np.ndarray]:
    """The columns `nearest` and `distance`, which is Euclid's, for [strategy, outcome] chances that may be NaN.

    `nearest` is NO_CLASSIC if `distance` exceeds MAX_CLASSIC_DISTANCE.
    """
    known: dict[str, Any] = {}
    for name in (*CLASSIC, "gtft"):
        with contextlib.suppress(InputError):  # not every game has a generous TFT
            known[name] = vector_of(parse_strategy(name), game)
    distances = np.linalg.norm(vectors[:, None, :4] - np.array(list(known.values()))[:, :4], axis=2)
    names = np.array(list(known), object)[distances.argmin(axis=1)]
    names[distances.min(axis=1) > MAX_CLASSIC_DISTANCE] = NO_CLASSIC
    return {"nearest": np.where(np.isnan(vectors[:, 0]), "", names), "distance": distances.min(axis=1)}


def apparent_vector(strategy: Strategy, conditions: Conditions) -> list[float]:
    """Its own chances if it is memory-one, and otherwise how often it intends C after each outcome.

    That is counted in matches against itself and the five classics, with enough errors for every outcome to occur.
    """
    game = conditions.game
    if vector := vector_of(strategy, game):
        return vector[:4]
    probing = Conditions(game, _PROBING_NOISE, _PROBING_ROUNDS)
    entrants = [
        Entrant(each, each.rule_under(conditions)) for each in (strategy, *map(parse_strategy, CLASSIC))
    ]
    if entrants[0].rule:
        entrants[0] = compile_entrant(entrants[0], probing)
    pairs = np.array([(0, place) for place in range(len(entrants))])
    path = path_of(entrants)
    matches = range(max(path.block, _PROBING_MATCHES_OF_A_PLAYER))
    outcomes = path.play(entrants, pairs, probing, 0, matches, watched=np.arange(_PROBING_ROUNDS)).outcomes
    before = outcomes[:, :-1].ravel()
    cooperated = outcomes[:, 1:].ravel() < 2
    executed = np.bincount(before, cooperated, 4) / np.maximum(np.bincount(before, minlength=4), 1)
    return np.clip((executed - _PROBING_NOISE) / (1 - 2 * _PROBING_NOISE), 0, 1).tolist()
