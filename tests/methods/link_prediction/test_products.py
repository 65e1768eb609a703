import numpy as np
import pytest
from helpers import make_graph
from numpy.testing import assert_allclose
from scipy import sparse

from graphmill.core.threads import WorkerPool
from graphmill.methods.link_prediction.edge_set import EdgeSet
from graphmill.methods.link_prediction.products import compute_row_products, multiply_top_k


def create_uneven_matrix(seed, row_count=40, column_count=300):
    """Return rows from empty to full, to exercise both the dense scatter and the binary search."""
    rng = np.random.default_rng(seed)
    density = rng.permutation(np.geomspace(0.001, 1, row_count))[:, None]
    return rng.random((row_count, column_count)) * (rng.random((row_count, column_count)) < density)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("sorted_by_target", [False, True])
def test_row_products_match_dense_product(seed, sorted_by_target):
    left, right = create_uneven_matrix(seed), create_uneven_matrix(seed + 10)
    pairs = np.argwhere(np.ones((40, 40)))
    if sorted_by_target:
        pairs = pairs[:, ::-1]
    actual = compute_row_products(sparse.csr_array(left), sparse.csr_array(right), pairs)
    assert_allclose(actual, (left @ right.T)[*pairs.T], rtol=1e-6)


@pytest.mark.parametrize("top_k", [1, 7, 30])
def test_multiply_top_k_keeps_at_most_k_ties(top_k):
    left, right = np.sign(create_uneven_matrix(0)), np.sign(create_uneven_matrix(1).T)
    with WorkerPool(1) as workers:
        actual = multiply_top_k(sparse.csr_array(left), sparse.csr_array(right), top_k, workers)
    assert (actual.data == (left @ right)[actual.nonzero()]).all()
    assert (np.diff(actual.indptr) <= top_k).all()
    assert (np.sort(actual.toarray())[:, -top_k:] == np.sort(left @ right)[:, -top_k:]).all()


@pytest.mark.parametrize("top_k", [1, 7, 100])
def test_multiply_top_k_keeps_largest_entries_per_row(top_k):
    left, right = create_uneven_matrix(0), create_uneven_matrix(1).T
    excluded = np.random.default_rng(2).random((40, 40)) < 0.2
    expected = np.where(excluded, 0, left @ right)
    expected[(-expected).argsort(axis=1).argsort(axis=1) >= top_k] = 0
    with WorkerPool(1) as workers:
        factors = sparse.csr_array(left), sparse.csr_array(right)
        actual = multiply_top_k(*factors, top_k, workers, sparse.csr_array(excluded))
    assert_allclose(actual.toarray(), expected, rtol=1e-5)


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("sides", [None, np.array([1, 0, 0, 1, 1])])
def test_sample_pairs_matches_sampling_probability(directed, sides):
    graph = make_graph([[0, 1], [2, 3]], node_count=5, directed=directed)
    graph.sides = sides
    edge_set, node_weights = EdgeSet.from_graph(graph), np.arange(1.0, 6)
    sampled_keys = edge_set.encode_pairs(
        edge_set.sample_pairs(node_weights, 100_000, np.random.default_rng(0))
    )
    pairs = edge_set.list_non_edges(np.arange(5))
    assert len(pairs) + 2 == edge_set.count_valid_pairs()
    frequencies = np.bincount(sampled_keys, minlength=25)[edge_set.encode_pairs(pairs)] / 100_000
    assert_allclose(
        frequencies, edge_set.compute_sampling_probability(node_weights, pairs), atol=0.005
    )
