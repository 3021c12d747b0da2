"""Show one match round by round, and plot it."""

from collections.abc import Sequence
from functools import partial
from typing import Annotated, Any

import numpy as np
import pandas as pd

from ..core import limits
from ..core.commands import begin, command
from ..core.inputs import InputError, within_limit
from ..core.options import Option
from ..core.results import Drawing
from ..strategies.blame import blaming
from ..strategies.conditions import Conditions
from ..strategies.families import Strategy
from ..strategies.specs import parse_strategies
from .engine.field import Entrant
from .engine.stepping import Luck, Record, RuleSeat, play_rounds
from .options import STRATEGY, Matches
from .results import Outcome
from .sources import Played

_MOST_IN_WORDS = 4
SIDES = ("player", "opponent")

SideA = Annotated[Any, Option(STRATEGY, "Side A: a spec such as al:s=2.7, or in Python any Player.")]
SideB = Annotated[Any, Option(STRATEGY, "Side B.")]


class Match(Outcome, kind="match"):
    """`details["sides"]` names each side and its inner state. States are those held before the round's move."""

    def lines(self) -> list[str]:
        lines = []
        for panel in self.panels():
            sides = [
                f"{spec} earned {panel.rows[f'{side}_payoff'].mean():.3f} a round and cooperated in "
                f"{(panel.rows[f'{side}_executed'] == 'C').mean():.0%}"
                for side, spec in zip(SIDES, self.details["sides"]["spec"], strict=True)
            ]
            lines.append(f"{panel.lead}{', '.join(sides)}.")
        return [*lines, self.caption]

    def shown(self) -> pd.DataFrame:
        table = self.table if self.axes.count > 1 else self.table.loc[:, "round":]
        table = table.drop(columns=[name for name in table if "_state_" in name])
        return table.rename(columns=lambda name: name.replace("player_", "A ").replace("opponent_", "B "))

    def drawings(self) -> dict[str, Drawing]:
        from .figures.match import moves_and_states

        return {"match": partial(moves_and_states, self.table, self.axes, self.details["sides"])}


@command(noise=0)
def match(player: SideA, opponent: SideB, *, matches: Matches) -> Match:
    """One match: each side's intended and executed move, payoff and inner state in every round."""
    source = two_sides(player, opponent, matches)
    lengths = [_length(conditions, matches.seed) for conditions in source.conditions]
    within_limit(sum(lengths), limits.TRACED_ROUNDS, "rounds to show", "Use payoffs for means")
    begin(source.axes, **dict(zip(SIDES, source.saved, strict=True)), **source.settings)

    tables = []
    for columns, conditions, rounds in zip(source.columns_by_cell(), source.conditions, lengths, strict=True):
        record = _play(source.field.strategies, conditions, rounds, matches.seed)
        tables.append(pd.DataFrame(columns | _columns(record, conditions)))
    states = [each.family.state_name for each in source.strategies]
    sides = pd.DataFrame({"side": SIDES, "spec": source.labels[0], "state": states})
    return Match(pd.concat(tables, ignore_index=True), {"sides": sides}, source.facts)


def two_sides(player: Any, opponent: Any, matches: Matches) -> Played:
    pair = parse_strategies([player, opponent])
    if len(pair) != 2:
        raise InputError("A match is between two single strategies. For sets, use payoffs.")
    source = Played(pair, matches)
    if any(conditions.long_run for conditions in source.conditions):
        raise InputError("An endless match cannot be shown. Give a number of turns.")
    return source


def _length(conditions: Conditions, seed: int) -> int:
    if conditions.prob_end:
        return int(np.random.default_rng([seed, 1]).geometric(conditions.prob_end))
    return int(conditions.turns)


def _play(pair: Sequence[Strategy], conditions: Conditions, rounds: int, seed: int) -> Record:
    """With the rules as they were written, as a reduced machine has lost the names of its states."""
    first, second = (Entrant(each, each.rule_under(conditions)) for each in pair)
    if first.runs_foreign_code or second.runs_foreign_code:
        from .engine.python_matches import Pairing

        return Pairing(first, second, conditions, seed).match(0, rounds, with_states=True)
    random = np.random.default_rng([seed, 0])
    luck = [_luck(random, conditions, rounds) for _ in pair]
    record = Record(with_states=True)
    with blaming(f"{first.strategy.spec} against {second.strategy.spec} failed"):
        play_rounds([RuleSeat(first.rule, luck[0]), RuleSeat(second.rule, luck[1])], luck, rounds, record)
    return record


def _luck(random: np.random.Generator, conditions: Conditions, rounds: int) -> Luck:
    return Luck(
        slips=(random.random(rounds) < conditions.noise).tolist(),
        misreads=(random.random(rounds) < conditions.misperception).tolist(),
        moves=random.random(rounds).tolist(),
        branches=random.random(rounds + 1).tolist(),
    )


def _columns(record: Record, conditions: Conditions) -> dict[str, Any]:
    assert record.states
    moves = np.array(["C", "D"])
    intended = np.array(record.intended, int)
    executed = np.array(record.executed, int)
    columns: dict[str, Any] = {"round": np.arange(record.round) + 1}
    for seat, side in enumerate(SIDES):
        columns[f"{side}_intended"] = moves[intended[seat]]
        columns[f"{side}_executed"] = moves[executed[seat]]
        columns[f"{side}_payoff"] = np.array(conditions.game, float)[2 * executed[seat] + executed[1 - seat]]
        columns |= _state_columns(side, record.states[seat])
    return columns


def _state_columns(side: str, states: list[Any]) -> dict[str, Any]:
    """An Agent has a column for each of its numbers too."""
    if not isinstance(states[0], dict):
        return {f"{side}_state": _as_column(states)}
    in_words = [
        ", ".join(f"{name}={_short(value)}" for name, value in list(state.items())[:_MOST_IN_WORDS])
        for state in states
    ]
    columns = {
        f"{side}_state_{name}": _as_column([state.get(name) for state in states]) for name in states[0]
    }
    return {f"{side}_state": in_words} | columns


def _short(value: Any) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def _as_column(values: list[Any]) -> list[Any]:
    return values if all(isinstance(value, int | float) for value in values) else list(map(str, values))
