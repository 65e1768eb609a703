"""Random walks, generated on demand: a random key determines its walks, so none is stored."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from graphmill.kernels.jit import inline, kernel
from graphmill.kernels.random import generate_bits, to_bounded_int, to_unit_float

WALK_END = -1
# Columns of the alias table: an edge is kept with probability THRESHOLD / 2³², or else its ALIAS.
THRESHOLD, ALIAS = range(2)
# With extreme p or q nearly every proposal is rejected; after this many, a step is sampled exactly.
MAX_PROPOSALS = 32


class WalkGraph(NamedTuple):
    """A CSR adjacency matrix with alias tables. `aliases` is empty if all weights are equal."""

    indptr: np.ndarray
    indices: np.ndarray
    weights: np.ndarray
    aliases: np.ndarray


class Node2VecBias(NamedTuple):
    """node2vec's acceptance probabilities, by a step's distance from the previous node."""

    distance_0: float
    distance_1: float
    distance_2: float


class RandomWalker:
    def __init__(self, weights: sparse.csr_array, length: int, p: float, q: float) -> None:
        self._length = length
        max_bias = max(1 / p, 1, 1 / q)
        self._bias = Node2VecBias(
            distance_0=1 / p / max_bias, distance_1=1 / max_bias, distance_2=1 / q / max_bias
        )
        is_weighted = weights.nnz > 0 and weights.data.min() < weights.data.max()
        self._graph = WalkGraph(
            indptr=weights.indptr.astype(np.int64),
            indices=weights.indices.astype(np.int32),
            weights=weights.data,
            aliases=np.empty((weights.nnz if is_weighted else 0, 2), np.uint32),
        )
        if is_weighted:
            max_degree = np.diff(weights.indptr).max()
            build_alias_tables(self._graph, np.empty(max_degree), np.empty(max_degree, np.int64))

    def sample_walks(self, start_nodes: np.ndarray, key: np.uint64) -> np.ndarray:
        """Return one walk per start node, as rows, padded with `WALK_END` after a sink."""
        walks = np.full((len(start_nodes), self._length), WALK_END, np.int32)
        walks[:, 0] = start_nodes
        extend_walks(self._graph, self._bias, key, walks)
        return walks


@kernel
def build_alias_tables(graph: WalkGraph, scaled_weights: np.ndarray, stacks: np.ndarray) -> None:
    """Fill `graph.aliases` by Vose's method.

    `scaled_weights` and `stacks` are buffers whose length is the maximum degree.
    """
    indptr, _, weights, aliases = graph
    for node in range(len(indptr) - 1):
        start, degree = indptr[node], indptr[node + 1] - indptr[node]
        strength = 0.0
        for i in range(degree):
            strength += weights[start + i]
        # Edges below the mean weight are pushed from the start of `stacks`, others from its end.
        small_top, large_top = 0, degree
        for i in range(degree):
            scaled_weights[i] = weights[start + i] / strength * degree
            aliases[start + i, THRESHOLD] = 0
            aliases[start + i, ALIAS] = i
            if scaled_weights[i] < 1:
                stacks[small_top] = i
                small_top += 1
            else:
                large_top -= 1
                stacks[large_top] = i
        while small_top > 0 and large_top < degree:
            small_top -= 1
            small, large = stacks[small_top], stacks[large_top]
            aliases[start + small, THRESHOLD] = np.uint32(scaled_weights[small] * 2.0**32)
            aliases[start + small, ALIAS] = large
            scaled_weights[large] -= 1 - scaled_weights[small]
            if scaled_weights[large] < 1:
                stacks[small_top] = large
                small_top += 1
                large_top += 1


@inline
def _sample_edge(graph: WalkGraph, node: int, bits: np.uint64) -> int:
    """Return the index of an out-edge of `node`, sampled in proportion to its weight."""
    start = graph.indptr[node]
    edge = start + to_bounded_int(bits, graph.indptr[node + 1] - start)
    if len(graph.aliases) == 0:
        return edge
    alias = start + graph.aliases[edge, ALIAS]
    return edge if np.uint32(bits) < graph.aliases[edge, THRESHOLD] else alias


@inline
def _has_edge(graph: WalkGraph, source: int, target: int) -> bool:
    """Binary-search the sorted neighbors of `source`, which must have at least one."""
    low, high = graph.indptr[source], graph.indptr[source + 1] - 1
    while low < high:
        middle = (low + high) >> 1
        if graph.indices[middle] >= target:
            high = middle
        else:
            low = middle + 1
    return graph.indices[low] == target


@inline
def _get_acceptance_probability(
    graph: WalkGraph, bias: Node2VecBias, previous: int, edge: int
) -> float:
    target = graph.indices[edge]
    if target == previous:
        return bias.distance_0
    return bias.distance_1 if _has_edge(graph, previous, target) else bias.distance_2


@inline
def _sample_biased_edge(
    graph: WalkGraph, bias: Node2VecBias, previous: int, node: int, key: np.uint64
) -> int:
    """Sample node2vec's next edge by rejection, falling back to weighted reservoir sampling."""
    for attempt in range(MAX_PROPOSALS):
        edge = _sample_edge(graph, node, generate_bits(key, 2 * attempt))
        if to_unit_float(generate_bits(key, 2 * attempt + 1)) < _get_acceptance_probability(
            graph, bias, previous, edge
        ):
            return edge
    sampled_edge, total_weight = graph.indptr[node], 0.0
    for edge in range(graph.indptr[node], graph.indptr[node + 1]):
        weight = graph.weights[edge] * _get_acceptance_probability(graph, bias, previous, edge)
        total_weight += weight
        if to_unit_float(generate_bits(~key, edge)) * total_weight < weight:
            sampled_edge = edge
    return sampled_edge


@kernel
def extend_walks(graph: WalkGraph, bias: Node2VecBias, key: np.uint64, walks: np.ndarray) -> None:
    """Fill the columns of `walks` after the first, which holds the start nodes."""
    walk_count, length = walks.shape
    is_biased = bias.distance_0 != bias.distance_1 or bias.distance_1 != bias.distance_2
    # All walks advance together, so that their cache misses overlap.
    for step in range(1, length):
        for walk in range(walk_count):
            node = walks[walk, step - 1]
            if node == WALK_END or graph.indptr[node] == graph.indptr[node + 1]:
                continue
            bits = generate_bits(key, walk * length + step)
            if is_biased and step > 1:
                edge = _sample_biased_edge(graph, bias, walks[walk, step - 2], node, bits)
            else:
                edge = _sample_edge(graph, node, bits)
            walks[walk, step] = graph.indices[edge]


@kernel
def count_visits(walks: np.ndarray, visits: np.ndarray) -> None:
    """Add each node's occurrences to `visits`, ignoring walks of a single node."""
    for walk in walks:
        if len(walk) > 1 and walk[1] != WALK_END:
            for node in walk:
                if node != WALK_END:
                    visits[node] += 1
