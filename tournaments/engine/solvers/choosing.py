"""Which pairs can be solved, by what, and within how much work."""

import sys
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from ....core import work
from ....core.inputs import InputError
from ....strategies.conditions import Conditions
from ..field import among
from ..pairs import OTHER_SIDE, Pairs
from ..sums import Precision
from . import bounding, chains, memory_one
from .solved import NEGLIGIBLE_ERROR, Solved

# The cost model counts the solver's operations, never seconds, so that `auto` always chooses alike.
_MOST_OPERATIONS = 1e11
_OPERATIONS_PER_SIMULATED_ROUND = 4
_MATCHES_AT_USUAL_TOLERANCE = 8192

_MANY_WALKS = 200
_SMALL_BUDGET = 1e9
_ROUGH_ERROR = 1e-6
_MEMORY_ONE_PAIRS_IN_A_TASK = 2**16
# So many memory-one pairs take about as long as calling arrays or a kernel, or as importing numba.
_PYTHON_PAIRS_PER_CALL = 30
_PYTHON_PAIRS_PER_IMPORT = 3000
_NUMPY_PAIRS_PER_IMPORT = 500_000


class _Task(NamedTuple):
    solver: Callable[..., np.ndarray]  # gives each pair's shares, or NaN, and may add a column of errors
    pairs: np.ndarray
    arguments: tuple[Any, ...]


class _Ways(NamedTuple):
    """The pairs that each solver takes, as masks or as their numbers."""

    memory_one: np.ndarray
    chain: np.ndarray
    one_match: np.ndarray
    walk: np.ndarray


def solve_cheaply(pairs: Pairs, precision: Precision) -> Solved:
    """Those pairs that cost less to solve than to simulate, or all, if they must be solved."""
    solved = Solved(len(pairs))
    if precision.samples_all_pairs:
        return solved
    must = _of_cells(pairs, lambda each: each.long_run) | (precision.method == "exact")
    counters = bounding.of_two_counters(pairs)
    masks = _ways(pairs, includes_trials=True)
    _refuse_any(pairs, must & ~np.any(masks, axis=0) & ~counters)
    ways = _Ways(*map(np.flatnonzero, masks))
    _prepare_trials(pairs, ways.one_match, precision)
    _solve(pairs, ways, solved, lambda conditions: _worth_spending(conditions, precision))
    if len(left := np.flatnonzero(counters & ~solved.is_known)):
        cells = np.unique(pairs.cell[left])
        worth = min(_worth_spending(pairs.field.conditions[cell], precision) for cell in cells)
        bounding.bound_to_tolerance(pairs, left, solved, precision, worth)
    _refuse_any(pairs, must & ~solved.is_known)
    return solved


def solve_at_need(pairs: Pairs, chosen: np.ndarray, solved: Solved, may_be_rough: bool = False) -> None:
    """Among many pairs, a walk that `may_be_rough` is solved to a bound, which takes half as long."""
    is_rough = may_be_rough and len(pairs) > _MANY_WALKS
    ways = _Ways(*(chosen[takes[chosen]] for takes in _ways(pairs)))
    _solve(pairs, ways, solved, lambda _: _MOST_OPERATIONS / 5, is_rough)


def solvable(pairs: Pairs) -> np.ndarray:
    return np.any(_ways(pairs), axis=0)


def _of_cells(pairs: Pairs, read: Callable[[Conditions], Any]) -> np.ndarray:
    return np.array([read(each) for each in pairs.field.conditions])[pairs.cell]


def _ways(pairs: Pairs, includes_trials: bool = False) -> _Ways:
    """Whether an Agent or a Player is deterministic shows only in a trial, which is made once."""
    field = pairs.field
    first, second = pairs.seated.T
    simple = field.is_memory_one[first] & field.is_memory_one[second]
    if simple.all():
        return _Ways(simple, *[~simple] * 3)
    machines = field.states[second] > 0  # which come first among entrants
    finite = ~machines & ~_of_cells(pairs, lambda each: each.long_run)
    faultless = _of_cells(pairs, lambda each: not (each.noise or each.misperception))
    one_match = finite & faultless
    if one_match.any():
        is_deterministic = np.array(
            [includes_trials if each.needs_compiler else not each.rule.stochastic for each in field.entrants]
        )
        one_match &= is_deterministic[first] & is_deterministic[second]
    walk = finite & ~one_match & (field.states[first] > 0) & field.is_counter[second]
    return _Ways(simple, machines & ~simple, one_match, walk)


def _prepare_trials(pairs: Pairs, chosen: np.ndarray, precision: Precision) -> None:
    """Compile the pairs that are to play one match, and announce those that run in Python."""
    field = pairs.field
    chosen = chosen[(field.is_agent | field.is_player)[pairs.seated[chosen]].any(axis=1)]
    if len(chosen):
        from ..paths import prepare_trials

        prepare_trials(pairs, chosen, precision)


def _worth_spending(conditions: Conditions, precision: Precision) -> float:
    """The operations that simulating a pair to this precision typically costs."""
    if precision.method == "exact" or conditions.long_run:
        return _MOST_OPERATIONS
    finer = min(0.01 / precision.tolerance, 1e6)
    matches = max(precision.repetitions or 0, _MATCHES_AT_USUAL_TOLERANCE * finer**2)
    return min(_OPERATIONS_PER_SIMULATED_ROUND * matches * max(conditions.rounds(), 2000), _MOST_OPERATIONS)


def _refuse_any(pairs: Pairs, unsolved: np.ndarray) -> None:
    if not unsolved.any():
        return
    pair = int(unsolved.argmax())
    if pairs.field.conditions[pairs.cell[pair]].long_run:
        cause = "The long run is solved only for two finite machines of moderate size"
        mend = "Give a number of rounds with --turns."
    else:
        cause = (
            "Solved are two finite machines, a Wakano learner against one if s has few decimals, "
            "two such learners if they soon settle, and any pair that draws no random numbers without noise"
        )
        mend = "Use --method auto."
    raise InputError(f"Cannot solve {pairs.name(pair)} exactly. {cause}. {mend}")


def _solve(
    pairs: Pairs,
    ways: _Ways,
    solved: Solved,
    operations: Callable[[Conditions], float],
    is_rough: bool = False,
) -> None:
    state = vars(solved)

    def absorb(task: Any, found: np.ndarray) -> None:
        is_known = ~np.isnan(found[:, 0])
        own = task.pairs[is_known]
        found = found if is_known.all() else found[is_known]
        state["is_known"][own] = True
        for outcome in range(4):  # quicker than whole rows
            state["shares"][:, outcome][own] = found[:, outcome]
        if found.shape[1] > 4:
            state["error"][own] = np.where(found[:, 4] > NEGLIGIBLE_ERROR, found[:, 4], 0)

    tasks = [*_memory_one_tasks(pairs, ways.memory_one), *_other_tasks(pairs, ways, operations, is_rough)]
    work.fold(_run, tasks, absorb, state, count=len(tasks), label="Solving")


def _memory_one_tasks(pairs: Pairs, chosen: np.ndarray) -> Iterator[_Task]:
    """These take pairs under any conditions together, as each costs less than a line of Python."""
    if not len(chosen):
        return
    field = pairs.field
    vectors = np.zeros((len(field.rules), 5))
    vectors[field.is_memory_one] = [
        rule.vector for rule, simple in zip(field.rules, field.is_memory_one, strict=True) if simple
    ]
    conditions = memory_one.packed(field.conditions)
    solver = _memory_one_solver(len(chosen), are_endless=bool((conditions["turns"] == np.inf).all()))
    for chunk in _chunks(chosen, _MEMORY_ONE_PAIRS_IN_A_TASK):
        yield _Task(solver, chunk, (vectors, pairs.seated.take(chunk, axis=0), conditions, pairs.cell[chunk]))


def _memory_one_solver(pairs: int, are_endless: bool) -> Callable[..., np.ndarray]:
    """All give the same digits. numba is the quickest, once it has been imported."""
    if pairs <= _PYTHON_PAIRS_PER_CALL:
        return memory_one.solve
    if "numba" in sys.modules:
        return _compiled_memory_one
    if are_endless and pairs < _NUMPY_PAIRS_PER_IMPORT:
        return memory_one.solve_endless
    return _compiled_memory_one if pairs > _PYTHON_PAIRS_PER_IMPORT else memory_one.solve


def _other_tasks(
    pairs: Pairs, ways: _Ways, operations: Callable[[Conditions], float], is_rough: bool
) -> Iterator[_Task]:
    field = pairs.field

    def task(solver: Callable[..., np.ndarray], chunk: np.ndarray, *more: Any) -> _Task:
        conditions = field.conditions[pairs.cell[chunk[0]]]
        return _Task(solver, chunk, (*among(field.rules, pairs.seated[chunk]), conditions, *more))

    sizes = field.states[pairs.seated[ways.chain]]
    for alike in _groups(ways.chain, pairs.cell[ways.chain], *sizes.T):
        size = field.states[pairs.seated[alike[0]]].prod()
        at_once = 2**21 // max(size, 16) ** 2 if size <= chains.BATCHED_STATES else 1
        yield from (task(chains.solve, chunk) for chunk in _chunks(alike, at_once))
    for alike in _groups(ways.one_match, pairs.cell[ways.one_match]):
        cell = pairs.cell[alike[0]]
        entrants = field.entrants_in(cell)
        for chunk in _chunks(alike, 16):
            yield _Task(_play_once, chunk, (*among(entrants, pairs.seated[chunk]), field.conditions[cell]))
    for alike in _groups(ways.walk, pairs.cell[ways.walk]):
        allowed = operations(field.conditions[pairs.cell[alike[0]]])
        # Among many, the attempts that fail would cost more than sampling them all.
        foresight = 3 if len(ways.walk) > _MANY_WALKS and allowed < _SMALL_BUDGET else 1
        yield from (task(_walk, chunk, allowed, foresight, is_rough) for chunk in _chunks(alike, 1))


def _groups(items: np.ndarray, *keys: np.ndarray) -> list[np.ndarray]:
    """The items, split by their keys."""
    if not len(items):
        return []
    order = np.lexsort(keys[::-1])
    changes = np.flatnonzero(np.diff(np.array(keys)[:, order]).any(axis=0)) + 1
    return np.split(items[order], changes)


def _chunks(indices: np.ndarray, size: int) -> Iterator[np.ndarray]:
    return (indices[start : start + size] for start in range(0, len(indices), size))


def _run(solver: Callable[..., np.ndarray], _: np.ndarray, arguments: tuple[Any, ...]) -> np.ndarray:
    return solver(*arguments)


def _compiled_memory_one(*arguments: Any) -> np.ndarray:
    from .memory_one_compiled import solve

    return solve(*arguments)


def _play_once(entrants: list[Any], seated: np.ndarray, conditions: Conditions) -> np.ndarray:
    from ..paths import play_if_deterministic

    return play_if_deterministic(entrants, seated, conditions)


def _walk(
    rules: list[Any],
    seated: np.ndarray,
    conditions: Conditions,
    operations: float,
    foresight: int,
    is_rough: bool,
) -> np.ndarray:
    from . import walks

    error = _ROUGH_ERROR if is_rough else walks.ERROR
    [[machine, counter]] = seated
    shares = walks.solve(rules[counter], rules[machine], conditions, operations, foresight, error)
    return np.array([[*shares[OTHER_SIDE], error]])
