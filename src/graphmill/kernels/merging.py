"""Merging the per-shard copies of a parameter table after parallel training."""

import numpy as np

from graphmill.kernels.jit import kernel
from graphmill.kernels.simd import load16, multiply_add, reduce_sum, store, zeros16


@kernel
def merge_copies(
    merged: np.ndarray, copies: np.ndarray, min_factors: np.ndarray, start: int, stop: int
) -> None:
    """Add all shards' updates of rows start..stop to `merged`, and reset `copies` to the result.

    Orthogonal updates are summed, as in a sequential run. Parallel updates repeat one correction,
    and are averaged to avoid overshooting. Scaling the sum by Σ‖update‖² / ‖Σ update‖², capped at
    1, interpolates between the two. `min_factors[row]` bounds that factor from below, for rows that
    are updated too rarely to overshoot.
    """
    shard_count, _, width = copies.shape
    for row in range(start, stop):
        sum_of_squares, square_of_sum = zeros16(), zeros16()
        for column in range(0, width, 16):
            before, summed = load16(merged, row, column), zeros16()
            for shard in range(shard_count):
                update = load16(copies[shard], row, column) - before
                sum_of_squares = multiply_add(update, update, sum_of_squares)
                summed += update
            square_of_sum = multiply_add(summed, summed, square_of_sum)
            store(copies[0], row, column, summed)
        separate_norm, joint_norm = reduce_sum(sum_of_squares), reduce_sum(square_of_sum)
        factor = (
            max(separate_norm / joint_norm, min_factors[row])
            if joint_norm > separate_norm
            else np.float32(1)
        )
        for column in range(0, width, 16):
            before = load16(merged, row, column)
            after = multiply_add(load16(copies[0], row, column), factor, before)
            store(merged, row, column, after)
            for shard in range(shard_count):
                store(copies[shard], row, column, after)
