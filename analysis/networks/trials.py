"""Finding the least misfit: screening many points, and descending from the best of them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.optimize import least_squares

from ...core.work import State, fold
from .misfit import Misfit

_SCREENED = 64  # points for each parameter
_ROUGH_STARTS = 6
_FULL_STARTS = 3
_ROUGH_SAVING = 20  # a rough misfit has so many times fewer runs
_SAME_OPTIMUM = 0.05  # trials that are this close in every coordinate have found the same one
_STEP = 0.015  # of differences: wide enough to see past the graininess of simulated runs


@dataclass(frozen=True, eq=False)
class Trial:
    """A point that was tried, and its misfit."""

    point: np.ndarray
    misfit: float


def best_trials(misfit: Misfit) -> tuple[Misfit, list[Trial]]:
    """The misfit, whitened at the best fit, and the ends of several searches, the best first."""
    rough = replace(misfit, runs=max(misfit.runs // _ROUGH_SAVING, 1))
    parameters = len(misfit.ranges)
    batches = np.random.default_rng(0).random((parameters, _SCREENED, parameters))
    screened = gather(_screen, [(rough, points) for points in batches], "Screening the ranges")
    starts = best_first(trial for batch in screened for trial in batch)[:_ROUGH_STARTS]
    found = _descend_each([rough] * len(starts), starts, "Searching")

    # Settings with the same decay may differ in their noise. Each is judged by its own, as a likelihood.
    starts = _distinct(best_first(found))[:_FULL_STARTS]
    own_misfits = [misfit.whitened_by(misfit.scatter(start.point)) for start in starts]
    found = _descend_each(own_misfits, starts, "Fitting")
    deviances = [trial.misfit + own.log_volume for trial, own in zip(found, own_misfits, strict=True)]
    likeliest = found[np.argmin(deviances)]

    misfit = misfit.whitened_by(misfit.scatter(likeliest.point))
    return misfit, best_first(_descend_each([misfit] * len(found), found, "Fitting"))


def best_first(trials: Iterable[Trial]) -> list[Trial]:
    return sorted(trials, key=lambda trial: trial.misfit)


def descend(misfit: Misfit, start: np.ndarray, held: int | None = None) -> Trial:
    """The trial that least squares reaches, moving all parameters but the one `held`."""
    section = _Section(misfit, start, free=np.arange(len(start)) != held)
    if not section.free.any():
        return Trial(start, misfit.at(start))
    found = least_squares(
        section.differences,
        start[section.free].clip(1e-3, 1 - 1e-3),
        section.slopes,
        bounds=(0, 1),
        ftol=0.02,
        xtol=1e-3,
        max_nfev=20 if held is None else 6,
    )
    return Trial(section.point(found.x), 2 * found.cost)


def gather(
    function: Callable[..., list[Trial]], tasks: Sequence[tuple[Any, ...]], label: str
) -> list[list[Trial]]:
    """The trials of each task, which the workers find and checkpoints keep."""
    state = State()

    def absorb(_: tuple[Any, ...], trials: list[Trial]) -> None:
        added: dict[str, list[Any]] = {
            "points": [trial.point for trial in trials],
            "misfits": [trial.misfit for trial in trials],
            "counts": [len(trials)],
        }
        for name, rows in added.items():
            state[name] = np.array([*state.get(name, []), *rows])

    fold(function, tasks, absorb, state, count=len(tasks), label=label)
    trials = map(Trial, state["points"], state["misfits"], strict=True)
    return [[next(trials) for _ in range(count)] for count in state["counts"]]


@dataclass
class _Section:
    """The misfit's differences as a function of the `free` coordinates. The others stay as in `start`."""

    misfit: Misfit
    start: np.ndarray
    free: np.ndarray
    _slopes: np.ndarray | None = None
    _slopes_at: np.ndarray | float = np.inf

    def point(self, coordinates: np.ndarray) -> np.ndarray:
        point = self.start.copy()
        point[self.free] = coordinates
        return point

    def differences(self, coordinates: np.ndarray) -> np.ndarray:
        return self.misfit.differences(self.point(coordinates))

    def slopes(self, coordinates: np.ndarray) -> np.ndarray:
        """They span two steps, so they still hold after a smaller move, and they are most of the cost."""
        if self._slopes is None or abs(coordinates - self._slopes_at).max() > _STEP:
            steps = _STEP * np.eye(len(coordinates))
            self._slopes = np.column_stack([self._slope(coordinates, step) for step in steps])
            self._slopes_at = coordinates.copy()
        return self._slopes

    def _slope(self, coordinates: np.ndarray, step: np.ndarray) -> np.ndarray:
        above = (coordinates + step).clip(0, 1)
        below = (coordinates - step).clip(0, 1)
        return (self.differences(above) - self.differences(below)) / np.sum(above - below)


def _screen(misfit: Misfit, points: np.ndarray) -> list[Trial]:
    return [Trial(point, misfit.at(point)) for point in points]


def _descend_each(misfits: list[Misfit], starts: list[Trial], label: str) -> list[Trial]:
    tasks = [(misfit, start.point) for misfit, start in zip(misfits, starts, strict=True)]
    return [trial for [trial] in gather(_descend_in_task, tasks, label)]


def _descend_in_task(misfit: Misfit, start: np.ndarray) -> list[Trial]:
    return [descend(misfit, start)]


def _distinct(trials: list[Trial]) -> list[Trial]:
    """Without those that ended beside an earlier one."""
    kept: list[Trial] = []
    for trial in trials:
        if all(abs(trial.point - other.point).max() > _SAME_OPTIMUM for other in kept):
            kept.append(trial)
    return kept
