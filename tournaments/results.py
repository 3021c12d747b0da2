"""What the results of all commands that rest on matches share: their conditions in words, and strategies' names."""

import contextlib
import math
from collections.abc import Mapping

from ..core.axes import GAME, OPTION
from ..core.inputs import InputError, listed, written
from ..core.results import Result
from ..core.wording import joined, length_in_words, percent, sentence, span
from ..strategies.games import DONATION, parse_game
from ..strategies.machines import WELL_KNOWN
from ..strategies.specs import parse_strategy


class Outcome(Result):
    @property
    def caption(self) -> str:
        return self.conditions

    @property
    def conditions(self) -> str:
        """The game, the lengths and the learners' reading of errors: each of them can flip a verdict."""
        if "matrix" in self.settings:
            return joined("Payoffs from a ready matrix.", self.approximation)
        misperception = self.settings.get("misperception")
        readings = self.facts.get("readings")
        parts = [
            self.game_in_words,
            self._lengths_in_words(),
            f"{percent(misperception)} misperception" if misperception else "",
            f"learners' own errors {' or '.join(readings)}" if readings else "",
        ]
        return joined(sentence(parts), self.approximation)

    @property
    def approximation(self) -> str:
        return (
            "Intervals are approximate (Student's)."
            if self.settings.get("intervals") == "approximate"
            else ""
        )

    @property
    def population(self) -> str:
        size, selection = (self.values_of(name) for name in ("size", "selection"))
        size = size or [sum(self.settings["counts"])]
        players = span(size[0], size[-1], "{:,}".format)
        return (
            f"{players} players, rule {self.settings['rule']}, selection {span(selection[0], selection[-1])}."
        )

    @property
    def is_finite(self) -> bool:
        return bool(self.values_of("size"))

    @property
    def level(self) -> str:
        return percent(self.settings["confidence"])

    @property
    def names(self) -> dict[str, str]:
        return WELL_KNOWN

    def labelled(self, labels: Mapping[str, str]) -> dict[str, str]:
        """A built-in may be named in any of its forms: `al` stands for al:s=2.7 too."""
        specs = {}
        for key, name in labels.items():
            with contextlib.suppress(InputError):
                if not isinstance(key, str) or not (".p" in key or key.lower().startswith("ax")):
                    specs[parse_strategy(key).spec] = name
        return self.names | specs | dict(labels)

    def values_of(self, option: str) -> list[float]:
        own = [axis.values for axis in self.axes if axis.owner == OPTION and axis.quantity == option]
        return sorted(own[0] if own else listed(self.settings.get(option, [])))

    @property
    def varied_payoffs(self) -> list[str]:
        return [axis.quantity for axis in self.axes if axis.owner == GAME]

    @property
    def game_in_words(self) -> str:
        """With only the payoffs that are the same throughout."""
        game = parse_game(self.settings["game"])
        letters = self.varied_payoffs
        if not letters:
            return game.description
        is_donation = any(letter in DONATION for letter in letters)
        payoffs = {"b": game.T, "c": -game.S} if is_donation else game._asdict()
        fixed = ", ".join(
            f"{letter}={written(value)}" for letter, value in payoffs.items() if letter not in letters
        )
        name = "donation game" if is_donation else "game"
        return f"{name} with {fixed}" if fixed else name

    def _lengths_in_words(self) -> str:
        for axis in self.axes.fixed:
            if axis.option == "turns":
                return " and ".join(map(length_in_words, axis.values))
            if axis.option == "prob_end":
                return " and ".join(length_in_words(math.inf, chance) for chance in axis.values)
        return ""


class OfMatrices(Outcome):
    """One that is uncertain only if the matrices in `details["payoffs"]` are."""

    @property
    def uncertainty(self) -> str:
        payoffs = self.details["payoffs"]
        if payoffs["stderr"].any():
            return f"Intervals are {self.level}, from simulated payoffs."
        is_bounded = (payoffs["low"] < payoffs["high"]).any()
        return "Intervals are from payoffs that are solved to a proven bound." if is_bounded else ""
