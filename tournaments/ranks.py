"""From scores with intervals to ranks that say no more than is known."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..core.axes import Axes
from ..core.confidence import student
from ..core.intervals import Interval
from ..strategies.games import parse_game

TOO_CLOSE, TIE = "too close to call", "a tie"


def ranks_by_score(scores: np.ndarray, ties: np.ndarray) -> np.ndarray:
    """[cell, player]: one more than the number of higher scores."""
    return 1 + (scores[:, None, :] > scores[:, :, None] + ties[:, None, None]).sum(axis=2)


def possible_ranks(scores: Interval, same: np.ndarray, ties: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The best and the worst, from [cell, player] intervals that hold together. Those that are the `same` are equal."""
    margin = ties[:, None, None]
    differs = same[:, :, None] != same[:, None, :]
    surely_above = scores.low[:, None, :] > scores.high[:, :, None] + margin
    perhaps_above = scores.high[:, None, :] > scores.low[:, :, None] + margin
    # Two sampled scores may agree by chance, and with intervals of no width.
    is_sampled = scores.repetitions > 0
    perhaps_above |= (is_sampled[:, None, :] | is_sampled[:, :, None]) & ~surely_above.swapaxes(1, 2)
    return 1 + (surely_above & differs).sum(axis=2), 1 + (perhaps_above & differs).sum(axis=2)


def matches_to_settle(contenders: pd.DataFrame, settings: Mapping[str, Any]) -> int | None:
    """Roughly, for the intervals of the best two to part, if their scores and spreads stay as they are."""
    two = contenders.iloc[:2]
    gap = two["score"].iloc[0] - two["score"].iloc[1]
    spreads = (two["stderr"] * np.sqrt(two["repetitions"])).to_numpy()
    miss = (1 - settings["confidence"]) / len(contenders)
    surprise = math.log(40 / miss)  # Bernstein's bound, with about a twentieth of the miss for the best bet
    span = parse_game(settings["game"]).spread
    for matches in (first * 10**power for power in range(1, 9) for first in (1, 2, 5)):
        reach = np.sqrt(2 * surprise / matches) * spreads + surprise * span / matches
        if settings.get("intervals") == "approximate":
            reach = student(matches - 1, 1 - miss) * spreads / math.sqrt(matches)
        if matches > two["repetitions"].max() and reach.sum() < gap:
            return matches
    return None


def leaders(table: pd.DataFrame, axes: Axes, subject: str) -> pd.DataFrame:
    """A row for each cell of a panel, with its `leader`: a player that surely wins, or else why there is none."""
    contenders = table[table["best_rank"] == 1].assign(player=axes.steady_labels(table, "player", subject))
    keys = [axis.column(table) for axis in axes.varied] + (["game"] if "game" in table else [])
    cells = contenders.groupby(keys, sort=False).agg(
        player=("player", "first"), count=("player", "size"), worst=("worst_rank", "max")
    )
    leader = np.select([cells["count"] == 1, cells["worst"] == 1], [cells["player"], TIE], TOO_CLOSE)
    return cells.assign(leader=leader).reset_index()
