"""Many matches of one pair, kept as counts by round and as a histogram, so that memory does not grow with them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ...core import work
from ...core.intervals import Interval
from ...strategies.conditions import Conditions
from . import moments
from .evidence import interval_of
from .field import Entrant, Field
from .moments import Moments
from .pairs import OTHER_SIDE
from .sums import Precision
from .waves import Path

BINS = 100  # steps from the game's lowest payoff to its highest
_MOST_OUTCOMES_IN_A_TASK = 2**23


class Course(NamedTuple):
    """Seen from the first place of the lineup."""

    counts: np.ndarray  # [watched round, outcome]
    histogram: np.ndarray  # [own, other]: the matches whose mean payoffs are nearest to these `centres`
    centres: np.ndarray
    means: Interval  # of both sides


def follow(
    field: Field, cell: int, path: Path, watched: np.ndarray, matches: int, precision: Precision
) -> Course:
    conditions = field.conditions[cell]
    lineup = field.entrant[cell]
    entrants = [field.entrants_in(cell)[each] for each in sorted(lineup)]
    is_swapped = bool(lineup[0] > lineup[1])
    step = min(path.rounds_per_task // 4 // conditions.rounds(), _MOST_OUTCOMES_IN_A_TASK // len(watched))
    step = max(step // path.block, 1) * path.block
    starts = range(0, matches, step)
    state = {"counts": np.zeros((len(watched), 4), int), "histogram": np.zeros((BINS + 1, BINS + 1), int)}
    state |= moments.no_moments(2, 1)._asdict()

    def absorb(_: Any, found: tuple[np.ndarray, np.ndarray, Moments]) -> None:
        state["counts"] += found[0]
        state["histogram"] += found[1]
        moments.merge(Moments(*(state[name] for name in Moments._fields)), np.arange(2), found[2])

    tasks = (
        (
            entrants,
            is_swapped,
            conditions,
            path,
            precision.seed,
            range(matches)[start : start + step],
            watched,
        )
        for start in starts
    )
    seconds = path.seconds_per_round and path.seconds_per_round * matches * conditions.rounds()
    work.fold(_count, tasks, absorb, state, count=len(starts), label=path.label, python_seconds=seconds)
    lowest, highest = (np.full(2, end(conditions.game), float) for end in (min, max))
    totals = Moments(*(state[name] for name in Moments._fields))
    means = interval_of(totals, lowest, highest, precision.miss, precision.is_approximate, path.method)
    return Course(state["counts"], state["histogram"], np.linspace(lowest[0], highest[0], BINS + 1), means)


def _count(
    entrants: Sequence[Entrant],
    is_swapped: bool,
    conditions: Conditions,
    path: Path,
    seed: int,
    matches: range,
    watched: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, Moments]:
    [shares], [outcomes], _ = path.play(
        entrants, np.array([[0, 1]]), conditions, seed, matches, watched=watched
    )
    as_seen = OTHER_SIDE if is_swapped else range(4)
    counts = np.column_stack([(outcomes == outcome).sum(axis=1) for outcome in as_seen])
    game = np.array(conditions.game, float)
    earned = np.einsum("so,om->sm", [game, game[OTHER_SIDE]], shares[list(as_seen)])
    own, other = np.rint((earned - game.min()) / (conditions.game.spread or 1) * BINS).astype(int)
    histogram = np.bincount(own * (BINS + 1) + other, minlength=(BINS + 1) ** 2).reshape(BINS + 1, -1)
    return counts, histogram, moments.of_blocks(np.ascontiguousarray(earned[:, None]), 1, path.block)
