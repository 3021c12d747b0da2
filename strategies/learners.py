"""The built-in strategies that learn one number."""

import math
from collections.abc import Callable
from typing import Any, Literal, get_args

from ..core.inputs import InputError, number, positive, subtract_decimals
from .families import built_in
from .games import Game
from .rules import Learner, Round

Reading = Literal["unnoticed", "noticed", "ignored"]
READINGS = get_args(Reading)

_WAKANO = "Wakano and Yamamura (2001)"
ASPIRATIONS = "s=0.5:3.5:0.05"
_MIN_ANALOG_STEP = 1e-3  # with smaller steps, the start of h decides the result and the game does not


def scored_move(round_: Any, errors: Reading) -> str:
    """The own move whose payoff a learner learns from."""
    return round_.intended if errors == "ignored" else round_.own


def reinforced_move(round_: Any, errors: Reading) -> str:
    """The one that gets the credit or the blame."""
    return round_.own if errors == "noticed" else round_.intended


def _wakano(game: Game, s: float, a: float, errors: Reading, response: Callable[[float], float]) -> Learner:
    surpluses = {payoff: subtract_decimals(payoff, s) for payoff in game}

    def change(round_: Round) -> float:
        surplus = surpluses[game.payoff(scored_move(round_, errors) + round_.other)]
        return response(surplus) if reinforced_move(round_, errors) == "C" else -response(surplus)

    return Learner.define(start=-0.5, add=change).scaled(positive(a, "a"))


@built_in("al", "AnalogLearner", _WAKANO, shown=("s",), sweep=ASPIRATIONS, state="h")
def analog_learner(game: Game, s: float = 2.7, a: float = 1, errors: Reading = "unnoticed") -> Learner:
    """Analog Learner: reinforces its move by how far the payoff beat the aspiration s.

    It intends C when h >= 0. From -a/2, h gains a (f - s) sgn(h) after a payoff f.
    """
    if 0 < (largest_step := max(abs(payoff - s) for payoff in game)) < _MIN_ANALOG_STEP:
        raise InputError(
            f"h starts at -1/2 in any game, and no payoff differs from s by more than {largest_step:.3g}, so it "
            f"would defect for at least {0.5 / largest_step:.3g} rounds. Scale the payoffs and s up, until one "
            f"differs from s by at least {_MIN_ANALOG_STEP:g}."
        )
    return _wakano(game, s, a, errors, lambda surplus: surplus)


@built_in("dl", "DigitalLearner", _WAKANO, shown=("s",), sweep=ASPIRATIONS, state="h")
def digital_learner(game: Game, s: float = 2, a: float = 1, errors: Reading = "unnoticed") -> Learner:
    """Digital Learner: reinforces its move by one step if the payoff beat the aspiration s.

    It intends C when h >= 0. From -a/2, h gains a sgn(f - s) sgn(h) after a payoff f.
    """
    return _wakano(game, s, a, errors, lambda surplus: (surplus > 0) - (surplus < 0))


def ewan_drives(
    game: Game,
    cooperated: bool,
    share: float,
    observed: float,
    *,
    h: float,
    w_c: float,
    w_o: float,
    w_i: float,
) -> tuple[float, float]:
    """What one round adds to EWAN's individual drive and (h included) to its normative drive.

    `share` is the share of neighbours that cooperated, and `observed` is O, their number.
    """
    individual = share * (game.R - game.T) + (1 - share) * (game.S - game.P)
    normative = w_c * (2 * cooperated - 1) + w_o * observed + w_i * cooperated * observed
    return individual, h * normative


@built_in("ewan", "EWAN", "Realpe-Gomez and others (2018)", sweep="h=0:1:0.05", state="drive")
def ewan(
    game: Game,
    alpha: float = 0.21,
    beta: float = 0.31,
    h: float = 0.31,
    w_c: float = 1,
    w_o: float = 0.33,
    w_i: float = 3.2,
    p0: float = 0.6,
    neighbours: float = 4,
) -> Learner:
    """EWAN: weighs what C would have paid against a norm, with weight h and fading memory.

    P(C) is logistic in beta D, and D becomes (1 - alpha) D + dI + h dN. The opponent stands for
    `neighbours` neighbours, and the first D gives P(C) = p0.
    """
    if not 0 < p0 < 1:
        raise InputError(f"p0 must lie between 0 and 1, ends excluded, not {p0}.")
    number(beta, "beta", 0)
    positive(neighbours, "neighbours")

    def drive(round_: Round) -> float:
        share = float(round_.other == "C")
        weights = {"h": h, "w_c": w_c, "w_o": w_o, "w_i": w_i}
        return sum(ewan_drives(game, round_.own == "C", share, neighbours * share, **weights))

    # With beta = 0 every drive gives P(C) = 1/2.
    start = math.log(p0 / (1 - p0)) / beta if beta else 0
    return Learner.define(
        start=start, add=drive, keep=1 - number(alpha, "alpha", 0, 1), link="logistic", gain=beta
    )
