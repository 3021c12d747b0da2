"""One match, round by round in Python, between any two seats. The simulator makes the same moves."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from ...core.workers import stop_flag
from ...strategies.rules import Rule, event_of


class Luck(NamedTuple):
    """All that chance decides for one seat, round by round."""

    slips: Sequence[Any]
    misreads: Sequence[Any]
    moves: Sequence[float]  # a rule intends C if this is below its chance
    branches: Sequence[float]  # chooses a machine's state for that round


class Seat(Protocol):
    agent: Any  # the Agent or Player that holds its state, or the state of a table

    @property
    def state(self) -> Any:
        """What `match` shows of it."""

    def defects(self, turn: int) -> bool:
        """Whether it intends D."""

    def learn(self, turn: int, intended: bool, executed: bool, seen: bool) -> None:
        """Take in a round. Each move is true for D."""


class RuleSeat:
    def __init__(self, rule: Rule, luck: Luck) -> None:
        self.rule = rule
        self.luck = luck
        self.agent: Any = rule.start
        self.has_drawn_move = False

    @property
    def state(self) -> Any:
        return self.rule.shown(self.agent)

    def defects(self, turn: int) -> bool:
        chance = self.rule.chance(self.agent)
        if 0 < chance < 1:
            self.has_drawn_move = True
        return bool(self.luck.moves[turn] >= chance)

    def learn(self, turn: int, intended: bool, executed: bool, seen: bool) -> None:
        event = event_of(intended, executed, seen)
        self.agent = self.rule.after(self.agent, event, self.luck.branches[turn + 1])


class Record:
    """A match so far. Moves are 1 for D, and each tuple has an entry for each seat."""

    def __init__(self, with_states: bool = False) -> None:
        self.intended = bytearray(), bytearray()
        self.executed = bytearray(), bytearray()
        self.states: tuple[list[Any], list[Any]] | None = ([], []) if with_states else None
        self.round = 0  # the one in hand, from 1

    @property
    def outcomes(self) -> np.ndarray:
        """Each round's, as seat 0 sees it: 0 for CC up to 3 for DD."""
        return 2 * np.array(self.executed[0], np.int8) + np.array(self.executed[1], np.int8)


type RoundObserver = Callable[[int, Sequence[Seat]], None]  # takes the number of a round, from 1


def play_rounds(
    seats: Sequence[Seat],
    luck: Sequence[Luck],
    rounds: int,
    record: Record,
    after_choosing: RoundObserver | None = None,
) -> None:
    """As in compiled code, nobody learns from the last round."""
    first, second = seats
    stop = stop_flag().data
    for turn in range(rounds):
        if stop[0]:
            raise InterruptedError
        record.round = turn + 1
        if record.states:
            record.states[0].append(first.state)
            record.states[1].append(second.state)
        first_intends = first.defects(turn)
        second_intends = second.defects(turn)
        first_does = first_intends != luck[0].slips[turn]
        second_does = second_intends != luck[1].slips[turn]
        if after_choosing:
            after_choosing(turn + 1, seats)
        if turn + 1 < rounds:
            first.learn(turn, first_intends, first_does, second_does != luck[0].misreads[turn])
            second.learn(turn, second_intends, second_does, first_does != luck[1].misreads[turn])
        record.intended[0].append(first_intends)
        record.intended[1].append(second_intends)
        record.executed[0].append(first_does)
        record.executed[1].append(second_does)
