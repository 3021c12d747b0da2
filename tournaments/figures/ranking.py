"""Figures of a tournament's scores."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes as Plot
from matplotlib.collections import LineCollection

from ...core.axes import Axes, Panel
from ...core.figures.canvas import LINE, Canvas
from ...core.figures.marks import band, key_line, name_rows, rule_rows
from ...core.figures.planes import category_planes
from ...core.figures.scales import Scale, whole_ticks
from ...core.figures.style import FAINT, colour, line_style
from ...core.intervals import Interval
from ..ranks import TIE, TOO_CLOSE, leaders

_IN_A_COLUMN = 65  # if there is room for as many columns as that takes
_MOST_COLUMNS = 4
_COLUMN_WIDTH = 3.3  # inches
_TRACED = 10


def ranking(table: pd.DataFrame, axes: Axes, canvas: Canvas) -> None:
    """Every player: by name, in columns, or as a curve if the names would not fit."""
    panels = [
        Panel(title, rows.sort_values("score", ascending=False, kind="stable"))
        for title, rows in axes.panels(table)
    ]
    count = len(panels[0].rows)
    most_columns = _MOST_COLUMNS if canvas.width is None else max(int(canvas.width / _COLUMN_WIDTH), 1)
    columns = min(math.ceil(count / canvas.rows_that_fit(_IN_A_COLUMN)), most_columns)
    in_a_column = math.ceil(count / columns)
    if in_a_column > canvas.rows_that_fit(_IN_A_COLUMN):
        _as_curves(panels, canvas)
    else:
        _by_name(panels, columns, in_a_column, canvas)


def _by_name(panels: list[Panel], columns: int, in_a_column: int, canvas: Canvas) -> None:
    row_height = np.clip(7 / in_a_column, 1.25 * LINE, 0.22)
    stacks = canvas.stacks(
        len(panels),
        [1] * columns,
        size=(max(4.8, _COLUMN_WIDTH * columns), 0.8 + row_height * in_a_column),
        title="Tournament ranking",
        key=_key_to_ranks(panels),
        side_by_side=columns > 1,
        rigid=columns > 1,
        sharex=columns == 1,
    )
    for plots, (title, rows) in zip(stacks, panels, strict=True):
        canvas.heading(plots[0], title)
        for plot in plots[1:]:
            plot.sharex(plots[0])
        for place, plot in enumerate(plots):
            _draw_named(canvas, plot, rows.iloc[place * in_a_column : (place + 1) * in_a_column], in_a_column)


def _draw_named(canvas: Canvas, plot: Plot, rows: pd.DataFrame, room: int) -> None:
    places = np.arange(len(rows))
    plot.hlines(places, rows["low"], rows["high"], color=colour(0), linewidth=1)
    plot.plot(rows["score"], places, "o", markersize=3, color=colour(0))
    labels = [f"{canvas.name(row.player, 30)}  {_rank(row)}" for row in rows.itertuples()]
    name_rows(canvas, plot, labels + [""] * (room - len(rows)))
    rule_rows(plot, len(rows))
    plot.set_xlabel("score")
    plot.locator_params("x", nbins=4)


def _key_to_ranks(panels: list[Panel]) -> str:
    is_open = any((rows["best_rank"] < rows["worst_rank"]).any() for _, rows in panels)
    brackets = ", and brackets hold the ranks that the player could have" if is_open else ""
    return f"A number is the rank by score{brackets}."


def _rank(row: Any) -> str:
    could = f" ({row.best_rank}–{row.worst_rank})" if row.best_rank < row.worst_rank else ""
    return f"{row.rank}{could}"


def _as_curves(panels: list[Panel], canvas: Canvas) -> None:
    """The winners are marked, and the players to whom the user gave names."""
    players = panels[0].rows["player"]
    winners = [rows["player"].iloc[0] for _, rows in panels]
    wanted = list(dict.fromkeys([*winners, *players[players.isin(list(canvas.look.labels))]]))
    marked = {player: line_style(place + 1) for place, player in enumerate(wanted[: _TRACED - 1])}
    key = f"The table has all names. {_key_to_ranks(panels)}"
    ranks: dict[str, list[str]] = {player: [] for player in marked}
    for plot, rows in canvas.headed(panels, size=(5, 3.4), title="Tournament ranking", key=key, sharey=True):
        band(plot, np.arange(len(rows)) + 1, Interval.in_table(rows, "score"), color=colour(0))
        for place, row in enumerate(rows.itertuples(), 1):
            if row.player in marked and canvas.shows(plot):
                plot.plot(place, row.score, **marked[row.player])
                ranks[row.player].append(_rank(row))
        plot.set(xlabel=f"rank, of all {len(rows):,} players", ylabel="score")
        whole_ticks(plot.xaxis, 6)
    canvas.legend(
        [
            key_line(f"{canvas.name(player)}: rank {', '.join(ranks[player])}", linestyle="none", **style)
            for player, style in marked.items()
        ]
    )


def trend(table: pd.DataFrame, axes: Axes, subject: str | None, canvas: Canvas) -> None:
    """Scores along the quantity that varies, or else along whichever of noise and length has more values."""
    axis = axes.varied[0] if axes.varied else max(axes, key=lambda each: len(each.values))
    axes = axes.only_varying(axis)
    table = table.assign(player=axes.steady_labels(table, "player", subject))
    means = table.groupby("player", sort=False)["score"].mean().sort_values(ascending=False, kind="stable")
    named = list(means.index[:_TRACED])
    key = f"Of {len(means):,} players, all but the best on average are grey." if len(means) > _TRACED else ""
    title = f"Scores by {axis.title}"
    scale = Scale(axis)
    for plot, rows in canvas.headed(axes.panels(table), size=(5.6, 3.8), title=title, key=key, sharey=True):
        along = axis.column(rows)
        rows = rows.drop_duplicates(["player", along]).sort_values(along, kind="stable")
        rest = rows[~rows["player"].isin(named)].pivot(index=along, columns="player", values="score")
        lines = [np.column_stack([scale.places(rest.index), scores]) for scores in rest.to_numpy().T]
        plot.add_collection(LineCollection(lines, color=FAINT, linewidth=0.4, zorder=0))
        for place, player in enumerate(named):
            own = rows[rows["player"] == player]
            # Markers of falling size show a line even where another covers it.
            style = line_style(place) | {"markersize": 6 - 0.35 * place}
            band(plot, scale.places(axis.of(own)), Interval.in_table(own, "score"), **style)
        scale.mark(plot.xaxis, canvas.is_narrow)
        plot.set_ylabel("score")
    canvas.legend([key_line(canvas.name(player), **line_style(place)) for place, player in enumerate(named)])


def winners(table: pd.DataFrame, axes: Axes, subject: str, canvas: Canvas) -> None:
    panels = [panel._replace(rows=leaders(panel.rows, axes, subject)) for panel in axes.panels(table)]
    category_planes(
        canvas, panels, axes, "leader", title="Who wins the tournament", blank=TIE, open=TOO_CLOSE
    )
