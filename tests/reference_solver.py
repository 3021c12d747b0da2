"""A plain solver, written from docs/models.md, that checks the reference values in tests/data.

It shares no code with the package, and is meant to be read, not to be fast. It knows the standard game, matches
of a fixed length, and learners that do not notice their own errors. The suite checks a sample of the rows. This
checks them all, in under ten minutes. It calls a row open if no window that it can afford is wide enough:

    python tests/reference_solver.py [FILE ...]
"""

import csv
import math
import sys
from collections.abc import Callable, Hashable
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse

DATA = Path(__file__).parent / "data"
FILES = ["reference_payoffs.csv", "learners.csv", "best_replies.csv", "two_learners.csv"]
TOLERANCE = 1e-9  # most values are written to ten decimals; the others have an error bound of their own
WIDEST_FOR_TWO = 32  # the window for two of Wakano's learners in a long match: twice that would take hours

PAYOFF = {"CC": 3, "CD": 0, "DC": 5, "DD": 1}  # own move first
OPPOSITE = {"C": "D", "D": "C"}


class Strategy(NamedTuple):
    start: Hashable
    cooperation: Callable  # of a state: the chance of intending C
    after: Callable  # of a state, the intended move and the executed outcome: the next state


# The strategies


def memory_one(cc, cd, dc, dd, first=1):
    chances = {"CC": cc, "CD": cd, "DC": dc, "DD": dd}
    return Strategy(first, float, lambda state, intended, outcome: chances[outcome])


def grudger():
    return Strategy(True, float, lambda content, intended, outcome: content and outcome[1] == "C")


def kraines_pavlov(n=4, k=None, shift=2):
    def after(j, intended, outcome):
        return min(j + 1, n) if outcome in ("CC", "DD") else max(j - shift, 0)

    return Strategy(n if k is None else k, lambda j: j / n, after)


def wakano_learner(s, response, window):
    """h is a fraction, so rounding decides no move. It is kept within the window; see `in_a_wide_window`."""
    s = Fraction(str(s))
    edge = window + Fraction(1, 2)

    def after(h, intended, outcome):
        sign = 1 if h >= 0 else -1
        h += response(PAYOFF[outcome] - s) * sign
        return max(-edge, min(h, edge))

    return Strategy(Fraction(-1, 2), lambda h: float(h >= 0), after)


def analog_learner(s, window):
    return wakano_learner(s, lambda surplus: surplus, window)


def digital_learner(s, window):
    return wakano_learner(s, lambda surplus: (surplus > 0) - (surplus < 0), window)


def logistic(x):
    return 1 / (1 + math.exp(-x))


def ewan(alpha=0.21, beta=0.31, h=0.31, w_c=1, w_o=0.33, w_i=3.2, p0=0.6, neighbours=4):
    def after(drive, intended, outcome):
        own, other = outcome
        cooperated = own == "C"
        observed = neighbours if other == "C" else 0
        individual = PAYOFF["C" + other] - PAYOFF["D" + other]
        normative = w_c * (2 * cooperated - 1) + w_o * observed + w_i * cooperated * observed
        return (1 - alpha) * drive + individual + h * normative

    return Strategy(math.log(p0 / (1 - p0)) / beta, lambda drive: logistic(beta * drive), after)


def q_learning(rate=0.1, discount=0.95, explore=0.05, q0=0):
    """Of memory one. A state is the last outcome, and Q as pairs of an (outcome, move) and its value."""

    def cooperation(state):
        last, entries = state
        q = dict(entries)
        if q[last, "C"] == q[last, "D"]:
            return 0.5
        return 1 - explore / 2 if q[last, "C"] > q[last, "D"] else explore / 2

    def after(state, intended, outcome):
        last, entries = state
        q = dict(entries)
        target = PAYOFF[outcome] + discount * max(q[outcome, "C"], q[outcome, "D"])
        q[last, intended] += rate * (target - q[last, intended])
        return outcome, tuple(q.items())

    untaught = {(outcome, move): q0 for outcome in PAYOFF for move in "CD"}
    return Strategy(("CC", tuple(untaught.items())), cooperation, after)


def roth_erev(forget=0.1, experiment=0.2, strength=1):
    def after(weights, intended, outcome):
        gain = PAYOFF[outcome] - min(PAYOFF.values())
        parts = {intended: 1 - experiment, OPPOSITE[intended]: experiment}
        weight_c, weight_d = weights
        return (1 - forget) * weight_c + parts["C"] * gain, (1 - forget) * weight_d + parts["D"] * gain

    return Strategy((strength, strength), lambda weights: weights[0] / sum(weights), after)


def ewa(beta=1, delta=0.5, phi=0.5, rho=0.5):
    def cooperation(state):
        _, attraction_c, attraction_d = state
        return logistic(beta * (attraction_c - attraction_d))

    def after(state, intended, outcome):
        experience, attraction_c, attraction_d = state
        new_experience = rho * experience + 1

        def updated(attraction, move):
            weight = 1 if move == intended else delta
            return (phi * experience * attraction + weight * PAYOFF[move + outcome[1]]) / new_experience

        return new_experience, updated(attraction_c, "C"), updated(attraction_d, "D")

    return Strategy((1, 0, 0), cooperation, after)


def satisficer(s=2, habit=0.1, inertia=0):
    """A state is the chance of C and the aspiration."""

    def after(state, intended, outcome):
        _, aspiration = state
        keeps = 1 if PAYOFF[outcome] >= aspiration else inertia
        chance = keeps if intended == "C" else 1 - keeps
        return chance, aspiration + habit * (PAYOFF[outcome] - aspiration)

    return Strategy((1, s), lambda state: state[0], after)


def bush_mosteller(s=2, l=0.5, habit=0, beta=None):  # noqa: E741  (the model's name for the learning rate)
    """A state is the chance of C and the aspiration."""

    def after(state, intended, outcome):
        chance, aspiration = state
        surplus = PAYOFF[outcome] - aspiration
        if beta is None:
            x = surplus / max(abs(payoff - aspiration) for payoff in PAYOFF.values())
        else:
            x = math.tanh(beta * surplus)
        q = chance if intended == "C" else 1 - chance
        q += l * x * (1 - q) if x >= 0 else l * x * q
        return q if intended == "C" else 1 - q, aspiration + habit * surplus

    return Strategy((0.5, s), lambda state: state[0], after)


COUNTERS = {"al": analog_learner, "dl": digital_learner}
OTHERS = {
    "allc": lambda: memory_one(1, 1, 1, 1),
    "alld": lambda: memory_one(0, 0, 0, 0, first=0),
    "tft": lambda: memory_one(1, 0, 1, 0),
    "gtft": lambda: memory_one(1, 1 / 3, 1, 1 / 3),
    "wsls": lambda: memory_one(1, 0, 0, 1),
    "grim": lambda: memory_one(1, 0, 0, 0),
    "pavlov-like": lambda: memory_one(0.999, 0.001, 0.007, 0.946),
    "grudger": grudger,
    "pavlov-kraines": kraines_pavlov,
    "ewan": ewan,
    "q-learning": q_learning,
    "roth-erev": roth_erev,
    "ewa": ewa,
    "satisficer": satisficer,
    "bush-mosteller": bush_mosteller,
}


def family_of(spec):
    return spec.partition(":")[0]


def strategy_of(spec, window):
    name, _, text = spec.partition(":")
    pairs = (each.split("=") for each in text.split(",") if each)
    parameters = {key: float(value) for key, value in pairs}
    if name in COUNTERS:
        return COUNTERS[name](**parameters, window=window)
    return OTHERS[name](**parameters)


# The solver


class Chain(NamedTuple):
    """A strategy with its errors, over numbered states. It starts in state 0."""

    size: int
    executes: dict  # by move: in each state, the chance of executing it
    steps: (
        dict  # by outcome: [next state, state], the chance of making its own move of that, and of going there
    )


def chance_of_executing(move, intended, noise):
    return 1 - noise if move == intended else noise


def chain_of(strategy, noise, turns):
    """Over all states that it can be in during a match of that length."""
    numbers = {strategy.start: 0}
    entries = {outcome: [] for outcome in PAYOFF}
    expanded = 0
    for _ in range(turns - 1):
        newest = list(numbers)[expanded:]
        if not newest:
            break
        expanded = len(numbers)
        for state in newest:
            cooperation = strategy.cooperation(state)
            for intended, chance in (("C", cooperation), ("D", 1 - cooperation)):
                for outcome in PAYOFF if chance else ():
                    following = numbers.setdefault(strategy.after(state, intended, outcome), len(numbers))
                    weight = chance * chance_of_executing(outcome[0], intended, noise)
                    entries[outcome].append((weight, following, numbers[state]))

    size = len(numbers)
    steps = {}
    for outcome, found in entries.items():
        weights, rows, columns = np.reshape(found, (-1, 3)).T
        steps[outcome] = sparse.csr_array((weights, (rows.astype(int), columns.astype(int))), (size, size))
    intends_c = np.array([strategy.cooperation(state) for state in numbers], float)
    executes_c = intends_c * (1 - noise) + (1 - intends_c) * noise
    return Chain(size, {"C": executes_c, "D": 1 - executes_c}, steps)


def mean_payoffs(player, opponent, noise, turns):
    """Both sides' mean payoff per round, from the joint distribution of their states, round by round."""
    first = chain_of(player, noise, turns)
    second = chain_of(opponent, noise, turns)
    joint = np.zeros((first.size, second.size))
    joint[0, 0] = 1
    totals = np.zeros(2)
    for played in range(1, turns + 1):
        earned = np.zeros(2)
        following = np.zeros_like(joint)
        for own, other in PAYOFF:
            chance = first.executes[own] @ joint @ second.executes[other]
            earned += chance * np.array([PAYOFF[own + other], PAYOFF[other + own]])
            following += (second.steps[other + own] @ (first.steps[own + other] @ joint).T).T
        totals += earned
        # No later change can be larger than this one, so all the rounds that are left pay the same.
        if np.abs(following - joint).sum() < 1e-14:
            totals += (turns - played) * earned
            break
        joint = following
    return totals / turns


def best_payoff(resident, noise, turns):
    """The most per round that any strategy earns against one whose state it knows, by backward induction."""
    chain = chain_of(resident, noise, turns)
    expectations = {outcome: step.T.tocsr() for outcome, step in chain.steps.items()}
    to_come = np.zeros(chain.size)
    for _ in range(turns):
        worth = {
            own: sum(
                chain.executes[other] * PAYOFF[own + other] + expectations[other + own] @ to_come
                for other in "CD"
            )
            for own in "CD"
        }
        intending_c = (1 - noise) * worth["C"] + noise * worth["D"]
        intending_d = (1 - noise) * worth["D"] + noise * worth["C"]
        to_come = np.maximum(intending_c, intending_d)
    return np.array([to_come[0] / turns])


class Solution(NamedTuple):
    values: np.ndarray
    is_settled: bool = True


def in_a_wide_window(solve, tolerance, widest):
    """Double the window on h until that changes nothing. This is evidence, not proof, that it is wide enough."""
    window = 8
    values = solve(window)
    while window < widest:
        window *= 2
        narrow = values
        values = solve(window)
        if np.abs(values - narrow).max() < tolerance / 10:
            return Solution(values)
    return Solution(values, is_settled=False)


# The reference values


def rows_of(file):
    with (DATA / file).open(newline="") as text:
        return list(csv.DictReader(text))


def specs_in(row):
    return [row[column] for column in ("resident", "player", "opponent") if column in row]


def tolerance_of(row):
    return TOLERANCE + float(row.get("error_bound", 0))


def solved(row):
    noise = float(row["noise"])
    turns = int(row["turns"])
    solver = best_payoff if "resident" in row else mean_payoffs

    def solve(window):
        strategies = [strategy_of(spec, window) for spec in specs_in(row)]
        return solver(*strategies, noise, turns)

    counters = sum(family_of(spec) in COUNTERS for spec in specs_in(row))
    if not counters:
        return Solution(solve(window=None))
    widest = WIDEST_FOR_TWO if counters == 2 and turns > 200 else math.inf
    return in_a_wide_window(solve, tolerance_of(row), widest)


def check(row):
    """How far the row's values are from those found here, and whether they are right, wrong or left open."""
    stated = [float(row[column]) for column in ("best_payoff", "payoff", "opponent_payoff") if column in row]
    solution = solved(row)
    error = np.abs(solution.values - stated).max()
    if error <= tolerance_of(row):
        return error, "right"
    return error, "wrong" if solution.is_settled else "open"


def title_of(row):
    return " ".join([*specs_in(row), row["noise"], row["turns"]])


def main(files):
    verdicts = []
    for file in files:
        for row in rows_of(file):
            error, verdict = check(row)
            verdicts.append(verdict)
            print(f"{verdict:<5} {error:.0e}  {title_of(row)}", flush=True)
    print(", ".join(f"{verdicts.count(each)} {each}" for each in ("right", "wrong", "open")))
    return 1 if "wrong" in verdicts else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or FILES))
