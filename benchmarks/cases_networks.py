"""EWAN on networks, beside a plain vectorised numpy version of the lattice model."""

import math
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from cases import Case, Options, Peer, timed

_BATCH = 64  # runs side by side; larger batches fall out of the cache
_AGENT_ROUNDS_TIMED = 2 * 10**7


def lattice_in_numpy(runs: int, side: int, turns: int, h: float, rng: np.random.Generator) -> np.ndarray:
    """Cooperation by [round, run], in the Zaragoza game with the paper's other parameters."""
    alpha, beta, w_o, w_i = 0.21, 0.31, 0.33, 3.2
    drive = np.full((runs, side, side), math.log(0.6 / 0.4) / beta)
    cooperation = np.empty((turns, runs))
    for turn in range(turns):
        moves = (rng.random(drive.shape) < 1 / (1 + np.exp(-beta * drive))).astype(np.int8)
        seen = np.roll(moves, 1, 1) + np.roll(moves, -1, 1) + np.roll(moves, 1, 2) + np.roll(moves, -1, 2)
        drive = (1 - alpha) * drive - 0.75 * seen + h * (2 * moves - 1 + w_o * seen + w_i * (moves * seen))
        cooperation[turn] = moves.mean(axis=(1, 2))
    return cooperation


def numpy_lattice(options: Options) -> Peer:
    agents, runs, turns = options.get("agents", 625), options["runs"], options.get("turns", 52)
    batch, rng = min(max(_BATCH * 625 // agents, 1), runs), np.random.default_rng(1)
    np.ones(3 * 10**6)  # freeing a large block makes malloc reuse memory, which doubles numpy's speed
    batches = [
        timed(lambda: lattice_in_numpy(batch, math.isqrt(agents), turns, options.get("h", 0.31), rng))
        for _ in range(max(_AGENT_ROUNDS_TIMED // (batch * agents * turns), 1))
    ]
    cooperation = np.hstack([each for _, each in batches])
    # Six standard errors: a round's cooperation varies between runs by less than 1 / sqrt(agents).
    allowed = 6 * math.sqrt((1 / runs + 1 / cooperation.shape[1]) / agents)
    seconds = min(seconds for seconds, _ in batches) * runs / batch
    return Peer("numpy", seconds, cooperation.mean(axis=1), allowed)


def numpy_sweep(options: Options) -> Peer:
    """One value of h, scaled up to all."""
    start, stop, step = map(float, options["vary"].partition("=")[2].split(":"))
    return Peer("numpy", numpy_lattice(options).seconds * (round((stop - start) / step) + 1))


def by_round(result: Any) -> np.ndarray:
    return result.table["cooperation"].to_numpy()


def observed_decay() -> str:
    """A file with one run of the numpy model."""
    path = Path(tempfile.gettempdir()) / "aspirant-benchmark-decay.csv"
    rows = enumerate(lattice_in_numpy(1, 25, 52, 0.31, np.random.default_rng(2))[:, 0], 1)
    path.write_text("round,cooperation\n" + "".join(f"{turn},{share}\n" for turn, share in rows))
    return str(path)


_CHECKED: dict[str, Any] = {"peers": (numpy_lattice,), "answer": by_round}
_MILLION = {"agents": 10**6, "runs": 2}

CASES = [
    Case("network: the paper's three", "network", {"runs": 400}, {"runs": 4000}),
    Case("network: lattice", "network", {"topology": "static", "runs": 1000}, {"runs": 10_000}, **_CHECKED),
    Case(
        "network: 80 x 80 lattice, h = 0.2, 200 rounds",
        "network",
        {"topology": "static", "agents": 6400, "h": 0.2, "turns": 200, "runs": 32},
        {"turns": 2000},
        **_CHECKED,
    ),
    Case("network: a million on the lattice", "network", {"topology": "static", **_MILLION}, **_CHECKED),
    Case("network: a million, reshuffled", "network", {"topology": "dynamic", **_MILLION}),
    Case("network: a million on random graphs", "network", {"topology": "random", **_MILLION}),
    Case(
        "network: scale-free, 3% noise",
        "network",
        {"topology": "scale-free", "agents": 5000, "noise": 0.03, "runs": 100},
        {"agents": 50_000},
    ),
    Case(
        "network-sweep",
        "network_sweep",
        {"vary": "h=0:0.6:0.01", "runs": 64},
        {"vary": "h=0:0.6:0.001"},
        (numpy_sweep,),
    ),
    Case(
        "network-fit",
        "network_fit",
        {"*": [observed_decay()], "fit": ["alpha", "h"], "runs": 100},
    ),
]
