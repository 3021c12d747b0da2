"""From a resident's rule to the most that can be earned against it.

Both players see the executed moves. Where the resident's state follows from those, a reply always knows it, and no
strategy can do better than the best choice for each state and round. Where the state is hidden, that is more than a
reply can know, and so an upper bound.
"""

import functools
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..chances import executions
from ..conditions import SOLVED_TAIL, Conditions
from ..rules import ROUNDS, Learner, Machine
from . import to_learners
from .induction import NEGLIGIBLE, BeyondSolver, induce
from .plans import Plan
from .to_machines import MachineProcess, choices_against, iterate_policies
from .wording import counter_in_words, machine_in_words

# A core does about two billion operations in a second.
_OPERATIONS = 8e9
_CHEAP_STATES = 100  # of a machine, or in a counter's largest step
_CHEAP_ROUNDS = 100_000

HIDDEN = "its state does not follow from the moves that a mutant sees"
CONTINUOUS = "its state is continuous"
NOT_A_TABLE = "it is not known to be a finite machine, or a counter such as Wakano's learners"
NO_LONG_RUN = "the long run is solved only for finite machines"
TOO_LARGE = "it is too large for the solver (fewer states, decimals or rounds would help)"


class BestReply(NamedTuple):
    """`low` is a mean payoff that the reply surely earns, and nothing earns more than `high`."""

    low: float  # NaN if there is only a bound
    high: float
    obstacle: str = ""  # why that is
    does: str = ""  # what it does, in words
    rule: Machine | Plan | None = None  # despite an obstacle, there may be one that is nearly the best


def best_reply(
    resident: Any, conditions: Conditions, name: str = "state", with_rule: bool = False
) -> BestReply:
    """To a rule, or None for a Player. `name` is what the resident calls its state."""
    game = conditions.game
    least = min(game)
    spread = game.spread or 1
    payoffs = (np.array([[game.R, game.S], [game.T, game.P]]) - least) / spread
    try:
        if isinstance(resident, Machine):
            found = _to_machine(resident, conditions, payoffs, name, with_rule)
        elif conditions.long_run:
            found = BestReply(np.nan, np.inf, NO_LONG_RUN)
        elif isinstance(resident, Learner) and resident.is_counter:
            found = _to_counter(resident, conditions, payoffs, name, with_rule)
        elif isinstance(resident, Learner):
            found = _to_learner(resident, conditions, payoffs, with_rule)
        else:
            found = BestReply(np.nan, np.inf, NOT_A_TABLE)
    except BeyondSolver:
        found = BestReply(np.nan, np.inf, TOO_LARGE)
    # No resident can be exploited beyond the best pair of intentions.
    executes = executions(conditions.noise)
    found = found._replace(high=min(found.high, (executes @ payoffs @ executes).max()))
    if found.high - found.low <= NEGLIGIBLE:
        found = found._replace(high=found.low)
    return found._replace(low=least + spread * found.low, high=least + spread * found.high)


def is_cheap(resident: Any, conditions: Conditions) -> bool:
    """Whether there is a best reply that takes about a second at most."""
    if not conditions.long_run and conditions.rounds(SOLVED_TAIL) > _CHEAP_ROUNDS:
        return False
    if isinstance(resident, Machine):
        return len(resident.cooperation) <= _CHEAP_STATES and _is_visible(resident.simplest(), conditions)
    if not isinstance(resident, Learner) or not resident.is_counter:
        return False
    is_small = max(map(abs, (resident.start, *resident.add))) <= _CHEAP_STATES
    return is_small and not conditions.long_run and not conditions.misperception


def playable_reply(resident: Any, conditions: Conditions) -> BestReply:
    """With its rule. The last few are remembered, as axelrod asks again in every match."""
    if not isinstance(resident, Machine | Learner):
        return best_reply(resident, conditions)
    return _remembered(resident, repr(resident), conditions)


@functools.lru_cache(maxsize=8)
def _remembered(resident: Machine | Learner, _names: str, conditions: Conditions) -> BestReply:
    """Equal rules may name their states differently."""
    return best_reply(resident, conditions, with_rule=True)


def _to_machine(
    machine: Machine, conditions: Conditions, payoffs: np.ndarray, name: str, with_rule: bool
) -> BestReply:
    if not _is_visible(machine, conditions):  # it may only seem hidden, by states that do not differ
        machine = machine.simplest()
        name = f"renumbered {name}"
    choices = choices_against(machine, conditions, payoffs)
    if conditions.turns == np.inf:
        low, high, opening = iterate_policies(choices, conditions, _OPERATIONS)
        rows = np.packbits(opening[None], axis=1, bitorder="little")
    else:
        found = induce(MachineProcess(choices), conditions.rounds(), 1, _OPERATIONS, keeps_rows=True)
        assert found.rows is not None
        low = found.low
        high = found.high
        opening = found.opening
        rows = found.rows
    if not _is_visible(machine, conditions):
        return BestReply(np.nan, high, HIDDEN)

    following = _following(machine)
    rule: Machine | Plan | None = None
    if with_rule and (rows == rows[0]).all():
        rule = Machine.define(
            start=machine.start,
            cooperate=lambda state: not opening[state],
            after=lambda state, round_: int(following[state, ROUNDS.index(round_) % 4]),
        )
        rule = replace(rule, names=tuple(map(machine.shown, rule.names)))
    elif with_rule:
        shifts = following - np.arange(len(following))[:, None]
        rule = Plan(machine, conditions, conditions.rounds(), 0, shifts, rows)
    return BestReply(low, high, does=machine_in_words(machine, name, choices, opening, rows), rule=rule)


def _is_visible(machine: Machine, conditions: Conditions) -> bool:
    if conditions.misperception:
        return len(machine.cooperation) == 1
    for chance, row in zip(machine.cooperation, machine.transitions, strict=True):
        used = row[:4] if chance == 1 else row[4:] if chance == 0 else row
        hides_intention = conditions.noise and 0 < chance < 1 and row[:4] != row[4:]
        if hides_intention or any(len(branches) > 1 for branches in used):
            return False
    return True


def _following(machine: Machine) -> np.ndarray:
    """[state, the reply's outcome]: the next state. One that mixes its moves is taken to have meant its last."""
    following = np.zeros((len(machine.cooperation), 4), np.int64)
    for state, outcome in np.ndindex(following.shape):
        reply_defected, defected = divmod(outcome, 2)
        chance = machine.cooperation[state]
        intended = defected if 0 < chance < 1 else int(chance == 0)
        following[state, outcome] = machine.after(state, 4 * intended + 2 * defected + reply_defected, 0)
    return following


def _to_learner(learner: Learner, conditions: Conditions, payoffs: np.ndarray, with_rule: bool) -> BestReply:
    ends = to_learners.range_of(learner)
    if ends is None:
        return BestReply(np.nan, np.inf, CONTINUOUS)
    if with_rule and max(map(abs, learner.keep)) > to_learners.MOST_KEPT:
        return BestReply(np.nan, np.inf, CONTINUOUS)
    if with_rule:
        near = _to_machine(to_learners.rounded(learner, *ends), conditions, payoffs, "", with_rule)
        return BestReply(np.nan, np.inf, near.obstacle or CONTINUOUS, rule=near.rule)
    process = to_learners.CellProcess(learner, *ends, conditions, payoffs)
    found = induce(
        process, conditions.rounds(SOLVED_TAIL), conditions.discount, _OPERATIONS, keeps_rows=False
    )
    return BestReply(np.nan, found.high, CONTINUOUS)


def _to_counter(
    counter: Learner, conditions: Conditions, payoffs: np.ndarray, name: str, with_rule: bool
) -> BestReply:
    from . import to_counters

    if isinstance(constant := counter.simplest(), Machine):
        return _to_machine(constant, conditions, payoffs, name, with_rule)
    found, window = to_counters.solve(counter, conditions, payoffs, _OPERATIONS, with_rule)
    if conditions.misperception:
        return BestReply(np.nan, found.high, HIDDEN)
    does = counter_in_words(counter, name, window.lowest, found.opening)
    if found.rows is None:
        return BestReply(found.low, found.high, does=does)

    # Each end gets a byte of places, for all the counts beyond the window.
    counts = np.arange(window.lowest - 8, window.lowest + 8 * found.rows.shape[1] + 8)
    steps = np.array(counter.add, np.int64).reshape(2, 2, 2).transpose(0, 2, 1).reshape(2, 4)
    below, above = (255 * each for each in window.defects_beyond)
    rows = np.pad(found.rows, [(0, 0), (1, 1)], constant_values=[(0, 0), (below, above)])
    if spare := window.states % 8:
        rows[:, -2] |= above << spare & 255
    plan = Plan(
        counter, conditions, conditions.rounds(SOLVED_TAIL), int(counts[0]), steps[(counts < 0) * 1], rows
    )
    return BestReply(found.low, found.high, does=does, rule=plan)
