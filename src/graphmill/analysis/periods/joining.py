"""Joining the communities that modularity separates only by fitting noise.

Maximal modularity cuts a large group without inner structure into arbitrary parts, which would hide
a merge, and would change the community numbers in every period.
"""

import numpy as np

from graphmill.analysis.communities.leiden import renumber_by_size
from graphmill.analysis.periods.tracking import NO_COMMUNITY

MAX_JOINED_COMMUNITIES = 100
# The fits on the folds must put this many of a community's nodes into the other, as a fraction of
# those that they put into either. If few held-out pairs are expected, it is a fraction of all.
MIN_CONFUSION, MIN_ABSORPTION = 0.2, 0.8
# The least ratio of the held-out pairs between two communities to those expected if they were one.
MIN_BETWEEN_RATIO = 0.7
MIN_EXPECTED_PAIRS = 5
WEIGHT_CAP_QUANTILE = 0.95
# The joins may cost this much held-out modularity, over the square root of the number of pairs.
MODULARITY_TOLERANCE = 2.5


def join_communities(
    membership: np.ndarray,
    fold_membership: np.ndarray,
    held_out_labels: np.ndarray,
    pair_weights: np.ndarray,
) -> np.ndarray:
    """Return the new label of each community of `membership`. Both are numbered by size.

    `fold_membership` is (folds, nodes) and `held_out_labels` (2, pairs), in the same labels. Two
    communities stay apart if either the number or the `pair_weights` of the pairs separate them.
    """
    labels = np.arange(membership.max() + 1)
    count = min(len(labels), MAX_JOINED_COMMUNITIES)
    max_weight = np.quantile(pair_weights, WEIGHT_CAP_QUANTILE) if len(pair_weights) else 1
    half_edges = held_out_labels.ravel(), held_out_labels[::-1].ravel()
    tables = np.array(
        [
            _cross_tabulate(
                np.tile(membership, len(fold_membership)), fold_membership.ravel(), count
            ),
            _cross_tabulate(*half_edges, count),
            _cross_tabulate(*half_edges, count, np.tile(pair_weights.clip(max=max_weight), 2)),
        ],
        float,
    )
    node_counts, pair_counts, weight_sums = tables  # views
    tolerance = MODULARITY_TOLERANCE / np.sqrt(max(pair_counts.sum() / 2, 1))
    total_weight, loss = max(weight_sums.sum(), 1e-100), 0.0
    for _ in range(count - 1):
        own_counts = node_counts.diagonal()[:, None]
        is_confused = _find_confused(node_counts, own_counts + node_counts, MIN_CONFUSION)
        is_absorbed = _find_confused(node_counts, node_counts.sum(axis=1)[:, None], MIN_ABSORPTION)
        expected_counts, expected_sums = map(_compute_expected_between, (pair_counts, weight_sums))
        ratios = np.minimum(pair_counts / expected_counts, weight_sums / expected_sums)
        ratios = np.where(expected_counts >= MIN_EXPECTED_PAIRS, is_confused * ratios, is_absorbed)
        volumes = weight_sums.sum(axis=1) / total_weight
        gains = 2 * (weight_sums / total_weight - np.outer(volumes, volumes))
        ratios[loss - gains > tolerance] = 0
        if ratios.max() < MIN_BETWEEN_RATIO:
            break
        target, joined = np.unravel_index(ratios.argmax(), ratios.shape)
        labels[labels == joined] = target
        loss = max(loss - gains[target, joined], 0)
        for view in (tables, tables.transpose(0, 2, 1)):
            view[:, target] += view[:, joined]
            view[:, joined] = 0
    new_labels = np.empty_like(labels)
    new_labels[membership] = renumber_by_size(labels[membership])
    return new_labels


def _find_confused(node_counts: np.ndarray, totals: np.ndarray, min_fraction: float) -> np.ndarray:
    """Return the upper triangle of where either count is `min_fraction` of its total."""
    is_confused = node_counts >= min_fraction * np.maximum(totals, 1)
    return np.triu(is_confused | is_confused.T, 1)


def _compute_expected_between(table: np.ndarray) -> np.ndarray:
    """Return each cell's expectation if the two communities were one, and never 0."""
    volumes = (table.diagonal()[:, None] + table).clip(1e-100)  # within the union of the two
    return volumes * volumes.T / (volumes + volumes.T)


def _cross_tabulate(
    first: np.ndarray, second: np.ndarray, count: int, weights: np.ndarray | None = None
) -> np.ndarray:
    """Return the (count, count) contingency table of the labels below `count`."""
    is_counted = (np.minimum(first, second) != NO_COMMUNITY) & (np.maximum(first, second) < count)
    cells = np.where(is_counted, first * count + second, count * count)
    return np.bincount(cells, weights, count * count + 1)[:-1].reshape(count, count)
