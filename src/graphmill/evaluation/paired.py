"""The paired t-test of two methods on the same test items and splits, and Holm's correction."""

import numpy as np
from scipy.special import stdtr

SIGNIFICANCE_LEVEL = 0.05
TEST_NAME = "paired t-test over held-out items and splits, with Holm's correction"


def compute_paired_p_value(
    differences: np.ndarray, item_counts: np.ndarray, one_sided: bool = False
) -> float:
    """Return the p-value of the mean difference. Both arrays are (splits, pools).

    A cell has the summed difference of the scores, and the number of test items. A cell without
    items may still have a difference: the influence of negatives on a ranking metric.

    The variance between splits and that between pools are added, since more splits of the same few
    items add little evidence. It is a t-test with Satterthwaite's degrees of freedom. If
    `one_sided`, the alternative is a positive mean.
    """
    if not item_counts.any():
        return 1.0
    mean = differences.sum() / item_counts.sum()
    variances, dofs = [], []
    for axis in (0, 1):
        sums, counts = differences.sum(axis=axis), item_counts.sum(axis=axis)
        if (group_count := np.count_nonzero(counts)) > 1:
            squares = np.sum((sums - mean * counts) ** 2) / counts.sum() ** 2
            variances.append(squares * group_count / (group_count - 1))
            dofs.append(group_count - 1)
    if not variances or mean == 0:
        return 1.0
    statistic, variance = mean if one_sided else abs(mean), sum(variances)
    tail = float(statistic < 0)
    if variance:
        dof = 1 / np.sum((np.array(variances) / variance) ** 2 / dofs)
        tail = stdtr(dof, -statistic / np.sqrt(variance))
    # The sign test bounds the p-value from below: a few pools can all agree by chance.
    sign_test_p_value = 2.0 ** -np.count_nonzero(differences.sum(axis=0)[item_counts.any(axis=0)])
    return float(min(max(tail, sign_test_p_value) * (1 if one_sided else 2), 1.0))


def adjust_p_values(p_values: np.ndarray, family_size: int) -> np.ndarray:
    """Apply Holm's step-down correction. The family's other hypotheses count as not rejected."""
    order, adjusted = np.argsort(p_values), np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(p_values[order] * (family_size - np.arange(len(order))))
    return np.minimum(adjusted, 1)
