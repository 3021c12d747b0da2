"""Who meets whom: a graph, and whether it is kept, reshuffled each round or drawn anew for each run."""

import functools
import re
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...core import limits
from ...core.inputs import InputError, choice, folded, within_limit
from ..graphs.graph import Graph
from ..graphs.named import NAMED
from ..graphs.specs import is_file, parse_graph

PAPER = ("static", "dynamic", "random")
_MANY_AGENTS = 200
_SMALL_SWAY = 0.05


@dataclass(frozen=True, eq=False)
class Topology:
    spec: str
    graph: Graph
    reshuffled: bool = False

    @property
    def label(self) -> str:
        attached = re.fullmatch(r"(\d+)?-?graph\.tsv", self.spec)
        return f"graph {attached[1] or ''}".strip() if attached else self.spec

    @property
    def redrawn(self) -> bool:
        return self.graph.kind == "random"

    @functools.cached_property
    def stream(self) -> int:
        """Names its random numbers by what it is, so that neither its label nor its company matters."""
        return zlib.crc32(
            self.graph.spec.encode() if self.redrawn else self.graph.neighbours.data, self.reshuffled
        )

    @functools.cached_property
    def largest_degree(self) -> int:
        return int(self.graph.degrees.max())

    @property
    def mean_degree(self) -> float:
        return len(self.graph.neighbours) / self.graph.size

    @property
    def averages_out(self) -> bool:
        """Whether it has many agents, none of whom sways many others."""
        return self.graph.size >= _MANY_AGENTS and self.largest_degree <= _SMALL_SWAY * self.graph.size

    def neighbours(self, seed: int, first_run: int, runs: int) -> np.ndarray:
        """One row of CSR neighbours for all these runs, or one for each."""
        if not self.redrawn:
            return self.graph.neighbours[None]
        from ..graphs.random_regular import random_regular

        return random_regular(self.graph.size, self.largest_degree, seed, first_run, runs).reshape(runs, -1)


def parse_topologies(given: Any, agents: int, degree: int | None, seed: int) -> list[Topology]:
    # A networkx graph is itself iterable, over its nodes.
    single = isinstance(given, str) or hasattr(given, "is_directed") or not isinstance(given, Iterable)
    items = [given] if single else list(given)
    if not items:
        raise InputError("Give at least one topology, such as static.")
    within_limit(len(items), limits.TOPOLOGIES, "topologies", "Give fewer")
    topologies = [_parse(item, agents, degree, seed) for item in items]
    return list({each.spec: each for each in topologies}.values())


def _parse(given: Any, agents: int, degree: int | None, seed: int) -> Topology:
    if not isinstance(given, str):
        graph = parse_graph(given)
        return Topology(graph.spec, graph)
    name, colon, parameters = given.partition(":")
    if folded(name) not in PAPER and is_file(given):
        return Topology(given, parse_graph(given))
    name = choice(name, "topology or file", dict.fromkeys([*PAPER, *NAMED]))
    kind = "lattice" if name in ("static", "dynamic") else name
    graph = parse_graph(f"{kind}:{parameters}", size=agents, degree=degree, seed=seed)
    return Topology(name + colon + "".join(parameters.split()), graph, name == "dynamic")
