import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

from graphmill.kernels.logistic_loss import TrainingExamples, fit_trees
from graphmill.kernels.tree_kernels import (
    BIN_COUNT,
    L2_PENALTY,
    TREE_DEPTH,
    SplitBuffers,
    choose_splits,
)


def test_fit_trees_recovers_probabilities_from_biased_sample():
    rng = np.random.default_rng(0)
    features = rng.integers(2, size=(6, 40_000)).astype(np.float32)
    expected = np.where(features[1] * features[2], 0.4, 0.02) * (1 + features[0]) / 2
    features[4:] = features[1:3]
    # The sampling ratios depend on a feature that is independent of the true probabilities.
    sampling_ratios = np.where(features[3], 2.0, 30.0)
    is_positive = rng.random(40_000) < sampling_ratios * expected / (1 + sampling_ratios * expected)
    trees = fit_trees(TrainingExamples(features, is_positive, sampling_ratios), 1, 150, rng)
    assert_allclose(expit(trees.predict_scores(features)), expected, rtol=0.35)
    assert abs(np.mean(np.log(expit(trees.predict_scores(features)) / expected))) < 0.03


@pytest.mark.parametrize("seed", range(3))
def test_choose_splits_maximizes_gain_at_each_level(seed):
    rng = np.random.default_rng(seed)
    bins = rng.integers(BIN_COUNT, size=(900, 5), dtype=np.uint8)
    derivatives = np.column_stack([rng.normal(size=900), rng.random(900)])
    sample, feature_subset = np.flatnonzero(rng.random(900) < 0.5), np.array([4, 0, 2])
    features, split_bins = np.zeros((2, TREE_DEPTH), np.int64)
    choose_splits(
        bins,
        derivatives,
        sample,
        feature_subset,
        SplitBuffers.allocate(900, 3),
        features,
        split_bins,
    )

    def compute_gain(leaves):
        gradients, hessians = (np.bincount(leaves, part) for part in derivatives[sample].T)
        return np.sum(gradients**2 / (hessians + L2_PENALTY))

    leaves = np.zeros(len(sample), int)
    for feature, split_bin in zip(features, split_bins, strict=True):
        max_gain = max(
            compute_gain(2 * leaves + (bins[sample, f] > c))
            for f in feature_subset
            for c in range(BIN_COUNT)
        )
        leaves = 2 * leaves + (bins[sample, feature] > split_bin)
        assert compute_gain(leaves) == pytest.approx(max_gain)
