"""Fitting text to its plots once they are laid out: labels are wrapped, names made smaller, and ticks thinned."""

import itertools
import textwrap
import warnings
from collections.abc import Sequence
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes as Plot
from matplotlib.axis import Axis as Side
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import FixedLocator

SMALLEST_TYPE = 4.5  # points
_SMALLEST_PLOT = 0.1  # inches
_LEADING = 1.2  # from one name to the next, as a share of the type's size
_MOST_PASSES = 5
_MOST_LINES = 3  # of a label, before its type shrinks


class Names(Artist):
    """Texts that stand evenly along a side of a plot, and of which none may be left out.

    As an artist it shows nothing. It is drawn first, and fits them again: the user may have resized the plot.
    """

    zorder = -1000

    def __init__(self, side: Side, texts: list[Text], size: float, beside: Sequence[Text] = ()) -> None:
        super().__init__()
        self.side = side
        self.texts = texts
        self.size = size  # in points, if there is room
        self._beside = beside  # other texts, which take the same size
        self.set_in_layout(False)
        side.axes.add_artist(self)

    @property
    def largest_type(self) -> float:
        """That the places have room for."""
        return _length(self.side) * 72 / len(self.texts) / _LEADING

    def draw(self, renderer: Any) -> None:
        self.fit()

    def fit(self) -> bool:
        """Returns whether their size changed by enough to matter to the layout."""
        before: Any = self.texts[0].get_fontsize()
        size = max(min(self.size, self.largest_type), SMALLEST_TYPE)
        if size != before:
            self._resize(size)
        return abs(size - before) > 0.03 * before

    def narrow_to(self, room: float) -> None:
        """Make their type so small that the longest takes at most so many inches."""
        longest = sorted(self.texts, key=lambda text: len(text.get_text()))[-3:]
        share_that_fits = room / max(room, *map(_run, longest))
        self.size = max(self.size * share_that_fits, SMALLEST_TYPE)
        self._resize(self.size)

    def _resize(self, size: float) -> None:
        self.side.set_tick_params(labelsize=size)
        for text in (*self.texts, *self._beside):
            text.set_fontsize(size)


class Fitting:
    def __init__(
        self, plots: Sequence[Plot], bars: Sequence[Plot], names: Sequence[Names], panel_width: float
    ) -> None:
        self._plots = plots
        self._bars = bars
        self._names = [each for each in names if each.side.axes in plots]
        self._is_laid_out = True
        self._unfitted: dict[Text, dict[str, Any]] = {}
        for each in self._names:
            share_for_rows = 0.36 if bars else 0.5
            each.narrow_to(panel_width * (share_for_rows if _is_upright(each.side) else 0.25))
        for side in self._sides:
            # Ticks are chosen at each drawing, when the style that set their size may be gone.
            side.set_tick_params(labelsize=side.get_major_ticks(1)[0].label1.get_fontsize())

    @property
    def is_legible(self) -> bool:
        has_room = all(_length(side) >= _SMALLEST_PLOT for plot in self._plots for side in _sides_of(plot))
        return (
            self._is_laid_out and has_room and all(each.largest_type >= SMALLEST_TYPE for each in self._names)
        )

    @property
    def lacking_height(self) -> float:
        """By what factor the plots must grow for all names of rows to be read."""
        rows = [each for each in self._names if _is_upright(each.side)]
        return max((min(each.size, 1.03 * SMALLEST_TYPE) / each.largest_type for each in rows), default=1)

    @property
    def _sides(self) -> list[Side]:
        return [side for plot in (*self._plots, *self._bars) for side in _sides_of(plot)]

    def fit(self, frame: Figure | Plot) -> None:
        """Lay out and fit by turns, as each changes the other. Titles stay within the frame."""
        figure: Any = frame.get_figure(root=True)
        named = [each.side for each in self._names]
        for done in range(_MOST_PASSES):
            self._lay_out(figure)
            changes = [
                _has_longer_ticks(side) for side in self._sides if _is_upright(side) and side not in named
            ]
            changes += [each.fit() for each in self._names]
            rooms = {side.label: _length(side) for side in self._sides} | self._rooms_of_titles(frame)
            # The first layout may be far off. After the second, labels only get smaller, so that this ends.
            changes += [self._fit_label(text, room, afresh=done == 1) for text, room in rooms.items()]
            if not any(changes):
                break
        for side in self._sides:
            if side not in named:
                _thin_ticks(side)

    def _lay_out(self, figure: Figure) -> None:
        if engine := figure.get_layout_engine():
            with warnings.catch_warnings(record=True) as complaints:
                warnings.simplefilter("always")
                engine.execute(figure)
            self._is_laid_out = not any("collapsed" in str(each.message) for each in complaints)
        for plot in (*self._plots, *self._bars):
            locator: Any = plot.get_axes_locator()  # of an inset or a colour bar
            plot.apply_aspect(locator(plot, None) if locator else None)

    def _rooms_of_titles(self, frame: Figure | Plot) -> dict[Text, float]:
        """In inches. One on the left may run on to the next title or colour bar."""
        titles = {title: plot for plot in self._plots for title in _titles(plot)}
        starts = [each.bbox.x0 for each in (*self._bars, *titles.values())]
        rooms = {}
        for title, plot in titles.items():
            end = plot.bbox.x1
            if title.get_horizontalalignment() == "left":
                end = min([frame.bbox.x1, *(start for start in starts if start >= end)])
            rooms[title] = (end - plot.bbox.x0) / plot.figure.dpi - 0.05
        return rooms

    def _fit_label(self, text: Text, room: float, afresh: bool) -> bool:
        """Returns whether it changed."""
        before = _state(text)
        unfitted = self._unfitted.setdefault(text, before)
        if afresh:
            text.set(**unfitted)
        if text.get_text():
            _wrap_or_shrink(text, room)
        return _state(text) != before


def inches_of(artist: Artist) -> tuple[float, float]:
    """Its width and its height."""
    figure: Any = artist.figure
    width, height = artist.get_window_extent().size / figure.dpi
    return width, height


def wrap(text: Text, room: float) -> None:
    """Into lines of at most so many inches, as far as its words allow."""
    words = text.get_text().replace("\n", " ")
    characters = max(map(len, text.get_text().split("\n")))
    while (length := _run(text)) > room and characters > 4:
        characters = max(min(int(characters * room / length), characters - 1), 4)
        text.set_text(textwrap.fill(words, characters, break_on_hyphens=False, break_long_words=False))


def _wrap_or_shrink(text: Text, room: float) -> None:
    if _run(text) <= room:
        return
    words = text.get_text().replace("\n", " ")
    while True:
        wrap(text, room)
        size: Any = text.get_fontsize()
        if size <= SMALLEST_TYPE or (_run(text) <= room and text.get_text().count("\n") < _MOST_LINES):
            return
        text.set(text=words, fontsize=max(0.9 * size, SMALLEST_TYPE))


def _state(text: Text) -> dict[str, Any]:
    return {"text": text.get_text(), "fontsize": text.get_fontsize()}


def _run(text: Text) -> float:
    """Inches along its lines."""
    width, height = inches_of(text)
    return height if text.get_rotation() == 90 else width


def _has_longer_ticks(side: Side) -> bool:
    """Than the layout has made room for: at its new length, a side may count in 0.25 where it did in 0.2."""
    laid_out = [tick.label1.get_text() for tick in side.majorTicks]
    now = [label.get_text() for label in side.get_majorticklabels()]
    return max(map(len, now), default=0) > max(map(len, laid_out), default=0)


def _thin_ticks(side: Side) -> None:
    """Keep every second or third, and 0 among them, if their labels would touch."""
    first, last = sorted(side.get_view_interval())
    slack = 1e-9 * (last - first)
    ticks = zip(side.get_majorticklocs(), side.get_majorticklabels(), strict=False)
    labels = {
        place: label for place, label in ticks if first - slack <= place <= last + slack and label.get_text()
    }
    places = sorted(labels)
    boxes = {place: _with_air(side, label) for place, label in labels.items()}
    anchor = places.index(0) if 0 in places else 0
    for step in range(1, len(places) + 1):
        kept = places[anchor % step :: step]
        if not any(boxes[one].overlaps(boxes[other]) for one, other in itertools.pairwise(kept)):
            if step > 1:
                side.set_major_locator(FixedLocator(kept))
            return


def _with_air(side: Side, label: Text) -> Any:
    """The label's box, wider by the least space between two numbers."""
    size: Any = label.get_fontsize()
    air = 0.2 * size * side.axes.figure.dpi / 72
    return label.get_window_extent().padded(0 if _is_upright(side) else air, 0)


def _is_upright(side: Side) -> bool:
    return side is side.axes.yaxis


def _sides_of(plot: Plot) -> tuple[Side, Side]:
    return plot.xaxis, plot.yaxis


def _length(side: Side) -> float:
    """In inches."""
    box = side.axes.bbox
    return (box.height if _is_upright(side) else box.width) / side.axes.figure.dpi


def _titles(plot: Plot) -> list[Text]:
    """matplotlib keeps one for each of left, centre and right, and hands out only their words."""
    words = {plot.get_title(place) for place in ("left", "center", "right")} - {""}
    return [
        each
        for each in plot.get_children()
        if isinstance(each, Text) and each.get_text() in words and each not in plot.texts
    ]
