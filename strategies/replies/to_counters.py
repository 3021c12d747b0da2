"""The best reply to a counter, by backward induction on a window of counts.

Beyond each edge of the window, values are kept as straight lines in the distance from it: one line for each class of
counts that the reply's own moves can exchange for each other. One pass keeps the lines above the true values, by
giving each the best that any of its counts can get, and so proves an upper bound. Another keeps them below what one
fixed move earns there, and so gives a reply that surely earns its value. The window is widened until the two meet.
"""

import math
from typing import NamedTuple

import numpy as np

from ...core.jit import helper, summing_kernel
from ..chances import executions, move_chances
from ..conditions import SOLVED_TAIL, Conditions
from ..rules import Learner
from .induction import NEGLIGIBLE, TIE, BeyondSolver, Induced, induce

_FIRST_WIDTH = 48  # of each side, in largest steps
_MARGIN = 4  # beyond each edge, in largest steps
_MOST_STATES = 2**21


class _Moves(NamedTuple):
    """A side is 0 where the counter intends C, and 1 below 0. An intention is the reply's, 0 for C."""

    payoff: np.ndarray  # [side, intention]
    chance: np.ndarray  # [side, intention, what the counter sees]
    step: np.ndarray  # [side, what it sees]
    drift: np.ndarray  # [side, intention]: the mean step away from 0
    classes: np.ndarray  # [side]: how far apart the reply's C and D take the count
    reach: int  # the largest step


class _Edges(NamedTuple):
    """How the values beyond the window are bounded."""

    are_upper: bool
    slope: np.ndarray  # [side]
    intention: np.ndarray  # [side]: the fixed one, for the lower bound


class Window(NamedTuple):
    lowest: int  # count
    states: int
    defects_beyond: tuple[bool, bool]  # below it and above it


def solve(
    counter: Learner, conditions: Conditions, payoffs: np.ndarray, allowed: float, keeps_rows: bool
) -> tuple[Induced, Window]:
    """`payoffs` is the reply's, as [its move, the resident's], from 0 to 1."""
    moves = _moves(counter, conditions, payoffs)
    rounds = conditions.rounds(SOLVED_TAIL)
    start = int(counter.start)
    best = None
    width = min(_FIRST_WIDTH, rounds) * moves.reach
    try:
        while 2 * width + abs(start) <= _MOST_STATES:
            found = []
            for edges in (_upper_edges(moves), _lower_edges(moves)):
                process = _CounterProcess(moves, edges, start, width, conditions.discount)
                found.append(
                    induce(process, rounds, conditions.discount, allowed, keeps_rows and not edges.are_upper)
                )
                allowed -= found[-1].operations
            upper, lower = found
            above, below = edges.intention.astype(bool).tolist()
            best = lower._replace(high=upper.high), Window(process.lowest, process.states, (below, above))
            if upper.high - lower.low <= NEGLIGIBLE or 2 * (upper.operations + lower.operations) > allowed:
                break
            width *= 2
    except BeyondSolver:
        pass  # a narrower window has still given bounds, if there was one
    if best is None:
        raise BeyondSolver
    return best


def _moves(counter: Learner, conditions: Conditions, payoffs: np.ndarray) -> _Moves:
    noise = conditions.noise
    executes = executions(noise)
    by_event = move_chances(noise, conditions.misperception).reshape(2, 2, 2, 2, 4).sum(axis=3)
    chance = np.einsum("im,srme->sie", executes, by_event)
    step = np.array(counter.add, np.int64).reshape(2, 4)
    outwards = np.array([[1], [-1]]) * step
    return _Moves(
        np.einsum("im,mr,sr->si", executes, payoffs, executes),
        np.ascontiguousarray(chance),
        step,
        np.einsum("sie,se->si", chance, outwards),
        np.maximum(abs(step[[0, 1], [0, 2]] - step[[0, 1], [1, 3]]), 1),
        int(abs(step).max()) or 1,
    )


def _upper_edges(moves: _Moves) -> _Edges:
    """Any slope from 0 up is valid. Where the better move spends the count, the closest is its price in payoff."""
    slope = np.zeros(2)
    for side, (payoff, drift) in enumerate(zip(moves.payoff, moves.drift, strict=True)):
        worse, better = np.argsort(payoff, kind="stable")
        if drift[better] < 0 < drift[worse]:
            slope[side] = (payoff[better] - payoff[worse]) / (drift[worse] - drift[better])
    return _Edges(True, slope, np.zeros(2, np.int64))


def _lower_edges(moves: _Moves) -> _Edges:
    """Any slope from 0 down is valid. For a move that leads back, it makes up for all that is lost on the way."""
    slope = np.zeros(2)
    intention = np.zeros(2, np.int64)
    most = moves.payoff.max()
    for side, (payoff, drift) in enumerate(zip(moves.payoff, moves.drift, strict=True)):
        leads_back = drift < -1e-9
        chosen = intention[side] = np.lexsort([payoff, leads_back | (payoff == most)])[-1]
        if leads_back[chosen]:
            slope[side] = (most - payoff[chosen]) / drift[chosen]
    return _Edges(False, slope, intention)


class _CounterProcess:
    """`values` has a margin beyond each edge."""

    def __init__(self, moves: _Moves, edges: _Edges, start: int, width: int, discount: float) -> None:
        margin = _MARGIN * moves.reach
        self.lowest = min(start, 0) - width
        self.states = max(start, 0) + width - self.lowest
        self.cost: float = self.states + 6 * margin + 200
        self.start = start - self.lowest + margin
        distances = np.arange(1, margin + 1)
        self.values = np.concatenate(
            [edges.slope[1] * distances[::-1], np.zeros(self.states), edges.slope[0] * distances]
        )
        self._arguments = moves, edges, margin - self.lowest, float(discount)

    def go_back(self, defects: np.ndarray) -> None:
        _go_back(*self._arguments, self.values, defects.view(np.uint8))


@summing_kernel
def _go_back(
    moves: _Moves, edges: _Edges, zero: int, discount: float, values: np.ndarray, defects: np.ndarray
) -> None:
    margin = _MARGIN * moves.reach
    end = len(values) - margin
    later = values.copy()
    now = np.empty_like(values)
    unused = np.empty(margin, np.uint8)
    for row in range(len(defects)):
        for side in range(2):
            inside = (zero, end) if side == 0 else (margin, zero)
            _choose(moves, side, discount, -TIE, later, now, inside, defects[row, inside[0] - margin :])
            # The counts that can reach the window in a round, and one more of each class for all the others.
            near = moves.reach + moves.classes[side]
            beyond = (end, end + near) if side == 0 else (margin - near, margin)
            least_gain = 0.0 if edges.are_upper else -math.inf if edges.intention[side] else math.inf
            _choose(moves, side, discount, least_gain, later, now, beyond, unused)
            outwards = now[end:] if side == 0 else now[margin - 1 :: -1]
            _straighten(outwards, near, moves.classes[side], edges.slope[side], edges.are_upper)
        later, now = now, later
    for place in range(len(values)):
        values[place] = later[place]


@helper
def _choose(
    moves: _Moves,
    side: int,
    discount: float,
    least_gain: float,
    later: np.ndarray,
    now: np.ndarray,
    places: tuple[int, int],
    defects: np.ndarray,
) -> None:
    """Defect where that gains more than `least_gain`. All is read into numbers and slices first, to vectorise."""
    begin, stop = places
    step = moves.step[side]
    if_c = moves.chance[side, 0]
    if_d = moves.chance[side, 1]
    after_cc = later[begin + step[0] :]
    after_cd = later[begin + step[1] :]
    after_dc = later[begin + step[2] :]
    after_dd = later[begin + step[3] :]
    c0 = discount * if_c[0]
    c1 = discount * if_c[1]
    c2 = discount * if_c[2]
    c3 = discount * if_c[3]
    d0 = discount * if_d[0]
    d1 = discount * if_d[1]
    d2 = discount * if_d[2]
    d3 = discount * if_d[3]
    payoff_c = moves.payoff[side, 0]
    payoff_d = moves.payoff[side, 1]
    best = now[begin:]
    for place in range(stop - begin):
        cc = after_cc[place]
        cd = after_cd[place]
        dc = after_dc[place]
        dd = after_dd[place]
        cooperating = payoff_c + (c0 * cc + c1 * cd) + (c2 * dc + c3 * dd)
        defecting = payoff_d + (d0 * cc + d1 * cd) + (d2 * dc + d3 * dd)
        defect = defecting - cooperating > least_gain
        defects[place] = defect
        best[place] = defecting if defect else cooperating


@helper
def _straighten(outwards: np.ndarray, known: int, classes: int, slope: float, is_upper: bool) -> None:
    """Put in place of a margin's values, of which so many are `known`, the lines that bound them."""
    for place in range(known - 1, classes - 1, -1):
        own = outwards[place - classes]
        further = outwards[place] - slope * classes
        outwards[place - classes] = max(own, further) if is_upper else min(own, further)
    for place in range(classes, len(outwards)):
        outwards[place] = outwards[place - classes] + slope * classes
