import networkx as nx
import numpy as np
import pytest
from helpers import make_graph

from graphmill.methods.block_model.model import BlockModel
from graphmill.methods.block_model.sides import find_sides


@pytest.mark.parametrize("seed", range(10))
def test_find_sides_colors_every_bipartite_component(seed):
    source = nx.bipartite.gnmk_random_graph(40, 15, 45, seed=seed)
    edges = np.random.default_rng(seed).permutation(55)[np.array(source.edges)]
    sides = find_sides(make_graph([*edges, (0, 0), (55, 56), (56, 57), (57, 55)]))
    assert (sides[edges[:, 0]] != sides[edges[:, 1]]).all()
    assert not sides[55:].any()
    for component in nx.connected_components(nx.Graph(edges.tolist())):
        assert sides[list(component)].mean() <= 0.5


def test_find_sides_puts_sources_on_side_zero():
    graph = make_graph([(0, 1), (0, 2), (3, 5), (4, 5)], directed=True)
    assert find_sides(graph).tolist() == [0, 1, 1, 0, 0, 1]


def test_find_sides_returns_none_with_an_odd_cycle():
    assert find_sides(make_graph(list(nx.cycle_graph(7).edges))) is None


@pytest.mark.slow
def test_plain_two_mode_matrix_is_no_longer_than_graph_tools_fit(graph_tool):
    rng = np.random.default_rng(0)
    rows = rng.integers(1500, size=4500)
    groups = np.where(rng.random(4500) < 0.85, rows % 10, rng.integers(10, size=4500))
    columns = 1500 + 10 * (50 * rng.random(4500) ** 3).astype(int) + groups
    matrix = make_graph(np.unique([rows, columns], axis=1).T, 2000).adjacency()
    model = BlockModel(start="fast", restarts=1, effort=0.3, sweeps=0, random_state=0)
    model.fit(matrix, graph_tool_python=graph_tool)
    # graph-tool 2.98's own fit of this matrix, by `GraphToolEngine.fit_from_singletons`.
    assert matrix.nnz == 8304
    assert model.description_length_ <= 23_400.5
    blocks, has_edge = model.blocks_[0], matrix.sum(axis=1) > 1
    is_row = np.arange(2000) < 1500
    assert np.isin(blocks[has_edge & is_row], blocks[has_edge & ~is_row], invert=True).mean() > 0.9
