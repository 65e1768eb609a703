"""Prediction intervals whose width follows the prediction.

They are normalised conformal intervals (Papadopoulos, Gammerman and Vovk 2008): a quantile of the
held-out errors, each divided by the typical error at its prediction.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtri

# The typical error is log-linear between these percentiles of the held-out predictions.
MAX_PERCENTILE = 0.99
# Keeps exact predictions from dominating the logarithms, relative to the mean absolute error.
ERROR_FLOOR = 0.1


@dataclass
class ErrorModel:
    """`predictions` are the sorted held-out predictions, and `scores` their sorted scaled errors.

    The scale of the error is exp(`slope` × the normal score of the prediction).
    """

    predictions: np.ndarray
    slope: float
    scores: np.ndarray

    @classmethod
    def fit(cls, y_pred: np.ndarray, y_true: np.ndarray) -> Self:
        errors = np.abs(y_true - y_pred)
        model = cls(np.sort(y_pred), 0.0, errors)
        if len(errors) > 2 and errors.any():
            log_errors = np.log(errors + ERROR_FLOOR * errors.mean())
            model.slope = _fit_shrunk_slope(model._compute_normal_scores(y_pred), log_errors)
        model.scores = np.sort(errors / model.compute_scales(y_pred))
        return model

    def compute_scales(self, y_pred: np.ndarray) -> np.ndarray:
        if self.slope == 0:
            return np.ones(len(y_pred))
        return np.exp(self.slope * self._compute_normal_scores(y_pred))

    def compute_radii(self, y_pred: np.ndarray, coverage: float) -> np.ndarray:
        """Return the half-widths. They are infinite if the errors are too few for `coverage`."""
        rank = math.ceil(coverage * (len(self.scores) + 1) - 1e-9)
        quantile = self.scores[rank - 1] if rank <= len(self.scores) else np.inf
        return quantile * self.compute_scales(y_pred)

    def _compute_normal_scores(self, y_pred: np.ndarray) -> np.ndarray:
        ranks = sum(np.searchsorted(self.predictions, y_pred, side) for side in ("left", "right"))
        percentiles = (ranks + 1) / (2 * len(self.predictions) + 2)
        return ndtri(np.clip(percentiles, 1 - MAX_PERCENTILE, MAX_PERCENTILE))


def _fit_shrunk_slope(x: np.ndarray, y: np.ndarray) -> float:
    """Return the least-squares slope, shrunk toward 0 by its standard error (James-Stein)."""
    x, y = x - x.mean(), y - y.mean()
    if x @ y == 0:
        return 0.0
    slope = x @ y / (x @ x)
    variance = np.sum((y - slope * x) ** 2) / (len(x) - 2) / (x @ x)
    return float(slope * max(1 - variance / slope**2, 0))
