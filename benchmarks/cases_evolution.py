"""Open-ended evolution beside the plain numpy loop that a paper's own script would be."""

import numpy as np
from cases import Case, Options, Peer, timed

_PEERS_MUTANTS = 20_000
_ENDING = 0.001
_GAME = np.array([2, -1, 3, 0])  # a donation with b = 3 and c = 1
_OTHER_SIDE = [0, 2, 1, 3]
_SIZE = 100
_PUBLISHED = {"game": "donation:b=3,c=1", "prob_end": _ENDING, "noise": 0, "rule": "fermi", "start": "alld"}


def outcome_shares(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Of two strategies given by their chances of C after CC, CD, DC and DD, and at the start."""
    p, q = first, second[[*_OTHER_SIDE, 4]]
    rows = np.column_stack([p * q, p * (1 - q), (1 - p) * q, (1 - p) * (1 - q)])
    return _ENDING * np.linalg.solve(np.eye(4) - (1 - _ENDING) * rows[:4].T, rows[4])


def plain_run(space: str, mutants: int) -> float:
    random, counts = np.random.default_rng(1), np.arange(1, _SIZE)
    resident = np.zeros(5)
    alone, cooperation = outcome_shares(resident, resident), 0.0
    for _ in range(mutants):
        cooperation += alone[0] + alone[1]
        mutant = random.random(3)[[0, 1, 0, 1, 2]] if space == "reactive" else random.random(5)
        own, mixed = outcome_shares(mutant, mutant), outcome_shares(mutant, resident)
        mutants_earn = (counts - 1) * (own @ _GAME) + (_SIZE - counts) * (mixed @ _GAME)
        residents_earn = counts * (mixed[_OTHER_SIDE] @ _GAME) + (_SIZE - counts - 1) * (alone @ _GAME)
        if random.random() * (1 + np.exp(np.cumsum(residents_earn - mutants_earn) / (_SIZE - 1)).sum()) < 1:
            resident, alone = mutant, own
    return cooperation / mutants


def numpy_loop(options: Options) -> Peer:
    """Its run is too short for its answer to be compared. The tests compare ours with exact chains."""
    seconds, _ = timed(lambda: plain_run(options["space"], _PEERS_MUTANTS))
    return Peer("numpy loop", seconds * options["mutants"] * options["runs"] / _PEERS_MUTANTS)


CASES = [
    *(
        Case(
            f"evolve: 10 million {space} mutants among 100",
            "evolve",
            {"space": space, "mutants": 2_500_000, "runs": 4, **_PUBLISHED},
            larger={"mutants": 25_000_000},
            peers=(numpy_loop,),
        )
        for space in ("reactive", "memory-one")
    ),
    Case(
        "evolve: Nowak and Sigmund's 40 runs",
        "evolve",
        {"space": "memory-one", "process": "replicator", "noise": 0, "runs": 40},
    ),
    Case(
        "evolve: spaces with learners, by default",
        "evolve",
        {"space": ["memory-one", "al:s=0.5..3.5", "pavlov-kraines:n=1..12"]},
        in_python=False,
    ),
]
