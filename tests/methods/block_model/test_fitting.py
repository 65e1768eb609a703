import os
import signal

import numpy as np
import pytest
from helpers import load_bundled, make_graph, make_planted_partition
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.special import gammaln
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

from graphmill import InputError
from graphmill.methods.block_model import search
from graphmill.methods.block_model.covariates import Covariates
from graphmill.methods.block_model.engine import GraphToolEngine
from graphmill.methods.block_model.fit import BlockFit
from graphmill.methods.block_model.fitting import fit_blocks, sample_block_confidence
from graphmill.methods.block_model.levels import to_levels, to_memberships
from graphmill.methods.block_model.model import BlockModel

COMPLETE_EDGES = np.argwhere(np.triu(np.ones((30, 30)), 1))
THREE_GROUPS = np.arange(30) % 3
IS_WITHIN_GROUP = THREE_GROUPS[COMPLETE_EDGES[:, 0]] == THREE_GROUPS[COMPLETE_EDGES[:, 1]]


def make_fast_model(**parameters):
    return BlockModel(**{"effort": 0.1, "restarts": 1} | parameters)


def fit_graph(python, graph, **parameters):
    return fit_blocks(python, graph, make_fast_model(**parameters).get_validated_params(), 0, 0)


@pytest.mark.slow
def test_fast_search_recovers_planted_hierarchy(graph_tool):
    fine_blocks = np.arange(240) // 20
    coarse_blocks = fine_blocks // 4
    probabilities = np.where(
        fine_blocks[:, None] == fine_blocks,
        0.9,
        np.where(coarse_blocks[:, None] == coarse_blocks, 0.2, 0.002),
    )
    edges = np.argwhere(np.triu(np.random.default_rng(0).random((240, 240)) < probabilities, 1))
    block_fit = fit_graph(graph_tool, make_graph(edges), start="fast", sweeps=0)
    assert adjusted_rand_score(fine_blocks, block_fit.blocks[0]) == 1
    assert max(adjusted_rand_score(coarse_blocks, level) for level in block_fit.blocks[1:]) == 1
    assert block_fit.blocks[-1].max() == 0
    assert block_fit.length < block_fit.length_without_blocks
    assert block_fit.graph_tool_version == "2.98"


@pytest.mark.slow
def test_fast_search_recovers_disassortative_blocks_and_separates_sides(graph_tool):
    rng = np.random.default_rng(0)
    planted = np.arange(150) // 30
    probabilities = np.zeros((5, 5))
    probabilities[:3, 3:] = [[0.6, 0.02], [0.02, 0.6], [0.6, 0.6]]
    edges = np.argwhere(rng.random((150, 150)) < probabilities[planted][:, planted])
    graph = make_graph(edges, 152, directed=True)
    graph.sides = np.append(planted >= 3, [0, 1]).astype(np.int8)
    blocks = fit_graph(graph_tool, graph, start="fast").blocks[0]
    assert normalized_mutual_info_score(planted, blocks[:150]) == 1
    assert not set(blocks[graph.sides == 0]) & set(blocks[graph.sides == 1])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("weights", "expected_models"),
    [
        (np.where(IS_WITHIN_GROUP, 0.9, 0.8), {"geometric", "poisson", "binomial"}),
        (np.where(IS_WITHIN_GROUP, np.pi, 1), {"rank"}),
        (np.random.default_rng(0).lognormal(-3.0 * IS_WITHIN_GROUP, 0.5), {"log-normal"}),
    ],
)
def test_auto_weights_recover_groups_in_complete_graph(graph_tool, weights, expected_models):
    block_fit = fit_graph(graph_tool, make_graph(COMPLETE_EDGES, weights=weights), weights="auto")
    assert adjusted_rand_score(THREE_GROUPS, block_fit.blocks[0]) == 1
    assert block_fit.weight_model in expected_models
    assert all(block_fit.length <= length for length in block_fit.weight_model_lengths.values())


@pytest.mark.slow
def test_zero_inflated_random_weights_give_one_block(graph_tool):
    rng = np.random.default_rng(0)
    weights = np.where(rng.random(400) < 0.5, 0, rng.exponential(size=400))
    graph = make_graph(rng.integers(100, size=(400, 2)), weights=weights)
    assert fit_graph(graph_tool, graph, weights="auto").blocks.max() == 0


def make_two_planted_groups():
    matrix, groups = make_planted_partition(300, 1500, [1, 1], 0.9)
    edges = np.column_stack(sparse.triu(matrix, 1).nonzero())
    return edges, groups, np.minimum(np.random.default_rng(0).zipf(2, len(edges)), 100)


@pytest.mark.slow
def test_heavy_tailed_weights_add_no_spurious_blocks(graph_tool):
    edges, groups, counts = make_two_planted_groups()
    block_fit = fit_graph(
        graph_tool, make_graph(edges, 300, weights=counts), weights="auto", start="fast"
    )
    assert block_fit.blocks[0].max() == 1
    assert adjusted_rand_score(groups, block_fit.blocks[0]) > 0.9


@pytest.mark.slow
@pytest.mark.parametrize("directed", [False, True])
def test_overdispersed_parallel_edges_add_no_spurious_blocks(graph_tool, directed):
    edges, groups, counts = make_two_planted_groups()
    is_reversed = np.random.default_rng(0).random((len(edges), 1)) < 0.5
    graph = make_graph(
        np.where(is_reversed, edges[:, ::-1], edges).repeat(counts, 0), 300, directed
    )
    block_fit = fit_graph(graph_tool, graph, start="fast")
    assert block_fit.blocks[0].max() == 1 and block_fit.data_description.startswith("linked pairs")
    assert block_fit.merges_parallel_edges
    assert adjusted_rand_score(groups, block_fit.blocks[0]) > 0.9
    assert fit_graph(graph_tool, graph, start="fast", merge_parallel=False).blocks[0].max() > 10


@pytest.mark.slow
def test_fit_recovers_groups_from_edge_multiplicities(graph_tool):
    multiplicities = np.random.default_rng(0).geometric(np.where(IS_WITHIN_GROUP, 0.02, 0.7))
    block_fit = fit_graph(graph_tool, make_graph(COMPLETE_EDGES.repeat(multiplicities, 0)))
    assert block_fit.weight_model == "rank"
    assert adjusted_rand_score(THREE_GROUPS, block_fit.blocks[0]) == 1


@pytest.mark.slow
def test_search_keeps_more_communities_than_max_blocks(graph_tool, monkeypatch):
    monkeypatch.setattr(search, "MAX_BLOCKS", 16)
    cliques = np.arange(400).reshape(40, 10)
    edges = cliques[:, np.transpose(np.triu_indices(10, 1))].reshape(-1, 2)
    blocks = fit_graph(graph_tool, make_graph(edges), start="fast", sweeps=0).blocks
    assert adjusted_rand_score(np.arange(400) // 10, blocks[0]) == 1
    assert (blocks.max(axis=1) + 1).tolist() == [40, 14, 5, 2, 1]


@pytest.mark.slow
def test_scaling_exponential_weights_only_shifts_length(graph_tool):
    weights = np.random.default_rng(0).exponential(1 + 9 * IS_WITHIN_GROUP)
    unscaled, scaled = (
        fit_graph(
            graph_tool, make_graph(COMPLETE_EDGES, weights=unit * weights), weights="exponential"
        )
        for unit in (1, 0.001)
    )
    assert adjusted_rand_score(THREE_GROUPS, scaled.blocks[0]) == 1
    assert_array_equal(unscaled.blocks, scaled.blocks)
    assert scaled.length - unscaled.length == pytest.approx(len(weights) * np.log(0.001))


@pytest.mark.slow
def test_nested_and_flat_models_share_weight_prior(graph_tool):
    """With every block under one root, the two differ only by the root's ln 3 choices."""
    covariates = Covariates()
    covariates.add_column(
        "w", np.random.default_rng(0).exponential(size=len(COMPLETE_EDGES)), "exponential"
    )
    lengths = []
    for nested in (True, False):
        with GraphToolEngine(
            graph_tool, make_graph(COMPLETE_EDGES), nested, degree_corrected=True
        ) as engine:
            engine.set_covariates(covariates)
            lengths.append(engine.score([THREE_GROUPS]).length)
    assert lengths[0] - lengths[1] == pytest.approx(np.log(3))


@pytest.mark.slow
def test_single_block_has_closed_form_length_and_high_confidence(graph_tool):
    graph, settings = load_bundled("karate"), make_fast_model(samples=40).get_validated_params()
    one_block = BlockFit(np.zeros((1, 34), int))
    assert sample_block_confidence(graph_tool, graph, settings, 0, one_block).mean() > 0.6
    with GraphToolEngine(graph_tool, graph, nested=True, degree_corrected=False) as engine:
        length = engine.score(to_levels(one_block.blocks)).length
    edges = 2 * 78 * np.log(34) - 78 * np.log(2) - gammaln(78 + 1)
    assert length == pytest.approx(edges + np.log(34))


@pytest.mark.slow
@pytest.mark.usefixtures("graph_tool")
def test_default_fit_reaches_published_football_length():
    model = BlockModel(degree_corrected=False, n_jobs=1).fit(load_bundled("football").adjacency())
    assert model.description_length_ == pytest.approx(1733.53, abs=0.01)
    assert model.blocks_.shape == (3, 115)


@pytest.mark.slow
def test_graph_tool_start_is_reproducible_with_seed_zero(graph_tool):
    options = {"start": "graph-tool", "effort": 1, "nested": False, "sweeps": 10}
    first, second = (fit_graph(graph_tool, load_bundled("football"), **options) for _ in range(2))
    assert first.blocks.shape == (1, 115)
    assert 8 <= first.blocks.max() + 1 <= 12
    assert_array_equal(first.trace, second.trace)


def test_engine_raises_on_worker_crash(graph_tool):
    with GraphToolEngine(
        graph_tool, make_graph(COMPLETE_EDGES), nested=True, degree_corrected=True
    ) as engine:
        os.kill(engine._process.pid, signal.SIGKILL)
        with pytest.raises(RuntimeError, match="code -9"):
            engine.score([THREE_GROUPS])


def test_to_memberships_drops_redundant_levels():
    levels = [[7, 7, 2, 5, 2], [0, 0, 3, 0, 0, 1, 0, 0], [0, 4, 0, 0], [2, 0, 0, 0, 2], [0, 0, 0]]
    blocks = to_memberships([np.array(level) for level in levels])
    assert blocks.tolist() == [[1, 1, 0, 2, 0], [0, 0, 0, 1, 0], [0, 0, 0, 0, 0]]
    assert_array_equal(to_memberships(to_levels(blocks)), blocks)


@pytest.mark.parametrize(
    ("parameters", "pattern"),
    [
        ({"weights": {}}, "weights={}"),
        ({"start": "graph-tool", "effort": 2}, "effort=2.*start='graph-tool'"),
    ],
)
def test_validation_raises_on_ineffective_parameters(parameters, pattern):
    with pytest.raises(InputError, match=pattern):
        BlockModel.validate_arguments(parameters)


@pytest.mark.slow
@pytest.mark.parametrize("has_magnitudes", [False, True])
def test_default_fit_models_the_signs(graph_tool, has_magnitudes):
    rng = np.random.default_rng(0)
    weights = np.where(IS_WITHIN_GROUP, 1.0, -1.0)
    if has_magnitudes:  # products of node strengths, which must not split the groups
        weights *= rng.lognormal(size=30)[COMPLETE_EDGES].prod(axis=1)
    block_fit = fit_graph(graph_tool, make_graph(COMPLETE_EDGES, weights=weights), start="fast")
    assert adjusted_rand_score(THREE_GROUPS, block_fit.blocks[0]) == 1
    assert block_fit.stability > 0.95
