"""Estimation of the class compatibility matrix H (Kumar, Langton and Gatterbauer 2020).

With few labels, labeled nodes are rarely adjacent, but longer paths connect them. If H describes
one edge, the classes at the endpoints of the non-backtracking paths of length l follow H^l.
"""

import numpy as np
from scipy import sparse
lazy from scipy import optimize

from graphmill.data.matrices import compute_row_indices
from graphmill.methods.propagation.labeled_nodes import LabeledNodes
from graphmill.methods.propagation.system import compute_degrees, replace_weights

MAX_PATH_LENGTH = 5
START_COUNT = 6
MAX_CLASSES_FOR_RESTARTS = 50


def count_paths(weights: sparse.csr_array, labeled: LabeledNodes) -> np.ndarray:
    """Count the non-backtracking paths between labeled nodes, by (length − 1, class, class)."""
    rows = compute_row_indices(weights)
    adjacency = replace_weights(weights, (rows != weights.indices).astype(float))
    degrees = compute_degrees(adjacency)[:, None]
    previous = np.zeros((len(degrees), len(labeled.classes)))
    previous[labeled.nodes] = labeled.distributions
    current, counts = adjacency @ previous, []
    for length in range(1, MAX_PATH_LENGTH + 1):
        counts.append(labeled.distributions.T @ current[labeled.nodes])
        if length < MAX_PATH_LENGTH:
            backtrack_counts = degrees if length == 1 else degrees - 1
            previous, current = current, adjacency @ current - backtrack_counts * previous
    return np.maximum(counts, 0)


def estimate_compatibility(weights: sparse.csr_array, labeled: LabeledNodes) -> np.ndarray:
    """Return the symmetric, doubly stochastic H whose powers best fit the path counts."""
    counts, class_count = count_paths(weights, labeled), len(labeled.classes)
    totals = counts.sum(axis=2, keepdims=True)
    if not totals.any():
        return np.eye(class_count)
    observed = counts / np.maximum(totals, 1e-300)
    length_weights = 10.0 ** np.arange(1 - MAX_PATH_LENGTH, 1)[:, None, None] * (totals > 0)
    rng = np.random.default_rng(0)
    initial_points = [np.log(counts[0] + 0.5) / 2, np.eye(class_count), -np.eye(class_count)]
    initial_points += [
        rng.standard_normal((class_count, class_count))
        for _ in range(START_COUNT - len(initial_points))
    ]
    if class_count > MAX_CLASSES_FOR_RESTARTS:
        initial_points = initial_points[:1]
    logits = np.array(initial_points)

    # The restarts are independent, but one joint optimization has far less overhead.
    def compute_objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
        errors, gradients = compute_path_loss(flat.reshape(logits.shape), observed, length_weights)
        return errors.sum(), gradients.ravel()

    options = {"maxiter": 50, "gtol": 1e-9, "ftol": 1e-9}
    result = optimize.minimize(
        compute_objective, logits.ravel(), method="L-BFGS-B", jac=True, options=options
    )
    logits = result.x.reshape(logits.shape)
    losses, _ = compute_path_loss(logits, observed, length_weights)
    return _to_doubly_stochastic(_to_compatibility(logits[np.argmin(losses)]))


def _to_doubly_stochastic(transition: np.ndarray) -> np.ndarray:
    """Return `transition` symmetrized and Sinkhorn-scaled so that its rows sum to 1.

    This removes the effect of the class sizes, which would bias high-degree nodes toward the
    largest class.
    """
    matrix = np.sqrt(transition * transition.T) + 1e-3 / len(transition)
    for _ in range(1000):
        scale = 1 / np.sqrt(matrix.sum(axis=1))
        matrix *= np.outer(scale, scale)
        if np.abs(scale - 1).max() < 1e-7:
            break
    return matrix + np.diag(1 - matrix.sum(axis=1))


def _to_compatibility(logits: np.ndarray) -> np.ndarray:
    """Return exp(`logits` + `logits`ᵀ), row-normalized like counts of undirected edges."""
    log_affinities = logits + logits.mT
    affinities = np.exp(log_affinities - log_affinities.max(axis=-1, keepdims=True))
    return affinities / affinities.sum(axis=-1, keepdims=True)


def compute_path_loss(
    logits: np.ndarray, observed: np.ndarray, length_weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return Σ weight · (H^l − observed)² and its gradient, for each matrix in `logits`."""
    transition = _to_compatibility(logits)
    powers = np.empty((len(observed), *transition.shape))
    powers[0] = transition
    for length in range(1, len(powers)):
        np.matmul(powers[length - 1], transition, out=powers[length])
    errors = powers - observed[:, None]
    weighted = length_weights[:, None] * errors
    # BLAS multiplies small matrices much faster if the second operand is not transposed.
    power_gradients, transposed = 2 * weighted, transition.mT.copy()
    for length in reversed(range(1, len(powers))):
        power_gradients[length - 1] += power_gradients[length] @ transposed
    transition_gradient = power_gradients[0] + (powers[:-1].mT @ power_gradients[1:]).sum(axis=0)
    log_gradient = transition * (
        transition_gradient - (transition_gradient * transition).sum(axis=-1, keepdims=True)
    )
    return (weighted * errors).sum(axis=(0, 2, 3)), log_gradient + log_gradient.mT
