"""A small Agent as a user writes one."""

from typing import Any

from aspirant.strategies import Agent


class Restless(Agent):
    """An Analog Learner whose aspiration follows its payoffs."""

    s: float = 2.7
    habit: float = 0.01

    def start(self, game: Any) -> None:
        self.h = -0.5
        self.hope = self.s

    def cooperate(self) -> bool:
        return self.h >= 0

    def learn(self, round: Any) -> None:
        surplus = round.payoff - self.hope
        self.h += surplus if round.intended == "C" else -surplus
        self.hope += self.habit * surplus
