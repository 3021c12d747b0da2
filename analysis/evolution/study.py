"""`evolve` with spaces: from its options to a model for each cell, and from their runs to a result."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ...core import limits
from ...core.axes import PARAMETER
from ...core.commands import begin
from ...core.inputs import InputError, listed, number, quoted, whole, within_limit
from ...core.tables import concatenated
from ...core.varying import Request
from ...strategies.families import Strategy
from ...strategies.games import Game
from ...strategies.spaces import Space, only, parse_spaces, told_apart
from ...strategies.specs import parse_strategies, saved
from ...tournaments.engine.python_matches import check_repeatable
from ...tournaments.engine.workload import announce_fallbacks
from ...tournaments.options import Play
from ...tournaments.populations.updating import PopulationOptions
from ...tournaments.sources import Played
from .costs import usual_mutants
from .meetings import Meetings
from .model import ARCSINE, RARE, REPLICATOR, UNIFORM, Member, Model
from .options import RunOptions, SpaceOptions, refuse
from .reports import tables_of
from .result import SpaceEvolution
from .runs import carry_out, numbers_in_a_run
from .tally import edges_of


def evolve_in_spaces(
    asked: SpaceOptions,
    runs: RunOptions,
    vary: Sequence[Request] | None,
    players: PopulationOptions,
    play: Play,
) -> SpaceEvolution:
    spaces = parse_spaces(asked.space)
    process = asked.process or RARE
    draw = asked.draw or (UNIFORM if process == RARE else ARCSINE)
    if process == RARE:
        refuse(
            runs.given & {"mutation"}, "has no part in the process rare, where mutants come one at a time."
        )
    else:
        refuse(players.given, "belongs to a finite population, and the replicator's is infinite.")
        play = _as_nowak_and_sigmund(play, spaces, vary)
    source = Played([spaces[0].base], play, vary, players if process == RARE else None, limits.SPACE_CELLS)
    starts = _starts_given(runs, spaces)
    models = _models(source, spaces, starts, draw, asked.step, runs.mutation)
    for model in models:
        _check(model)
    mutants = asked.mutants or usual_mutants(models)
    _check_size(models, runs, mutants)
    begin(
        source.axes,
        **_settings(source),
        space=[space.saved for space in spaces],
        process=process,
        mutants=mutants,
        draw=draw,
        start=list(map(saved, starts)) or None,
    )

    edges = edges_of(mutants, runs.records)
    finished = carry_out(models, runs.runs, edges)
    cells = zip(models, finished, source.columns_by_cell(), strict=True)
    tables = concatenated([tables_of(*cell, edges, source.coverage) for cell in cells])
    readings = {
        space.base.parameters["errors"] for space in models[0].spaces if space.base.family.has_readings
    }
    has_whole_numbers = any(each.is_whole for space in spaces for each in space.ranges)
    facts = {"readings": sorted(readings), "has_whole_numbers": has_whole_numbers}
    return SpaceEvolution(tables.pop("table"), tables, facts)


def _as_nowak_and_sigmund(play: Play, spaces: Sequence[Space], vary: Sequence[Request] | None) -> Play:
    """Memory-one strategies play for the long run, unless a length is asked for."""
    named = play.given | {request.name.lower().replace("-", "_") for request in vary or []}
    if named & {"turns", "prob_end"} or play.precision.samples_all_pairs:
        return play
    return replace(play, turns=(math.inf,)) if all(each.is_memory_one(play.game) for each in spaces) else play


def _settings(source: Played) -> dict[str, Any]:
    """None leaves out an option that has no part in the study."""
    settings = source.settings | {"reach": None}
    if source.populations:
        settings["mutation"] = None
        if "tolerance" not in source.play.given:
            settings["tolerance"] = None
    else:
        settings |= dict.fromkeys(["size", "rule", "selection"])
    if source.play.turns == (math.inf,):
        settings["turns"] = [math.inf]
    return settings


def _starts_given(runs: RunOptions, spaces: Sequence[Space]) -> list[Strategy]:
    """A number stands for that value of the only range."""
    starts = []
    for item in [] if runs.start is None else listed(runs.start):
        try:
            value = number(item, "start")
        except InputError:
            starts += parse_strategies(item)
            continue
        if len(spaces) > 1 or len(spaces[0].ranges) != 1:
            raise InputError(f"With these spaces, start is a strategy such as alld, not {quoted(item)}.")
        [range_] = spaces[0].ranges
        read: Any = whole if range_.is_whole else number
        starts.append(spaces[0].at([read(value, "start", range_.low, range_.high)]))
    if len(starts) > runs.runs:
        raise InputError(f"There are {len(starts)} starts, and so there must be at least as many runs.")
    return list(dict.fromkeys(starts))


def _models(
    source: Played,
    spaces: list[Space],
    starts: list[Strategy],
    draw: str,
    step: float | None,
    mutation: float,
) -> list[Model]:
    varied = [axis for axis in source.axes if axis.owner == PARAMETER]
    for axis in varied:
        if axis.quantity in (each.parameter for each in spaces[0].ranges):
            raise InputError(f"{axis.quantity} both has a range and is varied. Leave out one of the two.")
    if step and not any(space.ranges for space in spaces):
        raise InputError(
            "step moves parameters within their ranges, and none has one. Write one as s=0.5..3.5."
        )
    games = {conditions.game for conditions in source.conditions}
    outside = [start for start in starts if not all(_member(start, spaces, game) for game in games)]
    all_spaces = told_apart([*spaces, *map(only, outside)])
    precision = source.play.precision
    if source.populations and "tolerance" not in source.play.given:  # each contest asks for what it needs
        precision = replace(precision, tolerance=math.inf)
    models = []
    for place, (cell, conditions) in enumerate(zip(source.cells, source.conditions, strict=True)):
        population = source.populations[place] if source.populations else None
        members: list[Any] = [_member(start, all_spaces, conditions.game) for start in starts]
        first = all_spaces[0].fixing({axis.quantity: cell[axis] for axis in varied})
        models.append(
            Model(
                spaces=told_apart([first, *all_spaces[1:]]),
                sources=len(spaces),
                starts=members or _usual_starts(spaces, RARE if population else REPLICATOR),
                draw=draw,
                step=step,
                population=population,
                mutation=mutation,
                conditions=conditions,
                precision=precision,
            )
        )
    return models


def _member(strategy: Strategy, spaces: Sequence[Space], game: Game) -> Member | None:
    points = (space.point_of(strategy, game) for space in spaces)
    return next((Member(place, point) for place, point in enumerate(points) if point is not None), None)


def _usual_starts(spaces: Sequence[Space], process: str) -> list[Member]:
    return [
        Member(place, point)
        for place, space in enumerate(spaces)
        for point in (space.ends if process == RARE else [space.middle])
    ]


def _check(model: Model) -> None:
    """Refuse now what would otherwise fail in the middle of a run."""
    game = model.conditions.game
    for space in model.spaces:
        space.check(model.conditions)
    if model.population:
        model.population.check_fitness(game)
    elif min(game) < 0:
        raise InputError(
            f"In the replicator a payoff is a number of offspring, and this game has one of {min(game):g}. "
            "Add a constant to all four, or use --process rare."
        )
    elif not model.mutation:
        raise InputError("mutation must be above 0, or no mutant would ever come.")
    if model.is_compiled:
        return
    meetings = Meetings(model, seed=0)
    for place, space in enumerate(model.spaces):
        middle = Member(place, space.middle)
        if (
            meetings.solved(middle, middle) is None
            and (entrant := model.typical_entrants[place]).needs_compiler
        ):
            check_repeatable(entrant, entrant, model.conditions, model.precision.seed)
            announce_fallbacks([entrant])


def _check_size(models: Sequence[Model], runs: RunOptions, mutants: int) -> None:
    model = models[0]
    windows = min(runs.records, mutants)
    count = len(models) * runs.runs
    mend = "Ask for fewer runs, records or values to vary"
    within_limit(count * windows, limits.TABLE_ROWS, "rows", mend)
    within_limit(count * numbers_in_a_run(model, windows), limits.RECORDED_SHARES, "numbers to record", mend)
    if not model.population:
        within_limit(round(mutants / model.mutation), limits.STEPS, "generations", "Ask for fewer mutants")
