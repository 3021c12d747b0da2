"""The figures that compare the Pavlovs."""

import itertools
import math
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes as Plot
from matplotlib.colors import ListedColormap

from ...core.axes import Axes
from ...core.figures.canvas import Canvas
from ...core.figures.marks import key_line, name_columns, name_rows, rule_rows
from ...core.figures.planes import hatch_cells, hatched, swatch
from ...core.figures.scales import plain_log_ticks
from ...core.figures.style import PINK, SEQUENTIAL, VERMILION, WINE, line_style
from ...core.inputs import written
from ...core.wording import percent
from ..contests import INVADES, UNDECIDED
from .verdicts import Colouring, row_edges

_YES = VERMILION
_NO = "#D9E6F0"
_DIFFERS: dict[str, Any] = {"marker": "o", "markersize": 2.5, "color": "0.05", "linestyle": "none"}
_KRAINES = "n is that of Kraines' Pavlov, and n = 1 is wsls."
_EDGES_OF_QUESTIONS = 0, 0.27, 0.54, 1
_QUESTION_LETTERS = 11  # in a line of its heading


def _name(canvas: Canvas, spec: str) -> str:
    if spec in canvas.look.labels:
        return canvas.name(spec)
    return spec.replace("pavlov-kraines:n=", "Kraines, n = ").removeprefix("axl:")


def at_a_glance(
    contests: pd.DataFrame,
    axes: Axes,
    specs: list[str],
    resisting: str,
    invading: Mapping[float, str],
    headline: str,
    canvas: Canvas,
) -> None:
    """Three questions of each Pavlov. Answers that differ from the first row's are where the name matters."""
    panels = axes.panels(contests)
    plots = canvas.panels(len(panels), size=(4.6, 1.2 + 0.2 * len(specs)), title=headline, key=_KRAINES)
    *first_two, start, end = _EDGES_OF_QUESTIONS
    across = np.concatenate([first_two, np.linspace(start, end, len(invading) + 1)])
    middles = (across[1:] + across[:-1]) / 2
    up = row_edges(len(specs))
    asked = [
        [(spec, "alld"), (resisting, spec), *((spec, each) for each in invading.values())] for spec in specs
    ]
    handles: dict[str, Any] = {"yes": swatch("yes", _YES), "no": swatch("no", _NO)}
    for plot, (title, rows) in zip(plots, panels, strict=True):
        verdict = rows.set_index(["resident", "mutant"])["verdict"].to_dict()
        answers = np.array([[verdict[pair] for pair in row] for row in asked])
        is_yes = answers == INVADES
        is_open = answers == UNDECIDED
        colours = ListedColormap([_NO, _YES])
        plot.pcolormesh(across, up, is_yes, cmap=colours, vmin=0, vmax=1, edgecolors="white", linewidth=0.6)
        hatch_cells(plot, is_open, across, up)
        plot.vlines(across[1:3], up[0], up[-1], color="white", linewidth=4)
        row, column = np.nonzero((is_yes != is_yes[0]) & ~is_open & ~is_open[0])
        plot.plot(middles[column], row, **_DIFFERS)
        if len(row):
            handles["differs"] = key_line(
                f"unlike {_name(canvas, specs[0])}", **_DIFFERS | {"color": "black"}
            )
        if is_open.any():
            handles[UNDECIDED] = hatched(UNDECIDED)
        name_rows(canvas, plot, [_name(canvas, spec) for spec in specs])
        every = math.ceil(len(invading) / 4)
        plot.set_xticks(
            middles[2::every],
            [written(float(f"{s:.4g}") if abs(s) < 1 else round(s, 3)) for s in invading][::every],
        )
        plot.set_xlim(0, 1)
        plot.spines[:].set_visible(False)
        canvas.heading(plot, title, y=1, pad=_ask_questions(canvas, plot, resisting))
    canvas.legend(list(handles.values()))


def _ask_questions(canvas: Canvas, plot: Plot, resisting: str) -> float:
    """Write them above their columns, and return the points that they take."""
    learner = canvas.name(resisting)
    has_only_its_own_name = resisting in canvas.look.labels and "al" not in canvas.look.labels
    family = learner if has_only_its_own_name else canvas.name("al")
    questions = [
        textwrap.fill(f"{canvas.name('alld')} invades it", _QUESTION_LETTERS - 1),
        textwrap.fill(f"it invades {learner}", _QUESTION_LETTERS),
        textwrap.fill(f"{family} invades it at this s", 16),
    ]
    plot_width = canvas.panel_width * (0.9 if canvas.look.ax else 0.66)
    largest_type = 72 * plot_width * _EDGES_OF_QUESTIONS[1] / (0.58 * _QUESTION_LETTERS)
    size = min(0.9 * mpl.rcParams["font.size"], largest_type)
    for question, edges in zip(questions, itertools.pairwise(_EDGES_OF_QUESTIONS), strict=True):
        place = sum(edges) / 2, 1
        above: dict[str, Any] = {"xycoords": "axes fraction", "textcoords": "offset points", "va": "bottom"}
        plot.annotate(question, place, (0, 2), ha="center", size=size, **above)
    lines = 1 + max(question.count("\n") for question in questions)
    return 1.25 * size * lines + 8


def self_play(curves: pd.DataFrame, axes: Axes, kraines: list[str], canvas: Canvas) -> None:
    panels = Axes(axis for axis in axes if axis.option != "noise").panels(curves)
    plots = canvas.headed(
        panels, size=(5.6, 3.6), title="Each Pavlov against itself", key=_KRAINES, sharey=True
    )
    others = [spec for spec in curves["strategy"].unique() if spec not in kraines]
    inks = ["black", VERMILION, PINK, "0.5", WINE]
    styles: dict[str, Any] = {
        spec: {"color": ink, "linestyle": "--", "zorder": 3} for spec, ink in zip(others, inks, strict=False)
    }
    shades = mpl.colormaps[SEQUENTIAL](np.linspace(0.1, 0.9, len(kraines)))
    styles |= {spec: {"color": shade, "linewidth": 0.9} for spec, shade in zip(kraines, shades, strict=True)}
    for plot, rows in plots:
        for spec, own in rows.groupby("strategy", sort=False):
            plot.plot(own["noise"], own["payoff"], **styles[spec])
        plot.xaxis.set_major_formatter(lambda rate, _: percent(rate))
        plot.locator_params("x", nbins=5)
        plot.set(xlabel="execution error", ylabel="payoff per round")
    named = [*others, *kraines[1::4]]  # the shades between them speak for themselves
    canvas.legend([key_line(_name(canvas, spec), **styles[spec]) for spec in named])


def learning(rows: pd.DataFrame, canvas: Canvas) -> None:
    columns = {
        "rounds_to_recover": "to recover from one error",
        "rounds_to_learn_clone": "to learn C with a clone",
        "rounds_to_learn_tft": f"to learn C with {canvas.name('tft')}",
    }
    key = f"Without further errors; learning starts from k = 0, and an arrow means perhaps never. {_KRAINES}"
    [plot] = canvas.panels(1, size=(5.6, 0.9 + 0.2 * len(rows)), title="How long each Pavlov takes", key=key)
    plot.set(xscale="log", xlabel="mean rounds")
    plain_log_ticks(plot.xaxis)
    _draw_dots(canvas, plot, rows, columns)


def payoffs(table: pd.DataFrame, axes: Axes, canvas: Canvas) -> None:
    columns = {
        "alld_earns": f"{canvas.name('alld')} from it",
        "earns_from_allc": f"it from {canvas.name('allc')}",
        "self_payoff": "it from itself",
    }
    panels = axes.panels(table)
    size = 4.6, 0.9 + 0.2 * len(panels[0].rows)
    title = "What each Pavlov takes and gives"
    for plot, rows in canvas.headed(panels, size=size, title=title, key=_KRAINES, sharex=True):
        _draw_dots(canvas, plot, rows, columns)
        plot.set_xlabel("payoff per round")


def among_themselves(contests: pd.DataFrame, axes: Axes, rivals: Sequence[str], canvas: Canvas) -> None:
    contests = contests[contests["resident"].isin(rivals) & contests["mutant"].isin(rivals)]
    panels = axes.panels(contests)
    colouring = Colouring(contests)
    key = f"{colouring.words} {_KRAINES}"
    plots = canvas.headed(panels, size=(5, 4.4), title="Does the row invade the column?", key=key)
    names = [_name(canvas, spec).removeprefix("Kraines, ").removeprefix("pavlov-") for spec in rivals]
    for plot, rows in plots:
        colouring.draw(plot, rows, row_edges(len(rivals)), row_edges(len(rivals)))
        name_rows(canvas, plot, names)
        name_columns(canvas, plot, names)
    colouring.add_key(canvas)


def _draw_dots(canvas: Canvas, plot: Plot, rows: pd.DataFrame, columns: Mapping[str, str]) -> None:
    plot.margins(x=0.1)
    for index, column in enumerate(columns):
        style = line_style(index)
        places = np.arange(len(rows)) + 0.18 * (index - 1)  # so that equal values do not hide each other
        plot.plot(rows[column], places, linestyle="none", **style)
        never = places[np.isinf(rows[column])]
        edge = np.full(len(never), 0.985)
        plot.plot(edge, never, ">", color=style["color"], transform=plot.get_yaxis_transform())
    name_rows(canvas, plot, [_name(canvas, spec) for spec in rows["strategy"]])
    rule_rows(plot, len(rows))
    canvas.legend(
        [
            key_line(label, linestyle="none", **line_style(index))
            for index, label in enumerate(columns.values())
        ]
    )
