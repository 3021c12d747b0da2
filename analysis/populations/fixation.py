"""Give the exact chance that one mutant takes over a population."""

import math
from functools import partial
from typing import Annotated, Any

import numpy as np
import pandas as pd

from ...core import limits
from ...core.axes import Panel
from ...core.commands import begin, command
from ...core.confidence import clopper_pearson
from ...core.inputs import InputError
from ...core.intervals import ABOVE, ACROSS, AT, BELOW, Interval
from ...core.kinds import Whole
from ...core.options import Option
from ...core.results import Drawing
from ...core.tables import side_by_side
from ...core.wording import joined
from ...tournaments.engine.sums import Sums
from ...tournaments.options import STRATEGY, Matrix, Play, Varied
from ...tournaments.payoffs import all_pairs
from ...tournaments.populations.measured import budgeted, payoff_table
from ...tournaments.populations.updating import Population, PopulationOptions
from ...tournaments.ready.source import source_of
from ...tournaments.results import Outcome
from ...tournaments.sources import Source
from ..contests import NEUTRAL, UNDECIDED
from .birth_death import fixation_from_each_count, log_steps_to_fixation
from .duels import Duels

FAVOURED, OPPOSED = "favoured", "opposed"
_VERDICTS = {ABOVE: FAVOURED, BELOW: OPPOSED, AT: NEUTRAL, ACROSS: UNDECIDED}
_IN_WORDS = {
    FAVOURED: "Selection favours it.",
    OPPOSED: "Selection opposes it.",
    NEUTRAL: "It is neutral.",
    UNDECIDED: "The payoffs are too uncertain to say whether selection favours it.",
}
_LN10 = math.log(10)


class Fixation(Outcome, kind="fixation"):
    """A row for each cell. `details["payoffs"]` holds the payoffs behind it."""

    @property
    def caption(self) -> str:
        return joined(self.population, self.conditions)

    def lines(self) -> list[str]:
        describe = self._over_values if self.axes.promoted().varied else self._at_one_value
        return [
            *(line for panel in self.axes.promoted().panels(self.table) for line in describe(panel)),
            self.caption,
        ]

    def shown(self) -> pd.DataFrame | None:
        if len(self.axes.promoted().varied) != 1:
            return None
        return self.table.loc[:, :"verdict"].drop(
            columns=["mutant", "resident", "log10_probability", "neutral"]
        )

    def reported(self) -> pd.DataFrame:
        """The logarithm stands in for a probability that is too small for a float."""
        idle = ["log10_low", "log10_high", "log10_mean_steps", "neutral", "fixed"]
        idle += ["log10_probability"] if self.table["probability"].all() else []
        return self.table.drop(columns=idle, errors="ignore")

    def drawings(self) -> dict[str, Drawing]:
        from ..figures import fixation as figures

        axes = self.axes.promoted()
        names = (self.facts["subject"], self.table["resident"].iloc[0])
        if axes.varied:
            return {"fixation": partial(figures.over_values, self.table, axes, *names)}
        size = round(1 / self.table["neutral"].iloc[0])
        population = Population(size, self.settings["rule"], self.values_of("selection")[0])
        return {
            "fixation": partial(figures.from_each_count, self.details["payoffs"], axes, population, *names)
        }

    def _over_values(self, panel: Panel) -> list[str]:
        lines = [f"{panel.lead}One {self.facts['subject']} among {panel.rows['resident'].iloc[0]} is:"]
        for verdict, rows in panel.rows.groupby("verdict"):
            lines.append(f"  {verdict}: {self.axes.promoted().region(rows, len(panel.rows))}")
        return lines

    def _at_one_value(self, panel: Panel) -> list[str]:
        [row] = panel.rows.itertuples()
        interval = f" ({self.level} interval {_power(row.log10_low)} to {_power(row.log10_high)})"
        interval = interval if _power(row.log10_low) != _power(row.log10_high) else ""
        relative = _power(row.log10_probability - math.log10(row.neutral))
        lines = [
            f"{panel.lead}One {row.mutant} takes over {row.resident} with probability "
            f"{_power(row.log10_probability)}{interval}, {relative} times 1/N. {_IN_WORDS[row.verdict]}"
        ]
        if row.log10_probability > -math.inf:
            lines.append(f"  When it does, that takes {_power(row.log10_mean_steps)} steps on average.")
        if "runs" in self.settings:
            lines.append(
                f"  It fixed in {row.fixed:,} of {self.settings['runs']:,} simulated runs: "
                f"{row.estimate:.5g} ({self.level} interval {row.estimate_low:.5g} to {row.estimate_high:.5g})."
            )
            if row.unfinished:
                lines.append(
                    f"  {row.unfinished:,} were unfinished after {self.settings['steps']:,} steps. The estimate "
                    "gives each its exact chance from there; the interval lets them end either way."
                )
        return lines


@command(saves=False)
def fixation(
    mutant: Annotated[Any, Option(STRATEGY, "A spec such as al:s=2.7, or a name in the matrix.")] = None,
    resident: Annotated[Any, Option(STRATEGY, "The strategy of all the others.")] = None,
    *,
    matrix: Matrix = None,
    vary: Varied = None,
    runs: Annotated[
        int | None, Option(Whole(1, limits.RUNS), "Also estimate the chance from so many simulated runs.")
    ] = None,
    steps: Annotated[
        int | None,
        Option(
            Whole(1, limits.STEPS),
            "The cap on a simulated run.",
            usual="100 x size squared, from a million to a billion",
        ),
    ] = None,
    population: PopulationOptions,
    play: Play,
) -> Fixation:
    """The exact chance that one mutant takes over `size` - 1 residents, and the mean steps that it needs."""
    source = source_of(
        [each for each in (mutant, resident) if each is not None], matrix, play, vary, population
    )
    assert source.populations
    if source.size != 2:
        raise InputError(f"Name one mutant and one resident; there are {source.size} strategies here.")
    if steps and not runs:
        raise InputError("steps caps simulated runs. Ask for some, as in --runs 10000.")
    steps = runs and (steps or max(each.usual_cap for each in source.populations))
    begin(
        source.axes,
        **dict(zip(("mutant", "resident"), source.saved, strict=False)),
        steps=steps,
        **budgeted(source),
    )

    question = Sums()
    cell = np.arange(len(source.cells))
    # N times a small difference decides, so the differences are measured as finely as is cheap.
    question.is_delicate = True
    duels = Duels(source, question, cell, np.ones_like(cell), np.zeros_like(cell), tolerance=2, wish=0.05)
    question.payoff(source.each_cell, 0, [0, 1])
    measured = source.measure(question, together=2)
    payoffs = measured.payoffs(*all_pairs(source))
    relative = duels.log_relative_fixation(measured)
    chance = relative.mapped(lambda logs: logs - np.log(duels.sizes))
    table = _exact(source, payoffs.value, chance, duels.side(relative))
    if runs and steps:
        table = side_by_side(table, _simulated(source, payoffs.value, chance.mapped(np.exp), runs, steps))
    return Fixation(table, {"payoffs": payoff_table(source, payoffs)}, source.facts)


def _exact(source: Source, payoffs: np.ndarray, log_chance: Interval, side: np.ndarray) -> pd.DataFrame:
    assert source.populations
    log_steps = np.array(list(map(log_steps_to_fixation, payoffs, source.populations, strict=True)))
    with np.errstate(over="ignore"):
        return source.table(
            {},
            mutant=source.types[:, 0],
            resident=source.types[:, 1],
            probability=np.exp(log_chance.value),
            log10_probability=log_chance.value / _LN10,
            low=np.exp(log_chance.low),
            high=np.exp(log_chance.high),
            neutral=[1 / each.size for each in source.populations],
            verdict=[_VERDICTS[each] for each in side],
            log10_low=log_chance.low / _LN10,
            log10_high=log_chance.high / _LN10,
            mean_steps=np.exp(log_steps),
            log10_mean_steps=log_steps / _LN10,
        )


def _simulated(source: Source, payoffs: np.ndarray, exact: Interval, runs: int, steps: int) -> pd.DataFrame:
    from .mutant_runs import mutants_at_the_end

    rows = []
    for cell, population in enumerate(source.populations or []):
        ends = mutants_at_the_end(payoffs[cell], population, runs, steps, source.seed)
        fixed = ends[-1]
        unfinished = ends[1:-1].sum()
        low, high = clopper_pearson(fixed, unfinished, runs, source.confidence)
        rows.append(
            {
                "estimate": (ends * fixation_from_each_count(payoffs[cell], population)).sum() / runs,
                # The runs are played on the estimated payoffs, whose own uncertainty comes on top.
                "estimate_low": max(float(low) - (exact.value[cell] - exact.low[cell]), 0.0),
                "estimate_high": min(float(high) + (exact.high[cell] - exact.value[cell]), 1.0),
                "fixed": fixed,
                "unfinished": unfinished,
            }
        )
    return pd.DataFrame(rows)


def _power(log10: float) -> str:
    """Ten to this power, even where no float could hold it."""
    if log10 == -math.inf or abs(log10) < 300:
        return f"{10**log10:,.0f}" if 4 <= log10 < 12 else f"{10**log10:.5g}"
    return f"10^{log10:.2f}"
