import numpy as np
import pytest
from helpers import make_graph
from numpy.testing import assert_array_equal
from scipy import stats

from graphmill.methods.block_model.covariates import (
    UnsuitableModelError,
    build_candidate_covariates,
)

RNG = np.random.default_rng(0)
COUNTS = RNG.geometric(0.5, 200) + 1.0
REALS = RNG.lognormal(size=200)


def build_candidates(values, weights):
    return build_candidate_covariates(make_graph([[0, 1]] * len(values), weights=values), weights)


@pytest.mark.parametrize(
    ("model", "values", "reason"),
    [
        ("log-normal", [0], "1 zero"),
        ("poisson", [0.5], "1 fractional"),
        ("exponential", [-1], "1 negative"),
        ("normal", [3] * 78, "are equal"),
        ("log-normal", [0.1] * 78, "are equal"),
        ("exponential", REALS * (COUNTS > 2), "heavily tied"),
        ("normal", COUNTS, "heavily tied"),
        ("log-normal", COUNTS, "heavily tied"),
    ],
)
def test_candidates_raise_on_unsupported_values(model, values, reason):
    with pytest.raises(UnsuitableModelError, match=reason):
        build_candidates(values, model)


def test_log_normal_adds_jacobian_and_is_comparable_only_with_real_models():
    log_normal, normal, counts = (
        build_candidates([2, 8], m)[0] for m in ("log-normal", "normal", "poisson")
    )
    assert log_normal.columns[0].tolist() == normal.columns[0].tolist() == [-1, 1]
    assert log_normal.extra_length == pytest.approx(np.log(16) + 2 * np.log(np.log(2)))
    assert normal.extra_length == pytest.approx(2 * np.log(3))
    assert log_normal.data_description == normal.data_description != counts.data_description


@pytest.mark.parametrize(
    ("values", "expected_models"),
    [
        (COUNTS, ["rank", "geometric", "poisson", "binomial"]),
        (REALS, ["rank", "log-normal", "normal", "exponential"]),
        (np.append(REALS, 0), ["rank", "normal", "exponential"]),
        (np.pi**COUNTS, ["rank"]),
        (np.minimum(RNG.integers(400, 1200, 200), 999), ["rank"]),
        (np.full(9, 7.0), [""]),
    ],
)
@pytest.mark.parametrize("unit", [1000, 0.001, 1 / 3])
def test_auto_candidates_are_unit_invariant(values, expected_models, unit):
    unscaled, scaled = build_candidates(values, "auto"), build_candidates(unit * values, "auto")
    assert (
        [candidate.weight_model for candidate in unscaled]
        == [candidate.weight_model for candidate in scaled]
        == expected_models
    )
    for first, second in zip(unscaled, scaled, strict=True):
        assert_array_equal(first.columns, second.columns)


@pytest.mark.parametrize(
    "distribution",
    [stats.lognorm(2, scale=50), stats.uniform(0, 7), stats.geom(0.3), stats.poisson(4)],
)
def test_rank_length_slightly_exceeds_true_negative_log_likelihood(distribution):
    values = distribution.rvs(20_000, random_state=0).astype(float)
    is_count = hasattr(distribution, "logpmf")
    if distribution.dist.name == "uniform":
        values[0] = 0
    ranks, other, *_ = build_candidates(values, "auto")
    length = ranks.extra_length - stats.norm.logpdf(ranks.columns[0]).sum()
    true_length = -(distribution.logpmf if is_count else distribution.logpdf)(values).sum()
    assert 0 < (length - true_length) / len(values) < 0.07
    assert ranks.data_description == other.data_description


def test_counts_are_divided_by_their_gcd():
    assert_array_equal(build_candidates(1000 * COUNTS, "poisson")[0].columns[0], COUNTS)
