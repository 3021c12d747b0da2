"""Single numbers that describe a network's runs."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...core.intervals import Interval
from ...core.work import State
from .estimates import Estimate, compute_unseen_case_share, jackknife, ratio
from .mean_field import Round
from .tallies import BINS, QUANTITIES, C, D

MEASURES = {
    "cooperation_first": "cooperation, first round",
    "cooperation_last": "cooperation, last round",
    "cooperation_mean": "cooperation, all rounds",
    "decay": "fall from first to last round",
    "slope_after_c": "slope of P(C) after C",
    "slope_after_d": "slope of P(C) after D",
    "mood_gap": "P(C) after C less after D",
    "chance_mean": "final P(C), mean",
    "chance_sd": "final P(C), sd",
    "chance_peak": "final P(C), peak",
    "individual_mean": "individual drive, mean",
    "individual_sd": "individual drive, sd",
    "normative_mean": "normative drive, mean",
    "normative_sd": "normative drive, sd",
    "norm_led": "share led by the norm",
}
_PEAK_BINS = BINS // 10


def measure(groups: State) -> Estimate:
    """The MEASURES, in order."""
    return jackknife(_measures, groups)


def _measures(sums: State) -> np.ndarray:
    agents = sums["agents"][:, None]
    values = _of_the_course(sums["cooperators"] / agents) | _of_responses(sums["responses"])
    means = sums["totals"] / agents
    squares = sums["squares"] / agents
    variances = squares - means**2
    spreads = np.sqrt(np.where(variances > 1e-12 * squares, variances, 0))  # less is rounding
    for place, quantity in enumerate(QUANTITIES):
        values |= {f"{quantity}_mean": means[:, place], f"{quantity}_sd": spreads[:, place]}
    chances = sums["histograms"][:, QUANTITIES.index("chance")]
    below = np.pad(chances.cumsum(axis=1), ((0, 0), (1, 0))) / agents
    values["chance_peak"] = (below[:, _PEAK_BINS:] - below[:, :-_PEAK_BINS]).max(axis=1)
    values["norm_led"] = sums["norm_led"] / sums["agents"]
    return np.column_stack([values[name] for name in MEASURES])


def _of_the_course(cooperation: np.ndarray) -> dict[str, Any]:
    """From the cooperation in each round, along the last axis."""
    return {
        "cooperation_first": cooperation[..., 0],
        "cooperation_last": cooperation[..., -1],
        "cooperation_mean": cooperation.mean(axis=-1),
        "decay": cooperation[..., 0] - cooperation[..., -1],
    }


def _of_responses(responses: np.ndarray) -> dict[str, Any]:
    """From counts by [row, cooperating neighbours, own move, next move]. Slopes are by least squares."""
    cases = responses.sum(axis=3)
    hits = responses[..., C]
    cases_by_move = cases.sum(axis=1)
    seen = np.arange(cases.shape[1])[:, None]
    centred = seen - ratio((seen * cases).sum(axis=1), cases_by_move)[:, None]
    slopes = ratio((centred * hits).sum(axis=1), (centred**2 * cases).sum(axis=1))
    moods = ratio(hits.sum(axis=1), cases_by_move)
    return {
        "slope_after_c": slopes[:, C],
        "slope_after_d": slopes[:, D],
        "mood_gap": np.where(cases_by_move.all(axis=1), moods[:, C] - moods[:, D], 0),
    }


def in_mean_field(course: Sequence[Round]) -> list[float]:
    """The MEASURES where all agents are alike, so that nothing spreads and no history matters."""
    last = course[-1]
    values = _of_the_course(np.array([each.cooperation for each in course])) | {
        "chance_mean": last.chance,
        "chance_peak": 1,
        "individual_mean": last.individual,
        "normative_mean": last.normative,
        "norm_led": abs(last.normative) > abs(last.individual),
    }
    return [float(values.get(name, 0)) for name in MEASURES]


def possible(spans: np.ndarray) -> np.ndarray:
    """The lowest and the highest that each of the MEASURES can be."""
    ends = dict.fromkeys(["decay", "slope_after_c", "slope_after_d", "mood_gap"], (-1, 1))
    for quantity, (low, high) in zip(QUANTITIES, spans, strict=True):
        ends |= {f"{quantity}_mean": (low, high), f"{quantity}_sd": (0, (high - low) / 2)}
    return np.array([ends.get(name, (0, 1)) for name in MEASURES], float).T


def compute_unseen_shares(groups: State, unseen_runs: float, runs: int, max_cases: int) -> np.ndarray:
    """For each of the MEASURES. Slopes and the mood gap pool cases, of which one rare run can have `max_cases`."""
    mean_cases = groups["responses"].sum(axis=(0, 1, 3)) / runs
    by_move = np.maximum(compute_unseen_case_share(unseen_runs, mean_cases, max_cases), unseen_runs)
    pooled = {"slope_after_c": by_move[C], "slope_after_d": by_move[D], "mood_gap": by_move.max()}
    return np.array([pooled.get(name, unseen_runs) for name in MEASURES])


def intervals(estimate: Estimate, ends: np.ndarray, confidence: float, unseen: Any) -> Interval:
    """For each of the MEASURES, within the `ends` that are possible, and allowing for an `unseen` share of runs."""
    lowest, highest = ends
    unseen = np.broadcast_to(unseen, lowest.shape)
    found = estimate.interval(confidence, unseen, lowest, highest)
    # A rare run adds its squared distance to a variance, so a standard deviation is bounded by way of that.
    for quantity in QUANTITIES:
        mean, sd = (list(MEASURES).index(f"{quantity}_{kind}") for kind in ("mean", "sd"))
        value = estimate.value[sd]
        variance = Estimate(value**2, 2 * value * estimate.stderr[sd], estimate.freedom)
        furthest = max(estimate.value[mean] - lowest[mean], highest[mean] - estimate.value[mean])
        spread = variance.interval(confidence, unseen[sd], 0, furthest**2).mapped(np.sqrt)
        found.low[sd] = spread.low
        found.high[sd] = max(min(spread.high, highest[sd]), value)
    return found
