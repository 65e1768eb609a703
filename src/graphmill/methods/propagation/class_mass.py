"""Class-mass normalization that is robust to nearly uniform scores.

Zhu's rule divides each class's scores by their mean and multiplies by the class prior. On a
well-connected graph all scores are close to their means, so that rule assigns every node the class
with the largest prior. Here the deviations from the mean are first scaled to the contrast of
one-hot labels. For scores that already have that contrast, the result equals Zhu's rule.
"""

import numpy as np

from graphmill.kernels.jit import kernel

# The width of the smooth rectifier that keeps scores positive, relative to 1 / class count.
SOFT_FLOOR = 0.01
# Limits on the sample for the median. The cell limit applies when there are many classes.
MAX_SAMPLE_ROWS, MAX_SAMPLE_CELLS = 50_000, 4_000_000


def normalize_class_mass(
    probabilities: np.ndarray,
    inferred_mask: np.ndarray,
    neighbor_scores: np.ndarray,
    label_distributions: np.ndarray,
) -> None:
    """Rescale the rows `inferred_mask` of `probabilities` in place to match the class prior.

    The class masses are computed from those rows and from `neighbor_scores`, which represent the
    labeled nodes. Otherwise a few unlabeled nodes of one class would be forced to cover all
    classes.
    """
    rows = np.flatnonzero(inferred_mask)
    row_count = len(rows) + len(neighbor_scores)
    mean = (
        probabilities.sum(axis=0, where=inferred_mask[:, None]) + neighbor_scores.sum(axis=0)
    ) / row_count
    # A class that reaches no other node has zero mass, and its column stays zero.
    has_mass = mean > 1e-200
    prior, factors = np.zeros(len(mean)), np.zeros(len(mean))
    prior[has_mass] = estimate_shrunk_prior(label_distributions[:, has_mass])
    factors[has_mass] = prior[has_mass] / mean[has_mass]
    step = 1 + row_count // min(MAX_SAMPLE_ROWS, MAX_SAMPLE_CELLS // len(mean))
    sample = np.concatenate(
        [probabilities[rows[::step]], neighbor_scores[-len(rows) % step :: step]]
    )
    deviations = sample * factors - prior
    median_norm = np.sqrt(np.median(np.einsum("ij,ij->i", deviations, deviations)))
    contrast = np.clip(median_norm / np.sqrt(max(1 - float(prior @ prior), 1e-12)), 1e-9, 1)
    floors = has_mass * SOFT_FLOOR / has_mass.sum()
    stretch_rows(probabilities, rows, factors / contrast, prior * (1 - 1 / contrast), floors)


@kernel
def stretch_rows(
    probabilities: np.ndarray,
    rows: np.ndarray,
    factors: np.ndarray,
    offsets: np.ndarray,
    floors: np.ndarray,
) -> None:
    """Set each of `rows` to (x + √(x² + floor²)) / 2, normalized, with x = factor · p + offset."""
    for row in rows:
        values, total = probabilities[row], 0.0
        for k in range(len(values)):
            x, floor = values[k] * factors[k] + offsets[k], floors[k]
            # This form avoids catastrophic cancellation for negative x.
            smoothing = floor * floor / 2 / (np.sqrt(x * x + floor * floor) + abs(x) + 1e-300)
            values[k] = max(x, 0.0) + smoothing
        for value in values:
            total += value
        for k in range(len(values)):
            values[k] /= total


def estimate_shrunk_prior(label_distributions: np.ndarray) -> np.ndarray:
    """Return the class frequencies, shrunk toward uniform by the factor 1 − 2 (K − 1) / χ²."""
    label_count, class_count = label_distributions.sum(), label_distributions.shape[1]
    excess = label_distributions.sum(axis=0) / label_count - 1 / class_count
    chi_squared = label_count * class_count * (excess @ excess)
    return 1 / class_count + excess * max(0, 1 - 2 * (class_count - 1) / max(chi_squared, 1e-12))
