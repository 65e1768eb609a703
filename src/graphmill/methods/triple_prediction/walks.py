"""Application of path rules: a trie of their role sequences is walked along simple paths."""

from typing import NamedTuple

import numpy as np

from graphmill.kernels.jit import inline, kernel
from graphmill.methods.triple_prediction.discovery import MAX_PATH_LENGTH
from graphmill.methods.triple_prediction.index import (
    TripleIndex,
    as_int,
    find_edges,
    find_group,
    get_group_span,
)

# A path is followed while the product of its group sizes is at most this, by path length. That
# bounds the number of paths of one rule from one entity, whatever the hubs.
MAX_FAN_OUTS = (131_072, 8192, 2048, 2048, 2048)
MAX_FIRINGS = 1 << 19
# Numba would compile a kernel once more for a literal −1.
NO_TAIL = as_int(-1)

STEP = np.dtype([("entity", np.uint32), ("parent", np.uint32), ("fan_out", np.float32)])
FIRING = np.dtype([("entity", np.uint32), ("probability", np.float32)])


class RuleTrie(NamedTuple):
    """Node q is the root for role q. `rules` has the rule that ends at each node, or −1."""

    roles: np.ndarray
    child_offsets: np.ndarray
    rules: np.ndarray

    @classmethod
    def from_rules(cls, roles: np.ndarray, bodies: np.ndarray, role_count: int) -> RuleTrie:
        """Index the rules with the target `roles` and the padded role sequences `bodies`."""
        nodes, node_count = roles.astype(np.int64), role_count
        edge_keys = []
        for step_roles in bodies.T:
            has_step = step_roles >= 0
            keys = nodes[has_step] * role_count + step_roles[has_step]
            keys, child_indices = np.unique(keys, return_inverse=True)
            nodes[has_step] = node_count + child_indices
            node_count += len(keys)
            edge_keys.append(keys)
        parents, step_roles = np.divmod(np.concatenate(edge_keys), role_count)
        rules = np.full(node_count, -1)
        rules[nodes] = np.arange(len(nodes))
        child_offsets = role_count + parents.searchsorted(np.arange(node_count + 1))
        return cls(np.append(np.arange(role_count), step_roles), child_offsets, rules)


class WalkBuffers(NamedTuple):
    """After a walk, the i-th rule that fired is `fired_rules[i]`.

    Its distinct endpoints are `firings[firing_offsets[i]:firing_offsets[i + 1]]`, each with the
    probability that a random walk along the rule ends there. If the walk's `tail` is among them,
    `paths[i]` has the entities of the likeliest path to it, and otherwise `paths[i, 0]` is −1.
    """

    frontier: np.ndarray
    stack: np.ndarray
    firings: np.ndarray
    firing_offsets: np.ndarray
    fired_rules: np.ndarray
    paths: np.ndarray
    firing_by_entity: np.ndarray

    @classmethod
    def allocate(cls, entity_count: int, max_rule_count: int) -> WalkBuffers:
        return cls(
            np.empty(1 + sum(MAX_FAN_OUTS) + MAX_PATH_LENGTH, STEP),
            np.empty((MAX_PATH_LENGTH + 1, 4), np.int64),
            np.empty(MAX_FIRINGS + max(MAX_FAN_OUTS) + 1, FIRING),
            np.zeros(max_rule_count + 1, np.int64),
            np.empty(max_rule_count, np.int64),
            np.empty((max_rule_count, MAX_PATH_LENGTH + 1), np.int64),
            np.zeros(entity_count, np.uint32),
        )


@inline
def _extend_frontier(
    index: TripleIndex, frontier: np.ndarray, start: int, stop: int, role: int, depth: int
) -> int:
    """Append the simple extensions of `frontier[start:stop]` by `role`, and return the new stop."""
    size = np.uint64(stop)
    for path in range(np.uint64(start), np.uint64(stop)):
        entity = frontier[path].entity
        first_edge, group_size = get_group_span(index, find_group(index, entity, role))
        fan_out = frontier[path].fan_out * np.float32(group_size)
        if group_size == 0 or fan_out > MAX_FAN_OUTS[depth]:
            continue
        # The origin is its own parent, so the ancestors of a short path repeat it.
        first = frontier[frontier[path].parent]
        second = frontier[first.parent]
        third = frontier[second.parent]
        a, b, c, d = first.entity, second.entity, third.entity, frontier[0].entity
        for target in index.targets[first_edge : first_edge + group_size]:
            step = frontier[size]
            step.entity, step.parent, step.fan_out = target, path, fan_out
            size += np.uint64(
                (target != entity) & (target != a) & (target != b) & (target != c) & (target != d)
            )
    return as_int(size)


@inline
def _record_firings(buffers: WalkBuffers, start: int, stop: int, fired_count: int) -> None:
    """Merge the paths `frontier[start:stop]` by their endpoints into the next span of firings."""
    first = size = np.uint32(buffers.firing_offsets[fired_count])
    for step in buffers.frontier[start:stop]:
        # A sparse set: a stale entry points outside the span, or at another entity.
        position = buffers.firing_by_entity[step.entity]
        if first <= position < size and buffers.firings[position].entity == step.entity:
            buffers.firings[position].probability += np.float32(1) / step.fan_out
        else:
            firing = buffers.firings[size]
            firing.entity, firing.probability = step.entity, np.float32(1) / step.fan_out
            buffers.firing_by_entity[step.entity] = size
            size = np.uint32(size + 1)
    buffers.firing_offsets[fired_count + 1] = size


@inline
def _record_path(
    frontier: np.ndarray, start: int, stop: int, length: int, tail: int, path: np.ndarray
) -> None:
    best, path[0] = -1, -1
    for step in range(start, stop):
        if frontier[step].entity == tail and (
            best < 0 or frontier[step].fan_out < frontier[best].fan_out
        ):
            best = step
    if best >= 0:
        for position in range(length, -1, -1):
            path[position], best = frontier[best].entity, as_int(frontier[best].parent)


@kernel
def walk_rules(
    index: TripleIndex, trie: RuleTrie, head: int, role: int, tail: int, buffers: WalkBuffers
) -> int:
    """Apply the rules of `role` to `head`, and return how many fired. `tail` may be NO_TAIL."""
    frontier, stack = buffers.frontier, buffers.stack
    frontier[0].entity, frontier[0].parent, frontier[0].fan_out = head, 0, 1
    # A stack row holds a trie node's next and last child, and its span of the frontier.
    stack[0, 0], stack[0, 1] = trie.child_offsets[role], trie.child_offsets[role + 1]
    stack[0, 2], stack[0, 3] = 0, 1
    depth = fired_count = 0
    while depth >= 0 and buffers.firing_offsets[fired_count] < MAX_FIRINGS:
        node, start = stack[depth, 0], stack[depth, 3]
        if node == stack[depth, 1]:
            depth -= 1
            continue
        stack[depth, 0] += 1
        stop = _extend_frontier(index, frontier, stack[depth, 2], start, trie.roles[node], depth)
        if stop == start:
            continue
        depth += 1
        stack[depth, 0], stack[depth, 1] = trie.child_offsets[node], trie.child_offsets[node + 1]
        stack[depth, 2], stack[depth, 3] = start, stop
        if trie.rules[node] >= 0:
            _record_firings(buffers, start, stop, fired_count)
            if tail >= 0:
                _record_path(frontier, start, stop, depth, tail, buffers.paths[fired_count])
            buffers.fired_rules[fired_count] = trie.rules[node]
            fired_count += 1
    return fired_count


@inline
def get_firing_slice(buffers: WalkBuffers, fired_index: int) -> slice:
    return slice(buffers.firing_offsets[fired_index], buffers.firing_offsets[fired_index + 1])


@kernel
def count_rule_cases(
    index: TripleIndex,
    trie: RuleTrie,
    heads: np.ndarray,
    role: int,
    buffers: WalkBuffers,
    is_answer: np.ndarray,
    counts: np.ndarray,
) -> None:
    """Add to each rule's row of `counts`: support, body pairs, precision sum and fired heads."""
    for head in heads:
        answers = index.targets[find_edges(index, head, role)]
        for answer in answers:
            is_answer[answer] = True
        for fired_index in range(walk_rules(index, trie, as_int(head), role, NO_TAIL, buffers)):
            firings, support = buffers.firings[get_firing_slice(buffers, fired_index)], 0
            for firing in firings:
                support += is_answer[firing.entity]
            row = counts[buffers.fired_rules[fired_index]]
            row[0] += support
            row[1] += len(firings)
            row[2] += support / len(firings)
            row[3] += 1
        for answer in answers:
            is_answer[answer] = False


@kernel
def find_rule_gaps(
    index: TripleIndex,
    trie: RuleTrie,
    confidences: np.ndarray,
    heads: np.ndarray,
    role: int,
    buffers: WalkBuffers,
    is_answer: np.ndarray,
    gap_confidences: np.ndarray,
) -> None:
    """Raise each head's `gap_confidences` to that of its best rule that predicts a new answer."""
    for head in heads:
        answers = index.targets[find_edges(index, head, role)]
        for answer in answers:
            is_answer[answer] = True
        for fired_index in range(walk_rules(index, trie, as_int(head), role, NO_TAIL, buffers)):
            for firing in buffers.firings[get_firing_slice(buffers, fired_index)]:
                if not is_answer[firing.entity]:
                    confidence = confidences[buffers.fired_rules[fired_index]]
                    gap_confidences[head] = max(gap_confidences[head], confidence)
                    break
        for answer in answers:
            is_answer[answer] = False
