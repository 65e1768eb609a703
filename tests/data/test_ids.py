import pickle

import numpy as np
import pandas as pd
import pytest
from helpers import load_bundled
from sklearn.model_selection import cross_val_score, train_test_split

from graphmill import LGC, Graph, InputError, LinkPredictor, describe, read_graph
from graphmill.data.graph import Labels
from graphmill.data.ids import Ids
from graphmill.data.names import Names


def make_renamed_graph(names):
    """Return the football graph with new `names`, and without the label of node 0."""
    graph = load_bundled("football")
    labels = Labels(graph.labels.classes, graph.labels.pairs[graph.labels.pairs[:, 0] > 0])
    return Graph(Names(map(str, names)), graph.sources, graph.targets, labels=labels)


@pytest.fixture
def one_based_graph():
    return make_renamed_graph(range(1, 116))


SELECTIONS = {
    "slice": lambda ids: ids[::2],
    "column": lambda ids: ids[::2, None],
    "mask": lambda ids: ids[ids % 2 == 0],
    "list": lambda ids: ids[::2].tolist(),
    "loop": lambda ids: [node for node in ids if node % 2],
    "difference": lambda ids: np.setdiff1d(ids, ids[::3]),
    "joined": lambda ids: np.concatenate([ids[:30], ids[70:]]),
    "split": lambda ids: train_test_split(ids, random_state=0)[0],
    "pickled": lambda ids: pickle.loads(pickle.dumps(ids[::2])),
}


@pytest.mark.parametrize("selection", SELECTIONS)
def test_selected_ids_stay_tagged_with_numeric_names(one_based_graph, selection):
    selected = SELECTIONS[selection](one_based_graph.labels.nodes)
    rows = np.ravel(np.asarray(selected))
    classes = one_based_graph.labels.of(selected)
    by_graph = LGC(graph=one_based_graph).fit(selected, classes)
    by_matrix = LGC(graph=one_based_graph.adjacency()).fit(rows, classes)
    np.testing.assert_array_equal(by_graph.probabilities_, by_matrix.probabilities_)


def test_cross_validation_is_equal_on_graph_and_matrix(one_based_graph):
    nodes = one_based_graph.labels.nodes
    classes = one_based_graph.labels.classes[one_based_graph.labels.of(nodes)]
    scores = [
        cross_val_score(LGC(graph=graph), nodes, classes, cv=3)
        for graph in (one_based_graph, one_based_graph.adjacency())
    ]
    np.testing.assert_array_equal(*scores)
    assert scores[0].mean() > 0.8


def test_ids_of_another_graph_are_translated_by_name(one_based_graph):
    reversed_graph = make_renamed_graph(range(115, 0, -1))
    assert one_based_graph.names.resolve(reversed_graph.labels.nodes[:2]).tolist() == [113, 112]


def test_resolve_raises_only_on_ambiguous_integers(one_based_graph):
    names, shuffled = one_based_graph.names, np.random.default_rng(0).permutation(np.arange(1, 100))
    for ambiguous in (shuffled, list(shuffled), range(1, 5)):
        with pytest.raises(InputError, match="could be the node of that name, or the id of"):
            names.resolve(ambiguous)
    assert names.resolve([1, 2]).tolist() == [0, 1]
    assert names.resolve(np.array([1, 115])).tolist() == [0, 114]
    assert Names.from_count(5).resolve(np.array([3, 1])).tolist() == [3, 1]


def test_computation_on_ids_drops_the_tag(one_based_graph):
    ids = one_based_graph.labels.nodes
    for computed in (ids + 1, np.argsort(ids), ids.argsort(), np.append(ids, [3]), ids.cumsum()):
        assert not isinstance(computed, Ids)
    assert one_based_graph.names.resolve(ids[:2].astype(str)).tolist() == [0, 1]


def test_labels_of_raises_on_unlabeled_node(one_based_graph):
    with pytest.raises(InputError, match="node '1' has no label"):
        one_based_graph.labels.of([6, 1])


def test_labels_of_resolves_integers_like_estimators():
    edges = pd.DataFrame({"source": [1, 2, 3, 4, 5], "target": [2, 3, 4, 5, 6]})
    graph = read_graph(edges, labels=pd.Series(list("aaabbb"), index=range(1, 7)))
    assert graph.labels.classes[graph.labels.of([1, 3])].tolist() == ["a", "a"]
    with pytest.raises(InputError, match="could be the node of that name"):
        graph.labels.of(np.array([1, 3]))


def test_data_frame_of_three_numeric_rows_is_an_edge_list_everywhere():
    edges = pd.DataFrame({"source": [1, 2, 3], "target": [2, 3, 4], "weight": [5, 1, 2]})
    assert describe(edges).nodes.strength.tolist() == [5, 6, 3, 2]
    assert LGC(edges).fit([1, 4], ["a", "b"]).predict([2, 3]).tolist() == ["a", "b"]
    assert len(LinkPredictor(trees=1).fit(edges).network_.keys) == 3
