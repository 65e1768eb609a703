"""PageRank by power iteration."""

import numpy as np
from scipy import sparse

DAMPING = 0.85
TOLERANCE = 1e-13
# Each iteration multiplies the error by at most `DAMPING`, so these reach the rounding error.
MAX_ITERATIONS = 250


def compute_pagerank(
    adjacency: sparse.csr_array, initial: np.ndarray | None = None, tolerance: float = TOLERANCE
) -> np.ndarray:
    """Return the PageRank on the non-negative `adjacency`. A node with a zero row jumps uniformly.

    The iteration starts from the distribution `initial`, and stops when a step changes the ranks
    by less than `tolerance` in sum.
    """
    node_count = adjacency.shape[0]
    strengths = adjacency.sum(axis=1)
    divisors = np.repeat(np.where(strengths > 0, strengths, 1), np.diff(adjacency.indptr))
    transitions = sparse.csc_array(
        (adjacency.data / divisors * DAMPING, adjacency.indices, adjacency.indptr), adjacency.shape
    )
    ranks = np.full(node_count, 1 / node_count) if initial is None else initial
    for _ in range(MAX_ITERATIONS):
        previous, ranks = ranks, transitions @ ranks
        ranks += (1 - ranks.sum()) / node_count
        if np.abs(ranks - previous).sum() < tolerance:
            break
    return ranks
