"""The options that the playing commands share."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from ..core import limits
from ..core.axes import GAME, OPTION, Axis, owned_by
from ..core.commands import CONFIDENCE, Seeded
from ..core.confidence import Coverage
from ..core.inputs import InputError, is_infinity, number, tidy, within_limit, written
from ..core.kinds import Choice, Free, Number, Several, Whole
from ..core.options import Option
from ..core.varying import Request, Vary
from ..strategies.conditions import SOLVED_TAIL, Conditions
from ..strategies.families import Strategy
from ..strategies.games import Game, parse_game
from ..strategies.learners import READINGS
from .engine.sums import SAMPLING_METHODS, Precision

NOISE = (0.01, 0.1)
TURNS = 10_000
TOLERANCE = 0.01


class _ErrorRate(Number):
    def read(self, value: Any, name: str) -> float:
        rate = super().read(value, name)
        if number(value, name) and rate < limits.SMALLEST_ERROR_RATE:
            raise InputError(f"{name} must be 0 or at least {limits.SMALLEST_ERROR_RATE:g}, not {value}.")
        return rate


class _Turns(Whole):
    def read(self, value: Any, name: str) -> float:
        return math.inf if is_infinity(value) else super().read(value, name)


WIDTH = Number(0, limits.MAGNITUDE, open_ends=True, keeps_digits=True)
LENGTH = _Turns(1, limits.ROUNDS)
ERROR_RATE = _ErrorRate(0, 0.5)
# With a rarer one, a match would have more rounds than the limit.
_RAREST_ENDING = float(f"{-math.log(SOLVED_TAIL) / limits.ROUNDS:.0e}")

# A command parses its strategies itself, as they may be names in a ready matrix, and resolves them for its study.
STRATEGY = Free(str | Strategy, "SPEC")
STRATEGIES = Free(str | Strategy | Sequence[str | Strategy], "SPEC", is_several=True)
SPECS = "Specs such as tft, al:s=2.7, axl:Gradual or mine.py:Mine, sets such as classic, or in Python any Players."
GAMES = Free(str | Game, "GAME", parse_game, lambda game: game.spec)
GAME_HELP = "standard, zaragoza, kraines, donation:b=3,c=1, or payoffs by letter, as in R=3,S=0,T=5,P=1."

Varied = Annotated[
    list[Request] | None,
    Option(
        Vary(),
        "One or two quantities with their values, as in s=2:3:0.05 noise=0,0.1 or turns=10:10000:x10: a parameter "
        "of the first strategy, a payoff of the game (R, game.S, T, P, or a donation's b and c), or noise, "
        "misperception, turns, prob_end, size or selection.",
    ),
]
Noise = Annotated[
    tuple[float, ...], Option(Several(ERROR_RATE), "Execution error, as 0.01 or 1%.", varies=True)
]
Reading = Annotated[str, Option(Choice(READINGS), "How the learners treat their own errors.")]
Matrix = Annotated[
    Any,
    Option(
        Free(Any, "FILE"),
        "Ready payoffs to use in place of playing: a file, or in Python a table or a result.",
    ),
]


@dataclass(frozen=True, kw_only=True)
class Matches(Seeded):
    title = "Matches"
    noise: Noise = NOISE
    misperception: Annotated[
        float, Option(ERROR_RATE, "The chance of misreading the other's move.", varies=True)
    ] = 0
    turns: Annotated[
        tuple[float, ...],
        Option(Several(LENGTH), "Rounds in a match; inf for the long run.", varies=True),
    ] = (TURNS,)
    prob_end: Annotated[
        tuple[float, ...] | None,
        Option(
            Several(Number(_RAREST_ENDING, 1)),
            "The chance that a round is the last, in place of turns.",
            varies=True,
        ),
    ] = None
    game: Annotated[Game, Option(GAMES, GAME_HELP)] = "standard"  # type: ignore[assignment]

    def axes(self, varied: Sequence[Axis] = ()) -> list[Axis]:
        """Those of noise and of length, unless they are among the `varied`."""
        swept = {axis.option for axis in varied}
        if len({"turns", "prob_end"} & (swept | self.given)) == 2:
            raise InputError("Give either turns (a fixed length) or prob_end (random endings), not both.")
        length = "prob_end" if self.prob_end or "prob_end" in swept else "turns"
        axes = [Axis(name, getattr(self, name)) for name in ("noise", length) if name not in swept]
        count = math.prod(len(axis.values) for axis in axes)
        within_limit(count, limits.PANELS, "combinations of noise and length", "Give fewer, or use --vary")
        return axes

    def conditions(self, cell: Mapping[Axis, Any]) -> Conditions:
        own = owned_by(OPTION, cell)
        letters = owned_by(GAME, cell)
        return Conditions(
            self.game.changed(letters) if letters else self.game,
            own["noise"],
            own.get("turns", math.inf),
            own.get("prob_end", 0.0),
            own.get("misperception", self.misperception),
        )

    @property
    def settings(self) -> dict[str, Any]:
        return super().settings | ({"turns": None} if self.prob_end else {})


@dataclass(frozen=True, kw_only=True)
class Certainty(Seeded):
    intervals: Annotated[
        str,
        Option(
            Choice(["guaranteed", "approximate"]),
            "Approximate ones are Student's: narrower for few and costly samples, but blind to rare outcomes. "
            "The guarantee covers payoffs, verdicts and fixation; means over runs are only widened for rare runs.",
        ),
    ] = "guaranteed"
    confidence: Annotated[
        float, Option(CONFIDENCE, "Of each interval; for verdicts and ranks, of all together.")
    ] = 0.95

    @property
    def coverage(self) -> Coverage:
        return Coverage(self.confidence, is_approximate=self.intervals == "approximate")


@dataclass(frozen=True, kw_only=True)
class Play(Certainty, Matches):
    method: Annotated[
        str,
        Option(
            Choice(["auto", "exact", *SAMPLING_METHODS]),
            "How payoffs are found; auto solves where that is cheap, and python plays the matches of simulate "
            "without compiled code.",
        ),
    ] = "auto"
    repetitions: Annotated[
        int | None, Option(Whole(1, limits.REPETITIONS), "A fixed count of matches for each simulated pair.")
    ] = None
    tolerance: Annotated[
        float,
        Option(
            WIDTH,
            "Sample until intervals are this wide.",
            usual=f"{TOLERANCE}, scaled for a game whose payoffs span less than 1 or more than 25",
        ),
    ] = None  # type: ignore[assignment]

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.repetitions and "tolerance" in self.given:
            raise InputError("Give either repetitions (a fixed count) or tolerance (a width), not both.")
        finest = tidy(self.game.spread * limits.FINEST_TOLERANCE)
        tolerance = number(self.tolerance or usual_tolerance(self.game), "tolerance", finest)
        object.__setattr__(self, "tolerance", tolerance)

    def conditions(self, cell: Mapping[Axis, Any]) -> Conditions:
        conditions = super().conditions(cell)
        if conditions.long_run and self.method in SAMPLING_METHODS:
            raise InputError(
                "An endless match cannot be simulated. Give a number of turns, or use --method auto."
            )
        return conditions

    @property
    def precision(self) -> Precision:
        return Precision(
            self.method,
            self.repetitions,
            self.tolerance,
            1 - self.confidence,
            self.seed,
            self.coverage.is_approximate,
        )

    @property
    def settings(self) -> dict[str, Any]:
        return super().settings | ({"tolerance": None} if self.repetitions else {})


def usual_tolerance(game: Game) -> float:
    """The matches needed grow with the square of the payoffs' spread over the tolerance."""
    scale = game.spread / 5 if 0 < game.spread < 1 else max(game.spread / 25, 1)
    return float(written(TOLERANCE * scale))
