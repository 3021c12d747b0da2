"""A family makes strategies from the values of its parameters. A strategy is a family with such values."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from ..core.annotations import get_signature, materialize_annotations
from ..core.bytecode import reads_first_argument
from ..core.inputs import InputError, choice
from .blame import blaming
from .conditions import Conditions
from .games import GAMES, Game
from .parameters import REQUIRED, Parameter, parameters_of, spec_of
from .register import ALIASES, BUILT_IN, built_in_family, is_built_in
from .rules import Learner, Machine, Rule


class Family(ABC):
    """What a function marked `@strategy`, or a class of Players, stands for. Call it to set its parameters."""

    name: str
    parameters: dict[str, Parameter]
    has_spec = False  # whether its name, typed on a command line, gives it again
    always_shown: tuple[str, ...] = ()
    usual_sweep: str | None = None
    state_name = "state"
    has_readings = False  # whether its parameter `errors` says how it treats its own slips
    reads_conditions = False  # whether its rule depends on more of them than the game
    package: Any = None  # the user's files that it came from, which travel with it to workers

    def __call__(self, **given: Any) -> Strategy:
        values = {name: parameter.default for name, parameter in self.parameters.items()}
        for key, value in given.items():
            name = choice(key, f"parameter of {self.name}", self.parameters)
            values[name] = self.checked(name, value)
        return self.with_values(values)

    def with_values(self, values: Mapping[str, Any]) -> Strategy:
        """The strategy with these checked values for all parameters."""
        return Strategy(self, values, self.label(values), self.has_spec)

    def checked(self, name: str, value: Any) -> Any:
        return self.parameters[name].checked(value, self.name)

    def swept(self, name: str, value: Any) -> Any:
        """A value of a range, as an axis holds it: a whole number only if the parameter takes no others."""
        checked = self.parameters[name].checked(value, self.name)
        kind = self.parameters[name].kind
        if kind == "Action":
            return str(checked)  # an axis is saved as JSON
        return float(checked) if kind in ("float", None) else checked

    def label(self, values: Mapping[str, Any]) -> str:
        shown = {
            name: value
            for name, value in values.items()
            if value != self.parameters[name].default or name in self.always_shown
        }
        return spec_of(self.name, shown)

    @abstractmethod
    def identity(self, values: Mapping[str, Any]) -> Hashable:
        """Equal for two strategies only if they are made by the same code from the same values."""

    @abstractmethod
    def rule(self, values: Mapping[str, Any], game: Game) -> Rule | None:
        """What the engine plays, or None for a Player that must run in Python."""

    def rule_under(self, values: Mapping[str, Any], conditions: Conditions) -> Rule | None:
        return self.rule(values, conditions.game)

    @abstractmethod
    def player(self, values: Mapping[str, Any]) -> Any:
        """A new `axelrod.Player`."""

    @property
    def has_aspiration(self) -> bool:
        """Whether its parameter `s` is one, and so belongs among the game's payoffs."""
        return self.has_readings and "s" in self.parameters

    @property
    def code(self) -> Any:
        """Someone else's code and data, which its Players share."""
        return None

    @property
    def reads_game(self) -> bool:
        """False only if its rules are surely the same in every game."""
        return True


@dataclass(frozen=True, eq=False)
class Strategy:
    """`spec` is its label in tables. Whether two are the same strategy never depends on that."""

    family: Family
    parameters: Mapping[str, Any]
    spec: str
    has_spec: bool  # whether the label, typed on a command line, gives it again
    pickled: bytes = b""  # what it was loaded from: a new pickle would differ
    group: str = ""  # the set, such as classic, by which it was named

    @functools.cached_property
    def identity(self) -> Hashable:
        return self.family.identity(self.parameters)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Strategy) and self.identity == other.identity

    def __hash__(self) -> int:
        return hash(self.identity)

    def __repr__(self) -> str:
        return self.spec

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "identity"}

    def rule(self, game: Game = GAMES["standard"]) -> Rule | None:
        """What the engine plays in this game, or None for a Player that must run in Python."""
        return self.rule_under(Conditions(game))

    def rule_under(self, conditions: Conditions) -> Rule | None:
        """The same for all the conditions of a match, on which a best reply depends."""
        with blaming(f"Cannot build {self.spec} for the {conditions.game.description}"):
            rule = self.family.rule_under(self.parameters, conditions)
            has_real_parameter = any(isinstance(value, float) for value in self.parameters.values())
            if rule is not None and has_real_parameter and self.family.reads_game:
                conditions.game.validate_resolution()
            return rule

    def player(self) -> Any:
        """A new `axelrod.Player` of this strategy."""
        return self.family.player(self.parameters)

    @property
    def code(self) -> Any:
        """What its Players are made from, and so can reach."""
        return self.family.code, dict(self.parameters)

    def changed(self, values: Mapping[str, Any]) -> Strategy:
        """The same, with other values for some parameters."""
        checked = {name: self.family.checked(name, value) for name, value in values.items()}
        return self.family.with_values({**self.parameters, **checked})

    def label_without(self, parameters: Iterable[str]) -> str:
        """What to call it while these parameters vary."""
        hidden = set(parameters)
        if not hidden:
            return self.spec
        return self.family.label({key: value for key, value in self.parameters.items() if key not in hidden})


def told_apart(strategies: Iterable[Strategy]) -> list[Strategy]:
    """The same strategies, with those that differ but print alike numbered."""
    strategies = list(strategies)
    labels: dict[tuple[Strategy, str], str] = {}
    taken: set[str] = set()
    for strategy in sorted(strategies, key=lambda each: not each.has_spec):
        if (strategy, strategy.spec) not in labels:
            label = labels[strategy, strategy.spec] = unused_label(strategy.spec, taken)
            taken.add(label)
    relabelled = ((each, labels[each, each.spec]) for each in strategies)
    return [each if label == each.spec else replace(each, spec=label) for each, label in relabelled]


def unused_label(label: str, taken: Any) -> str:
    """The label itself, or else `label #2` and so on."""
    result, copy = label, 1
    while result in taken:
        copy += 1
        result = f"{label} #{copy}"
    return result


class TableFamily(Family):
    """Strategies built by one function of the game and of parameters with defaults."""

    def __init__(self, build: Callable[..., Rule]) -> None:
        self.build = build
        self.name = self.player_name = build.__name__
        self.__doc__ = build.__doc__
        self.__module__ = build.__module__
        self.source = ""
        self.parameters = self._parameters()

    def _parameters(self) -> dict[str, Parameter]:
        takes_the_game = bool(get_signature(self.build).parameters)
        if not takes_the_game or any(each.default is REQUIRED for each in parameters_of(self.build).values()):
            raise InputError(f"{self.name} must take the game first, then parameters that all have defaults.")
        return parameters_of(self.build)

    def identity(self, values: Mapping[str, Any]) -> Hashable:
        return self.build, tuple(values.values())

    def rule(self, values: Mapping[str, Any], game: Game) -> Rule:
        rule = self.build(game, **values)
        if not isinstance(rule, Machine | Learner):
            raise InputError("it must return Machine.define(...) or Learner.define(...).")
        return rule

    def player(self, values: Mapping[str, Any]) -> Any:
        return self.Player(**values)

    @functools.cached_property
    def reads_game(self) -> bool:
        return reads_first_argument(self.build)

    @functools.cached_property
    def Player(self) -> type:
        """This family as a subclass of `axelrod.Player`."""
        from .players import player_class

        return player_class(self)

    def __reduce__(self) -> tuple[Any, ...]:
        if is_built_in(self):
            return built_in_family, (self.name,)
        materialize_annotations(self.build)  # not in `__init__`: a decorator runs before later globals exist
        return (
            type(self),
            (self.build,),
            {"name": self.name, "has_spec": self.has_spec, "package": self.package},
        )


def strategy(build: Callable[..., Rule]) -> TableFamily:
    """Make a strategy of a function that returns a Machine or a Learner.

    Args:
        build: Takes the game, then parameters that all have defaults. A parameter takes whole numbers if it
            is annotated `int`, text or true/false if its default is such, and otherwise any number.
    """
    return TableFamily(build)


def built_in(
    name: str, player: str, source: str, **traits: Any
) -> Callable[[Callable[..., Rule]], TableFamily]:
    """Register a function of the game as `registered` does."""
    return lambda build: registered(TableFamily(build), name, player, source, **traits)


def registered[F: TableFamily](
    family: F,
    name: str,
    player: str,
    source: str,
    *,
    aliases: tuple[str, ...] = (),
    shown: tuple[str, ...] = (),
    sweep: str | None = None,
    state: str = "state",
) -> F:
    """Make a family a built-in, under a spec and a Player's name. Its docstring's first line describes it.

    Specs always spell out the `shown` parameters, and `sweep` is what `invasion` varies by default.
    """
    family.name = name
    family.player_name = player
    family.source = source
    family.has_spec = True
    family.always_shown = shown
    family.usual_sweep = sweep
    family.state_name = state
    family.has_readings = "errors" in family.parameters
    BUILT_IN[name] = family
    ALIASES.update(dict.fromkeys((name, *aliases, player), name))
    return family
