"""Numba kernels of the fast search: Gibbs sweeps, and the gain of merging two blocks.

They approximate the likelihood of Peixoto (2017) only closely enough to propose good partitions.

An edge has two half-edges, each with a type: its direction and its weight class. With B blocks,
`counts[type * B + s, r]` is the number of edges between r and s whose half-edge at r has that type.
An undirected edge within a block counts once.
"""

import math
from typing import NamedTuple

import numpy as np

from graphmill.kernels.jit import inline, kernel
from graphmill.kernels.random import generate_bits, to_unit_float

# A block that is less likely than the best by this many nats is never drawn.
MAX_SCORE_GAP = 8.0
FORBIDDEN_SCORE = -1e30


class HalfEdges(NamedTuple):
    """The half-edges of each node in CSR format, and the nodes in classes of equal degree.

    Class c is `order[class_starts[c]:class_starts[c + 1]]`. Its nodes are on one side, and have the
    degrees `class_degrees[c]`: one number, or out and in. The half-edges of an edge have the types
    k and `k ^ directed`.
    """

    indptr: np.ndarray
    neighbors: np.ndarray
    types: np.ndarray
    order: np.ndarray
    class_starts: np.ndarray
    class_degrees: np.ndarray
    class_sides: np.ndarray
    log_factorials: np.ndarray
    directed: int
    degree_corrected: bool


class PartitionState(NamedTuple):
    """A partition and its sufficient statistics, which sweeps update in place.

    `log_prior` is the upper levels' contribution to the log-probability of one more edge, and
    `log_rates` is ln(counts + 1) + log_prior. `degrees` is (blocks, directions).
    """

    membership: np.ndarray
    sizes: np.ndarray
    degrees: np.ndarray
    sides: np.ndarray
    counts: np.ndarray
    log_prior: np.ndarray
    log_rates: np.ndarray


class SweepBuffers(NamedTuple):
    """Work arrays: `edge_counts` and `rows` per row of `counts`, and the others per block."""

    edge_counts: np.ndarray
    rows: np.ndarray
    class_sizes: np.ndarray
    node_terms: np.ndarray
    scores: np.ndarray
    candidates: np.ndarray
    cumulative: np.ndarray


@kernel
def count_edges(half_edges: HalfEdges, membership: np.ndarray, counts: np.ndarray) -> None:
    """Add the edges between the blocks of `membership` to `counts`."""
    block_count = counts.shape[1]
    for node in range(len(membership)):
        for half_edge in range(half_edges.indptr[node], half_edges.indptr[node + 1]):
            neighbor = half_edges.neighbors[half_edge]
            if half_edges.directed or membership[neighbor] != membership[node] or neighbor < node:
                row = half_edges.types[half_edge] * block_count + membership[neighbor]
                counts[row, membership[node]] += 1


@kernel
def run_gibbs_sweep(
    half_edges: HalfEdges, state: PartitionState, buffers: SweepBuffers, beta: float, key: np.uint64
) -> None:
    """Resample each node's block in turn, from all blocks, at the inverse temperature `beta`."""
    for degree_class in range(len(half_edges.class_starts) - 1):
        nodes = half_edges.order[
            half_edges.class_starts[degree_class] : half_edges.class_starts[degree_class + 1]
        ]
        buffers.class_sizes[:] = 0
        for node in nodes:
            buffers.class_sizes[state.membership[node]] += 1
        for block in range(len(state.sizes)):
            _update_node_term(half_edges, state, buffers, degree_class, block)
        for node in nodes:
            old_block = state.membership[node]
            rows = buffers.rows[: _count_node_edges(half_edges, state, buffers, node)]
            _resize_block(half_edges, state, buffers, degree_class, old_block, -1)
            _score_blocks(half_edges, state, buffers, rows, old_block)
            new_block = _sample_block(
                buffers, old_block, beta, to_unit_float(generate_bits(key, node))
            )
            _resize_block(half_edges, state, buffers, degree_class, new_block, 1)
            if new_block != old_block:
                state.membership[node] = new_block
                for row in rows:
                    _add_edges(half_edges, state, row, old_block, -buffers.edge_counts[row])
                    _add_edges(half_edges, state, row, new_block, buffers.edge_counts[row])
            for row in rows:
                buffers.edge_counts[row] = 0


@inline
def _count_node_edges(
    half_edges: HalfEdges, state: PartitionState, buffers: SweepBuffers, node: int
) -> int:
    """Count the edges of `node` by row of `counts`, and return the number of nonzero rows.

    The counts go to `buffers.edge_counts`, and the row indices to `buffers.rows`.
    """
    row_count = 0
    for half_edge in range(half_edges.indptr[node], half_edges.indptr[node + 1]):
        row = (
            half_edges.types[half_edge] * len(state.sizes)
            + state.membership[half_edges.neighbors[half_edge]]
        )
        if buffers.edge_counts[row] == 0:
            buffers.rows[row_count] = row
            row_count += 1
        buffers.edge_counts[row] += 1
    return row_count


@inline
def _resize_block(
    half_edges: HalfEdges,
    state: PartitionState,
    buffers: SweepBuffers,
    degree_class: int,
    block: int,
    delta: int,
) -> None:
    """Add `delta` nodes of `degree_class` to the size and the degrees of `block`."""
    state.sizes[block] += delta
    buffers.class_sizes[block] += delta
    for direction in range(state.degrees.shape[1]):
        state.degrees[block, direction] += delta * half_edges.class_degrees[degree_class, direction]
    _update_node_term(half_edges, state, buffers, degree_class, block)


@inline
def _update_node_term(
    half_edges: HalfEdges,
    state: PartitionState,
    buffers: SweepBuffers,
    degree_class: int,
    block: int,
) -> None:
    """Update the term of `block`'s score that depends on a node's degree, not its neighbors."""
    size = state.sizes[block]
    if size == 0 or state.sides[block] != half_edges.class_sides[degree_class]:
        buffers.node_terms[block] = FORBIDDEN_SCORE
        return
    term = math.log(1 + (buffers.class_sizes[block] if half_edges.degree_corrected else size))
    for direction in range(state.degrees.shape[1]):
        degree = state.degrees[block, direction]
        node_degree = half_edges.class_degrees[degree_class, direction]
        term += _compute_degree_cost(half_edges, degree, size) - _compute_degree_cost(
            half_edges, degree + node_degree, size + 1
        )
    buffers.node_terms[block] = term


@inline
def _compute_degree_cost(half_edges: HalfEdges, degree: int, size: int) -> float:
    """Return the cost in nats of distributing `degree` half-edges among `size` nodes."""
    if not half_edges.degree_corrected:
        return degree * math.log(size)
    if degree == 0:
        return 0.0
    # About the logarithm of the number of ways to write `degree` as a sum of `size` parts.
    part_count = min(size, 1.37 * math.sqrt(degree))
    return half_edges.log_factorials[degree] + part_count * math.log(
        1 + math.e**2 * degree / part_count**2
    )


@inline
def _score_blocks(
    half_edges: HalfEdges,
    state: PartitionState,
    buffers: SweepBuffers,
    rows: np.ndarray,
    old_block: int,
) -> None:
    """Set `buffers.scores` to the current node's unnormalized log-probability in each block."""
    scores, log_factorials = buffers.scores, half_edges.log_factorials
    block_count = len(state.sizes)
    for block in range(block_count):
        scores[block] = buffers.node_terms[block]
    # The counts still include the node's edges, so its current block is scored separately.
    old_block_score = np.float64(scores[old_block])
    for row in rows:
        edge_count = buffers.edge_counts[row]
        counts, log_prior = state.counts[row], state.log_prior[row]
        old_block_score += (
            log_factorials[counts[old_block]] - log_factorials[counts[old_block] - edge_count]
        )
        old_block_score += edge_count * log_prior[old_block]
        if edge_count == 1:
            log_rates = state.log_rates[row]
            for block in range(block_count):
                scores[block] += log_rates[block]
        else:
            for block in range(block_count):
                before, after = np.uint32(counts[block]), np.uint32(counts[block] + edge_count)
                gain = log_factorials[after] - log_factorials[before]
                scores[block] += gain + edge_count * log_prior[block]
    scores[old_block] = old_block_score
    if not half_edges.directed:
        # An edge within a block has two orientations.
        for row in rows:
            scores[row % block_count] += buffers.edge_counts[row] * math.log(2)


@inline
def _sample_block(buffers: SweepBuffers, old_block: int, beta: float, uniform: float) -> int:
    """Sample a block from softmax(`beta` × scores), by inverting the CDF at `uniform`."""
    scores, max_gap = buffers.scores, np.float32(MAX_SCORE_GAP / beta)
    best_score, candidate_count = scores[old_block], 0
    if best_score < FORBIDDEN_SCORE / 2:
        return old_block  # a block's last node stays, so that no block is empty
    for block in range(len(scores)):
        if scores[block] >= best_score - max_gap:
            buffers.candidates[candidate_count] = block
            candidate_count += 1
            best_score = max(best_score, scores[block])
    total = 0.0
    for position in range(candidate_count):
        gap = best_score - scores[buffers.candidates[position]]
        if gap <= max_gap:
            total += math.exp(-beta * gap)
        buffers.cumulative[position] = total
    position = 0
    while position < candidate_count - 1 and buffers.cumulative[position] <= uniform * total:
        position += 1
    return buffers.candidates[position]


@inline
def _add_edges(
    half_edges: HalfEdges, state: PartitionState, row: int, block: int, delta: int
) -> None:
    """Add `delta` to `counts[row, block]` and its transposed entry, and update `log_rates`."""
    block_count = len(state.sizes)
    other_block = row % block_count
    transposed_row = ((row // block_count) ^ half_edges.directed) * block_count + block
    count = state.counts[row, block] + delta
    log_count = half_edges.log_factorials[count + 1] - half_edges.log_factorials[count]
    state.counts[row, block] = count
    state.counts[transposed_row, other_block] = count
    state.log_rates[row, block] = log_count + state.log_prior[row, block]
    state.log_rates[transposed_row, other_block] = (
        log_count + state.log_prior[transposed_row, other_block]
    )


@kernel
def add_pooling_gains(
    indptr: np.ndarray,
    indices: np.ndarray,
    counts: np.ndarray,
    log_factorials: np.ndarray,
    gains: np.ndarray,
) -> None:
    """Add ln C(a + b, a) to `gains[r, s]` for each two entries a, b in a row of a CSR matrix.

    r < s are the columns of those entries.
    """
    for row in range(len(indptr) - 1):
        for first in range(indptr[row], indptr[row + 1]):
            first_term = log_factorials[counts[first]]
            for second in range(first + 1, indptr[row + 1]):
                pooled_term = log_factorials[counts[first] + counts[second]]
                gain = pooled_term - first_term - log_factorials[counts[second]]
                gains[indices[first], indices[second]] += gain
