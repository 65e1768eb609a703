import numpy as np
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

from graphmill.evaluation.binary_metrics import compute_auc_items, compute_average_precision_items

METRICS = [
    (compute_auc_items, roc_auc_score),
    (compute_average_precision_items, average_precision_score),
]


def sample_scores(seed, decimals):
    rng = np.random.default_rng(seed)
    y_true = rng.permutation(40) < 12
    return y_true, (y_true + rng.normal(size=40)).round(decimals)


@pytest.mark.parametrize(("compute_items", "reference"), METRICS)
@pytest.mark.parametrize("decimals", [0, 6])
def test_item_scores_match_the_brute_force_jackknife(compute_items, reference, decimals):
    y_true, scores = sample_scores(0, decimals)
    items = compute_items(np.arange(40), y_true, scores)
    assert items.compute_mean() == pytest.approx(100 * reference(y_true, scores))
    leave_one_out = np.array(
        [reference(np.delete(y_true, i), np.delete(scores, i)) for i in range(40)]
    )
    for mask in (y_true, ~y_true):
        correlation = np.corrcoef(items.scores[mask], -leave_one_out[mask])[0, 1]
        assert correlation > 0.99
    jackknife_variance = sum(
        (mask.sum() - 1) * leave_one_out[mask].var() for mask in (y_true, ~y_true)
    )
    residuals = (items.scores - items.compute_mean() * y_true) / 100
    assert residuals @ residuals / (12 * 11) == pytest.approx(jackknife_variance, rel=0.12)


def test_average_precision_baseline_is_the_mean_over_random_orders():
    y_true, rng = np.arange(30) < 3, np.random.default_rng(0)
    items = [
        compute_average_precision_items(np.arange(30), y_true, rng.random(30)) for _ in range(4000)
    ]
    expected = np.mean([item_scores.compute_mean() for item_scores in items])
    assert items[0].baseline[y_true] == pytest.approx(expected, rel=0.03)
    assert expected > 1.5 * 100 * y_true.mean()
