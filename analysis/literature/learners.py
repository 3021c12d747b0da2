"""Wakano and Yamamura's claims about their two learners."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ...core.inputs import written
from ...core.intervals import Interval
from ...core.wording import spans
from ...strategies.games import tie_among
from ...tournaments.payoffs import payoffs
from ..contests import INVADES, NEUTRAL, REPELLED, UNDECIDED
from ..ess import ess
from ..invasion.command import invasion
from ..populations.replicator import replicator
from ..verdicts import Verdicts
from .bench import Bench
from .checks import BY_CONSTRUCTION, CALIBRATED, Check, between, claim, contest

NOTE = "Wakano and Yamamura (2001), as a reader's note reports them"
FOUR = ["allc", "alld", "tft", "wsls"]


def _digital_map(bench: Bench) -> Verdicts:
    lowest = min(bench.game)
    step = (bench.game.spread or 1) / 20
    grid = ":".join(map(written, [lowest - 2 * step, lowest + 22 * step, step]))
    result = bench.run(invasion, bench.learner("dl"), vary=f"s={grid}")
    bench.show()
    return result


@claim(
    "W1",
    "For the Digital Learner, only the five ranges of s between the payoffs matter.",
    NOTE,
    BY_CONSTRUCTION,
)
def ranges(bench: Bench) -> Iterator[Check]:
    """Map it over s, from below the lowest payoff to above the highest. All values meet the same errors, so within
    a range no advantage may differ at all. An s equal to a payoff belongs to no range."""
    for title, cells in _digital_map(bench).panels():
        cells = cells[~cells["s"].isin(bench.game)]
        for _, alike in cells.groupby(np.searchsorted(sorted(bench.game), cells["s"])):
            opponent = alike["mutant"].where(alike["role"] == "resident", alike["resident"])
            spread = alike.groupby(["role", opponent])["advantage"].agg(np.ptp).max()
            quantity = f"largest difference in an advantage, s = {spans(alike['s'].unique())}"
            yield between(title, quantity, Interval.exact(spread), most=float(tie_among(bench.game)))


@claim("W2", "The Digital Learner is not an ESS.", NOTE)
def never_stable(bench: Bench) -> Iterator[Check | str]:
    """In each range of s, and at each boundary, one of the five classic strategies must invade. A mutant that
    behaves exactly as the resident does is the same strategy, and is left out."""
    result = _digital_map(bench)
    ends = sorted(bench.game)
    panels = result.axes.panels(result.as_resident)
    for title, cells in panels:
        cells = cells[cells["verdict"] != NEUTRAL]
        stretch = np.searchsorted(ends, cells["s"], "left") + np.searchsorted(ends, cells["s"], "right")
        for _, alike in cells.groupby(stretch):
            best = _most_hopeful(alike)
            quantity = f"advantage of {best['mutant'].iloc[0]} among dl at s = {spans(alike['s'].unique())}"
            yield contest(title, best, invades=True)._replace(quantity=quantity)
    for mutant, cells in panels[0].rows.query("verdict == 'neutral'").groupby("mutant"):
        yield f"At s = {spans(cells['s'])} it is {mutant} itself."


def _most_hopeful(cells: pd.DataFrame) -> pd.DataFrame:
    """The one row whose mutant comes nearest to invading."""
    hope = cells["verdict"].map({INVADES: 2, UNDECIDED: 1, REPELLED: 0})
    return cells[hope == hope.max()].nlargest(1, "advantage")


def _resists(bench: Bench, s: float) -> Iterator[Check]:
    result = bench.run(ess, bench.learner(s=s), against=FOUR)
    bench.show()
    for title, cells in result.panels():
        for _, cell in cells.groupby("mutant", sort=False):
            yield contest(title, cell, invades=False)


@claim("W3", "At s = 2.7 the Analog Learner resists All-C, All-D, TFT and WSLS, at 1% and 10% error.", NOTE)
def resists_at_2_7(bench: Bench) -> Iterator[Check]:
    """Each of the four must be repelled as a rare mutant, at each error rate. The check of TFT at 10% is also one
    of W6, by which the defaults were chosen."""
    return _resists(bench, 2.7)


@claim("W4", "At s = 2.6 it resists the same four, at both error rates.", NOTE)
def resists_at_2_6(bench: Bench) -> Iterator[Check]:
    """Each of the four must be repelled as a rare mutant, at each error rate. The note gives both values of s."""
    return _resists(bench, 2.6)


@claim("W5", "The Analog Learner invades TFT and WSLS for s from 1.7 to 2.6, at both error rates.", NOTE)
def invades_tft_and_wsls(bench: Bench) -> Iterator[Check]:
    """It must invade each at every s in steps of 0.1. A check shows the least favourable s."""
    result = bench.run(invasion, bench.learner(), vary="s=1.7:2.6:0.1", against=["tft", "wsls"])
    bench.show()
    for title, cells in result.panels():
        for _, along_s in cells[cells["role"] == "mutant"].groupby("resident"):
            yield contest(title, along_s, invades=True)


@claim("W6", "At 10% error the Analog Learner resists TFT for s from 2.7 to 2.8.", NOTE, CALIBRATED)
def window_against_tft(bench: Bench) -> Iterator[Check | str]:
    """At the highest error rate, TFT must be repelled at s = 2.7, 2.75 and 2.8. The default game, length and reading
    were chosen to give this window."""
    result = bench.run(invasion, bench.learner(), vary="s=2.5:3:0.05", against="tft", noise=bench.rates[-1])
    bench.show()
    for title, cells in result.axes.panels(result.as_resident):
        repelled = spans(cells["s"], cells["verdict"] == REPELLED) or "none"
        yield f"At {title}, these of s = 2.5 to 3, in steps of 0.05, repel TFT: {repelled}."
        for _, cell in cells.query("2.7 <= s <= 2.8").groupby("s"):
            yield contest(title, cell, invades=False)


@claim("W7", "An Analog Learner with a slightly lower s invades other Analog Learners.", NOTE)
def lower_s_invades(bench: Bench) -> Iterator[Check | str]:
    """For each resident from s = 1.7 to 2.8, the ranges that the note discusses, a mutant 0.1 lower must invade."""
    values = [s / 10 for s in range(17, 29)]
    results = [
        bench.run(
            ess,
            bench.learner(s=s),
            against=bench.learner(s=s - 0.1),
            tolerance=bench.rough_tolerance,
            among=len(values),
        )
        for s in values
    ]
    for panels in zip(*(result.panels() for result in results), strict=True):
        invaded = spans(values, [panel.rows["verdict"].iloc[0] == INVADES for panel in panels]) or "none"
        yield f"At {panels[0].title}, it is known to invade these residents: s = {invaded}."
        for title, cell in panels:
            yield contest(title, cell, invades=True)


@claim("W8", "Near that window of s, TFT stays a small share of the population.", NOTE)
def tft_stays_rare(bench: Bench) -> Iterator[Check]:
    """Under the replicator equation, TFT starts at 1% among Analog Learners with s from 2.6 to 2.9. It must end
    below 10%. The note gives no number for small, or for near."""
    values = [2.6, 2.7, 2.8, 2.9]
    time = round(50_000 / (bench.game.spread or 1), 6)
    for learner in (bench.learner(s=s) for s in values):
        result = bench.run(
            replicator, learner, "tft", start=[99, 1], time=time, among=len(values) * bench.panels
        )
        for title, rows in result.panels():
            last = rows[rows["strategy"] == "tft"].iloc[-1]
            yield between(title, f"share of tft among {learner}", Interval.in_table(last, "share"), most=0.1)


@claim("W12", "At high error the Analog Learner keeps up more cooperation than WSLS.", NOTE)
def cooperates_more(bench: Bench) -> Iterator[Check]:
    """At the highest error rate, a pair with s = 2.7 must cooperate more often than a pair of WSLS."""
    result = bench.run(payoffs, bench.learner(), "wsls", noise=bench.rates[-1], among=2 * bench.panels)
    for title, rows in result.panels():
        rates = Interval.in_table(rows.query("player == opponent"), "cooperation", "cooperation_")
        yield between(
            title, f"cooperation of {bench.learner()} less that of wsls", rates[0] - rates[1], least=0
        )


@claim("W13", "At s = 2.7 the Analog Learner is an ESS: no strategy at all invades it.", NOTE)
def nothing_invades(bench: Bench) -> Iterator[Check | str]:
    """Solve for the best reply to it, among all strategies. At each error rate, that must gain nothing."""
    result = bench.run(ess, bench.learner(), against="all")
    bench.show()
    for title, cells in result.panels():
        yield contest(title, cells, invades=False)
