"""Infer from an edge table whether the graph is directed or bipartite, if no option says."""

import re

import numpy as np
from scipy import sparse

from graphmill.core.messages import Message, Option
from graphmill.data.correlations import is_declared_correlation
from graphmill.data.graph import Graph
from graphmill.data.keys import encode_unordered_pairs
from graphmill.data.matrices import build_boolean_matrix
from graphmill.io.cleaning import MIN_RECIPROCAL_FRACTION, is_symmetric_matrix
from graphmill.io.inference import headers
from graphmill.io.table import TextTable

# Distinct pairs must outnumber the nodes of each side by this much. Each excess pair halves the
# probability that the columns of a unipartite graph are disjoint.
MIN_EXCESS_PAIRS = 5
_DIRECTED_COMMENT = re.compile(r"(?<!not )(?<!non-)(?<!un-)\bdirected\b(?!\W*(false|no|0)\b)", re.I)


def infer_direction(graph: Graph, table: TextTable, endpoints: tuple[int, int]) -> None:
    """Set `graph.directed` if a comment, the column names or signed rows imply it.

    A symmetric table stays undirected. Signed weights must be symmetric too, since the weights of
    a row and its reverse would otherwise cancel.
    """
    has_signs = graph.signed and not is_declared_correlation(graph)
    if any(map(_DIRECTED_COMMENT.search, table.comments)):
        evidence = "A comment declares"
    elif headers.are_directed_roles(*map(table.get_column_name, endpoints)):
        evidence = "The column names imply"
    elif has_signs and _compute_reciprocal_fraction(graph) >= MIN_RECIPROCAL_FRACTION:
        evidence = "Signed rows that have a reverse row imply"
    else:
        return
    graph.directed = True
    if is_symmetric_matrix(graph.adjacency()) if has_signs else graph.is_symmetric():
        graph.directed = False
    else:
        graph.notes.append(
            Message(
                t"{evidence} that the edges are directed. If not, set {Option('directed', False)}."
            )
        )


def _compute_reciprocal_fraction(graph: Graph) -> float:
    """Return the fraction of the adjacent pairs that are listed in both directions."""
    arcs = build_boolean_matrix(graph.sources, graph.targets, len(graph.names))
    pair_count = sparse.triu(arcs + arcs.T, 1).nnz
    return sparse.triu(arcs.multiply(arcs.T), 1).nnz / max(pair_count, 1)


def infer_sides(graph: Graph, side_names: tuple[str, str]) -> None:
    """Set `graph.sides` if sources and targets are disjoint, and too many to be so by chance."""
    is_source = np.zeros(len(graph.names), bool)
    is_source[graph.sources] = True
    if is_source[graph.targets].any():
        return
    side_sizes = np.bincount(is_source, minlength=2)
    keys = np.sort(encode_unordered_pairs(graph.sources, graph.targets))
    if 1 + np.count_nonzero(np.diff(keys)) - side_sizes.max() >= MIN_EXCESS_PAIRS:
        graph.sides, graph.side_names = (~is_source).astype(np.int8), side_names
        graph.notes.append(
            Message(
                t"The two columns share no name, so they are sides. "
                t"If not, set {Option('bipartite', False)}."
            )
        )
