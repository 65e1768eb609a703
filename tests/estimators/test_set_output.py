import pandas as pd
import pytest
from helpers import load_bundled
from numpy.testing import assert_array_equal
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from graphmill import RESCAL, ComplEx, DeepWalk, SpectralEmbedding, TransE


@pytest.mark.parametrize("embedder", [DeepWalk, SpectralEmbedding])
def test_pipeline_passes_data_frames(embedder):
    graph = load_bundled("karate")
    nodes = pd.Series(graph.names[[0, 33, 5]], index=list("xyz"))
    pipeline = make_pipeline(embedder(graph=graph, dim=2), LogisticRegression())
    pipeline.set_output(transform="pandas").fit(nodes, [0, 1, 0])
    columns = [f"{embedder.__name__.lower()}{index}" for index in range(2)]
    assert pipeline[-1].feature_names_in_.tolist() == columns
    frame = pipeline[0].fit_transform(nodes)
    assert frame.index.tolist() == list("xyz")
    assert_array_equal(frame, pipeline[0].embedding_[[0, 33, 5]])


def test_fit_transform_of_edge_frame_has_a_row_per_node():
    edges = pd.DataFrame({"source": list("abc"), "target": list("bcd")}, index=[7, 8, 9])
    model = SpectralEmbedding(dim=2).set_output(transform="pandas")
    frame = model.fit_transform(edges)
    assert frame.index.tolist() == [0, 1, 2, 3]
    assert_array_equal(frame, model.embedding_)


@pytest.mark.parametrize(
    "model", [ComplEx(dim=2, epochs=1), TransE(dim=2, epochs=1), RESCAL(rank=2)], ids=repr
)
def test_triple_models_return_data_frames(model):
    triples = pd.DataFrame([["a", "r", "b"], ["b", "r", "c"]])
    frame = make_pipeline(model).set_output(transform="pandas").fit_transform(triples)
    assert frame.columns.tolist() == model.get_feature_names_out().tolist()
    assert_array_equal(frame, model.entity_embedding_)
    assert_array_equal(model.transform(["c"]), frame.iloc[[2]])
