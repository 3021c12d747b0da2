"""Let strategies mutate, and see where the population goes."""

import math
import re
from functools import partial
from typing import Annotated, Any

import numpy as np
import pandas as pd

from ...core import limits
from ...core.axes import PARAMETER, Axis
from ...core.commands import begin, command
from ...core.inputs import InputError, distinct, listed, number, quoted, tidy, within_limit, written
from ...core.options import Option
from ...core.ranges import numbers_in
from ...core.results import Drawing
from ...core.tables import concatenated
from ...core.varying import Request, Vary
from ...core.wording import counted, joined, percent, with_interval
from ...strategies.families import Strategy
from ...strategies.games import Game
from ...strategies.spaces import Space
from ...strategies.specs import parse_strategies, parse_strategy, saved
from ...tournaments.options import STRATEGY, Play
from ...tournaments.populations.matrices import plausible_count
from ...tournaments.populations.measured import budgeted, measure_matrices
from ...tournaments.populations.updating import PopulationOptions
from ...tournaments.quantities import axes_asked, usual_sweep
from ...tournaments.results import Outcome
from ...tournaments.sources import Played
from ..evolution.options import GridOptions, RunOptions, SpaceOptions, refuse
from ..evolution.result import SpaceEvolution
from .grids import FROM_START, LIMIT, RUNS, nearest_place
from .takeover_chain import check_size

_USUAL_VALUES = 31
_GENERATIONS = 10_000
_SHOWN_SHARE = 0.01


class Evolution(Outcome, kind="evolution"):
    """The table has a row for each value and each other strategy: its `share` of the long run under rare
    mutation, and its `simulated` share in the second half of the runs. `details` says more:

    - `history`: each one's share at each recorded step, as a mean over the runs;
    - `course`: the parameter's `mean` and the rate of `cooperation` at those steps;
    - `grids`: the same two, and the `mode`, by `method`: in the runs, in the long run of rare mutation, and after
      as many rare mutants from the start as a run has. The last two are repeated on each coarser grid (`stride`
      2 and 3), which `agrees` if its mean is within one of its steps of the whole grid's;
    - `payoffs`: the matrix.
    """

    @property
    def parameter(self) -> Axis:
        return Axis(
            self.facts["column"],
            self.table[self.facts["column"]].dropna().unique(),
            quantity=self.facts["parameter"],
        )

    @property
    def mutants(self) -> int:
        """How many a run has, on average."""
        return round(self.settings["steps"] * self.settings["mutation"])

    @property
    def caption(self) -> str:
        settings = self.settings
        return joined(
            self.population,
            f"{counted(settings['runs'], 'run')} of {settings['steps']:,} steps from "
            f"{self.parameter.words(settings['start'])}, mutation {written(settings['mutation'])}.",
            self.conditions,
            f"Intervals are {self.level}, and include the uncertainty of the payoffs.",
        )

    def lines(self) -> list[str]:
        lines = []
        shares = dict(self.panels())
        headings = {
            RUNS: "Second half of the runs",
            FROM_START: f"After {self.mutants:,} mutants, one at a time",
            LIMIT: "Long run of rare mutation",
        }
        for title, rows in self.panels("grids"):
            lines.append(title)
            own = shares[title].dropna(subset=self.parameter.name)
            for method, heading in headings.items():
                found = rows[rows["method"] == method]
                finest = found.iloc[0]
                coarser = found.iloc[1:]
                lines.append(f"  {heading}: {self._state(finest)}")
                if len(coarser.dropna(subset="mean")):
                    verdicts = coarser["grid"].value_counts()
                    lines.append(
                        f"    On coarser grids the mean is {coarser['mean'].min():.4g} to {coarser['mean'].max():.4g} "
                        f"({'; '.join(f'{verdict}: {count}' for verdict, count in verdicts.items())})."
                    )
            if "among" in self.settings:
                lines.append(
                    f"  All values together hold {own['simulated'].sum():.3g} of the population in the runs, and "
                    f"{own['share'].sum():.3g} in the long run of rare mutation."
                )
        shown = (
            "In the table, share is of that long run and simulated is of the runs; "
            f"rows below {percent(_SHOWN_SHARE)} are left out."
        )
        return [*lines, shown, self.caption]

    def _state(self, row: pd.Series) -> str:
        rate = with_interval(row["cooperation"], row["cooperation_low"], row["cooperation_high"], ".3f")
        if pd.isna(row["mean"]):
            return f"no player has the parameter; cooperation {rate}."
        axis = self.parameter
        mean = with_interval(row["mean"], row["low"], row["high"], ".4g")
        edge = ", the end of the grid" if row["mode"] in (axis.values[0], axis.values[-1]) else ""
        return f"mean {axis.quantity} {mean}, most often {written(row['mode'])}{edge}; cooperation {rate}."

    def shown(self) -> pd.DataFrame:
        common = self.table[["share", "simulated"]].max(axis=1) >= _SHOWN_SHARE
        return self.table[common].drop(columns=self.parameter.name)

    def drawings(self) -> dict[str, Drawing]:
        from ..figures.evolve import grid_check, history_and_long_run

        tables = self.details
        shared = self.axes, self.parameter
        return {
            "evolution": partial(
                history_and_long_run,
                self.table,
                tables["history"],
                tables["course"],
                *shared,
                self.facts["subject"],
            ),
            "grids": partial(grid_check, tables["grids"], *shared, self.mutants),
        }


@command()
def evolve(
    strategy: Annotated[
        Any, Option(STRATEGY, "The strategy whose parameter mutates on a grid.", usual="al")
    ] = None,
    *,
    vary: Annotated[
        list[Request] | None,
        Option(
            Vary(),
            "On a grid, the parameter and the values that it can take. With spaces, one or two quantities to "
            "repeat the study for, as in b=1.5:5:0.5 size=10,100.",
            usual="on a grid of al or dl, s=0.5:3.5:0.1",
        ),
    ] = None,
    spaces: SpaceOptions,
    grid: GridOptions,
    runs: RunOptions,
    players: PopulationOptions,
    play: Play,
) -> Evolution | SpaceEvolution:
    """Where a population goes when its strategy can mutate.

    With `space`, mutants are drawn from continuous spaces of strategies, and the result says who holds the
    population, how much it cooperates, and whether the runs were long enough.

    Without, one parameter mutates among the values of `vary`, by at most `reach` of them. With other strategies
    `among` the population, half of all mutations change the kind of strategy instead. The long run is simulated,
    and also solved for rare mutation, on the whole grid and on each coarser one of every second or third value.
    """
    if spaces.space is None:
        refuse(spaces.given, "needs spaces to draw mutants from, as in --space al:s=0.5..3.5.")
        return _on_a_grid(_subject(strategy), vary, grid, runs, players, play)
    from ..evolution.study import evolve_in_spaces

    if strategy is not None:
        raise InputError(
            f"Give either a strategy for a grid or spaces, not both. Put {quoted(strategy)} after --space, "
            "or if it is a further start, after another --start."
        )
    refuse(
        grid.given, "belongs to a grid. With spaces, use --space for all strategies, --step and --mutants."
    )
    return evolve_in_spaces(spaces, runs, vary, players, play)


def _subject(strategy: Any) -> Strategy:
    if isinstance(strategy, Space) or re.search(r"=[-\d.]*\.\.", str(strategy)):
        raise InputError(f"{quoted(strategy)} has a range, and so is a space. Put it after --space.")
    return parse_strategy("al" if strategy is None else strategy)


def _on_a_grid(
    subject: Strategy,
    vary: list[Request] | None,
    options: GridOptions,
    runs: RunOptions,
    players: PopulationOptions,
    play: Play,
) -> Evolution:
    from ...tournaments.populations.running import Process
    from .drift import TAKEN_COLUMNS, Grid, drift_tables

    population = players.population()
    axes = axes_asked(vary or _usual_grid(subject, play.game), subject, None)
    if len(axes) != 1 or axes[0].owner != PARAMETER or len(axes[0].values) < 2:
        raise InputError(
            "Give a parameter, just one, and the values that it can take, as in --vary s=1.5:3.5:0.1."
        )
    [axis] = axes
    others = [] if options.among is None else distinct(parse_strategies(options.among), "among")
    kinds = len(axis.values) + len(others)
    within_limit(kinds, limits.STRATEGIES, "strategies", "Use a larger step")
    source = Played([*(subject.changed({axis.quantity: value}) for value in axis.values), *others], play)
    check_size(kinds, 1 + plausible_count(source.confidence) if source.may_be_uncertain else 1)
    column = f"{axis.name}_value" if axis.name in TAKEN_COLUMNS else axis.name
    grid = Grid(column, np.array(axis.values), len(others), options.reach)
    first = _first_place(runs.start, subject.parameters.get(axis.quantity), list(axis.values))
    process = Process(
        population,
        counts=[population.size if kind == first else 0 for kind in range(kinds)],
        mutation=runs.mutation,
        mutants=grid.mutants(),
        until="steps",
        steps=options.steps or _GENERATIONS * population.size,
        runs=runs.runs,
        seed=source.seed,
    )
    process.check_size(runs.records)
    rows = (min(runs.records, process.steps) + 1) * kinds * len(source.cells)
    within_limit(rows, limits.TABLE_ROWS, "rows", "Ask for fewer records")
    begin(
        source.axes,
        strategy=saved(subject),
        vary=axis.typed,
        among=[saved(each) for each in others] or None,
        start=axis.values[first],
        steps=process.steps,
        **budgeted(source),
    )

    matrices, payoffs = measure_matrices(source)
    parts = []
    for matrix in matrices:
        population.check_fitness(matrix.payoffs.value)
        parts.append(drift_tables(matrix, grid, process, runs.records, source.coverage))
    tables = concatenated(parts)
    facts = {"subject": subject.label_without([axis.quantity]), "parameter": axis.quantity, "column": column}
    return Evolution(tables.pop("table"), tables | {"payoffs": payoffs}, source.facts | facts)


def _usual_grid(subject: Strategy, game: Game) -> list[Request]:
    """The strategy's usual sweep, thinned, as the work grows with the square of its values."""
    requests = []
    for name, typed in usual_sweep(subject, game) or []:
        values = numbers_in(typed, name)
        values = values[:: math.ceil(len(values) / _USUAL_VALUES)]
        requests.append(
            Request(name, ":".join(map(written, [values[0], values[-1], tidy(values[1] - values[0])])))
        )
    return requests


def _first_place(start: Any, own: Any, values: list[float]) -> int:
    if start is None:
        return nearest_place(values, own) if isinstance(own, int | float) else len(values) // 2
    if len(listed(start)) != 1:
        raise InputError("On a grid, start takes one value.")
    [start] = listed(start)
    if (value := tidy(number(start, "start"))) not in values:
        nearest = values[nearest_place(values, value)]
        raise InputError(
            f"start must be one of the values of vary, and {start} is not. Try {written(nearest)}."
        )
    return values.index(value)
