"""`compare_periods` on graphs whose changes are known."""

from dataclasses import replace

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from helpers import make_graph
from simulation import graphs
from simulation.periods import (
    ABSENT,
    FEWER_GROUPS,
    GROUPS,
    MERGED_GROUPS,
    MOVED_GROUPS,
    cut_at_random,
    join_periods,
    repeat_edges,
    sample_groups,
    sample_sequence,
)

from graphmill import InputError, compare_periods, describe, read_graph
from graphmill.analysis.communities.search import find_communities


def get_membership(comparison, period):
    rows = comparison.nodes[comparison.nodes.period == period]
    return rows.set_index(rows["name"].astype(int)).community.sort_index()


def add_reverse_edges(rng, graph):
    return graphs.add_directions(rng, graph, 0.5)


def keep_bipartite_edges(rng, graph):
    sides = (np.arange(len(graph.names)) % 2).astype(np.int8)
    return replace(graph.select_edges(sides[graph.sources] != sides[graph.targets]), sides=sides)


def test_numbers_persist_and_planted_changes_are_listed():
    split_groups = np.where(np.arange(160) >= 140, 4, GROUPS)
    partitions = [FEWER_GROUPS, GROUPS, MOVED_GROUPS, GROUPS, MERGED_GROUPS, GROUPS, split_groups]
    rng = np.random.default_rng(0)
    comparison = compare_periods([sample_groups(rng, groups, 18) for groups in partitions])
    numbers = get_membership(comparison, "2")[[10, 50, 90, 130]].tolist()
    for period in "2346":  # the merged communities get their numbers back
        expected = np.take(numbers, partitions[int(period) - 1])
        assert get_membership(comparison, period).tolist() == expected.tolist()
    changes = comparison.changes
    assert list(zip(changes.period, changes.change, changes.node_count, strict=True)) == [
        ("2", "birth", 40),
        *[("3", "moved", 1)] * 3,
        *[("4", "moved", 1)] * 3,
        ("5", "merge", 40),
        ("6", "split", 40),
        ("7", "split", 20),
    ]
    moves = changes[changes.period == "3"]
    assert sorted(moves["name"]) == ["0", "1", "2"]
    assert (moves[["from_community", "to_community"]] == numbers[:2]).all(axis=None)
    (merge,) = changes[changes.change == "merge"].itertuples()
    assert {merge.from_community, merge.to_community} == set(numbers[:2])
    assert merge.to_community == get_membership(comparison, "5")[0]
    assert comparison.p_value == changes.p_value.min()


@pytest.mark.parametrize(
    "transform",
    [add_reverse_edges, keep_bipartite_edges, repeat_edges, graphs.add_product_counts],
)
def test_merge_is_found_in_each_type_of_graph(transform):
    rng = np.random.default_rng(1)
    members = [transform(rng, sample_groups(rng, groups, 30)) for groups in (GROUPS, MERGED_GROUPS)]
    changes = compare_periods(members).changes
    assert changes.change[changes["name"].isna()].tolist() == ["merge"]


def test_merge_and_move_are_found_in_correlation_matrices():
    rng, groups = np.random.default_rng(0), np.arange(80) // 20
    matrices = []
    for factors in (groups, np.append(np.maximum(groups[:-1], 1), 2)):
        values = rng.normal(size=(4, 200))[factors] + rng.normal(size=(80, 200))
        matrices.append(np.triu(np.corrcoef(values), 1) + np.triu(np.corrcoef(values), 1).T)
    changes = compare_periods(matrices).changes
    assert changes.change.tolist() == ["merge", "moved"]
    assert changes["name"][1] == "79"


def test_merge_is_found_although_modularity_would_cut_the_merged_group():
    rng, groups, detected_count = np.random.default_rng(0), np.arange(150) // 50, 0
    for _ in range(4):
        members = [sample_groups(rng, partition, 10) for partition in (groups, groups * 0)]
        assert find_communities(members[1], seed=0).membership.max() > 3
        detected_count += compare_periods(members).changes.change.tolist() == ["merge", "merge"]
    assert detected_count >= 3


@pytest.mark.parametrize(("step", "expected"), [(1, "merge"), (-1, "split")])
def test_union_of_small_communities_is_no_birth(step, expected):
    rng, nodes = np.random.default_rng(0), np.arange(500)
    before = np.select([nodes < 100, nodes < 400], [0, nodes // 20], ABSENT)
    after = np.select([nodes < 100, (nodes % 20 < 15) | (nodes >= 400)], [0, 1], ABSENT)
    members = [sample_groups(rng, before, 10), sample_groups(rng, after, 20)]
    changes = compare_periods(members[::step]).changes
    assert set(changes.change[changes["name"].isna()]) == {expected}


def test_rise_in_a_directed_graph_is_that_of_the_target():
    ring = [(node, (node + step) % 60) for node in range(60) for step in (1, 2, 3)]
    stars = [(node, 0) for node in range(10, 50)] + [(5, node) for node in range(10, 50)]
    before, after = (make_graph(edges, directed=True) for edges in (ring, ring + stars))
    for members, expected in (([before, after], "rose"), ([after, before], "fell")):
        changes = compare_periods(members).changes
        assert changes[["change", "name"]].to_numpy().tolist() == [[expected, "0"]]


def test_pagerank_matches_igraph_on_the_positive_edges_of_each_period():
    rng = np.random.default_rng(0)
    graph = add_reverse_edges(rng, graphs.sample_uniform(rng, 60, 4))
    graph = cut_at_random(
        rng, graphs.add_weights(graph, rng.normal(1, 1, len(graph.sources))), (1, 2)
    )
    comparison = compare_periods(graph)
    for index, name in enumerate(graph.period_names):
        period = graph.select_edges(graph.periods == index)
        nodes, edges = np.unique([period.sources, period.targets], return_inverse=True)
        is_positive = period.weights > 0
        reference = igraph.Graph(len(nodes), edges.T[is_positive], directed=True)
        rows = comparison.nodes[comparison.nodes.period == name]
        assert rows["name"].tolist() == graph.names[nodes].tolist()
        np.testing.assert_allclose(
            rows.pagerank, reference.pagerank(weights=period.weights[is_positive].tolist())
        )
    totals = comparison.communities.groupby("period")[["size", "pagerank"]].sum()
    assert totals["size"].tolist() == comparison.periods.node_count.tolist()
    np.testing.assert_allclose(totals.pagerank, 1)


def test_numbers_are_those_of_describe_for_any_thread_count():
    graph = sample_sequence(np.random.default_rng(2), GROUPS, GROUPS, MOVED_GROUPS)
    first, second = (compare_periods(graph, n_jobs=n_jobs) for n_jobs in (1, 3))
    for table in ("periods", "nodes", "communities", "changes"):
        pd.testing.assert_frame_equal(
            getattr(first, table), getattr(second, table), check_exact=True
        )
    assert get_membership(first, "1").tolist() == describe(graph).nodes.community.tolist()


def test_nodes_of_several_graphs_are_matched_by_name():
    before = nx.relabel_nodes(nx.karate_club_graph(), str)
    after = nx.Graph()
    after.add_edges_from(reversed(list(before.edges(data=True))))
    comparison = compare_periods({2020: before, 2021: after})
    table = comparison.nodes.pivot(index="name", columns="period")
    np.testing.assert_allclose(table.pagerank["2020"], table.pagerank["2021"])
    assert (table.community["2020"] == table.community["2021"]).all()
    assert comparison.changes.empty
    assert "Significant changes: none" in repr(comparison)


def test_period_with_few_edges_is_named_and_left_out():
    clique = [(a, b) for a in range(8) for b in range(a)]
    rows = [(*edge, 2001) for edge in clique] + [(0, 1, 2002)] + [(*edge, 2003) for edge in clique]
    graph = read_graph(pd.DataFrame(rows, columns=["source", "target", "year"]), period="year")
    with pytest.warns(UserWarning, match=r"too few edges: 2002 \(1 edge\)"):
        comparison = compare_periods(graph)
    assert comparison.periods.compared.tolist() == [True, False, True]
    assert comparison.nodes.period.unique().tolist() == ["2001", "2003"]


@pytest.mark.parametrize(
    "edges",
    [
        [(node, node) for node in range(12)],
        [(0, 1)] * 12,
        [(node, node + 12) for node in range(12)],
    ],
    ids=["self-loops", "one pair", "matching"],
)
@pytest.mark.parametrize("weight", [1, -1])
def test_degenerate_periods_have_no_changes(edges, weight):
    graph = make_graph(edges, weights=[weight] * 12)
    comparison = compare_periods([graph, graph])
    assert comparison.changes.empty
    assert comparison.p_value == 1


def test_invalid_input_is_refused():
    clique, small = 1 - np.eye(6), make_graph([(0, 1)])
    large = graphs.sample_uniform(np.random.default_rng(0), 100)
    two_periods = join_periods([large, large])
    cases = {
        "has no periods": large,
        "201 periods, and the limit is 200": replace(two_periods, period_names=["x"] * 201),
        "Expected 2 to 200 graphs": [clique],
        "at least 10 edges each, but '1' has 15 edges and '2' has 1 edge": [clique, small],
        "'2' is directed and '1' is not": [large, replace(large, directed=True)],
        "no node name in common": [nx.complete_graph("abcdef"), nx.complete_graph("uvwxyz")],
        "'0' is on different sides": [replace(small, sides=np.array(s)) for s in ([0, 1], [1, 0])],
    }
    for message, graph in cases.items():
        with pytest.raises(InputError, match=message):
            compare_periods(graph)
    with pytest.raises(InputError, match="resolution=0"):
        compare_periods(two_periods, resolution=0)
