"""Communities of a correlation matrix, which are split until each is one factor.

All pairs between two factors share one sampling error. If the factors are small or many, it exceeds
the weight that modularity expects there, so the best partition merges factors.
Inside the merged community the expected weight is larger, and separates them.
"""

import numpy as np

from graphmill.analysis.communities.leiden import (
    Communities,
    Leiden,
    renumber_by_size,
)
from graphmill.data.correlations import compute_density, is_declared_correlation, is_signed_matrix
from graphmill.data.graph import Graph
from graphmill.data.names import Names

# A cut by `min_weight` to a lower density has removed the sampling error between the factors.
MIN_DENSITY = 0.1
MIN_SPLIT_SIZE = 4
# The best split of pure noise has a difference of means of about one standard deviation.
MIN_EFFECT_SIZE = 1.5


def is_dense_correlation(graph: Graph) -> bool:
    """Return whether the weights are correlations, of at least `MIN_DENSITY` of all pairs.

    Undeclared ones must be undirected, signed, nearly complete and below 1 in magnitude.
    """
    if graph.bipartite:
        return False
    if is_declared_correlation(graph):
        return compute_density(graph) >= MIN_DENSITY
    return not graph.directed and is_signed_matrix(graph) and bool(np.abs(graph.weights).max() < 1)


class FactorLeiden(Leiden):
    """Leiden, repeated inside each community of the result."""

    def _split_communities(
        self,
        communities: Communities,
        weights: np.ndarray,
        seed: int,
        resolution: float,
        passes: int,
    ) -> Communities:
        """Split a community if its parts correlate more like two communities than like one.

        That is, their mean weight is nearer to that between the `communities`, or to 0 if that is
        negative, than to the mean weight inside the parts. The two means must also differ by
        `MIN_EFFECT_SIZE` standard deviations.
        """
        is_link = np.not_equal(*self.endpoints)
        endpoints, link_weights = self.endpoints[:, is_link], weights[is_link]
        is_held_out = (link_weights == 0) & (self.weights[is_link] != 0)
        membership = communities.membership.copy()
        background = max(_compute_moments(membership, endpoints, link_weights, is_held_out)[1], 0)
        stack = _list_communities(
            np.arange(self.node_count), membership, endpoints, np.arange(len(link_weights))
        )
        local_ids = np.empty(self.node_count, np.int64)
        while stack:
            nodes, pairs = stack.pop()
            local_ids[nodes] = np.arange(len(nodes))
            local_endpoints = local_ids[endpoints[:, pairs]]
            subgraph = Graph(Names.from_count(len(nodes)), local_endpoints[0], local_endpoints[1])
            leiden = Leiden(subgraph, link_weights[pairs])
            parts = leiden.find_partition(seed, resolution, passes).membership
            inside, between, deviation = _compute_moments(
                parts, local_endpoints, link_weights[pairs], is_held_out[pairs]
            )
            min_difference = max(between - background, MIN_EFFECT_SIZE * deviation)
            if 0 < parts.max() < len(nodes) - 1 and inside - between > min_difference:
                membership[nodes] = membership.max() + 1 + parts
                stack += _list_communities(nodes, parts, local_endpoints, pairs)
        membership = renumber_by_size(membership)
        return Communities(membership, self._compute_modularity(membership, weights, resolution))

    def _compute_modularity(
        self, membership: np.ndarray, weights: np.ndarray, resolution: float
    ) -> float:
        labels = membership[self.endpoints]
        total = weights[np.equal(*labels)].sum()
        for magnitudes, factor in (weights.clip(min=0), -resolution), (-weights.clip(max=0), 1):
            if magnitudes.any():
                volumes = np.bincount(labels.ravel(), np.tile(magnitudes, 2))
                total += factor * np.sum(volumes**2) / (4 * magnitudes.sum())
        return float(total / (np.abs(weights).sum() or 1))


def _count_pairs[T: (int, np.ndarray)](node_count: T) -> T:
    return node_count * (node_count - 1) // 2


def _list_communities(
    nodes: np.ndarray, labels: np.ndarray, endpoints: np.ndarray, pairs: np.ndarray
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Return the `nodes` and the inner `pairs` of each community of at least `MIN_SPLIT_SIZE`.

    `labels` is in the order of `nodes`, and `endpoints` has indices into it.
    """
    source_labels, target_labels = labels[endpoints]
    is_inside = source_labels == target_labels
    pairs, pair_labels = pairs[is_inside], source_labels[is_inside]
    return [
        (nodes[labels == label], pairs[pair_labels == label])
        for label in np.flatnonzero(np.bincount(labels) >= MIN_SPLIT_SIZE)
    ]


def _compute_moments(
    labels: np.ndarray, endpoints: np.ndarray, weights: np.ndarray, is_held_out: np.ndarray
) -> tuple[float, float, float]:
    """Return the mean weight inside and between communities, and the pooled standard deviation.

    A pair without an edge weighs 0, unless it is held out.
    """
    inside_count = _count_pairs(np.bincount(labels)).sum()
    is_between = np.not_equal(*labels[endpoints])
    counts = np.array([inside_count, _count_pairs(len(labels)) - inside_count])
    counts -= np.bincount(is_between[is_held_out], minlength=2)
    means = np.bincount(is_between, weights, 2) / np.maximum(counts, 1)
    variance = (np.sum(weights**2) - np.sum(counts * means**2)) / max(counts.sum() - 2, 1)
    return means[0], means[1], np.sqrt(max(variance, 0))
