"""Simulate a finite population, well mixed or on a graph."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

import numpy as np
import pandas as pd

from ..core import limits
from ..core.commands import begin, command
from ..core.inputs import InputError, within_limit, written
from ..core.kinds import Choice, Flag, Free, Number, Several, Whole
from ..core.options import Option
from ..core.results import Drawing
from ..core.tables import concatenated
from ..core.wording import counted, joined, sentence
from .graphs.graph import Graph, notes_in
from .graphs.specs import parse_graph
from .options import SPECS, STRATEGIES, Matrix, Play
from .populations.measured import budgeted, measure_matrices
from .populations.starting import starting_point
from .populations.updating import SIZE, SIZES, STOPPING_RULES, Population, PopulationOptions
from .ready.source import source_of
from .results import Outcome
from .sources import Played, Source

_USUAL_ROWS = 200_000
_USUAL_RECORDS = 1000
_GENERATIONS = 1000  # in a run that nothing else ends
_RUNS_DRAWN = 10


class Moran(Outcome, kind="moran"):
    """The table holds each run's counts over time. `details` says more:

    - `outcomes`: for each strategy, the runs in which it `fixed` with an interval for that chance, and its mean
      `share` at the end, or in the second half of runs that have a fixed length;
    - `runs`: each run's length, whether it `finished`, and its `winner`;
    - `nodes`: on a graph of up to 100,000, each node's strategy at the start and the end of the first run;
    - `networks`: `notes` on what was left out of the graph, if anything was;
    - `payoffs`: the matrix, unless the matches were fresh.
    """

    @property
    def caption(self) -> str:
        settings = self.settings
        parts = [
            f"on {settings['graph']}" if "graph" in settings else "well mixed",
            settings.get("update", ""),
            f"mutation {written(settings['mutation'])}" if settings["mutation"] else "no mutation",
            "fresh matches in every step" if settings["fresh"] else "",
        ]
        return joined(self.population, sentence(parts), self.conditions)

    @property
    def waits_for_fixation(self) -> bool:
        return self.settings["until"] == "fixation"

    def lines(self) -> list[str]:
        of = "the chance to fix" if self.waits_for_fixation else "the share"
        return [
            *(f"{panel.lead}{self._how_runs_ended(panel.rows)}" for panel in self.panels("runs")),
            *notes_in(self.details.get("networks")),
            f"Intervals are for {of}, at {self.level}.",
            self.caption,
        ]

    def shown(self) -> pd.DataFrame:
        idle = (
            ["share", "share_low", "share_high"]
            if self.waits_for_fixation
            else ["fixed", "unfinished", "low", "high"]
        )
        return self.details["outcomes"].drop(columns=idle)

    def reported(self) -> pd.DataFrame:
        """`low` and `high` belong to the share of runs in which it fixed."""
        table = self.shown()
        if self.waits_for_fixation:
            table.insert(list(table).index("low"), "share_of_runs", table["fixed"] / self.settings["runs"])
        return table

    def drawings(self) -> dict[str, Drawing]:
        from .figures.moran import trajectory_lines
        from .figures.shares import share_bars

        settings = self.settings
        outcomes = self.details["outcomes"]
        runs = counted(settings["runs"], "run")
        if self.waits_for_fixation:
            outcomes = outcomes.assign(share=outcomes["fixed"] / settings["runs"])
            title = "Who fixed"
            label = f"share of {runs}"
        else:
            outcomes = outcomes.assign(low=outcomes["share_low"], high=outcomes["share_high"])
            when = "in the second half" if settings["until"] == "steps" else "at the end"
            title = f"Mean share {when} of {runs}"
            label = "share of the population"
        drawn = min(settings["runs"], 1 if settings["until"] == "steps" else _RUNS_DRAWN)
        return {
            "trajectories": partial(trajectory_lines, self.table, self.axes, drawn, sum(settings["counts"])),
            "outcomes": partial(
                share_bars, outcomes, self.axes, title, label, f"Lines are {self.level} intervals."
            ),
        }

    def _how_runs_ended(self, runs: pd.DataFrame) -> str:
        settings = self.settings
        ended = runs[runs["finished"]]
        if settings["until"] == "steps":
            return f"{counted(len(runs), 'run')} of {settings['steps']:,} steps; shares are means over the second half."
        took = f", after {ended['steps'].mean():,.0f} steps on average" if len(ended) else ""
        line = f"{counted(len(runs), 'run')}, of which {len(ended):,} reached {settings['until']}{took}."
        if unfinished := len(runs) - len(ended):
            line += (
                f" {unfinished:,} were unfinished after {settings['steps']:,} steps, and may end either way."
            )
        return line


@dataclass(frozen=True, kw_only=True)
class _Players(PopulationOptions):
    size: Annotated[
        int | None, Option(SIZES, "Players.", usual=f"as counts or graph say, or else {SIZE}")
    ] = None


@command()
def moran(
    strategies: Annotated[Any, Option(STRATEGIES, f"{SPECS} With a matrix, names in it.")] = None,
    *,
    matrix: Matrix = None,
    counts: Annotated[
        tuple[int, ...] | None,
        Option(
            Several(Whole(0, limits.POPULATION), repeats=True),
            "The players of each strategy at the start.",
            usual="equal parts",
        ),
    ] = None,
    mutation: Annotated[
        float, Option(Number(0, 1), "The chance that an offspring takes one of the other strategies.")
    ] = 0,
    until: Annotated[
        str | None,
        Option(Choice(STOPPING_RULES), "What ends a run.", usual="steps with mutation, else fixation"),
    ] = None,
    steps: Annotated[
        int | None,
        Option(
            Whole(1, limits.STEPS),
            "The length of a run, or the cap on one that waits for an event.",
            usual="1000 x size, or a cap that is all but never reached",
        ),
    ] = None,
    runs: Annotated[int, Option(Whole(1, limits.RUNS), "Independent runs.")] = 100,
    records: Annotated[
        int | None,
        Option(
            Whole(1, limits.TABLE_ROWS),
            "The most steps of each run that the table keeps.",
            usual="up to 1000",
        ),
    ] = None,
    graph: Annotated[
        Any,
        Option(
            Free(Any, "GRAPH"),
            "A graph such as cycle:20, lattice:10x10 or star:10, a file, or in Python a networkx graph.",
        ),
    ] = None,
    update: Annotated[
        str | None,
        Option(
            Choice(["birth-death", "death-birth"]), "The order of a step on a graph.", usual="birth-death"
        ),
    ] = None,
    place: Annotated[
        Any,
        Option(
            Free(Any, "NODE", is_several=True),
            "Nodes that start with the last strategy. All others are dealt at random.",
        ),
    ] = None,
    fresh: Annotated[
        bool, Option(Flag(), "Play new matches in every step, in place of mean payoffs.")
    ] = False,
    players: _Players,
    play: Play,
) -> Moran:
    """Runs of a Moran process, or of imitation, in a population that starts with `counts` of the strategies."""
    from .populations.running import Process

    source = source_of(strategies, matrix, play)
    start = starting_point(source.size, counts, players.size, graph, place, source.seed)
    population = players.population(size=sum(start.counts))
    update = _update(update, start.graph, population)
    until = until or ("steps" if mutation else "fixation")
    process = Process(
        population,
        start.counts,
        mutation,
        mutants=1 - np.eye(source.size),
        until=until,
        steps=steps or _usual_steps(until, population, start.graph),
        runs=runs,
        seed=source.seed,
        graph=start.graph,
        death_first=update == "death-birth",
        placed=start.placed,
    )
    series = runs * source.size * len(source.cells)
    records = records or min(max(_USUAL_ROWS // series, 1), _USUAL_RECORDS)
    process.check_size(records)
    within_limit(
        series * (min(records, process.steps) + 1), limits.TABLE_ROWS, "rows", "Ask for fewer runs or records"
    )
    if fresh:
        _check_fresh(source, process)
    begin(
        source.axes,
        strategies=source.saved,
        counts=start.counts,
        size=None,
        until=until,
        steps=process.steps,
        records=records,
        graph=start.graph and start.graph.spec,
        update=update,
        place=start.placed_names or None,
        **(source.settings if fresh else budgeted(source)),
    )
    tables = _with_fresh_matches(source, process, records) if fresh else _with_means(source, process, records)
    if start.graph and start.graph.notes:
        tables["networks"] = pd.DataFrame([{"topology": start.graph.spec, "notes": start.graph.notes}])
    return Moran(tables.pop("table"), tables, source.facts)


def _update(update: str | None, graph: Graph | None, population: Population) -> str | None:
    if update and population.imitates:
        raise InputError(f"Under the rule {population.rule} players imitate, so update has no say. Drop one.")
    if update == "death-birth" and not graph:
        raise InputError("death-birth needs a graph. For a well-mixed population use --graph complete.")
    return (update or "birth-death") if graph and not population.imitates else None


def _usual_steps(until: str, population: Population, graph: Graph | None) -> int:
    if until == "steps":
        return _GENERATIONS * population.size
    # Drift along a cycle takes of the order of N^3 steps.
    return min(max(10 * graph.size**3, 10**6), 10**9) if graph else population.usual_cap


def _with_means(source: Source, process: Any, records: int) -> dict[str, pd.DataFrame]:
    from .populations.run_tables import tables_of
    from .populations.running import PLAUSIBLE_MATRICES

    matrices, payoffs = measure_matrices(source)
    parts = []
    for matrix in matrices:
        process.population.check_fitness(matrix.payoffs.value)
        repeats = (
            process.run(each, records) for each in matrix.with_plausible(PLAUSIBLE_MATRICES, process.seed)
        )
        parts.append(tables_of(matrix.columns, matrix.names, process, repeats, source.coverage))
    return concatenated(parts) | {"payoffs": payoffs}


def _check_fresh(source: Source, process: Any) -> None:
    if not isinstance(source, Played):
        raise InputError("Fresh matches need strategies that can play. Name them in place of the matrix.")
    if any(each.turns == np.inf for each in source.conditions):
        raise InputError("Fresh matches need a fixed length. Give a number of turns.")
    size = process.population.size
    matches = len(process.graph.neighbours) // 2 if process.graph else size * (size - 1) // 2
    within_limit(matches, limits.FRESH_MATCHES, "matches in a step", "Use fewer players")
    within_limit(process.runs * size, limits.TABLE_ROWS, "players in all runs", "Ask for fewer runs")
    process.population.check_fitness(source.play.game)


def _with_fresh_matches(source: Any, process: Any, records: int) -> dict[str, pd.DataFrame]:
    from .engine.compilation import compile_field
    from .engine.workload import announce_fallbacks
    from .populations.fresh_matches import Fresh
    from .populations.run_tables import tables_of

    graph = process.graph or parse_graph("complete", size=process.population.size)
    compile_field(source.field, np.arange(len(source.conditions)), source.field.entrant)
    parts = []
    for cell, columns in enumerate(source.columns_by_cell()):
        conditions = source.conditions[cell]
        fresh = Fresh(
            source.field.entrants_in(cell),
            source.same[cell],
            conditions,
            graph,
            not process.graph,
            source.play.method,
        )
        announce_fallbacks(fresh.entrants)
        runs = process.run(np.array(conditions.game, float), records, fresh)
        parts.append(tables_of(columns, list(source.types[cell]), process, iter([runs]), source.coverage))
    return concatenated(parts)
