"""Print how well class probabilities, prediction intervals and link scores are calibrated.

GRAPHMILL_MIRROR=... python benchmarks/calibration.py
"""

import numpy as np
from common import load_dataset
from simulation import calibration
from simulation.graphs import sample_planted, sample_small_groups
from threadpoolctl import threadpool_limits

from graphmill import AutoPropagation, NodePredictor

LABEL_SETTINGS = [(10, 0.5), (30, 0.5), (100, 0.5), (10, 0.15), (35, 0.15), (10, None), (30, None)]


def main() -> None:
    for estimator in (NodePredictor, AutoPropagation):
        for label_count, positive_rate in LABEL_SETTINGS:
            trials = [
                calibration.measure_class_probabilities(estimator, label_count, positive_rate, seed)
                for seed in range(100 if label_count == 10 and positive_rate else 30)
            ]
            means = "probability {:.3f}, accuracy {:.3f}, majority {:.3f}".format(
                *np.mean(trials, 0)
            )
            print(estimator.__name__, label_count, positive_rate or "planted", means, flush=True)

    coverages, bounds = zip(*map(calibration.measure_interval_coverage, range(20)), strict=True)
    print(
        "coverage by tenth", np.mean(coverages, axis=0).round(2), f"lowest bound {min(bounds):.2g}"
    )

    rng = np.random.default_rng(0)
    graphs = {"planted": sample_planted(rng, 200), "small groups": sample_small_groups(rng, 200)}
    graphs |= {name: load_dataset(name) for name in ("usair", "celegans-simple", "yeast")}
    for name, graph in graphs.items():
        counts, *sums = sum(calibration.measure_link_scores(graph, seed) for seed in range(10))
        cells = [
            f"{score / count:.3f} for {hits / count:.3f} ({count:,.0f})"
            for count, score, hits in zip(counts, *sums, strict=True)
            if count
        ]
        print(name, "score for frequency (pairs):", ", ".join(cells), flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
