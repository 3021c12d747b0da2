"""A small study for every command, and the means to compare and to interrupt them."""

import time
from pathlib import Path

import pandas as pd

from aspirant import analysis, strategies, tournaments
from aspirant.core import work
from aspirant.core.progress import Progress

PATIENCE = 300  # seconds; only a hang lasts so long
_BRIEF = {"turns": 30, "noise": 0.1, "seed": 1}
_SAMPLED = {**_BRIEF, "repetitions": 600}
_SMALL_NETWORK = {"agents": 16, "runs": 10, "seed": 1}

CASES = {
    "catalogue": {},
    "match": {"player": "al", "opponent": "grim", **_BRIEF, "misperception": "2%"},
    "curves": {"player": "q-learning", "opponent": "al", **_SAMPLED},
    "payoffs": {
        "strategies": ["tft", "wsls"],
        "turns": [20, "inf"],
        "noise": "1/3",
        "game": "donation:b=4",
        "seed": 0,
    },
    "tournament": {"strategies": ["al", "ewan", "tft"], "prob_end": 0.1, "noise": 0.05, "seed": 2**63 - 1},
    "invasion": {"vary": {"s": [2.6, 2.7]}, "against": ["tft", "dl"], "tolerance": 0.05, **_BRIEF},
    "ess": {"resident": "al", "against": ["classic", "dl"], **_SAMPLED},
    "pavlov": {"repetitions": 10, **_BRIEF},
    "claims": {"ids": ["W4", "W11"], **_BRIEF},
    "network": {"topology": ["static", "random"], "agents": 16, "runs": 40, "turns": 6, "seed": 1},
    "network_sweep": {"vary": "h=0,0.3", **_SMALL_NETWORK},
    "network_fit": {"data": "cooperation.csv", "fit": {"h": (0, 1)}, **_SMALL_NETWORK},
    "moran": {"strategies": ["al", "alld"], "counts": [6, 4], "runs": 20, **_SAMPLED},
    "fixation": {"mutant": "al", "resident": "dl", "size": 10, "runs": 500, **_SAMPLED},
    "abundance": {"strategies": ["al", "alld", "tft"], "size": 10, **_SAMPLED},
    "replicator": {"strategies": ["al", "alld", "tft"], "time": 5, "records": 10, **_SAMPLED},
    "evolve": {"vary": "s=2.5:2.7:0.1", "size": 10, "steps": 500, "runs": 4, "records": 5, **_SAMPLED},
}

PLAYERS = """
import axelrod as axl

class Moody(axl.Player):
    def strategy(self, opponent):
        return self._random.random_choice(0.7)
"""


def compute(command, **options):
    Path("cooperation.csv").write_text("round,cooperation\n1,0.6\n2,0.5\n3,0.45\n4,0.4\n5,0.38\n6,0.37\n")
    [home] = (each for each in (strategies, tournaments, analysis) if command in each.__all__)
    return getattr(home, command)(**CASES[command] | options)


def assert_same(first, second):
    assert (type(first), first.command, first.settings) == (type(second), second.command, second.settings)
    assert list(first.details) == list(second.details)
    for tables in zip(*([each.table, *each.details.values()] for each in (first, second)), strict=True):
        # Text may be held as objects or as strings, and an index is no part of a tidy table.
        plain = (table.reset_index(drop=True).infer_objects() for table in tables)
        pd.testing.assert_frame_equal(*plain, check_exact=True, check_dtype=len(tables[0]) > 0)
    assert first.summary() == second.summary()


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


class Tasks:
    """Counts finished tasks, with a checkpoint after each, and presses Ctrl-C at the count `stop_at`."""

    def __init__(self, monkeypatch):
        self.count, self.stop_at = 0, None
        monkeypatch.setattr(Progress, "advance", lambda _: self._advance())
        monkeypatch.setattr(work, "SECONDS_BETWEEN_CHECKPOINTS", 0)
        monkeypatch.setattr(work, "_SECONDS_WORTH_KEEPING", 0)
        monkeypatch.setattr(work, "_SHARE_FOR_CHECKPOINTS", 1)

    def _advance(self):
        self.count += 1
        if self.count == self.stop_at:
            raise KeyboardInterrupt
