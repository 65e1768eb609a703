"""A graph without weights, self-loops or parallel edges, with what several statistics share."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from graphmill.analysis.communities.leiden import renumber_by_size
from graphmill.analysis.degrees.kernels import peel_cores
from graphmill.data.graph import Graph
from graphmill.data.matrices import build_boolean_matrix
from graphmill.data.triangles import count_node_triangles


class SimpleGraph:
    """`adjacency` has the directions of a directed graph. All else ignores them.

    `pairs` lists each adjacent pair once. `degrees`, `triangles`, `wedges` and `components` have a
    value for each node.
    """

    def __init__(self, graph: Graph) -> None:
        is_not_loop = graph.sources != graph.targets
        arcs = build_boolean_matrix(
            graph.sources[is_not_loop], graph.targets[is_not_loop], len(graph.names)
        )
        self.symmetric = arcs + arcs.T
        self.adjacency = arcs if graph.directed else self.symmetric
        self.pairs = sparse.triu(self.symmetric, format="coo")
        self.degrees = np.diff(self.symmetric.indptr).astype(np.int64)
        self.triangles = count_node_triangles(self.pairs.row, self.pairs.col, self.degrees)
        self.wedges = self.degrees * (self.degrees - 1) / 2
        self.components = renumber_by_size(connected_components(arcs, connection="weak")[1])

    def compute_clustering(self) -> np.ndarray:
        return self.triangles / np.maximum(self.wedges, 1)

    def compute_core_numbers(self) -> np.ndarray:
        cores, order = self.degrees.copy(), np.argsort(self.degrees, kind="stable")
        bin_starts = np.searchsorted(cores[order], np.arange(cores.max() + 1))
        peel_cores(*get_index_arrays(self.symmetric), order, np.argsort(order), bin_starts, cores)
        return cores


def get_index_arrays(matrix: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
    """Return `indptr` and `indices` in the unsigned type of the kernels."""
    return matrix.indptr.astype(np.uint32), matrix.indices.astype(np.uint32)
