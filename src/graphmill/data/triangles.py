"""Exact triangle counts of a simple undirected graph."""

import numpy as np

from graphmill.data.matrices import build_boolean_matrix
from graphmill.kernels.jit import kernel


def count_node_triangles(first: np.ndarray, second: np.ndarray, degree: np.ndarray) -> np.ndarray:
    """Count the triangles at each node. Each edge (`first[i]`, `second[i]`) is listed once."""
    # Orienting each edge toward its endpoint of higher degree bounds out-degrees by √(2m).
    rank = np.empty(len(degree), np.int32)
    rank[np.argsort(degree, kind="stable")] = np.arange(len(degree))
    first_rank, second_rank = rank[first], rank[second]
    oriented = build_boolean_matrix(
        np.minimum(first_rank, second_rank), np.maximum(first_rank, second_rank), len(degree)
    )
    counts = np.zeros(len(degree), np.int64)
    indptr, indices = oriented.indptr.astype(np.int64), oriented.indices.astype(np.uint32)
    count_triangles(indptr, indices, np.zeros(len(degree), np.uint8), counts)
    return counts[rank]


@kernel
def count_triangles(
    indptr: np.ndarray, indices: np.ndarray, is_neighbor: np.ndarray, counts: np.ndarray
) -> None:
    """Add each node's triangles to `counts`, for a CSR graph oriented from low to high ids.

    `is_neighbor` is a zeroed buffer with one entry for each node.
    """
    for low in range(len(counts)):
        neighbors = indices[indptr[low] : indptr[low + 1]]
        for middle in neighbors:
            is_neighbor[middle] = 1
        for middle in neighbors:
            triangle_count = 0
            for high in indices[indptr[middle] : indptr[middle + 1]]:
                counts[high] += is_neighbor[high]
                triangle_count += is_neighbor[high]
            counts[middle] += triangle_count
            counts[low] += triangle_count
        for middle in neighbors:
            is_neighbor[middle] = 0
