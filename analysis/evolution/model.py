"""What evolves in one cell of a study, and how."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from ...strategies.conditions import Conditions
from ...strategies.spaces import Space, vector_of
from ...tournaments.engine.field import Entrant
from ...tournaments.engine.sums import Precision
from ...tournaments.populations.updating import Population

RARE, REPLICATOR = PROCESSES = "rare", "replicator"
UNIFORM, ARCSINE = DRAWS = "uniform", "arcsine"

# Nowak and Sigmund's constants.
ENTERING_SHARE = 0.002
LEAST_SHARE = 0.001
LEAST_CHANCE = 0.001  # of C, and of D


class Member(NamedTuple):
    """A strategy, as a point in one of a model's spaces."""

    space: int
    point: tuple[float, ...]


@dataclass(frozen=True)
class Model:
    spaces: list[Space]
    sources: int  # mutants come from so many of the spaces; each later one is a start that lies outside them
    starts: list[Member]  # which the runs take in turn
    draw: str
    step: float | None
    population: Population | None  # None for the replicator's infinite one
    mutation: float  # the replicator's chance of a mutant in a generation
    conditions: Conditions
    precision: Precision

    @property
    def width(self) -> int:
        """The most values that a point has."""
        return max(len(space.ranges) for space in self.spaces)

    @cached_property
    def is_compiled(self) -> bool:
        """Whole runs are, if each point gives the chances of a memory-one strategy and all pairs are solved."""
        return not self.precision.samples_all_pairs and all(
            space.vector_names if space.ranges else vector_of(space.base, self.conditions.game)
            for space in self.spaces
        )

    @cached_property
    def typical_rules(self) -> list[Any]:
        """The rule in the middle of each space, or None for a Player."""
        return [space.at(space.middle).rule_under(self.conditions) for space in self.spaces]

    @cached_property
    def typical_entrants(self) -> list[Entrant]:
        """The strategy in the middle of each space, compiled if it is an Agent or a Player."""
        from ...tournaments.engine.compilation import compile_entrant

        pairs = zip(self.spaces, self.typical_rules, strict=True)
        return [
            compile_entrant(Entrant(space.at(space.middle), rule), self.conditions) for space, rule in pairs
        ]

    def start_of(self, run: int) -> Member:
        return self.starts[run % len(self.starts)]
