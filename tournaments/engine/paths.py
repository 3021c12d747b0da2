"""The ways in which matches are played, and which of them each pair takes."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from ...core.intervals import IN_PYTHON, SIMULATED
from ...strategies.conditions import SOLVED_TAIL, Conditions
from . import python_matches
from .compilation import compile_field
from .field import Entrant, Field, among
from .lengths import Lengths
from .pairs import Pairs
from .simulator.lanes import LANES
from .sums import Precision
from .verification import play_compiled
from .waves import Path, rounds_of
from .workload import Job, estimate_relative_cost, review_jobs

COMPILED = Path(
    play_compiled, SIMULATED, "Simulating", block=LANES, first_matches=2 * LANES, rounds_per_task=10**8
)
PYTHON = Path(
    python_matches.play,
    IN_PYTHON,
    "Playing in Python",
    block=1,
    first_matches=8,
    rounds_per_task=10**5,
    budget=5 * 10**7,
    seconds_per_round=5e-6,
    setup_rounds=300,
)
# It samples as PYTHON does, so that so many repetitions give the same result on either.
PLAYERS = PYTHON._replace(
    play=play_compiled,
    method=SIMULATED,
    label="Simulating",
    rounds_per_task=2 * 10**6,
    budget=10**9,
    seconds_per_round=None,
    setup_rounds=0,
    blocks_together=64,
)
PATHS = COMPILED, PLAYERS, PYTHON  # a pair takes the later of those of its two sides

_ROUNDS_WORTH_COMPILING = 3 * 10**5
_TRIAL_MATCHES = 2  # with different seeds, of a pair that may be deterministic


def play_if_deterministic(
    entrants: Sequence[Entrant], pairs: np.ndarray, conditions: Conditions
) -> np.ndarray:
    """[pair, outcome] shares of pairs without noise. They are NaN if an Agent or a Player draws a random number."""
    lengths = Lengths.whole(conditions, 1, SOLVED_TAIL)
    shares = np.full((len(pairs), 4), np.nan)
    in_python = np.array([entrant.in_python for entrant in entrants])[pairs].any(axis=1)
    for pair in np.flatnonzero(in_python):
        first, second = (entrants[index] for index in pairs[pair])
        if record := python_matches.Pairing(first, second, conditions, 0).play_if_deterministic(
            lengths.weighed
        ):
            shares[pair] = lengths.weights_of(record.outcomes) / lengths.total_weight
    if not in_python.all():
        tallies = play_compiled(*among(entrants, pairs[~in_python]), conditions, 0, range(1), lengths=lengths)
        shares[~in_python] = np.where(tallies.is_random[:, None], np.nan, tallies.shares[:, :, 0])
    return shares


def path_of(entrants: Iterable[Entrant], method: str = "auto") -> Path:
    """With the method `python`, the matches are those that would be compiled, in the same batches."""
    path = PATHS[max(map(_get_path_index, entrants))]
    return _move_to_python(path) if method == "python" else path


def _move_to_python(path: Path) -> Path:
    schedule = {name: getattr(path, name) for name in ("block", "first_matches", "budget")}
    return PYTHON._replace(**schedule)


def path_of_all(field: Field, precision: Precision) -> Path:
    """The one on which a small field can play in all its cells."""
    if precision.method == "python" and not precision.repetitions:
        return PYTHON
    cells = np.arange(len(field.conditions))
    rounds = sum(each.rounds() for each in field.conditions) * (precision.repetitions or math.inf)
    compile_field(field, cells, field.entrant, _is_worth_compiling(rounds, precision))
    entrants = (field.entrants_in(cell)[each] for cell in cells.tolist() for each in field.entrant[cell])
    return path_of(entrants, precision.method)


def prepare_trials(pairs: Pairs, chosen: np.ndarray, precision: Precision) -> None:
    """Compile the chosen pairs for `play_if_deterministic`, and announce the strategies that run in Python."""
    _compile_pairs(pairs, chosen, _TRIAL_MATCHES, precision)
    in_python = np.zeros(len(pairs), bool)
    for cell in np.unique(pairs.cell[chosen]).tolist():
        in_cell = chosen[pairs.cell[chosen] == cell]
        entrants, seated = among(pairs.field.entrants_in(cell), pairs.seated[in_cell])
        in_python[in_cell] = np.array([entrant.in_python for entrant in entrants])[seated].any(axis=1)
    if in_python.any():
        job = Job(PYTHON, np.flatnonzero(in_python), _TRIAL_MATCHES)
        review_jobs(pairs, [job], precision.seed, may_stop_early=not precision.repetitions)


def _compile_pairs(pairs: Pairs, chosen: np.ndarray, match_count: float, precision: Precision) -> None:
    """Compile the Agents of the chosen pairs, and their Players unless the job is too small for that to pay."""
    with_player = chosen[pairs.field.is_player[pairs.seated[chosen, 1]]]
    includes_players = _is_worth_compiling(rounds_of(pairs, with_player) * match_count, precision)
    compile_field(pairs.field, pairs.cell[chosen], pairs.seated[chosen], includes_players)


def paths_of(pairs: Pairs, chosen: np.ndarray, precision: Precision) -> list[tuple[Path, np.ndarray]]:
    """Each path, with a mask of the chosen pairs that take it.

    Slow strategies have paths of their own with fewer rounds, so that they do not use up the others' budget.
    """
    field = pairs.field
    is_budgeted_python = precision.method == "python" and not precision.repetitions
    if not is_budgeted_python:
        _compile_pairs(pairs, chosen, precision.repetitions or math.inf, precision)
    path_indices = np.full(len(pairs), -1)
    path_indices[chosen] = PATHS.index(PYTHON if is_budgeted_python else COMPILED)
    costs = np.ones(len(pairs), int)
    is_budgeted = np.array([each.rule is None or each.in_python for each in field.entrants])
    budgeted = chosen[is_budgeted[pairs.seated[chosen]].any(axis=1)]
    for cell in np.unique(pairs.cell[budgeted]).tolist():
        in_cell = budgeted[pairs.cell[budgeted] == cell]
        entrants, seated = among(field.entrants_in(cell), pairs.seated[in_cell])
        path_indices[in_cell] = np.array(list(map(_get_path_index, entrants)))[seated].max(axis=1)
        if not precision.repetitions:
            conditions = field.conditions[cell]
            own_costs = [
                estimate_relative_cost(each, conditions) if each.needs_compiler else 1 for each in entrants
            ]
            costs[in_cell] = np.array(own_costs)[seated].max(axis=1)
    paths = []
    for index, cost in np.unique([path_indices[chosen], costs[chosen]], axis=1).T.tolist():
        path = _move_to_python(PATHS[index]) if precision.method == "python" else PATHS[index]
        paths.append((_scale_path(path, cost), (path_indices == index) & (costs == cost)))
    return paths


def _scale_path(path: Path, cost: int) -> Path:
    return path._replace(
        budget=path.budget / cost,
        rounds_per_task=max(path.rounds_per_task // cost, 25),
        blocks_together=max(path.blocks_together // cost, 1),
    )


def _is_worth_compiling(rounds: float, precision: Precision) -> bool:
    return rounds >= _ROUNDS_WORTH_COMPILING or precision.samples_all_pairs


def _get_path_index(entrant: Entrant) -> int:
    if entrant.in_python:
        return PATHS.index(PYTHON)
    return PATHS.index(PLAYERS if entrant.rule is None else COMPILED)
