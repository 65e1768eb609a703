import networkx as nx
import numpy as np
import pytest
from simulation.groups import check_stable_nodes, sample_planted_partition

from graphmill import describe
from graphmill.analysis.communities.stability import FOLD_COUNT, find_retained_nodes


def test_stability_separates_core_bridge_leaf_and_isolated_nodes():
    graph = nx.disjoint_union(nx.complete_graph(10), nx.complete_graph(10))
    graph.add_edges_from([(20, 0), (20, 1), (20, 10), (20, 11), (21, 2)])
    graph.add_node(22)
    description = describe(graph)
    stability = description.nodes.community_stability.to_numpy()
    assert (stability[:20] == 1).all()
    assert stability[20] == pytest.approx(0.5, abs=0.15)
    assert stability[21] == pytest.approx(1 - 1 / FOLD_COUNT)
    assert np.isnan(stability[22])
    assert description.summary["stable_fraction"] == pytest.approx(20 / 22)
    means = description.nodes.groupby("community").community_stability.mean()
    assert description.communities.stability.tolist() == pytest.approx(means.tolist(), nan_ok=True)


def test_kept_nodes_need_a_counterpart_with_most_of_the_same_nodes():
    first = np.array([0, 0, 0, 0, 1, 1, 1, 1, 2, 2])
    second = np.array([5, 5, 5, 1, 1, 1, 0, 0, 2, 2])
    assert np.flatnonzero(find_retained_nodes(first, second)).tolist() == [0, 1, 2, 8, 9]


@pytest.mark.slow
def test_stable_nodes_are_in_their_planted_group():
    rng = np.random.default_rng(0)
    strong, weak, undetectable = (
        check_stable_nodes(sample_planted_partition(rng, 300, 4, 16, mixing, is_heavy_tailed=True))
        for mixing in (0.25, 0.4, 0.65)
    )
    assert len(strong) > 200
    assert len(undetectable) == 0
    assert np.concatenate([strong, weak]).mean() >= 0.95
