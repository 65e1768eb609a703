"""Positive-unlabeled (PU) learning by bagging (Mordelet and Vert 2014).

A classifier is fitted `BAG_COUNT` times, to the positives against a random sample of the unlabeled
nodes. A node's score is its mean out-of-bag probability.
"""

from collections.abc import Callable

import numpy as np

BAG_COUNT = 6
PU_RANKING_NOTE = (
    "All labels are of one class, so the other nodes are ranked by how much they resemble it. "
    "The scores are not probabilities."
)


def rank_from_positives(
    classify: Callable[[np.ndarray, np.ndarray], np.ndarray],
    positives: np.ndarray,
    node_count: int,
    seed: int,
) -> np.ndarray:
    """Return a score from 0 to 1 for every node; the positives get 1.

    `classify` takes nodes and a row of two indicators for each, and returns (all nodes, 2)
    probabilities. Class 1 is that of the positives.
    """
    unlabeled = np.random.default_rng(seed).permutation(
        np.setdiff1d(np.arange(node_count), positives)
    )
    sample_size = min(len(positives), len(unlabeled) // 2)
    scores, fit_counts = np.zeros(node_count), np.zeros(node_count)
    if sample_size:
        indicators = np.repeat(
            [[False, True], [True, False]], [len(positives), sample_size], axis=0
        )
        for sample in np.resize(unlabeled, (BAG_COUNT, sample_size)):
            out_of_bag = np.ones(node_count, bool)
            out_of_bag[sample] = False
            scores[out_of_bag] += classify(np.append(positives, sample), indicators)[out_of_bag, 1]
            fit_counts += out_of_bag
    scores /= np.maximum(fit_counts, 1)
    scores[positives] = 1
    return scores
