"""The meta-learner, which weights the base learners by their out-of-fold likelihood.

Its score is an offset, plus a bias for each class, plus a weighted sum of the base scores. It is
fitted by maximum likelihood, so its probabilities are calibrated. With few labels the weights would
overfit, so a penalty shrinks them toward a prior.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import optimize
from scipy.special import expit, log_softmax, softmax

TargetType = Literal["one class", "several classes", "value"]

# Penalties are in nats. The pseudo-Huber penalty on a weight's deviation from the prior is
# quadratic up to about this distance, and linear beyond.
PSEUDO_HUBER_DELTA = 0.05
TOTAL_WEIGHT_PENALTY = 1.0
BIAS_PENALTY = 20.0
# A base learner with a smaller fraction of the total weight is not refitted to all labels.
MIN_WEIGHT_FRACTION = 0.02
PRIOR_TOTAL_WEIGHT: dict[TargetType, float] = {
    "one class": 1.5,
    "several classes": 0.7,
    "value": 0.6,
}


@dataclass
class WeightPrior:
    """`fractions` sum to 1 over the base learners. `penalty` is the cost per unit of deviation."""

    fractions: np.ndarray
    penalty: float


@dataclass
class OutOfFoldScores:
    """`base_scores` is (nodes, columns, learners); `offsets` and `y_true` are (nodes, columns)."""

    base_scores: np.ndarray
    offsets: np.ndarray
    y_true: np.ndarray

    def select_rows(self, rows: np.ndarray) -> OutOfFoldScores:
        return OutOfFoldScores(self.base_scores[rows], self.offsets[rows], self.y_true[rows])


@dataclass
class MetaLearner:
    weights: np.ndarray
    bias: np.ndarray

    def get_active_indices(self) -> np.ndarray:
        """Return the indices of the base learners whose weight is not negligible."""
        return np.flatnonzero(self.weights > max(MIN_WEIGHT_FRACTION * self.weights.sum(), 1e-3))

    def compute_scores(self, held_out: OutOfFoldScores) -> np.ndarray:
        return np.tensordot(held_out.base_scores, self.weights, 1) + self.bias + held_out.offsets


def apply_inverse_link(scores: np.ndarray, target_type: TargetType) -> np.ndarray:
    """Return the softmax, the sigmoid or the identity of `scores`, by `target_type`."""
    if target_type == "one class":
        return softmax(scores, axis=1)
    if target_type == "several classes":
        return expit(scores)
    return scores


def fit_meta_learner(
    held_out: OutOfFoldScores, prior: WeightPrior, target_type: TargetType
) -> MetaLearner:
    """Minimize `compute_penalized_loss` over non-negative weights and unconstrained biases."""
    learner_count, column_count = len(prior.fractions), held_out.y_true.shape[1]
    initial_params = np.append(
        PRIOR_TOTAL_WEIGHT[target_type] * prior.fractions, np.zeros(column_count)
    )
    bounds = [(0, None)] * learner_count + [(None, None)] * column_count
    result = optimize.minimize(
        compute_penalized_loss,
        initial_params,
        (held_out, prior, target_type),
        method="L-BFGS-B",
        jac=True,
        bounds=bounds,
        options={"ftol": 1e-7, "maxiter": 200},
    )
    return MetaLearner(result.x[:learner_count], result.x[learner_count:])


def compute_penalized_loss(
    params: np.ndarray, held_out: OutOfFoldScores, prior: WeightPrior, target_type: TargetType
) -> tuple[float, np.ndarray]:
    """Return the loss and its gradient at `params`: the weights, followed by the biases."""
    meta_learner = MetaLearner(params[: len(prior.fractions)], params[len(prior.fractions) :])
    loss, score_gradients = _compute_log_loss(
        meta_learner.compute_scores(held_out), held_out.y_true, target_type
    )
    weight_gradient = np.tensordot(score_gradients, held_out.base_scores, 2)

    deviations = meta_learner.weights - meta_learner.weights.sum() * prior.fractions
    distances = np.hypot(deviations, PSEUDO_HUBER_DELTA)
    loss += prior.penalty * distances.sum()
    weight_gradient += prior.penalty * (
        deviations / distances - (deviations / distances) @ prior.fractions
    )

    excess = meta_learner.weights.sum() - PRIOR_TOTAL_WEIGHT[target_type]
    loss += (
        TOTAL_WEIGHT_PENALTY * excess**2 + BIAS_PENALTY * meta_learner.bias @ meta_learner.bias
    ) / 2
    weight_gradient += TOTAL_WEIGHT_PENALTY * excess
    return loss, np.append(
        weight_gradient, score_gradients.sum(axis=0) + BIAS_PENALTY * meta_learner.bias
    )


def _compute_log_loss(
    scores: np.ndarray, y_true: np.ndarray, target_type: TargetType
) -> tuple[float, np.ndarray]:
    """Return the negative log-likelihood, and its gradient in the scores."""
    if target_type == "one class":
        # NumPy reduces many short rows much faster in Fortran order.
        log_probabilities = log_softmax(np.asfortranarray(scores), axis=1)
        return -np.sum(y_true * log_probabilities), np.exp(log_probabilities) - y_true
    if target_type == "several classes":
        return np.sum(np.logaddexp(0, scores) - y_true * scores), expit(scores) - y_true
    # Gaussian errors of unknown variance. The targets' variance of 1 is added as a pseudo-error.
    errors = scores - y_true
    squared_error = 1 + np.sum(errors**2)
    return len(errors) / 2 * np.log(squared_error), len(errors) / squared_error * errors
