"""Computing an array a slice at a time, through `core.work.fold`."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ...core import work


def slices(stop: int, length: int, start: int = 0) -> list[slice]:
    """Slices of this length, and at least 1, that cover the places from `start` to `stop`."""
    length = max(length, 1)
    return [slice(first, first + length) for first in range(start, stop, length)]


def in_slices(
    function: Callable[..., np.ndarray],
    arguments: Callable[[slice], tuple[Any, ...]],
    parts: Sequence[slice],
    shape: tuple[int, ...],
    *,
    label: str,
    python_seconds: float | None = None,
) -> np.ndarray:
    """The array that holds `function(*arguments(part))` at each of the parts."""
    state = {"array": np.zeros(shape)}

    def absorb(task: tuple[Any, ...], outcome: np.ndarray) -> None:
        part, *_ = task
        state["array"][part] = outcome

    tasks = ((part, function, *arguments(part)) for part in parts)
    work.fold(_call, tasks, absorb, state, count=len(parts), label=label, python_seconds=python_seconds)
    return state["array"]


def _call(_part: slice, function: Callable[..., np.ndarray], *arguments: Any) -> np.ndarray:
    return function(*arguments)
