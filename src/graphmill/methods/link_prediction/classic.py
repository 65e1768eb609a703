"""The classic link prediction heuristics (Liben-Nowell and Kleinberg 2007), all unweighted."""

import numpy as np
from scipy import sparse

from graphmill.core.threads import WorkerPool
from graphmill.data.matrices import scale_matrix
from graphmill.methods.link_prediction.candidates import (
    MAX_PATHS,
    build_common_neighbor_factors,
    build_exclusion_matrix,
    compute_candidates_per_node,
    find_hub_candidates,
    merge_candidates,
)
from graphmill.methods.link_prediction.products import (
    apply_in_chunks,
    compute_row_products,
    invert_nonzero,
    multiply_top_k,
    prune_rows,
    sort_row_indices,
)
from graphmill.methods.link_prediction.scorer import LinkScorer

MAX_TWO_HOP_ENTRIES = 20_000_000


class CommonNeighbors(LinkScorer):
    """Scores a pair by the summed weights of its common neighbors.

    In a bipartite graph, nodes of opposite sides have no common neighbor. There each three-hop path
    counts instead, with the product of its two inner nodes' weights.
    """

    stored_as = "common neighbours"

    def _compute_neighbor_weights(self, degrees: np.ndarray) -> np.ndarray:
        """Return the score contribution of a common neighbor of each of `degrees`."""
        return np.ones(len(degrees))

    def _compute_scores(self, pairs: np.ndarray, workers: WorkerPool) -> np.ndarray:
        edge_set = self.network_
        weighted_paths = scale_matrix(
            self._compute_path_weights(workers),
            columns=self._compute_neighbor_weights(edge_set.degrees),
        )
        pairs = edge_set.decode_keys(edge_set.encode_pairs(pairs))
        return apply_in_chunks(
            lambda chunk: compute_row_products(weighted_paths, edge_set.adjacency, chunk),
            pairs,
            workers,
        )

    def _find_candidates(self, workers: WorkerPool) -> np.ndarray:
        edge_set = self.network_
        paths, weights = (
            self._compute_path_weights(workers),
            self._compute_neighbor_weights(edge_set.degrees),
        )
        if edge_set.sides is None:
            factors = build_common_neighbor_factors(edge_set, paths, weights, workers)
        else:
            width = max(MAX_PATHS // edge_set.adjacency.nnz, 8)
            factors = (
                scale_matrix(edge_set.adjacency, columns=weights),
                prune_rows(paths, width, workers),
            )
        top_entries = multiply_top_k(
            *factors,
            compute_candidates_per_node(edge_set),
            workers,
            build_exclusion_matrix(edge_set),
        )
        return edge_set.decode_keys(merge_candidates(edge_set, [top_entries]).keys)

    def _compute_path_weights(self, workers: WorkerPool) -> sparse.csr_array:
        """Return the weight matrix of one-hop paths, or of two-hop paths in a bipartite graph."""
        edge_set = self.network_
        if edge_set.sides is None:
            return edge_set.adjacency
        factors = build_common_neighbor_factors(
            edge_set, edge_set.adjacency, self._compute_neighbor_weights(edge_set.degrees), workers
        )
        width = max(MAX_TWO_HOP_ENTRIES // edge_set.node_count, 16)
        return sort_row_indices(multiply_top_k(*factors, width, workers))


class AdamicAdar(CommonNeighbors):
    stored_as = "Adamic-Adar"

    def _compute_neighbor_weights(self, degrees: np.ndarray) -> np.ndarray:
        return invert_nonzero(np.log(np.maximum(degrees, 1)))


class ResourceAllocation(CommonNeighbors):
    stored_as = "resource allocation"

    def _compute_neighbor_weights(self, degrees: np.ndarray) -> np.ndarray:
        return invert_nonzero(degrees)


class DegreeProduct(LinkScorer):
    """Preferential attachment. If directed, source out-degree times target in-degree."""

    stored_as = "degree product"

    def _compute_scores(self, pairs: np.ndarray, workers: WorkerPool) -> np.ndarray:
        out_degrees, in_degrees = self.network_.out_in_degrees
        return out_degrees[pairs[:, 0]] * in_degrees[pairs[:, 1]]

    def _find_candidates(self, workers: WorkerPool) -> np.ndarray:
        return find_hub_candidates(self.network_)
