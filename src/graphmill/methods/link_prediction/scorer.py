"""The base class of link scorers: pair lookup by name, ranking of non-edges, and storage."""

from abc import ABC, abstractmethod
from numbers import Integral
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse
lazy import pandas as pd

from graphmill.core.atomic import PathLike
from graphmill.core.errors import InputError
from graphmill.core.threads import WorkerPool
from graphmill.data import storage
from graphmill.data.graph import Graph
from graphmill.data.names import Names
from graphmill.io.adjacency import (
    as_graph,
    is_foreign_graph,
    resolve_node_ids,
    validate_matrix,
    warn_of_negative_edges,
)
from graphmill.methods.link_prediction.candidates import find_hub_candidates
from graphmill.methods.link_prediction.edge_set import EdgeSet
from graphmill.methods.link_prediction.parameters import ScorerParameters
from graphmill.methods.link_prediction.reasons import explain_pairs

STORED_TYPE = "link model"
MAX_EXHAUSTIVE_PAIRS = 100_000

# What `storage.load` returns: arrays, and the values of a JSON header.
StoredModel = dict[str, Any]
_STORED_EDGE_SET_KEYS = {
    "nodes": "node_count",
    "directed": "directed",
    "sides": "sides",
    "keys": "keys",
    "weights": "weights",
    "times": "times",
    "negative_keys": "negative_keys",
}


class PairRanking(NamedTuple):
    """Non-edges and their scores, in descending order of score."""

    pairs: np.ndarray
    scores: np.ndarray


class LinkScorer(ScorerParameters, ABC):
    """Subclasses define `_compute_scores`, `_find_candidates` and optionally `_fit_graph`."""

    stored_as: str
    takes_signed_graph = True  # so that no negative edge is proposed

    def fit(self, graph: object, y: object = None) -> Self:
        """Learn from a `Graph`, an adjacency matrix, or a NetworkX or igraph graph.

        A matrix is directed unless it is symmetric. Only positive edges are learned from, and a
        negative edge is never proposed.
        """
        with WorkerPool(self.get_validated_params().n_jobs) as workers:
            self._fit_graph(self._set_graph(graph), workers)
        return self

    def _set_graph(self, graph: object) -> Graph:
        """Set `network_` and `names_` from `graph`, and return it as a `Graph`."""
        has_names = isinstance(graph, Graph) or is_foreign_graph(graph)
        input_graph = (
            as_graph(graph) if has_names else _convert_matrix_to_graph(validate_matrix(graph))
        )
        if input_graph.signed:
            warn_of_negative_edges()
        edge_set = EdgeSet.from_graph(input_graph)
        if len(edge_set.keys) == 0:
            raise InputError(
                "The graph has no edge between two distinct nodes, or only negative ones."
            )
        self.network_, self.names_ = edge_set, input_graph.names if has_names else None
        self._ranking: PairRanking | None = None
        return input_graph

    def score_pairs(self, pairs: object) -> np.ndarray:
        """Return a score for each pair; higher is likelier.

        Parameters
        ----------
        pairs : array-like of shape (pairs, 2), or a data frame with `source` and `target`
            Names if the graph has them, and otherwise ids.
        """
        with WorkerPool(self.n_jobs) as workers:
            return self._compute_scores(self.resolve_pair_ids(pairs), workers)

    def resolve_pair_ids(self, pairs: Any) -> np.ndarray:
        """Convert `pairs`, in any form that `score_pairs` accepts, to (pairs, 2) ids."""
        node_count = self._get_fitted_edge_set().node_count
        if {"source", "target"} <= set(getattr(pairs, "columns", ())):
            pairs = pairs[["source", "target"]]
        is_list = isinstance(pairs, list | tuple)
        table = np.array(pairs, object) if is_list else np.asanyarray(pairs)
        if table.size == 0:
            return np.empty((0, 2), np.int64)
        if table.ndim != 2 or table.shape[1] != 2:
            raise InputError(
                f"pairs must be a list of (source, target), but has shape {table.shape}."
            )
        endpoints = table.ravel().tolist() if is_list else table.ravel()
        return resolve_node_ids(endpoints, self.names_, node_count).reshape(-1, 2)

    def missing(self, count: int = 100, node: object = None) -> pd.DataFrame:
        """Return the most likely missing links, in descending order of score.

        Parameters
        ----------
        count : int
            The maximum number of rows.
        node : name or id, optional
            List only this node's links. In a directed graph, both outgoing and incoming.

        Returns
        -------
        DataFrame
            The columns are `source`, `target`, `score` and `reason`.
        """
        if isinstance(count, bool) or not isinstance(count, Integral) or count < 1:
            raise InputError(f"count={count!r}: expected an integer of at least 1.")
        pairs, scores = self.rank_candidates() if node is None else self._rank_node_pairs(node)
        return pd.DataFrame(self.tabulate_pairs(pairs[:count], scores[:count]))

    def rank_candidates(self) -> PairRanking:
        """Return the cached ranking of the candidates, by id. A small graph ranks all non-edges."""
        edge_set = self._get_fitted_edge_set()
        if self._ranking is None:
            with WorkerPool(self.n_jobs) as workers:
                if edge_set.count_valid_pairs() <= MAX_EXHAUSTIVE_PAIRS:
                    pairs = edge_set.list_non_edges(np.arange(edge_set.node_count))
                else:
                    pairs = np.concatenate(
                        [self._find_candidates(workers), find_hub_candidates(edge_set)]
                    )
                keys = np.sort(
                    edge_set.encode_pairs(pairs)
                )  # np.unique hashes, which is far slower
                pairs = edge_set.decode_keys(keys[np.diff(keys, prepend=-1) > 0])
                self._ranking = self._rank_pairs(pairs[edge_set.is_non_edge(pairs)], workers)
        return self._ranking

    def tabulate_pairs(self, pairs: np.ndarray, scores: np.ndarray) -> dict[str, np.ndarray]:
        """Return the columns `source`, `target`, `score` and `reason` for `pairs` of ids."""
        endpoints = pairs if self.names_ is None else self.names_[pairs]
        reasons = explain_pairs(
            self.network_, self.names_, pairs, self._compute_attribute_cosines(pairs)
        )
        return {
            "source": endpoints[:, 0],
            "target": endpoints[:, 1],
            "score": scores,
            "reason": reasons,
        }

    def save(self, path: PathLike) -> None:
        """Store the model with its graph, for `graphmill predict` and `load`."""
        ranking = self.rank_candidates()
        stored: StoredModel = {"pairs": ranking.pairs, "scores": ranking.scores}
        stored |= storage.pack_fields(self.network_, _STORED_EDGE_SET_KEYS)
        stored["names"] = None if self.names_ is None else self.names_.texts
        stored["scorer"] = self.stored_as
        storage.save(path, STORED_TYPE, stored | self._to_stored())

    def restore(self, stored: StoredModel) -> Self:
        """Set the fitted state from the `stored` mapping that `save` wrote."""
        self.network_ = EdgeSet(**storage.unpack_fields(stored, _STORED_EDGE_SET_KEYS))
        self.names_ = None if stored["names"] is None else Names(stored["names"])
        self._ranking = PairRanking(stored["pairs"], stored["scores"])
        return self

    def _fit_graph(self, graph: Graph, workers: WorkerPool) -> None:
        pass

    @abstractmethod
    def _compute_scores(self, pairs: np.ndarray, workers: WorkerPool) -> np.ndarray:
        """Return a score for each pair of ids."""

    @abstractmethod
    def _find_candidates(self, workers: WorkerPool) -> np.ndarray:
        """Return pairs that are likely to score highest. They may include duplicates and edges."""

    def _to_stored(self) -> StoredModel:
        return {}

    def _compute_attribute_cosines(self, pairs: np.ndarray) -> np.ndarray:
        return np.zeros(len(pairs))

    def _rank_pairs(self, pairs: np.ndarray, workers: WorkerPool) -> PairRanking:
        scores = self._compute_scores(pairs, workers)
        # Break ties randomly, since the node order may leak information about the edges.
        order = np.random.default_rng(0).permutation(len(pairs))
        order = order[np.argsort(-scores[order], kind="stable")]
        return PairRanking(pairs[order], scores[order])

    def _rank_node_pairs(self, node: object) -> PairRanking:
        """Return the ranking of all non-edges that have `node` as an endpoint."""
        edge_set = self._get_fitted_edge_set()
        query_node = resolve_node_ids([node], self.names_, edge_set.node_count)[0]
        pairs = np.column_stack(
            [np.full(edge_set.node_count, query_node), np.arange(edge_set.node_count)]
        )
        if edge_set.directed:
            pairs = np.concatenate([pairs, pairs[:, ::-1]])
        with WorkerPool(self.n_jobs) as workers:
            return self._rank_pairs(pairs[edge_set.is_non_edge(pairs)], workers)

    def _get_fitted_edge_set(self) -> EdgeSet:
        if not hasattr(self, "network_"):
            raise InputError(f"This {type(self).__name__} is not fitted yet. Call `fit` first.")
        return self.network_


def _convert_matrix_to_graph(matrix: sparse.csr_array) -> Graph:
    directed = (matrix != matrix.T).nnz > 0
    edges = sparse.coo_array(matrix if directed else sparse.triu(matrix))
    names = Names.from_count(matrix.shape[0])
    return Graph(names, edges.row, edges.col, directed, {"weight": edges.data}, "weight")
