import igraph
import numpy as np
import pandas as pd
import pytest
from helpers import make_graph
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from simulation.groups import sample_correlations

from graphmill import describe, read_graph
from graphmill.analysis.degrees.ratings import compute_rating_columns, shrink_group_means


@pytest.mark.parametrize("directed", [False, True])
def test_structure_of_signed_graph_is_that_of_its_positive_edges(directed):
    rng = np.random.default_rng(0)
    edges, weights = rng.integers(40, size=(200, 2)), rng.choice([-3, -1, 1, 2, 5], 200)
    weights[edges[:, 0] == edges[:, 1]] = -1
    signed = describe(make_graph(edges, 41, directed, weights))
    positive = describe(make_graph(edges[weights > 0], 41, directed, weights[weights > 0]))
    keys = positive.nodes.columns.drop(["community", "community_stability"])
    assert_frame_equal(signed.nodes[keys], positive.nodes[keys])
    assert_frame_equal(signed.degrees, positive.degrees)
    assert (signed.summary["edges"], signed.summary["negative_edges"]) == (200, sum(weights < 0))
    reference = igraph.Graph(41, edges[weights > 0], directed)
    assert_allclose(
        signed.nodes.pagerank, reference.pagerank(weights=weights[weights > 0].tolist())
    )
    reference = igraph.Graph(41, edges[weights < 0], directed)
    assert signed.nodes.negative_degree.tolist() == reference.degree()
    assert signed.nodes.negative_strength.tolist() == reference.strength(
        weights=(-weights[weights < 0]).tolist()
    )
    assert "negative_strength" not in positive.nodes


def test_graph_of_only_negative_edges_splits_into_its_two_sides():
    edges = [[left, right] for left in range(3) for right in range(3, 6)]
    description = describe(make_graph(edges, weights=[-1] * 9))
    assert description.nodes.community.tolist() == [0, 0, 0, 1, 1, 1]
    assert description.summary["modularity"] == pytest.approx(0.5)
    assert description.summary["component_communities"] == 0
    assert description.communities.negative_links_to.tolist() == ["1 (100%)", "0 (100%)"]


def test_correlations_are_not_ratings():
    graph = sample_correlations(np.random.default_rng(0), (5, 5), 1, 50).graph
    nodes = describe(graph).nodes
    assert "negative_strength" in nodes
    assert "mean_rating" not in nodes
    edges = pd.DataFrame({"source": [*"abc"], "target": [*"bca"], "pearson": [0.5, -0.2, 1]})
    assert "mean_rating" not in describe(edges).nodes


def test_shrunk_means_approach_posterior_means_under_true_prior():
    rng = np.random.default_rng(0)
    counts = rng.integers(1, 20, 3000)
    groups = np.repeat(np.arange(3000), counts)
    values = rng.normal(2, 1, 3000)[groups] + rng.normal(0, 2, len(groups))
    expected = (np.bincount(groups, values) + 4 * 2) / (counts + 4)
    assert_allclose(shrink_group_means(groups, values), expected, atol=0.15)


def test_many_low_ratings_outrank_one_rater_who_repeats_the_lowest():
    edges = [[rater, node] for rater in range(10) for node in range(10, 16)] + [[0, 16]] * 20
    ratings = [-8 if node == 10 else 5 for _, node in edges[:60]] + [-10] * 20
    columns = compute_rating_columns(make_graph([*edges, [16, 16]], 17, True, [*ratings, 10]))
    assert columns["rater_count"].tolist() == [0] * 10 + [10] * 6 + [1]
    assert np.isnan(columns["mean_rating"][:10]).all()
    assert -8 < columns["mean_rating"][10] < columns["mean_rating"][16] < 0


@pytest.mark.parametrize(
    ("column_name", "has_reverse_row", "rater_counts"),
    [("w", False, [3, 1, 1, 1]), ("w", True, [1, 1, 1, 1]), ("rating", False, [0, 1, 1, 1])],
)
def test_undirected_table_keeps_direction_of_ratings(column_name, has_reverse_row, rater_counts):
    rows = [("a", other, -5) for other in "bcd"] + [("b", "a", 3)] * has_reverse_row
    edges = pd.DataFrame(rows, columns=["source", "target", column_name])
    graph = read_graph(edges, weight=column_name, directed=False, bipartite=False)
    assert compute_rating_columns(graph)["rater_count"].tolist() == rater_counts


def test_only_second_side_of_bipartite_graph_is_rated():
    graph = make_graph([[0, 2], [1, 2], [3, 0]], weights=[-1, -2, 4])
    graph.sides = np.array([0, 0, 1, 1], np.int8)
    assert compute_rating_columns(graph)["rater_count"].tolist() == [0, 0, 2, 1]
