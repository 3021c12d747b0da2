"""Best replies, beside backward induction as one would write it in numpy."""

import numpy as np
from cases import Case, Options, Peer, timed

_WINDOW = 200  # of h, on each side of 0; this is not proven wide enough
_TENTHS = 10
_PAYOFFS = np.array([[3.0, 0.0], [5.0, 1.0]])  # [own move, the other's]


def _plain_best_reply(s: float, noise: float, turns: int) -> float:
    h = np.arange(-_WINDOW * _TENTHS, _WINDOW * _TENTHS + 1)
    defects = (h < 0).astype(int)
    outcomes = []
    for reply_plays, slips in np.ndindex(2, 2):
        learner_plays = defects ^ slips
        surplus = np.rint((_PAYOFFS[learner_plays, reply_plays] - s) * _TENTHS).astype(int)
        following = np.clip(h + surplus * (1 - 2 * defects), h[0], h[-1]) - h[0]
        outcomes.append(
            (reply_plays, noise if slips else 1 - noise, _PAYOFFS[reply_plays, learner_plays], following)
        )
    values = np.zeros(len(h))
    for _ in range(turns):
        played = np.zeros((2, len(h)))
        for reply_plays, chance, payoff, following in outcomes:
            played[reply_plays] += chance * (payoff + values[following])
        values = (1 - noise) * played.max(axis=0) + noise * played.min(axis=0)
    return values[-h[0] - _TENTHS // 2] / turns


def plain_induction(options: Options) -> Peer:
    """At s = 2.7 only, scaled up to all the values."""
    seconds, payoff = timed(lambda: _plain_best_reply(2.7, options["noise"], 10_000))
    return Peer("numpy induction, unproven", seconds * _VALUES, payoff, 1e-5)


_VALUES = 31
CASES = [
    Case(
        f"invasion: best replies to al, {_VALUES} values of s",
        "invasion",
        {"*": ["al"], "against": "all", "vary": "s=0.5:3.5:0.1", "noise": 0.01},
        peers=(plain_induction,),
        answer=lambda result: result.table.query("s == 2.7")["best_payoff"].iloc[0],
    ),
    Case(
        "ess: al against four neighbours, solved to a bound",
        "ess",
        {"*": ["al"], "against": ["al:s=2.6", "al:s=2.65", "al:s=2.75", "al:s=2.8"], "noise": 0.01},
        in_python=False,
    ),
]
