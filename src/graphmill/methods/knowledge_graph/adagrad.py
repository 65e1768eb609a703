"""Sparse batch gradients, and the Adagrad update with the N3 penalty."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from graphmill.kernels.jit import kernel
from graphmill.kernels.simd import (
    allocate_padded,
    load16,
    multiply_add,
    prefetch,
    sqrt,
    store,
    swap_pairs,
    zeros16,
)
from graphmill.kernels.table_rows import add_scaled_row


class SparseGradient(NamedTuple):
    """Term i adds `factors[i] * vectors[sources[i]]` to row `rows[i]`; row -1 means unused."""

    vectors: np.ndarray
    rows: np.ndarray
    sources: np.ndarray
    factors: np.ndarray
    penalties: np.ndarray  # the weight that each term adds to its row's N3 penalty

    @classmethod
    def allocate(cls, vector_count: int, term_count: int, dim: int) -> SparseGradient:
        return cls(
            vectors=allocate_padded(vector_count, dim),
            rows=np.zeros(term_count, np.int32),
            sources=np.zeros(term_count, np.int32),
            factors=np.zeros(term_count, np.float32),
            penalties=np.zeros(term_count, np.float32),
        )

    def partition_by_row(self, part_count: int) -> list[np.ndarray]:
        """Return `part_count` arrays of term indices, sorted by row and with disjoint rows."""
        used_terms = np.flatnonzero(self.rows >= 0)
        # Unique keys make the faster, unstable sort deterministic.
        order = np.sort(self.rows[used_terms].astype(np.int64) << 32 | used_terms) & 0xFFFFFFFF
        sorted_rows = self.rows[order]
        first_rows = sorted_rows[np.arange(1, part_count) * len(order) // part_count]
        return np.split(order, sorted_rows.searchsorted(first_rows))


class GradientWriter:
    """Writes one thread's part of a `SparseGradient`, from `first_vector` and `first_term` on."""

    def __init__(self, gradient: SparseGradient, first_vector: int, first_term: int) -> None:
        self._gradient = gradient
        self._next_vector, self._next_term = first_vector, first_term

    def add(
        self, vectors: np.ndarray, rows: np.ndarray, factors: ArrayLike = 1, penalty: float = 0
    ) -> None:
        """Add each of `vectors`, times `factors`, to its `rows`. Its first row gets `penalty`."""
        gradient, rows = self._gradient, rows.reshape(len(vectors), -1)
        sources = np.arange(self._next_vector, self._next_vector + len(vectors))
        span = slice(self._next_term, self._next_term + rows.size)
        gradient.vectors[self._next_vector : self._next_vector + len(vectors)] = vectors
        gradient.rows[span] = rows.ravel()
        gradient.sources[span].reshape(rows.shape)[:] = sources[:, None]
        gradient.factors[span].reshape(rows.shape)[:] = factors
        gradient.penalties[span] = 0
        gradient.penalties[span].reshape(rows.shape)[:, 0] = penalty
        self._next_vector += len(vectors)
        self._next_term += rows.size


@kernel
def apply_adagrad_step(
    table: np.ndarray,
    squared_gradients: np.ndarray,
    gradient: SparseGradient,
    order: np.ndarray,
    learning_rate: float,
    row_buffer: np.ndarray,
) -> None:
    """Sum the gradient terms of each row of `table`, and apply an Adagrad update in place.

    `order` lists the terms, grouped by row. The N3 penalty is Σ |z|³, where each pair of
    coordinates is one complex number z. `row_buffer` must be one row of zeros.
    """
    start = 0
    while start < len(order):
        row, penalty = gradient.rows[order[start]], np.float32(0)
        while start < len(order) and gradient.rows[order[start]] == row:
            term = order[start]
            penalty += gradient.penalties[term]
            factor, source = gradient.factors[term], gradient.sources[term]
            add_scaled_row(row_buffer, 0, factor, gradient.vectors, source)
            start += 1
        next_row = gradient.rows[order[min(start, len(order) - 1)]]
        for column in range(0, table.shape[1], 16):
            prefetch(table, next_row, column)
            prefetch(squared_gradients, next_row, column)
            values, row_gradient = load16(table, row, column), load16(row_buffer, 0, column)
            if penalty > 0:
                moduli = sqrt(values * values + swap_pairs(values * values))
                row_gradient = multiply_add(values * moduli, 3 * penalty, row_gradient)
            squares = multiply_add(
                row_gradient, row_gradient, load16(squared_gradients, row, column)
            )
            store(squared_gradients, row, column, squares)
            store(table, row, column, values - row_gradient * learning_rate / sqrt(squares + 1e-10))
            store(row_buffer, 0, column, zeros16())
