"""Probabilities for the answers of queries, from a fitted model and a graph."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from graphmill.core.threads import WorkerPool
from graphmill.data.triples import AnswerIndex, add_inverse_triples, encode_queries
from graphmill.kernels.boosting import BoostedTrees
from graphmill.kernels.log_odds_calibration import LogOddsCalibration
from graphmill.methods.triple_prediction.candidates import (
    MIN_LOG_ODDS,
    CandidateGenerator,
    Candidates,
)
from graphmill.methods.triple_prediction.embedding import EMBEDDING_PRIORS
from graphmill.methods.triple_prediction.features import MAIN_PRIORS
from graphmill.methods.triple_prediction.probabilities import compute_probabilities
from graphmill.methods.triple_prediction.queries import MIN_PRIORITY, QueryPriorities
from graphmill.methods.triple_prediction.ranker import CandidateRanker, combine_log_odds

# The first features of `compute_gap_features`, in which the log odds cannot fall, and the
# further ones that the linear model uses.
MONOTONE_GAP_FEATURE_COUNT = 4
FREE_GAP_FEATURE_COUNT = 1 + len(EMBEDDING_PRIORS) + len(MAIN_PRIORS)
# The fraction of a gap's probability that the entities beyond the candidates share, at most.
RESIDUAL_PROBABILITY = 0.2


@dataclass
class RankingModels:
    """`gap_model` gives the log odds that a query lacks an answer.

    That someone asks a query adds `query_log_odds` to them.
    """

    rule_ranker: CandidateRanker
    embedding_ranker: CandidateRanker | None
    gap_model: BoostedTrees
    gap_calibration: LogOddsCalibration
    query_log_odds: float

    def predict_gap_log_odds(self, features: np.ndarray) -> np.ndarray:
        return self.gap_calibration.transform(self.gap_model.predict_scores(features)).clip(-30, 30)

    def predict_log_odds(self, candidates: Candidates) -> np.ndarray:
        """Return each candidate's log odds, given that its query lacks an answer."""
        if self.embedding_ranker is None or not candidates.embedded.any():
            return self.rule_ranker.predict_log_odds(candidates)
        log_odds = self.embedding_ranker.predict_log_odds(candidates)
        if np.array_equal(candidates.embedded, candidates.entities >= 0):
            return log_odds
        return combine_log_odds(self.rule_ranker.predict_log_odds(candidates), log_odds, candidates)


class ScoredQueries(NamedTuple):
    """Each query's candidates, padded with −1, and their probabilities if asked and if not."""

    entities: np.ndarray
    conditional: np.ndarray
    marginal: np.ndarray
    gap_probabilities: np.ndarray
    embedding_scores: np.ndarray | None


def compute_gap_features(
    candidates: Candidates, log_odds: np.ndarray, missing_counts: np.ndarray
) -> np.ndarray:
    """Return (features, queries): those of each query's best candidate, and `missing_counts`."""
    cells = np.arange(len(log_odds)), log_odds.argmax(axis=1)
    confidences = [
        np.exp(candidates.get_feature(name)[cells])
        for name in ("confidence", "tail_rule_confidence")
    ]
    monotone_features = [
        np.log(missing_counts + MIN_PRIORITY),
        np.maximum(log_odds[cells], -10),
        *(np.log((values + 0.01) / (1.01 - values)) for values in confidences),
    ]
    rule_features = candidates.rule_features[:, *cells]
    embedding_features = np.zeros((len(EMBEDDING_PRIORS), len(log_odds)))
    is_embedded = candidates.embedded[cells]
    if is_embedded.any():
        embedding_features = candidates.features[: len(EMBEDDING_PRIORS), *cells] * is_embedded
    features = [*monotone_features, is_embedded, *embedding_features, *rule_features]
    return np.array(features, np.float32)


class QueryScorer:
    """A `TailScorer` whose scores are probabilities. An answer in the graph has probability 1."""

    def __init__(self, generator: CandidateGenerator, models: RankingModels) -> None:
        self.generator, self.priorities = generator, QueryPriorities(generator)
        self._models, triples = models, generator.triples
        valid = add_inverse_triples(np.asarray(triples.valid), len(triples.relations))
        self._validation_answers = AnswerIndex(valid)

    def __call__(self, heads: np.ndarray, relations: np.ndarray) -> np.ndarray:
        queries = np.column_stack([heads, relations])
        scored = self.score_queries(queries)
        return self._spread_probabilities(queries, scored, [scored.conditional])[0]

    def score_queries(self, queries: np.ndarray) -> ScoredQueries:
        candidates = self.generator.allocate(len(queries))
        embedding_scores = self.generator.fill_candidates(queries, candidates)
        log_odds = self._models.predict_log_odds(candidates)
        missing_counts = self.priorities.get_missing_counts(queries)
        features = compute_gap_features(candidates, log_odds, missing_counts)
        gap_log_odds = self._models.predict_gap_log_odds(features)[:, None]
        probabilities = compute_probabilities(
            log_odds,
            gap_log_odds,
            candidates.get_feature("single_answer_fraction")[:, :1].astype(float),
            self._validation_answers.contains(queries, candidates.entities),
            self._models.query_log_odds,
        )
        return ScoredQueries(
            candidates.entities, *probabilities, expit(gap_log_odds[:, 0]), embedding_scores
        )

    def score_rows(self, rows: np.ndarray, workers: WorkerPool) -> np.ndarray:
        """Return (2, n): the probability of each (head, role, answer) if asked, and if not."""
        keys = encode_queries(rows)
        _, first_rows, query_indices = np.unique(keys, return_index=True, return_inverse=True)
        order = np.argsort(query_indices, kind="stable")
        sorted_indices, results = query_indices[order], np.empty((2, len(rows)))

        def score_block(block: slice) -> None:
            queries = rows[first_rows[block], :2]
            selected = order[slice(*sorted_indices.searchsorted([block.start, block.stop]))]
            cells = query_indices[selected] - block.start, rows[selected, 2]
            scored = self.score_queries(queries)
            matrices = self._spread_probabilities(
                queries, scored, [scored.conditional, scored.marginal]
            )
            results[:, selected] = [matrix[cells] for matrix in matrices]

        workers.run(score_block, self.generator.split_blocks(len(first_rows)))
        return results

    def _spread_probabilities(
        self, queries: np.ndarray, scored: ScoredQueries, probabilities: list[np.ndarray]
    ) -> list[np.ndarray]:
        """Extend each array of the candidates' `probabilities` to (queries, entities).

        The other entities come after the last candidate, in the order of the embedding.
        """
        is_candidate = scored.entities >= 0
        cells = np.nonzero(is_candidate)[0], scored.entities[is_candidate]
        known = self.generator.known_answers.find_coordinates(queries)
        odds = self.generator.complete_scores(queries, scored.embedding_scores)
        odds[cells] = odds[known] = -np.inf
        odds -= np.maximum(odds.max(axis=1, keepdims=True), -1e4)
        np.exp(np.maximum(odds, MIN_LOG_ODDS, out=odds), out=odds)
        max_scales = RESIDUAL_PROBABILITY * scored.gap_probabilities / odds.sum(axis=1).clip(min=1)
        matrices = []
        for values in probabilities:
            lowest = np.min(values, axis=1, where=is_candidate, initial=1)
            matrix = odds * np.minimum(0.99 * lowest, max_scales)[:, None]
            matrix[cells], matrix[known] = values[is_candidate], 1
            matrices.append(matrix)
        return matrices
