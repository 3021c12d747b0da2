"""How the engine would play each of some strategies, and why."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...core.wording import counted
from ...strategies.conditions import Conditions
from ...strategies.families import Strategy
from ...strategies.games import GAMES
from ...strategies.replies.plans import Plan
from ...strategies.rules import Learner, Machine
from .compilation import compile_field, create_random_opponent
from .field import Entrant, Field
from .paths import path_of

SOLVED, COMPILED, PYTHON = "solved", "compiled", "python"
CONDITIONS = Conditions(GAMES["standard"], noise=0.05, turns=200)
_TRIAL_MATCHES = 8


class Ability(NamedTuple):
    runs: str
    why: str


def abilities(strategies: Sequence[Strategy]) -> list[Ability]:
    """Raises InputError for a strategy of the user's that raises against a random opponent."""
    field = Field.of(strategies, [CONDITIONS])
    compile_field(field, np.array([0]), field.entrant)
    entrants = field.entrants_in(0)
    for entrant in entrants:
        if entrant.needs_compiler and not entrant.strategy.spec.startswith("axl:"):
            seated = create_random_opponent(), entrant
            match_count = 1 if entrant.in_python else _TRIAL_MATCHES
            path_of(seated).play(seated, np.array([[0, 1]]), CONDITIONS, 0, range(match_count))
    return [_ability(entrants[index]) for index in field.entrant[0]]


def _ability(entrant: Entrant) -> Ability:
    if isinstance(entrant.rule, Machine):
        return Ability(SOLVED, f"it is a finite machine of {counted(len(entrant.rule.cooperation), 'state')}")
    if isinstance(entrant.rule, Learner):
        return Ability(COMPILED, "it is a learner of one number")
    if isinstance(entrant.rule, Plan):
        return Ability(COMPILED, "it is a best reply, which counts the rounds")
    assert entrant.compilation
    if entrant.in_python:
        return Ability(PYTHON, str(entrant.compilation.diagnostic))
    return Ability(
        COMPILED, "it is an Agent" if entrant.rule else "it is a Player that uses only what compiles"
    )
