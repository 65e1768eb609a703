"""Comparison of the variants of one task on one data set: mean scores and paired tests."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from graphmill.evaluation.paired import SIGNIFICANCE_LEVEL, adjust_p_values, compute_paired_p_value

LABEL_COLUMNS = ("task", "dataset", "setting", "measure", "variant", "title")

# The columns of `standings/DATASET.tsv`, each with its field of `Comparison`.
COLUMNS = {
    "task": "task",
    "dataset": "dataset",
    "setting": "setting",
    "measure": "measure",
    "headline": "headline",
    "variant": "variant",
    "title": "title",
    "mean": "mean",
    "sd": "std",
    "splits": "split_count",
    "test_items": "mean_test_size",
    "baseline": "baseline",
    "beats_baseline": "beats_baseline",
    "baseline_p_value": "baseline_p_value",
    "leads": "has_best_mean",
    "p_value": "p_value",
    "place": "status",
}


@dataclass
class Comparison:
    """One variant's result in one setting, compared with the best variant and the baseline.

    `mean` and `std` are the mean and the sample standard deviation over all `split_count` splits of
    all seeds. `p_value` tests the gap to the variant that `has_best_mean`. `status` is "best" only
    if every other variant is significantly worse, and "tied" for the best variant and all that a
    paired test cannot distinguish from it. `baseline_p_value` tests the gain over the baseline,
    one-sided. Both p-values have Holm's correction.
    """

    task: str
    dataset: str
    setting: str
    measure: str
    headline: bool
    variant: str
    title: str
    mean: float
    std: float | None
    split_count: int
    mean_test_size: float
    baseline: float
    beats_baseline: bool
    baseline_p_value: float
    has_best_mean: bool
    p_value: float
    status: Literal["best", "tied", "behind"]


def compare_in_setting(
    outcomes: pd.DataFrame, higher_is_better: bool, headline: bool
) -> list[Comparison]:
    """Return a `Comparison` for each variant in `outcomes`.

    `outcomes` has the `outcomes.tsv` rows of all runs for one setting and metric, with
    `LABEL_COLUMNS` and `seed`.
    """
    sign = 1 if higher_is_better else -1
    variants = outcomes.drop_duplicates("variant").to_dict("records")
    item_counts, totals, baselines = _to_arrays(outcomes)
    scores = [_compute_split_scores(*arrays) for arrays in zip(totals, item_counts, strict=True)]
    best_index = int(np.argmax([sign * by_split.mean() for by_split in scores]))
    # The best variant is selected by the same scores, so the family is all pairs of variants.
    p_values, others = np.ones(len(variants)), np.delete(np.arange(len(variants)), best_index)
    for i in others.tolist():
        is_shared = (item_counts[i].any(axis=1) & item_counts[best_index].any(axis=1))[:, None]
        differences = (totals[best_index] - totals[i]) * is_shared
        p_values[i] = compute_paired_p_value(
            differences, np.minimum(item_counts[i], item_counts[best_index])
        )
    p_values[others] = adjust_p_values(p_values[others], math.comb(len(variants), 2))
    is_tied = p_values >= SIGNIFICANCE_LEVEL
    gains = zip(sign * (totals - baselines), item_counts, strict=True)
    baseline_p_values = adjust_p_values(
        np.array([compute_paired_p_value(*arrays, one_sided=True) for arrays in gains]),
        len(variants),
    )

    comparisons = []
    for i, variant_row in enumerate(variants):
        mean, split_count = float(scores[i].mean()), len(scores[i])
        baseline = float(_compute_split_scores(baselines[i], item_counts[i]).mean())
        status: Literal["best", "tied", "behind"] = "behind"
        if is_tied[i]:
            status = "tied" if is_tied.sum() > 1 else "best"
        comparisons.append(
            Comparison(
                **{key: variant_row[key] for key in LABEL_COLUMNS},
                headline=headline,
                mean=mean,
                std=float(scores[i].std(ddof=1)) if split_count > 1 else None,
                split_count=split_count,
                mean_test_size=float(item_counts[i].sum() / split_count),
                baseline=baseline,
                beats_baseline=bool(baseline_p_values[i] < SIGNIFICANCE_LEVEL),
                baseline_p_value=float(baseline_p_values[i]),
                has_best_mean=i == best_index,
                p_value=float(p_values[i]),
                status=status,
            )
        )
    return comparisons


def _to_arrays(outcomes: pd.DataFrame) -> np.ndarray:
    """Return the item counts, totals and baselines, each (variants, splits of all seeds, pools)."""
    variant = pd.factorize(outcomes.variant)[0]
    split = np.unique(outcomes[["seed", "split"]].to_numpy(), axis=0, return_inverse=True)[1]
    pool = outcomes.pool.to_numpy()
    arrays = np.zeros((3, variant.max() + 1, split.max() + 1, pool.max() + 1))
    for array, column in zip(arrays, ("items", "total", "baseline"), strict=True):
        np.add.at(array, (variant, split, pool), outcomes[column].to_numpy())
    return arrays


def _compute_split_scores(totals: np.ndarray, item_counts: np.ndarray) -> np.ndarray:
    """Return the mean score of each split that the variant ran."""
    was_run = item_counts.any(axis=1)
    return totals[was_run].sum(axis=1) / item_counts[was_run].sum(axis=1)
