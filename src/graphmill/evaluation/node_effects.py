"""Edge weights that follow node strength: log w(i, j) = effect(i) + effect(j) + residual.

Such weights say nothing about groups, so tests and block models use the residuals.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import lsqr
from scipy.special import ndtr, ndtri

# Makes the effects identifiable in a tree or a bipartite graph.
DAMPING = 0.01
MAX_ITERATIONS = 100
DEGREE_CLASS_STARTS = (2, 3, 4, 6, 10, 20)
# Residuals below this fraction of the log weights' deviation are rounding error, and are masked.
NOISE_FLOOR = 0.03
MIN_EDGES_PER_BIN, MAX_BINS = 50, 20


def compute_log_weights(weights: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return the logarithms of non-negative `weights`, with tied values dequantised.

    A tied value is drawn uniformly from the gap below it. Otherwise the residuals of equal weights
    would be a function of the node effects.
    """
    values, value_index, counts = np.unique(weights, return_inverse=True, return_counts=True)
    if len(values) == 1:
        return np.zeros(len(weights))
    gaps = np.diff(values)
    if values[0] == 0:
        values = values + gaps[0]
    gaps = np.append(min(values[0], gaps[0]), gaps) * (counts > 1)
    return np.log(values[value_index] - gaps[value_index] * rng.random(len(weights)))


def compute_normal_scores(values: np.ndarray, rng: np.random.Generator | None = None) -> np.ndarray:
    """Replace `values` by the standard normal quantiles of their ranks.

    Ties are broken at random by `rng`, or by index if it is None.
    """
    order = np.lexsort([values] if rng is None else [rng.random(len(values)), values])
    scores = np.empty(len(values))
    scores[order] = ndtri((np.arange(len(values)) + 0.5) / len(values))
    return scores


def compute_node_effects_p_value(endpoints: np.ndarray, log_weights: np.ndarray) -> float:
    """Test whether edges that share a node have similar weights. `endpoints` is (2, edges).

    This is the one-sided score test for random effects (Honda 1985), on normal scores.
    """
    scores, nodes = np.tile(compute_normal_scores(log_weights), 2), endpoints.ravel()
    degrees = np.bincount(nodes).astype(float)
    cross_products = np.sum(np.bincount(nodes, scores) ** 2) - scores @ scores
    variance = 2 * degrees @ (degrees - 1)
    return float(ndtr(-cross_products / np.sqrt(variance))) if variance else 1.0


def compute_residual_scores(
    endpoints: np.ndarray, log_weights: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Fit node effects by least squares, and return the normal scores of the residuals.

    A node of low degree absorbs most of its edges' residuals, so edges are ranked among those
    whose lower endpoint degree is similar.
    """
    edge_count, degrees = len(log_weights), np.bincount(endpoints.ravel())
    # Columns of unit norm precondition the solver.
    entries = degrees[endpoints.ravel()] ** -0.5
    design = sparse.csr_array((entries, (np.tile(np.arange(edge_count), 2), endpoints.ravel())))
    centered = log_weights - log_weights.mean()
    effects = lsqr(design, centered, damp=DAMPING, atol=1e-4, btol=1e-4, iter_lim=MAX_ITERATIONS)[0]
    fitted = design @ effects
    residuals = centered - fitted + NOISE_FLOOR * centered.std() * rng.normal(size=edge_count)
    residuals /= _estimate_scales(fitted, residuals)
    degree_classes = np.digitize(degrees[endpoints].min(axis=0), DEGREE_CLASS_STARTS)
    scores = np.empty(edge_count)
    for degree_class in np.unique(degree_classes):
        mask = degree_classes == degree_class
        scores[mask] = compute_normal_scores(residuals[mask])
    return scores


def _estimate_scales(fitted: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """Return the mean absolute residual at each fitted value: small counts are noisier."""
    bins = np.array_split(
        np.argsort(fitted), np.clip(len(fitted) // MIN_EDGES_PER_BIN, 1, MAX_BINS)
    )
    centers = [fitted[indices].mean() for indices in bins]
    return np.interp(fitted, centers, [np.abs(residuals[indices]).mean() or 1 for indices in bins])
