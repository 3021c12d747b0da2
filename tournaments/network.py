"""Run EWAN agents on networks, and compare the networks."""

import math
from functools import partial
from typing import Annotated

import numpy as np
import pandas as pd

from ..core import limits
from ..core.commands import begin, command
from ..core.inputs import within_limit
from ..core.kinds import Number
from ..core.options import Option
from ..core.results import Drawing
from ..core.tables import concatenated
from ..core.wording import with_interval
from .networks.comparisons import APPRECIABLE, NEGLIGIBLE, UNDECIDED
from .networks.measures import MEASURES
from .networks.options import Networks
from .networks.results import OnNetworks
from .networks.tables import tables_of
from .networks.topologies import PAPER


class Network(OnNetworks, kind="network"):
    """`table` has cooperation by round, with the mean-field model's beside it.

    `details` holds `measures`, `conditional`, `distributions`, `fixed_points` and `networks`; also
    `comparisons` if there are several networks, and `snapshots` if one is a lattice.
    """

    @property
    def yardstick(self) -> str:
        return (
            "An effect is a difference in standard deviations among agents, and negligible if surely below "
            f"{self.settings['margin']:g}. The intervals of all effects hold together, with {self.level} confidence."
        )

    def lines(self) -> list[str]:
        lines = [self.caption]
        compared = dict(self.panels("comparisons")) if "comparisons" in self.details else {}
        for title, rounds in self.panels():
            lines += ["", title]
            for topology, rows in rounds.groupby("topology", sort=False):
                first = rows.iloc[0]
                last = rows.iloc[-1]
                lines.append(
                    f"  {topology}: cooperation goes from {first.cooperation:.1%} to {last.cooperation:.1%} "
                    f"({last.low:.1%} to {last.high:.1%}); in the mean field, to {last.mean_field:.1%}."
                )
            if compared:
                lines += _verdicts(compared[title])
        return [*lines, "", self.yardstick] if compared else lines

    def shown(self) -> pd.DataFrame:
        """The measures, with a column for each network."""
        table = self.details["measures"]
        table = table.assign(measure=table["measure"].map(MEASURES))
        keys = [axis.name for axis in self.axes if len(axis.values) > 1]
        wide = table.pivot_table("value", [*keys, "measure"], "topology", "first", sort=False)
        return wide.reset_index().rename_axis(columns=None)

    def reported(self) -> pd.DataFrame:
        return self.details["measures"].replace({"measure": MEASURES})

    def caption_of(self, figure: str) -> str:
        return self.conditions if figure == "snapshots" else self.caption

    def drawings(self) -> dict[str, Drawing]:
        from .figures import network as figures

        tables = self.details
        shared = (self.axes, self.topologies)
        distributions = tables["distributions"], tables["measures"]
        drawings: dict[str, Drawing] = {
            "cooperation": partial(figures.cooperation, self.table, *shared),
            "chances": partial(figures.chances, *distributions, *shared),
        }
        if len(tables["conditional"]):
            drawings["conditional"] = partial(figures.conditional, tables["conditional"], *shared)
        drawings["drives"] = partial(figures.drives, *distributions, *shared)
        if "comparisons" in tables:
            margin = self.settings["margin"]
            drawings["comparisons"] = partial(
                figures.comparisons, tables["comparisons"], self.axes, margin, self.yardstick
            )
        if "snapshots" in tables:
            drawings["snapshots"] = partial(figures.snapshots, tables["snapshots"], self.axes)
        return drawings


def _verdicts(comparisons: pd.DataFrame) -> list[str]:
    lines = []
    for (topology, versus), rows in comparisons.groupby(["topology", "versus"], sort=False):
        lines.append(f"  {topology} less {versus}:")
        for verdict in (APPRECIABLE, UNDECIDED):
            effects = [
                f"{MEASURES[row.measure]} {with_interval(row.effect, row.effect_low, row.effect_high, '+.2f')}"
                for row in rows[rows["verdict"] == verdict].itertuples()
            ]
            if effects:
                lines.append(f"    {verdict} effects: {'; '.join(effects)}")
        if np.isinf(rows[["effect_low", "effect_high"]]).any(axis=None):
            lines.append(
                "    an effect has no bound (inf) where the runs cannot rule out that all agents are alike"
            )
        if (negligible := rows["verdict"] == NEGLIGIBLE).any():
            largest = rows.loc[negligible, "effect"].abs().max()
            which = "all" if negligible.all() else "the other"
            lines.append(
                f"    {which} {negligible.sum()} effects are negligible (the largest is {largest:.2f})"
            )
    return lines


@command(topology=PAPER)
def network(
    *,
    margin: Annotated[
        float,
        Option(
            Number(0, math.inf, open_ends=True),
            "The smallest appreciable difference, in standard deviations among agents.",
        ),
    ] = 0.1,
    options: Networks,
) -> Network:
    """Many runs of EWAN agents who each play one move against all their neighbours.

    By default it is the experiment of Realpe-Gomez and others (2018).
    """
    design = options.design()
    axes = options.axes()
    models = [options.model(cell) for cell in axes.cells()]
    rows = len(design.topologies) * sum(model.turns for model in models)
    within_limit(rows, limits.TABLE_ROWS, "rows", "Use fewer turns or topologies")
    begin(axes, **design.settings)
    tables = concatenated([tables_of(model, design, margin, len(models)) for model in models])
    return Network(tables.pop("rounds"), tables | {"networks": design.networks})
