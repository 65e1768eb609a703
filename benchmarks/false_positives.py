"""Simulate every statistical claim, and print its false-positive rate or its power.

    python benchmarks/false_positives.py [--trials N] [--family TEXT] [CLAIM ...]

The exit code is 1 if a false-positive rate is significantly above the level.
"""

import argparse
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from common import THREADS
from scipy.stats import binomtest
from simulation.scenarios import SCENARIOS
from threadpoolctl import threadpool_limits

from graphmill.evaluation.paired import SIGNIFICANCE_LEVEL


def run_trial(scenario_index: int, seed: int) -> bool:
    with threadpool_limits(1):
        return SCENARIOS[scenario_index].run_trial(seed)


def main() -> int:
    names = list(dict.fromkeys(scenario.claim for scenario in SCENARIOS))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("claims", nargs="*", choices=names)
    parser.add_argument("--trials", type=int, help="the most trials of one family")
    parser.add_argument("--family", default="", help="only the families whose name has this text")
    arguments = parser.parse_args()
    exit_code = 0
    print("claim\tfamily\trate\tclaims\ttrials\tseconds")
    with ProcessPoolExecutor(THREADS) as pool:
        for name in arguments.claims or names:
            for index, scenario in enumerate(SCENARIOS):
                if scenario.claim != name or arguments.family not in scenario.family:
                    continue
                trial_count = min(scenario.trial_count, arguments.trials or scenario.trial_count)
                start = time.perf_counter()
                count = sum(pool.map(partial(run_trial, index), range(trial_count)))
                rate = "false positives" if scenario.is_null else "power"
                seconds = round(time.perf_counter() - start)
                print(
                    name, scenario.family, rate, count, trial_count, seconds, sep="\t", flush=True
                )
                test = binomtest(count, trial_count, SIGNIFICANCE_LEVEL, alternative="greater")
                if scenario.is_null and test.pvalue < SIGNIFICANCE_LEVEL:
                    exit_code = 1
    return exit_code


if __name__ == "__main__":
    raise SystemExit(main())
