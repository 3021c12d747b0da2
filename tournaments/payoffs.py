"""Give every ordered pair's mean payoff and rate of cooperation."""

from functools import partial
from typing import Annotated, Any

import numpy as np
import pandas as pd

from ..core import files, limits
from ..core.commands import begin, command
from ..core.inputs import InputError, distinct, within_limit
from ..core.intervals import Interval
from ..core.options import Option
from ..core.results import Drawing
from ..core.tables import side_by_side, square
from ..core.wording import some_of
from ..strategies.specs import parse_strategies
from .engine.sums import Sums
from .options import SPECS, STRATEGIES, Play, Varied
from .results import Outcome
from .sources import Measured, Played, Source


class Pairwise(Outcome):
    """A result that holds a row for every ordered pair."""

    @property
    def pairs(self) -> pd.DataFrame:
        return self.details.get("pairs", self.table)

    def matrix(
        self, noise: Any = None, turns: Any = None, prob_end: Any = None, value: str = "payoff", **chosen: Any
    ) -> pd.DataFrame:
        """The row player's payoff against the column player, as a labelled DataFrame.

        Args:
            noise: The matrix's noise, if the result has several.
            turns: Likewise its length.
            prob_end: Likewise its chance of ending.
            value: Another column to take, such as cooperation.
            chosen: Likewise the value of each quantity that varies, as in s=2.7.
        """
        chosen |= {"noise": noise, "turns": turns, "prob_end": prob_end}
        part = self.select(**{name: each for name, each in chosen.items() if each is not None})
        if part.axes.count != 1:
            example = ", ".join(f"{axis.name}={axis.values[0]}" for axis in self.axes if len(axis.values) > 1)
            held = some_of(panel.title for panel in self.axes.groups(self.pairs))
            raise InputError(f"Choose one matrix, as in .matrix({example}). This result holds: {held}.")
        return square(part.pairs, value)

    def players(self) -> list[Any]:
        """The strategies as new axelrod Players.

        This runs the study's code: the .py files and pickles saved with it. On a loaded result, call it only if
        you trust the study.
        """
        sources = files.Sources(read=dict(self.inputs), python_version=self.versions.get("python"))
        with files.reading_from(sources):
            return [strategy.player() for strategy in parse_strategies(self.settings["strategies"])]


class Payoffs(Pairwise, kind="payoffs"):
    def lines(self) -> list[str]:
        return [f"The player's mean payoff per round. {self.caption}"]

    def shown(self) -> pd.DataFrame:
        return self.table.drop(columns=["low", "high", "cooperation_low", "cooperation_high"])

    def reported(self) -> pd.DataFrame:
        return self.table

    def drawings(self) -> dict[str, Drawing]:
        from .figures import pairs

        if self.axes.varied:
            return {"payoffs": partial(pairs.payoffs_over, self.table, self.axes, self.facts["subject"])}
        return {"payoffs": partial(pairs.payoff_heatmap, self.table, self.axes, None)}


@command(saves=False)
def payoffs(
    strategies: Annotated[Any, Option(STRATEGIES, SPECS)], *, vary: Varied = None, play: Play
) -> Payoffs:
    """Each strategy's mean payoff per round and rate of cooperation against each, itself included.

    Two finite machines are solved, and so is a Wakano learner against one where that is cheaper than
    simulating. Other pairs are simulated until their intervals are `tolerance` wide.
    """
    entered = distinct(parse_strategies(strategies), "strategies")
    source = Played(entered, play, vary, most_cells=limits.TABLE_ROWS)
    check_pairs(source)
    begin(source.axes, strategies=source.saved, **source.settings)
    question = Sums()
    rows = question.payoff(*all_pairs(source))
    measured = source.measure(question)
    return Payoffs(pair_table(source, measured, measured.sums[rows]), facts=source.facts)


def check_pairs(source: Source) -> None:
    within_limit(
        source.size**2 * len(source.cells), limits.TABLE_ROWS, "pairs", "Enter fewer strategies or values"
    )


def all_pairs(source: Source) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each cell, player and opponent, to broadcast as [cell, player, opponent]."""
    places = np.arange(source.size)
    return source.each_cell[:, :, None], places[:, None], places


def pair_table(source: Source, measured: Measured, earned: Interval) -> pd.DataFrame:
    """The table takes over the arrays of `earned`: there may be millions of pairs, so nothing is copied."""
    effort = earned.effort
    columns = {
        "payoff": earned.value,
        "stderr": effort.pop("stderr"),
        "low": earned.low,
        "high": earned.high,
        **measured.cooperation(*all_pairs(source)).columns("cooperation", "cooperation_"),
        **effort,
    }
    numbers = {
        name: pd.Series(array.ravel(), dtype=array.dtype, copy=False) for name, array in columns.items()
    }
    places = source.table({"player": source.labels, "opponent": source.labels})
    return side_by_side(places, pd.DataFrame(numbers, copy=False))
