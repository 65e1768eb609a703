import numpy as np
from helpers import make_graph

from graphmill.methods.block_model.stability import compute_subsample_agreements

GROUPS = np.arange(120) % 3


def compute_stability(within_probability, between_probability):
    rng = np.random.default_rng(0)
    probabilities = np.where(GROUPS[:, None] == GROUPS, within_probability, between_probability)
    graph = make_graph(np.argwhere(np.triu(rng.random((120, 120)) < probabilities, 1)), 120)
    return np.mean(compute_subsample_agreements(graph, [GROUPS], None, True, rng))


def test_stability_falls_with_the_signal():
    assert compute_stability(0.5, 0.02) == 1
    assert 0.3 < compute_stability(0.2, 0.05) < 0.9
    assert compute_stability(0.1, 0.1) < 0.1
