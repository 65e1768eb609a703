"""Fitting a method as a link scorer, and the training graph of a split."""

from pathlib import Path

import numpy as np

from graphmill.data.graph import Graph
from graphmill.data.keys import find_keys
from graphmill.methods.link_prediction.adapters import BlockScorer, FunctionScorer, VectorScorer
from graphmill.methods.link_prediction.edge_set import EdgeSet
from graphmill.methods.link_prediction.predictor import LinkPredictor, fit_predictor
from graphmill.methods.link_prediction.scorer import LinkScorer
from graphmill.tasks.configured_method import ConfiguredMethod
from graphmill.tasks.links.split import LinkSplit


def fit_scorer(
    method: ConfiguredMethod, graph: Graph, python: Path | None, calibrate: bool = True
) -> LinkScorer:
    """Fit a pair scorer, embedder or partitioner to `graph`, and return it as a `LinkScorer`.

    `python` is an interpreter with graph-tool, or None if `method` does not need one.
    """
    model, node_count = method.build(), len(graph.names)
    options = {} if python is None else {"graph_tool_python": python}
    # A user's subclass may override `fit`, which must then be called.
    if isinstance(model, LinkPredictor) and type(model).fit is LinkPredictor.fit:
        return fit_predictor(model, method.prepare_graph(graph), calibrate=calibrate)
    model.fit(method.prepare_graph(graph), **options)
    if isinstance(model, LinkScorer):
        return model
    if method.method_type == "embedder":
        vectors = method.validate_array(
            method.get_fitted_attribute(model, "embedding_"), "embedding_", node_count, None
        )
        return VectorScorer(n_jobs=method.threads).set_vectors(vectors).fit(graph)
    if method.method_type == "partitioner":
        blocks = method.validate_array(
            method.get_fitted_attribute(model, "blocks_"), "blocks_", None, node_count
        )
        return BlockScorer(n_jobs=method.threads).set_blocks(blocks[0]).fit(graph)

    def score(pairs: np.ndarray) -> np.ndarray:
        scores = model.score_pairs(graph.names.tagged(pairs))
        return method.validate_array(scores, "score_pairs", len(pairs))

    return FunctionScorer(n_jobs=method.threads).set_function(score).fit(graph)


def build_training_graph(graph: Graph, edge_set: EdgeSet, split: LinkSplit) -> Graph:
    """Return `graph` without the edges of `split.held_out` and their parallel edges.

    If `split.latest`, every edge from the first held-out time on is removed. A later repeat of a
    training edge would leak which nodes are active in the test period.
    """
    if split.latest:
        assert graph.times is not None and edge_set.times is not None
        start = edge_set.times[find_keys(edge_set.keys, split.held_out)].min()
        return graph.select_edges(graph.times < start)
    keys = edge_set.encode_pairs(np.column_stack([graph.sources, graph.targets]))
    return graph.select_edges(find_keys(split.held_out, keys) < 0)
