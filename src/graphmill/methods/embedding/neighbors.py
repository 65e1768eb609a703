"""Nearest-neighbor search by cosine similarity.

In a large graph the vectors are first clustered by k-means, and a node is compared only with the
vectors in or near its cluster (an inverted file, as in Jégou, Douze and Schmid 2011).
"""

import math

import numpy as np
from scipy import sparse

from graphmill.core.threads import WorkerPool
from graphmill.kernels.selection import select_largest_by_row

NO_NODE = -1
MAX_EXACT_SEARCH_NODES = 25_000
NODES_PER_CLUSTER = 1000
CLUSTERS_PER_NODE = 3
MAX_CANDIDATES_PER_CLUSTER = 10_000
K_MEANS_ITERATIONS, K_MEANS_SAMPLES_PER_CLUSTER = 5, 50
COSINES_PER_TASK = 1 << 20


def normalize_vectors(vectors: np.ndarray) -> np.ndarray:
    """Return `vectors` with L2-normalized rows, as float32. A zero row stays zero."""
    norms = np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=np.float64))
    unit_vectors = np.empty(vectors.shape, np.float32)
    return np.divide(vectors, np.where(norms > 0, norms, 1)[:, None], out=unit_vectors)


def uses_exact_search(node_count: int) -> bool:
    return node_count <= MAX_EXACT_SEARCH_NODES


def find_nearest_neighbors(
    unit_vectors: np.ndarray,
    count: int,
    workers: WorkerPool,
    excluded: sparse.csr_array | None = None,
) -> np.ndarray:
    """Return (nodes, count) ids, nearest first, padded with `NO_NODE`.

    `unit_vectors` comes from `normalize_vectors`. Row i contains neither i nor any j for which
    `excluded[i, j]` is set.
    """
    node_count, embedded_nodes = len(unit_vectors), np.flatnonzero(unit_vectors.any(axis=1))
    identity = sparse.eye_array(node_count, format="csr")
    excluded = identity if excluded is None else identity + excluded
    nearest = np.full((node_count, count), NO_NODE, np.int32)

    def search(queries: np.ndarray, candidates: np.ndarray) -> None:
        positions = _find_top_k_similar(
            unit_vectors[queries],
            unit_vectors[candidates],
            count,
            workers,
            excluded[queries][:, candidates],
        )
        nearest[queries] = np.where(positions == NO_NODE, NO_NODE, candidates[positions])

    if not uses_exact_search(node_count):
        for queries, candidates in _build_inverted_file(unit_vectors, embedded_nodes, workers):
            search(queries, candidates)
    elif len(embedded_nodes):
        search(embedded_nodes, embedded_nodes)
    return nearest


def _build_inverted_file(
    unit_vectors: np.ndarray, embedded_nodes: np.ndarray, workers: WorkerPool
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Return (query nodes, candidate nodes) for each k-means cluster of `embedded_nodes`."""
    rng = np.random.default_rng(0)
    cluster_count = math.ceil(len(embedded_nodes) / NODES_PER_CLUSTER)
    sample = unit_vectors[
        rng.permutation(embedded_nodes)[: K_MEANS_SAMPLES_PER_CLUSTER * cluster_count]
    ]
    centroids = sample[:cluster_count]
    for _ in range(K_MEANS_ITERATIONS):
        assignments = _find_top_k_similar(sample, centroids, 1, workers)[:, 0]
        centroids = np.zeros_like(centroids)
        np.add.at(centroids, assignments, sample)
        centroids = normalize_vectors(centroids)
    nearest_clusters = _find_top_k_similar(unit_vectors, centroids, CLUSTERS_PER_NODE, workers)[
        embedded_nodes
    ]
    order = np.argsort(nearest_clusters.ravel(), kind="stable")
    bounds = np.searchsorted(nearest_clusters.ravel()[order], np.arange(cluster_count + 1))
    clusters = []
    for cluster in range(cluster_count):
        rows, rank = np.divmod(order[bounds[cluster] : bounds[cluster + 1]], CLUSTERS_PER_NODE)
        candidates = rng.permutation(embedded_nodes[rows])[:MAX_CANDIDATES_PER_CLUSTER]
        if (rank == 0).any():
            clusters.append((embedded_nodes[rows[rank == 0]], np.sort(candidates)))
    return clusters


def _find_top_k_similar(
    queries: np.ndarray,
    candidates: np.ndarray,
    count: int,
    workers: WorkerPool,
    excluded: sparse.csr_array | None = None,
) -> np.ndarray:
    """Return the indices of the `count` `candidates` with the largest dot product per query."""
    top_indices = np.empty((len(queries), count), np.int32)
    rows_per_task = max(COSINES_PER_TASK // max(len(candidates), 1), 128)

    def search(start: int) -> None:
        rows = slice(start, start + rows_per_task)
        cosines = queries[rows] @ candidates.T
        if excluded is not None:
            cosines[excluded[rows].nonzero()] = -np.inf
        select_largest_by_row(cosines, top_indices[rows])

    workers.run(search, range(0, len(queries), rows_per_task))
    return top_indices
