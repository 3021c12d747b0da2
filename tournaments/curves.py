"""Follow how learning goes: many matches of two strategies, round by round."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

import numpy as np
import pandas as pd

from ..core import limits
from ..core.commands import begin, command
from ..core.confidence import clopper_pearson
from ..core.inputs import InputError, within_limit
from ..core.intervals import METHODS, Interval
from ..core.kinds import Whole
from ..core.options import Option
from ..core.results import Drawing
from ..core.tables import concatenated
from ..core.wording import counted, joined, span, with_interval
from ..strategies.conditions import Conditions
from ..strategies.games import OUTCOMES
from .engine.pairs import OTHER_SIDE
from .match import SIDES, SideA, SideB, two_sides
from .options import WIDTH, Play
from .results import Outcome

_MATCHES = 4096
_MATCHES_IN_PYTHON = 100
_RAREST_ROUND = 0.01  # with random endings, curves end where so few matches are left
_PAYOFFS = {"payoff": "", "opponent_payoff": "opponent_payoff_"}  # each with the prefix of its interval


class Curves(Outcome, kind="curves"):
    """The table has the share of matches at each outcome, and both mean payoffs, in each recorded round.

    `details["matches"]` is the distribution of whole matches: the `share` of them near each pair of mean payoffs.
    `details["means"]` holds the means over whole matches.
    """

    @property
    def caption(self) -> str:
        matches = counted(self.settings["repetitions"], "match", "matches")
        endings = (
            "A whole match counts each round by the chance of reaching it."
            if "prob_end" in self.settings
            else ""
        )
        return joined(f"Over {matches}, each interval at {self.level}.", endings, self.conditions)

    def lines(self) -> list[str]:
        lines = []
        panels = zip(self.panels(), self.panels("matches"), self.panels("means"), strict=True)
        for (title, rounds), (_, matches), (_, means) in panels:
            last = rounds.iloc[-1]
            shares = ", ".join(f"{outcome} {last[outcome.lower()]:.1%}" for outcome in OUTCOMES)
            lines += [title, f"  In round {last['round']:,.0f}: {shares}."]
            for name, column, row in zip(self.facts["sides"], _PAYOFFS, means.itertuples(), strict=True):
                mean = with_interval(row.payoff, row.low, row.high, ".3f")
                lines.append(
                    f"  {name} earns {mean} a round; in 90% of the matches played, {_middle(matches, column)}."
                )
        return [*lines, self.caption]

    def shown(self) -> pd.DataFrame:
        """A round of each size."""
        rounds = self.table["round"]
        is_last = rounds.shift(-1, fill_value=1) == 1
        is_first_of_its_size = np.floor(np.log10(rounds)).diff().fillna(1) != 0
        columns = [axis.name for axis in self.axes] + ["round", *map(str.lower, OUTCOMES), *_PAYOFFS]
        return self.table.loc[is_last | is_first_of_its_size, columns]

    def reported(self) -> pd.DataFrame:
        return self.table.loc[self.shown().index]

    def drawings(self) -> dict[str, Drawing]:
        from .figures.curves import learning

        tables = self.table, self.details["matches"]
        return {"curves": partial(learning, *tables, self.axes, self.facts["sides"], self.facts["bin"])}


@dataclass(frozen=True, kw_only=True)
class _Sampled(Play):
    title = "Precision"
    repetitions: Annotated[
        int | None,
        Option(
            Whole(1, limits.REPETITIONS), "Matches.", usual=f"{_MATCHES}, or {_MATCHES_IN_PYTHON} in Python"
        ),
    ] = None
    tolerance: Annotated[
        Any, Option(WIDTH, "In place of repetitions: enough matches for payoffs' intervals this wide.")
    ] = None


@command()
def curves(
    player: SideA,
    opponent: SideB,
    *,
    records: Annotated[
        int, Option(Whole(2, limits.RECORDED_ROUNDS), "The most rounds that the table keeps.")
    ] = 500,
    play: _Sampled,
) -> Curves:
    """The shares of CC, CD, DC and DD and both payoffs, round by round, and the distribution of whole matches."""
    from .engine.courses import BINS, follow
    from .engine.paths import path_of_all
    from .engine.sampling import review_field

    source = two_sides(player, opponent, play)
    if play.method == "exact":
        raise InputError("Curves are always simulated, as whole matches are. Leave out the method.")
    path = path_of_all(source.field, play.precision)
    repetitions = play.repetitions or _usual_repetitions(play, METHODS[path.method] == "python")
    review_field(
        source.field, path, repetitions, play.seed, is_default=not {"repetitions", "tolerance"} & play.given
    )
    begin(
        source.axes,
        **dict(zip(SIDES, source.saved, strict=True)),
        repetitions=repetitions,
        tolerance=None,
        **source.settings,
    )

    parts = []
    for cell, columns in enumerate(source.columns_by_cell()):
        conditions = source.conditions[cell]
        rounds = _recorded_rounds(conditions, records)
        course = follow(source.field, cell, path, rounds - 1, repetitions, play.precision)
        effort = {"method": METHODS[path.method], "repetitions": repetitions}
        tables = {
            "table": {
                "round": rounds,
                **_by_round(course.counts, conditions.game, play, path.method),
                **effort,
            },
            "matches": _distribution(course.histogram, course.centres),
            "means": {"side": SIDES, **course.means.columns("payoff")},
        }
        parts.append({name: pd.DataFrame(columns | own) for name, own in tables.items()})
    found = concatenated(parts)
    facts = {"sides": list(source.labels[0]), "bin": (play.game.spread or 1) / BINS}
    return Curves(found.pop("table"), found, source.facts | facts)


def _usual_repetitions(play: Play, in_python: bool) -> int:
    from .engine.evidence import count_sufficient_matches

    if "tolerance" not in play.given:
        return _MATCHES_IN_PYTHON if in_python else _MATCHES
    needed = count_sufficient_matches(play.game.spread, play.tolerance, 1 - play.confidence)
    within_limit(needed, limits.REPETITIONS, "matches", "Use a wider tolerance")
    return needed


def _recorded_rounds(conditions: Conditions, records: int) -> np.ndarray:
    """All if there is room. Otherwise half are evenly spaced, and half by a factor, as most is learnt early."""
    last = conditions.rounds(_RAREST_ROUND)
    if last <= records:
        return np.arange(1, last + 1)
    spaced = [
        np.linspace(last, 1, (records + 1) // 2, endpoint=False),
        np.geomspace(1, last, records // 2, endpoint=False),
    ]
    return np.unique(np.concatenate(spaced).round().astype(np.int64))


def _by_round(counts: np.ndarray, game: Sequence[float], play: Play, method: int) -> dict[str, Any]:
    """From the [round, outcome] counts of matches."""
    from .engine.evidence import mean_interval

    matches = int(counts[0].sum())
    shares = Interval(counts / matches, *clopper_pearson(counts, 0, matches, play.confidence))
    columns: dict[str, Any] = {}
    for place, outcome in enumerate(map(str.lower, OUTCOMES)):
        columns |= shares[:, place].columns(outcome, f"{outcome}_")
    ones = np.ones(len(counts))
    ends = min(game) * ones, max(game) * ones
    miss = (1 - play.confidence) * ones
    worths = np.array(game), np.array(game)[OTHER_SIDE]
    for (name, prefix), worth in zip(_PAYOFFS.items(), worths, strict=True):
        mean = shares.value @ worth
        variance = (shares.value * (worth - mean[:, None]) ** 2).sum(axis=1)
        earned = mean_interval(
            (matches * ones, mean, variance), *ends, miss, play.coverage.is_approximate, method
        )
        columns |= earned.columns(name, prefix)
    return columns


def _distribution(histogram: np.ndarray, centres: np.ndarray) -> dict[str, Any]:
    own, other = np.nonzero(histogram)
    return {
        "payoff": centres[own],
        "opponent_payoff": centres[other],
        "share": histogram[own, other] / histogram.sum(),
    }


def _middle(matches: pd.DataFrame, column: str) -> str:
    low, high = np.quantile(matches[column], [0.05, 0.95], weights=matches["share"], method="inverted_cdf")
    return f"about {span(low, high, '{:.3g}'.format)}"
