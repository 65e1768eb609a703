"""Statistics of which entities occur in which relations, and estimates of their missing answers.

A role is one side of a relation: role r is the head of relation r, and role r + relation_count is
its tail. A role is therefore also the relation id of the query for the other endpoint.
"""

from functools import lru_cache

import numpy as np
from scipy import sparse

from graphmill.data.triples import TRAIN, Triples, add_inverse_triples, find_unique_rows
from graphmill.methods.knowledge_graph.lookup import get_literal_mask

# A role is functional if less than this fraction of its entities have several answers.
FUNCTIONAL_THRESHOLD = 0.05
# Two roles are disjoint if no entity has both, although independence predicts at least this many.
MIN_EXPECTED_OVERLAP = 3
# Additive smoothing, which avoids the logarithm of a zero count.
PSEUDO_COUNT = 0.1
MAX_CACHED_VALUES = 50_000_000


class RoleStatistics:
    """Per-role answer counts. `get_missing_counts(role)` caches `_estimate_missing_counts`."""

    def __init__(self, triples: Triples) -> None:
        self.triples = triples
        known = np.asarray(triples.known)
        directed_ids = add_inverse_triples(known[find_unique_rows(known)], len(triples.relations))
        shape = 2 * len(triples.relations), len(triples.entities)
        self._answer_counts = sparse.csr_array(
            (np.ones(len(directed_ids)), (directed_ids[:, 1], directed_ids[:, 0])), shape
        )
        self._entity_roles = self._answer_counts.sign().T.tocsr()
        self._entities_per_role = np.diff(self._answer_counts.indptr)
        self._roles_per_entity = np.maximum(np.diff(self._entity_roles.indptr), 1)
        self._is_eligible = np.zeros(shape[1], bool)
        self._is_eligible[triples.ids[triples.part == TRAIN][:, ::2]] = True
        self._is_eligible &= ~get_literal_mask(triples.entities)
        self.get_missing_counts = lru_cache(max(MAX_CACHED_VALUES // shape[1], 2))(
            self._estimate_missing_counts
        )

    def _estimate_missing_counts(self, role: int) -> np.ndarray:
        """Return, for each entity, a value proportional to its missing answers in `role`.

        If triples are missing at random, an entity with k answers lacks about (k + 1) n(k + 1) /
        n(k), where n(k) entities have k answers (Robbins' formula). The value is 0 for an entity of
        an incompatible type, one that has its answer in a functional role, a literal, and one with
        no training triple.
        """
        answer_counts = self._answer_counts[[role]].toarray()[0].astype(np.int64)
        missing = self._estimate_first_answer_odds(answer_counts)
        cumulative_counts = np.cumsum(
            np.bincount(answer_counts, minlength=answer_counts.max() + 3)[::-1]
        )[::-1]
        counts = answer_counts[answer_counts > 0]
        if cumulative_counts[2] < FUNCTIONAL_THRESHOLD * cumulative_counts[1]:
            missing[answer_counts > 0] = 0
        else:
            # Cumulative counts keep the ratio stable where few entities have exactly k answers.
            missing[answer_counts > 0] = (
                (counts + 1) * (cumulative_counts[counts + 1] + 1) / (cumulative_counts[counts] + 1)
            )
        return (missing * self._is_eligible).astype(np.float32)

    def _estimate_first_answer_odds(self, answer_counts: np.ndarray) -> np.ndarray:
        """Return n(1) / n(0) for each entity's type: the geometric mean over its other roles."""
        overlaps, single_overlaps = (
            self._count_entities_per_role(entity_mask)
            for entity_mask in (answer_counts > 0, answer_counts == 1)
        )
        odds = (single_overlaps + PSEUDO_COUNT) / np.maximum(self._entities_per_role - overlaps, 1)
        is_disjoint = (overlaps == 0) & (
            self._entities_per_role * np.mean(answer_counts > 0) >= MIN_EXPECTED_OVERLAP
        )
        role_terms = np.column_stack([np.log(odds), overlaps, is_disjoint])
        log_odds, overlap_sums, disjoint_counts = (self._entity_roles @ role_terms).T
        return np.exp(log_odds / self._roles_per_entity) * (
            (overlap_sums > 0) & (disjoint_counts == 0)
        )

    def _count_entities_per_role(self, entity_mask: np.ndarray) -> np.ndarray:
        """Return how many entities in `entity_mask` have each role."""
        roles = self._entity_roles[np.flatnonzero(entity_mask)].indices
        return np.bincount(roles, minlength=len(self._entities_per_role))
