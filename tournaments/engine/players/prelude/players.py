"""What a Player sees of axelrod: Actions, histories, the game and its opponent."""

from typing import Any

from .....strategies.library import C, D, axelrod
from ..runtime import histories
from ..runtime.containers import kind_of
from ..runtime.values import MOVE
from .registers import attribute, method, stands_for


class Opponent:
    """All that a compiled Player may know of the other."""

    history = axelrod.Player.history
    cooperations = axelrod.Player.cooperations
    defections = axelrod.Player.defections
    state_distribution = axelrod.Player.state_distribution

    def __init__(self) -> None:
        self._history = axelrod.History()


def next_move(player: Any, opponent: Any, has_played: Any, own: Any, seen: Any) -> Any:
    """Where the translator starts."""
    if has_played:
        player.update_history(own, seen)
        histories.add_round(opponent._history, seen, own)
    move = player.strategy(opponent)
    histories.check_mirrored(player._history, opponent._history)
    return move


@attribute
def cooperations(history: Any) -> Any:
    return histories.plays_of(history, C)


@attribute
def defections(history: Any) -> Any:
    return histories.plays_of(history, D)


@attribute
def coplays(history: Any) -> Any:
    return histories.coplays(history)


@attribute
def state_distribution(history: Any) -> Any:
    return histories.distribution(history)


@method
def flip_plays(history: Any) -> Any:
    return histories.copied_history(history, 1)


@method
def flip(move: Any) -> Any:
    return histories.flipped(move)


@attribute
def value(move: Any) -> Any:
    assert kind_of(move) == MOVE
    return (move == D) + 0


@attribute
def name(move: Any) -> Any:
    assert kind_of(move) == MOVE
    return str(move)


@stands_for(axelrod.Action)
def _action(number: Any) -> Any:
    assert number in (0, 1)
    return D if number else C


@stands_for(axelrod.Game.score)
def _score(game: Any, pair: Any) -> Any:
    assert kind_of(pair[0]) == kind_of(pair[1]) == MOVE
    return game.scores[pair[0], pair[1]]
