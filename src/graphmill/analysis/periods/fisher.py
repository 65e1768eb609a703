"""One-sided Fisher exact tests on many 2×2 tables, with Tarone's (1990) correction."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit, gammaln, logit
from scipy.stats import hypergeom

from graphmill.evaluation.paired import SIGNIFICANCE_LEVEL


@dataclass
class Counts:
    """`trials` is (groups,). `successes` is (scalings, groups), and may be fractional."""

    trials: np.ndarray
    successes: np.ndarray

    @classmethod
    def from_groups(cls, groups: np.ndarray, outcomes: np.ndarray, group_count: int) -> Self:
        """Sum `outcomes` of shape (scalings, items), each in [0, 1], by the items' `groups`."""
        successes = [np.bincount(groups, row, group_count) for row in outcomes]
        return cls(np.bincount(groups, minlength=group_count), np.array(successes))

    def __getitem__(self, groups: np.ndarray) -> Counts:
        return Counts(self.trials[groups], self.successes[:, groups])

    def average(self, other: Counts) -> Counts:
        """Return counts with the mean of the two log odds, and about that mean's precision."""
        log_odds = [logit((c.successes + 0.5) / (c.trials + 1)) for c in (self, other)]
        trials = 4 * self.trials * other.trials / np.maximum(self.trials + other.trials, 1)
        return Counts(trials, trials * expit(np.mean(log_odds, axis=0)))

    def subtract_from_total(self, outcomes: np.ndarray) -> Counts:
        """Return, for each group, the counts of all other items of `outcomes`."""
        totals = outcomes.sum(axis=1, keepdims=True)
        return Counts(outcomes.shape[1] - self.trials, totals - self.successes)

    def round(self, design_effect: float) -> tuple[np.ndarray, np.ndarray]:
        """Return `trials` and `successes` over `design_effect`, as integers."""
        trials = np.rint(self.trials / design_effect)
        return trials, np.rint(self.successes * trials / np.maximum(self.trials, 1)).clip(0, trials)


class FisherResult(NamedTuple):
    """The p-value of each selected table, and the least attainable p-value of every table."""

    p_values: np.ndarray
    min_p_values: np.ndarray


def compute_fisher_tests(
    cases: Counts, controls: Counts, selection: np.ndarray, design_effect: float = 1
) -> FisherResult:
    """Test whether `cases` have a higher success rate than `controls`, at the indices `selection`.

    A p-value is the largest over the scalings, and 1 if it is certainly above the level. The counts
    are divided by `design_effect`, which multiplies their variance by it.
    """
    case_trials, case_successes = cases.round(design_effect)
    control_trials, control_successes = controls.round(design_effect)
    trials, successes = case_trials + control_trials, case_successes + control_successes
    extremes = np.minimum(case_trials, successes[0])
    min_p_values = _compute_probabilities(extremes, trials, successes[0], case_trials)
    observed = np.array(np.broadcast_arrays(case_successes, trials, successes, case_trials))
    observed = observed[:, :, selection]
    # The tail is at least its first term, which is much faster to compute.
    is_extreme = (_compute_probabilities(*observed) <= SIGNIFICANCE_LEVEL).all(axis=0)
    count, *margins = observed[:, :, is_extreme]
    p_values = np.ones(len(selection))
    p_values[is_extreme] = hypergeom.sf(count - 1, *margins).max(axis=0)
    return FisherResult(p_values, min_p_values[min_p_values <= SIGNIFICANCE_LEVEL])


def adjust_p_values(p_values: np.ndarray, min_p_values: np.ndarray) -> np.ndarray:
    """Multiply each p-value by the number of tests in its family that could be as small.

    `min_p_values` has the least attainable p-values of the family. This controls the family-wise
    error rate as Bonferroni's correction does, without counting the tables that are too small.
    """
    test_counts = np.searchsorted(np.sort(min_p_values), p_values * (1 + 1e-6), side="right")
    return np.minimum(p_values * np.maximum(test_counts, 1), 1)


def _compute_probabilities(
    case_successes: np.ndarray, trials: np.ndarray, successes: np.ndarray, case_trials: np.ndarray
) -> np.ndarray:
    """Return the hypergeometric probability of each table, given its margins."""
    return np.exp(
        _compute_log_binomial(case_trials, case_successes)
        + _compute_log_binomial(trials - case_trials, successes - case_successes)
        - _compute_log_binomial(trials, successes)
    )


def _compute_log_binomial(total: np.ndarray, count: np.ndarray) -> np.ndarray:
    return gammaln(total + 1) - gammaln(count + 1) - gammaln(total - count + 1)
