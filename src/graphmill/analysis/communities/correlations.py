"""A test of whether a correlation matrix has more structure than one common factor and noise.

Sample correlations are not independent edges: two that are high by chance make the third of their
triangle high too. So held-out edges lie inside communities even if all variables are independent.
"""

import zlib

import numpy as np
from scipy.sparse.linalg import eigsh
from scipy.special import stdtr

from graphmill.analysis.communities.leiden import Leiden
from graphmill.core.threads import single_threaded_blas
from graphmill.data.correlations import (
    MIN_MATRIX_DENSITY,
    compute_density,
    is_declared_correlation,
    is_signed_matrix,
)
from graphmill.data.graph import Graph
from graphmill.data.names import Names

SAMPLE_COUNT = 40
# Both statistics are maxima, whose upper tail is heavier than that of Student's t.
SKEW_INFLATION = 1.2
# A larger matrix is tested on random nodes, which have about this many edges.
EDGE_BUDGET, MAX_NODES = 10_000, 1500
MIN_NODES = 4
MIN_DEGREES_OF_FREEDOM = 3
MAX_LOADING = 0.99
# Rounding a singular matrix gives it negative eigenvalues of about this size.
EIGENVALUE_TOLERANCE = 0.1


def compute_correlation_p_value(graph: Graph, rng: np.random.Generator) -> float | None:
    """Return the p-value of a parametric bootstrap, or None if `graph` is no correlation matrix.

    The statistics are the modularity and the largest eigenvalue beside the common factor. An
    undeclared matrix counts if it is signed, nearly complete and positive semidefinite.
    A covariance matrix is tested as its correlations.
    """
    is_declared = is_declared_correlation(graph)
    if graph.bipartite or not (is_declared or is_signed_matrix(graph)):
        return None
    nodes, edge_count = np.arange(len(graph.names)), len(graph.sources)
    is_complete = compute_density(graph) >= MIN_MATRIX_DENSITY
    if is_complete and "weak_rows" not in graph.counts:
        nodes = np.union1d(graph.sources, graph.targets)  # a constant variable has no correlations
    node_count = len(nodes)
    size = min(int(node_count * min(EDGE_BUDGET / edge_count, 1) ** 0.5), MAX_NODES)
    if size < MIN_NODES:
        return None
    matrix = _build_submatrix(graph, np.sort(rng.choice(nodes, size, replace=False)))
    link_count = int(np.count_nonzero(matrix)) // 2
    # With one seed for all data, matrices of one size would share the bootstrap's sampling error.
    rng = np.random.default_rng([int(rng.integers(2**31)), zlib.crc32(matrix.tobytes())])
    with single_threaded_blas:
        is_dense = 4 * link_count > size**2 or not is_declared
        eigenvalues = np.linalg.eigvalsh(matrix) + 1 if is_dense else np.zeros(1)
        if not link_count or not (is_declared or eigenvalues[0] > -EIGENVALUE_TOLERANCE):
            return None
        # The rank, above the level of rounding errors, is a lower bound of the observations.
        rank = int(np.sum(eigenvalues > max(-2 * eigenvalues[0], 1e-4)))
        loadings = _estimate_loadings(matrix)
        degrees_of_freedom = max(
            _estimate_degrees_of_freedom(matrix, loadings), rank, MIN_DEGREES_OF_FREEDOM
        )
        samples = np.array(
            [
                _compute_statistics(_sample_matrix(loadings, degrees_of_freedom, link_count, rng))
                for _ in range(SAMPLE_COUNT)
            ]
        )
        excess = _compute_statistics(matrix) - samples.mean(axis=0)
    standard_errors = samples.std(axis=0, ddof=1) * np.sqrt(1 + 1 / SAMPLE_COUNT)
    t_values = excess / np.maximum(SKEW_INFLATION * standard_errors, 1e-9)
    p_values = stdtr(SAMPLE_COUNT - 1, -t_values)
    return float(min(len(p_values) * p_values.min(), 1))


def _build_submatrix(graph: Graph, nodes: np.ndarray) -> np.ndarray:
    """Return the mean weight of each pair of `nodes`, with zeros on the diagonal.

    If all have a positive self-loop, those are variances, and the weights are standardized by them.
    """
    unweighted = Graph(graph.names, graph.sources, graph.targets, graph.directed)
    sums, counts = (each.adjacency()[nodes][:, nodes].toarray() for each in (graph, unweighted))
    matrix = (sums + sums.T) / np.maximum(counts + counts.T, 1)
    if (variances := matrix.diagonal().copy()).min() > 0:
        matrix /= np.sqrt(np.outer(variances, variances))
    np.fill_diagonal(matrix, 0)
    return matrix


def _estimate_loadings(matrix: np.ndarray) -> np.ndarray:
    """Return each variable's non-negative loading on the common factor, by the centroid method."""
    means = matrix.sum(axis=1) / (len(matrix) - 1)
    clipped = np.maximum(means, 0)
    # The scale comes from the unclipped means, which in noise are 0 on average.
    return np.minimum(clipped / (clipped.mean() or 1) * np.sqrt(max(means.mean(), 0)), MAX_LOADING)


def _estimate_degrees_of_freedom(matrix: np.ndarray, loadings: np.ndarray) -> int:
    """Return the number of observations at which noise has the variance of all residuals.

    Groups add to that variance, and a missing entry counts as uniform below the weakest edge. Both
    lower the estimate, which makes the test conservative.
    """
    pairs = np.triu_indices(len(matrix), 1)
    values, unique_variances = matrix[pairs], 1 - loadings**2
    common, threshold = np.outer(loadings, loadings)[pairs], np.abs(values[values != 0]).min()
    missing_squares = np.maximum(common - threshold, 0) ** 2 + threshold**2 / 3
    squares = np.where(values == 0, missing_squares, (values - common) ** 2)
    return int(np.outer(unique_variances, unique_variances)[pairs].sum() / max(squares.sum(), 1e-9))


def _sample_matrix(
    loadings: np.ndarray, degrees_of_freedom: int, link_count: int, rng: np.random.Generator
) -> np.ndarray:
    """Return sample correlations under the null hypothesis, cut to the strongest `link_count`."""
    # Bartlett's decomposition gives the Wishart matrix at a cost that is bounded by its size.
    size = len(loadings)
    rank = min(degrees_of_freedom, size + 1)
    factor = np.tril(rng.normal(size=(size + 1, rank)), -1)
    np.fill_diagonal(factor, np.sqrt(rng.chisquare(degrees_of_freedom - np.arange(rank))))
    data = np.outer(loadings, factor[0]) + np.sqrt(1 - loadings**2)[:, None] * factor[1:]
    data /= np.linalg.norm(data, axis=1, keepdims=True)
    upper = np.triu(data @ data.T, 1)
    magnitudes = np.abs(upper)
    upper[magnitudes < np.partition(magnitudes, -link_count, axis=None)[-link_count]] = 0
    return upper + upper.T


def _compute_statistics(matrix: np.ndarray) -> np.ndarray:
    sources, targets = np.nonzero(np.triu(matrix))
    leiden = Leiden(
        Graph(Names.from_count(len(matrix)), sources, targets), matrix[sources, targets]
    )
    loadings = _estimate_loadings(matrix)
    residuals = matrix - np.outer(loadings, loadings)
    eigenvalue = eigsh(residuals, 1, which="LA", tol=1e-6, return_eigenvectors=False, rng=0)[0]
    return np.array([leiden.find_partition(0, passes=2).modularity, eigenvalue])
