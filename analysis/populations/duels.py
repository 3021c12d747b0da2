"""One mutant among the residents of a finite population: what to ask the engine, and its chance to fix.

Selection acts on how much more a mutant earns than a resident. That is linear in the number of mutants, so it is
measured twice: for a lone mutant, and for the last resident. Each is one sum, whose payoffs share their errors.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ...core.intervals import ABOVE, ACROSS, AT, EXACT, Interval
from ...tournaments.engine.sums import Sums
from ...tournaments.populations.updating import Population
from ...tournaments.sources import Measured, Source
from .birth_death import extremes, log_fixation, log_fixation_ends


class Duels:
    """Adds its sums to a question. `cell`, `resident` and `mutant` are arrays of one shape, and so are its answers."""

    def __init__(
        self, source: Source, question: Sums, cell: Any, resident: Any, mutant: Any, **widths: Any
    ) -> None:
        assert source.populations
        self._cell = cell
        self._resident = resident
        self._mutant = mutant
        self._ties = source.ties[cell]
        self._populations = list(dict.fromkeys(source.populations))
        place = {population: place for place, population in enumerate(self._populations)}
        self._population = np.array([place[each] for each in source.populations])[cell]
        self.sizes = np.array([each.size for each in source.populations])[cell]

        one_other = 1 / (self.sizes - 1)
        self.alone = question.new(cell, **widths)
        question.add(self.alone, mutant, resident)
        question.add(self.alone, resident, mutant, weight=-one_other)
        question.add(self.alone, resident, resident, weight=one_other - 1)
        self._last = question.new(cell, **widths)
        question.add(self._last, mutant, mutant, weight=1 - one_other)
        question.add(self._last, mutant, resident, weight=one_other)
        question.add(self._last, resident, mutant, weight=-1)
        self._of_residents = [question.new(cell, slack=widths.get("slack", 0)) for _ in range(2)]
        question.add(self._of_residents[0], resident, mutant)
        question.add(self._of_residents[1], resident, resident)
        question.still_open = self._still_open
        self._gain_settles = bool(widths.get("slack"))  # whether it is enough that a lone mutant gains
        self._is_open = np.ones(cell.shape, bool)

    def log_relative_fixation(self, measured: Measured) -> Interval:
        """The log of N times the chance that one mutant takes over."""
        sides = self._mutant, self._resident
        payoffs = Interval.stacked(
            [measured.payoffs(self._cell, own, other) for own in sides for other in sides]
        )
        leads = Interval.stacked([measured.sums[self.alone], measured.sums[self._last]])
        found = Interval.exact(np.zeros(self._cell.shape))
        is_neutral = (leads.side(tie=self._ties) == AT).all(axis=0)
        is_sure = (payoffs.method == EXACT).all(axis=0)
        for population, own in self._groups(~is_neutral):
            population.check_fitness(payoffs.value[:, own])
            if population.selection:
                found[own] = Interval.exact(_log_relative(payoffs.value[:, own], population))
            unsure = own & ~is_sure & (population.selection > 0)
            if unsure.any():
                # Both pairs of ends hold, and either may be the closer.
                low, high = self._ends(measured.sums, unsure, population)
                worst, best = (_log_relative(case, population) for case in extremes(payoffs[:, unsure]))
                found.low[unsure] = np.minimum(np.maximum(low, worst), found.value[unsure])
                found.high[unsure] = np.maximum(np.minimum(high, best), found.value[unsure])
                found.method[unsure] = payoffs.method[:, unsure].max(axis=0)
                found.repetitions[unsure] = payoffs.repetitions[:, unsure].max(axis=0)
        return found

    def side(self, log_relative: Interval) -> np.ndarray:
        """Of the chance beside 1/N. Rounding grows with the number of terms in its sum."""
        return log_relative.side(tie=np.minimum(self._ties, 1e-9) + 1e-14 * self.sizes)

    def _groups(self, chosen: np.ndarray) -> Iterator[tuple[Population, np.ndarray]]:
        for place in np.unique(self._population[chosen]):
            yield self._populations[place], chosen & (self._population == place)

    def _ends(
        self, sums: Interval, chosen: np.ndarray, population: Population
    ) -> tuple[np.ndarray, np.ndarray]:
        alone, last, c, d = (sums[rows[chosen]] for rows in (self.alone, self._last, *self._of_residents))
        low, high = log_fixation_ends(alone, last, c, d, population)
        return low + np.log(population.size), high + np.log(population.size)

    def _still_open(self, sums: Interval) -> np.ndarray:
        """The sums of each duel whose chance may lie on either side of 1/N."""
        alone, last = (sums[rows].side(tie=self._ties) for rows in (self.alone, self._last))
        self._is_open &= (alone != last) | (alone == ACROSS)
        if self._gain_settles:
            self._is_open &= alone != ABOVE
        for population, own in self._groups(self._is_open):
            low, high = self._ends(sums, own, population)
            self._is_open[own] = (low < 0) & (high > 0)
        is_open = np.zeros(len(sums.value), bool)
        for rows in (self.alone, self._last, *self._of_residents):
            is_open[rows] = self._is_open
        return is_open


def _log_relative(payoffs: np.ndarray, population: Population) -> np.ndarray:
    a, b, c, d = payoffs
    return log_fixation(a, b, c, d, population) + np.log(population.size)
