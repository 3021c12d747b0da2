"""The figures of a sweep on networks."""

from collections.abc import Sequence

import pandas as pd

from ...core.axes import Axes, Panel
from ...core.figures.canvas import Canvas
from ...core.figures.marks import band, key_line
from ...core.figures.planes import Plane
from ...core.figures.scales import Scale
from ...core.intervals import Interval
from ...tournaments.figures.network import MEAN_FIELD, SHARE, by_network, draw_mean_field, name_networks

_TITLE = "Cooperation in the last round"


def curves(table: pd.DataFrame, axes: Axes, topologies: Sequence[str], canvas: Canvas) -> None:
    axis = (axes.varied or axes)[0]
    scale = Scale(axis)
    for plot, panel in canvas.headed(axes.panels(table), size=(6, 3.8), title=_TITLE):
        for rows, style in by_network(panel, topologies):
            band(plot, scale.places(axis.of(rows)), Interval.in_table(rows, "cooperation"), **style)
        draw_mean_field(plot, panel, scale.places(axis.of(panel)))
        scale.mark(plot.xaxis, canvas.is_narrow)
        plot.set(ylabel=SHARE, ylim=(-0.02, 1.02))
    name_networks(canvas, topologies, key_line("mean field", **MEAN_FIELD))


def heatmaps(table: pd.DataFrame, axes: Axes, canvas: Canvas) -> None:
    panels = [
        Panel(f"{panel.lead}{canvas.look.labels.get(str(topology), topology)}", rows)
        for panel in axes.panels(table)
        for topology, rows in panel.rows.groupby("topology", sort=False)
    ]
    key = f"The widest interval spans {(table['high'] - table['low']).max():.3f}."
    size = (6, 4.4) if len(panels) == 1 else (4.4, 3.6)
    for plot, rows in canvas.headed(panels, size=size, title=_TITLE, key=key):
        mesh = Plane(canvas, plot, rows, *axes.varied).values(rows["cooperation"], vmin=0, vmax=1)
    canvas.colour_bar(mesh, SHARE)
