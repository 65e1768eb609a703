"""A summary of each group of a partition: size, top members, adjacent groups and enrichments."""

import numpy as np
from scipy import sparse

from graphmill.analysis.communities.enrichment import find_enrichments, format_enrichments
from graphmill.analysis.communities.leiden import normalize_weights
from graphmill.data.graph import Graph

TOP_MEMBER_COUNT = 5
MEMBER_COLUMNS = [f"member{rank + 1}" for rank in range(TOP_MEMBER_COUNT)]
MAX_ADJACENT_GROUPS, MIN_ADJACENT_FRACTION = 3, 0.02


def build_group_table(
    graph: Graph, membership: np.ndarray, stability: np.ndarray | None = None
) -> dict[str, np.ndarray]:
    """Return the columns of a table with a row for each group, the largest first.

    `membership` numbers the groups from 0, without gaps. Edges count by their weight, and in both
    directions: `inside` is the fraction of a group's half-edges whose other endpoint is in it too.
    Negative edges have columns of their own. `stability` has a value for each node, to average.
    """
    sizes, positive_graph = np.bincount(membership), graph.keep_positive_edges()
    table: dict[str, np.ndarray] = {"group": np.arange(len(sizes)), "size": sizes}
    if graph.sides is not None:
        table["side"] = _format_sides(graph, membership, sizes)
    table["inside"], adjacent_groups = _summarize_edges(positive_graph, membership)
    table |= _find_top_members(graph, membership, sizes)
    table["links_to"] = adjacent_groups
    if graph.signed:
        table["negative_inside"], table["negative_links_to"] = _summarize_edges(
            graph.select_edges(graph.weights < 0), membership
        )
    if stability is not None:
        counts = np.bincount(membership, ~np.isnan(stability))
        totals = np.bincount(membership, np.nan_to_num(stability))
        table["stability"] = totals / np.where(counts > 0, counts, np.nan)
    enrichments = find_enrichments(graph, membership)
    table["marked_by"] = np.array([format_enrichments(ranked) for ranked in enrichments], object)
    table["main_mark"] = np.array(
        [ranked[0].name if ranked else "" for ranked in enrichments], object
    )
    by_size = np.argsort(-sizes, kind="stable")
    return {column_name: column[by_size] for column_name, column in table.items()}


def _summarize_edges(graph: Graph, membership: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each group's internal fraction of the absolute weight, and its adjacent groups."""
    endpoints, shape = (
        (membership[graph.sources], membership[graph.targets]),
        (membership.max() + 1,) * 2,
    )
    directed_weights = sparse.csr_array(
        (np.abs(normalize_weights(graph.weights)), endpoints), shape
    )
    group_weights = sparse.csr_array(directed_weights + directed_weights.T)
    volumes = group_weights.sum(axis=1)
    inside = group_weights.diagonal() / np.where(volumes > 0, volumes, np.nan)
    return inside, _format_adjacent_groups(group_weights, volumes)


def _format_sides(graph: Graph, membership: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Return each group's side name, or its node count on each side if it has both."""
    first_name, second_name = graph.side_names
    texts = []
    for size, second_side_count in zip(
        sizes, np.bincount(membership, graph.sides).astype(int), strict=True
    ):
        if second_side_count in (0, size):
            texts.append(second_name if second_side_count else first_name)
        else:
            texts.append(
                f"{first_name} {size - second_side_count}, {second_name} {second_side_count}"
            )
    return np.array(texts, object)


def _find_top_members(
    graph: Graph, membership: np.ndarray, sizes: np.ndarray
) -> dict[str, np.ndarray]:
    """Return `MEMBER_COLUMNS`: the names of each group's nodes of highest strength, or "".

    Ties go to the node with more edges and then to the first, as in the report's legend and cards.
    """
    endpoints = np.append(graph.sources, graph.targets)
    is_not_loop = graph.sources != graph.targets
    edge_counts = np.bincount(
        np.append(graph.sources, graph.targets[is_not_loop]), minlength=len(membership)
    )
    strengths = np.bincount(endpoints, np.tile(graph.weights.clip(min=0), 2), len(membership))
    # Sums that differ only by rounding are ties.
    order = np.lexsort((-edge_counts, -normalize_weights(strengths), membership))
    offsets = np.cumsum(sizes) - sizes
    columns = {}
    for rank, column_name in enumerate(MEMBER_COLUMNS):
        columns[column_name] = np.full(len(sizes), "", object)
        has_member = sizes > rank
        columns[column_name][has_member] = graph.names.texts[order[offsets[has_member] + rank]]
    return columns


def _format_adjacent_groups(group_weights: sparse.csr_array, volumes: np.ndarray) -> np.ndarray:
    """Return, per group, the other groups with the largest fractions of its volume, as text."""
    pairs = group_weights.tocoo()
    fractions = pairs.data / np.where(volumes > 0, volumes, 1)[pairs.row]
    entries: list[list[str]] = [[] for _ in volumes]
    large_indices = np.flatnonzero((pairs.row != pairs.col) & (fractions >= MIN_ADJACENT_FRACTION))
    for i in large_indices[np.argsort(-fractions[large_indices], kind="stable")]:
        entries[pairs.row[i]].append(f"{pairs.col[i]} ({fractions[i]:.0%})")
    return np.array(
        [", ".join(group_entries[:MAX_ADJACENT_GROUPS]) for group_entries in entries], object
    )
