import numpy as np
import pytest

from graphmill.evaluation.calibration import calibrate_confidences


def test_calibration_inverts_known_distortion():
    rng = np.random.default_rng(0)
    accuracies = rng.uniform(0.3, 1, 50_000)
    outcomes = np.array([0.5 + accuracies / 100, rng.random(50_000) < accuracies])
    expected = np.array([0.4, 0.6, 0.9])
    actual = calibrate_confidences(0.5 + expected / 100, outcomes, 50_000)
    assert actual == pytest.approx(expected, abs=0.02)


def test_calibration_caps_sample_size_at_labeled_count():
    actual = calibrate_confidences(np.array([0.7]), np.ones((2, 400)), labeled_count=8)
    assert actual == pytest.approx(9 / 10)
