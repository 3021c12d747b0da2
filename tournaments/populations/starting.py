"""How a population starts: its counts, its graph, and the nodes that are placed by name."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from ...core import limits
from ...core.inputs import InputError, listed, whole
from ..graphs.graph import Graph
from ..graphs.specs import parse_graph
from .updating import SIZE


class Start(NamedTuple):
    counts: list[int]
    graph: Graph | None
    placed: list[int]  # the nodes that start with the last strategy

    @property
    def placed_names(self) -> list[str]:
        return [self.graph.name(node) for node in self.placed] if self.graph else []


def starting_point(
    kinds: int, counts: Sequence[int] | None, size: int | None, graph: Any, place: Any, seed: int
) -> Start:
    """The options that each say how many players there are must agree."""
    sizes = {} if size is None else {"size": size}
    if counts is not None:
        if len(counts) != kinds:
            raise InputError(f"Give one count for each of the {kinds} strategies, not {len(counts)}.")
        sizes["counts"] = whole(sum(counts), "The sum of counts", 2, limits.POPULATION)
    if graph is not None:
        graph = parse_graph(graph, size=next(iter(sizes.values()), SIZE), seed=seed)
        sizes["graph"] = whole(graph.size, "size", 2, limits.POPULATION)
    elif place is not None:
        raise InputError("place names nodes of a graph. Give one, as in --graph star:10.")
    if len(set(sizes.values())) > 1:
        given = " and ".join(f"{players:,} by {name}" for name, players in sizes.items())
        raise InputError(f"The number of players is {given}. Make them agree.")
    placed = sorted({graph.node(name) for name in _named_nodes(place)})
    counts = list(counts or _equal_parts(next(iter(sizes.values()), SIZE), kinds, len(placed)))
    if len(placed) > counts[-1]:
        raise InputError(
            f"place names {len(placed)} nodes, but the last strategy has only {counts[-1]} players."
        )
    return Start(counts, graph, placed)


def _named_nodes(place: Any) -> list[Any]:
    """In networkx a node may itself be a tuple, so a list is taken as it stands."""
    if place is None:
        return []
    return place if isinstance(place, list) else listed(place)


def _equal_parts(size: int, kinds: int, placed: int) -> list[int]:
    """Placed nodes are all that the last strategy has."""
    sharing = kinds - 1 if placed else kinds
    if size - placed < sharing:
        raise InputError(f"{size:,} players are too few for {kinds} strategies. Give more, or their counts.")
    counts = [len(range(kind, size - placed, sharing)) for kind in range(sharing)]
    return [*counts, placed] if placed else counts
