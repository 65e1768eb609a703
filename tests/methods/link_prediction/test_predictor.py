import pickle
from functools import cache

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from helpers import load_bundled, make_graph
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.metrics import roc_auc_score

from graphmill import InputError
from graphmill.data.embedding import Embedding
from graphmill.data.features import CategoricalColumn, Features
from graphmill.data.names import Names
from graphmill.estimators.links import LinkPredictor
from graphmill.methods.link_prediction import products
from graphmill.methods.link_prediction.edge_set import EdgeSet
from graphmill.methods.link_prediction.examples import generate_temporal_folds
from graphmill.methods.link_prediction.queries import run_query


@cache
def fit_karate_model():
    return LinkPredictor().fit(load_bundled("karate"))


def compute_auc(model, positives, negatives):
    scores = np.append(*(model.score_pairs(p.astype(str)) for p in (positives, negatives)))
    return roc_auc_score(np.arange(len(scores)) < len(positives), scores)


def test_missing_lists_non_edges_with_scores_and_correct_reasons():
    model, graph = fit_karate_model(), load_bundled("karate").to_networkx()
    predictions = model.missing(10_000)
    assert len(predictions) == 34 * 33 // 2 - 78 and predictions.score.is_monotonic_decreasing
    assert_array_equal(model.score_pairs(predictions), predictions.score)
    assert_array_equal(
        model.score_pairs(predictions[["target", "source"]].to_numpy()), predictions.score
    )
    for source, target, _, reason in predictions.itertuples(index=False):
        assert not graph.has_edge(source, target)
        if common_neighbors := nx.common_neighbors(graph, source, target):
            assert reason.startswith(f"{len(common_neighbors)} shared")
            named_neighbors = reason.split(": ")[1].replace(" and ", ", ").split(", ")
            assert len(set(named_neighbors[:3]) & common_neighbors) == min(len(common_neighbors), 3)
            assert named_neighbors[3:] == (
                [f"{len(common_neighbors) - 3} more"] if len(common_neighbors) > 3 else []
            )
        elif "three steps" in reason:
            path = reason.split(" as " if " as " in reason else ": ")[1].split(" – ")
            assert nx.is_path(graph, path) and path[::3] == [source, target]
        else:
            assert nx.shortest_path_length(graph, source, target) > 3
    node_predictions = predictions[(predictions.source == "5") | (predictions.target == "5")]
    assert model.missing(7, node="5").score.tolist() == node_predictions.score[:7].tolist()


def test_predictor_distinguishes_names_from_ids_and_raises_on_invalid_input():
    model, names = fit_karate_model(), load_bundled("karate").names
    expected = model.score_pairs([("1", "34"), ("1", "2"), ("3", "3")])
    assert 0 < expected[0] < 1 and expected[1:].tolist() == [1, 0]
    assert model.score_pairs([(1, 34)]) == expected[0]
    assert model.score_pairs(names.tagged(names.get_ids(["1", "34"])[None])) == expected[0]
    assert model.score_pairs([]).shape == (0,)
    for invalid_pairs in (np.array([[1, 5]]), [("1", "nobody")], ["1", "2"], [("1", "2", "3")]):
        with pytest.raises(InputError):
            model.score_pairs(invalid_pairs)
    with pytest.raises(InputError, match="count=0"):
        model.missing(0)
    with pytest.raises(NotFittedError, match="not fitted"):
        LinkPredictor().missing()
    with pytest.raises(InputError, match="no times"):
        LinkPredictor(forecast=True).fit(np.ones((3, 3)))
    with pytest.raises(InputError, match="no edge"):
        LinkPredictor().fit(np.eye(3))


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize(
    ("edges", "nodes"), [([[0, 1]], 2), ([[0, 1]], 5), ([[0, 1], [1, 2], [2, 0], [1, 1]], 3)]
)
def test_missing_lists_all_non_edges_of_tiny_graph(edges, nodes, directed):
    predictions = LinkPredictor(trees=5).fit(make_graph(edges, nodes, directed)).missing()
    edge_count = sum(u != v for u, v in edges)
    assert len(predictions) == nodes * (nodes - 1) // (1 if directed else 2) - edge_count
    assert predictions.score.between(0, 1).all()


def sample_pairs(count, node_count, seed):
    pairs = np.random.default_rng(seed).integers(node_count, size=(count, 2))
    return pairs[pairs[:, 0] != pairs[:, 1]]


def test_scores_are_invariant_to_chunk_size_and_thread_count(monkeypatch):
    expected = fit_karate_model().rank_candidates().scores
    monkeypatch.setattr(products, "PAIRS_PER_TASK", 10)
    monkeypatch.setattr(products, "MIN_ROWS_PER_TASK", 5)
    assert_array_equal(
        LinkPredictor(n_jobs=3).fit(load_bundled("karate")).rank_candidates().scores, expected
    )


def test_fit_learns_edge_direction():
    # Every edge points from a lower id to a higher one.
    edges = np.random.default_rng(0).permutation(
        np.unique(np.sort(sample_pairs(1500, 150, 0)), axis=0)
    )
    model = LinkPredictor(trees=40).fit(make_graph(edges[100:], directed=True))
    assert compute_auc(model, edges[:100], edges[:100, ::-1]) > 0.9
    reciprocal_edges = np.concatenate([edges[:600], edges[20:600, ::-1]])
    best = LinkPredictor(trees=40).fit(make_graph(reciprocal_edges, directed=True)).missing(20)
    assert best.reason.str.contains("already links to").all()


def test_fit_learns_edge_weights():
    # The high-weight edges form cliques. The low-weight ones are random noise.
    heavy = np.argwhere(np.triu(np.kron(np.eye(40), np.ones((4, 4))), 1))
    heavy, light = np.random.default_rng(0).permutation(heavy), sample_pairs(2000, 160, 1)
    edges, weights = np.concatenate([heavy[30:], light]), [50] * 210 + [1] * len(light)
    negatives = sample_pairs(300, 160, 2)
    unweighted, weighted = (
        compute_auc(
            LinkPredictor(trees=40).fit(make_graph(edges, weights=w)), heavy[:30], negatives
        )
        for w in (None, weights)
    )
    assert weighted > 0.8 > 0.7 > unweighted


@pytest.mark.parametrize("feature_type", ["numbers", "categories", "matrix"])
def test_fit_learns_attributes_and_save_preserves_them(feature_type, tmp_path):
    # Every edge is within a group, but there are too few to infer the groups from.
    group, pairs = np.arange(600) % 20, sample_pairs(12_000, 600, 0)
    within_group = pairs[group[pairs[:, 0]] == group[pairs[:, 1]]]
    graph = make_graph(within_group[100:], node_count=600)
    graph.features = {
        "numbers": Features(numbers={"x": np.where(np.arange(600) < 9, np.nan, group)}),
        "categories": Features(categories={"c": CategoricalColumn(group, Names.from_count(20))}),
        "matrix": Features.from_matrix(sparse.csr_array(np.eye(20)[group])),
    }[feature_type]
    model = LinkPredictor(trees=40).fit(graph)
    assert compute_auc(model, within_group[:100], pairs[:300]) > 0.93
    model.save(tmp_path / "model.npz")
    for copy in (LinkPredictor.load(tmp_path / "model.npz"), pickle.loads(pickle.dumps(model))):
        pd.testing.assert_frame_equal(copy.missing(5), model.missing(5))
        pd.testing.assert_frame_equal(copy.missing(5, "3"), model.missing(5, "3"))


def test_bipartite_ranking_has_only_cross_side_pairs():
    groups = np.arange(700) % 10
    pairs = np.random.default_rng(0).integers([0, 400], [400, 700], size=(30_000, 2))
    liked = pairs[groups[pairs[:, 0]] == groups[pairs[:, 1]]]
    graph = make_graph(liked[100:, ::-1], node_count=700)
    graph.sides = (np.arange(700) >= 400).astype(np.int8)
    model = LinkPredictor(trees=40).fit(graph)
    assert compute_auc(model, liked[:100], pairs[:300]) > 0.9
    users, items = model.rank_candidates().pairs.T
    assert users.max() < 400 <= items.min()
    assert (groups[users[:200]] == groups[items[:200]]).all()


def test_forecast_favors_recently_active_nodes():
    # At each time only a moving window of the nodes is active.
    rng, times = np.random.default_rng(0), np.arange(2400)
    edges = (times[:, None] // 6 + rng.integers(120, size=(2400, 2))) % 600
    graph = make_graph(edges[:2200], node_count=600)
    graph.attributes, graph.time = {"t": times[:2200].astype(float)}, "t"
    negatives = sample_pairs(300, 480, 1)
    forecast, backfill = (
        compute_auc(LinkPredictor(trees=40, forecast=f).fit(graph), edges[2200:], negatives)
        for f in (True, False)
    )
    assert forecast > 0.85 and forecast > backfill + 0.05


def test_run_query_reads_stored_link_model(tmp_path):
    model, path, file = fit_karate_model(), tmp_path / "model.npz", tmp_path / "pairs.csv"
    model.save(path)
    assert run_query(path, "link model", None, True, None, 3) == model.missing(3).to_dict("list")
    assert run_query(path, "link model", "5", False, None, 3) == model.missing(3, "5").to_dict(
        "list"
    )
    for text in ("1,34\n1,2\n", "target,source\n34,1\n2,1\n"):
        file.write_text(text)
        scored = run_query(path, "link model", None, False, file, 10)
        assert_array_equal(scored["score"], model.score_pairs([(1, 34), (1, 2)]))
        assert scored["reason"][1] == "already linked"
    file.write_text("1,34\n1,99\n")
    with pytest.raises(InputError, match=r"pairs.csv.*2.*Unknown node '99'"):
        run_query(path, "link model", None, False, file, 10)


def test_run_query_reads_stored_embedding(tmp_path):
    path, file, stored_type = tmp_path / "vectors.npz", tmp_path / "pairs.tsv", "node embedding"
    Embedding(Names(["NA", "b", "c"]), np.array([[1.0, 0], [3, 4], [0, 2]])).save(path)
    assert run_query(path, stored_type, "NA", False, None, 1) == {"node": ["b"], "cosine": [0.6]}
    vectors = {
        column_name: list(c)
        for column_name, c in run_query(path, stored_type, None, False, None, 1).items()
    }
    assert vectors == {"name": ["NA", "b", "c"], "x1": [1, 3, 0], "x2": [0, 4, 2]}
    file.write_text("NA\tc\nb\tc\n")
    assert_allclose(run_query(path, stored_type, None, False, file, 1)["cosine"], [0, 0.8])
    with pytest.raises(InputError, match="already has"):
        run_query(path, stored_type, None, True, None, 1)


@pytest.mark.parametrize("side_of_users", [0, 1])
def test_missing_keeps_source_side_of_directed_bipartite_graph(side_of_users):
    graph = make_graph([[0, 3], [0, 4], [1, 3], [2, 5], [2, 4]], directed=True)
    graph.sides = np.repeat([side_of_users, 1 - side_of_users], 3).astype(np.int8)
    predictions = LinkPredictor(trees=5).fit(graph).missing()
    assert sorted(predictions.source + predictions.target) == ["05", "14", "15", "23"]


def test_temporal_folds_exclude_weights_of_later_edges():
    path = [[node, node + 1] for node in range(20)]
    graph = make_graph([*path[:17], [0, 1], *path[17:], [0, 1], [0, 1]])
    graph.attributes, graph.time = {"t": np.arange(23.0)}, "t"
    folds = list(generate_temporal_folds(EdgeSet.from_graph(graph), graph))
    assert [len(fold.train.keys) for fold in folds] == [18, 16, 14, 13]
    assert [fold.train.weights[0] for fold in folds] == [2, 1, 1, 1]
