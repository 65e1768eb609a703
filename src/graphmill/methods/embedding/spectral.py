"""Spectral embedding: a factorization of the matrix that DeepWalk approximates."""

import numpy as np
from scipy import sparse

from graphmill.kernels.random import resolve_seed
from graphmill.methods.embedding.embedder import NodeEmbedder
from graphmill.methods.embedding.factorization import compute_spectral_embedding
from graphmill.methods.embedding.parameters import SpectralParameters


class SpectralEmbedding(SpectralParameters, NodeEmbedder):
    def _embed(self, matrix: sparse.csr_array, settings: SpectralParameters) -> np.ndarray:
        seed = resolve_seed(settings.random_state)
        return compute_spectral_embedding(
            matrix, settings.dim, settings.window, seed, settings.n_jobs
        )
