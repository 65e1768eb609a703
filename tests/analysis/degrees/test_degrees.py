import networkx as nx
import numpy as np
import pytest
from helpers import load_bundled, make_graph
from scipy import optimize
from scipy.special import zeta

from graphmill.analysis.degrees.distribution import (
    compute_distribution,
    compute_log_binned_density,
    compute_node_degrees,
)
from graphmill.analysis.degrees.power_law import fit_power_law
from graphmill.analysis.degrees.power_law_kernels import compute_zeta
from graphmill.analysis.degrees.summary import summarize_graph
from graphmill.analysis.degrees.tail import analyze_tail
from graphmill.data.graph import Labels
from graphmill.data.names import Names


def test_degrees_strengths_and_distribution_match_expected_values():
    edges, weights = [[0, 1], [0, 1], [1, 2], [2, 2]], [1, 2, 4, 8]
    degrees = compute_node_degrees(make_graph(edges, 4, directed=True, weights=weights))
    assert {degree_type: values.tolist() for degree_type, values in degrees.items()} == {
        "in-degree": [0, 2, 2, 0],
        "out-degree": [2, 1, 1, 0],
        "in-strength": [0, 3, 12, 0],
        "out-strength": [3, 4, 8, 0],
    }
    table = compute_distribution(compute_node_degrees(make_graph(edges, 4))["degree"])
    assert table["value"].tolist() == [0, 2, 3]
    assert table["cdf"].tolist() == [0.25, 0.5, 1]
    assert table["ccdf"].tolist() == [1, 0.75, 0.5]


@pytest.mark.parametrize("values", [np.arange(101), np.geomspace(0.01, 100, 50), np.array([7])])
def test_log_bins_cover_every_positive_value(values):
    bins = compute_log_binned_density(values)
    assert bins["high"][-1] > values.max()
    assert (bins["density"] * (bins["high"] - bins["low"])).sum() == pytest.approx(
        (values > 0).mean()
    )


def test_enron_summary_matches_published_values():
    enron = load_bundled("email-enron")
    summary = summarize_graph(enron)
    counts = [summary[name] for name in ("nodes", "edges", "largest_component", "triangles")]
    assert counts == [36692, 183831, 33696, 727044]
    assert summary["mean_clustering"] == pytest.approx(0.497, abs=1e-4)
    fit = fit_power_law(compute_node_degrees(enron)["degree"])
    assert (fit.x_min, fit.tail_size, round(fit.alpha, 4)) == (4, 16514, 1.9725)


@pytest.mark.parametrize("seed", range(3))
def test_summary_matches_networkx(seed):
    edges = np.random.default_rng(seed).integers(40, size=(150, 2))
    digraph = nx.DiGraph([edge for edge in edges.tolist() if edge[0] != edge[1]])
    digraph.add_nodes_from(range(43))
    simple, summary = digraph.to_undirected(), summarize_graph(make_graph(edges, 43, directed=True))
    expected = {
        "components": nx.number_connected_components(simple),
        "triangles": sum(nx.triangles(simple).values()) / 3,
        "mean_clustering": nx.average_clustering(simple),
        "transitivity": nx.transitivity(simple),
        "assortativity": nx.degree_assortativity_coefficient(simple),
        "reciprocity": nx.reciprocity(digraph),
    }
    assert {name: summary[name] for name in expected} == pytest.approx(expected)


def test_summary_handles_labeled_and_edgeless_graphs():
    assert summarize_graph(load_bundled("karate"))["homophily"] == pytest.approx(67 / 78)
    assert summarize_graph(make_graph([], node_count=2))["components"] == 2
    assert "too small" in analyze_tail(np.zeros(2, int)).conclusion


@pytest.mark.parametrize("seed", range(3))
def test_fit_power_law_matches_exhaustive_search(seed):
    rng = np.random.default_rng(seed)
    degrees = np.append(rng.zipf(2.4, 500), rng.poisson(3, 300) + 1)
    fits = []
    for x_min in np.unique(degrees)[:-1]:
        tail = degrees[degrees >= x_min]

        def compute_negative_log_likelihood(alpha, tail=tail, x_min=x_min):
            return np.log(zeta(alpha, x_min)) + alpha * np.log(tail).mean()

        alpha = optimize.minimize_scalar(
            compute_negative_log_likelihood, bounds=(1.01, 25), options={"xatol": 1e-8}
        ).x
        grid = np.arange(x_min, tail.max() + 2)
        gaps = (tail[:, None] >= grid).mean(axis=0) - zeta(alpha, grid) / zeta(alpha, x_min)
        fits.append((np.abs(gaps).max(), x_min, alpha))
    fit = fit_power_law(degrees)
    assert (fit.ks_distance, fit.x_min, fit.alpha) == pytest.approx(min(fits), abs=1e-5)


@pytest.mark.parametrize("alpha", [1.8, 2.5, 3.2])
def test_analyze_tail_recovers_planted_exponent(alpha):
    tail = analyze_tail(np.random.default_rng(1).zipf(alpha, 20_000))
    assert tail.metrics["alpha"] == pytest.approx(alpha, abs=0.05)
    assert tail.metrics["ratio_vs_exponential"] > 0
    assert tail.metrics["p_value"] > 0.02


@pytest.mark.parametrize("seed", range(3))
def test_analyze_tail_does_not_support_power_law_for_erdos_renyi(seed):
    graph = make_graph(np.random.default_rng(seed).integers(20_000, size=(80_000, 2)))
    conclusion = analyze_tail(compute_node_degrees(graph)["degree"]).conclusion
    assert not conclusion.startswith(("The data support", "The data are consistent"))


def test_summary_omits_homophily_for_single_class():
    graph = make_graph([[0, 1], [1, 2]])
    graph.labels = Labels(Names(["ill"]), np.array([[0, 0], [1, 0]]))
    assert "homophily" not in summarize_graph(graph)


@pytest.mark.parametrize("max_labels", [1, 2])
@pytest.mark.parametrize("is_bipartite", [False, True])
def test_expected_homophily_matches_mean_over_all_endpoint_pairs(max_labels, is_bipartite):
    rng = np.random.default_rng(0)
    network = nx.bipartite.gnmk_random_graph(10, 20, 60, seed=0)
    edges = np.sort(network.edges, axis=1)
    classes = [set(rng.integers(2 + node // 10, size=max_labels)) for node in range(27)]
    node_ids = rng.permutation(30)
    graph = make_graph(node_ids[edges], 30)
    pairs = [(node_ids[node], label) for node in range(27) for label in classes[node]]
    graph.labels = Labels(Names.from_count(4), np.array(sorted(pairs)))
    sources, targets = edges[edges[:, 1] < 27].T
    if is_bipartite:
        graph.sides = (np.argsort(node_ids) >= 10).astype(np.int8)
    else:
        sources = targets = np.append(sources, targets)
    expected = np.mean([bool(classes[a] & classes[b]) for a in sources for b in targets])
    actual = summarize_graph(graph)["homophily_by_chance"]
    assert actual == pytest.approx(expected, abs=1e-12 if max_labels == 1 else 0.005)


def test_zeta_kernel_matches_scipy():
    for alpha in (1.01, 2.5, 9, 25):
        for x in (1.0, 7.0, 31.0, 1e6):
            assert compute_zeta(alpha, x) == pytest.approx(zeta(alpha, x), rel=1e-11, abs=0)
