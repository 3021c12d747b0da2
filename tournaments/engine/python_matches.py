"""Matches in plain Python. They meet the errors and the draws that the simulator would."""

import contextlib
import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ...core import limits, work
from ...core.inputs import InputError, within_limit
from ...core.objects import is_users, module_of
from ...strategies.blame import failure
from ...strategies.conditions import Conditions
from ...strategies.families import Strategy
from ...strategies.isolation import SharedState, generators_of
from ...strategies.random_state import (
    GlobalGenerators,
    are_states_equal,
    get_generator_state,
    globals_kept,
    seed_each,
    seed_globals,
    watch_generators,
    watch_global_generators,
)
from .field import Entrant
from .lengths import Lengths
from .simulator.blocks import NOT_WATCHED
from .simulator.guests import derive_seeds
from .simulator.streams import luck_of_match
from .simulator.tallies import Tallies
from .stepping import Luck, Record, RoundObserver, RuleSeat, Seat, play_rounds

_REPEATABILITY_ROUNDS = 60
_WHILE_MAKING = 0x9E3779B9  # strategies are made from other random numbers than they play with


def play(
    entrants: Sequence[Entrant],
    pairs: np.ndarray,
    conditions: Conditions,
    seed: int,
    matches: range,
    *,
    lengths: Lengths | None = None,
    watched: np.ndarray = NOT_WATCHED,
) -> Tallies:
    lengths = lengths or Lengths.whole(conditions, len(matches))
    tallies = Tallies.empty(len(pairs), len(watched), len(matches))
    for pair, (first, second) in enumerate(pairs):
        pairing = Pairing(entrants[first], entrants[second], conditions, seed)
        for column, number in enumerate(matches):
            tallies.record(
                pair, column, pairing.match(number, int(lengths.rounds[column])).outcomes, lengths, watched
            )
    return tallies


def check_length(conditions: Sequence[Conditions]) -> None:
    longest = max(each.rounds() for each in conditions)
    within_limit(longest, limits.PYTHON_MATCH_ROUNDS, "rounds in a match of a Player", "Play shorter matches")


def check_repeatable(first: Entrant, second: Entrant, conditions: Conditions, seed: int) -> None:
    """Play a few rounds twice, so that a strategy that fails, or cannot be repeated, is named before any wait."""
    pairing = Pairing(first, second, conditions, seed)
    rounds = min(conditions.rounds(), _REPEATABILITY_ROUNDS)
    once, twice = (np.array(pairing.match(0, rounds).intended).T for _ in range(2))
    if len(differing := np.argwhere(once != twice)):
        turn, seat = differing[0]
        raise InputError(
            f"{(first, second)[seat].strategy.spec} made another move in round {turn + 1} when one match was played "
            "twice. So it keeps something between matches, as in a file or a library's object, or draws on the clock "
            "or the system. Keep its state on self, and draw from random or numpy.random."
        )


def get_shared_state(strategy: Strategy) -> SharedState:
    """Finding that of a large team takes a second. Only axelrod's own code is sure not to change during a command."""
    if strategy.has_spec and strategy.spec.startswith("axl:"):
        return _get_library_state(work.get_run_context().run_id, strategy)
    return SharedState(strategy.code)


@functools.lru_cache(maxsize=512)
def _get_library_state(_run_id: str, strategy: Strategy) -> SharedState:
    return SharedState(strategy.code)


class _UsesRandomness(BaseException):
    """Ends a match that was expected to be deterministic."""


class Pairing:
    """Plays matches of two entrants, each from a fresh state and from seeds of its own."""

    def __init__(self, first: Entrant, second: Entrant, conditions: Conditions, seed: int) -> None:
        self.entrants = first, second
        self.conditions = conditions
        self.seed = seed
        # Each seat's shared state, if it runs code other than ours.
        states = [get_shared_state(first.strategy) if first.runs_foreign_code else None]
        if second.strategy is first.strategy:
            states *= 2
        else:
            states.append(get_shared_state(second.strategy) if second.runs_foreign_code else None)
        self._shared = [state for state in dict.fromkeys(states) if state]
        self._uses_globals = [bool(state and state.has_other_randomness) for state in states]
        self._holds_generators = list(map(bool, states))  # until an instance shows otherwise

    def match(
        self, number: int, rounds: int, with_states: bool = False, after_choosing: RoundObserver | None = None
    ) -> Record:
        return self._play(number, rounds, Record(with_states), after_choosing)

    def play_if_deterministic(self, rounds: int) -> Record | None:
        """Play the pair's only possible match, or return None if anything draws a random number."""
        if any(self._uses_globals):
            return None
        try:
            first, second = (
                self._play(number, rounds, Record(), forbids_randomness=True) for number in (0, 1)
            )
        except _UsesRandomness:
            return None
        return first if first.executed == second.executed else None

    def _play(
        self,
        number: int,
        rounds: int,
        record: Record,
        after_choosing: RoundObserver | None = None,
        forbids_randomness: bool = False,
    ) -> Record:
        own_seeds, global_seeds = zip(
            *(derive_seeds(self.seed, number, seat) for seat in (0, 1)), strict=True
        )
        luck = [luck_of_match(self.seed, number, seat, self.conditions, rounds) for seat in (0, 1)]
        try:
            with contextlib.ExitStack() as isolation:
                detectors: list[Callable[[], bool]] = []
                if self._shared:
                    isolation.enter_context(globals_kept())
                snapshots = [
                    isolation.enter_context(state.kept(seed))
                    for state, seed in zip(self._shared, global_seeds, strict=False)
                ]
                detectors += [snapshot.have_generators_advanced for snapshot in snapshots]
                seats = [
                    self._create_seat(seat, own_seeds[seat], global_seeds[seat], luck[seat])
                    for seat in (0, 1)
                ]
                self._introduce_opponents(seats, own_seeds)
                if forbids_randomness:
                    detectors += map(_watch_seat, seats, own_seeds, strict=True)
                    _stop_if_any(detectors)
                seats = self._seed_globals(seats, global_seeds)
                detectors += [watch_global_generators()] if forbids_randomness and self._shared else []
                digests = [state.check_iterators() for state in self._shared]
                play_rounds(seats, luck, rounds, record, after_choosing)
                for state, digest in zip(self._shared, digests, strict=True):
                    state.check_iterators(digest)
                if forbids_randomness:
                    _stop_if_any(detectors)
        except InterruptedError:
            raise
        except (Exception, SystemExit) as error:
            names = " against ".join(each.strategy.spec for each in self.entrants)
            when = f"in round {record.round}" if record.round else "before round 1"
            cause = f", as {error}" if type(error) is InputError else f" with {failure(error)}"
            raise InputError(f"{names} failed {when}{cause}") from error
        return record

    def _create_seat(self, seat: int, own_seed: int, global_seed: int, luck: Luck) -> Seat:
        entrant = self.entrants[seat]
        if entrant.runs_foreign_code:
            seed_globals(global_seed ^ _WHILE_MAKING)
        if entrant.rule is None:
            return _PlayerSeat(self._create_player(seat, own_seed))
        rule_seat = RuleSeat(entrant.rule, luck)
        self._seed_held_generators(seat, rule_seat.agent, own_seed)
        return rule_seat

    def _introduce_opponents(self, seats: list[Seat], seeds: Sequence[int]) -> None:
        """A Player sees the real opponent if that is a Player and is seen without error, and otherwise a proxy."""
        for seat, own in enumerate(seats):
            if not isinstance(own, _PlayerSeat):
                continue
            other = seats[1 - seat]
            own.has_proxy = not isinstance(other, _PlayerSeat) or bool(self.conditions.misperception)
            own.opponent = self._create_player(1 - seat, seeds[1 - seat]) if own.has_proxy else other.agent

    def _create_player(self, seat: int, seed: int) -> Any:
        player = create_player(self.entrants[seat].strategy, self.conditions)
        if self.entrants[seat].rule is None:
            self._seed_held_generators(seat, player, seed)
            player.set_seed(seed)
        return player

    def _seed_held_generators(self, seat: int, owner: Any, seed: int) -> None:
        if self._holds_generators[seat]:
            generators = generators_of(owner)
            self._holds_generators[seat] = bool(generators)
            seed_each(generators, seed)

    def _seed_globals(self, seats: list[Seat], seeds: Sequence[int]) -> list[Seat]:
        """Swapping the global generators for every move is slow, and needed only if both seats may use them."""
        if all(self._uses_globals):
            return [
                _IsolatedSeat(seat, GlobalGenerators(seed)) for seat, seed in zip(seats, seeds, strict=True)
            ]
        if self._shared:
            seed_globals(seeds[1] if self._uses_globals[1] else seeds[0])
        return seats


def _watch_seat(seat: Seat, seed: int) -> Callable[[], bool]:
    """Return a function that tells whether the seat has used a random number."""
    have_advanced = watch_generators(generators_of(seat.agent) if hasattr(seat.agent, "__dict__") else [])
    if isinstance(seat, RuleSeat):
        return lambda: seat.has_drawn_move or seat.rule.branches or have_advanced()
    if not has_default_seeding(seat.agent):
        return lambda: True
    generators = seat.agent._random._random, np.random.RandomState(seed)
    has_drawn_in_set_seed = not are_states_equal(*map(get_generator_state, generators))
    return lambda: has_drawn_in_set_seed or have_advanced()


def has_default_seeding(player: Any) -> bool:
    """axelrod's own `set_seed` methods draw only the seeds of other generators. A user's may draw anything."""
    return not is_users(module_of(type(player).set_seed))


def _stop_if_any(detectors: list[Callable[[], bool]]) -> None:
    if any(detector() for detector in detectors):
        raise _UsesRandomness


def create_player(strategy: Strategy, conditions: Conditions) -> Any:
    """A new axelrod Player that knows its match."""
    from ...strategies.players import axelrod_game

    player = strategy.player()
    length = math.inf if conditions.prob_end else int(conditions.turns)
    player.set_match_attributes(length=length, game=axelrod_game(conditions.game), noise=conditions.noise)
    return player


class _PlayerSeat:
    def __init__(self, player: Any) -> None:
        from ...strategies.library import C, D

        self.agent = player
        self.opponent: Any = None
        self.has_proxy = False  # whose history is what this Player saw
        self._actions = C, D

    @property
    def state(self) -> Any:
        from ...strategies.players import RulePlayer

        return self.agent.state if isinstance(self.agent, RulePlayer) else ""

    def defects(self, turn: int) -> bool:
        move = self.agent.strategy(self.opponent)
        cooperation, defection = self._actions
        if move is not cooperation and move is not defection:
            name = type(self.agent).__name__
            raise TypeError(f"{name}.strategy() must return axelrod.Action.C or D, not {move!r}")
        return move is defection

    def learn(self, turn: int, intended: bool, executed: bool, seen: bool) -> None:
        own = self._actions[executed]
        other = self._actions[seen]
        self.agent.update_history(own, other)
        if self.has_proxy:
            self.opponent.history.append(other, own)


class _IsolatedSeat:
    def __init__(self, seat: Seat, generators: GlobalGenerators) -> None:
        self.agent = seat.agent
        self._seat = seat
        self._generators = generators

    @property
    def state(self) -> Any:
        return self._seat.state

    def defects(self, turn: int) -> bool:
        with self._generators:
            return self._seat.defects(turn)

    def learn(self, turn: int, intended: bool, executed: bool, seen: bool) -> None:
        with self._generators:
            self._seat.learn(turn, intended, executed, seen)
