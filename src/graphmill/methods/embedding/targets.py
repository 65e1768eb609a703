"""Skip-gram's output targets: Huffman paths (hierarchical softmax) or negative samples."""

from typing import NamedTuple

import numpy as np

from graphmill.kernels.jit import kernel

# A Huffman tree on counts of at least 1 that sum to under 2^63 is no deeper than this.
MAX_HUFFMAN_DEPTH = 92
NO_PARENT = -1
NOISE_SLOTS_PER_NODE = 16


class SkipGramTargets(NamedTuple):
    """The output layer's targets. Either `parents` or `noise_table` is empty.

    `use_counts` is how often each output row is a target.
    """

    parents: np.ndarray
    noise_table: np.ndarray
    use_counts: np.ndarray
    negative: int


def build_huffman_targets(counts: np.ndarray) -> SkipGramTargets:
    """Return the targets of hierarchical softmax for the node frequencies `counts`.

    `parents` holds 2 · parent + branch for the n leaves, then for the n − 1 inner nodes.
    """
    order = np.argsort(counts, kind="stable")
    sizes = np.concatenate([np.maximum(counts, 1), np.zeros(len(counts) - 1, np.int64)])
    parents = np.full(len(sizes), NO_PARENT, np.int32)
    build_huffman_tree(order, sizes, parents)
    use_counts = np.append(sizes[len(counts) :], 0).astype(float)
    return SkipGramTargets(parents, np.empty(0, np.int32), use_counts, negative=0)


@kernel
def build_huffman_tree(order: np.ndarray, sizes: np.ndarray, parents: np.ndarray) -> None:
    """Fill `parents` and the inner nodes' `sizes`. `order` sorts the leaves by ascending size."""
    # Inner nodes are created in order of size, so two sorted queues replace a heap.
    leaf_count, next_leaf, next_inner = len(order), 0, len(order)
    for inner_node in range(leaf_count, len(sizes)):
        for branch in range(2):
            if next_leaf < leaf_count and (
                next_inner == inner_node or sizes[order[next_leaf]] <= sizes[next_inner]
            ):
                child = order[next_leaf]
                next_leaf += 1
            else:
                child = next_inner
                next_inner += 1
            parents[child] = 2 * (inner_node - leaf_count) + branch
            sizes[inner_node] += sizes[child]


def build_noise_targets(counts: np.ndarray, negative: int) -> SkipGramTargets:
    """Return the targets of negative sampling, with nodes sampled in proportion to counts^¾."""
    probabilities = counts**0.75 + 1e-9
    probabilities /= probabilities.sum()
    slot_count = NOISE_SLOTS_PER_NODE * len(counts)
    quantiles = (np.arange(slot_count) + 0.5) / slot_count
    noise_table = np.searchsorted(np.cumsum(probabilities), quantiles).astype(np.int32)
    use_counts = counts + negative * counts.sum() * probabilities
    return SkipGramTargets(np.empty(0, np.int32), noise_table, use_counts, negative)
