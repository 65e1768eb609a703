import numpy as np
import pytest
from helpers import compute_numerical_gradient
from numpy.testing import assert_allclose
from scipy.special import expit

from graphmill.kernels.boosting import BoostedTrees, LossExamples, add_trees_until_overfit
from graphmill.kernels.listwise_loss import LOSS_EXPONENT, ListwiseLoss, fit_linear_ranker
from graphmill.kernels.logistic_loss import fit_linear


def make_queries(rng, compute_utilities, query_count, width=8):
    """Return features, and a loss whose positives are drawn from the softmax of the utilities."""
    features = rng.normal(size=(3, query_count * width)).astype(np.float32)
    utilities = (compute_utilities(features) + rng.gumbel(size=query_count * width)).reshape(
        -1, width
    )
    is_positive = (utilities == utilities.max(axis=1, keepdims=True)).ravel()
    offsets = np.arange(query_count + 1) * width
    return LossExamples(features, ListwiseLoss(offsets, is_positive, np.zeros(len(is_positive))))


def test_value_and_gradient_match_the_definition():
    rng = np.random.default_rng(0)
    scores, is_positive = rng.normal(size=9), np.array([1, 0, 1, 0, 0, 0, 1, 0, 1], bool)
    log_weights = rng.random(9) * ~is_positive
    loss = ListwiseLoss(np.array([0, 4, 6, 9]), is_positive, log_weights)
    odds = np.exp(scores + log_weights)
    probabilities = odds[[0, 2, 6, 8]] / (
        odds[[0, 2, 6, 8]] + np.repeat([odds[1] + odds[3], odds[7]], 2)
    )
    assert loss.compute_value(scores) == pytest.approx(
        np.sum(1 - probabilities**LOSS_EXPONENT) / LOSS_EXPONENT
    )
    expected = compute_numerical_gradient(loss.compute_value, scores)
    assert_allclose(-loss.compute_derivatives(scores)[:, 0], expected, atol=1e-6)


def test_linear_ranker_recovers_the_direction_of_planted_coefficients():
    expected = np.array([2.0, -1.0, 0.0])
    examples = make_queries(np.random.default_rng(0), lambda features: expected @ features, 3000)
    coefficients = fit_linear_ranker(*examples, np.zeros(3))
    assert_allclose(coefficients / coefficients[0], expected / 2, atol=0.05)


def test_trees_learn_an_interaction_and_stop_on_noise():
    rng, linear = np.random.default_rng(0), BoostedTrees.from_trees(0.0, np.empty(0))
    train, validation, test = (
        make_queries(rng, lambda x: 6 * (x[0] ** 2 < 0.1), 1000) for _ in range(3)
    )
    scores = add_trees_until_overfit(linear, train, validation, 100, rng).predict_scores(
        test.features
    )
    assert (
        np.mean(
            test.loss.is_positive.reshape(-1, 8)[
                np.arange(1000), scores.reshape(-1, 8).argmax(axis=1)
            ]
        )
        > 0.4
    )
    train, validation = (make_queries(rng, lambda x: 0 * x[0], 1000) for _ in range(2))
    assert len(add_trees_until_overfit(linear, train, validation, 100, rng).features) < 10


def test_logistic_regression_recovers_planted_coefficients_of_either_sign():
    rng = np.random.default_rng(0)
    features = rng.normal(2, 1, size=(2, 20_000))
    is_positive = rng.random(20_000) < expit(0.5 + features[0] - 2 * features[1])
    intercept, coefficients = fit_linear(features, None, is_positive, free_count=1)
    assert_allclose([intercept, *coefficients], [0.5, 1, -2], atol=0.12)
