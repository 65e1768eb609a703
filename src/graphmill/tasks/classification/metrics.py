"""Classification metrics, in percent."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from graphmill.data.graph import Labels
from graphmill.evaluation.binary_metrics import compute_auc_items, compute_average_precision_items
from graphmill.evaluation.classes import threshold_multilabel
from graphmill.evaluation.outcomes import ItemScores

# If one class has this fraction of the labels, AUC replaces accuracy as the headline metric.
DOMINANT_CLASS_FRACTION = 0.75
RANKING_METRICS = {"average_precision": compute_average_precision_items, "auc": compute_auc_items}


@dataclass
class MetricSelection:
    """`headline_metric` is the metric by which methods are compared.

    `ranked_classes` are the class indices for which AUC and average precision are computed.
    """

    headline_metric: str
    ranked_classes: np.ndarray

    @classmethod
    def from_labels(cls, labels: Labels) -> Self:
        sizes = labels.class_sizes
        if len(sizes) == 1:
            return cls("auc", np.arange(1))
        minority_classes = np.delete(np.arange(len(sizes)), sizes.argmax())
        no_classes = np.arange(0)
        if labels.multilabel:
            return cls("thresholded_micro_f1", no_classes)
        if sizes.max() >= DOMINANT_CLASS_FRACTION * sizes.sum():
            return cls("auc", minority_classes)
        return cls("accuracy", minority_classes if len(sizes) == 2 else no_classes)


def select_top_classes(scores: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Return the mask of the `counts[i]` top classes in row i. Ties go to the lower index."""
    if counts.max() == 1:
        return scores.argmax(axis=1)[:, None] == np.arange(scores.shape[1])
    return np.argsort(np.argsort(-scores, axis=1, kind="stable"), axis=1) < counts[:, None]


def compute_classification_scores(y_true: np.ndarray, y_pred: np.ndarray) -> dict[str, float]:
    """Return subset accuracy, micro-F1 and macro-F1 for two boolean indicator matrices.

    Macro-F1 averages over the classes that occur in `y_true` or `y_pred`.
    """
    true_positives = (y_true & y_pred).sum(axis=0)
    denominators = y_true.sum(axis=0) + y_pred.sum(axis=0)
    return {
        "accuracy": 100 * float((y_true == y_pred).all(axis=1).mean()),
        "micro_f1": 200 * float(true_positives.sum() / denominators.sum()),
        "macro_f1": 200
        * float(np.mean(true_positives[denominators > 0] / denominators[denominators > 0])),
    }


def compute_label_items(
    nodes: np.ndarray, y_true: np.ndarray, y_pred: np.ndarray, class_sizes: np.ndarray
) -> ItemScores:
    """Return a score for each true label, so that their mean is the accuracy or micro-F1.

    The baseline predicts the largest classes by `class_sizes`.
    """
    baseline = select_top_classes(np.broadcast_to(class_sizes, y_true.shape), y_true.sum(axis=1))
    rows, classes = y_true.nonzero()
    return ItemScores(nodes[rows], 100.0 * y_pred[rows, classes], 100.0 * baseline[rows, classes])


def compute_thresholded_f1_items(
    nodes: np.ndarray, y_true: np.ndarray, probabilities: np.ndarray, class_sizes: np.ndarray
) -> ItemScores:
    """Return the micro-F1 of the label sets that the answers give, linearised by node.

    The baseline gives every node the set of commonest classes that has the best micro-F1 on all
    labels, whose counts are `class_sizes`.
    """

    def linearize(y_pred: np.ndarray) -> np.ndarray:
        hits, sizes = 2 * (y_true & y_pred).sum(axis=1), y_true.sum(axis=1) + y_pred.sum(axis=1)
        f1 = hits.sum() / sizes.sum()
        return 100 * (f1 + (hits - f1 * sizes) / sizes.mean())

    order, set_sizes = np.argsort(-class_sizes, kind="stable"), np.arange(1, len(class_sizes) + 1)
    f1_by_size = np.cumsum(class_sizes[order]) / (y_true.sum(axis=1).mean() + set_sizes)
    constant = np.isin(np.arange(len(order)), order[: f1_by_size.argmax() + 1])
    return ItemScores(
        nodes, linearize(threshold_multilabel(probabilities)), linearize(constant[None])
    )


def compute_ranking_items(
    nodes: np.ndarray, y_true: np.ndarray, probabilities: np.ndarray, ranked_classes: np.ndarray
) -> dict[str, ItemScores]:
    """Return AUC and average precision by item: each test node of `ranked_classes`, one-vs-rest.

    The result is empty if none of those classes has both positive and negative test nodes.
    """
    columns = [column for column in ranked_classes if 0 < y_true[:, column].sum() < len(y_true)]
    if not columns:
        return {}
    items = {}
    for metric, compute_items in RANKING_METRICS.items():
        by_class = [compute_items(nodes, y_true[:, i], probabilities[:, i]) for i in columns]
        items[metric] = ItemScores(*map(np.concatenate, zip(*by_class, strict=True)))
    return items


def compute_base_rate(y_true: np.ndarray, ranked_classes: np.ndarray) -> float:
    """Return the percentage of test nodes in a positive's class, averaged over the positives."""
    rates = y_true[:, ranked_classes].mean(axis=0)
    return float(100 * rates @ rates / rates.sum())
