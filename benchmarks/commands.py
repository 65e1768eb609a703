"""Measure the time from a command to its report, against the targets for two cores.

    python benchmarks/commands.py [EDGES ...] [--default-study]

Each command runs in a new directory. A small warm-up run fills the kernel cache.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from common import THREADS, measure_time, sample_planted_edges

ANALYZE_SECONDS = {1_000: 8, 100_000: 30, 1_000_000: 240}
DEFAULT_STUDY_SECONDS = 30
ANALYZE_ARGUMENTS = ["analyze", "edges.tsv", "--labels", "labels.tsv", "--out", "."]


def write_graph(directory: Path, edge_count: int) -> None:
    """Write edges.tsv and labels.tsv for a graph with five classes and half its nodes labeled."""
    endpoints, classes = sample_planted_edges(max(edge_count // 5, 20), edge_count, 5)
    labeled = np.unique(endpoints)[::2]
    np.savetxt(
        directory / "edges.tsv", endpoints.T, "n%d\tn%d", header="source\ttarget", comments=""
    )
    rows = np.column_stack([labeled, classes[labeled]])
    np.savetxt(directory / "labels.tsv", rows, "n%d\tc%d", header="node\tlabel", comments="")


def measure_command(arguments: list[str], edge_count: int | None, cores: int) -> str:
    """Return the wall and CPU seconds of the command, and its three slowest steps."""
    command = [sys.executable, "-m", "graphmill", *arguments, "--cores", str(cores)]
    with tempfile.TemporaryDirectory() as directory:
        if edge_count:
            write_graph(Path(directory), edge_count)
        before = os.times()
        seconds, process = measure_time(
            lambda: subprocess.run(command, cwd=directory, capture_output=True, text=True)
        )
        after = os.times()
        if process.returncode:
            sys.exit(process.stderr)
        lines = Path(directory, "results/timings.tsv").read_text().splitlines()[1:]
    cpu = after.children_user + after.children_system - before.children_user
    cpu -= before.children_system
    steps = sorted((line.split("\t") for line in lines), key=lambda step: -float(step[2]))
    slowest = ", ".join(f"{step[1]} {float(step[2]):.1f} s" for step in steps[:3])
    return f"{seconds:.1f} s, {cpu:.1f} s of CPU. Slowest: {slowest}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("edges", type=int, nargs="*", default=list(ANALYZE_SECONDS))
    parser.add_argument("--default-study", action="store_true")
    parser.add_argument("--cores", type=int, default=THREADS)
    options = parser.parse_args()
    measure_command(ANALYZE_ARGUMENTS, 1_000, options.cores)
    for edge_count in options.edges:
        target = (
            f" (target {ANALYZE_SECONDS[edge_count]} s)" if edge_count in ANALYZE_SECONDS else ""
        )
        summary = measure_command(ANALYZE_ARGUMENTS, edge_count, options.cores)
        print(f"analyze, {edge_count:,} edges{target}: {summary}")
    if options.default_study:
        measure_command(["run"], None, options.cores)
        summary = measure_command(["run"], None, options.cores)
        print(f"the default study (target {DEFAULT_STUDY_SECONDS} s): {summary}")


if __name__ == "__main__":
    main()
