"""One trial of each claim: it runs the code of a task, and returns whether the claim is made."""

import numpy as np
import pandas as pd

from graphmill import BlockModel, Graph, Triples
from graphmill.analysis.communities.enrichment import find_enrichments
from graphmill.analysis.communities.search import find_communities
from graphmill.analysis.communities.significance import compute_communities_p_value
from graphmill.analysis.periods.comparison import analyze_periods
from graphmill.cli.sizing import nodes as node_sizing
from graphmill.evaluation.method_comparison import Comparison, compare_in_setting
from graphmill.evaluation.outcomes import build_outcome_rows
from graphmill.evaluation.paired import SIGNIFICANCE_LEVEL
from graphmill.io.table_writer import Row
from graphmill.methods.link_prediction.edge_set import EdgeSet
from graphmill.methods.registry import METHODS
from graphmill.tasks.classification import evaluate as classification
from graphmill.tasks.classification.classifiers import make_method_classifier
from graphmill.tasks.classification.metrics import RANKING_METRICS
from graphmill.tasks.classification.split import make_label_splits
from graphmill.tasks.configured_method import ConfiguredMethod
from graphmill.tasks.fitting import NodeMethodFitter
from graphmill.tasks.links import evaluate as links
from graphmill.tasks.links.split import create_link_splits
from graphmill.tasks.ranking.split import split_triples
from graphmill.tasks.ranking.step import evaluate_ranking
from graphmill.tasks.regression import evaluate as regression
from graphmill.tasks.regression.split import make_value_splits

Outcomes = dict[str, list[Row]]


def configure_method(name: str) -> ConfiguredMethod:
    method = METHODS[name]
    return ConfiguredMethod(name, method.method_type, method.code, {}, {}, seed=1, threads=1)


def compare_variants(outcomes: Outcomes, metric: str = "") -> list[Comparison]:
    """Compare the variants in `outcomes` by `metric`, which defaults to the headline metric."""
    frames = [
        pd.DataFrame(rows).assign(variant=name, title=name) for name, rows in outcomes.items()
    ]
    table = pd.concat(frames).assign(task="", dataset="", seed=1)
    table = table[table.measure == (metric or table.measure[table.headline == 1].iloc[-1])]
    return compare_in_setting(table, table.measure.iloc[0] != "mse", headline=True)


def is_better_than_baseline(outcomes: Outcomes, metric: str = "") -> bool:
    return any(comparison.beats_baseline for comparison in compare_variants(outcomes, metric))


def is_community_structure_significant(graph: Graph) -> bool:
    return compute_communities_p_value(graph, seed=0) < SIGNIFICANCE_LEVEL


def is_block_structure_significant(graph: Graph) -> bool:
    model = BlockModel(weights="auto" if graph.weight else None, restarts=1, n_jobs=1).fit(graph)
    return model.p_value_ < SIGNIFICANCE_LEVEL


def has_significant_enrichment(graph: Graph) -> bool:
    return any(find_enrichments(graph, find_communities(graph, seed=0).membership))


def has_significant_change(graph: Graph) -> bool:
    return len(analyze_periods(graph).changes) > 0


def has_community_change(graph: Graph) -> bool:
    return not analyze_periods(graph).changes.change.isin(["rose", "fell"]).all()


def is_planted_change_detected(graph: Graph, change: str) -> bool:
    """Return whether the last period has a `change`, of node 0 if it is the change of a node."""
    changes = analyze_periods(graph).changes.query("period == @graph.period_names[-1]")
    return bool(((changes.change == change) & (changes.name.fillna("0") == "0")).any())


def is_link_prediction_significant(
    graph: Graph, methods: tuple[str, ...] = ("links", "adamic-adar")
) -> bool:
    splits = create_link_splits(
        EdgeSet.from_graph(graph), held_out=0.1, repeats=5, latest=False, seed=1
    )
    return is_better_than_baseline(
        {
            name: links.evaluate_method(configure_method(name), graph, splits).outcomes
            for name in methods
        }
    )


def is_classification_significant(
    graph: Graph, methods: tuple[str, ...] = ("stack", "lgc", "omni")
) -> bool:
    """Use the splits of `analyze`, and those of `methods` that it runs."""
    plan = node_sizing.plan_experiments(graph).experiments[0]
    splits = make_label_splits(graph, plan["fractions"][-1:], plan["repeats"], seed=1)
    outcomes = {}
    for name in [name for name in methods if name in plan["variants"]]:
        classifier = make_method_classifier(
            NodeMethodFitter(configure_method(name), graph, []), graph.labels
        )
        outcomes[name] = classification.evaluate_classifier(
            classifier, graph.labels, splits, {}
        ).outcomes
    return is_better_than_baseline(outcomes)


def is_regression_significant(
    graph: Graph, methods: tuple[str, ...] = ("stack-values", "harmonic")
) -> bool:
    splits = make_value_splits(graph, 10, seed=1)
    return is_better_than_baseline(
        {
            name: regression.evaluate_regressor(configure_method(name), graph, splits).outcomes
            for name in methods
        }
    )


def is_triple_ranking_significant(triples: Triples) -> bool:
    outputs = evaluate_ranking(
        triples, split_triples(triples, 0.1, seed=1), configure_method("triples")
    )
    rows = pd.DataFrame(outputs["outcomes"]).to_dict("records")
    return is_better_than_baseline({"triples": rows}, "precision")


def compare_scores(y_true: np.ndarray, scores: np.ndarray, metric: str) -> list[Comparison]:
    """Compare methods by a ranking `metric` on one split. `scores` is (methods, nodes)."""
    ids, compute_items = np.arange(len(y_true)), RANKING_METRICS[metric]
    return compare_variants(
        {
            str(index): build_outcome_rows("", metric, compute_items(ids, y_true, row))
            for index, row in enumerate(scores)
        }
    )
