"""Preprocessing of a multigraph with many parallel edges, such as a log of messages.

The model assumes Poisson edge multiplicities. Real ones are overdispersed (bursty), which the model
would explain by hundreds of spurious blocks even in a random graph.
"""

import numpy as np

from graphmill.data.graph import Graph
from graphmill.methods.block_model.covariates import (
    Covariates,
    build_candidate_covariates,
    build_rank_covariates,
    build_residual_covariates,
)
from graphmill.methods.block_model.parameters import BlockModelParameters
from graphmill.methods.block_model.reciprocity import (
    MAX_CORRELATION,
    has_excess_reciprocity,
    merge_mutual_edges,
)

MAX_PARALLEL_FRACTION = 0.02
MAX_OBSERVED_TO_EXPECTED = 1.5
MIN_MEAN_MULTIPLICITY = 2


def prepare_model_input(
    graph: Graph, settings: BlockModelParameters
) -> tuple[Graph, list[Covariates]]:
    """Return the graph to fit, and the candidate models of its weights.

    With `settings.merge_parallel`, overdispersed parallel edges and excess mutual edges are merged.
    """
    # Without its weights, a negative edge would count as a link.
    weights = settings.weights or ("auto" if graph.signed else None)
    if weights:
        graph = _sort_edges_by_name(graph)
    # Attributes such as dates have no sum.
    if not settings.merge_parallel or isinstance(weights, dict):
        return graph, build_candidate_covariates(graph, weights)
    simple_graph, multiplicities = _merge_parallel_edges(graph, use_weights=bool(weights))
    merged = simple_graph if _is_overdispersed(multiplicities, graph) else graph
    # Low multiplicities carry too little information to justify a slower and coarser fit.
    has_counts = not weights and multiplicities.sum() > MIN_MEAN_MULTIPLICITY * len(multiplicities)
    use_weights = bool(weights) or (has_counts and merged is simple_graph)
    merges_mutual_edges = bool(has_excess_reciprocity(merged, use_weights))
    if merges_mutual_edges:
        deduplicated = simple_graph if len(multiplicities) < len(graph.sources) else graph
        merged = merge_mutual_edges(_sort_edges_by_name(deduplicated))
    if has_counts and merged is not graph and np.ptp(merged.weights):
        merged = _sort_edges_by_name(merged)
        candidates = [
            build_residual_covariates(merged) or build_rank_covariates("repeats", merged.weights)
        ]
    else:
        candidates = build_candidate_covariates(merged, weights)
    has_input_weights = bool(graph.weight and weights)
    for covariates in candidates:
        covariates.merges_parallel_edges = merged is not graph
        covariates.merges_mutual_edges = merges_mutual_edges
        covariates.has_multiplicity_weights = bool(covariates.columns) and not has_input_weights
    return merged, candidates


def _sort_edges_by_name(graph: Graph) -> Graph:
    """Return `graph` with its edges sorted by endpoint names, and then by weight.

    Ties are broken by edge index, which must not depend on the order of the file's rows.
    """
    name_ranks = np.argsort(np.argsort(graph.names.texts))
    endpoints = name_ranks[np.array([graph.sources, graph.targets])]
    if not graph.directed:
        endpoints.sort(axis=0)
    return graph.select_edges(np.lexsort([graph.weights, *endpoints]))


def _merge_parallel_edges(graph: Graph, use_weights: bool) -> tuple[Graph, np.ndarray]:
    """Return a graph with one edge per pair of endpoints, and each pair's multiplicity.

    An edge's weight is the pair's total weight with `use_weights`, and otherwise its multiplicity.
    """
    endpoints = np.array([graph.sources, graph.targets], np.int64)
    if not graph.directed:
        endpoints.sort(axis=0)
    keys = endpoints[0] * len(graph.names) + endpoints[1]
    _, first_indices, pair_indices, multiplicities = np.unique(
        keys, return_index=True, return_inverse=True, return_counts=True
    )
    weight = graph.weight if graph.weight and use_weights else "repeats"
    totals = (
        np.bincount(pair_indices, graph.weights) if use_weights else multiplicities.astype(float)
    )
    merged = graph.select_edges(first_indices)
    merged.attributes, merged.weight, merged.time = {weight: totals}, weight, None
    return merged, multiplicities


def _is_overdispersed(multiplicities: np.ndarray, graph: Graph) -> bool:
    """Return whether parallel edges are far more common than in the configuration model.

    More than `MAX_PARALLEL_FRACTION` of the edges must repeat a pair. In addition, either two edges
    coincide over `MAX_OBSERVED_TO_EXPECTED` times as often as the degrees predict, or the variance
    of `multiplicities` is inflated by over `MAX_CORRELATION`.
    """
    edge_count = len(graph.sources)
    if len(multiplicities) >= (1 - MAX_PARALLEL_FRACTION) * edge_count:
        return False
    degrees = np.bincount(np.append(graph.sources, graph.targets), minlength=len(graph.names))
    if graph.directed:
        expected = _count_ordered_pairs(np.bincount(graph.sources)) * _count_ordered_pairs(
            np.bincount(graph.targets)
        )
    elif graph.sides is not None:
        expected = _count_ordered_pairs(degrees[graph.sides == 0]) * _count_ordered_pairs(
            degrees[graph.sides == 1]
        )
    else:
        # A loop is half as likely as an edge between two nodes of its degree.
        expected = (
            _count_ordered_pairs(degrees) ** 2 / 8 - np.sum((degrees * (degrees - 1.0)) ** 2) / 16
        )
    expected /= edge_count**2
    # A dense graph has many parallel edges by chance, so there the variance inflation is bounded.
    limit = min(MAX_OBSERVED_TO_EXPECTED * expected, expected + MAX_CORRELATION * edge_count)
    return _count_ordered_pairs(multiplicities) > limit


def _count_ordered_pairs(counts: np.ndarray) -> float:
    """Return the sum of n × (n − 1) over `counts`."""
    return float(counts @ (counts - 1.0))
