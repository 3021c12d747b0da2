from aspirant.strategies import Machine, strategy


@strategy
def coin(game):
    return Machine.define(start=0, cooperate=lambda state: 0.5, after=lambda state, round: 0)
