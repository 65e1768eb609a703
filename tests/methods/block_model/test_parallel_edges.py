import numpy as np
import pytest
from helpers import make_graph

from graphmill.methods.block_model.model import BlockModel
from graphmill.methods.block_model.parallel_edges import prepare_model_input


def sample_multigraph(graph_type, stop_probability):
    rng = np.random.default_rng(0)
    propensities = rng.pareto(3, 40) + 0.3
    edges = rng.choice(40, (2000, 2), p=propensities / propensities.sum())
    edges[:, 1] += 40 * (graph_type == "bipartite")
    graph = make_graph(
        edges.repeat(rng.geometric(stop_probability, 2000), 0), 80, graph_type == "directed"
    )
    graph.sides = np.arange(80) // 40 if graph_type == "bipartite" else None
    return graph


@pytest.mark.parametrize("graph_type", ["undirected", "directed", "bipartite"])
def test_prepare_model_input_merges_only_overdispersed_parallel_edges(graph_type):
    graph = sample_multigraph(graph_type, stop_probability=1)
    assert prepare_model_input(graph, BlockModel().get_validated_params())[0] is graph
    graph = sample_multigraph(graph_type, stop_probability=0.1)
    merged, _ = prepare_model_input(graph, BlockModel(weights="auto").get_validated_params())
    assert len(merged.sources) < 2000
    assert (merged.adjacency() != graph.adjacency()).nnz == 0
