"""How the Analog Learner's stable range of s moves with the two things that had to be inferred."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from ...strategies.learners import READINGS
from ..ess import ess
from .bench import Bench

SENSITIVITY = "sensitivity"
LENGTHS = (100, 1_000, 10_000, 100_000)


def stable_ranges(options: Mapping[str, Any]) -> pd.DataFrame:
    """Each s's standing against the five classic mutants, for each reading, length and error rate."""
    tables = []
    for reading in READINGS:
        bench = Bench(options, reading, {})
        vary = ["s=2:3.2:0.1", f"turns={','.join(map(str, LENGTHS))}"]
        result = bench.run(
            ess,
            bench.learner(),
            against="classic",
            vary=vary,
            turns=None,
            tolerance=bench.rough_tolerance,
            among=len(READINGS),
        )
        tables.append(result.details["stability"].assign(errors=reading))
    return pd.concat(tables, ignore_index=True)
