import axelrod


class Moody(axelrod.Player):
    def __init__(self, p=0.7):
        super().__init__()
        self.p = p

    def strategy(self, opponent):
        return self._random.random_choice(self.p)
