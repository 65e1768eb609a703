"""Calibration of the trees' log odds, assuming that a tenth of all edges are missing.

The raw log odds have two biases. The trees overfit a small graph, and they are trained on sparser
graphs than the one that they score. Cross-fitting corrects the first, and the expected number of
missing edges the second.
"""

import numpy as np

from graphmill.kernels.logistic_loss import TrainingExamples, fit_trees
from graphmill.methods.link_prediction.features import OVERLAP_FEATURE_COUNT

# With more positives than this, in-sample log odds are as good as held-out ones.
MAX_POSITIVES_CROSS_FITTED = 5000


def cross_fit_log_odds(
    examples: TrainingExamples, pair_keys: np.ndarray, tree_count: int, rng: np.random.Generator
) -> np.ndarray:
    """Score each half of the pairs with trees that were fitted to the other half."""
    distinct_keys, key_index = np.unique(pair_keys, return_inverse=True)
    halves = (rng.permutation(len(distinct_keys)) % 2)[key_index]
    log_odds = np.zeros(len(pair_keys))
    for is_test in (halves == 0, halves == 1):
        if examples.is_positive[~is_test].any():
            train = examples.select(~is_test)
            trees = fit_trees(train, OVERLAP_FEATURE_COUNT, tree_count, rng)
            log_odds[is_test] = trees.predict_scores(
                np.ascontiguousarray(examples.features[:, is_test])
            )
    return log_odds
