"""A user's class, through the plan and the tasks' steps."""

import sys

import numpy as np
import pytest
from helpers import load_bundled, write_run

from graphmill import InputError
from graphmill.core.importing import import_class
from graphmill.data.embedding import Embedding
from graphmill.io.table_writer import read_rows
from graphmill.pipeline.plan import Study
from graphmill.tasks.classification.split import make_label_splits
from graphmill.tasks.classification.step import classify_nodes
from graphmill.tasks.configured_method import ConfiguredMethod
from graphmill.tasks.embedding.step import embed_nodes

MODULE = """
import numpy as np

class Vote:
    def __init__(self, graph, smoothing=0.1, random_state=None):
        assert graph.labels is None and random_state == 7
        self.adjacency, self.smoothing = graph.adjacency(), smoothing

    def fit(self, nodes, labels):
        self.classes_, columns = np.unique(labels, return_inverse=True)
        self.votes = np.zeros((self.adjacency.shape[0], len(self.classes_)))
        self.votes[nodes, columns] = 1

    def predict_proba(self, nodes):
        counts = self.adjacency[nodes] @ self.votes + self.smoothing
        return counts / counts.sum(axis=1, keepdims=True)

class Rows:
    def __init__(self, length):
        self.length = length

    def fit(self, graph):
        self.embedding_ = graph.adjacency().toarray()[:, : self.length]

class Misspelt:
    def __init__(self, graph): ...
    def fit(self, nodes, labels): ...
    def predict_probs(self, nodes): ...

class NoGraph(Vote):
    def __init__(self, smoothing=0.1): ...

class NoClasses(Vote):
    def fit(self, nodes, labels): ...

class AllNodes(Vote):
    def predict_proba(self, nodes):
        return super().predict_proba(np.arange(115))

class Counts(Vote):
    def predict_proba(self, nodes):
        return self.adjacency[nodes] @ self.votes

class Undefined(Vote):
    def predict_proba(self, nodes):
        return super().predict_proba(nodes) * np.nan
"""


@pytest.fixture(autouse=True)
def mine(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(MODULE)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    yield
    sys.modules.pop("mine", None)
    import_class.cache_clear()


def plan_study(**variant):
    experiment = {"task": "classification", "datasets": ["football"], "variants": ["v"]}
    return Study({"study": [experiment], "variants": {"v": variant}})


def configure_method(**variant):
    return ConfiguredMethod(
        **vars(plan_study(**variant).get_method_spec("v", "football")), seed=7, threads=1
    )


def classify(directory, **variant):
    graph = load_bundled("football")
    splits = make_label_splits(graph, [0.15], 1, seed=1)
    write_run(
        directory, "classification", classify_nodes(graph, splits, configure_method(**variant))
    )
    return graph, splits[0]


def test_custom_classifier_matches_direct_evaluation(tmp_path):
    graph, split = classify(tmp_path, method="mine:Vote", tune={"smoothing": ["1e-3", 1]})
    classes = graph.labels.get_by_id(np.arange(115))
    assert len(set(classes[split.train])) < 12, "some class must be missing from the training set"
    seen = np.unique(classes[split.train])
    votes = graph.adjacency()[split.test][:, split.train] @ (classes[split.train, None] == seen)
    expected = 100 * np.mean(seen[votes.argmax(axis=1)] == classes[split.test])
    metrics = {row["metric"]: row["value"] for row in read_rows(tmp_path / "metrics.tsv")}
    assert float(metrics["accuracy"]) == pytest.approx(expected)
    assert read_rows(tmp_path / "tuning.tsv")[0]["parameters"] == "smoothing=0.001"
    assert not (tmp_path / "__pycache__").exists()


def test_custom_embedder_gets_prerequisite_run(tmp_path):
    study = plan_study(method="mine:Rows", sweep={"length": [2, 3]})
    assert [run.directory for run in study.prerequisite_runs] == [
        f"embedding/football/v-length={length}/seed1" for length in (2, 3)
    ]
    graph = load_bundled("football")
    write_run(
        tmp_path, "embedding", embed_nodes(graph, configure_method(method="mine:Rows", length=3))
    )
    stored = Embedding.load(tmp_path / "vectors.npz").vectors
    assert stored.tolist() == graph.adjacency().toarray()[:, :3].tolist()


@pytest.mark.parametrize(
    ("variant", "message"),
    [
        ({"method": "yours:Vote"}, "cannot import yours:Vote .* No module named 'yours'"),
        ({"method": "mine:Vot"}, "has no attribute 'Vot'"),
        ({"method": "mine:Misspelt"}, "'classifier' it needs the method `predict_proba`"),
        ({"method": "mine:NoGraph"}, "needs `graph` as the first argument"),
        ({"method": "mine:Vote", "smothing": 1}, "Did you mean 'smoothing'"),
        ({"method": "mine:Rows"}, "needs the parameter 'length'"),
        ({"method": "mine:NoClasses"}, "mine:NoClasses breaks .* `fit` must set `classes_`"),
        ({"method": "mine:AllNodes"}, r"`predict_proba` must have the shape 98 × \d+, not \(115,"),
        ({"method": "mine:Counts"}, "must give probabilities"),
        ({"method": "mine:Undefined"}, "`predict_proba` holds NaN"),
    ],
)
def test_contract_violation_is_reported(tmp_path, variant, message):
    with pytest.raises(InputError, match=message):
        classify(tmp_path, **variant)
