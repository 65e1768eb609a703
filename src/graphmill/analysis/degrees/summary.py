"""Summary statistics of a graph.

Triangles, clustering and assortativity are those of the simple undirected graph: no directions,
self-loops, parallel or negative edges. A statistic that is undefined for the graph is omitted.
"""

import numpy as np
from scipy import sparse

from graphmill.analysis.degrees.mixing import build_class_matrix
from graphmill.analysis.degrees.simple_graph import SimpleGraph
from graphmill.data.graph import Graph

# These give a fraction with a standard error of at most 0.0011.
SAMPLED_PAIR_COUNT = 200_000


def summarize_graph(graph: Graph, simple: SimpleGraph | None = None) -> dict[str, float]:
    """Return the counts, clustering, reciprocity, assortativity and homophily, by name.

    `simple` is the simple graph of the positive edges, if the caller has it.
    """
    simple = simple or SimpleGraph(graph.keep_positive_edges())
    statistics: dict[str, float] = {"nodes": len(graph.names), "edges": len(graph.sources)}
    if graph.signed:
        statistics["negative_edges"] = int(np.count_nonzero(graph.weights < 0))
    statistics |= {
        "components": int(simple.components.max()) + 1,
        "largest_component": int(np.count_nonzero(simple.components == 0)),
        "triangles": int(simple.triangles.sum() // 3),
        "mean_clustering": float(simple.compute_clustering().mean()),
    }
    if simple.wedges.any():
        statistics["transitivity"] = float(simple.triangles.sum() / simple.wedges.sum())
    if graph.directed and (arc_count := simple.adjacency.nnz):
        statistics["reciprocity"] = 2 * (arc_count - simple.pairs.nnz) / arc_count
    statistics |= _compute_assortativity(simple.pairs, simple.degrees)
    return statistics | _compute_homophily(graph, simple.pairs)


def _compute_assortativity(pairs: sparse.coo_array, degrees: np.ndarray) -> dict[str, float]:
    """Return the Pearson correlation of the endpoints' degrees, if it is defined."""
    nonzero_degrees = degrees[degrees > 0]
    if not len(nonzero_degrees) or nonzero_degrees.min() == nonzero_degrees.max():
        return {}
    centered = degrees - np.average(degrees, weights=degrees)
    covariance = np.mean(centered[pairs.row] * centered[pairs.col])
    return {"assortativity": float(covariance / np.average(centered**2, weights=degrees))}


def _compute_homophily(graph: Graph, pairs: sparse.coo_array) -> dict[str, float]:
    """Return the observed and expected fraction of adjacent labeled pairs with a common class."""
    if graph.labels is None or len(graph.labels.classes) < 2:
        return {}
    class_matrix = build_class_matrix(graph.labels, len(graph.names))
    is_labeled = np.diff(class_matrix.indptr) > 0
    both_labeled = is_labeled[pairs.row] & is_labeled[pairs.col]
    if not both_labeled.any():
        return {}
    first, second = pairs.row[both_labeled], pairs.col[both_labeled]
    return {
        "homophily": _compute_same_class_fraction(class_matrix, first, second),
        "homophily_by_chance": _compute_expected_homophily(
            class_matrix, np.append(first, second), graph.sides
        ),
    }


def _compute_same_class_fraction(
    class_matrix: sparse.csr_array, first: np.ndarray, second: np.ndarray
) -> float:
    return float(np.mean(class_matrix[first].multiply(class_matrix[second]).sum(axis=1) > 0))


def _compute_expected_homophily(
    class_matrix: sparse.csr_array, endpoints: np.ndarray, sides: np.ndarray | None
) -> float:
    """Return the probability that two random `endpoints` have a class in common.

    With `sides`, one endpoint is drawn from each side.
    """
    first = second = endpoints
    if sides is not None:
        first, second = endpoints[sides[endpoints] == 0], endpoints[sides[endpoints] == 1]
    if np.diff(class_matrix.indptr).max() == 1:
        return float(class_matrix[first].mean(axis=0) @ class_matrix[second].mean(axis=0))
    # With several labels a node, the exact sum is over all pairs of sets of classes.
    rng = np.random.default_rng(0)
    return _compute_same_class_fraction(
        class_matrix, rng.choice(first, SAMPLED_PAIR_COUNT), rng.choice(second, SAMPLED_PAIR_COUNT)
    )
