"""Play a noisy round-robin, and rank the players."""

from functools import partial
from typing import Annotated, Any

import numpy as np
import pandas as pd

from ..core import limits
from ..core.axes import Panel
from ..core.commands import begin, command
from ..core.inputs import InputError
from ..core.kinds import Flag
from ..core.options import Option
from ..core.results import Drawing
from ..core.wording import joined, some_of, span
from ..strategies.specs import fitted, parse_strategies
from .engine.sums import Sums
from .options import SPECS, STRATEGIES, Play, Varied
from .payoffs import Pairwise, all_pairs, check_pairs, pair_table
from .ranks import leaders, matches_to_settle, possible_ranks, ranks_by_score
from .sources import Played

CORE = ("al", "dl", "ewan", "pavlov-kraines", "wsls", "pavlov-like", "tft", "grim", "allc", "alld")
_UNSCORED_TOLERANCE = 5  # self-play that does not count is measured more loosely, for the matrix alone
_MOST_PANELS = 12


class Tournament(Pairwise, kind="tournament"):
    """`rank` is the place by score. `best_rank` and `worst_rank` are the places that a player could hold."""

    @property
    def caption(self) -> str:
        whom = "all, itself included" if self.settings["self_play"] else "the others"
        return joined(
            f"A score is the mean payoff per round against {whom}, with its {self.level} interval.",
            self.conditions,
        )

    def caption_of(self, figure: str) -> str:
        return self.conditions if figure in ("payoffs", "winners") else self.caption

    def lines(self) -> list[str]:
        if self.axes.varied:
            return [*(line for panel in self.panels() for line in self._winners(panel)), self.caption]
        return [*(f"{panel.lead}{self._first_place(panel.rows)}" for panel in self.panels()), self.caption]

    def shown(self) -> pd.DataFrame | None:
        if len(self.axes.varied) == 2:
            return None
        table = self.table.drop(columns=["stderr", "method", "repetitions", "best_rank", "worst_rank"])
        if (self.table["best_rank"] < self.table["worst_rank"]).any():
            table["could rank"] = list(
                map(span, self.table["best_rank"], self.table["worst_rank"], strict=True)
            )
        return table

    def drawings(self) -> dict[str, Drawing]:
        from .figures import pairs, ranking

        subject = self.facts["subject"]
        if len(self.axes.varied) == 2:
            return {"winners": partial(ranking.winners, self.table, self.axes, subject)}
        trend: dict[str, Drawing] = {"trend": partial(ranking.trend, self.table, self.axes, subject)}
        if self.axes.varied or self.axes.count > _MOST_PANELS:
            return trend
        return {
            "ranking": partial(ranking.ranking, self.table, self.axes),
            "payoffs": partial(pairs.payoff_heatmap, self.pairs, self.axes, self.table),
            **(trend if self.axes.count > 1 else {}),
        }

    def _first_place(self, rows: pd.DataFrame) -> str:
        rows = rows.sort_values("score", ascending=False, kind="stable")
        contenders = rows[rows["best_rank"] == 1]
        first = rows["player"].iloc[0]
        score = f"({rows['score'].iloc[0]:.4g})"
        if len(contenders) == 1:
            return f"{first} wins {score}."
        if (contenders["worst_rank"] == 1).all():
            return f"{some_of(contenders['player'], 6)} tie for first {score}."
        return joined(
            f"{first} has the highest score {score}, but it is too close to call against",
            f"{some_of(contenders['player'].iloc[1:], 6)}.",
            self._what_would_settle(contenders),
        )

    def _what_would_settle(self, contenders: pd.DataFrame) -> str:
        needed = matches_to_settle(contenders, self.settings)
        more = (
            f"If the lead is real, about {needed:,} --repetitions would show it"
            if needed
            else "More --repetitions may settle it"
        )
        is_guaranteed = self.settings.get("intervals") != "approximate"
        return f"{more}; --intervals approximate needs fewer." if is_guaranteed else f"{more}."

    def _winners(self, panel: Panel) -> list[str]:
        winners = leaders(panel.rows, self.axes, self.facts["subject"])
        lines = [f"{panel.lead}the winner" if panel.title else "The winner"]
        for name, rows in winners.groupby("leader", sort=False):
            lines.append(f"  {name}: {self.axes.region(rows, len(winners))}")
        return lines


@command()
def tournament(
    strategies: Annotated[Any, Option(STRATEGIES, SPECS, usual=" ".join(CORE))] = None,
    *,
    self_play: Annotated[
        bool, Option(Flag(), "Count each player's match against itself in its score.")
    ] = False,
    vary: Varied = None,
    play: Play,
) -> Tournament:
    """A round-robin, with each player's score, its rank by score, and the ranks that it could hold.

    `.matrix()` gives the pairwise payoffs.
    """
    entered = (
        parse_strategies(strategies)
        if strategies
        else [fitted(each, play.game) for each in parse_strategies(CORE)]
    )
    if len(entered) < 2:
        raise InputError("A tournament needs at least two strategies. For one against itself, use payoffs.")
    source = Played(entered, play, vary, most_cells=limits.TABLE_ROWS)
    check_pairs(source)
    begin(source.axes, strategies=source.saved, **source.settings)

    places = np.arange(source.size)
    is_counted = (places[:, None] != places) | self_play
    weights = is_counted / is_counted.sum(axis=1, keepdims=True)
    question = Sums()
    scores = question.new(np.repeat(source.each_cell, source.size, axis=1))
    question.add(scores[:, :, None], places[:, None], places, weights)
    if not self_play:
        question.payoff(source.each_cell, places, places, _UNSCORED_TOLERANCE)
    measured = source.measure(question)

    score = measured.sums[scores]
    is_sampled = score.repetitions.any()
    all_at_once = measured.sums_missing(measured.miss / source.size)[scores] if is_sampled else score
    best, worst = possible_ranks(all_at_once, source.same, source.ties)
    pairs = pair_table(source, measured, measured.payoffs(*all_pairs(source)))
    cooperation = pairs["cooperation"].to_numpy().reshape(-1, *weights.shape)
    table = source.table(
        {"player": source.labels},
        **score.columns("score"),
        best_rank=best,
        worst_rank=worst,
        cooperation=np.einsum("cpo,po->cp", cooperation, weights),
        **score.effort,
    )
    ranks = ranks_by_score(score.value, source.ties)
    table.insert(len(source.columns), "rank", ranks.ravel())
    in_order = np.argsort(ranks, axis=1, kind="stable") + source.size * source.each_cell
    return Tournament(table.iloc[in_order.ravel()].reset_index(drop=True), {"pairs": pairs}, source.facts)
