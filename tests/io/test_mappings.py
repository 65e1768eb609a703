import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from graphmill import InputError, read_graph

PATH_GRAPH = nx.path_graph(4)
pytestmark = pytest.mark.parametrize("container", [dict, pd.Series])


def get_label_pairs(graph):
    return sorted((graph.names[n], graph.labels.classes[c]) for n, c in graph.labels.pairs)


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ({3: "b", 0: "a", 1: None}, [("0", "a"), ("3", "b")]),
        ({0: 1, 1: 0, 2: 3}, [("0", "1"), ("1", "0"), ("2", "3")]),
        ({7: 1, 8: 2, 0: 3}, [("0", "3"), ("7", "1"), ("8", "2")]),
        ({0: ["a", "b"], 1: {"a"}, 2: []}, [("0", "a"), ("0", "b"), ("1", "a")]),
    ],
)
def test_keys_are_nodes_and_values_are_labels(container, labels, expected):
    assert get_label_pairs(read_graph(PATH_GRAPH, labels=container(labels))) == expected


def test_values_may_be_a_mapping(container):
    graph = read_graph(PATH_GRAPH, values=container({3: 0.1, 0: 2, 1: np.nan}))
    assert_array_equal(graph.values, [2, np.nan, np.nan, 0.1])


def test_tuple_keys_name_networkx_nodes(container):
    graph = read_graph(nx.grid_2d_graph(2, 2), labels=container({(0, 1): "a", (1, 1): "b"}))
    assert get_label_pairs(graph) == [("(0, 1)", "a"), ("(1, 1)", "b")] and len(graph.names) == 4


@pytest.mark.parametrize(
    ("keyword", "mapping", "message"),
    [
        ("labels", {}, "`labels` is empty"),
        ("labels", {"a": 0, "b": 1}, "No key of `labels` is a node"),
        ("values", {0: "high"}, "'high' is not a number"),
        ("values", {0: [1, 2]}, "already has the value"),
    ],
)
def test_invalid_mapping_raises(container, keyword, mapping, message):
    with pytest.raises(InputError, match=message):
        read_graph(PATH_GRAPH, **{keyword: container(mapping)})
