import json
from typing import ClassVar

import numpy as np
import pytest
from helpers import configure_builtin, load_bundled, load_results, make_graph, write_run

from graphmill import InputError
from graphmill.io.table_writer import read_rows
from graphmill.methods.link_prediction.edge_set import EdgeSet
from graphmill.methods.link_prediction.queries import load_link_model
from graphmill.report.section import Section
from graphmill.tasks import configured_method
from graphmill.tasks.configured_method import ConfiguredMethod
from graphmill.tasks.links.declaration import TASK
from graphmill.tasks.links.evaluate import evaluate_method
from graphmill.tasks.links.report import render_section
from graphmill.tasks.links.split import create_link_splits
from graphmill.tasks.links.step import predict_links


class SignedNeighbors:
    """Common neighbors times `sign`. It records the edges of each fit."""

    fitted_keys: ClassVar[list[set]] = []

    def __init__(self, sign=-1):
        self.sign = sign

    def fit(self, graph):
        self.fitted_keys.append(set(EdgeSet.from_graph(graph).keys.tolist()))
        self.counts = (graph.adjacency() @ graph.adjacency()).toarray()

    def score_pairs(self, pairs):
        return self.sign * self.counts[*pairs.T]


@pytest.fixture
def create_method(monkeypatch):
    monkeypatch.setattr(configured_method, "import_class", lambda code: SignedNeighbors)
    monkeypatch.setattr(SignedNeighbors, "fitted_keys", [])
    return lambda parameters, tune: ConfiguredMethod(
        "mine:SignedNeighbors", "pair scorer", "", parameters, tune, seed=1, threads=1
    )


def create_splits(graph, repeats=2, latest=False):
    return create_link_splits(EdgeSet.from_graph(graph), 0.1, repeats, latest, seed=1)


def test_tuned_run_equals_run_with_best_parameters(create_method, tmp_path):
    graph, tuned, fixed = load_bundled("football"), tmp_path / "tuned", tmp_path / "fixed"
    splits = create_splits(graph)
    method = create_method({"sign": -1}, {"sign": [-1, 1, 0]})
    write_run(tuned, "links", predict_links(graph, splits, method))
    write_run(fixed, "links", predict_links(graph, splits, create_method({"sign": 1}, {})))
    for name in ("metrics.tsv", "links.tsv"):
        assert (tuned / name).read_bytes() == (fixed / name).read_bytes()
    assert json.loads((tuned / "parameters.json").read_text())["parameters"] == {"sign": 1}
    rows = [(r["split"], r["parameters"], r["chosen"]) for r in read_rows(tuned / "tuning.tsv")]
    assert rows == [(s, f"sign={v}", str(int(v == 1))) for s in "12" for v in (-1, 1, 0)]
    assert read_rows(fixed / "tuning.tsv") == []
    assert {file.name for file in tuned.iterdir()} == set(TASK.outputs.values())

    graph.save(tmp_path / "prepared/data/data.npz")
    run = {"task": "links", "dataset": "data", "method": "mine", "seed": 1, "color": "#000000"}
    runs = [
        run | {"variant": name, "title": name, "directory": name} for name in ("tuned", "fixed")
    ]
    section = Section("data", tmp_path / "figures", tmp_path / "tables", [])
    render_section(section, load_results(tmp_path, "data", runs))
    assert json.dumps(section.to_page_data()).count("most often it was sign=1.") == 1


@pytest.mark.parametrize("latest", [False, True])
def test_validation_edges_come_from_the_training_graph(create_method, latest):
    graph = load_bundled("football")
    graph.attributes = {"t": np.random.default_rng(0).random(len(graph.sources))}
    graph.time = "t"
    edge_set, (split,) = EdgeSet.from_graph(graph), create_splits(graph, 1, latest)
    evaluate_method(create_method({}, {"sign": [-1, 1]}), graph, [split])
    *tuning_keys, training_keys = SignedNeighbors.fitted_keys
    assert training_keys == set(edge_set.keys.tolist()) - set(split.held_out.tolist())
    assert len(tuning_keys) == (2 if latest else 10)
    times = dict(zip(edge_set.keys.tolist(), edge_set.times, strict=True))
    for keys in tuning_keys:
        assert keys < training_keys and len(keys) == pytest.approx(0.9 * len(training_keys), abs=1)
        if latest:
            assert max(map(times.get, keys)) < min(map(times.get, training_keys - keys))


def test_validation_scores_do_not_depend_on_test_edges(create_method):
    graph, method = load_bundled("football"), create_method({}, {"sign": [-1, 1]})
    edge_set, (split,) = EdgeSet.from_graph(graph), create_splits(graph, 1)
    edges = np.column_stack([graph.sources, graph.targets])
    training_edges = edges[~np.isin(edge_set.encode_pairs(edges), split.held_out)]
    swapped = split._replace(held_out=split.uniform, test=split.uniform, uniform=split.held_out)
    other = make_graph(np.concatenate([training_edges, edge_set.decode_keys(split.uniform)]))
    rows = evaluate_method(method, graph, [split]).tuning
    assert len(rows) == 2 and rows == evaluate_method(method, other, [swapped]).tuning


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "grid"), [("links", {"trees": [2, 5]}), ("spectral", {"dim": [1, 8]})]
)
def test_built_in_methods_are_tuned(name, grid, tmp_path):
    graph, method = load_bundled("karate"), configure_builtin(name, tune=grid)
    assert method.method_type in TASK.tunable_types
    write_run(tmp_path, "links", predict_links(graph, create_splits(graph, 1), method))
    (value,) = json.loads((tmp_path / "parameters.json").read_text())["parameters"].values()
    model = load_link_model(tmp_path / "model.npz")
    assert value == (model.trees if name == "links" else model._unit_vectors.shape[1])
    assert len(read_rows(tmp_path / "tuning.tsv")) == 2


def test_tuning_raises_without_validation_edges(create_method):
    graph = make_graph([[0, 1], [2, 3]])
    with pytest.raises(InputError, match=r"`tune` cannot hold out validation edges.*two edges"):
        evaluate_method(create_method({}, {"sign": [-1, 1]}), graph, create_splits(graph))
