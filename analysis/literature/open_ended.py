"""Published results of open-ended evolution, both second-hand."""

from collections.abc import Iterator

from ...core.confidence import clopper_pearson
from ...core.intervals import Interval
from ...core.wording import counted
from ..evolution.classics import NO_CLASSIC
from ..populations.evolve import evolve
from .bench import Bench
from .checks import Check, between, claim

RACES = 200  # five times as many as were published, whose own share is uncertain by more than a tenth
MUTANTS_IN_A_RACE = 10**5
REACTIVE_MUTANTS = 10**7
_REACTIVE_RUNS = 8


@claim(
    "N1",
    "Among all memory-one strategies, more than 80% of runs of 10^7 generations end near WSLS.",
    "Nowak and Sigmund (1993); second-hand",
)
def wsls_wins_the_race(bench: Bench) -> Iterator[Check | str]:
    """Run their replicator from (0.5, 0.5, 0.5, 0.5), by default in the long run and with no errors but the chances'
    own. A run ends near WSLS if its commonest type is within 0.5 of that, and no other classic is nearer."""
    result = bench.run(
        evolve,
        space="memory-one",
        process="replicator",
        noise=bench.options.get("noise", 0),
        mutants=MUTANTS_IN_A_RACE,
        runs=RACES,
        records=100,
    )
    bench.show("history")
    confidence = 1 - (1 - bench.options["confidence"]) / len(result.panels())
    for title, runs in result.panels("runs"):
        ends = runs["nearest"].value_counts()
        wins = ends.get("wsls", 0)
        share = Interval(wins / len(runs), *clopper_pearson(wins, 0, len(runs), confidence))
        yield between(title, "share of runs that end nearest to wsls", share, least=0.8)
        places = ", ".join(
            f"{count} near no classic" if name == NO_CLASSIC else f"{count} nearest to {name}"
            for name, count in ends.items()
        )
        yield f"At {title}, of {counted(len(runs), 'run')} the ends are {places}."


@claim(
    "N2",
    "Reactive strategies that arise one at a time cooperate in 52% of their moves.",
    "Glynatsi and others; second-hand",
)
def reactive_cooperation(bench: Bench) -> Iterator[Check]:
    """Start 100 players as All-D, under the rule fermi with selection 1. By default they play a donation game with
    b = 3 and c = 1, without errors, and a round is the last with chance 0.001. We allow 2 points either way.
    The runs are long and alike, and so their interval is Student's."""
    noise, turns = bench.options.get("noise", [0]), bench.options.get("turns")
    result = bench.run(
        evolve,
        space="reactive",
        start="alld",
        game=bench.options.get("game", "donation:b=3,c=1"),
        noise=noise,
        prob_end=None if turns else 0.001,
        rule="fermi",
        mutants=REACTIVE_MUTANTS,
        runs=_REACTIVE_RUNS,
        intervals="approximate",
        among=len(noise) * len(turns or [None]),
    )
    bench.show("distribution")
    for title, whole in result.panels("population"):
        rate = Interval.in_table(whole.iloc[0], "cooperation", "cooperation_")
        yield between(title, "cooperation", rate, least=0.5, most=0.54)
