from collections import Counter
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aspirant import InputError
from aspirant.core import files
from aspirant.tournaments.graphs.named import NAMED
from aspirant.tournaments.graphs.specs import parse_graph


def as_networkx(graph):
    """Also checks that the graph is simple and undirected, with no node alone."""
    links = [
        (graph.name(node), graph.name(other))
        for node in range(graph.size)
        for other in graph.neighbours[graph.starts[node] : graph.starts[node + 1]]
    ]
    assert len(set(links)) == len(links)
    assert set(links) == {(b, a) for a, b in links if a != b}
    assert graph.degrees.min() >= 1
    return nx.Graph(links)


def from_text(text):
    Path("edges.csv").write_bytes(text.encode())
    return parse_graph("edges.csv")


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ("lattice:4x5", nx.grid_2d_graph(4, 5, periodic=True)),
        ("Lattice: size=12", nx.grid_2d_graph(3, 4, periodic=True)),
        ("lattice:4x4,degree=8", nx.strong_product(nx.cycle_graph(4), nx.cycle_graph(4))),
        ("cycle:7", nx.cycle_graph(7)),
        ("cycle:9,degree=4", nx.circulant_graph(9, [1, 2])),
        ("complete:5", nx.complete_graph(5)),
        ("star:6", nx.star_graph(5)),
    ],
)
def test_named_graphs_are_those_of_networkx(spec, expected):
    graph = parse_graph(spec)
    assert nx.is_isomorphic(as_networkx(graph), expected)
    assert np.array_equal(parse_graph(graph.spec).neighbours, graph.neighbours)


def test_every_small_random_graph_is_simple_and_regular():
    for size in range(2, 14):
        for degree in (degree for degree in range(1, size) if size * degree % 2 == 0):
            for seed in range(10):
                graph = as_networkx(parse_graph("random", size=size, degree=degree, seed=seed))
                assert Counter(dict(graph.degree).values()) == {degree: size}


def test_random_graphs_have_the_triangles_of_uniform_ones():
    # Triangles are Poisson with mean (d - 1)^3 / 6. Four standard errors: a false alarm in 16,000.
    graphs = (nx.Graph(parse_graph("random:400", seed=seed).edges.tolist()) for seed in range(200))
    triangles = [sum(nx.triangles(graph).values()) / 3 for graph in graphs]
    assert np.mean(triangles) == pytest.approx(4.5, abs=4 * (4.5 / 200) ** 0.5)


def test_nodes_are_found_by_name_whatever_their_order():
    graph = parse_graph(nx.Graph([("b", "z"), ("z", "a"), ("c", "z")]))
    assert graph.degrees[graph.node("z")] == 3
    with pytest.raises(InputError, match="no node 'y'"):
        graph.node("y")


def test_a_recorded_graph_reads_back_the_same():
    awkward = ["source", "#1", 'say "hi"', "a;b", (0, 1), "tab\there", 7, "x, y", "SOURCE", "7.0"]
    with files.reading_from():
        graph = parse_graph(nx.path_graph(awkward))
        again = parse_graph(graph.spec)
    assert again.names == graph.names
    assert np.array_equal(again.edges, graph.edges)


@pytest.mark.parametrize(
    "text",
    [
        "1,2\n2,3\n3,10\n",
        "\ufeffSource;Target\r\n1;2\r\n\r\n3;2\r\n10;3\r\n2;1\r\n",
        "# remark\n1 2 {}\n2 3 {'weight': 4, 'kind': 'x'}\n3 10 {}\n",
        "My network\nego\talter\n1\t2\n2\t3\n3\t10\n",
        "Friends, 2024\nsource,target\n1,2\n2,3\n3,10\n",
        "#From To\n1 2\n#1 3\n2 3\n3 10\n",
        "1,2.0\n2,3.0\n3,1e+01\n",
        ",from,to,weight\n0,1,2,0.5\n1,2,3,1\n2,3,10,1\n",
    ],
)
def test_edge_lists_as_people_save_them(text):
    graph = from_text(text)
    assert graph.names == ("1", "2", "3", "10")
    assert graph.edges.tolist() == [[0, 1], [1, 2], [2, 3]]


@given(st.lists(st.lists(st.integers(0, 10**19), min_size=2, max_size=2, unique=True), min_size=1))
def test_bare_numbers_are_read_as_any_other_names_are(edges):
    bare = from_text("# Nodes\r\n" + "".join(f"{a}\t{b}\r\n" for a, b in edges))
    quoted = from_text("".join(f'"{a}";"{b}"\n' for a, b in edges))
    assert bare.names == quoted.names
    assert np.array_equal(bare.edges, quoted.edges)
    assert nx.utils.edges_equal(as_networkx(bare).edges, nx.relabel_nodes(nx.Graph(edges), str).edges)


def test_names_that_look_like_slips_can_be_kept():
    assert from_text("exact source,exact target\na,A\nA,nan\n").names == ("A", "a", "nan")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,b\nc,c\nb,d\n", "node 'c' has no neighbour"),
        ("a,b\nb,c\nd\n", "line 3: an edge needs two nodes"),
        ("0,1,1\n1,0,1\n1,1,0\n", "adjacency matrix"),
        ("person,friend\nann,bo\nbo,cy\n", "may be a heading"),
        ("ann,bo\nbo,cy\nCy,ann\n", "line 3: 'Cy' may be another spelling of 'cy'"),
        ('"from","to"\n"a","b"\n"b",NA\n', "line 3: 'NA' may stand for a missing value"),
        ("a,b\nsource,target\nb,c\n", "line 1: an edge stands above the heading"),
        ("source,target\n1,2,5\n2,3,5\n", "line 2: there are more cells than headings"),
        ("0,1\n1,2\n2,3\n3,1\n", "an edge or pandas' heading"),
        ("0,1,2\n1,1,3\n2,3,4\n3,3,5\n", "may number the rows"),
        ("V1 V2\n1 1 2\n2 1 3\n3 3 4\n", "which columns are nodes"),
        ("1 2 0\n1 3 4\n2 3 9\n1 2 12\n", "weight or a time"),
        ("#7,ann\nann,bo\n", "line 1: '#7' may be a node"),
        ("% sym dynamic\n1 2 1 5\n1 2 -1 6\n", "come and go"),
        ("%%MatrixMarket matrix coordinate real general\n2 2 1\n1 2 1\n", "extension of its format"),
        ("1,2\n2,3\n#N/A,3\n", "line 3: '#N/A' may stand for a missing value"),
        ("source,target\n", "no edges"),
        ("", "no table"),
    ],
)
def test_bad_edge_lists_are_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        from_text(text)


@pytest.mark.parametrize(
    ("graph", "cause"),
    [
        (nx.Graph([(1, 1), (2, 3)]), "node '1' has no neighbour"),
        (nx.empty_graph(3), "no neighbour"),
        (nx.Graph(), "no edges"),
        (nx.DiGraph([(1, 2)]), "directed"),
        (nx.Graph([(1, "1")]), "print alike"),
        ("random:size=7,degree=3", "two ends"),
        ("random:size=4,degree=4", "from 1 to 3"),
        ("lattice:626", "625 or 676"),
        ("lattice:25,degree=5", "4 or 8"),
        ("complete:1e6", "limit"),
        ("latice:9", "Did you mean lattice"),
        ("cycle", "number of nodes"),
        ("missing.csv", "Cannot read"),
        (5, "A graph is"),
    ],
)
def test_bad_graphs_are_refused(graph, cause):
    with pytest.raises(InputError, match=cause):
        parse_graph(graph)


@given(st.sampled_from(NAMED), st.integers(-1, 40) | st.floats(max_value=40), st.integers(-1, 12))
def test_any_size_and_degree_give_a_sound_graph_or_a_message(kind, size, degree):
    try:
        graph = parse_graph(kind, size=size, degree=degree)
    except InputError:
        return
    assert len(as_networkx(graph)) == size


@given(st.text('ab12,; \t\n"#', max_size=30))
def test_any_text_gives_a_sound_graph_or_a_message(text):
    try:
        graph = from_text(text)
    except InputError:
        return
    assert len(as_networkx(graph)) >= 2
