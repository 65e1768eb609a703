"""Node centralities."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import sparse

from graphmill.analysis.degrees.distribution import ColumnArrays
from graphmill.analysis.degrees.kernels import SearchBuffers, search_unweighted, search_weighted
from graphmill.analysis.degrees.pagerank import compute_pagerank
from graphmill.analysis.degrees.simple_graph import SimpleGraph, get_index_arrays
from graphmill.core.threads import WorkerPool
from graphmill.data.graph import Graph

# Paths are sampled if a search from every node would take more steps than this.
MAX_SEARCH_STEPS = 60_000_000
MIN_SOURCE_COUNT = 32
SHARD_COUNT = 16
SAMPLED_SUFFIX = "_sampled"


def compute_centralities(
    graph: Graph, simple: SimpleGraph, seed: int, n_jobs: int | None = 1
) -> ColumnArrays:
    """Return a column for each centrality of `graph`, which has no negative weights.

    The name of a column that comes from sampled paths ends with `SAMPLED_SUFFIX`.
    """
    adjacency = graph.adjacency()
    columns = {
        "neighbor_count": simple.degrees,
        "pagerank": compute_pagerank(adjacency),
        "core": simple.compute_core_numbers(),
        "clustering": simple.compute_clustering(),
    }
    node_count = len(graph.names)
    edge_count = simple.adjacency.nnz if graph.directed else simple.pairs.nnz
    source_count = get_betweenness_source_count(node_count, edge_count)
    sources = np.sort(np.random.default_rng(seed).choice(node_count, source_count, replace=False))
    search = partial(search_unweighted, *get_index_arrays(simple.adjacency))
    dependencies, closeness = _average_searches(search, simple.adjacency, sources, n_jobs)
    path_columns = {"betweenness": dependencies / max(node_count - 2, 1), "closeness": closeness}
    if graph.weight or adjacency.data.max(initial=0) > 1:
        adjacency.eliminate_zeros()
        with np.errstate(over="ignore"):  # an infinite length is no edge
            lengths = adjacency.data.max(initial=0) / adjacency.data
        search = partial(search_weighted, *get_index_arrays(adjacency), lengths)
        dependencies, _ = _average_searches(search, adjacency, sources, n_jobs)
        path_columns["betweenness_weighted"] = dependencies / max(node_count - 2, 1)
    suffix = "" if source_count == node_count else SAMPLED_SUFFIX
    for name, values in path_columns.items():
        if np.isfinite(values).all():  # a large grid has more shortest paths than a float can count
            columns[name + suffix] = values
    return columns | {"component": simple.components}


def get_betweenness_source_count(node_count: int, edge_count: int) -> int:
    """Return the number of source nodes for betweenness, within `MAX_SEARCH_STEPS` if possible."""
    return min(max(MAX_SEARCH_STEPS // (node_count + edge_count), MIN_SOURCE_COUNT), node_count)


def _average_searches(
    search: Callable[..., None],
    adjacency: sparse.csr_array,
    sources: np.ndarray,
    n_jobs: int | None,
) -> np.ndarray:
    """Return the (2, nodes) totals of the kernel `search`, averaged over the other `sources`."""
    node_count = adjacency.shape[0]

    def search_shard(shard: np.ndarray) -> np.ndarray:
        totals = np.zeros((2, node_count))
        search(shard, SearchBuffers.allocate(node_count, adjacency.nnz), totals)
        return totals

    with WorkerPool(n_jobs) as pool:
        totals = sum(pool.stream(search_shard, np.array_split(sources, SHARD_COUNT)))
    return totals / np.maximum(len(sources) - np.bincount(sources, minlength=node_count), 1)
