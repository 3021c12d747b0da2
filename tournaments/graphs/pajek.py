"""Pajek networks and projects, parsed by igraph."""

import re
import tempfile
from pathlib import Path
from typing import IO

import igraph
import numpy as np

from ...core import limits
from ...core.inputs import within_limit
from .graph import DIRECTED, Edges, label

_OBJECT_START = re.compile(rb"(?i)\*(network|partition|vector|permutation|cluster|hierarchy)\b")
_RELATION = re.compile(r"(?i)^(\*(?:arcs|edges)(?:list)?)\s*:.*")  # as in *Edges :1 "friends"


def read_pajek(file: IO[bytes]) -> Edges:
    lines = _select_network(file.read())
    text = "\n".join(lines.values()) + "\n"
    _validate_sections(text)
    with tempfile.TemporaryDirectory() as directory:  # igraph reads only from a file descriptor
        path = Path(directory, "graph.net")
        path.write_text(text, "utf-8")
        try:
            graph = igraph.Graph.Read_Pajek(str(path))
        except igraph.InternalError as error:
            raise ValueError(_format_error(str(error), list(lines))) from None
    names = list(map(label, graph.vs["name"])) if "name" in graph.vs.attributes() else []
    if len(set(names) - {""}) < graph.vcount():
        names = [str(index + 1) for index in range(graph.vcount())]
    weights = np.array(graph.es["weight"], float) if graph.is_weighted() else 1.0
    notes = (DIRECTED,) if re.search(r"(?im)^\*(arcs|arcslist|matrix)\b.*\n\d", text) else ()
    return Edges(names, np.array(graph.get_edgelist(), int).reshape(-1, 2), weights, notes).in_order()


def _select_network(content: bytes) -> dict[int, str]:
    """The network's lines by line number. igraph would drop everything after a blank line."""
    lines = {}
    is_network = True
    for number, line in enumerate(map(bytes.strip, content.removeprefix(b"\xef\xbb\xbf").splitlines()), 1):
        if match := _OBJECT_START.match(line):
            is_network = match[1].lower() == b"network"
        elif is_network and line and not line.startswith(b"%"):
            lines[number] = _RELATION.sub(r"\1", line.decode())
    return lines


def _validate_sections(text: str) -> None:
    """Reject what igraph would skip or pad."""
    sections = [name.lower() for name in re.findall(r"(?m)^\*\w*", text)]
    if unknown := set(sections) - {"*vertices", "*edges", "*arcs", "*edgeslist", "*arcslist", "*matrix"}:
        raise ValueError(f"unknown section {min(unknown)}; expected *Edges, *Arcs, their lists or *Matrix.")
    if (network_count := sections.count("*vertices")) != 1:
        raise ValueError(f"expected one network with a *Vertices line, found {network_count}.")
    if not (counts := re.match(r"(?i)\*vertices[ \t]+(\d+)(?:[ \t]+(\d+))?", text)):
        raise ValueError("expected the network to start with *Vertices and their count.")
    vertex_count = int(counts[1])
    within_limit(vertex_count, limits.AGENTS, "nodes", "Use a smaller graph")
    # The matrix of a two-mode network has the first mode in its rows.
    row_count = int(counts[2] or vertex_count)
    column_count = vertex_count - int(counts[2] or 0)
    for matrix in re.findall(r"(?im)^\*matrix.*\n([^*]*)", text):
        if len(matrix.split()) != row_count * column_count:
            raise ValueError(
                f"*Matrix has {len(matrix.split())} entries; expected {row_count} by {column_count}."
            )


def _format_error(message: str, line_numbers: list[int]) -> str:
    """igraph's message without its C source location, and with the original file's line number."""
    message = re.sub(r"^Error at \S+ | -- .*", "", message)
    return re.sub(
        r"(?<=line )\d+", lambda match: str(line_numbers[min(int(match[0]), len(line_numbers)) - 1]), message
    )
