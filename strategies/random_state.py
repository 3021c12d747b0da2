"""Seeds, watches and restores the random number generators that strategies use."""

import contextlib
import random
import sys
import threading
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

_GLOBAL_STATE = threading.RLock()
_SEED_PYTHON_GENERATOR = random.Random.seed


def _seed_from_global_generator(self: random.Random, a: Any = None, version: int = 2) -> None:
    _SEED_PYTHON_GENERATOR(self, random.getrandbits(128) if a is None else a, version)


@contextlib.contextmanager
def globals_kept() -> Iterator[None]:
    """Lends the process's own generators to strategies, and sends what they print away from the results."""
    with _GLOBAL_STATE, contextlib.redirect_stdout(sys.stderr):
        python_state = random.getstate()
        numpy_generator = np.random.get_bit_generator()
        numpy_state = np.random.get_state(legacy=False)  # noqa: NPY002
        entropy = np.random.bit_generator.randbits  # type: ignore[attr-defined]
        seed_method = random.Random.seed
        # So that a generator that is made without a seed follows from the match's.
        np.random.bit_generator.randbits = random.getrandbits  # type: ignore[attr-defined]
        random.Random.seed = _seed_from_global_generator  # type: ignore[method-assign]
        try:
            yield
        finally:
            random.Random.seed = seed_method  # type: ignore[method-assign]
            np.random.bit_generator.randbits = entropy  # type: ignore[attr-defined]
            random.setstate(python_state)
            np.random.set_bit_generator(numpy_generator)
            np.random.set_state(numpy_state)  # noqa: NPY002


def seed_globals(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002


def watch_global_generators() -> Callable[[], bool]:
    return watch_generators([vars(random)["_inst"], np.random.get_bit_generator()])


def watch_generators(generators: list[Any]) -> Callable[[], bool]:
    """Return a function that tells whether any of the generators has been used since."""
    states = [get_generator_state(each) for each in generators]
    return lambda: not all(map(are_states_equal, states, map(get_generator_state, generators), strict=True))


def are_states_equal(first: Any, second: Any) -> bool:
    if isinstance(first, dict):
        return all(are_states_equal(value, second[name]) for name, value in first.items())
    return (
        np.array_equal(first, second)
        if isinstance(first, np.ndarray)
        else first is not None and first == second
    )


class GlobalGenerators:
    """One seat's own states of `random` and `numpy.random`, so that it cannot seed or advance its opponent's."""

    def __init__(self, seed: int) -> None:
        self._numpy_generator = np.random.MT19937(0)
        np.random.set_bit_generator(self._numpy_generator)
        seed_globals(seed)
        self._python_state = random.getstate()

    def __enter__(self) -> None:
        random.setstate(self._python_state)
        np.random.set_bit_generator(self._numpy_generator)

    def __exit__(self, *_: object) -> None:
        self._python_state = random.getstate()


def seed_each(generators: list[Any], seed: int) -> None:
    for place, generator in enumerate(generators):
        if isinstance(generator, random.Random):
            generator.seed(f"{seed} {place}")
        elif isinstance(generator, np.random.RandomState):
            generator.seed([seed, place])
        else:
            bits = getattr(generator, "bit_generator", generator)
            bits.state = type(bits)([seed, place]).state


def get_generator_state(generator: Any) -> Any:
    if isinstance(generator, random.SystemRandom):
        return None
    if isinstance(generator, random.Random | np.random.RandomState):
        return generator.__getstate__()
    return getattr(generator, "bit_generator", generator).state


def set_generator_state(generator: Any, state: Any) -> None:
    if isinstance(generator, random.Random | np.random.RandomState):
        if state is not None:
            generator.__setstate__(state)  # type: ignore[union-attr]
    else:
        getattr(generator, "bit_generator", generator).state = state
