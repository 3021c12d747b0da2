"""Playing one wave of matches: splitting it into tasks, and gathering the moments of its pairs and its sums."""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from ...core import work
from ...core.wording import counted
from ...strategies.conditions import Conditions
from . import moments
from .field import among
from .lengths import Lengths, mean_rounds
from .moments import Moments
from .pairs import Pairs, Terms

_TASKS_IN_A_SHORT_WAVE = 8
_MOST_MATCHES_IN_A_TASK = 2**16


class Path(NamedTuple):
    """How matches are played, and in what portions."""

    play: Callable[..., Any]  # as `simulate` does, for entrants
    method: int
    label: str
    block: int  # matches come in multiples of this
    first_matches: int
    rounds_per_task: int
    budget: float = np.inf  # of rounds in all, unless the user fixes the repetitions
    seconds_per_round: float | None = None  # if it holds the GIL
    setup_rounds: int = 0  # what starting a match counts as, in the budget
    blocks_together: int = 1  # of a pair in one task, if there are so many


class Wave(NamedTuple):
    """Moments of the shares of the `pairs`, and of the sums in `rows`, which are those of several terms."""

    pairs: np.ndarray
    of_pairs: Moments
    rows: np.ndarray
    of_rows: Moments


class _Chunk(NamedTuple):
    """The pairs of one task, all under the same conditions, and what they add to sums of several terms."""

    places: np.ndarray  # among the wave's pairs
    entrants: list[Any]
    seated: np.ndarray
    conditions: Conditions
    slots: np.ndarray  # of its sums, among those of its conditions
    terms: Terms
    rows: np.ndarray  # all sums of its conditions, among the wave's
    is_first: bool
    is_last: bool


def play_wave(
    pairs: Pairs,
    chosen: np.ndarray,
    several: Terms,
    matches: range,
    path: Path,
    seed: int,
    rounds_to_come: float,
) -> Wave:
    """Play these `matches` of the chosen pairs. The n-th match of every pair has the same errors."""
    rows, row_of_term = np.unique(several.row, return_inverse=True)
    terms = Terms(row_of_term, np.searchsorted(chosen, several.pair), several.worth)
    cost = rounds_of(pairs, chosen) * len(matches)
    # Even a short wave is split, so that no core waits for another's only task.
    task_rounds = min(max(cost // _TASKS_IN_A_SHORT_WAVE, path.rounds_per_task // 25), path.rounds_per_task)
    plans = list(_plans(pairs, chosen, terms, len(matches), path, task_rounds))
    state = _as_state(of_pairs=moments.no_moments(len(chosen), 3), of_rows=moments.no_moments(len(rows), 1))

    def absorb(task: tuple[Any, ...], outcome: tuple[Moments, np.ndarray]) -> None:
        chunk = task[0]
        blocks, sums = outcome
        moments.merge(_in_state(state, "of_pairs"), chunk.places, blocks)
        if chunk.is_first:  # a match's sum is whole only once all the chunks of its conditions are in
            state["open"] = np.zeros((len(chunk.rows), sums.shape[1]))
        state["open"][chunk.slots] += sums
        if chunk.is_last:
            whole = moments.of_blocks(state.pop("open")[:, None], 1, path.block)
            moments.merge(_in_state(state, "of_rows"), chunk.rows, whole)

    tasks = (
        (chunk, matches, matches[start : start + span], path, seed)
        for chunks, span in plans
        for start in range(0, len(matches), span)
        for chunk in chunks
    )
    count = sum(len(chunks) * math.ceil(len(matches) / span) for chunks, span in plans)
    # The first waves are too short to say how long a budget will last, and may be all that is needed.
    later = rounds_to_come if cost >= _TASKS_IN_A_SHORT_WAVE * path.rounds_per_task else 0
    work.fold(
        _sample,
        tasks,
        absorb,
        state,
        count=count,
        label=f"{path.label} {counted(len(chosen), 'pair')} to {matches.stop:,} matches",
        python_seconds=path.seconds_per_round and (cost + later) * path.seconds_per_round,
        later=count * later / cost,
    )
    return Wave(chosen, _in_state(state, "of_pairs"), rows, _in_state(state, "of_rows"))


def rounds_of(pairs: Pairs, chosen: np.ndarray) -> int:
    """In one match of each of the chosen pairs."""
    cells, counts = np.unique(pairs.cell[chosen], return_counts=True)
    return sum(
        mean_rounds(pairs.field.conditions[cell]) * int(count)
        for cell, count in zip(cells, counts, strict=True)
    )


def _plans(
    pairs: Pairs, chosen: np.ndarray, terms: Terms, matches: int, path: Path, task_rounds: int
) -> Iterator[tuple[list[_Chunk], int]]:
    """For each set of conditions, its chunks of pairs and the matches in a task."""
    block = path.block
    cells, starts, counts = np.unique(pairs.cell[chosen], return_index=True, return_counts=True)
    for cell, start, count in zip(cells.tolist(), starts.tolist(), counts.tolist(), strict=True):
        conditions = pairs.field.conditions[cell]
        matches_in_a_task = min(task_rounds // mean_rounds(conditions), _MOST_MATCHES_IN_A_TASK)
        blocks_in_a_task = max(matches_in_a_task // block, 1)
        # A task takes as many pairs as it can, since they share the cost of drawing errors.
        blocks_of_a_pair = min(
            max(blocks_in_a_task // count, path.blocks_together), math.ceil(matches / block)
        )
        size = max(blocks_in_a_task // blocks_of_a_pair, 1)
        rows = np.unique(_of_places(terms, start, start + count).row)
        in_cell = pairs.field.entrants_in(cell)
        chunks = []
        for first in range(start, start + count, size):
            end = min(first + size, start + count)
            own = _of_places(terms, first, end)
            slots, slot_of_term = np.unique(np.searchsorted(rows, own.row), return_inverse=True)
            entrants, seated = among(in_cell, pairs.seated[chosen[first:end]])
            local = Terms(slot_of_term, own.pair - first, own.worth)
            chunk = _Chunk(
                places=np.arange(first, end),
                entrants=entrants,
                seated=seated,
                conditions=conditions,
                slots=slots,
                terms=local,
                rows=rows,
                is_first=first == start,
                is_last=end == start + count,
            )
            chunks.append(chunk)
        yield chunks, blocks_of_a_pair * block


def _of_places(terms: Terms, first: int, end: int) -> Terms:
    return terms.where(slice(*np.searchsorted(terms.pair, [first, end])))


def _sample(chunk: _Chunk, wave: range, matches: range, path: Path, seed: int) -> tuple[Moments, np.ndarray]:
    """The moments of each block of each pair's shares, and each match's part of the sums."""
    lengths = Lengths.drawn(chunk.conditions, seed, wave, matches)
    shares = path.play(chunk.entrants, chunk.seated, chunk.conditions, seed, matches, lengths=lengths).shares
    sums = moments.weighted_sums(shares, len(chunk.slots), *chunk.terms)
    return moments.of_blocks(shares, 3, path.block), sums


def _as_state(**named: Moments) -> work.State:
    return {f"{name} {part}": array for name, each in named.items() for part, array in each._asdict().items()}


def _in_state(state: work.State, name: str) -> Moments:
    return Moments(*(state[f"{name} {part}"] for part in Moments._fields))
