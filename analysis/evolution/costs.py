"""What a mutant roughly costs. It is worked out from the model and never timed, so that a seed gives one result."""

import itertools
import math

import numpy as np

from ...strategies.rules import Learner, Machine
from ...tournaments.engine.lengths import mean_rounds
from ...tournaments.populations.updating import RULES
from .model import Model

_USUAL_SECONDS = 6  # of a run: 16 at each of two error rates then take about two minutes on two cores
_FEWEST_MUTANTS = 10
_RARE_MUTANTS = 10**6
_GENERATIONS = 10**7  # as Nowak and Sigmund's runs have

# Seconds on one core.
_COMPILED_MUTANT = 4e-7
_GENERATION = 4e-8
_MUTANT_IN_PYTHON = 3e-4
_CHAIN = 5e-4
_COMPILING_A_PLAYER = 0.02
_ROUND_IN_PYTHON = 5e-6
_ROUND_OF_COUNTERS = 5e-10
_ROUND_OF_TABLES = 1.2e-9
_ROUND_OF_AGENTS = 1.5e-8
_ROUND_OF_PLAYERS = 3e-8

# Matches played for the average mutant that is not solved.
_MATCHES_AMONG_100 = 120
_MATCHES_IN_REPLICATOR = 0.2  # times the square of the payoffs' spread over the tolerance
_FEWEST_MATCHES_IN_REPLICATOR = 500

_TYPES_IN_REPLICATOR = 10  # that a mutant meets; from 1 where most are hopeless to 300 where all do alike


def seconds_per_mutant(model: Model, in_python: bool = False) -> float:
    """The method `python` counts only if `in_python` says so, as it must keep the legs of `simulate`."""
    if model.is_compiled:
        if model.population:
            return _COMPILED_MUTANT * max(model.population.size / 1000, 1)
        return _COMPILED_MUTANT + _GENERATION / model.mutation
    pairs = itertools.product(range(model.sources), repeat=2)
    return float(np.mean([_seconds_among(model, spaces, in_python) for spaces in pairs]))


def usual_mutants(models: list[Model]) -> int:
    if all(model.is_compiled for model in models):
        return _RARE_MUTANTS if models[0].population else max(round(_GENERATIONS * models[0].mutation), 1)
    seconds = [seconds_per_mutant(model, model.precision.method == "python") for model in models]
    affordable = _USUAL_SECONDS / float(np.mean(seconds))
    return max(int(round(affordable, 1 - math.floor(math.log10(affordable)))), _FEWEST_MUTANTS)


def _seconds_among(model: Model, spaces: tuple[int, ...], in_python: bool) -> float:
    """For a mutant of the first space, among residents of the second."""
    rules = [model.typical_rules[place] for place in spaces]
    if not any(model.spaces[place].ranges for place in spaces):  # such a pair is remembered
        return _MUTANT_IN_PYTHON
    if all(isinstance(rule, Machine) for rule in rules) and not model.precision.samples_all_pairs:
        solving = _MUTANT_IN_PYTHON + (0 if all(rule.is_memory_one for rule in rules) else _CHAIN)
        return solving if model.population else solving * _TYPES_IN_REPLICATOR
    rounds = _matches(model) * mean_rounds(model.conditions)
    if in_python or any(model.typical_entrants[index].in_python for index in spaces):
        return rounds * _ROUND_IN_PYTHON
    if any(rule is None for rule in rules):
        return _COMPILING_A_PLAYER + rounds * _ROUND_OF_PLAYERS
    per_round = _ROUND_OF_AGENTS
    if all(isinstance(rule, Learner) and rule.is_counter for rule in rules):
        per_round = _ROUND_OF_COUNTERS
    elif all(isinstance(rule, Learner | Machine) for rule in rules):
        per_round = _ROUND_OF_TABLES
    return 2 * _MUTANT_IN_PYTHON + rounds * per_round


def _matches(model: Model) -> float:
    population = model.population
    spread = model.conditions.game.spread
    if not population:
        matches = _MATCHES_IN_REPLICATOR * (spread / model.precision.tolerance) ** 2
        return max(matches, _FEWEST_MATCHES_IN_REPLICATOR)
    strength = population.selection * (spread / 2 if RULES[population.rule].logarithmic else 1)
    return _MATCHES_AMONG_100 * max(population.size / 100 * strength, 1)
