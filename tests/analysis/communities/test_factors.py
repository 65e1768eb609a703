"""The communities of correlation matrices."""

import numpy as np
import pandas as pd
import pytest
from helpers import compute_modularity_matrix
from simulation.groups import compute_rand_index, sample_correlations

from graphmill import compare_periods, describe, read_graph
from graphmill.analysis.communities.leiden import Leiden
from graphmill.analysis.communities.search import find_communities
from graphmill.analysis.communities.significance import compute_communities_p_value


@pytest.mark.parametrize(
    ("sizes", "options"),
    [
        ((25, 15, 10, 10), {}),
        ((25, 15, 10, 10), {"common_loading": 0.6}),
        ((40, 10, 5, 5), {}),
        ((8,) * 10, {}),
        ((8,) * 10, {"min_weight": 0.1}),
        ((30, 30), {}),
    ],
)
def test_factors_are_recovered(sizes, options):
    rng = np.random.default_rng(0)
    samples = [sample_correlations(rng, sizes, 0.8, 100, **options) for _ in range(5)]
    assert np.mean(list(map(compute_rand_index, samples))) > 0.95


def test_modularity_is_that_of_the_split_partition():
    graph = sample_correlations(np.random.default_rng(0), (8,) * 10, 0.8, 100).graph
    communities = find_communities(graph, 0)
    is_inside = np.equal.outer(communities.membership, communities.membership)
    expected = compute_modularity_matrix(graph)[is_inside].sum()
    assert communities.modularity == pytest.approx(expected, abs=1e-6)
    assert communities.modularity < Leiden(graph, graph.weights).find_best_partition(0).modularity


@pytest.mark.slow
def test_many_factors_are_stable_and_the_same_in_each_period():
    rng = np.random.default_rng(0)
    graphs = [sample_correlations(rng, (6,) * 10, 1, 200).graph for _ in range(2)]
    summary = describe(graphs[0], n_jobs=1).summary
    assert (summary["communities"], summary["stable_fraction"]) == (10, 1)
    assert summary["communities_p_value"] < 0.05
    periods = compare_periods(graphs, n_jobs=1)
    assert periods.periods.community_count.tolist() == [10, 10]
    assert periods.changes.empty


@pytest.mark.parametrize("form", ["covariance", "rounded", "constant variable"])
def test_undeclared_matrix_of_noise_has_no_communities(form):
    data = pd.DataFrame(5 * np.random.default_rng(0).normal(size=(20, 40))).add_prefix("v")
    if form == "constant variable":
        data["v0"] = 1
    matrix = data.cov() if form == "covariance" else data.corr() - np.eye(40)
    graph = read_graph(matrix.round(2) if form == "rounded" else matrix)
    assert compute_communities_p_value(graph, 0) > 0.05
