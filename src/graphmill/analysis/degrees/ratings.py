"""The mean rating that each node of a signed graph receives, shrunk by empirical Bayes."""

import re

import numpy as np
from scipy import sparse

from graphmill.analysis.degrees.distribution import ColumnArrays
from graphmill.data.correlations import is_declared_correlation
from graphmill.data.graph import Graph
from graphmill.data.matrices import build_boolean_matrix

RATING_COLUMN_PATTERN = re.compile("rating|trust|vote|sentiment", re.IGNORECASE)
# Raters who all agree give no estimate of the noise, but one rating is still little evidence.
MIN_PRIOR_COUNT = 1


def has_ratings(graph: Graph) -> bool:
    """Return whether the weights are signed judgments of a node, as correlations are not."""
    if not graph.signed or is_declared_correlation(graph):
        return False
    is_integer = bool((graph.weights % 1 == 0).all())
    return graph.directed or is_integer or bool(RATING_COLUMN_PATTERN.search(graph.weight or ""))


def compute_rating_columns(graph: Graph) -> ColumnArrays:
    """Return each node's `rater_count`, and its `mean_rating`, which is NaN without raters.

    A rater's ratings of one node are averaged first, and self-loops are ignored. An edge without
    direction rates both endpoints, or in a bipartite graph the one on the second side.
    """
    node_count = len(graph.names)
    raters, nodes, ratings = graph.sources, graph.targets, graph.weights
    is_mutual = not _has_rating_direction(graph)
    if is_mutual:
        raters, nodes = np.append(raters, nodes), np.append(nodes, raters)
        ratings = np.tile(ratings, 2)
    keep_mask = raters != nodes
    if graph.sides is not None and is_mutual:
        keep_mask = graph.sides[nodes] == 1
    keys = nodes[keep_mask].astype(np.int64) * node_count + raters[keep_mask]
    pair_keys, pairs, pair_counts = np.unique(keys, return_inverse=True, return_counts=True)
    nodes, ratings = pair_keys // node_count, np.bincount(pairs, ratings[keep_mask]) / pair_counts
    means = np.full(node_count, np.nan)
    if len(ratings):
        rated_nodes, groups = np.unique(nodes, return_inverse=True)
        means[rated_nodes] = shrink_group_means(groups, ratings)
    return {"rater_count": np.bincount(nodes, minlength=node_count), "mean_rating": means}


def _has_rating_direction(graph: Graph) -> bool:
    """Return whether sources rate targets, as they may in a table that was read as undirected.

    Otherwise a harsh rater would pass for a distrusted node.
    """
    if graph.directed or graph.bipartite or graph.counts.get("mirrored_rows"):
        return graph.directed
    arcs = build_boolean_matrix(graph.sources, graph.targets, len(graph.names))
    has_reverse_rows = sparse.triu(arcs.multiply(arcs.T), 1).nnz > 0
    return has_reverse_rows or bool(RATING_COLUMN_PATTERN.search(graph.weight or ""))


def shrink_group_means(groups: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return each group's posterior mean in the one-way random-effects model.

    `groups` numbers the groups from 0, without gaps. The variances are the ANOVA estimates. That
    between groups is at least its standard error, so that the means never collapse to one value.
    """
    counts = np.bincount(groups)
    means = np.bincount(groups, values) / counts
    between_df, within_df = len(counts) - 1, len(values) - len(counts)
    prior_count: float = MIN_PRIOR_COUNT
    if between_df and within_df and (within := np.sum((values - means[groups]) ** 2) / within_df):
        between = np.sum(counts * (means - values.mean()) ** 2) / between_df
        typical_count = (len(values) - np.sum(counts**2) / len(values)) / between_df
        excess = max(between / within - 1, np.sqrt(2 / between_df))
        prior_count = max(typical_count / excess, MIN_PRIOR_COUNT)
    reliabilities = counts / (counts + prior_count)
    prior_mean = np.average(means, weights=reliabilities)
    return prior_mean + reliabilities * (means - prior_mean)
