"""The graph of one period, with its communities, its PageRank and its cross-validation fits."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from graphmill.analysis.communities.leiden import MAX_PASSES
from graphmill.analysis.communities.search import build_leiden
from graphmill.analysis.degrees.pagerank import compute_pagerank
from graphmill.analysis.periods.joining import join_communities
from graphmill.analysis.periods.tracking import NO_COMMUNITY, Overlaps
from graphmill.data.graph import Graph
from graphmill.data.keys import encode_pairs, encode_unordered_pairs
from graphmill.data.names import Names

FOLD_COUNT = 4
# Above this many edges in all periods, Leiden makes no restarts and fewer passes.
MAX_EDGES_FOR_RESTARTS = 200_000
LARGE_GRAPH_PASSES, LARGE_GRAPH_FOLD_PASSES = 4, 2
# A fold's community is matched to the period's that has most of its nodes. For a small fragment the
# held-out edges would decide that match, so it must hold this fraction of the period's community.
MIN_FRAGMENT_FRACTION = 0.1
WEIGHT_EXPONENTS, MIN_EFFECTIVE_FRACTION = (1, 0.75, 0.5, 0.25), 0.5


class PairWeights(NamedTuple):
    """The sorted keys of node pairs, and the sum of each pair's positive weights."""

    keys: np.ndarray
    weights: np.ndarray


@dataclass
class Snapshot:
    """One period. `nodes` has the sorted ids of the nodes with an edge in it.

    `membership` and `pagerank` are in the order of `nodes`. `fold_membership` is (folds, nodes):
    each node's community in a fit without the pairs of that fold, or `NO_COMMUNITY`. `pairs` are
    unordered, and `arcs` ordered if the graph is directed. Neither has self-loops. `density` is
    the fraction of all pairs that have an edge of either sign.
    """

    nodes: np.ndarray
    membership: np.ndarray
    fold_membership: np.ndarray
    pagerank: np.ndarray
    density: float
    pairs: PairWeights
    arcs: PairWeights | None

    def renumber(self, numbers: np.ndarray) -> None:
        """Replace each community `c` with `numbers[c]`."""
        self.membership = numbers[self.membership]
        self.fold_membership = np.append(numbers, NO_COMMUNITY)[self.fold_membership]


def hash_pairs(keys: np.ndarray, seed: int) -> np.ndarray:
    """Return 64 random bits for each pair key, the same in every period."""
    return pd.util.hash_array(keys ^ np.random.default_rng(seed).integers(2**63))


def assign_folds(keys: np.ndarray, seed: int) -> np.ndarray:
    return (hash_pairs(keys, seed) % FOLD_COUNT).astype(np.intp)


def fit_snapshot(graph: Graph, edges: np.ndarray, resolution: float, seed: int) -> Snapshot:
    """Return the snapshot of the edge indices `edges` of `graph`."""
    sources, targets, weights = graph.sources[edges], graph.targets[edges], graph.weights[edges]
    nodes, endpoints = np.unique([sources, targets], return_inverse=True)
    # The name of the weights and the counts show whether they are correlations.
    name = graph.weight or "weight"
    subgraph = Graph(
        Names(graph.names[nodes]),
        endpoints[0],
        endpoints[1],
        graph.directed,
        {name: weights},
        name,
        counts=graph.counts,
    )
    leiden, is_large = build_leiden(subgraph), len(graph.sources) > MAX_EDGES_FOR_RESTARTS
    leiden.weights = temper_weights(leiden.weights)
    if is_large:
        membership = leiden.find_partition(seed, resolution, LARGE_GRAPH_PASSES).membership
    else:
        membership = leiden.find_best_partition(seed, resolution).membership
    folds = assign_folds(encode_pairs(*nodes[leiden.endpoints]), seed)
    fold_passes = LARGE_GRAPH_FOLD_PASSES if is_large else MAX_PASSES
    fold_membership = np.empty((FOLD_COUNT, len(nodes)), int)
    for fold in range(FOLD_COUNT):
        # From singletons: a start from `membership` would leak the held-out pairs.
        train_weights = np.where(folds == fold, 0, leiden.weights)
        fit = leiden.find_partition(seed, resolution, fold_passes, pair_weights=train_weights)
        fold_membership[fold] = _match_fold(fit.membership, membership)
    is_tested = (weights > 0) & (sources != targets)
    sources, targets, weights = sources[is_tested], targets[is_tested], weights[is_tested]
    snapshot = Snapshot(
        nodes,
        membership,
        fold_membership,
        compute_pagerank(subgraph.keep_positive_edges().adjacency()),
        len(leiden.weights) / len(nodes) ** 2 * 2,
        _sum_by_key(encode_unordered_pairs(sources, targets), weights),
        _sum_by_key(encode_pairs(sources, targets), weights) if graph.directed else None,
    )
    is_positive = (leiden.weights > 0) & np.not_equal(*leiden.endpoints)
    held_out_labels = fold_membership[folds, leiden.endpoints][:, is_positive]
    snapshot.renumber(
        join_communities(membership, fold_membership, held_out_labels, leiden.weights[is_positive])
    )
    return snapshot


def temper_weights(weights: np.ndarray) -> np.ndarray:
    """Raise `weights` to the largest of `WEIGHT_EXPONENTS` that leaves enough effective pairs.

    Otherwise a few bursts, which differ from one period to the next, decide the communities. The
    effective number is Kish's (Σw)² / Σw².
    """
    for exponent in WEIGHT_EXPONENTS:
        magnitudes = np.abs(weights) ** exponent
        if magnitudes.mean() ** 2 >= MIN_EFFECTIVE_FRACTION * (magnitudes**2).mean():
            break
    return np.copysign(magnitudes, weights)


def _match_fold(fold_membership: np.ndarray, membership: np.ndarray) -> np.ndarray:
    """Return `fold_membership` in the labels of `membership`, or `NO_COMMUNITY` for fragments."""
    overlaps = Overlaps.from_labels(fold_membership, membership)
    best = overlaps.find_largest()
    is_matched = overlaps.counts[best] >= np.maximum(
        MIN_FRAGMENT_FRACTION * overlaps.second_totals[best], 2
    )
    return np.where(is_matched, overlaps.second[best], NO_COMMUNITY)[fold_membership]


def _sum_by_key(keys: np.ndarray, weights: np.ndarray) -> PairWeights:
    unique_keys, inverse = np.unique(keys, return_inverse=True)
    return PairWeights(unique_keys, np.bincount(inverse, weights))
