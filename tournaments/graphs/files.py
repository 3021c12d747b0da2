"""Graphs in files. The extension selects the reader; any other file is an edge list."""

import numpy as np

from ...core import limits
from ...core.formats import extension, opened
from ...core.inputs import within_limit
from ...core.matrix_market import read_matrix_market
from .edge_lists import read_edge_list
from .graph import DIRECTED, Edges, Graph
lazy from .from_networkx import read_adjacency_list, read_gml
lazy from .pajek import read_pajek
lazy from .xml_formats import read_gexf, read_graphml


def read_graph(path: str) -> Graph:
    match suffix := extension(path):
        case ".gml":
            read_edges = read_gml
        case ".adjlist":
            read_edges = read_adjacency_list
        case ".graphml":
            read_edges = read_graphml
        case ".gexf":
            read_edges = read_gexf
        case ".net" | ".paj" | ".pajek":
            read_edges = read_pajek
        case ".mtx":
            return _matrix_market(path).graph(path)
        case _:
            return read_edge_list(path).graph(path)
    with opened(path, f"a {suffix} file") as file:
        edges = read_edges(file)
    return edges.graph(path)


def _matrix_market(path: str) -> Edges:
    matrix = read_matrix_market(path, allow_duplicates=True)
    within_limit(matrix.shape[0], limits.AGENTS, "nodes", "Use a smaller graph")
    names = [str(node + 1) for node in range(matrix.shape[0])]
    directed = (matrix != matrix.T).nnz > 0
    pairs = np.column_stack(matrix.coords)
    listed = directed | (matrix.row >= matrix.col)  # else each edge is there twice
    return Edges(names, pairs[listed], matrix.data[listed], (DIRECTED,) if directed else ())
