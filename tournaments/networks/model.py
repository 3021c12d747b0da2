"""What EWAN agents play and how they learn, apart from who meets whom."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

from ...strategies.games import Game, parse_game
from ...strategies.learners import ewan, ewan_drives
from ...strategies.rules import Learner
from ..options import ERROR_RATE

_ERRORS = ("noise", "misperception")
VARIABLES = (*ewan.parameters, *_ERRORS, *Game._fields)


class Terms(NamedTuple):
    """The rule as numbers for a kernel. A round adds, to drives of which the share `keep` remains,

    individual + individual_per_share * share, and
    after_d + after_d_per_observed * O, or the same for C, where O = per_share * share + per_count * count.
    """

    start: float
    keep: float
    gain: float
    individual: float
    individual_per_share: float
    after_d: float
    after_d_per_observed: float
    after_c: float
    after_c_per_observed: float
    per_share: float
    per_count: float
    noise: float
    misperception: float

    def added(self, own: Any, share: Any, degree: float) -> tuple[Any, Any]:
        """What a round adds to the two drives. It is linear in `own`, which may be a chance of C."""
        observed = share * (self.per_share + self.per_count * degree)
        after_c = self.after_c + self.after_c_per_observed * observed
        after_d = self.after_d + self.after_d_per_observed * observed
        return self.individual + self.individual_per_share * share, own * after_c + (1 - own) * after_d


@dataclass(frozen=True)
class Model:
    """`parameters` are all those of `ewan`. `observed` says if O is a "scaled" share or a raw "count"."""

    game: Game
    parameters: Mapping[str, float]
    observed: str
    noise: float
    misperception: float
    turns: int

    @property
    def columns(self) -> dict[str, Any]:
        return {"noise": self.noise, "turns": self.turns}

    @property
    def values(self) -> dict[str, float]:
        """Each of VARIABLES."""
        return {**self.parameters, **{name: getattr(self, name) for name in _ERRORS}, **self.game._asdict()}

    def changed(self, changes: Mapping[str, float]) -> Self:
        """The model with other values of some VARIABLES, which `check` has passed."""
        values = self.values | dict(changes)
        errors: dict[str, Any] = {name: values[name] for name in _ERRORS}
        game = Game(*(values[letter] for letter in Game._fields))
        return replace(self, game=game, parameters={name: values[name] for name in ewan.parameters}, **errors)

    def check(self, name: str, value: float) -> None:
        """Refuse a value that one of VARIABLES cannot take."""
        if name in _ERRORS:
            ERROR_RATE.read(value, name)
        elif name in Game._fields:
            parse_game(self.game._replace(**{name: value}))
        else:
            checked_parameters({name: value})

    @functools.cached_property
    def terms(self) -> Terms:
        """Read off the one definition of the rule, which is linear in the share and in O."""
        rule = ewan.build(self.game, **self.parameters)
        assert isinstance(rule, Learner)
        weights = {name: self.parameters[name] for name in ("h", "w_c", "w_o", "w_i")}

        def drives(cooperated: bool, others: int) -> tuple[float, float]:
            return ewan_drives(self.game, cooperated, share=others, observed=others, **weights)

        among_defectors, after_d = drives(False, 0)
        among_cooperators, after_d_among_cooperators = drives(False, 1)
        _, after_c = drives(True, 0)
        _, after_c_among_cooperators = drives(True, 1)
        is_scaled = self.observed == "scaled"
        terms = Terms(
            start=rule.start,
            keep=rule.keep[0],
            gain=rule.gain,
            individual=among_defectors,
            individual_per_share=among_cooperators - among_defectors,
            after_d=after_d,
            after_d_per_observed=after_d_among_cooperators - after_d,
            after_c=after_c,
            after_c_per_observed=after_c_among_cooperators - after_c,
            per_share=self.parameters["neighbours"] if is_scaled else 0,
            per_count=0 if is_scaled else 1,
            noise=self.noise,
            misperception=self.misperception,
        )
        return Terms(*map(float, terms))  # so that one compiled kernel serves all


def checked_parameters(given: Mapping[str, Any]) -> dict[str, float]:
    """All of EWAN's parameters, checked as they are for the pair player."""
    strategy = ewan(**given)
    strategy.rule()
    return dict(strategy.parameters)
