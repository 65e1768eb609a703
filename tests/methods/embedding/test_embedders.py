import numpy as np
import pytest
from helpers import load_bundled
from numpy.testing import assert_array_equal
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline

from graphmill import InputError
from graphmill.estimators import embedding

parametrize_embedders = pytest.mark.parametrize(
    "Embedder", [embedding.DeepWalk, embedding.SpectralEmbedding]
)


@parametrize_embedders
def test_grid_search_tunes_pipeline_on_node_names(Embedder):
    karate = load_bundled("karate")
    nodes = karate.labels.nodes
    steps = Pipeline([("embed", Embedder(graph=karate)), ("classify", LogisticRegression())])
    search = GridSearchCV(steps, {"embed__dim": [4, 8]}, cv=2, error_score="raise")
    assert search.fit(karate.names[nodes], karate.labels.of(nodes)).best_score_ > 0.85


@parametrize_embedders
def test_fit_takes_nodes_if_constructor_has_graph(Embedder):
    karate = load_bundled("karate")
    expected = Embedder(dim=4).fit_transform(karate)
    assert_array_equal(Embedder(graph=karate, dim=4).fit_transform(["34"]), expected[33:])
    with pytest.raises(InputError, match="already has a graph"):
        Embedder(graph=karate).fit(np.ones((3, 3)))
    with pytest.raises(NotFittedError):
        Embedder().transform([0])


@parametrize_embedders
def test_fit_gives_same_vectors_for_networkx_and_igraph(Embedder):
    karate = load_bundled("karate")
    expected = Embedder(dim=4).fit(karate).transform(["1", "34"])
    for graph in (karate.to_networkx(), karate.to_igraph()):
        assert_array_equal(Embedder(dim=4).fit(graph).transform(["1", "34"]), expected)
