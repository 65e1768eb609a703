"""The mixing matrix: how many links join each pair of classes, observed and expected."""

import numpy as np
from scipy import sparse

from graphmill.analysis.degrees.distribution import ColumnArrays
from graphmill.analysis.degrees.simple_graph import SimpleGraph
from graphmill.data.graph import Graph, Labels

MAX_CLASSES = 200
MIXING_COLUMNS = ("source", "target", "observed", "expected")


def build_class_matrix(labels: Labels, node_count: int) -> sparse.csr_array:
    """Return the (nodes, classes) indicator matrix."""
    shape = node_count, len(labels.classes)
    return sparse.csr_array((np.ones(len(labels.pairs)), labels.pairs.T), shape)


def build_mixing_table(graph: Graph, simple: SimpleGraph) -> ColumnArrays:
    """Return a row for each ordered pair of the `MAX_CLASSES` largest classes, or no rows.

    `observed` counts the links between labeled nodes, an undirected one in both orders. `expected`
    is its mean if their endpoints are paired at random, across the sides of a bipartite graph.
    """
    if graph.labels is None or len(graph.labels.classes) < 2:
        return {name: np.empty(0) for name in MIXING_COLUMNS}
    class_matrix = build_class_matrix(graph.labels, len(graph.names))
    nodes = np.flatnonzero(np.diff(class_matrix.indptr))
    classes = np.argsort(-graph.labels.class_sizes, kind="stable")[:MAX_CLASSES]
    class_matrix = class_matrix[nodes][:, classes]
    adjacency = simple.adjacency[nodes][:, nodes].astype(float)
    sides = np.zeros(len(nodes)) if graph.sides is None else graph.sides[nodes]
    expected = np.zeros((len(classes), len(classes)))
    for is_source in (sides == 0, sides == 1):
        out_degrees, in_degrees = adjacency.sum(axis=1) * is_source, is_source @ adjacency
        if link_count := out_degrees.sum():
            expected += np.outer(out_degrees @ class_matrix, in_degrees @ class_matrix) / link_count
    names = graph.labels.classes.texts[classes]
    return {
        "source": np.repeat(names, len(names)),
        "target": np.tile(names, len(names)),
        "observed": (class_matrix.T @ adjacency @ class_matrix).toarray().ravel().astype(np.int64),
        "expected": expected.ravel(),
    }
