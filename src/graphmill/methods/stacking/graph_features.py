"""Node features that do not depend on the labels, computed once for all folds."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from graphmill.core.threads import WorkerPool
from graphmill.data.matrices import scale_matrix
from graphmill.methods.embedding.factorization import compute_spectral_embedding
from graphmill.methods.embedding.neighbors import normalize_vectors
from graphmill.methods.propagation.system import (
    compute_degrees,
    gather_endpoint_values,
    replace_weights,
    symmetrize,
)
from graphmill.methods.stacking.encoding import EncodedFeatures, normalize_total_variance

SMOOTHING_STEPS = 12
# The damping factors of personalized PageRank.
SHORT_RANGE_ALPHA, LONG_RANGE_ALPHA = 0.7, 0.9
EMBEDDING_DIMENSION, EMBEDDING_WINDOW = 128, 10
COARSE_DIMENSION = 8
MAX_EMBEDDING_CELLS = 64_000_000
WEDGE_SAMPLE_COUNT = 32


class GraphFeatures:
    """Dense float32 matrices with a row per node, and the sparse matrices that they derive from.

    `adjacency` is the undirected graph without self-loops, and `transition` its row-normalized
    form. `node_features` has the encoded features and log degrees. `neighborhood_features` adds
    their one-hop and two-hop means, and the clustering coefficient.
    """

    def __init__(
        self,
        weights: sparse.csr_array,
        encoded_features: EncodedFeatures | None,
        seed: int,
        workers: WorkerPool,
    ) -> None:
        self.directed = weights
        self.undirected, self.is_directed = symmetrize(weights)
        self.adjacency = sparse.csr_array(
            sparse.triu(self.undirected, 1) + sparse.tril(self.undirected, -1)
        )
        self.components = connected_components(self.adjacency, directed=False)[1]
        self.strength = compute_degrees(self.adjacency).astype(np.float32)[:, None]
        at_source, _ = gather_endpoint_values(self.adjacency, compute_degrees(self.adjacency))
        self.transition = replace_weights(
            self.adjacency, (self.adjacency.data / at_source).astype(np.float32)
        )

        node_count = weights.shape[0]
        dimension = int(np.clip(MAX_EMBEDDING_CELLS // node_count, 16, EMBEDDING_DIMENSION))
        vectors = compute_spectral_embedding(
            self.undirected, dimension, EMBEDDING_WINDOW, seed, workers.count
        )
        self.embedding = normalize_total_variance(vectors)
        self.coarse_embedding = normalize_total_variance(vectors[:, :COARSE_DIMENSION])

        blocks = [self._compute_degree_features()]
        self.smoothed_features: list[np.ndarray] = []
        if encoded_features is not None:
            blocks.append(encoded_features.for_trees)
            normalized_adjacency = _normalize_with_self_loops(self.adjacency)
            self.smoothed_features = workers.run(
                lambda alpha: _smooth_features(normalized_adjacency, encoded_features, alpha),
                (SHORT_RANGE_ALPHA, LONG_RANGE_ALPHA),
            )
        self.node_features = np.hstack(blocks)
        one_hop = self.transition @ self.node_features
        clustering = estimate_clustering(self.adjacency, seed)[:, None]
        self.neighborhood_features = _standardize_columns(
            np.hstack([self.node_features, one_hop, self.transition @ one_hop, clustering])
        )

    def find_reachable(self, nodes: np.ndarray) -> np.ndarray:
        """Return the mask of the nodes in the connected components of `nodes`."""
        reached = np.zeros(len(self.components), bool)
        reached[self.components[nodes]] = True
        return reached[self.components]

    def _compute_degree_features(self) -> np.ndarray:
        """Return log(1 + x) of the degree and, where distinct, of the strengths."""
        columns = [np.diff(self.adjacency.indptr), compute_degrees(self.adjacency)]
        if self.is_directed:
            columns += [compute_degrees(self.directed), compute_degrees(self.directed.T)]
        if np.array_equal(columns[0], columns[1]):
            del columns[1]
        return np.log1p(np.column_stack(columns)).astype(np.float32)


def _standardize_columns(matrix: np.ndarray) -> np.ndarray:
    """Center the columns, and scale them to equal variances that sum to 1. Modifies `matrix`."""
    std = matrix.std(axis=0, dtype=float)
    # A column that varies only by rounding error is treated as constant.
    matrix *= np.where(std > 1e-5, 1 / np.maximum(std, 1e-5), 0).astype(np.float32)
    return normalize_total_variance(matrix)


def estimate_clustering(adjacency: sparse.csr_array, seed: int) -> np.ndarray:
    """Estimate each node's local clustering coefficient by wedge sampling.

    On a dense graph, counting all triangles would take longer than the rest of the fit.
    """
    rng, degrees = np.random.default_rng(seed), np.diff(adjacency.indptr)
    nodes = np.flatnonzero(degrees > 1)
    closed_counts = np.zeros(len(degrees), np.float32)
    if len(nodes):
        starts, degrees = adjacency.indptr[nodes], degrees[nodes]
        for _ in range(WEDGE_SAMPLE_COUNT):
            first = rng.integers(degrees)
            second = (first + rng.integers(1, degrees)) % degrees
            closed_counts[nodes] += (
                adjacency[adjacency.indices[starts + first], adjacency.indices[starts + second]] > 0
            )
    return closed_counts / WEDGE_SAMPLE_COUNT


def _normalize_with_self_loops(adjacency: sparse.csr_array) -> sparse.csr_array:
    """Return D^-½ (A + I) D^-½, where D has the degrees of A + I."""
    with_loops = sparse.csr_array(adjacency + sparse.eye_array(adjacency.shape[0]))
    factors = compute_degrees(with_loops) ** -0.5
    return scale_matrix(with_loops, factors, factors)


def _smooth_features(
    normalized_adjacency: sparse.csr_array, encoded_features: EncodedFeatures, alpha: float
) -> np.ndarray:
    """Iterate Z = α S Z + (1 − α) X, as in personalised PageRank."""
    smoothed, restart = encoded_features.for_ridge, (1 - alpha) * encoded_features.for_ridge
    for _ in range(SMOOTHING_STEPS):
        smoothed = normalized_adjacency @ smoothed
        smoothed *= alpha
        smoothed += restart
    if encoded_features.is_wide:
        smoothed = normalize_vectors(smoothed - smoothed.mean(axis=0))
    return normalize_total_variance(smoothed)
