"""Tests of the classification job's metrics, answers and report section."""

import threading
from dataclasses import replace

import numpy as np
import pytest
from helpers import configure_builtin, make_graph, make_planted_partition, write_run
from node_runs import run_node_task
from scipy import sparse
from sklearn.metrics import average_precision_score, roc_auc_score

from graphmill import LGC, InputError
from graphmill.cli.sizing import nodes as sizing
from graphmill.data.features import Features
from graphmill.data.graph import Labels, LabelSplit
from graphmill.data.names import Names
from graphmill.evaluation.split_files import export_node_splits, import_node_splits
from graphmill.evaluation.splits import load_node_splits, save_node_splits
from graphmill.tasks.classification.declaration import ClassificationKeys
from graphmill.tasks.classification.split import make_label_splits, select_headline_setting
from graphmill.tasks.classification.step import classify_nodes


def make_labeled_graph(node_count, sizes, names, label_stride=1, fidelity=0.6):
    matrix, classes = make_planted_partition(node_count, 4 * node_count, sizes, fidelity)
    graph = make_graph(np.column_stack(sparse.triu(matrix).nonzero()), node_count)
    pairs = np.column_stack([np.arange(node_count), classes])[::label_stride]
    graph.labels = Labels(Names(names), pairs[pairs[:, 1] < len(names)])
    return graph, classes


@pytest.mark.slow
def test_classification_handles_partial_labels_and_class_named_na(tmp_path):
    graph, classes = make_labeled_graph(600, [1, 1], ["NA", "None"], label_stride=4)
    graph.features = Features({"copy": 7.0 * classes, "noise": np.arange(600) % 7.0})
    splits = make_label_splits(graph, [0.8, 0.3], 1, seed=1)
    results, nodes, report_text = run_node_task(
        tmp_path, graph, splits, ["lgc", "attributes", "stack"]
    )
    assert "The predictions come from Stack. Each run trained on 120 labels." in report_text
    assert "Accuracy on 30 held-out nodes: " in report_text
    assert "150 of the 600 nodes have a label" in report_text
    assert "Left out 'copy'" in report_text
    assert results.aggregate_scores("classification").accuracy["attributes"].max() < 70
    assert set(results.runs[0].read_table("confusion").true) == {"NA", "None"}
    labeled = nodes[::4]
    assert (
        labeled.known.tolist()
        == labeled.predicted.tolist()
        == [["NA", "None"][k] for k in classes[::4]]
    )
    assert set(labeled.probability) == {1}
    assert nodes.predicted.equals(results.runs[2].read_table("predictions").predicted)


def test_imbalanced_labels_are_scored_by_auc_with_base_rate(tmp_path):
    graph, classes = make_labeled_graph(
        2000, [98, 2], ["well", "ill"], label_stride=2, fidelity=0.2
    )
    (split,) = make_label_splits(graph, [0.5], 1, seed=1)
    results, nodes, report_text = run_node_task(tmp_path, graph, [split], ["majority", "lgc"])
    scores = LGC(graph.adjacency()).fit(split.train, classes[split.train]).predict_proba(split.test)
    metrics = results.aggregate_scores("classification").droplevel("setting")
    y_true = classes[split.test]
    assert metrics.auc["lgc"] == pytest.approx(100 * roc_auc_score(y_true, scores[:, 1]))
    assert metrics.auc["majority"] == 50
    expected = 100 * average_precision_score(y_true, scores[:, 1])
    assert metrics.average_precision["lgc"] == pytest.approx(expected)
    assert f"against a base rate of {100 * y_true.mean():.3g}%" in report_text
    assert results.get_headline_comparisons("classification")[0].measure == "auc"
    assert nodes["rank"].idxmin() == nodes.score[1::2].idxmax()


@pytest.mark.parametrize("ranks_from_positives", [True, False])
def test_single_class_is_scored_by_ranking_held_out_positives(
    tmp_path, monkeypatch, ranks_from_positives
):
    monkeypatch.setattr(
        "graphmill.methods.propagation.lgc.LGC.ranks_from_positives", ranks_from_positives
    )
    graph, classes = make_labeled_graph(600, [1, 9], ["ill"], label_stride=2)
    results, nodes, report_text = run_node_task(
        tmp_path, graph, make_label_splits(graph, [0.7], 2, 1), ["lgc"]
    )
    assert "accuracy" not in results.aggregate_scores("classification")
    assert results.aggregate_scores("classification").auc.item() > 85
    assert "against 50.0% for a random order" in report_text
    assert "probability" not in nodes
    assert roc_auc_score(classes[1::2] == 0, nodes.score[1::2]) > 0.9


def test_report_claims_no_best_method_on_six_nodes_and_suggests_regression(tmp_path):
    graph, _ = make_labeled_graph(30, [1], ["x"])
    graph.labels = Labels(Names(map(str, range(1630, 1660))), np.column_stack([np.arange(30)] * 2))
    _, _, report_text = run_node_task(
        tmp_path, graph, make_label_splits(graph, [0.8], 1, 1), ["hmn", "lgc"]
    )
    assert "No method is significantly better than the majority class" in report_text
    assert "on 6 held-out nodes" in report_text
    assert "--values" in report_text
    assert "too few labels to check the probabilities" in report_text


def test_fraction_survives_storage_and_export(tmp_path):
    graph, _ = make_labeled_graph(30, [1, 1], "ab")
    graph.labels.splits = [LabelSplit(*np.split(np.arange(30), 3))]
    splits = make_label_splits(graph, [0.3, 0.125], 1, 1)
    save_node_splits(tmp_path / "splits.npz", splits)
    export_node_splits(tmp_path / "splits.tsv", graph.names, splits)
    imported = import_node_splits(tmp_path / "splits.tsv", graph.names, graph.labels.nodes, "label")
    for loaded in (load_node_splits(tmp_path / "splits.npz"), imported):
        assert [split.fraction for split in loaded] == [0.3, 0.125, None]


def test_predefined_splits_are_all_used_and_are_the_headline_setting():
    graph, _ = make_labeled_graph(30, [1, 1], "ab")
    with pytest.raises(InputError, match="`fractions` is empty"):
        make_label_splits(graph, [], 1, 1)
    graph.labels.splits = [LabelSplit(*np.split(np.roll(np.arange(30), i), 3)) for i in range(3)]
    assert [split.test[0] for split in make_label_splits(graph, [], 1, 1)] == [20, 19, 18]
    assert select_headline_setting(make_label_splits(graph, [0.9], 1, 1)) == "given split"
    with pytest.raises(ValueError, match=r"repeats: 3.*fractions"):
        ClassificationKeys(fractions=[], repeats=3)


def test_plan_holds_out_half_of_the_labels_when_positives_are_few():
    graph, _ = make_labeled_graph(100, [85, 15], "ab")
    assert sizing.plan_experiments(graph).experiments[0]["fractions"] == [0.5]


def test_plan_selects_methods_and_rejects_degenerate_labels():
    graph, _ = make_labeled_graph(6000, [1, 1], "ab")
    graph.features, graph.values = Features({"x": np.zeros(6000)}), np.ones(6000)
    classification, regression = sizing.plan_experiments(graph).experiments
    assert {"stack", "attributes"} < set(classification["variants"])
    assert "majority" not in classification["variants"]
    assert {"stack-values", "attributes-values"} < set(regression["variants"])
    graph.labels = Labels(Names(["a"]), np.column_stack([np.arange(6000), np.zeros(6000, int)]))
    assert sizing.plan_experiments(graph).experiments[0]["skip"] == "every node has the same class"
    graph.labels = Labels(Names.from_count(6000), np.column_stack([np.arange(6000)] * 2))
    with pytest.raises(InputError, match="6,000 classes"):
        sizing.plan_experiments(graph)


def test_custom_classifier_is_fitted_on_one_thread(tmp_path, monkeypatch):
    fit, threads = LGC.fit, set()

    def record_thread(self, nodes, labels):
        threads.add(threading.get_ident())
        return fit(self, nodes, labels)

    monkeypatch.setattr(LGC, "fit", record_thread)
    graph, _ = make_labeled_graph(30, [1, 1], "ab")
    method = replace(
        configure_builtin("lgc"), method="graphmill:LGC", code="graphmill:LGC", threads=2
    )
    write_run(
        tmp_path,
        "classification",
        classify_nodes(graph, make_label_splits(graph, [0.5], 4, 1), method),
    )
    assert threads == {threading.get_ident()}


def test_answers_use_a_method_that_is_significantly_better_than_the_stack(tmp_path, monkeypatch):
    monkeypatch.setattr(
        "graphmill.methods.propagation.majority.Majority.is_blend", True, raising=False
    )
    graph, classes = make_labeled_graph(400, [1, 1], "ab", label_stride=2)
    _, nodes, report_text = run_node_task(
        tmp_path, graph, make_label_splits(graph, [0.5], 2, 1), ["majority", "lgc"]
    )
    assert np.mean(nodes.predicted[1::2] == np.array(["a", "b"])[classes[1::2]]) > 0.85
    assert "What LGC predicts for every node" in report_text
    assert "better than every other method. The predictions come from LGC." in report_text
    assert "corrected for the gap" in report_text


@pytest.mark.parametrize("method", ["camlp", "hmn"])
def test_single_method_probabilities_are_calibrated_on_test_nodes(method, tmp_path):
    graph, classes = make_labeled_graph(4000, [1, 1, 1, 1], "abcd", label_stride=4, fidelity=0.6)
    graph.names = Names([*graph.names.texts, "alone"])
    results, nodes, _ = run_node_task(
        tmp_path, graph, make_label_splits(graph, [0.8], 4, 1), [method]
    )
    raw_probabilities = results.runs[0].read_table("predictions").probability
    assert nodes.probability.iloc[-1] == raw_probabilities.iloc[-1] < 0.3
    assert (nodes.probability[nodes.known != ""] == 1).all()
    inferred = nodes[(nodes.known == "") & (nodes.unreached == 0)]
    is_correct = inferred.predicted == np.array(list("abcd"))[classes[inferred.index]]
    assert is_correct.mean() - raw_probabilities[inferred.index].mean() > 0.1
    for half in np.array_split(np.argsort(inferred.probability.to_numpy()), 2):
        confidence = inferred.probability.iloc[half].mean()
        assert confidence == pytest.approx(is_correct.iloc[half].mean(), abs=0.06)
