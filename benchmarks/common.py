"""Timing, data sets and synthetic graphs for the benchmarks."""

import os
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from graphmill.datasets.dataset import BUNDLED_DIRECTORY, load_catalog
from graphmill.datasets.download import fetch_files, load_sources
from graphmill.datasets.loading import read_dataset

THREADS = 2


def measure_time(function: Callable[[], Any], repeats: int = 1) -> tuple[float, Any]:
    """Call `function` `repeats` times; return the minimum wall seconds and the last result."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = function()
        seconds.append(time.perf_counter() - start)
    return min(seconds), result


def load_dataset(name: str) -> Any:
    """Download the catalog's data set `name` if necessary, and read it."""
    if entry := load_catalog("downloads").get(name):
        directory = fetch_files(load_sources(name), os.environ.get("GRAPHMILL_MIRROR"))[0].parent
    else:
        entry, directory = load_catalog("bundled")[name], BUNDLED_DIRECTORY
    return read_dataset(
        {key: str(directory / file) for key, file in entry.files.items()}, {}, verified=True
    )


def sample_planted_edges(
    node_count: int, edge_count: int, class_count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return (2, edge_count) endpoints with power-law degrees, and the class of each node.

    Two thirds of the targets are sampled within the source's class.
    """
    rng = np.random.default_rng(0)
    classes = np.arange(node_count) * class_count // node_count
    cumulative = np.cumsum(np.minimum(rng.pareto(1.5, node_count) + 1, 2 * node_count**0.5))
    bounds = np.append(0, cumulative[np.cumsum(np.bincount(classes)) - 1])
    sources = cumulative.searchsorted(rng.random(edge_count) * cumulative[-1])
    intra_class = rng.uniform(bounds[classes[sources]], bounds[classes[sources] + 1])
    unrestricted = rng.random(edge_count) * cumulative[-1]
    targets = cumulative.searchsorted(
        np.where(rng.random(edge_count) < 2 / 3, intra_class, unrestricted)
    )
    # Shuffle the ids, so that their order gives no cache locality.
    new_ids = rng.permutation(node_count).astype(np.int32)
    return new_ids[np.array([sources, targets])], classes[np.argsort(new_ids)]


def build_symmetric_adjacency(endpoints: np.ndarray, node_count: int) -> sparse.csr_array:
    directed_matrix = sparse.csr_array(
        (np.ones(endpoints.shape[1]), endpoints), shape=(node_count, node_count)
    )
    return directed_matrix + directed_matrix.T
