"""Community numbers that persist across periods, by matching on the overlap of the members.

See Greene, Doyle and Cunningham (2010).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np

from graphmill.data.keys import decode_pairs, encode_pairs

NO_COMMUNITY = -1
# Of the nodes that both periods have, a match shares this fraction of one community's.
MIN_CONTAINMENT = 0.3
# It also shares this fraction of all nodes of the larger one.
MIN_SIZE_FRACTION = 0.1
# A community that was absent in between needs this Jaccard index, within this many periods.
MIN_JACCARD, MAX_GAP = 0.5, 12


class Partition(Protocol):
    """The community of each of the sorted node ids `nodes`."""

    nodes: np.ndarray
    membership: np.ndarray


@dataclass
class Overlaps:
    """The nonzero cells of the contingency table of two partitions, sorted by `first`.

    `counts[i]` nodes have the labels `first[i]` and `second[i]`. `first_totals[i]` and
    `second_totals[i]` are the margins of that cell.
    """

    first: np.ndarray
    second: np.ndarray
    counts: np.ndarray
    first_totals: np.ndarray
    second_totals: np.ndarray

    @classmethod
    def from_labels(cls, first_labels: np.ndarray, second_labels: np.ndarray) -> Self:
        keys, counts = np.unique(encode_pairs(first_labels, second_labels), return_counts=True)
        first, second = decode_pairs(keys)
        totals = np.bincount(first_labels)[first], np.bincount(second_labels)[second]
        return cls(first, second, counts, *totals)

    @classmethod
    def from_partitions(cls, first: Partition, second: Partition) -> Self:
        """Count the nodes that both partitions have."""
        _, in_first, in_second = np.intersect1d(first.nodes, second.nodes, True, True)
        return cls.from_labels(first.membership[in_first], second.membership[in_second])

    @property
    def jaccard(self) -> np.ndarray:
        return self.counts / (self.first_totals + self.second_totals - self.counts)

    def find_largest(self) -> np.ndarray:
        """Return the index of the largest cell of each label in `first`, in label order."""
        order = np.lexsort((-self.counts, self.first))
        return order[np.unique(self.first[order], return_index=True)[1]]


def track_communities(partitions: Sequence[Partition]) -> list[np.ndarray]:
    """Return the persistent number of each community of each partition, whose labels start at 0."""
    numbers: list[np.ndarray] = []
    last_period = np.zeros(0, int)  # by number
    for period, partition in enumerate(partitions):
        sizes, matches = np.bincount(partition.membership), []
        for earlier in reversed(range(max(period - MAX_GAP - 1, 0), period)):
            overlaps = Overlaps.from_partitions(partition, partitions[earlier])
            earlier_sizes = np.bincount(partitions[earlier].membership)
            larger_sizes = np.maximum(sizes[overlaps.first], earlier_sizes[overlaps.second])
            is_match = overlaps.counts >= MIN_SIZE_FRACTION * larger_sizes
            if earlier == period - 1:
                smaller_totals = np.minimum(overlaps.first_totals, overlaps.second_totals)
                is_match &= overlaps.counts >= MIN_CONTAINMENT * smaller_totals
            else:
                is_match &= overlaps.jaccard >= MIN_JACCARD
            candidates = numbers[earlier][overlaps.second]
            is_match &= last_period[candidates] == earlier
            matches.append(np.array([overlaps.first, candidates, overlaps.jaccard])[:, is_match])
        current = _match_greedily(matches, len(sizes))
        is_new = current == NO_COMMUNITY
        current[is_new] = len(last_period) + np.arange(is_new.sum())
        last_period = np.pad(last_period, (0, is_new.sum()))
        last_period[current] = period
        numbers.append(current)
    return numbers


def align_numbers(partitions: Sequence[Partition], whole_membership: np.ndarray) -> np.ndarray:
    """Return a new number for each persistent number in `partitions`.

    A community that matches one of `whole_membership`, the partition of all periods together, gets
    that one's number. The others get the next numbers, by decreasing total size.
    """
    matches = []
    for partition in partitions:
        overlaps = Overlaps.from_labels(partition.membership, whole_membership[partition.nodes])
        cells = np.array([overlaps.first, overlaps.second, overlaps.counts])
        matches.append(cells[:, overlaps.jaccard >= MIN_JACCARD])
    sizes = np.bincount(np.concatenate([partition.membership for partition in partitions]))
    numbers = _match_greedily(matches, len(sizes))
    by_size = np.argsort(-sizes, kind="stable")
    unmatched = by_size[numbers[by_size] == NO_COMMUNITY]
    numbers[unmatched] = whole_membership.max() + 1 + np.arange(len(unmatched))
    return numbers


def _match_greedily(matches: list[np.ndarray], label_count: int) -> np.ndarray:
    """Return a distinct number or `NO_COMMUNITY` for each label, by decreasing score.

    Each of `matches` is (3, n): labels, candidate numbers and scores. The earlier wins a tie.
    """
    cells = np.hstack([np.zeros((3, 0)), *matches])
    numbers, used_numbers = [NO_COMMUNITY] * label_count, set()
    for label, number in cells[:2, np.argsort(-cells[2], kind="stable")].T.astype(int).tolist():
        if numbers[label] == NO_COMMUNITY and number not in used_numbers:
            numbers[label] = number
            used_numbers.add(number)
    return np.array(numbers)
