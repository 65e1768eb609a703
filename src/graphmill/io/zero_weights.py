"""Tables that list every pair of nodes, with a weight of 0 where there is no edge."""

import numpy as np

from graphmill.data.graph import Graph
from graphmill.data.keys import encode_unordered_pairs
from graphmill.data.names import Names
from graphmill.io.cleaning import filter_edges
from graphmill.io.spelling import MAX_COMPARED_NAMES, normalize_loosely

MIN_PAIR_FRACTION = 0.9
# Smaller graphs are complete too often by accident.
MIN_PAIR_COUNT = 6


def has_nearly_all_pairs(names: Names, sources: np.ndarray, targets: np.ndarray) -> bool:
    """Return whether the rows cover nearly all pairs of their nodes, or of their two sides.

    A misspelling such as `Ada.` is a node with one row, and must not change the result.
    """
    if _is_nearly_complete(sources, targets):
        return True
    if len(names) > MAX_COMPARED_NAMES:
        return False
    spellings = list(map(normalize_loosely, names.texts))
    merged = Names(dict.fromkeys(spellings))
    if len(merged) == len(names):
        return False
    merged_ids = merged.get_ids(spellings)
    return _is_nearly_complete(merged_ids[sources], merged_ids[targets])


def _is_nearly_complete(sources: np.ndarray, targets: np.ndarray) -> bool:
    """Return whether the rows list `MIN_PAIR_FRACTION` of all, or of all bipartite, node pairs."""
    source_ids, target_ids = (
        np.flatnonzero(np.bincount(sources)),
        np.flatnonzero(np.bincount(targets)),
    )
    node_count = len(np.union1d(source_ids, target_ids))
    possible_count = node_count * (node_count - 1) // 2
    if (
        node_count == len(source_ids) + len(target_ids)
        and min(len(source_ids), len(target_ids)) > 1
    ):
        possible_count = len(source_ids) * len(target_ids)
    min_count = max(MIN_PAIR_FRACTION * possible_count, MIN_PAIR_COUNT)
    if len(sources) < min_count:
        return False
    is_pair = sources != targets
    keys = encode_unordered_pairs(sources, targets)[is_pair]
    pair_count = len(np.unique(keys))
    directed_pair_count = len(np.unique(2 * keys + (sources > targets)[is_pair]))
    # An all-pairs table has each pair in one order, or nearly each in both.
    return pair_count >= min_count and (
        directed_pair_count == pair_count or directed_pair_count >= 2 * min_count
    )


def drop_zero_weight_rows(graph: Graph) -> None:
    """Drop and count the rows of weight 0, if the graph lists nearly all pairs. Nodes stay."""
    is_edge = graph.weights != 0
    if is_edge.all() or not has_nearly_all_pairs(graph.names, graph.sources, graph.targets):
        return
    filter_edges(graph, is_edge)
    graph.counts["zero_weight_rows"] = int(np.count_nonzero(~is_edge))
    graph.notes.append("The table lists nearly every pair of nodes, so a weight of 0 is no edge.")
