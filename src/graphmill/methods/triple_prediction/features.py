"""The features that rules and counts give to the candidates of queries. None names an entity."""

import threading

import numpy as np
from scipy import sparse

from graphmill.data.triples import AnswerIndex, add_inverse_triples
from graphmill.methods.triple_prediction.columns import EVIDENCE_NAMES
from graphmill.methods.triple_prediction.evidence import (
    EvidenceBuffers,
    QueryBlock,
    RuleWeights,
    gather_evidence,
)
from graphmill.methods.triple_prediction.index import TripleIndex, invert_roles
from graphmill.methods.triple_prediction.mining import PSEUDO_COUNT, PathRules

RULE_CANDIDATE_COUNT = 48
# Keeps the logarithm of a zero near that of the weakest rule.
LOG_OFFSET = np.float32(0.003)

# The main features of the linear model, with their coefficients before any training.
MAIN_PRIORS = {
    "pca_first": 0.3,
    "pca_second": 0.0,
    "pca_sum": 0.0,
    "walk_sum": 0.6,
    "walk_max": 0.0,
    "head_precision": 0.4,
    "specificity": 0.1,
    "tail_rule_first": 0.1,
    "tail_rule_sum": 0.2,
    "head_rule_first": 0.2,
    "head_rule_sum": 0.1,
    "frequency": 0.4,
    "proximity": 0.1,
    "resource_allocation": 0.0,
    "affinity_mean": 0.1,
    "candidate_degree": 0.0,
    "is_linked": 0.0,
    "is_head": 0.0,
    "has_answer": 0.0,
    "has_only_answer": -1.0,
}
COUNT_NAMES = (
    "rule_count",
    "candidate_answer_count",
    "common_neighbor_count",
    "candidate_role_count",
)
LINEAR_PRIORS = MAIN_PRIORS | {name: 0.0 for name in EVIDENCE_NAMES if name not in MAIN_PRIORS}
# Evidence enters as log(value + offset), and indicators as they are.
LOG_OFFSETS = dict.fromkeys(EVIDENCE_NAMES, LOG_OFFSET) | dict.fromkeys(COUNT_NAMES, np.float32(1))
LOG_OFFSETS |= {"proximity": np.float32(1e-4), "link_count": np.float32(1)}
del LOG_OFFSETS["is_head"]
# These are also given as fractions of their maximum over the query's rule candidates.
RELATIVE_NAMES = (
    "pca_first",
    "pca_sum",
    "walk_sum",
    "tail_rule_first",
    "tail_rule_sum",
    "head_rule_sum",
    "resource_allocation",
    "candidate_answer_count",
)
ROLE_FEATURE_NAMES = (
    "mean_answer_count",
    "inverse_mean_answer_count",
    "single_answer_fraction",
    "inverse_single_answer_fraction",
    "role_size",
    "loop_fraction",
)
# A stored ranker refers to these by position, so the order is part of the format.
RULE_FEATURE_NAMES = (
    *LINEAR_PRIORS,
    *(f"relative_{name}" for name in RELATIVE_NAMES),
    "answer_fraction",
    "answer_count",
    "head_degree",
    *ROLE_FEATURE_NAMES,
)


class RuleFeatures:
    """Applies `rules` to the graph of the (n, 3) `ids`, which need not be the one mined."""

    def __init__(self, ids: np.ndarray, index: TripleIndex, rules: PathRules) -> None:
        self.index, self.rules = index, rules
        confidences = rules.confidences.astype(np.float32)
        self._weights = RuleWeights(
            rules.pca_confidences, confidences, rules.head_precisions, rules.lengths
        )
        self._trie, self._degrees = rules.trie, index.degrees
        edges = add_inverse_triples(ids, index.relation_count)
        self.known_answers = AnswerIndex(edges)
        self._thread_state = threading.local()

        role_count, sizes = rules.role_count, index.group_sizes
        self._inverse_roles = invert_roles(np.arange(role_count), index.relation_count)
        self._answer_counts = sparse.csr_array(
            (sizes.astype(np.float32), (index.group_roles, index.group_entities)),
            (role_count, index.entity_count),
        )
        self._head_counts = np.diff(self._answer_counts.indptr)
        has_role = self._answer_counts.sign()
        self._entity_roles = has_role.T.tocsr()
        overlaps = has_role @ self._entity_roles
        self._affinities = sparse.csr_array(overlaps / (self._head_counts + 1), dtype=np.float32)

        self._frequent_answers = np.full((role_count, RULE_CANDIDATE_COUNT), -1)
        self._frequencies = np.zeros(self._frequent_answers.shape, np.float32)
        for role, groups in zip(self._inverse_roles, index.list_groups_by_role(), strict=True):
            groups = groups[np.argsort(-sizes[groups], kind="stable")[:RULE_CANDIDATE_COUNT]]
            self._frequent_answers[role, : len(groups)] = index.group_entities[groups]
            self._frequencies[role, : len(groups)] = sizes[groups]
        self._frequencies /= self._head_counts[:, None] + PSEUDO_COUNT

        edge_counts = np.bincount(index.group_roles, sizes, role_count)
        single_counts = np.bincount(index.group_roles[sizes == 1], minlength=role_count)
        loop_counts = np.bincount(edges[edges[:, 0] == edges[:, 2], 1], minlength=role_count)
        mean_counts = (edge_counts + 1) / (self._head_counts + 1)
        single_fractions = (single_counts + 1) / (self._head_counts + 2)
        self._loop_fractions = (loop_counts / (self._head_counts + 1)).astype(np.float32)
        self._role_features = np.array(
            [
                mean_counts,
                mean_counts[self._inverse_roles],
                single_fractions,
                single_fractions[self._inverse_roles],
                edge_counts,
                self._loop_fractions,
            ],
            np.float32,
        )

    def compute_prior_scores(self, roles: np.ndarray) -> np.ndarray:
        """Return (queries, entities) log odds, from an entity's frequency and type alone."""
        inverse_roles, rows = np.unique(self._inverse_roles[roles], return_inverse=True)
        affinity_sums = self._entity_roles @ self._affinities[inverse_roles].toarray().T
        affinities = affinity_sums.T / (np.diff(self._entity_roles.indptr) + 1)
        counts = self._answer_counts[inverse_roles].toarray()
        return np.log(counts + affinities + LOG_OFFSET, dtype=np.float32)[rows]

    def fill_features(
        self, heads: np.ndarray, roles: np.ndarray, proposals: np.ndarray, output: np.ndarray
    ) -> np.ndarray:
        """Return the (queries, width) candidates, padded with −1, and write their features.

        The rules' own candidates come first, then the other `proposals`. `output` is
        (len(RULE_FEATURE_NAMES), queries, width).
        """
        candidates, features = self._gather_evidence(heads, roles, proposals)
        features |= dict(zip(ROLE_FEATURE_NAMES, self._role_features[:, roles, None], strict=True))
        spans = self.known_answers.find_spans(np.column_stack([heads, roles]))
        answer_counts = features["candidate_answer_count"]
        has_answer = answer_counts > 0
        features |= {
            "frequency": answer_counts / (self._head_counts[roles, None] + PSEUDO_COUNT),
            "answer_fraction": answer_counts / (features["candidate_degree"] + 1),
            "is_linked": features["link_count"] > 0,
            "has_answer": has_answer,
            "has_only_answer": has_answer * features["inverse_single_answer_fraction"] ** 4,
            "answer_count": np.diff(spans, axis=1),
            "head_degree": self._degrees[heads, None],
        }
        for name in RELATIVE_NAMES:
            maxima = features[name][:, :RULE_CANDIDATE_COUNT].max(axis=1, keepdims=True)
            features[f"relative_{name}"] = features[name] / (maxima + 1e-9)
        for row, name in zip(output, RULE_FEATURE_NAMES, strict=True):
            offset = LOG_OFFSETS.get(name)
            row[:] = features[name] if offset is None else np.log(features[name] + offset)
        return candidates

    def _gather_evidence(
        self, heads: np.ndarray, roles: np.ndarray, proposals: np.ndarray
    ) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        if not hasattr(self._thread_state, "buffers"):
            self._thread_state.buffers = EvidenceBuffers.allocate(self.index)
        loop_fractions = self._loop_fractions[roles]
        queries = QueryBlock(
            heads.astype(np.int64),
            roles.astype(np.int64),
            self._affinities[self._inverse_roles[roles]].toarray(),
            np.column_stack([self._frequent_answers[roles], np.where(loop_fractions, heads, -1)]),
            np.column_stack([self._frequencies[roles], loop_fractions]),
            proposals,
        )
        candidates = np.full((len(heads), RULE_CANDIDATE_COUNT + proposals.shape[1]), -1)
        evidence = np.zeros((*candidates.shape, len(EVIDENCE_NAMES)), np.float32)
        buffers = self._thread_state.buffers
        gather_evidence(
            self.index, self._trie, self._weights, queries, buffers, candidates, evidence
        )
        columns = np.ascontiguousarray(np.moveaxis(evidence, 2, 0))
        return candidates, dict(zip(EVIDENCE_NAMES, columns, strict=True))
