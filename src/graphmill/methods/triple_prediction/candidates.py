"""The candidates of a block of queries, from rules and from the embedding, with all features."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from graphmill.data.triples import Triples
from graphmill.evaluation.ranking import compute_queries_per_task
from graphmill.kernels.selection import select_largest_by_row
from graphmill.methods.triple_prediction.embedding import (
    EMBEDDING_CANDIDATE_COUNT,
    EMBEDDING_PRIORS,
    EmbeddingFeatures,
    Vectors,
)
from graphmill.methods.triple_prediction.features import (
    RULE_CANDIDATE_COUNT,
    RULE_FEATURE_NAMES,
    RuleFeatures,
)
from graphmill.methods.triple_prediction.index import TripleIndex
from graphmill.methods.triple_prediction.mining import PathRules

# Keeps odds above the denormal range, which is slow.
MIN_LOG_ODDS = -60


class Candidates(NamedTuple):
    """`entities` is (queries, width), padded with −1, and `features` (features, queries, width).

    The embedding's features come first, and hold only for the candidates that are `embedded`.
    """

    entities: np.ndarray
    embedded: np.ndarray
    features: np.ndarray

    @property
    def rule_features(self) -> np.ndarray:
        return self.features[-len(RULE_FEATURE_NAMES) :]

    def get_feature(self, name: str) -> np.ndarray:
        return self.rule_features[RULE_FEATURE_NAMES.index(name)]

    def get_ranker_input(self, with_embedding: bool) -> tuple[np.ndarray, np.ndarray]:
        """Return the features, and the mask of the candidates, of one of the two rankers."""
        if with_embedding:
            return self.features, self.embedded
        mask = self.entities[:, :RULE_CANDIDATE_COUNT] >= 0
        return self.rule_features[:, :, :RULE_CANDIDATE_COUNT], mask


def compute_log_sums(scores: np.ndarray) -> np.ndarray:
    """Return (rows, 1): the log-sum-exp of each row. It is twice as fast as SciPy's."""
    maxima = np.maximum(scores.max(axis=1, keepdims=True), -1e4)
    odds = scores - maxima
    np.exp(np.maximum(odds, MIN_LOG_ODDS, out=odds), out=odds)
    return maxima + np.log(odds.sum(axis=1, keepdims=True))


class CandidateGenerator:
    """Works on the training triples of `triples`. A query is a row (head, role)."""

    def __init__(self, triples: Triples, rules: PathRules, vectors: Vectors | None) -> None:
        self.triples, self.rules = triples, rules
        self.index = TripleIndex.from_triples(triples)
        self._rule_features = RuleFeatures(np.asarray(triples.train), self.index, rules)
        self.known_answers = self._rule_features.known_answers
        self._embedding = None if vectors is None else EmbeddingFeatures(vectors)
        self._proposal_count = 0 if vectors is None else EMBEDDING_CANDIDATE_COUNT
        self._feature_count = len(RULE_FEATURE_NAMES) + len(EMBEDDING_PRIORS) * (
            vectors is not None
        )

    def split_blocks(self, query_count: int) -> Iterator[slice]:
        size = compute_queries_per_task(self.index.entity_count)
        return (slice(start, start + size) for start in range(0, query_count, size))

    def allocate(self, query_count: int) -> Candidates:
        shape = query_count, RULE_CANDIDATE_COUNT + self._proposal_count
        features = np.zeros((self._feature_count, *shape), np.float32)
        return Candidates(np.full(shape, -1), np.zeros(shape, bool), features)

    def fill_candidates(self, queries: np.ndarray, output: Candidates) -> np.ndarray | None:
        """Write the candidates of `queries` to `output`, and return any embedding's scores."""
        heads, roles = queries[:, 0], queries[:, 1]
        proposals = np.empty((len(queries), self._proposal_count), np.int32)
        fill_rule_features, embedding = self._rule_features.fill_features, self._embedding
        if embedding is None:
            output.entities[:] = fill_rule_features(heads, roles, proposals, output.features)
            return None

        scores, known = (
            embedding.compute_scores(heads, roles),
            self.known_answers.find_coordinates(queries),
        )
        known_log_sums = np.full(len(queries), -np.inf, np.float32)
        np.logaddexp.at(known_log_sums, known[0], scores[known])
        scores[known] = -np.inf
        log_sums = compute_log_sums(scores)
        select_largest_by_row(scores, proposals)
        can_score = embedding.can_score(heads, roles)
        proposals[~(can_score[:, None] & embedding.has_entity[proposals])] = -1
        entities = fill_rule_features(heads, roles, proposals, output.rule_features)
        output.entities[:] = entities
        output.embedded[:] = (entities >= 0) & embedding.has_entity[entities] & can_score[:, None]
        embedding.fill_features(
            heads,
            roles,
            entities,
            np.where(entities >= 0, np.take_along_axis(scores, entities, axis=1), 0),
            (log_sums, np.logaddexp(log_sums, known_log_sums[:, None])),
            output.features[: len(EMBEDDING_PRIORS)],
        )
        return scores

    def complete_scores(
        self, queries: np.ndarray, embedding_scores: np.ndarray | None
    ) -> np.ndarray:
        """Return the (queries, entities) log odds that order the entities beyond the candidates."""
        if self._embedding is None or embedding_scores is None:
            return self._rule_features.compute_prior_scores(queries[:, 1])
        is_new = ~self._embedding.can_score(queries[:, 0], queries[:, 1])
        if is_new.any():
            embedding_scores[is_new] = self._rule_features.compute_prior_scores(queries[is_new, 1])
        return embedding_scores
