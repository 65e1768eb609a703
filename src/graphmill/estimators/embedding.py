"""Node embeddings as scikit-learn transformers."""

from typing import Any

import numpy as np
from sklearn.utils import TransformerTags
from sklearn.utils.validation import check_is_fitted

from graphmill.data.embedding import Embedding
from graphmill.estimators.base import EmbeddingMixin, Estimator
from graphmill.methods.embedding import deepwalk, spectral
from graphmill.methods.embedding.embedder import NodeEmbedder


class EmbeddingEstimator(EmbeddingMixin, Estimator, NodeEmbedder):
    def transform(self, nodes: object) -> np.ndarray:
        """Return the vectors of `nodes`, which are names if the graph has names, or else ids."""
        check_is_fitted(self)
        return super().transform(nodes)

    def named(self) -> Embedding:
        """Return the vectors and the node names as an `Embedding`, which can be saved."""
        check_is_fitted(self)
        return super().named()

    def _select_samples(self, X: object) -> object:
        if self.graph is not None:
            return X
        ids = np.arange(len(self.embedding_))
        return ids if self.names_ is None else self.names_.tagged(ids)

    @property
    def _n_features_out(self) -> int:
        return self.embedding_.shape[1]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags = TransformerTags(preserves_dtype=[])
        tags.input_tags.one_d_array = tags.input_tags.string = True
        return tags


class DeepWalk(EmbeddingEstimator, deepwalk.DeepWalk):
    """Embed nodes so that those which co-occur in random walks have similar vectors.

    Skip-gram is trained on the walks, which follow weights and direction.

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    embedding_ : ndarray of shape (nodes, dim)
        The vectors, in the order of the graph's nodes.
    unreached_ : ndarray of shape (nodes,)
        Mask of the nodes without an edge. Their vectors are zero.

    References
    ----------
    Perozzi, Al-Rfou and Skiena (2014). DeepWalk: online learning of social representations.

    Grover and Leskovec (2016). node2vec: scalable feature learning for networks.

    Examples
    --------
    >>> import numpy as np
    >>> from graphmill import DeepWalk
    >>> two_cliques = np.kron(np.eye(2), np.ones((5, 5)))
    >>> DeepWalk(dim=8).fit(two_cliques).embedding_.shape
    (10, 8)

    In a pipeline the graph is a parameter, and the samples are its nodes:

    >>> from sklearn.linear_model import LogisticRegression
    >>> from sklearn.pipeline import make_pipeline
    >>> model = make_pipeline(DeepWalk(graph=two_cliques, dim=8), LogisticRegression())
    >>> model.fit([0, 9], ["left", "right"]).predict([1, 8]).tolist()
    ['left', 'right']
    """


class SpectralEmbedding(EmbeddingEstimator, spectral.SpectralEmbedding):
    """Embed nodes by factorizing DeepWalk's matrix, in a small fraction of DeepWalk's time.

    The vectors are the leading eigenvectors of the normalised adjacency matrix, weighted as walks
    of up to `window` steps weigh them. Weights are used; direction and loops are ignored. Each
    component is embedded separately, and vectors of different components are unrelated.

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    embedding_ : ndarray of shape (nodes, dim)
        Unit vectors, in the order of the graph's nodes.
    unreached_ : ndarray of shape (nodes,)
        Mask of the nodes without a neighbour. Their vectors are zero.

    References
    ----------
    Qiu, Dong, Ma, Li, Wang and Tang (2018). Network embedding as matrix factorization: unifying
    DeepWalk, LINE, PTE, and node2vec.

    Examples
    --------
    >>> import numpy as np
    >>> from graphmill import SpectralEmbedding
    >>> path = np.eye(9, k=1) + np.eye(9, k=-1)
    >>> vectors = SpectralEmbedding(dim=4).fit_transform(path)
    >>> np.argsort(-vectors @ vectors[0])[:3].tolist()
    [0, 1, 2]
    """
