"""The commands: all that `tournaments` and `analysis` export, and `strategies`. Listing them imports none."""

import ast
import functools
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from ..core.inputs import choice

_ROOT = Path(__file__).parents[1]


class Command(NamedTuple):
    module: str  # within aspirant
    function: str

    @property
    def description(self) -> str:
        """The first line of its file."""
        source = _ROOT.joinpath(*self.module.split(".")).with_suffix(".py").read_text(encoding="utf-8")
        return (ast.get_docstring(ast.parse(source)) or "").splitlines()[0]

    def imported(self) -> Callable[..., Any]:
        return getattr(import_module(f"..{self.module}", __package__), self.function)


@functools.cache
def commands() -> dict[str, Command]:
    """By their names on the command line."""
    found = {"strategies": Command("strategies.catalogue", "catalogue")}
    for package in ("tournaments", "analysis"):
        exports: Any = ast.parse((_ROOT / package / "__init__.pyi").read_text(encoding="utf-8")).body
        for line in exports:
            function = line.names[0].name
            found[function.replace("_", "-")] = Command(f"{package}.{line.module}", function)
    return found


def command_named(name: str) -> Callable[..., Any]:
    """By its name on the command line, or its function's."""
    known = commands() | {each.function: each for each in commands().values() if "_" not in each.function}
    return known[choice(name, "command", known)].imported()
