"""Adapters from classifiers and embeddings to `ClassifyFunction`."""

import warnings
from collections.abc import Callable

import numpy as np
lazy from scipy.special import log_expit, softmax

from graphmill.core.parameters import Arguments
from graphmill.data.graph import Labels
from graphmill.evaluation.classes import build_indicator_matrix
from graphmill.evaluation.pu_learning import PU_RANKING_NOTE, rank_from_positives
from graphmill.io.table_writer import Row
from graphmill.tasks.classification.evaluate import ClassifyFunction, ClassPrediction
from graphmill.tasks.fitting import NodeMethodFitter, get_model_note
lazy from graphmill.tasks.classification.logistic import predict_one_vs_rest

MAX_TRACED_ITERATIONS = 100
# Above this product of adjacency entries and classes, tracing is too slow for a diagnostic plot.
MAX_TRACED_SIZE = 20_000_000

# As `ClassifyFunction`, with the training nodes' indicator matrix as the second argument.
IndicatorClassifier = Callable[[np.ndarray, np.ndarray, np.ndarray, Arguments], ClassPrediction]


def make_method_classifier(fitter: NodeMethodFitter, labels: Labels) -> ClassifyFunction:
    """Return a function that fits the method of `fitter` and validates its probabilities."""
    method, tag_ids = fitter.method, fitter.graph.names.tagged

    def fit_predict(
        train: np.ndarray, indicators: np.ndarray, query_nodes: np.ndarray, params: Arguments
    ) -> ClassPrediction:
        class_count = indicators.shape[1]
        if fitter.has_capability("takes_label_matrix") and class_count > 1:
            model = fitter.fit(train, indicators, params)
        else:
            rows, class_ids = indicators.nonzero()
            model = fitter.fit(train[rows], class_ids, params)
        columns = method.validate_array(
            method.get_fitted_attribute(model, "classes_"), "classes_", None
        )
        if len(np.intersect1d(columns, np.arange(class_count))) < len(columns):
            raise method.make_contract_error(
                "`classes_` must list distinct class ids that `fit` was given"
            )
        raw_probabilities = model.predict_proba(tag_ids(query_nodes.copy()))
        raw_probabilities = method.validate_array(
            raw_probabilities, "predict_proba", len(query_nodes), len(columns)
        )
        if raw_probabilities.min() < -1e-6 or raw_probabilities.max() > 1 + 1e-6:
            raise method.make_contract_error("`predict_proba` must give probabilities, from 0 to 1")
        probabilities = np.zeros((len(query_nodes), class_count))
        probabilities[:, columns.astype(int)] = raw_probabilities
        return ClassPrediction(
            probabilities, fitter.get_unreached_mask(model)[query_nodes], get_model_note(model)
        )

    if len(labels.classes) == 1 and not fitter.has_capability("ranks_from_positives"):
        return _make_pu_classifier(fit_predict, len(fitter.graph.names), method.seed)
    return _bind_labels(fit_predict, labels)


def make_embedding_classifier(vectors: np.ndarray, labels: Labels) -> ClassifyFunction:
    """Return a function that classifies by one-vs-rest logistic regression on `vectors`."""

    def fit_predict(
        train: np.ndarray, indicators: np.ndarray, query_nodes: np.ndarray, params: Arguments
    ) -> ClassPrediction:
        log_odds = predict_one_vs_rest(vectors[train], indicators, vectors[query_nodes])
        return ClassPrediction(
            softmax(log_expit(log_odds), axis=1), ~vectors[query_nodes].any(axis=1)
        )

    if len(labels.classes) == 1:
        return _make_pu_classifier(fit_predict, len(vectors), seed=0)
    return _bind_labels(fit_predict, labels)


def _bind_labels(fit_predict: IndicatorClassifier, labels: Labels) -> ClassifyFunction:
    """Return `fit_predict` with its indicator matrix taken from `labels`."""
    return lambda train, query_nodes, params: fit_predict(
        train, build_indicator_matrix(labels, train), query_nodes, params
    )


def _make_pu_classifier(
    fit_predict: IndicatorClassifier, node_count: int, seed: int
) -> ClassifyFunction:
    """Return a function that ranks nodes by positive-unlabeled bagging of `fit_predict`."""

    def classify(train: np.ndarray, query_nodes: np.ndarray, params: Arguments) -> ClassPrediction:
        def classify_bag(bag: np.ndarray, indicators: np.ndarray) -> np.ndarray:
            prediction = fit_predict(bag, indicators, np.arange(node_count), params)
            return prediction.probabilities * ~prediction.unreached[:, None]

        scores = rank_from_positives(classify_bag, train, node_count, seed)[query_nodes]
        return ClassPrediction(scores[:, None], np.zeros(len(query_nodes), bool), PU_RANKING_NOTE)

    return classify


def trace_convergence(fitter: NodeMethodFitter, labels: Labels) -> list[Row]:
    """Return the residuals of both solvers on a tenth of the labels, or [] if not applicable."""
    if not fitter.has_capability("has_residuals") or len(labels.classes) == 1:
        return []
    if fitter.graph.adjacency().nnz * len(labels.classes) > MAX_TRACED_SIZE:
        return []
    nodes = np.random.default_rng(0).permutation(labels.nodes)[: 1 + len(labels.nodes) // 10]
    indicators, rows = build_indicator_matrix(labels, nodes), []
    for solver in ("iteration", "cg"):
        with warnings.catch_warnings(action="ignore"):  # non-convergence is expected
            model = fitter.fit(
                nodes, indicators, {"solver": solver, "max_iter": MAX_TRACED_ITERATIONS}
            )
        for step, residual in enumerate(model.residuals_):
            rows.append({"solver": solver, "step": step, "residual": residual})
    return rows
