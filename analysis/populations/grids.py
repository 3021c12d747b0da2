"""Payoffs are jagged in a parameter, so results are checked on coarser grids too."""

import numpy as np
from numpy.typing import ArrayLike

STRIDES = (1, 2, 3)  # the whole grid, and those of every second and every third value

# The ways in which `evolve` answers.
RUNS, LIMIT, FROM_START = "runs", "rare, long run", "rare, from start"


def nearest_place(values: ArrayLike, value: float) -> int:
    return int(np.abs(np.subtract(values, value)).argmin())
