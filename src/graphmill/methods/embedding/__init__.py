"""Node embeddings: DeepWalk, node2vec, spectral embedding, and vectors read from a file."""
