import numpy as np
import pytest
from helpers import make_planted_partition
from numpy.testing import assert_allclose

from graphmill import InputError, NodeRegressor

PATH = np.eye(6, k=1) + np.eye(6, k=-1)


def test_regressor_approaches_noise_variance_with_nominal_coverage():
    rng = np.random.default_rng(0)
    graph, groups = make_planted_partition(2400, 20_000, [1, 1, 1], 0.8)
    features = rng.normal(size=(2400, 3))
    values = 1900 + 3 * groups + 2 * features[:, 0] + rng.normal(size=2400)
    train, test = np.split(rng.permutation(2400), [600])
    leaky_features = np.column_stack([features, np.log(values - 1800)])
    model = NodeRegressor(graph, features=leaky_features).fit(train, values[train])
    assert model.copies_ == ["x3"]
    assert 0.9 < np.mean((model.predict(test) - values[test]) ** 2) < 1.5  # the variance is 11
    for coverage in (0.5, 0.9):
        low, high = model.predict_interval(test, coverage).T
        is_covered = (low <= values[test]) & (values[test] <= high)
        assert is_covered.mean() == pytest.approx(coverage, abs=0.05)
    assert_allclose(model.predict_interval(train).T, [values[train]] * 2)


def test_regressor_is_equivariant_to_affine_scaling():
    graph, groups = make_planted_partition(200, 900, [1, 1], 0.8)
    values, nodes = groups + np.random.default_rng(0).normal(size=200), np.arange(0, 200, 4)
    unscaled = NodeRegressor(graph).fit(nodes, values[nodes]).values_
    scaled = NodeRegressor(graph).fit(nodes, 1e9 * values[nodes] - 5e9).values_
    assert_allclose(scaled / 1e9 + 5, unscaled, atol=1e-3)


def test_regressor_handles_few_or_constant_values():
    model = NodeRegressor(PATH).fit([0, 5], [3, 3])
    assert_allclose(model.values_, 3)
    assert model.predict_interval([2]).tolist() == [[-np.inf, np.inf]]
    assert_allclose(NodeRegressor(PATH).fit([0], [7]).values_, 7)
    with pytest.raises(InputError, match="coverage=90"):
        model.predict_interval([2], 90)


def test_skewed_counts_with_zeros_get_wider_intervals_for_larger_predictions():
    rng = np.random.default_rng(0)
    graph, _ = make_planted_partition(600, 3000, [1, 1], 0.8)
    feature = rng.normal(size=600)
    counts = rng.poisson(np.exp(1 + feature))
    model = NodeRegressor(graph, features=feature).fit(np.arange(300), counts[:300])
    test = 300 + np.argsort(model.predict(np.arange(300, 600)))
    low, high = model.predict_interval(test).T
    assert model.log_scale_ and low.min() >= 0
    assert np.mean((high - low)[-30:]) > 3 * np.mean((high - low)[:30])
    assert np.mean((low <= counts[test]) & (counts[test] <= high)) == pytest.approx(0.9, abs=0.05)
    assert model.predict(test).mean() == pytest.approx(counts[test].mean(), rel=0.15)
