"""A square table of strategies as colours."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes as Plot

from .canvas import LINE, MOST_NAMED_ROWS, Canvas
from .fitting import SMALLEST_TYPE
from .marks import name_columns, name_rows
from .scales import whole_ticks
from .style import SEQUENTIAL, tick_size

_MOST_NAMED_COLUMNS = 32


class Matrix:
    """Rows or columns whose names could not be read are numbered."""

    def __init__(self, canvas: Canvas, count: int) -> None:
        self._canvas = canvas
        self._count = count
        width = canvas.width or math.inf
        is_low = canvas.height is not None and count > canvas.rows_that_fit(count, plots=2)
        self._names_rows = count <= canvas.rows_that_fit(MOST_NAMED_ROWS)
        self._names_columns = count <= min(_MOST_NAMED_COLUMNS, width / 3 / LINE) and not is_low

    @property
    def size(self) -> tuple[float, float]:
        """Of a panel, in inches."""
        if not self._names_rows:
            return 5, 4
        if self._names_columns:
            side = max(4.4, 2 + 0.13 * self._count)
            return side + 0.7, side
        return max(5.6, 2 + 0.022 * self._count), max(4.4, 0.7 + LINE * self._count)

    def draw(
        self,
        plot: Plot,
        values: np.ndarray,
        labels: Sequence[str],
        order: str,
        with_values: bool,
        **colours: Any,
    ) -> Any:
        """`order` says what the numbers of rows and columns are."""
        colours.setdefault("cmap", SEQUENTIAL)
        image = plot.imshow(
            values, aspect="auto", interpolation="none", interpolation_stage="data", **colours
        )
        plot.grid(False)
        names = [self._canvas.name(label, 30) for label in labels]
        if self._names_columns:
            name_rows(self._canvas, plot, names)
            name_columns(self._canvas, plot, names)
            if with_values:
                self._write_values(plot, image, values, max(map(len, names)))
            return image
        self._number(plot.xaxis, f"{order}, of all {self._count:,}")
        if self._names_rows:
            name_rows(self._canvas, plot, [f"{name}  {place}" for place, name in enumerate(names, 1)])
        else:
            self._number(plot.yaxis, order)
        return image

    def _number(self, side: Any, title: str) -> None:
        whole_ticks(side, 8)
        numbers = [int(each) for each in side.get_major_locator().tick_values(1, self._count)]
        numbers = sorted({1, *(each for each in numbers if 1 <= each <= self._count)})
        side.set_ticks([each - 1 for each in numbers], [f"{each:,}" for each in numbers])
        side.set_label_text(title)

    def _write_values(self, plot: Plot, image: Any, values: np.ndarray, longest_name: int) -> None:
        """In their cells, if they fit the part of the panel that is sure to be left for these."""
        texts = [f"{value:.2f}" if abs(value) < 10 else f"{value:.3g}" for value in values.flat]
        side = min(self._canvas.panel_width, self._canvas.height or math.inf)
        beside = (8 + 0.6 * longest_name) * tick_size()  # points for names, titles and the colour bar
        cell = (72 * side - beside) / self._count
        size = min(0.8 * tick_size(), cell / (0.62 * max(map(len, texts))))
        if size < SMALLEST_TYPE:
            return
        for ((row, column), value), text in zip(np.ndenumerate(values), texts, strict=True):
            ink = "black" if image.norm(value) > 0.55 else "white"
            plot.text(column, row, text, ha="center", va="center", size=size, color=ink, in_layout=False)
