"""Sparse matrix products with top-k pruning, whose cost stays bounded near a hub."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from graphmill.core.threads import WorkerPool
from graphmill.data.matrices import compute_row_indices, scale_matrix
from graphmill.methods.link_prediction.kernels import (
    CsrArrays,
    SparseAccumulator,
    multiply_and_prune,
    multiply_pairs,
)

MIN_ROWS_PER_TASK, MAX_TASKS = 4096, 32
PAIRS_PER_TASK = 8192


def invert_nonzero(values: np.ndarray) -> np.ndarray:
    """Return 1 / values, and 0 for 0."""
    return np.divide(1, values, out=np.zeros(len(values)), where=values != 0, dtype=float)


def normalize_sparse_rows(matrix: sparse.csr_array) -> sparse.csr_array:
    """Return `matrix` with L2-normalized rows."""
    squared_norms = np.bincount(
        compute_row_indices(matrix), matrix.data.astype(float) ** 2, matrix.shape[0]
    )
    return scale_matrix(matrix, rows=invert_nonzero(np.sqrt(squared_norms)))


def apply_in_chunks(
    function: Callable[[np.ndarray], np.ndarray], pairs: np.ndarray, workers: WorkerPool
) -> np.ndarray:
    """Apply `function` to chunks of `pairs`, and concatenate the results along the last axis."""
    return np.hstack(workers.run(function, np.array_split(pairs, len(pairs) // PAIRS_PER_TASK + 1)))


def compute_row_products(
    left: sparse.csr_array, right: sparse.csr_array, pairs: np.ndarray
) -> np.ndarray:
    """Return left[i] · right[j] for each pair (i, j). Column indices must be sorted.

    It is fastest if pairs with the same j are consecutive.
    """
    products, dense = np.empty(len(pairs)), np.zeros(right.shape[1], np.float32)
    pairs = np.ascontiguousarray(pairs, np.int64)
    multiply_pairs(
        CsrArrays.from_matrix(left), CsrArrays.from_matrix(right), pairs, dense, products
    )
    return products


def multiply_top_k(
    left: sparse.csr_array,
    right: sparse.csr_array,
    top_k: np.ndarray | int,
    workers: WorkerPool,
    excluded: sparse.csr_array | None = None,
) -> sparse.csr_array:
    """Return the `top_k` largest positive entries of each row of left · right, unsorted.

    Positions at which `excluded` has an entry are skipped.
    """
    row_count, column_count = left.shape[0], right.shape[1]
    cumulative_counts = np.append(0, np.cumsum(np.diff(right.indptr)[left.indices], dtype=np.int64))
    row_capacities = np.minimum(np.diff(cumulative_counts[left.indptr]), top_k)
    indptr = np.append(0, np.cumsum(row_capacities)).astype(np.int32)
    result = CsrArrays(indptr, np.zeros(indptr[-1], np.int32), np.zeros(indptr[-1], np.float32))
    factors = CsrArrays.from_matrix(left), CsrArrays.from_matrix(right)
    excluded_arrays = (
        CsrArrays.create_empty(row_count) if excluded is None else CsrArrays.from_matrix(excluded)
    )
    rows_per_task = max(MIN_ROWS_PER_TASK, row_count // MAX_TASKS)

    def multiply(first_row: int) -> None:
        row_range = first_row, min(first_row + rows_per_task, row_count)
        multiply_and_prune(
            factors, excluded_arrays, row_range, SparseAccumulator.from_width(column_count), result
        )

    workers.run(multiply, range(0, row_count, rows_per_task))
    product = sparse.csr_array(
        (result.data, result.indices, indptr), shape=(row_count, column_count)
    )
    product.eliminate_zeros()
    return product


def prune_rows(matrix: sparse.csr_array, top_k: int, workers: WorkerPool) -> sparse.csr_array:
    """Return `matrix` with only the `top_k` largest entries of each row."""
    if np.diff(matrix.indptr).max() <= top_k:
        return matrix
    identity = sparse.eye_array(matrix.shape[0], format="csr")
    return sort_row_indices(multiply_top_k(identity, matrix, top_k, workers))


def sort_row_indices(matrix: sparse.csr_array) -> sparse.csr_array:
    """Return `matrix` with sorted column indices. Converting twice is a counting sort."""
    return matrix.tocsc().tocsr()
