"""How firmly each node belongs to its community, under subsampling of the edges."""

from collections.abc import Iterator

import numpy as np

from graphmill.analysis.communities.leiden import Leiden
from graphmill.core.threads import WorkerPool

# A bootstrap's repeated edges attract spurious small communities, and it doubles the noise: even
# a partition that is 99% right then has almost no stable node.
# With folds, every pair is left out equally often, so no leaf is stable by chance.
FOLD_COUNT = 7
# The number of refits is about this budget over the number of adjacent pairs.
PAIR_BUDGET = 2_000_000
MIN_REPEATS, MAX_REPEATS = 3, 14
LEIDEN_PASSES = 2
MIN_JACCARD_INDEX = 0.5
STABLE_THRESHOLD = 0.9


def compute_stability(
    leiden: Leiden, membership: np.ndarray, seed: int, resolution: float = 1, n_jobs: int | None = 1
) -> np.ndarray:
    """Return the fraction of refits in which each node keeps its community in `membership`.

    A refit leaves out one of `FOLD_COUNT` random folds of the pairs. It starts from singletons,
    since a search from `membership` would stay near it in a random graph too. A node without
    neighbors gets NaN.
    """
    is_link = np.not_equal(*leiden.endpoints) & (leiden.weights != 0)
    rng = np.random.default_rng([seed, *b"stability"])
    repeat_count = PAIR_BUDGET // (FOLD_COUNT * max(len(is_link), 1))
    repeat_count = min(max(repeat_count, MIN_REPEATS), MAX_REPEATS)

    def generate_refits() -> Iterator[tuple[np.ndarray, int]]:
        for _ in range(repeat_count):
            folds = rng.permutation(len(is_link)) % FOLD_COUNT
            for fold in range(FOLD_COUNT):
                yield folds != fold, int(rng.integers(2**31))

    def run_refit(refit: tuple[np.ndarray, int]) -> np.ndarray:
        keep_mask, refit_seed = refit
        communities = leiden.find_partition(
            refit_seed, resolution, LEIDEN_PASSES, pair_weights=leiden.weights * keep_mask
        )
        return find_retained_nodes(membership, communities.membership)

    with WorkerPool(n_jobs) as pool:
        retained_counts = sum(pool.stream(run_refit, generate_refits()), np.zeros(len(membership)))
    has_neighbors = np.bincount(leiden.endpoints[:, is_link].ravel(), minlength=len(membership)) > 0
    return np.where(has_neighbors, retained_counts / (repeat_count * FOLD_COUNT), np.nan)


def summarize_stability(stability: np.ndarray) -> dict[str, float]:
    """Return the mean and the fraction above `STABLE_THRESHOLD`, among nodes with neighbors."""
    values = stability[~np.isnan(stability)]
    if not len(values):
        return {}
    return {
        "mean_stability": float(values.mean()),
        "stable_fraction": float(np.mean(values > STABLE_THRESHOLD)),
    }


def find_retained_nodes(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the mask of the nodes whose groups in two partitions are mostly the same nodes.

    Their Jaccard index is above `MIN_JACCARD_INDEX`, so a group has at most one counterpart.
    """
    _, cells, counts = np.unique(
        first * len(first) + second, return_inverse=True, return_counts=True
    )
    union_sizes = np.bincount(first)[first] + np.bincount(second)[second] - counts[cells]
    return counts[cells] > MIN_JACCARD_INDEX * union_sizes
