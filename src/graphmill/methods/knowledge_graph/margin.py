"""TransE's original training: SGD on a margin ranking loss, with unit-norm entity vectors."""

from typing import NamedTuple

import numpy as np

from graphmill.kernels.jit import inline, kernel
from graphmill.kernels.random import generate_bits, to_bounded_int
from graphmill.kernels.simd import (
    Lanes,
    absolute,
    copysign,
    load8,
    multiply_add,
    prefetch,
    reduce_sum,
    store,
    zeros8,
)

PREFETCH_DISTANCE = 6
# The endpoint that a corrupted triple replaces.
TAIL, HEAD, EITHER = range(3)


class MarginSettings(NamedTuple):
    step_sizes: np.ndarray  # one row: the learning rate in `dim` columns, and 0 in the padding
    dim: int
    norm: int
    margin: float
    relation_rate: float


@inline
def _compute_residual(
    entities: np.ndarray, relations: np.ndarray, head: int, relation: int, tail: int, column: int
) -> Lanes:
    """Return eight coordinates of h + r − t, starting at `column`."""
    translated = load8(entities, head, column) + load8(relations, relation, column)
    return translated - load8(entities, tail, column)


@inline
def _add_to_row(table: np.ndarray, row: int, column: int, update: Lanes) -> None:
    store(table, row, column, load8(table, row, column) + update)


@inline
def _normalize_row(table: np.ndarray, row: int, width: int) -> None:
    squares = zeros8()
    for column in range(0, width, 8):
        values = load8(table, row, column)
        squares = multiply_add(values, values, squares)
    factor = np.float32(1) / np.sqrt(reduce_sum(squares) + np.float32(1e-20))
    for column in range(0, width, 8):
        store(table, row, column, load8(table, row, column) * factor)


@kernel
def run_margin_sgd(
    entities: np.ndarray,
    relations: np.ndarray,
    examples: np.ndarray,
    candidates: np.ndarray,
    key: np.uint64,
    side: int,
    settings: MarginSettings,
) -> float:
    """Take one SGD step per triple against one corrupted triple, and return the summed loss.

    `examples` is (n, 4). Its last column is overwritten with the corrupting entity, which is drawn
    from `candidates`.
    """
    step_sizes, width, norm, margin, relation_rate = settings
    example_count = len(examples)
    for i in range(example_count):
        bits = generate_bits(key, i)
        negative = candidates[np.uint64(to_bounded_int(bits, len(candidates)))]
        replaces_head = np.int64(bits & np.uint64(1)) if side == EITHER else side
        examples[i, 3] = negative << 1 | replaces_head
    loss = 0.0
    for i in range(example_count):
        prefetch_index = np.uint64(min(i + PREFETCH_DISTANCE, example_count - 1))
        for column in range(0, width, 16):
            prefetch(entities, examples[prefetch_index, 0], column)
            prefetch(relations, examples[prefetch_index, 1], column)
            prefetch(entities, examples[prefetch_index, 2], column)
            prefetch(entities, examples[prefetch_index, 3] >> 1, column)
        head, relation, tail = examples[i, 0], examples[i, 1], examples[i, 2]
        negative, replaces_head = examples[i, 3] >> 1, examples[i, 3] & 1
        # Branchless, because a branch here is mispredicted half of the time.
        false_head = head + (negative - head) * replaces_head
        false_tail = negative + (tail - negative) * replaces_head

        true_sum, false_sum = zeros8(), zeros8()
        for column in range(0, width, 8):
            true_residual = _compute_residual(entities, relations, head, relation, tail, column)
            false_residual = _compute_residual(
                entities, relations, false_head, relation, false_tail, column
            )
            if norm == 1:
                true_sum += absolute(true_residual)
                false_sum += absolute(false_residual)
            else:
                true_sum = multiply_add(true_residual, true_residual, true_sum)
                false_sum = multiply_add(false_residual, false_residual, false_sum)
        true_distance, false_distance = reduce_sum(true_sum), reduce_sum(false_sum)
        if norm == 2:
            true_distance = np.sqrt(true_distance + np.float32(1e-12))
            false_distance = np.sqrt(false_distance + np.float32(1e-12))
        violation = np.float32(margin) + true_distance - false_distance
        if violation <= 0:
            continue

        loss += violation
        for column in range(0, width, 8):
            true_residual = _compute_residual(entities, relations, head, relation, tail, column)
            false_residual = _compute_residual(
                entities, relations, false_head, relation, false_tail, column
            )
            step = load8(step_sizes, 0, column)
            if norm == 1:
                true_step, false_step = (
                    copysign(step, true_residual),
                    copysign(step, false_residual),
                )
            else:
                true_step, false_step = (
                    step * true_residual / true_distance,
                    step * false_residual / false_distance,
                )
            _add_to_row(entities, head, column, 0 - true_step)
            _add_to_row(entities, tail, column, true_step)
            _add_to_row(entities, false_head, column, false_step)
            _add_to_row(entities, false_tail, column, 0 - false_step)
            _add_to_row(relations, relation, column, (false_step - true_step) * relation_rate)
        _normalize_row(entities, head, width)
        _normalize_row(entities, tail, width)
        _normalize_row(entities, negative, width)
    return loss
