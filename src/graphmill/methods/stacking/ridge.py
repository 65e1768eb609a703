"""Multi-output ridge regression, for class indicators and real values."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg
from scipy.special import softmax

# For matrices whose column variances sum to 1.
RIDGE_PENALTY = 4.0
SELF_TRAINING_ROUNDS = 2
# The inverse softmax temperature of the pseudo-labels, for scores of unit variance.
SELF_TRAINING_SHARPNESS = 3
MAX_PSEUDO_LABELED_NODES = 20_000


@dataclass
class TrainingSet:
    """The training `nodes`. `targets` has a column for each class, or one column of values."""

    nodes: np.ndarray
    targets: np.ndarray

    def select_rows(self, rows: np.ndarray) -> TrainingSet:
        return TrainingSet(self.nodes[rows], self.targets[rows])

    def estimate_class_rates(self) -> np.ndarray:
        """Return the fraction of nodes in each class, smoothed to lie strictly between 0 and 1."""
        return (self.targets.sum(axis=0) + 0.5) / (len(self.nodes) + 1)

    def drop_rows(self, rows: np.ndarray) -> TrainingSet:
        return self.select_rows(np.delete(np.arange(len(self.nodes)), rows))


class RidgeSolver:
    """Ridge regression on `rows`, with one Cholesky factorization for any targets."""

    def __init__(self, rows: np.ndarray, penalty: float) -> None:
        self._mean = rows.mean(axis=0)
        self._centered = rows - self._mean
        gram = (self._centered.T @ self._centered).astype(float)
        # The second term keeps the matrix positive definite despite float32 rounding.
        gram[np.diag_indices_from(gram)] += penalty + 1e-6 * np.trace(gram)
        self._factors = linalg.cho_factor(gram)

    def predict(self, targets: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Fit to the training rows' `targets`, and return the predictions for `rows`."""
        mean = targets.mean(axis=0)
        moments = self._centered.T @ (targets - mean).astype(np.float32)
        weights = linalg.cho_solve(self._factors, moments).astype(np.float32)
        return rows @ weights + (mean - self._mean @ weights)


def predict_ridge(
    features: np.ndarray, penalty: float, train: TrainingSet, query_nodes: np.ndarray
) -> np.ndarray:
    """Fit ridge regression to `train`, and return its predictions for `query_nodes`."""
    return RidgeSolver(features[train.nodes], penalty).predict(train.targets, features[query_nodes])


def predict_self_trained_ridge(
    features: np.ndarray, seed: int, train: TrainingSet, query_nodes: np.ndarray
) -> np.ndarray:
    """Predict `query_nodes` after refitting to pseudo-labels, which stabilizes a few-label fit."""
    unlabeled_nodes = np.setdiff1d(np.arange(len(features)), train.nodes)
    if len(unlabeled_nodes) > MAX_PSEUDO_LABELED_NODES:
        unlabeled_nodes = np.random.default_rng(seed).choice(
            unlabeled_nodes, MAX_PSEUDO_LABELED_NODES, replace=False
        )
    rows = features[np.append(train.nodes, unlabeled_nodes)]
    solver = RidgeSolver(rows, RIDGE_PENALTY / 4 * len(rows) / len(train.nodes))
    prior = train.targets.mean(axis=0)
    scores = predict_ridge(features, RIDGE_PENALTY, train, unlabeled_nodes)
    for _ in range(SELF_TRAINING_ROUNDS):
        pseudo_labels = softmax(SELF_TRAINING_SHARPNESS * scores / max(scores.std(), 1e-9), axis=1)
        # Correct only halfway to the prior, since the labeled nodes may be a biased sample.
        pseudo_labels *= np.sqrt(prior / np.maximum(pseudo_labels.mean(axis=0), 1e-12))
        pseudo_labels /= pseudo_labels.sum(axis=1, keepdims=True)
        targets = np.vstack([train.targets, pseudo_labels])
        scores = solver.predict(targets, rows[len(train.nodes) :])
    return solver.predict(targets, features[query_nodes])
