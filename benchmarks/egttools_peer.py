"""EGTtools' side of the benchmarks. It has no wheel for Python 3.15, so this runs in an older interpreter.

The argument names a function. Its arguments are read from standard input and its result is printed, both as JSON.
"""

import json
import platform
import sys
import time
from collections.abc import Callable
from importlib import metadata
from typing import Any

import numpy as np
from egttools.analytical import PairwiseComparison
from egttools.behaviors.NormalForm.TwoActions import ImperfectTFT
from egttools.games import Matrix2PlayerGameHolder, NormalFormGame
from egttools.numerical import PairwiseComparisonNumerical
from egttools.utils import calculate_stationary_distribution

Matrix = list[list[float]]

_CACHE_SIZE = 10**6  # fitness values that EGTtools may keep
_MATCH_COUNT = 3 * 10_000  # NormalFormGame plays each of the three pairings of two strategies 10,000 times


def get_version() -> str:
    return f"egttools {metadata.version('egttools')} on Python {platform.python_version()}"


def time_round(noise: float, turns: int) -> tuple[float, float]:
    """The seconds for one round between two noisy TFT players, and their mean payoff."""
    payoffs = np.array([[1.0, 5], [0, 3]])  # defection comes first
    runs = [_time_call(lambda: NormalFormGame(turns, payoffs, [ImperfectTFT(noise)] * 2)) for _ in range(3)]
    seconds = min(seconds for seconds, _ in runs)
    return seconds / (turns * _MATCH_COUNT), runs[0][1].expected_payoffs()[0, 1]


def time_fixation(matrix: Matrix, size: int, selection: float, run_count: int) -> tuple[float, float]:
    """The seconds, and the probability that a mutant of the first type fixes among the second."""
    game = _create_game(matrix)
    process = PairwiseComparisonNumerical(size, game, _CACHE_SIZE)
    return _time_call(lambda: process.estimate_fixation_probability(0, 1, run_count, 10**7, selection))


def time_steps(
    matrix: Matrix, counts: list[int], step_count: int, selection: float, mutation: float, run_count: int
) -> tuple[float, list[float]]:
    """The seconds, and each type's mean final share."""
    game = _create_game(matrix)
    process = PairwiseComparisonNumerical(sum(counts), game, _CACHE_SIZE)
    arguments = step_count, selection, mutation, np.array(counts, np.uint64)
    seconds, final_counts = _time_call(
        lambda: np.array([process.evolve(*arguments) for _ in range(run_count)])
    )
    return seconds, (final_counts.mean(axis=0) / sum(counts)).tolist()


def time_stationary_distribution(matrix: Matrix, size: int, selection: float) -> tuple[float, list[float]]:
    """The seconds, and each type's share under rare mutation."""
    game = _create_game(matrix)

    def solve_chain() -> list[float]:
        transitions, _ = PairwiseComparison(size, game).calculate_transition_and_fixation_matrix_sml(
            selection
        )
        return calculate_stationary_distribution(transitions.T).tolist()

    return _time_call(solve_chain)


def _create_game(matrix: Matrix) -> Any:
    return Matrix2PlayerGameHolder(len(matrix), np.array(matrix))


def _time_call(function: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = function()
    return time.perf_counter() - start, result


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*json.load(sys.stdin))))
