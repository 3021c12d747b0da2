"""axelrod's table-driven strategies and plain classics as finite machines.

A Player is converted only if its class runs the very methods that were read to write its converter.
What it declares about its memory or randomness is never used.
"""

import copy
import inspect
from collections.abc import Callable
from typing import Any, NamedTuple

from ..core.inputs import InputError
from .games import OUTCOMES
from .library import C, D, axelrod
from .machines import grudger, memory_one_machine
from .players import RulePlayer
from .rules import Machine, Round, Rule

_ACTIONS = {"C": C, "D": D}
_HOOKS = (
    "receive_match_attributes",
    "set_match_attributes",
    "set_seed",
    "reset",
    "update_history",
    "history",
)
# Python stores `__annotate_func__` on a class that has annotations, or whose annotations were read.
_NOT_PLAY_METHODS = {"__init__", "__annotate_func__"}


def as_table(player: Any) -> Rule | None:
    """The table that plays as `player` does in the game that it has been given, if there is one."""
    kind = type(player)
    if isinstance(player, RulePlayer):
        return player._rule if _plays_its_rule(player) else None
    convert = _CONVERTERS.get(kind.strategy)
    if convert is None or not _is_plain(player):
        return None
    try:
        return convert(player)
    except InputError:  # too many states
        return None


def _plays_its_rule(player: RulePlayer) -> bool:
    methods = {
        *_HOOKS,
        *(name for name, value in vars(RulePlayer).items() if callable(value)),
    } - _NOT_PLAY_METHODS
    inherited = all(getattr(type(player), name) == getattr(RulePlayer, name) for name in methods)
    return inherited and not methods & vars(player).keys() and bool(player._state == player._rule.start)


def _is_plain(player: Any) -> bool:
    """False if a subclass or the instance could change play from outside the methods that were read."""
    kind = type(player)
    theirs = [base for base in kind.__mro__ if base.__module__.startswith("axelrod.")]
    methods = {name for base in theirs for name, value in vars(base).items() if inspect.isfunction(value)}
    methods = (methods | set(_HOOKS)) - {*_NOT_PLAY_METHODS, "__repr__", "_post_init"}
    overridden = {name for base in kind.__mro__[:-1] if base not in theirs for name in vars(base)}
    # A Random that always makes one move gives itself the method that does.
    on_instance = vars(player).keys() - ({"strategy"} if _is_fixed_random(player) else set())
    return not methods & (overridden | on_instance) and kind.update_history is axelrod.Player.update_history


def _is_fixed_random(player: Any) -> bool:
    if type(player) is not axelrod.Random:
        return False
    own = getattr(vars(player).get("strategy"), "__name__", None)
    return (own == "defect" and player.p <= 0) or (own == "cooperate" and player.p >= 1)


def _chance(entry: Any) -> float:
    return float(entry is C) if isinstance(entry, axelrod.Action) else float(entry)


def _actions(moves: str) -> tuple[Any, ...]:
    return tuple(_ACTIONS[move] for move in moves)


def _last(moves: str, depth: int) -> str:
    return moves[-depth:] if depth else ""


def _by_recent_moves(cooperate: Callable[[str, str], float], own: int, other: int) -> Machine:
    """A strategy that reads each side's last few moves, or as many as there are."""
    return Machine.define(
        start=("", ""),
        cooperate=lambda state: cooperate(*state),
        after=lambda state, round_: (
            _last(state[0] + round_.own, own),
            _last(state[1] + round_.other, other),
        ),
    )


def _asked(depth: int) -> Callable[[Any], Machine]:
    """A converter for a deterministic strategy that reads only the last `depth` rounds: ask it."""

    def convert(player: Any) -> Machine:
        def cooperate(own: str, other: str) -> float:
            me = copy.copy(player)
            opponent = axelrod.Player()
            me._history = axelrod.History(_actions(own), _actions(other))
            opponent.history.extend(_actions(other), _actions(own))
            return _chance(me.strategy(opponent))

        return _by_recent_moves(cooperate, depth, depth)

    return convert


def _memory_one(player: Any) -> Machine:
    cc, cd, dc, dd = (player._four_vector[_actions(outcome)] for outcome in OUTCOMES)
    return memory_one_machine(cc, cd, dc, dd, first=_chance(player._initial))


def _random(player: Any) -> Machine:
    p = min(max(player.p, 0), 1)
    return memory_one_machine(p, p, p, p, first=p)


def _memory_two(player: Any) -> Machine:
    def cooperate(own: str, other: str) -> float:
        if len(own) < 2:
            return _chance(player._initial[len(own)])
        return player._sixteen_vector[_actions(own), _actions(other)]

    return _by_recent_moves(cooperate, 2, 2)


def _finite_state(player: Any) -> Machine:
    transitions = player.fsm.state_transitions
    return Machine.define(
        start=(player.fsm.state, player.initial_action),
        cooperate=lambda state: _chance(state[1]),
        after=lambda state, round_: transitions[state[0], _ACTIONS[round_.other]],
    )


def _cycle(player: Any) -> Machine:
    return Machine.define(
        start=0,
        cooperate=lambda place: player.cycle[place] == "C",
        after=lambda place, _: (place + 1) % len(player.cycle),
    )


class _Seen(NamedTuple):
    """What a lookup table is asked. `match` shows it as a plain tuple."""

    turn: int = 0  # counted only through the opening
    own: str = ""
    other: str = ""
    others_first: str = ""

    def __repr__(self) -> str:
        return repr(tuple(self))


def _lookup(player: Any) -> Machine:
    table = player._lookup
    opening = player._initial_actions_pool

    def cooperate(seen: _Seen) -> float:
        if seen.turn < len(opening):
            return _chance(opening[seen.turn])
        return _chance(table.get(_actions(seen.own), _actions(seen.other), _actions(seen.others_first)))

    def after(seen: _Seen, round_: Round) -> _Seen:
        return _Seen(
            turn=min(seen.turn + 1, len(opening)),
            own=_last(seen.own + round_.own, table.player_depth),
            other=_last(seen.other + round_.other, table.op_depth),
            others_first=(seen.others_first + round_.other)[: table.op_openings_depth],
        )

    return Machine.define(start=_Seen(), cooperate=cooperate, after=after)


def _hidden_markov(player: Any) -> Machine:
    model = player.hmm

    def after(state: int | None, round_: Round) -> dict[int, float]:
        rows = model.transitions_C if round_.other == "C" else model.transitions_D
        row = rows[model.state if state is None else state]
        return {following: chance / sum(row) for following, chance in enumerate(row)}

    return Machine.define(
        start=None,
        cooperate=lambda state: _chance(
            player.initial_action if state is None else model.emission_probabilities[state]
        ),
        after=after,
    )


_DEPTHS = {
    axelrod.Cooperator: 0,
    axelrod.Defector: 0,
    axelrod.Alternator: 1,
    axelrod.AntiTitForTat: 1,
    axelrod.Bully: 1,
    axelrod.SuspiciousTitForTat: 1,
    axelrod.TitForTat: 1,
    axelrod.WinStayLoseShift: 1,
    axelrod.TitFor2Tats: 2,
    axelrod.TwoTitsForTat: 2,
    axelrod.HardTitForTat: 3,
    axelrod.HardTitFor2Tats: 3,
}

_CONVERTERS: dict[Any, Callable[[Any], Machine]] = {
    **{kind.strategy: _asked(depth) for kind, depth in _DEPTHS.items()},
    axelrod.ALLCorALLD.strategy: lambda _: memory_one_machine(1, 1, 0, 0, first=0.6),
    axelrod.Grudger.strategy: lambda _: grudger.build(None),  # type: ignore[dict-item, return-value]
    axelrod.Random.strategy: _random,
    axelrod.Cycler.strategy: _cycle,
    axelrod.FSMPlayer.strategy: _finite_state,
    axelrod.Gambler.strategy: _lookup,
    axelrod.HMMPlayer.strategy: _hidden_markov,
    axelrod.LookerUp.strategy: _lookup,
    axelrod.MemoryOnePlayer.strategy: _memory_one,
    axelrod.MemoryTwoPlayer.strategy: _memory_two,
}
