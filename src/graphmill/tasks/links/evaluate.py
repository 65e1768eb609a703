"""Evaluation of a link prediction method on held-out edges."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from graphmill.data.graph import Graph
from graphmill.data.keys import find_keys
from graphmill.evaluation.binary_metrics import compute_auc_items
from graphmill.evaluation.outcomes import ItemScores, build_outcome_rows
from graphmill.evaluation.rewiring import Rewiring
from graphmill.io.table_writer import Row, build_metric_rows
from graphmill.methods.link_prediction.edge_set import EdgeSet
from graphmill.tasks.configured_method import ConfiguredMethod
from graphmill.tasks.links.fitting import build_training_graph, fit_scorer
from graphmill.tasks.links.split import LinkSplit
from graphmill.tasks.links.tuning import tune_method

FIXED_TOP_K = 100
CURVE_POINT_COUNT = 40


@dataclass
class LinkEvaluation:
    metrics: list[Row] = field(default_factory=list)
    outcomes: list[Row] = field(default_factory=list)
    precision: list[Row] = field(default_factory=list)
    tuning: list[Row] = field(default_factory=list)


def evaluate_method(
    method: ConfiguredMethod, graph: Graph, splits: list[LinkSplit], python: Path | None = None
) -> LinkEvaluation:
    """Tune and fit `method` on each split's training graph, and score it on the test edges."""
    edge_set, result = EdgeSet.from_graph(graph), LinkEvaluation()
    setting, max_rank = splits[0].setting, max(2 * len(splits[0].test), FIXED_TOP_K)
    has_matched = all(len(split.matched) for split in splits)
    split_metrics, curves = [], []
    for split_index, split in enumerate(splits):
        training_graph = build_training_graph(graph, edge_set, split)
        tuned_method, tuning_rows = tune_method(method, training_graph, split.latest, python)
        result.tuning += [{"split": split_index + 1} | row for row in tuning_rows]
        scorer = fit_scorer(tuned_method, training_graph, python, calibrate=False)
        pairs = edge_set.decode_keys(np.concatenate([split.test, split.uniform, split.matched]))
        bounds = np.cumsum([len(split.test), len(split.uniform)])
        test, uniform, matched = np.split(scorer.score_pairs(graph.names.tagged(pairs)), bounds)
        ranked_keys = edge_set.encode_pairs(scorer.rank_candidates().pairs[:max_rank])

        test_ids = find_keys(edge_set.keys, split.test)
        item_scores = {"auc": _compute_auc_items(test_ids, test, split.uniform, uniform)}
        if has_matched:
            item_scores["matched_auc"] = _compute_auc_items(test_ids, test, split.matched, matched)
        top_keys = ranked_keys[: len(test)]
        hits, expected_hits = (
            np.isin(split.test, top_keys),
            compute_expected_hits(edge_set, split, top_keys),
        )
        item_scores["hits"] = ItemScores(test_ids, 100.0 * hits, 100 * expected_hits)
        for name, items in item_scores.items():
            result.outcomes += build_outcome_rows(setting, name, items, split_index)

        curves.append(
            np.cumsum(np.pad(np.isin(ranked_keys, split.test), (0, max_rank - len(ranked_keys))))
        )
        means = {name: items.compute_mean() for name, items in item_scores.items()}
        split_metrics.append(means | {"hits_at_100": curves[-1][FIXED_TOP_K - 1]})

    summary: dict[str, float] = {"splits": len(splits), "test_links": len(splits[0].test)}
    if splits[0].latest:
        summary["repeat_percent"] = _compute_repeat_percent(
            graph.keep_positive_edges(), edge_set, splits[0]
        )
    result.metrics = build_metric_rows(setting, _summarize_splits(split_metrics) | summary)
    mean_hits = np.mean(curves, axis=0)
    for length in np.unique(np.geomspace(5, max_rank, CURVE_POINT_COUNT).round()).astype(int):
        precision = 100 * mean_hits[length - 1] / length
        result.precision.append({"listed": length, "precision": precision})
    return result


def compute_expected_hits(edge_set: EdgeSet, split: LinkSplit, top_keys: np.ndarray) -> np.ndarray:
    """Return each test edge's probability of being in `top_keys` after rewiring."""
    sources, targets = edge_set.decode_keys(split.test).T
    training_edges = edge_set.select_edges(find_keys(split.held_out, edge_set.keys) < 0)
    rewiring = Rewiring(
        get_keys=lambda rows: edge_set.encode_pairs(rows[:, ::2]),
        is_allowed=lambda rows: training_edges.is_non_edge(rows[:, ::2]),
        is_symmetric=not edge_set.directed and edge_set.sides is None,
    )
    # In a directed bipartite graph, edges swap only with those that leave the same side.
    groups = np.zeros_like(sources) if edge_set.sides is None else edge_set.sides[sources]
    return rewiring.compute_expected_hits(np.column_stack([sources, groups, targets]), top_keys)


def _compute_auc_items(
    test_ids: np.ndarray, test_scores: np.ndarray, keys: np.ndarray, negative_scores: np.ndarray
) -> ItemScores:
    ids = np.append(test_ids, keys)
    is_positive = np.arange(len(ids)) < len(test_ids)
    return compute_auc_items(ids, is_positive, np.append(test_scores, negative_scores))


def _compute_repeat_percent(graph: Graph, edge_set: EdgeSet, split: LinkSplit) -> float:
    """Return the percentage of the held-out period's edges whose pair had an earlier edge."""
    later_count = len(graph.sources) - len(build_training_graph(graph, edge_set, split).sources)
    return 100 * (1 - len(split.held_out) / later_count)


def _summarize_splits(split_metrics: list[dict[str, float]]) -> dict[str, float]:
    """Return each metric's mean over the splits, and its standard deviation as `<name>_sd`."""
    summary = {}
    for name in split_metrics[0]:
        values = [scores[name] for scores in split_metrics]
        summary[name], summary[f"{name}_sd"] = float(np.mean(values)), float(np.std(values))
    return summary
