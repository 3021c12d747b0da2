"""The standard reinforcement learners, as Agents. Arrays have C in place 0 and D in place 1."""

import math
from typing import Any

import numpy as np

from ..core.inputs import number, positive, whole
from .agents import Agent, AgentRound, AgentRule, family_of_agents
from .families import registered
from .games import Game
from .learners import ASPIRATIONS, Reading, reinforced_move, scored_move
from .rules import ROUNDS, Learner, Machine


class _Reinforced(Agent):
    """Reads its own errors as Wakano's learners do."""

    errors: Any
    game: Game

    def start(self, game: Game) -> None:
        self.game = game

    def lesson(self, round: AgentRound) -> tuple[float, int]:
        """The payoff to learn from, and the move that gets the credit or the blame."""
        scored = scored_move(round, self.errors)
        reinforced = reinforced_move(round, self.errors)
        return self.would_pay(scored == "D", round), 1 if reinforced == "D" else 0

    def would_pay(self, defects: bool, round: AgentRound) -> float:
        after_c = self.game.S if round.other == "D" else self.game.R
        after_d = self.game.P if round.other == "D" else self.game.T
        return after_d if defects else after_c

    def check_shares(self, *names: str) -> None:
        for name in names:
            number(getattr(self, name), name, 0, 1)


class QLearning(_Reinforced):
    """Q-learning: values each move after each of the last outcomes, and explores at random."""

    rate: float = 0.1
    discount: float = 0.95
    explore: float = 0.05
    q0: float = 0
    memory: int = 1
    errors: Reading = "unnoticed"

    def start(self, game: Game) -> None:
        super().start(game)
        self.check_shares("rate", "discount", "explore")
        self.q = np.full((4 ** whole(self.memory, "memory", 0, 3), 2), self.q0)
        self.state = 0  # the last outcomes as digits, with 0 for CC

    def cooperate(self) -> float:
        lead = self.q[self.state, 0] - self.q[self.state, 1]
        return 0.5 + (0.5 - self.explore / 2) * (int(lead > 0) - int(lead < 0))

    def learn(self, round: AgentRound) -> None:
        payoff, move = self.lesson(round)
        outcome = 2 * (round.own == "D") + (round.other == "D")
        following = (4 * self.state + outcome) & (len(self.q) - 1)  # which drops the oldest digit
        target = payoff + self.discount * max(self.q[following, 0], self.q[following, 1])
        self.q[self.state, move] += self.rate * (target - self.q[self.state, move])
        self.state = following


class RothErev(_Reinforced):
    """Roth-Erev: chooses in proportion to the payoffs that each move has gathered, which fade."""

    forget: float = 0.1
    experiment: float = 0.2
    strength: float = 1
    errors: Reading = "unnoticed"

    def start(self, game: Game) -> None:
        super().start(game)
        self.check_shares("forget", "experiment")
        self.weight_c = self.weight_d = positive(self.strength, "strength")
        self.lowest = min(game)

    def cooperate(self) -> float:
        total = self.weight_c + self.weight_d
        return self.weight_c / total if total else 0.5

    def learn(self, round: AgentRound) -> None:
        payoff, move = self.lesson(round)
        to_c = self.experiment if move else 1 - self.experiment
        self.weight_c = (1 - self.forget) * self.weight_c + to_c * (payoff - self.lowest)
        self.weight_d = (1 - self.forget) * self.weight_d + (1 - to_c) * (payoff - self.lowest)


class Attraction(_Reinforced):
    """Experience-weighted attraction: also credits, by delta, what the other move would have paid."""

    beta: float = 1
    delta: float = 0.5
    phi: float = 0.5
    rho: float = 0.5
    errors: Reading = "unnoticed"

    def start(self, game: Game) -> None:
        super().start(game)
        self.check_shares("delta", "phi", "rho")
        number(self.beta, "beta", 0)
        self.experience = 1.0
        self.lead = 0.0  # the attraction of C less that of D

    def cooperate(self) -> float:
        return 1 / (1 + math.exp(min(-self.beta * self.lead, 700.0)))

    def learn(self, round: AgentRound) -> None:
        _, move = self.lesson(round)
        for_c = (self.delta if move else 1.0) * self.would_pay(False, round)
        for_d = (1.0 if move else self.delta) * self.would_pay(True, round)
        kept = self.phi * self.experience * self.lead
        self.experience = self.rho * self.experience + 1
        self.lead = (kept + for_c - for_d) / self.experience


class Satisficing(_Reinforced):
    """Satisficer: keeps a move that met its aspiration, which starts at s and follows its payoffs by habit."""

    s: float = 2
    habit: float = 0.1
    inertia: float = 0
    errors: Reading = "unnoticed"

    def start(self, game: Game) -> None:
        super().start(game)
        self.check_shares("habit", "inertia")
        self.chance = 1.0
        self.aspiration = self.s

    def cooperate(self) -> float:
        return self.chance

    def learn(self, round: AgentRound) -> None:
        payoff, move = self.lesson(round)
        stays = 1.0 if payoff >= self.aspiration else self.inertia
        self.chance = 1 - stays if move else stays
        self.aspiration += self.habit * (payoff - self.aspiration)


class Habituating(_Reinforced):
    """Bush-Mosteller: moves the chance of its last move up or down, by the payoff against its aspiration.

    With the stimulus x, that chance q gains l x (1 - q) if x >= 0, else l x q. The aspiration A starts at s and
    follows the payoffs by habit. x is (f - A) / max|payoff - A|, or with beta tanh(beta (f - A)).
    """

    s: float = 2
    l: float = 0.5  # noqa: E741  (the source's name for the learning rate)
    first: float = 0.5
    errors: Reading = "unnoticed"
    habit: float = 0
    beta: float | None = None

    def start(self, game: Game) -> None:
        super().start(game)
        self.check_shares("l", "first", "habit")
        self.chance = self.first
        self.aspiration = self.s
        self.lowest = min(game)
        self.highest = max(game)
        self.steepness = -1.0 if self.beta is None else number(self.beta, "beta", 0)

    def cooperate(self) -> float:
        return self.chance

    def stimulus(self, surplus: float) -> float:
        if self.steepness >= 0:
            return math.tanh(self.steepness * surplus)
        largest = max(self.highest - self.aspiration, self.aspiration - self.lowest)
        return surplus / largest if largest else 0.0

    def learn(self, round: AgentRound) -> None:
        payoff, move = self.lesson(round)
        surplus = payoff - self.aspiration
        pull = self.l * self.stimulus(surplus) * (-1 if move else 1)
        self.chance += pull * (1 - self.chance if pull > 0 else self.chance)
        self.aspiration += self.habit * surplus


def _chance_after(rule: AgentRule, chance: float, round_: Any) -> float:
    agent = rule.start
    agent.chance = chance
    return rule.after(agent, ROUNDS.index(round_), 0).chance


def _satisficer_as_table(rule: AgentRule) -> Machine | None:
    """With a fixed aspiration, its chance is all its state."""
    if rule.values["habit"]:
        return None
    return Machine.define(
        start=1.0, cooperate=float, after=lambda chance, round_: _chance_after(rule, chance, round_)
    )


def _bush_mosteller_as_table(rule: AgentRule) -> Learner | None:
    """With a fixed aspiration, its next chance is linear in the last."""
    if rule.values["habit"]:
        return None
    return Learner.define(
        start=rule.values["first"],
        keep=lambda round_: _chance_after(rule, 1, round_) - _chance_after(rule, 0, round_),
        add=lambda round_: _chance_after(rule, 0, round_),
        link="identity",
    )


bush_mosteller = registered(
    family_of_agents(Habituating),
    "bush-mosteller",
    "BushMosteller",
    "Macy and Flache (2002); beta after Masuda and Nakamura (2011), second-hand",
    sweep=ASPIRATIONS,
    state="P(C)",
)
bush_mosteller.as_table = _bush_mosteller_as_table
satisficer = registered(
    family_of_agents(Satisficing),
    "satisficer",
    "Satisficer",
    "Karandikar and others (1998); Posch and others (1999); second-hand",
    sweep=ASPIRATIONS,
)
satisficer.as_table = _satisficer_as_table
registered(
    family_of_agents(QLearning),
    "q-learning",
    "QLearner",
    "Watkins (1989); second-hand",
    sweep="rate=0.05:1:0.05",
)
registered(
    family_of_agents(RothErev),
    "roth-erev",
    "RothErev",
    "Roth and Erev (1995); second-hand",
    sweep="forget=0:0.5:0.025",
)
registered(
    family_of_agents(Attraction), "ewa", "EWA", "Camerer and Ho (1999); second-hand", sweep="delta=0:1:0.05"
)
