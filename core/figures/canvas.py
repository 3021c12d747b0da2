"""Where a figure is drawn: a new one of our size or the user's, or the user's own axes."""

import contextlib
import math
from collections.abc import Callable, Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes as Plot
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.transforms import Bbox

from ..axes import Axes, Panel
from ..inputs import InputError, whole
from ..wording import joined
from .fitting import Fitting, Names
from .labels import ShortLabels, as_text
from .look import Look
from .pages import keep_layout, new_figure
from .style import NARROW, USUAL_TYPE, in_users_ink, styled
from .surround import Surround, legend_under

# In inches.
LINE = 0.08  # of the smallest type that names are planned for
_PAGE_HEIGHT = 9.5
_NARROWEST_PANEL = 3
_TALLEST_BAR = 4.5
_BAR_WIDTH = 0.1

MOST_NAMED_ROWS = 260
_GAP = 0.14  # between the plots that share the user's axes, as a share of these
_CHARACTER = 0.57  # its mean width, as a share of the type's size


class Canvas:
    """A drawing asks it for `panels` once, draws into them, and may add a `legend` and a `colour_bar`.

    Titles, axis labels and ticks are fitted to their plots afterwards, so a drawing need not wrap or thin them.
    """

    def __init__(self, look: Look, conditions: str, axes: Axes) -> None:
        self.look = look
        self.figure: Any = None if look.ax is None else look.ax.get_figure(root=True)
        self.plots: list[Plot] = []  # those that are shown
        self.names: list[Names] = []  # along their sides
        self.width, self.height = look.inches  # None where it is left to us
        self.panel_width = self.width or math.inf
        self._zoom = max(mpl.rcParams["font.size"] / USUAL_TYPE, 1)
        self._conditions = conditions
        self._axes = axes
        self._title = ""
        self._key = ""
        self._handles: Sequence[Any] = ()
        self._bars: list[Plot] = []
        self._panel_count = 0
        self._short_labels = ShortLabels()

    @property
    def is_narrow(self) -> bool:
        """Whether a panel holds about as much text as a column of a page."""
        return self.panel_width / self._zoom < NARROW

    @property
    def has_room_for_two(self) -> bool:
        """Whether a second plot fits beside or under the main one."""
        if self.width is None or self.height is None:
            return True
        return self.look.ax is None and max(self.width, self.height) >= NARROW

    def rows_that_fit(self, usual: int, plots: int = 1) -> int:
        """How many lines of small type each of so many plots above each other holds, if the user has set a size."""
        if self.height is None:
            return usual if self.width is None else min(usual, int(_PAGE_HEIGHT / LINE / plots))
        lines_of_words = 4  # a heading, ticks and their label
        if self.look.ax is None:
            lines_of_words += 3 if self.look.title else 0
            lines_of_words += 5 if self.look.caption else 0
        room = self.height - lines_of_words * 1.25 * mpl.rcParams["font.size"] / 72
        return max(int(room / LINE / plots), 3)

    def shows(self, plot: Plot) -> bool:
        """Not if the user chose another panel."""
        return plot in self.plots

    def first_shown(self, plots: Sequence[Plot]) -> Plot:
        """The plot of a panel that is to carry its heading."""
        return next(filter(self.shows, plots), plots[0])

    def name(self, label: str, most: int = 34) -> str:
        """What to call a strategy, or any label of the user's, which stays text whatever it holds."""
        if label in self.look.labels:
            return as_text(str(self.look.labels[label]))
        if self.is_narrow:
            in_half_a_panel = self.panel_width * 72 / 2 / (_CHARACTER * mpl.rcParams["font.size"])
            most = min(most, max(int(in_half_a_panel), 20))
        return as_text(self._short_labels.of(label, most))

    def panels(
        self, count: int, *, size: tuple[float, float], title: str, key: str = "", **shared: Any
    ) -> list[Plot]:
        """So many like panels, each of about `size` inches. `key` says how to read them."""
        return [plot for [plot] in self.stacks(count, [1], size=size, title=title, key=key, **shared)]

    def stacks(
        self,
        count: int,
        parts: Sequence[float],
        *,
        size: tuple[float, float],
        title: str,
        key: str = "",
        side_by_side: bool = False,
        rigid: bool = False,
        sharex: bool = False,
        sharey: bool = False,
        columns: int = 0,
    ) -> list[list[Plot]]:
        """The same for panels of several plots each, of these relative sizes, above each other or side by side.

        Those side by side can stand alone, unless they are `rigid`: in a narrow figure they go under each other,
        in a small one only the first is shown, and the user may choose any. A `rigid` panel also keeps its shape.
        """
        self._title = title
        self._key = key
        panels, places = self._chosen(count, len(parts), can_part=side_by_side and not rigid)
        self._panel_count = len(panels)
        shown_parts = [parts[place] for place in places]
        if len(places) < len(parts):
            size = max(size[0] / len(parts), NARROW), size[1]
            side_by_side = False
        if self.look.ax is not None:
            shown = [self._in_users_axes(self.look.ax, shown_parts, side_by_side)]
        else:
            columns = min(columns or (1 if side_by_side else math.ceil(math.sqrt(count))), len(panels))
            shown = self._in_new_figure(columns, shown_parts, size, side_by_side, rigid)
        self.plots = [plot for stack in shown for plot in stack]

        # The drawing fills all of its plots. Those that were not chosen are on a figure that nobody sees.
        unseen = Figure()
        chosen = dict(zip([(panel, place) for panel in panels for place in places], self.plots, strict=True))
        stacks = [
            [chosen.get((panel, place)) or unseen.add_subplot() for place in range(len(parts))]
            for panel in range(count)
        ]
        for stack in stacks[1:]:
            for plot, first in zip(stack, stacks[0], strict=True):
                if sharex:
                    plot.sharex(first)
                if sharey:
                    plot.sharey(first)
        return stacks

    def headed(
        self, panels: Sequence[Panel], *, size: tuple[float, float], title: str, key: str = "", **shared: Any
    ) -> list[tuple[Plot, pd.DataFrame]]:
        """A plot for each of these panels, under its heading, with the rows to draw there."""
        plots = self.panels(len(panels), size=size, title=title, key=key, **shared)
        for plot, panel in zip(plots, panels, strict=True):
            self.heading(plot, panel.title)
        return [(plot, panel.rows) for plot, panel in zip(plots, panels, strict=True)]

    def heading(self, plot: Plot, text: str, **style: Any) -> None:
        """A panel's conditions. A lone panel has none if the user wants no title."""
        if self.look.title is not False or self._panel_count > 1:
            plot.set_title(as_text(text), **style)

    def legend(self, handles: Sequence[Any]) -> None:
        """One legend for all panels, under them."""
        self._handles = handles

    def colour_bar(
        self, colours: Any, label: str, plots: Sequence[Plot] | None = None, **options: Any
    ) -> Any:
        """Beside these plots, or all."""
        plots = list(plots or self.plots)
        shown = list(filter(self.shows, plots))
        if not shown:
            return plots[0].figure.colorbar(colours, ax=plots)
        scale = ScalarMappable(colours.norm, colours.cmap)
        if self.look.ax is not None and shown != [self.look.ax]:
            options["cax"] = self.look.ax.inset_axes((1.03, 0, 0.03, 1))
        else:
            inches = Bbox.union([plot.bbox for plot in shown]).height / self.figure.dpi
            options.setdefault("shrink", min(_TALLEST_BAR / inches, 1))
            options |= {"ax": shown, "pad": 0.02, "aspect": max(inches * options["shrink"] / _BAR_WIDTH, 10)}
        bar = shown[0].figure.colorbar(scale, label=label, **options)
        self._bars.append(bar.ax)
        return bar

    def finish(self) -> Figure:
        fitting = Fitting(self.plots, self._bars, self.names, self.panel_width)
        if self.look.ax is None:
            self._finish_own_figure(fitting)
        else:
            self._finish_users_axes(self.look.ax, fitting)
        return self.figure

    def _finish_own_figure(self, fitting: Fitting) -> None:
        look = self.look
        title = self._title if look.title is True else as_text(look.title or "")
        caption = joined(self._key, self._conditions) if look.caption is True else look.caption or ""
        surround = Surround(self.figure, title, as_text(caption), self._handles)
        in_users_ink(self.figure)
        surround.arrange(self.height or self.figure.get_figheight() + surround.height)
        fitting.fit(self.figure)
        if self.height is None and (lacking := fitting.lacking_height) > 1:
            surround.arrange((self.figure.get_figheight() - surround.height) * lacking + surround.height)
            fitting.fit(self.figure)
        if self.height is not None and not fitting.is_legible:
            raise InputError(
                f"{self.width:g} by {self.height:g} inches are too small for all that this figure holds. "
                "Give its width alone, choose one panel, or leave out the caption."
            )
        if not look.in_pyplot:
            keep_layout(self.figure)

    def _finish_users_axes(self, ax: Plot, fitting: Fitting) -> None:
        for owner in (ax, *self._bars):
            for text in owner.findobj(Text):
                text.set_usetex(False)  # TeX would take a label's % for a comment
        fitting.fit(ax)
        if self._handles:
            legend_under(ax, self._handles)
        in_users_ink(ax)

    def _chosen(self, count: int, parts: int, can_part: bool) -> tuple[Sequence[int], Sequence[int]]:
        """Which panels are shown, and which plots of each."""
        if self.look.panel is None:
            return range(count), range(1 if can_part and not self.has_room_for_two else parts)
        if not can_part:
            return [whole(self.look.panel, "panel", 1, count) - 1], range(parts)
        panel, place = divmod(whole(self.look.panel, "panel", 1, count * parts) - 1, parts)
        return [panel], [place]

    def _in_users_axes(self, ax: Plot, parts: Sequence[float], side_by_side: bool) -> list[Plot]:
        if self._panel_count > 1:
            several = [axis for axis in self._axes.fixed if len(axis.values) > 1]
            example = ", ".join(f"{axis.name}={axis.values[-1]}" for axis in several) or "panel=1"
            raise InputError(
                f"This figure has {self._panel_count} panels, and ax takes one. Choose one, as in {example}."
            )
        if len(parts) == 1:
            return [ax]
        ax.set_axis_off()
        gap = min(_GAP, 0.25 / (len(parts) - 1))
        lengths = np.array(parts) / sum(parts) * (1 - gap * (len(parts) - 1))
        starts = np.cumsum(lengths + gap) - lengths - gap
        return [
            ax.inset_axes((start, 0, length, 1) if side_by_side else (0, 1 - start - length, 1, length))
            for start, length in zip(starts, lengths, strict=True)
        ]

    def _in_new_figure(
        self, columns: int, parts: Sequence[float], size: tuple[float, float], side_by_side: bool, rigid: bool
    ) -> list[list[Plot]]:
        usual_width, usual_height = (side * self._zoom for side in size)
        if self.width:
            columns = min(columns, max(int(self.width / (_NARROWEST_PANEL * self._zoom)), 1))
        width = self.width or usual_width * columns
        self.panel_width = width / columns
        narrowing = min(self.panel_width / usual_width, 1)
        if rigid and narrowing < 1:
            panel_height = usual_height * narrowing + 0.3 * self._zoom
        else:
            panel_height = usual_height * max(narrowing, 0.8)
        if side_by_side and self.is_narrow and not rigid:
            side_by_side = False
            panel_height *= 0.7 * len(parts)
            parts = [1] * len(parts)
        rows = math.ceil(self._panel_count / columns)
        self.figure = new_figure((width, self.height or rows * panel_height), self.look.in_pyplot)
        if side_by_side:
            return self.figure.subplots(rows, len(parts), squeeze=False, width_ratios=parts).tolist()
        grid = self.figure.add_gridspec(rows * len(parts), columns, height_ratios=list(parts) * rows)
        places = [divmod(panel, columns) for panel in range(self._panel_count)]
        return [
            [self.figure.add_subplot(grid[row * len(parts) + part, column]) for part in range(len(parts))]
            for row, column in places
        ]


def draw(drawing: Callable[[Canvas], None], look: Look, conditions: str, axes: Axes) -> Figure:
    if look.in_pyplot:
        import matplotlib.pyplot as plt

        plt.draw_if_interactive()  # starts the backend: within our style, what a notebook's sets would be undone
    width, _ = look.inches
    with styled(width, look.points) if look.ax is None else contextlib.nullcontext():
        canvas = Canvas(look, conditions, axes)
        try:
            drawing(canvas)
            return canvas.finish()
        except BaseException:
            if look.in_pyplot and look.ax is None and canvas.figure:
                plt.close(canvas.figure)  # or a notebook would show half a figure
            raise
