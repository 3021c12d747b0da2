"""Agents: plain classes with any fixed state of numbers. They run as Python here, and the engine compiles them."""

import copy
import dataclasses
import functools
import inspect
import types
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, ClassVar, NamedTuple, TypeVar

import numpy as np

from ..core.annotations import get_annotations, materialize_annotations
from ..core.bytecode import attributes_assigned, names_in
from ..core.inputs import InputError, quoted
from ..core.objects import fingerprint, is_ours, is_users, reachable
from .blame import blaming
from .families import Strategy, TableFamily
from .games import Game
from .isolation import SharedState, copy_array, copy_deeply, get_memory_owner
from .parameters import Parameter
from .random_state import globals_kept
from .rules import ROUNDS, Learner, Machine

_Function = TypeVar("_Function")
_by_class: Callable[[_Function], _Function] = functools.cache  # type: ignore[assignment]
_METHODS = ("start", "cooperate", "learn")
_MOST_SHOWN = 128  # entries of an array


class AgentRound(NamedTuple):
    """One round as an Agent lived it. Each move is "C" or "D"."""

    intended: str
    own: str  # as executed
    other: str  # as perceived
    outcome: str  # own and other, as in "CD"
    payoff: float  # of that outcome
    draw: float  # a random number from 0 to 1, for learning by chance


class _ItsPlayer:
    def __get__(self, _: Any, kind: type) -> type:
        return family_of_agents(kind).Player


class Agent:
    """A strategy of your own that learns. Its annotated attributes are its parameters, and it has three methods:

        class Restless(Agent):
            s: float = 2.7

            def start(self, game):  # sets all of its state: numbers, flags, moves and numpy arrays
                self.h = -0.5

            def cooperate(self):  # the chance of intending C, or True or False
                return self.h >= 0

            def learn(self, round):  # round has intended, own, other, outcome, payoff and draw
                self.h += (round.payoff - self.s) * (1 if round.intended == "C" else -1)

    The class, or an instance such as `Restless(s=2.5)`, is a strategy. `Restless.Player` is its axelrod Player.
    """

    Player: ClassVar[Any] = _ItsPlayer()

    def __init__(self, **parameters: Any) -> None:
        vars(self).update(family_of_agents(type(self))(**parameters).parameters)

    def __repr__(self) -> str:
        return strategy_of(self).spec

    def __eq__(self, other: object) -> bool:
        """axelrod compares Players by their attributes, of which an Agent is one."""
        if type(other) is not type(self):
            return False
        return fingerprint(vars(self), is_users) == fingerprint(vars(other), is_users)

    def __hash__(self) -> int:
        return hash(type(self))


@dataclass(frozen=True)
class AgentRule:
    """An Agent in a game, in the form of any other rule. A state is an instance of its class."""

    kind: type
    values: Mapping[str, Any]
    game: Game
    state: Mapping[str, Any] = frozendict()
    stochastic = True  # for all that Python knows

    @property
    def start(self) -> Any:
        agent: Any = object.__new__(self.kind)
        vars(agent).update(self.values)
        if self.state:  # `start` may read them, and may not replace them
            vars(agent).update(copy_deeply(self.state))
        agent.start(self.game)
        if self.state:
            vars(agent).update(copy_deeply(self.state))
        # An array of its class or its module would be shared with its opponent, and with other matches.
        copies: dict[int, Any] = {}
        for name in named_in_play(self.kind):
            value = inspect.getattr_static(agent, name, None)
            if isinstance(value, np.ndarray) and id(get_memory_owner(value)) in self._shared_arrays:
                vars(agent)[name] = copy_array(value, copies)
        return agent

    @functools.cached_property
    def _shared_arrays(self) -> set[int]:
        """Their ids, without those that its methods also reach as globals, and so share on purpose."""

        def find_arrays(root: Any, is_opened: Callable[[Any], bool]) -> set[int]:
            parts = reachable(root, is_users, is_opened)
            return {id(get_memory_owner(part)) for part in parts if isinstance(part, np.ndarray)}

        methods = list(methods_in_play(self.kind).values())
        return find_arrays(self.kind, lambda _: True) - find_arrays(
            methods, lambda part: not isinstance(part, type)
        )

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_shared_arrays"}

    @functools.cached_property
    def branches(self) -> bool:
        return "draw" in named_in_play(self.kind)

    def chance(self, state: Any) -> float:
        chance = state.cooperate()
        if not isinstance(chance, Real | np.bool_) or not 0 <= float(chance) <= 1:
            code = state.cooperate.__code__
            shown = chance.item() if isinstance(chance, np.generic) else chance
            raise ValueError(
                f"{self.kind.__name__}.cooperate ({code.co_filename}, line {code.co_firstlineno}) must return "
                f"a chance from 0 to 1, or True or False, not {quoted(shown)}"
            )
        return float(chance)

    def after(self, state: Any, event: int, draw: float) -> Any:
        """It changes the state, and returns that."""
        state.learn(tuple.__new__(AgentRound, (*self._rounds[event], draw)))
        return state

    def shown(self, state: Any) -> dict[str, Any]:
        """What it learns, with an entry for each number of an array."""
        shown: dict[str, Any] = {}
        for name, value in vars(state).items():
            if isinstance(value, np.ndarray):
                entries = zip(np.ndindex(value.shape), value.flat[:_MOST_SHOWN].tolist(), strict=False)
                shown |= {"_".join([name, *map(str, place)]): entry for place, entry in entries}
            elif name in assigned_in_play(self.kind):
                shown[name] = value.item() if isinstance(value, np.generic) else copy.copy(value)
        return shown

    def simplest(self) -> AgentRule:
        return self

    @functools.cached_property
    def _rounds(self) -> list[tuple[Any, ...]]:
        """The fields of each event's AgentRound, except the draw."""
        return [(*each, each.outcome, self.game.payoff(each.outcome)) for each in ROUNDS]


class AgentFamily(TableFamily):
    """`as_table` gives the table of an Agent that has one with its values, and otherwise None."""

    build: Any
    as_table: Callable[[AgentRule], Machine | Learner | None] = staticmethod(lambda _: None)
    reads_game = True
    state: Mapping[str, Any] = frozendict()  # the attributes that the user set on an instance

    def with_state(self, state: Mapping[str, Any]) -> AgentFamily:
        family = AgentFamily(self.build)
        with blaming(f"Each match needs its own copy of the attributes of {self.name}"):
            family.state = copy_deeply(dict(state))
        for name in "name", "package", "has_readings", "usual_sweep":
            setattr(family, name, getattr(self, name))
        return family

    def identity(self, values: Mapping[str, Any]) -> Hashable:
        return super().identity(values), fingerprint(self.state, is_users) if self.state else None

    @property
    def code(self) -> Any:
        return self.build

    def __reduce__(self) -> tuple[Any, ...]:
        reduced = super().__reduce__()
        return (*reduced[:2], reduced[2] | {"state": self.state}) if self.state else reduced

    def __call__(self, **given: Any) -> Strategy:
        for name in given.keys() - self.parameters.keys():
            if isinstance(default := getattr(self.build, name, None), Real | str):
                raise InputError(
                    f"{name} is no parameter of {self.name}, as it has no annotation. "
                    f"Write {name}: {type(default).__name__} = {default!r}."
                )
        return super().__call__(**given)

    def _parameters(self) -> dict[str, Parameter]:
        kind = self.build
        if lacking := [name for name in _METHODS if not callable(getattr(kind, name, None))]:
            raise InputError(
                f"{self.name} lacks the method {lacking[0]}. An Agent has start, cooperate and learn."
            )
        if kind.__init__ is not Agent.__init__ and not dataclasses.is_dataclass(kind):
            raise InputError(
                f"{self.name} has an __init__. Declare parameters as in `rate: float = 0.1`, and set the rest in start."
            )
        materialize_annotations(kind)
        annotations: dict[str, Any] = {}
        for base in reversed(kind.__mro__):
            annotations |= {name: each for name, each in get_annotations(base).items() if name in vars(base)}
        return {
            name: Parameter(name, getattr(kind, name), annotation)
            for name, annotation in annotations.items()
            if "ClassVar" not in str(annotation)
        }

    def rule(self, values: Mapping[str, Any], game: Game) -> Any:
        # So that no value of a parameter or a payoff changes the types that are compiled.
        reals = {
            name: float(value)
            for name, value in values.items()
            if self.parameters[name].kind == "float" and value is not None
        }
        rule = AgentRule(self.build, {**values, **reals}, Game(*map(float, game)), self.state)
        _check_start(rule)
        return self.as_table(rule) or rule


@_by_class
def family_of_agents(kind: type) -> AgentFamily:
    return AgentFamily(kind)


def is_agent(given: Any) -> bool:
    return isinstance(given, Agent) or (isinstance(given, type) and issubclass(given, Agent))


def strategy_of(agent: Any) -> Strategy:
    """Of a class, or of an instance with its parameters and other attributes as they now stand."""
    if isinstance(agent, type):
        return family_of_agents(agent)()
    family = family_of_agents(type(agent))
    # A Game that `start` has stored belongs to an earlier match.
    state = {
        name: value
        for name, value in vars(agent).items()
        if name not in family.parameters and not isinstance(value, Game)
    }
    family = family.with_state(state) if state else family
    return family(**{name: getattr(agent, name) for name in family.parameters})


@_by_class
def methods_in_play(kind: type) -> dict[str, types.FunctionType]:
    """`cooperate`, `learn`, and all methods and properties that they name, each under every class that defines it."""
    found: dict[str, types.FunctionType] = {}
    waiting = ["cooperate", "learn"]
    for name in waiting:  # it grows
        for base in kind.__mro__:
            member = vars(base).get(name)
            function = getattr(member, "fget", None) or getattr(member, "__func__", member)
            if isinstance(function, types.FunctionType) and f"{base.__qualname__}.{name}" not in found:
                found[f"{base.__qualname__}.{name}"] = function
                waiting += names_in(function.__code__).attributes
    return found


@_by_class
def named_in_play(kind: type) -> list[str]:
    """The attributes, of any object, that those methods and the functions that they call name."""
    found = reachable(
        list(methods_in_play(kind).values()), is_users, lambda value: not isinstance(value, type)
    )
    functions = (each for each in found if isinstance(each, types.FunctionType))
    return sorted({name for function in functions for name in names_in(function.__code__).attributes})


@_by_class
def assigned_in_play(kind: type) -> set[str]:
    return {
        name for method in methods_in_play(kind).values() for name in attributes_assigned(method.__code__)
    }


def _check_start(rule: AgentRule) -> None:
    """Raise what `start` raises, and leave no trace of it."""
    if is_ours(rule.kind.__module__):
        _ = rule.start
        return
    with globals_kept(), SharedState(rule.kind).kept(0):
        _ = rule.start
