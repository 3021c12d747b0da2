"""Colours, and the style that figures have where the user has set none."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import Any

import matplotlib as mpl
from matplotlib.artist import Artist
from matplotlib.collections import LineCollection
from matplotlib.colors import same_color
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D

# Okabe and Ito's colour-blind-safe set without its yellow, then three of Paul Tol's.
BLUE, VERMILION, GREEN, PINK, ORANGE, SKY = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"
BLACK, WINE, OLIVE, INDIGO = "#000000", "#882255", "#999933", "#332288"
COLOURS = [BLUE, VERMILION, GREEN, PINK, ORANGE, SKY, BLACK, WINE, OLIVE, INDIGO]
MARKERS = "osD^vPX"
DIVERGING = "RdBu_r"
SEQUENTIAL = "viridis"
MUTED = "#666666"
FAINT = "0.75"
BAND: dict[str, Any] = {"alpha": 0.2, "linewidth": 0}  # of an interval around a line
HATCHED: dict[str, Any] = {"facecolor": "white", "edgecolor": "0.25", "hatch": "//////", "linewidth": 0}

NARROW = 4.5  # inches: a figure for one column of a page
USUAL_TYPE = 9  # points
_COLUMN_TYPE = 7.5

LEGEND = {"legend.fontsize": "small", "legend.frameon": False}
_STYLE: dict[Any, Any] = {
    "axes.prop_cycle": f"cycler(color={COLOURS})",
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": "medium",
    "axes.titley": 1.0,  # finding it would measure all ticks again
    "figure.dpi": 150,
    "figure.titlesize": "large",
    "hatch.linewidth": 0.6,
    "lines.markersize": 4,
}


def styled(width: float | None = None, font_size: float | None = None) -> AbstractContextManager[None]:
    """Our style, for each setting that the user has left at matplotlib's default."""
    settings = unless_set(
        _STYLE | LEGEND | {"font.size": _COLUMN_TYPE if width and width < NARROW else USUAL_TYPE}
    )
    settings["text.usetex"] = False  # TeX would take a label's % for a comment
    if font_size:
        settings["font.size"] = font_size
    return mpl.rc_context(settings)


def unless_set(settings: Mapping[Any, Any]) -> dict[Any, Any]:
    return {key: value for key, value in settings.items() if is_unset(key)}


def in_users_ink(owner: Artist) -> None:
    """Drawings use black on white. On a dark ground, those lines and marks take the style's own two colours."""
    ground = mpl.rcParams["axes.facecolor"]
    if ground == "none" or max(mpl.colors.to_rgb(ground)) > 0.5:
        return

    def swapped(colour: Any) -> Any:
        if same_color(colour, "black"):
            return mpl.rcParams["text.color"]
        return ground if same_color(colour, "white") else colour

    ticks = {line for side in owner.findobj(mpl.axis.Axis) for line in side.findobj(Line2D)}
    for line in set(owner.findobj(Line2D)) - ticks:
        line.set(
            color=swapped(line.get_color()),
            markerfacecolor=swapped(line.get_markerfacecolor()),
            markeredgecolor=swapped(line.get_markeredgecolor()),
        )
    for lines in owner.findobj(LineCollection):
        lines.set_color([swapped(each) for each in lines.get_color()])


def tick_size() -> float:
    """In points."""
    return FontProperties(size=mpl.rcParams["ytick.labelsize"]).get_size_in_points()


def line_style(index: int) -> dict[str, Any]:
    """A colour and marker that tell the index-th series from the others."""
    return {"color": colour(index), "marker": MARKERS[index % len(MARKERS)]}


def colour(index: int) -> Any:
    """The user's colours first, if the style sets any."""
    own = [] if is_unset("axes.prop_cycle") else mpl.rcParams["axes.prop_cycle"].by_key().get("color", [])
    colours = own + [each for each in COLOURS if each not in own]
    return colours[index % len(colours)]


def is_unset(key: Any) -> bool:
    return mpl.rcParams[key] == mpl.rcParamsDefault[key]
