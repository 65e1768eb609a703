"""Negative weights, correlation matrices and `min_weight`."""

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import io as scipy_io
from scipy import sparse

from graphmill import InputError, read_graph
from graphmill.io.ambiguity import AmbiguousFileError

SIGNED_MATRIX = np.array([[0, 2, -1.5, 0], [2, 0, 0, -3], [-1.5, 0, 0, 4], [0, -3, 4, 0]])


def make_correlations(dtype=float):
    samples = np.random.default_rng(0).normal(size=(40, 6))
    return np.corrcoef(samples, rowvar=False, dtype=dtype)


@pytest.mark.parametrize(
    "convert",
    [
        np.array,
        sparse.csr_array,
        nx.from_numpy_array,
        lambda matrix: igraph.Graph.Weighted_Adjacency(matrix, mode="undirected"),
        lambda matrix: pd.DataFrame(matrix, list("abcd"), list("abcd")),
    ],
)
def test_objects_keep_negative_weights(convert):
    graph = read_graph(convert(SIGNED_MATRIX))
    assert np.array_equal(graph.adjacency().toarray(), SIGNED_MATRIX)
    assert graph.counts["negative_edges"] == 2


@pytest.mark.parametrize(
    ("suffix", "write_graph"),
    [
        ("graphml", nx.write_graphml),
        ("gexf", nx.write_gexf),
        ("gml", nx.write_gml),
        ("net", nx.write_pajek),
        ("txt", nx.write_edgelist),
        ("txt", nx.write_weighted_edgelist),
        ("mtx", lambda graph, path: scipy_io.mmwrite(path, nx.adjacency_matrix(graph))),
        ("mat", lambda graph, path: scipy_io.savemat(path, {"A": nx.adjacency_matrix(graph)})),
        ("npz", lambda graph, path: sparse.save_npz(path, nx.adjacency_matrix(graph))),
    ],
)
def test_formats_keep_negative_weights(suffix, write_graph, tmp_path):
    path = tmp_path / f"graph.{suffix}"
    write_graph(nx.from_numpy_array(SIGNED_MATRIX), path)
    assert sorted(read_graph(path).weights) == [-3, -1.5, 2, 4]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("7,1,10,1407470400\n4,1,-10,1376539200\n7,4,2,1369713600", [10, -10, 2]),
        ("source,target,rating\na,b,5\nb,c,-10", [5, -10]),
        ("source,target,LINK_SENTIMENT\na,b,1\nb,c,-1", [1, -1]),
        ("source;target;pearson_r\na;b;0,5\nb;c;−0,25", [0.5, -0.25]),
        ("source,target,sign\na,b,+\nb,c,-", [1, -1]),
        ("source,target,sentiment\na,b,Positive\nb,c,Negative\nc,a,neutral", [1, -1, 0]),
        ("rater,vote,ratee\n1,-1,2\n2,1,3\n3,1,1", [-1, 1, 1]),
    ],
)
def test_signed_column_is_the_weight(content, expected, write):
    assert read_graph(write(content)).weights.tolist() == expected


def test_negative_rating_after_the_sampled_rows_is_found():
    frame = pd.DataFrame({"source": np.arange(3000) % 70, "target": np.arange(3000) % 71})
    frame["rating"] = [3] * 2999 + [-3]
    assert read_graph(frame).signed


@pytest.mark.parametrize("signs", [(1, -1), ("+", "-")])
def test_sign_attribute_is_the_weight(signs):
    graph = nx.Graph([("a", "b", {"sign": signs[0]}), ("b", "c", {"sign": signs[1]})])
    assert read_graph(graph).weights.tolist() == [1, -1]


@pytest.mark.parametrize(
    "content",
    [
        "source,target,Bewertung\na,b,5\nb,c,-2",
        "source,target,count,sign\na,b,5,1\nb,c,2,-1",
        "a b 1407470400 5\nb c 1376539200 -2",
        "a b +\nb c -\nc a +",
    ],
)
def test_possible_ratings_are_ambiguous(content, write):
    path = write(content)
    with pytest.raises(AmbiguousFileError, match="could be signed") as error:
        read_graph(path)
    choices = error.value.interpretations.values()
    assert [read_graph(path, **options).signed for options in choices] == [True, False]


@pytest.mark.parametrize(
    "content",
    [
        "source,target,lon\na,b,-0.5\nb,c,0.2",
        "source,target,delay\na,b,-12\nb,c,140",
        "source,target,remark\na,b,-\nb,c,old",
        "source,target,remark\na,b,-\nb,c,",
    ],
)
def test_other_negative_columns_are_no_weights(content, write):
    assert read_graph(write(content)).weight is None


@pytest.mark.parametrize("cell", ["(5)", "5-", "\N{EN DASH}5"])
def test_negative_rating_of_another_notation_raises(cell, write):
    with pytest.raises(InputError, match="line 3: the weight"):
        read_graph(write(f"source,target,rating\na,b,1\nb,c,{cell}\nc,a,2"))


def test_missing_signed_rating_raises(write):
    with pytest.raises(InputError, match="line 3: the weight is missing"):
        read_graph(write("source,target,rating\na,b,-1\nb,c,\nc,a,2"))


@pytest.mark.parametrize(
    "convert",
    [
        np.array,
        lambda matrix: matrix.astype(np.float32),
        lambda matrix: pd.DataFrame(matrix, list("abcdef"), list("abcdef")),
        lambda matrix: pd.DataFrame(np.tril(matrix), list("abcdef"), list("abcdef")),
        lambda matrix: (
            pd.DataFrame(matrix).stack().rename_axis(["var1", "var2"]).reset_index(name="value")
        ),
        nx.from_numpy_array,
    ],
)
def test_correlation_matrix_loses_its_diagonal(convert):
    matrix = make_correlations()
    assert not np.array_equal(matrix, matrix.T)  # by rounding
    graph = read_graph(convert(matrix))
    assert not graph.directed
    assert graph.counts["edges"] == 15
    assert np.allclose(graph.adjacency().toarray(), matrix - np.eye(6))


def test_single_precision_correlations_are_undirected():
    matrix = make_correlations(np.float32)
    matrix[0, 1] = np.nextafter(matrix[1, 0], np.float32(1))
    graph = read_graph(matrix)
    assert (graph.directed, len(graph.sources)) == (False, 15)


@pytest.mark.parametrize(
    ("content", "options", "directed"),
    [
        ("1,2,5\n2,1,-5\n2,3,1\n3,4,2\n", {}, True),
        ("1,2,5\n2,1,-5\n2,3,1\n3,4,2\n", {"directed": False}, False),
        ("source,target,rating\na,b,5\nb,a,-5\nb,c,1\nc,b,1\n", {}, True),
        ("sender,recipient,rating\na,b,5\nb,a,-5\nb,c,1\nc,b,1\n", {}, True),
        ("source,target,rating\na,b,-5\nb,a,-5\nb,c,1\nc,b,1\n", {}, False),
        ("source,target,rating\na,b,-5\nb,c,1\n", {}, False),
        ("source,target,pearson,wave\na,b,-0.5,1\nb,a,0.2,2\n", {"period": "wave"}, False),
    ],
)
def test_signed_rows_that_differ_from_their_reverse_are_directed(content, options, directed, write):
    assert read_graph(write(content), **options).directed == directed


def test_other_diagonals_are_kept():
    for matrix in (np.ones((4, 4)), SIGNED_MATRIX + np.eye(4), make_correlations() / 2):
        assert read_graph(matrix).counts["self_loops"] == len(matrix)


def test_min_weight_cuts_on_the_absolute_value():
    graph = read_graph(SIGNED_MATRIX, min_weight=3)
    assert sorted(graph.weights) == [-3, 4]
    assert (graph.counts["weak_rows"], graph.counts["nodes"]) == (2, 4)


def test_min_weight_raises_without_weights_or_remaining_edges():
    with pytest.raises(InputError, match="largest absolute weight is 4"):
        read_graph(SIGNED_MATRIX, min_weight=5)
    with pytest.raises(InputError, match="without weights"):
        read_graph(nx.path_graph(3), min_weight=0.5)
    with pytest.raises(InputError, match="min_weight=-1"):
        read_graph(SIGNED_MATRIX, min_weight=-1)
