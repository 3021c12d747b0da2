"""Test the published claims, and write an HTML report."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, NamedTuple

import pandas as pd

from ...core.commands import CONFIDENCE, Seeded, begin, command
from ...core.inputs import InputError, listed, written
from ...core.kinds import Choice, Several
from ...core.options import Option
from ...core.results import Drawing, Result
from ...core.wording import joined, percent
from ...strategies.learners import READINGS
from ...tournaments.options import ERROR_RATE, GAME_HELP, GAMES, LENGTH, Reading
from . import learners, memory_one, norms, open_ended, questions  # noqa: F401  (importing them fills the register)
from .bench import Bench
from .checks import ANSWERED, CLAIMS, FAILS, HOLDS, OPEN, Check, claim_ids, estimate_in_words
from .sensitivity import SENSITIVITY, stable_ranges

_CHECKS_NAMED = 2
_IDS = [*claim_ids(), SENSITIVITY]


class Claims(Result, kind="claims"):
    """A row for each claim. `details` says more:

    - `checks`, and the `commands` behind them;
    - `readings`: each of Wakano's claims under each reading of the learners' errors;
    - `sensitivity`: the stable range of s by length and reading;
    - under each name in `figures`, the tables of the result that the figure draws.
    """

    @property
    def departure(self) -> str:
        """How these tests' assumptions differ from the statements', if they do."""
        changed = [
            f"{name} {' and '.join(map(written, listed(self.settings[name])))}"
            for name in ("game", "turns", "noise", "errors")
            if self.settings.get(name, READINGS[0]) != READINGS[0]
        ]
        return (
            f"Every claim was tested with {', '.join(changed)}, whatever its statement names."
            if changed
            else ""
        )

    @property
    def caption(self) -> str:
        level = percent(self.settings["confidence"])
        return f"The intervals behind a verdict hold together with {level} confidence."

    def lines(self) -> list[str]:
        counts = ", ".join(
            f"{count} {verdict}" for verdict, count in self.table["verdict"].value_counts().items()
        )
        lines = [
            joined(counts and f"{counts}.", self.departure, self.caption, "Saved results hold report.html.")
        ]
        for name, rows in self.details.get("readings", pd.DataFrame(columns=["id"])).groupby(
            "id", sort=False
        ):
            if rows["verdict"].nunique() > 1:
                verdicts = (f"{row.verdict} with errors {row.errors}" for row in rows.itertuples())
                lines.append(f"{name} depends on the reading: {'; '.join(verdicts)}.")
        return lines

    def shown(self) -> pd.DataFrame:
        return self.table[["id", "claim", "verdict", "evidence"]]

    def experiment(self, name: str) -> Result:
        """The result that one of the report's figures draws, by its name in `details["figures"]`."""
        tables = {
            key.removeprefix(f"{name}-"): each
            for key, each in self.details.items()
            if key.startswith(f"{name}-")
        }
        return Result.restored(self.facts["experiments"][name], tables)

    def drawings(self) -> dict[str, Drawing]:
        if SENSITIVITY not in self.details:
            return {}
        from ..figures.claims import stable_range_panels

        return {
            SENSITIVITY: partial(
                stable_range_panels, self.details[SENSITIVITY], self.settings.get("game", "standard")
            )
        }

    def report(self) -> str:
        """One self-contained HTML page."""
        from .report import render

        return render(self)

    def documents(self) -> dict[str, str]:
        return {"report.html": self.report()}


@dataclass(frozen=True, kw_only=True)
class _Assumptions(Seeded):
    title = "Assumptions for every claim"
    noise: Annotated[
        Any, Option(Several(ERROR_RATE), "Execution error.", usual="0.01 0.1, and 0 on networks")
    ] = None
    turns: Annotated[Any, Option(Several(LENGTH), "Rounds.", usual="10000, and 52 on networks")] = None
    game: Annotated[Any, Option(GAMES, GAME_HELP, usual="standard, and zaragoza on networks")] = None
    confidence: Annotated[float, Option(CONFIDENCE, "That all intervals behind a verdict hold.")] = 0.95


class _Tested(NamedTuple):
    bench: Bench
    checks: list[Check]
    verdict: str
    evidence: str


@command()
def claims(
    ids: Annotated[
        Sequence[str] | None,
        Option(
            Several(Choice(_IDS, "claim")),
            "Claims, or sensitivity for the stable range of s by length and reading.",
            usual="all",
        ),
    ] = None,
    *,
    errors: Reading = READINGS[0],
    assumptions: _Assumptions,
) -> Claims:
    """Test published claims and answer open questions. `.report()` gives the HTML report."""
    if math.inf in (assumptions.turns or ()):
        raise InputError(
            "The claims are about learners, whose long run is not solved. Give a number of turns."
        )
    asked = [each for each in _IDS if each in (ids or _IDS)]
    begin(ids=asked)
    options = {name: value for name, value in assumptions.settings.items() if value is not None}
    results: dict[str, Any] = {}
    tested = {name: _test(name, Bench(options, errors, results)) for name in asked if name in CLAIMS}
    readings = [
        (name, reading, *_test(name, Bench(options, reading, results))[2:])
        for name in tested
        for reading in READINGS
        if CLAIMS[name].source == learners.NOTE
    ]
    details = {
        "checks": _checks(tested),
        "commands": pd.DataFrame(
            [(name, line) for name, own in tested.items() for line in dict.fromkeys(own.bench.commands)],
            columns=["id", "command"],
        ),
        "readings": pd.DataFrame(readings, columns=["id", "errors", "verdict", "evidence"]),
    }
    figures, experiments = [], {}
    for name, own in tested.items():
        for line, figure in own.bench.shown:
            result = results[line]
            stem = f"{result.command}{list(results).index(line) + 1}"
            details |= {f"{stem}-{key}": table for key, table in result.tables.items()}
            experiments[stem] = result.manifest
            figures.append((name, stem, figure))
    details["figures"] = pd.DataFrame(figures, columns=["id", "result", "figure"])
    if SENSITIVITY in asked:
        details[SENSITIVITY] = stable_ranges(options)
    return Claims(_verdicts(tested), details, {"experiments": experiments})


def _test(name: str, bench: Bench) -> _Tested:
    found = list(CLAIMS[name].test(bench))
    checks = [each for each in found if isinstance(each, Check)]
    words = [each for each in found if isinstance(each, str)]
    verdict = CLAIMS[name].verdict(checks)
    return _Tested(
        bench, checks, verdict, "\n".join(words if verdict == ANSWERED else [_tally(checks), *words])
    )


def _verdicts(tested: dict[str, _Tested]) -> pd.DataFrame:
    rows = []
    for name, own in tested.items():
        claim = CLAIMS[name]
        rows.append(
            (name, claim.statement, own.verdict, own.evidence, claim.source, claim.method, claim.rule)
        )
    return pd.DataFrame(rows, columns=["id", "claim", "verdict", "evidence", "source", "test", "rule"])


def _checks(tested: dict[str, _Tested]) -> pd.DataFrame:
    rows = [(name, *check) for name, own in tested.items() for check in own.checks]
    return pd.DataFrame(rows, columns=["id", *Check._fields]).astype(Check.__annotations__)


def _tally(checks: list[Check]) -> str:
    """The count of outcomes, with the checks that tell most: failures, else open ones, else the closest."""
    if not checks:
        return "There is nothing to check under these assumptions."
    by_outcome = {
        outcome: [each for each in checks if each.outcome == outcome] for outcome in (FAILS, OPEN, HOLDS)
    }
    outcome, telling = next((outcome, found) for outcome, found in by_outcome.items() if found)
    telling = sorted(telling, key=lambda each: min(each.value - each.least, each.most - each.value))
    named = telling[: 1 if outcome == HOLDS else _CHECKS_NAMED]
    heading = {FAILS: f"Failing ({len(telling)})", OPEN: f"Open ({len(telling)})", HOLDS: "Closest"}[outcome]
    examples = "; ".join(
        f"{each.quantity} is {estimate_in_words(each)} at {each.conditions}" for each in named
    )
    more = "; and others" if outcome != HOLDS and len(telling) > len(named) else ""
    return f"Checks that hold: {len(by_outcome[HOLDS])} of {len(checks)}. {heading}: {examples}{more}."
