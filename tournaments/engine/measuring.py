"""Answering a question: solving what is cheap to solve, and sampling the rest until each sum is precise enough."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ...core.intervals import ACROSS, BOUNDED, EXACT, IN_PYTHON, Interval
from .field import Field
from .pairs import OTHER_SIDE, Pairs, like_terms_added
from .solvers import bounding, choosing
from .sums import Precision, Sums

if TYPE_CHECKING:
    from .sampling import Sampler

_COOPERATES = np.array([1.0, 1.0, 0.0, 0.0])
_CHEAP_ROUNDS = 10**9  # of a pair: up to here, a sum's wish for a finer width is granted
_FEWEST_BATCHES = 4
_FEW_CELLS = 4


class Measurement:
    """`sums` is the answer. `payoffs` and `cooperation` read the pairs that were met on the way."""

    def __init__(self, field: Field, question: Sums, precision: Precision) -> None:
        self.field = field
        self.precision = precision
        # Payoffs count from here, so that a difference loses no digits to what they have in common.
        self._offset = np.clip(0, field.games.min(axis=1), field.games.max(axis=1))
        self._rows = question.rows
        self._entries = entries = question.entries
        self._still_open = question.still_open
        self._known = question.known
        self._cell_of_entry = self._rows.cell[entries.row]
        self._pairs = Pairs(field, self._cell_of_entry, entries.player, entries.opponent)
        self._solved = choosing.solve_cheaply(self._pairs, precision)
        if precision.method == "auto" and (precision.in_step or question.is_delicate):
            bounding.bound_for_populations(self._pairs, self._solved)
        self._samplers = self._start_samplers()
        self._parts = np.zeros(question.count, np.int8)  # how many paths sample each sum
        for sampler in self._samplers:
            self._parts[sampler.rows] += 1
        self.miss = precision.miss
        if precision.together:
            decisive = int(np.count_nonzero(self._parts[self._rows.tolerance < np.inf]))
            self.miss /= precision.together * max(decisive, 1)
        self._unsampled = self._solved_part()  # without the sampled pairs, even once they are solved too
        self.sums = self._sample()
        if not precision.samples_all_pairs and self.sums.method.any():
            self._solve_open_signs()

    def sums_missing(self, miss: float) -> Interval:
        """The sums, with intervals that each have another chance to miss."""
        return self._total(
            self._unsampled, [self._sampled_part(each, slice(None), miss) for each in self._samplers]
        )

    def payoffs(self, cell: ArrayLike, player: ArrayLike, opponent: ArrayLike) -> Interval:
        """Of pairs that are terms of the sums. Arguments broadcast."""
        return self._of_pairs(cell, player, opponent, self.field.games)

    def cooperation(self, cell: ArrayLike, player: ArrayLike, opponent: ArrayLike) -> Interval:
        return self._of_pairs(cell, player, opponent, np.broadcast_to(_COOPERATES, self.field.games.shape))

    def deviations(self, cell: int) -> np.ndarray | None:
        """[payoff or cooperation, batch, player, opponent]: how the errors of a cell's pairs go together, if known."""
        if len(self._samplers) != 1 or self._samplers[0].path.budget < np.inf:
            return None
        [sampler] = self._samplers
        places = np.arange(self.field.lineups.shape[1])
        pair, seat = self._pairs.find(cell, places[:, None], places)
        sampled = sampler.has_played(pair) & ~self._solved.is_known[pair]
        if not sampled.any() or not sampler.batches:
            return None
        found = [
            sampler.deviations(pair[sampled], np.where(seat[sampled, None], worth[OTHER_SIDE], worth))
            for worth in (self.field.games[cell], _COOPERATES)
        ]
        deviations = np.zeros((2, len(found[0]), *pair.shape))
        deviations[:, :, sampled] = found
        return deviations if len(found[0]) >= _FEWEST_BATCHES else None

    def _of_pairs(self, cell: Any, player: Any, opponent: Any, worth: np.ndarray) -> Interval:
        pair, seat = self._pairs.find(cell, player, opponent)
        cell = np.broadcast_to(cell, pair.shape)
        means = self._solved.means(pair, seat, cell, worth)
        if self._solved.is_known.all():
            return means
        unknown = ~self._solved.is_known[pair]
        lowest = worth.min(axis=1)[cell[unknown]]
        highest = worth.max(axis=1)[cell[unknown]]
        means[unknown] = Interval((lowest + highest) / 2, lowest, highest)  # unless a sum needed it
        for sampler in self._samplers:
            own = unknown & sampler.has_played(pair)
            seen = np.where(seat[own, None], worth[cell[own]][:, OTHER_SIDE], worth[cell[own]])
            means[own] = sampler.means(pair[own], seen, self.miss)
        return means

    def _solved_part(self) -> Interval:
        total = self._solved_terms()
        for rows, known in self._known:
            total[rows] += known
        return total

    def _solved_terms(self) -> Interval:
        entries = self._entries
        count = len(self._rows.cell)
        games = self.field.games
        offset = self._offset
        pair = self._pairs.of_entry
        values = self._solved.values(
            pair, self._pairs.seat_of_entry, self._cell_of_entry, games - offset[:, None]
        )
        values *= entries.weight
        value = np.bincount(entries.row, values, count)
        if offset.any():
            value += np.bincount(entries.row, entries.weight, count) * offset[self._rows.cell]
        if not self._solved.error.any():
            return Interval.exact(value)
        unsure = self._terms(self._solved.error[pair] > 0)
        error = np.bincount(unsure.row, self._solved.error[unsure.pair] * np.ptp(unsure.worth, axis=1), count)
        return Interval(
            value, value - error, value + error, method=np.where(error > 0, BOUNDED, EXACT).astype(np.int8)
        )

    def _terms(self, chosen: np.ndarray) -> Any:
        """Of the entries in this mask."""
        games = self.field.games - self._offset[:, None]
        pairs = self._pairs
        entries = self._entries
        row = entries.row[chosen]
        weight = entries.weight[chosen]
        pair = pairs.of_entry[chosen]
        seat = pairs.seat_of_entry[chosen]
        return like_terms_added(pairs, row, pair, seat, weight, games[self._rows.cell])

    def _start_samplers(self) -> list[Sampler]:
        if self._solved.is_known.all():
            return []  # and numba may never be imported
        from .paths import paths_of
        from .sampling import Sampler, review_samplers

        terms = self._terms(~self._solved.is_known[self._pairs.of_entry])
        samplers = [
            Sampler(self._pairs, terms.where(takes[terms.pair]), path, self.precision)
            for path, takes in paths_of(self._pairs, np.unique(terms.pair), self.precision)
        ]
        review_samplers(samplers)
        return samplers

    def _sampled_part(self, sampler: Sampler, places: Any, miss: float) -> Interval:
        """The parts of a sum are sampled apart, and share its chance to miss."""
        places = np.arange(len(sampler.rows))[places]
        misses = miss / self._parts[sampler.rows[places]]
        return sampler.evidence.interval(places, misses, self.precision.is_approximate, sampler.path.method)

    def _total(self, solved: Interval, parts: list[Interval]) -> Interval:
        total = solved.copy() if parts else solved
        for sampler, part in zip(self._samplers, parts, strict=True):
            total[sampler.rows] += part
        return total

    def _sample(self) -> Interval:
        """A sum keeps the moments that it had when it stopped, though its pairs may play on for others."""
        sums = self._unsampled.copy()
        wanted = [np.ones(len(sampler.rows), bool) for sampler in self._samplers]
        parts = [Interval.exact(np.zeros(len(sampler.rows))) for sampler in self._samplers]
        tolerance = self._tolerance()
        while any(rows.any() for rows in wanted):
            reach = self._widths_wanted(sums, tolerance) / 2
            for sampler, rows, part in zip(self._samplers, wanted, parts, strict=True):
                shared = self._parts[sampler.rows]
                if rows.any() and sampler.extend(rows, reach[sampler.rows] / shared, self.miss / shared):
                    part[rows] = self._sampled_part(sampler, rows, self.miss)
                else:
                    rows[:] = False
            sums = self._total(self._unsampled, parts)
            if not self.precision.repetitions:
                tolerance = self._tolerance()
                self._drop_finished(wanted, parts, sums, tolerance)
        return sums

    def _tolerance(self) -> np.ndarray:
        """Each sum's, which is finer while its pairs have cost little."""
        widths = self._rows.tolerance
        if (self._rows.wish < widths).any() and self._samplers and self._samplers[-1].path.budget == np.inf:
            rounds = np.array([each.long_run or each.rounds() for each in self.field.conditions])
            is_cheap = self._samplers[0].played * rounds[self._rows.cell] < _CHEAP_ROUNDS
            widths = np.where(is_cheap, self._rows.wish, widths)
        return widths * np.float64(self.precision.tolerance)

    def _widths_wanted(self, sums: Interval, tolerance: np.ndarray) -> np.ndarray:
        """The width at which each sum would stop, if it stayed where it is."""
        slack = self._rows.slack * self.precision.tolerance
        by_size = np.where(slack == np.inf, 2 * abs(sums.value), np.minimum(abs(sums.value), slack))
        return np.maximum(by_size, tolerance)

    def _drop_finished(
        self, wanted: list[np.ndarray], parts: list[Interval], sums: Interval, tolerance: Any
    ) -> None:
        has_sign = (self._rows.slack > 0) & (sums.side() != ACROSS)
        is_enough = (sums.width <= self._widths_wanted(sums, tolerance)) | (self._rows.slack == np.inf)
        may_stop = has_sign & (is_enough | (sums.method == IN_PYTHON))
        if self._still_open:
            may_stop &= ~self._still_open(sums)
        goes_on = (sums.width > tolerance) & ~may_stop
        for sampler, rows, part in zip(self._samplers, wanted, parts, strict=True):
            own = sampler.rows
            needs_more = goes_on[own] & (part.width > tolerance[own] / self._parts[own])
            if self.precision.in_step:
                shared_cell = self.field.same_but_for_game[self._rows.cell[own]]
                needs_more = np.isin(shared_cell, shared_cell[needs_more & rows]) | (
                    not sampler.has_enough_batches
                )
            rows &= needs_more

    def _solve_open_signs(self) -> None:
        """A sum whose sign matters, and which is left open, is solved if that is possible at all."""
        rows = self._entries.row
        pair = self._pairs.of_entry
        is_open = self._open_signs()
        if not is_open.any():
            return
        unsolvable = ~choosing.solvable(self._pairs)
        counters = bounding.of_two_counters(self._pairs) & unsolvable
        hopeless = ~self._solved.is_known & unsolvable & ~counters
        is_open &= ~self._has_any(hopeless)
        needed = np.unique(pair[is_open[rows] & ~self._solved.is_known[pair] & ~counters[pair]])
        if len(needed):
            choosing.solve_at_need(self._pairs, needed, self._solved, may_be_rough=True)
            self._take_solved()
        self._bound_open_signs(counters)
        still_needed = np.intersect1d(needed[self._solved.error[needed] > 0], pair[self._open_signs()[rows]])
        if len(still_needed):
            choosing.solve_at_need(self._pairs, still_needed, self._solved)
            self._take_solved()

    def _bound_open_signs(self, counters: np.ndarray) -> None:
        """The pairs in this mask are solved ever more finely, for as long as an open sum needs them."""
        rows = self._entries.row
        pair = self._pairs.of_entry
        hopeless = ~self._solved.is_known & ~counters
        # An open verdict is not worth seconds in a map, or to a user who has capped the work.
        is_worth_more = len(self.field.conditions) <= _FEW_CELLS and not self.precision.repetitions
        budget = bounding.GENEROUS if is_worth_more else bounding.USUAL
        bounds = bounding.Bounds(self._pairs, np.flatnonzero(counters), budget, favours_alike=True)
        while True:
            is_open = self._open_signs() & ~self._has_any(hopeless)
            if not bounds.tighten(np.isin(bounds.chosen, pair[is_open[rows]])):
                return
            so_far = np.where(self._solved.is_known, self._solved.error, bounding.USEFUL_ERROR)
            bounds.hand_over(self._solved, bounds.error < so_far[bounds.chosen])
            self._take_solved()
            hopeless[bounds.chosen] = bounds.has_failed & ~self._solved.is_known[bounds.chosen]

    def _open_signs(self) -> np.ndarray:
        is_open = (self._rows.slack > 0) & (self.sums.side() == ACROSS)
        if self._still_open:
            is_open |= self._still_open(self.sums)
        return is_open & (self.sums.method != EXACT)

    def _has_any(self, pairs: np.ndarray) -> np.ndarray:
        """Which sums have a term in this mask of pairs."""
        return np.bincount(self._entries.row, pairs[self._pairs.of_entry], len(self._rows.cell)) > 0

    def _take_solved(self) -> None:
        """For the sums that are now solved in full, and better known that way."""
        solved = self._solved_part()
        is_better = ~self._has_any(~self._solved.is_known) & (solved.width <= self.sums.width)
        self.sums[is_better] = solved[is_better]
