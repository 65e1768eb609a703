"""Proposals that are likely to reduce a hierarchy's description length. graph-tool scores them."""

from collections.abc import Iterable

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import reverse_cuthill_mckee
from scipy.special import gammaln

from graphmill.data.graph import Graph
from graphmill.methods.block_model import kernels
from graphmill.methods.block_model.levels import (
    Levels,
    compact_levels,
    count_blocks,
    subdivide_blocks,
)

WEIGHT_CLASS_COUNT = 3
BRANCHING_FACTOR = 3


class Proposer:
    """Proposes sweeps, splits and merges. `weights` are binned, and self-loops are ignored."""

    def __init__(
        self,
        graph: Graph,
        sides: np.ndarray,
        weights: np.ndarray | None,
        degree_corrected: bool,
        rng: np.random.Generator,
    ) -> None:
        self.rng = rng
        self.sides = sides
        self.half_edges = _build_half_edges(graph, sides, weights, degree_corrected)
        self.type_count = int(self.half_edges.types.max(initial=self.half_edges.directed)) + 1
        self.degree_classes = np.empty(len(sides), np.int64)
        class_sizes = np.diff(self.half_edges.class_starts)
        self.degree_classes[self.half_edges.order] = np.repeat(
            np.arange(len(class_sizes)), class_sizes
        )

    def run_sweeps(self, levels: Levels, betas: Iterable[float]) -> Levels:
        """Return the hierarchy after a Gibbs sweep of its nodes at each inverse temperature."""
        state = self._build_state(levels)
        row_count, block_count = state.counts.shape
        buffers = kernels.SweepBuffers(
            edge_counts=np.zeros(row_count, np.int32),
            rows=np.zeros(row_count, np.int32),
            class_sizes=np.zeros(block_count, np.int32),
            node_terms=np.zeros(block_count, np.float32),
            scores=np.zeros(block_count, np.float32),
            candidates=np.zeros(block_count, np.int32),
            cumulative=np.zeros(block_count),
        )
        for beta in betas:
            key = self.rng.integers(2**63, dtype=np.uint64)
            kernels.run_gibbs_sweep(self.half_edges, state, buffers, float(beta), key)
        return [state.membership.astype(np.int64), *levels[1:]]

    def split_blocks(self, levels: Levels, split_count: int, at_random: bool = False) -> Levels:
        """Bisect `split_count` blocks: those of highest total degree, or any if `at_random`."""
        degrees = np.bincount(levels[0], np.diff(self.half_edges.indptr))
        if at_random:
            degrees = self.rng.permutation(degrees)
        is_split = np.zeros(len(degrees), bool)
        is_split[np.argsort(-degrees, kind="stable")[:split_count]] = True
        halves = self.rng.integers(2, size=len(levels[0]))
        return subdivide_blocks(levels, halves * is_split[levels[0]])

    def separate_hubs(self, levels: Levels, hub_count: int) -> Levels:
        """Give each of the `hub_count` nodes of highest degree a block, under its old parent."""
        hubs = np.argsort(-np.diff(self.half_edges.indptr), kind="stable")[:hub_count]
        blocks = levels[0].copy()
        blocks[hubs] = count_blocks(levels) + np.arange(len(hubs))
        parents = [np.append(level, level[levels[0][hubs]]) for level in levels[1:2]]
        return compact_levels([blocks, *parents, *levels[2:]])

    def rank_merges(self, levels: Levels) -> np.ndarray:
        """Return (pairs, 2): disjoint pairs of blocks, by decreasing gain from merging them."""
        gains = self._compute_merge_gains(levels)
        partners = gains.argmax(axis=1)
        best_gains = gains.max(axis=1)
        is_paired = np.zeros(len(gains), bool)
        pairs = []
        for block in np.argsort(-best_gains, kind="stable"):
            pair = [block, partners[block]]
            if np.isfinite(best_gains[block]) and not is_paired[pair].any():
                is_paired[pair] = True
                pairs.append(pair)
        return np.array(pairs, np.int64).reshape(-1, 2)

    def _compute_merge_gains(self, levels: Levels) -> np.ndarray:
        """Return (blocks, blocks): the approximate change in log-likelihood of each merge."""
        state = self._build_state(levels)
        block_count = len(state.sizes)
        half_edge_counts = state.counts.reshape(self.type_count, block_count, block_count)
        if not self.half_edges.directed:
            half_edge_counts[:, np.arange(block_count), np.arange(block_count)] *= 2
        gains = self._compute_pooling_gains(state.counts)
        if self.half_edges.degree_corrected:
            ones = np.ones(len(self.degree_classes), np.int32)
            gains += self._compute_pooling_gains(
                sparse.csr_array((ones, (self.degree_classes, levels[0])))
            )
            gains -= self._compute_pooling_gains(state.degrees.T)
        else:
            degrees, sizes = state.degrees.sum(axis=1), state.sizes
            separate = degrees * np.log(sizes)
            pooled = np.add.outer(degrees, degrees) * np.log(np.add.outer(sizes, sizes))
            gains += (
                self._compute_pooling_gains(sizes[None]) - pooled + np.add.outer(separate, separate)
            )
        gains[np.not_equal.outer(state.sides, state.sides)] = -np.inf
        np.fill_diagonal(gains, -np.inf)
        return gains

    def _compute_pooling_gains(self, counts: np.ndarray | sparse.csr_array) -> np.ndarray:
        """Return, for each two columns of `counts`, the sum of ln C(a + b, a) over the rows."""
        matrix = sparse.csr_array(counts, dtype=np.int64)
        gains = np.zeros((matrix.shape[1], matrix.shape[1]))
        indptr, indices = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64)
        kernels.add_pooling_gains(
            indptr, indices, matrix.data, self.half_edges.log_factorials, gains
        )
        return gains + gains.T

    def _build_state(self, levels: Levels) -> kernels.PartitionState:
        membership, block_count = levels[0].astype(np.int32), count_blocks(levels)
        counts = np.zeros((self.type_count * block_count, block_count), np.int32)
        kernels.count_edges(self.half_edges, membership, counts)
        node_degrees = self.half_edges.class_degrees[self.degree_classes]
        degrees = np.column_stack([np.bincount(membership, column) for column in node_degrees.T])
        sides = np.zeros(block_count, np.int64)
        sides[membership] = self.sides
        log_prior = self._compute_log_prior(
            counts.reshape(-1, block_count, block_count), levels[1:]
        )
        log_prior = log_prior.reshape(counts.shape)
        log_rates = np.log1p(counts, dtype=np.float32) + log_prior
        sizes = np.bincount(membership)
        return kernels.PartitionState(
            membership, sizes, degrees.astype(np.int64), sides, counts, log_prior, log_rates
        )

    def _compute_log_prior(self, counts: np.ndarray, upper_levels: Levels) -> np.ndarray:
        """Return the upper levels' log-probability of one more edge, in the shape of `counts`.

        Each level distributes the edges between two parents uniformly over their pairs of children.
        """
        log_prior = np.zeros(counts.shape, np.float32)
        ancestors = np.arange(counts.shape[1])
        for parents in upper_levels:
            ancestors = parents[ancestors]
            child_counts = np.bincount(parents)
            pair_counts = np.outer(child_counts, child_counts).astype(float)
            within = np.diagonal(counts, axis1=1, axis2=2)
            order = np.argsort(parents, kind="stable")
            offsets = np.cumsum(child_counts) - child_counts
            counts = np.add.reduceat(counts[:, order], offsets, axis=1)
            counts = np.add.reduceat(counts[:, :, order], offsets, axis=2)
            if not self.half_edges.directed:
                diagonal = np.arange(len(child_counts))
                counts[:, diagonal, diagonal] += np.add.reduceat(within[:, order], offsets, axis=1)
                counts[:, diagonal, diagonal] //= 2
                pair_counts[diagonal, diagonal] = child_counts * (child_counts + 1) / 2
            log_probabilities = np.log((counts + 1) / (counts + pair_counts)).astype(np.float32)
            log_prior += log_probabilities[:, ancestors][:, :, ancestors]
        return log_prior


def merge_blocks(levels: Levels, pairs: np.ndarray) -> Levels:
    """Merge each of `pairs` into one block, under the parent of the larger."""
    sizes = np.bincount(levels[0])
    new_block = np.arange(len(sizes))
    for first, second in pairs:
        new_block[[first, second]] = first if sizes[first] >= sizes[second] else second
    return compact_levels([new_block[levels[0]], *levels[1:]])


def build_block_adjacency(graph: Graph, blocks: np.ndarray) -> sparse.csr_array:
    """Return the symmetric boolean adjacency matrix of `blocks`."""
    block_count = int(blocks.max()) + 1
    endpoints = blocks[graph.sources], blocks[graph.targets]
    adjacency = sparse.csr_array(
        (np.ones(len(graph.sources), bool), endpoints), shape=(block_count, block_count)
    )
    return adjacency + adjacency.T


def build_balanced_levels(adjacency: sparse.csr_array) -> Levels:
    """Return upper levels: a balanced tree over the blocks, in reverse Cuthill-McKee order."""
    positions = np.argsort(reverse_cuthill_mckee(adjacency, symmetric_mode=True))
    levels = [positions // BRANCHING_FACTOR]
    while levels[-1].max() > 0:
        levels.append(np.arange(levels[-1].max() + 1) // BRANCHING_FACTOR)
    return levels


def _build_half_edges(
    graph: Graph, sides: np.ndarray, weights: np.ndarray | None, degree_corrected: bool
) -> kernels.HalfEdges:
    node_count, directed = len(graph.names), int(graph.directed)
    is_not_loop = graph.sources != graph.targets
    sources, targets = graph.sources[is_not_loop], graph.targets[is_not_loop]
    types = (
        np.zeros(len(sources), np.int8) if weights is None else _bin_weights(weights[is_not_loop])
    )
    types = types << directed
    owners = np.append(sources, targets)
    by_owner = np.argsort(owners, kind="stable")
    out_degrees, in_degrees = (
        np.bincount(sources, minlength=node_count),
        np.bincount(targets, minlength=node_count),
    )
    degrees = [out_degrees, in_degrees] if directed else [out_degrees + in_degrees]
    order = np.lexsort([*degrees, sides])
    class_keys = np.column_stack([*degrees, sides])[order]
    class_starts = np.flatnonzero(np.diff(class_keys, axis=0, prepend=-1).any(axis=1))
    return kernels.HalfEdges(
        indptr=np.append(0, np.cumsum(out_degrees + in_degrees)),
        neighbors=np.append(targets, sources)[by_owner].astype(np.int32),
        types=np.append(types, types ^ directed)[by_owner].astype(np.int8),
        order=order,
        class_starts=np.append(class_starts, node_count),
        class_degrees=np.ascontiguousarray(class_keys[class_starts, :-1]),
        class_sides=np.ascontiguousarray(class_keys[class_starts, -1]),
        log_factorials=gammaln(np.arange(1, max(len(owners), node_count) + 3)),
        directed=directed,
        degree_corrected=degree_corrected,
    )


def _bin_weights(weights: np.ndarray) -> np.ndarray:
    """Return each weight's quantile bin, of up to `WEIGHT_CLASS_COUNT`. Ties are in one bin."""
    _, value_indices, value_counts = np.unique(weights, return_inverse=True, return_counts=True)
    midranks = np.cumsum(value_counts) - value_counts / 2
    classes = (WEIGHT_CLASS_COUNT * midranks / max(len(weights), 1)).astype(int)
    return np.unique(classes, return_inverse=True)[1][value_indices].astype(np.int8)
