"""Per-item test scores of a run, pooled for paired tests against other runs."""

from typing import NamedTuple

import numpy as np

from graphmill.io.table_writer import Row

# Items are pooled by their ids, so that the file stays small and every run has the same pools.
POOL_COUNT = 101


class ItemScores(NamedTuple):
    """One split's scores by test item, with the baseline's. `ids` mean the same in every split.

    Where `is_counted` is false the item is a negative of a ranking metric, and its score is its
    influence on the metric. Those sum to zero: they add to the variance, and not to the mean.
    """

    ids: np.ndarray
    scores: np.ndarray
    baseline: np.ndarray
    is_counted: np.ndarray | None = None

    @property
    def counts(self) -> np.ndarray:
        return np.ones(len(self.ids)) if self.is_counted is None else self.is_counted

    def compute_mean(self) -> float:
        return float(self.scores.sum() / self.counts.sum())


def build_outcome_rows(
    setting: str, metric: str, items: ItemScores, split: int = 0, headline: bool = True
) -> list[Row]:
    """Return one split's rows of `outcomes.tsv`.

    Of the settings and metrics marked as `headline`, the last one summarizes the run.
    """
    pools = np.asarray(items.ids) % POOL_COUNT
    counts, totals, baselines = (
        np.bincount(pools, column) for column in (items.counts, items.scores, items.baseline)
    )
    return [
        {
            "setting": setting,
            "measure": metric,
            "headline": int(headline),
            "split": split,
            "pool": pool,
            "items": int(counts[pool]),
            "total": float(totals[pool]),
            "baseline": float(baselines[pool]),
        }
        for pool in np.unique(pools).tolist()
    ]
