"""The best reply as a strategy: `reply:RESIDENT`."""

from collections.abc import Hashable, Mapping
from typing import Any

from ...core.inputs import InputError
from ..conditions import Conditions
from ..families import Family, Strategy
from ..games import Game

PREFIX = "reply:"


class ReplyFamily(Family):
    """It has its resident's parameters, and is solved anew for the conditions of each match."""

    reads_conditions = True

    def __init__(self, resident: Family) -> None:
        self.resident = resident
        self.name = PREFIX + resident.name
        self.parameters = resident.parameters
        self.has_spec = resident.has_spec
        self.usual_sweep = resident.usual_sweep
        self.state_name = resident.state_name
        self.has_readings = resident.has_readings
        self.package = resident.package

    def checked(self, name: str, value: Any) -> Any:
        return self.resident.checked(name, value)

    def label(self, values: Mapping[str, Any]) -> str:
        return PREFIX + self.resident.label(values)

    def identity(self, values: Mapping[str, Any]) -> Hashable:
        return PREFIX, self.resident.identity(values)

    def rule(self, values: Mapping[str, Any], game: Game) -> Any:
        return self.rule_under(values, Conditions(game))

    def rule_under(self, values: Mapping[str, Any], conditions: Conditions) -> Any:
        from .best import playable_reply

        found = playable_reply(self.resident.rule_under(values, conditions), conditions)
        if found.rule is None:
            command = f"aspirant ess {self.resident.label(values)} --against all"
            search = f"With the same options, `{command}` names the best mutant that it finds."
            mend = "Give a number of rounds with --turns." if conditions.long_run else search
            raise InputError(f"no best reply is known, as {found.obstacle}. {mend}")
        return found.rule

    def player(self, values: Mapping[str, Any]) -> Any:
        from .player import ReplyPlayer

        return ReplyPlayer(self.with_values(values))


def reply_to(resident: Strategy) -> Strategy:
    reply = ReplyFamily(resident.family).with_values(resident.parameters)
    return Strategy(reply.family, reply.parameters, PREFIX + resident.spec, resident.has_spec)
