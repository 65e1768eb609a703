"""Triple classification against verified negatives (Safavi and Koutra 2020)."""

from collections.abc import Callable

import numpy as np

from graphmill.data.triples import TEST, VALID, Triples
from graphmill.io.table_writer import Row, build_metric_rows

SETTING = "verified negatives"


def choose_threshold(scores: np.ndarray, is_true: np.ndarray) -> float:
    """Return the lowest threshold for which `scores >= threshold` is most accurate."""
    thresholds = np.append(np.unique(scores), np.inf)
    false_negatives = np.sort(scores[is_true]).searchsorted(thresholds)
    true_negatives = np.sort(scores[~is_true]).searchsorted(thresholds)
    return float(thresholds[np.argmax(true_negatives - false_negatives)])


def evaluate_classification(
    triples: Triples, negatives: Triples, score_triples: Callable[[np.ndarray], np.ndarray]
) -> list[Row]:
    """Return the test accuracy, with each relation's threshold chosen on the validation triples.

    A relation without validation triples gets the threshold of all relations together.
    """

    def score_part(part: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        true_ids = triples.ids[triples.part == part]
        ids = np.concatenate([true_ids, negatives.ids[negatives.part == part]])
        return ids[:, 1], score_triples(ids), np.arange(len(ids)) < len(true_ids)

    relations, scores, is_true = score_part(VALID)
    thresholds = np.full(len(triples.relations), choose_threshold(scores, is_true))
    for relation in np.unique(relations):
        rows = relations == relation
        thresholds[relation] = choose_threshold(scores[rows], is_true[rows])
    relations, scores, is_true = score_part(TEST)
    accuracy = 100 * np.mean((scores >= thresholds[relations]) == is_true)
    return build_metric_rows(SETTING, {"accuracy": float(accuracy)})
