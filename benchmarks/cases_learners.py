"""Agents and compiled Players, beside axelrod, EGTtools and a plain compiled loop. run.py times the cases.

    python benchmarks/cases_learners.py [--all]

prints what is no command's work: the time to compile an Agent and to import axelrod, and the speed of each
compiled Player. With --all that takes in all of axelrod's, and some minutes.
"""

import secrets
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numba
import numpy as np
from cases import Case, Options, Peer, timed
from cases_matches import (
    axelrod_match,
    axelrod_tournament,
    egttools_rounds,
    first_against_last,
    rounds_played,
    scores_by_name,
)

from aspirant.strategies import catalogue, parse_strategy
from aspirant.tournaments import payoffs

RESTLESS = Path(__file__).resolve().with_name("restless.py")

# Every eighth of those that are compiled, in axelrod's order.
_SAMPLE = """APavlov2006 AlternatorHunter BushMosteller DefectorHunter EugineNier FirstByFeld FoolMeOnce
GoByMajority20 Handshake Hopeless MEM2 OnceBitten Punisher RevisedDowning SecondByGetzler
SecondByRichardHufford SecondByYamachi Stalker WorseAndWorse3"""
PLAYERS = [f"axl:{name}" for name in _SAMPLE.split()]

_PAYOFFS = np.array([3.0, 0.0, 5.0, 1.0])
_MATCHES_OF_THE_LOOP = 2000
_REPETITIONS_IN_AXELROD = 8


@numba.njit(inline="always")
def _uniform(state: np.ndarray) -> float:
    """xoshiro256+, which is faster than numba's own generator."""
    result = state[0] + state[3]
    shifted = state[1] << np.uint64(17)
    state[2] ^= state[0]
    state[3] ^= state[1]
    state[1] ^= state[2]
    state[0] ^= state[3]
    state[2] ^= shifted
    state[3] = state[3] << np.uint64(45) | state[3] >> np.uint64(19)
    return np.int64(result >> np.uint64(11)) * 2.0**-53


@numba.njit
def _q_matches(matches: int, turns: int, noise: float, generator: np.ndarray) -> np.ndarray:
    """The first player's mean payoff in each match of two Q-learners with the default parameters."""
    means = np.zeros(matches)
    for match in range(matches):
        q = np.zeros((2, 4, 2))
        state, intended, executed = np.zeros((3, 2), np.int64)
        for _ in range(turns):
            for seat in range(2):
                lead = q[seat, state[seat], 0] - q[seat, state[seat], 1]
                intended[seat] = _uniform(generator) >= 0.5 + 0.475 * np.sign(lead)
                executed[seat] = intended[seat] ^ (_uniform(generator) < noise)
            for seat in range(2):
                outcome = 2 * executed[seat] + executed[1 - seat]
                target = _PAYOFFS[outcome] + 0.95 * max(q[seat, outcome, 0], q[seat, outcome, 1])
                q[seat, state[seat], intended[seat]] += 0.1 * (target - q[seat, state[seat], intended[seat]])
                state[seat] = outcome
            means[match] += _PAYOFFS[state[0]] / turns
    return means


def plain_loop(options: Options) -> Peer:
    """One match at a time, as one would write it in C."""
    generator = np.random.SeedSequence(1).generate_state(4, np.uint64)
    _q_matches(1, 1, options["noise"], generator)
    seconds, means = timed(
        lambda: _q_matches(_MATCHES_OF_THE_LOOP, options["turns"], options["noise"], generator)
    )
    error = means.std() * np.sqrt(1 / len(means) + 1 / options["repetitions"])
    scaled = seconds * rounds_played(options) / (len(means) * options["turns"])
    return Peer("a plain loop", scaled, means.mean(), 5 * error)


def axelrod_briefly(options: Options) -> Peer:
    """Its tournament, timed on a few repetitions."""
    peer = axelrod_tournament(options | {"repetitions": _REPETITIONS_IN_AXELROD})
    return replace(peer, seconds=peer.seconds * options["repetitions"] / _REPETITIONS_IN_AXELROD)


def agents(name: str, spec: str, *further_peers: Callable[[Options], Peer]) -> Case:
    options = {"*": [spec], "method": "simulate", "noise": 0.05, "turns": 2000, "repetitions": 10_240}
    larger = {"repetitions": 102_400}
    return Case(
        f"payoffs: {name}", "payoffs", options, larger, (axelrod_match, *further_peers), first_against_last
    )


CASES = [
    agents("a user's Agent", f"{RESTLESS}:Restless"),
    agents("satisficers", "satisficer"),
    agents("Roth-Erev", "roth-erev"),
    agents("EWA", "ewa"),
    agents("Q-learners", "q-learning", egttools_rounds, plain_loop),
    Case(
        f"tournament: {len(PLAYERS)} compiled Players",
        "tournament",
        {"*": PLAYERS, "turns": 200, "noise": 0.05, "repetitions": 200},
        {"repetitions": 2000},
        (axelrod_briefly,),
        scores_by_name,
    ),
]


def _cpu_seconds(function: Callable[[], Any]) -> float:
    started = time.process_time()
    function()
    return time.process_time() - started


def _self_play_seconds(spec: str, repetitions: int) -> float:
    options = {"turns": 200, "noise": 0.05, "method": "simulate", "seed": 1, "workers": 1, "progress": False}
    return _cpu_seconds(lambda: payoffs(spec, repetitions=repetitions, **options))


def seconds_to_compile() -> tuple[float, float]:
    """For a first use of an Agent that was never seen, and then for another value of its parameter."""
    _self_play_seconds(f"{RESTLESS}:Restless", 256)  # loads the simulator
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "new.py")
        name = f"Restless{secrets.token_hex(4)}"
        path.write_text(RESTLESS.read_text().replace("Restless", name))
        return _self_play_seconds(f"{path}:{name}", 256), _self_play_seconds(f"{path}:{name}:s=2.5", 256)


def seconds_to_import(module: str) -> float:
    code = f"import time, {module}; print(time.process_time())"
    return min(float(subprocess.check_output([sys.executable, "-c", code])) for _ in range(2))


def gain_in_self_play(spec: str) -> float:
    """Its matches against itself, beside the same in axelrod.Match."""
    from aspirant.strategies.library import axelrod

    _self_play_seconds(spec, 1)  # compiles it
    ours = min(_self_play_seconds(spec, 10_000) for _ in range(3)) / 10_000
    players = [parse_strategy(spec).player() for _ in range(2)]
    match = axelrod.Match(players, turns=200, noise=0.05, seed=1)
    theirs = min(_cpu_seconds(lambda: [match.play() for _ in range(20)]) for _ in range(3)) / 20
    return theirs / ours


def main() -> None:
    new, changed = seconds_to_compile()
    print(f"A new Agent's first matches take {new:.2f} s of CPU, and with another parameter {changed:.2f} s.")
    ours, plain = map(seconds_to_import, ("aspirant.strategies.library", "axelrod"))
    print(f"Importing axelrod takes {ours:.1f} s of CPU, and {plain:.1f} s by itself.")

    specs = (
        catalogue(axelrod=True).table.query("runs == 'compiled'")["spec"] if "--all" in sys.argv else PLAYERS
    )
    gains = {spec: gain_in_self_play(spec) for spec in specs}
    worst = min(gains, key=gains.__getitem__)
    print(
        f"Of {len(gains)} compiled Players, the median plays {statistics.median(gains.values()):.0f}x as fast as in "
        f"axelrod.Match, and the worst, {worst}, {gains[worst]:.1f}x."
    )


if __name__ == "__main__":
    main()
