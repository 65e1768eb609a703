"""The protocols that a class implements to be a method of each type, built-in or custom.

A constructor takes the method's parameters as keywords. If it has `random_state` or `n_jobs`, the
workflow supplies those. Ids are row indices of `graph.adjacency()`, and a method under evaluation
gets the graph without its labels and values.
"""

from typing import Literal, Protocol, runtime_checkable

lazy from numpy import ndarray

lazy from graphmill.data.graph import Graph
lazy from graphmill.data.triples import Triples

# A protocol evaluates the types of its attributes; an alias keeps NumPy out of a dry run.
type FittedArray = ndarray

Kind = Literal["classifier", "regressor", "embedder", "pair scorer", "triple scorer", "partitioner"]


@runtime_checkable
class Classifier(Protocol):
    """A node classifier, built as `Method(graph, **parameters)`.

    Optional: `unreached_` masks the nodes for which it has no information, and `remark()` returns a
    note for the report. With `takes_label_matrix = True`, `fit` gets a row of 0 and 1 for each
    node, with a column for every class of the data. With `fit_again(nodes, labels)`, one instance
    serves all splits, and may cache what it computed without labels.
    """

    classes_: FittedArray

    def fit(self, nodes: ndarray, labels: ndarray, /) -> object:
        """Fit to the class ids `labels` of `nodes`. A node appears once for each of its classes."""

    def predict_proba(self, nodes: ndarray, /) -> ndarray:
        """Return (nodes, classes) probabilities, in the order of `classes_`."""


@runtime_checkable
class Regressor(Protocol):
    """A node regressor, built as `Method(graph, **parameters)`.

    Optional: `unreached_` and `fit_again`, as for a classifier, and `predict_interval(nodes,
    coverage)`, which gives (nodes, 2) bounds whose coverage is then measured.
    """

    def fit(self, nodes: ndarray, values: ndarray, /) -> object:
        """Fit to the `values` of `nodes`."""

    def predict(self, nodes: ndarray, /) -> ndarray:
        """Return the predicted value of each of `nodes`."""


@runtime_checkable
class Embedder(Protocol):
    """`embedding_` is (nodes, dimensions). A row of zeros means that the node has no vector."""

    embedding_: FittedArray

    def fit(self, graph: Graph, /) -> object:
        """Learn a vector for each node."""


@runtime_checkable
class PairScorer(Protocol):
    def fit(self, graph: Graph, /) -> object:
        """Fit to `graph`, from which the held-out edges have been removed."""

    def score_pairs(self, pairs: ndarray, /) -> ndarray:
        """Return a score for each (source, target) row; higher is likelier."""


@runtime_checkable
class TripleScorer(Protocol):
    def fit(self, triples: Triples, /) -> object:
        """Fit to `triples.train`. `triples.valid` may be used for model selection."""

    def score_triples(self, facts: ndarray, /) -> ndarray:
        """Return a score for each (head, relation, tail) row; higher is likelier."""


@runtime_checkable
class Partitioner(Protocol):
    """`blocks_` is (levels, nodes): each node's block, from the finest level up."""

    blocks_: FittedArray

    def fit(self, graph: Graph, /) -> object:
        """Partition the nodes of `graph` into blocks."""


CONTRACTS: dict[Kind, type] = {
    "classifier": Classifier,
    "regressor": Regressor,
    "embedder": Embedder,
    "pair scorer": PairScorer,
    "triple scorer": TripleScorer,
    "partitioner": Partitioner,
}
