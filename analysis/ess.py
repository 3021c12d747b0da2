"""Test whether a resident is evolutionarily stable."""

from collections.abc import Sequence
from functools import partial
from typing import Annotated, Any

import numpy as np
import pandas as pd

from ..core.commands import begin, command
from ..core.inputs import InputError, listed
from ..core.kinds import Flag
from ..core.options import Option
from ..core.results import Drawing
from ..core.wording import joined, some_of
from ..strategies.specs import parse_strategy
from ..tournaments.options import STRATEGIES, STRATEGY, Matrix, Play, Varied
from ..tournaments.populations.updating import PerhapsFinite
from ..tournaments.ready.source import Ready
from ..tournaments.sources import Played, Source
from .best_invader import best_memory_one
from .contests import (
    ALL,
    INVADES,
    NEUTRAL,
    REPELLED,
    UNBEATEN,
    UNDECIDED,
    check_contests,
    is_against_all,
    judge,
    slack_for,
)
from .exploits import beside_all, check_against_all, is_cheap_against_all, split_off_all
from .mutants import mutants_of
from .refining import Refine, judged_map
from .regions import standings_in_words
from .standings import Standings
from .verdicts import Verdicts


class Stability(Verdicts, kind="ess"):
    """A row for each mutant. `found` marks the best that a search found under that row's conditions.

    If anything varies, `details` holds `stability` and `windows`, as for an invasion map.
    """

    def lines(self) -> list[str]:
        axes = self.map_axes
        lines = []
        for panel in axes.panels(self.table):
            named = panel.rows[~is_against_all(panel.rows)]
            if not axes.varied:
                lines.append(f"{panel.lead}{panel.rows['resident'].iloc[0]} {_conclusion(panel.rows)}")
                lines += map(_find_in_words, panel.rows[panel.rows["found"]].itertuples())
            elif len(named):
                mutants = some_of(named["mutant"].unique(), 12)
                lines.append(f"{panel.lead}{self.facts['subject']} against {mutants}{self.others_tried}.")
                lines += standings_in_words(named, axes, self.settings.get("refine", False))
            else:
                lines.append(f"{panel.lead}{self.facts['subject']}.")
            lines += self.against_all_in_words(panel.rows)
        return [*lines, joined(self.caption, self.advice)]

    def shown(self) -> pd.DataFrame | None:
        if self.map_axes.varied:
            return None
        further = [
            name
            for name in ("second_advantage", "n_fixation")
            if self.table.get(name, pd.Series()).notna().any()
        ]
        return self.table.loc[:, :"verdict"].drop(columns="resident").join(self.table[further])

    def drawings(self) -> dict[str, Drawing]:
        from .figures import ess, maps

        axes = self.map_axes
        subject = self.facts["subject"]
        if not axes.varied:
            return {"ess": partial(ess.advantage_intervals, self.table, axes, subject)}
        draw = maps.phase_diagram if len(axes.varied) == 2 else maps.invasion_heatmaps
        of_named = {"ess": partial(draw, self.named, axes, subject)} if len(self.named) else {}
        return self.drawings_against_all() | of_named


@command()
def ess(
    resident: Annotated[Any, Option(STRATEGY, "The strategy that all players hold, such as al:s=2.7.")],
    *,
    against: Annotated[
        Any,
        Option(
            STRATEGIES,
            "The mutants: specs, sets such as classic and memory-one, or all for every strategy whatever.",
            usual="every built-in, the resident's neighbours in s, and all where that is cheap; "
            "or the others in a matrix",
        ),
    ] = None,
    search: Annotated[
        bool, Option(Flag(), "Also hunt through the memory-one strategies for the best invader.")
    ] = False,
    vary: Varied = None,
    refine: Refine = False,
    matrix: Matrix = None,
    population: PerhapsFinite,
    play: Play,
) -> Stability:
    """Both of Maynard Smith's conditions for a resident against each mutant, or with `size` a finite population's."""
    if search and (matrix is not None or vary):
        raise InputError(
            "A search plays matches for one resident, so it takes neither a ready matrix nor vary."
        )
    source: Source
    has_all = False
    if matrix is not None:
        source = Ready(matrix, _in_matrix(resident, against, matrix, play), play, vary, population)
    else:
        alone = Played([parse_strategy(resident)], play, vary, population)
        named, has_all = (None, is_cheap_against_all(alone)) if against is None else split_off_all(against)
        if has_all:
            check_against_all(alone)
        mutants = [] if named == [] else mutants_of(alone, named)
        source = Played([*alone.strategies, *mutants], play, vary, population)
    if source.size < 2 and not has_all:
        raise InputError("Give at least one mutant to test against.")
    if refine and not (isinstance(source, Played) and source.axes.varied):
        raise InputError(
            "refine plays matches between the values of a quantity. Give one, as in --vary s=2:3:0.1."
        )
    check_contests(source, source.size - 1)
    saved, *others = source.saved
    begin(source.axes, resident=saved, against=[*others, ALL] if has_all else others, **source.settings)

    if search:
        table = _with_search(source, population, has_all)
    else:
        table = judged_map(source, partial(_against_mutants, has_all=has_all), refine).assign(found=False)
    standings = Standings(table, source.axes)
    details = {"stability": standings.table, "windows": standings.windows} if source.axes.varied else {}
    return Stability(table, details, source.facts)


def _against_mutants(source: Any, share: float, has_all: bool) -> pd.DataFrame:
    mutants = np.arange(1, source.size)
    slack = slack_for(source.axes)
    return beside_all(source, lambda own: judge(source, 0, mutants, slack, own), share, has_all)


def _with_search(source: Any, population: PerhapsFinite, has_all: bool) -> pd.DataFrame:
    resident, *mutants = source.strategies
    found = [best_memory_one(resident, conditions, source.play.precision) for conditions in source.conditions]
    wider = Played([resident, *dict.fromkeys(mutants + found)], source.play, None, population)
    table = _against_mutants(wider, 1, has_all)
    best_of_row = np.repeat([each.spec for each in found], len(table) // len(found))
    return table.assign(found=table["mutant"] == best_of_row)


def _in_matrix(resident: Any, against: Any, matrix: Any, play: Play) -> Sequence[Any]:
    if against is not None:
        return [resident, *listed(against)]
    [name] = Ready(matrix, [resident], play).saved
    return [name, *(each for each in Ready(matrix, [], play).saved if each != name)]


def _conclusion(rows: pd.DataFrame) -> str:
    is_all = is_against_all(rows)
    named = {verdict: some_of(own, 20) for verdict, own in rows[~is_all].groupby("verdict")["mutant"]}
    left = joined(*(f"{each.capitalize()}: {named[each]}." for each in (NEUTRAL, UNDECIDED) if each in named))
    if INVADES in named:
        return joined(f"is not an ESS. It is invaded by {named[INVADES]}.", left)
    if (rows.loc[is_all, "verdict"] == INVADES).any():
        others = f"It repels {named[REPELLED]}." if REPELLED in named else ""
        return joined(
            f"is not an ESS. It is invaded by {rows.loc[is_all, 'best_mutant'].iloc[0]}.", others, left
        )
    if not named:
        is_unbeaten = (rows["verdict"] == UNBEATEN).all()
        return (
            "is a Nash equilibrium." if is_unbeaten else "is not known to be invaded, nor shown to be safe."
        )
    if left:
        return joined("is not shown to be an ESS, though no mutant is known to invade.", left)
    if "second_advantage" not in rows:
        how = "an ESS of this population"
    elif rows["second_advantage"].notna().any():
        how = "an ESS, by the second condition,"
    else:
        how = "strictly stable, and so an ESS,"
    return f"is {how} against these mutants only: {named[REPELLED]}."


def _find_in_words(best: Any) -> str:
    how = "solved" if best.method == "exact" else f"{best.low:+.4f} to {best.high:+.4f} on fresh samples"
    return f"  Best memory-one mutant found: {best.mutant}, {best.advantage:+.4f} ({how}), {best.verdict}."
