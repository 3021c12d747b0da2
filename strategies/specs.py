"""From a spec, or anything else that names a strategy, to a Strategy."""

import itertools
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from ..core import limits
from ..core.inputs import InputError, assignments, choice, closest, folded, listed, quoted, within_limit
from .agents import is_agent, strategy_of
from .families import Family, Strategy, told_apart
from .games import Game
from .register import ALIASES, BUILT_IN, built_in_family
from .replies.family import reply_to

CLASSIC = ("allc", "alld", "tft", "wsls", "grim")
MEMORY_ONE = "memory-one"
_IN_FILE = re.compile(r"\s*(.*?\.py)\s*(?::([^:]*)(?::(.*))?)?", re.DOTALL)  # its path, a name and parameters
_AXELRODS_SETS = {
    folded(name): theirs
    for name, theirs in {
        "axl:all": "all_strategies",
        "axl:fast": "short_run_time_strategies",
        "axl:first": "axelrod_first_strategies",
        "axl:basic": "basic_strategies",
        "axl:demo": "demo_strategies",
    }.items()
}


def parse_strategy(given: Any) -> Strategy:
    """A Strategy from a spec, a family, an Agent, or an axelrod Player or Player class."""
    if isinstance(given, Strategy):
        return given
    if isinstance(given, Family):
        return given()
    if is_agent(given):
        return strategy_of(given)
    if not isinstance(given, str):
        from .foreign import from_player

        return from_player(given)
    name, _, parameters = given.partition(":")
    if folded(name) == "reply":
        if not parameters.strip():
            raise InputError("Name the resident after reply:, as in reply:al:s=2.7.")
        return reply(parameters)
    if given.endswith("strategy.pickle"):
        from .pickles import load_strategy

        return load_strategy(given)
    if in_file := ".py" in given and _IN_FILE.fullmatch(given):
        from .user_files import from_file

        path, name, parameters = in_file.groups("")
        return from_file(path, name.strip(), assignments(parameters, quoted(given)))
    if folded(name) in ("axl", "axelrod"):
        from .foreign import from_axelrod

        name, _, parameters = parameters.partition(":")
        return from_axelrod(name, assignments(parameters, quoted(given)))
    return _built_in(name)(**assignments(parameters, quoted(given)))


def reply(resident: Any) -> Strategy:
    """The strategy that earns most against a resident, solved for the game, errors and length of each match.

    Args:
        resident: A finite machine or a counter such as Wakano's learners, in any form that names a strategy.
            To a learner of one continuous number, such as EWAN, the reply is only nearly the best.
    """
    return reply_to(parse_strategy(resident))


def parse_strategies(given: Any) -> list[Strategy]:
    """Strategies from one or several, in any nesting. Names such as `classic` and `axl:all` stand for their sets."""
    items = listed(given)
    within_limit(len(items), limits.STRATEGIES, "strategies", "Enter fewer")
    strategies = [each for item in items for each in _members(item)]
    within_limit(len(strategies), limits.STRATEGIES, "strategies", "Enter fewer")
    return told_apart(strategies)


def saved(strategy: Strategy) -> str:
    """What a study writes for it: its spec, or else the name of a pickle kept with the result."""
    if strategy.has_spec:
        return strategy.family.label(strategy.parameters)
    from .pickles import attached

    return attached(strategy)


def fitted(strategy: Strategy, game: Game) -> Strategy:
    """One that we chose for the standard game, with an aspiration that fits this one."""
    if not strategy.family.has_aspiration:
        return strategy
    return strategy.changed({"s": game.like(strategy.parameters["s"])})


def without_second_openings(strategies: Iterable[Strategy]) -> list[Strategy]:
    """For play that forgets its start: of the memory-one set, only those that open as they go on after CC."""
    return [
        each
        for each in strategies
        if each.group != MEMORY_ONE or each.parameters["first"] == each.parameters["cc"]
    ]


def _members(item: Any) -> list[Strategy]:
    name = folded(item) if isinstance(item, str) else None
    if name == "classic":
        return [replace(parse_strategy(spec), group=name) for spec in CLASSIC]
    if name == folded(MEMORY_ONE):
        # Both openings count, as either can be what lets a mutant in.
        family = built_in_family("m1")
        vectors = itertools.product((0, 1), repeat=len(family.parameters))
        members = (family(**dict(zip(family.parameters, vector, strict=True))) for vector in vectors)
        return [replace(each, group=MEMORY_ONE) for each in members]
    if name in _AXELRODS_SETS:
        from .library import axelrod

        return [replace(parse_strategy(kind), group=name) for kind in getattr(axelrod, _AXELRODS_SETS[name])]
    return [parse_strategy(item)]


def _built_in(name: str) -> Family:
    if folded(name) == "pavlov":
        choices = ", ".join(spec for spec in BUILT_IN if spec.startswith("pavlov"))
        raise InputError(
            f"Several strategies are called Pavlov. Choose wsls (also pavlov-nowak), {choices} or "
            "axl:APavlov2011; `aspirant pavlov` compares them."
        )
    try:
        return built_in_family(choice(name, "strategy", ALIASES))
    except InputError:
        close = closest(name, [*ALIASES, "classic"])
        mend = f"Did you mean {ALIASES.get(close, close)}? " if close else ""
        mend = "Separate names with spaces, not commas. " if "," in name else mend
        raise InputError(
            f"Unknown strategy {quoted(name)}. {mend}`aspirant strategies` lists ours; "
            "write axelrod's as axl:Gradual, and your own as mine.py:MyPlayer."
        ) from None
