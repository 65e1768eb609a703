"""Candidate generation: the non-edges to score, found along each node's short paths."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from graphmill.core.threads import WorkerPool
from graphmill.data.matrices import compute_row_indices, scale_matrix
from graphmill.methods.link_prediction.edge_set import EdgeSet
from graphmill.methods.link_prediction.products import (
    invert_nonzero,
    multiply_top_k,
    prune_rows,
)

MAX_PATHS = 200_000_000
MAX_CANDIDATES = 2_000_000
MAX_CANDIDATES_PER_NODE = 100
DEFAULT_CANDIDATE_BUDGET = 600_000


class CandidatePairs(NamedTuple):
    """Ascending keys of non-edges, and the heuristic score that selected each."""

    keys: np.ndarray
    scores: np.ndarray


def compute_candidates_per_node(edge_set: EdgeSet) -> int:
    return int(np.clip(MAX_CANDIDATES // edge_set.node_count, 2, MAX_CANDIDATES_PER_NODE))


def build_exclusion_matrix(edge_set: EdgeSet) -> sparse.csr_array:
    """Return adjacency + identity: the pairs that cannot be candidates."""
    return edge_set.adjacency + sparse.eye_array(
        edge_set.node_count, dtype=np.float32, format="csr"
    )


def find_default_candidates(
    edge_set: EdgeSet, terms: sparse.csr_array | None, workers: WorkerPool
) -> CandidatePairs:
    """Return each node's top non-edges by two-hop paths, three-hop paths and similar `terms`.

    A node's number of candidates grows with its degree, since hubs also have more missing edges.
    """
    per_neighbor = min(DEFAULT_CANDIDATE_BUDGET / max(edge_set.adjacency.nnz, 1), 2)
    top_k = np.ceil(per_neighbor * (edge_set.degrees + 2)).astype(int)
    excluded = build_exclusion_matrix(edge_set)
    products = [
        multiply_top_k(
            edge_set.adjacency,
            _compute_two_hop_weights(edge_set, workers),
            top_k,
            workers,
            excluded,
        )
    ]
    if edge_set.sides is None:
        factors = build_common_neighbor_factors(
            edge_set, edge_set.adjacency, invert_nonzero(edge_set.degrees), workers
        )
        products.append(multiply_top_k(*factors, top_k, workers, excluded))
    if terms is not None:
        factors = build_common_neighbor_factors(
            edge_set, terms, np.ones(terms.shape[1]), workers, MAX_PATHS // 20
        )
        products.append(multiply_top_k(*factors, top_k, workers, excluded))
    return merge_candidates(edge_set, products)


def build_common_neighbor_factors(
    edge_set: EdgeSet,
    incidence: sparse.csr_array,
    weights: np.ndarray,
    workers: WorkerPool,
    max_paths: int = MAX_PATHS,
) -> tuple[sparse.csr_array, sparse.csr_array]:
    """Return two factors whose product sums the `weights` of the items that two nodes share.

    `incidence` is (nodes, items), where an item is a neighbor or a term. If there are more than
    `max_paths` paths, the most frequent items are restricted to their nodes of highest degree.
    """
    nodes_by_item = sparse.csr_array(incidence.T)
    limit = _find_max_row_length(np.diff(nodes_by_item.indptr), max_paths)
    if limit < np.diff(nodes_by_item.indptr).max():
        top_entries = prune_rows(
            scale_matrix(nodes_by_item, columns=edge_set.degrees + 1), limit, workers
        )
        nodes_by_item = nodes_by_item.multiply(top_entries > 0)
    return scale_matrix(incidence, columns=weights), nodes_by_item


def _compute_two_hop_weights(edge_set: EdgeSet, workers: WorkerPool) -> sparse.csr_array:
    """Return each node a's largest sums over paths a, b, v of 1 / √(degree a · degree b)."""
    adjacency = edge_set.adjacency
    width = int(np.clip(MAX_PATHS // (2 * max(adjacency.nnz, 1)), 8, 200))
    top_neighbors = prune_rows(
        scale_matrix(adjacency, columns=edge_set.degrees), width, workers
    ).sign()
    inverse_sqrt_degrees = invert_nonzero(np.sqrt(edge_set.degrees))
    return multiply_top_k(
        scale_matrix(adjacency, inverse_sqrt_degrees, inverse_sqrt_degrees),
        top_neighbors,
        width,
        workers,
    )


def merge_candidates(edge_set: EdgeSet, matrices: list[sparse.csr_array]) -> CandidatePairs:
    """Return the non-edges among the entries of `matrices`, and the missing reverse edges.

    Each matrix is normalized to add a total of 1 to the scores.
    """
    if edge_set.directed:
        matrices = [*matrices, edge_set.adjacency]
    pairs = np.concatenate([np.column_stack([compute_row_indices(m), m.indices]) for m in matrices])
    normalized_scores = np.concatenate([m.data / m.data.sum(dtype=float) for m in matrices])
    if edge_set.directed:
        pairs, normalized_scores = (
            np.concatenate([pairs, pairs[:, ::-1]]),
            np.tile(normalized_scores, 2),
        )
    keys, key_index = np.unique(edge_set.encode_pairs(pairs), return_inverse=True)
    is_non_edge = edge_set.is_non_edge(edge_set.decode_keys(keys))
    return CandidatePairs(keys[is_non_edge], np.bincount(key_index, normalized_scores)[is_non_edge])


def find_hub_candidates(edge_set: EdgeSet) -> np.ndarray:
    """Return the non-edges among the nodes of highest degree, per side in a bipartite graph."""
    order = np.argsort(-edge_set.degrees, kind="stable")
    hub_count = 4 * MAX_CANDIDATES_PER_NODE
    if edge_set.sides is None:
        return edge_set.list_non_edges(order[:hub_count])
    hubs = [order[edge_set.sides[order] == side][:hub_count] for side in (0, 1)]
    return edge_set.list_non_edges(np.concatenate(hubs))


def _find_max_row_length(lengths: np.ndarray, max_paths: int) -> int:
    """Return a limit for which Σ length · min(length, limit) is at most `max_paths`."""
    lengths = lengths.astype(np.int64)
    limit = int(lengths.max())
    while limit > 8 and lengths @ np.minimum(lengths, limit) > max_paths:
        limit = limit * 3 // 4
    return limit
