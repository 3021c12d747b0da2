"""Rules as the flat arrays that the simulator reads.

Every match starts from a state of zeros. So each rule has an *opening* table beside its own, which takes
that state to the rule's start whatever the event.
"""

import itertools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ....strategies.rules import Learner, Machine, event_of

DRAW_RANGE = 2**31
COUNTER, PURE_MACHINE, SMALL_MACHINE, MACHINE, THRESHOLD, LOGISTIC, IDENTITY, GUEST = range(8)
_LINKS = {"threshold": THRESHOLD, "logistic": LOGISTIC, "identity": IDENTITY}


_HEADER = np.dtype(
    [
        ("kind", np.int64),
        ("draws_moves", np.int64),
        ("branching", np.int64),
        ("offset", np.int64),  # of a table's entries in `whole`
        ("address", np.int64),  # of a guest's step
        ("shared", np.int64),  # the address of a guest's shared words
        ("coverage_word_count", np.int64),
    ]
)
# A plain table and its opening are followed by a copy for each seat, in the order in which `words` looks it up.
LOOKUPS = 16
_EVENTS_LOOKED_UP = [
    event_of(intended, moves[seat], moves[1 - seat])
    for seat in (0, 1)
    for *moves, intended in itertools.product((False, True), repeat=3)
]
# Where the parts of a learner's row begin in `real`. The first two have an entry for each event.
KEEP = 0
ADD = 8
OPENING = 16
GAIN = 32


class Tables(NamedTuple):
    header: np.ndarray  # a record for each rule
    whole: np.ndarray
    real: np.ndarray  # a row for each rule


def pack(rules: Sequence[Any], rounds: int) -> Tables:
    """Each rule is a table or a guest."""
    header = np.zeros(len(rules), _HEADER)
    whole: list[int] = []
    real = np.zeros((len(rules), GAIN + 1))
    for index, rule in enumerate(rules):
        offset = len(whole)
        if isinstance(rule, Learner):
            kind, entries = _learner(rule, rounds)
            header[index] = kind, rule.stochastic, 1, offset, 0, 0, 0
            real[index] = *rule.keep, *rule.add, *[0] * 8, *[rule.start] * 8, rule.gain
        elif isinstance(rule, Machine):
            is_small = len(rule.cooperation) <= 8 and rule.branching == 1
            kind, entries = _small(rule) if is_small else _large(rule)
            header[index] = kind, rule.stochastic, rule.branching, offset, 0, 0, 0
        else:
            entries = []
            branching = 2 if rule.draws_branches else 1
            code = rule.address, rule.shared.ctypes.data, rule.coverage_word_count
            header[index] = GUEST, rule.stochastic, branching, offset, *code
        if header[index]["kind"] in (COUNTER, PURE_MACHINE):
            entries[LOOKUPS:] = [entries[event] for event in _EVENTS_LOOKED_UP]
        whole += entries
    return Tables(header, np.array(whole, np.int64).astype(np.int32), real)


def _learner(rule: Learner, rounds: int) -> tuple[int, list[int]]:
    if rule.is_counter and abs(rule.start) + rounds * max(map(abs, rule.add)) < 2**31:
        return COUNTER, [int(step) for step in (*rule.add, *[rule.start] * 8)]
    return _LINKS[rule.link], []


def _small(machine: Machine) -> tuple[int, list[int]]:
    """Four bits for each state, so that an event's whole column of next states is one number.

    The first of the four is set if that next state surely defects. The opening's columns follow, then the limits.
    """

    def column(states: list[int]) -> int:
        codes = (8 * (machine.cooperation[state] == 0) + state for state in states)
        return sum(code << 28 - 4 * place for place, code in enumerate(codes))

    columns = [column([row[event][0][0] for row in machine.transitions]) for event in range(8)]
    limits = [_last_draw(chance) for chance in machine.cooperation]
    entries = columns + [column([machine.start])] * 8 + limits + [0] * (8 - len(limits))
    return SMALL_MACHINE if machine.stochastic else PURE_MACHINE, entries


def _large(machine: Machine) -> tuple[int, list[int]]:
    """A record for the opening and one for each state. A record lists each event's branches.

    A branch is the place of the next record, that state's limit, and the limit for taking the branch.
    """
    branching = machine.branching
    entries = []
    opening = (((machine.start, 1.0),),) * 8
    for row in opening, *machine.transitions:
        for branches in row:
            total = 0.0
            for following, chance in branches + branches[-1:] * (branching - len(branches)):
                total += chance
                entries += [24 * branching * (following + 1), _last_draw(machine.cooperation[following])]
                entries.append(_last_draw(min(total, 1)))
    return MACHINE, entries


def _last_draw(chance: float) -> int:
    """The largest draw that falls below this chance."""
    return math.ceil(chance * DRAW_RANGE) - 1
