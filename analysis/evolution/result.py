"""The result of `evolve` with spaces, and its words."""

from functools import partial

import pandas as pd

from ...core.inputs import written
from ...core.results import Drawing
from ...core.wording import counted, joined, sentence, some_of, span, with_interval
from ...tournaments.results import Outcome
from .classics import MAX_CLASSIC_DISTANCE, NO_CLASSIC
from .mixing import APART, MET, UNTESTED
from .model import RARE

_RESIDENTS_NAMED = 3
_SHOWN_SHARE = 0.01


class SpaceEvolution(Outcome, kind="space-evolution"):
    """A row for each space: its `share` of the long run, and its players' `cooperation` and `payoff` meanwhile.

    The long run is the second half of each run, and time is counted in mutants. `details` says more:

    - `population`: the cooperation and payoff of all, and by `mixing`, whether runs from different starts have met;
    - `parameters`: each one's mean, and where it is for the middle 80% of its space's time;
    - `distribution`: the share of the long run in each stretch of each range;
    - `classics`: the share of the long run's records at which the resident is memory-one and `nearest` to each;
    - `residents`: the longest-lived, each with the classic that it is nearest to, or `none` if all are far;
    - `course` and `shares`: cooperation, payoff and each space's share over time, as means over the runs;
    - `history`: each run over time, with the resident's parameters, such as `s_now`;
    - `runs`: each run's start, long run and `last` resident.
    """

    @property
    def caption(self) -> str:
        settings = self.settings
        drawn = f"drawn {'uniformly' if settings['draw'] == 'uniform' else 'by the arcsine law'}"
        if "step" in settings:
            stepped = f"at most {written(settings['step'])} from their parents"
            if settings["step"] < 1 and self.facts.get("has_whole_numbers"):
                stepped += " (1 in a whole number)"
            drawn = f"{stepped}, or if from another space {drawn}" if len(settings["space"]) > 1 else stepped
        if settings["process"] == RARE:
            process = f"One mutant at a time; {self.population}"
        else:
            process = (
                f"Replicator, with a chance of {written(settings['mutation'])} of a mutant in a generation."
            )
        return joined(
            process,
            f"{counted(settings['runs'], 'run')} of {counted(settings['mutants'], 'mutant')}, {drawn}.",
            self.conditions,
            f"Intervals are {self.level}, from the runs.",
            "Not all runs have met, so the numbers depend on their starts and length."
            if self._are_apart.any()
            else "",
        )

    @property
    def _are_apart(self) -> pd.Series:
        return self.details["population"]["mixing"] == APART

    def lines(self) -> list[str]:
        lines = self._along_axes() if self.axes.promoted().varied else self._cell_by_cell()
        totals = self.details["population"][["mutants", "takeovers"]].sum()
        effort = (
            f"In all, {counted(totals['mutants'], 'mutant')} and {counted(totals['takeovers'], 'takeover')}."
        )
        return [*lines, f"{effort} Shares and rates are of the second half of each run.", self.caption]

    def _cell_by_cell(self) -> list[str]:
        lines = []
        by_title = {name: dict(self.panels(name)) for name in self.tables}
        for title, population in by_title["population"].items():
            rows = {name: panels.get(title, self.tables[name].iloc[:0]) for name, panels in by_title.items()}
            whole = population.iloc[0]
            lines.append(
                f"{title}: the population cooperates in {_estimate(whole, 'cooperation', '.1%')} of its moves, "
                f"and earns {_estimate(whole, 'payoff', '.3f')}."
            )
            lines.append(f"  {_mixing(whole)}")
            for _, space in rows["table"].sort_values("share", ascending=False, kind="stable").iterrows():
                own = rows["parameters"][rows["parameters"]["space"] == space["space"]]
                lines.append(f"  {_holding(space, own, is_alone=len(rows['table']) == 1)}")
            lines += _nearest(rows["classics"]) if rows["parameters"].size else []
            lines.append("  The longest-lived residents:")
            lines += [f"    {_stay(row)}" for _, row in rows["residents"].head(_RESIDENTS_NAMED).iterrows()]
        return lines

    def _along_axes(self) -> list[str]:
        axes = self.axes.promoted()
        lines = []
        for (title, cells), (_, spaces) in zip(
            axes.panels(self.details["population"]), axes.panels(self.table), strict=True
        ):
            ends = []
            for place in cells["cooperation"].idxmin(), cells["cooperation"].idxmax():
                where = ", ".join(axis.words(axis.of(cells)[place]) for axis in axes.varied)
                ends.append(f"{_estimate(cells.loc[place], 'cooperation', '.1%')} at {where}")
            found = f"at the values tried, cooperation is from {ends[0]} to {ends[1]}"
            lines.append(f"{title}: {found}." if title else sentence([found]))
            if spaces["space"].nunique() > 1:
                lines += [
                    f"  {name} is shown to hold most of the time at {axes.region(rows, len(cells))}."
                    for name, rows in spaces[spaces["low"] > 0.5].groupby("space", sort=False)
                ]
            apart = cells[cells["mixing"] == APART]
            if len(apart):
                lines.append(
                    f"  The runs have not yet met at {axes.region(apart, len(cells))}. Give more mutants."
                )
            else:
                untested = cells[cells["mixing"] == UNTESTED]
                lines.append(f"  {_mixing((untested if len(untested) else cells).iloc[0])}")
        return lines

    def shown(self) -> pd.DataFrame | None:
        if len(self.axes.promoted().varied) == 2:
            return None
        return self.reported().drop(columns=["payoff_low", "payoff_high"])

    def reported(self) -> pd.DataFrame:
        return self.table.drop(columns="game", errors="ignore")

    def drawings(self) -> dict[str, Drawing]:
        from ..figures import spaces as figures

        tables = self.details
        axes = self.axes.promoted()
        drawings: dict[str, Drawing] = {}
        if len(axes.varied) == 1:
            drawings["cooperation"] = partial(figures.along_an_axis, tables["population"], self.table, axes)
        elif axes.varied:
            drawings["cooperation"] = partial(figures.on_a_plane, tables["population"], axes)
        drawings["history"] = partial(
            figures.history, tables["history"], tables["course"], tables["distribution"], axes
        )
        drawings["distribution"] = partial(figures.distribution, self.table, tables["distribution"], axes)
        return drawings


def _estimate(row: pd.Series, name: str, digits: str) -> str:
    prefix = f"{name}_" if f"{name}_low" in row else ""
    return with_interval(row[name], row[f"{prefix}low"], row[f"{prefix}high"], digits)


def _mixing(whole: pd.Series) -> str:
    runs = "Runs from different starts" if whole["starts"] > 1 else "The runs"
    if whole["mixing"] == APART:
        return (
            f"{runs} have not yet met (R-hat {whole['disagreement']:.2f}), so these numbers depend on where they "
            "began and how long they were. Give more mutants."
        )
    if whole["mixing"] == MET:
        return f"{runs} have met."
    if pd.isna(whole["disagreement"]):
        return "There are too few records to say whether the runs have met."
    return "All runs had one start, so it is not known whether another would lead elsewhere."


def _holding(space: pd.Series, parameters: pd.DataFrame, is_alone: bool) -> str:
    if not space["share"]:
        bound = f"; its share is at most {space['high']:.1%}" if space["high"] else ""
        return f"{space['space']} held none of the second halves{bound}."
    places = [
        f"{row.parameter} {span(row.mostly_from, row.mostly_to, '{:.3g}'.format)}"
        for row in parameters.itertuples()
    ]
    where = f"It stays mostly at {some_of(places, separator=', ')}." if places else ""
    share = "all" if is_alone else _estimate(space, "share", ".1%")
    return joined(f"{space['space']} holds {share} of the time.", where)


def _nearest(classics: pd.DataFrame) -> list[str]:
    common = classics[classics["share"] >= _SHOWN_SHARE]
    names = common["nearest"].replace(NO_CLASSIC, "near none")
    shares = [f"{name} {share:.0%}" for name, share in zip(names, common["share"], strict=True)]
    return (
        [f"  Time with a memory-one resident, by its nearest classic: {', '.join(shares)}."] if shares else []
    )


def _stay(row: pd.Series) -> str:
    until = ", to the end of its run" if row["outlasted_run"] else ""
    proximity = (
        "near no classic" if row["distance"] > MAX_CLASSIC_DISTANCE else f"nearest to {row['nearest']}"
    )
    return (
        f"{row['strategy']}, {proximity}: {counted(row['lifetime'], 'mutant')}{until}, "
        f"cooperation {row['cooperation']:.0%}"
    )
