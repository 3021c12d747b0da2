"""Random regular graphs, fast enough to draw a new one for every run."""

import numpy as np

from ...core.jit import helper, kernel, random_bits, stream, uniform

_TRIES = 200  # switches tried for one faulty edge before starting afresh
_PURPOSE = 50  # of the random streams


def random_regular(size: int, degree: int, seed: int, first: int = 0, count: int = 1) -> np.ndarray:
    """[graph, node, neighbour] for `count` of the seed's graphs. `size * degree` must be even."""
    missing = size - 1 - degree
    sparse = np.empty((count, size, min(degree, missing)), np.uint32)
    _draw_sparse(sparse, seed, first)
    if degree <= missing:
        return sparse
    # A dense graph leaves no room for switches, so those were the edges that it lacks.
    joined = np.tile(~np.eye(size, dtype=bool), (count, 1, 1))
    np.put_along_axis(joined, sparse, False, axis=2)
    return (np.flatnonzero(joined) % size).astype(np.uint32).reshape(count, size, degree)


@helper
def _place(rows: np.ndarray, node: int, other: int) -> int:
    """Where `other` is among the neighbours of `node`, or -1."""
    for place in range(rows.shape[1]):
        if rows[node, place] == other:
            return place
    return -1


@helper
def _switch(rows: np.ndarray, a: int, slot: int, key: np.uint64) -> bool:
    """Turn a's edge a-b and a random c-d into a-c and b-d, unless that makes a loop or a double edge."""
    size, degree = rows.shape
    for attempt in range(_TRIES):
        c = int(uniform(key, 2 * attempt) * size)
        place = int(uniform(key, 2 * attempt + 1) * degree)
        b = np.int64(rows[a, slot])
        d = np.int64(rows[c, place])
        if c in (a, b, d) or d in (a, b) or _place(rows, a, c) >= 0 or _place(rows, b, d) >= 0:
            continue
        rows[a, slot] = c
        rows[c, place] = a
        rows[b, _place(rows, b, a)] = d
        rows[d, _place(rows, d, c)] = b
        return True
    return False


@helper
def _pair_ends(rows: np.ndarray, key: np.uint64) -> None:
    """Shuffle the ends of all edges, and join them two by two."""
    size, degree = rows.shape
    ends = np.empty(size * degree, np.uint32)
    for node in range(size):
        for end in range(node * degree, (node + 1) * degree):
            other = np.uint64(uniform(key, -end) * (end + 1))
            ends[end] = ends[other]
            ends[other] = node
    filled = np.zeros(size, np.uint32)
    for end in range(size * degree):
        owner = ends[end]
        rows[owner, filled[owner]] = ends[end ^ 1]
        filled[owner] += 1


@helper
def _make_simple(rows: np.ndarray, key: np.uint64) -> bool:
    """Switch away the few loops and double edges, and say whether all could be."""
    size, degree = rows.shape
    last_seen_by = np.full(size, size, np.uint32)
    for node in range(size):
        last_seen_by[node] = node
        for slot in range(degree):
            faulty = last_seen_by[rows[node, slot]] == node
            if faulty and not _switch(rows, node, slot, random_bits(key, 2 + node * degree + slot)):
                return False
            last_seen_by[rows[node, slot]] = node
    return True


@kernel
def _draw_sparse(graphs: np.ndarray, seed: int, first: int) -> None:
    for graph in range(len(graphs)):
        key = stream(seed, first + graph, 0, _PURPOSE)
        simple = False
        while not simple:
            key = random_bits(key, 1)
            _pair_ends(graphs[graph], key)
            simple = _make_simple(graphs[graph], key)
