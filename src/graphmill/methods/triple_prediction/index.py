"""An adjacency index of triples in both directions, for the rule kernels.

A role is a relation read in one direction: role r leads from head to tail, and role r +
relation_count back. A group holds the distinct answers of one (entity, role) query.
"""

from collections.abc import Callable
from typing import NamedTuple, cast

import numpy as np
from scipy import sparse

from graphmill.data.keys import encode_pairs, find_keys
from graphmill.data.triples import Triples, add_inverse_triples, find_unique_rows
from graphmill.kernels.jit import inline

# Each entity has a Bloom filter of its roles, one cache line long.
ROLE_FILTER_WORDS = 8
# In a kernel, `int` keeps an index unsigned, and arithmetic with a signed one would give a float.
as_int = cast("Callable[[object], int]", np.int64)


class TripleIndex(NamedTuple):
    """Two levels of CSR: an entity's groups, sorted by role, and a group's sorted `targets`.

    `reverse_groups` has, for each edge, the group that contains the reverse edge.
    """

    relation_count: int
    entity_offsets: np.ndarray
    group_entities: np.ndarray
    group_roles: np.ndarray
    group_offsets: np.ndarray
    targets: np.ndarray
    reverse_groups: np.ndarray
    role_filters: np.ndarray

    @classmethod
    def from_triples(cls, triples: Triples) -> TripleIndex:
        """Index the training triples."""
        entity_count, relation_count = len(triples.entities), len(triples.relations)
        edges = add_inverse_triples(np.asarray(triples.train), relation_count)
        sources, roles, targets = edges[find_unique_rows(edges[:, [1, 0, 2]])].T
        keys, starts = np.unique(encode_pairs(sources, roles), return_index=True)
        group_entities, group_roles = sources[starts], roles[starts]
        reverse_keys = encode_pairs(targets, invert_roles(roles, relation_count))
        role_filters = np.zeros((entity_count, ROLE_FILTER_WORDS), np.uint64)
        bits = np.uint64(1) << (group_roles % 64).astype(np.uint64)
        np.bitwise_or.at(
            role_filters, (group_entities, group_roles // 64 % ROLE_FILTER_WORDS), bits
        )
        return cls(
            relation_count,
            group_entities.searchsorted(np.arange(entity_count + 1)).astype(np.uint32),
            group_entities.astype(np.uint32),
            group_roles.astype(np.uint32),
            np.append(starts, len(targets)).astype(np.uint32),
            targets.astype(np.uint32),
            keys.searchsorted(reverse_keys).astype(np.uint32),
            role_filters,
        )

    @property
    def entity_count(self) -> int:
        return len(self.role_filters)

    @property
    def group_sizes(self) -> np.ndarray:
        return np.diff(self.group_offsets).astype(np.int64)

    @property
    def degrees(self) -> np.ndarray:
        return np.diff(self.group_offsets[self.entity_offsets]).astype(np.int64)

    def find_groups(self, entities: np.ndarray, roles: np.ndarray) -> np.ndarray:
        """Return the group of each (entity, role), or −1 if the query has no answer."""
        keys = encode_pairs(self.group_entities, self.group_roles)
        return find_keys(keys, encode_pairs(entities, roles))

    def list_groups_by_role(self) -> list[np.ndarray]:
        """Return the groups of each role, in the order of their entities."""
        order = np.argsort(self.group_roles, kind="stable")
        roles = np.arange(1, 2 * self.relation_count)
        return np.split(order, self.group_roles[order].searchsorted(roles))

    def compute_similarities(self, entity: int) -> np.ndarray:
        """Return the cosine of each entity's groups with those of `entity`, weighted by IDF."""
        sizes = self.group_sizes
        weights = np.repeat(np.log(1 + self.entity_count / sizes), sizes)
        shape = len(sizes), self.entity_count
        members = sparse.csr_array((weights, self.targets, self.group_offsets), shape)
        norms = np.sqrt(np.maximum(np.bincount(self.targets, weights**2, shape[1]), 1e-30))
        return members[:, entity].toarray() @ members / norms / norms[entity]


def invert_roles[Roles: (int, np.ndarray)](roles: Roles, relation_count: int) -> Roles:
    return (roles + relation_count) % (2 * relation_count)


@inline
def invert_role(index: TripleIndex, role: int) -> int:
    count = index.relation_count
    return as_int(role) + count if role < count else as_int(role) - count


@inline
def find_group(index: TripleIndex, entity: int, role: int) -> int:
    """Return the group of (`entity`, `role`), or −1."""
    row, bit = np.uint64(entity), np.uint64(role)
    word = index.role_filters[row, (bit >> np.uint64(6)) % np.uint64(ROLE_FILTER_WORDS)]
    if not (word >> (bit & np.uint64(63))) & np.uint64(1):
        return -1
    low = as_int(index.entity_offsets[row])
    size = as_int(index.entity_offsets[row + np.uint64(1)]) - low
    while size > 1:
        half = size >> 1
        low += half * (index.group_roles[np.uint64(low + half)] <= role)
        size -= half
    return low if index.group_roles[np.uint64(low)] == role else -1


@inline
def get_group_span(index: TripleIndex, group: int) -> tuple[int, int]:
    """Return the first edge of `group` and its number of edges. Group −1 is empty."""
    if group < 0:
        return 0, 0
    start = as_int(index.group_offsets[np.uint64(group)])
    return start, as_int(index.group_offsets[np.uint64(group + 1)]) - start


@inline
def find_edges(index: TripleIndex, entity: int, role: int) -> slice:
    start, size = get_group_span(index, find_group(index, entity, role))
    return slice(start, start + size)


@inline
def get_edge_span(index: TripleIndex, entity: int) -> tuple[int, int]:
    first, last = index.entity_offsets[entity], index.entity_offsets[entity + 1]
    return as_int(index.group_offsets[first]), as_int(index.group_offsets[last])
