import igraph
import numpy as np
import pytest
from helpers import load_bundled, make_graph
from numpy.testing import assert_allclose

from graphmill.analysis.degrees import centrality
from graphmill.analysis.degrees.simple_graph import SimpleGraph

WEIGHT_SAMPLERS = {
    "continuous": lambda rng, count: rng.lognormal(0, 2, count),
    "tied": lambda rng, count: rng.choice([0.1, 0.2, 0.3, 0.6], count),
    "with zeros": lambda rng, count: rng.integers(3, size=count),
}


def compute_columns(graph):
    return centrality.compute_centralities(graph, SimpleGraph(graph), seed=0)


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("weight_type", WEIGHT_SAMPLERS)
@pytest.mark.parametrize("edge_count", [50, 150, 900])
def test_centralities_match_igraph(directed, weight_type, edge_count):
    rng = np.random.default_rng(edge_count)
    edges = rng.integers(60, size=(edge_count, 2))
    weights = WEIGHT_SAMPLERS[weight_type](rng, edge_count)
    columns = compute_columns(make_graph(edges, 62, directed, weights))
    reference = igraph.Graph(62, edges, directed, edge_attrs={"weight": weights.tolist()})
    reference.simplify(combine_edges="sum")
    undirected = reference.as_undirected()
    pair_count = 61 * 60 / (1 if directed else 2)
    assert columns["neighbor_count"].tolist() == undirected.degree()
    assert columns["core"].tolist() == undirected.coreness()
    assert_allclose(columns["closeness"], reference.harmonic_centrality(mode="in"))
    assert_allclose(columns["betweenness"] * pair_count, reference.betweenness(), atol=1e-9)
    reference.delete_edges(weight=0)
    expected = reference.betweenness(weights=(1 / np.array(reference.es["weight"])).tolist())
    assert_allclose(columns["betweenness_weighted"] * pair_count, expected, atol=1e-9)


def test_weighted_betweenness_needs_weights_or_parallel_edges():
    triangle = [[0, 1], [1, 2], [0, 2]]
    assert "betweenness_weighted" not in compute_columns(make_graph(triangle))
    columns = compute_columns(make_graph(triangle + 2 * triangle[:2]))
    assert columns["betweenness_weighted"].tolist() == [0, 1, 0]


def test_weighted_betweenness_accepts_weights_of_any_magnitude():
    path = make_graph([[0, 1], [1, 2], [2, 3], [3, 4]], weights=[1e-100, 1e100, 1e100, 1e-100])
    columns = compute_columns(path)
    assert_allclose(columns["betweenness_weighted"], columns["betweenness"])


def test_sampled_columns_are_marked_and_approximate_exact_ones(monkeypatch):
    graph = load_bundled("polblogs")
    exact = compute_columns(graph)
    monkeypatch.setattr(centrality, "MAX_SEARCH_STEPS", 8_000_000)
    columns = compute_columns(graph)
    for key in ("betweenness", "closeness", "betweenness_weighted"):
        assert key not in columns
        assert columns[f"{key}_sampled"].sum() == pytest.approx(exact[key].sum(), rel=0.1)
        assert np.corrcoef(exact[key], columns[f"{key}_sampled"])[0, 1] > 0.95


def test_betweenness_is_omitted_if_path_counts_overflow(monkeypatch):
    monkeypatch.setattr(centrality, "MAX_SEARCH_STEPS", 1)
    layers = np.arange(4 * 1100).reshape(-1, 4)
    edges = np.stack(np.broadcast_arrays(layers[:-1, :, None], layers[1:, None, :]), axis=-1)
    columns = compute_columns(make_graph(edges))
    assert "betweenness_sampled" not in columns
    assert np.isfinite(columns["closeness_sampled"]).all()
