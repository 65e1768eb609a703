import doctest
import pickle

import numpy as np
import pandas as pd
import pytest
from helpers import compute_numerical_gradient, load_bundled, make_planted_partition
from numpy.testing import assert_allclose, assert_array_equal
from scipy import linalg, sparse
from scipy.special import expit
from sklearn.base import clone
from sklearn.calibration import calibration_curve
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score

from graphmill import LGC, InputError, NodePredictor
from graphmill.estimators import nodes as estimators
from graphmill.evaluation.calibration import compute_calibration_error, compute_reliability_bins
from graphmill.methods.stacking import neighborhood, ridge
from graphmill.methods.stacking.graph_features import estimate_clustering
from graphmill.methods.stacking.meta_learner import (
    OutOfFoldScores,
    WeightPrior,
    compute_penalized_loss,
)
from graphmill.methods.stacking.predictor import AttributePredictor


def split_nodes(node_count, train_size, seed=0):
    order = np.random.default_rng(seed).permutation(node_count)
    return order[:train_size], order[train_size:]


def test_predictor_outperforms_graph_only_and_feature_only_baselines():
    graph, classes = make_planted_partition(3000, 9000, [1, 1, 1], 0.5)
    features = np.eye(3)[classes] + np.random.default_rng(1).normal(size=(3000, 3))
    train, test = split_nodes(3000, 600)
    model = NodePredictor(graph, features=features).fit(train, classes[train])
    best_without_graph = np.mean(features[test].argmax(axis=1) == classes[test])
    without_attributes = LGC(graph).fit(train, classes[train]).score(test, classes[test])
    accuracy = model.score(test, classes[test])
    assert accuracy > max(best_without_graph, without_attributes) + 0.08
    assert model.estimate_["accuracy"] == pytest.approx(accuracy, abs=0.05)
    assert (
        compute_calibration_error(np.eye(3, dtype=bool)[classes[test]], model.predict_proba(test))
        < 0.05
    )
    assert sum(model.weights_.values()) == pytest.approx(1)
    assert f"Leaned on {next(iter(model.weights_))}" in model.explanation_
    assert_array_equal(model.predict(train), classes[train])


@pytest.mark.parametrize("graph_type", ["sparse", "cliques", "stars"])
def test_random_labels_give_chance_accuracy_in_test_and_inner_validation(graph_type):
    """In cliques and stars, most walks of two steps return or pass the same few labels."""
    groups = np.arange(1200) // 12
    graph = {
        "sparse": make_planted_partition(1200, 2400, [1], 1)[0],
        "cliques": 1.0 * (groups[:, None] == groups),
        "stars": sparse.csr_array((np.ones(1200), (np.arange(1200), 12 * groups)), (1200, 1200)),
    }[graph_type]
    classes, (train, test) = np.random.default_rng(5).integers(2, size=1200), split_nodes(1200, 800)
    model = NodePredictor(graph).fit(train, classes[train])
    assert abs(model.estimate_["accuracy"] - 0.5) < 0.055  # three standard errors
    assert abs(model.score(test, classes[test]) - 0.5) < 0.075
    assert np.abs(model.predict_proba(test) - 0.5).mean() < 0.06


def test_neighborhood_features_exclude_own_label(monkeypatch):
    training_features = []

    def record_features(rows, targets, X_query, *options):
        training_features.append(rows)
        return np.zeros((len(X_query), 2))

    graph, classes = make_planted_partition(60, 400, [1, 1], 0.5)
    graph_features = NodePredictor(graph).fit([0, 59], [0, 1])._graph_features
    monkeypatch.setattr(neighborhood, "predict_extra_trees", record_features)
    first_fold = next(neighborhood.iter_folds(ridge.TrainingSet(np.arange(60), classes), 0))[
        0
    ].nodes
    flipped = classes.copy()
    flipped[first_fold] = 1 - flipped[first_fold]
    for labels in (classes, flipped):
        train = ridge.TrainingSet(np.arange(60), np.eye(2)[labels])
        neighborhood.predict_from_neighborhood(graph_features, 0, train, np.arange(1))
        neighborhood.predict_neighbor_messages(graph_features, 0, train)
    for before, after, rows in zip(
        training_features[:2],
        training_features[2:],
        (len(first_fold), 4 * len(first_fold)),
        strict=True,
    ):
        assert_array_equal(before[:rows], after[:rows])
        assert (before[rows:] != after[rows:]).any()


@pytest.mark.slow
def test_predictor_learns_neighbor_class_counts():
    """Half the cells of a grid show how many mines are next to them."""
    rng = np.random.default_rng(0)
    line = sparse.diags_array([1.0, 1.0, 1.0], offsets=[-1, 0, 1], shape=(45, 45))
    grid = sparse.kron(line, line) - sparse.eye_array(2025)
    mines = rng.random(2025) < 0.2
    mine_counts = np.where(rng.random(2025) < 0.5, grid @ mines, np.nan)
    train, test = split_nodes(2025, 1000)
    aucs = []
    for seed in range(4):  # the AUC varies by about 0.01 with the seed
        model = NodePredictor(grid, features=mine_counts, random_state=seed).fit(
            train, mines[train]
        )
        aucs.append(roc_auc_score(mines[test], model.predict_proba(test)[:, 1]))
    assert np.mean(aucs) > 0.9


def test_wide_sparse_features_give_high_accuracy_from_few_labels():
    graph, classes = make_planted_partition(600, 900, [1, 1, 1], 0.6)
    rates = np.where(np.arange(300) % 3 == classes[:, None], 0.1, 0.01)
    words = sparse.csr_array(1.0 * (np.random.default_rng(0).random((600, 300)) < rates))
    train, test = split_nodes(600, 30)
    model = NodePredictor(graph, features=words).fit(train, classes[train])
    assert model.score(test, classes[test]) > 0.85
    assert "too few labels to tell" in model.explanation_


def test_multilabel_probabilities_are_calibrated():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(3000, 3))
    indicators = rng.random((3000, 3)) < expit(2 * features + [3, 0, -1])
    indicators[~indicators.any(axis=1), 0] = True
    train, test = split_nodes(3000, 1000)
    model = NodePredictor(make_planted_partition(3000, 3000, [1], 1)[0], features=features)
    probabilities = model.fit(train, indicators[train]).predict_proba(test)
    assert_allclose(probabilities.mean(axis=0), indicators[test].mean(axis=0), atol=0.04)
    frequencies, confidences = calibration_curve(
        indicators[test].ravel(), probabilities.ravel(), n_bins=5, strategy="uniform"
    )
    assert_allclose(frequencies, confidences, atol=0.07)


@pytest.mark.slow
def test_fit_without_y_ranks_unlabeled_nodes():
    graph, classes = make_planted_partition(400, 3000, [1, 7], 0.7)
    is_positive = 1.0 * (np.arange(400) < 15)
    model = NodePredictor(graph, features=is_positive).fit(np.arange(15))
    assert model.copies_ == ["x0"]
    assert roc_auc_score(classes[15:] == 0, model.predict_proba(np.arange(15, 400))[:, 0]) > 0.95


def test_fit_aligns_data_frame_by_name_and_drops_leaking_columns():
    football = load_bundled("football")
    names, classes = football.names.texts, np.asarray(football.labels.of(football.labels.nodes))
    frame = pd.DataFrame(
        {
            "recoded": 100 - 3 * classes,
            "spelt": [f"class {k}" for k in classes],
            "only for one": np.where(classes == 2, np.arange(115), np.nan),
            "name": names,
            "half": np.where(np.arange(115) % 9 == 0, None, np.where(classes < 6, "a", "b")),
        },
        index=names,
    )
    model = NodePredictor(football, features=frame[::-1]).fit(names[:75], classes[:75])
    assert set(model.copies_) == {"recoded", "spelt", "only for one"}
    clean = NodePredictor(football, features=frame[["half"]]).fit(names[:75], classes[:75])
    assert_array_equal(model.probabilities_, clean.probabilities_)
    with pytest.raises(InputError, match="must hold node names"):
        NodePredictor(football, features=frame.reset_index()).fit(names[:5], classes[:5])
    with pytest.raises(InputError, match=r"features has 3 rows.*115 nodes"):
        NodePredictor(football, features=np.eye(3)).fit(names[:5], classes[:5])


def test_probabilities_are_invariant_to_n_jobs_scale_and_refitting():
    graph, classes = make_planted_partition(300, 1200, [2, 1], 0.6)
    features, (train, test) = np.random.default_rng(0).normal(size=(300, 2)), split_nodes(300, 100)
    model = NodePredictor(graph, features=features, n_jobs=1).fit(train, classes[train])
    other = clone(model).set_params(graph=1024 * graph, features=features / 64, n_jobs=3)
    other.fit(test[:9], classes[test[:9]]).fit_again(train, classes[train])
    assert_array_equal(pickle.loads(pickle.dumps(other)).probabilities_, model.probabilities_)


def test_unreached_nodes_are_flagged_and_get_the_prior():
    graph = sparse.block_diag(
        [make_planted_partition(40, 200, [1, 1], 0.9)[0], [[0, 1], [1, 0]], [[0]]]
    )
    model = NodePredictor(graph).fit([0, 1, 2, 39], list("aaab"))
    assert np.flatnonzero(model.unreached_).tolist() == [40, 41, 42]
    assert_allclose(model.predict_proba([40, 42]), [[0.75, 0.25]] * 2)
    # One isolated "b", against a prior of (0.6, 0.4) that counts as four nodes.
    model.fit_again([0, 1, 2, 39, 42], list("aaabb"))
    assert_allclose(model.predict_proba([40]), [[2.4 / 5, 2.6 / 5]])


@pytest.mark.parametrize("graph", [[[0]], [[0, 0], [0, 0]], [[1, 1], [1, 0]], np.ones((3, 3))])
@pytest.mark.parametrize("labels", [["a"], ["a", "b"]])
def test_fit_handles_tiny_graphs(graph, labels):
    labels = labels[: len(graph)]
    model = NodePredictor(np.array(graph)).fit(range(len(labels)), labels)
    assert model.predict(range(len(labels))).tolist() == labels
    assert np.isfinite(model.probabilities_).all()


@pytest.mark.parametrize("target_type", ["one class", "several classes", "value"])
def test_meta_learner_gradient_matches_finite_differences(target_type):
    rng = np.random.default_rng(0)
    y_true = np.eye(3)[rng.integers(3, size=9)]
    held_out = OutOfFoldScores(rng.normal(size=(9, 3, 2)), rng.normal(size=(9, 3)), y_true)
    params, arguments = rng.random(5), (held_out, WeightPrior(np.array([0.8, 0.2]), 3), target_type)
    expected = compute_numerical_gradient(
        lambda x: compute_penalized_loss(x, *arguments)[0], params
    )
    assert_allclose(compute_penalized_loss(params, *arguments)[1], expected, atol=1e-6)


def test_ridge_equals_scikit_learn():
    features, targets = np.split(np.random.default_rng(0).normal(size=(50, 8)).astype("f4"), [6], 1)
    y_pred = ridge.predict_ridge(
        features, 4, ridge.TrainingSet(np.arange(30), targets[:30]), np.arange(50)
    )
    assert_allclose(y_pred, Ridge(4).fit(features[:30], targets[:30]).predict(features), atol=1e-4)


def test_estimate_clustering_is_one_in_clique_and_zero_in_star():
    star = np.zeros((4, 4))
    star[0, 1:] = star[1:, 0] = 1
    adjacency = sparse.csr_array(linalg.block_diag(1 - np.eye(4), star))
    assert estimate_clustering(adjacency, 0).tolist() == [1] * 4 + [0] * 4


def test_calibration_error_matches_worked_example():
    probabilities = np.array([[0.95, 0.05]] * 4 + [[0.35, 0.65]] * 4)
    y_true = np.eye(2, dtype=bool)[[0, 0, 0, 1, 1, 1, 1, 1]]
    assert compute_calibration_error(y_true, probabilities) == pytest.approx((0.2 + 0.35) / 2)
    assert_allclose(compute_reliability_bins(y_true, probabilities)[:, 9], [4, 3.8, 3])


def test_docstring_examples_pass():
    failure_count, example_count = doctest.testmod(estimators)
    assert example_count > failure_count == 0


def test_attribute_predictor_returns_prior_for_constant_features():
    model = AttributePredictor(np.ones((6, 6)), features=np.ones(6)).fit(range(4), list("aabb"))
    assert_allclose(model.predict_proba([5]), 0.5, atol=1e-3)
    with pytest.raises(InputError, match="needs node attributes"):
        AttributePredictor(np.ones((6, 6))).fit(range(4), list("aabb"))
