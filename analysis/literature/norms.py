"""Realpe-Gomez and others' claims about EWAN on networks."""

from collections.abc import Iterator

import pandas as pd

from ...core.intervals import Interval
from ...tournaments.network import network
from ...tournaments.networks.measures import MEASURES
from ...tournaments.networks.options import TURNS
from .bench import Bench
from .checks import CALIBRATED, Check, between, claim

PAPER = "Realpe-Gómez and others (2018)"
_MEASURES_IN_A_CLAIM = 6
_APPRECIABLE = 0.1  # standard deviations among agents


def _experiment(bench: Bench, figure: str, table: str, *measures: str) -> Iterator[tuple[str, pd.Series]]:
    """Each row of a table of the paper's experiment that is about these measures, with its conditions in words."""
    runs = min(max(200_000 // sum(bench.options.get("turns", [TURNS])), 20), 400)
    result = bench.run(network, runs=runs, among=_MEASURES_IN_A_CLAIM * bench.panels)
    bench.show(figure)
    for title, rows in result.panels(table):
        for _, row in rows[rows["measure"].isin(measures)].iterrows():
            yield title, row


@claim("E1", "Cooperation decays from 60% to about 35% over 52 rounds.", PAPER, CALIBRATED)
def decay(bench: Bench) -> Iterator[Check]:
    """On each network, the first and last round must be within 5 points of these. The paper reads them off a curve.
    EWAN's defaults were chosen to give them."""
    bounds = {"cooperation_first": (0.55, 0.65), "cooperation_last": (0.3, 0.4)}
    for title, row in _experiment(bench, "cooperation", "measures", *bounds):
        quantity = f"{MEASURES[row['measure']]}, {row['topology']}"
        yield between(title, quantity, Interval.in_table(row, "value"), *bounds[row["measure"]])


@claim("E2", "The network's structure has no appreciable effect on cooperation.", PAPER)
def no_effect(bench: Bench) -> Iterator[Check]:
    """Between any two networks, cooperation in the last round and in all rounds must differ by less than a tenth of a
    standard deviation among agents."""
    for title, row in _experiment(
        bench, "comparisons", "comparisons", "cooperation_last", "cooperation_mean"
    ):
        yield between(
            title, _effect_of(row), Interval.in_table(row, "effect", "effect_"), -_APPRECIABLE, _APPRECIABLE
        )


@claim(
    "E3", "Agents are moody: cooperating neighbours raise cooperation after C, and lower it after D.", PAPER
)
def moody(bench: Bench) -> Iterator[Check]:
    """On each network, the slope of P(C) in the number of cooperating neighbours must be above 0 after C, and below 0
    after D."""
    bounds = {"slope_after_c": {"least": 0}, "slope_after_d": {"most": 0}}
    for title, row in _experiment(bench, "conditional", "measures", *bounds):
        quantity = f"{MEASURES[row['measure']]}, {row['topology']}"
        yield between(title, quantity, Interval.in_table(row, "value"), **bounds[row["measure"]])


@claim("E4", "The final P(C) is more peaked on the reshuffled lattice than on the static one.", PAPER)
def more_peaked(bench: Bench) -> Iterator[Check]:
    """The largest share of agents whose final P(C) lies in one window of width 0.1 must be lower on the static one."""
    for title, row in _experiment(bench, "chances", "comparisons", "chance_peak"):
        if (row["topology"], row["versus"]) == ("static", "dynamic"):
            yield between(
                title, "that share, static less dynamic", Interval.in_table(row, "difference"), most=0
            )


@claim("E5", "The network's structure changes the balance of individual and normative drive.", PAPER)
def balance_changes(bench: Bench) -> Iterator[Check]:
    """Between each two networks, the mean and the spread of each drive, and the share of agents whom the norm leads,
    must differ by a tenth of a standard deviation among agents: the yardstick of E2."""
    measures = "individual_mean", "individual_sd", "normative_mean", "normative_sd", "norm_led"
    for title, row in _experiment(bench, "drives", "comparisons", *measures):
        value = row["effect"]
        low = row["effect_low"]
        high = row["effect_high"]
        size = Interval(abs(value), max(low, -high, 0), max(high, -low))
        yield between(title, f"size of the {_effect_of(row)}", size, least=_APPRECIABLE)


@claim("E6", "The mean-field model agrees in kind with the full one.", PAPER)
def mean_field_agrees(bench: Bench) -> Iterator[Check]:
    """On each network, cooperation in the last round and in all rounds must be within 5 points of the mean field's.
    The mean field is derived here from the rule, as the paper's appendix was not at hand."""
    for title, row in _experiment(bench, "cooperation", "measures", "cooperation_last", "cooperation_mean"):
        quantity = f"{MEASURES[row['measure']]}, {row['topology']} less mean field"
        yield between(
            title, quantity, Interval.in_table(row, "value") - Interval.exact(row["mean_field"]), -0.05, 0.05
        )


def _effect_of(row: pd.Series) -> str:
    return f"effect on {MEASURES[row['measure']]}, {row['topology']} less {row['versus']}"
