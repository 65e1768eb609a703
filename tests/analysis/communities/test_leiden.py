import networkx as nx
import numpy as np
import pytest
from helpers import compute_modularity_matrix, load_bundled, make_graph
from numpy.testing import assert_array_equal
from scipy.sparse.csgraph import connected_components

from graphmill.analysis.communities.leiden import Leiden
from graphmill.analysis.communities.search import find_communities


def list_partitions(node_count):
    partitions = [[0]]
    for _ in range(node_count - 1):
        partitions = [[*head, label] for head in partitions for label in range(max(head) + 2)]
    return np.array(partitions)


def sample_multigraph(seed, node_count, edge_count, mean_weight):
    rng = np.random.default_rng(seed)
    edges = rng.integers(node_count, size=(edge_count, 2))
    return make_graph(edges, node_count, weights=rng.integers(-2, 3, edge_count) + mean_weight)


# The karate and football figures are the proven optima; the others are igraph's Leiden's.
@pytest.mark.parametrize(
    ("name", "modularity"),
    [
        ("karate", 0.41978),
        ("football", 0.60456),
        ("adjnoun", 0.30651),
        ("celegansneural", 0.50347),
        ("polblogs", 0.43246),
    ],
)
def test_find_communities_reaches_reference_modularity(name, modularity):
    assert find_communities(load_bundled(name), seed=0).modularity >= modularity


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("resolution", [0.5, 1, 3])
def test_modularity_matches_networkx_and_is_unit_invariant(directed, resolution):
    rng = np.random.default_rng(0)
    edges, weights = rng.integers(40, size=(200, 2)), rng.lognormal(size=200)
    communities, scaled = (
        find_communities(make_graph(edges, 42, directed, unit * weights), 0, resolution)
        for unit in (1, 1e-3)
    )
    assert_array_equal(communities.membership, scaled.membership)
    networkx_graph = nx.MultiGraph()
    networkx_graph.add_nodes_from(range(42))
    networkx_graph.add_weighted_edges_from(zip(*edges.T, weights, strict=True))
    groups = [
        np.flatnonzero(communities.membership == group) for group in set(communities.membership)
    ]
    assert communities.modularity == pytest.approx(
        nx.community.modularity(networkx_graph, groups, resolution=resolution), abs=1e-6
    )


@pytest.mark.parametrize("mean_weight", [-3, 0, 1, 3])
@pytest.mark.parametrize("resolution", [1, 2])
def test_signed_modularity_reaches_brute_force_optimum(mean_weight, resolution):
    partitions = list_partitions(7)
    is_together = partitions[:, :, None] == partitions[:, None, :]
    for seed in range(10):
        graph = sample_multigraph(seed, 7, 12, mean_weight)
        matrix = compute_modularity_matrix(graph, resolution)
        communities = find_communities(graph, 0, resolution)
        is_inside = np.equal.outer(communities.membership, communities.membership)
        assert communities.modularity == pytest.approx(matrix[is_inside].sum(), abs=1e-6)
        optimum = (is_together * matrix).sum(axis=(1, 2)).max()
        assert communities.modularity == pytest.approx(optimum, abs=1e-6)


@pytest.mark.parametrize("seed", range(5))
def test_unsigned_communities_are_connected(seed):
    graph = sample_multigraph(seed, 500, 800, mean_weight=2)
    initial = np.random.default_rng(seed).integers(5, size=500)
    membership = Leiden(graph, graph.weights).find_partition(seed, 1, 1, initial).membership
    is_inside = membership[graph.sources] == membership[graph.targets]
    adjacency = graph.select_edges(is_inside & (graph.weights > 0)).adjacency()
    assert connected_components(adjacency)[0] == membership.max() + 1


@pytest.mark.parametrize("mean_weight", [0, 2])
def test_pair_weights_equal_a_graph_with_those_weights(mean_weight):
    graph = sample_multigraph(0, 100, 400, mean_weight)
    leiden, multiplicities = Leiden(graph, graph.weights), np.random.default_rng(0).poisson(1, 400)
    weights = graph.weights * multiplicities
    refit = leiden.find_partition(1, pair_weights=leiden.sum_by_pair(weights))
    graph.attributes["w"] = weights
    is_inside = np.equal.outer(refit.membership, refit.membership)
    assert refit.modularity == pytest.approx(compute_modularity_matrix(graph)[is_inside].sum())


def test_search_from_initial_partition_never_lowers_modularity():
    graph = load_bundled("adjnoun")
    best, leiden = find_communities(graph, 0), Leiden(graph, None)
    for seed in range(10):
        refit = leiden.find_partition(seed, passes=1, initial=best.membership + 1000)
        assert refit.modularity >= best.modularity - 1e-12
        assert leiden.find_partition(seed, passes=1).modularity < best.modularity


def test_find_partition_rejects_arrays_of_wrong_length():
    leiden = Leiden(make_graph([[0, 1], [1, 2]]), None)
    with pytest.raises(ValueError, match="2 pair_weights"):
        leiden.find_partition(0, pair_weights=np.ones(1))
    with pytest.raises(ValueError, match="3 initial labels"):
        leiden.find_partition(0, initial=np.zeros(2))
