"""The text of the findings, on results with known values."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import make_graph, make_planted_partition
from node_runs import run_node_task
from scipy import sparse
from sklearn.metrics import f1_score

from graphmill import LGC
from graphmill.data.graph import Labels
from graphmill.data.names import Names
from graphmill.evaluation.method_comparison import Comparison
from graphmill.tasks.classification.split import make_label_splits
from graphmill.tasks.comparison_text import format_comparison, is_bold
from graphmill.tasks.task import MetricSpec

HITS = MetricSpec("hits", "chance", "links", unit="%")
BEST = Comparison(
    *("links", "data", "10% hidden", "hits", True, "a", "A"),
    mean=54.7,
    std=1.3,
    split_count=3,
    mean_test_size=1448,
    baseline=0.0106,
    beats_baseline=True,
    baseline_p_value=0.012,
    has_best_mean=True,
    p_value=1,
    status="best",
)


def make_two_class_graph():
    matrix, classes = make_planted_partition(200, 800, [1, 1], 0.8)
    return make_graph(np.column_stack(sparse.triu(matrix).nonzero()), 200), classes


def test_format_comparison_shows_run_count_and_small_baseline():
    assert format_comparison([BEST], HITS) == (
        "Hits on 1,448 held-out links (mean of 3 runs): 54.7% for A, against 0.011% for chance "
        "(p = 0.012)."
    )


def test_format_comparison_prefers_significant_variant_to_best_mean():
    high_variance = replace(BEST, beats_baseline=False, status="tied")
    low_variance = replace(BEST, title="B", mean=50, has_best_mean=False, status="tied")
    assert "50.0% for B, against" in format_comparison([high_variance, low_variance], HITS)
    assert (is_bold(high_variance), is_bold(low_variance)) == (False, True)


def test_multilabel_headline_scores_predicted_label_sets(tmp_path):
    graph, classes = make_two_class_graph()
    indicators = np.column_stack([classes == 0, classes == 1, np.arange(200) % 3 == 0])
    graph.labels = Labels(Names("abc"), np.argwhere(indicators))
    (split,) = make_label_splits(graph, [0.75], 1, seed=1)
    results, _, text = run_node_task(tmp_path, graph, [split], ["lgc"])
    model = LGC(graph.adjacency()).fit(np.asarray(split.train), indicators[split.train])
    y_pred = model.predict(np.asarray(split.test))
    expected = 100 * f1_score(indicators[split.test], y_pred, average="micro")
    (comparison,) = results.get_headline_comparisons("classification")
    assert comparison.mean == pytest.approx(expected)
    assert f"Micro-F1 on 50 held-out nodes: {expected:.1f}% for LGC" in text
    assert results.aggregate_scores("classification").micro_f1.iloc[0] > expected


def test_report_names_minority_class_as_positive(tmp_path):
    graph, _ = make_two_class_graph()
    is_rare = np.arange(200) % 10 == 0
    graph.labels = Labels(Names(["well", "ill"]), np.column_stack([np.arange(200), is_rare]))
    _, _, text = run_node_task(tmp_path, graph, make_label_splits(graph, [0.5], 1, seed=1), ["lgc"])
    assert "The positives are the nodes whose class is 'ill'." in text


def test_report_counts_predicted_classes(tmp_path):
    graph, classes = make_two_class_graph()
    graph.labels = Labels(Names(["NA", "b"]), np.column_stack([np.arange(200), classes])[::4])
    _, nodes, text = run_node_task(
        tmp_path, graph, make_label_splits(graph, [0.5], 1, seed=1), ["lgc"]
    )
    assert "Of 150 nodes without a label, LGC predicts " in text
    for name in ("NA", "b"):
        assert f"'{name}' for {sum((nodes.predicted == name) & (nodes.known == ''))}" in text
