"""Kernels that fit and evaluate symmetric trees."""

from typing import NamedTuple

import numpy as np

from graphmill.kernels.jit import inline, kernel

TREE_DEPTH, BIN_COUNT = 6, 64
L2_PENALTY = 5.0


class SplitBuffers(NamedTuple):
    """Buffers of `choose_splits`. `histogram` is (leaf, feature, bin, gradient or Hessian)."""

    histogram: np.ndarray
    cumulative: np.ndarray
    gains: np.ndarray
    leaf_indices: np.ndarray
    moved_examples: np.ndarray

    @classmethod
    def allocate(cls, example_count: int, feature_count: int) -> SplitBuffers:
        return cls(
            histogram=np.empty((2 ** (TREE_DEPTH - 1), feature_count, BIN_COUNT, 2)),
            cumulative=np.empty((2, BIN_COUNT)),
            gains=np.empty(BIN_COUNT),
            leaf_indices=np.empty(example_count, np.uint8),
            moved_examples=np.empty(example_count + 1, np.int64),
        )


@inline
def _fill_histogram(
    bins: np.ndarray,
    derivatives: np.ndarray,
    examples: np.ndarray,
    feature_subset: np.ndarray,
    buffers: SplitBuffers,
) -> None:
    """Add the `derivatives` of `examples` to `buffers.histogram`."""
    for signed_index in examples:
        example = np.uint64(signed_index)
        sums, row = buffers.histogram[buffers.leaf_indices[example]], bins[example]
        gradient, hessian = derivatives[example, 0], derivatives[example, 1]
        for position in range(len(feature_subset)):
            bin_ = row[np.uint64(feature_subset[position])]
            sums[position, bin_, 0] += gradient
            sums[position, bin_, 1] += hessian


@inline
def _find_best_split(buffers: SplitBuffers, leaf_count: int) -> tuple[int, int]:
    """Return (index in the feature subset, last bin on the left) of the highest total gain."""
    gains, gradients, hessians = buffers.gains, buffers.cumulative[0], buffers.cumulative[1]
    best_gain, best = -1.0, (0, 0)
    for position in range(buffers.histogram.shape[1]):
        gains[:] = 0
        for leaf in range(leaf_count):
            sums = buffers.histogram[leaf, position]
            gradient = hessian = 0.0
            for bin_ in range(BIN_COUNT):
                gradient += sums[bin_, 0]
                hessian += sums[bin_, 1]
                gradients[bin_], hessians[bin_] = gradient, hessian
            for bin_ in range(len(gains)):
                left_gain = gradients[bin_] ** 2 / (hessians[bin_] + L2_PENALTY)
                right_hessian = hessian - hessians[bin_] + L2_PENALTY
                gains[bin_] += left_gain + (gradient - gradients[bin_]) ** 2 / right_hessian
        for bin_ in range(BIN_COUNT):
            if gains[bin_] > best_gain:
                best_gain, best = gains[bin_], (position, bin_)
    return best


@inline
def _move_smaller_side(
    values: np.ndarray, split_bin: int, sample: np.ndarray, leaf_count: int, buffers: SplitBuffers
) -> int:
    """Move the examples on the smaller side of `split_bin` to new leaves, and return their count.

    Their indices are written to `buffers.moved_examples`.
    """
    above_count = 0
    for example in sample:
        above_count += values[example] > split_bin
    moves_above, count = 2 * above_count < len(sample), 0
    for example in sample:
        buffers.moved_examples[count] = example
        count += (values[example] > split_bin) == moves_above
    for example in buffers.moved_examples[:count]:
        buffers.leaf_indices[example] += leaf_count
    return count


@kernel
def choose_splits(
    bins: np.ndarray,
    derivatives: np.ndarray,
    sample: np.ndarray,
    feature_subset: np.ndarray,
    buffers: SplitBuffers,
    features: np.ndarray,
    split_bins: np.ndarray,
) -> None:
    """Write each level's best split to `features` and `split_bins`, using the rows in `sample`.

    Only the smaller side of a split is summed. The other side's histogram is obtained by
    subtraction from the parent's.
    """
    histogram = buffers.histogram
    histogram[:] = 0
    buffers.leaf_indices[:] = 0
    _fill_histogram(bins, derivatives, sample, feature_subset, buffers)
    for level in range(TREE_DEPTH):
        leaf_count = 1 << level
        position, split_bins[level] = _find_best_split(buffers, leaf_count)
        features[level] = feature_subset[position]
        if level < TREE_DEPTH - 1:
            moved_count = _move_smaller_side(
                bins[:, features[level]], split_bins[level], sample, leaf_count, buffers
            )
            _fill_histogram(
                bins, derivatives, buffers.moved_examples[:moved_count], feature_subset, buffers
            )
            for leaf in range(leaf_count):
                parent, child = histogram[leaf].flat, histogram[leaf_count + leaf].flat
                for entry in range(len(parent)):
                    parent[entry] -= child[entry]


@kernel
def find_leaves(
    feature_values: np.ndarray,
    features: np.ndarray,
    thresholds: np.ndarray,
    leaf_indices: np.ndarray,
) -> None:
    """Write each example's leaf in one tree to `leaf_indices`."""
    leaf_indices[:] = 0
    for level in range(len(features)):
        values, threshold = feature_values[features[level]], thresholds[level]
        for example in range(len(leaf_indices)):
            leaf_indices[example] |= np.uint8(values[example] > threshold) << level


@kernel
def sum_by_leaf(derivatives: np.ndarray, leaf_indices: np.ndarray, sums: np.ndarray) -> None:
    """Add each example's gradient and Hessian to `sums`, of shape (2, leaf_count)."""
    for example in range(len(leaf_indices)):
        sums[0, leaf_indices[example]] += derivatives[example, 0]
        sums[1, leaf_indices[example]] += derivatives[example, 1]


@kernel
def add_tree_predictions(
    feature_values: np.ndarray,
    features: np.ndarray,
    thresholds: np.ndarray,
    leaf_values: np.ndarray,
    leaf_indices: np.ndarray,
    log_odds: np.ndarray,
) -> None:
    """Add every tree's leaf values to `log_odds`. `leaf_indices` is a work buffer."""
    for tree in range(len(leaf_values)):
        find_leaves(feature_values, features[tree], thresholds[tree], leaf_indices)
        for example in range(len(log_odds)):
            log_odds[example] += leaf_values[tree, leaf_indices[example]]
