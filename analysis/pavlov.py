"""Compare the strategies called Pavlov: which one did that paper mean, and does it matter?"""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

import numpy as np
import pandas as pd

from ..core import limits
from ..core.commands import begin, command
from ..core.inputs import InputError
from ..core.kinds import Flag, Number, Several
from ..core.options import Option
from ..core.wording import spans
from ..strategies.families import Strategy
from ..strategies.games import Game
from ..strategies.learners import READINGS, analog_learner
from ..strategies.rules import Machine
from ..strategies.specs import parse_strategies, parse_strategy
from ..tournaments.engine.sums import Sums
from ..tournaments.options import Play, Reading
from ..tournaments.sources import Played
from .contests import INVADES, SLACK_OF_A_MAP, UNDECIDED, judge
from .pavlov_result import ADAPTIVE, CLASSICS, KRAINES, PAVLOVS, Pavlovs, in_brief
from .recovery import rounds_to_learn, rounds_to_recover

# In the standard game, the Analog Learner is said to resist Pavlov at the one aspiration and invade it at the others.
RESISTING = 2.7
INVADING = [s / 10 for s in range(17, 27)]

_WSLS = ("wsls", KRAINES[1])
_NOISE_CURVE = (0, 0.005, 0.01, 0.02, 0.035, 0.05, 0.075, 0.1, 0.15, 0.2)
_ASPIRATION = Number(-limits.MAGNITUDE, limits.MAGNITUDE)


@command()
def pavlov(
    *,
    adaptive: Annotated[bool, Option(Flag(), "Add Li's two Adaptive Pavlovs, which are axelrod's.")] = False,
    resisting: Annotated[
        float | None,
        Option(
            _ASPIRATION,
            "The s of the Analog Learner that each Pavlov tries to invade.",
            usual="2.7, or as far from P to R in another game",
        ),
    ] = None,
    invading: Annotated[
        tuple[float, ...] | None,
        Option(
            Several(_ASPIRATION),
            "The s of those that try to invade each Pavlov.",
            usual="1.7:2.6:0.1, likewise",
        ),
    ] = None,
    errors: Reading = READINGS[0],
    play: Play,
) -> Pavlovs:
    """The strategies called Pavlov side by side: among themselves, the classics and the Analog Learner."""
    resisting = play.game.like(RESISTING) if resisting is None else resisting
    aspirations = sorted(invading or set(map(play.game.like, INVADING)))
    described = PAVLOVS | ADAPTIVE if adaptive else PAVLOVS
    rivals = parse_strategies([*described, *CLASSICS])
    learners = [analog_learner(s=s, errors=errors) for s in (resisting, *aspirations)]
    source = Played(rivals + learners, play)
    if any(conditions.long_run for conditions in source.conditions):
        raise InputError(
            "The comparison includes the Analog Learner, whose long run is not solved. Give --turns."
        )
    begin(source.axes, resisting=resisting, invading=aspirations, **source.settings)

    pavlovs = range(len(described))
    first_learner, *other_learners = range(len(rivals), source.size)
    pairs = [
        *itertools.product(range(len(rivals)), repeat=2),
        *itertools.product([first_learner], pavlovs),
        *itertools.product(pavlovs, other_learners),
    ]
    residents, mutants = np.transpose(pairs)
    contests = judge(source, residents, mutants, SLACK_OF_A_MAP)
    facts = pd.DataFrame(described.values()).join(
        pd.DataFrame([_timings(rivals[each], play.game) for each in pavlovs])
    )
    tables = []
    for columns, (_, rows) in zip(source.columns_by_cell(), source.axes.panels(contests), strict=True):
        standing = _standing(list(described), [each.spec for each in learners], aspirations, rows)
        tables.append(pd.DataFrame({**columns, "strategy": list(described)}).join([facts, standing]))
    details = {"contests": contests, "self_play": _self_play(rivals[: len(described)], play)}
    return Pavlovs(pd.concat(tables, ignore_index=True), details, source.facts)


def _timings(strategy: Strategy, game: Game) -> dict[str, float]:
    """These need a finite machine, so they are missing for Li's."""
    machine = strategy.rule(game)
    tft = parse_strategy("tft").rule(game)
    if not isinstance(machine, Machine) or not isinstance(tft, Machine):
        return {}
    machine = machine.simplest()
    return {
        "rounds_to_recover": rounds_to_recover(machine),
        "rounds_to_learn_clone": rounds_to_learn(machine),
        "rounds_to_learn_tft": rounds_to_learn(machine, tft.simplest()),
    }


def _standing(
    specs: list[str], learners: list[str], aspirations: list[float], contests: pd.DataFrame
) -> pd.DataFrame:
    """Each Pavlov's payoffs and verdicts, read from the contests under one set of conditions."""
    contests = contests.set_index(["resident", "mutant"])
    verdict = contests["verdict"].to_dict()
    earned = (contests["advantage"] + contests["resident_payoff"]).to_dict()
    rivals = [*specs, *CLASSICS]
    resisting, *invading = learners

    def with_learner(spec: str) -> np.ndarray:
        return np.array([verdict[resisting, spec], *(verdict[spec, each] for each in invading)])

    rows = []
    for spec in specs:
        own = with_learner(spec)
        invaded_at = [spans(aspirations, own[1:] == INVADES)]
        if UNDECIDED in own[1:]:
            invaded_at.append(f"undecided: {spans(aspirations, own[1:] == UNDECIDED)}")
        rows.append(
            {
                "self_payoff": earned[spec, spec],
                "alld_earns": earned[spec, "alld"],
                "earns_from_allc": earned["allc", spec],
                "invades": in_brief(rival for rival in rivals if verdict[rival, spec] == INVADES),
                "invaded_by": in_brief(rival for rival in rivals if verdict[spec, rival] == INVADES),
                "undecided_with": in_brief(
                    each for each in rivals if UNDECIDED in (verdict[each, spec], verdict[spec, each])
                ),
                "as_mutant_in_al": str(own[0]),
                "al_invades_at": "; ".join(filter(None, invaded_at)) or "none",
                "al_verdicts_change": "no" if spec in _WSLS else _any_differ(own, with_learner("wsls")),
            }
        )
    return pd.DataFrame(rows)


def _any_differ(verdicts: np.ndarray, usual: np.ndarray) -> str:
    known = (verdicts != UNDECIDED) & (usual != UNDECIDED)
    if (verdicts != usual)[known].any():
        return "yes"
    return "no" if known.all() else UNDECIDED


def _self_play(pavlovs: Sequence[Strategy], play: Play) -> pd.DataFrame:
    source = Played(pavlovs, replace(play, noise=_NOISE_CURVE))
    question = Sums()
    places = np.arange(len(pavlovs))
    rows = question.payoff(source.each_cell, places, places)
    return source.table({"strategy": source.labels}, **source.measure(question).sums[rows].columns("payoff"))
