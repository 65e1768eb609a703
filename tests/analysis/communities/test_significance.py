from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from helpers import load_bundled, make_graph
from simulation.graphs import add_product_weights, sample_planted, sample_tree

from graphmill import describe


def get_p_value(graph):
    return describe(graph).summary["communities_p_value"]


def build_two_teams():
    """Two cliques of five and a bridge. In each clique one edge weighs as much as 20 others."""
    edges = [pair for team in (range(5), range(5, 10)) for pair in combinations(team, 2)]
    weights = [20 if pair in ((0, 1), (5, 6)) else 1 for pair in edges]
    return make_graph([*edges, (4, 9)], weights=[*weights, 1])


def build_planted_gravity():
    rng = np.random.default_rng(0)
    return add_product_weights(rng, sample_planted(rng, 200), noise_std=0)


@pytest.mark.parametrize(
    "build_graph",
    [
        nx.karate_club_graph,
        nx.les_miserables_graph,
        lambda: load_bundled("football"),
        build_two_teams,
        build_planted_gravity,
    ],
)
def test_known_communities_are_significant(build_graph):
    assert get_p_value(build_graph()) < 0.001


@pytest.mark.parametrize("seed", range(3))
def test_random_tree_has_high_modularity_and_no_significant_communities(seed):
    summary = describe(sample_tree(np.random.default_rng(seed), 300)).summary
    assert summary["modularity"] > 0.85
    assert summary["communities_p_value"] == 1


@pytest.mark.parametrize("edges", [[[0, 1]], [[0, 0], [1, 1]], [[0, 1], [2, 3]]])
def test_trivial_graph_has_p_value_one(edges):
    assert get_p_value(make_graph(edges)) == 1


def test_p_value_is_invariant_to_weight_unit():
    graph = build_two_teams()
    scaled = make_graph(np.column_stack([graph.sources, graph.targets]), weights=graph.weights / 7)
    assert get_p_value(scaled) == pytest.approx(get_p_value(graph))


def test_whole_components_are_counted_separately():
    graph = nx.disjoint_union_all([nx.barbell_graph(6, 0), *[nx.path_graph(3)] * 4])
    summary = describe(graph).summary
    assert (summary["communities"], summary["component_communities"]) == (6, 4)
