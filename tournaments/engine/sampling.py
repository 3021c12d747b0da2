"""Playing ever more matches for the sums that are not yet precise enough."""

import math
from typing import NamedTuple

import numpy as np

from ...core import limits, work
from ...core.intervals import IN_PYTHON, Interval
from . import moments
from .evidence import Evidence, count_sufficient_matches, interval_of
from .field import Field
from .moments import Moments
from .pairs import OTHER_SIDE, Pairs, Terms
from .paths import PYTHON
from .sums import Precision
from .waves import Path, Wave, play_wave, rounds_of
from .workload import Job, review_jobs

_GROWTH = 1.5
_USUAL_BATCHES = 8
_FEWEST_MATCHES = 2  # whatever the budget
_PILOT = 16  # of fixed repetitions, one in so many is played first, to choose the bets


class Batch(NamedTuple):
    pairs: np.ndarray
    matches: int
    shares: np.ndarray  # [pair, outcome but DD]


class Sampler:
    """Samples the terms of one path. Its `rows` are the sums that have any, and arrays have a place for each."""

    def __init__(self, pairs: Pairs, terms: Terms, path: Path, precision: Precision) -> None:
        self.pairs = pairs
        self.path = path
        self.precision = precision
        self.rows, row_of_term, counts = np.unique(terms.row, return_inverse=True, return_counts=True)
        self.own_pairs = np.unique(terms.pair)
        self.terms = terms._replace(row=row_of_term)
        self._is_single = counts == 1
        lowest = np.bincount(row_of_term, terms.worth.min(axis=1))
        highest = np.bincount(row_of_term, terms.worth.max(axis=1))
        self._widest_range = float((highest - lowest).max())
        one_wave = precision.repetitions is not None and precision.repetitions <= path.first_matches
        self.evidence = Evidence(lowest, highest, chooses_bets=path.budget == math.inf and not one_wave)
        self.shares = moments.no_moments(len(self.own_pairs), 3)
        self.batches: list[Batch] = []
        self.played = 0
        self.budget = path.budget
        self._replay_budget = math.inf if precision.repetitions else PYTHON.budget
        self._replayed_rounds_per_match = 0.0

    def extend(self, wanted: np.ndarray, reach: np.ndarray, miss: np.ndarray) -> bool:
        """Play the next wave for the rows in this mask, aiming at intervals of this `reach`. False if none is left."""
        rows = np.flatnonzero(wanted)
        terms = self.terms.where(wanted[self.terms.row])
        chosen = np.unique(terms.pair)
        cost = self._get_cost(chosen)
        matches = range(self.played, self._next_count(cost))
        if self._replayed_rounds_per_match and not self.precision.repetitions:
            # Matches that compiled code leaves to Python have Python's budget.
            block_count = max(self._replay_budget, 0) // (self._replayed_rounds_per_match * self.path.block)
            matches = matches[: int(block_count) * self.path.block]
        if not matches:
            return False
        self.played = matches.stop
        self.budget -= cost * len(matches)
        may_go_on = self.budget < math.inf and not self.precision.repetitions
        rounds_to_come = max(self.budget, 0) if may_go_on else 0
        is_single = self._is_single[terms.row]
        several = terms.where(~is_single)
        replay_counts = work.get_run_context().replay_counts
        earlier_replay_count = replay_counts.total()
        wave = play_wave(
            self.pairs,
            chosen,
            several,
            matches,
            self.path,
            self.precision.seed,
            rounds_to_come,
        )
        replayed_rounds = (replay_counts.total() - earlier_replay_count) * (
            cost / len(chosen) + PYTHON.setup_rounds
        )
        self._replay_budget -= replayed_rounds
        self._replayed_rounds_per_match = replayed_rounds / len(matches)
        moments.merge(self.shares, np.searchsorted(self.own_pairs, chosen), wave.of_pairs)
        if self.precision.repetitions:
            reach = self.evidence.reach_after(np.arange(len(self.rows)), self.precision.repetitions, miss)
        self.evidence.add(rows, self._of_rows(rows, terms.where(is_single), wave), reach[rows])
        if self.precision.in_step:
            self.batches.append(Batch(chosen, len(matches), wave.of_pairs.mean))
        return True

    def _get_cost(self, chosen: np.ndarray) -> int:
        """What one match of each of these pairs takes from the budget."""
        return rounds_of(self.pairs, chosen) + self.path.setup_rounds * len(chosen)

    def has_played(self, pair: np.ndarray) -> np.ndarray:
        return np.isin(pair, self.own_pairs)

    def means(self, pair: np.ndarray, worth: np.ndarray, miss: float) -> Interval:
        """Of what a match of each of these pairs is worth."""
        found = moments.of_worth(self.shares, np.searchsorted(self.own_pairs, pair), self._fair(pair, worth))
        ends = worth.min(axis=1), worth.max(axis=1)
        return interval_of(found, *ends, miss, self.precision.is_approximate, self.path.method)

    def deviations(self, pair: np.ndarray, worth: np.ndarray) -> np.ndarray:
        """[batch, pair]: squared and summed over B batches, they are B - 1 times the variance of a mean's worth."""
        batches = [batch for batch in self.batches if pair[0] in batch.pairs]
        worth = self._fair(pair, worth)
        above_dd = worth[:, :3] - worth[:, 3:]
        means = np.array(
            [(batch.shares[np.searchsorted(batch.pairs, pair)] * above_dd).sum(axis=1) for batch in batches]
        )
        parts = np.array([batch.matches for batch in batches], float)[:, None]
        parts /= parts.sum()
        return (means - (parts * means).sum(axis=0)) * np.sqrt(parts)

    def _fair(self, pair: np.ndarray, worth: np.ndarray) -> np.ndarray:
        """A match against oneself is one sample, the mean of its two sides."""
        is_alone = self.pairs.seated[pair, 0] == self.pairs.seated[pair, 1]
        return np.where(is_alone[:, None], (worth + worth[:, OTHER_SIDE]) / 2, worth)

    def _of_rows(self, rows: np.ndarray, single: Terms, wave: Wave) -> Moments:
        """A sum of one term follows from its pair. Others were sampled match by match."""
        found = moments.no_moments(len(rows), 1)
        of_single = moments.of_worth(
            wave.of_pairs, np.searchsorted(wave.pairs, single.pair), self._fair(single.pair, single.worth)
        )
        for own_rows, own in ((single.row, of_single), (wave.rows, wave.of_rows)):
            for whole, part in zip(found, own, strict=True):
                whole[np.searchsorted(rows, own_rows)] = part
        return found

    def _next_count(self, rounds_per_match: int) -> int:
        """How many matches will have been played after the next wave."""
        block = self.path.block
        fixed = self.precision.repetitions
        if self.precision.in_step and self.path.budget == math.inf:
            return min(
                self.played + max(self.played // _USUAL_BATCHES // block, 1) * block,
                fixed or limits.REPETITIONS,
            )
        if fixed:
            has_pilot = self.path.budget == math.inf and not self.played and fixed > self.path.first_matches
            return max(fixed // _PILOT // block, 1) * block if has_pilot else fixed
        wanted = max(self.path.first_matches, math.ceil(self.played * _GROWTH / block) * block)
        if self.budget < math.inf:
            wanted = min(wanted, max(self.played + int(self.budget // rounds_per_match), _FEWEST_MATCHES))
        return min(wanted, limits.REPETITIONS)

    @property
    def has_enough_batches(self) -> bool:
        return (
            not self.precision.in_step or self.path.budget < math.inf or len(self.batches) >= _USUAL_BATCHES
        )

    @property
    def job(self) -> Job:
        """The most matches that it may play."""
        precision = self.precision
        sufficient = count_sufficient_matches(self._widest_range, precision.tolerance, precision.miss)
        affordable = min(self.budget // self._get_cost(self.own_pairs), sufficient)
        return Job(self.path, self.own_pairs, self.precision.repetitions or max(affordable, _FEWEST_MATCHES))


def review_field(field: Field, path: Path, match_count: int, seed: int, is_default: bool) -> None:
    """As `review_samplers`, for a field of two strategies that play each other in every cell."""
    if _is_slow(path):
        cells = np.arange(len(field.conditions))
        pairs = Pairs(field, cells, np.zeros_like(cells), np.ones_like(cells))
        review_jobs(pairs, [Job(path, np.arange(len(pairs)), match_count)], seed, is_default)


def _is_slow(path: Path) -> bool:
    return path.budget < math.inf or path.method == IN_PYTHON


def review_samplers(samplers: list[Sampler]) -> None:
    """Estimate the time of those that play Players or run in Python. It decides whether processes are used."""
    slow = [each for each in samplers if _is_slow(each.path)]
    if not slow:
        return
    pairs, precision = slow[0].pairs, slow[0].precision
    jobs = [sampler.job for sampler in slow]
    estimates = review_jobs(pairs, jobs, precision.seed, may_stop_early=not precision.repetitions)
    for sampler, job, seconds in zip(slow, jobs, estimates, strict=True):
        if sampler.path.seconds_per_round:
            measured = seconds / job.match_count / rounds_of(pairs, job.pairs)
            sampler.path = sampler.path._replace(
                seconds_per_round=max(measured, sampler.path.seconds_per_round)
            )
