"""The linear system that every propagation method solves, and operations on its weights."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from graphmill.methods.propagation.kernels import equals_transpose, mark_reachable

# With larger weights, the effect of a parameter near 1 would be below the solver's error.
MAX_NORMALIZED_WEIGHT = 1e6


@dataclass
class LinearSystem:
    """F = (weights · F · coupling + source) / diagonal, with symmetric `weights`.

    The `labeled_rows` of the source are `labeled_values`. If `clamped`, those rows of F are fixed
    to `labeled_values` instead. `extra_source` is added to all rows. The scores are `offset` + F:
    solving for the deviation from a constant keeps a distant label's signal above rounding error.
    """

    weights: sparse.csr_array
    diagonal: np.ndarray
    labeled_rows: np.ndarray
    labeled_values: np.ndarray
    clamped: bool = False
    offset: np.ndarray | float = 0.0
    coupling: np.ndarray | None = None
    extra_source: np.ndarray | None = None

    def sum_neighbors(self, weight_rows: sparse.csr_array, values: np.ndarray) -> np.ndarray:
        summed = weight_rows @ values
        return summed if self.coupling is None else summed @ self.coupling

    def compute_neighbor_scores(self, values: np.ndarray) -> np.ndarray:
        """Return the scores that each labeled node would get if unlabeled, given F = `values`."""
        total = self.sum_neighbors(self.weights[self.labeled_rows], values)
        if self.extra_source is not None:
            total += self.extra_source[self.labeled_rows]
        diagonal = self.diagonal[self.labeled_rows, None]
        return total / np.where(diagonal, diagonal, 1) + self.offset

    def find_reachable_rows(self) -> np.ndarray:
        """Return the mask of the rows with a path to one of `labeled_rows`."""
        return find_reachable(self.weights, self.labeled_rows)


def find_reachable(matrix: sparse.csr_array, nodes: np.ndarray) -> np.ndarray:
    """Return the mask of the nodes that are reachable from `nodes`, including those."""
    marked = np.zeros(matrix.shape[0], bool)
    marked[nodes] = True
    queue = np.empty(len(marked) + 1, np.int64)
    mark_reachable(matrix.indptr, matrix.indices, marked, queue)
    return marked


def symmetrize(matrix: sparse.csr_array) -> tuple[sparse.csr_array, bool]:
    """Return max(W, Wᵀ), in which reciprocal edges count once, and whether it differs from W."""
    if equals_transpose(matrix.indptr, matrix.indices, matrix.data.view(np.uint64)):
        return matrix, False
    return matrix.maximum(matrix.T).tocsr(), True


def normalize_by_median(matrix: sparse.csr_array) -> sparse.csr_array:
    """Return `matrix` divided by its median weight, which makes the methods scale-invariant.

    The divisor is at least the largest weight over `MAX_NORMALIZED_WEIGHT`. Parallel edges count as
    one edge with their total weight.
    """
    if matrix.nnz == 0:
        return matrix
    unit = max_weight = matrix.data.max()
    if matrix.data.min() < max_weight:
        unit = max(
            np.quantile(matrix.data, 0.5, method="lower"), max_weight / MAX_NORMALIZED_WEIGHT
        )
    if unit == 1:
        return matrix
    return replace_weights(matrix, np.maximum(matrix.data / unit, np.finfo(float).tiny))


def compute_degrees(matrix: sparse.csr_array) -> np.ndarray:
    return matrix @ np.ones(matrix.shape[1])


def replace_weights(matrix: sparse.csr_array, weights: np.ndarray) -> sparse.csr_array:
    """Return a matrix with the data `weights` that shares the index arrays of `matrix`."""
    return sparse.csr_array((weights, matrix.indices, matrix.indptr), shape=matrix.shape)


def gather_endpoint_values(
    matrix: sparse.csr_array, values: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return `values` at the row and at the column of each stored entry of `matrix`."""
    return np.repeat(values, np.diff(matrix.indptr)), values[matrix.indices]
