"""The options of `evolve` that say how mutants arise."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from ...core import limits
from ...core.inputs import InputError
from ...core.kinds import Choice, Free, Number, Whole
from ...core.options import Option, Options
from ...strategies.families import Strategy
from ...strategies.spaces import Space
from ...tournaments.options import STRATEGIES
from .model import DRAWS, PROCESSES

_SPACES = Free(str | Space | Sequence[str | Space | Strategy], "SPACE", is_several=True)


@dataclass(frozen=True, kw_only=True)
class SpaceOptions(Options):
    title = "Mutants from spaces"
    space: Annotated[
        Any,
        Option(
            _SPACES,
            "Where mutants come from: memory-one, reactive, or any spec, with ranges as in al:s=0.5..3.5.",
        ),
    ] = None
    process: Annotated[
        str | None,
        Option(
            Choice(PROCESSES),
            "One mutant at a time in a finite population, or Nowak and Sigmund's infinite one.",
            usual="rare",
        ),
    ] = None
    mutants: Annotated[
        int | None,
        Option(
            Whole(1, limits.MUTANTS),
            "The length of a run.",
            usual="among memory-one strategies 1000000, or 100000 in the replicator; otherwise what about two "
            "minutes buy",
        ),
    ] = None
    draw: Annotated[
        str | None,
        Option(
            Choice(DRAWS),
            "How a value is drawn from a range; arcsine favours its ends.",
            usual="uniform, and arcsine in the replicator",
        ),
    ] = None
    step: Annotated[
        float | None,
        Option(
            Number(limits.SMALLEST_STEP, limits.MAGNITUDE),
            "A mutant in its parent's space differs from it by at most this in each parameter.",
            usual="it is drawn anywhere",
        ),
    ] = None


@dataclass(frozen=True, kw_only=True)
class GridOptions(Options):
    title = "Mutants on a grid"
    among: Annotated[
        Any, Option(STRATEGIES, "Other strategies that mutation brings in, such as classic.")
    ] = None
    reach: Annotated[
        int, Option(Whole(1, limits.SWEEP_VALUES), "A mutation moves the parameter by up to so many values.")
    ] = 1
    steps: Annotated[
        int | None, Option(Whole(1, limits.STEPS), "The length of a run.", usual="10000 x size")
    ] = None


class _Starts(Free):
    def takes(self, word: str) -> bool:
        """Not a further word, which may be the strategy."""
        return False


@dataclass(frozen=True, kw_only=True)
class RunOptions(Options):
    title = "Runs"
    start: Annotated[
        Any,
        Option(
            _Starts(float | str | Strategy | Sequence[str | Strategy], "START", is_several=True),
            "What all players are at first: a value on the grid, or with spaces a spec. Give it again for "
            "several, which the runs take in turn.",
            usual="the value nearest to the strategy's own; with spaces the two ends of each, or in the "
            "replicator the middle",
        ),
    ] = None
    mutation: Annotated[
        float,
        Option(
            Number(0, 1),
            "The chance that an offspring mutates, or in the replicator that a generation has a mutant.",
        ),
    ] = 0.01
    runs: Annotated[int, Option(Whole(1, limits.RUNS), "Independent runs.")] = 16
    records: Annotated[
        int, Option(Whole(1, limits.TABLE_ROWS), "The times after the start at which runs are measured.")
    ] = 200


def refuse(given: Collection[str], why: str) -> None:
    """Options that would have no effect."""
    if given:
        raise InputError(f"{min(given)} {why}")
