"""The table of each node's known and predicted classes."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from graphmill.data.graph import Graph
from graphmill.evaluation.calibration import calibrate_confidences
from graphmill.evaluation.classes import clamp_known_labels, decode_predictions
from graphmill.tasks.classification.evaluate import ClassPrediction
from graphmill.tasks.classification.metrics import MetricSelection


def build_prediction_table(
    graph: Graph, prediction: ClassPrediction, confidence_records: np.ndarray | None = None
) -> dict[str, Iterable[object]]:
    """Return the columns of the predictions table, from a `prediction` for all nodes.

    Labeled nodes keep their classes. If the headline metric is AUC, `score` and `rank` order the
    unlabeled nodes. Non-empty `confidence_records` of test nodes add the column `calibrated`.
    """
    labels = graph.labels
    assert labels is not None
    probabilities = clamp_known_labels(labels, prediction.probabilities)
    known_classes = defaultdict(list)
    for node, label in labels.pairs.tolist():
        known_classes[node].append(labels.classes[label])

    table: dict[str, Iterable[object]] = {"node": graph.names.texts}
    if len(labels.classes) > 1:
        table["predicted"] = decode_predictions(labels, probabilities)
        table["probability"] = probabilities.max(axis=1).round(6)
    table["known"] = ["|".join(known_classes.get(node, ())) for node in range(len(probabilities))]
    table["unreached"] = prediction.unreached.astype(int)
    selection = MetricSelection.from_labels(labels)
    if selection.headline_metric == "auc":
        scores = probabilities[:, selection.ranked_classes].sum(axis=1)
        unlabeled_nodes = np.setdiff1d(np.arange(len(scores)), labels.pairs[:, 0])
        descending = np.sort(-scores[unlabeled_nodes])
        ranks = np.full(len(scores), np.nan)
        ranks[unlabeled_nodes] = 1 + np.searchsorted(descending, -scores[unlabeled_nodes])
        table |= {"score": scores.round(6), "rank": ranks}
    if confidence_records is not None and confidence_records.size:
        confidences = probabilities.max(axis=1)
        # The calibration is fitted to reached nodes, and does not apply to unreached ones.
        is_inferred = ~prediction.unreached
        is_inferred[labels.pairs[:, 0]] = False
        confidences[is_inferred] = calibrate_confidences(
            confidences[is_inferred], confidence_records, len(labels.nodes)
        )
        table["calibrated"] = confidences.round(6)
    return table
