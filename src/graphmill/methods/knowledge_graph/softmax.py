"""TransE's softmax loss over negatives shared by a batch, with row-wise Adagrad.

With shared negatives, all distances of a batch come from one matrix product, and their gradients
from two more.
"""

from typing import NamedTuple

import numpy as np

from graphmill.kernels.jit import inline, kernel
from graphmill.kernels.simd import (
    Lanes,
    allocate_padded,
    exp,
    load16,
    maximum,
    multiply_add,
    prefetch,
    reduce_sum,
    round_up,
    sqrt,
    store,
    zeros16,
)

# The squared distance that excludes a column from a query's softmax.
MASKED_SQUARED_DISTANCE = 1e12
MIN_SQUARED_DISTANCE = 1e-4
# Columns of `BatchBuffers.query_stats` and rows of `BatchBuffers.negative_stats`.
SQUARED_NORM, WEIGHT_SUM, TRUE_DISTANCE, TRUE_WEIGHT = range(4)


class BatchBuffers(NamedTuple):
    """One shard's work arrays for a batch."""

    queries: np.ndarray
    query_gradients: np.ndarray
    negatives: np.ndarray
    negative_gradients: np.ndarray
    weights: np.ndarray
    query_stats: np.ndarray
    negative_stats: np.ndarray
    negative_indices: np.ndarray  # each entity's index among the negatives, or -1


class AdagradTable(NamedTuple):
    """Vectors, and Adagrad's sum of squared gradients for each row."""

    vectors: np.ndarray
    squared_gradients: np.ndarray


class KnownAnswers(NamedTuple):
    """The training answers of example i are `answers[spans[i, 0] : spans[i, 1]]`."""

    spans: np.ndarray
    answers: np.ndarray


def allocate_batch(
    batch_size: int, negative_count: int, dim: int, entity_count: int
) -> BatchBuffers:
    column_count = round_up(negative_count, 16)
    return BatchBuffers(
        queries=allocate_padded(batch_size, dim),
        query_gradients=allocate_padded(batch_size, dim),
        negatives=allocate_padded(column_count, dim),
        negative_gradients=allocate_padded(column_count, dim),
        weights=allocate_padded(batch_size, column_count),
        query_stats=np.zeros((batch_size, 4), np.float32),
        negative_stats=allocate_padded(2, column_count),
        negative_indices=np.full(entity_count, -1, np.int32),
    )


def differentiate_batch(
    entities: np.ndarray,
    relations: np.ndarray,
    examples: np.ndarray,
    negative_ids: np.ndarray,
    batch: BatchBuffers,
    known_answers: KnownAnswers,
    margin: float,
) -> float:
    """Return the summed loss, and leave partial gradients in `batch` for `apply_adagrad_steps`."""
    example_count = len(examples)
    queries, weights = batch.queries[:example_count], batch.weights[:example_count]
    gather_batch(entities, relations, examples, negative_ids, batch)
    np.matmul(queries, batch.negatives.T, out=weights)
    loss = compute_softmax_weights(examples, negative_ids, batch, known_answers, margin)
    np.matmul(weights, batch.negatives, out=batch.query_gradients[:example_count])
    np.matmul(weights.T, queries, out=batch.negative_gradients)
    return loss


@kernel
def gather_batch(
    entities: np.ndarray,
    relations: np.ndarray,
    examples: np.ndarray,
    negative_ids: np.ndarray,
    batch: BatchBuffers,
) -> None:
    """Copy each example's h + r and the negatives' vectors to `batch`, with their squared norms."""
    queries, negatives, query_stats, negative_stats = (
        batch.queries,
        batch.negatives,
        batch.query_stats,
        batch.negative_stats,
    )
    width = entities.shape[1]
    for i in range(len(examples)):
        prefetch_index = min(i + 2, len(examples) - 1)
        squares, residual_squares = zeros16(), zeros16()
        for column in range(0, width, 16):
            prefetch(entities, examples[prefetch_index, 0], column)
            prefetch(relations, examples[prefetch_index, 1], column)
            prefetch(entities, examples[prefetch_index, 2], column)
            query = load16(entities, examples[i, 0], column)
            query += load16(relations, examples[i, 1], column)
            residual = query - load16(entities, examples[i, 2], column)
            store(queries, i, column, query)
            squares, residual_squares = (
                multiply_add(query, query, squares),
                multiply_add(residual, residual, residual_squares),
            )
        query_stats[i, SQUARED_NORM] = reduce_sum(squares)
        query_stats[i, TRUE_DISTANCE] = np.sqrt(
            max(reduce_sum(residual_squares), MIN_SQUARED_DISTANCE)
        )
    for j in range(negative_stats.shape[1]):
        squares = zeros16()
        for column in range(0, width, 16):
            values = (
                load16(entities, negative_ids[j], column) if j < len(negative_ids) else zeros16()
            )
            store(negatives, j, column, values)
            squares = multiply_add(values, values, squares)
        negative_stats[SQUARED_NORM, j] = (
            reduce_sum(squares) if j < len(negative_ids) else MASKED_SQUARED_DISTANCE
        )
        negative_stats[WEIGHT_SUM, j] = 0


@kernel
def compute_softmax_weights(
    examples: np.ndarray,
    negative_ids: np.ndarray,
    batch: BatchBuffers,
    known_answers: KnownAnswers,
    margin: float,
) -> float:
    """Replace the dot products in `batch.weights` by probability / distance, and return the loss.

    That weight is the factor of (query − entity) in the gradients. A negative that is a known
    answer to the query is masked.
    """
    weights, query_stats, negative_stats, negative_indices = (
        batch.weights,
        batch.query_stats,
        batch.negative_stats,
        batch.negative_indices,
    )
    for j in range(len(negative_ids)):
        negative_indices[negative_ids[j]] = j
    loss = 0.0
    for i in range(len(examples)):
        query = examples[i, 3]
        for answer in known_answers.answers[
            known_answers.spans[query, 0] : known_answers.spans[query, 1]
        ]:
            if negative_indices[np.uint32(answer)] >= 0:
                weights[i, negative_indices[np.uint32(answer)]] = -MASKED_SQUARED_DISTANCE
        true_distance, odds = query_stats[i, TRUE_DISTANCE], zeros16()
        shift = true_distance + np.float32(margin)
        for j in range(0, weights.shape[1], 16):
            squares = load16(negative_stats, SQUARED_NORM, j) + query_stats[i, SQUARED_NORM]
            squares = multiply_add(load16(weights, i, j), -2.0, squares)
            distances = sqrt(maximum(squares, MIN_SQUARED_DISTANCE))
            negative_odds = exp(shift - distances)
            odds += negative_odds
            store(weights, i, j, negative_odds / distances)
        false_odds = reduce_sum(odds)
        scale, weight_sum = 1 / (1 + false_odds), zeros16()
        for j in range(0, weights.shape[1], 16):
            scaled = load16(weights, i, j) * scale
            # Adding and subtracting a small number flushes denormals to zero.
            scaled = (scaled + 1e-12) - 1e-12
            store(weights, i, j, scaled)
            store(negative_stats, WEIGHT_SUM, j, load16(negative_stats, WEIGHT_SUM, j) + scaled)
            weight_sum += scaled
        query_stats[i, WEIGHT_SUM] = reduce_sum(weight_sum)
        query_stats[i, TRUE_WEIGHT] = false_odds * scale / true_distance
        loss += np.log1p(false_odds)
    for j in range(len(negative_ids)):
        negative_indices[negative_ids[j]] = -1
    return loss


@inline
def _update_row(
    table: AdagradTable,
    row: int,
    gradients: np.ndarray,
    source: int,
    squares: Lanes,
    learning_rate: float,
    reg: float,
) -> None:
    """Apply `gradients[source]` to `row` of `table` by Adagrad, with weight decay `reg`."""
    vectors, squared_gradients = table
    width = vectors.shape[1]
    squared_gradients[row] += reduce_sum(squares) / width
    step = -learning_rate / np.sqrt(squared_gradients[row] + 1e-10)
    decay = 1 + step * reg
    for column in range(0, width, 16):
        decayed = load16(vectors, row, column) * decay
        store(vectors, row, column, multiply_add(load16(gradients, source, column), step, decayed))


@kernel
def apply_adagrad_steps(
    entities: AdagradTable,
    relations: AdagradTable,
    examples: np.ndarray,
    negative_ids: np.ndarray,
    batch: BatchBuffers,
    learning_rate: float,
    relation_rate: float,
    reg: float,
) -> None:
    """Complete and apply the gradients. `batch.queries` is overwritten with the tail gradients."""
    queries, query_gradients, negatives, negative_gradients, _, query_stats, negative_stats, _ = (
        batch
    )
    width = queries.shape[1]
    for i in range(len(examples)):
        head, relation, tail = examples[i, 0], examples[i, 1], examples[i, 2]
        query_squares, tail_squares = zeros16(), zeros16()
        for column in range(0, width, 16):
            query = load16(queries, i, column)
            tail_gradient = (load16(entities.vectors, tail, column) - query) * query_stats[
                i, TRUE_WEIGHT
            ]
            query_gradient = (
                load16(query_gradients, i, column)
                - query * query_stats[i, WEIGHT_SUM]
                - tail_gradient
            )
            store(queries, i, column, tail_gradient)
            store(query_gradients, i, column, query_gradient)
            query_squares = multiply_add(query_gradient, query_gradient, query_squares)
            tail_squares = multiply_add(tail_gradient, tail_gradient, tail_squares)
        _update_row(entities, head, query_gradients, i, query_squares, learning_rate, reg)
        _update_row(
            relations,
            relation,
            query_gradients,
            i,
            query_squares,
            learning_rate * relation_rate,
            reg,
        )
        _update_row(entities, tail, queries, i, tail_squares, learning_rate, reg)
    for j in range(len(negative_ids)):
        squares = zeros16()
        for column in range(0, width, 16):
            gradient = load16(negative_gradients, j, column)
            gradient -= load16(negatives, j, column) * negative_stats[WEIGHT_SUM, j]
            store(negative_gradients, j, column, gradient)
            squares = multiply_add(gradient, gradient, squares)
        _update_row(entities, negative_ids[j], negative_gradients, j, squares, learning_rate, 0.0)
