"""Arithmetic on whole rows of tables that are padded to 16 columns, for use inside kernels."""

import numpy as np

from graphmill.kernels.jit import inline
from graphmill.kernels.simd import load16, multiply_add, reduce_sum, store, zeros16


@inline
def compute_row_dot(
    left: np.ndarray, left_row: int, right: np.ndarray, right_row: int
) -> np.float32:
    """Return the dot product of `left[left_row]` and `right[right_row]`."""
    products = zeros16()
    for column in range(0, left.shape[1], 16):
        factor = load16(left, left_row, column)
        products = multiply_add(factor, load16(right, right_row, column), products)
    return reduce_sum(products)


@inline
def add_scaled_row(
    target: np.ndarray, target_row: int, factor: np.float32, source: np.ndarray, source_row: int
) -> None:
    """Compute `target[target_row] += factor * source[source_row]`."""
    for column in range(0, target.shape[1], 16):
        before = load16(target, target_row, column)
        added = multiply_add(load16(source, source_row, column), factor, before)
        store(target, target_row, column, added)
