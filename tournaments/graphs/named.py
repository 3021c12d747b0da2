"""Graphs by name, such as `cycle:10`, `lattice:25x25` or `random:size=625,degree=4`."""

import math
import re
from typing import Any

import numpy as np

from ...core import limits
from ...core.inputs import InputError, assignments, choice, number, whole, within_limit
from .graph import Graph, check_edges, compressed

NAMED = ("lattice", "cycle", "random", "complete", "star", "small-world", "scale-free")
_USUAL_DEGREE = {"lattice": 4, "cycle": 2, "random": 4, "small-world": 4, "scale-free": 4}


def named_graph(kind: str, parameters: str, size: Any, degree: Any, seed: int) -> Graph:
    """`size` and `degree` fill in what the `parameters` leave out."""
    given = _parameters(kind, parameters)
    size = given.get("size", size)
    if size is None:
        raise InputError(f"Give the number of nodes, as in {kind}:100.")
    degree = given.get("degree", _USUAL_DEGREE.get(kind) if degree is None else degree)
    if kind == "lattice":
        return _lattice(_sides(size), whole(degree, "degree", 1, limits.AGENTS))

    size = whole(size, f"The size of a {kind} graph", 2, limits.AGENTS)
    spec = f"{kind}:size={size}"
    if kind == "star":
        spokes = np.column_stack([np.zeros(size - 1, int), np.arange(1, size)])
        return Graph(*compressed(spokes, size), kind, spec)
    if kind == "complete":
        check_edges(size * (size - 1) // 2)
        return _regular(_around_a_ring(size, np.arange(1, size)), kind, spec)

    degree = whole(degree, f"The degree of a {kind} graph of {size:,} nodes", 1, size - 1)
    spec += f",degree={degree}"
    check_edges(size * degree // 2)
    if kind == "random":
        return _regular(_random_rows(size, degree, seed), kind, spec)
    if degree % 2:
        raise InputError(f"A {kind} graph needs an even degree, not {degree}.")
    if kind == "cycle":
        ahead = np.arange(1, degree // 2 + 1)
        behind = size - ahead[::-1]
        return _regular(_around_a_ring(size, np.concatenate([ahead, behind])), kind, spec)

    import networkx as nx

    check_edges(size * degree // 2, limits.GROWN_EDGES)
    if kind == "scale-free":
        grown = nx.barabasi_albert_graph(size, degree // 2, seed)
    else:
        rewiring = number(given.get("rewiring", 0.1), "rewiring", 0, 1)
        spec += f",rewiring={rewiring}"
        grown = nx.watts_strogatz_graph(size, degree, rewiring, seed)
    return Graph(*compressed(np.array(grown.edges), size), kind, spec)


def _parameters(kind: str, text: str) -> dict[str, str]:
    """A first value without a name is the size."""
    known = ["size"]
    if kind in _USUAL_DEGREE:
        known.append("degree")
    if kind == "small-world":
        known.append("rewiring")
    if text.strip() and "=" not in text.split(",")[0]:
        text = f"size={text}"
    return {
        choice(key, f"parameter of {kind}", known): value for key, value in assignments(text, kind).items()
    }


def _regular(rows: np.ndarray, kind: str, spec: str, shape: tuple[int, int] | None = None) -> Graph:
    starts = np.arange(0, rows.size + 1, rows.shape[1], dtype=np.uint32)
    return Graph(starts, rows.astype(np.uint32, copy=False).ravel(), kind, spec, shape=shape)


def _around_a_ring(size: int, steps: np.ndarray) -> np.ndarray:
    return (np.arange(size, dtype=np.uint32)[:, None] + steps.astype(np.uint32)) % size


def _random_rows(size: int, degree: int, seed: int) -> np.ndarray:
    from .random_regular import random_regular

    if size * degree % 2:
        raise InputError(
            f"No graph gives {size:,} nodes {degree} neighbours each, as every edge has two ends. "
            "Make one of the two numbers even."
        )
    within_limit(degree, limits.RANDOM_DEGREE, "neighbours on a random graph", "Use a lower degree")
    return random_regular(size, degree, seed)[0]


def _sides(size: Any) -> tuple[int, int]:
    """Rows and columns from `20x30`, or the squarest that hold a number of nodes."""
    if written := re.fullmatch(r"(.+)[xX×](.+)", str(size)):
        rows, columns = (whole(side, "A side of a lattice", 3, limits.AGENTS) for side in written.groups())
        within_limit(rows * columns, limits.AGENTS, "nodes", "Use a smaller lattice")
        return rows, columns
    size = whole(size, "The size of a lattice", 9, limits.AGENTS)
    side = math.isqrt(size)
    rows = next(rows for rows in range(side, 0, -1) if size % rows == 0)
    if rows < 3 or size > 4 * rows**2:
        raise InputError(
            f"{size:,} nodes fill no lattice that is nearly square. "
            f"Use {side**2} or {(side + 1) ** 2}, or give the sides, as in lattice:20x30."
        )
    return rows, size // rows


def _lattice(shape: tuple[int, int], degree: int) -> Graph:
    """A lattice whose opposite sides are joined."""
    steps = [(1, 0), (0, 1), (0, -1), (-1, 0), (1, 1), (1, -1), (-1, 1), (-1, -1)]
    if degree not in (4, 8):
        raise InputError(f"A lattice has 4 or 8 neighbours, not {degree}. For other degrees, use random.")
    nodes = np.arange(math.prod(shape), dtype=np.uint32).reshape(shape)
    rows = np.column_stack([np.roll(nodes, step, (0, 1)).ravel() for step in steps[:degree]])
    return _regular(rows, "lattice", f"lattice:size={shape[0]}x{shape[1]},degree={degree}", shape)
