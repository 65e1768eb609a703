"""Kernels that select the few largest of many values."""

import numpy as np

from graphmill.kernels.jit import inline, kernel


@inline
def select_largest(values: np.ndarray, selected: np.ndarray) -> int:
    """Write the indices of the largest `values` above −inf to `selected`, in descending order.

    Return their number. Of equal values, the first come first.
    """
    size, threshold = 0, np.float32(-np.inf)
    for index in range(len(values)):
        value = values[index]
        if value > threshold:
            size = min(size + 1, len(selected))
            position = size - 1
            while position > 0 and values[selected[position - 1]] < value:
                selected[position] = selected[position - 1]
                position -= 1
            selected[position] = index
            if size == len(selected):
                threshold = values[selected[size - 1]]
    return size


@kernel
def select_largest_by_row(values: np.ndarray, selected: np.ndarray) -> None:
    """Apply `select_largest` to each row, and pad the rows of `selected` with −1."""
    for row in range(len(values)):
        selected[row, select_largest(values[row], selected[row]) :] = -1
