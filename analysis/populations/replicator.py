"""Follow an infinite population, and find its rest points and their stability."""

import itertools
import math
from collections.abc import Iterable
from functools import partial
from typing import Annotated, Any

import numpy as np
import pandas as pd

from ...core import limits
from ...core.commands import begin, command
from ...core.inputs import InputError, within_limit, written
from ...core.kinds import Number, Several, Whole
from ...core.options import Option
from ...core.results import Drawing
from ...core.tables import concatenated, tidy_table
from ...core.wording import counted, joined, some_of, with_interval
from ...tournaments.options import SPECS, STRATEGIES, Matrix, Play
from ...tournaments.populations.matrices import PayoffMatrix, plausible_count, spread
from ...tournaments.populations.measured import budgeted, measure_matrices
from ...tournaments.ready.source import source_of
from ...tournaments.results import OfMatrices
from ..contests import NEUTRAL, UNDECIDED
from .flow import follow
from .rest_points import STABLE, RestPoints, all_rest_points, largest_mixture

_NAMED = 8
_HEADINGS = {
    STABLE: "Stable",
    NEUTRAL: "Neutral to first order",
    UNDECIDED: "Undecided at these payoffs' precision",
}


class Replicator(OfMatrices, kind="replicator"):
    """The table follows the shares in time.

    `details` holds `payoffs`, and `rest_points`, which has a row for each strategy present at each point.
    A point that is not `isolated` stands for a line or plane of them.
    """

    @property
    def mutation(self) -> float:
        return self.settings.get("mutation", 0)

    @property
    def caption(self) -> str:
        mutation = f"mutation {written(self.mutation)}" if self.mutation else "no mutation"
        return joined(f"Infinite population, {mutation}.", self.conditions, self.uncertainty)

    def lines(self) -> list[str]:
        lines = []
        points = dict(self.axes.panels(self.shown()))
        for title, rows in self.panels():
            end = rows[rows["time"] == self.settings["time"]].sort_values(
                "share", ascending=False, kind="stable"
            )
            common = end[end["share"] >= min(5e-4, end["share"].max())]
            others = " + others" if len(common) > _NAMED else ""
            lines += [title] if title else []
            lines.append(
                f"  At time {self.settings['time']:g}: {_mixture(common[:_NAMED].itertuples())}{others}."
            )
            own = points.get(title, self.shown().iloc[:0])
            for stability, words in _HEADINGS.items():
                found = own["mixture"][own["stability"] == stability]
                if len(found) or stability == STABLE:
                    lines.append(f"  {words}: {some_of(found, _NAMED) or 'none found'}.")
        return [*lines, *self._what_was_sought(), self.caption]

    def shown(self) -> pd.DataFrame:
        points = self.details["rest_points"]
        keys = list(points.loc[:, :"point"])
        first = ~points.duplicated(keys)
        groups = itertools.groupby(points.assign(point=first.cumsum()).itertuples(), lambda row: row.point)
        mixtures = [
            _mixture(rows) + ("" if isolated else " (one of many)")
            for (_, rows), isolated in zip(groups, points["isolated"][first], strict=True)
        ]
        return points.loc[first, [*keys[:-1], "stability", "growth", "payoff"]].assign(mixture=mixtures)

    def drawings(self) -> dict[str, Drawing]:
        from ..figures.replicator import share_lines, simplex

        lines: dict[str, Drawing] = {"trajectories": partial(share_lines, self.table, self.axes)}
        if len(self.settings["start"]) != 3:
            return lines
        tables = self.table, self.details["payoffs"], self.details["rest_points"]
        return {"simplex": partial(simplex, *tables, self.axes, self.mutation), **lines}

    def _what_was_sought(self) -> list[str]:
        kinds = len(self.settings["start"])
        if self.mutation:
            return ["With mutation, rest points are sought from many starts, so one may be missed."]
        if largest_mixture(kinds) < kinds:
            return [
                f"Only rest points of at most {counted(largest_mixture(kinds), 'strategy', 'strategies')} were sought."
            ]
        return []


@command()
def replicator(
    strategies: Annotated[Any, Option(STRATEGIES, f"{SPECS} With a matrix, names in it.")] = None,
    *,
    matrix: Matrix = None,
    start: Annotated[
        tuple[float, ...] | None,
        Option(
            Several(Number(0, 1e100, keeps_digits=True), repeats=True),
            "Each strategy's share at the start, or numbers in that proportion.",
            usual="equal",
        ),
    ] = None,
    mutation: Annotated[
        float,
        Option(
            Number(0, 1), "The rate at which a player turns into one of the other strategies, each alike."
        ),
    ] = 0,
    time: Annotated[float, Option(Number(1e-12, 1e12), "How long to follow it.")] = 100,
    records: Annotated[
        int, Option(Whole(1, limits.TABLE_ROWS), "The times after the start that the table keeps.")
    ] = 500,
    play: Play,
) -> Replicator:
    """The replicator equation: in an infinite population, a share grows by its payoff less the mean payoff."""
    source = source_of(strategies, matrix, play)
    kinds = source.size
    plausible = plausible_count(source.confidence)
    shares = list(start or [1.0] * kinds)
    if len(shares) != kinds or not any(shares):
        raise InputError(f"start takes a share for each of the {kinds} strategies, and one must be above 0.")
    within_limit(
        (records + 1) * kinds * len(source.cells), limits.TABLE_ROWS, "rows", "Ask for fewer records"
    )
    numbers = (1 + plausible if source.may_be_uncertain else 1) * kinds * (records + kinds)
    within_limit(numbers, limits.RECORDED_SHARES, "numbers", "Ask for fewer records or strategies")
    begin(source.axes, strategies=source.saved, start=shares, **budgeted(source))

    measured, payoffs = measure_matrices(source)
    parts = []
    times = np.linspace(0, time, records + 1)
    for each in measured:
        _check_time(time, float(np.ptp(each.payoffs.value)) + mutation)
        matrices = each.with_plausible(plausible, source.seed)
        course = spread(follow(matrices, mutation, np.array(shares), times), source.confidence)
        table = tidy_table(each.columns, {"time": times, "strategy": each.names}, **course.columns("share"))
        points = all_rest_points(matrices, mutation, source.confidence)
        parts.append({"table": table, "rest_points": _rest_point_table(each, points, source.confidence)})
    tables = concatenated(parts)
    return Replicator(tables.pop("table"), tables | {"payoffs": payoffs}, source.facts)


def _check_time(time: float, fastest_rate: float) -> None:
    if time * fastest_rate > limits.REPLICATOR_TIME:
        longest = math.floor(limits.REPLICATOR_TIME / fastest_rate * 10) / 10
        raise InputError(f"With these payoffs, time is at most {longest:,.12g}, not {time:,.12g}.")


def _rest_point_table(matrix: PayoffMatrix, found: Iterable[RestPoints], confidence: float) -> pd.DataFrame:
    """A row for each strategy that is present at each point."""
    parts = []
    count = 0
    for points in found:
        columns = {
            "point": count + 1 + np.arange(len(points.faces))[:, None],
            "strategy": np.array(matrix.names, object)[points.faces],
            **spread(points.shares, confidence).columns("share"),
            "stability": points.stability[:, None],
            "isolated": points.isolated[:, None],
            **spread(points.growth, confidence)[:, None].columns("growth", "growth_"),
            "payoff": points.payoff[:, None],
        }
        parts.append({name: np.broadcast_to(each, points.faces.shape) for name, each in columns.items()})
        count += len(points.faces)
    rows = {name: np.concatenate([part[name] for part in parts], axis=None) for name in parts[0]}
    return tidy_table(matrix.columns, {"point": rows.pop("point")}, **rows)


def _mixture(rows: Iterable[Any]) -> str:
    parts = []
    for row in rows:
        amount = "all" if row.low > 1 - 1e-12 else with_interval(row.share, row.low, row.high, ".3g")
        parts.append(f"{amount} {row.strategy}")
    return " + ".join(parts)
