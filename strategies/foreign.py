"""Strategies from axelrod Players that are not ours."""

import functools
import inspect
import math
from collections.abc import Hashable, Mapping
from typing import Any

from ..core.annotations import materialize_annotations
from ..core.inputs import InputError, choice, quoted
from ..core.objects import fingerprint
from .blame import blaming
from .conversion import as_table
from .families import Family, Strategy
from .games import Game
from .isolation import SharedState, copy_deeply, is_strategy_code
from .library import axelrod, memoize_source_lines
from .move_parameters import find_lookup_error, specialize_parameter
from .parameters import REQUIRED, parameters_of, spec_of
from .players import RulePlayer, axelrod_game
from .random_state import globals_kept, seed_globals
from .rules import Rule

# What a match sets anew, and so is no part of a Player as it was handed in.
_OF_THE_MATCH = {"_history", "_random", "_seed", "init_kwargs", "match_attributes"}
_MAX_LABEL_LENGTH = 60
_MAX_DERIVED_SPEC_LENGTH = 120  # for a Player object; a spec that the user typed is kept at any length


class _Itself:
    """Stands for the Player among its own attributes."""


class PlayerFamily(Family):
    """A class of Players. `changes` are the attributes that the user set on one after making it."""

    def __init__(self, kind: Any, name: str | None) -> None:
        materialize_annotations(kind)
        self.kind = kind
        self.has_spec = name is not None
        self.name = name or vars(kind).get("name", kind.__name__)
        self.changes: dict[str, Any] = {}
        self.itself = _Itself()
        self.removed: list[str] = []
        if issubclass(kind, RulePlayer):
            self.state_name = kind.family.state_name
        if kind.__init__ is RulePlayer.__init__:
            self.parameters = kind.family.parameters
            self.usual_sweep = kind.family.usual_sweep
            self.has_readings = kind.family.has_readings
        else:
            self.parameters = {
                key: specialize_parameter(kind, parameter)
                for key, parameter in parameters_of(kind.__init__).items()
            }

    def __call__(self, **given: Any) -> Strategy:
        values = {
            name: each.default for name, each in self.parameters.items() if each.default is not REQUIRED
        }
        for key, value in given.items():
            name = choice(key, f"parameter of {self.name}", self.parameters)
            values[name] = self.checked(name, value)
        return self.with_values(values)

    def with_values(self, values: Mapping[str, Any]) -> Strategy:
        with blaming(f"Each match needs its own copy of the parameters of {self.name}"):
            values = copy_deeply(dict(values))
        materialize_annotations((values, self.changes))
        made = self.made_apart(values)
        if self.has_spec and None not in self._texts(values).values():
            if message := find_lookup_error(made, values):
                raise InputError(f"In {self.name}, {message}.")
            return Strategy(self, values, self.label(values), has_spec=True)
        return Strategy(self, values, _format_label(made), has_spec=False)

    def checked(self, name: str, value: Any) -> Any:
        return self.parameters[name].read(value, self.name)

    def swept(self, name: str, value: Any) -> Any:
        """Many a Player counts with a parameter that it does not annotate, so whole numbers stay whole."""
        checked = super().swept(name, value)
        default = self.parameters[name].default
        takes_fractions = isinstance(default, float) and math.isfinite(
            default
        )  # inf may be a count's "no limit"
        is_whole = isinstance(checked, float) and checked.is_integer()
        return int(checked) if is_whole and not takes_fractions else checked

    def label(self, values: Mapping[str, Any]) -> str:
        texts = {name: text or "..." for name, text in self._texts(values).items()}
        if not self.has_spec:
            texts = {name: text if len(text) <= _MAX_LABEL_LENGTH else "..." for name, text in texts.items()}
        return spec_of(self.name, texts)

    def identity(self, values: Mapping[str, Any]) -> Hashable:
        return self.kind, fingerprint((dict(values), self.changes, self.removed), is_strategy_code)

    def rule(self, values: Mapping[str, Any], game: Game) -> Rule | None:
        with globals_kept(), self.shared_state(values).kept(0):
            first, second = (self._set_up(values, game, seed) for seed in (0, 1))
            rule = as_table(first)
            # One that draws its table as it is made has none.
            return rule if rule is None or rule == as_table(second) else None

    @property
    def code(self) -> Any:
        return self.kind, self.changes

    @property
    def reads_game(self) -> bool:
        return self.kind.receive_match_attributes is not axelrod.Player.receive_match_attributes

    def player(self, values: Mapping[str, Any]) -> Any:
        bound = inspect.BoundArguments(self._signature, copy_deeply(dict(values)))
        with memoize_source_lines():
            player = self.kind(*bound.args, **bound.kwargs)
        vars(player).update(copy_deeply(self.changes, {id(self.itself): player}))
        for name in self.removed:
            vars(player).pop(name, None)
        return player

    def made_apart(self, values: Mapping[str, Any]) -> Any:
        """A new Player, whose making leaves no trace."""
        with blaming(f"Cannot make {self.name}"), globals_kept(), self.shared_state(values).kept(0):
            seed_globals(0)
            player = self.player(values)
            if not hasattr(player, "history"):
                raise InputError("its __init__ must call super().__init__().")
            return player

    def shared_state(self, values: Mapping[str, Any]) -> SharedState:
        return SharedState((self.code, dict(values)))

    def _set_up(self, values: Mapping[str, Any], game: Game, seed: int) -> Any:
        seed_globals(seed)
        player = self.player(values)
        player.set_match_attributes(game=axelrod_game(game))
        return player

    @functools.cached_property
    def _signature(self) -> inspect.Signature:
        if self.kind.__init__ is RulePlayer.__init__:
            return self.kind.__signature__
        _, *parameters = inspect.signature(self.kind.__init__).parameters.values()
        return inspect.Signature(parameters)

    def _texts(self, values: Mapping[str, Any]) -> dict[str, str | None]:
        """Each value that is not the default, as it would be typed; None if it cannot be."""
        texts: dict[str, str | None] = {}
        for name, value in values.items():
            if name not in self.parameters:
                texts |= {name: None} if value else {}
            elif repr(value) != repr(self.parameters[name].default):
                texts[name] = self.parameters[name].text(value)
        return texts


def from_axelrod(name: str, parameters: Mapping[str, Any]) -> Strategy:
    classes = {key: value for key, value in vars(axelrod).items() if is_player_class(value)}
    # "Tit For Tat" and "ZD-Extort-2" are how axelrod's own tables name them.
    by_title = {kind.name: kind for kind in axelrod.all_strategies}
    kind = {**by_title, **classes}[choice(name, "axelrod strategy", [*by_title, *classes])]
    return family_of(kind)(**parameters)


def family_of(kind: Any) -> Family:
    if issubclass(kind, RulePlayer) and kind is kind.family.Player:
        return kind.family
    is_axelrods = getattr(axelrod, kind.__name__, None) is kind
    return PlayerFamily(kind, f"axl:{kind.__name__}" if is_axelrods else None)


def from_player(player: Any) -> Strategy:
    """The Player as it stands, of which nothing is kept by reference. If it has played, as axelrod resets it."""
    if is_player_class(player):
        return family_of(player)()
    if not isinstance(player, axelrod.Player):
        raise InputError(
            f"A strategy is a spec such as 'al:s=2.7', an Agent or an axelrod Player, not {quoted(player)}."
        )
    kind = type(player)
    values = dict(player.init_kwargs)
    family = PlayerFamily(kind, None)
    fresh = family.made_apart(values)
    if len(player.history):
        player = _as_reset(player, family)
    family.changes = _changes(player, fresh, family.itself)
    family.removed = sorted(vars(fresh).keys() - vars(player).keys() - _OF_THE_MATCH)
    # Specs reject arguments that axelrod ignores, but a Player object plays as it was constructed.
    if not (family.changes or family.removed or find_lookup_error(fresh, values)):
        named_family = family_of(kind)
        is_built_in = not isinstance(named_family, PlayerFamily)
        if is_built_in or len(named_family.label(values)) <= _MAX_DERIVED_SPEC_LENGTH:
            return named_family.with_values(values)
    return family.with_values(values)


def is_player_class(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, axelrod.Player)


def _changes(player: Any, fresh: Any, itself: _Itself) -> dict[str, Any]:
    """Copies of the attributes in which a Player differs from a new one."""

    def digest(owner: Any, name: str) -> str:
        return fingerprint(vars(owner).get(name, itself), is_strategy_code, {id(owner): "itself"})

    changes: dict[str, Any] = {}
    copies = {id(player): itself}
    for name, value in vars(player).items():
        if name not in _OF_THE_MATCH and digest(player, name) != digest(fresh, name):
            with blaming(
                f"Each match needs its own copy of {_format_label(player)}, and its attribute {name} has none"
            ):
                changes[name] = copy_deeply(value, copies)
    return changes


def _as_reset(player: Any, family: PlayerFamily) -> Any:
    """A copy after its own `reset`, which may keep what it has learnt."""
    twin = object.__new__(type(player))
    copies = {id(player): twin}
    for name, value in vars(player).items():
        try:
            vars(twin)[name] = copy_deeply(value, copies)
        except TypeError:  # such as a generator, which `reset` makes anew, or else `_changes` refuses
            vars(twin)[name] = value
    with blaming(f"Cannot reset {_format_label(player)}"), globals_kept(), family.shared_state({}).kept(0):
        seed_globals(0)
        twin.reset()
    return twin


def _format_label(player: Any) -> str:
    """`str(player)` if that is one short line, and otherwise its name. `told_apart` numbers equal labels."""
    player_class = type(player)
    # A class that defines no name would be shown under its parent's.
    has_own_name = "name" in vars(player_class) or "name" in vars(player)
    name = str(player.name) if has_own_name else player_class.__name__
    label = str(player).replace(str(player.name), name, 1)
    if len(label) <= _MAX_LABEL_LENGTH and "\n" not in label:
        return label
    return name if len(name) <= _MAX_LABEL_LENGTH else f"{name[: _MAX_LABEL_LENGTH - 3]}..."
