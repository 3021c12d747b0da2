"""Exact outcome shares of two memory-one strategies, whose joint chain has the last outcome as its state.

This is plain arithmetic on tuples, which `memory_one_compiled.py` hands to numba.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ....strategies.conditions import Conditions

Row = tuple[float, float, float, float]  # for CC, CD, DC and DD
Chain = tuple[Row, Row, Row, Row]
Move = tuple[float, float]  # the chances of C and of D: 1 less the one would lose the digits of a rare error
Vector = Any  # P(C) after CC, CD, DC and DD, and at the start

CONDITIONS = np.dtype([("noise", float), ("misperception", float), ("turns", float), ("prob_end", float)])

# The long run is the limit of ever rarer endings. The leak joins all states, so that any can be eliminated.
_RARE_ENDING, _LEAK, _NEVER = 1e-90, 1e-130, 1e-30
_MIXED = 1e-15


def packed(conditions: Sequence[Conditions]) -> np.ndarray:
    return np.array(
        [(each.noise, each.misperception, each.turns, each.prob_end) for each in conditions], CONDITIONS
    )


def solve(vectors: np.ndarray, seated: np.ndarray, conditions: np.ndarray, cell: np.ndarray) -> np.ndarray:
    """[pair, outcome] shares of pairs of `vectors`, each under the conditions of its cell."""
    shares = np.empty((len(seated), 4))
    for pair in range(len(seated)):
        own = conditions[cell[pair]]
        found = shares_of(
            executed(vectors[seated[pair, 0]], own), executed(vectors[seated[pair, 1]], own), own
        )
        for outcome in range(4):
            shares[pair, outcome] = found[outcome]
    return shares


def solve_endless(
    vectors: np.ndarray, seated: np.ndarray, conditions: np.ndarray, cell: np.ndarray
) -> np.ndarray:
    """The same without a loop, if no match has a fixed length: each number is then an array over the pairs."""
    own = {name: conditions[name][cell] for name in ("noise", "misperception", "prob_end")}
    first, second = (executed(vectors.T.take(seats, axis=1), own) for seats in seated.T)
    ending: Any = np.maximum(own["prob_end"], _RARE_ENDING)
    return np.column_stack(_by_elimination(*_chain(first, second), ending))


def executed(vector: Vector, conditions: Any) -> tuple[Move, ...]:
    """The move made after each true outcome, given the chances of intending C after each perceived one."""
    noise = conditions["noise"]
    misreading = conditions["misperception"]
    return (
        _blurred(vector[0], vector[1], misreading, noise),
        _blurred(vector[1], vector[0], misreading, noise),
        _blurred(vector[2], vector[3], misreading, noise),
        _blurred(vector[3], vector[2], misreading, noise),
        _blurred(vector[4], vector[4], misreading, noise),
    )


def shares_of(first: tuple[Move, ...], second: tuple[Move, ...], conditions: Any) -> Row:
    """For two strategies' `executed` moves."""
    opening, chain = _chain(first, second)
    if conditions["turns"] < math.inf:
        return _by_squaring(opening, chain, int(conditions["turns"]))
    return _by_elimination(opening, chain, max(conditions["prob_end"], _RARE_ENDING))


def _chain(first: tuple[Move, ...], second: tuple[Move, ...]) -> tuple[Row, Chain]:
    """The chances of the outcomes in the first round, and after each outcome."""
    return _outcomes(first[4], second[4]), (
        _outcomes(first[0], second[0]),
        _outcomes(first[1], second[2]),
        _outcomes(first[2], second[1]),
        _outcomes(first[3], second[3]),
    )


def _blurred(chance: float, if_misread: float, misreading: float, noise: float) -> Move:
    cooperates = chance + misreading * (if_misread - chance)
    defects = 1 - chance - misreading * (if_misread - chance)
    return noise + (1 - 2 * noise) * cooperates, noise + (1 - 2 * noise) * defects


def _outcomes(first: Move, second: Move) -> Row:
    return first[0] * second[0], first[0] * second[1], first[1] * second[0], first[1] * second[1]


def _plus(row: Row, factor: float, other: Row) -> Row:
    return (
        row[0] + factor * other[0],
        row[1] + factor * other[1],
        row[2] + factor * other[2],
        row[3] + factor * other[3],
    )


def _scaled(factor: float, row: Row) -> Row:
    return factor * row[0], factor * row[1], factor * row[2], factor * row[3]


def _times(row: Row, chain: Chain) -> Row:
    return _plus(
        _plus(_plus(_scaled(row[0], chain[0]), row[1], chain[1]), row[2], chain[2]), row[3], chain[3]
    )


def _normalised(row: Row) -> Row:
    total = row[0] + row[1] + row[2] + row[3]
    return row[0] / total, row[1] / total, row[2] / total, row[3] / total


def _distance(row: Row, other: Row) -> float:
    return abs(row[0] - other[0]) + abs(row[1] - other[1]) + abs(row[2] - other[2]) + abs(row[3] - other[3])


def _by_squaring(opening: Row, chain: Chain, rounds: int) -> Row:
    """Doubles the `stretch` of rounds that `chain` and `visits` cover, and takes those that add up to `rounds`."""
    visits, total, stretch = opening, (0.0, 0.0, 0.0, 0.0), 1
    while stretch <= rounds:
        apart = _distance(chain[0], chain[1]) + _distance(chain[0], chain[2]) + _distance(chain[0], chain[3])
        if apart < _MIXED:  # after one stretch the start is forgotten
            return _normalised(_plus(visits, float(rounds - stretch), _normalised(chain[0])))
        if rounds & stretch:
            total = _plus(visits, 1.0, _times(total, chain))
        visits = _plus(visits, 1.0, _times(visits, chain))
        chain = (
            _times(chain[0], chain),
            _times(chain[1], chain),
            _times(chain[2], chain),
            _times(chain[3], chain),
        )
        stretch *= 2
        if stretch & 0x1010100:  # or each squaring would double the rounding error
            chain = _normalised(chain[0]), _normalised(chain[1]), _normalised(chain[2]), _normalised(chain[3])
    return _normalised(total)


def _by_elimination(opening: Row, chain: Chain, ending: float) -> Row:
    """The stationary shares of play that starts anew at each ending, by Grassmann, Taksar and Heyman's method."""
    restart = _plus((_LEAK, _LEAK, _LEAK, _LEAK), ending, opening)
    cc = _plus(restart, 1 - ending, chain[0])
    cd = _plus(restart, 1 - ending, chain[1])
    dc = _plus(restart, 1 - ending, chain[2])
    dd = _plus(restart, 1 - ending, chain[3])

    # Cut out DD, then DC: those that led to it inherit its exits.
    stay_in_dd = 1 / (dd[0] + dd[1] + dd[2])
    cc_to_dd, cd_to_dd, dc_to_dd = cc[3] * stay_in_dd, cd[3] * stay_in_dd, dc[3] * stay_in_dd
    cc, cd, dc = _plus(cc, cc_to_dd, dd), _plus(cd, cd_to_dd, dd), _plus(dc, dc_to_dd, dd)
    stay_in_dc = 1 / (dc[0] + dc[1])
    cc_to_dc, cd_to_dc = cc[2] * stay_in_dc, cd[2] * stay_in_dc

    # The two that are left balance, and the others follow from them.
    in_cc, in_cd = cd[0] + cd_to_dc * dc[0], cc[1] + cc_to_dc * dc[1]
    in_dc = in_cc * cc_to_dc + in_cd * cd_to_dc
    shares = _normalised((in_cc, in_cd, in_dc, in_cc * cc_to_dd + in_cd * cd_to_dd + in_dc * dc_to_dd))
    return (
        _unless_never(shares[0]),
        _unless_never(shares[1]),
        _unless_never(shares[2]),
        _unless_never(shares[3]),
    )


def _unless_never(share: float) -> float:
    return share * (share > _NEVER)
