"""networkx's graphs, and the files that it reads."""

import csv
import re
from typing import IO, Any

import networkx as nx
import numpy as np
import pandas as pd

from ...core.files import attach
from ...core.inputs import InputError
from .edge_lists import EXACT, weights_of
from .graph import DIRECTED, Edges, Graph, label


def attach_networkx(graph: Any) -> Graph:
    """The graph, named after an edge list of it that is saved with the result."""
    if graph.is_directed():
        raise InputError("The graph is directed, but neighbours play each other. Pass graph.to_undirected().")
    edges = _edges_of(graph)
    table = pd.DataFrame(np.array(edges.names, object)[edges.pairs], columns=EXACT)
    text = table.assign(weight=edges.weights).to_csv(
        sep="\t", index=False, quoting=csv.QUOTE_ALL, lineterminator="\n"
    )
    return edges.graph(attach("graph.tsv", text.encode()))


def _edges_of(graph: Any) -> Edges:
    names = [label(node) for node in graph]
    if len(set(names) - {""}) < len(names):
        raise InputError(
            "Some nodes of the graph print alike or as nothing. "
            "Rename them, for instance with networkx.convert_node_labels_to_integers."
        )
    places = {node: place for place, node in enumerate(graph)}
    pairs = np.array([(places[first], places[second]) for first, second in graph.edges()], int)
    default = graph.graph.get("edge_default", {}).get("weight", 1)  # set by read_graphml and read_gexf
    weights = weights_of(pd.Series([weight for *_, weight in graph.edges(data="weight", default=default)]))
    notes = (DIRECTED,) if graph.is_directed() else ()
    return Edges(names, pairs.reshape(-1, 2), weights, notes).in_order()


def read_gml(file: IO[bytes]) -> Edges:
    content = re.sub(rb"(?m)^[ \t]*#.*", b"", file.read())  # comments may have any encoding
    text = content.decode("utf-8-sig").encode("ascii", "xmlcharrefreplace").decode()
    # networkx rejects a repeated edge unless the graph is declared a multigraph.
    text = re.sub(r'"[^"]*"|(\bgraph\s*\[)', lambda match: match[0] + " multigraph 1 " * bool(match[1]), text)
    graph = nx.parse_gml(text, label="id")
    for *_, data in graph.edges(data=True):
        data.setdefault("weight", data.get("value", 1))
    labels = {node: label(name) for node, name in nx.get_node_attributes(graph, "label").items()}
    has_unique_labels = len(set(labels.values()) - {""}) == len(graph)
    return _edges_of(nx.relabel_nodes(graph, labels) if has_unique_labels else graph)


def read_adjacency_list(file: IO[bytes]) -> Edges:
    text = file.read().decode("utf-8-sig")
    lines = [line for line in text.splitlines() if line.strip() and not line.startswith("#")]
    graph = nx.parse_adjlist(lines)
    is_from_networkx = "\n# GMT " in text
    if is_from_networkx and (len(graph) != len(lines) or re.search("[#{]", "".join(lines))):
        raise ValueError(
            "it needs one line for each node, and names without spaces or #. Save it as GraphML."
        )
    return _edges_of(graph)
