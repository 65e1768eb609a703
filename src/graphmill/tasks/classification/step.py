"""The job: score a method on every split, then predict all nodes from all labels."""

import numpy as np

from graphmill.core.importing import is_custom_method
from graphmill.core.threads import WorkerPool
from graphmill.data.embedding import Embedding
from graphmill.data.graph import Graph
from graphmill.evaluation.leakage import find_leaking_features, format_leakage_note
from graphmill.evaluation.splits import NodeSplit
from graphmill.io.outputs import Outputs
from graphmill.io.table_writer import build_metric_rows, to_columns
from graphmill.tasks.classification.classifiers import (
    make_embedding_classifier,
    make_method_classifier,
    trace_convergence,
)
from graphmill.tasks.classification.evaluate import evaluate_classifier, tune_parameters
from graphmill.tasks.classification.predictions import build_prediction_table
from graphmill.tasks.configured_method import ConfiguredMethod
from graphmill.tasks.fitting import NodeMethodFitter


def classify_nodes(
    graph: Graph,
    splits: list[NodeSplit],
    method: ConfiguredMethod,
    embedding: Embedding | None = None,
) -> Outputs:
    """Evaluate `method` on `splits`, refit it to all labels, and return the job's outputs.

    `embedding` has the vectors of an embedder, and is None for a classifier.
    """
    labels = graph.labels
    assert labels is not None, "the split step rejects a graph without labels"
    labeled_nodes = np.asarray(labels.nodes)
    leaking_columns = find_leaking_features(graph)
    is_blend = False
    if embedding is not None:
        classifier, convergence_rows = make_embedding_classifier(embedding.vectors, labels), []
    else:
        fitter = NodeMethodFitter(method, graph, leaking_columns)
        classifier = make_method_classifier(fitter, labels)
        convergence_rows = trace_convergence(fitter, labels)
        is_blend = fitter.has_capability("is_blend")

    with WorkerPool(method.threads) as workers:
        best_params, _ = tune_parameters(classifier, labels, labeled_nodes, method.tune)
        prediction = classifier(labeled_nodes, np.arange(len(graph.names)), best_params)
        # A stack is multithreaded, and parallel fits would exhaust the memory. A custom method may
        # use shared state, on which parallel splits would race.
        map_function = map if is_blend or is_custom_method(method.method) else workers.stream
        result = evaluate_classifier(classifier, labels, splits, method.tune, map_function)
    if is_blend:
        result.metrics += build_metric_rows(splits[0].setting, {"blend": 1})

    confidence_records = None if is_blend else np.hstack(result.confidence_records)
    fractions = {
        split.setting: "" if split.fraction is None else split.fraction for split in splits
    }
    return {
        "metrics": to_columns(result.metrics),
        "settings": {"setting": list(fractions), "fraction": list(fractions.values())},
        "reliability": to_columns(result.reliability, ["setting"]),
        "outcomes": to_columns(result.outcomes),
        "confusion": to_columns(result.confusion, ["setting"]),
        "tuning": to_columns(result.tuning, ["setting"]),
        "convergence": to_columns(convergence_rows, ["solver"]),
        "predictions": build_prediction_table(graph, prediction, confidence_records),
        "remark": f"{format_leakage_note(leaking_columns)} {prediction.note}".strip(),
        "parameters": method.describe_parameters(best_params),
    }
