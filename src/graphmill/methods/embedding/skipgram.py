"""Skip-gram's stochastic gradient steps.

As in word2vec, the context nodes are updated sequentially, so each sees the output vectors after
the previous update. A single update for a whole context costs up to two points of F1. For speed the
context nodes are processed in pairs, which share each pass over the targets.
"""

from typing import NamedTuple

import numpy as np

from graphmill.kernels.jit import inline, kernel
from graphmill.kernels.random import generate_bits, to_bounded_int
from graphmill.kernels.simd import (
    allocate_padded,
    exp,
    load8,
    load32,
    multiply_add,
    prefetch,
    reduce_sum,
    reduce_sums4,
    store,
    zeros8,
    zeros32,
)
from graphmill.methods.embedding.targets import MAX_HUFFMAN_DEPTH, NO_PARENT, SkipGramTargets
from graphmill.methods.embedding.walker import WALK_END

# Rows are padded to a multiple of this many columns. Both tables end in a zero padding row, which
# pads the context to a multiple of two and the targets to a multiple of four.
ROW_MULTIPLE = 32
TARGETS_PREFETCHED = 6


class SkipGramBuffers(NamedTuple):
    """Work arrays for the updates of one center node. Each thread needs its own."""

    context_rows: np.ndarray
    target_rows: np.ndarray
    labels: np.ndarray
    rates: np.ndarray
    errors: np.ndarray


def allocate_buffers(window: int, negative: int) -> SkipGramBuffers:
    max_targets = max(MAX_HUFFMAN_DEPTH, negative + 1) + 8
    return SkipGramBuffers(
        context_rows=np.zeros(2 * window + 2, np.int64),
        target_rows=np.zeros(max_targets, np.int64),
        labels=allocate_padded(1, max_targets),
        rates=allocate_padded(1, max_targets),
        errors=allocate_padded(2, max_targets),
    )


@inline
def _collect_targets(
    center: int, objective: SkipGramTargets, bits: np.uint64, buffers: SkipGramBuffers
) -> int:
    """Write the output rows and labels of `center` to `buffers`, and return their count."""
    rows, labels = buffers.target_rows, buffers.labels[0]
    if objective.negative:
        rows[0], labels[0] = center, 1
        count = 1
        for draw in range(objective.negative):
            rows[count] = objective.noise_table[
                to_bounded_int(generate_bits(bits, draw), len(objective.noise_table))
            ]
            labels[count] = 0
            if rows[count] != center:
                count += 1
        return count
    leaf_count = (len(objective.parents) + 1) // 2
    count, parent_code = 0, objective.parents[center]
    while parent_code != NO_PARENT:
        rows[count], labels[count] = parent_code >> 1, parent_code & 1
        parent_code = objective.parents[leaf_count + (parent_code >> 1)]
        count += 1
    return count


@inline
def _collect_context(walk: np.ndarray, position: int, radius: int, rows: np.ndarray) -> int:
    """Write the nodes within `radius` of `position` to `rows`, and return their count."""
    count = 0
    for context_position in range(max(position - radius, 0), min(position + radius + 1, len(walk))):
        if context_position != position:
            rows[count] = walk[context_position]
            count += 1
    return count


@inline
def _compute_logits(
    inputs: np.ndarray,
    outputs: np.ndarray,
    pair: tuple[int, int],
    target_count: int,
    buffers: SkipGramBuffers,
) -> None:
    """Write each target's dot product with both nodes of `pair` to `buffers.errors`."""
    rows = buffers.target_rows
    for j in range(0, target_count, 4):
        w, x, y, z = rows[j], rows[j + 1], rows[j + 2], rows[j + 3]
        aw = ax = ay = az = bw = bx = by = bz = zeros8()
        for column in range(0, inputs.shape[1], 8):
            a, b = load8(inputs, pair[0], column), load8(inputs, pair[1], column)
            target = load8(outputs, w, column)
            aw, bw = multiply_add(a, target, aw), multiply_add(b, target, bw)
            target = load8(outputs, x, column)
            ax, bx = multiply_add(a, target, ax), multiply_add(b, target, bx)
            target = load8(outputs, y, column)
            ay, by = multiply_add(a, target, ay), multiply_add(b, target, by)
            target = load8(outputs, z, column)
            az, bz = multiply_add(a, target, az), multiply_add(b, target, bz)
        store(buffers.errors, 0, j, reduce_sums4(aw, ax, ay, az))
        store(buffers.errors, 1, j, reduce_sums4(bw, bx, by, bz))


@inline
def _compute_errors(
    inputs: np.ndarray, pair: tuple[int, int], target_count: int, buffers: SkipGramBuffers
) -> None:
    """Replace the logits in `buffers.errors` with rate · (label − prediction).

    The first node's update adds error · first to a target, and so error · (first · second) to the
    target's logit for the second node.
    """
    products = zeros32()
    for column in range(0, inputs.shape[1], 32):
        first, second = load32(inputs, pair[0], column), load32(inputs, pair[1], column)
        products = multiply_add(first, second, products)
    overlap = reduce_sum(products)
    is_not_padding = np.float32(pair[1] != len(inputs) - 1)
    for j in range(0, target_count, 8):
        labels, rates = load8(buffers.labels, 0, j), load8(buffers.rates, 0, j)
        logits = load8(buffers.errors, 0, j)
        errors = (labels - 1 / (1 + exp(0 - logits))) * rates
        store(buffers.errors, 0, j, errors)
        logits = multiply_add(errors, overlap, load8(buffers.errors, 1, j))
        store(buffers.errors, 1, j, (labels - 1 / (1 + exp(0 - logits))) * (rates * is_not_padding))


@inline
def _update_vectors(
    inputs: np.ndarray,
    outputs: np.ndarray,
    pair: tuple[int, int],
    target_count: int,
    buffers: SkipGramBuffers,
) -> None:
    """Apply the gradient steps of both nodes of `pair` to `inputs` and `outputs`, in order."""
    for column in range(0, inputs.shape[1], 32):
        first, second = load32(inputs, pair[0], column), load32(inputs, pair[1], column)
        first_delta = second_delta = zeros32()
        for j in range(target_count):
            row = buffers.target_rows[j]
            first_error, second_error = buffers.errors[0, j], buffers.errors[1, j]
            target = load32(outputs, row, column)
            first_delta = multiply_add(target, first_error, first_delta)
            target = multiply_add(first, first_error, target)
            second_delta = multiply_add(target, second_error, second_delta)
            store(outputs, row, column, multiply_add(second, second_error, target))
        store(inputs, pair[0], column, first + first_delta)
        # Reloaded, since `pair` may hold the same node twice.
        store(inputs, pair[1], column, load32(inputs, pair[1], column) + second_delta)


@kernel
def train_on_walks(
    inputs: np.ndarray,
    outputs: np.ndarray,
    walks: np.ndarray,
    objective: SkipGramTargets,
    window: int,
    learning_rate: float,
    key: np.uint64,
    buffers: SkipGramBuffers,
) -> None:
    """Update `inputs` and `outputs` by gradient ascent, with each node of `walks` as the center."""
    padding_row = len(inputs) - 1
    for index, walk in enumerate(walks):
        length = len(walk)
        while walk[length - 1] == WALK_END:
            length -= 1
        if length == 1:
            continue
        for position in range(length):
            bits = generate_bits(key, index * len(walk) + position)
            target_count = _collect_targets(walk[position], objective, bits, buffers)
            prefetch_node = walk[min(position + window + 1, length - 1)]
            for column in range(0, inputs.shape[1], 16):
                prefetch(inputs, prefetch_node, column)
                for j in range(min(target_count, TARGETS_PREFETCHED)):
                    prefetch(outputs, buffers.target_rows[j], column)
            for j in range((target_count + 7) // 8 * 8):
                buffers.rates[0, j] = learning_rate if j < target_count else 0
                buffers.target_rows[j] = buffers.target_rows[j] if j < target_count else padding_row
            radius = 1 + int(to_bounded_int(bits, window))
            context_count = _collect_context(walk[:length], position, radius, buffers.context_rows)
            buffers.context_rows[context_count] = padding_row
            for i in range(0, context_count, 2):
                pair = buffers.context_rows[i], buffers.context_rows[i + 1]
                _compute_logits(inputs, outputs, pair, target_count, buffers)
                _compute_errors(inputs, pair, target_count, buffers)
                _update_vectors(inputs, outputs, pair, target_count, buffers)
