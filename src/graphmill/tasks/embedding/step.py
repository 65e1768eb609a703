"""The embedding job: fit the node vectors, and compute their report data."""

import numpy as np

from graphmill.analysis.layout.network import compute_layout
from graphmill.core.importing import is_custom_method
from graphmill.core.threads import WorkerPool
from graphmill.data.embedding import Embedding
from graphmill.data.graph import Graph
from graphmill.evaluation.leakage import find_leaking_features
from graphmill.io.outputs import Outputs
from graphmill.io.table_writer import build_metric_rows, to_columns
from graphmill.methods.embedding.neighbors import (
    find_nearest_neighbors,
    normalize_vectors,
    uses_exact_search,
)
from graphmill.tasks.configured_method import ConfiguredMethod
from graphmill.tasks.embedding.node_map import NodeMap

MAX_POINTS = 20_000
MAX_LAYOUT_NODES = 300
NEIGHBOR_COUNT = 5


def embed_nodes(graph: Graph, method: ConfiguredMethod, file: str | None = None) -> Outputs:
    """Fit `method` to `graph` without its labels, and return the job's outputs.

    `file` is the job's local copy of the file that the method's parameter `file` names.
    """
    model = method.build(file=file) if file else method.build()
    # The vectors may be scored on the labels, and only a custom method can read the attributes.
    leaking_features = find_leaking_features(graph) if is_custom_method(method.method) else []
    model.fit(method.prepare_graph(graph, leaking_features))
    raw_vectors = method.get_fitted_attribute(model, "embedding_")
    vectors = method.validate_array(raw_vectors, "embedding_", len(graph.names), None)
    embedding = Embedding(graph.names, vectors)
    unreached_count = int((~vectors.any(axis=1)).sum())
    return {
        "metrics": to_columns(build_metric_rows("", {"unreached_nodes": unreached_count})),
        "vectors": embedding.save,
        "word2vec": embedding.save_word2vec,
        "map": build_node_map(graph.keep_positive_edges(), vectors, method.threads).save,
        "parameters": method.describe_parameters(),
    }


def build_node_map(graph: Graph, vectors: np.ndarray, threads: int) -> NodeMap:
    """Return the 2D projection of `vectors`, the nearest neighbors, and a small graph's layout."""
    node_count, dim = vectors.shape
    unit_vectors = normalize_vectors(vectors)
    embedded_nodes = np.flatnonzero(unit_vectors.any(axis=1))
    sampled_nodes = np.sort(np.random.default_rng(0).permutation(embedded_nodes)[:MAX_POINTS])
    points = np.zeros((len(sampled_nodes), 2))
    with WorkerPool(threads) as workers:
        nearest = find_nearest_neighbors(unit_vectors, NEIGHBOR_COUNT, workers)
        if dim <= 2:
            points[:, :dim] = vectors[sampled_nodes]
        elif len(sampled_nodes) > 1:
            points = _project_on_principal_components(unit_vectors[sampled_nodes])
    layout = None
    if node_count <= MAX_LAYOUT_NODES:
        layout = compute_layout(node_count, graph.sources, graph.targets, graph.weights).positions
    return NodeMap(
        dim,
        len(embedded_nodes),
        sampled_nodes,
        points,
        layout,
        nearest,
        uses_exact_search(node_count),
    )


def _project_on_principal_components(vectors: np.ndarray) -> np.ndarray:
    centered = vectors - vectors.mean(axis=0)
    components = np.linalg.eigh(centered.T @ centered).eigenvectors
    return centered @ components[:, [-1, -2]]
