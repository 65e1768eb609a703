"""ROC AUC and average precision, with per-item components. Ties get their chance value."""

import numpy as np

from graphmill.evaluation.outcomes import ItemScores


def compute_roc_auc(is_positive: np.ndarray, scores: np.ndarray) -> float:
    """Return the probability that a positive scores above a negative. Both must occur."""
    is_positive = np.asarray(is_positive, bool)
    return float(compute_percentile_ranks(scores[is_positive], scores[~is_positive]).mean())


def compute_percentile_ranks(scores: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Return the fraction of `others` below each of `scores`, with ties counted as half.

    If `scores` are the positives and `others` the negatives, the mean is the AUC.
    """
    sorted_others = np.sort(others)
    less_counts = np.searchsorted(sorted_others, scores, "left")
    less_equal_counts = np.searchsorted(sorted_others, scores, "right")
    return (less_counts + less_equal_counts) / (2 * len(others))


def compute_precisions(is_positive: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Return, for each positive, the fraction of positives among items scoring at least as high.

    Their mean is the average precision. A constant score gets the base rate.
    """
    _, levels = np.unique(-scores, return_inverse=True)
    positive_counts, item_counts = np.bincount(levels, is_positive), np.bincount(levels)
    return (np.cumsum(positive_counts) / np.cumsum(item_counts))[
        levels[np.flatnonzero(is_positive)]
    ]


def compute_auc_items(ids: np.ndarray, is_positive: np.ndarray, scores: np.ndarray) -> ItemScores:
    """Return the AUC in percent as the structural components of DeLong et al. (1988)."""
    positives, negatives = scores[is_positive], scores[~is_positive]
    components = np.empty(len(scores))
    components[is_positive] = compute_percentile_ranks(positives, negatives)
    negative_ranks = compute_percentile_ranks(negatives, positives)
    components[~is_positive] = (
        (negative_ranks.mean() - negative_ranks) * len(positives) / len(negatives)
    )
    return ItemScores(ids, 100 * components, 50.0 * is_positive, is_positive)


def compute_average_precision_items(
    ids: np.ndarray, is_positive: np.ndarray, scores: np.ndarray
) -> ItemScores:
    """Return the average precision in percent as jackknife pseudo-values.

    An item also changes the precision of every positive that it outranks or ties with. The baseline
    is the expectation under a random order, which exceeds the base rate.
    """
    _, levels = np.unique(-scores, return_inverse=True)
    positive_counts = np.bincount(levels, is_positive)
    hits, ranks = np.cumsum(positive_counts), np.cumsum(np.bincount(levels))
    # The precision at each level, less that without one negative (row 0) or one positive (row 1).
    changes = np.array([-hits, ranks - hits]) / (ranks * np.maximum(ranks - 1, 1))
    summed = np.cumsum((changes * positive_counts)[:, ::-1], axis=1)[:, ::-1]
    values = np.where(is_positive, summed[1, levels] - changes[1, levels], summed[0, levels])
    for mask in (is_positive, ~is_positive):
        values[mask] -= values[mask].mean()
    values[is_positive] += compute_precisions(is_positive, scores)

    size, harmonic_sum = len(scores), np.sum(1 / np.arange(1, len(scores) + 1))
    expected = (harmonic_sum + (hits[-1] - 1) / (size - 1) * (size - harmonic_sum)) / size
    return ItemScores(ids, 100 * values, 100 * expected * is_positive, is_positive)
