"""A strictly increasing, piecewise linear calibration of log odds. It changes no ranking."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from graphmill.kernels.logistic_loss import TrainingExamples, fit_linear

# Quantiles of the positives' log odds, between which the map is linear.
KNOT_QUANTILES = (0.25, 0.5, 0.75, 0.95)
MIN_SLOPE = 0.05


@dataclass
class LogOddsCalibration:
    """A piecewise linear map of log odds. `slopes` has one more element than `knots`."""

    intercept: float
    knots: np.ndarray
    slopes: np.ndarray

    @classmethod
    def create_identity(cls) -> LogOddsCalibration:
        return cls(0.0, np.zeros(1), np.ones(2))

    def transform(self, log_odds: np.ndarray) -> np.ndarray:
        return self.intercept + self.slopes @ _compute_basis(log_odds, self.knots)

    def match_total(self, log_odds: np.ndarray, weights: np.ndarray, total: float) -> None:
        """Shift the intercept so that the probabilities, times `weights`, sum to `total`."""
        if total < weights.sum():
            calibrated = self.transform(log_odds)
            bound = np.abs(calibrated).max() + 50
            self.intercept += brentq(
                lambda shift: weights @ expit(calibrated + shift) - total, -bound, bound
            )


def fit_calibration(examples: TrainingExamples, log_odds: np.ndarray) -> LogOddsCalibration:
    """Fit a calibration to the `log_odds` of `examples`, under the trees' likelihood."""
    knots = np.quantile(log_odds[examples.is_positive], KNOT_QUANTILES)
    basis = _compute_basis(log_odds, knots)
    intercept, slopes = fit_linear(basis, examples.sampling_ratios, examples.is_positive)
    return LogOddsCalibration(intercept, knots, np.maximum(slopes, MIN_SLOPE))


def _compute_basis(log_odds: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """Return (segments, pairs): each value's signed length within each segment."""
    lower, upper = np.append(-np.inf, knots)[:, None], np.append(knots, np.inf)[:, None]
    return np.clip(log_odds, lower, upper) - np.append(knots[0], knots)[:, None]
