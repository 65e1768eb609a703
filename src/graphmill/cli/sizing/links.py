"""What `analyze` runs to embed the nodes of a graph, and to find its missing links."""

import numpy as np

from graphmill.cli.sizing.plan import ConfigEntry, PartialStudy
from graphmill.data.correlations import is_declared_correlation, is_signed_matrix
from graphmill.data.graph import Graph
from graphmill.methods.link_prediction.edge_set import EdgeSet, mask_latest_edges

MAX_WALK_STEPS = 8_000_000
# With fewer walks from each node, DeepWalk falls well behind the spectral embedding.
MIN_WALKS_PER_NODE = 40
MIN_EDGES, MAX_EDGES = 20, 3_000_000
EDGE_SPLIT_BUDGET = 50_000
HELD_OUT = 0.1
# Where nearly every link comes with a new node, as citations do, there is little to forecast.
MIN_PREDICTABLE_FRACTION = 0.1


def plan_experiments(graph: Graph) -> PartialStudy:
    variants: dict[str, ConfigEntry] = {}
    if select_embedder(graph) == "deepwalk":
        variants["deepwalk"] = {
            "method": "deepwalk",
            "walks_per_node": _compute_walks_per_node(graph),
        }
    return PartialStudy(
        [{"task": "embedding", "variants": [select_embedder(graph)]}, _plan_link_prediction(graph)],
        variants,
    )


def _plan_link_prediction(graph: Graph) -> ConfigEntry:
    edge_set = EdgeSet.from_graph(graph)
    edge_count = len(np.setdiff1d(edge_set.keys, edge_set.negative_keys, assume_unique=True))
    experiment: ConfigEntry = {"task": "links", "variants": ["links", "adamic-adar"]}
    if edge_count < MIN_EDGES:
        experiment["skip"] = f"too few links to learn from: {edge_count}"
    elif edge_set.count_non_edges() == 0:
        experiment["skip"] = "every pair of nodes has a link"
    elif is_declared_correlation(graph) or is_signed_matrix(graph):
        experiment["skip"] = "a missing correlation or sign is not a missing link"
    elif edge_count > MAX_EDGES:
        experiment["skip"] = f"too slow for {edge_count:,} links"
    elif _can_evaluate_forecast(edge_set):
        experiment |= {"variants": ["links-forecast", "adamic-adar"], "latest": True}
    else:
        experiment["repeats"] = min(max(EDGE_SPLIT_BUDGET // edge_count, 1), 5)
    return experiment


def _can_evaluate_forecast(edge_set: EdgeSet) -> bool:
    """Return whether enough of the latest edges join nodes that had edges before.

    That must hold for the test period, and for the validation period before it.
    """
    for _ in range(2):
        if edge_set.times is None or np.ptp(edge_set.times) == 0:
            return False
        is_latest = mask_latest_edges(edge_set, HELD_OUT)
        past = edge_set.select_edges(~is_latest)
        is_known = past.degrees > 0
        joins_known = is_known[edge_set.decode_keys(edge_set.keys)].all(axis=1)
        is_predictable = joins_known[is_latest]
        if is_predictable.sum() < MIN_EDGES or is_predictable.mean() < MIN_PREDICTABLE_FRACTION:
            return False
        if is_latest.mean() > 0.5 or edge_set.count_non_edges(is_known) == 0:
            return False
        edge_set = past
    return True


def select_embedder(graph: Graph) -> str:
    """Return the variant that embeds this graph."""
    return "deepwalk" if _compute_walks_per_node(graph) >= MIN_WALKS_PER_NODE else "spectral"


def _compute_walks_per_node(graph: Graph) -> int:
    return min(80, MAX_WALK_STEPS // (40 * len(graph.names)))
