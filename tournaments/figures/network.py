"""The figures of the network experiment. A network has the same colour in all of them."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes as Plot

from ...core.axes import Axes
from ...core.figures.canvas import Canvas
from ...core.figures.marks import band, key_line, name_rows
from ...core.figures.scales import whole_ticks
from ...core.figures.style import BAND, MUTED, SEQUENTIAL, line_style
from ...core.intervals import Interval
from ...core.wording import joined, sentence
from ..networks.comparisons import COMPARED
from ..networks.measures import MEASURES
from ..networks.tallies import FRAME_SIDE

MEAN_FIELD: dict[str, Any] = {"color": "black", "linestyle": "--", "linewidth": 1}
SHARE = "share of agents that cooperate"
_AFTER: dict[str, dict[str, Any]] = {"C": {}, "D": {"linestyle": ":", "markerfacecolor": "white"}}
# Not quite white, which a dark style would turn to its ground.
_DOT: dict[str, Any] = {"marker": "o", "color": "0.99", "markeredgewidth": 0, "linestyle": "none"}
_FRAME_SPACING = 1.06  # from one to the next, as a share of its width
_MOST_SNAPSHOT_ROWS = 6
_MOST_NAMED_PAIRS = 10
_FEWEST_CASES = 100


def cooperation(table: pd.DataFrame, axes: Axes, topologies: Sequence[str], canvas: Canvas) -> None:
    for plot, panel in _panels(canvas, table, axes, "Cooperation by round"):
        for index, (rows, style) in enumerate(by_network(panel, topologies)):
            # Staggered markers show a network even where another's line covers its own.
            band(
                plot,
                rows["round"],
                Interval.in_table(rows, "cooperation"),
                **style,
                markevery=(0.03 * index, 0.09),
            )
        draw_mean_field(plot, panel, panel["round"])
        plot.set(xlabel="round", ylabel=SHARE)
        whole_ticks(plot.xaxis, 6)
    name_networks(canvas, topologies, key_line("mean field", **MEAN_FIELD))


def chances(
    table: pd.DataFrame, measures: pd.DataFrame, axes: Axes, topologies: Sequence[str], canvas: Canvas
) -> None:
    key = "In the mean field all agents have the same P(C)."
    panels = _panels(canvas, table, axes, "P(C) after the last round", key)
    for (plot, panel), (_, measured) in zip(panels, axes.panels(measures), strict=True):
        _draw_distributions(plot, panel, measured, topologies, "chance")
        plot.set(xlabel="P(C)", xlim=(0, 1))
    name_networks(canvas, topologies, key_line("mean field", **MEAN_FIELD), marker="")


def conditional(rates: pd.DataFrame, axes: Axes, topologies: Sequence[str], canvas: Canvas) -> None:
    fewest = min(_FEWEST_CASES, rates["cases"].max())
    key = joined(
        "Moves of all rounds but the first, by what happened in the round before.",
        f"Situations met fewer than {fewest} times are left out." if rates["cases"].min() < fewest else "",
    )
    for plot, panel in _panels(canvas, rates[rates["cases"] >= fewest], axes, "Conditional cooperation", key):
        for index, (rows, style) in enumerate(by_network(panel, topologies)):
            aside = 0.2 * ((index + 0.5) / len(topologies) - 0.5)
            for move, own in rows.groupby("after"):
                band(
                    plot,
                    own["neighbours"] + aside,
                    Interval.in_table(own, "cooperation"),
                    **style,
                    **_AFTER[str(move)],
                )
        plot.set(xlabel="cooperating neighbours", ylabel="P(C)", ylim=(0, 1))
        whole_ticks(plot.xaxis, 8)
    moves = (key_line(f"after {move}", color=MUTED, marker="o", **look) for move, look in _AFTER.items())
    name_networks(canvas, topologies, *moves)


def drives(
    table: pd.DataFrame, measures: pd.DataFrame, axes: Axes, topologies: Sequence[str], canvas: Canvas
) -> None:
    panels = axes.panels(table)
    title = "Drives accumulated by the last round"
    key = "Both drives start from zero and fade at the rate alpha; the normative one includes its weight h."
    stacks = canvas.stacks(len(panels), [1, 1], size=(9, 3.2), title=title, key=key, side_by_side=True)
    for plots, (heading, rows), (_, measured) in zip(stacks, panels, axes.panels(measures), strict=True):
        for plot, quantity in zip(plots, ("individual", "normative"), strict=True):
            _draw_distributions(plot, rows, measured, topologies, quantity)
            plot.set_xlabel(f"{quantity} drive")
        canvas.heading(canvas.first_shown(plots), heading)
    name_networks(canvas, topologies, key_line("mean field", **MEAN_FIELD), marker="")


def comparisons(table: pd.DataFrame, axes: Axes, margin: float, yardstick: str, canvas: Canvas) -> None:
    is_named = table.groupby(["topology", "versus"]).ngroups <= _MOST_NAMED_PAIRS
    key = joined(
        yardstick,
        "The grey band holds the negligible effects.",
        "" if is_named else "Each mark is a pair of networks, from the top in the order of the table.",
    )
    for plot, panel in _panels(canvas, table, axes, "Effects of the network", key):
        plot.axvspan(-margin, margin, color="0.6", **BAND)
        plot.axvline(0, color=MUTED, linewidth=0.6)
        pairs = panel.groupby(["topology", "versus"], sort=False)
        handles = []
        magnitudes = panel[["effect", "effect_low", "effect_high"]].abs().to_numpy()
        limit = 1.05 * magnitudes[np.isfinite(magnitudes)].max(
            initial=1
        )  # where an unbounded interval is cut
        if np.isinf(magnitudes).any():
            plot.set_xlim(-limit, limit)
        for index, (names, rows) in enumerate(pairs):
            style = line_style(index + 6)  # far from the colours of the first networks
            places = np.arange(len(rows)) + 0.7 * ((index + 0.5) / len(pairs) - 0.5)
            low, high = (rows[name].clip(-limit, limit) for name in ("effect_low", "effect_high"))
            plot.hlines(places, low, high, color=style["color"])
            label = " minus ".join(canvas.name(str(name), 20) for name in names)
            handles += plot.plot(rows["effect"], places, linestyle="", label=label, **style)
        name_rows(canvas, plot, [MEASURES[name] for name in COMPARED])
        plot.set_xlabel("difference, in standard deviations among agents")
    canvas.legend(handles if is_named else [])


def snapshots(table: pd.DataFrame, axes: Axes, canvas: Canvas) -> None:
    panels = axes.panels(table)
    lattices = [
        (canvas.name(str(topology), 24) + (f", {title}" if len(panels) > 1 else ""), rows)
        for title, panel in panels
        for topology, rows in panel.groupby("topology", sort=False)
    ]
    shown = lattices[:_MOST_SNAPSHOT_ROWS]
    is_cropped = (table[["row", "column"]].max() == FRAME_SIDE - 1).any()
    frames = max(rows["round"].nunique() for _, rows in shown)
    key = joined(
        "Colour is an agent's P(C) in that round, and a dot marks those that cooperated.",
        sentence([panels[0].title]) if len(panels) == 1 else "",
        f"At most {FRAME_SIDE} rows and columns are shown." if is_cropped else "",
        f"The first {len(shown)} of {len(lattices)} lattices." if len(shown) < len(lattices) else "",
    )
    size = 1 + 2 * max(frames, 2), 2.3
    plots = canvas.panels(
        len(shown), size=size, title="One run on the lattice", key=key, columns=1, rigid=True
    )
    for plot, (heading, rows) in zip(plots, shown, strict=True):
        image = _draw_frames(canvas, plot, rows, frames)
        plot.set_ylabel(heading)
    canvas.colour_bar(image, "P(C)", shrink=0.7)


def _draw_frames(canvas: Canvas, plot: Plot, rows: pd.DataFrame, frames: int) -> Any:
    """A lattice in each round, side by side, in the room of so many `frames`."""
    height, width = rows[["row", "column"]].max() + 1
    stride = _FRAME_SPACING * width
    across = 16 * canvas.panel_width / frames / max(height, width)  # points: a third of a cell
    middles = {}
    for frame, (round_, cells) in enumerate(rows.groupby("round")):
        left = frame * stride
        chance = cells.pivot(index="row", columns="column", values="chance")
        image = plot.imshow(chance, cmap=SEQUENTIAL, vmin=0, vmax=1, extent=(left, left + width, height, 0))
        dots = cells[cells["move"] == "C"]
        plot.plot(left + dots["column"] + 0.5, dots["row"] + 0.5, markersize=across, **_DOT)
        middles[f"round {round_}"] = left + width / 2
    plot.set_xticks(list(middles.values()), list(middles))
    plot.set(xlim=(0, (frames - 1) * stride + width), ylim=(height, 0), yticks=[], frame_on=False)
    plot.tick_params(length=0)
    plot.grid(False)
    return image


def by_network(
    table: pd.DataFrame, topologies: Sequence[str]
) -> Iterator[tuple[pd.DataFrame, dict[str, Any]]]:
    for index, topology in enumerate(topologies):
        yield table[table["topology"] == topology], line_style(index)


def name_networks(canvas: Canvas, topologies: Sequence[str], *further: Any, **style: Any) -> None:
    handles = [
        key_line(canvas.name(name, 24), **line_style(index) | style) for index, name in enumerate(topologies)
    ]
    canvas.legend([*handles, *further])


def draw_mean_field(plot: Plot, table: pd.DataFrame, across: Any) -> None:
    """Networks of one degree share a line: drawn again, its dashes would darken."""
    courses = table.assign(across=across).pivot(index="across", columns="topology", values="mean_field")
    plot.plot(courses.T.drop_duplicates().T, **MEAN_FIELD)


def _panels(
    canvas: Canvas, table: pd.DataFrame, axes: Axes, title: str, key: str = ""
) -> list[tuple[Plot, pd.DataFrame]]:
    panels = axes.panels(table)
    return canvas.headed(panels, size=(6.5, 4) if len(panels) == 1 else (5.2, 3.6), title=title, key=key)


def _draw_distributions(
    plot: Plot, table: pd.DataFrame, measures: pd.DataFrame, topologies: Sequence[str], quantity: str
) -> None:
    for rows, style in by_network(table[table["quantity"] == quantity], topologies):
        edges = np.append(rows["left"], rows["right"].iloc[-1])
        density = rows["share"] / np.diff(edges)
        plot.stairs(density, edges, color=style["color"], fill=True, alpha=0.1)
        plot.stairs(density, edges, color=style["color"], linewidth=1.2)
    for value in measures.loc[measures["measure"] == f"{quantity}_mean", "mean_field"].unique():
        plot.axvline(value, **MEAN_FIELD)
    plot.set_ylabel("density of agents")
