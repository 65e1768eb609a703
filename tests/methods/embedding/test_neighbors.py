import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from graphmill import InputError
from graphmill.core.threads import WorkerPool
from graphmill.data.embedding import Embedding
from graphmill.data.names import Names
from graphmill.methods.embedding import neighbors
from graphmill.methods.embedding.neighbors import find_nearest_neighbors, normalize_vectors


def find_nearest(vectors, count, threads=1, excluded=None):
    with WorkerPool(threads) as workers:
        return find_nearest_neighbors(normalize_vectors(vectors), count, workers, excluded)


def find_nearest_by_brute_force(vectors, count, excluded=False):
    unit_vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    cosines = np.where(
        np.eye(len(unit_vectors), dtype=bool) | excluded, -2, unit_vectors @ unit_vectors.T
    )
    return np.argsort(-cosines, axis=1)[:, :count]


def test_exact_search_matches_brute_force():
    rng = np.random.default_rng(0)
    vectors, excluded = rng.normal(size=(200, 7)), rng.random((200, 200)) < 0.3
    assert_array_equal(find_nearest(vectors, 5), find_nearest_by_brute_force(vectors, 5))
    actual = find_nearest(vectors, 5, excluded=sparse.csr_array(excluded))
    assert_array_equal(actual, find_nearest_by_brute_force(vectors, 5, excluded))


def test_search_skips_zero_vectors():
    vectors = np.array([[1, 0], [0, 0], [-1, 0]])
    assert find_nearest(vectors, 2).tolist() == [[2, -1], [-1, -1], [0, -1]]
    assert find_nearest(vectors * 0, 1).tolist() == [[-1]] * 3
    embedding = Embedding(Names("abc"), vectors)
    assert embedding.nearest("a") == [("c", -1.0)]
    with pytest.raises(InputError, match="no vector"):
        embedding.nearest("b")


def test_approximate_search_has_high_recall_for_any_thread_count(monkeypatch):
    monkeypatch.setattr(neighbors, "MAX_EXACT_SEARCH_NODES", 100)
    monkeypatch.setattr(neighbors, "NODES_PER_CLUSTER", 100)
    vectors = np.random.default_rng(0).normal(size=(2000, 6))
    actual = find_nearest(vectors, 5)
    is_recalled = (actual[:, :, None] == find_nearest_by_brute_force(vectors, 5)[:, None, :]).any(
        axis=1
    )
    assert is_recalled.mean() > 0.9
    assert_array_equal(actual, find_nearest(vectors, 5, threads=3))
