import igraph
import networkx as nx
import numpy as np
import pytest
from helpers import ROOT
from scipy import sparse

from graphmill import LGC, DeepWalk, Graph, InputError
from graphmill.data.features import CategoricalColumn, Features
from graphmill.data.graph import Labels, LabelSplit
from graphmill.data.names import Names
from graphmill.io.adjacency import Adjacency, as_graph

WORD_COUNTS = [[0, 2], [0, 0], [1, 0], [0, 0]]


def make_ratings_graph():
    splits = [LabelSplit(*np.array(parts)) for parts in ([[0], [1], [3]], [[3], [0], [1]])]
    return Graph(
        Names(["007", "Zoë", "NA", "film"]),
        np.array([0, 0, 1], np.int32),
        np.array([2, 2, 3], np.int32),
        attributes={"stars": np.array([1.5, 2, 4]), "year": np.array([2001.0, 2002, 2003])},
        weight="stars",
        time="year",
        labels=Labels(Names(["x", "y"]), np.array([[0, 0], [1, 1], [3, 1]]), splits=splits),
        label_column="kind",
        sides=np.array([0, 0, 1, 1], np.int8),
        side_names=("user", "item"),
        features=Features(
            {"age": np.array([30, np.nan, 1, 2])},
            {"name": CategoricalColumn(np.array([1, 0, -1, 0], np.int32), Names(["NA", "b"]))},
            sparse.csr_array(np.array(WORD_COUNTS, float)),
            ["cat", "dog"],
        ),
    )


@pytest.mark.parametrize("use_fixture", [True, False])
def test_load_restores_all_fields_of_version_2(use_fixture, tmp_path):
    make_ratings_graph().save(tmp_path / "new.npz")
    graph = Graph.load(ROOT / "tests/stored/v2-graph.npz" if use_fixture else tmp_path / "new.npz")
    assert (graph.sides.tolist(), graph.side_names) == ([0, 0, 1, 1], ("user", "item"))
    assert (graph.times.tolist(), graph.weights.tolist()) == ([2001, 2002, 2003], [1.5, 2, 4])
    assert np.array(graph.labels.splits).reshape(2, 3).tolist() == [[0, 1, 3], [3, 0, 1]]
    assert graph.label_column == "kind"
    assert graph.features.columns == ["age", "name", "cat", "dog"]
    assert np.array_equal(graph.features.numbers["age"], [30, np.nan, 1, 2], equal_nan=True)
    assert graph.features.categories["name"].to_strings().tolist() == ["b", "NA", None, "NA"]
    assert graph.features.matrix.toarray().tolist() == WORD_COUNTS


def test_single_split_sets_train_and_test():
    pairs, train, test = np.array([[0, 0], [1, 0]]), np.array([0]), np.array([1])
    (split,) = Labels(Names("x"), pairs, train, test).splits
    assert [part.tolist() for part in split] == [[0], [], [1]]
    assert Labels(Names("x"), pairs, splits=[split]).test.tolist() == [1]


def test_drop_columns_handles_every_column_type():
    frame = make_ratings_graph().features.drop_columns({"age", "cat"}).to_pandas()
    assert list(frame) == ["name", "dog"]
    assert frame["dog"].tolist() == [2, 0, 0, 0]
    assert frame["name"].isna().tolist() == [False, False, True, False]


def test_export_preserves_edges_and_attributes():
    graph = make_ratings_graph()
    expected = graph.adjacency().toarray().tolist()
    nx_graph, igraph_graph = graph.to_networkx(), graph.to_igraph()
    assert nx.to_numpy_array(nx_graph).tolist() == expected
    assert nx_graph.nodes["Zoë"] == {"kind": "y", "name": "NA", "bipartite": 0}
    assert igraph_graph.strength(weights="weight") == [3.5, 4, 3.5, 4]
    assert igraph_graph.vs["name"] == ["007", "Zoë", "NA", "film"]
    assert igraph_graph.vs["type"] == [False, False, True, True]
    assert graph.to_pandas().values.tolist()[2] == ["Zoë", "film", 4, 2003]
    assert graph.to_pandas("nodes").values.tolist()[0] == ["007", "user", "x", 30, "b"]
    for converted in (nx_graph, igraph_graph):
        assert as_graph(converted).adjacency().toarray().tolist() == expected


def test_estimators_accept_networkx_and_igraph():
    nx_graph = nx.les_miserables_graph()
    matrix, names = nx.to_scipy_sparse_array(nx_graph), list(nx_graph)
    expected = LGC(matrix).fit([0, 50], ["a", "b"]).predict_proba([5, 60])
    actual = (
        LGC(nx_graph).fit([names[0], names[50]], ["a", "b"]).predict_proba([names[5], names[60]])
    )
    assert actual == pytest.approx(expected)
    assert (Adjacency.from_graph(igraph.Graph.Ring(5)).matrix.sum(axis=0) == 2).all()
    assert DeepWalk(dim=4, walks_per_node=1).fit(nx_graph).embedding_.shape == (77, 4)
    with pytest.raises(InputError, match="square"):
        as_graph(np.ones((2, 3)))


def make_signed_graph():
    graph = make_ratings_graph()
    graph.attributes["stars"] = np.array([1.5, -2, 0])
    graph.periods, graph.period_names = np.array([1, 0, 1], np.int32), ["spring", "autumn"]
    return graph


def test_keep_positive_edges_keeps_nodes_and_edge_data():
    graph = make_signed_graph()
    positive = graph.keep_positive_edges()
    assert graph.signed
    assert not positive.signed
    assert positive.names is graph.names
    assert positive.labels is graph.labels
    assert positive.weights.tolist() == [1.5]
    assert positive.times.tolist() == [2001]
    assert positive.periods.tolist() == [1]
    assert positive.keep_positive_edges() is positive


def test_select_edges_accepts_repeated_indices():
    selected = make_signed_graph().select_edges(np.array([2, 1, 1]))
    assert selected.targets.tolist() == [3, 2, 2]
    assert selected.periods.tolist() == [1, 0, 0]


def test_periods_and_signs_are_stored(tmp_path):
    make_signed_graph().save(tmp_path / "graph.npz")
    graph = Graph.load(tmp_path / "graph.npz")
    assert graph.weights.tolist() == [1.5, -2, 0]
    assert graph.periods.tolist() == [1, 0, 1]
    assert graph.period_names == ["spring", "autumn"]
