"""The base class of the node embeddings: graph input, and lookup of vectors by node."""

from abc import ABC, abstractmethod
from typing import Self

import numpy as np
from scipy import sparse

from graphmill.core.errors import InputError
from graphmill.data.embedding import Embedding
from graphmill.data.names import Names
from graphmill.io.adjacency import Adjacency, resolve_node_ids
from graphmill.methods.embedding.parameters import EmbedderParameters


class NodeEmbedder(EmbedderParameters, ABC):
    def fit(self, graph: object = None, y: object = None) -> Self:
        """Learn a vector for every node.

        Parameters
        ----------
        graph : Graph, adjacency matrix, or NetworkX or igraph graph
            If the constructor was given the graph, this is a list of its nodes instead, as a
            `Pipeline` passes it. All nodes are embedded either way.
        y : ignored
        """
        settings = self.get_validated_params()
        adjacency = Adjacency.from_graph(graph if self.graph is None else self.graph)
        if self.graph is not None and graph is not None:
            self._validate_nodes(graph, adjacency)
        self.embedding_ = self._embed(adjacency.matrix, settings)
        self.names_ = adjacency.names
        self.unreached_ = ~self.embedding_.any(axis=1)
        return self

    def transform(self, nodes: object) -> np.ndarray:
        """Return the vectors of `nodes`, which are names if the graph has names, or else ids."""
        return self.embedding_[resolve_node_ids(nodes, self.names_, len(self.embedding_))]

    def named(self) -> Embedding:
        """Return the vectors and the node names as an `Embedding`, which can be saved."""
        return Embedding(self.names_ or Names.from_count(len(self.embedding_)), self.embedding_)

    @abstractmethod
    def _embed(self, matrix: sparse.csr_array, settings: Self) -> np.ndarray:
        """Return (nodes, dim) vectors, with zeros for the nodes that cannot be embedded."""

    def _validate_nodes(self, nodes: object, adjacency: Adjacency) -> None:
        try:
            resolve_node_ids(nodes, adjacency.names, adjacency.matrix.shape[0])
        except InputError as error:
            raise InputError(
                f"{type(self).__name__} already has a graph, so `fit` takes its nodes. {error}"
            ) from None
