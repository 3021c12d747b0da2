"""What `vary` can name besides options: a strategy's parameters and the game's payoffs."""

import functools
import logging
from collections.abc import Sequence
from dataclasses import replace

from ..core import limits
from ..core.axes import GAME, PARAMETER, Axis
from ..core.inputs import InputError, written
from ..core.kinds import Number
from ..core.options import Options
from ..core.varying import Quantity, Request, options_that_vary, varied_axes
from ..strategies.families import Strategy
from ..strategies.games import DONATION, Game

_PAYOFF = Number(-limits.MAGNITUDE, limits.MAGNITUDE)
_ALWAYS_COLUMNS = {"noise", "turns", "prob_end", "game", "selection"}


def axes_asked(
    vary: Sequence[Request] | None, subject: Strategy | None, game: Game | None, *groups: Options | None
) -> list[Axis]:
    """The axes that `vary` names, among the subject's parameters, the game's payoffs and the options in `groups`."""
    if not vary:
        return []
    parameters = _parameters(subject) if subject else {}
    letters = {
        letter: Quantity(letter, GAME, functools.partial(_PAYOFF.read, name=letter))
        for letter in (*Game._fields, *DONATION)
        if game
    }
    quantities = parameters | {f"game.{letter}": each for letter, each in letters.items()}
    for name, each in (options_that_vary(*groups) | letters).items():
        quantities.setdefault(name, each)
    axes = varied_axes([_as_meant(request, vary, parameters) for request in vary], quantities)
    if game:
        _check_game(game, [axis.quantity for axis in axes if axis.owner == GAME])
    return [_named_apart(axis, axes) for axis in axes]


def _parameters(subject: Strategy) -> dict[str, Quantity]:
    family = subject.family
    return {
        name: Quantity(name, PARAMETER, functools.partial(family.swept, name)) for name in family.parameters
    }


def _as_meant(request: Request, vary: Sequence[Request], parameters: dict[str, Quantity]) -> Request:
    """Names have any letter case, so S is a learner's s, unless it stands beside that s or another payoff."""
    lowered = request.name.lower()
    if request.name not in Game._fields or request.name in parameters or lowered not in parameters:
        return request
    if any(
        other.name.removeprefix("game.") in (lowered, *Game._fields) for other in vary if other is not request
    ):
        return request._replace(name=f"game.{request.name}")
    logging.getLogger(__name__).warning(
        f"{request.name} is read as the strategy's {lowered}. For the game's payoff, write game.{request.name}."
    )
    return request._replace(name=lowered)


def _check_game(game: Game, letters: list[str]) -> None:
    of_donation = [letter for letter in letters if letter in DONATION]
    if of_donation and not game.is_donation:
        raise InputError(f"Only a donation game has a {of_donation[0]}. Add --game donation.")
    if of_donation and of_donation != letters:
        raise InputError(
            f"{of_donation[0]} sets two payoffs of a donation game, so it goes with no single payoff."
        )


def _named_apart(axis: Axis, axes: list[Axis]) -> Axis:
    """A parameter may have the name of another column."""
    others = [other for other in axes if other is not axis and other.name == axis.name]
    if axis.owner == PARAMETER and axis.name in _ALWAYS_COLUMNS:
        return replace(axis, name=f"{axis.name}_value")
    return replace(axis, name=f"game.{axis.name}") if axis.owner == GAME and others else axis


def usual_sweep(strategy: Strategy, game: Game) -> list[Request] | None:
    """A built-in's usual range. One of aspirations is laid over this game as it lies over the standard one."""
    if not strategy.family.usual_sweep:
        return None
    name, _, values = strategy.family.usual_sweep.partition("=")
    if strategy.family.has_aspiration and game.spread:
        start, stop, step = map(float, values.split(":"))
        ends = game.like(start), game.like(stop), game.scale_step(step)
        values = ":".join(map(written, ends))
    return [Request(name, values)]
