"""The population commands beside EGTtools, axelrod and Nashpy, on the same payoff matrices."""

import tempfile
from pathlib import Path

import numpy as np
from cases import Case, Options, Peer, call_egttools, timed

_SCRATCH = tempfile.TemporaryDirectory()


def random_matrix(size: int) -> str:
    """The path of a file of random payoffs."""
    names, path = [f"type{place}" for place in range(size)], Path(_SCRATCH.name, f"matrix{size}.csv")
    payoffs = np.random.default_rng(size).uniform(0, 5, (size, size)).round(4).astype(str)
    np.savetxt(path, np.vstack([["", *names], np.column_stack([names, payoffs])]), "%s", ",")
    return str(path)


def payoff_matrix(options: Options) -> np.ndarray:
    from aspirant.tournaments import payoffs

    if "matrix" in options:
        return np.loadtxt(options["matrix"], str, delimiter=",")[1:, 1:].astype(float)
    return payoffs(*options["*"], noise=options["noise"]).matrix().to_numpy()


def egt_fixation(options: Options) -> Peer:
    run_count = 2000
    arguments = payoff_matrix(options).tolist(), options["size"], options["selection"], run_count
    seconds, probability = call_egttools("time_fixation", *arguments)
    standard_error = np.sqrt(probability * (1 - probability) / run_count)
    return Peer("EGTtools", seconds * options["runs"] / run_count, probability, 5 * standard_error)


def egt_steps(options: Options) -> Peer:
    run_count = 200
    arguments = [options[name] for name in ("counts", "steps", "selection", "mutation")]
    seconds, shares = call_egttools("time_steps", payoff_matrix(options).tolist(), *arguments, run_count)
    return Peer("EGTtools", seconds * options["runs"] / run_count, shares, 5 * 0.5 / np.sqrt(run_count))


def egt_chain(options: Options) -> Peer:
    arguments = payoff_matrix(options).tolist(), options["size"], options["selection"]
    seconds, shares = call_egttools("time_stationary_distribution", *arguments)
    return Peer("EGTtools", seconds, shares, 1e-5)  # it rounds fixation probabilities below 1e-7 to 0


def axelrod_fresh(options: Options) -> Peer:
    from aspirant.strategies.library import axelrod

    steps = 3
    cooperators, defectors = options["counts"]
    players = [axelrod.TitForTat() for _ in range(cooperators)]
    players += [axelrod.Defector() for _ in range(defectors)]
    process = axelrod.MoranProcess(
        players, turns=options["turns"], noise=options["noise"], mutation_rate=options["mutation"], seed=1
    )
    seconds, _ = timed(lambda: [next(process) for _ in range(steps)])
    return Peer("axelrod", seconds * options["runs"] * options["steps"] / steps)


def nashpy_replicator(options: Options) -> Peer:
    import nashpy

    game, times = nashpy.Game(payoff_matrix(options)), np.linspace(0, options["time"], 501)
    seconds, shares = min(
        (timed(lambda: game.replicator_dynamics(timepoints=times)) for _ in range(3)), key=lambda run: run[0]
    )
    return Peer("Nashpy, without rest points", seconds, shares.ravel(), 1e-4)


FERMI = {"noise": 0.01, "rule": "fermi", "selection": 0.1}
CLASSIC = ["allc", "alld", "tft", "wsls", "grim"]

CASES = [
    Case(
        "Fixation, a million runs",
        "fixation",
        {"*": ["tft", "alld"], **FERMI, "size": 100, "runs": 10**6},
        {"runs": 10**7},
        (egt_fixation,),
        lambda result: result.table["estimate"].iloc[0],
    ),
    Case("Fixation, exact", "fixation", {"*": ["tft", "alld"], **FERMI, "size": 10**5}, {"size": 10**6}),
    Case(
        "Moran steps with mutation",
        "moran",
        {
            "*": CLASSIC,
            **FERMI,
            "counts": [20] * 5,
            "mutation": 0.01,
            "steps": 10_000,
            "runs": 1000,
            "records": 10,
        },
        {"runs": 10_000},
        (egt_steps,),
        lambda result: (
            result.table.query("step == step.max()").groupby("strategy", sort=False)["count"].mean() / 100
        ),
    ),
    Case(
        "Moran steps on a lattice",
        "moran",
        {
            "*": CLASSIC,
            "noise": 0.01,
            "graph": "lattice:30x30",
            "mutation": 0.01,
            "steps": 250_000,
            "runs": 8,
        },
        {"graph": "lattice:95x95", "steps": 2_500_000},
    ),
    Case(
        "Moran steps with fresh matches",
        "moran",
        {"*": ["tft", "alld"], "noise": 0.01, "turns": 200, "counts": [10, 10], "mutation": 0.1}
        | {"steps": 2000, "runs": 8, "fresh": True},
        {"steps": 20_000},
        (axelrod_fresh,),
        beside_release=True,
    ),
    Case(
        "Rare mutation, 40 strategies",
        "abundance",
        {"matrix": random_matrix(40), "rule": "fermi", "selection": 0.1, "size": 100},
        {"size": 1000},
        (egt_chain,),
        lambda result: result.table["share"],
    ),
    Case(
        "Rare mutation, over b and N",
        "abundance",
        {"*": ["classic"], **FERMI, "game": "donation", "vary": ["b=1.5:5:0.25", "size=10:100:10"]},
        {"vary": ["b=1.5:5:0.025", "size=10:100:10"]},
    ),
    Case(
        "Replicator",
        "replicator",
        {"matrix": random_matrix(5), "time": 20},
        {"matrix": random_matrix(50)},
        (nashpy_replicator,),
        lambda result: result.table["share"],
    ),
    Case(
        "Evolving generosity",
        "evolve",
        {"*": ["gtft"], "noise": 0.01, "among": ["alld"], "steps": 10**5},
        {"steps": 10**6},
    ),
]
