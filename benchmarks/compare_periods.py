"""Time `compare_periods` on ten periods of a planted graph, beside `describe` of the whole graph.

    python benchmarks/compare_periods.py [--edges N]

The exit code is 1 if the ratio is above `MAX_RATIO`.
"""

import argparse

import numpy as np
from common import THREADS, measure_time, sample_planted_edges

from graphmill import Graph, compare_periods, describe
from graphmill.data.names import Names

PERIOD_COUNT, GROUP_COUNT, EDGES_PER_NODE = 10, 20, 50
MAX_RATIO = 3


def sample_graph(edge_count: int, edges_per_node: int) -> Graph:
    """Return a graph whose groups 0 and 1 are one in the second half of the periods."""
    node_count, rng = edge_count // edges_per_node, np.random.default_rng(0)
    (sources, targets), groups = sample_planted_edges(node_count, edge_count, GROUP_COUNT)
    periods = rng.integers(PERIOD_COUNT, size=edge_count)
    is_merged = (np.maximum(groups[sources], groups[targets]) < 2) & (periods >= PERIOD_COUNT // 2)
    targets[is_merged] = rng.permutation(targets[is_merged])
    names = [str(period + 1) for period in range(PERIOD_COUNT)]
    return Graph(
        Names.from_count(node_count), sources, targets, periods=periods, period_names=names
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--edges", type=int, default=1_000_000)
    parser.add_argument("--edges-per-node", type=int, default=EDGES_PER_NODE)
    arguments = parser.parse_args()
    for function in (describe, compare_periods):
        function(sample_graph(5000, EDGES_PER_NODE))  # loads the kernels
    graph = sample_graph(arguments.edges, arguments.edges_per_node)
    describe_seconds, _ = measure_time(lambda: describe(graph, n_jobs=THREADS))
    seconds, comparison = measure_time(lambda: compare_periods(graph, n_jobs=THREADS))
    print(comparison)
    ratio = seconds / describe_seconds
    print(f"describe {describe_seconds:.1f} s, compare_periods {seconds:.1f} s, ratio {ratio:.2f}")
    return int(ratio > MAX_RATIO)


if __name__ == "__main__":
    raise SystemExit(main())
