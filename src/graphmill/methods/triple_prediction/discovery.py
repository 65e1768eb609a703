"""Discovery of path rules: the role sequences that connect the endpoints of sampled triples.

Paths are enumerated from both endpoints and joined in the middle. A role sequence is encoded as one
integer, whose digits in base (role count + 1) are the roles plus one.
"""

from typing import NamedTuple

import numpy as np

from graphmill.kernels.jit import inline, kernel
from graphmill.kernels.random import generate_bits, to_bounded_int, to_unit_float
from graphmill.methods.triple_prediction.index import (
    TripleIndex,
    as_int,
    get_group_span,
    invert_role,
)

MAX_PATH_LENGTH = 5
# A level of half-paths that would be larger is sampled.
LEVEL_CAPACITY = 600
MAX_JOINS_PER_LENGTH = 500
TABLE_SIZE = 1 << 16

HALF_PATH = np.dtype(
    [
        ("entity", np.int32),
        ("parent", np.int32),
        ("next", np.int32),
        ("key", np.int64),
        # The products of the group sizes along the path, away from its origin and toward it.
        ("fan_out", np.float32),
        ("fan_in", np.float32),
    ],
    align=True,
)
# A hash table entry. The utilities sum the probabilities of a random walk along the role sequence.
SEQUENCE = np.dtype(
    [
        ("key", np.int64),
        ("support", np.int32),
        ("last_triple", np.int32),
        ("forward_utility", np.float32),
        ("backward_utility", np.float32),
    ],
    align=True,
)


class DiscoveryBuffers(NamedTuple):
    """Axis 0 of `half_paths` and `level_offsets` is the origin: the head, then the tail."""

    half_paths: np.ndarray
    level_offsets: np.ndarray
    first_by_entity: np.ndarray
    table: np.ndarray

    @classmethod
    def allocate(cls, entity_count: int) -> DiscoveryBuffers:
        depth = (MAX_PATH_LENGTH + 1) // 2
        return cls(
            np.zeros((2, 1 + depth * LEVEL_CAPACITY), HALF_PATH),
            np.zeros((2, depth + 2), np.int64),
            np.full(entity_count, -1, np.int32),
            np.zeros(TABLE_SIZE, SEQUENCE),
        )


def decode_sequences(keys: np.ndarray, relation_count: int) -> np.ndarray:
    """Return (n, MAX_PATH_LENGTH): the roles of each key, padded with −1."""
    digits = np.empty((len(keys), MAX_PATH_LENGTH), np.int32)
    for position in reversed(range(MAX_PATH_LENGTH)):
        keys, digits[:, position] = np.divmod(keys, 2 * relation_count + 1)
    return np.take_along_axis(digits, np.argsort(digits == 0, axis=1, kind="stable"), axis=1) - 1


@inline
def _visits_entity(half_paths: np.ndarray, path: int, entity: int) -> bool:
    while path >= 0:
        if half_paths[path].entity == entity:
            return True
        path = half_paths[path].parent
    return False


@kernel
def _extend_level(
    index: TripleIndex,
    half_paths: np.ndarray,
    start: int,
    stop: int,
    digit_scale: int,
    other_endpoint: int,
    key: np.uint64,
) -> int:
    """Append the extensions of `half_paths[start:stop]` by one edge, and return the new stop.

    With `digit_scale` 0 the role becomes the key's last digit. Otherwise the path is read toward
    its origin, and the inverse role becomes the digit of that scale.
    """
    group_count = edge_count = 0
    for path in range(start, stop):
        entity = half_paths[path].entity
        first, last = index.entity_offsets[entity], index.entity_offsets[entity + 1]
        group_count += as_int(last) - as_int(first)
        edge_count += as_int(index.group_offsets[last]) - as_int(index.group_offsets[first])
    group_fraction = LEVEL_CAPACITY / max(group_count, 1)
    quota = LEVEL_CAPACITY if edge_count <= LEVEL_CAPACITY else max(int(group_fraction), 1)
    size, base = stop, 2 * index.relation_count + 1
    for path in range(start, stop):
        parent = half_paths[path]
        if parent.entity == other_endpoint:
            continue
        first, last = index.entity_offsets[parent.entity], index.entity_offsets[parent.entity + 1]
        for group in range(as_int(first), as_int(last)):
            bits = generate_bits(key, group + (path << 32))
            if to_unit_float(bits) >= group_fraction:
                continue
            first_edge, group_size = get_group_span(index, group)
            role, offset = (
                as_int(index.group_roles[group]),
                as_int(to_bounded_int(bits, group_size)),
            )
            for _ in range(min(group_size, quota)):
                offset = offset + 1 if offset + 1 < group_size else 0
                entity = index.targets[first_edge + offset]
                if size == stop + LEVEL_CAPACITY:
                    return size
                if _visits_entity(half_paths, path, entity):
                    continue
                child = half_paths[size]
                child.entity, child.parent = entity, path
                child.key = (
                    parent.key + (invert_role(index, role) + 1) * digit_scale
                    if digit_scale
                    else parent.key * base + role + 1
                )
                reverse_group = as_int(index.reverse_groups[first_edge + offset])
                child.fan_out = parent.fan_out * group_size
                child.fan_in = parent.fan_in * get_group_span(index, reverse_group)[1]
                size += 1
    return size


@inline
def _are_disjoint(half_paths: np.ndarray, forward: int, backward: int) -> bool:
    """Return whether two half-paths share only their last entity."""
    forward, backward = half_paths[0, forward].parent, half_paths[1, backward].parent
    while backward >= 0:
        if _visits_entity(half_paths[0], forward, half_paths[1, backward].entity):
            return False
        backward = half_paths[1, backward].parent
    return True


@inline
def _record_path(
    table: np.ndarray, key: int, triple: int, fan_out: float, fan_in: float, can_insert: bool
) -> bool:
    """Count a path of the sequence `key` for `triple`, and return whether `key` was inserted."""
    slot = to_bounded_int(generate_bits(np.uint64(key), 0), TABLE_SIZE)
    while table[slot].key != key and table[slot].key != 0:
        slot = (slot + 1) % TABLE_SIZE
    entry = table[slot]
    is_new = entry.key == 0
    if is_new and not can_insert:
        return False
    entry.key = key
    entry.support += is_new or entry.last_triple != triple
    entry.last_triple = triple
    entry.forward_utility += 1 / fan_out
    entry.backward_utility += 1 / fan_in
    return is_new


@kernel
def discover_sequences(
    index: TripleIndex,
    pairs: np.ndarray,
    max_length: int,
    key: np.uint64,
    buffers: DiscoveryBuffers,
) -> None:
    """Fill `buffers.table` with the role sequences of the simple paths between `pairs`."""
    half_paths, offsets, first_by_entity, table = buffers
    base, sequence_count = 2 * index.relation_count + 1, 0
    for triple in range(len(pairs)):
        for side in range(2):
            origin = half_paths[side, 0]
            origin.entity, origin.parent, origin.key = pairs[triple, side], -1, 0
            origin.fan_out = origin.fan_in = 1
            offsets[side, 0], offsets[side, 1] = 0, 1
            for depth in range((max_length + 1 - side) // 2):
                offsets[side, depth + 2] = _extend_level(
                    index,
                    half_paths[side],
                    offsets[side, depth],
                    offsets[side, depth + 1],
                    side * base**depth,
                    as_int(pairs[triple, 1 - side]),
                    generate_bits(key, 2 * triple + side),
                )
        for length in range(1, max_length + 1):
            forward_depth, backward_depth = (length + 1) // 2, length // 2
            suffixes = range(offsets[1, backward_depth], offsets[1, backward_depth + 1])
            for path in suffixes:
                suffix = half_paths[1, path]
                suffix.next, first_by_entity[suffix.entity] = first_by_entity[suffix.entity], path
            start = offsets[0, forward_depth]
            prefix_count, join_count = offsets[0, forward_depth + 1] - start, 0
            # A random first prefix keeps the limit on joins from favoring low roles.
            rotation = to_bounded_int(generate_bits(~key, triple), prefix_count)
            for step in range(prefix_count):
                forward = start + (step + rotation) % prefix_count
                prefix = half_paths[0, forward]
                backward = first_by_entity[prefix.entity]
                while backward >= 0 and join_count < MAX_JOINS_PER_LENGTH:
                    suffix = half_paths[1, backward]
                    if _are_disjoint(half_paths, forward, backward):
                        join_count += 1
                        sequence_count += _record_path(
                            table,
                            prefix.key * base**backward_depth + suffix.key,
                            triple,
                            prefix.fan_out * suffix.fan_in,
                            prefix.fan_in * suffix.fan_out,
                            sequence_count < 0.75 * TABLE_SIZE,
                        )
                    backward = suffix.next
            for path in suffixes:
                first_by_entity[half_paths[1, path].entity] = -1
