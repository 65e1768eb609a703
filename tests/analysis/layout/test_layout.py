import random

import igraph
import numpy as np
import pytest
from helpers import load_bundled, make_planted_partition
from scipy import linalg, sparse
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist

from graphmill.analysis.layout import forces
from graphmill.analysis.layout.network import MAX_GROUPS, NetworkLayout, compute_layout


def test_mesh_repulsion_approximates_exact_repulsion():
    rng = np.random.default_rng(0)
    positions = rng.normal(size=600) + 1j * rng.normal(size=600)
    mass_fractions = rng.dirichlet(np.full(600, 5))
    displacements = positions[:, None] - positions
    np.fill_diagonal(displacements, np.inf)
    exact = (mass_fractions / displacements.conj()).sum(axis=1)
    errors = np.abs(forces._compute_mesh_repulsion(positions, mass_fractions, 128) - exact)
    assert np.median(errors / np.abs(exact)) < 0.03


@pytest.mark.parametrize("node_count", [150, 900])
def test_layout_clusters_planted_groups_without_overlaps(node_count):
    adjacency, classes = make_planted_partition(node_count, 5 * node_count, [1, 1, 1], 0.9)
    sources, targets = sparse.triu(adjacency).coords
    positions = compute_layout(node_count, sources, targets, np.ones(len(sources))).positions
    distances, nearest = KDTree(positions).query(positions, 2)
    assert (classes[nearest[:, 1]] == classes).mean() > 0.9
    assert distances[:, 1].min() > 0.3 / np.sqrt(node_count)


def test_layout_is_invariant_to_weight_unit():
    graph = load_bundled("celegansneural")
    first, second = (
        compute_layout(
            len(graph.names), graph.sources, graph.targets, unit * graph.weights
        ).positions
        for unit in (1, 0.001)
    )
    assert (first == second).all()


@pytest.mark.parametrize(
    ("node_count", "edges", "weight"),
    [(1, [(0, 0)], 1), (2, [(0, 1)], 0), (5, [(0, 0)], 1), (4100, [(0, 1)], 1)],
)
def test_layout_of_nearly_edgeless_graph_has_finite_distinct_positions(node_count, edges, weight):
    sources, targets = np.array(edges).T
    positions = compute_layout(
        node_count, sources, targets, np.full(len(edges), float(weight))
    ).positions
    assert np.isfinite(positions).all()
    assert len(np.unique(positions, axis=0)) == node_count


def test_large_layout_puts_each_group_in_separate_disc(tmp_path):
    adjacency, classes = make_planted_partition(4500, 12_000, np.arange(40) + 5, 0.8)
    sources, targets = sparse.triu(adjacency).coords
    groups = "community", classes.astype(str)
    compute_layout(4500, sources, targets, np.ones(len(sources)), groups).save(
        tmp_path / "layout.npz"
    )
    layout = NetworkLayout.load(tmp_path / "layout.npz")

    centers, radii = layout.discs[:, :2], layout.discs[:, 2]
    assert (
        np.linalg.norm(layout.positions - centers[layout.disc_indices], axis=1)
        < radii[layout.disc_indices]
    ).all()
    assert (pdist(centers) > pdist(radii[:, None], lambda a, b: a[0] + b[0])).all()
    assert layout.disc_values[MAX_GROUPS:] == [None]
    first, second, edge_count = layout.disc_edges[0]
    endpoints = np.sort(classes[np.array([sources, targets])], axis=0).T
    assert (
        edge_count
        == (endpoints == sorted(int(layout.disc_values[d]) for d in (first, second))).all(1).sum()
    )


def test_clustering_finds_cliques_and_restores_igraph_rng():
    sources, targets = np.triu(linalg.block_diag(np.ones((20, 20)), np.ones((30, 30))), 1).nonzero()
    layout = compute_layout(4001, sources, targets, np.ones(len(sources)))
    assert layout.disc_indices[:50].tolist() == [1] * 20 + [0] * 30
    edge_lists = []
    for _ in range(2):
        random.seed(1)
        edge_lists.append(igraph.Graph.Erdos_Renyi(30, m=20).get_edgelist())
    assert edge_lists[0] == edge_lists[1]


def test_negative_edges_do_not_attract():
    sources, targets = np.triu_indices(20, 1)
    weights = np.where(sources // 10 == targets // 10, 1.0, -5.0)
    layout = compute_layout(20, sources, targets, weights)
    distances = np.linalg.norm(layout.positions[sources] - layout.positions[targets], axis=1)
    assert distances[weights > 0].max() < distances[weights < 0].min()
    assert (layout.edge_counts == 19).all()
    assert np.isfinite(compute_layout(20, sources, targets, -np.abs(weights)).positions).all()
