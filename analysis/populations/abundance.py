"""Give long-run shares under rare mutation, and draw who replaces whom."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

import numpy as np
import pandas as pd

from ...core.axes import PARAMETER, Axis, Panel
from ...core.commands import begin, command
from ...core.inputs import written
from ...core.intervals import Interval
from ...core.kinds import Several
from ...core.options import Option
from ...core.results import Drawing
from ...core.wording import joined, some_of, with_interval
from ...tournaments.options import SPECS, STRATEGIES, Matrix, Play, Varied
from ...tournaments.populations.matrices import PayoffMatrix, plausible_count, spread
from ...tournaments.populations.measured import budgeted, measure_matrices
from ...tournaments.populations.updating import SELECTIONS, Population, PopulationOptions
from ...tournaments.ranks import TIE, TOO_CLOSE
from ...tournaments.ready.source import source_of
from ...tournaments.results import OfMatrices
from ...tournaments.sources import Source
from .takeover_chain import check_size, log_shares, log_takeovers

_NAMED = 5
_EQUAL = 1e-9  # as a part of the larger share
_CELLS_AT_ONCE = 2**22


class Abundance(OfMatrices, kind="abundance"):
    """A row for each strategy in each cell, with the whole population's rate of `cooperation` there.

    `details` holds `payoffs`, and `takeovers`: each mutant's chance to fix among each resident, `relative` to 1/N.
    """

    @property
    def caption(self) -> str:
        return joined(f"Rare mutation; {self.population}", self.conditions, self.uncertainty)

    @property
    def series(self) -> pd.DataFrame:
        """The table, with one name throughout for the strategy whose parameters vary."""
        if not any(axis.owner == PARAMETER for axis in self.axes):
            return self.table
        count = len(self.table) // self.axes.count
        names = [self.facts["subject"], *self.table["strategy"].iloc[1:count].str.removesuffix(" #2")]
        return self.table.assign(strategy=np.resize(np.array(names, object), len(self.table)))

    @property
    def leaders(self) -> pd.DataFrame:
        """A row for each cell, with the strategy that surely has the largest share, or why none has."""
        table = self.series
        count = len(self.table) // self.axes.count
        share = Interval.in_table(table, "share").reshape(-1, count)
        best = share.value.argmax(axis=1)
        contends = share.high >= share.low.max(axis=1, keepdims=True) * (1 - _EQUAL)
        cells = table.iloc[best + count * np.arange(len(best))]
        is_sure = share.width.max(axis=1) == 0
        return cells.assign(
            leader=np.select([contends.sum(axis=1) == 1, is_sure], [cells["strategy"], TIE], TOO_CLOSE)
        )

    def lines(self) -> list[str]:
        axes = self.axes.promoted()
        lines = []
        for panel, (_, leaders) in zip(axes.panels(self.series), axes.panels(self.leaders), strict=True):
            if not axes.varied:
                lines.append(f"{panel.lead}{_at_one_value(panel)}")
                continue
            lines.append(f"{panel.lead}the largest share")
            lines += [
                f"  {name}: {axes.region(rows, len(leaders))}"
                for name, rows in leaders.groupby("leader", sort=False)
            ]
            lines += _cooperation_range(leaders, axes.varied)
        return [*lines, self.caption]

    def shown(self) -> pd.DataFrame | None:
        if len(self.axes.promoted().varied) == 2:
            return None
        idle = ["log10_share", "cooperation", "cooperation_low", "cooperation_high"]
        idle += [] if self.uncertainty else ["low", "high"]
        idle += ["selection"] if len(self.values_of("selection")) == 1 else []
        return self.table.drop(columns=idle, errors="ignore")

    def drawings(self) -> dict[str, Drawing]:
        from ...tournaments.figures.shares import share_bars
        from ..figures import abundance as figures

        axes = self.axes.promoted()
        if len(axes.varied) == 2:
            drawings: dict[str, Drawing] = {"shares": partial(figures.most_abundant, self.leaders, axes)}
            if self.table["cooperation"].notna().any():
                drawings["cooperation"] = partial(figures.cooperation_plane, self.leaders, axes)
            return drawings
        if axes.varied:
            return {"shares": partial(figures.share_curves, self.series, axes)}
        return {
            "takeovers": partial(figures.takeover_diagram, self.table, self.details["takeovers"], axes),
            "shares": partial(
                share_bars, self.table, axes, "Shares of the long run", "share of the time", ""
            ),
        }


@dataclass(frozen=True, kw_only=True)
class _Selections(PopulationOptions):
    selection: Annotated[
        Any,
        Option(
            Several(SELECTIONS),
            "The strength of selection, w. Several values, or a range, sweep it.",
            varies=True,
        ),
    ] = 1

    def axes(self, varied: Sequence[Axis]) -> list[Axis]:
        if any(axis.option == "selection" for axis in varied):
            return []
        return [Axis("selection", sorted(self.selection), varied=len(self.selection) > 1 and len(varied) < 2)]  # type: ignore[arg-type]


@command()
def abundance(
    strategies: Annotated[Any, Option(STRATEGIES, f"{SPECS} With a matrix, names in it.")] = None,
    *,
    matrix: Matrix = None,
    vary: Varied = None,
    population: _Selections,
    play: Play,
) -> Abundance:
    """The share of time that each strategy holds the whole population, when each mutant is equally rare."""
    source = source_of(strategies, matrix, play, vary, population)
    plausible = plausible_count(source.confidence)
    check_size(source.size, 1 + plausible if source.may_be_uncertain else 1)
    begin(source.axes, strategies=source.saved, **budgeted(source))

    matrices, payoffs = measure_matrices(source)
    log_share = Interval.exact(np.zeros(source.labels.shape))
    log_relative = Interval.exact(np.zeros((*source.labels.shape, source.size)))
    cooperation = Interval.exact(np.zeros((len(matrices), 1)))
    for own_population, cells in _alike_cells(source, matrices, plausible):
        own = [matrices[cell] for cell in cells]
        log_share[cells], log_relative[cells], cooperation[cells] = _long_run(own, own_population, source)
    table = source.table(
        {"strategy": source.types},
        **log_share.mapped(np.exp).columns("share"),
        log10_share=log_share.value / math.log(10),
        **cooperation.columns("cooperation", "cooperation_"),
    )
    takeovers = source.table(
        {"resident": source.types, "mutant": source.types},
        **log_relative.mapped(np.exp).columns("relative"),
        log10_relative=log_relative.value / math.log(10),
    )
    takeovers = takeovers[np.resize(~np.eye(source.size, dtype=bool), len(takeovers))].reset_index(drop=True)
    return Abundance(table, {"takeovers": takeovers, "payoffs": payoffs}, source.facts)


def _alike_cells(
    source: Source, matrices: list[PayoffMatrix], plausible: int
) -> list[tuple[Population, list[int]]]:
    """Cells that can be solved in one go: those of one population, and with equally many plausible matrices."""
    groups = defaultdict(list)
    for cell, population in enumerate(source.populations or []):
        groups[population, matrices[cell].uncertain].append(cell)
    batches = []
    for (population, uncertain), cells in groups.items():
        at_once = max(_CELLS_AT_ONCE // (source.size**2 * (plausible if uncertain else 1)), 1)
        batches += [(population, cells[start : start + at_once]) for start in range(0, len(cells), at_once)]
    return batches


def _long_run(matrices: list[PayoffMatrix], population: Population, source: Source) -> tuple[Interval, ...]:
    """For each matrix: the logs of the shares and of N times each chance to fix, and the rate of cooperation."""
    count = plausible_count(source.confidence)
    size = source.size
    population.check_fitness([each.payoffs.value for each in matrices])
    payoffs = np.stack([each.with_plausible(count, source.seed) for each in matrices], axis=1)
    rates = np.stack([each.plausible_cooperation(count, source.seed) for each in matrices], axis=1)
    takeovers = log_takeovers(payoffs.reshape(-1, size, size), ~np.eye(size, dtype=bool), population)
    shares = log_shares(takeovers).reshape(payoffs.shape[:3])
    cooperation = (np.exp(shares) * rates.diagonal(axis1=2, axis2=3)).sum(axis=2, keepdims=True)
    relative = takeovers.reshape(payoffs.shape) + math.log(population.size)
    return tuple(spread(each, source.confidence) for each in (shares, relative, cooperation.clip(0, 1)))


def _at_one_value(panel: Panel) -> str:
    rows = panel.rows
    best = rows.loc[rows["share"].idxmax()]
    level = rows[rows["high"] >= best["low"] * (1 - _EQUAL)]["strategy"].drop(best.name)
    relation = "ties with" if (rows["low"] == rows["high"]).all() else "is too close to call against"
    rivals = f", and {relation} {some_of(level, _NAMED)}" if len(level) else ""
    rate = with_interval(best["cooperation"], best["cooperation_low"], best["cooperation_high"], ".1%")
    cooperation = (
        "" if math.isnan(best["cooperation"]) else f"The population cooperates in {rate} of its moves."
    )
    return joined(f"{best['strategy']} holds the largest share, {best['share']:.4g}{rivals}.", cooperation)


def _cooperation_range(cells: pd.DataFrame, varied: Sequence[Axis]) -> list[str]:
    if cells["cooperation"].isna().all():
        return []
    ends = []
    for place in cells["cooperation"].idxmin(), cells["cooperation"].idxmax():
        where = ", ".join(f"{axis.quantity} = {written(axis.of(cells)[place])}" for axis in varied)
        ends.append(f"{cells['cooperation'][place]:.1%} ({where})")
    return [f"  At the values tried, cooperation is from {ends[0]} to {ends[1]}."]
