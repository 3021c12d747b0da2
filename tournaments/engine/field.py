"""Who plays in each cell of a study, reduced to what differs: strategies with the same table are one entrant."""

import functools
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from ...strategies.agents import AgentRule
from ...strategies.conditions import Conditions
from ...strategies.families import Strategy, told_apart
from ...strategies.games import tie_among
from ...strategies.register import is_built_in
from ...strategies.replies.plans import Plan
from ...strategies.rules import Learner, Machine, first_alike
from .diagnostics import Diagnostic


class Compilation(NamedTuple):
    """An Agent's or a Player's `compilation.Program`, or else the reason why it runs in Python."""

    program: Any = None
    diagnostic: Diagnostic | None = None


class Entrant(NamedTuple):
    strategy: Strategy
    rule: Any  # None for a Player that has no table
    compilation: Compilation | None = None  # once it has been tried; a Player's is for given conditions

    @property
    def needs_compiler(self) -> bool:
        return self.rule is None or isinstance(self.rule, AgentRule)

    @property
    def runs_foreign_code(self) -> bool:
        """Whether its matches in Python must be isolated from each other."""
        return self.rule is None or (
            isinstance(self.rule, AgentRule) and not is_built_in(self.strategy.family)
        )

    @property
    def program(self) -> Any:
        return self.compilation and self.compilation.program

    @property
    def in_python(self) -> bool:
        return self.needs_compiler and not self.program


class Field:
    """In each cell, the strategies at the `lineups[cell]` play under `conditions[cell]`.

    Entrants are in an order that depends on their tables alone: machines, learners, other rules, then Players. The
    earlier of two takes seat 0, so a pair's matches do not depend on how it was entered.
    """

    def __init__(
        self, strategies: Sequence[Strategy], lineups: np.ndarray, conditions: Sequence[Conditions]
    ) -> None:
        self.strategies = told_apart(strategies)
        self.lineups = lineups
        self.conditions = conditions
        self.labels = np.array([strategy.spec for strategy in self.strategies], object)[lineups]
        self.games = np.array([each.game for each in conditions], float)
        self.ties = tie_among(self.games)
        self.entrants, self.entrant = self._reduced()  # the latter is [cell, place]
        self.compilations: dict[tuple[int, Conditions], Compilation] = {}  # of Players, by entrant

    @classmethod
    def of(cls, strategies: Sequence[Strategy], conditions: Sequence[Conditions]) -> Self:
        """The same strategies in every cell."""
        return cls(strategies, np.tile(np.arange(len(strategies)), (len(conditions), 1)), conditions)

    def entrants_in(self, cell: int) -> list[Entrant]:
        """With what has been compiled for its conditions."""
        if not self.compilations:
            return self.entrants
        entrants = list(self.entrants)
        for index in np.flatnonzero(self.is_player).tolist():
            if compilation := self.compilations.get((index, self.conditions[cell])):
                entrants[index] = entrants[index]._replace(compilation=compilation)
        return entrants

    @functools.cached_property
    def rules(self) -> list[Any]:
        return [entrant.rule for entrant in self.entrants]

    @functools.cached_property
    def states(self) -> np.ndarray:
        """Of each entrant that is a finite machine, and 0 for the others."""
        return np.array([len(rule.cooperation) if isinstance(rule, Machine) else 0 for rule in self.rules])

    @functools.cached_property
    def is_memory_one(self) -> np.ndarray:
        return np.array([isinstance(rule, Machine) and rule.is_memory_one for rule in self.rules])

    @functools.cached_property
    def is_counter(self) -> np.ndarray:
        return np.array([isinstance(rule, Learner) and rule.is_counter for rule in self.rules])

    @functools.cached_property
    def is_player(self) -> np.ndarray:
        return np.array([rule is None for rule in self.rules])

    @functools.cached_property
    def is_agent(self) -> np.ndarray:
        return np.array([isinstance(rule, AgentRule) for rule in self.rules])

    @functools.cached_property
    def same_conditions(self) -> np.ndarray:
        """For each cell, the first that has its conditions."""
        return _first_alike(self.conditions)

    @functools.cached_property
    def same_but_for_game(self) -> np.ndarray:
        """For each cell, the first in which two tables play as they do in it."""
        return _first_alike([each._replace(game=None) for each in self.conditions])  # type: ignore[arg-type]

    def _reduced(self) -> tuple[list[Entrant], np.ndarray]:
        """Each rule is built once, in the first cell that is like all those in which it is needed."""
        same_game = _first_alike([each.game for each in self.conditions])
        reads_game = np.array([strategy.family.reads_game for strategy in self.strategies])
        built_in_cell = np.where(reads_game[self.lineups], same_game[:, None], 0)
        reads_all = np.array([strategy.family.reads_conditions for strategy in self.strategies])
        if reads_all.any():
            built_in_cell = np.where(reads_all[self.lineups], self.same_conditions[:, None], built_in_cell)
        needed, places = np.unique(built_in_cell * len(self.strategies) + self.lineups, return_inverse=True)
        built = [self._entrant(*divmod(code, len(self.strategies))) for code in needed.tolist()]
        keys = list(map(_key, built))
        first = first_alike(keys)
        distinct = sorted(set(first), key=keys.__getitem__)
        entrant = np.empty(len(built), int)
        entrant[distinct] = np.arange(len(distinct))
        return [built[each] for each in distinct], entrant[first][places]

    def _entrant(self, cell: int, index: int) -> Entrant:
        strategy = self.strategies[index]
        rule = strategy.rule_under(self.conditions[cell])
        return Entrant(strategy, rule and rule.simplest())


def among(items: Sequence[Any], pairs: np.ndarray) -> tuple[list[Any], np.ndarray]:
    """Only the items that these pairs of indices use, and the pairs as indices into them: what a task needs."""
    used, places = np.unique(pairs, return_inverse=True)
    return [items[index] for index in used], places.reshape(pairs.shape)


def _first_alike(keys: Sequence[Hashable]) -> np.ndarray:
    return np.array(first_alike(keys))


def _key(entrant: Entrant) -> tuple[Any, ...]:
    rule = entrant.rule
    if isinstance(rule, Machine):
        return 0, len(rule.cooperation), rule.cooperation, rule.transitions
    if isinstance(rule, Learner):
        return 1, rule.link, rule.start, rule.keep, rule.add, rule.gain
    # A label is a strategy's own, as strategies have been told apart.
    if isinstance(rule, Plan):
        return 2, entrant.strategy.spec, rule.conditions
    return (3, entrant.strategy.spec) if rule is None else (2, entrant.strategy.spec, rule.game)
