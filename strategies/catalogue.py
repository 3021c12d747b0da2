"""List the strategies and their parameters, or say how some would be played."""

from typing import Annotated, Any

import pandas as pd

from ..core.commands import begin, command
from ..core.inputs import written
from ..core.kinds import Flag, Free
from ..core.options import Option
from ..core.results import Result
from .register import BUILT_IN
from .specs import parse_strategies, saved


class Catalogue(Result, kind="catalogue"):
    def lines(self) -> list[str]:
        if "runs" in self.table:
            counts = (self.table["runs"] == way for way in ("solved", "compiled", "python"))
            return [
                "{} solved, {} compiled and {} in Python, ".format(*map(sum, counts))
                + "as checked in the standard game at 200 rounds and 5% error."
            ]
        return [
            "Set parameters after a colon, as in al:s=2.6,errors=noticed. axelrod's strategies are axl:Name, "
            "and your own are mine.py:Name."
        ]

    def shown(self) -> pd.DataFrame:
        return self.table.drop(columns="player", errors="ignore")


@command(saves=False)
def catalogue(
    strategies: Annotated[
        Any, Option(Free(Any, "SPEC", is_several=True), "Say how each of these would be played, and why.")
    ] = None,
    *,
    axelrod: Annotated[bool, Option(Flag(), "Say that of all axelrod's strategies.")] = False,
) -> Catalogue:
    """The built-in strategies: spec, description, source, parameters and the name of the Player class.

    Of named ones, whether each is solved, compiled or runs in Python. That compiles and checks every Player.
    """
    named = parse_strategies([strategies or [], ["axl:all"] * axelrod])
    begin(strategies=list(map(saved, named)) or None, axelrod=None)
    return Catalogue(_how_they_run(named) if named else _built_in())


def _how_they_run(strategies: list[Any]) -> pd.DataFrame:
    from ..tournaments.engine.abilities import abilities

    table = pd.DataFrame(abilities(strategies))
    table.insert(0, "spec", [each.spec for each in strategies])
    return table


def _built_in() -> pd.DataFrame:
    rows = [
        {
            "spec": family().spec,
            "description": str(family.__doc__).splitlines()[0],
            "source": family.source,
            "parameters": ", ".join(
                name if each.default is None else f"{name}={written(each.default)}"
                for name, each in family.parameters.items()
            ),
            "player": family.player_name,
        }
        for family in BUILT_IN.values()
    ]
    return pd.DataFrame(rows)
