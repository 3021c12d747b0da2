"""How payoffs decide who replaces whom: the update rules, and a population's checked settings.

To add a rule, write its odds and list it in RULES. The help, exact results and all simulators read it from there.
"""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...core import limits
from ...core.axes import Axis
from ...core.inputs import InputError
from ...core.kinds import Choice, Number, Whole
from ...core.options import Option, Options

SIZE = 100
SIZES = Whole(2, limits.POPULATION)
SELECTIONS = Number(0, limits.SELECTION)
STOPPING_RULES = ("fixation", "extinction", "steps")


class UpdateRule(NamedTuple):
    """`odds(own, other, w)` says how much likelier a player with payoff `own` is to pass on its strategy.

    Under a rule that `imitates`, these are the odds that `other` copies `own` when they meet. Under any other
    they are a ratio of fitness, and a parent is drawn by fitness. The function must rise with `own`, turn into
    its inverse when the two swap, only rise or only fall as both gain alike, and use only numpy's
    arithmetic, as it runs on arrays and is compiled too. It returns NaN for two players without fitness, which
    counts as even odds.
    """

    odds: Callable[[Any, Any, float], Any]
    logarithmic: bool = False  # the function gives the log of the odds, which cannot overflow
    imitates: bool = False
    strongest: float = limits.SELECTION
    lowest_payoff: Callable[[float], float] = lambda selection: -np.inf


def _linear_fitness(own: Any, other: Any, w: float) -> Any:
    return np.maximum(1 - w + w * own, 0.0) / np.maximum(1 - w + w * other, 0.0)


def _payoff_difference(own: Any, other: Any, w: float) -> Any:
    return w * (own - other)


RULES = {
    "moran": UpdateRule(_linear_fitness, strongest=1, lowest_payoff=lambda w: 1 - 1 / w if w else -np.inf),
    "exponential": UpdateRule(_payoff_difference, logarithmic=True),
    "fermi": UpdateRule(_payoff_difference, logarithmic=True, imitates=True),
}


class Population(NamedTuple):
    size: int
    rule: str
    selection: float

    @property
    def imitates(self) -> bool:
        return RULES[self.rule].imitates

    def check_fitness(self, payoffs: ArrayLike) -> None:
        """Refuse payoffs that would make a fitness negative."""
        if (lowest := np.asarray(payoffs).min()) < RULES[self.rule].lowest_payoff(self.selection) - 1e-12:
            raise InputError(
                f"A payoff of {lowest:.4g} gives a negative fitness under the rule {self.rule} at selection "
                f"{self.selection:g}. Use the rule exponential or fermi, or weaker selection."
            )

    def log_odds(self, own: ArrayLike, other: ArrayLike) -> np.ndarray:
        rule = RULES[self.rule]
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            odds = rule.odds(own, other, self.selection)
            odds = np.asarray(odds if rule.logarithmic else np.log(odds))
        odds[np.isnan(odds)] = 0
        return odds

    @property
    def usual_cap(self) -> int:
        """On steps. A neutral, well-mixed run of up to 3,000 players all but never reaches it."""
        return min(max(100 * self.size**2, 10**6), 10**9)


@dataclass(frozen=True, kw_only=True)
class PopulationOptions(Options):
    title = "Population"
    size: Annotated[int | None, Option(SIZES, "Players in the population.", varies=True)] = SIZE
    rule: Annotated[str, Option(Choice(RULES), "How payoffs decide who replaces whom.")] = "moran"
    selection: Annotated[Any, Option(SELECTIONS, "The strength of selection, w.", varies=True)] = 1

    def axes(self, varied: Sequence[Axis]) -> list[Axis]:
        """Those that it adds to the `varied`."""
        return []

    def population(self, **changes: Any) -> Population:
        population = Population(
            **{"size": self.size, "rule": self.rule, "selection": self.selection} | changes
        )
        strongest = RULES[self.rule].strongest
        if population.selection > strongest:
            raise InputError(
                f"selection is at most {strongest:g} under the rule {self.rule}, not {population.selection:g}. "
                "For stronger selection use the rule exponential or fermi."
            )
        return population

    def in_cells(self, cells: Sequence[Mapping[Axis, Any]]) -> list[Population] | None:
        """Each cell's population, or None for an infinite one."""
        own = {axis.option: axis for axis in cells[0] if axis.option in ("size", "selection")}
        if self.size is None and "size" not in own:
            if self.given or own:
                raise InputError(
                    "rule and selection belong to a finite population. Give its size, as in --size 100."
                )
            return None
        return [self.population(**{str(name): cell[axis] for name, axis in own.items()}) for cell in cells]


@dataclass(frozen=True, kw_only=True)
class PerhapsFinite(PopulationOptions):
    size: Annotated[
        int | None,
        Option(SIZES, "Judge in a population of so many players.", usual="an infinite one", varies=True),
    ] = None


@functools.cache
def compiled_odds(rule: str) -> Any:
    """The rule as a C function. A kernel that takes one is compiled and cached once for all rules."""
    from ...core.jit import c_function

    return c_function(RULES[rule].odds, "float64(float64, float64, float64)")
