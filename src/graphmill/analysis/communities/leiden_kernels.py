"""The kernels of the Leiden algorithm: local moves, refinement and aggregation.

A node of positive and negative strengths (p, q) gains w - a·p·P + b·q·Q by joining a community of
volumes (P, Q), to which it has edges of total weight w. (a, b) are the `null_factors`.
"""

from typing import NamedTuple

import numpy as np

from graphmill.kernels.jit import inline, kernel
from graphmill.kernels.random import generate_bits, to_bounded_int

# A move must gain this fraction of the node's strength, so that rounding causes no cycles.
MIN_RELATIVE_GAIN = 1e-10
MAX_SWEEPS = 50
# Visiting consecutive nodes reads the edges sequentially, which avoids cache misses.
MIN_RUN_COUNT, MAX_RUN_LENGTH = 1024, 64
# The negative null model rewards joining a community without any edge to it. So a node with
# negative edges also tries this many communities of largest negative volume.
EXTRA_CANDIDATE_COUNT = 32


class Level(NamedTuple):
    """A symmetric CSR graph without its diagonal. The arrays may be longer than it needs.

    `strengths` is (2, nodes): the positive and the negative strength, with self-loops.
    """

    indptr: np.ndarray
    indices: np.ndarray
    weights: np.ndarray
    strengths: np.ndarray

    @classmethod
    def allocate(cls, node_count: int, entry_count: int) -> Level:
        return cls(
            np.empty(node_count + 1, np.uint32),
            np.empty(entry_count + 1, np.uint32),
            np.empty(entry_count + 1),
            np.empty((2, node_count)),
        )


class Workspace(NamedTuple):
    """The buffers of one search. `link_weights` is all zero between uses."""

    communities: np.ndarray
    parts: np.ndarray
    sizes: np.ndarray
    order: np.ndarray
    labels: np.ndarray
    candidates: np.ndarray
    is_queued: np.ndarray
    link_weights: np.ndarray
    volumes: np.ndarray
    extra_candidates: np.ndarray

    @classmethod
    def allocate(cls, node_count: int) -> Workspace:
        communities, parts, sizes, order, labels, candidates = np.empty(
            (6, node_count + EXTRA_CANDIDATE_COUNT + 1), np.uint32
        )
        return cls(
            communities,
            parts,
            sizes,
            order,
            labels,
            candidates,
            np.empty(node_count, np.bool_),
            np.zeros(node_count),
            np.empty((2, node_count)),
            np.empty(EXTRA_CANDIDATE_COUNT, np.uint32),
        )


@kernel
def fill_level(
    indptr: np.ndarray,
    indices: np.ndarray,
    entry_pairs: np.ndarray,
    pair_weights: np.ndarray,
    level: Level,
) -> None:
    """Write the symmetric CSR graph whose entry e weighs `pair_weights[entry_pairs[e]]`.

    Zeros are dropped. A self-loop has two entries, and counts only in the strengths.
    """
    entry_count = 0
    level.indptr[0] = 0
    for node in range(len(indptr) - 1):
        positive = negative = 0.0
        for entry in range(indptr[node], indptr[node + 1]):
            weight = pair_weights[entry_pairs[entry]]
            positive += max(weight, 0.0)
            negative += max(-weight, 0.0)
            level.indices[entry_count], level.weights[entry_count] = indices[entry], weight
            entry_count += (weight != 0) & (indices[entry] != node)
        level.indptr[node + 1] = entry_count
        level.strengths[0, node], level.strengths[1, node] = positive, negative


@kernel
def run_pass(
    levels: tuple[Level, ...],
    workspace: Workspace,
    null_factors: tuple[float, float],
    key: np.uint64,
    membership: np.ndarray,
) -> float:
    """Improve `membership` of the graph `levels[0]` by one Leiden pass. The others are buffers.

    Return the cost of the result: the weight between communities, plus the expected weight inside.
    """
    level, coarse, spare = levels
    communities, parts, labels = workspace.communities, workspace.parts, workspace.labels
    node_count = len(membership)
    for node in range(node_count):
        communities[node], membership[node] = membership[node], node
    while True:
        key = generate_bits(key, 0)
        _shuffle_nodes(workspace.order, node_count, key)
        _move_nodes(level, node_count, workspace, null_factors)
        community_count = _compact_labels(communities, node_count, labels)
        if community_count == node_count:
            break
        _shuffle_nodes(workspace.order, node_count, ~key)
        _refine_communities(level, node_count, workspace, null_factors)
        part_count = _compact_labels(parts, node_count, labels)
        if part_count == node_count:
            if null_factors[1] == 0:
                break
            # Only the negative null model holds these communities together.
            part_count = community_count
            for node in range(node_count):
                parts[node] = communities[node]
        _aggregate_parts(level, node_count, workspace, part_count, coarse)
        for node in range(len(membership)):
            membership[node] = parts[membership[node]]
        for node in range(node_count):
            communities[parts[node]] = communities[node]  # parts[node] <= node
        level, coarse, spare, node_count = coarse, spare, coarse, part_count
    cost = 0.0
    for entry in range(level.indptr[node_count]):
        cost += level.weights[entry]
    for node in range(node_count):
        cost += _compute_expected_weight(level.strengths, node, level.strengths, node, null_factors)
    return cost


@inline
def _compute_expected_weight(
    strengths: np.ndarray,
    node: int,
    volumes: np.ndarray,
    community: int,
    null_factors: tuple[float, float],
) -> float:
    expected = null_factors[0] * strengths[0, node] * volumes[0, community]
    if null_factors[1]:
        expected -= null_factors[1] * strengths[1, node] * volumes[1, community]
    return expected


@inline
def _add_strengths(
    strengths: np.ndarray, node: int, volumes: np.ndarray, community: int, sign: float
) -> None:
    volumes[0, community] += sign * strengths[0, node]
    volumes[1, community] += sign * strengths[1, node]


@inline
def _collect_candidates(level: Level, node: int, groups: np.ndarray, workspace: Workspace) -> int:
    """Fill `candidates` and `link_weights` for the `groups` adjacent to `node`. Return how many."""
    candidate_count = 0
    for entry in range(level.indptr[node], level.indptr[node + 1]):
        group = groups[level.indices[entry]]
        workspace.candidates[candidate_count] = group
        candidate_count += workspace.link_weights[group] == 0
        workspace.link_weights[group] += level.weights[entry]
    return candidate_count


@kernel
def _shuffle_nodes(order: np.ndarray, node_count: int, key: np.uint64) -> None:
    """Fill `order` with the nodes at random. A large graph keeps runs of consecutive nodes."""
    run_length = min(node_count // MIN_RUN_COUNT + 1, MAX_RUN_LENGTH)
    run_count = node_count // run_length
    for run in range(run_count):
        other = to_bounded_int(generate_bits(key, run), run + 1)
        order[run] = order[other]
        order[other] = run
    for index in range(node_count - 1, -1, -1):
        run, offset = divmod(index, run_length)
        order[index] = order[run] * run_length + offset if run < run_count else index


@kernel
def _compact_labels(groups: np.ndarray, node_count: int, labels: np.ndarray) -> int:
    """Relabel `groups` from 0, in order of first appearance, and return their number."""
    for node in range(node_count):
        labels[node] = node_count
    group_count = 0
    for node in range(node_count):
        if labels[groups[node]] == node_count:
            labels[groups[node]] = group_count
            group_count += 1
        groups[node] = labels[groups[node]]
    return group_count


@kernel
def _select_extra_candidates(volumes: np.ndarray, node_count: int, selected: np.ndarray) -> int:
    """Fill `selected` with the communities of largest negative volume, and return their number."""
    count = 0
    for community in range(node_count):
        volume = volumes[1, community]
        if volume <= (volumes[1, selected[count - 1]] if count == len(selected) else 0.0):
            continue
        count = min(count + 1, len(selected))
        index = count - 1
        while index and volumes[1, selected[index - 1]] < volume:
            selected[index] = selected[index - 1]
            index -= 1
        selected[index] = community
    return count


@kernel
def _move_nodes(
    level: Level, node_count: int, workspace: Workspace, null_factors: tuple[float, float]
) -> None:
    """Move each queued node to its best community, and queue the neighbors that it may unsettle."""
    indptr, indices, weights, strengths = level
    communities, sizes, volumes = workspace.communities, workspace.sizes, workspace.volumes
    is_queued, empty_communities = workspace.is_queued, workspace.labels
    candidates, link_weights = workspace.candidates, workspace.link_weights
    for node in range(node_count):
        sizes[node], volumes[0, node], volumes[1, node], is_queued[node] = 0, 0.0, 0.0, True
    for node in range(node_count):
        sizes[communities[node]] += 1
        _add_strengths(strengths, node, volumes, communities[node], 1.0)
    empty_count = extra_count = 0
    for community in range(node_count):
        empty_communities[empty_count] = community
        empty_count += sizes[community] == 0

    for _ in range(MAX_SWEEPS):
        if null_factors[1]:
            extra_count = _select_extra_candidates(volumes, node_count, workspace.extra_candidates)
        move_count = 0
        for node in workspace.order[:node_count]:
            if not is_queued[node]:
                continue
            is_queued[node] = False
            candidate_count = _collect_candidates(level, node, communities, workspace)
            if strengths[1, node] > 0:
                for index in range(extra_count):
                    candidates[candidate_count] = workspace.extra_candidates[index]
                    candidate_count += sizes[workspace.extra_candidates[index]] > 0

            best = current = communities[node]
            sizes[current] -= 1
            _add_strengths(strengths, node, volumes, current, -1.0)
            if sizes[current] == 0:
                volumes[0, current] = volumes[1, current] = 0.0
            best_gain = link_weights[current] - _compute_expected_weight(
                strengths, node, volumes, current, null_factors
            )
            if best_gain <= 0 and sizes[current]:
                best, best_gain = empty_communities[empty_count - 1], 0.0
            best_gain += MIN_RELATIVE_GAIN * (strengths[0, node] + strengths[1, node])
            for index in range(candidate_count):
                community = candidates[index]
                gain = link_weights[community] - _compute_expected_weight(
                    strengths, node, volumes, community, null_factors
                )
                if gain > best_gain:
                    best, best_gain = community, gain
            for index in range(candidate_count):
                link_weights[candidates[index]] = 0.0

            empty_count -= best != current and sizes[best] == 0
            sizes[best] += 1
            _add_strengths(strengths, node, volumes, best, 1.0)
            if best == current:
                continue
            communities[node] = best
            empty_communities[empty_count] = current
            empty_count += sizes[current] == 0
            move_count += 1
            for entry in range(indptr[node], indptr[node + 1]):
                neighbor = indices[entry]
                is_queued[neighbor] |= (communities[neighbor] == best) == (weights[entry] < 0)
        if move_count == 0:
            break


@kernel
def _refine_communities(
    level: Level, node_count: int, workspace: Workspace, null_factors: tuple[float, float]
) -> None:
    """Split each community into connected `parts`: a node that is still alone joins its best."""
    strengths = level.strengths
    communities, parts, volumes = workspace.communities, workspace.parts, workspace.volumes
    candidates, link_weights = workspace.candidates, workspace.link_weights
    is_alone = workspace.is_queued
    for node in range(node_count):
        parts[node], is_alone[node] = node, True
        volumes[0, node], volumes[1, node] = strengths[0, node], strengths[1, node]
    for node in workspace.order[:node_count]:
        if not is_alone[node]:
            continue
        candidate_count = _collect_candidates(level, node, parts, workspace)
        best, best_gain = node, 0.0
        for part in candidates[:candidate_count]:
            # A part is numbered after its first node.
            if communities[part] == communities[node] and link_weights[part] > 0:
                gain = link_weights[part] - _compute_expected_weight(
                    strengths, node, volumes, part, null_factors
                )
                if gain > best_gain:
                    best, best_gain = part, gain
            link_weights[part] = 0.0
        if best != node:
            parts[node], is_alone[best] = best, False
            _add_strengths(strengths, node, volumes, best, 1.0)


@kernel
def _aggregate_parts(
    level: Level, node_count: int, workspace: Workspace, part_count: int, coarse: Level
) -> None:
    """Write to `coarse` the graph with a node for each of `workspace.parts`."""
    indptr, indices, weights, strengths = level
    parts, link_weights = workspace.parts, workspace.link_weights
    first_members, next_members = workspace.labels, workspace.order
    for part in range(part_count):
        first_members[part] = node_count
    for node in range(node_count - 1, -1, -1):
        next_members[node], first_members[parts[node]] = first_members[parts[node]], node
    entry_count = 0
    coarse.indptr[0] = 0
    for part in range(part_count):
        coarse.strengths[0, part] = coarse.strengths[1, part] = 0.0
        start = stop = entry_count
        node = first_members[part]
        while node < node_count:
            _add_strengths(strengths, node, coarse.strengths, part, 1.0)
            for entry in range(indptr[node], indptr[node + 1]):
                neighbor = parts[indices[entry]]
                coarse.indices[stop] = neighbor
                stop += link_weights[neighbor] == 0
                link_weights[neighbor] += weights[entry]
            node = next_members[node]
        # Weights that cancel can list a neighbor twice; its second entry is then zero.
        for entry in range(start, stop):
            neighbor = coarse.indices[entry]
            weight, link_weights[neighbor] = link_weights[neighbor], 0.0
            coarse.indices[entry_count], coarse.weights[entry_count] = neighbor, weight
            entry_count += (weight != 0) & (neighbor != part)
        coarse.indptr[part + 1] = entry_count
