"""What the user asked of a figure."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from matplotlib.axes import Axes as Plot

from ..inputs import InputError, listed, number

_LARGEST_SIDE = 100  # inches


@dataclass(frozen=True, kw_only=True)
class Look:
    """`Result.plot` explains these."""

    ax: Plot | None = None
    size: Any = None
    title: bool | str = True
    caption: bool | str = True
    labels: Mapping[str, str] = field(default_factory=dict)
    panel: int | None = None
    font_size: float | None = None
    in_pyplot: bool = False  # so that plt.show() and notebooks show it

    def __post_init__(self) -> None:
        if self.ax is not None and not isinstance(self.ax, Plot):
            raise InputError("ax takes one matplotlib Axes, such as axs[0].")
        if self.ax is not None and (self.size is not None or self.font_size is not None):
            raise InputError(
                "With ax, the size and the font size are those of your own figure. Leave them out."
            )

    @property
    def inches(self) -> tuple[float | None, float | None]:
        """The width and the height, as far as the user has set them."""
        if self.ax is not None:
            dpi = self.ax.figure.dpi
            return self.ax.bbox.width / dpi, self.ax.bbox.height / dpi
        if self.size is None:
            return None, None
        sides = [
            number(side, "A side of the figure, in inches,", 1, _LARGEST_SIDE) for side in listed(self.size)
        ]
        if len(sides) not in (1, 2):
            raise InputError("size is a figure's width in inches, or its width and its height.")
        return sides[0], sides[1] if len(sides) == 2 else None

    @property
    def points(self) -> float | None:
        return None if self.font_size is None else number(self.font_size, "The font size", 5, 40)
