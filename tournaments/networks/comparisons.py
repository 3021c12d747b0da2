"""The differences between networks. An effect is one in standard deviations among agents, whatever their number."""

import itertools
import math
from collections.abc import Collection

import numpy as np
import pandas as pd

from ...core.confidence import Coverage
from ...core.intervals import ABOVE, BELOW, Interval
from .estimates import Estimate
from .measures import MEASURES, intervals
from .topologies import Topology

# Each measure that is compared, and the one that gives its spread among agents. A share needs none.
_SPREADS = {
    "cooperation_last": None,
    "cooperation_mean": None,
    "chance_mean": "chance_sd",
    "chance_sd": "chance_sd",
    "chance_peak": None,
    "individual_mean": "individual_sd",
    "individual_sd": "individual_sd",
    "normative_mean": "normative_sd",
    "normative_sd": "normative_sd",
    "norm_led": None,
}
COMPARED = list(_SPREADS)
NEGLIGIBLE, APPRECIABLE, UNDECIDED = "negligible", "appreciable", "undecided"
_PLACES = [list(MEASURES).index(name) for name in COMPARED]
# Two standard deviations differ by at most sqrt(2) times their root mean square.
_MAX_EFFECTS = [math.sqrt(2) if name == spread else math.inf for name, spread in _SPREADS.items()]


def compare(
    estimates: dict[Topology, Estimate],
    unimodal: Collection[Topology],
    ends: np.ndarray,
    coverage: Coverage,
    runs: int,
    margin: float,
) -> pd.DataFrame:
    """Each COMPARED difference between two networks, each with this coverage.

    On the `unimodal` networks, no run is expected to end far from the others.
    """
    width = np.ptp(ends, axis=0)[_PLACES]
    own = {
        each: _compute_intervals(estimate, _get_outlier_extent(each, unimodal), ends, coverage, runs)
        for each, estimate in estimates.items()
    }
    tables = []
    for first, second in itertools.combinations(estimates, 2):
        difference = _difference(own[first][_PLACES], own[second][_PLACES])
        variances = _compute_agent_variances(own[first]) + _compute_agent_variances(own[second])
        effect = _compute_effect(difference, variances.mapped(lambda total: np.sqrt(total / 2)), width)
        upper = effect.side(margin)
        lower = effect.side(-margin)
        is_negligible = (upper == BELOW) & (lower == ABOVE)
        is_appreciable = (upper == ABOVE) | (lower == BELOW)
        columns = {
            "topology": first.label,
            "versus": second.label,
            "measure": COMPARED,
            **difference.columns("difference"),
            **effect.columns("effect", "effect_"),
            "detected": np.isin(difference.side(), [ABOVE, BELOW]),
            "verdict": np.select([is_negligible, is_appreciable], [NEGLIGIBLE, APPRECIABLE], UNDECIDED),
        }
        tables.append(pd.DataFrame(columns))
    return pd.concat(tables, ignore_index=True)


def _get_outlier_extent(topology: Topology, unimodal: Collection[Topology]) -> float:
    """The share of agents that a rare run can move far: one neighbourhood if `unimodal`, otherwise all."""
    return (topology.largest_degree + 1) / topology.graph.size if topology in unimodal else 1


def _compute_intervals(
    estimate: Estimate, outlier_extent: float, ends: np.ndarray, coverage: Coverage, runs: int
) -> Interval:
    """For all MEASURES. Runs that all agree give no evidence about the extent of a rare one."""
    is_unanimous = estimate.stderr < 1e-12 * np.ptp(ends, axis=0)
    unseen = coverage.unseen_share(runs) * np.where(is_unanimous, 1, outlier_extent)
    return intervals(estimate, ends, coverage.confidence, unseen)


def _difference(first: Interval, second: Interval) -> Interval:
    """Of independent means, whose reaches to each side add in squares."""
    value = first.value - second.value
    down = np.hypot(first.value - first.low, second.high - second.value)
    up = np.hypot(first.high - first.value, second.value - second.low)
    return Interval(value, value - down, value + up)


def _compute_agent_variances(measures: Interval) -> Interval:
    """Of the quantity behind each COMPARED measure. That of a share p is Bernoulli, with variance p (1 - p)."""
    rows = []
    for name, spread in _SPREADS.items():
        measure = measures[list(MEASURES).index(spread or name)]
        if spread:
            rows.append(np.square([measure.value, measure.low, measure.high]))
        else:
            shares = np.clip(
                [measure.value, measure.low, measure.high, np.clip(0.5, measure.low, measure.high)], 0, 1
            )
            variances = shares * (1 - shares)
            rows.append(np.array([variances[0], variances.min(), variances.max()]))
    return Interval(*np.transpose(rows))


def _compute_effect(difference: Interval, spread: Interval, width: np.ndarray) -> Interval:
    """`difference / spread` over the intervals of both. It is unbounded if the spread may be 0.

    Where no agents differ, the `width` of the measure's range replaces the spread.
    """
    unit = np.where(spread.value > 0, spread.value, width)
    largest_unit = np.maximum(spread.high, unit)

    def compute_upper_bound(bound: np.ndarray) -> np.ndarray:
        divisor = np.where(bound > 0, spread.low, largest_unit)
        return np.minimum(
            np.divide(bound, divisor, out=np.full_like(bound, np.inf), where=divisor > 0), _MAX_EFFECTS
        )

    return Interval(
        difference.value / unit, -compute_upper_bound(-difference.low), compute_upper_bound(difference.high)
    )
