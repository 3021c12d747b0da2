"""Graphs as other programs write them: the graph that was written, or a refusal with the cause."""

from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.io
from hypothesis import given
from hypothesis import strategies as st

import aspirant
from aspirant import InputError
from aspirant.analysis import network_fit, network_sweep
from aspirant.tournaments import moran, network
from aspirant.tournaments.graphs.specs import parse_graph

FILES = Path(__file__).parent / "data" / "files"
EDGES = [(1, 2), (1, 3), (2, 3), (3, 4), (4, 5)]
NAMES = {
    "numbers": [1, 2, 3, 4, 5],
    "words": ["ann", "bo", "Zoë", "NA", "007"],
    "tuples": [(0, 0), (0, 1), (1, 0), (1, 1), (2, 1)],
}
WRITERS = {
    "edges.txt": nx.write_edgelist,
    "bare.edgelist.bz2": lambda graph, path: nx.write_edgelist(graph, path, data=False),
    "commas.csv": lambda graph, path: nx.write_edgelist(graph, path, delimiter=","),
    "weighted.txt.gz": nx.write_weighted_edgelist,
    "graph.gml.gz": nx.write_gml,
    "graph.GraphML": nx.write_graphml,
    "graph.gexf": nx.write_gexf,
    "graph.net": nx.write_pajek,
    "indexed.csv": lambda graph, path: nx.to_pandas_edgelist(graph).to_csv(path),
    "bare.csv": lambda graph, path: nx.to_pandas_edgelist(graph).to_csv(path, header=False, index=False),
    "book.xlsx": lambda graph, path: nx.to_pandas_edgelist(graph).to_excel(path),
}


def links(edges):
    return {frozenset(str(end).replace(" ", "") for end in edge) for edge in edges}


def links_in(graph):
    return links(np.array(graph.names)[graph.edges])


def from_text(text, name="edges.txt"):
    Path(name).write_text(text, encoding="utf-8")
    return parse_graph(name)


@pytest.mark.parametrize(
    ("name", "nodes", "edges", "notes"),
    [
        ("pandas-default-header.csv", 3, 3, ""),
        ("repeated-heading.csv", 4, 3, ""),
        ("zero-weight.csv", 4, 3, "3 zero-weight edges are dropped"),
        ("ring.konect", 4, 4, ""),
        ("ring-headed.konect", 4, 4, ""),
        ("ring.mtx", 4, 4, ""),
        ("ring-with-loops.txt", 4, 4, "2 loops are dropped"),
        ("pair.gml", 2, 1, ""),
        ("networkx-grid.txt", 9, 12, ""),
        ("networkx-weighted.txt", 4, 4, "weights are unused"),
        ("r-write-csv.csv", 4, 4, ""),
        ("r-write-table.txt", 4, 4, ""),
    ],
)
def test_files_of_other_programs(name, nodes, edges, notes):
    graph = parse_graph(FILES / name)
    assert (graph.size, len(graph.edges), graph.notes) == (nodes, edges, notes)


def test_a_node_that_looks_like_a_remark_is_never_lost():
    with pytest.raises(InputError, match="line 4: '#7' may be a node or a remark"):
        parse_graph(FILES / "hash-node.csv")
    assert from_text((FILES / "hash-node.csv").read_text().replace("#7", '"#7"')).size == 4


@pytest.mark.parametrize("names", NAMES)
@pytest.mark.parametrize("name", WRITERS)
def test_what_networkx_and_pandas_write_reads_back(name, names):
    graph = nx.Graph()
    graph.add_weighted_edges_from((*edge, 0.5) for edge in EDGES)
    graph.add_weighted_edges_from([(2, 5, 0), (4, 4, 1)])
    graph = nx.relabel_nodes(graph, dict(enumerate(NAMES[names], 1)))
    WRITERS[name](graph, name)
    read = parse_graph(name)
    weighted = name != "bare.edgelist.bz2"
    kept = [(a, b) for a, b, weight in graph.edges(data="weight") if a != b and (weight or not weighted)]
    assert links_in(read) == links(kept)
    more = "; 1 zero-weight edge is dropped; weights are unused" if weighted else ""
    assert read.notes == f"1 loop is dropped{more}"


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("edges.txt", lambda path: np.savetxt(path, EDGES)),
        ("edges.csv", lambda path: pd.DataFrame(EDGES).to_csv(path)),
        ("edges.adjlist", lambda path: nx.write_adjlist(nx.Graph(EDGES), path)),
        ("sparse.mtx", lambda path: scipy.io.mmwrite(path, nx.to_scipy_sparse_array(nx.Graph(EDGES)))),
        ("dense.mtx", lambda path: scipy.io.mmwrite(path, nx.to_numpy_array(nx.Graph(EDGES)))),
    ],
)
def test_numbered_nodes_keep_their_numbers(name, write):
    write(name)
    graph = parse_graph(name)
    assert (links_in(graph), graph.notes) == (links(EDGES), "")


@pytest.mark.parametrize(
    ("text", "edges", "notes"),
    [
        ("% bip unweighted\n% 3 2 2\n1 1\n1 2\n2 1\n", [("L1", "R1"), ("L1", "R2"), ("L2", "R1")], ""),
        ("% asym positive\n1 2 1\t99\n2 1 1\t99\n2 3 1\t0\n", [(1, 2), (2, 3)], "directions are ignored"),
        ("% sym signed\n1\t2\t-1\n2\t3\t1\n", [(1, 2), (2, 3)], "weights are unused"),
        ("# Directed graph: x\n# FromNodeId\tToNodeId\n0\t1\n", [(0, 1)], "directions are ignored"),
        ("from,to,strength\n1,2,0\n", [(1, 2)], "the column 'strength' is unused"),
        ("0,1\n1,2\n", [(0, 1), (1, 2)], "the first line is read as an edge, not as pandas' heading"),
        ('"V1";"V2"\n"a";"b"\n', [("a", "b")], ""),
        ("7 007\n7 7.000\n", [(7, "007"), (7, "7.000")], ""),
    ],
)
def test_what_a_file_says_of_itself_is_heeded(text, edges, notes):
    graph = from_text(text, "out.example")
    assert (links_in(graph), graph.notes) == (links(edges), notes)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.gml", "graph [ node [", "Cannot read a.gml as a .gml file"),
        ("a.graphml", "", "Cannot read a.graphml"),
        ("a.mtx", "1 2\n", "Cannot read a.mtx as Matrix Market"),
        ("a.mtx", "%%MatrixMarket matrix coordinate pattern general\n2 3 1\n1 2\n", "square"),
        ("a.mtx", "%%MatrixMarket matrix coordinate pattern general\n3 3 1\n1 2\n", "'3' has no neighbour"),
        (
            "a.net",
            "*Vertices 2\n*Edges\n1 2\n*Network b\n*Vertices 2\n*Edges\n1 2\n",
            "one network .* found 2",
        ),
        ("a.net", "% comment\n\n*Vertices 2\n*Edges\n1 2 0,5\n", r"Parse error in Pajek file, line 5"),
        ("a.net", "*Vertices 3\n*Matrix\n0 1 1\n1 0\n", "5 entries; expected 3 by 3"),
        ("a.net", "*Vertices 2\n*Edge\n1 2\n", r"unknown section \*edge"),
        ("a.net", "*Vertices 2000000000\n*Edges\n1 2\n", "the limit is"),
        ("a.graphml", "<graphml><graph/><graph/></graphml>", "one <graph> element, found 2"),
        ("a.graphml", "<graphml><graph><hyperedge/></graph></graphml>", "hyperedge"),
        (
            "a.gexf",
            '<gexf><graph><node id="a"/><edge source="a" target="A"/></graph></gexf>',
            "'A', which is not",
        ),
        ("a.gexf", '<gexf><graph><node id="a"/><node id="a"/></graph></gexf>', "'a' is empty or repeated"),
        ("a.adjlist", "#\n# GMT today\n# \nNew York Boston\nBoston\n", "names without spaces"),
        ("a.txt", "Boston Salem {}\nNew York Boston {}\n", "Names with spaces need quotes"),
    ],
)
def test_what_its_reader_would_misread_is_refused(name, text, cause):
    with pytest.raises(InputError, match=cause):
        from_text(text, name)


@given(
    st.lists(st.lists(st.text("ab1 ,;#'\"", min_size=1, max_size=3), min_size=2, max_size=2), min_size=1),
    st.sampled_from(",;\t"),
)
def test_any_names_in_quotes_read_back(pairs, separator):
    edges = [(f"<{a}>".replace(" ", "_"), f"[{b}]".replace(" ", "_")) for a, b in pairs]
    pd.DataFrame(edges, columns=["source", "target"]).to_csv("edges.csv", sep=separator, quoting=1)
    assert links_in(parse_graph("edges.csv")) == links(edges)


SMALL = {"turns": 4, "runs": 4, "seed": 1}
DECAY = pd.DataFrame({"round": [1, 2, 3, 4], "cooperation": [0.6, 0.5, 0.5, 0.4]})
COMMANDS = {
    "moran": lambda graph: moran(matrix=[[3, 1], [5, 2]], graph=graph, runs=2, seed=1),
    "network": lambda graph: network(topology=graph, **SMALL),
    "sweep": lambda graph: network_sweep(topology=graph, vary="h=0,1", **SMALL),
    "fit": lambda graph: network_fit(DECAY, topology=graph, fit="h", **SMALL),
}


@pytest.mark.parametrize("command", COMMANDS)
def test_notes_reach_the_summary(command):
    assert "2 loops are dropped" in COMMANDS[command](FILES / "ring-with-loops.txt").summary()


@pytest.mark.parametrize("packed", [False, True])
def test_notes_and_the_graph_outlast_the_file(packed):
    graph = nx.Graph([(1, 2, {"weight": 3}), (2, 2), (2, 3), (1, 3, {"weight": 0})])
    nx.write_gml(graph, "graph.gml.gz")
    first = COMMANDS["moran"]("graph.gml.gz" if packed else graph)
    first.save("saved")
    Path("graph.gml.gz").unlink()
    assert "1 loop is dropped; 1 zero-weight edge is dropped; weights are unused." in first.summary()
    assert aspirant.load("saved").summary() == aspirant.run("saved").summary() == first.summary()


def test_a_column_that_excel_shows_with_exponents_adds_no_nodes():
    graph = from_text("1.00E+00,2\n2.00E+00,10\n1.00E+01,1\n", "edges.csv")
    assert links_in(graph) == links([(1, 2), (2, 10), (10, 1)])


TRIANGLE = links(["12", "23", "13"])
XML_NODES = '<node id="1"/><node id="2"/><node id="3"/>'
XML_EDGES = '<edge source="1" target="2"/><edge source="2" target="3"/><edge source="3" target="1"/>'
GML_BODY = "node [id 1] node [id 2] node [id 3] " + " ".join(
    f"edge [source {source} target {target}]" for source, target in ["12", "23", "31", "12"]
)
TRIANGLE_FILES = {
    "repeated.gml": f'# caf\xe9\nCreator "graph [" graph [ directed 1 {GML_BODY} ]',
    "multigraph.gml": f"graph\n[ multigraph 1 {GML_BODY} ]",
    "gephi.gexf": f'<gexf xmlns="http://www.gexf.net/1.3"><graph><nodes>{XML_NODES}</nodes>'
    f"<edges>{XML_EDGES}</edges></graph></gexf>",
    "nested.graphml": f'<graphml><graph><node id="1"><graph><node id="2"/><node id="3"/>{XML_EDGES}'
    "</graph></node></graph></graphml>",
    "lists.net": "*Vertices 3\n*Edgeslist\n1 2 3\n2 3\n",
    "comment.net": "% caf\xe9\r\n*Vertices 3\r\n*Edges\r\n1 2\r\n\r\n2 3\r\n3 1",
    "labels.net": "*Vertices 3\n1 a\n2 a\n3 b\n*Arcs\n1 2\n*Edges\n2 3\n3 1\n",
    "relations.net": '*Vertices 3\n*Edges :1 "friend"\n1 2\n*Edges :2 "kin"\n2 3\n3 1\n',
    "matrix.net": "*Vertices 3\n*Matrix\n0 1 1\n1 0 1\n1 1 0\n",
    "project.paj": "*Vector v\n*Vertices 1\n7\n\n*Network n\n*Vertices 3\n*Edges\n1 2\n2 3\n3 1\n\n"
    "*Partition p\n*Vertices 3\n1\n1\n2\n",
    "repeated.mtx": "%%MatrixMarket matrix coordinate pattern symmetric\n3 3 5\n2 1\n1 2\n3 2\n3 2\n1 3\n",
}


@pytest.mark.parametrize("name", TRIANGLE_FILES)
def test_format_variants_give_the_same_triangle(name):
    Path(name).write_bytes(TRIANGLE_FILES[name].encode("latin-1"))
    assert links_in(parse_graph(name)) == TRIANGLE


def format_graphml(default, scope="edge"):
    return (
        f'<graphml xmlns="http://graphml.graphdrawing.org/xmlns"><key id="w" for="{scope}" attr.name="weight" '
        f'attr.type="double"><default>{default}</default></key><graph edgedefault="undirected">{XML_NODES}'
        '<edge source="1" target="2"><data key="w">1</data></edge>'
        '<edge source="2" target="3"><data key="w">1</data></edge><edge source="3" target="1"/></graph></graphml>'
    )


def format_gexf(default):
    return (
        '<gexf xmlns="http://gexf.net/1.3"><graph><attributes class="edge"><attribute id="0" title="Weight" '
        f'type="double"><default>{default}</default></attribute></attributes><nodes>{XML_NODES}</nodes><edges>'
        '<edge source="1" target="2" weight="1"/><edge source="2" target="3"><attvalues>'
        '<attvalue for="0" value="1"/></attvalues></edge><edge source="3" target="1"/></edges></graph></gexf>'
    )


@pytest.mark.parametrize(
    ("default", "notes"), [(5, "weights are unused"), (0, "1 zero-weight edge is dropped")]
)
def test_default_weights_apply(default, notes):
    assert from_text(format_gexf(default), "a.gexf").notes == notes
    assert from_text(format_graphml(default, "all"), "a.graphml").notes == notes
    assert from_text(format_graphml(default), "a.graphml").notes == notes
    assert parse_graph(nx.read_graphml("a.graphml")).notes == notes


def test_unicode_forms_of_one_name_add_no_node():
    rows = [("Zo\u00eb", "bo"), ("Zoe\u0308", "cy")]
    pd.DataFrame(rows, columns=["source", "target"]).to_excel("edges.xlsx", index=False)
    assert parse_graph("edges.xlsx").size == 3
    with pytest.raises(InputError, match="another spelling of 'cy'"):
        from_text("source,target\nbo,cy\nann,\uff43\uff59\n")
