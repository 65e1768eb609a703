"""Contract tests of every registered method. A new method inherits the tests of its type."""

import copy
import doctest
import inspect
import pickle
import re
import subprocess
import sys
from functools import cache
from pkgutil import resolve_name

import numpy as np
import pytest
from helpers import ROOT, load_bundled, make_graph, make_planted_partition
from scipy import sparse
from sklearn.base import BaseEstimator, clone

import graphmill
from graphmill.contracts import CONTRACTS
from graphmill.data.features import Features
from graphmill.methods.registry import METHODS
from graphmill.tasks.configured_method import ConfiguredMethod
from graphmill.tasks.registry import TASKS

NODE_COUNT = 90
MATRIX, CLASSES = make_planted_partition(NODE_COUNT, 500, [1, 1, 1], fidelity=0.9)
EDGES = np.column_stack(sparse.triu(MATRIX, 1).nonzero())
WEIGHTS = np.random.default_rng(0).uniform(0.5, 4, len(EDGES))
TRAIN_NODES, QUERY_NODES = np.arange(0, NODE_COUNT, 2), np.arange(1, NODE_COUNT, 2)
PAIRS = np.column_stack(np.triu_indices(NODE_COUNT, 1))[::7]
TRAINABLE_METHODS = [name for name, method in METHODS.items() if not method.file_parameter]
GRAPH_METHODS = [name for name in TRAINABLE_METHODS if METHODS[name].method_type != "triple scorer"]


def check_classifier(method, graph):
    model = method.build(graph)
    model.fit(graph.names.tagged(TRAIN_NODES), CLASSES[TRAIN_NODES])
    probabilities = model.predict_proba(graph.names.tagged(QUERY_NODES))
    assert model.classes_.tolist() == [0, 1, 2]
    assert probabilities.shape == (len(QUERY_NODES), 3)
    assert probabilities.min() >= 0
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, atol=1e-6)
    return model, probabilities


def check_regressor(method, graph):
    model = method.build(graph)
    model.fit(graph.names.tagged(TRAIN_NODES), 10.0 * CLASSES[TRAIN_NODES])
    values = model.predict(graph.names.tagged(QUERY_NODES))
    assert np.mean((values - 10 * CLASSES[QUERY_NODES]) ** 2) < np.var(10 * CLASSES) / 2
    return model, values


def check_embedder(method, graph):
    model = method.build()
    model.fit(graph)
    assert len(model.embedding_) == NODE_COUNT
    cosines = np.corrcoef(model.embedding_)
    is_same_class = CLASSES[:, None] == CLASSES
    assert cosines[is_same_class].mean() > cosines[~is_same_class].mean()
    return model, model.embedding_ @ model.embedding_.T


def check_pair_scorer(method, graph):
    model = method.build()
    model.fit(graph)
    scores = model.score_pairs(graph.names.tagged(PAIRS))
    assert scores.shape == (len(PAIRS),)
    return model, scores


def check_triple_scorer(method, _):
    triples = load_bundled("umls")
    model = method.build()
    model.fit(triples.drop_test())
    test_triples = triples.test
    corrupted = np.array(test_triples)
    corrupted[:, 2] = np.random.default_rng(0).integers(
        len(triples.entities), size=len(test_triples)
    )
    scores = model.score_triples(test_triples)
    assert scores.shape == (len(test_triples),)
    assert np.mean(scores > model.score_triples(triples.tagged(corrupted))) > 0.85
    return model, scores


def check_partitioner(method, graph):
    model = method.build()
    model.fit(graph)
    assert model.blocks_.shape[1] == NODE_COUNT
    is_same_block = model.blocks_[0][:, None] == model.blocks_[0]
    assert np.mean(is_same_block == (CLASSES[:, None] == CLASSES)) > 0.9
    return model, is_same_block


CHECKS = {
    "classifier": check_classifier,
    "regressor": check_regressor,
    "embedder": check_embedder,
    "pair scorer": check_pair_scorer,
    "triple scorer": check_triple_scorer,
    "partitioner": check_partitioner,
}


@cache
def compute_output(name, threads=1, weight_scale=1.0):
    """Fit the method `name` with its defaults, as a job would, and return its checked output."""
    method, graph = METHODS[name], make_graph(EDGES, NODE_COUNT, weights=weight_scale * WEIGHTS)
    graph.features = Features.from_matrix(np.random.default_rng(1).normal(CLASSES[:, None], 0.2))
    before = copy.deepcopy(graph)
    configured = ConfiguredMethod(
        name, method.method_type, method.code, {}, {}, seed=1, threads=threads
    )
    model, actual = CHECKS[method.method_type](configured, graph)
    assert isinstance(model, CONTRACTS[method.method_type])
    assert np.isfinite(actual).all()
    assert (graph.adjacency() != before.adjacency()).nnz == 0, "a fit must not change the graph"
    return actual


@pytest.fixture
def name(request):
    if METHODS[request.param].method_type == "partitioner":
        request.getfixturevalue("graph_tool")
    return request.param


@pytest.mark.slow
@pytest.mark.parametrize("name", TRAINABLE_METHODS, indirect=True)
def test_method_meets_contract_and_is_independent_of_thread_count(name):
    np.testing.assert_array_equal(compute_output(name), compute_output(name, threads=2))


@pytest.mark.slow
@pytest.mark.parametrize("weight_scale", [1000, 0.001])
@pytest.mark.parametrize("name", GRAPH_METHODS, indirect=True)
def test_method_is_invariant_to_weight_scale(name, weight_scale):
    expected, actual = (
        np.asarray(a, float)
        for a in (compute_output(name), compute_output(name, weight_scale=weight_scale))
    )
    np.testing.assert_allclose(actual, expected, atol=1e-4 * np.abs(expected).max())


def test_registry_entries_are_consistent():
    for method in METHODS.values():
        assert issubclass(resolve_name(method.code), method.parameters)
        assert re.fullmatch("#[0-9a-fA-F]{6}", method.color)
        for default_tasks in [
            method.default_for,
            *(p.default_for for p in method.presets.values()),
        ]:
            assert all(method.method_type in TASKS[task].method_types for task in default_tasks)
    for task in TASKS.values():
        for code in filter(None, (task.report, task.split, task.answers)):
            assert callable(resolve_name(code))
        assert bool(task.metrics) == ("outcomes" in task.outputs)


def test_tasks_and_report_contain_no_method_name():
    # These three also name types of data.
    names = set(METHODS) - {"links", "triples", "vectors"}
    name_pattern = re.compile("[\"'](" + "|".join(names) + ")[\"']")
    for package in ("tasks", "report"):
        for file in (ROOT / "src" / "graphmill" / package).rglob("*.py"):
            assert not name_pattern.findall(file.read_text("utf-8")), file


PUBLIC_OBJECTS = {name: getattr(graphmill, name) for name in graphmill.__all__}
ESTIMATORS = [actual for actual in PUBLIC_OBJECTS.values() if hasattr(actual, "fit")]


@pytest.mark.slow
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda estimator: estimator.__name__)
def test_public_class_is_documented_estimator(estimator, request):
    assert issubclass(estimator, BaseEstimator)
    assert f"class {estimator.__name__}(" in inspect.getsource(estimator)
    assert pickle.loads(pickle.dumps(clone(estimator()))).get_params() == estimator().get_params()
    assert "FieldInfo" not in str(inspect.signature(estimator))
    for heading in ("Parameters", "Attributes", "References", "Examples"):
        assert f"\n{heading}\n---" in estimator.__doc__
    for parameter in estimator().get_params():
        assert f"\n{parameter} : " in estimator.__doc__
    if "blocks_" in estimator.__doc__:
        request.getfixturevalue("graph_tool")
    example = doctest.DocTestParser().get_doctest(estimator.__doc__, {}, "example", None, None)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted > failed == 0


@pytest.mark.slow
def test_mypy_resolves_public_names_and_reports_typos(tmp_path):
    lines = [f"from graphmill import {', '.join(PUBLIC_OBJECTS)}"]
    lines += [f"{estimator.__name__}().fitt()" for estimator in ESTIMATORS]
    (tmp_path / "program.py").write_text("\n".join(lines))
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", tmp_path / "program.py"]
    output = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout
    assert output.count("error:") == output.count('has no attribute "fitt"') == len(ESTIMATORS), (
        output
    )
