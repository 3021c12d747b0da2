"""Runs the public functions for claims, under the user's assumptions, and records each as a command line."""

import shlex
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from ...core.inputs import listed, tidy, written
from ...core.results import Result
from ...strategies.families import built_in_family
from ...strategies.games import parse_game
from ...tournaments.options import NOISE, usual_tolerance


class Shown(NamedTuple):
    command: str  # as a line
    figure: str


class Bench:
    """`options` holds the seed, the confidence, and only those assumptions that the user changed.

    `errors` is the learners' reading. Benches may share their `results`, which are by command line.
    """

    def __init__(self, options: Mapping[str, Any], errors: str, results: dict[str, Any]) -> None:
        self.options = options
        self.errors = errors
        self.results = results
        self.game = parse_game(options.get("game", "standard"))
        self.rates = sorted(options.get("noise", NOISE))
        self.panels = len(self.rates) * len(listed(options.get("turns")))
        self.rough_tolerance = 2 * usual_tolerance(self.game)
        self.commands: list[str] = []
        self.shown: list[Shown] = []

    def learner(self, name: str = "al", **parameters: Any) -> str:
        """Its spec under this reading."""
        return built_in_family(name)(errors=self.errors, **parameters).spec

    def run[R: Result](
        self, function: Callable[..., R], *arguments: str, among: int = 1, **keywords: Any
    ) -> R:
        """A command's result. Its intervals are widened so that `among` times as many would all hold."""
        options = {
            name: value for name, value in self.options.items() if name in vars(function)["options"]
        } | keywords
        options = {name: value for name, value in options.items() if value is not None}
        options["confidence"] = tidy(1 - (1 - options["confidence"]) / among)
        line = command_line(function.__name__, arguments, options)
        self.commands.append(line)
        if line not in self.results:
            self.results[line] = function(*arguments, **options)
        return self.results[line]

    def show(self, figure: str = "") -> None:
        """Put a figure of the latest result, by default its main one, in the report."""
        self.shown.append(Shown(self.commands[-1], figure))


def command_line(command: str, arguments: Any, options: Mapping[str, Any]) -> str:
    words = ["aspirant", command.replace("_", "-"), *arguments]
    for name, value in sorted(options.items()):
        words.append(f"--{name.replace('_', '-')}")
        words += [] if value is True else map(written, listed(value))
    return shlex.join(words)
