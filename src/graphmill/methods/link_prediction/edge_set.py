"""The graph representation of link prediction: distinct edges without loops, as sorted keys."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from graphmill.core.errors import InputError
from graphmill.core.messages import Option
from graphmill.data.graph import Graph
from graphmill.data.keys import decode_pairs, encode_pairs, encode_unordered_pairs, find_keys


@dataclass(eq=False)
class EdgeSet:
    """Distinct edges as ascending `keys`, each source · node_count + target.

    Parallel edges are merged, with the sum of their weights and the earliest of their times.
    `weights` are multiples of the median weight. A pair is valid if it joins two different nodes,
    of opposite `sides` in a bipartite graph, and a non-edge is a valid pair without an edge. Every
    `pairs` argument has shape (pairs, 2).

    Of a signed graph, `keys` has only the positive edges. The pairs with any other edge are
    `negative_keys`, and are never non-edges. A pair with edges of both signs is in both.
    """

    node_count: int
    directed: bool
    sides: np.ndarray | None
    keys: np.ndarray
    weights: np.ndarray
    times: np.ndarray | None
    negative_keys: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))

    @classmethod
    def from_graph(cls, graph: Graph) -> EdgeSet:
        directed, sides, positive = graph.directed, graph.sides, graph.keep_positive_edges()
        if sides is not None and len(np.unique(sides[positive.sources])) < 2:
            # The sides determine each edge's direction. The sources become side 0.
            if directed and sides[positive.sources].any():
                sides = 1 - sides
            directed = False
        elif graph.times is None and positive.is_symmetric():
            directed = False  # otherwise each held-out edge leaks through its reverse
        empty = cls(len(graph.names), directed, sides, np.empty(0), np.empty(0), None)
        return empty.replace_edges(graph, np.ones(len(graph.sources), bool))

    def replace_edges(self, graph: Graph, keep_mask: np.ndarray) -> EdgeSet:
        """Return an edge set on the same nodes, with the edges of `graph` in `keep_mask`."""
        keep_mask = keep_mask & (graph.sources != graph.targets)
        edge_keys = self.encode_pairs(np.column_stack([graph.sources, graph.targets]))
        negative_keys = np.empty(0, np.int64)
        if graph.signed:
            negative_keys = np.unique(edge_keys[keep_mask & (graph.weights <= 0)])
            keep_mask &= graph.weights > 0
        keys, key_index = np.unique(edge_keys[keep_mask], return_inverse=True)
        weights = np.bincount(key_index, graph.weights[keep_mask]).astype(float)
        if weights.any():
            weights /= np.median(weights[weights > 0])
        weights = np.minimum(weights, 1e30).astype(np.float32)
        times = None
        if graph.times is not None:
            times = np.full(len(keys), np.inf)
            np.minimum.at(times, key_index, graph.times[keep_mask])
        return replace(self, keys=keys, weights=weights, times=times, negative_keys=negative_keys)

    def encode_pairs(self, pairs: np.ndarray) -> np.ndarray:
        """Return the keys of `pairs`. If undirected, side 0 or the lower id is the source."""
        sources, targets = np.asarray(pairs, np.int64).T
        if self.directed:
            return encode_pairs(sources, targets, self.node_count)
        if self.sides is None:
            return encode_unordered_pairs(sources, targets, self.node_count)
        return np.where(
            self.sides[sources] == 1,
            encode_pairs(targets, sources, self.node_count),
            encode_pairs(sources, targets, self.node_count),
        )

    def decode_keys(self, keys: np.ndarray) -> np.ndarray:
        return np.column_stack(decode_pairs(keys, self.node_count))

    def select_edges(self, keep_mask: np.ndarray) -> EdgeSet:
        """Return the subset of the edges for which `keep_mask` is true."""
        times = None if self.times is None else self.times[keep_mask]
        return replace(
            self, keys=self.keys[keep_mask], weights=self.weights[keep_mask], times=times
        )

    def is_edge(self, pairs: np.ndarray) -> np.ndarray:
        return find_keys(self.keys, self.encode_pairs(pairs)) >= 0

    def is_negative_edge(self, pairs: np.ndarray) -> np.ndarray:
        if len(self.negative_keys) == 0:
            return np.zeros(len(pairs), bool)
        return find_keys(self.negative_keys, self.encode_pairs(pairs)) >= 0

    def is_valid_pair(self, pairs: np.ndarray) -> np.ndarray:
        if self.sides is None:
            return pairs[:, 0] != pairs[:, 1]
        return self.sides[pairs[:, 0]] != self.sides[pairs[:, 1]]

    def is_non_edge(self, pairs: np.ndarray) -> np.ndarray:
        """Return a mask of the `pairs` that are valid and have no edge of either sign."""
        return self.is_valid_pair(pairs) & ~self.is_edge(pairs) & ~self.is_negative_edge(pairs)

    def count_valid_pairs(self, eligible: np.ndarray | None = None) -> int:
        """Return the number of valid pairs among the nodes in the mask `eligible`, or all nodes."""
        if eligible is None:
            eligible = np.ones(self.node_count, bool)
        node_count = int(eligible.sum())
        unordered_count = node_count * (node_count - 1) // 2
        if self.sides is not None:
            second_side_count = int(np.count_nonzero(self.sides[eligible]))
            unordered_count = second_side_count * (node_count - second_side_count)
        return 2 * unordered_count if self.directed else unordered_count

    def count_non_edges(self, eligible: np.ndarray | None = None) -> int:
        """Return the number of non-edges among the nodes in the mask `eligible`, or all nodes."""
        keys = np.append(
            self.keys, self.negative_keys[find_keys(self.keys, self.negative_keys) < 0]
        )
        if eligible is not None:
            keys = keys[eligible[self.decode_keys(keys)].all(axis=1)]
        return self.count_valid_pairs(eligible) - len(keys)

    def list_non_edges(self, nodes: np.ndarray) -> np.ndarray:
        """Return all non-edges among the ids `nodes`, as pairs."""
        if self.sides is None:
            pairs = nodes[np.column_stack(np.triu_indices(len(nodes), 1))]
        else:
            first, second = (nodes[self.sides[nodes] == side] for side in (0, 1))
            pairs = np.column_stack([np.repeat(first, len(second)), np.tile(second, len(first))])
        if self.directed:
            pairs = np.concatenate([pairs, pairs[:, ::-1]])
        return pairs[~self.is_edge(pairs) & ~self.is_negative_edge(pairs)]

    def sample_pairs(
        self, node_weights: np.ndarray, count: int, rng: np.random.Generator
    ) -> np.ndarray:
        """Sample `count` pairs by the endpoints' `node_weights`. They may be edges or loops."""
        endpoints = [
            rng.choice(self.node_count, count, p=probabilities)
            for probabilities in self._compute_endpoint_probabilities(node_weights)
        ]
        pairs = np.column_stack(endpoints)
        return rng.permuted(pairs, axis=1) if self.directed else pairs

    def compute_sampling_probability(
        self, node_weights: np.ndarray, pairs: np.ndarray
    ) -> np.ndarray:
        """Return the probability of each of the valid `pairs` in one draw of `sample_pairs`."""
        first, second = self._compute_endpoint_probabilities(node_weights)
        sources, targets = pairs.T
        either_order = first[sources] * second[targets] + first[targets] * second[sources]
        return either_order / 2 if self.directed else either_order

    def _compute_endpoint_probabilities(self, node_weights: np.ndarray) -> list[np.ndarray]:
        if self.sides is None:
            return [node_weights / node_weights.sum()] * 2
        side_weights = [node_weights * (self.sides == side) for side in (0, 1)]
        return [weights / weights.sum() for weights in side_weights]

    def to_symmetric_matrix(self, values: np.ndarray) -> sparse.csr_array:
        """Return a symmetric matrix with one of `values` per edge. Reciprocal edges are summed."""
        directed_matrix = self.to_directed_matrix(values)
        return directed_matrix + directed_matrix.T

    def to_directed_matrix(self, values: np.ndarray) -> sparse.csr_array:
        indptr = np.searchsorted(self.keys, np.arange(self.node_count + 1) * self.node_count)
        targets = self.keys % self.node_count
        parts = values.astype(np.float32), targets.astype(np.int32), indptr.astype(np.int32)
        return sparse.csr_array(parts, shape=(self.node_count, self.node_count))

    @cached_property
    def adjacency(self) -> sparse.csr_array:
        """The binary symmetric adjacency matrix."""
        matrix = self.to_symmetric_matrix(np.ones(len(self.keys)))
        matrix.data[:] = 1
        return matrix

    @cached_property
    def degrees(self) -> np.ndarray:
        """The number of neighbors of each node, in either direction."""
        return np.diff(self.adjacency.indptr).astype(float)

    @cached_property
    def out_in_degrees(self) -> list[np.ndarray]:
        """The out-degrees and the in-degrees. If undirected, both are `degrees`."""
        if not self.directed:
            return [self.degrees, self.degrees]
        endpoints = self.decode_keys(self.keys).T
        return [
            np.bincount(node_ids, minlength=self.node_count).astype(float) for node_ids in endpoints
        ]


def mask_latest_edges(edge_set: EdgeSet, fraction: float) -> np.ndarray:
    """Return a mask of about `fraction` of the edges, all strictly later than the others."""
    if edge_set.times is None:
        raise InputError(t"The edges have no times. Name their column with {Option('time')}.")
    unique_times, counts = np.unique(edge_set.times, return_counts=True)
    if len(unique_times) < 2:
        raise InputError("All edges have the same time, so the latest cannot be held out.")
    later_fractions = 1 - np.cumsum(counts[:-1]) / counts.sum()
    return edge_set.times > unique_times[np.argmin(np.abs(later_fractions - fraction))]
