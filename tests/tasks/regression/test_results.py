import numpy as np
import pytest
from helpers import make_graph
from node_runs import run_node_task

from graphmill.tasks.regression.split import make_value_splits


def test_regression_writes_intervals_and_reports_their_coverage(tmp_path):
    graph = make_graph([(i, i + 1) for i in range(299)])
    y_true = np.sin(np.arange(300) / 15) + np.random.default_rng(0).normal(0, 0.1, 300)
    graph.values = np.where(np.arange(300) % 3, np.nan, y_true)
    splits = make_value_splits(graph, 4, 1)
    results, nodes, report_text = run_node_task(
        tmp_path, graph, splits, ["harmonic", "stack-values"]
    )
    coverage = results.aggregate_scores("regression").coverage["stack-values"].item()
    assert 80 < coverage <= 100
    assert f"Its 90% intervals cover {coverage:.0f}% of the held-out values" in report_text
    assert "on 100 held-out nodes" in report_text
    assert nodes.predicted[::3].astype(float).tolist() == pytest.approx(y_true[::3])
    assert ((nodes.low < y_true) & (y_true < nodes.high))[np.isnan(graph.values)].mean() > 0.8
