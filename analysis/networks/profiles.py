"""How far each parameter can move from the best fit while the others make up for it.

A value is ruled out when its misfit is too far above the least. But the noise of a run depends on the
parameters: it grows quickly with h, for one. Data that are low by chance are fitted best where runs are quiet,
and by that noise the true h looks further away than it is. A test of a value must assume that value's own noise,
as Wilson's interval does and Wald's does not. So a value is ruled out only if its own noise rules it out too.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from .misfit import Misfit
from .trials import Trial, best_first, descend, gather

_MOST_PASSES = 4
_MOST_STEPS = 24
_FIRST_STEP = 0.02
_LONGEST_STEP = 0.25
_MOST_GROWTH = 3  # from one step to the next
_AIMED_HEIGHT = 1.15  # a little past the end
_CLOSE_HEIGHT = 1.4  # the end can be interpolated from a trial that is no higher


class Threshold(NamedTuple):
    """A trial suits the data if its misfit is at most `allowed` above that of the `best`."""

    best: Trial
    allowed: float

    def height(self, trial: Trial) -> float:
        """0 at the best fit and 1 at an interval's end. It grows about in line with the distance."""
        return float(np.sqrt(max(trial.misfit - self.best.misfit, 0) / self.allowed))

    def admits(self, trial: Trial) -> bool:
        return self.height(trial) <= 1


class Profile(NamedTuple):
    """One parameter's trials in order of its value, and the points at the two ends of its interval."""

    trials: list[Trial]
    low: np.ndarray
    high: np.ndarray


class _Direction(NamedTuple):
    parameter: int
    sign: int

    def progress(self, trial: Trial) -> float:
        return self.sign * trial.point[self.parameter]


def profiles(misfit: Misfit, trials: list[Trial], allowed: float) -> tuple[Trial, list[Profile]]:
    """The best trial of all, and each parameter's profile out to where the misfit has risen by `allowed`.

    Each walk sets out from the furthest good trial, and sets out again if another walk has gone further.
    """
    parameters = range(len(misfit.ranges))
    walks: dict[_Direction, list[Trial]] = {
        _Direction(parameter, sign): [] for parameter in parameters for sign in (-1, 1)
    }
    threshold = Threshold(trials[0], allowed)
    for _ in range(_MOST_PASSES):
        starts = _new_starts(walks, [trial for trial in trials if threshold.admits(trial)])
        if not starts:
            break
        tasks = [(misfit, start, direction, threshold) for direction, start in starts.items()]
        for direction, walk in zip(starts, gather(_walk, tasks, "Finding the intervals"), strict=True):
            still_good = [trial for trial in walks[direction] if threshold.admits(trial)]
            walks[direction] = still_good + walk
            trials = best_first(trials + walk)
        threshold = Threshold(trials[0], allowed)
    return threshold.best, [_profile(parameter, walks, threshold) for parameter in parameters]


def _new_starts(walks: dict[_Direction, list[Trial]], good: list[Trial]) -> dict[_Direction, Trial]:
    """The furthest good trial in each direction, unless that direction's walk has been there."""
    starts = {}
    for direction, walk in walks.items():
        furthest = max(good, key=direction.progress)
        if direction.progress(furthest) not in map(direction.progress, walk):
            starts[direction] = furthest
    return starts


def _profile(parameter: int, walks: dict[_Direction, list[Trial]], threshold: Threshold) -> Profile:
    down = _Direction(parameter, -1)
    up = _Direction(parameter, 1)
    trials = sorted([*walks[down], threshold.best, *walks[up]], key=up.progress)
    return Profile(
        trials, low=_last_admitted(trials[::-1], threshold), high=_last_admitted(trials, threshold)
    )


def _last_admitted(trials: list[Trial], threshold: Threshold) -> np.ndarray:
    """The point at which a path through the trials rises through the threshold for the last time."""
    last = max(place for place, trial in enumerate(trials) if threshold.admits(trial))
    if last == len(trials) - 1:
        return trials[last].point
    inside, outside = trials[last : last + 2]
    share = (1 - threshold.height(inside)) / (threshold.height(outside) - threshold.height(inside))
    return inside.point + share * (outside.point - inside.point)


@dataclass
class _Judge:
    """Fits the other parameters while one is `held`, by the most lenient noise that a walk has met."""

    misfit: Misfit
    held: int
    best: Trial
    least: float | None = None  # by the noise in force, once that is no longer the best fit's

    def trial_from(self, start: np.ndarray) -> Trial:
        trial = descend(self.misfit, start, self.held)
        return trial if self.least is None else self._comparable(trial, self.least)

    def appeal(self, trial: Trial) -> Trial:
        """Try it again by the noise at its own point. If it does better, that noise judges from now on."""
        own = self.misfit.whitened_by(self.misfit.scatter_in_task(trial.point))
        least = descend(own, self.best.point).misfit
        retried = self._comparable(descend(own, trial.point, self.held), least)
        if retried.misfit >= trial.misfit:
            return trial
        self.misfit = own
        self.least = least
        return retried

    def _comparable(self, trial: Trial, least: float) -> Trial:
        """Misfits by different noises do not compare, but their rises above the least do."""
        rise = max(trial.misfit - least, 0)
        return replace(trial, misfit=self.best.misfit + rise)


def _walk(misfit: Misfit, start: Trial, direction: _Direction, threshold: Threshold) -> list[Trial]:
    """Step one parameter outwards from a good trial, until the end of its interval is closely bracketed."""
    held = direction.parameter
    height = threshold.height
    judge = _Judge(misfit, held, threshold.best)
    if not np.array_equal(start.point, threshold.best.point):  # it was found while another parameter was held
        refitted = judge.trial_from(start.point)
        if not threshold.admits(refitted):
            refitted = judge.appeal(refitted)
        start = min(start, refitted, key=height)

    inside = [start]
    outside: list[Trial] = []
    step = _FIRST_STEP
    drift = np.zeros_like(start.point)  # how the other parameters have been following this one
    for _ in range(_MOST_STEPS):
        inner = inside[-1]
        target = np.clip(inner.point[held] + direction.sign * step, 0, 1)
        move = target - inner.point[held]
        if not move:
            break
        guess = (inner.point + move * drift).clip(0, 1)
        guess[held] = target
        trial = judge.trial_from(guess)

        if 1 < height(trial) < _CLOSE_HEIGHT:
            appealed = judge.appeal(trial)
            if appealed is not trial:
                # What the walk knew of the heights on either side was by the harsher noise.
                inside[-1] = inner = min(inner, judge.trial_from(inner.point), key=height)
                outside.clear()
                trial = appealed

        rise = max(height(trial) - height(inner), 1e-9)
        if threshold.admits(trial):
            inside.append(trial)
            drift = (trial.point - inner.point) / move
            growth = min((_AIMED_HEIGHT - height(trial)) / rise, _MOST_GROWTH)
            step = min(abs(move) * growth, _LONGEST_STEP)
        else:
            outside.append(trial)
            if height(trial) < _CLOSE_HEIGHT:
                break
            step = abs(move) * max((_AIMED_HEIGHT - height(inner)) / rise, 0.1)
    # A long step can fail where shorter ones later pass.
    return inside + [trial for trial in outside if direction.progress(trial) > direction.progress(inside[-1])]
