"""Mining of path rules: discovery on sampled triples, then counts from sampled heads."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from graphmill.core.threads import WorkerPool
from graphmill.methods.triple_prediction.discovery import (
    MAX_PATH_LENGTH,
    DiscoveryBuffers,
    decode_sequences,
    discover_sequences,
)
from graphmill.methods.triple_prediction.index import TripleIndex
from graphmill.methods.triple_prediction.walks import RuleTrie, WalkBuffers, count_rule_cases

# Added to the denominator of a confidence, so that a rule with few cases is not trusted.
PSEUDO_COUNT = 5
MAX_RULES_PER_ROLE = 400
# Sample sizes for a whole graph. A role gets a fraction in proportion to the root of its size.
DISCOVERY_TRIPLE_COUNT = 40_000
COUNTED_HEAD_COUNT = 80_000
MIN_SAMPLE_SIZE = 200
# The path length is the largest at which a typical entity has at most this many paths.
MAX_TYPICAL_PATH_COUNT = 300_000


@dataclass(eq=False)
class PathRules:
    """Rule i predicts the role `roles[i]` from the role sequence `bodies[i]`, padded with −1.

    `supports` of the `case_counts` pairs that the body connects have the role; both are estimates
    if heads were sampled. `pca_confidences` count only heads that have the role (Galárraga et al.
    2013), and `head_precisions` give each such head the same weight.
    """

    role_count: int
    roles: np.ndarray
    bodies: np.ndarray
    supports: np.ndarray
    case_counts: np.ndarray
    pca_confidences: np.ndarray
    head_precisions: np.ndarray

    @cached_property
    def trie(self) -> RuleTrie:
        return RuleTrie.from_rules(self.roles, self.bodies, self.role_count)

    @property
    def lengths(self) -> np.ndarray:
        return np.sum(self.bodies >= 0, axis=1)

    @property
    def confidences(self) -> np.ndarray:
        return self.supports / (self.case_counts + PSEUDO_COUNT)

    def add_relations(self, relation_count: int) -> PathRules:
        """Return the rules for a graph with new relations, which shift the inverse roles."""
        previous_count = self.role_count // 2
        roles, bodies = (
            values + np.int32(relation_count - previous_count) * (values >= previous_count)
            for values in (self.roles, self.bodies)
        )
        return replace(self, role_count=2 * relation_count, roles=roles, bodies=bodies)


def choose_path_length(index: TripleIndex) -> int:
    """Return the longest affordable path length, by the geometric mean degree of edges' ends."""
    degrees = index.degrees[index.degrees > 0]
    log_branching = np.average(np.log(degrees), weights=degrees)
    length = max(int(math.log(MAX_TYPICAL_PATH_COUNT) / max(log_branching, 1)), 2)
    # A role sequence must fit into one int64 key.
    return min(length, MAX_PATH_LENGTH, int(63 / math.log2(2 * index.relation_count + 1)))


def reverse_bodies(bodies: np.ndarray, relation_count: int) -> np.ndarray:
    """Return the padded role sequences `bodies`, read from their end."""
    lengths = np.sum(bodies >= 0, axis=1, keepdims=True)
    positions = lengths - 1 - np.arange(bodies.shape[1])
    roles = (np.take_along_axis(bodies, positions, axis=1) + relation_count) % (2 * relation_count)
    return np.where(positions >= 0, roles, -1)


def mine_path_rules(index: TripleIndex, seed: int, workers: WorkerPool) -> PathRules:
    """Return the most useful path rules of each role, sorted by role."""
    miner = _Miner(index, seed)
    relation_count = index.relation_count
    bodies_by_relation = workers.run(miner.discover_bodies, range(relation_count))
    bodies = [pair[side] for side in range(2) for pair in bodies_by_relation]
    counts = np.concatenate(workers.run(lambda item: miner.count_cases(*item), enumerate(bodies)))
    roles = np.repeat(np.arange(2 * relation_count), [len(role_bodies) for role_bodies in bodies])
    keep_mask = counts[:, 0] >= 2
    supports, case_counts, *confidences = counts[keep_mask].T
    return PathRules(
        2 * relation_count,
        roles[keep_mask].astype(np.int32),
        np.concatenate(bodies)[keep_mask].astype(np.int32),
        supports.round().astype(np.int64),
        case_counts.round().astype(np.int64),
        *(values.astype(np.float32) for values in confidences),
    )


def _allot_sample_sizes(sizes: np.ndarray, total: int) -> np.ndarray:
    roots = np.sqrt(sizes)
    return np.maximum(total * roots / max(roots.sum(), 1), MIN_SAMPLE_SIZE).astype(np.int64)


class _Miner:
    def __init__(self, index: TripleIndex, seed: int) -> None:
        self._index, self._seed = index, seed
        self._max_length = choose_path_length(index)
        groups_by_role = index.list_groups_by_role()
        self._heads_by_role = [index.group_entities[groups] for groups in groups_by_role]
        head_counts = np.array([len(groups) for groups in groups_by_role])
        self._head_sample_sizes = _allot_sample_sizes(head_counts, COUNTED_HEAD_COUNT)

        edge_roles = np.repeat(index.group_roles, index.group_sizes)
        sources = np.repeat(index.group_entities, index.group_sizes)
        edges = np.flatnonzero((edge_roles < index.relation_count) & (sources != index.targets))
        edges = edges[np.argsort(edge_roles[edges], kind="stable")]
        sizes = np.bincount(edge_roles[edges], minlength=index.relation_count)
        pairs = np.column_stack([sources[edges], index.targets[edges]])
        self._pairs_by_relation = np.split(pairs, np.cumsum(sizes)[:-1])
        self._pair_sample_sizes = _allot_sample_sizes(sizes, DISCOVERY_TRIPLE_COUNT)

    def discover_bodies(self, relation: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the candidate bodies of `relation`, and those of its inverse."""
        index, rng = self._index, np.random.default_rng([self._seed, 0, relation])
        pairs = self._pairs_by_relation[relation]
        pairs = pairs[rng.permutation(len(pairs))[: self._pair_sample_sizes[relation]]]
        buffers = DiscoveryBuffers.allocate(index.entity_count)
        key = rng.integers(2**64, dtype=np.uint64)
        discover_sequences(index, pairs, self._max_length, key, buffers)
        table = buffers.table[buffers.table["support"] >= 2]
        table = table[table["key"] != relation + 1]
        forward, backward = (
            decode_sequences(
                table["key"][np.argsort(-table[name], kind="stable")[:MAX_RULES_PER_ROLE]],
                index.relation_count,
            )
            for name in ("forward_utility", "backward_utility")
        )
        return forward, reverse_bodies(backward, index.relation_count)

    def count_cases(self, role: int, bodies: np.ndarray) -> np.ndarray:
        """Return a row for each of `bodies`: support, cases, PCA confidence and head precision."""
        index, rng = self._index, np.random.default_rng([self._seed, 1, role])
        if len(bodies) == 0:
            return np.empty((0, 4))
        trie = RuleTrie.from_rules(np.full(len(bodies), role), bodies, 2 * index.relation_count)
        buffers = WalkBuffers.allocate(index.entity_count, len(bodies))
        is_answer, can_fire = np.zeros((2, index.entity_count), bool)
        for first_role in np.unique(bodies[:, 0]):
            can_fire[self._heads_by_role[first_role]] = True
        can_fire[self._heads_by_role[role]] = False

        # Two strata: the heads that have the role, and the others, which only add false cases.
        strata = self._heads_by_role[role], np.flatnonzero(can_fire).astype(np.uint32)
        counts, weights = np.zeros((2, len(bodies), 4)), np.zeros(2)
        for stratum, heads in enumerate(strata):
            sample = np.sort(rng.permutation(heads)[: self._head_sample_sizes[role]])
            count_rule_cases(index, trie, sample, role, buffers, is_answer, counts[stratum])
            weights[stratum] = len(heads) / max(len(sample), 1)
        supports, pca_case_counts, precision_sums, head_counts = counts[0].T
        return np.column_stack(
            [
                supports * weights[0] * (supports >= 2),
                weights @ counts[:, :, 1],
                supports / (pca_case_counts + PSEUDO_COUNT),
                precision_sums / (head_counts + PSEUDO_COUNT),
            ]
        )
