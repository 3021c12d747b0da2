"""The numbers behind `network_fit`: the best fit, each parameter's interval, and how good the fit is."""

import numpy as np
import pandas as pd
from scipy import special

from ...core.confidence import student
from .misfit import Misfit
from .profiles import Profile, profiles
from .trials import Trial, best_trials

DETERMINED, LOOSE, OPEN = "determined", "loose", "open"

# Both are shares of the range that was searched.
_EDGE = 2e-3
_SMALLEST_SHIFT = 0.01


def fit_tables(misfit: Misfit, confidence: float) -> dict[str, pd.DataFrame]:
    misfit, trials = best_trials(misfit)
    freedom = misfit.moments - len(misfit.ranges)
    allowed = _allowed_rise(trials[0].misfit, freedom, confidence)
    best, found = profiles(misfit, trials, allowed)
    goodness = {
        "misfit": best.misfit,
        "freedom": freedom,
        "p_value": special.chdtrc(freedom, best.misfit),
        "allowed_rise": allowed,
    }
    return {
        "parameters": _parameters(misfit, best, found),
        **_beside_the_data(misfit, best, confidence),
        "goodness": pd.DataFrame([goodness]),
        "profiles": _rises(misfit, best, found),
        "alternatives": _alternatives(misfit, found),
    }


def _allowed_rise(least: float, freedom: int, confidence: float) -> float:
    """The chi-squared quantile. Data that scatter more than the model's runs do count for that much less."""
    by_the_model = special.chdtri(1, 1 - confidence)
    by_the_data = student(freedom, confidence) ** 2 * least / freedom
    return max(by_the_model, by_the_data)


def _parameters(misfit: Misfit, best: Trial, found: list[Profile]) -> pd.DataFrame:
    points = [best.point, *(profile.low for profile in found), *(profile.high for profile in found)]
    lowest = np.min(points, axis=0)
    highest = np.max(points, axis=0)
    low = misfit.values(lowest)
    high = misfit.values(highest)
    at_an_edge = (lowest < _EDGE) | (highest > 1 - _EDGE)
    within_a_factor_of_two = high - low < np.minimum(abs(low), abs(high))
    names = list(misfit.ranges)
    return pd.DataFrame(
        {
            "parameter": names,
            "estimate": misfit.values(best.point),
            "low": low,
            "high": high,
            "verdict": np.select([at_an_edge, within_a_factor_of_two], [OPEN, DETERMINED], LOOSE),
            "offset_by": [
                ", ".join(_followers(name, profile, names, highest - lowest))
                for name, profile in zip(names, found, strict=True)
            ],
        }
    )


def _followers(name: str, profile: Profile, names: list[str], widths: np.ndarray) -> list[str]:
    """The other parameters that cross over half of their own interval while this one crosses all of its."""
    follows = abs(profile.high - profile.low) > np.maximum(widths / 2, _SMALLEST_SHIFT)
    return [other for other, it_follows in zip(names, follows, strict=True) if it_follows and other != name]


def _alternatives(misfit: Misfit, found: list[Profile]) -> pd.DataFrame:
    """All parameters at each end of each interval."""
    rows = []
    for name, profile in zip(misfit.ranges, found, strict=True):
        for end, point in (("low", profile.low), ("high", profile.high)):
            values = dict(zip(misfit.ranges, misfit.values(point), strict=True))
            rows.append({"parameter": name, "end": end, **values})
    return pd.DataFrame(rows)


def _rises(misfit: Misfit, best: Trial, found: list[Profile]) -> pd.DataFrame:
    """How far the misfit is above the least, along each parameter's profile."""
    rows = []
    for place, (name, profile) in enumerate(zip(misfit.ranges, found, strict=True)):
        for trial in profile.trials:
            value = misfit.values(trial.point)[place]
            rows.append({"parameter": name, "value": value, "rise": trial.misfit - best.misfit})
    return pd.DataFrame(rows)


def _beside_the_data(misfit: Misfit, best: Trial, confidence: float) -> dict[str, pd.DataFrame]:
    """Each observation with its fitted value, and the range in which the model would put it."""
    scatter = misfit.scatter(best.point)
    expected = scatter.expected
    stderr = scatter.deviations.std(axis=0) / np.sqrt(misfit.sessions)
    reach = special.ndtri((1 + confidence) / 2) * stderr
    fitted = pd.DataFrame({"fitted": expected, "low": expected - reach, "high": expected + reach}).clip(0, 1)
    rounds = len(misfit.rounds)
    tables = {"rounds": misfit.rounds.join(fitted[:rounds])}
    if len(misfit.conditional):
        tables["conditional"] = misfit.conditional.join(fitted[rounds:].reset_index(drop=True))
    return tables
