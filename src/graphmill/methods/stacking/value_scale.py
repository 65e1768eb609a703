"""Modelling skewed values on a logarithmic scale."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp, ndtr

from graphmill.evaluation.paired import SIGNIFICANCE_LEVEL
from graphmill.methods.stacking.stacking import StackingResult


@dataclass
class ScaledFit:
    """A stack fitted to the values, or to log(value + `log_offset`) if that is not None.

    `centers` predict every node on that scale, and `y_pred` the held-out `y_true`.
    """

    log_offset: float | None
    stacking_result: StackingResult
    centers: np.ndarray
    y_pred: np.ndarray
    y_true: np.ndarray

    def invert(self, scaled: np.ndarray) -> np.ndarray:
        if self.log_offset is None:
            return scaled
        with np.errstate(over="ignore"):
            return np.exp(scaled) - self.log_offset

    def compute_means(self, centers: np.ndarray) -> np.ndarray:
        """Return the expected values: on the log scale, Duan's (1983) smearing estimate."""
        if self.log_offset is None:
            return centers
        # An attribute far outside the training range would otherwise count exponentially.
        centers = np.minimum(centers, self.y_true.max() + self.y_true.std())
        return self.invert(centers + logsumexp(self.y_true - self.y_pred, b=1 / len(self.y_true)))

    def compute_log_likelihood(self) -> float:
        """Return the Gaussian log-likelihood per held-out value, as in Box and Cox (1964)."""
        errors = self.y_true - self.y_pred
        largest = np.abs(errors).max() or np.finfo(float).tiny
        log_std = np.log(largest) + np.log(max(np.mean((errors / largest) ** 2), 1e-300)) / 2
        return float(-log_std - (0 if self.log_offset is None else self.y_true.mean()))


def is_right_skewed(values: np.ndarray) -> bool:
    """Return whether `values` fail a one-sided 5% test of zero skewness."""
    # The logarithm of two distinct values is a linear function of them.
    if len(np.unique(values)) < 3:
        return False
    deviations = values / np.abs(values).max() - np.mean(values / np.abs(values).max())
    skewness, size = np.mean(deviations**3) / deviations.std() ** 3, len(values)
    return bool(
        ndtr(-skewness / np.sqrt(6 * (size - 2) / ((size + 1) * (size + 3)))) < SIGNIFICANCE_LEVEL
    )


def estimate_log_offset(values: np.ndarray) -> float:
    """Return the offset that makes the logarithms of `values` about symmetric.

    Unless 0 does, this is the quantile estimator of the three-parameter log-normal distribution.
    """
    if values.min() > 0 and not any(is_right_skewed(sign * np.log(values)) for sign in (1, -1)):
        return 0.0
    low, median, high = np.quantile(values, [0.05, 0.5, 0.95])
    smallest, second = np.unique(values)[:2]
    # At least the gap between the two smallest values, so that the smallest is no outlier.
    distance = second - smallest
    if high - median > median - low > 0:
        distance = max(distance, (median - low) ** 2 / (high + low - 2 * median) - (low - smallest))
    return float(distance - smallest)
