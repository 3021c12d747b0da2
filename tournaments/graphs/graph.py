"""A simple undirected graph as CSR arrays, and how a list of edges becomes one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from ...core import limits
from ...core.inputs import InputError, quoted, whole, within_limit

DIRECTED = "directions are ignored"


@dataclass(frozen=True, eq=False)
class Graph:
    """The neighbours of node i are `neighbours[starts[i]:starts[i + 1]]`, and it has at least one."""

    starts: np.ndarray  # uint32
    neighbours: np.ndarray  # uint32
    kind: str  # one of NAMED, or "file"
    spec: str  # what a study writes for it
    names: tuple[str, ...] = ()  # without them, nodes are called 0, 1, 2 and so on
    shape: tuple[int, int] | None = None  # of a lattice, whose nodes are numbered row by row
    notes: str = ""  # how it differs from what the user gave

    @property
    def size(self) -> int:
        return len(self.starts) - 1

    @property
    def degrees(self) -> np.ndarray:
        return np.diff(self.starts)

    @property
    def edges(self) -> np.ndarray:
        """Each edge once, as a row of two node numbers."""
        pairs = np.column_stack([np.repeat(np.arange(self.size), self.degrees), self.neighbours])
        return pairs[pairs[:, 0] < pairs[:, 1]]

    def name(self, node: int) -> str:
        return self.names[node] if self.names else str(node)

    def node(self, name: Any) -> int:
        """The number of the node that the user calls `name`."""
        if not self.names:
            return whole(name, f"A node of {self.spec}", 0, self.size - 1)
        if label(name) not in self.names:
            some = ", ".join(self.names[:5])
            raise InputError(f"The graph has no node {quoted(name)}. Its first nodes are {some}.")
        return self.names.index(label(name))


@dataclass(frozen=True)
class Edges:
    """A graph as the user gave it, with any loops, repeats and weights."""

    names: Sequence[str]
    pairs: np.ndarray  # [edge, end], as places in `names`
    weights: np.ndarray | float = 1.0  # NaN where one is no number
    notes: tuple[str, ...] = ()

    def in_order(self) -> Self:
        """With nodes in order of name, so that the order of a file never matters. Equal names become one."""
        names = sorted(sorted(set(self.names)), key=len)
        places = pd.Index(names, object).get_indexer(pd.Index(self.names, object))
        return type(self)(names, places[self.pairs], self.weights, self.notes)

    def graph(self, spec: str) -> Graph:
        if not len(self.pairs):
            raise InputError(f"{spec} has no edges, so its nodes have no neighbour to play.")
        within_limit(len(self.names), limits.AGENTS, "nodes", "Use a smaller graph")
        check_edges(len(self.pairs))
        weights = np.broadcast_to(self.weights, len(self.pairs))
        absent = weights == 0
        loops = (self.pairs[:, 0] == self.pairs[:, 1]) & ~absent
        kept = ~(absent | loops)
        starts, neighbours = compressed(self.pairs[kept], len(self.names))
        if len(alone := np.flatnonzero(np.diff(starts) == 0)):
            raise InputError(
                f"In {spec}, node {quoted(self.names[alone[0]])} has no neighbour to play ({len(alone):,} in "
                "all). Loops and edges of weight 0 do not count. Remove such nodes, or give them an edge."
            )
        notes = [*_dropped(loops.sum(), "loop"), *_dropped(absent.sum(), "zero-weight edge"), *self.notes]
        if (np.nan_to_num(weights[kept], nan=1) != 1).any():
            notes.append("weights are unused")
        return Graph(starts, neighbours, "file", spec, tuple(self.names), notes="; ".join(notes))


def _dropped(count: int, thing: str) -> list[str]:
    if count == 1:
        return [f"1 {thing} is dropped"]
    return [f"{count:,} {thing}s are dropped"] if count else []


def notes_in(networks: pd.DataFrame | None) -> list[str]:
    """A sentence for each graph with notes in a result's `networks` table. Older results have none."""
    if networks is None or "notes" not in networks:
        return []
    return [f"In {row.topology}, {row.notes}." for row in networks.itertuples() if row.notes]


def label(node: Any) -> str:
    return " ".join(str(node).split())


def compressed(pairs: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """CSR arrays in which an edge listed twice, either way round, counts once."""
    first, second = pairs.astype(np.int64, copy=False).T
    links = np.sort(np.concatenate([first * size + second, second * size + first]))
    links = links[np.diff(links, prepend=-1) > 0]
    starts = np.searchsorted(links, np.arange(size + 1) * size)
    return starts.astype(np.uint32), (links % size).astype(np.uint32)


def check_edges(edges: int, limit: int = limits.EDGES) -> None:
    within_limit(edges, limit, "edges", "Use fewer nodes or a lower degree")
