"""One mutant at a time in a finite population, after Imhof and Nowak (2010).

A mutant takes over if a uniform number, its fate, is below its chance of fixation. The fate is drawn first. Most
mutants are hopeless, and little need be known of their payoffs to see that their chance is below it.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ...core.jit import borrowing_kernel, helper
from ...core.workers import stop_flag
from ...tournaments.populations.updating import RULES, Population, compiled_odds
from ..populations.birth_death import CERTAIN, log_fixation
from .meetings import Meeting, Meetings, member_at
from .model import Member, Model
from .mutation import Luck, Mutation, add_mutant, copy_type, draw_mutant, fate_of, mutation_of
from .tally import Run, count
from .vectors import Vectors, meet, moves_of, vectors_of

RESIDENT, MUTANT = range(2)  # places in the crowd

# A close call ends when the guaranteed interval of the log of the chance is this wide. The standard error is then
# below about 0.1. It averages out but for half its square, so takeovers are within 0.5% of their true frequency.
CLOSE_ENOUGH = 1.0


class _Selection(NamedTuple):
    size: int
    strength: float
    logarithmic: bool


def advance(model: Model, luck: Luck, run: Run, edges: np.ndarray, mutants: range) -> None:
    """Let these mutants of a run appear."""
    population = model.population
    assert population
    mutation = mutation_of(model)
    if model.is_compiled:
        size, rule, strength = population
        selection = _Selection(size, float(strength), RULES[rule].logarithmic)
        vectors = vectors_of(model)
        odds = compiled_odds(rule)
        _advance_compiled(
            mutation, run, edges, luck, mutants.start, mutants.stop, vectors, selection, odds, stop_flag()
        )
        return

    meetings = Meetings(model, luck.seed_from(mutants.start))
    since = mutants.start
    crowd = run.crowd
    for number in mutants:
        fate = draw_mutant(mutation, crowd, luck, number)
        resident = member_at(crowd, RESIDENT)
        mutant = member_at(crowd, MUTANT)
        wins = takes_over(meetings, mutant, resident, population, fate)
        if wins or number == mutants[-1]:
            alone = meetings.between(resident, resident)
            alone.refine_to(model.precision.tolerance)
            crowd.cooperation[RESIDENT] = alone.cooperation[0]
            crowd.payoff[RESIDENT] = alone.payoff[0]
            count(mutation, run, edges, since, number + 1)
            since = number + 1
        if wins:
            crowd.space[RESIDENT] = mutant.space
            crowd.point[RESIDENT] = mutant.point


def takes_over(
    meetings: Meetings, mutant: Member, resident: Member, population: Population, fate: float
) -> bool:
    """Learn more of the payoffs until the chance of fixation is surely above or below the fate, or is precise."""
    if meetings.play_alike(mutant, resident) or not population.selection:
        return fate < 1 / population.size
    pairs = (
        meetings.between(mutant, mutant),
        meetings.between(mutant, resident),
        meetings.between(resident, resident),
    )
    log_fate = math.log(fate) if fate else -math.inf
    while True:
        lowest, estimate, highest = _log_chances(*pairs, population)
        if log_fate >= highest or log_fate < lowest:
            return log_fate < lowest
        is_precise = highest - lowest <= CLOSE_ENOUGH and all(each.is_known for each in pairs)
        if is_precise or all(each.is_final for each in pairs):
            return log_fate < estimate
        _least_known(*pairs).refine()


def _log_chances(mutants: Meeting, mixed: Meeting, residents: Meeting, population: Population) -> list[float]:
    """Of fixation: at the payoffs that are worst for the mutant, at the estimates, and at the best."""
    return log_fixation(
        (mutants.low[0], mutants.payoff[0], mutants.high[0]),
        (mixed.low[0], mixed.payoff[0], mixed.high[0]),
        (mixed.high[1], mixed.payoff[1], mixed.low[1]),
        (residents.high[0], residents.payoff[0], residents.low[0]),
        population,
    ).tolist()


def _least_known(mutants: Meeting, mixed: Meeting, residents: Meeting) -> Meeting:
    in_order = residents, mixed, mutants  # the first serves for all mutants, and the last is seldom needed
    for pair in in_order:
        if not pair.is_known:
            return pair
    return max((pair for pair in in_order if not pair.is_final), key=lambda pair: pair.width)


@helper
def _fixes(a: float, b: float, c: float, d: float, selection: _Selection, odds: Any, fate: float) -> bool:
    """Whether `fate` is below the chance of `birth_death.log_fixation`, whose sum is left as soon as that is plain."""
    total = 1.0
    log_product = 0.0
    one_other = 1 / (selection.size - 1)
    for mutants in range(1, selection.size):
        own = b + (a - b) * (mutants - 1) * one_other
        other = d + (c - d) * mutants * one_other
        log_odds = odds(own, other, selection.strength)
        if not selection.logarithmic:
            log_odds = 0.0 if math.isnan(log_odds) else math.log(log_odds)
        log_product -= CERTAIN if log_odds == math.inf else log_odds
        total += math.exp(max(log_product, -CERTAIN))
        if not total * fate < 1:
            return False
    return True


@borrowing_kernel
def _advance_compiled(
    mutation: Mutation,
    run: Run,
    edges: np.ndarray,
    luck: Luck,
    first: int,
    end: int,
    vectors: Vectors,
    selection: _Selection,
    odds: Any,
    stop: np.ndarray,
) -> None:
    crowd = run.crowd
    R, S, T, P = vectors.game
    best_alone = max(R, P, (S + T) / 2)
    residents_moves = moves_of(vectors, crowd, RESIDENT)
    residents = meet(vectors, residents_moves, residents_moves)
    since = first
    for number in range(first, end):
        if stop[0]:
            return
        add_mutant(mutation, crowd, luck, number)
        fate = fate_of(luck, number)
        moves = moves_of(vectors, crowd, MUTANT)
        mixed = meet(vectors, moves, residents_moves)
        if not _fixes(best_alone, mixed.payoff, mixed.other_payoff, residents.payoff, selection, odds, fate):
            continue
        mutants = meet(vectors, moves, moves)
        if _fixes(mutants.payoff, mixed.payoff, mixed.other_payoff, residents.payoff, selection, odds, fate):
            crowd.cooperation[RESIDENT] = residents.cooperation
            crowd.payoff[RESIDENT] = residents.payoff
            count(mutation, run, edges, since, number + 1)
            since = number + 1
            copy_type(crowd, MUTANT, RESIDENT)
            residents_moves = moves
            residents = mutants
    crowd.cooperation[RESIDENT] = residents.cooperation
    crowd.payoff[RESIDENT] = residents.payoff
    count(mutation, run, edges, since, end)
