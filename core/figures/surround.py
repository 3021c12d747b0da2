"""What stands around the plots: a title above them, and a legend and a caption below."""

import textwrap
from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes as Plot
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.text import Text
from matplotlib.transforms import ScaledTranslation

from .fitting import inches_of, wrap
from .style import LEGEND, unless_set

_EDGE = 0.05  # inches around each
_WIDER_IN_PRINT = 1.04  # text is measured on pixels, to which its letters are fitted, but a PDF's are not
_LEAST_SHARE = 0.05  # of the height, for the plots
_COMPACT = {"columnspacing": 1.2, "handlelength": 1.5, "handletextpad": 0.5, "borderaxespad": 0}


class Surround:
    """Each is wrapped to the figure's width, and keeps its distance from the edge in inches."""

    def __init__(self, figure: Figure, title: str, caption: str, handles: Sequence[Any]) -> None:
        self._figure = figure
        self._above = 0.0
        self._below = 0.0
        if title:
            style = {"size": mpl.rcParams["figure.titlesize"], "weight": mpl.rcParams["figure.titleweight"]}
            text = figure.suptitle(title, x=0, y=1, ha="left", va="top", in_layout=False, **style)
            self._above += self._place(text, -_EDGE)
        if caption:
            self._below += self._place(
                figure.text(0, 0, caption, va="bottom", size="small", alpha=0.7), _EDGE
            )
        if handles:
            legend = _legend(figure, handles, figure.get_figwidth() - 2 * _EDGE, "lower center")
            legend.set_bbox_to_anchor(
                (0.5, 0), figure.transFigure + _shift(figure, 0, self._below + _EDGE / 2)
            )
            self._below += inches_of(legend)[1] + _EDGE

    @property
    def height(self) -> float:
        return self._above + self._below

    def arrange(self, height: float) -> None:
        """Make the figure so many inches high, with what is left for the plots."""
        self._figure.set_figheight(height)
        share = max(1 - self.height / height, _LEAST_SHARE)
        self._figure.set_layout_engine("constrained", rect=(0, self._below / height, 1, share))

    def _place(self, text: Text, up: float) -> float:
        """Returns the height that it takes."""
        text.set_transform(self._figure.transFigure + _shift(self._figure, _EDGE, up))
        wrap(text, (self._figure.get_figwidth() - 2 * _EDGE) / _WIDER_IN_PRINT)
        return inches_of(text)[1] + 1.5 * _EDGE


def legend_under(ax: Plot, handles: Sequence[Any]) -> None:
    """Under the ticks and the label of the user's axes."""
    figure: Any = ax.get_figure(root=True)
    with_labels: Any = ax.get_tightbbox()
    depth = (ax.bbox.y0 - with_labels.y0) / figure.dpi
    legend = _legend(ax, handles, ax.bbox.width / figure.dpi, "upper center")
    legend.set_bbox_to_anchor((0.5, 0), ax.transAxes + _shift(figure, 0, -depth - _EDGE / 2))


def _shift(figure: Figure, right: float, up: float) -> ScaledTranslation:
    return ScaledTranslation(right, up, figure.dpi_scale_trans)


def _legend(owner: Figure | Plot, handles: Sequence[Any], room: float, place: Any) -> Legend:
    """With as many columns as fit. If one is too wide, its labels are wrapped."""
    labels = [handle.get_label() for handle in handles]  # apart, as matplotlib hides one that starts with _
    columns = len(labels)
    characters = max(map(len, labels))
    while True:
        lines = [textwrap.fill(label, max(characters, 1)) for label in labels]
        with mpl.rc_context(unless_set(LEGEND) | {"text.usetex": False}):
            legend = owner.legend(handles, lines, ncols=columns, loc=place, **_COMPACT)
        share_that_fits = room / inches_of(legend)[0]
        if share_that_fits >= 1 or (columns == 1 and characters <= 12):
            return legend
        legend.remove()
        if columns > 1:
            columns = max(min(round(columns * share_that_fits), columns - 1), 1)
        else:
            characters = int(characters * share_that_fits)
