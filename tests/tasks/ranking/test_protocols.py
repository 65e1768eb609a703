"""Ranking in a test graph of new entities, and classification against verified negatives."""

import numpy as np
import pytest
from helpers import configure_builtin

from graphmill import InputError, Triples, read_triples
from graphmill.datasets.dataset import Dataset
from graphmill.datasets.loading import read_dataset
from graphmill.tasks.ranking.classification import choose_threshold, evaluate_classification
from graphmill.tasks.ranking.split import split_triples
from graphmill.tasks.ranking.step import evaluate_ranking


def prepare_dataset(directory, **rows_by_key):
    for key, rows in rows_by_key.items():
        (directory / f"{key}.tsv").write_text("".join("\t".join(row) + "\n" for row in rows))
    files = Dataset(**{key: str(directory / f"{key}.tsv") for key in rows_by_key}).files
    read_dataset(files, {}, verified=False).save(directory / "data.npz")
    return Triples.load(directory / "data.npz")


def list_families(prefix, indices, relation):
    parent, child = ("p", "c") if relation == "parentOf" else ("c", "p")
    return [[f"{prefix}{parent}{i}", relation, f"{prefix}{child}{i}"] for i in indices]


@pytest.mark.slow
def test_test_graph_with_other_relation_order_is_ranked_without_training(tmp_path):
    data = prepare_dataset(
        tmp_path,
        triples=list_families("", range(60), "parentOf") + list_families("", range(60), "childOf"),
        test_graph=list_families("new", range(20), "childOf")
        + list_families("new", range(10), "parentOf"),
        test=list_families("new", range(10, 16), "parentOf"),
        extra_test=list_families("new", range(16, 20), "parentOf"),
    )
    parts = split_triples(data, 0.1, 1)
    columns = evaluate_ranking(data, parts, configure_builtin("triples"))["metrics"]
    metrics = dict(
        zip(zip(columns["setting"], columns["metric"], strict=True), columns["value"], strict=True)
    )
    assert (metrics["split", "test_triples"], metrics["filtered", "mrr"]) == (10, 1)
    assert metrics["chance", "mean_rank"] == (40 + 1) / 2
    with pytest.raises(InputError, match="has no `update_graph`"):
        evaluate_ranking(data, parts, configure_builtin("rescal", rank=2))


@pytest.mark.parametrize("seed", range(5))
def test_threshold_is_as_accurate_as_any(seed):
    rng = np.random.default_rng(seed)
    scores = rng.integers(8, size=30).astype(float)
    is_true = rng.random(30) < scores / 8
    best = max(np.mean((scores >= threshold) == is_true) for threshold in range(9))
    assert np.mean((scores >= choose_threshold(scores, is_true)) == is_true) == best


def test_thresholds_are_per_relation_and_from_validation_triples(tmp_path):
    data = prepare_dataset(
        tmp_path,
        triples=[["x", relation, f"e{score}"] for relation in "rs" for score in range(1, 8)],
        valid=[["a", "r", "e2"], ["a", "s", "e6"]],
        valid_negatives=[["a", "r", "e1"], ["a", "s", "e5"]],
        test=[["b", "r", "e3"], ["b", "s", "e4"]],
        test_negatives=[["b", "r", "e1"], ["b", "s", "e3"]],
    )

    def score_triples(ids):
        return np.array([float(name[1:]) for name in data.entities[ids[:, 2]]])

    assert evaluate_classification(data, data.negatives, score_triples)[0]["value"] == 75
    assert data.drop_test().negatives is None


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (["test_graph"], "`test_graph` needs `test`"),
        (["test", "test_negatives"], "needs `valid_negatives`"),
    ],
)
def test_dataset_refuses_a_file_without_its_counterpart(keys, message):
    with pytest.raises(ValueError, match=message):
        Dataset(triples="a.tsv", **dict.fromkeys(keys, "b.tsv"))


def test_label_file_that_names_no_relation_is_refused(tmp_path):
    for name, text in (("triples.csv", "Q1,P1,Q2\n"), ("labels.csv", "id,label\nQ1,Ana\n")):
        (tmp_path / name).write_text(text)
    paths = tmp_path / "triples.csv", tmp_path / "labels.csv"
    assert read_triples(paths[0], entity_labels=paths[1]).entity_labels == ["Ana", ""]
    with pytest.raises(InputError, match=r"labels\.csv: no row has the name of a known relation"):
        read_triples(paths[0], relation_labels=paths[1])
