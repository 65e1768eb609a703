"""The validated adjacency matrix that is the input of every graph estimator."""

import os
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import sparse

from graphmill.core.errors import InputError
from graphmill.data.graph import VALID_WEIGHT_DESCRIPTION, Graph, are_valid_weights
from graphmill.data.names import Names, validate_1d, validate_ids
lazy from graphmill.io.graphs import read_graph


class NegativeEdgesWarning(UserWarning):
    """A method that needs positive weights was given a signed graph."""


@dataclass
class Adjacency:
    """A canonical CSR `matrix` of the positive edges, which may share memory with the input."""

    matrix: sparse.csr_array
    names: Names | None

    @classmethod
    def from_graph(cls, graph: object) -> Adjacency:
        """Convert a `Graph`, a NetworkX or igraph graph, a data frame, or a square matrix."""
        if is_foreign_graph(graph):
            graph = as_graph(graph)
        if isinstance(graph, Graph):
            _validate_signs(graph.weights)
            return cls(validate_matrix(graph.keep_positive_edges().adjacency()), graph.names)
        matrix = validate_matrix(graph)
        _validate_signs(matrix.data)
        if matrix.data.min(initial=0) < 0:
            matrix = matrix.multiply(matrix > 0).tocsr()
        return cls(matrix, None)


def _validate_signs(weights: np.ndarray) -> None:
    """Warn if some `weights` are negative, and raise if none is positive then."""
    if weights.min(initial=0) < 0:
        if weights.max() <= 0:
            raise InputError("No weight is positive, and this method uses only positive edges.")
        warn_of_negative_edges()


def warn_of_negative_edges() -> None:
    """Issue a `NegativeEdgesWarning` at the user's call, where Python shows it once."""
    warnings.warn(
        "The graph has negative edges, and this method uses only the positive ones.",
        NegativeEdgesWarning,
        skip_file_prefixes=(str(Path(__file__).parents[1]) + os.sep,),
    )


def validate_matrix(raw_matrix: object) -> sparse.csr_array:
    """Return a square matrix of valid weights as canonical CSR, without stored zeros."""
    try:
        matrix = sparse.csr_array(raw_matrix, dtype=np.float64)
        matrix.check_format(full_check=True)
    except (TypeError, ValueError) as error:
        raise InputError(
            "The graph must be an adjacency matrix, a NetworkX or igraph graph, or come from "
            f"read_graph: {error}"
        ) from None
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or matrix.shape[0] == 0:
        raise InputError(f"An adjacency matrix is square and not empty. Got {matrix.shape}.")
    min_weight, max_weight = matrix.data.min(initial=1), matrix.data.max(initial=1)
    if not are_valid_weights(np.array([min_weight, max_weight])).all():
        raise InputError(f"Each edge weight must be {VALID_WEIGHT_DESCRIPTION}.")
    if min_weight <= 0 or not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
    return matrix


def is_foreign_graph(graph: object) -> bool:
    """Return whether `graph` is a NetworkX, igraph or pandas object, without importing them."""
    libraries = {base.__module__.partition(".")[0] for base in type(graph).__mro__}
    return bool(libraries & {"networkx", "igraph", "pandas"})


def as_graph(graph: object) -> Graph:
    """Convert any input of `Adjacency.from_graph` to a `Graph`, with its node order and signs.

    The nodes of a matrix are named by row index, and it is directed unless it is symmetric.
    """
    if isinstance(graph, Graph):
        return graph

    return read_graph(graph if is_foreign_graph(graph) else validate_matrix(graph))


def resolve_node_ids(nodes: object, names: Names | None, node_count: int) -> np.ndarray:
    """Return the ids of `nodes`: resolved by `names`, or validated as ids if `names` is None."""
    if names is not None:
        return names.resolve(nodes)
    return validate_ids(validate_1d(np.asarray(nodes), "node"), node_count, "node")
