"""Convert rows to edges, and count the effect of each rule.

- In an undirected graph, a row and its reverse are one edge if their numbers and periods agree.
  They stay two if rows have text columns, as messages do, and most have no reverse.
  With weights they stay two, and so add up, unless the whole table is mirrored.
- A duplicate row is a parallel edge. It is kept, and adds to the pair's weight.
- A self-loop is kept.
"""

from collections.abc import Collection

import numpy as np
from scipy import sparse

from graphmill.core.messages import Message, Option
from graphmill.data.correlations import UNIT_TOLERANCE
from graphmill.data.graph import Graph
from graphmill.data.keys import encode_unordered_pairs

# A prime. Filtering out pairs listed in one direction avoids sorting most rows of most files.
HASH_FILTER_SIZE = 4_194_301
# A smaller relative difference is rounding error.
RELATIVE_TOLERANCE = 1e-9
# Rows look directed if this fraction of the pairs is listed both ways, and the table is asymmetric.
MIN_RECIPROCAL_FRACTION = 0.05
_DROPPED_ROW_KEYS = "zero_weight_rows", "diagonal_rows", "weak_rows"


def filter_edges(graph: Graph, keep_mask: np.ndarray) -> None:
    """Drop the edges outside `keep_mask` in place, with their attributes. Nodes stay."""
    graph.sources, graph.targets = graph.sources[keep_mask], graph.targets[keep_mask]
    graph.attributes = {name: column[keep_mask] for name, column in graph.attributes.items()}
    if graph.periods is not None:
        graph.periods = graph.periods[keep_mask]


def is_symmetric_matrix(entries: sparse.coo_array | sparse.csr_array) -> bool:
    """Return whether `entries` equal their transpose up to rounding, as `np.corrcoef`'s do."""
    matrix = entries.tocsr()
    if not np.isfinite(matrix.data).all():
        return False
    differences = abs(matrix - matrix.T)
    has_unit_diagonal = (np.abs(matrix.diagonal() - 1) <= UNIT_TOLERANCE).all()
    if has_unit_diagonal and differences.data.max(initial=0) <= UNIT_TOLERANCE:
        return True
    return differences.nnz == 0 or (differences > RELATIVE_TOLERANCE * abs(matrix)).nnz == 0


def add_reverse_edges(graph: Graph, undirected_mask: np.ndarray) -> None:
    """Append the reverse of each edge in `undirected_mask`, except self-loops, in place."""
    edge_indices = np.flatnonzero(undirected_mask & (graph.sources != graph.targets))
    if len(edge_indices) == 0:
        return
    sources, targets = graph.sources, graph.targets
    graph.sources = np.append(sources, targets[edge_indices])
    graph.targets = np.append(targets, sources[edge_indices])
    for name, column in graph.attributes.items():
        graph.attributes[name] = np.append(column, column[edge_indices])
    if graph.periods is not None:
        graph.periods = np.append(graph.periods, graph.periods[edge_indices])
    graph.counts["arcs_added"] = len(edge_indices)
    graph.notes.append(f"Each undirected edge became two arcs ({len(edge_indices):,} of them).")


def clean_edges(graph: Graph, ignored_attributes: Collection[str] = ()) -> None:
    """Merge mirrored rows of an undirected graph in place, and fill in `graph.counts`.

    `ignored_attributes` may differ between a row and its reverse.
    """
    row_count = len(graph.sources)
    loop_nodes = graph.sources[graph.sources == graph.targets]
    # The last bit tells a row from its reverse.
    keys = encode_unordered_pairs(graph.sources, graph.targets)
    keys <<= 1
    keys |= graph.sources > graph.targets
    keys.sort()
    directed_pair_count, loop_node_count = _count_distinct(keys), len(np.unique(loop_nodes))
    reciprocal_keys = keys[1:][keys[1:] ^ keys[:-1] == 1] >> 1
    reciprocal_count = len(reciprocal_keys)
    pair_count = directed_pair_count - loop_node_count - reciprocal_count
    del keys
    are_records = "unused_columns" in graph.counts and reciprocal_count < pair_count / 2
    if reciprocal_count and not graph.directed and not are_records:
        keep_mask = ~_find_mirrored_rows(
            graph,
            reciprocal_keys,
            ignored_attributes,
            has_duplicates=directed_pair_count < row_count,
        )
        if not graph.weight or 2 * np.count_nonzero(~keep_mask) == row_count - len(loop_nodes):
            filter_edges(graph, keep_mask)
    if not graph.directed and MIN_RECIPROCAL_FRACTION * pair_count <= reciprocal_count < pair_count:
        graph.notes.append(
            Message(
                t"{reciprocal_count:,} of {pair_count:,} pairs are listed both ways and the others "
                t"one way, so the rows look directed. If they are, set {Option('directed', True)}."
            )
        )
    edge_count = len(graph.sources)
    input_row_count = row_count - graph.counts.get("arcs_added", 0)
    distinct_edge_count = directed_pair_count if graph.directed else pair_count + loop_node_count
    graph.counts |= {
        "rows": input_row_count + sum(graph.counts.get(key, 0) for key in _DROPPED_ROW_KEYS),
        "mirrored_rows": row_count - edge_count,
        "edges": edge_count,
        "pairs": pair_count,
        "parallel_edges": edge_count - distinct_edge_count,
        "self_loops": len(loop_nodes),
    }
    if graph.signed:
        graph.counts["negative_edges"] = int(np.count_nonzero(graph.weights < 0))
    has_edge = np.zeros(len(graph.names), bool)
    has_edge[graph.sources] = has_edge[graph.targets] = True
    graph.counts |= {"nodes": len(has_edge), "isolated_nodes": int(np.count_nonzero(~has_edge))}
    if graph.labels:
        graph.counts["labelled_nodes"] = len(graph.labels.nodes)
        graph.counts["classes"] = len(graph.labels.classes)


def _count_distinct(sorted_values: np.ndarray) -> int:
    return len(sorted_values) - int(np.count_nonzero(sorted_values[1:] == sorted_values[:-1]))


def _find_mirrored_rows(
    graph: Graph,
    reciprocal_keys: np.ndarray,
    ignored_attributes: Collection[str],
    has_duplicates: bool,
) -> np.ndarray:
    """Return a mask of the backward rows matched by a forward row with equal attributes.

    A row is backward if source > target. `reciprocal_keys` encodes the pairs listed in both
    directions. `has_duplicates` says whether any directed pair occurs twice.
    """
    keys = encode_unordered_pairs(graph.sources, graph.targets)
    hash_filter = np.zeros(HASH_FILTER_SIZE, bool)
    hash_filter[reciprocal_keys % HASH_FILTER_SIZE] = True
    rows = np.flatnonzero(hash_filter[keys % HASH_FILTER_SIZE])
    keys, is_backward = keys[rows], (graph.sources > graph.targets)[rows]
    if graph.periods is not None:
        # A row and its reverse in different periods are different edges.
        keys = (
            np.unique(keys, return_inverse=True)[1] * len(graph.period_names) + graph.periods[rows]
        )
    attributes = {
        name: column[rows]
        for name, column in graph.attributes.items()
        if name in (graph.weight, graph.time)
        or not (name in ignored_attributes or _are_row_numbers(column))
    }
    order = np.lexsort([*attributes.values(), keys]) if has_duplicates else np.argsort(keys)
    rows, is_backward = rows[order], is_backward[order]
    is_group_start = np.diff(keys[order], prepend=-1) != 0
    for name, column in attributes.items():
        is_group_start[1:] |= _find_value_changes(graph, name, column[order])
    group_starts, group = np.flatnonzero(is_group_start), np.cumsum(is_group_start) - 1
    forward_counts = np.add.reduceat(~is_backward, group_starts, dtype=np.int64)
    preceding_backward_counts: np.ndarray = np.cumsum(is_backward) - is_backward
    rank = preceding_backward_counts - preceding_backward_counts[group_starts][group]
    is_mirrored = np.zeros(len(graph.sources), bool)
    is_mirrored[rows] = is_backward & (rank < forward_counts[group])
    return is_mirrored


def _are_row_numbers(column: np.ndarray) -> bool:
    """Return whether `column` counts up from 0 or 1. Two rows are too few to tell."""
    return len(column) > 2 and column[0] in (0, 1) and bool((np.diff(column) == 1).all())


def _find_value_changes(graph: Graph, name: str, values: np.ndarray) -> np.ndarray:
    """Return a mask of the `values[1:]` that differ from their predecessor beyond rounding."""
    previous, current = values[:-1], values[1:]
    is_equal = (previous == current) | (np.isnan(previous) & np.isnan(current))
    if name == graph.time:
        return ~is_equal
    tolerance = RELATIVE_TOLERANCE * np.abs(current)
    if name != graph.weight:
        tolerance = np.minimum(tolerance, 0.5)  # long ids may differ only in their last digit
    return ~(is_equal | np.isclose(previous, current, rtol=0, atol=np.nan_to_num(tolerance)))
