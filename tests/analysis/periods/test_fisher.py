import numpy as np
from scipy.stats import fisher_exact

from graphmill.analysis.periods.fisher import Counts, adjust_p_values, compute_fisher_tests


def sample_counts(rng, trials, rates):
    return Counts(trials, rng.binomial(trials, rates)[None].astype(float))


def test_p_values_match_scipy():
    rng = np.random.default_rng(0)
    cases, controls = (sample_counts(rng, rng.integers(0, 30, 100), rate) for rate in (0.7, 0.3))
    p_values = compute_fisher_tests(cases, controls, np.arange(100)).p_values
    tables = np.array([[c.successes[0], c.trials - c.successes[0]] for c in (cases, controls)])
    expected = [fisher_exact(table, "greater").pvalue for table in tables.transpose(2, 0, 1)]
    np.testing.assert_allclose(p_values.clip(max=0.05), np.minimum(expected, 0.05))
    assert 30 < (p_values < 0.05).sum() < 90


def test_tarone_correction_holds_its_level_and_ignores_small_tables():
    rng, trials = np.random.default_rng(0), np.repeat([2, 40], [500, 5])
    rejections = 0
    for _ in range(400):
        cases, controls = (sample_counts(rng, trials, 0.5) for _ in range(2))
        tests = compute_fisher_tests(cases, controls, np.arange(len(trials)))
        rejections += adjust_p_values(*tests).min() < 0.05
    assert 0 < rejections <= 20
    np.testing.assert_allclose(adjust_p_values(np.array([0.001]), tests.min_p_values), 0.005)
