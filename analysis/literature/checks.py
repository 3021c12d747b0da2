"""What a claim is: a statement, and a test that yields checks. One rule turns their outcomes into a verdict."""

import inspect
import math
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import pandas as pd

from ...core.intervals import ABOVE, ACROSS, BELOW, Interval
from ..contests import INVADES, REPELLED, UNBEATEN, UNDECIDED
from .bench import Bench

HOLDS, FAILS, OPEN = "holds", "fails", "open"
REPRODUCED, PARTLY, NOT_REPRODUCED = "reproduced", "partly", "not reproduced"

# What stands in place of "reproduced" where that would be no evidence, and in place of any verdict on a question.
CALIBRATED, BY_CONSTRUCTION, ANSWERED = "calibrated", "by construction", "answered"

RULE = (
    "Reproduced if every check holds; partly if some hold and some fail; not reproduced if some fail and none holds; "
    "otherwise undecided."
)
_REMARKS = {
    CALIBRATED: "A default was chosen to give this, so it is calibrated where it holds, and no evidence.",
    BY_CONSTRUCTION: "It follows from the rule as it is written here, so it holds by construction, and is no evidence.",
}


class Check(NamedTuple):
    """One number with its interval, which the claim says lies between `least` and `most`."""

    conditions: str
    quantity: str
    value: float
    low: float
    high: float
    least: float
    most: float
    outcome: str


def between(
    conditions: str, quantity: str, found: Interval, least: float = -math.inf, most: float = math.inf
) -> Check:
    sides = int(found.side(least)), int(found.side(most))
    outcome = FAILS
    if sides == (ABOVE, BELOW):
        outcome = HOLDS
    elif ACROSS in sides:
        outcome = OPEN
    return Check(
        conditions, quantity, float(found.value), float(found.low), float(found.high), least, most, outcome
    )


def contest(conditions: str, cells: pd.DataFrame, invades: bool) -> Check:
    """That the mutant invades, or is repelled, in each of these rows of verdicts. The least favourable one is shown."""
    holds = cells["verdict"].isin([INVADES] if invades else [REPELLED, UNBEATEN])
    fails = ~holds & (cells["verdict"] != UNDECIDED)
    if fails.any():
        outcome, cells = FAILS, cells[fails]
    elif holds.all():
        outcome = HOLDS
    else:
        outcome, cells = OPEN, cells[~holds]
    cell = cells.sort_values("advantage", ascending=invades).iloc[0]
    quantity = f"advantage of {cell['mutant']} among {cell['resident']}"
    numbers = cell["advantage"], cell["low"], cell["high"]
    if not math.isnan(cell["second_advantage"]):
        quantity = f"second-condition {quantity}"
        numbers = cell["second_advantage"], cell["second_low"], cell["second_high"]
    least, most = (0.0, math.inf) if invades else (-math.inf, 0.0)
    return Check(conditions, quantity, *numbers, least, most, outcome)


def estimate_in_words(check: Any) -> str:
    value, low, high = (
        f"{each + 0.0:.4g}" if abs(each) > 1e-12 else "0" for each in (check.value, check.low, check.high)
    )
    return value if low == high else f"{value} ({low} to {high})"


Test = Callable[[Bench], Iterator[Check | str]]


class Claim(NamedTuple):
    statement: str
    source: str
    test: Test
    at_best: str

    @property
    def method(self) -> str:
        return " ".join((inspect.getdoc(self.test) or "").split())

    @property
    def rule(self) -> str:
        if self.at_best == ANSWERED:
            return "An open question has no verdict: the numbers answer it."
        return f"{RULE} {_REMARKS.get(self.at_best, '')}".strip()

    def verdict(self, checks: Sequence[Check]) -> str:
        outcomes = {check.outcome for check in checks}
        if self.at_best == ANSWERED or outcomes == {HOLDS}:
            return self.at_best
        if FAILS in outcomes:
            return PARTLY if HOLDS in outcomes else NOT_REPRODUCED
        return UNDECIDED


CLAIMS: dict[str, Claim] = {}


def claim(name: str, statement: str, source: str, at_best: str = REPRODUCED) -> Callable[[Test], Test]:
    """Register a test. Its docstring describes it, and it yields checks and any findings in words."""

    def register(test: Test) -> Test:
        CLAIMS[name] = Claim(statement, source, test, at_best)
        return test

    return register


def claim_ids() -> list[str]:
    """Those of one letter together and by number, and the letters in the order in which they were registered."""
    parts = {name: re.split(r"(\d+)", f"{name}.0") for name in CLAIMS}
    letters = [letter for letter, *_ in parts.values()]
    return sorted(CLAIMS, key=lambda name: (letters.index(parts[name][0]), int(parts[name][1])))
