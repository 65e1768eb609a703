"""Evaluation of a node regressor by its squared error on held-out nodes."""

from dataclasses import dataclass

import numpy as np

from graphmill.contracts import Regressor
from graphmill.core.parameters import Arguments
from graphmill.data.graph import Graph
from graphmill.evaluation.leakage import find_value_leakage, format_leakage_note
from graphmill.evaluation.outcomes import ItemScores, build_outcome_rows
from graphmill.evaluation.splits import NodeSplit, make_inner_folds
from graphmill.evaluation.tuning import search_grid
from graphmill.io.table_writer import Row, build_metric_rows
from graphmill.tasks.configured_method import ConfiguredMethod
from graphmill.tasks.fitting import NodeMethodFitter, get_model_note

INTERVAL_COVERAGE = 0.9


@dataclass
class RegressionResult:
    metrics: list[Row]
    outcomes: list[Row]
    tuning: list[Row]
    best_params: Row
    predictions: dict[str, np.ndarray]
    note: str


def evaluate_regressor(
    method: ConfiguredMethod, graph: Graph, splits: list[NodeSplit]
) -> RegressionResult:
    """Score the test nodes of `splits`, with nested tuning, and predict from all values."""
    assert graph.values is not None
    values, all_nodes = graph.values, np.arange(len(graph.names))
    labeled_nodes, leaking_columns = np.flatnonzero(np.isfinite(values)), []
    if graph.features is not None:
        leaking_columns = find_value_leakage(graph.features, labeled_nodes, values[labeled_nodes])
    fitter = NodeMethodFitter(method, graph, leaking_columns)
    final_model, best_params, tuning_rows = _tune_and_fit(fitter, labeled_nodes, values)

    held_out, metrics, outcomes = np.full(len(values), np.nan), [], []
    for setting in dict.fromkeys(split.setting for split in splits):
        folds = [split for split in splits if split.setting == setting]
        fold_predictions = []
        for fold in folds:
            model, _, _ = _tune_and_fit(fitter, fold.train, values)
            fold_predictions.append(_predict_with_intervals(fitter, model, fold.test))
        y_pred, low, high = np.concatenate(fold_predictions).T
        nodes = np.concatenate([fold.test for fold in folds])
        means = np.concatenate([np.full(len(f.test), values[f.train].mean()) for f in folds])
        y_true, held_out[nodes] = values[nodes], y_pred
        squared_errors, baseline_errors = (y_pred - y_true) ** 2, (means - y_true) ** 2
        scores = {
            "mse": squared_errors.mean(),
            "mse_of_mean": baseline_errors.mean(),
            "test_nodes": len(nodes),
        }
        scores["mae"] = np.abs(y_pred - y_true).mean()
        if np.isfinite(high - low).all():
            scores["coverage"] = 100 * np.mean((low <= y_true) & (y_true <= high))
            scores["interval_width"] = np.mean(high - low)
        if fitter.has_capability("is_blend"):
            scores["blend"] = 1
        metrics += build_metric_rows(setting, scores)
        outcomes += build_outcome_rows(
            setting, "mse", ItemScores(nodes, squared_errors, baseline_errors)
        )

    table = _predict_with_intervals(fitter, final_model, all_nodes)
    table[labeled_nodes] = values[labeled_nodes, None]
    predictions = {
        "node": graph.names.texts,
        "predicted": table[:, 0],
        "known": values,
        "held_out": held_out,
        "unreached": fitter.get_unreached_mask(final_model).astype(int),
    }
    if fitter.has_capability("predict_interval") and np.isfinite(table).all():
        predictions |= {"low": table[:, 1], "high": table[:, 2]}
    note = f"{format_leakage_note(leaking_columns)} {get_model_note(final_model)}".strip()
    return RegressionResult(metrics, outcomes, tuning_rows, best_params, predictions, note)


def _tune_and_fit(
    fitter: NodeMethodFitter, train: np.ndarray, values: np.ndarray
) -> tuple[Regressor, Row, list[Row]]:
    """Grid-search by MSE on `train`; return the refitted model, its parameters and tuning rows."""
    folds = make_inner_folds(train)

    def score_params(params: Arguments) -> float:
        total = 0.0
        for fold in folds:
            inner_train = np.setdiff1d(train, fold)
            y_pred = _predict_values(
                fitter, fitter.fit(inner_train, values[inner_train], params), fold
            )
            total += np.sum((y_pred - values[fold]) ** 2)
        return -total / len(train)

    best_params, tuning_rows = search_grid(
        fitter.method.tune if len(folds) > 1 else {}, score_params
    )
    return fitter.fit(train, values[train], best_params), best_params, tuning_rows


def _predict_values(fitter: NodeMethodFitter, model: Regressor, nodes: np.ndarray) -> np.ndarray:
    ids = fitter.graph.names.tagged(nodes.copy())
    return fitter.method.validate_array(model.predict(ids), "predict", len(nodes))


def _predict_with_intervals(
    fitter: NodeMethodFitter, model: Regressor, nodes: np.ndarray
) -> np.ndarray:
    """Return (nodes, 3): the prediction and its interval, which is NaN if the method has none."""
    bounds = np.full((len(nodes), 2), np.nan)
    if hasattr(model, "predict_interval"):
        bounds[:] = model.predict_interval(
            fitter.graph.names.tagged(nodes.copy()), INTERVAL_COVERAGE
        )
    return np.column_stack([_predict_values(fitter, model, nodes), bounds])
