"""GraphML and GEXF, of which only node ids, edges and weights are read.

networkx's readers ignore default weights and nested graphs, and reject mixed directions and some GEXF namespaces.
"""

from typing import IO
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np
import pandas as pd

from ...core.inputs import quoted
from .edge_lists import weights_of
from .graph import DIRECTED, Edges, label


def read_graphml(file: IO[bytes]) -> Edges:
    root = ElementTree.parse(file).getroot()
    graph = _get_graph(root)
    if graph.find(".//{*}hyperedge") is not None:
        raise ValueError("it has a <hyperedge>; expected only edges between two nodes.")
    keys = [
        key
        for key in root.iterfind("{*}key")
        if key.get("for", "all") in ("edge", "all")
        and key.get("attr.name", key.get("id", "")).lower() == "weight"
    ]
    key_ids = {key.get("id") for key in keys}
    default = _get_default_weight(keys)
    edges = graph.findall(".//{*}edge")
    weights = [
        next((data.text for data in edge.iterfind("{*}data") if data.get("key") in key_ids), default)
        for edge in edges
    ]
    default_directed = "true" if graph.get("edgedefault") == "directed" else "false"
    is_directed = any(edge.get("directed", default_directed) in ("true", "1") for edge in edges)
    return _build_edges(graph, edges, weights, is_directed)


def read_gexf(file: IO[bytes]) -> Edges:
    graph = _get_graph(ElementTree.parse(file).getroot())
    attributes = [
        attribute
        for attribute in graph.iterfind("{*}attributes[@class='edge']/{*}attribute")
        if attribute.get("title", "").lower() == "weight"
    ]
    attribute_ids = {"weight", *(attribute.get("id") for attribute in attributes)}
    default = _get_default_weight(attributes)

    def get_weight(edge: Element) -> str | None:
        values = {
            each.get("value") for each in edge.iterfind(".//{*}attvalue") if each.get("for") in attribute_ids
        }
        # A weight that changes over time has no single value, and its edge is kept.
        return edge.get("weight", None if len(values) > 1 else next(iter(values), default))

    edges = graph.findall(".//{*}edge")
    is_directed = any(edge.get("type", graph.get("defaultedgetype")) == "directed" for edge in edges)
    return _build_edges(graph, edges, list(map(get_weight, edges)), is_directed)


def _get_graph(root: Element) -> Element:
    graphs = root.findall("{*}graph")
    if len(graphs) != 1:
        raise ValueError(f"expected one <graph> element, found {len(graphs)}.")
    return graphs[0]


def _get_default_weight(declarations: list[Element]) -> str:
    return next(filter(None, (each.findtext("{*}default") for each in declarations)), "1")


def _build_edges(graph: Element, edges: list[Element], weights: list[str | None], is_directed: bool) -> Edges:
    node_ids = pd.Index([label(node.get("id", "")) for node in graph.iterfind(".//{*}node")], object)
    if len(invalid := node_ids[node_ids.duplicated() | (node_ids == "")]):
        raise ValueError(f"the node id {quoted(invalid[0])} is empty or repeated.")
    endpoints = [label(edge.get(name, "")) for edge in edges for name in ("source", "target")]
    indices = node_ids.get_indexer(pd.Index(endpoints, object))
    if (indices < 0).any():
        raise ValueError(
            f"an edge refers to {quoted(endpoints[np.argmin(indices)])}, which is not a node id."
        )
    notes = (DIRECTED,) if is_directed else ()
    return Edges(list(node_ids), indices.reshape(-1, 2), weights_of(pd.Series(weights)), notes).in_order()
