from itertools import permutations

import numpy as np
import pytest

from graphmill.evaluation.rewiring import Rewiring


def get_keys(rows):
    return rows @ [10_000, 100, 1]


def test_expected_hits_match_enumeration_of_all_rewirings():
    edges = np.array([[source, 0, 10 + source] for source in range(5)])
    forbidden = get_keys(np.array([[0, 0, 11], [2, 0, 13]]))
    predicted = get_keys(np.array([[0, 0, 10], [1, 0, 11], [3, 0, 12]]))
    hit_counts = []
    for targets in permutations(edges[:, 2]):
        keys = get_keys(np.column_stack([edges[:, :2], targets]))
        if not np.isin(keys, forbidden).any():
            hit_counts.append(np.isin(keys, predicted).sum())
    rewiring = Rewiring(get_keys, lambda rows: ~np.isin(get_keys(rows), forbidden))
    estimates = [
        rewiring.compute_expected_hits(np.random.default_rng(seed).permutation(edges), predicted)
        for seed in range(30)
    ]
    assert np.mean(np.sum(estimates, axis=1)) == pytest.approx(np.mean(hit_counts), abs=0.1)


def test_expected_hits_are_one_if_degrees_determine_the_edges():
    star = np.array([[0, 0, leaf] for leaf in range(1, 6)])
    alone_in_group = np.array([[node, node, 10 + node] for node in range(5)])
    rewiring = Rewiring(get_keys, lambda rows: np.ones(len(rows), bool))
    for edges in (star, alone_in_group):
        assert rewiring.compute_expected_hits(edges, get_keys(edges)).tolist() == [1] * 5
