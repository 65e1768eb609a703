"""Degrees and strengths, and their distributions."""

import numpy as np

from graphmill.data.graph import Graph

ColumnArrays = dict[str, np.ndarray]

BINS_PER_DECADE = 5
# Below this, a bin's density or the ratio of the bin edges could overflow.
MIN_BINNED_VALUE = 1e-150


def compute_node_degrees(graph: Graph) -> ColumnArrays:
    """Return degrees and strengths by type. Parallel edges count, and a self-loop counts twice."""
    columns = _compute_degree_columns(graph, "degree", None)
    if graph.weight:
        columns |= _compute_degree_columns(graph, "strength", graph.weights)
    return columns


def _compute_degree_columns(
    graph: Graph, degree_type: str, weights: np.ndarray | None
) -> ColumnArrays:
    out_degrees = np.bincount(graph.sources, weights, len(graph.names))
    in_degrees = np.bincount(graph.targets, weights, len(graph.names))
    if graph.directed:
        return {f"in-{degree_type}": in_degrees, f"out-{degree_type}": out_degrees}
    return {degree_type: out_degrees + in_degrees}


def compute_distribution(values: np.ndarray) -> ColumnArrays:
    """Return for each value x that occurs P(X = x), the CDF P(X ≤ x) and the CCDF P(X ≥ x)."""
    distinct, counts = np.unique(values, return_counts=True)
    return {
        "value": distinct,
        "nodes": counts,
        "probability": counts / len(values),
        "cdf": np.cumsum(counts) / len(values),
        "ccdf": np.cumsum(counts[::-1])[::-1] / len(values),
    }


def compute_log_binned_density(values: np.ndarray) -> ColumnArrays:
    """Return the density of the positive values, in bins [low, high) of growing width."""
    positive = values[values > MIN_BINNED_VALUE]
    low, high = (positive.min(), positive.max()) if len(positive) else (1, 1)
    bin_count = int(BINS_PER_DECADE * np.log10(high / low)) + 1
    bin_edges = low * 10 ** (np.arange(bin_count + 1) / BINS_PER_DECADE)
    if (values % 1 == 0).all():
        bin_edges = np.unique(np.ceil(bin_edges - 1e-9))
    counts = np.histogram(positive, bin_edges)[0]
    density = counts / np.diff(bin_edges) / len(values)
    return {"low": bin_edges[:-1], "high": bin_edges[1:], "nodes": counts, "density": density}


def stack_tables(tables: dict[str, ColumnArrays]) -> ColumnArrays:
    """Concatenate `tables` into one, with each table's key in the column `kind`."""
    lengths = [len(next(iter(table.values()))) for table in tables.values()]
    stacked = {"kind": np.repeat(list(tables), lengths)}
    for column_name in next(iter(tables.values()), {}):
        stacked[column_name] = np.concatenate([table[column_name] for table in tables.values()])
    return stacked
