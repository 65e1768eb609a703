import numpy as np
import pytest
from helpers import make_graph, make_planted_partition, make_random_adjacency
from numpy.testing import assert_allclose, assert_array_equal
from scipy import linalg, sparse
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

from graphmill.core.threads import WorkerPool
from graphmill.estimators.embedding import SpectralEmbedding
from graphmill.methods.embedding.eigenvectors import compute_leading_eigenvectors


def compute_cosines(vectors):
    return vectors @ vectors.T


def compute_expected_cosines(W, window=10):
    """Return the cosines of the positive part of the mean matrix power, computed densely."""
    degrees = (W > 0).sum(axis=1)
    strengths = W.sum(axis=1) * (1 + 0.1 * degrees.mean() / degrees)
    S = W / np.sqrt(np.outer(strengths, strengths))
    S /= linalg.norm(S, 2)
    M = sum(np.linalg.matrix_power(S, power) for power in range(1, window + 1))
    positive = M + linalg.polar(M)[1]
    return positive / np.sqrt(np.outer(np.diag(positive), np.diag(positive)))


@pytest.mark.parametrize("window", [1, 3, 10])
def test_embedding_factorizes_mean_of_matrix_powers(window):
    W = make_random_adjacency(40, 0)
    vectors = SpectralEmbedding(window=window).fit(W).embedding_
    assert_allclose(compute_cosines(vectors), compute_expected_cosines(W, window), atol=1e-4)


def test_subspace_iteration_finds_leading_eigenvectors():
    W = make_planted_partition(700, 7000, [1] * 6, 0.8)[0].toarray()
    S = W / np.sqrt(np.outer(W.sum(axis=1), W.sum(axis=1)))
    with WorkerPool(1) as workers:
        values, vectors = compute_leading_eigenvectors(sparse.csr_array(S), 6, 20, 0, workers)
    expected_values, expected_vectors = np.linalg.eigh(S)
    assert_allclose(values, expected_values[:-7:-1], atol=1e-4)
    assert_allclose(np.abs(vectors.T @ expected_vectors[:, :-7:-1]), np.eye(6), atol=1e-2)


def test_small_components_do_not_use_dimensions_of_largest():
    core, classes = make_planted_partition(900, 6000, [1, 1, 1], 0.8)
    triangle = np.ones((3, 3)) - np.eye(3)
    graph = sparse.block_diag([triangle] * 300 + [core])
    vectors = SpectralEmbedding(dim=32).fit(graph).embedding_
    assert cross_val_score(LogisticRegression(), vectors[900:], classes).mean() > 0.97
    triangles = compute_cosines(vectors[:900])
    is_same_component = np.kron(np.eye(300), np.ones((3, 3))) > 0
    assert_allclose(triangles[is_same_component], 1, atol=1e-5)
    assert np.abs(triangles[~is_same_component]).mean() < 0.25


def test_components_are_embedded_independently_of_node_order():
    W = make_random_adjacency(20, 1)
    order = np.random.default_rng(0).permutation(60)
    graph = linalg.block_diag(W, W * 1e-9, W * 1e9)[np.ix_(order, order)]
    vectors = SpectralEmbedding().fit(graph).embedding_[np.argsort(order)]
    for component_vectors in np.split(vectors, 3):
        assert_allclose(compute_cosines(component_vectors), compute_expected_cosines(W), atol=1e-4)
    assert np.abs(vectors[:20] @ vectors[20:].T).max() < 0.4


def test_embedding_is_invariant_to_thread_count_and_weight_scale():
    graph = sparse.block_diag(
        [make_planted_partition(9000, 40_000, [1, 1], 0.8)[0], make_random_adjacency(300, 0)]
    )
    single_threaded, multi_threaded = (
        SpectralEmbedding(dim=16, n_jobs=n).fit(graph).embedding_ for n in (1, 3)
    )
    assert single_threaded.tobytes() == multi_threaded.tobytes()
    for scale in (1e-30, 0.003, 1000):
        assert_allclose(
            SpectralEmbedding(dim=16).fit(graph * scale).embedding_, single_threaded, atol=1e-3
        )


def test_isolated_nodes_get_zero_vectors():
    model = SpectralEmbedding(dim=4).fit(make_graph([[0, 1], [2, 2]], node_count=4, directed=True))
    assert_array_equal(model.unreached_, [False, False, True, True])
    assert not model.fit(np.eye(3)).embedding_.any()


@pytest.mark.parametrize(
    "edges",
    [
        [[0, leaf] for leaf in range(1, 2000)],
        [[node, node + 1] for node in range(2000)],
        [[a, b] for a in range(400) for b in range(a)],
        [[a, b] for a in range(30) for b in range(30, 500)],
    ],
    ids=["star", "path", "clique", "biclique"],
)
def test_neighbors_are_similar_under_degenerate_spectrum(edges):
    vectors = SpectralEmbedding().fit(make_graph(edges)).embedding_
    assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)
    sources, targets = np.array(edges[:2000]).T
    assert np.sum(vectors[sources] * vectors[targets], axis=1).min() > 0.9
