"""Building and scaling CSR matrices."""

import copy

import numpy as np
from scipy import sparse


def build_boolean_matrix(rows: np.ndarray, columns: np.ndarray, size: int) -> sparse.csr_array:
    """Return the `size` × `size` matrix that is True at each (`rows[i]`, `columns[i]`)."""
    return sparse.csr_array((np.ones(len(rows), bool), (rows, columns)), shape=(size, size))


def compute_row_indices(matrix: sparse.csr_array) -> np.ndarray:
    """Return the row index of each stored entry of `matrix`."""
    return np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))


def scale_matrix(
    matrix: sparse.csr_array,
    rows: np.ndarray | None = None,
    columns: np.ndarray | None = None,
    dtype: type[np.floating] = np.float32,
) -> sparse.csr_array:
    """Return diag(`rows`) · `matrix` · diag(`columns`) as `dtype`, sharing the index arrays."""
    values = matrix.data
    # One factor at a time: with tiny weights, the product of the two factors would overflow.
    if rows is not None:
        values = np.repeat(rows, np.diff(matrix.indptr)) * values
    if columns is not None:
        values = columns[matrix.indices] * values
    result = copy.copy(matrix)  # on a small graph the constructor's checks dominate the time
    result.data = values.astype(dtype, copy=values is matrix.data)
    return result
