"""Map who invades whom, over one or two quantities."""

from collections.abc import Sequence
from functools import partial
from typing import Annotated, Any

import numpy as np
import pandas as pd

from ...core.axes import PARAMETER, Axes, Axis
from ...core.commands import begin, command
from ...core.inputs import InputError, distinct, folded, listed
from ...core.options import Option
from ...core.varying import Request
from ...strategies.families import Strategy
from ...strategies.specs import parse_strategies, parse_strategy
from ...tournaments.options import STRATEGIES, STRATEGY, Play, Varied
from ...tournaments.populations.updating import PerhapsFinite
from ...tournaments.quantities import usual_sweep
from ...tournaments.sources import Played
from ..contests import ALL, SLACK_OF_A_MAP, check_contests, judge, slack_for
from ..exploits import beside_all, check_against_all, split_off_all
from ..refining import Refine, judged_map
from ..standings import Standings
from ..verdicts import ALONE, Verdicts
from .against import Invasion
from .invasibility import Invasibility, destinations


@command()
def invasion(
    strategy: Annotated[Any, Option(STRATEGY, "The strategy to map, as resident and as mutant.")] = "al",
    *,
    vary: Varied = None,
    against: Annotated[
        Any,
        Option(
            STRATEGIES,
            "The opponents. all adds the best of every strategy as a mutant. "
            "With self, each value of the parameter meets each other.",
        ),
    ] = "classic",
    refine: Refine = False,
    population: PerhapsFinite,
    play: Play,
) -> Verdicts:
    """A map of a strategy as resident and as mutant against each opponent. Two quantities give a phase diagram.

    Without `vary`, a built-in is mapped over the usual range of its main parameter. A mutant's advantage is
    payoff(mutant, resident) - payoff(resident, resident). With `size`, the verdicts are those of a finite
    population, and the map shows N times the chance of fixation.
    """
    subject = parse_strategy(strategy)
    vary = vary or usual_sweep(subject, play.game)
    if [folded(str(each)) for each in listed(against)] == ["self"]:
        if refine:
            raise InputError("refine looks for windows against named mutants, so it does not go with self.")
        return _against_itself(subject, vary, population, play)
    named, has_all = split_off_all(against)
    others = [] if has_all and not named else distinct(parse_strategies(named), "against")
    source = Played([subject, *others], play, vary, population)
    if has_all:
        check_against_all(source)
    check_contests(source, 2 * (source.size - 1))
    if refine and not source.axes.varied:
        raise InputError("refine looks between the values of a quantity. Give one, as in --vary s=2:3:0.1.")
    saved, *opponents = source.saved
    begin(source.axes, strategy=saved, against=[*opponents, ALL] if has_all else opponents, **source.settings)

    table = judged_map(source, partial(_in_both_roles, has_all=has_all), refine)
    axes = source.axes
    if not axes.varied:
        axes = Axes([Axis(ALONE, (source.facts["subject"],), PARAMETER, varied=True), *axes])
        table.insert(0, ALONE, source.facts["subject"])
    table = table.iloc[np.lexsort([table["role"] == "mutant", axes.panel_numbers(table)])].reset_index(
        drop=True
    )
    standings = Standings(table[table["role"] == "resident"], axes)
    windows = {"windows": standings.windows} if source.axes.varied else {}
    return Invasion(table, {"stability": standings.table, **windows}, source.facts, axes)


def _in_both_roles(source: Played, share: float, has_all: bool) -> pd.DataFrame:
    opponents = np.arange(1, source.size)
    itself = np.zeros_like(opponents)
    slack = slack_for(source.axes) if source.axes.varied else SLACK_OF_A_MAP
    residents = np.append(itself, opponents)
    mutants = np.append(opponents, itself)
    table = beside_all(source, lambda own: judge(source, residents, mutants, slack, own), share, has_all)
    roles = np.repeat(
        np.array(["resident", "mutant", "resident"], object), [len(itself), len(itself), has_all]
    )
    table = table.rename(columns={"role": "role_value"})
    table.insert(len(source.columns), "role", np.tile(roles, len(source.cells)))
    return table


def _against_itself(
    subject: Strategy, vary: Sequence[Request] | None, population: PerhapsFinite, play: Play
) -> Invasibility:
    """The pairwise invasibility plot. A second quantity gives panels."""
    alone = Played([subject], play, vary, population)
    axes = alone.axes
    axis, *others = [each for each in axes if each.owner == PARAMETER] or [None]  # type: ignore[list-item]
    if axis is None or others or not axis.varied or len(axis.values) < 2:
        raise InputError(
            "A map against itself needs several values of one parameter, as in --vary s=1.5:3.5:0.05."
        )
    check_contests(alone, len(axis.values))
    mutants = [subject.changed({axis.quantity: value}) for value in axis.values]
    source = Played([subject, *mutants], play, vary, population)
    begin(source.axes, strategy=alone.saved[0], against=["self"], **source.settings)

    table = judge(source, 0, np.arange(1, source.size), SLACK_OF_A_MAP)
    axes = axes.only_varying(axis)
    standings = Standings(table, axes).table
    table.insert(len(source.axes.varied), f"mutant_{axis.column(table)}", np.resize(axis.values, len(table)))
    return Invasibility(
        table, {"stability": standings, "destinations": destinations(table, axes)}, source.facts, axes
    )
