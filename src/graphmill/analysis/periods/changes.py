"""The significant changes between consecutive periods.

The partitions and the PageRank propose a change, and a Fisher exact test on the node pairs decides.
Communities fit the edges that they were found on even in a random graph, so each pair is classified
by communities that were found without it.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from graphmill.analysis.periods.fisher import Counts, adjust_p_values, compute_fisher_tests
from graphmill.analysis.periods.tracking import NO_COMMUNITY, Overlaps
from graphmill.analysis.periods.transition import Transition
from graphmill.data.keys import (
    decode_pairs,
    encode_pairs,
    encode_unordered_pairs,
    find_keys,
)

# Each family gets an equal part of the significance level, for all periods together.
FAMILIES = (("merge", "split", "birth", "end"), ("moved",), ("rose", "fell"))
CHANGE_TYPES = [change for family in FAMILIES for change in family]
# Each pair is tested by one fit and trains the others, which up to doubles the variance of a sum.
CROSS_VALIDATION_DESIGN_EFFECT = 2
MIN_COMMUNITY_SIZE = 3
# A community is absorbed if most of its remaining nodes, and this fraction of all, join one other.
MIN_ABSORBED_FRACTION = 0.25
# A community is not new if this fraction of its nodes come from communities that it absorbed.
MIN_INHERITED_FRACTION = 0.25
HEAVY_PAIR_QUANTILE = 0.75
# A node's moves are tested between the communities that have most of its neighbors.
MAX_NEIGHBOR_COMMUNITIES = 6
MIN_PAGERANK_RATIO = 1.5
NO_NODE = -1


@dataclass
class Candidates:
    """Proposed changes of one type, and the least attainable p-values of all of that type.

    The other fields are (candidates,) arrays, or one value for all.
    """

    p_values: np.ndarray
    min_p_values: np.ndarray = field(repr=False)
    from_communities: np.ndarray | int
    to_communities: np.ndarray | int
    node_counts: np.ndarray | int = 1
    nodes: np.ndarray | int = NO_NODE

    def reverse(self) -> Candidates:
        self.from_communities, self.to_communities = self.to_communities, self.from_communities
        return self


class TransitionTests(NamedTuple):
    """A row for each proposed change, and the least attainable p-values by type of change."""

    rows: pd.DataFrame
    min_p_values: dict[str, np.ndarray]


def run_transition_tests(transition: Transition) -> TransitionTests:
    """Return the proposed changes of `transition`, with p-values that are not yet adjusted."""
    backward = transition.reverse()
    merges, splits = _propose_merges(transition), _propose_merges(backward).reverse()
    candidates = {
        "merge": merges,
        "split": splits,
        "birth": _propose_births(transition, splits.to_communities),
        "end": _propose_births(backward, merges.from_communities).reverse(),
        "moved": _propose_moves(transition),
        "rose": _propose_rises(transition),
        "fell": _propose_rises(backward).reverse(),
    }
    rows = pd.concat(
        pd.DataFrame(
            {
                "change": change,
                "node": proposals.nodes,
                "from_community": proposals.from_communities,
                "to_community": proposals.to_communities,
                "node_count": proposals.node_counts,
                "p_value": proposals.p_values,
            }
        )[proposals.p_values < 1]
        for change, proposals in candidates.items()
    )
    for column_name, state in (("before", transition.before), ("after", transition.after)):
        pagerank = np.where(rows.node == NO_NODE, 0, state.pagerank[rows.node])
        rows[f"pagerank_{column_name}"] = np.where(pagerank > 0, pagerank, np.nan)
    return TransitionTests(
        rows, {change: proposals.min_p_values for change, proposals in candidates.items()}
    )


def adjust_transition_tests(tests: Iterable[TransitionTests]) -> pd.DataFrame:
    """Return all rows with their `transition` index, and p-values adjusted for all tests."""
    tests = list(tests)
    rows = pd.concat(
        [test.rows.assign(transition=index) for index, test in enumerate(tests)], ignore_index=True
    )
    for family in FAMILIES:
        min_p_values = [test.min_p_values[change] for test in tests for change in family]
        is_member = rows.change.isin(family)
        p_values = adjust_p_values(rows.p_value[is_member].to_numpy(), np.concatenate(min_p_values))
        rows.loc[is_member, "p_value"] = np.minimum(len(FAMILIES) * p_values, 1)
    return rows


def _propose_merges(transition: Transition) -> Candidates:
    """Test whether the pairs between two communities gained on the pairs inside them.

    A candidate is an absorbed community and the largest other source of its absorber. If only
    the activity of the two changed, the log odds between them are the mean of those inside.
    """
    before, after = transition.before.snapshot, transition.after.snapshot
    overlaps = Overlaps.from_partitions(after, before)
    is_absorbed = _find_absorbed(overlaps, transition)
    order = np.lexsort((-overlaps.counts, overlaps.first))
    cells = np.flatnonzero(is_absorbed & (overlaps.counts < overlaps.first_totals))
    largest = np.searchsorted(overlaps.first, overlaps.first[cells])  # positions in `order`
    partners = overlaps.second[order[largest + (order[largest] == cells)]]

    first, second = labels = transition.before.held_out_labels
    is_between = (labels != NO_COMMUNITY).all(axis=0) & (first != second)
    keys, groups = np.unique(encode_unordered_pairs(*labels[:, is_between]), return_inverse=True)
    between = Counts.from_groups(groups, transition.fractions[:, is_between], len(keys))
    inside = _count_inside_pairs(transition, labels)
    indices = find_keys(keys, encode_unordered_pairs(overlaps.second[cells], partners))
    low, high = decode_pairs(keys)
    tests = compute_fisher_tests(
        between,
        inside[low].average(inside[high]),
        indices[indices >= 0],
        CROSS_VALIDATION_DESIGN_EFFECT,
    )
    p_values = np.ones(len(cells))
    p_values[indices >= 0] = tests.p_values
    return Candidates(
        p_values,
        tests.min_p_values,
        overlaps.second[cells],
        overlaps.first[cells],
        overlaps.counts[cells],
    )


def _find_absorbed(overlaps: Overlaps, transition: Transition) -> np.ndarray:
    """Return the mask of the cells in which the later community absorbs one that ends."""
    before, after = transition.before.snapshot, transition.after.snapshot
    sizes = np.bincount(before.membership)[overlaps.second]
    is_absorbed = ~np.isin(overlaps.second, after.membership) & (sizes >= MIN_COMMUNITY_SIZE)
    is_absorbed &= 2 * overlaps.counts > overlaps.second_totals
    return is_absorbed & (overlaps.counts >= MIN_ABSORBED_FRACTION * sizes)


def _propose_births(transition: Transition, split_communities: np.ndarray | int) -> Candidates:
    """Test whether a new community's pairs gained on all others, and whether it is cohesive.

    Without the second test, any set of nodes that became active would pass. A union of earlier
    communities passes both, although it is not new, so it is no candidate.
    """
    sizes = np.bincount(transition.after.snapshot.membership)
    overlaps = Overlaps.from_partitions(transition.after.snapshot, transition.before.snapshot)
    is_absorbed = _find_absorbed(overlaps, transition)
    inherited_counts = np.bincount(overlaps.first, overlaps.counts * is_absorbed, len(sizes))
    is_union = inherited_counts >= MIN_INHERITED_FRACTION * sizes
    communities = np.flatnonzero((sizes >= MIN_COMMUNITY_SIZE) & ~is_union)
    communities = np.setdiff1d(communities, transition.before.snapshot.membership)
    communities = np.setdiff1d(communities, split_communities)
    labels, weights = transition.after.held_out_labels, transition.after.pair_weights
    inside = _count_inside_pairs(transition, labels)
    tests = compute_fisher_tests(
        inside,
        inside.subtract_from_total(transition.fractions),
        communities,
        CROSS_VALIDATION_DESIGN_EFFECT,
    )
    # In a complete graph only the heavy pairs show communities.
    is_labeled = (labels != NO_COMMUNITY).all(axis=0) & (weights > 0)
    threshold = np.quantile(weights[is_labeled], HEAVY_PAIR_QUANTILE) if is_labeled.any() else 0
    cohesion_p_values = [
        _compute_cohesion_p_values(labels[:, mask], communities, transition.community_count)
        for mask in (is_labeled, is_labeled & (weights >= threshold))
    ]
    p_values = np.maximum(tests.p_values, 2 * np.min(cohesion_p_values, axis=0)).clip(max=1)
    return Candidates(p_values, tests.min_p_values, NO_COMMUNITY, communities, sizes[communities])


def _count_inside_pairs(transition: Transition, labels: np.ndarray) -> Counts:
    """Return the counts of the pairs with both (2, pairs) `labels` in each community."""
    is_inside = (labels[0] == labels[1]) & (labels[0] != NO_COMMUNITY)
    return Counts.from_groups(
        labels[0, is_inside], transition.fractions[:, is_inside], transition.community_count
    )


def _compute_cohesion_p_values(
    labels: np.ndarray, communities: np.ndarray, community_count: int
) -> np.ndarray:
    """Test whether a pair's second endpoint is more often in a community if its first one is."""
    first, second = labels
    cases = Counts.from_groups(first, (first == second)[None], community_count)
    second_counts = np.bincount(second, minlength=community_count)
    controls = Counts(len(first) - cases.trials, second_counts - cases.successes)
    return compute_fisher_tests(
        cases, controls, communities, CROSS_VALIDATION_DESIGN_EFFECT
    ).p_values


def _propose_moves(transition: Transition) -> Candidates:
    """Test whether a node's pairs with its new community gained on those with its old one.

    A neighbor counts unless it has two different communities in the two periods.
    """
    before, after = transition.before, transition.after
    labels = np.maximum(before.held_out_labels, after.held_out_labels)
    other_labels = np.minimum(before.held_out_labels, after.held_out_labels)
    is_counted = (labels != NO_COMMUNITY) & (
        (other_labels == labels) | (other_labels == NO_COMMUNITY)
    )
    keys, groups = np.unique(
        encode_pairs(transition.endpoints[::-1][is_counted], labels[is_counted]),
        return_inverse=True,
    )
    counts = Counts.from_groups(groups, transition.fractions[:, is_counted.nonzero()[1]], len(keys))
    nodes, communities = decode_pairs(keys)
    old, new = _pair_neighbor_groups(nodes, counts.trials)
    nodes, old_communities, new_communities = nodes[old], communities[old], communities[new]
    selection = np.flatnonzero(
        (before.community[nodes] == old_communities)
        & (after.community[nodes] == new_communities)
        & np.isin(old_communities, after.snapshot.membership)
        & np.isin(new_communities, before.snapshot.membership)
    )
    return Candidates(
        *compute_fisher_tests(counts[new], counts[old], selection),
        old_communities[selection],
        new_communities[selection],
        nodes=nodes[selection],
    )


def _pair_neighbor_groups(nodes: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Return (2, n): the ordered pairs of each node's `MAX_NEIGHBOR_COMMUNITIES` largest groups.

    Group i has `sizes[i]` neighbors of `nodes[i]`. Groups of one are left out.
    """
    groups = np.flatnonzero(sizes > 1)
    groups = groups[np.lexsort((-sizes[groups], nodes[groups]))]
    ranks = np.arange(len(groups)) - np.searchsorted(nodes[groups], nodes[groups])
    pairs = []
    for offset in range(1, MAX_NEIGHBOR_COMMUNITIES):
        positions = np.flatnonzero((ranks >= offset) & (ranks < MAX_NEIGHBOR_COMMUNITIES))
        pairs.append(groups[np.array([positions - offset, positions])])
    return np.hstack([*pairs, *(pair[::-1] for pair in pairs)])


def _propose_rises(transition: Transition) -> Candidates:
    """Test whether the pairs that point to a node gained on all other pairs."""
    before, after = transition.before, transition.after
    targets, fractions = transition.arc_targets, transition.arc_fractions
    counts = Counts.from_groups(
        targets.ravel(), np.tile(fractions, len(targets)), len(before.pagerank)
    )
    nodes = np.flatnonzero(counts.trials)
    counts = counts[nodes]
    selection = np.flatnonzero(after.pagerank[nodes] > MIN_PAGERANK_RATIO * before.pagerank[nodes])
    nodes = nodes[selection]
    return Candidates(
        *compute_fisher_tests(counts, counts.subtract_from_total(fractions), selection),
        before.community[nodes],
        after.community[nodes],
        nodes=nodes,
    )
