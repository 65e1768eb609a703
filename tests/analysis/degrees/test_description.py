import networkx as nx
import numpy as np
import pandas as pd
import pytest
from helpers import load_bundled, make_graph
from pandas.testing import assert_frame_equal

from graphmill.analysis.degrees.description import describe
from graphmill.analysis.degrees.mixing import build_mixing_table
from graphmill.analysis.degrees.simple_graph import SimpleGraph
from graphmill.analysis.degrees.structure import MIN_THREADED_EDGES
from graphmill.core.errors import InputError
from graphmill.data.graph import Labels
from graphmill.data.names import Names


@pytest.mark.parametrize("directed", [False, True])
def test_centralities_match_networkx(directed):
    rng = np.random.default_rng(0)
    edges, weights = rng.integers(40, size=(130, 2)), rng.lognormal(size=130)
    nodes = describe(make_graph(edges, 42, directed, weights)).nodes
    multigraph = nx.MultiDiGraph() if directed else nx.MultiGraph()
    multigraph.add_nodes_from(range(42))
    multigraph.add_weighted_edges_from(zip(*edges.T, weights, strict=True))
    paths = nx.DiGraph(multigraph) if directed else nx.Graph(multigraph)
    paths.remove_edges_from(list(nx.selfloop_edges(paths)))
    expected = {
        "degree": multigraph.degree(),
        "strength": multigraph.degree(weight="weight"),
        "pagerank": nx.pagerank(multigraph, tol=1e-12, max_iter=1000),
        "core": nx.core_number(nx.Graph(paths)),
        "clustering": nx.clustering(nx.Graph(paths)),
        "betweenness": nx.betweenness_centrality(paths),
    }
    for column_name, values in expected.items():
        assert nodes[column_name].tolist() == pytest.approx(
            [values[i] for i in range(42)], abs=1e-7
        )


def test_describe_gives_same_bytes_on_any_number_of_threads():
    rng = np.random.default_rng(0)
    graph = make_graph(rng.integers(300, size=(3000, 2)), weights=rng.normal(1, 1, 3000))
    assert len(graph.sources) >= MIN_THREADED_EDGES
    first, second = (describe(graph, n_jobs=n_jobs) for n_jobs in (1, 3))
    assert first.summary == second.summary
    for name in ("nodes", "communities", "resolutions"):
        assert_frame_equal(getattr(first, name), getattr(second, name), check_exact=True)


def test_resolution_selects_level_of_nested_groups():
    nodes = np.arange(48)
    weights = (
        0.02 + np.equal.outer(nodes // 24, nodes // 24) + 2 * np.equal.outer(nodes // 6, nodes // 6)
    )
    coarse, fine = (describe(weights, resolution=value) for value in (0.5, 3))
    assert coarse.nodes.community.tolist() == (nodes // 24).tolist()
    assert fine.nodes.community.tolist() == (nodes // 6).tolist()
    counts = fine.resolutions.set_index("resolution").communities
    assert counts[[0.5, 2, 3, 8]].tolist() == [2, 8, 8, 48]


@pytest.mark.parametrize("resolution", [0, -1, np.nan, np.inf, True, "high"])
def test_describe_rejects_invalid_resolution(resolution):
    with pytest.raises(InputError, match="resolution"):
        describe(make_graph([[0, 1]]), resolution=resolution)


@pytest.mark.parametrize("name", ["karate", "polblogs"])
def test_mixing_matches_networkx(name):
    graph = load_bundled(name)
    reference = (nx.DiGraph if graph.directed else nx.Graph)(
        zip(graph.sources, graph.targets, strict=True)
    )
    reference.remove_edges_from(list(nx.selfloop_edges(reference)))
    classes = graph.labels.classes.texts
    nx.set_node_attributes(reference, {node: classes[i] for node, i in graph.labels.pairs}, "class")
    counts = pd.DataFrame(nx.attribute_mixing_dict(reference, "class")).T
    table = pd.DataFrame(build_mixing_table(graph, SimpleGraph(graph)))
    assert len(table) == 4
    for source, target, observed, expected in table.itertuples(index=False):
        assert observed == counts.loc[source, target]
        product = counts.loc[source].sum() * counts[target].sum()
        assert expected == pytest.approx(product / counts.sum(axis=None))


def test_mixing_expects_links_only_across_sides_and_skips_unlabeled_nodes():
    graph = make_graph([[0, 2], [0, 3], [1, 3], [1, 4]])
    graph.sides = np.array([0, 0, 1, 1, 1], np.int8)
    graph.labels = Labels(Names(["a", "b"]), np.array([[0, 0], [1, 0], [2, 1], [3, 1]]))
    mixing = describe(graph).mixing
    assert mixing.observed.tolist() == mixing.expected.tolist() == [0, 3, 3, 0]


def test_describe_splits_bipartite_degrees_by_side():
    graph = make_graph([[0, 3], [1, 3], [2, 3], [4, 2]])
    graph.sides, graph.side_names = np.array([0, 0, 0, 1, 1], np.int8), ("user", "item")
    description = describe(graph)
    assert description.nodes.side.tolist() == ["user"] * 3 + ["item"] * 2
    assert description.tails.set_index("kind")["mean"].to_dict() == {
        "degree-side1": 4 / 3,
        "degree-side2": 2,
    }


@pytest.mark.parametrize(
    "graph",
    [make_graph([], 1), make_graph([], 3), make_graph([[0, 0]]), make_graph([[0, 1]], weights=[0])],
)
def test_describe_handles_graph_without_effective_edges(graph):
    description = describe(graph)
    assert description.nodes.pagerank.tolist() == pytest.approx(
        [1 / len(graph.names)] * len(graph.names)
    )
    assert description.summary["communities"] == len(graph.names)
    assert "Tables" in repr(description)


def test_tail_of_two_distinct_degrees_is_not_tested():
    (tail,) = describe(load_bundled("football")).tails.to_dict("records")
    assert tail["verdict"] == "The tail has too few distinct values (2) to test a power law."
    assert "alpha" not in tail
