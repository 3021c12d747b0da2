"""The mean-field model: one agent stands for all, and each move is replaced by its chance.

With x the chance of an executed C, an agent's own move and her neighbours' are taken to be independent,
so the product c O has the mean x times that of O, and the drive follows a map of one number.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from .model import Terms


class Round(NamedTuple):
    """The cooperation in a round, and P(C) and the two drives after it."""

    cooperation: Any
    chance: Any
    individual: Any
    normative: Any


class FixedPoint(NamedTuple):
    cooperation: float
    drive: float
    stable: bool


def rounds(terms: Terms, degree: float, turns: int) -> Iterator[Round]:
    """`terms` may hold arrays of models."""
    start = terms.start
    individual = normative = 0.0
    for _ in range(turns):
        executed = _executed(terms, start + individual + normative)
        added_individual, added_normative = _added(terms, executed, degree)
        start = terms.keep * start
        individual = terms.keep * individual + added_individual
        normative = terms.keep * normative + added_normative
        yield Round(executed, expit(terms.gain * (start + individual + normative)), individual, normative)


def fixed_points(terms: Terms, degree: float) -> list[FixedPoint]:
    """Each state that the map leaves as it is."""
    from scipy.optimize import brentq

    def change(drive: Any) -> Any:
        return sum(_added(terms, _executed(terms, drive), degree)) - (1 - terms.keep) * drive

    # The map bends only where P(C) is not yet 0 or 1, and fading memory bounds the drive.
    grid = np.linspace(-30, 30, 6000) / (terms.gain or 1)
    if terms.keep < 1:
        bound = 2 * np.abs(sum(_added(terms, np.linspace(0, 1, 11), degree))).max() / (1 - terms.keep)
        grid = np.sort(np.append(grid, [-bound, bound]))
    points = []
    for place in np.flatnonzero(np.diff(change(grid) > 0)):
        drive = brentq(change, grid[place], grid[place + 1], xtol=2e-12 / max(terms.gain, 1), maxiter=2000)
        step = 1e-5 * max(1 / (terms.gain or 1), abs(drive))
        slope = (change(drive + step) - change(drive - step)) / (2 * step)
        points.append(FixedPoint(float(_executed(terms, drive)), drive, stable=bool(-2 < slope < 0)))
    return points


def _executed(terms: Terms, drive: Any) -> Any:
    return _flipped(expit(terms.gain * drive), terms.noise)


def _added(terms: Terms, executed: Any, degree: float) -> tuple[Any, Any]:
    return terms.added(executed, _flipped(executed, terms.misperception), degree)


def _flipped(chance: Any, error: float) -> Any:
    return error + (1 - 2 * error) * chance
