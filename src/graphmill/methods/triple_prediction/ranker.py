"""The listwise ranker of candidates, and the calibration of its scores.

Each of a few folds of the held-out queries is scored by trees that were fitted to the others. Those
scores calibrate the probabilities, and the ranker is the mean of the folds' models.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from graphmill.core.threads import WorkerPool
from graphmill.kernels.boosting import BoostedTrees, LossExamples, add_trees_until_overfit
from graphmill.kernels.listwise_loss import ListwiseLoss, fit_linear_ranker
from graphmill.kernels.logistic_loss import fit_linear
from graphmill.methods.triple_prediction.candidates import Candidates, compute_log_sums
from graphmill.methods.triple_prediction.embedding import EMBEDDING_PRIORS
from graphmill.methods.triple_prediction.features import LINEAR_PRIORS

FOLD_COUNT, MAX_TREE_COUNT, LEARNING_RATE = 3, 200, 0.25
# With fewer answered queries, the linear model is as good as any trees.
MIN_QUERIES_FOR_TREES = 1000
MAX_LINEAR_QUERIES = 3000
# A negative with this softmax probability is always an example; others are sampled in proportion.
CERTAIN_PROBABILITY, MIN_SAMPLING_RATE = 0.03, 0.02
CALIBRATED_RANK_COUNT = 10
MIN_CALIBRATION_POSITIVES = 10
# A positive slope keeps the order of the candidates.
MIN_CALIBRATION_SLOPE = 0.05


@dataclass
class CandidateRanker:
    with_embedding: bool
    trees: BoostedTrees
    calibration: BoostedTrees

    def predict_log_odds(self, candidates: Candidates) -> np.ndarray:
        """Return each candidate's log odds, given that its query lacks an answer, or −inf."""
        features, mask = candidates.get_ranker_input(self.with_embedding)
        scores = np.full(mask.shape, -np.inf)
        scores[mask] = self.trees.predict_scores(np.ascontiguousarray(features[:, mask]))
        return _calibrate_scores(self.calibration, scores, candidates)


class FittedRanker(NamedTuple):
    """`log_odds` are those of the training candidates, from models that did not see them."""

    ranker: CandidateRanker
    log_odds: np.ndarray


def fit_ranker(
    candidates: Candidates,
    is_answer: np.ndarray,
    with_embedding: bool,
    seed: int,
    workers: WorkerPool,
) -> FittedRanker:
    """Fit to the `candidates` of held-out queries. `is_answer` has the shape of their entities."""
    features, mask = candidates.get_ranker_input(with_embedding)
    is_answer = is_answer[:, : mask.shape[1]] & mask
    rng = np.random.default_rng([seed, 2, with_embedding])
    # A query whose answers are not candidates teaches no order, but counts for the calibration.
    answered = rng.permutation(np.flatnonzero(is_answer.any(axis=1)))
    prior = np.array(
        [*(EMBEDDING_PRIORS.values() if with_embedding else ()), *LINEAR_PRIORS.values()]
    )
    linear_features = features[: len(prior)]

    def select_examples(
        source: np.ndarray, queries: np.ndarray, rates: np.ndarray, draws: np.ndarray
    ) -> tuple[np.ndarray, ListwiseLoss]:
        rows, columns = np.nonzero(mask[queries] & (draws[queries] < rates[queries]))
        cells = queries[rows], columns
        offsets = rows.searchsorted(np.arange(len(queries) + 1))
        loss = ListwiseLoss(offsets, is_answer[cells], -np.log(rates[cells]))
        return np.array([values[cells] for values in source]), loss

    draws, rates = rng.random(mask.shape), np.ones(mask.shape)
    examples = select_examples(linear_features, answered[:MAX_LINEAR_QUERIES], rates, draws)
    coefficients = fit_linear_ranker(*examples, prior)
    scores = sum(c * values for c, values in zip(coefficients, linear_features, strict=True))
    scores = np.where(mask, scores, -np.inf)
    linear = BoostedTrees.from_trees(0.0, coefficients)
    models = [linear]

    if len(answered) >= MIN_QUERIES_FOR_TREES:
        negative_scores = np.where(is_answer, -np.inf, scores)
        probabilities = np.exp(negative_scores - compute_log_sums(negative_scores))
        rates = np.clip(probabilities / CERTAIN_PROBABILITY + is_answer, MIN_SAMPLING_RATE, 1)
        folds = rng.permutation(len(mask)) % FOLD_COUNT

        def fit_fold(fold: int) -> BoostedTrees:
            train, validation = (
                LossExamples(
                    *select_examples(features, np.sort(answered[is_selected]), rates, draws)
                )
                for is_selected in (folds[answered] != fold, folds[answered] == fold)
            )
            fold_rng = np.random.default_rng([seed, 3, with_embedding, fold])
            trees = add_trees_until_overfit(
                linear, train, validation, MAX_TREE_COUNT, fold_rng, LEARNING_RATE
            )
            cells = np.nonzero(mask & (folds == fold)[:, None])
            scores[cells] = trees.predict_scores(np.array([values[cells] for values in features]))
            return trees

        models = workers.run(fit_fold, range(FOLD_COUNT))
    calibration = _fit_calibration(scores, is_answer, candidates)
    ranker = CandidateRanker(with_embedding, BoostedTrees.from_mean(models), calibration)
    return FittedRanker(ranker, _calibrate_scores(calibration, scores, candidates))


def _compute_calibration_features(scores: np.ndarray, candidates: Candidates) -> np.ndarray:
    """Return (features, queries, width): two that rise with the score, then each query's own."""
    log_probabilities = np.maximum(scores - compute_log_sums(scores), -100)
    best_cells = np.arange(len(scores)), scores.argmax(axis=1)
    query_features = np.array(
        [
            log_probabilities[best_cells],
            candidates.get_feature("pca_first")[best_cells],
            candidates.get_feature("walk_sum")[best_cells],
            candidates.get_feature("frequency")[best_cells],
            np.log1p(candidates.get_feature("answer_count")[:, 0]),
            np.log(candidates.get_feature("mean_answer_count")[:, 0]),
        ]
    )
    query_features = np.broadcast_to(
        query_features[:, :, None], (len(query_features), *scores.shape)
    )
    complement = -np.log(1.001 - np.exp(log_probabilities))
    return np.concatenate([[log_probabilities, complement], query_features])


def _calibrate_scores(
    calibration: BoostedTrees, scores: np.ndarray, candidates: Candidates
) -> np.ndarray:
    """Return log odds in the shape of `candidates.entities`, with −inf where there is no score."""
    features = _compute_calibration_features(scores, candidates)
    values = calibration.predict_scores(features.reshape(len(features), -1)).reshape(scores.shape)
    log_odds = np.full(candidates.entities.shape, -np.inf)
    log_odds[:, : scores.shape[1]] = np.where(scores > -np.inf, values, -np.inf)
    return log_odds


def _fit_calibration(
    scores: np.ndarray, is_answer: np.ndarray, candidates: Candidates
) -> BoostedTrees:
    """Fit a logistic regression to the top candidates of each query."""
    mask = (np.argsort(-scores, kind="stable").argsort() < CALIBRATED_RANK_COUNT) & (
        scores > -np.inf
    )
    if is_answer[mask].sum() < MIN_CALIBRATION_POSITIVES:
        # The odds are then the softmax probability, so that no probability is above one half.
        return BoostedTrees.from_trees(0.0, np.ones(1))
    features = _compute_calibration_features(scores, candidates)[:, mask]
    intercept, coefficients = fit_linear(features, None, is_answer[mask], len(features) - 2)
    coefficients[0] = max(coefficients[0], MIN_CALIBRATION_SLOPE)
    return BoostedTrees.from_trees(intercept, coefficients)


def combine_log_odds(
    rule_log_odds: np.ndarray, embedding_log_odds: np.ndarray, candidates: Candidates
) -> np.ndarray:
    """Return the log odds of the ranker with the embedding, and the other's where it has none.

    The candidates without a vector keep their probability, and the others share the rest.
    """
    has_no_vector = (candidates.entities >= 0) & ~candidates.embedded
    taken = np.sum(expit(rule_log_odds), axis=1, where=has_no_vector, keepdims=True).clip(max=0.95)
    with np.errstate(divide="ignore"):
        scaled = np.log1p(-taken) - np.logaddexp(-embedding_log_odds, np.log(taken))
    return np.where(candidates.embedded, scaled, rule_log_odds)
