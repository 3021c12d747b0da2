"""Any of our rules as an `axelrod.Player`. Importing this module imports axelrod, which takes seconds."""

import functools
import inspect
from collections import defaultdict
from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple

from ..core.objects import fingerprint, is_users
from .games import Game, parse_game
from .isolation import copy_deeply, is_strategy_code
from .library import C, D, axelrod
from .parameters import spec_of
from .register import ALIASES, BUILT_IN, built_in_family, is_built_in
from .rules import Machine, Rule, event_of


class _Move(NamedTuple):
    """What a Player decided in a round that it has not yet learnt from."""

    intended: Any
    branch: float  # the draw that chooses among a machine's next states


class RulePlayer(axelrod.Player):
    """Plays its family's rule for the game of the match. `state` is its h, drive or machine state.

    It learns from its history only when it next moves. So a transformer that shows it another history, as
    axelrod's dual does, has the effect that it has on axelrod's own strategies.
    """

    family: ClassVar[Any]

    def __init__(self, *arguments: Any, **parameters: Any) -> None:
        self._values = self._bound(*arguments, **parameters)
        # axelrod's cache and its Moran process tell Players apart by name alone.
        self.name = _name_of(self)
        super().__init__()

    @classmethod
    def _bound(cls, *arguments: Any, **parameters: Any) -> dict[str, Any]:
        given = _signature(cls.family).bind(*arguments, **parameters)
        return dict(cls.family(**given.arguments).parameters)

    @classmethod
    def init_params(cls, *arguments: Any, **parameters: Any) -> dict[str, Any]:
        if cls.__init__ is RulePlayer.__init__:
            return cls._bound(*arguments, **parameters)
        return super().init_params(*arguments, **parameters)

    def as_strategy(self) -> Any:
        """The strategy whose rule it holds. A subclass may play otherwise."""
        return self.family(**self._values)

    def receive_match_attributes(self) -> None:
        is_new = not hasattr(self, "_rule")
        game = self.match_attributes["game"].RPST()
        self._rule, traits = _table(self.as_strategy(), game, _edition(self.family))
        if is_new and type(self).classifier is self.family.Player.classifier:
            self.classifier.update(traits)
        else:  # keep what a subclass or a transformer has declared
            self.classifier.update({name: max(self.classifier.get(name, 0), traits[name]) for name in traits})
        if not self.history:
            self._state: Any = self._rule.start
            self._rounds_learnt = self._rounds_played = 0
            self._move: _Move | None = None

    @property
    def state(self) -> Any:
        return self._rule.shown(self._learnt(copy_deeply(self._state)))

    def strategy(self, opponent: axelrod.Player) -> axelrod.Action:
        self._state = self._learnt(self._state)
        self._rounds_learnt = self._rounds_played = max(self._rounds_played, len(self.history))
        chance = self._rule.chance(self._state)
        intended = C if chance == 1 or (chance > 0 and self._draw() < chance) else D
        self._move = self._decided(intended)
        return intended

    def update_history(self, play: axelrod.Action, coplay: axelrod.Action) -> None:
        super().update_history(play, coplay)
        self._rounds_played += 1

    def _learnt(self, state: Any) -> Any:
        """That state once it has learnt from all rounds. One that it did not decide counts as intended."""
        history = self.history
        unlearnt = max(self._rounds_played, len(history)) - self._rounds_learnt
        move = self._move
        for back in range(-min(unlearnt, len(history)), 0):
            own = history[back]
            other = history.coplays[back]
            intended, branch = move or self._decided(own)
            state = self._rule.after(state, event_of(intended is D, own is D, other is D), branch)
            move = None
        return state

    def _decided(self, intended: Any) -> _Move:
        return _Move(intended, self._draw_branch() if self._rule.branches else 0.0)

    def _draw(self) -> float:
        if not hasattr(self, "_random"):  # used outside a Match
            self._random = axelrod.RandomGenerator()
        return self._random.random()

    def _draw_branch(self) -> float:
        return self._draw()

    def clone(self) -> RulePlayer:
        clone = super().clone()
        clone.receive_match_attributes()
        return clone

    def __repr__(self) -> str:
        return self.name


_CLASSES_NAMED: dict[str, list[str]] = defaultdict(list)


def _name_of(player: RulePlayer) -> str:
    """A built-in's spec. Any other class has a name that no class with other code has."""
    kind = type(player)
    family = player.family
    values = family.label(player._values).removeprefix(family.name)
    if kind.__init__ is not RulePlayer.__init__:
        values = spec_of("", player.init_kwargs)
    edition = _edition(family)
    if kind is family.Player and edition is None:
        return family.name + values
    copy = _place_among_namesakes(kind, edition)  # type: ignore[arg-type]
    return f"{_stem(kind)}{values} #{copy + 1}" if copy else _stem(kind) + values


@functools.cache
def _place_among_namesakes(kind: type, edition: str | None) -> int:
    stem = _stem(kind)
    code = fingerprint((kind, edition), is_strategy_code)
    namesakes = _CLASSES_NAMED[stem]
    if not namesakes and stem in BUILT_IN:
        namesakes.append(stem)
    if code not in namesakes:
        namesakes.append(code)
    return namesakes.index(code)


def _stem(kind: Any) -> str:
    if kind is kind.family.Player:
        return kind.family.name
    if original := vars(kind).get("original_class"):  # made by one of axelrod's transformers
        return kind.name.removesuffix(original.name) + _stem(original)
    return vars(kind).get("name", kind.__name__)


def _edition(family: Any) -> str | None:
    """Changes with any global that a user's function reads."""
    return None if is_built_in(family) else fingerprint(family.build, is_users)


@functools.lru_cache(maxsize=4096)
def _table(strategy: Any, rpst: tuple[float, ...], _edition: str | None) -> tuple[Rule, Mapping[str, Any]]:
    """The rule and its classifiers, cached because axelrod rebuilds a Player for every match."""
    rule = strategy.rule(parse_game(dict(zip("RPST", rpst, strict=True))))
    assert rule is not None
    return rule, {"stochastic": rule.stochastic, "memory_depth": _memory_depth(rule)}


def _memory_depth(rule: Rule) -> float:
    if isinstance(rule, Machine):
        machine = rule.simplest()
        if len(machine.cooperation) == 1:
            return 0
        if machine.is_memory_one:
            return 1
    return float("inf")


@functools.cache
def _signature(family: Any) -> inspect.Signature:
    either_way = inspect.Parameter.POSITIONAL_OR_KEYWORD
    return inspect.Signature(
        [
            inspect.Parameter(each.name, either_way, default=each.default, annotation=each.annotation)
            for each in family.parameters.values()
        ]
    )


def player_class(family: Any) -> type:
    built_in = _edition(family) is None
    _, traits = _table(family(), axelrod.DefaultGame.RPST(), _edition(family))
    attributes = {
        "__doc__": family.__doc__,
        "__module__": __name__ if built_in else family.__module__,
        "__qualname__": family.player_name if built_in else f"{family.build.__qualname__}.Player",
        "__signature__": _signature(family),
        "family": family,
        "name": family().spec,
        "classifier": {
            "makes_use_of": {"game"} if family.reads_game else set(),
            "long_run_time": False,
            "inspects_source": False,
            "manipulates_source": False,
            "manipulates_state": False,
            **traits,
        },
    }
    return type(axelrod.Player)(family.player_name, (RulePlayer,), attributes)


def axelrod_game(game: Game) -> axelrod.Game:
    return axelrod.Game(r=game.R, s=game.S, t=game.T, p=game.P)


def __getattr__(name: str) -> type:
    """The Player class of a built-in, by its name."""
    if name[0].isupper() and name in ALIASES:
        return built_in_family(name).Player
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
