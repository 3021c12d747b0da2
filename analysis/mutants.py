"""The mutants that a resident is tested against."""

import contextlib
from dataclasses import replace
from typing import Any

from ..core.axes import PARAMETER
from ..core.inputs import InputError, tidy
from ..strategies.families import Strategy
from ..strategies.register import BUILT_IN
from ..strategies.rules import Machine
from ..strategies.specs import fitted, parse_strategies
from ..tournaments.engine.field import Field
from ..tournaments.sources import Played

_STEPS_TO_NEIGHBOURS = (-0.1, -0.05, 0.05, 0.1)  # of s, in the standard game


def mutants_of(alone: Played, against: Any) -> list[Strategy]:
    """For the resident that plays `alone`. A set does not count it among its mutants; one named singly does."""
    resident = alone.strategies[0]
    varied = {axis.quantity for axis in alone.axes if axis.owner == PARAMETER}
    if against is None:
        mutants = _built_ins(alone) + ([] if "s" in varied else _neighbours(resident, alone))
    else:
        mutants = parse_strategies(against)
    if not varied:
        mutants = _without_itself(resident, mutants, alone)
    return list(dict.fromkeys(mutants))


def _built_ins(alone: Played) -> list[Strategy]:
    families = [family for name, family in BUILT_IN.items() if name != "m1"]
    strategies = [replace(fitted(family(), alone.play.game), group="built-in") for family in families]
    return [each for each in strategies if _can_play(each, alone)]


def _can_play(built_in: Strategy, alone: Played) -> bool:
    games = (
        dict.fromkeys(each.game for each in alone.conditions)
        if built_in.family.reads_game
        else [alone.play.game]
    )
    try:
        rules = [built_in.rule(game) for game in games]
    except InputError:  # generous TFT is not defined in every game
        return False
    return isinstance(rules[0], Machine) or not any(each.long_run for each in alone.conditions)


def _neighbours(resident: Strategy, alone: Played) -> list[Strategy]:
    s = resident.parameters.get("s")
    game = alone.play.game
    if not isinstance(s, int | float) or isinstance(s, bool):
        return []
    is_whole = resident.family.parameters["s"].kind == "int"
    scale = game.scale_step(1) if resident.family.has_aspiration else 1
    neighbours = []
    for step in (-1, 1) if is_whole else _STEPS_TO_NEIGHBOURS:
        with contextlib.suppress(InputError):  # it may lie beyond what the parameter can take
            neighbour = resident.changed({"s": tidy(s + step * scale)})
            neighbour.rule(game)
            neighbours.append(neighbour)
    return neighbours


def _without_itself(resident: Strategy, mutants: list[Strategy], alone: Played) -> list[Strategy]:
    field = Field.of([resident, *mutants], alone.conditions)
    is_itself = (field.entrant[:, 1:] == field.entrant[:, :1]).all(axis=0)
    if all(each.long_run and each.noise for each in alone.conditions):  # the opening is forgotten
        vectors = [
            rule.vector[:4] if isinstance(rule, Machine) and rule.is_memory_one else None
            for rule in field.rules
        ]
        own, *others = (vectors[entrant] for entrant in field.entrant[0])
        is_itself |= [own is not None and each == own for each in others]
    return [each for each, itself in zip(mutants, is_itself, strict=True) if not (itself and each.group)]
