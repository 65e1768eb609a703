import numpy as np
import pytest
from helpers import configure_builtin, load_bundled, write_run
from sklearn.metrics import auc, precision_recall_curve

from graphmill.data.triples import UNKNOWN
from graphmill.io.table_writer import read_rows
from graphmill.methods.knowledge_graph.rescal import RESCAL
from graphmill.tasks.tensor.evaluate import TensorCrossValidation, compute_precisions
from graphmill.tasks.tensor.split import assign_entry_folds
from graphmill.tasks.tensor.step import score_tensor


def compute_reference_auc_pr(y_true, scores):
    precision, recall, _ = precision_recall_curve(y_true, scores)
    return auc(recall, precision)


@pytest.mark.parametrize("seed", range(4))
def test_auc_pr_matches_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    y_true, scores = rng.random(300) < 0.3, rng.random(300)
    assert compute_precisions(y_true, scores).mean() == pytest.approx(
        compute_reference_auc_pr(y_true, scores)
    )


def test_auc_pr_of_constant_scores_equals_positive_fraction():
    y_true = np.arange(50_000) < 2500
    assert compute_precisions(y_true, np.zeros(len(y_true))).mean() == pytest.approx(
        0.05, abs=0.005
    )


def test_cross_validation_excludes_held_out_and_unknown_entries(monkeypatch):
    triples = load_bundled("nations")
    triples.part[:30] = UNKNOWN
    entry_folds, training_folds, fit = assign_entry_folds(triples, 4, 1), [], RESCAL.fit
    assert (entry_folds == -1).sum() == 30

    def record_fit(model, data):
        training_folds.append(set(entry_folds[tuple(data.ids.T)].tolist()))
        return fit(model, data)

    monkeypatch.setattr(RESCAL, "fit", record_fit)
    TensorCrossValidation(
        configure_builtin("rescal", tune={"reg": [3]}), triples, entry_folds
    ).run()
    assert training_folds[:4] == [{2, 3}, {1, 2, 3}, {0, 3}, {0, 2, 3}]


def test_score_tensor_matches_dense_reference(tmp_path):
    triples = load_bundled("nations")
    entry_folds, y_true = assign_entry_folds(triples, 3, 1), np.zeros((14, 55, 14), bool)
    y_true[tuple(triples.ids.T)] = True
    areas = []
    for fold in range(3):
        model = RESCAL().fit(triples.tagged(np.argwhere(y_true & (entry_folds != fold))))
        vectors = model.entity_embedding_
        scores = np.einsum("ia,kab,jb->ikj", vectors, model.relation_embedding_, vectors)
        areas.append(
            compute_reference_auc_pr(y_true[entry_folds == fold], scores[entry_folds == fold])
        )
    write_run(tmp_path, "tensor", score_tensor(triples, entry_folds, configure_builtin("rescal")))
    metrics = {row["metric"]: float(row["value"]) for row in read_rows(tmp_path / "metrics.tsv")}
    assert metrics["auc_pr"] == pytest.approx(np.mean(areas), abs=1e-4)
    assert metrics["auc_pr_of_chance"] == pytest.approx(y_true.mean(), abs=1e-4)
    assert metrics["auc_pr_of_chance"] < metrics["auc_pr_of_rule"] < metrics["auc_pr"]
