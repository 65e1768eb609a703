"""Rules with constants, such as citizenOf(X, Peru) ← bornIn(X, Lima).

Both atoms of such a rule are groups of the index: the entities with one edge to one entity. The
support is the size of their intersection, so these rules are counted on demand, and not stored.
"""

from typing import NamedTuple

import numpy as np

from graphmill.kernels.jit import inline, kernel
from graphmill.methods.triple_prediction.index import (
    TripleIndex,
    as_int,
    find_edges,
    get_edge_span,
    get_group_span,
)
from graphmill.methods.triple_prediction.mining import PSEUDO_COUNT

# A rule that is shown is counted on at most this many entities, without their larger groups.
MAX_COUNTED_MEMBERS, MAX_COUNTED_GROUP = 2048, 1024


class Counter(NamedTuple):
    """A sparse counter: `counts` is zero except at the first entries of `keys`."""

    counts: np.ndarray
    keys: np.ndarray

    @classmethod
    def allocate(cls, key_count: int) -> Counter:
        return cls(np.zeros(key_count, np.int32), np.empty(key_count + 1, np.uint32))


@inline
def increment_count(counter: Counter, key: np.uint32, size: int) -> int:
    """Count `key` in a `counter` that has `size` keys, and return its new size."""
    counter.keys[np.uint64(size)] = key
    counter.counts[key] += 1
    return size + (counter.counts[key] == 1)


@inline
def clear_counts(counter: Counter, size: int) -> None:
    for key in counter.keys[:size]:
        counter.counts[key] = 0


@inline
def compute_stride(size: int, max_sample_size: int) -> int:
    """Return the step of a systematic sample of at most `max_sample_size` from `size` items."""
    return 1 if size <= max_sample_size else (size - 1) // max_sample_size + 1


@kernel
def count_member_atoms(
    index: TripleIndex, members: np.ndarray, stride: int, max_group_size: int, counter: Counter
) -> int:
    """Count the groups that contain every `stride`-th of `members`, and return their number.

    A member's edges in a group of its own above `max_group_size` are skipped.
    """
    size = 0
    for position in range(0, len(members), stride):
        member = members[position]
        for group in range(index.entity_offsets[member], index.entity_offsets[member + 1]):
            start, group_size = get_group_span(index, as_int(group))
            if group_size <= max_group_size:
                for atom in index.reverse_groups[start : start + group_size]:
                    size = increment_count(counter, atom, size)
    return size


@inline
def count_member_answers(
    index: TripleIndex, atom: int, head: int, role: int, max_sample_size: int, counter: Counter
) -> tuple[int, int, int]:
    """Count the answers for `role` of a sample of the members of `atom`, other than `head`.

    Return the number of distinct answers, the sample size, and how many members have an answer.
    """
    start, member_count = get_group_span(index, atom)
    size = sample_size = answered_count = 0
    for position in range(
        start, start + member_count, compute_stride(member_count, max_sample_size)
    ):
        member = index.targets[np.uint64(position)]
        if member != head:
            answers = index.targets[find_edges(index, member, role)]
            sample_size += 1
            if 0 < len(answers) <= 4 * max_sample_size:
                answered_count += 1
                for answer in answers:
                    size = increment_count(counter, answer, size)
    return size, sample_size, answered_count


def find_constant_rules(index: TripleIndex, groups: np.ndarray, members: np.ndarray) -> np.ndarray:
    """Return the atom, support and cases of the best rule that predicts each of `groups`.

    The atom is one that the entity in `members` has, or any for −1. The support is 0 if there is
    no such rule with a support of at least 2, as for the group −1.
    """
    rules = np.zeros((len(groups), 3), np.int64)
    order = np.argsort(groups, kind="stable")
    counter = Counter.allocate(len(index.group_roles))
    _find_best_atoms(index, groups, members, order[groups[order] >= 0], counter, rules)
    return rules


@kernel
def _find_best_atoms(
    index: TripleIndex,
    groups: np.ndarray,
    members: np.ndarray,
    order: np.ndarray,
    counter: Counter,
    rules: np.ndarray,
) -> None:
    counted_group, size, stride = -1, 0, 1
    for row in order:
        if groups[row] != counted_group:
            clear_counts(counter, size)
            counted_group = groups[row]
            start, group_size = get_group_span(index, counted_group)
            stride = compute_stride(group_size, MAX_COUNTED_MEMBERS)
            group_members = index.targets[start : start + group_size]
            size = count_member_atoms(index, group_members, stride, MAX_COUNTED_GROUP, counter)
        atoms = counter.keys[:size]
        if members[row] >= 0:
            start, stop = get_edge_span(index, members[row])
            atoms = index.reverse_groups[start:stop]
        best_confidence = 0.0
        for atom in atoms:
            case_count = get_group_span(index, as_int(atom))[1]
            support = min(counter.counts[atom] * stride, case_count)
            confidence = support / (case_count + PSEUDO_COUNT)
            if counter.counts[atom] >= 2 and atom != counted_group and confidence > best_confidence:
                best_confidence = confidence
                rules[row, 0], rules[row, 1], rules[row, 2] = atom, support, case_count
