"""Preprocessing of directed graphs with high reciprocity.

The model assumes that the edges (i, j) and (j, i) are independent. If they are not, it counts the
same noise twice, and explains it by spurious blocks.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse

from graphmill.data.graph import Graph
from graphmill.data.keys import encode_unordered_pairs
from graphmill.methods.block_model.covariates import (
    build_rank_covariates,
    build_residual_covariates,
)

# Splitting a dense random graph gains 0.58 nats per node and costs ln 2 = 0.69. A correlation
# between opposite edges multiplies the gain by 1 + correlation, so it must stay below 0.19.
MAX_CORRELATION = 0.15
MIN_Z_SCORE = 3


def has_excess_reciprocity(graph: Graph, use_weights: bool) -> bool:
    """Return whether opposite edges, or their weights, correlate significantly and strongly."""
    if not graph.directed:
        return False
    shape, edge_count = (len(graph.names),) * 2, len(graph.sources)
    endpoints = graph.sources, graph.targets
    counts = sparse.csr_array((np.ones(edge_count), endpoints), shape)
    out_degrees = counts.sum(axis=1)
    products = out_degrees * counts.sum(axis=0)
    if graph.sides is None:
        expected = (products.sum() ** 2 - products @ products) / max(edge_count, 1) ** 2
    else:
        side_edge_counts = np.maximum(np.bincount(graph.sides, out_degrees, 2), 1)
        expected = 2 * np.prod(np.bincount(graph.sides, products, 2) / side_edge_counts)
    observed = _sum_mutual_products(counts)
    # Each is a sum over ordered pairs, with the variance that it has without correlation.
    statistics = [(observed - expected, 2 * expected)]
    if use_weights and edge_count and np.ptp(graph.weights) > 0:
        # Node strengths alone make opposite weights correlate, and the residuals are free of them.
        covariates = build_residual_covariates(graph) or build_rank_covariates("", graph.weights)
        scores = sparse.csr_array((covariates.columns[0], endpoints), shape)
        statistics.append((_sum_mutual_products(scores), 2 * observed))
    return any(
        excess > max(MAX_CORRELATION * edge_count, MIN_Z_SCORE * np.sqrt(max(variance, 0)))
        for excess, variance in statistics
    )


def _sum_mutual_products(matrix: sparse.csr_array) -> float:
    """Return the sum of matrix[i, j] × matrix[j, i] over i ≠ j."""
    return float(matrix.multiply(matrix.T).sum() - np.sum(matrix.diagonal() ** 2))


def merge_mutual_edges(graph: Graph) -> Graph:
    """Keep one random edge of each adjacent pair of nodes, with the pair's total weight.

    If every edge is reciprocated, the result is undirected.
    """
    keys = encode_unordered_pairs(graph.sources, graph.targets)
    order = np.random.default_rng(0).permutation(len(keys))
    _, first_index, pair_index = np.unique(keys[order], return_index=True, return_inverse=True)
    weights = np.bincount(pair_index, graph.weights[order])
    edge_indices = order[first_index]
    edge_order = np.argsort(edge_indices)
    return replace(
        graph.select_edges(edge_indices[edge_order]),
        directed=not graph.is_symmetric(),
        attributes={graph.weight: weights[edge_order]} if graph.weight else {},
        time=None,
    )
