"""The best reply as an `axelrod.Player`."""

import math
from typing import Any, ClassVar

from ..conditions import Conditions
from ..families import Strategy
from ..games import parse_game
from ..library import C, D, axelrod

_PROB_END_IF_UNKNOWN = 1e-4  # axelrod does not tell a Player the chance that its match ends


class ReplyPlayer(axelrod.Player):
    """It is solved in the first round, for the game, the noise and the length that its match has told it."""

    classifier: ClassVar[dict[str, Any]] = {
        "memory_depth": math.inf,
        "stochastic": False,
        "makes_use_of": {"game", "length"},
        "long_run_time": False,
        "inspects_source": False,
        "manipulates_source": False,
        "manipulates_state": False,
    }

    def __init__(self, reply: Strategy) -> None:
        self.reply = reply
        self.name = reply.spec
        super().__init__()

    def strategy(self, opponent: axelrod.Player) -> axelrod.Action:
        if self.history:
            outcome = 2 * (self.history[-1] is D) + (self.history.coplays[-1] is D)
            self._state: Any = self._rule.after(self._state, outcome, 0)
        else:
            rule: Any = self.reply.rule_under(self._conditions())
            self._rule: Any = rule
            self._state = rule.start
        return C if self._rule.chance(self._state) else D

    def _conditions(self) -> Conditions:
        told = self.match_attributes
        game = parse_game(dict(zip("RPST", told["game"].RPST(), strict=True)))
        if 0 < told["length"] < math.inf:
            return Conditions(game, told["noise"], told["length"])
        return Conditions(game, told["noise"], math.inf, _PROB_END_IF_UNKNOWN)

    def __repr__(self) -> str:
        return self.name
