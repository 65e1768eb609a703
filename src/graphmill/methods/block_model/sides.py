"""Recognition of the two sides of a graph that does not declare them."""

import numpy as np
from scipy.sparse.csgraph import connected_components

from graphmill.data.graph import Graph
from graphmill.data.matrices import build_boolean_matrix


def find_sides(graph: Graph) -> np.ndarray | None:
    """Return a side, 0 or 1, for each node, or None unless most edges join the two.

    Self-loops are ignored. In each bipartite component, side 0 has more of the sources if the
    graph is directed, and otherwise more of the nodes. All other nodes are on side 0.
    """
    node_count, is_pair = len(graph.names), graph.sources != graph.targets
    sources, targets = graph.sources[is_pair], graph.targets[is_pair]
    # In the bipartite double cover, a node is connected to its copy only through an odd cycle.
    cover = build_boolean_matrix(
        np.append(sources, targets), np.append(targets, sources) + node_count, 2 * node_count
    )
    component_count, components = connected_components(cover, directed=False)
    own, opposite = components[:node_count], components[node_count:]
    sizes = np.bincount(own[sources] if graph.directed else own, minlength=component_count)
    is_smaller = (sizes[own] < sizes[opposite]) | (
        (sizes[own] == sizes[opposite]) & (own > opposite)
    )
    sides = is_smaller.astype(np.int64)
    return sides if 2 * np.count_nonzero(sides[sources] != sides[targets]) > len(sources) else None
