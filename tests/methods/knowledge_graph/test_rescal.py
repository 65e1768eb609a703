import numpy as np
import pytest
from helpers import load_bundled
from numpy.testing import assert_allclose

from graphmill import RESCAL
from graphmill.core.threads import WorkerPool
from graphmill.methods.knowledge_graph.als import ALSIteration, build_slices
from graphmill.methods.knowledge_graph.spectral import compute_leading_eigenvectors


def test_fit_predicts_three_triples_on_presidents():
    triples = load_bundled("presidents")
    model = RESCAL(rank=3, reg=0.01).fit(triples)
    scores = np.einsum(
        "ia,kab,jb->ikj",
        model.entity_embedding_,
        model.relation_embedding_,
        model.entity_embedding_,
    )
    scores[tuple(triples.ids.T)] = 0
    predicted = {
        (triples.entities[h], triples.relations[r], triples.entities[t]): round(scores[h, r, t], 2)
        for h, r, t in np.argwhere(scores > 0.1)
    }
    assert predicted == {
        ("Al", "vicePresidentOf", "John"): 0.49,
        ("Lyndon", "vicePresidentOf", "Bill"): 0.36,
        ("Bill", "party", "Party X"): 0.13,
    }
    # The other two would give a vice president a second president.
    assert model.missing().iloc[0].tolist()[:3] == ["Bill", "party", "Party X"]
    assert not {"Al", "Lyndon"} & set(model.missing()["head"])


@pytest.mark.parametrize("reg", [0.0, 0.7])
def test_als_iteration_equals_dense_kronecker_solution(reg):
    rng = np.random.default_rng(0)
    X = (rng.random((4, 9, 9)) < 0.25).astype(float)
    X[1, :, 2:], X[2, 2:], X[3] = 0, 0, 0
    slices = build_slices(np.argwhere(X)[:, [1, 0, 2]], 4)
    with WorkerPool(2) as workers:
        iteration = ALSIteration(rng.normal(size=(9, 3)), reg, workers)
        A, relation_matrices, (objective, updated) = (
            iteration.entities,
            iteration.solve_relations(slices),
            iteration.update_entities(slices),
        )
    Z, G = np.kron(A, A), A.T @ A
    R = np.array(
        [np.linalg.solve(Z.T @ Z + reg * np.eye(9), Z.T @ x.ravel()).reshape(3, 3) for x in X]
    )
    assert_allclose(relation_matrices, R, atol=1e-10)
    assert objective == pytest.approx(
        ((X - A @ R @ A.T) ** 2).sum() + reg * ((A**2).sum() + (R**2).sum())
    )
    numerator = (X @ A @ R.mT + X.mT @ A @ R).sum(0)
    denominator = (R @ G @ R.mT + R.mT @ G @ R).sum(0) + reg * np.eye(3)
    assert_allclose(updated, numerator @ np.linalg.inv(denominator), atol=1e-9)


def test_power_iteration_spans_leading_eigenvectors():
    # Stars have the eigenvalues ±√(leaves), with half of each eigenvector's weight on the hub.
    hubs = np.repeat(np.arange(102), [900, 700] + [2] * 100)
    triple_ids = np.column_stack([hubs, np.zeros_like(hubs), 102 + np.arange(len(hubs))])
    with WorkerPool(1) as workers:
        vectors = compute_leading_eigenvectors(triple_ids, 102 + len(hubs), 4, 0, workers)
    assert_allclose(vectors.T @ vectors, np.eye(4), atol=1e-4)
    assert_allclose((vectors[:3] ** 2).sum(axis=1), [1, 1, 0], atol=1e-4)


def test_fit_converges_and_is_independent_of_thread_count():
    triple_ids = np.random.default_rng(0).integers([5000, 6, 5000], size=(20_000, 3))
    serial, parallel = (RESCAL(rank=8, reg=0.1, tol=1e-3, n_jobs=n).fit(triple_ids) for n in (1, 3))
    assert serial.relation_embedding_.tobytes() == parallel.relation_embedding_.tobytes()
    assert len(serial.history_) < 50


def test_fit_is_finite_with_excess_rank_and_zero_reg():
    model = RESCAL(rank=50, reg=0).fit([[0, 0, 1], [5, 1, 1]])
    assert model.predict_tails(0, 0)[0].score == pytest.approx(1)
