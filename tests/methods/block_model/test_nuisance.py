"""Reciprocity and node strength must not cause spurious blocks."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from helpers import load_bundled
from numpy.testing import assert_array_equal
from simulation import graphs
from sklearn.metrics import adjusted_rand_score

from graphmill import BlockModel, read_graph
from graphmill.methods.block_model.parallel_edges import prepare_model_input


def fit_blocks(graph, **parameters):
    return BlockModel(weights="auto", restarts=1, effort=0.3, **parameters).fit(graph)


def shuffle_rows(graph, seed):
    order = np.random.default_rng(seed).permutation(len(graph.sources))
    attributes = {name: column[order] for name, column in graph.attributes.items()}
    return replace(
        graph, sources=graph.sources[order], targets=graph.targets[order], attributes=attributes
    )


@pytest.mark.slow
@pytest.mark.usefixtures("graph_tool")
@pytest.mark.parametrize("mutual_fraction", [0.7, 1])
def test_random_graph_with_mutual_edges_has_one_block(mutual_fraction):
    rng = np.random.default_rng(0)
    graph = graphs.add_directions(rng, graphs.sample_uniform(rng, 150, 10), mutual_fraction)
    assert fit_blocks(graph).blocks_.max() == 0


@pytest.mark.slow
@pytest.mark.usefixtures("graph_tool")
@pytest.mark.parametrize("noise_std", [0, 0.3])
def test_product_weights_add_no_blocks_to_planted_ones(noise_std):
    rng = np.random.default_rng(0)
    graph = graphs.add_product_weights(rng, graphs.sample_planted(rng, 200), noise_std)
    blocks = fit_blocks(graph).blocks_[0]
    assert blocks.max() + 1 == graphs.PLANTED_GROUP_COUNT
    assert adjusted_rand_score(graphs.get_planted_groups(200), blocks) > 0.9


@pytest.mark.slow
@pytest.mark.usefixtures("graph_tool")
def test_les_miserables_length_is_stable_across_seeds_and_row_orders():
    graph = read_graph(nx.les_miserables_graph())
    lengths = [
        BlockModel(weights="auto", restarts=1, random_state=seed)
        .fit(shuffle_rows(graph, seed))
        .description_length_
        for seed in range(3)
    ]
    assert max(lengths) < 1.01 * min(lengths)


@pytest.mark.parametrize("mutual_fraction", [0.5, 1])
def test_merging_mutual_edges_keeps_each_pair_and_its_weight(mutual_fraction):
    rng = np.random.default_rng(0)
    unweighted = graphs.add_directions(rng, graphs.sample_uniform(rng, 60), mutual_fraction)
    graph = graphs.add_log_normal_weights(rng, unweighted)
    settings = BlockModel(weights="auto").get_validated_params()
    merged, candidates = prepare_model_input(graph, settings)
    assert merged.directed == (mutual_fraction < 1)
    expected = (graph.adjacency() + graph.adjacency().T).toarray()
    assert len(merged.sources) == np.count_nonzero(expected) / 2
    assert replace(merged, directed=False).adjacency().toarray() == pytest.approx(expected)
    shuffled, shuffled_candidates = prepare_model_input(shuffle_rows(graph, 1), settings)
    assert_array_equal(merged.sources, shuffled.sources)
    assert_array_equal(candidates[0].columns, shuffled_candidates[0].columns)


def test_graph_with_low_reciprocity_keeps_all_edges():
    rng = np.random.default_rng(0)
    dense = graphs.build_graph(np.argwhere(rng.random((40, 40)) < 0.5), 40, directed=True)
    for graph in (dense, load_bundled("celegansneural")):
        assert prepare_model_input(graph, BlockModel().get_validated_params())[0] is graph


def test_complete_graph_with_symmetric_weights_is_modeled_as_undirected():
    rng = np.random.default_rng(0)
    edges, weights = np.argwhere(~np.eye(20, dtype=bool)), rng.random((20, 20))
    graph, settings = (
        graphs.build_graph(edges, 20, True),
        BlockModel(weights="auto").get_validated_params(),
    )
    for matrix, is_directed in ((weights, True), (weights + weights.T, False)):
        weighted = graphs.add_weights(graph, matrix[*edges.T])
        assert prepare_model_input(weighted, settings)[0].directed == is_directed
