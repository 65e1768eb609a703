"""A softmax loss over the candidates of each query, for boosted trees and a linear model.

Each positive competes with its query's negatives, and not with the other positives, as in a
filtered ranking. If q is its softmax probability, its loss is (1 − qᵞ) / γ (Zhang and Sabuncu
2018). That bounds the cost of a hopeless positive, as the reciprocal rank does.
"""

from dataclasses import dataclass

import numpy as np
from scipy import optimize

from graphmill.kernels.jit import kernel

LOSS_EXPONENT = 0.2
PRIOR_PENALTY = 3.0


@dataclass
class ListwiseLoss:
    """Query q owns the examples `offsets[q]:offsets[q + 1]`.

    `log_weights` correct for sampled negatives: they are the logs of the inverse sampling rates.
    """

    offsets: np.ndarray
    is_positive: np.ndarray
    log_weights: np.ndarray

    def evaluate_scores(self, scores: np.ndarray) -> tuple[float, np.ndarray]:
        """Return the loss and its derivatives."""
        odds = np.exp(np.clip(scores + self.log_weights, -300, 300))
        derivatives = np.empty((len(scores), 2))
        return _fill_derivatives(odds, self.offsets, self.is_positive, derivatives), derivatives

    def compute_value(self, scores: np.ndarray) -> float:
        return self.evaluate_scores(scores)[0]

    def compute_derivatives(self, scores: np.ndarray) -> np.ndarray:
        return self.evaluate_scores(scores)[1]


def fit_linear_ranker(features: np.ndarray, loss: ListwiseLoss, prior: np.ndarray) -> np.ndarray:
    """Return the coefficients of `features`, with an L2 penalty toward `prior`."""
    features = features.astype(float)
    # L-BFGS needs far fewer steps in whitened coordinates.
    hessians = loss.compute_derivatives(prior @ features)[:, 1]
    centered = features - (features @ hessians / max(hessians.sum(), 1e-9))[:, None]
    curvature = (centered * hessians) @ centered.T + PRIOR_PENALTY * np.eye(len(prior))
    basis = np.linalg.inv(np.linalg.cholesky(curvature))

    def compute_objective(coordinates: np.ndarray) -> tuple[float, np.ndarray]:
        change = coordinates @ basis
        value, derivatives = loss.evaluate_scores((prior + change) @ features)
        gradient = PRIOR_PENALTY * change - features @ derivatives[:, 0].copy()
        return value + PRIOR_PENALTY * change @ change / 2, basis @ gradient

    result = optimize.minimize(
        compute_objective, np.zeros(len(prior)), jac=True, method="L-BFGS-B", tol=1e-4
    )
    return prior + result.x @ basis


@kernel
def _fill_derivatives(
    odds: np.ndarray,
    offsets: np.ndarray,
    is_positive: np.ndarray,
    derivatives: np.ndarray,
) -> float:
    """Write each example's negative gradient and Gauss-Newton Hessian, and return the loss."""
    loss = 0.0
    for query in range(len(offsets) - 1):
        examples = range(np.uint64(offsets[query]), np.uint64(offsets[query + 1]))
        negative_sum = 1e-150
        for example in examples:
            negative_sum += 0.0 if is_positive[example] else odds[example]
        first_moment = second_moment = 0.0
        for example in examples:
            if is_positive[example]:
                probability = odds[example] / (odds[example] + negative_sum)
                weight = probability**LOSS_EXPONENT
                loss += (1 - weight) / LOSS_EXPONENT
                derivatives[example, 0] = weight * (1 - probability)
                derivatives[example, 1] = weight * (1 - probability) * probability
                first_moment += weight * (1 - probability)
                second_moment += weight * (1 - probability) ** 2
        for example in examples:
            if not is_positive[example]:
                fraction = odds[example] / negative_sum
                derivatives[example, 0] = -fraction * first_moment
                derivatives[example, 1] = fraction * (first_moment - fraction * second_moment)
    return loss
