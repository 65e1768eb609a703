"""The pair features of `LinkPredictor`.

Each node keeps only its most probable walk endpoints, so the cost per pair is bounded near a hub.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from graphmill.core.threads import WorkerPool
from graphmill.data.matrices import compute_row_indices, scale_matrix
from graphmill.data.triangles import count_node_triangles
from graphmill.methods.embedding.factorization import compute_spectral_embedding
from graphmill.methods.link_prediction.attributes import EncodedAttributes, compute_quantile_ranks
from graphmill.methods.link_prediction.candidates import CandidatePairs, find_default_candidates
from graphmill.methods.link_prediction.edge_set import EdgeSet
from graphmill.methods.link_prediction.products import (
    apply_in_chunks,
    compute_row_products,
    invert_nonzero,
    multiply_top_k,
    normalize_sparse_rows,
    prune_rows,
    sort_row_indices,
)

# The multiplication budget of one walk step, which sets the number of endpoints kept per node.
PRODUCTS_PER_STEP = 50_000_000
MIN_WALK_ENDPOINTS, MAX_WALK_ENDPOINTS = 16, 64
DIFFUSION_STEPS = 5
SPECTRAL_DIM, SPECTRAL_WINDOW = 32, 10
MIN_WEIGHT = 0.01
# The first features measure the overlap of the two neighborhoods.
OVERLAP_FEATURE_COUNT = 5


class PairFeatures:
    """Precomputes the sparse factors and node columns from which pair features are built."""

    def __init__(
        self, edge_set: EdgeSet, attributes: EncodedAttributes | None, workers: WorkerPool
    ) -> None:
        self.edge_set, self._attributes = edge_set, attributes
        self._candidates: CandidatePairs | None = None
        adjacency, degrees = edge_set.adjacency, edge_set.degrees
        top_k = int(
            np.clip(
                PRODUCTS_PER_STEP // max(adjacency.nnz, 1), MIN_WALK_ENDPOINTS, MAX_WALK_ENDPOINTS
            )
        )

        # The logarithm keeps a few large weights from dominating.
        weights = edge_set.to_symmetric_matrix(
            np.maximum(np.log2(1 + edge_set.weights), MIN_WEIGHT)
        )
        strengths = weights.sum(axis=1, dtype=float)
        inverse_sqrt_strengths = invert_nonzero(np.sqrt(strengths))
        transition = scale_matrix(weights, inverse_sqrt_strengths, inverse_sqrt_strengths)
        one_hop = prune_rows(transition, top_k, workers)
        two_hop = sort_row_indices(multiply_top_k(transition, one_hop, top_k, workers))
        self._identity = sparse.eye_array(edge_set.node_count, dtype=np.float32, format="csr")
        lazy_transition = transition + self._identity * 0.5
        diffusion = prune_rows(lazy_transition, top_k, workers)
        for _ in range(DIFFUSION_STEPS - 1):
            diffusion = multiply_top_k(lazy_transition, diffusion, top_k, workers)
        diffusion = normalize_sparse_rows(sort_row_indices(diffusion))
        unit_two_hop = normalize_sparse_rows(two_hop)
        mean_operator = scale_matrix(adjacency, rows=invert_nonzero(degrees))
        edges = sparse.triu(adjacency, format="coo")
        triangles = count_node_triangles(edges.row, edges.col, degrees)
        neighbor_pair_counts = degrees * (degrees - 1) / 2

        # Each (left, right) gives the feature left[i] · right[j] of a pair (i, j).
        # `_compute_table` selects the first five by index.
        self._factors = [
            (adjacency, adjacency),
            (
                scale_matrix(weights, columns=invert_nonzero(strengths)),
                weights,
            ),  # resource allocation
            # Each node divides one unit among the non-adjacent pairs of its neighbors.
            (
                scale_matrix(adjacency, columns=invert_nonzero(neighbor_pair_counts - triangles)),
                adjacency,
            ),
            (transition, two_hop),
            (two_hop, transition),
            (
                scale_matrix(adjacency, columns=invert_nonzero(np.log(np.maximum(degrees, 1)))),
                adjacency,
            ),
            (mean_operator, unit_two_hop),
            (unit_two_hop, mean_operator),
            (unit_two_hop, unit_two_hop),
            (diffusion, diffusion),
            (diffusion, self._identity),
            (self._identity, diffusion),
        ]
        self._component = connected_components(adjacency, connection="strong")[1]
        self._vectors = compute_spectral_embedding(
            weights.astype(float), SPECTRAL_DIM, SPECTRAL_WINDOW, 0, workers.count
        )
        self._node_columns = [
            degrees,
            triangles * invert_nonzero(neighbor_pair_counts),
            mean_operator @ np.log1p(degrees),
            _compute_row_maxima(scale_matrix(adjacency, columns=degrees)),
            adjacency @ invert_nonzero(degrees),
            np.bincount(self._component)[self._component],
            strengths * invert_nonzero(degrees),
        ]
        if edge_set.directed:
            self._add_direction_features()
        if edge_set.times is not None:
            self._add_time_features(edge_set.times)
        if attributes is not None:
            self._node_columns += attributes.get_node_columns()
        if attributes is not None and attributes.terms is not None:
            terms = attributes.terms
            smoothed_terms = multiply_top_k(
                transition + self._identity, prune_rows(terms, top_k, workers), 2 * top_k, workers
            )
            smoothed_terms = normalize_sparse_rows(sort_row_indices(smoothed_terms))
            self._factors += [
                (terms, terms),
                (smoothed_terms, smoothed_terms),
                (terms, smoothed_terms),
                (smoothed_terms, terms),
            ]
        self._node_table = np.column_stack(self._node_columns).astype(np.float32)

    def _add_direction_features(self) -> None:
        outgoing = self.edge_set.to_directed_matrix(np.ones(len(self.edge_set.keys)))
        incoming = sparse.csr_array(outgoing.T)
        inverse_degrees = invert_nonzero(self.edge_set.degrees)
        self._factors.append((incoming, self._identity))  # the reverse edge
        for first in (outgoing, incoming):
            self._factors.append((scale_matrix(first, columns=inverse_degrees), outgoing))
            self._factors.append((scale_matrix(first, columns=inverse_degrees), incoming))
        self._node_columns += [
            outgoing.sum(axis=1),
            incoming.sum(axis=1),
            outgoing.multiply(incoming).sum(axis=1) * inverse_degrees,
        ]

    def _add_time_features(self, times: np.ndarray) -> None:
        time_ranks = compute_quantile_ranks(times)
        recency = self.edge_set.to_symmetric_matrix(time_ranks**4)
        self._factors.append(
            (scale_matrix(recency, columns=invert_nonzero(self.edge_set.degrees)), recency)
        )
        self._node_columns += [
            recency.sum(axis=1),
            _compute_row_maxima(self.edge_set.to_symmetric_matrix(time_ranks)),
            _compute_row_maxima(self.edge_set.to_symmetric_matrix(1 - time_ranks)),
        ]

    def apply(
        self, function: Callable[[np.ndarray], np.ndarray], pairs: np.ndarray, workers: WorkerPool
    ) -> np.ndarray:
        """Apply `function` to the (features, pairs) table of `pairs`, in chunks.

        In an undirected graph, both orders of a pair have the same features.
        """
        edge_set = self.edge_set
        pairs = edge_set.decode_keys(edge_set.encode_pairs(pairs))
        if not edge_set.directed and edge_set.sides is None:
            is_swapped = edge_set.degrees[pairs[:, 0]] > edge_set.degrees[pairs[:, 1]]
            pairs = np.where(is_swapped[:, None], pairs[:, ::-1], pairs)
        order = np.argsort(pairs[:, 1])  # speeds up `compute_row_products`
        sorted_result = apply_in_chunks(
            lambda chunk: function(self._compute_table(chunk)), pairs[order], workers
        )
        result = np.empty_like(sorted_result)
        result[..., order] = sorted_result
        return result

    def _compute_table(self, pairs: np.ndarray) -> np.ndarray:
        """Return the (features, pairs) float32 table of `pairs`."""
        edge_set = self.edge_set
        first, second = pairs.T
        products = [compute_row_products(left, right, pairs) for left, right in self._factors]
        common_counts, (three_hop, three_hop_reverse) = products[0], products[3:5]
        degrees, other_degrees = edge_set.degrees[first], edge_set.degrees[second]
        jaccard = common_counts / (degrees + other_degrees - common_counts + 1)
        columns = [
            np.log1p(common_counts),
            common_counts / (np.minimum(degrees, other_degrees) + 1),
            jaccard,
            *products[1:3],
            degrees * other_degrees,
            (three_hop + three_hop_reverse) * np.sqrt(degrees * other_degrees),
            *products[3:],
            self._component[first] == self._component[second],
            np.einsum("ij,ij->i", self._vectors[first], self._vectors[second]),
            *self._node_table[first].T,
            *self._node_table[second].T,
        ]
        if self._attributes is not None:
            columns += self._attributes.compare_pairs(pairs)
        return np.array(columns, np.float32)

    def get_candidates(self, workers: WorkerPool) -> CandidatePairs:
        """Return the default candidates, which are computed once and cached."""
        if self._candidates is None:
            terms = None if self._attributes is None else self._attributes.terms
            self._candidates = find_default_candidates(self.edge_set, terms, workers)
        return self._candidates


def _compute_row_maxima(matrix: sparse.csr_array) -> np.ndarray:
    maxima = np.zeros(matrix.shape[0], matrix.dtype)
    np.maximum.at(maxima, compute_row_indices(matrix), matrix.data)
    return maxima
