"""Numba kernels of the solver. Dense arrays are float64 with 4, 8, 12 or 16 columns.

Only the search direction is float32. It need not be exact, and loading one of its rows per edge
dominates the run time, so a row should fit in a cache line.

A solver kernel processes the nodes in `rows`, and adds its column sums to row 0 of `sums`.
"""

import numpy as np

from graphmill.kernels.jit import kernel
from graphmill.kernels.random import generate_bits
from graphmill.kernels.simd import (
    as_double,
    as_single,
    double_zeros4,
    load4,
    multiply_add,
    prefetch,
    store,
)

PREFETCH_DISTANCE = 24


@kernel
def apply_system(
    indptr: np.ndarray,
    indices: np.ndarray,
    weights: np.ndarray,
    diagonal: np.ndarray,
    eigenvalues: np.ndarray,
    rows: np.ndarray,
    operand: np.ndarray,
    product: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Set product = diagonal · operand − eigenvalues · (W operand), and sum operand · product."""
    width, last_edge = product.shape[1], np.uint64(len(indices) - 1)
    for row in rows:
        a = b = c = d = double_zeros4()
        for edge in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
            prefetch_row = indices[min(edge + np.uint64(PREFETCH_DISTANCE), last_edge)]
            neighbor, weight = indices[edge], weights[edge]
            prefetch(operand, prefetch_row, 0)
            a = multiply_add(as_double(load4(operand, neighbor, 0)), weight, a)
            if width > 4:
                b = multiply_add(as_double(load4(operand, neighbor, 4)), weight, b)
            if width > 8:
                prefetch(operand, prefetch_row, 8)
                c = multiply_add(as_double(load4(operand, neighbor, 8)), weight, c)
            if width > 12:
                d = multiply_add(as_double(load4(operand, neighbor, 12)), weight, d)
        for part, neighbor_sum in enumerate((a, b, c, d)):
            column = 4 * part
            if column < width:
                row_values = as_double(load4(operand, row, column))
                result = row_values * diagonal[row] - neighbor_sum * load4(eigenvalues, 0, column)
                store(product, row, column, result)
                store(sums, 0, column, multiply_add(row_values, result, load4(sums, 0, column)))


@kernel
def update_residual(
    diagonal: np.ndarray,
    step_sizes: np.ndarray,
    rows: np.ndarray,
    product: np.ndarray,
    residual: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Subtract `step_sizes` · `product` from `residual`, and sum residual² / diagonal."""
    for row in rows:
        inverse = 1 / diagonal[row]
        for column in range(0, residual.shape[1], 4):
            change = load4(product, row, column) * load4(step_sizes, 0, column)
            new_residual = load4(residual, row, column) - change
            store(residual, row, column, new_residual)
            store(
                sums,
                0,
                column,
                multiply_add(new_residual * inverse, new_residual, load4(sums, 0, column)),
            )


@kernel
def update_solution_and_direction(
    diagonal: np.ndarray,
    step_sizes: np.ndarray,
    scales: np.ndarray,
    betas: np.ndarray,
    rows: np.ndarray,
    residual: np.ndarray,
    direction: np.ndarray,
    solution: np.ndarray,
) -> None:
    """Do the vector updates of one conjugate-gradient iteration, in place.

    solution += step_sizes · direction; direction = preconditioned residual + betas · direction.
    """
    for row in rows:
        inverse = 1 / diagonal[row]
        for column in range(0, residual.shape[1], 4):
            previous = as_double(load4(direction, row, column))
            new_solution = multiply_add(
                previous, load4(step_sizes, 0, column), load4(solution, row, column)
            )
            store(solution, row, column, new_solution)
            preconditioned = load4(residual, row, column) * load4(scales, 0, column) * inverse
            updated = multiply_add(previous, load4(betas, 0, column), preconditioned)
            store(direction, row, column, as_single(updated))


@kernel
def mark_reachable(
    indptr: np.ndarray, indices: np.ndarray, marked: np.ndarray, queue: np.ndarray
) -> None:
    """Set `marked` for all nodes reachable from a marked node, by breadth-first search."""
    tail = 0
    for node in range(len(marked)):
        queue[tail] = node
        tail += marked[node]
    head = 0
    while head < tail < len(marked):
        node = queue[head]
        head += 1
        for neighbor in indices[indptr[node] : indptr[node + 1]]:
            if not marked[neighbor]:
                marked[neighbor], queue[tail] = True, neighbor
                tail += 1


@kernel
def equals_transpose(indptr: np.ndarray, indices: np.ndarray, weight_bits: np.ndarray) -> bool:
    """Test symmetry by 64-bit hashes of the entries, which is much faster than transposing."""
    difference = np.uint64(0)
    for row in range(len(indptr) - 1):
        for edge in range(indptr[row], indptr[row + 1]):
            column, key = np.int64(indices[edge]), generate_bits(weight_bits[edge], 0)
            forward = generate_bits(key, int(row << 32 | column))
            backward = generate_bits(key, int(column << 32 | row))
            difference += forward - backward
    return difference == 0


@kernel
def compute_row_max_norms(matrix: np.ndarray, rows: np.ndarray, norms: np.ndarray) -> None:
    """Write the largest absolute value of `matrix[rows[i]]` to `norms[i]`."""
    for i, row in enumerate(rows):
        norm = 0.0
        for value in matrix[row]:
            norm = max(norm, abs(value))
        norms[i] = norm
