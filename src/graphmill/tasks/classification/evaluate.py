"""Evaluation of a node classifier's probabilities on each split."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np

from graphmill.core.parameters import Arguments
from graphmill.data.graph import Labels
from graphmill.evaluation.calibration import (
    compute_calibration_error,
    compute_confidence_outcomes,
    compute_reliability_bins,
)
from graphmill.evaluation.classes import build_indicator_matrix, threshold_multilabel
from graphmill.evaluation.outcomes import ItemScores, build_outcome_rows
from graphmill.evaluation.splits import NodeSplit, make_inner_folds
from graphmill.evaluation.tuning import ParameterGrid, search_grid
from graphmill.io.table_writer import Row, build_metric_rows
from graphmill.tasks.classification.metrics import (
    MetricSelection,
    compute_base_rate,
    compute_classification_scores,
    compute_label_items,
    compute_ranking_items,
    compute_thresholded_f1_items,
    select_top_classes,
)
from graphmill.tasks.classification.split import select_headline_setting


@dataclass
class ClassPrediction:
    """`probabilities` is (query nodes, all classes). `note` is the method's text on its fit."""

    probabilities: np.ndarray
    unreached: np.ndarray
    note: str = ""


# Maps (train_nodes, query_nodes, parameter overrides) to the prediction for the query nodes.
ClassifyFunction = Callable[[np.ndarray, np.ndarray, Arguments], ClassPrediction]


@dataclass
class ClassificationResult:
    """The rows of each output table, and `confidence_records` for each headline split."""

    metrics: list[Row] = field(default_factory=list)
    confusion: list[Row] = field(default_factory=list)
    reliability: list[Row] = field(default_factory=list)
    tuning: list[Row] = field(default_factory=list)
    outcomes: list[Row] = field(default_factory=list)
    confidence_records: list[np.ndarray] = field(default_factory=list)


@dataclass
class SplitResult:
    """The scores of one split. `confusion_counts` is keyed by (true, predicted) class.

    `reliability_bins` is from `compute_reliability_bins`. `confidence_records` is from
    `compute_confidence_outcomes`, without the unreached nodes.
    """

    scores: dict[str, float]
    item_scores: dict[str, ItemScores]
    tuning: list[Row]
    confusion_counts: Counter[tuple[int, int]] = field(default_factory=Counter)
    reliability_bins: np.ndarray = field(default_factory=lambda: np.zeros((3, 0)))
    confidence_records: np.ndarray = field(default_factory=lambda: np.zeros((2, 0)))


def tune_parameters(
    classifier: ClassifyFunction, labels: Labels, train: np.ndarray, grid: ParameterGrid
) -> tuple[Row, list[Row]]:
    """Search `grid` by cross-validation on `train`, for the best micro-F1 or AUC.

    Return the best parameters, and a row for each candidate.
    """
    folds, selection = make_inner_folds(train), MetricSelection.from_labels(labels)

    def score_params(params: Arguments) -> float:
        nodes, fold_targets, fold_probabilities = [], [], []
        for fold in folds:
            query_nodes, y_true = _build_test_set(labels, fold, labeled_nodes=train)
            nodes.append(query_nodes)
            fold_targets.append(y_true)
            fold_probabilities.append(
                classifier(np.setdiff1d(train, fold), query_nodes, params).probabilities
            )
        y_true, scores = np.concatenate(fold_targets), np.concatenate(fold_probabilities)
        if selection.headline_metric == "auc":
            items = compute_ranking_items(
                np.concatenate(nodes), y_true, scores, selection.ranked_classes
            )
            return items["auc"].compute_mean() if items else 50.0
        y_pred = (
            threshold_multilabel(scores)
            if labels.multilabel
            else select_top_classes(scores, np.ones(1))
        )
        return compute_classification_scores(y_true, y_pred)["micro_f1"]

    return search_grid(grid if len(folds) > 1 else {}, score_params)


def evaluate_classifier(
    classifier: ClassifyFunction,
    labels: Labels,
    splits: list[NodeSplit],
    grid: ParameterGrid,
    map_function: Callable[..., Iterable[SplitResult]] = map,
) -> ClassificationResult:
    """Score each split, and return the mean and standard deviation for each setting.

    For multilabel data, `thresholded_micro_f1` scores the predicted label sets. For `micro_f1` each
    test node is given its true number of labels, as in the DeepWalk paper, which the metric
    `told_label_counts` records. `map_function` maps a function over the splits.
    """
    by_setting = defaultdict[str, list[SplitResult]](list)
    split_results = map_function(
        lambda split: _score_split(classifier, labels, split, grid), splits
    )
    for split, split_result in zip(splits, split_results, strict=True):
        by_setting[split.setting].append(split_result)

    evaluation = ClassificationResult()
    for setting, results in by_setting.items():
        evaluation.metrics += build_metric_rows(setting, _summarize_splits(results, labels))
        headline_metric = (
            _select_headline_metric(results, labels)
            if setting == select_headline_setting(splits)
            else ""
        )
        if headline_metric:
            evaluation.confidence_records = [result.confidence_records for result in results]
        for split_index, result in enumerate(results):
            evaluation.tuning += [{"setting": setting} | row for row in result.tuning]
            for name, items in result.item_scores.items():
                evaluation.outcomes += build_outcome_rows(
                    setting, name, items, split_index, name == headline_metric
                )
        confusion_counts = sum(
            (result.confusion_counts for result in results), Counter[tuple[int, int]]()
        )
        for (true_class, predicted_class), node_count in sorted(confusion_counts.items()):
            names = {
                "true": labels.classes[true_class],
                "predicted": labels.classes[predicted_class],
            }
            evaluation.confusion.append({"setting": setting, **names, "nodes": node_count})
        bins = np.sum([result.reliability_bins for result in results], axis=0)
        for bin_size, confidence_sum, correct_count in bins.T:
            if bin_size:
                means = {"claimed": confidence_sum / bin_size, "right": correct_count / bin_size}
                evaluation.reliability.append({"setting": setting, "nodes": int(bin_size), **means})
    return evaluation


def _build_test_set(
    labels: Labels, test: np.ndarray, labeled_nodes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the nodes to score and their boolean indicator matrix.

    With a single class, the negatives are all nodes outside `labeled_nodes`.
    """
    if len(labels.classes) > 1:
        return test, build_indicator_matrix(labels, test)
    assert labels.node_names is not None
    unlabeled_nodes = np.setdiff1d(np.arange(len(labels.node_names)), np.asarray(labeled_nodes))
    nodes = np.append(np.asarray(test), unlabeled_nodes)
    return nodes, np.arange(len(nodes))[:, None] < len(test)


def _score_split(
    classifier: ClassifyFunction, labels: Labels, split: NodeSplit, grid: ParameterGrid
) -> SplitResult:
    """Tune and fit on `split.train`, and return the metrics on `split.test`."""
    best_params, tuning_rows = tune_parameters(classifier, labels, split.train, grid)
    query_nodes, y_true = _build_test_set(labels, split.test, labeled_nodes=labels.nodes)
    prediction, nodes = classifier(split.train, query_nodes, best_params), np.asarray(query_nodes)
    result = SplitResult({}, {}, tuning_rows)
    if len(labels.classes) > 1:
        y_pred = select_top_classes(prediction.probabilities, y_true.sum(axis=1))
        result.scores = compute_classification_scores(y_true, y_pred)
        result.scores["calibration_error"] = compute_calibration_error(
            y_true, prediction.probabilities
        )
        result.reliability_bins = compute_reliability_bins(y_true, prediction.probabilities)
        records = compute_confidence_outcomes(y_true, prediction.probabilities)
        result.confidence_records = records[:, ~prediction.unreached]
        metric = "micro_f1" if labels.multilabel else "accuracy"
        # The baseline uses the class sizes of all labels. A class that is the training majority by
        # chance is rarer in the test set, and would score below chance.
        result.item_scores[metric] = compute_label_items(nodes, y_true, y_pred, labels.class_sizes)
        if labels.multilabel:
            thresholded = compute_classification_scores(
                y_true, threshold_multilabel(prediction.probabilities)
            )
            result.scores |= {f"thresholded_{name}": value for name, value in thresholded.items()}
            result.item_scores["thresholded_micro_f1"] = compute_thresholded_f1_items(
                nodes, y_true, prediction.probabilities, labels.class_sizes
            )
        else:
            classes = y_true.argmax(axis=1).tolist(), y_pred.argmax(axis=1).tolist()
            result.confusion_counts.update(zip(*classes, strict=True))
    ranked_classes = MetricSelection.from_labels(labels).ranked_classes
    ranking = compute_ranking_items(nodes, y_true, prediction.probabilities, ranked_classes)
    for metric, items in ranking.items():
        result.scores[metric] = items.compute_mean()
    if ranking:
        result.scores["base_rate"] = compute_base_rate(y_true, ranked_classes)
    result.item_scores |= ranking
    result.scores["unreached"] = 100 * prediction.unreached.mean()
    result.scores |= {"train_nodes": len(split.train), "test_nodes": len(split.test)}
    return result


def _summarize_splits(results: list[SplitResult], labels: Labels) -> dict[str, float]:
    """Return the mean of each metric over `results`, and its standard deviation as `*_sd`."""
    summary: dict[str, float] = {
        "splits": len(results),
        "told_label_counts": int(labels.multilabel),
    }
    for name in dict.fromkeys(name for result in results for name in result.scores):
        values = [result.scores[name] for result in results if name in result.scores]
        summary[name] = float(np.mean(values))
        if name not in ("train_nodes", "test_nodes"):
            summary[f"{name}_sd"] = float(np.std(values))
    return summary


def _select_headline_metric(results: list[SplitResult], labels: Labels) -> str:
    """Return the headline metric, or "accuracy" if no split has the test nodes for an AUC."""
    metric = MetricSelection.from_labels(labels).headline_metric
    return metric if any(metric in result.item_scores for result in results) else "accuracy"
