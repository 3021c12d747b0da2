"""A grid of advantages and verdicts as a heatmap."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes as Plot
from matplotlib.cm import ScalarMappable
from matplotlib.colors import SymLogNorm

from ...core.figures.canvas import Canvas
from ...core.figures.marks import key_line
from ...core.figures.planes import MOST_VECTOR_CELLS, hatch_cells, hatched
from ...core.figures.scales import signed
from ...core.figures.style import DIVERGING, GREEN, ORANGE
from ...core.inputs import written
from ..contests import INVADES, NEUTRAL, REPELLED, UNDECIDED

STABLE = GREEN
_DOT: dict[str, Any] = {"marker": "o", "markersize": 2, "color": "black", "linestyle": "none"}
_CROSS: dict[str, Any] = {"marker": "x", "markersize": 3, "color": ORANGE, "linestyle": "none"}


def advantage_scale(advantages: Any) -> SymLogNorm:
    """Centred on 0 and logarithmic over three decades, so that a margin of 0.008 shows beside one of 2."""
    largest = float(np.nanmax(np.abs(advantages))) or 1.0
    return SymLogNorm(10 ** np.floor(np.log10(largest) - 3), linscale=0.4, vmin=-largest, vmax=largest)


class Colouring:
    """How contests are drawn: by the mutant's advantage."""

    label = "mutant's advantage"
    words = (
        "Colour is the mutant's advantage in payoff per round: red invades, blue is repelled, "
        "palest if by very little."
    )

    def __init__(self, contests: pd.DataFrame) -> None:
        self.scale = advantage_scale(contests["advantage"].to_numpy())
        self._marks: dict[str, Any] = {}

    def values(self, contests: pd.DataFrame) -> np.ndarray:
        """A decided cell has at least a faint tint, however small its advantage."""
        advantage = contests["advantage"].to_numpy()
        faintest = 2 * self.scale.linthresh
        is_small = abs(advantage) < faintest
        tinted = [is_small & (contests["verdict"] == each).to_numpy() for each in (INVADES, REPELLED)]
        return np.select(tinted, [faintest, -faintest], advantage)

    def ticks(self) -> dict[float, str]:
        decades = [self.scale.linthresh * 10**power for power in range(1, 5)]
        shown = [sign * decade for decade in decades if decade <= self.scale.vmax for sign in (-1, 1)]
        return {value: signed(value) for value in (0, *shown)}

    def draw(
        self, plot: Plot, contests: pd.DataFrame, across: np.ndarray, up: np.ndarray, places: Any = None
    ) -> None:
        """Contests fill the cells between these edges column by column. `places` are the columns' own."""
        columns = len(across) - 1
        values = self.values(contests).reshape(columns, -1).T
        verdicts = contests["verdict"].to_numpy().reshape(columns, -1).T
        rasterized = values.size > MOST_VECTOR_CELLS
        plot.pcolormesh(across, up, values, cmap=DIVERGING, norm=self.scale, rasterized=rasterized)
        hatch_cells(plot, verdicts == UNDECIDED, across, up)
        if (verdicts == UNDECIDED).any():
            self._marks[UNDECIDED] = hatched(UNDECIDED)
        middles = (across[1:] + across[:-1]) / 2 if places is None else places
        marked = {
            NEUTRAL: (verdicts == NEUTRAL, _DOT),
            "invades, but seldom fixes": ((verdicts == INVADES) & (values < 0), _CROSS),
        }
        for label, (cells, style) in marked.items():
            if cells.any():
                line, column = np.nonzero(cells)
                plot.plot(middles[column], (up[line] + up[line + 1]) / 2, **style)
                self._marks[label] = key_line(label, **style)
        plot.set(xlim=across[[0, -1]], ylim=up[[0, -1]])
        plot.grid(False)
        plot.spines[:].set_visible(False)

    def add_key(self, canvas: Canvas, *marks: Any) -> None:
        """The colour bar, and a legend of the marks that were used."""
        bar = canvas.colour_bar(ScalarMappable(self.scale, DIVERGING), self.label)
        bar.set_ticks(list(self.ticks()), labels=list(self.ticks().values()))
        bar.minorticks_off()
        canvas.legend([*marks, *self._marks.values()])


class FixationColouring(Colouring):
    """The same for a finite population: by the logarithm of N times the chance of fixation."""

    label = "N × chance of fixation"
    words = "Colour is N × the mutant's chance of fixation: red is likelier than a neutral one's, blue less."

    def __init__(self, contests: pd.DataFrame) -> None:
        self.decades = max(np.ceil(np.log10(max(contests["n_fixation"].max(), 1))), 2)
        self.scale = SymLogNorm(0.1, linscale=0.5, vmin=-self.decades, vmax=self.decades)
        self._marks = {}

    def values(self, contests: pd.DataFrame) -> np.ndarray:
        return np.log10(np.maximum(contests["n_fixation"].to_numpy(), 10**-self.decades))

    def ticks(self) -> dict[float, str]:
        inner = {np.log10(value): written(value) for value in (0.1, 0.5, 1, 2, 10)}
        return inner | {-self.decades: f"≤ {10**-self.decades:g}", self.decades: f"{10**self.decades:,.0f}"}


def colouring_of(contests: pd.DataFrame) -> Colouring:
    return FixationColouring(contests) if "n_fixation" in contests else Colouring(contests)


def row_edges(count: int) -> np.ndarray:
    return np.arange(count + 1) - 0.5
