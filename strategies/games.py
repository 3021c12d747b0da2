"""Symmetric two-move games."""

import functools
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ..core import limits
from ..core.inputs import InputError, assignments, choice, number, subtract_decimals, tidy, written

OUTCOMES = ("CC", "CD", "DC", "DD")
DONATION = ("b", "c")  # the benefit and the cost that make such a game

# Numbers are read to 12 significant digits, and as 0 up to 1e-15. That must be negligible beside the payoffs' span.
_MAX_RELATIVE_ROUNDING = 1e-5
_MIN_SPAN = 1e-10
_MIN_RELATIVE_SPAN = 1e-6


class Game(NamedTuple):
    """The payoffs of CC, CD, DC and DD, own move first."""

    R: float
    S: float
    T: float
    P: float

    def payoff(self, outcome: str) -> float:
        return self[OUTCOMES.index(outcome)]

    @property
    def spread(self) -> float:
        return max(self) - min(self)

    @property
    def is_donation(self) -> bool:
        """Whether C costs one's own -S and gives the other T, and nothing else pays."""
        return self.P == 0 and tidy(self.T + self.S) == self.R

    def changed(self, letters: Mapping[str, float]) -> Game:
        """With other values for some of R, S, T and P, or for a donation's b and c."""
        if letters.keys() & DONATION:
            return _donation(letters.get("b", self.T), letters.get("c", -self.S))
        return self._replace(**letters)

    def like(self, aspiration: float) -> float:
        """The aspiration that stands between P and R here as this one does in the standard game."""
        standard = GAMES["standard"]
        if self.R <= self.P:
            return tidy(min(self) + aspiration / standard.spread * self.spread)
        return tidy(self.P + (aspiration - standard.P) / (standard.R - standard.P) * (self.R - self.P))

    def scale_step(self, step: float) -> float:
        """The difference between two aspirations that differ by `step` in the standard game."""
        standard = GAMES["standard"]
        if self.R <= self.P:
            return tidy(step / standard.spread * subtract_decimals(max(self), min(self)))
        return tidy(step / (standard.R - standard.P) * subtract_decimals(self.R, self.P))

    def validate_resolution(self) -> None:
        """Reject a game in which reading a parameter would round it by a noticeable part of the span."""
        magnitude = max(map(abs, self))
        if 0 < self.spread < max(_MIN_SPAN, _MIN_RELATIVE_SPAN * magnitude):
            raise InputError(
                f"the payoffs span {self.spread:.3g}, too little for parameters that are read to 12 digits. "
                f"Scale or shift the game to a span of at least {_MIN_SPAN:g}, and at least "
                f"{_MIN_RELATIVE_SPAN:g} times its largest payoff."
            )

    @property
    def spec(self) -> str:
        return next((name for name, game in GAMES.items() if game == self), self.letters)

    @property
    def letters(self) -> str:
        return ",".join(f"{letter}={written(value)}" for letter, value in self._asdict().items())

    @property
    def description(self) -> str:
        return _description(self)


@functools.lru_cache(maxsize=256)  # each rule that is built asks, in case it fails
def _description(game: Game) -> str:
    name = f"{game.spec} game" if game.spec in GAMES else "game"
    return f"{name} ({game.letters.replace(',', ', ')})"


def tie_among(payoffs: Any) -> Any:
    """How close two solved means of these payoffs, along the last axis, must be to count as equal.

    That is 1e-9 in the standard game, and it scales with the game.
    """
    return 2e-10 * np.ptp(payoffs, axis=-1) + 1e-15 * np.abs(payoffs).max(axis=-1)


GAMES = {"standard": Game(3, 0, 5, 1), "zaragoza": Game(7, 0, 10, 0), "kraines": Game(1, -2, 2, -1)}


def parse_game(game: Any) -> Game:
    """A game from a name, `R=3,S=0,T=5,P=1`, `donation:b=3,c=1`, a dict of letters or an axelrod Game."""
    if isinstance(game, Game):
        game = game._asdict()
    elif hasattr(game, "RPST"):
        game = dict(zip("RPST", game.RPST(), strict=True))
    elif isinstance(game, str):
        name, _, parameters = game.partition(":")
        if "=" in name:
            game = assignments(game, "game")
        elif any(map(str.isalpha, name)):
            return _named(choice(name, "game", [*GAMES, "donation"]), parameters)
    if not isinstance(game, Mapping):
        raise InputError(
            "Give the game by name or by letter, as in standard or R=3,S=0,T=5,P=1. "
            "Payoffs by position are refused, because authors order them differently."
        )
    payoffs = _amounts(game, Game._fields)
    if missing := [letter for letter in Game._fields if letter not in payoffs]:
        raise InputError(f"The game lacks {' and '.join(missing)}. Give all four, as in R=3,S=0,T=5,P=1.")
    return Game(**payoffs)


def _named(name: str, parameters: str) -> Game:
    if name in GAMES:
        if parameters.strip():
            raise InputError(f"The {name} game has no parameters. For other payoffs, write R=3,S=0,T=5,P=1.")
        return GAMES[name]
    given = _amounts(assignments(parameters, "donation"), DONATION)
    return _donation(given.get("b", 3.0), given.get("c", 1.0))


def _donation(benefit: float, cost: float) -> Game:
    return parse_game(Game(benefit - cost, -cost, benefit, 0))


def _amounts(given: Mapping[str, Any], letters: tuple[str, ...]) -> dict[str, float]:
    exact = {
        choice(letter, "payoff", letters): number(value, letter, -limits.MAGNITUDE, limits.MAGNITUDE)
        for letter, value in given.items()
    }
    values = [*exact.values(), *([0.0] if letters == DONATION else [])]  # a donation game has P = 0
    span = max(values, default=0) - min(values, default=0)
    for letter, value in exact.items():
        if span and abs(tidy(value) - value) > _MAX_RELATIVE_ROUNDING * span:
            raise InputError(
                f"The payoff {letter}={value!r} would be rounded to {tidy(value):.12g}, in a game whose payoffs "
                f"span only {span:.3g}. Scale the game up, or subtract a constant from all payoffs."
            )
    return {letter: tidy(value) for letter, value in exact.items()}
