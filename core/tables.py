"""Building the tidy tables of a result."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd


def tidy_table(cells: Mapping[str, Any], within: Mapping[str, Any], **arrays: Any) -> pd.DataFrame:
    """A row for each cell and each place `within` it.

    Each of `cells` is a column with a value for each cell, or one value. Each of `within` labels the places along
    one dimension, the same in all cells or as [cell, place]. The arrays broadcast to [cell, *places].
    """
    count = max((len(column) for column in cells.values() if np.ndim(column)), default=1)
    shape = count, *(np.shape(labels)[-1] for labels in within.values())
    columns = {}
    for name, column in cells.items():
        is_taken = name in within or name in arrays
        columns[f"{name}_value" if is_taken else name] = _spread(column, shape, 0)
    for dimension, (name, labels) in enumerate(within.items(), 1):
        columns[name] = _spread(labels, shape, dimension)
    for name, array in arrays.items():
        columns[name] = _as_column(np.broadcast_to(array, shape).reshape(math.prod(shape)))
    return pd.DataFrame(columns, copy=False)


def _spread(values: Any, shape: tuple[int, ...], dimension: int) -> Any:
    array = np.asarray(values)
    array = array.astype(object) if array.dtype.kind == "U" else array
    lengths = [1] * len(shape)
    if array.ndim:
        lengths[dimension] = array.shape[-1]
    if array.ndim == 2:
        lengths[0] = len(array)
    return _as_column(np.broadcast_to(array.reshape(lengths), shape).reshape(math.prod(shape)))


def _as_column(array: np.ndarray) -> Any:
    """Text stays as references to a few strings, which pandas would otherwise copy for every row."""
    array = array if array.flags.writeable else array.copy()
    return pd.Series(array, dtype=object, copy=False) if array.dtype.kind in "OU" else array


def concatenated(parts: Sequence[dict[str, pd.DataFrame]]) -> dict[str, pd.DataFrame]:
    """Each cell's tables, by name, as one table of each name."""
    return {name: pd.concat([part[name] for part in parts], ignore_index=True) for name in parts[0]}


def square(pairs: pd.DataFrame, value: str = "payoff") -> pd.DataFrame:
    """One cell's rows, which run through the opponents of each player in turn, as a labelled matrix."""
    size = math.isqrt(len(pairs))
    names = pd.Index(pairs["opponent"].iloc[:size].tolist())
    return pd.DataFrame(
        pairs[value].to_numpy().reshape(size, size), names.rename("player"), names.rename("opponent")
    )


def side_by_side(places: pd.DataFrame, found: pd.DataFrame) -> pd.DataFrame:
    """A user's parameter that has the name of one of our columns gives way, as `name_value`."""
    names = [f"{name}_value" if name in found else name for name in places]
    return pd.concat([places.set_axis(names, axis=1), found], axis=1)
