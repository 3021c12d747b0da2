"""The figure of one match."""

import itertools
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes as Plot
from matplotlib.colors import LinearSegmentedColormap

from ...core.axes import Axes
from ...core.figures.canvas import Canvas
from ...core.figures.marks import key_line, name_rows
from ...core.figures.scales import whole_ticks
from ...core.figures.style import COLOURS, ORANGE, colour

_MOVES = LinearSegmentedColormap.from_list("moves", ["#333333", "#BFE3F7"])
_MARKED_ROUNDS = 500
_MOST_STATES = 16  # lines of one side


def moves_and_states(table: pd.DataFrame, axes: Axes, sides: pd.DataFrame, canvas: Canvas) -> None:
    states = [_state_columns(table, side) for side in sides["side"]]
    stateful = [seat for seat, columns in enumerate(states) if columns]
    styles = _state_styles([column for columns in states if len(columns) > 1 for column in columns])
    panels = axes.panels(table)
    stacks = canvas.stacks(
        len(panels),
        [0.6] + [1] * (1 + len(stateful)),
        size=(7, 2.6 + 1.3 * len(stateful)),
        title=" against ".join(map(canvas.name, sides["spec"])),
        key=f"Executed moves: light is C, dark is D. Up to {_MARKED_ROUNDS} rounds, a cross is an error.",
    )
    for (moves, *of_states, payoffs), (title, rows) in zip(stacks, panels, strict=True):
        _draw_moves(moves, rows, list(sides["side"]))
        name_rows(
            canvas, moves, [canvas.name(spec, 14 if canvas.is_narrow else 22) for spec in sides["spec"]]
        )
        canvas.heading(moves, title)
        for plot, seat in zip(of_states, stateful, strict=True):
            for column in states[seat]:
                style = styles.get(column, {"color": colour(seat)})
                plot.plot(rows["round"], rows[column], drawstyle="steps-mid", linewidth=1, **style)
            plot.set_ylabel(f"{sides['state'][seat]} of\n{canvas.name(sides['spec'][seat], 14)}")
        for seat, side in enumerate(sides["side"]):
            payoffs.plot(rows["round"], rows[f"{side}_payoff"].cumsum() / rows["round"], color=colour(seat))
        payoffs.set(xlabel="round", ylabel="mean payoff\nso far")
        for plot in (moves, *of_states, payoffs):
            plot.set_xlim(0.5, len(rows) + 0.5)
            plot.tick_params(labelbottom=plot is payoffs)
            whole_ticks(plot.xaxis, 6)
    handles = [key_line(canvas.name(spec), color=colour(seat)) for seat, spec in enumerate(sides["spec"])]
    handles += [key_line(column.partition("_state_")[2], **style) for column, style in styles.items()]
    canvas.legend(handles)


def _state_columns(table: pd.DataFrame, side: str) -> list[str]:
    """Its one number, or each number of an Agent."""
    own = [str(name) for name in table if str(name).startswith(f"{side}_state")]
    numeric = [name for name in own if pd.api.types.is_numeric_dtype(table[name])]
    real = [name for name in numeric if table[name].dtype.kind == "f"]  # an index would hide them
    return (real or numeric)[:_MOST_STATES]


def _state_styles(columns: list[str]) -> dict[str, dict[str, Any]]:
    """For the sides that have several numbers: other colours than the two sides' own, then other dashes."""
    looks = itertools.product(["-", "--", ":", "-."], range(2, len(COLOURS)))
    return {
        column: {"linestyle": dashes, "color": colour(index)}
        for column, (dashes, index) in zip(columns, looks, strict=False)
    }


def _draw_moves(plot: Plot, rows: pd.DataFrame, sides: list[str]) -> None:
    cooperated = np.array([rows[f"{side}_executed"] == "C" for side in sides], float)
    plot.imshow(
        cooperated,
        cmap=_MOVES,
        vmin=0,
        vmax=1,
        aspect="auto",
        extent=(0.5, len(rows) + 0.5, 1.5, -0.5),
        interpolation="nearest" if len(rows) <= 2000 else "antialiased",
    )
    plot.axhline(0.5, color="white", linewidth=2)
    if len(rows) > _MARKED_ROUNDS:
        return
    for seat, side in enumerate(sides):
        slipped = rows["round"][rows[f"{side}_intended"] != rows[f"{side}_executed"]]
        plot.plot(slipped, np.full(len(slipped), seat), "x", color=ORANGE, markeredgewidth=1.4)
