import numpy as np
import pytest
from helpers import make_graph
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import adjusted_rand_score

from graphmill.methods.block_model import kernels
from graphmill.methods.block_model.proposals import Proposer, merge_blocks


def make_proposer(graph, weights=None, degree_corrected=True):
    sides = np.zeros(len(graph.names), np.int64)
    return Proposer(graph, sides, weights, degree_corrected, np.random.default_rng(0))


@pytest.mark.parametrize("directed", [False, True])
def test_sweeps_update_counts_of_weighted_multigraph(directed, monkeypatch):
    rng = np.random.default_rng(0)
    edges, weights = rng.integers(30, size=(300, 2)), rng.integers(3, size=300)
    proposer, states = make_proposer(make_graph(edges, 33, directed), weights), []
    start = [np.arange(33) % 6, np.arange(6) % 2]
    build_state = proposer._build_state
    monkeypatch.setattr(
        proposer, "_build_state", lambda x: states.append(build_state(x)) or states[-1]
    )
    membership = proposer.run_sweeps(start, [0.3] * 5)[0]
    assert (membership != start[0]).sum() > 10
    expected = np.zeros((6 if directed else 3, 6, 6), int)
    for (a, b), weight in zip(edges, weights, strict=True):
        r, s = membership[a], membership[b]
        if a != b and directed:
            expected[2 * weight, s, r] += 1
            expected[2 * weight + 1, r, s] += 1
        elif a != b:
            expected[weight, s, r] += 1
            expected[weight, r, s] = expected[weight, s, r]
    state = states[0]
    assert isinstance(state, kernels.PartitionState)
    assert_array_equal(state.counts, expected.reshape(-1, 6))
    assert_array_equal(state.sizes, np.bincount(membership))
    assert_allclose(state.log_rates, np.log1p(state.counts) + state.log_prior, atol=1e-4)


@pytest.mark.parametrize("degree_corrected", [False, True])
@pytest.mark.parametrize("directed", [False, True])
def test_sweeps_and_merges_restore_planted_blocks(directed, degree_corrected):
    rng = np.random.default_rng(1)
    planted = np.arange(200) % 4
    probabilities = np.where((planted[:, None] + 1) % 4 == planted, 0.3, 0.01)
    probabilities[planted == 0] += 0.3 * (planted == 0)
    probabilities[planted == 1] += 0.3 * (planted == 1)
    graph = make_graph(np.argwhere(rng.random((200, 200)) < probabilities), directed=directed)
    proposer = make_proposer(graph, degree_corrected=degree_corrected)
    noisy = np.where(rng.random(200) < 0.5, planted, rng.integers(4, size=200))
    assert adjusted_rand_score(planted, proposer.run_sweeps([noisy], [1, 2, 4])[0]) == 1
    halves = proposer.split_blocks([planted], 4)
    assert halves[0].max() == 7
    assert adjusted_rand_score(planted, merge_blocks(halves, proposer.rank_merges(halves))[0]) == 1
