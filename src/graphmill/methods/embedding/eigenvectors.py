"""The leading eigenvectors of a normalised adjacency matrix, whose eigenvalues lie in [−1, 1].

This is Chebyshev-filtered subspace iteration (Zhou, Saad, Tiago and Chelikowsky 2006). Unlike
Lanczos it multiplies a block of vectors at once, so that one pass over the edges serves them all.
"""

import numpy as np
from scipy import sparse

from graphmill.core.threads import WorkerPool
from graphmill.kernels.jit import kernel
from graphmill.kernels.simd import (
    CACHE_LINE_FLOATS,
    allocate_padded,
    load16,
    multiply_add,
    prefetch,
    store,
)

ROWS_PER_TASK = 4096
# The last vectors of a block converge slowly, so the block has more columns than requested.
EXTRA_VECTORS = 16
# Single precision loses the last vectors if a filter amplifies the first ones by more than this.
MAX_FILTER_GAIN = 300
EIGENVALUE_RTOL = 1e-7
PREFETCH_DISTANCE = 6


def compute_leading_eigenvectors(
    matrix: sparse.csr_array, count: int, iteration_count: int, seed: int, workers: WorkerPool
) -> tuple[np.ndarray, np.ndarray]:
    """Return the `count` largest eigenvalues, descending, and their eigenvectors as columns.

    The degrees of the filters sum to `iteration_count`, the number of their products with `matrix`.
    Eigenvalues too close to separate in that many iterations yield mixtures of their eigenvectors.
    """
    subspace = _Subspace(matrix, count + EXTRA_VECTORS, seed, workers)
    cutoff = 0.0
    while iteration_count > 0:
        degree = min(_compute_max_filter_degree(cutoff), iteration_count)
        subspace.filter(cutoff, degree)
        eigenvalues = subspace.apply_rayleigh_ritz()
        cutoff = float(np.clip(eigenvalues[-1], 0, 0.99))
        iteration_count -= degree
    return eigenvalues[:count], subspace.basis[:, :count]


def _compute_max_filter_degree(cutoff: float) -> int:
    """Return the degree at which the filter of [−1, cutoff] reaches `MAX_FILTER_GAIN` at 1."""
    return int(np.arccosh(MAX_FILTER_GAIN) / np.arccosh((3 - cutoff) / (1 + cutoff)))


class _Subspace:
    """A block of column vectors, `basis`. The row slices do not depend on the thread count."""

    def __init__(
        self, matrix: sparse.csr_array, width: int, seed: int, workers: WorkerPool
    ) -> None:
        node_count = matrix.shape[0]
        self._indptr = matrix.indptr.astype(np.int64)
        self._indices = matrix.indices.astype(np.int32, copy=False)
        self._data = matrix.data.astype(np.float32, copy=False)
        self._workers = workers
        self._row_slices = [
            slice(start, min(start + ROWS_PER_TASK, node_count))
            for start in range(0, node_count, ROWS_PER_TASK)
        ]
        self.basis, self._buffer = (
            allocate_padded(node_count, width),
            allocate_padded(node_count, width),
        )

        def initialize_rows(rows: slice) -> None:
            rng = np.random.default_rng([seed, rows.start])
            self.basis[rows] = rng.random(self.basis[rows].shape, np.float32) - 0.5

        workers.run(initialize_rows, self._row_slices)

    def filter(self, cutoff: float, degree: int) -> None:
        """Apply the Chebyshev polynomial that is small on [−1, cutoff] and grows above it."""
        center, radius = (cutoff - 1) / 2, (cutoff + 1) / 2
        self._multiply(scale=1 / radius, shift=center, buffer_scale=0)
        self.basis, self._buffer = self._buffer, self.basis
        for _ in range(degree - 1):
            self._multiply(scale=2 / radius, shift=center, buffer_scale=-1)
            self.basis, self._buffer = self._buffer, self.basis

    def apply_rayleigh_ritz(self) -> np.ndarray:
        """Replace `basis` with its Ritz vectors, and return the Ritz values in descending order."""
        self._multiply(scale=1, shift=0, buffer_scale=0)
        gram_eigenvalues, gram_eigenvectors = np.linalg.eigh(
            self._compute_inner_products(self.basis)
        )
        min_eigenvalue = EIGENVALUE_RTOL * gram_eigenvalues[-1]
        whitening = gram_eigenvectors / np.sqrt(np.maximum(gram_eigenvalues, min_eigenvalue))
        projected = whitening.T @ self._compute_inner_products(self._buffer) @ whitening
        eigenvalues, vectors = np.linalg.eigh((projected + projected.T) / 2)
        rotation = (whitening @ vectors[:, ::-1]).astype(np.float32)

        def rotate(rows: slice) -> None:
            self.basis[rows] = self.basis[rows] @ rotation

        self._workers.run(rotate, self._row_slices)
        return eigenvalues[::-1]

    def _multiply(self, scale: float, shift: float, buffer_scale: float) -> None:
        """Set buffer = scale · (matrix − shift · I) · basis + buffer_scale · buffer."""
        factors = np.array([scale, -scale * shift, buffer_scale], np.float32)

        def multiply(rows: slice) -> None:
            multiply_rows(
                self._indptr[rows.start : rows.stop + 1],
                self._indices,
                self._data,
                factors,
                self.basis,
                self._buffer,
                rows.start,
            )

        self._workers.run(multiply, self._row_slices)

    def _compute_inner_products(self, other: np.ndarray) -> np.ndarray:
        """Return basisᵀ · other, summed over the row slices in double precision."""
        partial_sums = self._workers.run(
            lambda rows: self.basis[rows].T @ other[rows], self._row_slices
        )
        return np.array(partial_sums, np.float64).sum(axis=0)


@kernel
def multiply_rows(
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    factors: np.ndarray,
    block: np.ndarray,
    result: np.ndarray,
    first_row: int,
) -> None:
    """Set result = factors[0] · matrix · block + factors[1] · block + factors[2] · result.

    Only the rows that `indptr` covers are computed, starting at `first_row`.
    """
    width, last_entry = block.shape[1], len(indices) - 1
    for offset in range(len(indptr) - 1):
        row = first_row + offset
        for lane in range(0, width, CACHE_LINE_FLOATS):
            scaled_result = load16(result, row, lane) * factors[2]
            store(
                result, row, lane, multiply_add(load16(block, row, lane), factors[1], scaled_result)
            )
        for entry in range(indptr[offset], indptr[offset + 1]):
            prefetch_row = indices[min(entry + PREFETCH_DISTANCE, last_entry)]
            column, value = indices[entry], data[entry] * factors[0]
            for lane in range(0, width, CACHE_LINE_FLOATS):
                prefetch(block, prefetch_row, lane)
                partial_sum = load16(result, row, lane)
                store(
                    result, row, lane, multiply_add(load16(block, column, lane), value, partial_sum)
                )
