"""The one type of interval, and the one way from an interval to a verdict."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

# How a number was found, from the surest way to the least.
EXACT, BOUNDED, SIMULATED, IN_PYTHON = range(4)
METHODS = np.array(["exact", "bounded", "simulate", "python"], object)

# Where an interval lies beside a threshold.
BELOW, AT, ABOVE, ACROSS = range(4)


@dataclass
class Interval:
    """Numbers, each with the ends between which its true value lies. All fields are arrays of one shape."""

    value: Any
    low: Any
    high: Any
    stderr: Any = 0.0
    repetitions: Any = 0
    method: Any = None  # by default exact where the ends meet, and otherwise simulated

    def __post_init__(self) -> None:
        if self.method is None:
            self.method = np.where(np.less(self.low, self.high), SIMULATED, EXACT).astype(np.int8)
        shape = np.shape(self.value)
        for field in fields(self):
            part = np.asarray(getattr(self, field.name))
            setattr(self, field.name, part if part.shape == shape else np.broadcast_to(part, shape).copy())

    @classmethod
    def exact(cls, value: ArrayLike) -> Self:
        value = np.asarray(value, float)
        zeros = (
            np.zeros(value.shape, kind) for kind in (float, int, np.int8)
        )  # free until they are written to
        return cls(value, value.copy(), value.copy(), *zeros)

    @classmethod
    def stacked(cls, parts: Sequence[Interval]) -> Self:
        return cls(*(np.stack([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    @classmethod
    def in_table(cls, rows: Any, name: str, prefix: str = "") -> Self:
        """What `columns` wrote."""
        return cls(*(np.asarray(rows[column], float) for column in (name, f"{prefix}low", f"{prefix}high")))

    def columns(self, name: str, prefix: str = "") -> dict[str, np.ndarray]:
        return {name: self.value, f"{prefix}low": self.low, f"{prefix}high": self.high}

    def numbers(self, name: str, prefix: str = "") -> dict[str, float]:
        """The same for a single interval, as part of a row."""
        return {column: float(value) for column, value in self.columns(name, prefix).items()}

    @property
    def effort(self) -> dict[str, np.ndarray]:
        """Columns that say how it was found."""
        return {"stderr": self.stderr, "method": METHODS[self.method], "repetitions": self.repetitions}

    @property
    def width(self) -> np.ndarray:
        return self.high - self.low

    def side(self, threshold: ArrayLike = 0.0, tie: ArrayLike = 0.0) -> np.ndarray:
        """The one way from an interval to a verdict. Only what is solved can be AT the threshold, within `tie`."""
        is_solved = self.method == EXACT
        above = self.low > np.add(threshold, tie)
        below = self.high < np.subtract(threshold, tie)
        return np.select([above, below, is_solved], [ABOVE, BELOW, AT], ACROSS)

    def mapped(self, rising: Callable[[np.ndarray], np.ndarray]) -> Self:
        """The interval of a rising function of the numbers."""
        return type(self)(
            rising(self.value), rising(self.low), rising(self.high), 0.0, self.repetitions, self.method
        )

    def copy(self) -> Self:
        return type(self)(*(getattr(self, field.name).copy() for field in fields(self)))

    def __neg__(self) -> Self:
        return type(self)(-self.value, -self.high, -self.low, self.stderr, self.repetitions, self.method)

    def __sub__(self, other: Interval) -> Self:
        return self + -other

    def __add__(self, other: Interval) -> Self:
        """For two intervals that hold together, whatever their errors have in common."""
        return type(self)(
            self.value + other.value,
            self.low + other.low,
            self.high + other.high,
            np.hypot(self.stderr, other.stderr),
            np.maximum(self.repetitions, other.repetitions),
            np.maximum(self.method, other.method),
        )

    def __getitem__(self, places: Any) -> Self:
        return type(self)(*(getattr(self, field.name)[places] for field in fields(self)))

    def __setitem__(self, places: Any, other: Interval) -> None:
        for field in fields(self):
            getattr(self, field.name)[places] = getattr(other, field.name)

    def reshape(self, *shape: int) -> Self:
        return type(self)(*(getattr(self, field.name).reshape(shape) for field in fields(self)))
