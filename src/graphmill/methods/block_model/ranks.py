"""The rank model of the weights, which makes no assumption about their distribution.

A misspecified distribution causes spurious blocks, since a mixture of it fits the weights better.
"""

import numpy as np
from scipy.special import xlogy

from graphmill.analysis.communities.leiden import normalize_weights


def compute_rank_length_correction(
    values: np.ndarray, scores: np.ndarray, are_counts: bool
) -> float:
    """Return the nats that convert a description length of the `scores` into one of `values`.

    That is the length of `values` under their histogram, minus that of `scores` under N(0, 1).
    """
    if are_counts:
        value_length = _compute_histogram_length(np.unique(values, return_counts=True)[1])
    elif (relative := normalize_weights(values)).min() > 0:
        value_length = _compute_continuous_length(np.log(relative)) + np.log(values).sum()
    else:
        log_unit = np.log(np.abs(values).max())
        value_length = _compute_continuous_length(relative) + len(values) * log_unit
    return float(value_length - np.sum(scores**2 + np.log(2 * np.pi)) / 2)


def _compute_continuous_length(values: np.ndarray) -> float:
    """Return the description length of `values` under an equal-frequency histogram density."""
    bin_count = 1 + int(np.sqrt(len(values)) / 2)
    bin_edges = np.unique(np.quantile(values, np.linspace(0, 1, bin_count + 1)))
    bin_counts = np.histogram(values, bin_edges)[0]
    return float(_compute_histogram_length(bin_counts) + bin_counts @ np.log(np.diff(bin_edges)))


def _compute_histogram_length(bin_counts: np.ndarray) -> float:
    """Return the nats that encode each value's bin, plus two parameters per bin (BIC)."""
    total = bin_counts.sum()
    return len(bin_counts) * np.log(total) - xlogy(bin_counts, bin_counts / total).sum()
