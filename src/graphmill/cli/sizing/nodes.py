"""What `analyze` runs to predict the labels and values of nodes."""

import numpy as np

from graphmill.cli.sizing.links import select_embedder
from graphmill.cli.sizing.plan import ConfigEntry, PartialStudy
from graphmill.data.graph import Graph
from graphmill.evaluation.classes import validate_class_count
from graphmill.tasks.classification.metrics import MetricSelection

# Each score has the majority class as its baseline, so `majority` would be a second one.
# PARW and MAD score much like HMN and LGC, and `auto` tries them anyway.
CLASSIFIERS = ["stack", "hmn", "lgc", "omni", "camlp", "auto"]
LARGE_GRAPH_CLASSIFIERS = ["stack", "lgc", "omni"]
RANKERS = ["stack", "lgc"]
MIN_POSITIVES_FOR_SMALL_TEST_SET = 50
# Fewer labels cannot tell methods apart, and Holm's correction would only cost the stack's test its
# power. The stack then runs alone, on enough splits to hold out nearly every label.
MIN_LABELS_TO_COMPARE, FEW_LABEL_REPEATS = 30, 12
EDGE_SPLIT_BUDGET = 600_000
MAX_EDGES_FOR_ALL_METHODS = 1_000_000


def plan_experiments(graph: Graph) -> PartialStudy:
    experiments = []
    max_split_count = EDGE_SPLIT_BUDGET // max(len(graph.sources), len(graph.names))
    has_attributes = graph.features is not None and len(graph.features.columns) > 0
    if graph.labels is not None:
        experiments.append(_plan_classification(graph, max_split_count, has_attributes))
    if graph.values is not None:
        experiments.append(_plan_regression(graph.values, max_split_count, has_attributes))
    return PartialStudy(experiments, {})


def _plan_classification(graph: Graph, max_split_count: int, has_attributes: bool) -> ConfigEntry:
    assert graph.labels is not None
    if len(graph.labels.nodes) < 2:
        return {"task": "classification", "skip": "it takes two labelled nodes to test a method"}
    if len(graph.labels.classes) == 1 and len(graph.labels.nodes) == len(graph.names):
        return {"task": "classification", "skip": "every node has the same class"}
    validate_class_count(len(graph.labels.classes), len(graph.names))
    fractions = [0.2, 0.8] if max_split_count >= 6 else [0.8]
    if len(graph.labels.classes) == 1:
        methods, fractions = list(RANKERS), [0.8]  # a ranking takes several fits
    elif len(graph.sources) > MAX_EDGES_FOR_ALL_METHODS:
        methods = list(LARGE_GRAPH_CLASSIFIERS)
    else:
        methods = list(CLASSIFIERS)
    scoring = MetricSelection.from_labels(graph.labels)
    positives = np.isin(graph.labels.pairs[:, 1], scoring.ranked_classes).sum()
    if scoring.headline_metric == "auc" and positives < MIN_POSITIVES_FOR_SMALL_TEST_SET:
        fractions = [0.5]  # a fifth of them would be too few to test on
    if has_attributes:
        methods.append("attributes")
    methods.append(select_embedder(graph))
    repeats = min(max(max_split_count // len(fractions), 2), 4)
    if len(graph.labels.nodes) < MIN_LABELS_TO_COMPARE and max_split_count >= FEW_LABEL_REPEATS:
        methods, fractions, repeats = methods[:1], fractions[-1:], FEW_LABEL_REPEATS
    return {
        "task": "classification",
        "variants": methods,
        "fractions": fractions,
        "repeats": repeats,
    }


def _plan_regression(values: np.ndarray, max_split_count: int, has_attributes: bool) -> ConfigEntry:
    if np.isfinite(values).sum() < 2:
        return {"task": "regression", "skip": "it takes two known values to test a method"}
    methods = ["stack-values", "harmonic"]
    if has_attributes:
        methods.append("attributes-values")
    return {"task": "regression", "variants": methods, "folds": min(max(max_split_count, 3), 10)}
