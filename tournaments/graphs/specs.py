"""The graph that a user means: by name, in a file, or from networkx."""

import os
import re
from typing import Any

from ...core.files import locate
from ...core.inputs import InputError, choice, folded, quoted
from .files import read_graph
from .graph import Graph
from .named import NAMED, named_graph


def parse_graph(given: Any, *, size: Any = None, degree: Any = None, seed: int = 0) -> Graph:
    """A graph from a networkx graph, a file, or a spec.

    Specs read `cycle:10`, `lattice:25x25` or `random:size=625,degree=4`. `size` and `degree` fill in what
    a spec leaves out, and `seed` draws a random graph. A user's own graph ignores all three.
    """
    if isinstance(given, Graph):
        return given
    if hasattr(given, "is_directed"):
        from .from_networkx import attach_networkx

        return attach_networkx(given)
    if not isinstance(given, str | os.PathLike):
        raise InputError(
            f"A graph is a name such as lattice, a file or a networkx graph, not {quoted(given)}."
        )
    if is_file(given):
        return read_graph(str(given))
    name, _, parameters = str(given).partition(":")
    return named_graph(choice(name, "graph or file", NAMED), parameters, size, degree, seed)


def is_file(given: str | os.PathLike[str]) -> bool:
    """Whether this is meant as a path, and not as the name of a graph."""
    name = str(given).partition(":")[0]
    if isinstance(given, str) and folded(name) in map(folded, NAMED):
        return False
    return bool(re.search(r"[./\\]", name)) or os.path.isfile(locate(given))
