"""Prints what the verifier adds to the CPU time of default runs: its audits, and its coverage bits.

python benchmarks/verifier.py
"""

import statistics
import time
from typing import Any
from unittest import mock

from aspirant.strategies import parse_strategy
from aspirant.strategies.conditions import Conditions
from aspirant.tournaments import payoffs
from aspirant.tournaments.engine.agents import emitter as agent_emitter
from aspirant.tournaments.engine.compilation import compile_entrant
from aspirant.tournaments.engine.field import Entrant
from aspirant.tournaments.engine.lengths import Lengths
from aspirant.tournaments.engine.players.translator import emitter as player_emitter
from aspirant.tournaments.engine.verification import PairVerifier, simulate_unverified

# Each pair has a count of matches that takes a few hundredths of a second.
PAIRS = {("axl:Gradual", "tft"): 32, ("q-learning", "roth-erev"): 128}
_CONDITIONS = Conditions(noise=0.01)
_TIMING_COUNT = 60


def measure_audits(specs: tuple[str, str]) -> tuple[float, float]:
    """The seconds of a default run, and the seconds of its audits. Both come from one run, so noise cancels."""
    audit = PairVerifier.audit
    durations = []

    def time_audit(*arguments: Any) -> None:
        start = time.thread_time()
        audit(*arguments)
        durations.append(time.thread_time() - start)

    with mock.patch.object(PairVerifier, "audit", time_audit):
        start = time.process_time()
        payoffs(*specs, seed=1, workers=1, progress=False)
        return time.process_time() - start, sum(durations)


def compile_pair(specs: tuple[str, str]) -> list[Entrant]:
    strategies = map(parse_strategy, specs)
    return [compile_entrant(Entrant(strategy, strategy.rule()), _CONDITIONS) for strategy in strategies]


def measure_coverage_ratio(specs: tuple[str, str], match_count: int) -> float:
    """The median ratio of the times with and without coverage bits, over short runs that alternate."""
    with_bits = compile_pair(specs)
    with (
        mock.patch.object(agent_emitter.Emitter, "record_branch", return_value=None),
        mock.patch.object(player_emitter.Emitter, "record_branch", return_value=None),
    ):
        without_bits = compile_pair(specs)

    def measure_seconds(pair: list[Entrant]) -> float:
        start = time.process_time()
        simulate_unverified(pair, _CONDITIONS, 1, Lengths.whole(_CONDITIONS, match_count))
        return time.process_time() - start

    return statistics.median(
        measure_seconds(with_bits) / measure_seconds(without_bits) for _ in range(_TIMING_COUNT)
    )


def main() -> None:
    for specs, match_count in PAIRS.items():
        coverage_ratio = measure_coverage_ratio(specs, match_count)
        seconds, audit_seconds = measure_audits(specs)
        print(
            f"payoffs {' '.join(specs)}: {seconds:.0f} s. Audits add {audit_seconds / (seconds - audit_seconds):.1%}, "
            f"and coverage bits add {coverage_ratio - 1:.0%}.",
            flush=True,
        )


if __name__ == "__main__":
    main()
