"""Compare communities and their stability with planted groups: python communities.py [TRIALS]

The exit code is 1 if under 95% of a family's stable nodes are in their planted group.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
from common import THREADS
from simulation import groups

MIN_PRECISION = 0.95


def sample_planted(family: str, seed: int) -> groups.PlantedGraph:
    sample = (groups.SIGNED_PLANTED_GRAPHS | groups.STABILITY_GRAPHS)[family]
    return sample(np.random.default_rng([seed, *family.encode()]))


def run_recovery_trial(family: str, seed: int) -> float:
    return groups.compute_rand_index(sample_planted(family, seed))


def run_stability_trial(family: str, seed: int) -> np.ndarray:
    return groups.check_stable_nodes(sample_planted(family, seed))


def main(trial_count: int = 10) -> int:
    exit_code, seeds = 0, range(trial_count)
    with ProcessPoolExecutor(THREADS) as pool:
        print("family\tmean adjusted Rand index\tlowest")
        for family in groups.SIGNED_PLANTED_GRAPHS:
            indices = list(pool.map(partial(run_recovery_trial, family), seeds))
            print(f"{family}\t{np.mean(indices):.3f}\t{min(indices):.3f}", flush=True)
        print("\nfamily\tstable nodes\tin a wrong group")
        for family in groups.STABILITY_GRAPHS:
            is_correct = np.concatenate(list(pool.map(partial(run_stability_trial, family), seeds)))
            print(family, len(is_correct), np.sum(~is_correct), sep="\t", flush=True)
            exit_code |= is_correct.sum() < MIN_PRECISION * len(is_correct)
    return int(exit_code)


if __name__ == "__main__":
    raise SystemExit(main(*map(int, sys.argv[1:])))
