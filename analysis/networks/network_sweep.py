"""Map cooperation on a network over one or two quantities."""

from collections.abc import Sequence
from functools import partial
from typing import Annotated, Any

import numpy as np
import pandas as pd

from ...core import limits
from ...core.axes import GAME
from ...core.commands import begin, command
from ...core.inputs import within_limit
from ...core.options import Option
from ...core.results import Drawing
from ...core.varying import Vary
from ...core.work import State
from ...tournaments.networks import mean_field
from ...tournaments.networks.estimates import shares
from ...tournaments.networks.model import Model, Terms
from ...tournaments.networks.options import Design, Networks
from ...tournaments.networks.results import OnNetworks
from ...tournaments.networks.tallies import Plan, tally
from ...tournaments.networks.topologies import Topology
from ...tournaments.quantities import axes_asked
from ...tournaments.sources import cell_columns


class NetworkSweep(OnNetworks, kind="network-sweep"):
    """A row for each cell: `cooperation` in the last round, and `overall` in all rounds together."""

    def lines(self) -> list[str]:
        lines = [self.caption]
        for panel in self.panels():
            lines += ["", f"{panel.lead}cooperation in the last round"]
            for topology, rows in panel.rows.groupby("topology", sort=False):
                least = self._cell(rows.loc[rows["cooperation"].idxmin()])
                most = self._cell(rows.loc[rows["cooperation"].idxmax()])
                gap = (rows["cooperation"] - rows["mean_field"]).abs().max()
                lines.append(
                    f"  {topology}: from {least} to {most}. The mean field is off by up to {100 * gap:.1f} points."
                )
        return lines

    def shown(self) -> pd.DataFrame | None:
        """A sweep of two quantities is read from its heatmap."""
        if len(self.axes.varied) == 2:
            return None
        alike = [axis.name for axis in self.axes.fixed if len(axis.values) == 1]
        return self.table.drop(columns=alike + (["topology"] if len(self.topologies) == 1 else []))

    def drawings(self) -> dict[str, Drawing]:
        from ..figures.network_sweep import curves, heatmaps

        if len(self.axes.varied) == 2:
            return {"sweep": partial(heatmaps, self.table, self.axes)}
        return {"sweep": partial(curves, self.table, self.axes, self.topologies)}

    def _cell(self, row: pd.Series) -> str:
        place = ", ".join(axis.words(row[axis.name]) for axis in self.axes.varied)
        return f"{row['cooperation']:.1%} at {place}"


@command(runs=20)
def network_sweep(
    *,
    vary: Annotated[
        Any,
        Option(
            Vary(),
            "One or two quantities with their values: EWAN's parameters, noise, misperception, turns, or a payoff "
            "of the game (R, S, T, P, or a donation's b and c).",
        ),
    ] = ("h=0:0.6:0.03", "alpha=0.05:1:0.05"),
    options: Networks,
) -> NetworkSweep:
    """Cooperation at each value of one quantity, or at each pair of values of two.

    All cells use the same random numbers.
    """
    design = options.design()
    axes = options.axes(axes_asked(vary, None, options.game, options))
    within_limit(axes.count * len(design.topologies), limits.SWEEP_CELLS, "cells", "Use larger steps")
    cells = axes.cells()
    models = [options.model(cell) for cell in cells]
    begin(axes, **design.settings)

    columns = cell_columns(axes, cells)
    if any(axis.owner == GAME for axis in axes):
        columns["game"] = [model.game.letters for model in models]
    tables = [
        pd.DataFrame(columns | _cooperation(models, topology, design)) for topology in design.topologies
    ]
    table = pd.concat(tables, ignore_index=True)
    table = table.iloc[np.argsort(axes.panel_numbers(table), kind="stable")].reset_index(drop=True)
    return NetworkSweep(table, {"networks": design.networks})


def _cooperation(models: Sequence[Model], topology: Topology, design: Design) -> dict[str, Any]:
    plan = Plan(design.runs, design.seed, topology.largest_degree, keep=_last_and_all)
    sums = tally([(model, topology) for model in models], plan, "Sweeping")
    turns = np.array([model.turns for model in models])
    last = shares(sums["last"].T, sums["agents"].T, design.coverage, design.runs)
    overall = shares(sums["all"].T, sums["agents"].T * turns, design.coverage, design.runs)
    predicted = np.zeros(len(models))
    terms = Terms(*np.array([model.terms for model in models]).T)
    for number, round_ in enumerate(mean_field.rounds(terms, topology.mean_degree, turns.max()), 1):
        predicted = np.where(turns == number, round_.cooperation, predicted)
    return {
        "topology": topology.label,
        **last.columns("cooperation"),
        "mean_field": predicted,
        **overall.columns("overall", "overall_"),
    }


def _last_and_all(sums: State) -> State:
    by_round = sums["cooperators"]
    return {"agents": sums["agents"], "last": by_round[:, -1].copy(), "all": by_round.sum(axis=1)}
