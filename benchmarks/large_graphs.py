"""Time and peak memory of the missing links and the spectral embedding, on large planted graphs.

python benchmarks/large_graphs.py links | links-hub | spectral [SCALE]

Run one case to a process, so that the peak is its own. SCALE shrinks the graph.
"""

import resource
import sys
import time

import numpy as np
from common import THREADS, build_symmetric_adjacency, measure_time, sample_planted_edges
from scipy import sparse

from graphmill import LinkPredictor, SpectralEmbedding


def measure_link_prediction(scale: float, hub_degree: int = 0) -> tuple[float, str]:
    """Time the top 1,000 link predictions on `scale` million edges, with 1% more held out."""
    node_count, edge_count = int(200_000 * scale), int(1_000_000 * scale)
    endpoints = sample_planted_edges(
        node_count, edge_count + edge_count // 100, class_count=max(node_count // 100, 1)
    )[0]
    hub_neighbors = np.arange(1, 1 + int(hub_degree * scale))
    endpoints[:, : len(hub_neighbors)] = np.zeros_like(hub_neighbors), hub_neighbors
    endpoints = np.random.default_rng(0).permutation(endpoints, axis=1)
    held_out, endpoints = endpoints[:, edge_count:], endpoints[:, :edge_count]
    matrix = build_symmetric_adjacency(endpoints, node_count).sign()
    LinkPredictor(trees=1).fit(matrix[:500, :500] + sparse.eye_array(500, k=1)).missing()
    model = LinkPredictor(random_state=1, n_jobs=THREADS)
    seconds, predictions = measure_time(lambda: model.fit(matrix).missing(1000))
    hit_count = np.count_nonzero(
        build_symmetric_adjacency(held_out, node_count)[predictions.source, predictions.target]
    )
    return (
        seconds,
        f"target 60 s and 3 GB; {hit_count} of the {len(predictions)} are held-out edges",
    )


def measure_spectral_embedding(scale: float) -> tuple[float, str]:
    """Time the spectral embedding of `scale` million nodes with ten edges each."""
    node_count = int(1_000_000 * scale)
    matrix = build_symmetric_adjacency(
        sample_planted_edges(node_count, 10 * node_count, class_count=10)[0], node_count
    )
    SpectralEmbedding().fit(sparse.eye_array(500, k=1))
    model = SpectralEmbedding(random_state=1, n_jobs=THREADS)
    return measure_time(lambda: model.fit(matrix))[0], "target 60 s and 6 GB"


CASES = {
    "links": measure_link_prediction,
    "links-hub": lambda scale: measure_link_prediction(scale, 100_000),
    "spectral": measure_spectral_embedding,
}

if __name__ == "__main__":
    case, scale = sys.argv[1], float(sys.argv[2]) if len(sys.argv) > 2 else 1.0
    seconds, note = CASES[case](scale)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    cpu = time.process_time()
    print(f"{case}: {seconds:.1f} s, {peak:.2f} GB, {cpu:.0f} CPU s in all ({note})")
