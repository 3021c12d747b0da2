"""A hunt through the memory-one strategies for the one that earns most against a resident.

Payoffs against a learner have cliffs, so the hunt starts from a grid over the whole cube and takes no
gradients. All candidates meet the same errors. The hunt has a seed of its own, so whatever later
judges its find does so on fresh samples.
"""

import itertools
from dataclasses import replace
from typing import Any

import numpy as np

from ..core import limits
from ..strategies.conditions import Conditions
from ..strategies.families import Strategy
from ..strategies.machines import memory_one
from ..strategies.replies.best import playable_reply
from ..strategies.replies.family import reply_to
from ..strategies.rules import Learner, Machine
from ..strategies.specs import parse_strategies
from ..tournaments.engine.field import Entrant, Field
from ..tournaments.engine.measuring import Measurement
from ..tournaments.engine.sums import Precision, Sums

Vector = tuple[float, ...]  # cc, cd, dc, dd, first

_SUSPECTS = "gtft:p=0.1", "gtft:p=0.33", "ctft", "grudger", "pavlov-generous", "pavlov-kraines:n=4"
_SCREENING_MATCHES = 256
_CLIMBING_MATCHES = 1024
_THOROUGH_MATCHES = 2048
_FINAL_MATCHES = 2**15
_HUNTING_ROUNDS = 20_000
_GRID = (0, 0.1, 0.5, 0.9, 1)
_STEPS = (0.2, 0.1, 0.05, 0.02, 0.01, 0.005)
_MOVES_PER_STEP = 4
_PROMISING = 64
_STARTS = 4
_FINALISTS = 14
_TYPICAL_EVALUATIONS = 2_500


def best_found(
    resident: Strategy, conditions: Conditions, precision: Precision, is_thorough: bool
) -> Strategy:
    """The best of some usual suspects and, if it `is_thorough`, of what a hunt finds."""
    suspects = parse_strategies(["memory-one", *_SUSPECTS])
    rule = resident.rule_under(conditions)
    is_continuous = isinstance(rule, Learner) and not rule.is_counter  # only then may there be a near reply
    if is_continuous and playable_reply(rule, conditions).rule:
        suspects.append(reply_to(resident))
    if precision.samples_all_pairs or not isinstance(rule, Machine):
        conditions = _shortened(conditions)
    if is_thorough:
        suspects.append(best_memory_one(resident, conditions, precision, most_matches=_SCREENING_MATCHES))
    field = Field.of([resident, *suspects], [conditions])
    wanted = _THOROUGH_MATCHES if is_thorough else _SCREENING_MATCHES
    matches = min(wanted, _affordable(resident, conditions, precision))
    earnings = _earnings(field, _for_hunting(precision, rule), matches)
    earnings[_plays_as_resident(field)] = -np.inf
    return suspects[int(earnings.argmax())]


def _earnings(field: Field, precision: Precision, matches: float) -> np.ndarray:
    """Against the first of its strategies, those of all the others."""
    question = Sums()
    question.payoff(0, np.arange(1, len(field.strategies)), 0)
    return Measurement(field, question, replace(precision, repetitions=int(matches))).sums.value


def _plays_as_resident(field: Field) -> np.ndarray:
    """Which of those others have the first one's table."""
    [entrants] = field.entrant
    return entrants[1:] == entrants[0]


def _shortened(conditions: Conditions) -> Conditions:
    """Thousands of candidates play, so their matches are cut short. The find is judged at full length."""
    if conditions.long_run or conditions.rounds() <= _HUNTING_ROUNDS:
        return conditions
    if conditions.prob_end:
        return conditions._replace(prob_end=conditions.prob_end * conditions.rounds() / _HUNTING_ROUNDS)
    return conditions._replace(turns=_HUNTING_ROUNDS)


def _for_hunting(precision: Precision, residents_rule: Any) -> Precision:
    # Only a finite machine is solved cheaply enough for thousands of candidates.
    method = _get_search_method(precision) if isinstance(residents_rule, Machine) else "simulate"
    return replace(precision, seed=precision.seed ^ limits.SEED, method=method, together=0)


def _get_search_method(precision: Precision) -> str:
    """The search only proposes a mutant, and would take days in Python. That mutant is judged by the user's method."""
    return "simulate" if precision.method == "python" else precision.method


def _affordable(resident: Strategy, conditions: Conditions, precision: Precision) -> float:
    """The matches for each candidate."""
    if not Entrant(resident, resident.rule_under(conditions)).needs_compiler or conditions.long_run:
        return np.inf
    from ..tournaments.engine.paths import path_of_all  # which imports numba

    path = path_of_all(
        Field.of([resident], [conditions]), replace(precision, repetitions=None, method="simulate")
    )
    if path.budget == np.inf:
        return np.inf
    return max(path.budget / 2 // conditions.rounds() // _TYPICAL_EVALUATIONS, 1)


def best_memory_one(
    resident: Strategy, conditions: Conditions, precision: Precision, most_matches: float = np.inf
) -> Strategy:
    affordable = min(_affordable(resident, conditions, precision), most_matches)
    hunting = _for_hunting(precision, resident.rule_under(conditions))

    def field_of(vectors: list[Vector]) -> Field:
        return Field.of([resident, *map(_strategy, vectors)], [conditions])

    def earnings(vectors: list[Vector], matches: int, method: str = hunting.method) -> dict[Vector, float]:
        found = _earnings(field_of(vectors), replace(hunting, method=method), min(matches, affordable))
        return dict(zip(vectors, found, strict=True))

    def is_resident(vector: Vector) -> bool:
        # In the long run of a noisy match, the opening move is forgotten.
        openings = (0, 1) if conditions.long_run and conditions.noise else vector[4:]
        return bool(_plays_as_resident(field_of([(*vector[:4], first) for first in openings])).any())

    rough = earnings(list(itertools.product(*[_GRID] * 4, (0, 1))), _SCREENING_MATCHES)
    known = earnings(_best(rough, _PROMISING), _CLIMBING_MATCHES)
    climbers = _best(known, _STARTS)
    for step in _STEPS:
        for _ in range(_MOVES_PER_STEP):
            nearby = {each for start in climbers for each in _around(start, step)}
            if not (new := sorted(nearby - known.keys())):
                break
            known |= earnings(new, _CLIMBING_MATCHES)
            climbers = sorted(
                {max([start, *_around(start, step)], key=known.__getitem__) for start in climbers}
            )
    ranked = dict.fromkeys(climbers + _best(known, len(known)) + _best(rough, len(rough)))
    finalists = list(itertools.islice(itertools.filterfalse(is_resident, ranked), _FINALISTS))
    [winner] = _best(earnings(finalists, _FINAL_MATCHES, _get_search_method(precision)), 1)
    return _strategy(winner)


def _around(vector: Vector, step: float) -> list[Vector]:
    return [
        (*vector[:axis], round(min(max(vector[axis] + change, 0), 1), 6), *vector[axis + 1 :])
        for axis, change in [*itertools.product(range(4), (-step, step)), (4, -1), (4, 1)]
    ]


def _best(earnings: dict[Vector, float], count: int) -> list[Vector]:
    return sorted(earnings, key=earnings.__getitem__, reverse=True)[:count]


def _strategy(vector: Vector) -> Strategy:
    return memory_one(**dict(zip(memory_one.parameters, vector, strict=True)))
