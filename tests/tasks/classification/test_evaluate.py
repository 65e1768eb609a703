import numpy as np
import pytest
from helpers import load_bundled, make_graph
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score

from graphmill.data.graph import Labels
from graphmill.data.names import Names
from graphmill.evaluation.classes import build_indicator_matrix
from graphmill.evaluation.splits import NodeSplit
from graphmill.tasks.classification import metrics
from graphmill.tasks.classification.evaluate import ClassPrediction, evaluate_classifier
from graphmill.tasks.classification.logistic import predict_one_vs_rest
from graphmill.tasks.classification.split import make_label_splits


def test_f1_equals_scikit_learn():
    rng = np.random.default_rng(0)
    y_true, scores = rng.random((200, 6)) < 0.3, rng.integers(9, size=(200, 6)) / 1.0
    y_pred = metrics.select_top_classes(scores, y_true.sum(axis=1))
    assert_array_equal(y_pred.sum(axis=1), y_true.sum(axis=1))
    actual = metrics.compute_classification_scores(y_true, y_pred)
    for average in ("micro", "macro"):
        assert actual[f"{average}_f1"] == pytest.approx(
            100 * f1_score(y_true, y_pred, average=average)
        )


def test_one_vs_rest_matches_scikit_learn_with_penalized_intercept():
    rng = np.random.default_rng(0)
    features = rng.normal(0.5, 1, size=(300, 8))
    indicators = features[:, :3] + rng.normal(size=(300, 3)) > [0, 1, 3]
    log_odds = predict_one_vs_rest(features, indicators, features)
    with_ones = np.column_stack([features, np.ones(300)])
    for column in range(3):
        reference = LogisticRegression(fit_intercept=False, tol=1e-8).fit(
            with_ones, indicators[:, column]
        )
        assert_allclose(log_odds[:, column], reference.decision_function(with_ones), atol=2e-3)


def test_label_splits_are_seeded_and_disjoint():
    football = load_bundled("football")
    first, repeated, other = (
        make_label_splits(football, [0.2, 0.001], 3, seed) for seed in (1, 1, 2)
    )
    assert [len(split.train) for split in first] == [23] * 3 + [1] * 3
    assert sorted([*first[0].train, *first[0].test]) == list(range(115))
    assert first[0].train.tolist() == repeated[0].train.tolist() != other[0].train.tolist()


@pytest.mark.parametrize("sizes", [[25] * 4, [30] * 10, [20, 20], [28, 32, 30, 10]])
def test_baseline_accuracy_equals_majority_class_fraction(sizes):
    classes = np.repeat(np.arange(len(sizes)), sizes)
    graph = make_graph([(0, 1)], len(classes))
    pairs = np.column_stack([np.arange(len(classes)), classes])
    graph.labels = Labels(Names.from_count(len(sizes)), pairs)

    def predict_uniform(train, query_nodes, params):
        return ClassPrediction(
            np.ones((len(query_nodes), len(sizes))), np.zeros(len(query_nodes), bool)
        )

    outcomes = evaluate_classifier(
        predict_uniform, graph.labels, make_label_splits(graph, [0.8], 200, 1), {}
    ).outcomes
    rows = [row for row in outcomes if row["measure"] == "accuracy"]
    baseline = sum(row["baseline"] for row in rows) / sum(row["items"] for row in rows)
    assert baseline == pytest.approx(100 * max(sizes) / sum(sizes), abs=2)


def test_tuning_excludes_test_nodes_and_selects_best_params():
    labels = (football := load_bundled("football")).labels
    (split,) = make_label_splits(football, [0.5], 1, 1)

    def classify(train, query_nodes, params):
        assert not np.isin(train, split.test).any()
        assert np.isin(query_nodes, split.train).all() or query_nodes is split.test
        scores = np.roll(build_indicator_matrix(labels, query_nodes), params["error"], axis=1)
        return ClassPrediction(scores.astype(float), np.zeros(len(query_nodes), bool))

    result = evaluate_classifier(classify, labels, [split], {"error": [1, 0, 2]})
    assert [row["chosen"] for row in result.tuning] == [0, 1, 0]
    assert {"setting": "50% labelled", "metric": "accuracy", "value": 100} in result.metrics
    assert all(row["true"] == row["predicted"] for row in result.confusion)


def test_pu_tuning_treats_test_positives_as_unlabeled():
    graph = make_graph([], 20)
    graph.labels = Labels(Names(["ill"]), np.column_stack([np.arange(10), np.zeros(10, int)]))
    scores = np.repeat([0.5, 0.9, 0.1], [5, 5, 10])[:, None]

    def classify(train, query_nodes, params):
        return ClassPrediction(scores[query_nodes], np.zeros(len(query_nodes), bool))

    split = NodeSplit("half", np.arange(5), np.arange(5, 10))
    result = evaluate_classifier(classify, graph.labels, [split], {"any": [0]})
    # In tuning the 5 test nodes count among 15 unlabeled nodes, 10 of which score lower.
    assert result.tuning[0]["score"] == pytest.approx(100 * 10 / 15)
    assert {"setting": "half", "metric": "auc", "value": 100} in result.metrics
