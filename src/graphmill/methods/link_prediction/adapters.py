"""Link scorers that wrap the output of other methods: vectors, blocks, or a score function."""

from collections.abc import Callable
from typing import Self

import numpy as np
from scipy import sparse

from graphmill.core.errors import InputError
from graphmill.core.threads import WorkerPool
from graphmill.methods.embedding.neighbors import NO_NODE, find_nearest_neighbors, normalize_vectors
from graphmill.methods.link_prediction.candidates import (
    compute_candidates_per_node,
    find_default_candidates,
)
from graphmill.methods.link_prediction.edge_set import EdgeSet
from graphmill.methods.link_prediction.products import apply_in_chunks, invert_nonzero
from graphmill.methods.link_prediction.scorer import LinkScorer, StoredModel

MAX_EXHAUSTIVE_CANDIDATES = 2_000_000


class VectorScorer(LinkScorer):
    """Scores a pair by the cosine similarity of its vectors."""

    stored_as = "vectors"

    def set_vectors(self, vectors: np.ndarray) -> Self:
        self._unit_vectors = normalize_vectors(vectors)
        return self

    def _compute_scores(self, pairs: np.ndarray, workers: WorkerPool) -> np.ndarray:
        def compute_cosines(chunk: np.ndarray) -> np.ndarray:
            return np.einsum(
                "ij,ij->i", self._unit_vectors[chunk[:, 0]], self._unit_vectors[chunk[:, 1]]
            )

        return apply_in_chunks(compute_cosines, pairs, workers).astype(float)

    def _find_candidates(self, workers: WorkerPool) -> np.ndarray:
        edge_set = self.network_
        if edge_set.sides is not None:
            return _find_generic_candidates(edge_set, workers)
        excluded = None if edge_set.directed else edge_set.adjacency
        nearest = find_nearest_neighbors(
            self._unit_vectors, compute_candidates_per_node(edge_set), workers, excluded
        )
        sources, ranks = np.nonzero(nearest != NO_NODE)
        pairs = np.column_stack([sources, nearest[sources, ranks]])
        return np.concatenate([pairs, pairs[:, ::-1]]) if edge_set.directed else pairs

    def _to_stored(self) -> StoredModel:
        return {"vectors": self._unit_vectors}

    def restore(self, stored: StoredModel) -> Self:
        self._unit_vectors = stored["vectors"]
        return super().restore(stored)


class BlockScorer(LinkScorer):
    """Scores a pair by its expected edge count under a degree-corrected block model."""

    stored_as = "blocks"

    def set_blocks(self, blocks: np.ndarray) -> Self:
        self._blocks = np.unique(blocks, return_inverse=True)[1]
        return self

    def _compute_scores(self, pairs: np.ndarray, workers: WorkerPool) -> np.ndarray:
        edge_set, blocks = self.network_, self._blocks
        endpoint_blocks = tuple(blocks[edge_set.decode_keys(edge_set.keys)].T)
        block_edge_counts = sparse.csr_array(
            (np.ones(len(edge_set.keys)), endpoint_blocks), shape=(blocks.max() + 1,) * 2
        )
        if not edge_set.directed:
            block_edge_counts = block_edge_counts + block_edge_counts.T
        if len(pairs) == 0:
            return np.empty(0)
        expected = block_edge_counts[blocks[pairs[:, 0]], blocks[pairs[:, 1]]]
        for nodes, degrees in zip(pairs.T, edge_set.out_in_degrees, strict=True):
            expected = (
                expected * (degrees * invert_nonzero(np.bincount(blocks, degrees))[blocks])[nodes]
            )
        return expected

    def _find_candidates(self, workers: WorkerPool) -> np.ndarray:
        return _find_generic_candidates(self.network_, workers)

    def _to_stored(self) -> StoredModel:
        return {"blocks": self._blocks}

    def restore(self, stored: StoredModel) -> Self:
        return super().restore(stored).set_blocks(stored["blocks"])


class FunctionScorer(LinkScorer):
    """Scores pairs of ids with a function. Only its ranking is stored, not the function."""

    stored_as = "list"
    _function: Callable[[np.ndarray], np.ndarray] | None = None

    def set_function(self, function: Callable[[np.ndarray], np.ndarray]) -> Self:
        self._function = function
        return self

    def _compute_scores(self, pairs: np.ndarray, workers: WorkerPool) -> np.ndarray:
        if self._function is None:
            raise InputError(
                "This model comes from a custom method, whose code is not stored. It can list its "
                "top-ranked links, but cannot score a given node or pair."
            )
        with WorkerPool(1) as one_thread:  # the function may not be thread-safe
            return apply_in_chunks(self._function, pairs, one_thread).astype(float)

    def _find_candidates(self, workers: WorkerPool) -> np.ndarray:
        return _find_generic_candidates(self.network_, workers)


def _find_generic_candidates(edge_set: EdgeSet, workers: WorkerPool) -> np.ndarray:
    """Return all non-edges of a small graph, and the default candidates of a large one."""
    if edge_set.count_valid_pairs() <= MAX_EXHAUSTIVE_CANDIDATES:
        return edge_set.list_non_edges(np.arange(edge_set.node_count))
    return edge_set.decode_keys(find_default_candidates(edge_set, None, workers).keys)
