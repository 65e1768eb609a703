"""A sampled softmax over the rows of a table, with negatives shared by a batch.

The negatives' scores are one matrix product. Most negatives have almost zero probability, so the
gradient uses a few per query, resampled by probability, which saves two more products. A query may
also keep its highest-scoring negatives so far, which are then scored exactly.
"""

from typing import NamedTuple

import numpy as np

from graphmill.kernels.jit import inline, kernel
from graphmill.kernels.simd import allocate_padded, exp, load16, maximum, reduce_sum, store, zeros16
from graphmill.kernels.table_rows import add_scaled_row, compute_row_dot
from graphmill.methods.knowledge_graph.negatives import NegativeSampler

# Negatives that contribute to a query's gradient. The resampling adds no bias.
RESAMPLED_PER_QUERY = 8
# A query's exact rows are its answer, one fixed negative, and then its hard negatives.
FIRST_HARD_NEGATIVE = 2
# The score that excludes a column from the softmax.
MASKED_SCORE = -1e30


class SharedNegatives(NamedTuple):
    """The rows of the table that a batch is scored against, as columns padded to 16."""

    rows: np.ndarray
    vectors: np.ndarray
    offsets: np.ndarray  # (1, columns): added to the scores
    column_indices: np.ndarray  # for each row of the table, its column or -1


class SoftmaxGradients(NamedTuple):
    """Gradients of the loss with respect to each query, and to its scores of `rows`.

    In `rows`, the exact rows precede the resampled ones, and -1 means unused.
    """

    query_gradients: np.ndarray
    rows: np.ndarray
    score_gradients: np.ndarray


class SampledSoftmax:
    """A softmax over `class_count` rows of `table`, starting at `first_row`."""

    def __init__(
        self,
        table: np.ndarray,
        first_row: int,
        class_count: int,
        answers: np.ndarray,
        negative_count: int,
    ) -> None:
        self._table, self._first_row = table, first_row
        self.sampler = NegativeSampler(answers, class_count, negative_count)
        offsets = allocate_padded(1, self.sampler.size)
        offsets[:] = MASKED_SCORE
        self._negatives = SharedNegatives(
            rows=np.zeros(offsets.shape[1], np.int32),
            vectors=allocate_padded(offsets.shape[1], table.shape[1]),
            offsets=offsets,
            column_indices=np.full(len(table), -1, np.int32),
        )

    def set_negatives(self, sample: np.ndarray) -> None:
        """Use `sample`, drawn by `sampler`, as the negatives of the next batch."""
        negatives, rows = self._negatives, self._first_row + sample
        negatives.column_indices[negatives.rows] = -1
        negatives.column_indices[rows] = np.arange(len(rows))
        negatives.rows[: len(rows)] = rows
        negatives.offsets[0, : len(rows)] = -self.sampler.log_probabilities[sample]
        # Only with a mode other than "raise" does NumPy write straight into `out`.
        np.take(self._table, rows, axis=0, out=negatives.vectors[: len(rows)], mode="clip")

    def differentiate(
        self, queries: np.ndarray, exact_rows: np.ndarray, uniforms: np.ndarray
    ) -> tuple[float, SoftmaxGradients]:
        """Return the summed loss of `queries`, and unbiased estimates of its gradients.

        `exact_rows` has the unique rows that are always in each query's softmax, padded with -1.
        Its hard negatives are replaced in place by higher-scoring ones. `uniforms` has one random
        number in [0, 1) per query.
        """
        shape = len(queries), exact_rows.shape[1] + RESAMPLED_PER_QUERY
        gradients = SoftmaxGradients(
            query_gradients=allocate_padded(*queries.shape),
            rows=np.full(shape, -1, np.int32),
            score_gradients=np.zeros(shape, np.float32),
        )
        scores = queries @ self._negatives.vectors.T
        buffer = allocate_padded(2, exact_rows.shape[1])
        loss = fill_softmax_gradients(
            scores, queries, self._table, exact_rows, self._negatives, uniforms, gradients, buffer
        )
        return loss, gradients


@kernel
def fill_softmax_gradients(
    scores: np.ndarray,
    queries: np.ndarray,
    table: np.ndarray,
    exact_rows: np.ndarray,
    negatives: SharedNegatives,
    uniforms: np.ndarray,
    gradients: SoftmaxGradients,
    buffer: np.ndarray,
) -> float:
    """Write the loss gradients to `gradients`, and return the summed loss. Overwrites `scores`."""
    loss, exact_count = 0.0, exact_rows.shape[1]
    exact_scores = buffer[1, :exact_count]
    for i in range(len(queries)):
        rows, score_gradients = gradients.rows[i], gradients.score_gradients[i]
        max_score = np.float32(MASKED_SCORE)
        for slot in range(exact_count):
            row = rows[slot] = exact_rows[i, slot]
            exact_scores[slot] = (
                compute_row_dot(queries, i, table, row) if row >= 0 else MASKED_SCORE
            )
            max_score = max(max_score, exact_scores[slot])
            if row >= 0 and negatives.column_indices[row] >= 0:
                scores[i, negatives.column_indices[row]] = MASKED_SCORE
        shift, sampled_odds = _accumulate_odds(scores, i, negatives.offsets, max_score, buffer)
        denominator = sampled_odds
        for slot in range(exact_count):
            score_gradients[slot] = np.exp(max(exact_scores[slot] - shift, np.float32(-20)))
            denominator += score_gradients[slot]
        loss += np.log(denominator) + shift - exact_scores[0]
        for slot in range(exact_count):
            score_gradients[slot] /= denominator
        score_gradients[0] -= 1

        # Smaller gradients have no effect, and would produce denormal numbers, which are very slow.
        if sampled_odds > 1e-7 * denominator:
            step = np.float64(sampled_odds) / (len(rows) - exact_count)
            _resample(scores[i], step, uniforms[i] * step, rows[exact_count:])
            _merge_draws(
                rows[exact_count:],
                score_gradients[exact_count:],
                negatives.rows,
                step / denominator,
            )
        for slot in range(len(rows)):
            if rows[slot] >= 0:
                add_scaled_row(
                    gradients.query_gradients, i, score_gradients[slot], table, rows[slot]
                )
                if slot >= exact_count > FIRST_HARD_NEGATIVE:
                    score = compute_row_dot(queries, i, table, rows[slot])
                    _update_hard_negatives(exact_rows[i], exact_scores, rows[slot], score)
    return loss


@inline
def _accumulate_odds(
    scores: np.ndarray, row: int, offsets: np.ndarray, min_shift: np.float32, buffer: np.ndarray
) -> tuple[np.float32, np.float32]:
    """Replace `scores[row]` by per-lane cumulative sums of exp(score + offset − shift).

    Return the shift and the sum over all 16 lanes.
    """
    max_score = zeros16() + min_shift
    for column in range(0, scores.shape[1], 16):
        max_score = maximum(max_score, load16(scores, row, column) + load16(offsets, 0, column))
    store(buffer, 0, 0, max_score)
    shift = buffer[0, 0]
    for lane in range(16):
        shift = max(shift, buffer[0, lane])
    summed = zeros16()
    for column in range(0, scores.shape[1], 16):
        summed += exp(load16(scores, row, column) + load16(offsets, 0, column) - shift)
        store(scores, row, column, summed)
    return shift, reduce_sum(summed)


@inline
def _resample(running_sums: np.ndarray, step: float, start: float, columns: np.ndarray) -> None:
    """Systematic sampling: find the columns where the odds pass start, start + step, and so on."""
    last = len(running_sums) - 16
    lane, point = 0, start
    for draw in range(len(columns)):
        while lane < 15 and point >= running_sums[last + lane]:
            point -= running_sums[last + lane]
            lane += 1
        low, remaining = 0, len(running_sums) // 16
        while remaining > 1:
            half = remaining // 2
            low += half * (running_sums[16 * (low + half - 1) + lane] <= point)
            remaining -= half
        # Rounding can carry the last point past the end.
        columns[draw] = 16 * low + lane if point < running_sums[last + lane] else -1
        point += step


@inline
def _merge_draws(
    draws: np.ndarray,
    score_gradients: np.ndarray,
    column_rows: np.ndarray,
    gradient_per_draw: float,
) -> None:
    """Convert the columns in `draws` to unique table rows in place, and sum their gradients."""
    slot, previous = -1, -1
    for draw in range(len(draws)):
        column, draws[draw] = draws[draw], -1
        if column < 0:
            continue
        if column != previous:
            slot, previous = slot + 1, column
            draws[slot] = column_rows[column]
        score_gradients[slot] += 1
    for merged in range(slot + 1):
        score_gradients[merged] *= gradient_per_draw


@inline
def _update_hard_negatives(
    exact_rows: np.ndarray, scores: np.ndarray, row: int, score: np.float32
) -> None:
    """Replace the lowest-scoring hard negative in `exact_rows` by `row` if `score` is higher."""
    lowest_slot = FIRST_HARD_NEGATIVE
    for slot in range(lowest_slot + 1, len(exact_rows)):
        if scores[slot] < scores[lowest_slot]:
            lowest_slot = slot
    if score > scores[lowest_slot]:
        exact_rows[lowest_slot], scores[lowest_slot] = row, score
