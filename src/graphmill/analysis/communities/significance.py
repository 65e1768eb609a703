"""A cross-validated test of whether a graph has communities.

Modularity is high in random graphs too, above all in trees and with heavy-tailed weights. Only real
communities say something about edges that the Leiden algorithm did not see.
"""

from collections.abc import Iterator

import numpy as np
from scipy.special import betainc, ndtr

from graphmill.analysis.communities.correlations import compute_correlation_p_value
from graphmill.analysis.communities.leiden import Leiden
from graphmill.analysis.communities.search import build_leiden
from graphmill.data.graph import Graph
from graphmill.evaluation.node_effects import (
    compute_log_weights,
    compute_normal_scores,
    compute_residual_scores,
)

FOLD_COUNT = 10
# The number of fits is this budget over the number of adjacent pairs.
PAIR_BUDGET = 30_000
MAX_REPEATS = 5
LEIDEN_PASSES = 2
# Each edge of one fold is a training edge of the others, so the folds are correlated.
VARIANCE_INFLATION = 2


def compute_communities_p_value(
    graph: Graph, seed: int, resolution: float = 1, leiden: Leiden | None = None
) -> float:
    """Test the null hypothesis that edges follow degrees alone, and weights node strengths alone.

    The unit is the adjacent pair: direction and self-loops are ignored, and parallel edges add up.
    A correlation matrix must pass its own test too. `leiden` is that of the graph's weights, if
    the caller has it.
    """
    rng = np.random.default_rng([seed, *b"communities"])
    leiden = leiden or build_leiden(graph)
    pair_indices = np.flatnonzero(np.not_equal(*leiden.endpoints) & (leiden.weights != 0))
    endpoints, weights = leiden.endpoints[:, pair_indices], leiden.weights[pair_indices]
    if len(weights) < 2:
        return 1.0
    is_weighted = np.ptp(weights) > 0
    scores = np.zeros(len(weights))
    if is_weighted:
        transform = compute_normal_scores if weights.min() < 0 else compute_log_weights
        scores = compute_residual_scores(endpoints, transform(weights, rng), rng)

    tested_count = inside_count = expected_count = score_sum = score_variance = 0.0
    for is_test in _generate_folds(len(weights), rng):
        train_weights = np.zeros(len(leiden.weights))
        train_weights[pair_indices] = weights * ~is_test
        membership = leiden.find_partition(
            int(rng.integers(2**31)), resolution, LEIDEN_PASSES, pair_weights=train_weights
        ).membership
        is_inside = np.equal(*membership[endpoints[:, is_test]])
        tested_count += len(is_inside)
        inside_count += is_inside.sum()
        expected_count += _compute_inside_probabilities(
            endpoints, is_test, membership, graph.sides
        ).sum()
        contrasts = is_inside - is_inside.mean()
        score_sum += contrasts @ scores[is_test]
        score_variance += contrasts @ contrasts

    # Repeats of the cross-validation are averaged: they add no independent evidence.
    dispersion = VARIANCE_INFLATION * max(tested_count / len(weights), 1)
    p_values = [1.0]
    if inside_count:
        successes, failures = inside_count / dispersion, (tested_count - inside_count) / dispersion
        p_values = [betainc(successes, failures + 1, min(expected_count / tested_count, 1))]
    if is_weighted and score_variance:
        p_values.append(ndtr(-score_sum / np.sqrt(dispersion * score_variance)))
    p_value = float(min(len(p_values) * min(p_values), 1))
    return max(p_value, compute_correlation_p_value(graph, rng) or 0)


def _generate_folds(pair_count: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Yield test masks: one fold of a large graph, and repeated partitions of a small one.

    `PAIR_BUDGET` bounds the cost of the Leiden fits. The ten folds are repeated five times up to
    600 pairs. Fewer than ten folds run above 3,000 pairs, and one above 15,000.
    """
    fit_count = max(PAIR_BUDGET // pair_count, 1)
    for _ in range(min(max(fit_count // FOLD_COUNT, 1), MAX_REPEATS)):
        fold_index = rng.permutation(pair_count) % FOLD_COUNT
        for fold in range(min(fit_count, FOLD_COUNT, pair_count)):
            yield fold_index == fold


def _compute_inside_probabilities(
    endpoints: np.ndarray, is_test: np.ndarray, membership: np.ndarray, sides: np.ndarray | None
) -> np.ndarray:
    """Return, for each test edge, the probability that it lies inside a community if one of its
    endpoints is replaced by a node drawn in proportion to degree.

    The replacement is no training neighbor, and is on the other side of a bipartite graph.
    """
    degrees = np.bincount(endpoints.ravel(), minlength=len(membership))
    if sides is None:
        inside_volumes = np.bincount(membership, degrees)[membership] - degrees
        total_volumes = degrees.sum() - degrees
    else:
        volumes = np.array([np.bincount(membership, degrees * (sides != side)) for side in (0, 1)])
        inside_volumes, total_volumes = volumes[sides, membership], volumes.sum(axis=1)[sides]
    nodes, neighbors = endpoints[:, ~is_test].ravel(), endpoints[::-1, ~is_test].ravel()
    is_inside = membership[nodes] == membership[neighbors]
    inside_volumes -= np.bincount(nodes, degrees[neighbors] * is_inside, len(degrees))
    total_volumes = total_volumes - np.bincount(nodes, degrees[neighbors], len(degrees))
    test_nodes = endpoints[:, is_test]
    return np.mean(inside_volumes[test_nodes] / total_volumes[test_nodes], axis=0)
