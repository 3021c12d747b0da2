"""A value or a category in each cell of a plane whose sides are two of a result's axes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes as Plot
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch, PathPatch
from matplotlib.path import Path

from ..axes import GAME, Axes, Axis, Panel
from ..inputs import assignments
from ..wording import counted
from .canvas import Canvas
from .scales import Scale
from .style import BLACK, COLOURS, FAINT, HATCHED, SEQUENTIAL, colour

MOST_VECTOR_CELLS = 2000
_CLASSIC_GAMES = (
    ("prisoner's dilemma", True, False),
    ("snowdrift", True, True),
    ("stag hunt", False, False),
    ("harmony", False, True),
)


class Plane:
    """`rows` has one row for each cell. A line may have values of its own across, as a refined one has."""

    def __init__(self, canvas: Canvas, plot: Plot, rows: pd.DataFrame, across: Axis, up: Axis) -> None:
        self.plot = plot
        self.across = Scale(across, across.of(rows).tolist())
        self.up = Scale(up, up.of(rows).tolist())
        self._row_of_cell = self._nearest_rows(across.of(rows), up.of(rows))
        self.across.mark(plot.xaxis, canvas.is_narrow)
        self.up.mark(plot.yaxis, canvas.is_narrow)
        plot.set(xlim=self.across.edges[[0, -1]], ylim=self.up.edges[[0, -1]])
        plot.grid(False)
        if "game" in rows:
            self._mark_classic_games(assignments(rows["game"].iloc[0], "game"))

    def values(self, values: Any, **colours: Any) -> Any:
        cells = np.asarray(values, float)[self._row_of_cell]
        colours.setdefault("cmap", SEQUENTIAL)
        rasterized = cells.size > MOST_VECTOR_CELLS
        return self.plot.pcolormesh(self.across.edges, self.up.edges, cells, rasterized=rasterized, **colours)

    def categories(self, labels: Any, colours: Mapping[str, Any]) -> None:
        """A label that has no colour is left blank."""
        codes = pd.Series(labels).map({label: code for code, label in enumerate(colours)})
        self.values(codes, cmap=ListedColormap(list(colours.values())), vmin=-0.5, vmax=len(colours) - 0.5)

    def hatch(self, marked: Any, **style: Any) -> None:
        hatch_cells(
            self.plot, np.asarray(marked)[self._row_of_cell], self.across.edges, self.up.edges, **style
        )

    def _mark_classic_games(self, letters: Mapping[str, str]) -> None:
        """On a plane of T and S, the lines T = R and S = P, and the games between them."""
        game = {letter: float(value) for letter, value in letters.items()}
        scales = {scale.axis.quantity: scale for scale in (self.across, self.up) if scale.axis.owner == GAME}
        if scales.keys() != {"T", "S"} or self.across.is_row or self.up.is_row or game["R"] <= game["P"]:
            return
        t_is_across = scales["T"] is self.across
        x, y = (game["R"], game["P"]) if t_is_across else (game["P"], game["R"])
        self.plot.axvline(x, color="black", linewidth=0.8)
        self.plot.axhline(y, color="black", linewidth=0.8)
        for name, t_is_above_r, s_is_above_p in _CLASSIC_GAMES:
            right, top = (t_is_above_r, s_is_above_p) if t_is_across else (s_is_above_p, t_is_above_r)
            if _reaches(self.across, x, right) and _reaches(self.up, y, top):
                self.plot.text(
                    0.98 if right else 0.02,
                    0.98 if top else 0.02,
                    name,
                    transform=self.plot.transAxes,
                    ha="right" if right else "left",
                    va="top" if top else "bottom",
                    size="small",
                    bbox={"facecolor": "white", "alpha": 0.85, "linewidth": 0, "pad": 1.5},
                )

    def _nearest_rows(self, across: pd.Series, up: pd.Series) -> np.ndarray:
        """[up, across]: the row that is nearest along its line."""
        wanted = self.across.places(self.across.values)
        places = self.across.places(across)
        nearest = np.empty((len(self.up.values), len(wanted)), int)
        for line, value in enumerate(self.up.values):
            own = np.flatnonzero(up.to_numpy() == value)
            own = own[np.argsort(places[own])]
            nearest[line] = own[np.searchsorted((places[own][1:] + places[own][:-1]) / 2, wanted)]
        return nearest


def _reaches(scale: Scale, line: float, beyond: bool) -> bool:
    return scale.values[-1] > line if beyond else scale.values[0] < line


def hatch_cells(plot: Plot, marked: np.ndarray, across: np.ndarray, up: np.ndarray, **style: Any) -> None:
    """Hatch the marked cells of [up, across], whose edges are given."""
    line, place = np.nonzero(marked)
    left = across[place]
    right = across[place + 1]
    bottom = up[line]
    top = up[line + 1]
    corners = np.array([(left, bottom), (right, bottom), (right, top), (left, top)]).transpose(2, 0, 1)
    if len(corners):
        cells = Path.make_compound_path_from_polys(corners)  # matplotlib draws the pattern anew for each path
        plot.add_artist(PathPatch(cells, **HATCHED | style))


def swatch(label: str, colour: Any) -> Patch:
    return Patch(color=colour, linewidth=0, label=label)


def hatched(label: str) -> Patch:
    return Patch(label=label, **HATCHED)


def category_colours(labels: pd.Series, taken: Sequence[Any] = ()) -> dict[str, Any]:
    """A colour for each of the commonest labels, in the order in which they occur."""
    free = [each for each in map(colour, range(len(COLOURS))) if each not in (BLACK, *taken)]
    common = set(labels.value_counts().index[: len(free)])
    return dict(zip((label for label in labels.unique() if label in common), free, strict=False))


def category_planes(
    canvas: Canvas, panels: Sequence[Panel], axes: Axes, column: str, *, title: str, blank: str, open: str
) -> None:
    """A colour for each label in a column. The label `blank` is left white, and `open` is hatched."""
    plots = canvas.panels(len(panels), size=(5.4, 4), title=title)
    labels = pd.concat([panel.rows[column] for panel in panels])
    named = labels[~labels.isin([blank, open])]
    colours = category_colours(named)
    others = {label: FAINT for label in named.unique() if label not in colours}
    for plot, (heading, rows) in zip(plots, panels, strict=True):
        plane = Plane(canvas, plot, rows, *axes.varied)
        plane.categories(rows[column], colours | others | {blank: "white"})
        plane.hatch(rows[column] == open)
        canvas.heading(plot, heading)
    handles = [swatch(canvas.name(label), each) for label, each in colours.items()]
    if others:
        handles.append(swatch(counted(len(others), "other"), FAINT))
    if (labels == blank).any():
        handles.append(Patch(facecolor="white", edgecolor=FAINT, label=blank))
    if (labels == open).any():
        handles.append(hatched(open))
    canvas.legend(handles)
