"""The questions that the reader's note leaves open."""

from collections.abc import Iterator, Sequence

from ...core.inputs import written
from ...core.intervals import Interval
from ...core.wording import span, spans
from ...strategies.spaces import space
from ..evolution.mixing import MET
from ..pavlov import pavlov
from ..pavlov_result import KRAINES
from ..populations.evolve import evolve
from ..populations.grids import FROM_START, LIMIT, RUNS
from .bench import Bench
from .checks import ANSWERED, FAILS, HOLDS, OPEN, Check, between, claim, contest

_SOURCE = "An open question of the reader's note on Wakano and Yamamura (2001)"
SMALL_STEPS = 10_000  # mutants, as many as a run on the grid has
MUTANTS_WITH_LEARNERS = 2_000
_RUNS = 12


@claim("Q1", "Where does s go when it can drift?", _SOURCE, ANSWERED)
def drift(bench: Bench) -> Iterator[Check | str]:
    """Let s mutate, from 0.5 to 3.5 in steps of 0.1, among 100 players who start at 2.7. Solve that for rare mutation
    too, on this grid and on coarser ones. Then let as many mutants come one at a time, each within 0.01 of its
    parent."""
    yield from _on_a_grid(bench)
    yield from _in_small_steps(bench)


def _on_a_grid(bench: Bench) -> Iterator[Check | str]:
    result = bench.run(evolve, bench.learner(), among=8 * bench.panels)
    bench.show()
    for (title, grids), (_, shares) in zip(result.panels("grids"), result.panels(), strict=True):
        runs, limit, sooner = (grids[grids["method"] == method] for method in (RUNS, LIMIT, FROM_START))
        common = spans(shares["s"], shares["simulated"] >= 0.05)
        inside = shares.query("2.6 <= s <= 2.8")["simulated"].sum()
        yield (
            f"At {title}, in steps of 0.1, s drifts from 2.7 to {f'mostly {common}' if common else 'many values'}, "
            f"and the window from 2.6 to 2.8 keeps {inside:.0%} of the players. The mean s "
            f"after as many rare mutants is {sooner['mean'].min():.2f} to {sooner['mean'].max():.2f}, depending on the "
            f"grid. In the very long run, s is most often {written(limit['mode'].iloc[0])}."
        )
        yield between(title, "mean s in the second half of the runs", Interval.in_table(runs.iloc[0], "mean"))


def _in_small_steps(bench: Bench) -> Iterator[Check | str]:
    result = bench.run(
        evolve,
        space=_aspirations(bench),
        start=2.7,
        step=0.01,
        mutants=SMALL_STEPS,
        runs=_RUNS,
        among=2 * bench.panels,
    )
    bench.show()
    for (title, parameters), (_, bins) in zip(
        result.panels("parameters"), result.panels("distribution"), strict=True
    ):
        s = parameters.iloc[0]
        inside = bins["share"][(bins["from"] >= 2.6) & (bins["to"] <= 2.8)].sum()
        yield (
            f"At {title}, after {SMALL_STEPS:,} mutants in steps of up to 0.01, s is mostly "
            f"{span(s['mostly_from'], s['mostly_to'])}, and the window keeps {inside:.0%} of the time."
        )
        yield between(
            title, "mean s in the second half of the runs of small steps", Interval.in_table(s, "mean")
        )


def _aspirations(bench: Bench) -> str:
    return space(bench.learner(), s=(0.5, 3.5)).label


@claim("Q2", "Do W3 and W5 survive with Kraines' Pavlov in place of WSLS?", _SOURCE, ANSWERED)
def with_kraines(bench: Bench) -> Iterator[Check | str]:
    """For n = 2 to 10 (n = 1 is WSLS), test whether the Analog Learner repels it at s = 2.7, and invades it at every s
    from 1.7 to 2.6."""
    result = bench.run(pavlov, errors=bench.errors)
    bench.show()
    levels = [n for n in KRAINES if n > 1]
    for title, cells in result.panels("contests"):
        resisting = cells[cells["resident"] == result.resisting]
        invading = cells[cells["mutant"].isin(result.invading.values())]
        repels = [contest(title, resisting[resisting["mutant"] == KRAINES[n]], invades=False) for n in levels]
        invades = [contest(title, invading[invading["resident"] == KRAINES[n]], invades=True) for n in levels]
        yield from repels + invades
        yield f"At {title}, W3 {_survival(levels, repels)}; W5 {_survival(levels, invades)}."


@claim("Q3", "Does WSLS still win when learners can appear?", "This project's own question", ANSWERED)
def with_learners(bench: Bench) -> Iterator[Check | str]:
    """Among 100 players, let mutants come one at a time from the memory-one strategies, the Analog Learners and
    Kraines' Pavlov with n = 1 to 12. The runs start from both ends of each space, and are short, to be quick."""
    spaces = ["memory-one", _aspirations(bench), "pavlov-kraines:n=1..12"]
    result = bench.run(
        evolve, space=spaces, mutants=MUTANTS_WITH_LEARNERS, runs=_RUNS, among=4 * bench.panels
    )
    bench.show("distribution")
    for (title, rows), (_, population) in zip(result.panels(), result.panels("population"), strict=True):
        whole = population.iloc[0]
        shares = "; ".join(f"{row.space} {row.share:.0%}" for row in rows.itertuples())
        caveat = (
            ""
            if whole["mixing"] == MET
            else " The runs have not been shown to meet, so this is not the long run."
        )
        yield (
            f"At {title}, in the second half of {MUTANTS_WITH_LEARNERS:,} mutants, the time goes to {shares}. "
            f"The population cooperates in {whole['cooperation']:.0%} of its moves.{caveat}"
        )
        for _, row in rows.iterrows():
            yield between(title, f"share of {row['space']}", Interval.in_table(row, "share"))
        yield between(title, "cooperation", Interval.in_table(whole, "cooperation", "cooperation_"))


def _survival(levels: Sequence[int], checks: Sequence[Check]) -> str:
    verbs = {HOLDS: "survives", FAILS: "fails", OPEN: "is undecided"}
    ranges = {
        verb: spans(levels, [check.outcome == outcome for check in checks]) for outcome, verb in verbs.items()
    }
    return " and ".join(f"{verb} for n = {where}" for verb, where in ranges.items() if where)
