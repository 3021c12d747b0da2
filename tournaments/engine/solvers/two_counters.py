"""Outcome shares of two counters, to a proven bound.

The joint distribution of the two counts is carried forward. While neither count crosses 0, the two keep their
intentions, and the rounds are independent. So a cell can be *frozen*: it plays on as two constant players. That is
wrong only if a count returns, and Lundberg's inequality bounds the chance of this. A cell at the end of a row is frozen
once its mass times that bound is below a `threshold`, and all that was risked so adds up to the error. One count that
drifts away whatever the other player does is frozen alone, in the same way.

This is quick where the learners settle, as the rows then empty long before the match ends.
"""

import functools
from typing import Any, NamedTuple

import numpy as np

from ....core.jit import REORDERED_SUMS, borrowing_kernel, helper, index, kernel
from ....core.workers import stop_flag
from ....strategies.chances import move_chances
from ....strategies.conditions import SOLVED_TAIL, Conditions, weight_of
from ....strategies.rules import Learner
from ..pairs import OTHER_SIDE
from .cell_rows import (
    FROZEN,
    MOST_CELLS,
    TILE,
    Moves,
    Size,
    Space,
    can_lay_out,
    intentions_of,
    lay_out,
    new_space,
    set_row,
    spread,
)

_CELLS_OF_OVERHEAD = 64  # a row costs as much as so many cells
_NEVER_RETURNS = 1000.0  # as a decay

_weight_of = helper(weight_of)


class _Match(NamedTuple):
    moves: Moves
    start: tuple[int, int]
    rounds: int
    discount: float
    # [intentions, cells]: the part of the second count's chance to return that is left so much further from 0.
    fall: np.ndarray
    sure_fall: np.ndarray


class _Trimmed(NamedTuple):
    """Masses that were taken from a row."""

    frozen: float
    alone: float  # with only the second count frozen
    risked: float


class Found(NamedTuple):
    shares: np.ndarray
    error: float  # the share of all rounds that may have another outcome; infinite if the solver gave up
    operations: float  # that it spent, each one move of one cell


def solve(first: Learner, second: Learner, conditions: Conditions, threshold: float, allowed: float) -> Found:
    """Within the operations that are `allowed`."""
    rounds = conditions.rounds(SOLVED_TAIL)
    if any(abs(each.start) + rounds * max(map(abs, each.add)) > FROZEN / 2 for each in (first, second)):
        return Found(np.zeros(4), np.inf, 0)
    moves = _moves(first, second, conditions)
    falls = (np.exp(-np.outer(each[:, 1], np.arange(TILE))) for each in (moves.decay, moves.sure_decay))
    match = _Match(moves, (int(first.start), int(second.start)), rounds, float(conditions.discount), *falls)
    totals = np.zeros(4)
    error, spent = _carry(match, new_space(), threshold, float(allowed), stop_flag(), totals)
    if first == second:
        totals = (totals + totals[OTHER_SIDE]) / 2
    return Found(totals / totals.sum(), error / totals.sum(), spent)


def _moves(first: Learner, second: Learner, conditions: Conditions) -> Moves:
    chances = move_chances(conditions.noise, conditions.misperception)
    # [my intention, the other's, outcome, my event, the other's event]
    joint = np.einsum("ioe,jof->ijoef", chances, chances[:, OTHER_SIDE]).reshape(4, 4, 8, 8)
    moves = Moves(
        np.zeros(4, np.int64),
        np.zeros((4, 16)),
        np.zeros((4, 16, 2), np.int64),
        joint.sum(axis=(2, 3)),
        np.zeros((4, 2)),
        np.zeros((4, 2)),
    )
    for intentions in range(4):
        outcome, mine, theirs = joint[intentions].nonzero()
        chance = joint[intentions, outcome, mine, theirs]
        steps = np.column_stack([np.array(first.add)[mine], np.array(second.add)[theirs]])
        moves.length[intentions] = len(chance)
        moves.chance[intentions, : len(chance)] = chance
        moves.step[intentions, : len(chance)] = steps
        for seat, defects in enumerate(divmod(intentions, 2)):
            inwards = steps[:, seat] if defects else -steps[:, seat]
            moves.decay[intentions, seat] = _lundberg_exponent(inwards, chance, float(conditions.prob_end))
    decay = moves.decay.reshape(2, 2, 2)
    sure = moves.sure_decay.reshape(2, 2, 2)
    sure[:, :, 0] = decay[:, :, 0].min(axis=1, keepdims=True)
    sure[:, :, 1] = decay[:, :, 1].min(axis=0, keepdims=True)
    return moves


@kernel
def _lundberg_exponent(inwards: np.ndarray, chance: np.ndarray, prob_end: float) -> float:
    """The largest t found for which exp(t x distance moved inwards) does not grow on average, if an end makes it 0."""
    if inwards.max() <= 0:
        return _NEVER_RETURNS
    low = 0.0
    high = 100 / inwards.max()
    for _ in range(40):
        tilt = (low + high) / 2
        growth = 0.0
        for move in range(len(chance)):
            growth += chance[move] * np.expm1(tilt * inwards[move])
        if growth * (1 - prob_end) < prob_end:
            low = tilt
        else:
            high = tilt
    return low


@functools.partial(borrowing_kernel, fastmath=REORDERED_SUMS)
def _carry(
    match: _Match, space: Space, threshold: float, allowed: float, stop: np.ndarray, totals: np.ndarray
) -> tuple[float, float]:
    """Add the weight of each outcome to `totals`. Returns the weight in error, and the operations spent."""
    moves = match.moves
    mass = space.mass
    after = space.after
    set_row(space.rows[0], match.start[0], match.start[1], match.start[1] + 1, 0)
    mass[0] = 1.0
    size = Size(1, 1)
    weight = 1.0
    error = 0.0
    spent = 0.0
    for played in range(match.rounds):
        left = match.rounds - played
        weight_left = weight * _weight_of(left, match.discount)
        count, risked = _freeze(match, space, mass, size, threshold / weight)
        for intentions in range(4):
            for outcome in range(4):
                time = space.active[intentions] * weight + space.frozen[intentions] * weight_left
                totals[outcome] += time * moves.outcomes[intentions, outcome]
        error += risked * weight_left
        if not count:
            break
        cost = (size.cells + _CELLS_OF_OVERHEAD * size.rows) * moves.length[0]
        spent += cost
        # Rows seldom dwindle soon, so a solver that cannot go half as far again would only waste the rest.
        is_too_costly = spent + cost * min(left, played / 2) > allowed
        if is_too_costly or not can_lay_out(moves, count) or stop[0]:
            return np.inf, spent
        size = lay_out(moves, space, count)
        if size.cells > MOST_CELLS:
            return np.inf, spent
        spread(moves, space, count, mass, after[: size.cells])
        mass, after = after, mass
        weight *= match.discount
    return error, spent


@helper
def _distance(count: int) -> int:
    """To the other side of 0."""
    return count + 1 if count >= 0 else -count


@helper
def _frozen(count: int) -> int:
    return FROZEN if count >= 0 else -FROZEN


@helper
def _return_chance(decay: float, count: int) -> float:
    if abs(count) == FROZEN:
        return 0.0
    return np.exp(-decay * _distance(count)) if decay else 1.0


@helper
def _freeze(match: _Match, space: Space, mass: np.ndarray, size: Size, threshold: float) -> tuple[int, float]:
    """Returns how many rows are kept, and the mass at risk."""
    for intentions in range(4):
        space.active[intentions] = 0.0
        space.frozen[intentions] = 0.0
    count = 0
    risked = 0.0
    for place, row in enumerate(space.rows[: size.rows]):
        intentions = intentions_of(row)
        side = _frozen(row.low)
        trimmed = _trim(match, row, mass, threshold)
        risked += trimmed.risked
        total = trimmed.alone
        for cell in range(row.at, row.at + row.high - row.low):
            total += mass[index(cell)]
        space.frozen[intentions] += trimmed.frozen
        space.active[intentions] += total

        first = row.first
        risk = total * _return_chance(match.moves.sure_decay[intentions, 0], first)
        if risk <= threshold:
            first = _frozen(first)
            risked += risk
        if row.low < row.high:
            set_row(space.kept[count], first, row.low, row.high, row.at)
            count += 1
        if trimmed.alone:
            mass[size.cells + place] = trimmed.alone
            set_row(space.kept[count], first, side, side + 1, size.cells + place)
            count += 1
    return count, risked


@helper
def _trim(match: _Match, row: Any, mass: np.ndarray, threshold: float) -> _Trimmed:
    """Take from both ends of a row the cells that can be frozen, wholly or in their second count."""
    intentions = intentions_of(row)
    low = row.low
    high = row.high
    nearest = low if low >= 0 else high - 1
    first_returns = _return_chance(match.moves.decay[intentions, 0], row.first)
    second_returns = _return_chance(match.moves.decay[intentions, 1], nearest)
    second_may_return = _return_chance(match.moves.sure_decay[intentions, 1], nearest)
    frozen = alone = risked = 0.0
    for from_top in range(2):
        while low < high:
            second = high - 1 if from_top else low
            own = mass[index(row.at + second - row.low)]
            further = index(abs(second - nearest))
            risk = own * min(first_returns + second_returns * match.fall[intentions, further], 1.0)
            if risk <= threshold:
                frozen += own
            else:
                risk = own * second_may_return * match.sure_fall[intentions, further]
                if risk > threshold:
                    break
                alone += own
            risked += risk
            low += 1 - from_top
            high -= from_top
    set_row(row, row.first, low, high, row.at + low - row.low)
    return _Trimmed(frozen, alone, risked)
