"""The links job: evaluate a method on held-out edges, refit it on all edges, and rank links."""

from pathlib import Path

import numpy as np

from graphmill.data.graph import Graph
from graphmill.io.outputs import Outputs
from graphmill.io.table_writer import build_metric_rows, to_columns
from graphmill.methods.link_prediction.predictor import LinkPredictor
from graphmill.methods.link_prediction.scorer import LinkScorer
from graphmill.tasks.configured_method import ConfiguredMethod
from graphmill.tasks.links.evaluate import evaluate_method
from graphmill.tasks.links.fitting import fit_scorer
from graphmill.tasks.links.split import LinkSplit
from graphmill.tasks.links.tuning import tune_method

TOP_K_OVERALL, TOP_K_PER_NODE, MAX_NODES_WITH_TOP_K = 1000, 3, 10_000


def predict_links(
    graph: Graph, splits: list[LinkSplit], method: ConfiguredMethod, python: Path | None = None
) -> Outputs:
    result = evaluate_method(method, graph, splits, python)
    method = tune_method(method, graph, splits[0].latest, python).method
    scorer = fit_scorer(method, graph, python)
    if isinstance(scorer, LinkPredictor):
        result.metrics += build_metric_rows(splits[0].setting, {"calibrated": 1})
    return {
        "metrics": to_columns(result.metrics),
        "outcomes": to_columns(result.outcomes),
        "precision": to_columns(result.precision),
        "tuning": to_columns(result.tuning, ["parameters"]),
        "links": select_top_links(scorer),
        "model": scorer.save,
        "parameters": method.describe_parameters(),
    }


def select_top_links(scorer: LinkScorer) -> dict[str, np.ndarray]:
    """Return the columns of the `TOP_K_OVERALL` best links and each node's `TOP_K_PER_NODE` best.

    Only the `MAX_NODES_WITH_TOP_K` nodes of highest degree get their own.
    """
    pairs, scores = scorer.rank_candidates()
    endpoints = pairs.ravel()
    order = np.argsort(endpoints, kind="stable")
    rank_within_node = np.arange(len(endpoints)) - np.searchsorted(
        endpoints[order], endpoints[order]
    )
    top_positions = order[rank_within_node < TOP_K_PER_NODE]
    top_degree_nodes = np.argsort(-scorer.network_.degrees, kind="stable")[:MAX_NODES_WITH_TOP_K]
    rows = top_positions[np.isin(endpoints[top_positions], top_degree_nodes)] // 2
    rows = np.union1d(rows, np.arange(min(TOP_K_OVERALL, len(pairs))))
    # A pair with the minimum score, such as zero common neighbors, has no evidence.
    if scores[0] > scores[-1]:
        rows = rows[scores[rows] > scores[-1]]
    return scorer.tabulate_pairs(pairs[rows], scores[rows])
