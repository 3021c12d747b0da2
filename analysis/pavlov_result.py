"""The strategies called Pavlov, and their comparison as a reader gets it."""

import math
from collections.abc import Iterable
from functools import partial
from typing import Any, NamedTuple, Self

import pandas as pd

from ..core.axes import Panel
from ..core.results import Drawing
from ..core.wording import joined, span, spans
from ..strategies.learners import analog_learner
from ..tournaments.results import Outcome
from .contests import INVADES, UNDECIDED


class Described(NamedTuple):
    rule: str
    called_pavlov_by: str


LEVELS = range(1, 11)
KRAINES = {n: f"pavlov-kraines:n={n}" for n in LEVELS}
PAVLOVS = {
    "wsls": Described("P(C) = (1, 0, 0, 1)", "Nowak and Sigmund; Wakano and Yamamura"),
    "pavlov-like": Described("P(C) = (0.999, 0.001, 0.007, 0.946)", "Nowak and Sigmund (Pavlov-like)"),
    "pavlov-generous": Described("P(C) = (1, 0.1, 0.1, 1)", "Wu and Axelrod (generous Pavlov)"),
    **{spec: Described(f"P(C) = j/{n}; j +1 or -2", "Kraines and Kraines") for n, spec in KRAINES.items()},
}
ADAPTIVE = {
    f"axl:APavlov{year}": Described("classifies its opponent", "Li (Adaptive Pavlov)")
    for year in (2006, 2011)
}
CLASSICS = ("allc", "alld", "tft")

_SHOWN = {
    "self_payoff": "self",
    "rounds_to_recover": "recover",
    "rounds_to_learn_clone": "clone",
    "rounds_to_learn_tft": "tft",
    "alld_earns": "alld",
    "earns_from_allc": "allc",
}


class Pavlovs(Outcome, kind="pavlov"):
    """`details` holds `contests`, with every verdict, and `self_play`, the payoff at each noise level."""

    @property
    def caption(self) -> str:
        return joined(self.conditions, f"All verdicts hold together with {self.level} confidence.")

    @property
    def resisting(self) -> str:
        return analog_learner(s=self.settings["resisting"], errors=self.settings["errors"]).spec

    @property
    def invading(self) -> dict[float, str]:
        return {
            s: analog_learner(s=s, errors=self.settings["errors"]).spec for s in self.settings["invading"]
        }

    def lines(self) -> list[str]:
        invading = self.settings["invading"]
        columns = [
            "self: its payoff against itself. alld: what All-D earns from it. allc: what it earns from All-C.",
            "recover: rounds after one error. clone, tft: rounds to learn cooperation with these, from k = 0.",
            f"in al: its verdict as a mutant among {self.resisting}. "
            f"al invades: the s, of {span(invading[0], invading[-1])}, that invade it.",
        ]
        findings = [f"{panel.lead}{self._in_short(panel)}" for panel in self.panels("contests")]
        return [*columns, "", *self._who_is_who(), "", self.caption, "", *findings, "", self._answer()]

    def select(self, **chosen: Any) -> Self:
        """The curves of self-play keep their own noise levels."""
        part = super().select(**chosen)
        others = [axis.name for axis in part.axes if axis.option != "noise"]
        part.details["self_play"] = part.axes.rows_in(self.details["self_play"], others)
        return part

    def reported(self) -> pd.DataFrame:
        columns = [axis.name for axis in self.axes]
        columns += ["strategy", "self_payoff", "alld_earns", "as_mutant_in_al", "al_invades_at"]
        return self.table[columns]

    def shown(self) -> pd.DataFrame:
        numbers = self.table[list(_SHOWN)].map(lambda value: "" if math.isnan(value) else f"{value:7.2f}")
        verdicts = self.table[["as_mutant_in_al", "al_invades_at"]].set_axis(["in al", "al invades"], axis=1)
        return pd.concat([self.table.loc[:, :"strategy"], numbers.rename(columns=_SHOWN), verdicts], axis=1)

    def drawings(self) -> dict[str, Drawing]:
        from .figures import pavlov as figures

        contests = self.details["contests"]
        axes = self.axes
        specs = list(self.table["strategy"].unique())
        return {
            "pavlov": partial(
                figures.at_a_glance, contests, axes, specs, self.resisting, self.invading, self._headline
            ),
            "self-play": partial(figures.self_play, self.details["self_play"], axes, list(KRAINES.values())),
            "learning": partial(figures.learning, self.panels()[0].rows),
            "payoffs": partial(figures.payoffs, self.table, axes),
            "invasions": partial(figures.among_themselves, contests, axes, [*specs, *CLASSICS]),
        }

    @property
    def _headline(self) -> str:
        if (self.table["al_verdicts_change"] == "yes").any():
            return "It matters which Pavlov is meant"
        return "None of these verdicts of the Analog Learner's is known to depend on which Pavlov is meant"

    def _who_is_who(self) -> list[str]:
        lines = []
        for called_by, rows in self.table.drop_duplicates("strategy").groupby("called_pavlov_by", sort=False):
            is_kraines = rows["strategy"].iloc[0] in KRAINES.values()
            rule = "P(C) = j/n; j +1 or -2" if is_kraines else rows["rule"].iloc[0]
            lines.append(f"{in_brief(rows['strategy'])}: {rule}. Called Pavlov by {called_by}.")
        return lines

    def _in_short(self, panel: Panel) -> str:
        verdict = panel.rows.set_index(["resident", "mutant"])["verdict"].to_dict()
        specs = list(self.table["strategy"].unique())
        return joined(
            f"All-D invades {_those({spec: verdict[spec, 'alld'] for spec in specs})}.",
            f"{self.resisting} is invaded by {_those({spec: verdict[self.resisting, spec] for spec in specs})}.",
        )

    def _answer(self) -> str:
        changes = self.table.groupby("strategy", sort=False)["al_verdicts_change"].agg(set)
        differing = [spec for spec, found in changes.items() if "yes" in found]
        unsure = [spec for spec, found in changes.items() if UNDECIDED in found and spec not in differing]
        alike = [spec for spec in changes.index if spec not in (*differing, *unsure, "wsls")]
        where = (
            f": the Analog Learner's verdicts against wsls change for {in_brief(differing)}"
            if differing
            else ""
        )
        return joined(
            f"{self._headline}{where}.",
            f"They stay the same for {in_brief(alike)}." if alike else "",
            f"That is undecided for {in_brief(unsure)}." if unsure else "",
        )


def in_brief(specs: Iterable[str]) -> str:
    """Names, with those of Kraines' Pavlov drawn together."""
    specs = list(specs)
    levels = spans(LEVELS, [spec in specs for spec in KRAINES.values()])
    named = [spec for spec in specs if spec not in KRAINES.values()]
    return "; ".join([*named, f"pavlov-kraines with n = {levels}"] if levels else named)


def _those(verdicts: dict[str, str]) -> str:
    invading = in_brief(spec for spec in verdicts if verdicts[spec] == INVADES)
    unsure = in_brief(spec for spec in verdicts if verdicts[spec] == UNDECIDED)
    sure = invading or ("none for certain" if unsure else "none of them")
    return f"{sure} (undecided: {unsure})" if unsure else sure
