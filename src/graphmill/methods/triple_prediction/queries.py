"""Cheap estimates of which queries lack an answer, to choose the queries that are worth scoring."""

from typing import NamedTuple

import numpy as np

from graphmill.core.threads import WorkerPool
from graphmill.data.triples import TRAIN
from graphmill.methods.knowledge_graph.roles import RoleStatistics
from graphmill.methods.knowledge_graph.triple_search import find_largest, rank_within_groups
from graphmill.methods.triple_prediction.candidates import CandidateGenerator
from graphmill.methods.triple_prediction.walks import RuleTrie, WalkBuffers, find_rule_gaps

# A role's most confident rules are applied to every entity.
GAP_RULE_COUNT, MIN_GAP_CONFIDENCE = 4, 0.1
# No query is ruled out.
MIN_PRIORITY = 1e-3


class QuerySample(NamedTuple):
    """Rows of (head, role). A query's inclusion probability is min(1, priority / `threshold`)."""

    queries: np.ndarray
    priorities: np.ndarray
    threshold: float


class QueryPriorities:
    """A priority is about the number of answers that a query lacks and a model could find."""

    def __init__(self, generator: CandidateGenerator) -> None:
        triples, rules, self._index = generator.triples, generator.rules, generator.index
        self.statistics = RoleStatistics(triples.select_rows(triples.part == TRAIN))
        self._role_count, self._groups_by_role = rules.role_count, self._index.list_groups_by_role()
        self._group_sizes = self._index.group_sizes
        order = np.argsort(-rules.confidences, kind="stable")
        order = order[rules.confidences[order] >= MIN_GAP_CONFIDENCE]
        selected = order[rank_within_groups(rules.roles[order]) < GAP_RULE_COUNT]
        self._roles, self._first_roles = rules.roles[selected], rules.bodies[selected, 0]
        self._trie = RuleTrie.from_rules(self._roles, rules.bodies[selected], rules.role_count)
        self._confidences = rules.confidences[selected]

    def get_missing_counts(self, queries: np.ndarray) -> np.ndarray:
        counts = np.empty(len(queries))
        for role in np.unique(queries[:, 1]):
            rows = queries[:, 1] == role
            counts[rows] = self.statistics.get_missing_counts(role)[queries[rows, 0]]
        return counts

    def compute_priorities(self, role: int) -> np.ndarray:
        """Return the priority of each entity's query for `role`."""
        index = self._index
        can_fire, is_answer = np.zeros((2, index.entity_count), bool)
        for first_role in self._first_roles[self._roles == role]:
            can_fire[index.group_entities[self._groups_by_role[first_role]]] = True
        confidences = np.zeros(index.entity_count)
        buffers = WalkBuffers.allocate(index.entity_count, GAP_RULE_COUNT)
        heads = np.flatnonzero(can_fire).astype(np.uint32)
        find_rule_gaps(
            index, self._trie, self._confidences, heads, role, buffers, is_answer, confidences
        )
        # The more answers a query has, the less certain is the next.
        groups, priorities = (
            self._groups_by_role[role],
            self.statistics.get_missing_counts(role).astype(float),
        )
        priorities[index.group_entities[groups]] /= 1 + self._group_sizes[groups]
        return np.minimum(priorities, 1) + confidences / (1 - confidences) + MIN_PRIORITY

    def select_queries(
        self, roles: range, count: int, workers: WorkerPool
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the `count` queries of `roles` with the highest priority, and each entity's best.

        Both are sorted by descending priority.
        """
        parts = []
        best_priorities, best_roles = (
            np.zeros(self._index.entity_count),
            np.zeros(self._index.entity_count, np.int64),
        )
        for role, priorities in zip(
            roles, workers.stream(self.compute_priorities, roles), strict=True
        ):
            heads = find_largest(priorities, count)
            parts.append(np.array([heads, np.full(len(heads), role), priorities[heads]]))
            best_roles[priorities > best_priorities] = role
            np.maximum(best_priorities, priorities, out=best_priorities)
            if len(parts) > 16:  # bounds the memory for many roles
                parts = [_keep_largest(parts, count)]
        entities = np.argsort(-best_priorities, kind="stable")
        top_queries = _keep_largest(parts, count)[:2].T.astype(np.int64)
        return top_queries, np.column_stack([entities, best_roles[entities]])

    def sample_queries(
        self, count: int, others: np.ndarray, seed: int, workers: WorkerPool
    ) -> tuple[QuerySample, np.ndarray]:
        """Return a priority sample (Duffield et al. 2007), and the priorities of `others`."""
        other_priorities, parts = np.empty(len(others)), []

        def draw_queries(role: int) -> np.ndarray:
            priorities, rows = self.compute_priorities(role), others[:, 1] == role
            other_priorities[rows] = priorities[others[rows, 0]]
            keys = priorities / (1 - np.random.default_rng([seed, 4, role]).random(len(priorities)))
            heads = find_largest(keys, count + 1)
            return np.array([heads, np.full(len(heads), role), priorities[heads], keys[heads]])

        for part in workers.stream(draw_queries, range(self._role_count)):
            parts.append(part)
            if len(parts) > 16:
                parts = [_keep_largest(parts, count + 1)]
        columns = _keep_largest(parts, count + 1)
        threshold = columns[3, count] if columns.shape[1] > count else MIN_PRIORITY
        columns = columns[:, np.argsort(columns[1, :count], kind="stable")]
        return QuerySample(columns[:2].T.astype(np.int64), columns[2], threshold), other_priorities


def _keep_largest(parts: list[np.ndarray], count: int) -> np.ndarray:
    """Return the `count` columns of `parts` with the largest last row, in descending order."""
    columns = np.hstack(parts)
    columns = columns[:, find_largest(columns[-1], count)]
    return columns[:, np.argsort(-columns[-1], kind="stable")]
