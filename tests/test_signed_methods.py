"""Methods other than the block model use the positive edges of a signed graph."""

import warnings

import numpy as np
import pytest
from helpers import configure_builtin, make_graph, run_graphmill

import graphmill
from graphmill.cli.sizing.links import plan_experiments
from graphmill.io.adjacency import NegativeEdgesWarning
from graphmill.methods.link_prediction.edge_set import EdgeSet
from graphmill.methods.link_prediction.queries import load_link_model
from graphmill.tasks.links.fitting import build_training_graph, fit_scorer
from graphmill.tasks.links.split import create_link_splits

NODE_COUNT = 40


def make_signed_graph(directed=False, edge_count=500):
    """Return a random multigraph with times, in which some pairs have edges of both signs."""
    rng = np.random.default_rng(0)
    weights = rng.choice([-3, 0, 1, 2, 5], edge_count)
    graph = make_graph(rng.integers(NODE_COUNT, size=(edge_count, 2)), None, directed, weights)
    graph.time, graph.attributes["t"] = "t", np.arange(float(edge_count))
    return graph


def get_pairs(graph, mask):
    pairs = set(zip(graph.sources[mask].tolist(), graph.targets[mask].tolist(), strict=True))
    return pairs if graph.directed else pairs | {pair[::-1] for pair in pairs}


def fit_classifier(name, graph):
    model = getattr(graphmill, name)(graph)
    ids = np.arange(12)
    return model.fit(ids if model.graph.__class__ is np.ndarray else ids.astype(str), ids % 2)


@pytest.mark.parametrize(
    "fit",
    [
        lambda graph: fit_classifier("LGC", graph).probabilities_,
        lambda graph: fit_classifier("AutoPropagation", graph).probabilities_,
        lambda graph: graphmill.DeepWalk(dim=4, walks_per_node=2, random_state=0).fit_transform(
            graph
        ),
    ],
)
def test_methods_use_positive_edges_and_warn_once(fit):
    graph = make_signed_graph()
    with warnings.catch_warnings(record=True, action="always") as caught:
        expected = fit(graph.keep_positive_edges())
        assert not caught
        assert np.array_equal(fit(graph), expected)
    assert [(w.category, w.filename) for w in caught] == [(NegativeEdgesWarning, __file__)]


def test_signed_matrix_is_clipped_and_not_modified():
    matrix = make_signed_graph().adjacency().toarray()
    original = matrix.copy()
    with pytest.warns(NegativeEdgesWarning):
        probabilities = fit_classifier("LGC", matrix).probabilities_
    assert np.array_equal(probabilities, fit_classifier("LGC", matrix.clip(0)).probabilities_)
    assert np.array_equal(matrix, original)


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("latest", [False, True])
def test_link_splits_contain_no_negative_edge(directed, latest):
    graph = make_signed_graph(directed)
    edge_set = EdgeSet.from_graph(graph)
    for split in create_link_splits(edge_set, 0.3, 2, latest, seed=0):
        test, non_edges = (
            set(map(tuple, edge_set.decode_keys(keys).tolist()))
            for keys in (split.test, np.append(split.uniform, split.matched))
        )
        assert test <= get_pairs(graph, graph.weights > 0) - get_pairs(graph, graph.weights <= 0)
        assert not non_edges & get_pairs(graph, slice(None))
        training = build_training_graph(graph, edge_set, split)
        assert not test & get_pairs(training, slice(None))


@pytest.mark.filterwarnings("ignore::graphmill.io.adjacency.NegativeEdgesWarning")
@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("method", ["links", "adamic-adar", "spectral"])
def test_missing_links_are_exactly_the_pairs_without_any_edge(method, directed, tmp_path):
    graph = make_signed_graph(directed)
    fit_scorer(configure_builtin(method), graph, None).save(tmp_path / "model.npz")
    model = load_link_model(tmp_path / "model.npz")
    linked = get_pairs(graph, slice(None))
    expected = {(a, b) for a in range(NODE_COUNT) for b in range(0 if directed else a, NODE_COUNT)}
    expected = {(a, b) for a, b in expected - linked if a != b}
    assert set(map(tuple, model.rank_candidates().pairs.tolist())) == expected
    assert model.network_.count_non_edges() == len(expected)
    node_links = model.missing(100, "0")[["source", "target"]].astype(int)
    assert not set(node_links.itertuples(index=False, name=None)) & linked


def test_analyze_skips_links_in_a_full_correlation_matrix():
    graph = graphmill.read_graph(np.corrcoef(np.random.default_rng(0).normal(size=(20, 50))))
    assert plan_experiments(graph).experiments[1]["skip"] == "every pair of nodes has a link"


def test_analyze_skips_links_in_a_correlation_matrix_without_its_weak_entries():
    matrix = np.corrcoef(np.random.default_rng(0).normal(size=(20, 50)))
    graph = graphmill.read_graph(matrix, min_weight=0.05)
    assert "not a missing link" in plan_experiments(graph).experiments[1]["skip"]


@pytest.mark.slow
def test_propagate_uses_positive_edges_and_says_so(write):
    edges = write("source,target,rating\na,x,1\nb,x,-9\nb,y,1", "edges.csv")
    labels = write("node,class\na,red\nb,blue", "labels.csv")
    result = run_graphmill("propagate", "hmn", "-g", edges, "-l", labels)
    assert "x,red" in result.stdout
    assert result.stderr.count("positive") == 1
