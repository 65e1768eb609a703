import numpy as np
import pytest
from helpers import load_results

from graphmill.io.table_writer import build_metric_rows, write_rows


@pytest.mark.parametrize(("seed_count", "split_count"), [(3, 4), (1, 4), (3, 1)])
def test_aggregate_scores_pools_std_over_splits_and_seeds(tmp_path, seed_count, split_count):
    scores, runs = np.random.default_rng(0).normal(80, 3, (seed_count, split_count)), []
    names = dict.fromkeys(["task", "dataset", "method", "variant", "title", "color"], "x")
    for seed, seed_scores in enumerate(scores):
        metrics = {
            "accuracy": seed_scores.mean(),
            "accuracy_sd": seed_scores.std(),
            "splits": split_count,
        }
        write_rows(tmp_path / str(seed) / "metrics.tsv", build_metric_rows("all", metrics))
        runs.append(names | {"seed": seed, "directory": str(seed)})
    aggregated = load_results(tmp_path, "x", runs).aggregate_scores("x").iloc[0]
    assert aggregated.accuracy == pytest.approx(scores.mean())
    assert aggregated.accuracy_sd == pytest.approx(scores.std(ddof=1))
