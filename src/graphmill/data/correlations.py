"""Recognize a graph whose weights are correlations."""

import re

import numpy as np

from graphmill.data.graph import Graph

# Correlations that were computed in single precision may differ this much from 1.
UNIT_TOLERANCE = 1e-5
# A matrix with missing entries, or entries that were rounded to 0, still has this density.
MIN_MATRIX_DENSITY = 0.9
CORRELATION_COLUMN_PATTERN = re.compile(
    r"corr|pearson|spearman|kendall|^(r|cor|rho|pcc)$", re.IGNORECASE
)


def is_declared_correlation(graph: Graph) -> bool:
    """Return whether the weights came with a unit diagonal, or under a correlation's name."""
    has_name = CORRELATION_COLUMN_PATTERN.search(graph.weight or "") is not None
    has_diagonal = bool(graph.counts.get("diagonal_rows"))
    return (has_name or has_diagonal) and np.abs(graph.weights).max(initial=0) <= 1 + UNIT_TOLERANCE


def is_signed_matrix(graph: Graph) -> bool:
    """Return whether the graph is signed and nearly complete, as undeclared correlations are."""
    return graph.signed and compute_density(graph) >= MIN_MATRIX_DENSITY


def compute_density(graph: Graph) -> float:
    """Return the edges per pair of nodes, without self-loops and the nodes that have no other."""
    is_link = graph.sources != graph.targets
    node_count = np.count_nonzero(
        np.bincount(np.append(graph.sources[is_link], graph.targets[is_link]))
    )
    return float(is_link.sum() / max(node_count * (node_count - 1) / 2, 1))
