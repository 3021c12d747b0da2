from aspirant.strategies import Agent


class Mood(Agent):
    fade: float = 0.5

    def start(self, game):
        self.x = 1.0

    def cooperate(self):
        return self.x > 0.4

    def learn(self, round):
        self.x = self.fade * self.x + (1 - self.fade) * (round.other == "C")
