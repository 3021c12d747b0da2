"""Random numbers, each from just the words of the generator that the library would use."""

import random
from typing import Any, NamedTuple

import numpy as np

from ..runtime import generators
from ..runtime.arithmetic import as_real
from ..runtime.containers import ITERATOR, REAL, kind_of
from ..runtime.generators import next_uniform, next_word
from ..runtime.values import DICT, GENERATOR, MOVE, SET, TEXT, WHOLE
from .registers import MISSING, method, stands_for


class GlobalGenerator(NamedTuple):
    owner: int


_NUMPY = GlobalGenerator(generators.OF_NUMPY)
_PYTHON = GlobalGenerator(generators.OF_PYTHON)


def _power_above(number: Any) -> Any:
    power = 1
    while power <= number:
        power *= 2
    assert power <= 2**32
    return power


@method
def rand(generator: Any) -> Any:
    return next_uniform(generator)


@method
def uniform(generator: Any, low: Any = 0.0, high: Any = 1.0) -> Any:
    return as_real(low) + (as_real(high) - as_real(low)) * next_uniform(generator)


@method
def randint(generator: Any, low: Any, high: Any = None) -> Any:
    start, stop = (0, low) if high is None else (low, high)
    assert kind_of(start) == kind_of(stop) == WHOLE
    assert start < stop
    assert kind_of(generator) == GENERATOR
    power = _power_above(stop - start - 1)
    drawn = next_word(generator) % power if power > 1 else 0
    while drawn >= stop - start:
        drawn = next_word(generator) % power
    return start + drawn


@method
def choice(generator: Any, a: Any, p: Any = None) -> Any:
    assert kind_of(a) not in (ITERATOR, DICT, SET, TEXT)
    options = list(range(a)) if kind_of(a) == WHOLE else list(a)
    assert options
    assert kind_of(options[0]) in (MOVE, WHOLE, REAL)  # numpy converts them to one dtype
    assert all(kind_of(option) == kind_of(options[0]) for option in options)
    if p is None:
        return options[randint(generator, len(options))]
    totals = _running_totals(p)
    assert len(totals) == len(options)
    assert abs(totals[-1] - 1) < 1e-9
    drawn = next_uniform(generator)
    return options[sum(total / totals[-1] <= drawn for total in totals)]


def _running_totals(weights: Any) -> Any:
    totals = []
    total = 0
    for weight in weights:
        assert weight >= 0
        total += weight
        totals.append(total)
    return totals


@stands_for(np.random.random, np.random.rand, np.random.random_sample)
def _numpy_random() -> Any:
    return rand(_NUMPY)


@stands_for(np.random.uniform)
def _numpy_uniform(low: Any = 0.0, high: Any = 1.0) -> Any:
    return uniform(_NUMPY, low, high)


@stands_for(np.random.randint)
def _numpy_randint(low: Any, high: Any = None) -> Any:
    return randint(_NUMPY, low, high)


@stands_for(np.random.choice)
def _numpy_choice(a: Any, p: Any = None) -> Any:
    return choice(_NUMPY, a, p)


@stands_for(random.random)
def _random() -> Any:
    return next_uniform(_PYTHON)


@stands_for(random.uniform)
def _uniform(a: Any, b: Any) -> Any:
    return uniform(_PYTHON, a, b)


@stands_for(random.randrange)
def _randrange(start: Any, stop: Any = MISSING) -> Any:
    return _below(start) if stop is MISSING else start + _below(stop - start)


@stands_for(random.randint)
def _randint(a: Any, b: Any) -> Any:
    return a + _below(b + 1 - a)


@stands_for(random.choice)
def _choice(seq: Any) -> Any:
    return seq[_below(len(seq))]


@stands_for(random.choices)
def _choices(population: Any, weights: Any = None, *, k: Any = 1) -> Any:
    if weights is None:
        return [population[int(next_uniform(_PYTHON) * len(population))] for _ in range(k)]
    totals = _running_totals(weights)
    assert len(totals) == len(population)
    assert totals[-1] > 0
    drawn = [next_uniform(_PYTHON) * totals[-1] for _ in range(k)]
    return [population[sum(total <= each for total in totals[:-1])] for each in drawn]


def _below(count: Any) -> Any:
    """From the leading bits of each word, until they give a number that is small enough."""
    assert kind_of(count) == WHOLE
    assert count > 0
    dropped = 2**32 // _power_above(count)
    drawn = next_word(_PYTHON) // dropped
    while drawn >= count:
        drawn = next_word(_PYTHON) // dropped
    return drawn
