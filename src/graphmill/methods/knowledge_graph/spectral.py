"""RESCAL's initialization: largest-magnitude eigenvectors of the symmetrized sum of all slices."""

import numpy as np
from scipy import linalg, sparse

from graphmill.core.threads import WorkerPool
from graphmill.methods.knowledge_graph.als import EIGENVALUE_RTOL, compute_gram, multiply_blocked

MAX_DENSE_ENTITIES = 1500
POWER_STEPS = 4


def compute_leading_eigenvectors(
    triple_ids: np.ndarray, entity_count: int, rank: int, seed: int, workers: WorkerPool
) -> np.ndarray:
    """Return the (entity_count, rank) eigenvectors of largest eigenvalue magnitude.

    They are exact up to max(`MAX_DENSE_ENTITIES`, 2 * rank) entities. A larger graph uses block
    power iteration, which unlike Lanczos runs on all threads and stays fast at ranks in the
    thousands.
    """
    ones = np.ones(len(triple_ids))
    adjacency = sparse.csr_array(
        (ones, (triple_ids[:, 0], triple_ids[:, 2])), shape=(entity_count, entity_count)
    )
    adjacency = adjacency + adjacency.T
    if entity_count <= max(MAX_DENSE_ENTITIES, 2 * rank):
        return _compute_dense_eigenvectors(adjacency.toarray(), rank)
    basis = np.random.default_rng(seed).standard_normal((entity_count, rank + 20))
    for _ in range(POWER_STEPS):
        for _ in range(2):
            basis = multiply_blocked(adjacency, basis, workers)
        eigenvalues, axes = linalg.eigh(compute_gram(basis, basis, workers), driver="evd")
        norms = np.sqrt(np.maximum(eigenvalues, EIGENVALUE_RTOL * eigenvalues[-1]))
        basis = multiply_blocked(basis, axes / norms, workers)
    projected = compute_gram(basis, multiply_blocked(adjacency, basis, workers), workers)
    return multiply_blocked(basis, _compute_dense_eigenvectors(projected, rank), workers)


def _compute_dense_eigenvectors(symmetric: np.ndarray, count: int) -> np.ndarray:
    """Return the `count` eigenvectors of `symmetric` with the largest eigenvalue magnitudes."""
    values, vectors = linalg.eigh(symmetric, driver="evd")
    return np.ascontiguousarray(vectors[:, np.argsort(-np.abs(values), kind="stable")[:count]])
