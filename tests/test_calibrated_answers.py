"""A small, seeded version of benchmarks/calibration.py."""

import numpy as np
import pytest
from helpers import load_bundled
from simulation import calibration

from graphmill import AutoPropagation, NodePredictor


def compute_means(estimator, label_count, positive_rate, trial_count):
    trials = [
        calibration.measure_class_probabilities(estimator, label_count, positive_rate, seed)
        for seed in range(trial_count)
    ]
    return np.mean(trials, axis=0)


@pytest.mark.slow
@pytest.mark.parametrize(("label_count", "trial_count"), [(10, 20), (30, 8), (100, 4)])
def test_probabilities_are_near_one_half_for_random_labels(label_count, trial_count):
    probability, _, _ = compute_means(NodePredictor, label_count, 0.5, trial_count)
    assert probability == pytest.approx(0.5, abs=0.05)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("estimator", "label_count"),
    [(NodePredictor, 10), (AutoPropagation, 10), (AutoPropagation, 35)],
)
def test_accuracy_matches_majority_class_for_few_random_labels(estimator, label_count):
    _, accuracy, majority = compute_means(estimator, label_count, 0.15, 20)
    assert accuracy > majority - 0.03


def test_intervals_cover_each_decile_of_log_normal_values_and_are_positive():
    coverages, bounds = zip(*map(calibration.measure_interval_coverage, range(4)), strict=True)
    assert np.mean(coverages, axis=0) == pytest.approx(0.9, abs=0.06)
    assert min(bounds) > 0


@pytest.mark.slow
def test_link_scores_of_football_match_the_frequency_of_removed_links():
    football = load_bundled("football")
    _, scores, hits = sum(calibration.measure_link_scores(football, seed) for seed in range(8))
    assert scores.sum() == pytest.approx(hits.sum(), rel=0.05)
    assert scores[hits > 30] == pytest.approx(hits[hits > 30], rel=0.25)
