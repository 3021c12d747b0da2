"""How closely the state of compiled code must agree with Python's.

Arithmetic is exact. Only exp, tanh, matrix products and numpy's transcendental functions may differ in the last digit,
as they do between processors, and a match can accumulate such differences.
"""

import numpy as np
from numpy.typing import ArrayLike

RELATIVE_TOLERANCE = 1e-9
ABSOLUTE_TOLERANCE = 1e-12  # for sums that cancel


def are_close(compiled: ArrayLike, expected: ArrayLike) -> bool:
    return np.array_equal(compiled, expected) or np.allclose(
        compiled, expected, rtol=RELATIVE_TOLERANCE, atol=ABSOLUTE_TOLERANCE, equal_nan=True
    )
