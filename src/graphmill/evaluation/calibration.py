"""Confidence calibration: of the predictions with confidence 60%, about 60% should be correct."""

import numpy as np
lazy from scipy.optimize import isotonic_regression

BIN_COUNT = 10
# With fewer labels, sampling noise in the calibration error would hide real miscalibration.
MIN_CALIBRATION_LABELS = 100


def compute_confidence_outcomes(y_true: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Return (2, nodes): each node's top probability, and 1 if that class is correct.

    `y_true` holds indicators. It and `probabilities` are (nodes, classes).
    """
    cells = np.arange(len(y_true)), probabilities.argmax(axis=1)
    return np.array([probabilities[cells], y_true[cells]], float)


def compute_reliability_bins(y_true: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Return (3, bins): the count, confidence sum and correct count of each equal-width bin."""
    outcomes = compute_confidence_outcomes(y_true, probabilities)
    return _sum_by_bin(outcomes, np.clip((outcomes[0] * BIN_COUNT).astype(int), 0, BIN_COUNT - 1))


def _sum_by_bin(outcomes: np.ndarray, bins: np.ndarray) -> np.ndarray:
    return np.array([np.bincount(bins, weights, BIN_COUNT) for weights in (None, *outcomes)])


def compute_calibration_error(y_true: np.ndarray, probabilities: np.ndarray) -> float:
    """Return the expected calibration error (ECE): the mean gap of confidence and accuracy."""
    counts, confidence_sums, correct_counts = compute_reliability_bins(y_true, probabilities)
    return float(np.abs(confidence_sums - correct_counts).sum() / counts.sum())


def calibrate_confidences(
    confidences: np.ndarray, outcomes: np.ndarray, labeled_count: int
) -> np.ndarray:
    """Map `confidences` to accuracies by isotonic regression on held-out `outcomes`.

    `outcomes` comes from `compute_confidence_outcomes`. Splits may test a node many times, so the
    effective sample size is capped at `labeled_count`.
    """
    # Bins of equal counts, since some methods' probabilities all lie close together.
    ranks = np.searchsorted(np.sort(outcomes[0]), outcomes[0])
    bins = _sum_by_bin(outcomes, ranks * BIN_COUNT // len(ranks))
    bins = bins[:, bins[0] > 0]
    starts = isotonic_regression(bins[2] / bins[0], weights=bins[0]).blocks[:-1]
    counts, confidence_sums, correct_counts = np.add.reduceat(bins, starts, axis=1)
    evidence_weight = min(1, labeled_count / counts.sum())
    # Laplace's rule of succession keeps a small bin from reaching an accuracy of 0 or 1.
    accuracies = (evidence_weight * correct_counts + 1) / (evidence_weight * counts + 2)
    return np.interp(
        confidences, confidence_sums / counts, isotonic_regression(accuracies, weights=counts).x
    )
