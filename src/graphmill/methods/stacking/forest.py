"""Extremely randomized regression trees (Geurts, Ernst and Wehenkel 2006).

A SIMD vector holds 16 columns of a row, so one pass over a node's rows evaluates a split in each.
Query rows are routed down a tree while it grows, so no tree is stored, and a branch without query
rows is never grown. A node's random numbers depend only on its path from the root.

Compared with scikit-learn's trees, this saves 40% of the time of `propagate stack` on tolokers.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from graphmill.kernels.jit import inline, kernel
from graphmill.kernels.random import generate_bits, to_bounded_int, to_unit_float
from graphmill.kernels.simd import (
    CACHE_LINE_FLOATS,
    allocate_padded,
    copysign,
    load16,
    maximum,
    multiply_add,
    store,
    zeros16,
)

TREE_COUNT = 60
MAX_FEATURES_FRACTION = 0.4
# A column with a smaller range in a tree node is treated as constant there.
MIN_FEATURE_RANGE = 1e-7
NO_COLUMN = -1
# The rows of `TreeBuffers.column_stats`.
RANGE, THRESHOLD, BALANCE = range(3)


class TrainingRows(NamedTuple):
    """The feature `rows`, and their targets in CSR form, since class indicators are mostly 0."""

    rows: np.ndarray
    indptr: np.ndarray
    output_indices: np.ndarray
    values: np.ndarray


class TreeBuffers(NamedTuple):
    """Work arrays. A tree node is a range of `train_order` and a range of `query_order`.

    `node_stack` holds those four bounds and the random key of each node that is yet to be grown.
    `totals` sums the node's targets. For each column, `BALANCE` is the number of rows left of the
    threshold minus the number right of it, and `signed_totals` is the same for the targets.
    """

    train_order: np.ndarray
    query_order: np.ndarray
    node_stack: np.ndarray
    columns: np.ndarray
    column_stats: np.ndarray
    totals: np.ndarray
    signed_totals: np.ndarray


def predict_extra_trees(
    X_train: np.ndarray,
    targets: np.ndarray,
    X_query: np.ndarray,
    seed: int,
    min_samples_leaf: int = 3,
    tree_count: int = TREE_COUNT,
) -> np.ndarray:
    """Fit trees to `X_train` and `targets`, and return their mean prediction for `X_query`."""
    (row_count, column_count), output_count = X_train.shape, targets.shape[1]
    padded = allocate_padded(row_count, column_count)
    entries = sparse.csr_array(targets, dtype=np.float32)
    padded[:, :column_count] = X_train
    # Unsigned indices avoid Numba's check for negative indices.
    indptr, output_indices = entries.indptr.astype(np.uint32), entries.indices.astype(np.uint32)
    train = TrainingRows(padded, indptr, output_indices, entries.data)
    buffers = TreeBuffers(
        train_order=np.empty(row_count, np.uint32),
        query_order=np.empty(len(X_query), np.uint32),
        node_stack=np.empty((row_count + 1, 5), np.int64),
        columns=np.empty(column_count, np.uint32),
        column_stats=allocate_padded(3, column_count),
        totals=np.empty(output_count),
        signed_totals=allocate_padded(output_count, column_count),
    )
    X_query = np.ascontiguousarray(X_query, np.float32)
    sums = np.zeros((len(X_query), output_count))
    for key in np.random.default_rng(seed).integers(2**63, size=tree_count, dtype=np.uint64):
        add_tree(train, X_query, key, min_samples_leaf, buffers, sums)
    return sums / tree_count


@kernel
def add_tree(
    train: TrainingRows,
    X_query: np.ndarray,
    key: np.uint64,
    min_samples_leaf: int,
    buffers: TreeBuffers,
    sums: np.ndarray,
) -> None:
    """Grow one tree, and add its prediction for each row of `X_query` to `sums`."""
    node_stack, totals = buffers.node_stack, buffers.totals
    _fill_range(buffers.train_order)
    _fill_range(buffers.query_order)
    stack_size = _push_node(node_stack, 0, (0, len(train.rows)), (0, len(X_query)), key)
    while stack_size:
        stack_size -= 1
        start, stop = node_stack[stack_size, 0], node_stack[stack_size, 1]
        query_start, query_stop = node_stack[stack_size, 2], node_stack[stack_size, 3]
        node_key = np.uint64(node_stack[stack_size, 4])
        sample_indices = buffers.train_order[start:stop]
        query_indices = buffers.query_order[query_start:query_stop]
        column = NO_COLUMN
        if (
            _sum_targets(train, sample_indices, totals)
            and len(sample_indices) >= 2 * min_samples_leaf
        ):
            _draw_thresholds(train.rows, sample_indices, generate_bits(node_key, 0), buffers)
            _sum_signed_targets(train, sample_indices, buffers)
            column = _find_best_column(
                len(sample_indices), min_samples_leaf, generate_bits(node_key, 1), buffers
            )
        if column == NO_COLUMN:
            for row in query_indices:
                for output in range(len(totals)):
                    sums[row, output] += totals[output] / len(sample_indices)
            continue
        threshold = buffers.column_stats[THRESHOLD, column]
        middle = start + _partition_rows(train.rows, sample_indices, column, threshold)
        query_middle = query_start + _partition_rows(X_query, query_indices, column, threshold)
        left_key, right_key = generate_bits(node_key, 2), generate_bits(node_key, 3)
        stack_size = _push_node(
            node_stack, stack_size, (start, middle), (query_start, query_middle), left_key
        )
        stack_size = _push_node(
            node_stack, stack_size, (middle, stop), (query_middle, query_stop), right_key
        )


@inline
def _fill_range(array: np.ndarray) -> None:
    for i in range(len(array)):
        array[i] = i


@inline
def _push_node(
    node_stack: np.ndarray,
    stack_size: int,
    train_range: tuple[int, int],
    query_range: tuple[int, int],
    key: np.uint64,
) -> int:
    """Push a tree node unless `query_range` is empty, and return the new stack size."""
    if query_range[0] == query_range[1]:
        return stack_size
    node_stack[stack_size, 0], node_stack[stack_size, 1] = train_range
    node_stack[stack_size, 2], node_stack[stack_size, 3] = query_range
    node_stack[stack_size, 4] = key
    return stack_size + 1


@inline
def _sum_targets(train: TrainingRows, sample_indices: np.ndarray, totals: np.ndarray) -> bool:
    """Fill `totals`, and return whether the targets vary."""
    for output in range(len(totals)):
        totals[output] = 0
    squares = 0.0
    for row in sample_indices:
        for entry in range(train.indptr[row], train.indptr[row + 1]):
            value = np.float64(train.values[entry])
            totals[train.output_indices[entry]] += value
            squares += value * value
    explained = 0.0
    for total in totals:
        explained += total * total / len(sample_indices)
    return explained < squares * (1 - 1e-12)


@inline
def _draw_thresholds(
    rows: np.ndarray, sample_indices: np.ndarray, key: np.uint64, buffers: TreeBuffers
) -> None:
    """Draw each column's threshold uniformly from its range in the node."""
    column_stats = buffers.column_stats
    for column in range(len(buffers.columns)):
        column_stats[THRESHOLD, column] = to_unit_float(generate_bits(key, column))
    for lane in range(0, rows.shape[1], CACHE_LINE_FLOATS):
        maxima = load16(rows, sample_indices[0], lane)
        negated_minima = maxima * -1
        for row in sample_indices:
            cells = load16(rows, row, lane)
            maxima, negated_minima = maximum(maxima, cells), maximum(negated_minima, cells * -1)
        offsets = load16(column_stats, THRESHOLD, lane) * (maxima + negated_minima)
        store(column_stats, RANGE, lane, maxima + negated_minima)
        # Adding 0 turns -0 into +0, so that `copysign` puts a value of 0 on the left.
        store(column_stats, THRESHOLD, lane, offsets - negated_minima + 0)


@inline
def _sum_signed_targets(
    train: TrainingRows, sample_indices: np.ndarray, buffers: TreeBuffers
) -> None:
    """Fill `signed_totals` and the `BALANCE` row for the current thresholds."""
    signed_totals = buffers.signed_totals
    for lane in range(0, train.rows.shape[1], CACHE_LINE_FLOATS):
        thresholds, balance = load16(buffers.column_stats, THRESHOLD, lane), zeros16()
        for output in range(len(signed_totals)):
            store(signed_totals, output, lane, zeros16())
        for row in sample_indices:
            signs = copysign(1, thresholds - load16(train.rows, row, lane))
            balance += signs
            for entry in range(train.indptr[row], train.indptr[row + 1]):
                output, value = train.output_indices[entry], train.values[entry]
                partial_sums = load16(signed_totals, output, lane)
                store(signed_totals, output, lane, multiply_add(signs, value, partial_sums))
        store(buffers.column_stats, BALANCE, lane, balance)


@inline
def _find_best_column(
    row_count: int, min_samples_leaf: int, key: np.uint64, buffers: TreeBuffers
) -> int:
    """Return the column of a random subset whose split lowers the squared error most.

    The subset is extended until it has a non-constant column. Without a valid split, return
    `NO_COLUMN`.
    """
    columns, column_stats, totals = buffers.columns, buffers.column_stats, buffers.totals
    _fill_range(columns)
    best, best_score, any_varies = NO_COLUMN, -1.0, False
    for draw_count in range(len(columns)):
        if any_varies and draw_count >= int(MAX_FEATURES_FRACTION * len(columns)):
            break
        index = draw_count + to_bounded_int(
            generate_bits(key, draw_count), len(columns) - draw_count
        )
        column, columns[index] = columns[index], columns[draw_count]
        if column_stats[RANGE, column] <= MIN_FEATURE_RANGE:
            continue
        any_varies = True
        left_count = (row_count + column_stats[BALANCE, column]) / 2
        if min(left_count, row_count - left_count) < min_samples_leaf:
            continue
        left_squares = right_squares = 0.0
        for output in range(len(totals)):
            left_total = (totals[output] + buffers.signed_totals[output, column]) / 2
            left_squares += left_total**2
            right_squares += (totals[output] - left_total) ** 2
        score = left_squares / left_count + right_squares / (row_count - left_count)
        if score > best_score:
            best, best_score = column, score
    return best


@inline
def _partition_rows(
    rows: np.ndarray, sample_indices: np.ndarray, column: int, threshold: float
) -> int:
    """Move the indices whose value is at most `threshold` to the front, and return their count."""
    left_count, cells = np.uint64(0), rows[:, column]
    for i in range(np.uint64(len(sample_indices))):
        row = sample_indices[i]
        sample_indices[i], sample_indices[left_count] = sample_indices[left_count], row
        left_count += np.uint64(cells[row] <= threshold)
    return int(np.int64(left_count))
