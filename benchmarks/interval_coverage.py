"""Counts how often the 95% intervals from simulated runs hold the true value, over many seeds.

    python benchmarks/interval_coverage.py [--seeds 400] [WORD ...]

Words choose the cases whose names have one of them. All cases take about ten minutes on one core.
"""

import argparse
import functools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from aspirant.analysis import evolve, network_fit
from aspirant.tournaments import moran, network

QUIET = {"workers": 1, "progress": False}
NEUTRAL = pd.DataFrame(np.ones((2, 2)))
STAR = {"topology": "star:100", "beta": 1, "h": 0.25}  # in a few runs the hub settles on the other move
REFERENCE_RUNS = 100_000  # their mean stands for a network's true value


class Interval(NamedTuple):
    quantity: str
    truth: float
    low: float
    high: float


def late_neutral_shares(
    start: np.ndarray, mutants: np.ndarray, settings: dict[str, Any], size: int, steps: np.ndarray
) -> np.ndarray:
    """Without selection, the expected shares follow the mutations alone. This is their second half's mean."""
    unchanged = np.eye(len(start))
    one_step = unchanged + settings["mutation"] / size * (mutants - unchanged)
    late = steps[steps > settings["steps"] / 2]
    return np.mean([start @ np.linalg.matrix_power(one_step, step) for step in late], axis=0)


def neutral_mutant(seed: int, runs: int) -> Iterator[Interval]:
    result = moran(NEUTRAL, counts=[99, 1], until="extinction", runs=runs, records=1, seed=seed, **QUIET)
    mutant = result.details["outcomes"].iloc[1]
    yield Interval("share", 1 / 100, mutant.share_low, mutant.share_high)


def neutral_drift(seed: int, runs: int, mutation: float) -> Iterator[Interval]:
    options = {"counts": [100, 0], "steps": 20_000, "records": 20}
    result = moran(NEUTRAL, mutation=mutation, runs=runs, seed=seed, **options, **QUIET)
    steps = result.table["step"].unique()
    truth = late_neutral_shares(np.array([1, 0]), 1 - np.eye(2), result.settings, 100, steps)
    mutant = result.details["outcomes"].iloc[1]
    yield Interval("share", truth[1], mutant.share_low, mutant.share_high)


def drifting_parameter(seed: int, mutation: float) -> Iterator[Interval]:
    values = np.array([0, 0.25, 0.5])
    mutants = np.array([[1, 1, 0], [1, 0, 1], [0, 1, 1]]) / 2
    options = {
        "start": 0,
        "selection": 0,
        "size": 20,
        "steps": 10_000,
        "records": 20,
        "noise": 0.05,
        "turns": 20,
    }
    result = evolve("gtft", vary={"p": values}, mutation=mutation, seed=seed, **options, **QUIET)
    steps = result.details["course"]["step"].to_numpy()
    truth = late_neutral_shares(np.array([1, 0, 0]), mutants, result.settings, 20, steps)
    second = result.table.iloc[1]
    yield Interval("share", truth[1], second.simulated_low, second.simulated_high)
    in_runs = result.details["grids"].iloc[0]
    yield Interval("mean value", truth @ values, in_runs.low, in_runs.high)


def network_rows(runs: int, seed: int, **options: Any) -> dict[str, pd.Series]:
    result = network(runs=runs, seed=seed, **options, **QUIET)
    measures = result.details["measures"].set_index("measure")
    return {
        "last round": result.table.rename(columns={"cooperation": "value"}).iloc[-1],
        "individual_sd": measures.loc["individual_sd"],
    }


reference_rows = functools.cache(functools.partial(network_rows, REFERENCE_RUNS, 0))


def on_a_network(seed: int, runs: int, **options: Any) -> Iterator[Interval]:
    for quantity, row in network_rows(runs, seed, **options).items():
        yield Interval(quantity, reference_rows(**options)[quantity]["value"], row["low"], row["high"])


@functools.cache
def star_less_lattice(runs: int, seed: int) -> pd.Series:
    result = network(**STAR | {"topology": ["star:100", "static:10x10"]}, runs=runs, seed=seed, **QUIET)
    return result.details["comparisons"].set_index("measure").loc["individual_sd"]


def between_networks(seed: int, runs: int) -> Iterator[Interval]:
    row = star_less_lattice(runs, seed)
    truth = star_less_lattice(REFERENCE_RUNS, 0)["difference"]
    yield Interval("difference in individual_sd", truth, row["low"], row["high"])


def planted_fit(seed: int, rates: bool = False, **truth: float) -> Iterator[Interval]:
    options = {"topology": "static", "agents": 225, "turns": 30, "seed": seed, **QUIET}
    session = network(runs=1, **truth, **options)
    conditional = session.details["conditional"] if rates else None
    for row in network_fit(
        session.table, conditional=conditional, fit=list(truth), **options
    ).table.itertuples():
        yield Interval(row.parameter, truth[row.parameter], row.low, row.high)


case = functools.partial
CASES: dict[str, Callable[[int], Iterator[Interval]]] = {
    "moran: one neutral mutant, 100 runs": case(neutral_mutant, runs=100),
    "moran: rare mutation, 16 runs": case(neutral_drift, runs=16, mutation=0.0005),
    "moran: frequent mutation, 16 runs": case(neutral_drift, runs=16, mutation=0.1),
    "moran: frequent mutation, 100 runs": case(neutral_drift, runs=100, mutation=0.1),
    "evolve: rare mutation, 16 runs": case(drifting_parameter, mutation=0.0005),
    "evolve: frequent mutation, 16 runs": case(drifting_parameter, mutation=0.1),
    "network: star, 20 runs": case(on_a_network, runs=20, **STAR),
    "network: star, 400 runs": case(on_a_network, runs=400, **STAR),
    "network: lattice, 20 runs": case(on_a_network, runs=20, topology="static"),
    "network: star less lattice, 20 runs": case(between_networks, runs=20),
    "network: star less lattice, 400 runs": case(between_networks, runs=400),
    "network-fit: alpha 0.21, h 0.31": case(planted_fit, alpha=0.21, h=0.31),
    "network-fit: alpha 0.3, h 0.35": case(planted_fit, alpha=0.3, h=0.35),
    "network-fit: alpha 0.21, h 0.31, conditional rates": case(planted_fit, rates=True, alpha=0.21, h=0.31),
}


def report(name: str, seeds: int) -> None:
    intervals = pd.DataFrame([each for seed in range(1, seeds + 1) for each in CASES[name](seed)])
    for quantity, rows in intervals.groupby("quantity", sort=False):
        too_low = (rows["high"] < rows["truth"]).sum()
        too_high = (rows["low"] > rows["truth"]).sum()
        covered = 1 - (too_low + too_high) / seeds
        width = (rows["high"] - rows["low"]).median()
        print(f"| {name} | {quantity} | {covered:.1%} | {too_low} | {too_high} | {width:.2g} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", default=[""])
    parser.add_argument("--seeds", type=int, default=400)
    arguments = parser.parse_args()
    print("| Case | Interval of | Covered | Too low | Too high | Median width |\n|---|---|---|---|---|---|")
    for name in CASES:
        if any(word in name for word in arguments.words):
            report(name, arguments.seeds)


if __name__ == "__main__":
    main()
