"""Payoffs, tournaments and maps, beside EGTtools, axelrod and plain numpy."""

import functools
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from cases import Case, Options, Peer, call_egttools, timed

from aspirant.analysis import invasion
from aspirant.strategies import parse_game, parse_strategy
from aspirant.tournaments import payoffs
from aspirant.tournaments.tournament import CORE

_SOME_ROUNDS = 50_000  # as many as a peer in Python is timed on


def rounds_played(options: Options) -> float:
    entered = len(options["*"])
    turns = options.get("turns") or 1 / options["prob_end"]
    return entered * (entered + 1) / 2 * options["repetitions"] * turns


def egttools_rounds(options: Options) -> Peer:
    """It has no learners, so as many rounds of its simplest noisy player stand in."""
    return Peer("EGTtools", _seconds_of_an_egttools_round(options["noise"]) * rounds_played(options))


@functools.cache
def _seconds_of_an_egttools_round(noise: float) -> float:
    turns = 200
    seconds, payoff = call_egttools("time_round", noise, turns)
    expected = payoffs("tft", noise=noise, turns=turns).table["payoff"][0]
    assert abs(payoff - expected) < 0.02, "EGTtools' noisy TFT differs from ours"
    return seconds


def _axelrod_options(options: Options) -> Options:
    from aspirant.strategies.library import axelrod

    game = parse_game(options.get("game", "standard"))
    length = {name: options[name] for name in ("turns", "prob_end") if name in options}
    return {"game": axelrod.Game(r=game.R, s=game.S, t=game.T, p=game.P), "noise": options["noise"], **length}


def axelrod_match(options: Options) -> Peer:
    """The first strategy against the last."""
    from aspirant.strategies.library import axelrod

    players = [parse_strategy(options["*"][place]).player() for place in (0, -1)]
    match = axelrod.Match(players, seed=1, **_axelrod_options(options))
    seconds, totals, lengths = 0.0, [], []
    while sum(lengths) < _SOME_ROUNDS or len(lengths) < 15:
        seconds += timed(match.play)[0]
        totals.append(match.final_score()[0])
        lengths.append(len(match.result))
    mean = sum(totals) / sum(lengths)
    error = np.linalg.norm(np.subtract(totals, mean * np.array(lengths))) / sum(lengths)
    return Peer("axelrod", seconds * rounds_played(options) / sum(lengths), mean, 5 * error + 0.02)


def first_against_last(result: Any) -> float:
    return result.matrix().iloc[0, -1]


def axelrod_tournament(options: Options) -> Peer:
    from aspirant.strategies.library import axelrod

    players = [parse_strategy(each).player() for each in options["*"]]
    repetitions = min(options["repetitions"], 20)
    played = axelrod.Tournament(players, repetitions=repetitions, seed=1, **_axelrod_options(options))
    seconds, results = timed(lambda: played.play(progress_bar=False))
    scores = np.array(results.normalised_scores)
    error = scores.std(axis=1, ddof=1) * np.sqrt(1 / repetitions + 3 / options["repetitions"])
    order = np.argsort([parse_strategy(each).spec for each in options["*"]])
    scaled = seconds * options["repetitions"] / repetitions
    return Peer("axelrod", scaled, scores.mean(axis=1)[order], 5 * error[order])


def scores_by_name(result: Any) -> np.ndarray:
    return result.table.sort_values("player")["score"].to_numpy()


def memory_one(count: int) -> list[str]:
    vectors = np.random.default_rng(1).uniform(0.01, 0.99, (count, 4)).round(4)
    return [f"m1:cc={cc},cd={cd},dc={dc},dd={dd}" for cc, cd, dc, dd in vectors]


def _stationary_shares(
    vectors: np.ndarray, noise: float, first: np.ndarray, second: np.ndarray
) -> np.ndarray:
    """Of these pairs' four-state chains, in one batched `numpy.linalg.solve`."""
    chances = noise + (1 - 2 * noise) * vectors
    p = chances[first]
    q = chances[second][:, [0, 2, 1, 3]]
    system = np.stack([p * q, p * (1 - q), (1 - p) * q, np.ones_like(p)], axis=1) - np.diag([1, 1, 1, 0])
    return np.linalg.solve(system, np.array([0.0, 0, 0, 1]))


def _best_of_three(name: str, scores: Callable[[], np.ndarray], specs: list[str]) -> Peer:
    seconds, found = min((timed(scores) for _ in range(3)), key=lambda run: run[0])
    return Peer(name, seconds, found[np.argsort([parse_strategy(each).spec for each in specs])])


def numpy_scores(options: Options) -> Peer:
    """From ready numbers to the scores alone."""
    vectors = np.array([list(parse_strategy(each).parameters.values())[:4] for each in options["*"]])

    def scores() -> np.ndarray:
        first, second = np.triu_indices(len(vectors), 1)
        shares = _stationary_shares(vectors, options["noise"], first, second)
        totals = np.bincount(first, shares @ [3, 0, 5, 1], len(vectors))
        totals += np.bincount(second, shares @ [3, 5, 0, 1], len(vectors))
        return totals / (len(vectors) - 1)

    return _best_of_three("numpy (scores only)", scores, options["*"])


def numpy_pairs(options: Options) -> Peer:
    """From the specs to the scores and a table of pairs with our columns."""
    specs = np.array(options["*"], object)
    count = len(specs)

    def scores() -> np.ndarray:
        vectors = np.array([re.findall(r"=([\d.]+)", spec) for spec in specs], float)
        first, second = np.triu_indices(count)
        shares = _stationary_shares(vectors, options["noise"], first, second)
        payoff, cooperation = np.empty((2, count, count))
        for matrix, worth in (payoff, np.array([3.0, 0, 5, 1])), (cooperation, np.array([1.0, 1, 0, 0])):
            matrix[first, second] = shares @ worth
            matrix[second, first] = shares @ worth[[0, 2, 1, 3]]
        names = {"player": np.repeat(specs, count), "opponent": np.tile(specs, count), "method": "exact"}
        pd.DataFrame(names, dtype=object).assign(
            **{"noise": options["noise"], "turns": np.inf, "stderr": 0.0, "repetitions": 0},
            **dict.fromkeys(["payoff", "low", "high"], payoff.ravel()),
            **dict.fromkeys(["cooperation", "cooperation_low", "cooperation_high"], cooperation.ravel()),
        )
        return (payoff.sum(axis=1) - payoff.diagonal()) / (count - 1)

    return _best_of_three("numpy and pandas (all pairs)", scores, options["*"])


def rows_one_by_one(options: Options) -> Peer:
    """The same phase diagram, as a map for each value of its second quantity, the noise."""
    along, across = options["vary"]
    first, last, step = map(float, across.removeprefix("noise=").split(":"))
    levels = np.arange(first, last + step / 2, step)
    row = functools.partial(invasion, vary=along, turns=options["turns"], seed=1, workers=1, progress=False)
    row(noise=levels[-1])  # loads what is compiled
    return Peer("its rows one by one", sum(timed(functools.partial(row, noise=each))[0] for each in levels))


def simulated(name: str, *strategies: str, **options: Any) -> Case:
    length = {} if "prob_end" in options else {"turns": 10_000}
    options = {
        "*": list(strategies),
        "method": "simulate",
        "noise": 0.1,
        "repetitions": 10_240,
        **length,
        **options,
    }
    larger = {"repetitions": 10 * options["repetitions"]}
    return Case(
        f"payoffs: {name}",
        "payoffs",
        options,
        larger,
        (egttools_rounds, axelrod_match),
        first_against_last,
    )


_ROUND_ROBIN = {"*": list(CORE), "turns": 200, "noise": 0.1, "method": "simulate", "repetitions": 1000}
_SOLVED = {"noise": 0.03, "turns": "inf"}
_SHORT = {"turns": 200, "noise": 0.05, "repetitions": 100}
_OTHER_GAME = {"game": "R=4,S=0,T=6,P=1.5", "noise": 0.03}

CASES = [
    replace(simulated("two Analog Learners", "al:s=2.7", "al:s=2.6"), cold=True),
    simulated("one pair of them, other game, 3% noise", "al:s=3.47", repetitions=30_720, **_OTHER_GAME),
    simulated("the same, 20 rounds", "al:s=3.47", turns=20, repetitions=4 * 10**6, **_OTHER_GAME),
    simulated("the same, end chance 0.01", "al:s=3.47", prob_end=0.01, repetitions=10**5, **_OTHER_GAME),
    Case(
        "payoffs: four learners, end chance 0.01, a million matches",
        "payoffs",
        {"*": ["al:s=2.7", "al:s=2.2", "al:s=1.4", "dl"], "noise": 0.05, "prob_end": 0.01}
        | {"method": "simulate", "repetitions": 10**6},
        in_python=False,
        beside_release=True,
    ),
    simulated("learners that never settle", "al:s=3.3", "al:s=3.2"),
    simulated("EWAN", "ewan", repetitions=5120),
    simulated("Bush-Mosteller", "bush-mosteller", repetitions=5120),
    simulated("machines of 201 states", "pavlov-kraines:n=200", repetitions=5120),
    Case("payoffs: tft wsls, solved", "payoffs", {"*": ["tft", "wsls"]}, {"turns": 100_000}),
    Case(
        "payoffs: machines of 21 and 31 states, solved",
        "payoffs",
        {"*": ["pavlov-kraines:n=20", "pavlov-kraines:n=30"], "noise": 0.03},
        {"turns": 100_000},
    ),
    Case("match", "match", {"*": ["al", "tft"], "noise": 0.03}, {"turns": 100_000}),
    Case(
        "curves: a Q-learner and an Analog Learner",
        "curves",
        {"*": ["q-learning", "al"], "noise": 0.03, "turns": 1000, "repetitions": 10_000},
        {"repetitions": 100_000},
    ),
    Case(
        "tournament: ten, 200 rounds, simulated",
        "tournament",
        _ROUND_ROBIN,
        {"repetitions": 10_000},
        (axelrod_tournament,),
        scores_by_name,
    ),
    Case("tournament: ten, 1,000 rounds", "tournament", {"turns": 1000}, {"turns": 10_000}),
    *(
        Case(
            f"tournament: {count:,} memory-one, solved",
            "tournament",
            {"*": memory_one(count), **_SOLVED},
            peers=(numpy_scores, numpy_pairs),
            answer=scores_by_name,
            beside_release=True,
        )
        for count in (500, 1500)
    ),
    *(
        Case(
            f"payoffs: axl:Gradual tft, {description}",
            "payoffs",
            {"*": ["axl:Gradual", "tft"], **options},
            in_python=False,
            beside_release=True,
        )
        for description, options in [
            ("by default", {}),
            ("two short matches, so mostly imports", {"turns": 200, "repetitions": 2}),
        ]
    ),
    Case(
        "tournament: three of ours and two of axelrod's",
        "tournament",
        {"*": ["al", "tft", "wsls", "axl:Gradual", "axl:Prober"], **_SHORT},
        in_python=False,
        beside_release=True,
    ),
    Case(
        "tournament: two Players that stay in Python",
        "tournament",
        {"*": ["axl:ThueMorse", "axl:ThueMorseInverse"], **_SHORT},
        {"repetitions": 1000},
        (axelrod_tournament,),
        scores_by_name,
    ),
    Case("invasion: the default map", "invasion", {}, cold=True, beside_release=True),
    Case(
        "invasion: end chance 0.01",
        "invasion",
        {"prob_end": 0.01},
        in_python=False,
        beside_release=True,
    ),
    Case(
        "invasion: other game, 3% noise, s by 0.1",
        "invasion",
        {"vary": "s=2.5:4:0.1", "turns": 3000, **_OTHER_GAME},
    ),
    Case(
        "invasion: population of 100",
        "invasion",
        {"size": 100, "vary": "s=2:3:0.1", "turns": 1000},
        {"size": 1000},
    ),
    Case(
        "invasion: 16 x 6 phase diagram, s by noise",
        "invasion",
        {"vary": ["s=2:3.2:0.08", "noise=0:0.2:0.04"], "turns": 2000},
        peers=(rows_one_by_one,),
    ),
    Case(
        "invasion: 50 x 50 phase diagram of finite machines",
        "invasion",
        {"*": ["gtft"], "vary": ["p=0:0.98:0.02", "noise=0.004:0.2:0.004"]},
    ),
    Case(
        "invasion: 21 x 21 against itself",
        "invasion",
        {"vary": "s=1.5:3.5:0.1", "against": "self"},
        in_python=False,
    ),
    Case(
        "ess: al, with the search",
        "ess",
        {"*": ["al"], "search": True, "noise": 0.03, "turns": 500},
        in_python=False,
    ),
    Case("pavlov", "pavlov", {"noise": 0.03, "turns": 1000}),
]
