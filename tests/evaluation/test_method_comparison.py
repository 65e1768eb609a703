import numpy as np
import pandas as pd
import pytest
from scipy import stats

from graphmill.evaluation.method_comparison import compare_in_setting
from graphmill.evaluation.outcomes import ItemScores, build_outcome_rows
from graphmill.evaluation.paired import adjust_p_values, compute_paired_p_value
from graphmill.tasks.comparison_text import format_comparison
from graphmill.tasks.task import MetricSpec

ACCURACY = MetricSpec("accuracy", "the majority class", "nodes", unit="%")


def compare_scores(baseline, higher_is_better=True, **scores):
    """Return the comparisons of the variants in `scores`, each of shape (splits, nodes)."""
    names = {"task": "t", "dataset": "d", "seed": 1}
    rows = [
        row | names | {"variant": variant, "title": variant.upper()}
        for variant, table in scores.items()
        for split, split_scores in enumerate(np.atleast_2d(table))
        for row in build_outcome_rows(
            "s",
            "m",
            ItemScores(np.arange(len(split_scores)), 100 * split_scores, 100 * baseline),
            split,
        )
    ]
    return compare_in_setting(pd.DataFrame(rows), higher_is_better, headline=True)


def test_p_value_of_one_split_matches_paired_t_test():
    differences = np.random.default_rng(0).normal(0.4, 1, (1, 40))
    expected = stats.ttest_1samp(differences.ravel(), 0).pvalue
    assert compute_paired_p_value(differences, np.ones((1, 40))) == pytest.approx(expected)


def test_one_test_node_is_not_significant_over_many_splits():
    (comparison,) = compare_scores(np.zeros(1), a=np.ones((10, 1)))
    assert not comparison.beats_baseline
    assert compute_paired_p_value(np.ones((10, 1)), np.ones((10, 1))) == 1


def test_repeating_a_split_leaves_p_value_unchanged():
    differences = np.random.default_rng(0).normal(0.2, 1, 40)
    expected = stats.ttest_1samp(differences, 0).pvalue
    repeated = np.tile(differences, (10, 1))
    assert compute_paired_p_value(repeated, np.ones((10, 40))) == pytest.approx(expected)


def test_paired_test_has_nominal_type_1_error_rate():
    # Each method suits some nodes and some splits better, but neither is better on the whole.
    rng, items = np.random.default_rng(1), np.ones((5, 60))
    p_values = [
        compute_paired_p_value(sum(rng.normal(size=s) for s in [(5, 1), (1, 60), (5, 60)]), items)
        for _ in range(2000)
    ]
    assert 0.02 < np.mean(np.array(p_values) < 0.05) < 0.06


def test_best_method_is_reported_with_baseline_and_test_size():
    nodes = np.arange(500)
    comparisons = compare_scores(nodes < 250, a=nodes < 400, b=nodes < 450)
    assert [(row.status, row.mean) for row in comparisons] == [("behind", 80), ("best", 90)]
    assert format_comparison(comparisons, ACCURACY) == (
        "Accuracy on 500 held-out nodes: 90.0% for B, against 50.0% for the majority class "
        "(p < 0.001). That is significantly better than every other method."
    )
    assert compare_scores(nodes < 250, False, a=nodes < 400, b=nodes < 450)[0].status == "best"


def test_near_or_exact_tie_has_status_tied():
    rng = np.random.default_rng(0)
    first, second = rng.random((2, 5, 500)) < 0.893
    comparisons = compare_scores(np.arange(500) < 250, a=first, b=second, c=first, d=first & second)
    assert [row.status for row in comparisons] == ["tied", "tied", "tied", "behind"]
    assert "Not significantly different from it" in format_comparison(comparisons, ACCURACY)
    assert comparisons[0].std == pytest.approx(np.std(100 * first.mean(axis=1), ddof=1))


def test_six_test_nodes_are_not_significant_over_many_splits():
    is_correct = np.tile([1, 1, 1, 1, 1, 1], (10, 1))
    comparisons = compare_scores(
        np.array([1, 1, 0, 0, 0, 0]), a=is_correct, b=is_correct * [1, 1, 0, 0, 0, 0]
    )
    assert [row.status for row in comparisons] == ["tied", "tied"]
    assert format_comparison(comparisons, ACCURACY).startswith("No method is significantly better")


def test_random_model_does_not_beat_baseline():
    guesses, baseline = np.random.default_rng(3).random((2, 1000)) < 0.5
    assert "A is not significantly better" in format_comparison(
        compare_scores(baseline, a=guesses), ACCURACY
    )


def test_one_sided_p_value_matches_scipy():
    differences = np.random.default_rng(0).normal(0.2, 1, (1, 40))
    for sign in (1, -1):
        expected = stats.ttest_1samp(sign * differences.ravel(), 0, alternative="greater").pvalue
        actual = compute_paired_p_value(sign * differences, np.ones((1, 40)), one_sided=True)
        assert actual == pytest.approx(expected)


def test_holm_correction_matches_worked_example():
    adjusted = adjust_p_values(np.array([0.04, 0.01, 0.03, 0.005]), family_size=4)
    assert adjusted == pytest.approx([0.06, 0.03, 0.06, 0.02])


def test_holm_correction_removes_marginal_gain_among_ten_methods():
    rng = np.random.default_rng(0)
    noise = rng.normal(size=(10, 100))
    noise = (noise - noise.mean(axis=1, keepdims=True)) / noise.std(axis=1, ddof=1, keepdims=True)
    noise[0] += 0.21  # t = 2.1
    assert compare_scores(np.zeros(100), a=noise[0])[0].beats_baseline
    rows = compare_scores(np.zeros(100), **dict(zip("abcdefghij", noise, strict=True)))
    assert not any(row.beats_baseline for row in rows)
    assert {row.status for row in rows} == {"tied"}
    assert rows[0].baseline_p_value == pytest.approx(10 * stats.t.sf(2.1, 99))
