"""Vectors from the matrix that DeepWalk implicitly factorises (Qiu et al. 2018).

That matrix is the mean of the first `window` powers of the normalised adjacency matrix, so the two
share their eigenvectors. Every connected component has its own leading eigenvector, and a few
hundred small ones would take all dimensions, so each component is factorised separately.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from graphmill.core.threads import WorkerPool
from graphmill.methods.embedding.eigenvectors import EXTRA_VECTORS, compute_leading_eigenvectors

# Each degree is raised by this fraction of the mean degree (Qin and Rohe 2013). Otherwise the
# leading eigenvectors localise on the pendant trees of a sparse graph, and not on its core.
DEGREE_REGULARIZATION = 0.1
# Used for a component too large for a dense solver. With many close eigenvalues, as in a long
# path, the result mixes their eigenvectors.
SUBSPACE_ITERATIONS = 20
DENSE_ENTRIES_PER_TASK = 1 << 18
# A smaller component gets one thread, and several of them run in parallel.
MIN_NODES_FOR_THREADS = 8192


@dataclass
class _ComponentBatch:
    """Connected components of `size` nodes each, in consecutive `rows` of the sorted matrix."""

    rows: slice
    size: int


def compute_spectral_embedding(
    adjacency: sparse.csr_array, dim: int, window: int, seed: int, n_jobs: int | None
) -> np.ndarray:
    """Return (nodes, dim) unit vectors, with zeros for the nodes without a neighbor."""
    matrix, order, sizes = _sort_by_component(_normalize_adjacency(adjacency))
    vectors = np.zeros((len(order), dim), np.float32)
    max_dense_size = max(256, 2 * (dim + EXTRA_VECTORS))

    def embed_batch(batch: _ComponentBatch, workers: WorkerPool) -> None:
        block = matrix if batch.size == len(order) else matrix[batch.rows, batch.rows]
        if batch.size <= max_dense_size:
            eigenvalues, eigenvectors = _compute_dense_eigenvectors(block, batch.size, dim)
        else:
            eigenpairs = compute_leading_eigenvectors(
                block, dim, SUBSPACE_ITERATIONS, seed, workers
            )
            eigenvalues, eigenvectors = eigenpairs[0][None], eigenpairs[1][None]
        eigenvectors *= _compute_eigenvector_scales(eigenvalues, window)[:, None, :]
        if batch.rows != slice(0, sizes[0]):
            eigenvectors = _rotate_components(eigenvectors, rotation, [seed, 1, batch.rows.start])
        rows = eigenvectors.reshape(-1, eigenvectors.shape[2])
        norms = np.sqrt(np.einsum("ij,ij->i", rows, rows))
        rows /= np.maximum(norms, np.finfo(np.float32).tiny)[:, None]
        vectors[order[batch.rows], : rows.shape[1]] = rows

    batches = _batch_components(sizes, max_dense_size)
    with WorkerPool(n_jobs) as workers, WorkerPool(1) as one_thread:
        rotation = np.linalg.qr(np.random.default_rng([seed, 2, 1]).normal(size=(dim, dim)))[0]
        small_batches = [batch for batch in batches if batch.size < MIN_NODES_FOR_THREADS]
        workers.run(lambda batch: embed_batch(batch, one_thread), small_batches)
        for batch in batches:
            if batch.size >= MIN_NODES_FOR_THREADS:
                embed_batch(batch, workers)
    return vectors


def _normalize_adjacency(adjacency: sparse.csr_array) -> sparse.csr_array:
    """Return the regularized D^−½ W D^−½ of the symmetrized graph without loops, as float32."""
    matrix = sparse.csr_array(adjacency + adjacency.T)
    matrix = matrix - sparse.diags_array(matrix.diagonal())
    degrees = np.diff(matrix.indptr)
    if matrix.nnz == 0:
        return matrix.astype(np.float32)
    matrix.data /= matrix.data.max()
    # The added edges have the node's mean edge weight, so that low-weight regions are not damped.
    added_degree = DEGREE_REGULARIZATION * degrees[degrees > 0].mean()
    strengths = matrix.sum(axis=1) * (1 + added_degree / np.maximum(degrees, 1))
    sqrt_strengths = np.sqrt(np.where(strengths > 0, strengths, 1))
    matrix.data /= np.repeat(sqrt_strengths, degrees)
    matrix.data /= sqrt_strengths[matrix.indices]
    return matrix.astype(np.float32)


def _sort_by_component(
    matrix: sparse.csr_array,
) -> tuple[sparse.csr_array, np.ndarray, np.ndarray]:
    """Return the block-diagonal matrix, the node in each of its rows, and the blocks' sizes."""
    # In a symmetric matrix the strong components are the components, and need no transpose.
    component = connected_components(matrix, connection="strong")[1]
    sizes = np.bincount(component)
    order = np.lexsort((component, -sizes[component]))
    position = np.argsort(order).astype(matrix.indices.dtype)
    rows = matrix[order]
    blocks = sparse.csr_array((rows.data, position[rows.indices], rows.indptr), matrix.shape)
    return blocks, order, np.sort(sizes)[::-1]


def _batch_components(sizes: np.ndarray, max_dense_size: int) -> list[_ComponentBatch]:
    """Group components of equal size into batches. `sizes` is descending; size 1 is skipped."""
    batches, start = [], 0
    unique_sizes, counts = np.unique(sizes[sizes > 1], return_counts=True)
    for size, count in zip(unique_sizes[::-1].tolist(), counts[::-1].tolist(), strict=True):
        components_per_batch = 1
        if size <= max_dense_size:
            components_per_batch = max(DENSE_ENTRIES_PER_TASK // (size * max_dense_size), 1)
        stop = start + size * count
        for first_row in range(start, stop, size * components_per_batch):
            batches.append(
                _ComponentBatch(
                    slice(first_row, min(first_row + size * components_per_batch, stop)), size
                )
            )
        start = stop
    return batches


def _compute_dense_eigenvectors(
    blocks: sparse.csr_array, size: int, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return each block's leading eigenpairs: (blocks, count) and (blocks, size, count)."""
    entries = blocks.tocoo()
    stack = np.zeros((blocks.shape[0] // size, size, size), np.float32)
    stack[entries.row // size, entries.row % size, entries.col % size] = entries.data
    eigenvalues, eigenvectors = np.linalg.eigh(stack)
    return eigenvalues[:, ::-1][:, :count], eigenvectors[:, :, ::-1][:, :, :count]


def _compute_eigenvector_scales(eigenvalues: np.ndarray, window: int) -> np.ndarray:
    """Return √mean(λ¹, …, λ^window), with each λ divided by its component's largest."""
    relative = eigenvalues / eigenvalues[:, :1]
    mean_power = sum(relative**power for power in range(1, window + 1)) / window
    return np.sqrt(np.maximum(mean_power, 0)).astype(np.float32)


def _rotate_components(vectors: np.ndarray, rotation: np.ndarray, seed: list[int]) -> np.ndarray:
    """Apply `rotation` and per-component random signs, to decorrelate different components."""
    component_count, _, width = vectors.shape
    signs = np.random.default_rng(seed).choice(
        np.array([-1, 1], np.float32), (component_count, 1, len(rotation))
    )
    return (vectors @ rotation[:width].astype(np.float32)) * signs
