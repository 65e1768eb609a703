"""Cross-validation of the base learners, the meta-learner's fit, and the final predictions."""

import math
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from graphmill.core.threads import WorkerPool
from graphmill.evaluation.shrinkage import estimate_class_prior, estimate_reliability
from graphmill.methods.propagation.class_mass import estimate_shrunk_prior
from graphmill.methods.propagation.labeled_nodes import make_stratified_folds
from graphmill.methods.stacking.base_learners import (
    BaseLearner,
    StackingProblem,
    build_base_learners,
)
from graphmill.methods.stacking.meta_learner import (
    MetaLearner,
    OutOfFoldScores,
    TargetType,
    WeightPrior,
    apply_inverse_link,
    fit_meta_learner,
)
from graphmill.methods.stacking.ridge import TrainingSet

# The strong penalty applies if `prefers_smoothing`, where the prior weights are rarely beaten.
WEAK_PRIOR_PENALTY, STRONG_PRIOR_PENALTY = 3.0, 8.0
SMALL_LABEL_COUNT = 200
# Enough held-out nodes for stable weights: in total, and outside the majority class.
MIN_HELD_OUT_NODES, MIN_HELD_OUT_MINORITY_NODES = 2000, 400
MAX_HELD_OUT_CELLS = 400_000
# The score of a class that no training node has.
ABSENT_CLASS_SCORE = -50.0
# The maximum ratio of a base learner's RMS score after refitting to that in cross-validation.
MAX_SCORE_GROWTH = 1.25
# Prior probability of balanced classes. A lower value is overconfident on ten random labels.
EQUAL_CLASSES_PROBABILITY = 0.75


@dataclass
class StackingResult:
    """`predictions` has a row per node, and `source_weights` the weight fraction of each input.

    `y_pred` predicts the held-out `y_true` with a meta-learner that is cross-validated as well.
    """

    predictions: np.ndarray
    source_weights: dict[str, float]
    y_pred: np.ndarray
    y_true: np.ndarray

    def describe_weights(self) -> str:
        if not self.source_weights:
            return "Nothing that is known helps, so every node gets the same answer."
        parts = [f"{source} ({fraction:.0%})" for source, fraction in self.source_weights.items()]
        return f"Leaned on {', '.join(parts)}."


def fit_stack(problem: StackingProblem, node_count: int) -> StackingResult:
    """Fit the meta-learner to out-of-fold scores, refit the base learners, and predict all nodes.

    Class probabilities are shrunk toward the prior by their estimated reliability. Training nodes
    keep their targets.
    """
    learners, train, target_type = build_base_learners(problem), problem.train, problem.target_type
    weight_prior = _build_weight_prior(learners, problem)
    # On a large graph the solver uses the threads, and parallel learners would exhaust the memory.
    with WorkerPool(1 if problem.is_large else problem.n_jobs) as workers:
        held_out = _cross_validate(learners, problem, workers)
        scales = _compute_rms(held_out.base_scores)
        held_out.base_scores /= np.where(scales > 1e-6, scales, np.inf)
        # Exclude nodes whose class is absent from their training folds: it cannot be learned.
        learnable = ~((held_out.offsets == ABSENT_CLASS_SCORE) & (held_out.y_true > 0)).any(axis=1)
        meta_learner = fit_meta_learner(held_out.select_rows(learnable), weight_prior, target_type)

        y_pred = np.zeros_like(held_out.y_true)
        for rows in make_stratified_folds(np.zeros(len(y_pred)), 5, problem.seed):
            train_rows = np.setdiff1d(np.flatnonzero(learnable), rows)
            fold_model = fit_meta_learner(
                held_out.select_rows(train_rows), weight_prior, target_type
            )
            y_pred[rows] = apply_inverse_link(
                fold_model.compute_scores(held_out.select_rows(rows)), target_type
            )

        query_nodes = np.setdiff1d(np.arange(node_count), train.nodes)
        active_indices = meta_learner.get_active_indices().tolist() if len(query_nodes) else []
        scores = np.zeros((len(query_nodes), train.targets.shape[1]))
        score_stream = workers.stream(
            lambda i: _compute_base_scores(learners[i], train, query_nodes, target_type),
            active_indices,
        )
        for i, base_scores in zip(active_indices, score_stream, strict=True):
            scale = max(scales[i], _compute_rms(base_scores) / MAX_SCORE_GROWTH, 1e-6)
            scores += meta_learner.weights[i] / scale * base_scores

    predictions = np.zeros((node_count, train.targets.shape[1]))
    predictions[query_nodes] = apply_inverse_link(
        scores + meta_learner.bias + _compute_offsets(train, target_type), target_type
    )
    if target_type != "value":
        prior = train.estimate_class_rates() * train.targets.any(axis=0)
        if target_type == "one class":
            prior = estimate_class_prior(train.targets.sum(axis=0), EQUAL_CLASSES_PROBABILITY)
        y_true = held_out.y_true[learnable]
        reliability = estimate_reliability(
            _compute_likelihoods(y_pred[learnable], y_true, target_type)[None],
            _compute_likelihoods(prior, y_true, target_type),
        )
        predictions = prior + reliability * (predictions - prior)
        y_pred = prior + reliability * (y_pred - prior)
    predictions[train.nodes] = train.targets
    return StackingResult(
        predictions, _sum_weights_by_source(learners, meta_learner), y_pred, held_out.y_true
    )


def _compute_likelihoods(
    probabilities: np.ndarray, y_true: np.ndarray, target_type: TargetType
) -> np.ndarray:
    """Return the probability of each node's class, or with several labels of each indicator."""
    if target_type == "one class":
        return np.sum(probabilities * y_true, axis=1)
    return np.where(y_true > 0, probabilities, 1 - probabilities).ravel()


def _build_weight_prior(learners: list[BaseLearner], problem: StackingProblem) -> WeightPrior:
    weights = np.array([learner.prior_weight for learner in learners], float)
    penalty = STRONG_PRIOR_PENALTY if problem.prefers_smoothing else WEAK_PRIOR_PENALTY
    return WeightPrior(weights / weights.sum(), penalty)


def _cross_validate(
    learners: list[BaseLearner], problem: StackingProblem, workers: WorkerPool
) -> OutOfFoldScores:
    """Return the out-of-fold base scores of `learners`, in the order of the folds."""
    train, target_type = problem.train, problem.target_type
    column_count = train.targets.shape[1]
    if len(train.nodes) < 2:
        no_rows = np.zeros((0, column_count))
        return OutOfFoldScores(
            np.zeros((0, column_count, len(learners))), offsets=no_rows, y_true=no_rows
        )
    folds = _select_folds(problem)
    train_sets = [train.drop_rows(fold) for fold in folds]

    def predict_out_of_fold(learner: BaseLearner) -> np.ndarray:
        pairs = zip(folds, train_sets, strict=True)
        return np.vstack(
            [
                _compute_base_scores(learner, train_set, train.nodes[f], target_type)
                for f, train_set in pairs
            ]
        )

    offsets = np.repeat(
        [_compute_offsets(train_set, target_type) for train_set in train_sets],
        list(map(len, folds)),
        axis=0,
    )
    y_true = train.targets[np.concatenate(folds)]
    return OutOfFoldScores(
        np.stack(workers.run(predict_out_of_fold, learners), axis=2), offsets, y_true
    )


def _select_folds(problem: StackingProblem) -> list[np.ndarray]:
    """Return as many stratified folds as it takes to hold out enough nodes."""
    targets, held_out_count = problem.train.targets, float(MIN_HELD_OUT_NODES)
    label_count, column_count = targets.shape
    if problem.target_type != "value":
        held_out_count = max(
            held_out_count, MIN_HELD_OUT_MINORITY_NODES / max(1 - targets.mean(axis=0).max(), 1e-9)
        )
    max_held_out = max(MAX_HELD_OUT_CELLS // max(column_count, 10), SMALL_LABEL_COUNT)
    fold_count = 10 if label_count < SMALL_LABEL_COUNT and not problem.is_large else 5
    fold_count = max(fold_count, math.ceil(label_count / max_held_out))
    folds = make_stratified_folds(targets.argmax(axis=1), fold_count, problem.seed)
    return folds[: math.ceil(min(held_out_count, max_held_out) * len(folds) / label_count)]


def _compute_base_scores(
    learner: BaseLearner, train: TrainingSet, query_nodes: np.ndarray, target_type: TargetType
) -> np.ndarray:
    """Return the scores of `learner`: 0 for absent classes, and row-centered for a softmax."""
    base_scores = np.asarray(learner.fit_predict(train, query_nodes), float)
    if target_type == "value":
        return base_scores
    is_present = train.targets.any(axis=0)
    if target_type == "one class":
        base_scores -= base_scores[:, is_present].mean(axis=1, keepdims=True)
    return base_scores * is_present


def _compute_offsets(train: TrainingSet, target_type: TargetType) -> np.ndarray:
    """Return the scores of the prior: the mean, log probabilities or log odds."""
    if target_type == "value":
        return train.targets.mean(axis=0)
    is_present = train.targets.any(axis=0)
    offsets = np.full(train.targets.shape[1], ABSENT_CLASS_SCORE)
    if target_type == "one class":
        offsets[is_present] = np.log(estimate_shrunk_prior(train.targets[:, is_present]))
    else:
        rates = train.estimate_class_rates()[is_present]
        offsets[is_present] = np.log(rates / (1 - rates))
    return offsets


def _compute_rms(base_scores: np.ndarray) -> np.ndarray:
    cell_count = max(base_scores.shape[0] * base_scores.shape[1], 1)
    return np.sqrt(np.sum(base_scores**2, axis=(0, 1)) / cell_count)


def _sum_weights_by_source(
    learners: list[BaseLearner], meta_learner: MetaLearner
) -> dict[str, float]:
    """Return each source's fraction of the active learners' weight, in descending order."""
    totals = defaultdict[str, float](float)
    for i in meta_learner.get_active_indices():
        totals[learners[i].source] += float(meta_learner.weights[i])
    ranked = sorted(totals, key=lambda source: -totals[source])
    return {source: totals[source] / sum(totals.values()) for source in ranked}
