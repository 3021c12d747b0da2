"""Payoffs of any two members of the spaces, known only as well as somebody has needed them."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from ...core import limits
from ...core.confidence import bounded_mean
from ...core.inputs import InputError
from ...strategies.rules import Learner, Machine
from ...tournaments.engine import moments
from ...tournaments.engine.compilation import compile_entrant
from ...tournaments.engine.field import Entrant
from ...tournaments.engine.lengths import Lengths
from ...tournaments.engine.pairs import OTHER_SIDE
from ...tournaments.engine.paths import path_of, play_if_deterministic
from ...tournaments.engine.solvers import chains, memory_one, memory_one_compiled
from .model import Member, Model
from .mutation import Crowd

# Of each interval. A verdict rests on one end of each of four, and so holds with a chance of 99%.
_MISS = 0.005
_REMEMBERED = 4096
_FIRST_MATCHES_OF_A_PLAYER = 32
_LARGEST_WAVE = 2**14
_COOPERATES = np.array([1.0, 1.0, 0.0, 0.0])
_PAIR = np.array([[0, 1]])
_SEATS = np.arange(2)
_ONE_CELL = np.arange(1)


class Meeting:
    """A pair. `low`, `payoff`, `high` and `cooperation` have a number for each seat."""

    def __init__(self, meetings: Meetings, first: Member, second: Member) -> None:
        self._meetings = meetings
        self._members = first, second
        worth = np.array([meetings.game, _COOPERATES])
        # [payoff or cooperation, seat, outcome]
        self._worth = np.stack([worth, worth[:, OTHER_SIDE]], axis=1)
        if first == second:  # a match against oneself is one sample, the mean of its two sides
            self._worth[:] = self._worth.mean(axis=1, keepdims=True)
        self._extremes = self._worth[0].min(axis=1), self._worth[0].max(axis=1)
        self._moments = moments.no_moments(2, 1)
        self.low, self.high = self._extremes
        self.payoff = (self.low + self.high) / 2
        self.cooperation = np.zeros(2)
        self.matches = 0
        self.is_known = False  # at all
        self.is_final = False

    @property
    def width(self) -> float:
        return max(self.high - self.low)

    def refine(self) -> None:
        """Solve it, or play about as many matches again."""
        meetings = self._meetings
        if not self.is_known and (shares := meetings.solved(*self._members)) is not None:
            self.payoff, self.cooperation = self._worth @ shares
            self.low = self.high = self.payoff
            self.is_known = self.is_final = True
            return
        payoffs, rates = self._worth @ meetings.next_wave(*self._members, self.matches)
        played = payoffs.shape[1]
        moments.merge(self._moments, _SEATS, moments.of_blocks(payoffs[:, None], 1, played))
        self.matches += played
        self.cooperation = self.cooperation + (rates.mean(axis=1) - self.cooperation) * played / self.matches
        self.payoff = self._moments.mean[:, 0].copy()
        variance = self._moments.squares[:, 0, 0] / self.matches
        low, high = bounded_mean(self.matches, self.payoff, variance, *self._extremes, _MISS)
        self.low = np.minimum(low, self.payoff)
        self.high = np.maximum(high, self.payoff)
        self.is_known = True
        self.is_final = self.width <= limits.FINEST_TOLERANCE * np.ptp(meetings.game)

    def refine_to(self, width: float) -> None:
        """An infinite one asks only that it be known at all."""
        while not self.is_known or (self.width > width and not self.is_final):
            self.refine()


class Meetings:
    """Those of one task. Its matches are named by `seed`, and it forgets the pairs that it has not met for longest."""

    def __init__(self, model: Model, seed: int) -> None:
        self.model = model
        self.game = np.array(model.conditions.game, float)
        self._seed = seed
        self._conditions = memory_one.packed([model.conditions])
        self.between: Callable[[Member, Member], Meeting] = functools.lru_cache(_REMEMBERED)(
            functools.partial(Meeting, self)
        )
        self._entrant = functools.lru_cache(_REMEMBERED // 16)(self._new_entrant)
        self._compiled = functools.lru_cache(_REMEMBERED // 16)(self._compile)

    def play_alike(self, first: Member, second: Member) -> bool:
        """Whether they are known to have the same table."""
        if first == second:
            return True
        one = self._entrant(first).rule
        other = self._entrant(second).rule
        return isinstance(one, Machine | Learner) and one == other

    def solved(self, first: Member, second: Member) -> np.ndarray | None:
        """The shares of the four outcomes, if they can be had without sampling."""
        conditions = self.model.conditions
        method = self.model.precision.method
        if self.model.precision.samples_all_pairs:
            return None
        entrants = [self._entrant(first), self._entrant(second)]
        rules: list[Any] = [each.rule for each in entrants]
        shares = np.full(4, np.nan)
        if all(isinstance(rule, Machine) and rule.is_memory_one for rule in rules):
            vectors = np.array([rule.vector for rule in rules], float)
            [shares] = memory_one_compiled.solve(vectors, _PAIR, self._conditions, _ONE_CELL)
        elif all(isinstance(rule, Machine) for rule in rules):
            [shares] = chains.solve(rules, _PAIR, conditions)
        elif not (conditions.noise or conditions.misperception or conditions.long_run) and all(
            each.needs_compiler or not each.rule.stochastic for each in entrants
        ):
            [shares] = play_if_deterministic(
                [self._compiled(first), self._compiled(second)], _PAIR, conditions
            )
        if not np.isnan(shares).any():
            return shares
        if conditions.long_run or method == "exact":
            mend = "Give a number of rounds with --turns" if conditions.long_run else "Use --method auto"
            raise InputError(
                f"Cannot solve {entrants[0].strategy.spec} against {entrants[1].strategy.spec} exactly. "
                f"Among spaces, only pairs of finite machines of moderate size are solved. {mend}."
            )
        return None

    def next_wave(self, first: Member, second: Member, played: int) -> np.ndarray:
        """[outcome, match] shares of the matches that follow so many. Only all of them are a fair sample."""
        conditions = self.model.conditions
        entrants = [self._compiled(first), self._compiled(second)]
        path = path_of(entrants, self.model.precision.method)
        block = max(path.block, _FIRST_MATCHES_OF_A_PLAYER)
        count = min(played or self.model.precision.repetitions or block, _LARGEST_WAVE)
        matches = range(played, played + count)
        lengths = Lengths.drawn(conditions, self._seed, matches, matches)
        return path.play(entrants, _PAIR, conditions, self._seed, matches, lengths=lengths).shares[0]

    def _new_entrant(self, member: Member) -> Entrant:
        strategy = self.model.spaces[member.space].at(member.point)
        rule = strategy.rule_under(self.model.conditions)
        return Entrant(strategy, rule.simplest() if isinstance(rule, Learner) else rule)

    def _compile(self, member: Member) -> Entrant:
        return compile_entrant(self._entrant(member), self.model.conditions)


def member_at(crowd: Crowd, kind: int) -> Member:
    return Member(int(crowd.space[kind]), tuple(crowd.point[kind].tolist()))
