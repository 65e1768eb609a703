"""Numba kernels of the sparse matrix products."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from graphmill.kernels.jit import inline, kernel

# A row this many times as long as the other is binary-searched instead of scanned.
SEARCH_RATIO = 16


class CsrArrays(NamedTuple):
    """A CSR matrix. Unsigned indices let Numba omit the check for negative indices."""

    indptr: np.ndarray
    indices: np.ndarray
    data: np.ndarray

    @classmethod
    def from_matrix(cls, matrix: sparse.csr_array) -> CsrArrays:
        return cls(
            matrix.indptr.astype(np.int32, copy=False).view(np.uint32),
            matrix.indices.astype(np.int32, copy=False).view(np.uint32),
            matrix.data.astype(np.float32, copy=False),
        )

    @classmethod
    def create_empty(cls, row_count: int) -> CsrArrays:
        return cls(
            np.zeros(row_count + 1, np.uint32), np.empty(0, np.uint32), np.empty(0, np.float32)
        )


class SparseAccumulator(NamedTuple):
    """One row of a product: dense in `sums`, then as a list of `columns` and `values`.

    `bits` are the values read as integers, which for positive floats keeps their order.
    """

    sums: np.ndarray
    columns: np.ndarray
    values: np.ndarray
    bits: np.ndarray

    @classmethod
    def from_width(cls, width: int) -> SparseAccumulator:
        sums, values = np.zeros(width, np.float32), np.empty(width, np.float32)
        return cls(sums, np.empty(width + 1, np.uint32), values, values.view(np.int32))


@inline
def _get_row_length(matrix: CsrArrays, row: int) -> int:
    return int(np.int64(matrix.indptr[row + 1]) - np.int64(matrix.indptr[row]))


@inline
def _multiply_rows_by_search(short: CsrArrays, row: int, long: CsrArrays, other_row: int) -> float:
    """Return short[row] · long[other_row], by binary search in the longer row."""
    total, low, stop = 0.0, np.int64(long.indptr[other_row]), np.int64(long.indptr[other_row + 1])
    for entry in range(short.indptr[row], short.indptr[row + 1]):
        high = stop
        while low < high:
            middle = (low + high) >> 1
            if long.indices[middle] < short.indices[entry]:
                low = middle + 1
            else:
                high = middle
        if low < stop and long.indices[low] == short.indices[entry]:
            total += np.float64(short.data[entry]) * long.data[low]
    return total


@kernel
def multiply_pairs(
    left: CsrArrays, right: CsrArrays, pairs: np.ndarray, dense: np.ndarray, products: np.ndarray
) -> None:
    """Write left[i] · right[j] to `products` for each (i, j) of `pairs`.

    Consecutive pairs with the same j share a scattered copy of right[j] in the buffer `dense`,
    which is zero on entry and on exit.
    """
    start = 0
    while start < len(pairs):
        right_row, stop, entry_count = pairs[start, 1], start, 0
        while stop < len(pairs) and pairs[stop, 1] == right_row:
            entry_count += _get_row_length(left, pairs[stop, 0])
            stop += 1
        if _get_row_length(right, right_row) > SEARCH_RATIO * entry_count:
            for pair in range(start, stop):
                products[pair] = _multiply_rows_by_search(left, pairs[pair, 0], right, right_row)
        else:
            for entry in range(right.indptr[right_row], right.indptr[right_row + 1]):
                dense[right.indices[entry]] = right.data[entry]
            for pair in range(start, stop):
                row, total = pairs[pair, 0], 0.0
                if _get_row_length(left, row) > SEARCH_RATIO * _get_row_length(right, right_row):
                    total = _multiply_rows_by_search(right, right_row, left, row)
                else:
                    for entry in range(left.indptr[row], left.indptr[row + 1]):
                        total += np.float64(left.data[entry]) * dense[left.indices[entry]]
                products[pair] = total
            for entry in range(right.indptr[right_row], right.indptr[right_row + 1]):
                dense[right.indices[entry]] = 0
        start = stop


@inline
def _find_top_k_threshold(bits: np.ndarray, count: int, top_k: int) -> tuple[int, int]:
    """Return a threshold that at most `top_k` values exceed, and the number of ties to keep.

    Bisection counts without a branch, which is far faster than a heap or a partition.
    """
    if count <= top_k:
        return 0, 0
    min_bits = max_bits = bits[0]
    for position in range(count):
        min_bits, max_bits = min(min_bits, bits[position]), max(max_bits, bits[position])
    low, high, count_above_high = min_bits - 1, max_bits + 0, 0
    while high - low > 1 and count_above_high < top_k:
        middle, count_above = np.int32((low + high) >> 1), np.int32(0)
        for position in range(count):
            count_above = np.int32(count_above + (bits[position] > middle))
        if count_above > top_k:
            low = middle
        else:
            high, count_above_high = middle, int(count_above)
    return high, top_k - count_above_high


@inline
def _store_top_k(accumulator: SparseAccumulator, count: int, result: CsrArrays, row: int) -> None:
    """Fill `row` of `result` with the largest values of `accumulator`. Earlier entries win ties."""
    threshold, tie_count = _find_top_k_threshold(
        accumulator.bits, count, _get_row_length(result, row)
    )
    index, stop = np.uint64(result.indptr[row]), np.uint64(result.indptr[row + 1])
    for position in range(count):
        # Each entry is written, and overwritten unless it is kept.
        result.indices[index] = accumulator.columns[position]
        result.data[index] = accumulator.values[position]
        is_tie = accumulator.bits[position] == threshold
        index += np.uint64((accumulator.bits[position] > threshold) | (is_tie & (tie_count > 0)))
        tie_count -= is_tie
        if index == stop:
            return
    result.data[index] = 0


@kernel
def multiply_and_prune(
    factors: tuple[CsrArrays, CsrArrays],
    excluded: CsrArrays,
    row_range: tuple[int, int],
    accumulator: SparseAccumulator,
    result: CsrArrays,
) -> None:
    """Write the largest entries of the product of `factors` to the `row_range` of `result`.

    This is Gustavson's algorithm for non-negative matrices. `result.indptr` sets the number of
    entries per row, entries of `excluded` are dropped, and `accumulator.sums` is zero between rows.
    """
    left, right = factors
    sums = accumulator.sums
    for row in range(row_range[0], row_range[1]):
        if _get_row_length(result, row) == 0:
            continue
        count = np.uint64(0)
        for entry in range(left.indptr[row], left.indptr[row + 1]):
            middle, factor = left.indices[entry], left.data[entry]
            for right_entry in range(right.indptr[middle], right.indptr[middle + 1]):
                column = right.indices[right_entry]
                before = sums[column]
                after = sums[column] = before + factor * right.data[right_entry]
                accumulator.columns[count] = column
                count += np.uint64((before == 0) & (after > 0))
        for entry in range(excluded.indptr[row], excluded.indptr[row + 1]):
            sums[excluded.indices[entry]] = 0
        for position in range(count):
            accumulator.values[position] = sums[accumulator.columns[position]]
            sums[accumulator.columns[position]] = 0
        _store_top_k(accumulator, int(np.int64(count)), result, row)
