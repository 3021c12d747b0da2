"""The options that the network commands share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import pandas as pd

from ...core import limits
from ...core.axes import GAME, OPTION, Axes, Axis, owned_by
from ...core.confidence import Coverage
from ...core.inputs import choice, within_limit
from ...core.kinds import Choice, Free, Number, Several, Whole
from ...core.options import Option, Options
from ...strategies.games import Game
from ...strategies.learners import ewan
from ..options import ERROR_RATE, GAME_HELP, GAMES, Certainty, Noise
from .model import Model, checked_parameters
from .topologies import Topology, parse_topologies

AGENTS = 625
TURNS = 52
_FEWEST_RUNS = 4
_USUAL = ewan().parameters


class _Parameter(Number):
    def read(self, value: Any, name: str) -> float:
        return checked_parameters({name: value})[name]


class _IntervalMethod(Choice):
    def read(self, value: Any, name: str) -> str:
        """`guaranteed`, the default of the commands that play matches, also selects the widened intervals."""
        return choice(value, name, [*self.names, "guaranteed"])


def _parameter(meaning: str) -> Option:
    return Option(_Parameter(), meaning, varies=True)


@dataclass(frozen=True, kw_only=True)
class _Meetings(Options):
    title = "Network and game"
    topology: Annotated[
        Any,
        Option(
            Free(Any, "GRAPH", is_several=True),
            "static, dynamic (the lattice reshuffled each round), random, cycle, complete, star, small-world, "
            "scale-free, a file, or in Python a networkx graph.",
        ),
    ] = "static"
    agents: Annotated[int, Option(Whole(2, limits.AGENTS), "Nodes of a named graph.")] = AGENTS
    degree: Annotated[
        int | None,
        Option(Whole(1, limits.AGENTS), "Neighbours on a named graph.", usual="4, and 2 on a cycle"),
    ] = None
    turns: Annotated[
        tuple[int, ...],
        Option(Several(Whole(1, limits.NETWORK_ROUNDS)), "Rounds in a run.", varies=True, alias="rounds"),
    ] = (TURNS,)
    game: Annotated[Game, Option(GAMES, GAME_HELP)] = "zaragoza"  # type: ignore[assignment]
    noise: Noise = (0,)
    misperception: Annotated[
        float, Option(ERROR_RATE, "The chance of misreading a neighbour's move.", varies=True)
    ] = 0


@dataclass(frozen=True, kw_only=True)
class _Learning(_Meetings):
    title = "EWAN"
    alpha: Annotated[float, _parameter("Memory loss, from 0 to 1.")] = _USUAL["alpha"]
    beta: Annotated[float, _parameter("Intensity of choice.")] = _USUAL["beta"]
    h: Annotated[float, _parameter("The weight of the norm.")] = _USUAL["h"]
    w_c: Annotated[float, _parameter("The weight of one's own last move in the norm.")] = _USUAL["w_c"]
    w_o: Annotated[float, _parameter("The weight of observed cooperation, O.")] = _USUAL["w_o"]
    w_i: Annotated[float, _parameter("The further weight of O after one's own C.")] = _USUAL["w_i"]
    p0: Annotated[float, _parameter("P(C) in the first round.")] = _USUAL["p0"]
    observed: Annotated[
        str,
        Option(Choice(["scaled", "count"]), "O is a scaled share of cooperating neighbours, or their count."),
    ] = "scaled"
    neighbours: Annotated[float, _parameter("What a scaled share is multiplied by.")] = _USUAL["neighbours"]


@dataclass(frozen=True)
class Design:
    """Where each model is run, and how often."""

    topologies: list[Topology]
    runs: int
    coverage: Coverage
    seed: int

    @property
    def settings(self) -> dict[str, Any]:
        return {"topology": [each.spec for each in self.topologies], "runs": self.runs}

    @property
    def networks(self) -> pd.DataFrame:
        """A row that describes each topology."""
        return pd.DataFrame(
            {
                "topology": each.label,
                "agents": each.graph.size,
                "smallest_degree": int(each.graph.degrees.min()),
                "mean_degree": each.mean_degree,
                "largest_degree": each.largest_degree,
                "notes": each.graph.notes,
            }
            for each in self.topologies
        )


@dataclass(frozen=True, kw_only=True)
class Networks(Certainty, _Learning):
    intervals: Annotated[
        str,
        Option(
            _IntervalMethod(["widened", "approximate"]),
            "Both are approximations. Widened intervals allow for rare runs; approximate ones are Student's "
            "alone, and can miss far more often than stated on small graphs and on those with hubs.",
        ),
    ] = "widened"
    runs: Annotated[
        int,
        Option(
            Whole(1, limits.RUNS),
            f"Runs to average. Unless it is given, graphs of over {AGENTS} agents get fewer.",
        ),
    ] = 400

    def design(self) -> Design:
        topologies = parse_topologies(self.topology, self.agents, self.degree, self.seed)
        panels = len(self.noise) * len(self.turns) * len(topologies)
        within_limit(
            panels, limits.NETWORK_PANELS, "combinations of topology, noise and length", "Give fewer"
        )
        affordable = max(self.runs * AGENTS // max(each.graph.size for each in topologies), _FEWEST_RUNS)
        runs = self.runs if "runs" in self.given else min(self.runs, affordable)
        return Design(topologies, runs, self.coverage, self.seed)

    def axes(self, varied: Sequence[Axis] = ()) -> Axes:
        swept = {axis.option for axis in varied}
        fixed = [Axis(name, getattr(self, name)) for name in ("noise", "turns") if name not in swept]
        return Axes([*varied, *fixed])

    def model(self, cell: Mapping[Axis, Any]) -> Model:
        own = vars(self) | owned_by(OPTION, cell)
        parameters = {name: own[name] for name in ewan.parameters}
        return Model(
            self.game.changed(owned_by(GAME, cell)),
            parameters,
            self.observed,
            own["noise"],
            own["misperception"],
            own["turns"],
        )
