"""Wakano and Yamamura's claims about the memory-one strategies."""

import itertools
import math
from collections.abc import Iterator

from ...core.intervals import Interval
from ...core.wording import length_in_words, percent
from ...strategies.games import tie_among
from ...strategies.specs import parse_strategies, without_second_openings
from ...tournaments.payoffs import payoffs
from ..ess import ess
from .bench import Bench
from .checks import FAILS, HOLDS, Check, between, claim, contest
from .learners import NOTE


@claim("W9", "A WSLS population earns less than an All-C one, and more so with more noise.", NOTE)
def wsls_earns_less(bench: Bench) -> Iterator[Check]:
    """Solve both against themselves. The shortfall of WSLS must exceed that at the next lower error rate, from none."""
    table = bench.run(payoffs, "allc", "wsls", noise=sorted({0, *bench.rates})).table
    for turns, rows in table.query("player == opponent").groupby("turns"):
        own = rows.pivot(index="noise", columns="player", values="payoff")
        for (_, before), (rate, gap) in itertools.pairwise((own["allc"] - own["wsls"]).items()):
            title = f"{percent(rate)} error, {length_in_words(turns)}"
            yield between(
                title,
                "payoff of allc less that of wsls",
                Interval.exact(gap),
                least=before if before > tie_among(bench.game) else 0,
            )


@claim("W10", "Among the memory-one strategies, only GRIM and All-D are ESS.", NOTE)
def only_grim_and_alld(bench: Bench) -> Iterator[Check]:
    """Solve each of the 16 pure ones against the others, by default in the long run. These two must repel all, and
    no other may. A check shows the best mutant. Strategies that mix are not tried as residents."""
    for resident in without_second_openings(parse_strategies("memory-one")):
        vector = [int(resident.parameters[each]) for each in ("cc", "cd", "dc", "dd")]
        is_grim_or_alld = not any(vector[1:])
        result = bench.run(ess, resident.spec, against="memory-one", turns=bench.options.get("turns", "inf"))
        for title, cells in result.panels():
            check = contest(title, cells, invades=False)._replace(
                quantity=f"best mutant's advantage among {tuple(vector)}"
            )
            opposite = check._replace(
                least=0, most=math.inf, outcome=FAILS if check.outcome == HOLDS else HOLDS
            )
            yield check if is_grim_or_alld else opposite


@claim("W11", "WSLS invades the Pavlov-like strategy, and All-D invades WSLS.", NOTE)
def chain_of_invasions(bench: Bench) -> Iterator[Check]:
    """Solve both contests at each error rate. The vector of the Pavlov-like strategy is second-hand."""
    for resident, mutant in ("pavlov-like", "wsls"), ("wsls", "alld"):
        for title, cell in bench.run(ess, resident, against=mutant).panels():
            yield contest(title, cell, invades=True)
