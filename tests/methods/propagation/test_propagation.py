import pickle
import statistics
from pkgutil import resolve_name

import numpy as np
import pytest
from helpers import (
    compute_numerical_gradient,
    load_bundled,
    make_planted_partition,
    make_random_adjacency,
)
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone, is_classifier
from sklearn.datasets import load_digits
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neighbors import kneighbors_graph

from graphmill import (
    CAMLP,
    HMN,
    LGC,
    MAD,
    PARW,
    AutoPropagation,
    HarmonicRegressor,
    InputError,
    OMNIProp,
)
from graphmill.methods.propagation.compatibility import compute_path_loss, count_paths
from graphmill.methods.propagation.labeled_nodes import LabeledNodes
from graphmill.methods.registry import PROPAGATION_METHODS

NODE_COUNT, TRAIN_NODES, LABELS = 30, np.array([0, 4, 9, 15, 22]), np.array([0, 1, 2, 0, 0])
Y = np.zeros((NODE_COUNT, 3))
Y[TRAIN_NODES, LABELS] = 1
UNLABELED_NODES = np.setdiff1d(np.arange(NODE_COUNT), TRAIN_NODES)
EYE = np.eye(NODE_COUNT)
SYMMETRIC_H = [[0.1, 0.6, 0.3], [0.6, 0.2, 0.2], [0.3, 0.2, 0.5]]
ASYMMETRIC_H = [[0.8, 0.1, 0.1], [0.4, 0.5, 0.1], [0.4, 0.1, 0.5]]
CYCLIC_H = [[0.1, 0.8, 0.1], [0.1, 0.1, 0.8], [0.7, 0.1, 0.2]]


def compute_median_weight(W):
    return statistics.median_low(W[W > 0])


def solve_hmn(W):
    F = Y.copy()
    F[UNLABELED_NODES] = np.linalg.solve(
        (np.diag(W.sum(1)) - W)[np.ix_(UNLABELED_NODES, UNLABELED_NODES)], W[UNLABELED_NODES] @ Y
    )
    return F


def solve_lgc(W, alpha):
    return (1 - alpha) * np.linalg.solve(EYE - alpha * W / np.sqrt(np.outer(W.sum(1), W.sum(1))), Y)


def solve_parw(W, lamb):
    return np.linalg.solve(lamb * EYE + np.diag(W.sum(1)) - W, lamb * Y)


def solve_omni(W, lamb):
    prior, s = Y[TRAIN_NODES].mean(0), Y.copy()
    for _ in range(3000):
        t = (W.T @ s + lamb * prior) / (W.sum(0) + lamb)[:, None]
        s[UNLABELED_NODES] = ((W @ t + lamb * prior) / (W.sum(1) + lamb)[:, None])[UNLABELED_NODES]
    return s


def solve_camlp(W, beta, H=None):
    beliefs = np.where(Y.any(1, keepdims=True), Y, 1 / 3)
    H = np.eye(3) if H is None else np.array(H)
    system = np.kron(EYE + beta * np.diag(W.sum(1)), np.eye(3)) - beta * np.kron(W, H.T)
    return np.linalg.solve(system, beliefs.ravel()).reshape(NODE_COUNT, 3)


def solve_mad(W, mu1, mu2, mu3):
    distributions = W / W.sum(1, keepdims=True)
    h = -(distributions * np.log2(np.where(distributions > 0, distributions, 1))).sum(1)
    c = np.log(2) / np.log(2 + h)
    j = (1 - c) * np.sqrt(h) * Y.any(1)
    z = np.maximum(c + j, 1)
    modified_weights = (c / z)[:, None] * W + ((c / z)[:, None] * W).T
    system = np.diag(mu1 * j / z + mu2 * modified_weights.sum(1) + mu3) - mu2 * modified_weights
    return np.linalg.solve(system, mu1 * (j / z)[:, None] * Y)


@pytest.mark.parametrize("solver", ["cg", "iteration"])
@pytest.mark.parametrize(
    ("method", "closed_form", "parameters"),
    [
        (HMN, solve_hmn, {}),
        (LGC, solve_lgc, {"alpha": 0.99}),
        (PARW, solve_parw, {"lamb": 0.5}),
        (OMNIProp, solve_omni, {"lamb": 0.7}),
        (CAMLP, solve_camlp, {"beta": 0.1}),
        *[
            (CAMLP, solve_camlp, {"beta": 0.5, "H": H})
            for H in (SYMMETRIC_H, ASYMMETRIC_H, CYCLIC_H)
        ],
        (MAD, solve_mad, {"mu1": 1.0, "mu2": 0.05, "mu3": 0.01}),
    ],
)
def test_scores_equal_the_dense_closed_form(method, closed_form, parameters, solver):
    for seed in range(3):
        W = make_random_adjacency(NODE_COUNT, seed, directed=method is OMNIProp)
        model = method(graph=sparse.csr_array(W), solver=solver, class_mass=False, **parameters)
        expected = closed_form(W / compute_median_weight(W), **parameters)
        assert_allclose(model.fit(TRAIN_NODES, LABELS).scores_, expected, atol=2e-6)
        distributions = expected / expected.sum(1, keepdims=True)
        assert_allclose(model.predict_proba(np.arange(NODE_COUNT)), distributions, atol=1e-5)


@pytest.mark.parametrize(
    ("name", "expected"),
    [("harmonic-ten", [1 / 3, -1, -1 / 3, 1]), ("harmonic-path", [-0.5, 0, 0.5])],
)
def test_harmonic_regression_gives_the_exact_answers(name, expected):
    graph = load_bundled(name)
    known = np.isfinite(graph.values)
    model = HarmonicRegressor(graph).fit(graph.names[known], graph.values[known])
    assert_allclose(model.predict(graph.names[~known]), expected, atol=1e-9)


@pytest.mark.slow
def test_ridge_penalty_shrinks_toward_the_mean_and_can_be_searched():
    W, values = make_random_adjacency(NODE_COUNT, 0), np.array([3.0, -1, 8, 2, 5])
    W /= compute_median_weight(W)
    system = (np.diag(W.sum(1) + 2) - W)[np.ix_(UNLABELED_NODES, UNLABELED_NODES)]
    expected = np.linalg.solve(
        system, W[np.ix_(UNLABELED_NODES, TRAIN_NODES)] @ values + 2 * values.mean()
    )
    assert_allclose(
        HarmonicRegressor(50 * W, lamb=2).fit(TRAIN_NODES, values).predict(UNLABELED_NODES),
        expected,
    )
    path = sparse.diags_array([1.0, 1.0], offsets=[-1, 1], shape=(40, 40))
    nodes = np.random.default_rng(0).permutation(40)
    search = GridSearchCV(HarmonicRegressor(path), {"lamb": [10, 0]}, n_jobs=2).fit(
        nodes, 1.0 * nodes
    )
    assert pickle.loads(pickle.dumps(search)).best_params_ == {"lamb": 0}


CLASSIFIERS = [
    resolve_name("graphmill:" + method.code.partition(":")[2])
    for name, method in PROPAGATION_METHODS.items()
    if method.method_type == "classifier" and name != "majority"
]


@pytest.mark.parametrize("method", CLASSIFIERS)
class TestEveryClassifier:
    graph, classes = make_planted_partition(240, 2000, [1, 1, 1], 0.8)
    seeds = np.arange(0, 240, 4)

    def test_is_a_scikit_learn_estimator(self, method):
        model, labels = method(graph=self.graph), self.classes[self.seeds]
        assert is_classifier(model)
        with pytest.raises(NotFittedError):
            model.predict([0])
        assert cross_val_score(clone(model), self.seeds, labels, cv=3, n_jobs=2).mean() > 0.8
        search = GridSearchCV(model, {"n_jobs": [1, 2]}, cv=2).fit(self.seeds[:, None], labels)
        restored = pickle.loads(pickle.dumps(search.best_estimator_))
        assert_array_equal(restored.predict_proba([1, 2]), search.predict_proba([1, 2]))

    def test_fit_accepts_all_matrix_formats_without_mutation(self, method):
        pattern = self.graph > 0
        int64_matrix = pattern.astype(float)
        int64_matrix.indices = int64_matrix.indices.astype(np.int64)
        int64_matrix.indptr = int64_matrix.indptr.astype(np.int64)
        matrices = [
            pattern,
            int64_matrix,
            pattern.tocoo(),
            pattern.tolil(),
            sparse.csc_matrix(pattern),
            pattern.toarray(),
        ]
        probabilities = [
            method(matrix).fit(self.seeds, self.classes[self.seeds]).probabilities_
            for matrix in matrices
        ]
        for other in probabilities[1:]:
            assert_allclose(other, probabilities[0], atol=1e-9)
        assert (int64_matrix.data == 1).all()

    @pytest.mark.parametrize("unit", [1e-3, 1e3, 1e-200])
    def test_fit_is_invariant_to_weight_scale(self, method, unit):
        W = make_random_adjacency(NODE_COUNT, 1)
        unscaled, scaled = (method(weights).fit(TRAIN_NODES, LABELS) for weights in (W, W * unit))
        assert_allclose(scaled.probabilities_, unscaled.probabilities_, atol=1e-5)

    def test_fit_treats_minus_one_as_unlabeled(self, method):
        marked = np.full(NODE_COUNT, -1)
        marked[TRAIN_NODES] = LABELS
        W = make_random_adjacency(NODE_COUNT, 0)
        model = method(W).fit(np.arange(NODE_COUNT), marked)
        assert model.classes_.tolist() == [0, 1, 2]
        assert_array_equal(model.probabilities_, method(W).fit(TRAIN_NODES, LABELS).probabilities_)

    def test_one_class_gives_a_ranking(self, method):
        positives, others = np.arange(20), np.arange(20, 240)
        model = method(self.graph).fit(positives, ["ill"] * 20)
        assert roc_auc_score(self.classes[others] == 0, model.predict_proba(others)[:, 0]) > 0.95
        assert "not probabilities" in model.remark()

    def test_fit_and_predict_accept_node_names(self, method):
        model = method(load_bundled("karate")).fit(
            ["1", "2", "33", "34"], ["Hi", "Hi", "John", "John"]
        )
        assert model.predict(["4", "30"]).tolist() == ["Hi", "John"]
        with pytest.raises(InputError, match="Unknown node '0'"):
            model.predict([0])

    def test_unreached_nodes_get_the_prior_and_a_flag(self, method):
        disconnected = sparse.block_diag([self.graph, [[0, 1], [1, 0]], [[0]]])
        labels = self.classes[self.seeds]
        model = method(disconnected).fit(self.seeds, labels)
        assert np.flatnonzero(model.unreached_).tolist() == [240, 241, 242]
        assert_allclose(model.predict_proba([242])[0], np.bincount(labels) / len(labels))
        assert_allclose(model.probabilities_.sum(axis=1), 1)

    def test_fit_accepts_multilabel_indicators(self, method):
        indicators = np.column_stack([self.classes == 0, self.classes < 2, self.classes == 2])
        y_pred = method(self.graph).fit(self.seeds, indicators[self.seeds]).predict(np.arange(240))
        assert y_pred.shape == indicators.shape
        assert (y_pred == indicators).mean() > 0.75

    @pytest.mark.parametrize("graph", [[[0]], [[0, 0], [0, 0]], [[1, 1], [1, 0]]])
    def test_fit_handles_tiny_graphs_with_one_class(self, method, graph):
        assert set(method(np.array(graph)).fit([0], ["a"]).predict(range(len(graph)))) == {"a"}

    @pytest.mark.parametrize("nodes", [[-1, 2], [0, 240], [0.5, 1], ["a", "b"], [0], []])
    def test_fit_raises_on_invalid_nodes(self, method, nodes):
        with pytest.raises(InputError):
            method(self.graph).fit(nodes, [0, 1])


@pytest.mark.parametrize("method", [HMN, LGC, PARW, OMNIProp, CAMLP, MAD])
@pytest.mark.parametrize("sizes", [[1] * 5, [8, 4, 2, 1, 1]])
def test_defaults_predict_all_classes_when_scores_are_nearly_uniform(method, sizes):
    graph, classes = make_planted_partition(6000, 60_000, sizes, 0.7)
    labeled = np.random.default_rng(1).choice(6000, 120, replace=False)
    y_pred = method(graph).fit(labeled, classes[labeled]).predict(np.arange(6000))
    assert (y_pred == classes).mean() > 0.8
    assert len(set(y_pred)) == 5


def test_class_mass_does_not_force_the_last_few_nodes_into_different_classes():
    graph, classes = make_planted_partition(200, 1500, [1, 1], 0.8)
    assert HMN(graph).fit(np.arange(3, 200), classes[3:]).predict([0, 1, 2]).tolist() == [0, 0, 0]


@pytest.mark.parametrize("method", [PARW, MAD, LGC])
def test_nearest_label_is_predicted_despite_tiny_scores(method):
    path = sparse.diags_array([1.0, 1.0], offsets=[-1, 1], shape=(200, 200))
    model = method(path, class_mass=False).fit([0, 199], [0, 1])
    assert model.predict(np.arange(200)).tolist() == [0] * 100 + [1] * 100


def test_weight_normalization_preserves_parallel_edge_counts():
    W = 1.0 * (make_random_adjacency(NODE_COUNT, 0) > 0)
    W[0, 1] = W[1, 0] = 3
    assert_allclose(PARW(W).fit(TRAIN_NODES, LABELS).scores_, solve_parw(W, 1), atol=1e-7)


def test_empty_class_does_not_change_probabilities():
    W = make_random_adjacency(NODE_COUNT, 0)
    padded = HMN(W).fit(TRAIN_NODES, np.eye(5)[LABELS]).probabilities_
    assert_allclose(
        padded, np.pad(HMN(W).fit(TRAIN_NODES, LABELS).probabilities_, [(0, 0), (0, 2)])
    )


def test_a_long_path_is_solved_directly():
    path = sparse.diags_array([1.0, 1.0], offsets=[-1, 1], shape=(50_000, 50_000))
    model = HarmonicRegressor(path).fit([0, 49_999], [0, 49_999])
    assert_allclose(model.values_, np.arange(50_000), atol=1e-2)
    assert model.n_iter_ <= 300


def solve_by_elimination(W, labeled, distributions):
    """Return the exact harmonic function by Gaussian elimination without subtraction."""
    free = np.setdiff1d(np.arange(len(W)), labeled)
    matrix = np.hstack([W[np.ix_(free, free)], W[np.ix_(free, labeled)] @ distributions])
    free_count = len(free)
    for i in range(free_count):
        matrix[i, : i + 1] = 0
        matrix[i] /= matrix[i].sum()
        matrix[i + 1 :] += np.outer(matrix[i + 1 :, i], matrix[i])
    values = np.zeros((free_count, distributions.shape[1]))
    for i in reversed(range(free_count)):
        values[i] = matrix[i, free_count:] + matrix[i, :free_count] @ values
    return free, values


@pytest.mark.parametrize("sharpness", [0.01, 0.03, 0.05, 0.1, 0.4])
def test_gaussian_weights_of_any_range_give_the_exact_harmonic_function(sharpness):
    images, digits = (part[:300] for part in load_digits(return_X_y=True))
    W = kneighbors_graph(images, 10, mode="distance")
    W.data = np.exp(-sharpness * W.data**2)
    W, labeled = W.maximum(W.T), np.arange(20)
    free, expected = solve_by_elimination(W.toarray(), labeled, np.eye(10)[digits[labeled]])
    assert_allclose(HMN(W).fit(labeled, digits[labeled]).scores_[free], expected, atol=1e-3)
    values = HarmonicRegressor(W).fit(labeled, digits[labeled]).predict(free)
    assert_allclose(values, expected @ np.arange(10), atol=1e-2)


def test_solver_is_stable_when_one_class_converges_early():
    path = sparse.diags_array([1.0, 1.0], offsets=[-1, 1], shape=(500, 500))
    graph = sparse.block_diag([path, make_random_adjacency(5, 0)])
    scores = HMN(graph).fit([0, 499, 500], [0, 1, 2]).scores_
    assert_allclose(scores[:500, 1], np.linspace(0, 1, 500), atol=1e-6)
    assert_allclose(scores[500:, 2], 1)


@pytest.mark.slow
def test_auto_pools_many_classes_for_selection_only():
    graph, classes = make_planted_partition(2100, 20_000, [1] * 70, 0.9)
    model = AutoPropagation(graph).fit(np.arange(0, 2100, 3), classes[::3])
    assert "pooled into 64" in model.explanation_
    assert is_classifier(model.best_estimator_)
    assert model.score(np.arange(2100), classes) > 0.95


def test_a_directed_graph_is_symmetrised_without_doubling():
    W = make_random_adjacency(NODE_COUNT, 0, directed=True)
    model = HMN(W).fit(TRAIN_NODES, LABELS)
    assert model.symmetrised_
    assert_allclose(model.scores_, solve_hmn(np.maximum(W, W.T)), atol=1e-6)
    assert not HMN(W + W.T).fit(TRAIN_NODES, LABELS).symmetrised_


def test_probabilities_are_identical_for_any_n_jobs():
    graph, classes = make_planted_partition(40_000, 150_000, [1] * 18, 0.8)
    labeled = np.arange(0, 40_000, 10)
    serial, parallel = (
        LGC(graph, alpha=0.5, n_jobs=n).fit(labeled, classes[labeled]) for n in (1, 3)
    )
    assert serial.probabilities_.tobytes() == parallel.probabilities_.tobytes()
    assert serial.score(np.arange(40_000), classes) > 0.7


def test_fit_warns_at_max_iter_and_raises_on_invalid_parameters():
    W = make_random_adjacency(NODE_COUNT, 0)
    with pytest.warns(ConvergenceWarning):
        assert "short of the answer" in HMN(W, max_iter=2).fit(TRAIN_NODES, LABELS).remark()
    with pytest.raises(InputError, match=r"alpha=1\.5"):
        LGC(W, alpha=1.5).fit(TRAIN_NODES, LABELS)
    with pytest.raises(InputError, match="No weight is positive"):
        LGC(-W).fit(TRAIN_NODES, LABELS)


def test_path_counts_equal_an_enumeration():
    W = make_random_adjacency(8, 3) > 0
    labeled = LabeledNodes.from_targets(np.arange(8), np.arange(8) % 2, 8)
    expected = np.zeros((5, 2, 2))
    paths = [(a, b) for a, b in np.argwhere(W)]
    for length in range(5):
        for path in paths:
            expected[length, path[0] % 2, path[-1] % 2] += 1
        paths = [(*p, other) for p in paths for other in np.flatnonzero(W[p[-1]]) if other != p[-2]]
    assert_allclose(count_paths(sparse.csr_array(W), labeled), expected)


def test_compatibility_gradient_equals_finite_differences():
    rng = np.random.default_rng(0)
    logits = rng.normal(size=(2, 3, 3))
    observed = rng.random((5, 3, 3))
    length_weights = rng.random((5, 3, 1))
    expected = compute_numerical_gradient(
        lambda x: compute_path_loss(x, observed, length_weights)[0].sum(), logits
    )
    assert_allclose(compute_path_loss(logits, observed, length_weights)[1], expected, atol=1e-7)


@pytest.mark.parametrize(("shift", "expected_pattern"), [(0, "alike"), (1, "unlike")])
def test_compatibility_and_mixing_pattern_are_recovered_from_few_labels(shift, expected_pattern):
    graph, classes = make_planted_partition(4000, 30_000, [1, 1], 0.8, shift=shift)
    labeled = np.arange(0, 4000, 80)
    planted_h = np.roll([[0.9, 0.1], [0.1, 0.9]], shift, axis=0)
    assert_allclose(
        CAMLP(graph, H="estimate").fit(labeled, classes[labeled]).H_, planted_h, atol=0.08
    )
    model = AutoPropagation(graph).fit(labeled, classes[labeled])
    assert model.neighbours_ == expected_pattern
    assert model.choice_ in model.explanation_
    assert model.score(np.arange(4000), classes) > 0.9
