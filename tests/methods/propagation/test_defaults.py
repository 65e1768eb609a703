"""Exact tests of the default post-processing and method selection."""

import doctest

import numpy as np
import pytest
from helpers import make_planted_partition, make_random_adjacency
from numpy.testing import assert_allclose
from sklearn.metrics import average_precision_score, roc_auc_score

from graphmill import HMN, LGC, AutoPropagation, InputError
from graphmill.estimators import propagation
from graphmill.evaluation.binary_metrics import compute_precisions, compute_roc_auc
from graphmill.methods.propagation.auto import CANDIDATES, CandidateResult, select_best_candidate
from graphmill.methods.propagation.class_mass import estimate_shrunk_prior

PATH = np.eye(6, k=1) + np.eye(6, k=-1)


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ([6, 4], [0.5, 0.5]),  # χ² is 0.4, so the prior is uniform
        ([15, 5], [0.65, 0.35]),  # χ² is 5, so 1 − 2/5 of the excess stays
        ([20, 5, 5], [26 / 45, 19 / 90, 19 / 90]),  # χ² is 15, and 1 − 4/15 stays
    ],
)
def test_estimate_shrunk_prior_follows_chi_squared(counts, expected):
    assert_allclose(estimate_shrunk_prior(np.repeat(np.eye(len(counts)), counts, axis=0)), expected)


def test_default_probabilities_equal_a_dense_computation():
    W, classes = make_random_adjacency(60, 0), np.repeat([0, 1], [15, 5])
    scores = np.zeros((60, 2))
    scores[np.arange(20), classes] = 1
    scores[20:] = np.linalg.solve((np.diag(W.sum(1)) - W)[20:, 20:], W[20:] @ scores)
    neighbor_scores = W @ scores / W.sum(1, keepdims=True)
    prior = np.array([0.65, 0.35])
    deviations = neighbor_scores / neighbor_scores.mean(0) * prior - prior
    contrast = np.sqrt(np.median((deviations**2).sum(1)) / (1 - prior @ prior))
    stretched = prior + deviations[20:] / contrast
    floored = stretched + np.sqrt(stretched**2 + 0.005**2)
    expected = floored / floored.sum(1, keepdims=True)
    assert contrast < 0.5
    assert_allclose(HMN(W).fit(np.arange(20), classes).probabilities_[20:], expected, atol=1e-5)


@pytest.mark.parametrize(("gain", "best_index"), [(2, 0), (3, 1)])
def test_select_best_candidate_requires_minimum_gain_over_default(gain, best_index):
    """On 100 nodes, a gain of 2 is 1.43 standard errors, and a gain of 3 is 1.76."""
    hits = [1.0 * (np.arange(100) < correct_count) for correct_count in (70, 70 + gain)]
    results = [CandidateResult(CANDIDATES[i], hits[i], hits[i], hits[i]) for i in (0, 1)]
    assert select_best_candidate(results, CANDIDATES[0]) is results[best_index]


@pytest.mark.parametrize(
    ("classes", "expected"),
    [
        (np.arange(40) // 20, "Homophily is 0.95"),
        (np.arange(40) % 2, "Homophily is 0.00"),
        (np.arange(40) // 2 % 2, "Homophily is 0.50"),
    ],
)
def test_auto_explains_observed_and_expected_homophily(classes, expected):
    ring = np.roll(np.eye(40), 1, axis=1)
    explanation = AutoPropagation(ring + ring.T).fit(np.arange(40), classes).explanation_
    assert expected in explanation
    assert "against 0.50 by chance. That is the fraction of the 40 linked pairs" in explanation
    assert "against 50% for the majority class" in explanation


def test_auto_reports_weighted_homophily_in_explanation_only():
    classes = np.arange(12) // 6
    contacts = np.where(classes[:, None] == classes, 9, 1) - 9 * np.eye(12)
    model = AutoPropagation(contacts).fit(np.arange(12), classes)
    assert f"Weighted homophily is {270 / 306:.2f}" in model.explanation_
    assert "fraction of the weight of the 66 linked pairs" in model.explanation_
    assert "homophily" not in model.remark() and "majority" not in model.remark()


def test_auto_predicts_majority_class_on_uninformative_graph():
    for seed in range(6):
        graph, classes = make_planted_partition(150, 250, [85, 15], 0, seed)
        nodes = np.random.default_rng(seed).permutation(150)
        model = AutoPropagation(graph).fit(nodes[:30], classes[nodes[:30]])
        assert set(model.predict(nodes[30:])) == {0}
        assert len(np.unique(model.predict_proba(nodes[30:])[:, 1])) > 20


def test_auto_ranks_rare_class_and_reports_auc_and_base_rate():
    graph, classes = make_planted_partition(2000, 8000, [99, 1], 0.3)
    model = AutoPropagation(graph).fit(np.arange(0, 2000, 2), classes[::2])
    assert f"the rarer class has {classes[::2].mean():.1%}" in model.explanation_
    assert "Its AUC is" in model.explanation_
    assert roc_auc_score(classes[1::2], model.predict_proba(np.arange(1, 2000, 2))[:, 1]) > 0.9


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        ([-1, -1, -1, 1, 1, 1], [-1, 1]),
        ([0, -1, -1, -1, -1, 1], [0, 1]),
        ([-2, -1, 0, 1], [-2, -1, 0, 1]),
        (["a", -1, "b"], ["a", "b"]),
        (["-1", "0", "1"], ["-1", "0", "1"]),
    ],
)
def test_fit_infers_whether_minus_one_is_a_class(labels, classes):
    assert LGC(PATH).fit(range(len(labels)), labels).classes_.tolist() == classes


def test_fit_raises_on_invalid_input():
    with pytest.raises(InputError, match="could be a class or mark an unlabelled node"):
        LGC(PATH).fit([0, 2, 5], [-1, 0, 1])
    with pytest.raises(InputError, match="no labelled nodes"):
        LGC(PATH).fit([0, 1], [-1, -1])
    with pytest.raises(InputError, match="folds=1"):
        AutoPropagation(PATH, folds=1).fit([0, 5], [0, 1])
    with pytest.raises(InputError, match="100,000 classes, and the limit for 100,000 nodes is 2,0"):
        LGC(make_planted_partition(100_000, 10, [1], 1)[0]).fit(
            np.arange(100_000), np.arange(100_000)
        )


def test_remark_warns_of_numeric_classes():
    W, nodes = make_random_adjacency(30, 0), np.arange(12)
    assert "numbers from 1630 to 1641" in LGC(W).fit(nodes, 1630 + nodes).remark()
    assert LGC(W).fit(nodes, nodes).remark() == ""


def test_auc_and_average_precision_match_scikit_learn_with_ties():
    rng = np.random.default_rng(0)
    y_true, scores = rng.random(200) < 0.2, rng.integers(12, size=200)
    assert compute_roc_auc(y_true, scores) == pytest.approx(roc_auc_score(y_true, scores))
    assert compute_precisions(y_true, scores).mean() == pytest.approx(
        average_precision_score(y_true, scores)
    )


def test_docstring_examples_pass():
    failure_count, example_count = doctest.testmod(propagation)
    assert example_count > failure_count == 0
