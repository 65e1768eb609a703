"""Training of the rankers and of the gap model on held-out triples."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from graphmill.core.threads import WorkerPool
from graphmill.data.triples import AnswerIndex, add_inverse_triples, encode_queries
from graphmill.kernels.boosting import BoostedTrees
from graphmill.kernels.log_odds_calibration import LogOddsCalibration, fit_calibration
from graphmill.kernels.logistic_loss import TrainingExamples, fit_linear, fit_validated_trees
from graphmill.methods.triple_prediction.candidates import CandidateGenerator, Candidates
from graphmill.methods.triple_prediction.queries import QueryPriorities
from graphmill.methods.triple_prediction.ranker import (
    MIN_CALIBRATION_POSITIVES,
    combine_log_odds,
    fit_ranker,
)
from graphmill.methods.triple_prediction.scorer import (
    FREE_GAP_FEATURE_COUNT,
    MONOTONE_GAP_FEATURE_COUNT,
    RankingModels,
    compute_gap_features,
)

MAX_HELD_OUT_QUERIES = 24_000
# The gap model compares the held-out queries with a sample of all queries, of about their number.
MIN_SAMPLED_QUERIES, MAX_SAMPLED_QUERIES = 300, 8000
MAX_GAP_TREES = 100
# With too few held-out queries, any query lacks an answer with a probability of about 10%.
DEFAULT_GAP_LOG_ODDS, DEFAULT_QUERY_LOG_ODDS = -2.2, 10.0
# The mean probability of a gap among held-out queries, once it is known that they were asked.
CONDITIONAL_GAP_PROBABILITY = 0.995


def fit_ranking_models(
    generator: CandidateGenerator, with_embedding: bool, seed: int, workers: WorkerPool
) -> RankingModels:
    """Fit to the validation triples of `generator`, which rules and vectors have not seen."""
    triples = generator.triples
    held_out = add_inverse_triples(np.asarray(triples.valid), len(triples.relations))
    all_queries = held_out[np.unique(encode_queries(held_out), return_index=True)[1], :2]
    order = np.random.default_rng([seed, 5]).permutation(len(all_queries))
    queries = all_queries[np.sort(order[:MAX_HELD_OUT_QUERIES])].astype(np.int64)
    candidates = _collect_candidates(generator, queries, workers)
    is_answer = AnswerIndex(held_out).contains(queries, candidates.entities)

    rule_ranker, log_odds = fit_ranker(candidates, is_answer, False, seed, workers)
    gap_model = BoostedTrees.from_trees(DEFAULT_GAP_LOG_ODDS, np.empty(0))
    calibration = LogOddsCalibration.create_identity()
    models = RankingModels(rule_ranker, None, gap_model, calibration, DEFAULT_QUERY_LOG_ODDS)
    if with_embedding:
        models.embedding_ranker, embedding_log_odds = fit_ranker(
            candidates, is_answer, True, seed, workers
        )
        log_odds = combine_log_odds(log_odds, embedding_log_odds, candidates)
    if len(queries) < MIN_CALIBRATION_POSITIVES:
        return models

    priorities = QueryPriorities(generator)
    features = compute_gap_features(candidates, log_odds, priorities.get_missing_counts(queries))
    del candidates
    sample_size = int(np.clip(len(queries), MIN_SAMPLED_QUERIES, MAX_SAMPLED_QUERIES))
    sample, held_out_priorities = priorities.sample_queries(sample_size, queries, seed, workers)

    def describe_block(block: slice) -> np.ndarray:
        block_queries = sample.queries[block]
        block_candidates = generator.allocate(len(block_queries))
        generator.fill_candidates(block_queries, block_candidates)
        missing_counts = priorities.get_missing_counts(block_queries)
        return compute_gap_features(
            block_candidates, models.predict_log_odds(block_candidates), missing_counts
        )

    sampled_features = workers.run(describe_block, generator.split_blocks(len(sample.queries)))
    sampling_rates = np.minimum(
        np.append(held_out_priorities, sample.priorities) / sample.threshold, 1
    )
    examples = TrainingExamples(
        np.hstack([features, *sampled_features]),
        np.arange(len(sampling_rates)) < len(queries),
        len(queries) / len(all_queries) / sampling_rates,
    )
    linear_features = examples.features[: MONOTONE_GAP_FEATURE_COUNT + FREE_GAP_FEATURE_COUNT]
    linear = fit_linear(
        linear_features, examples.sampling_ratios, examples.is_positive, FREE_GAP_FEATURE_COUNT
    )
    rng = np.random.default_rng([seed, 6])
    models.gap_model, scores = fit_validated_trees(
        examples, BoostedTrees.from_trees(*linear), MAX_GAP_TREES, rng
    )
    # The search selects the highest scores, where a model errs upward most.
    models.gap_calibration = fit_calibration(examples, scores)
    gap_log_odds = models.predict_gap_log_odds(features)
    shift = brentq(
        lambda x: expit(gap_log_odds + x).mean() - CONDITIONAL_GAP_PROBABILITY, -1e3, 1e3
    )
    models.query_log_odds = max(shift, 0.0)
    return models


def _collect_candidates(
    generator: CandidateGenerator, queries: np.ndarray, workers: WorkerPool
) -> Candidates:
    entities, embedded, features = candidates = generator.allocate(len(queries))

    def fill_block(block: slice) -> None:
        generator.fill_candidates(
            queries[block], Candidates(entities[block], embedded[block], features[:, block])
        )

    workers.run(fill_block, generator.split_blocks(len(queries)))
    return candidates
