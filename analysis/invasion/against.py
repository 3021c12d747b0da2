"""A strategy's map against a list of opponents."""

from functools import partial

import pandas as pd

from ...core.axes import Axes
from ...core.inputs import written
from ...core.results import Drawing
from ...core.wording import joined, some_of
from ..contests import INVADES, NEUTRAL, UNDECIDED, is_against_all
from ..regions import NONE_TRIED, standings_in_words
from ..verdicts import ALONE, Verdicts

_MOST_RESIDENTS = 12


class Invasion(Verdicts, kind="invasion"):
    """A row for each cell and opponent in each `role`: with the mapped strategy as resident, and as mutant.

    `details["stability"]` says for each cell whether it resists all the mutants, is invaded or is left open, and
    by whom. `details["windows"]` has the `first` and the `last` value of each stretch that resists, and the nearest
    values beyond it that are invaded.
    """

    def lines(self) -> list[str]:
        axes = self.map_axes
        steps = [f"{axis.quantity} in steps of {axis.text(axis.step)}" for axis in axes.varied if axis.step]
        grid = f", with {' and '.join(steps)}," if steps else ""
        has_all = is_against_all(self.table).any()
        named = some_of(self.as_resident["mutant"][~is_against_all(self.as_resident)].unique(), 12)
        opponents = "all strategies" if has_all else named
        lines = [f"{self.facts['subject']}{grid} against {opponents}{self.others_tried}."]
        lines.append(joined(self.caption, self.advice))
        for title, rows in axes.panels(self.table):
            lines += ["", title] if title else [""]
            of_named = self._named_in_words(rows[~is_against_all(rows)])
            if has_all and of_named:
                of_named = [f"  Against only {named}:", *(f"  {line}" for line in of_named)]
            lines += of_named
            lines += self.against_all_in_words(rows)
        return lines

    def _named_in_words(self, rows: pd.DataFrame) -> list[str]:
        axes = self.map_axes
        if not len(rows):
            return []
        as_resident, as_mutant = (rows[rows["role"] == role] for role in ("resident", "mutant"))
        if not axes.varied or axes.varied[0].name == ALONE:
            return _alone(as_resident, as_mutant)
        standings = standings_in_words(as_resident, axes, self.settings.get("refine", False))
        return standings + _as_mutant(as_mutant, axes)

    def shown(self) -> None:
        return None

    def drawings(self) -> dict[str, Drawing]:
        from ..figures import maps

        draw = maps.phase_diagram if len(self.map_axes.varied) == 2 else maps.invasion_heatmaps
        of_named = {"invasion": partial(draw, self.named, self.map_axes, self.facts["subject"])}
        return self.drawings_against_all() | (of_named if len(self.named) else {})


def _alone(as_resident: pd.DataFrame, as_mutant: pd.DataFrame) -> list[str]:
    lines = []
    for lead, rows, other in (("Among it", as_resident, "mutant"), ("As a mutant", as_mutant, "resident")):
        for verdict, names in rows[rows["resident"] != rows["mutant"]].groupby("verdict")[other]:
            lines.append(f"  {lead} ({verdict}): {some_of(names, 20)}")
    return lines


def _as_mutant(contests: pd.DataFrame, axes: Axes) -> list[str]:
    residents = list(contests.groupby("resident", sort=False))
    if len(axes.varied) == 2:
        counts = (f"{resident} in {(rows['verdict'] == INVADES).sum():,}" for resident, rows in residents)
        return (
            [f"  As a mutant it invades, of these cells: {some_of(counts, _MOST_RESIDENTS)}"]
            if residents
            else []
        )
    [axis] = axes.varied
    lines = ["  As a mutant it invades:"] if residents else []
    for resident, rows in residents[:_MOST_RESIDENTS]:
        where = {each: axis.stretches(axis.of(own), axis.of(rows)) for each, own in rows.groupby("verdict")}
        rest = [f"{each} at {where[each]}" for each in (NEUTRAL, UNDECIDED) if each in where]
        lines.append(f"    {resident}: {'; '.join([where.get(INVADES, NONE_TRIED), *rest])}")
    if len(residents) > _MOST_RESIDENTS:
        lines.append(f"    The table has {written(len(residents) - _MOST_RESIDENTS)} more.")
    return lines
