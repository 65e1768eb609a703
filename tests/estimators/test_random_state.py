import inspect

import numpy as np
import pytest
from helpers import load_bundled
from numpy.testing import assert_array_equal
from sklearn.base import clone

import graphmill
from graphmill import BlockModel, DeepWalk, InputError, LinkPredictor, TransE, describe, load_model
from graphmill.methods.knowledge_graph.checkpoint import Checkpoint

GRAPH = load_bundled("karate")
TRIPLES = [[f"e{index}", "next", f"e{index + 1}"] for index in range(9)]
FAST_PARAMETERS = {
    "dim": 4,
    "rank": 4,
    "epochs": 2,
    "trees": 5,
    "restarts": 1,
    "effort": 0.1,
    "n_jobs": 1,
}
ESTIMATORS = [
    estimator
    for estimator in (getattr(graphmill, name) for name in graphmill.__all__)
    if hasattr(estimator, "fit") and "random_state" in inspect.signature(estimator).parameters
]


def compute_output(model):
    if hasattr(model, "predict"):
        nodes = GRAPH.names[np.arange(0, 34, 2)]
        model.set_params(graph=GRAPH).fit(nodes, np.arange(17) // 9)
        return getattr(model, "predict_proba", model.predict)(GRAPH.names.texts)
    if hasattr(model, "score_triples"):
        return model.fit(TRIPLES).score_triples(TRIPLES)
    if isinstance(model, LinkPredictor):
        return model.fit(GRAPH).rank_candidates().scores
    return model.fit_predict(GRAPH) if isinstance(model, BlockModel) else model.fit_transform(GRAPH)


@pytest.mark.slow
@pytest.mark.parametrize("create_rng", [np.random.RandomState, np.random.default_rng])
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda estimator: estimator.__name__)
def test_equal_generators_give_equal_results(estimator, create_rng, request):
    if estimator is BlockModel:
        request.getfixturevalue("graph_tool")
    parameters = {
        key: FAST_PARAMETERS[key]
        for key in FAST_PARAMETERS.keys() & estimator().get_params().keys()
    }
    model = estimator(random_state=(rng := create_rng(3)), **parameters)
    expected = compute_output(clone(model))
    assert_array_equal(compute_output(model), expected)
    assert model.random_state is rng and rng.random() != create_rng(3).random()


def test_refitting_with_a_generator_draws_a_new_seed():
    model = DeepWalk(dim=4, random_state=np.random.RandomState(0))
    assert not np.array_equal(compute_output(model), compute_output(model))


def test_describe_accepts_a_generator():
    first, second = (describe(GRAPH, np.random.RandomState(0)) for _ in range(2))
    assert first.nodes.equals(second.nodes)


def test_models_with_a_generator_can_be_saved(tmp_path):
    rng, path = np.random.RandomState(0), tmp_path / "model.npz"
    expected = compute_output(model := TransE(dim=4, epochs=2, random_state=rng))
    model.save(path)
    assert_array_equal(load_model(path).score_triples(TRIPLES), expected)
    expected = compute_output(model := LinkPredictor(trees=5, random_state=rng))
    model.save(path)
    assert_array_equal(LinkPredictor.load(path).rank_candidates().scores, expected)
    assert LinkPredictor.load(path).random_state is None


def test_checkpoint_resumes_with_another_generator_object(tmp_path, monkeypatch):
    monkeypatch.setattr("graphmill.methods.knowledge_graph.checkpoint.SECONDS_BETWEEN_SAVES", 0)
    models = [TransE(random_state=np.random.RandomState(0)) for _ in range(2)]
    triples = graphmill.Triples.from_data(TRIPLES)
    first, second = (
        Checkpoint(tmp_path / "c.npz", m.get_validated_params(), triples) for m in models
    )
    first.save_if_due({"seed": 5})
    assert second.load()["seed"] == 5


@pytest.mark.parametrize("random_state", [-1, True, "seed", 1.5])
def test_fit_raises_on_invalid_random_state(random_state):
    with pytest.raises(InputError, match="random_state="):
        DeepWalk(random_state=random_state).fit(GRAPH)
