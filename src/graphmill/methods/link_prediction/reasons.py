"""Explanations of predicted links, in terms that a user can verify on the graph."""

import numpy as np

from graphmill.core.text import format_count, format_list
from graphmill.data.names import Names
from graphmill.methods.link_prediction.edge_set import EdgeSet

MAX_NAMED_NEIGHBORS = 3
MAX_FIRST_HOPS = 20
MIN_REPORTED_COSINE = 0.2


def explain_pairs(
    edge_set: EdgeSet, names: Names | None, pairs: np.ndarray, attribute_cosines: np.ndarray
) -> np.ndarray:
    """Return the `reason` of each of `pairs`: reverse edge, short paths, similar attributes."""
    names = names or Names.from_count(edge_set.node_count)
    is_edge, is_valid = edge_set.is_edge(pairs), edge_set.is_valid_pair(pairs)
    is_negative = edge_set.is_negative_edge(pairs)
    has_reverse_edge = edge_set.is_edge(pairs[:, ::-1])
    texts = np.empty(len(pairs), object)
    for row, (source, target) in enumerate(pairs.tolist()):
        if is_edge[row] or not is_valid[row]:
            texts[row] = "already linked" if is_edge[row] else "cannot be linked"
            continue
        if is_negative[row]:
            texts[row] = "linked by a negative edge"
            continue
        clauses = []
        if has_reverse_edge[row]:
            clauses.append(f"{names[target]} already links to {names[source]}")
        path = _describe_common_neighbors(edge_set, names, source, target)
        if not path and not clauses:
            path = _describe_three_hop_paths(edge_set, names, source, target)
        if path:
            clauses.append(path)
        if attribute_cosines[row] >= MIN_REPORTED_COSINE:
            clauses.append(f"similar attributes (cosine {attribute_cosines[row]:.2f})")
        if not clauses:
            first, second = edge_set.degrees[[source, target]]
            clauses.append(
                f"no short path was found; their degrees are {first:.0f} and {second:.0f}"
            )
        texts[row] = "; ".join(clauses)
    return texts


def _describe_common_neighbors(edge_set: EdgeSet, names: Names, source: int, target: int) -> str:
    """Return the count and some names of the common neighbors, or "" if there are none."""
    common_neighbors = _find_common_neighbors(edge_set, source, target)
    if len(common_neighbors) == 0:
        return ""
    # A low-degree neighbor is the strongest evidence.
    rarest = common_neighbors[
        edge_set.degrees[common_neighbors].argsort(kind="stable")[:MAX_NAMED_NEIGHBORS]
    ]
    labels = list(names[rarest])
    if len(common_neighbors) > MAX_NAMED_NEIGHBORS:
        labels.append(f"{len(common_neighbors) - MAX_NAMED_NEIGHBORS:,} more")
    return f"{format_count(len(common_neighbors), 'shared neighbour')}: {format_list(labels)}"


def _describe_three_hop_paths(edge_set: EdgeSet, names: Names, source: int, target: int) -> str:
    """Return the count and an example of the three-hop paths, or "" if none is found."""
    start, end = sorted((source, target), key=lambda node: edge_set.degrees[node])
    first_hops = _get_neighbors(edge_set, start)
    searched_hops = first_hops[:MAX_FIRST_HOPS]
    second_hops = [_find_common_neighbors(edge_set, first, end) for first in searched_hops]
    counts = [len(hops) for hops in second_hops]
    if not any(counts):
        return ""
    best = int(np.argmax(counts))
    path = [start, searched_hops[best], second_hops[best][0], end]
    path_text = " – ".join(names[path if start == source else path[::-1]])
    prefix = "at least " if len(searched_hops) < len(first_hops) else ""
    paths = f"{prefix}{format_count(sum(counts), 'path')} of three steps"
    return f"{paths}: {path_text}" if sum(counts) == 1 else f"{paths}, such as {path_text}"


def _get_neighbors(edge_set: EdgeSet, node: int) -> np.ndarray:
    indptr = edge_set.adjacency.indptr
    return edge_set.adjacency.indices[indptr[node] : indptr[node + 1]]


def _find_common_neighbors(edge_set: EdgeSet, first: int, second: int) -> np.ndarray:
    shorter, longer = sorted(
        (_get_neighbors(edge_set, first), _get_neighbors(edge_set, second)), key=len
    )
    return shorter[longer.take(longer.searchsorted(shorter), mode="clip") == shorter]
