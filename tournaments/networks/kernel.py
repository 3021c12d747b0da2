"""Runs of EWAN agents on a graph. Every step is a plain loop over agents, so that most vectorise."""

import math
from typing import NamedTuple

import numpy as np

from ...core.jit import (
    exponential,
    helper,
    kernel,
    power_of_two,
    random_bits,
    stream,
    summing_kernel,
    uniform,
)
from .model import Terms

_MOVES, _SEATS, _SLIPS = 51, 52, 53  # purposes of the random streams
_Single = np.float32


class Counts(NamedTuple):
    """What the kernel fills in. Runs take turns at the rows of the first two."""

    cooperators: np.ndarray  # [row, round]
    responses: np.ndarray  # [row, 4 x cooperating neighbours + 2 x own move + next move], with C as 1
    individual: np.ndarray  # [run, agent]: that drive after the last round
    normative: np.ndarray
    frame_moves: np.ndarray  # [frame, watched node] of run 0
    frame_drives: np.ndarray


class Ends(NamedTuple):
    """Sums over agents after the last round. The quantities are P(C), the individual drive and the normative one."""

    totals: np.ndarray  # [row, quantity]
    squares: np.ndarray  # [row, quantity]
    histograms: np.ndarray  # [row, quantity, bin]
    norm_led: np.ndarray  # [row]: the agents whose normative drive is the larger


@helper
def _learn(
    terms: Terms,
    moves: np.ndarray,
    seen: np.ndarray,
    weight: np.ndarray,
    individual: np.ndarray,
    normative: np.ndarray,
) -> None:
    for agent in range(len(moves)):
        share = seen[agent] * weight[agent]
        observed = terms.per_share * share + terms.per_count * seen[agent]
        after_c = terms.after_c + terms.after_c_per_observed * observed
        after_d = terms.after_d + terms.after_d_per_observed * observed
        individual[agent] = terms.keep * individual[agent] + (
            terms.individual + terms.individual_per_share * share
        )
        normative[agent] = terms.keep * normative[agent] + (after_c if moves[agent] else after_d)


@helper
def _choose(
    terms: Terms,
    key: np.uint64,
    odds_of_d: np.ndarray,
    bits: np.ndarray,
    draws: np.ndarray,
    moves: np.ndarray,
) -> None:
    """`odds_of_d` comes as its binary logarithm, and `draws` are the halves of `bits`.

    Only executed moves matter, so one draw settles both the intention and the slip. Short loops
    keep more agents in flight in the processor than one long one would.
    """
    for pair in range(len(bits)):
        bits[pair] = random_bits(key, pair)
    for agent in range(len(moves)):
        odds_of_d[agent] = power_of_two(odds_of_d[agent])
    slip = _Single(terms.noise)
    no_slip = _Single(1 - terms.noise)
    for agent in range(len(moves)):
        draw = (_Single(np.int32(draws[agent] >> 9)) + _Single(0.5)) * _Single(2**-23)
        moves[agent] = draw * (_Single(1) + odds_of_d[agent]) < no_slip + slip * odds_of_d[agent]


@helper
def _shuffle(key: np.uint64, places: np.ndarray, seated: np.ndarray) -> None:
    for agent in range(len(seated)):
        places[agent] = np.int32(uniform(key, agent) * (agent + 1))
    for agent in range(len(seated)):
        seated[agent] = seated[places[agent]]
        seated[places[agent]] = agent


@helper
def _among_four(neighbours: np.ndarray, moves: np.ndarray, node: int) -> int:
    pair = moves[neighbours[4 * node]] + moves[neighbours[4 * node + 1]]
    return pair + moves[neighbours[4 * node + 2]] + moves[neighbours[4 * node + 3]]


@helper
def _look_on_lattice(columns: int, neighbours: np.ndarray, moves: np.ndarray, seen: np.ndarray) -> None:
    """Add up shifted copies of the moves, then mend the border, where the lattice wraps around."""
    left = moves[columns - 1 :]
    right = moves[columns + 1 :]
    below = moves[2 * columns :]
    inner = seen[columns:]
    for place in range(len(below)):
        inner[place] = moves[place] + left[place] + right[place] + below[place]
    for column in range(columns):
        for node in (column, len(moves) - 1 - column):
            seen[node] = _among_four(neighbours, moves, node)
    for first in range(columns, len(moves), columns):
        for node in (first - 1, first):
            seen[node] = _among_four(neighbours, moves, node)


@helper
def _look(
    starts: np.ndarray,
    neighbours: np.ndarray,
    moves: np.ndarray,
    error: float,
    key: np.uint64,
    seen: np.ndarray,
) -> None:
    for node in range(len(moves)):
        count = np.uint64(0)
        link = np.uint64(starts[node])
        while link < starts[node + 1]:
            misread = error > 0 and uniform(key, link) < error
            count += np.uint64(moves[neighbours[link]] ^ misread)
            link += np.uint64(1)
        seen[node] = count


@kernel
def play(
    terms: Terms,
    starts: np.ndarray,
    graphs: np.ndarray,
    columns: int,
    reshuffled: bool,
    seed: int,
    topology_stream: int,
    first_run: int,
    frame_rounds: np.ndarray,
    watched: np.ndarray,
    counts: Counts,
    stop: np.ndarray,
) -> None:
    """Play runs from `first_run` on. `graphs` has one row of CSR neighbours for all, or one for each.

    `columns` is 0 unless the graph is a lattice. Only a regular graph may be reshuffled.
    """
    runs, size = counts.individual.shape
    rows, turns = counts.cooperators.shape
    most = counts.responses.shape[1] // 4 - 1
    moves = np.empty(size, np.uint8)
    before = np.empty(size, np.uint8)
    moves_by_seat = np.empty(size, np.uint8)
    seen = np.empty(size, np.uint32)
    seen_by_seat = np.empty(size, np.uint32)
    seated = np.empty(size, np.uint32)
    scratch = np.empty(size, np.uint32)
    weight = np.empty(size, np.float64)
    odds_of_d = np.empty(size, _Single)
    bits = np.empty((size + 1) // 2, np.uint64)
    draws = bits.view(np.uint32)
    to_log_odds = -terms.gain / math.log(2)
    four_each = terms.misperception == 0
    for node in range(size):
        weight[node] = 1 / (starts[node + 1] - starts[node])
        seated[node] = node
        four_each &= weight[node] == 0.25

    for run in range(runs):
        individual = counts.individual[run]
        normative = counts.normative[run]
        neighbours = graphs[run % len(graphs)]
        responses = counts.responses[run % rows]
        start = terms.start
        frame = 0 if first_run + run == 0 else len(frame_rounds)
        for turn in range(turns):
            if stop[0]:
                return
            key = stream(seed, first_run + run, topology_stream, turn)
            moves, before = before, moves
            for agent in range(size):
                odds_of_d[agent] = to_log_odds * (start + individual[agent] + normative[agent])
            _choose(terms, random_bits(key, _MOVES), odds_of_d, bits, draws, moves)
            cooperators = 0
            for agent in range(size):
                cooperators += moves[agent]
            counts.cooperators[run % rows, turn] += cooperators
            if turn:
                for agent in range(size):
                    scratch[agent] = 4 * min(np.int64(seen[agent]), most) + 2 * before[agent] + moves[agent]
                for agent in range(size):
                    responses[scratch[agent]] += 1

            if reshuffled:
                _shuffle(random_bits(key, _SEATS), scratch, seated)
                for node in range(size):
                    moves_by_seat[node] = moves[seated[node]]
            shown, found = (moves_by_seat, seen_by_seat) if reshuffled else (moves, seen)
            if four_each and columns:
                _look_on_lattice(columns, neighbours, shown, found)
            elif four_each:
                for node in range(size):
                    found[node] = _among_four(neighbours, shown, node)
            else:
                _look(starts, neighbours, shown, terms.misperception, random_bits(key, _SLIPS), found)
            if reshuffled:
                for node in range(size):
                    seen[seated[node]] = seen_by_seat[node]

            if frame < len(frame_rounds) and frame_rounds[frame] == turn + 1:
                for place in range(len(watched)):
                    sitter = seated[watched[place]]
                    counts.frame_moves[frame, place] = moves[sitter]
                    counts.frame_drives[frame, place] = start + individual[sitter] + normative[sitter]
                frame += 1
            _learn(terms, moves, seen, weight, individual, normative)
            start *= terms.keep


@summing_kernel
def tally_ends(counts: Counts, start: float, gain: float, spans: np.ndarray, ends: Ends) -> None:
    """`spans` has the lowest and the highest of each quantity, between which its bins lie."""
    runs, size = counts.individual.shape
    rows, _, bins = ends.histograms.shape
    chances = np.empty(size, np.float64)
    for run in range(runs):
        individual = counts.individual[run]
        normative = counts.normative[run]
        row = run % rows
        norm_led = 0
        for agent in range(size):
            chances[agent] = 1 / (1 + exponential(-gain * (start + individual[agent] + normative[agent])))
            norm_led += abs(normative[agent]) > abs(individual[agent])
        ends.norm_led[row] += norm_led
        for quantity, values in enumerate((chances, individual, normative)):
            low = spans[quantity, 0]
            scale = bins / (spans[quantity, 1] - spans[quantity, 0])
            total = 0.0
            squares = 0.0
            histogram = ends.histograms[row, quantity]
            for agent in range(size):
                total += values[agent]
                squares += values[agent] * values[agent]
            for agent in range(size):
                histogram[np.uint32(min(max((values[agent] - low) * scale, 0.0), bins - 1.0))] += 1
            ends.totals[row, quantity] += total
            ends.squares[row, quantity] += squares
