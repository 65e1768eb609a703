"""The stacked node classifier, on node features, graph structure and labels."""

from typing import Self

import numpy as np
from scipy import sparse

from graphmill.evaluation.binary_metrics import compute_roc_auc
from graphmill.evaluation.calibration import MIN_CALIBRATION_LABELS, compute_calibration_error
from graphmill.evaluation.leakage import find_label_leakage, format_leakage_note
from graphmill.methods.propagation.auto import detect_mixing_pattern
from graphmill.methods.propagation.base import NodeClassifier
from graphmill.methods.propagation.homophily import EdgeHomophily
from graphmill.methods.propagation.labeled_nodes import LabeledNodes
from graphmill.methods.stacking.base import StackedMethod
from graphmill.methods.stacking.parameters import StackParameters
from graphmill.methods.stacking.ridge import TrainingSet
from graphmill.methods.stacking.stacking import StackingResult

POSITIVE_CLASS = "positive"


class NodePredictor(StackedMethod, NodeClassifier):
    """Weights the base learners by their log loss on held-out labels."""

    def fit(self, X: object, y: object = None) -> Self:
        """Fit to the labels `y` of the nodes `X`.

        `y` has a class for each node, where -1 marks an unlabelled node, or is a binary indicator
        matrix. If `y` is None or has one class, `predict_proba` returns a ranking score.
        """
        weights = self._prepare_weights()
        labeled = self._parse_labels(X, y)
        nodes, indicators, classes = labeled.nodes, labeled.distributions > 0, labeled.classes
        self._prepare(
            weights,
            lambda features: find_label_leakage(
                features, nodes, indicators, classes, self.n_nodes_
            ),
        )
        return self._fit_labeled(weights, labeled, self.get_validated_params())

    def fit_again(self, X: object, y: object = None) -> Self:
        """Refit to `X` and `y`, reusing the graph features and encoded features from `fit`."""
        return self._fit_labeled(
            self._adjacency, self._parse_labels(X, y), self.get_validated_params()
        )

    def _parse_labels(self, X: object, y: object) -> LabeledNodes:
        nodes = self._resolve_node_ids(X)
        return LabeledNodes.from_targets(
            nodes, [POSITIVE_CLASS] * len(nodes) if y is None else y, self.n_nodes_
        )

    def _fit(
        self, weights: sparse.csr_array, labeled: LabeledNodes, params: StackParameters
    ) -> None:
        if len(labeled.classes) == 1:  # `_rank_from_positives` sets the scores
            self.unreached_ = self._find_unreached(labeled.nodes)
            self.weights_ = {}
            self.estimate_ = {}
            self.explanation_ = self._summary = format_leakage_note(self.copies_)
            return
        indicators, is_homophilous = labeled.distributions > 0, True
        if self._graph_features is not None:
            adjacency = self._graph_features.adjacency
            is_homophilous = (
                detect_mixing_pattern(
                    adjacency, labeled, EdgeHomophily.from_labels(adjacency, labeled)
                )
                == "alike"
            )
        # A node that is repeated with two classes is multilabel only if `y` was a matrix.
        is_multilabel = labeled.multilabel and indicators.sum(axis=1).max() > 1
        train = TrainingSet(
            labeled.nodes, indicators.astype(float) if is_multilabel else labeled.distributions
        )
        result = self._fit_stack(
            train, "several classes" if is_multilabel else "one class", is_homophilous
        )
        self.probabilities_ = result.predictions
        self.estimate_ = _compute_validation_metrics(result)
        self._summary = f"{format_leakage_note(self.copies_)} {result.describe_weights()}".strip()
        self.explanation_ = f"{self._summary} {_describe_validation(self.estimate_)}".strip()


class AttributePredictor(NodePredictor):
    """`NodePredictor` on node features only: the baseline for the contribution of the edges."""

    uses_graph = is_blend = False


def _compute_validation_metrics(result: StackingResult) -> dict[str, float]:
    """Return the metrics of the out-of-fold predictions, as stored in `estimate_`."""
    y_true, probabilities = result.y_true > 0, result.y_pred
    if len(y_true) == 0:
        return {"held_out": 0}
    metrics = {
        "held_out": len(y_true),
        "accuracy": float(y_true[np.arange(len(y_true)), probabilities.argmax(axis=1)].mean()),
        "majority": float(y_true.mean(axis=0).max()),
    }
    if y_true.shape[1] == 2 and 0 < y_true[:, 1].mean() < 1:
        metrics["auc"] = compute_roc_auc(y_true[:, 1], probabilities[:, 1])
    if len(y_true) >= MIN_CALIBRATION_LABELS:
        metrics["calibration_error"] = compute_calibration_error(y_true, probabilities)
    return metrics


def _describe_validation(metrics: dict[str, float]) -> str:
    sentences = []
    if metrics["held_out"]:
        sentences.append(
            f"Its likeliest class was right for {metrics['accuracy']:.0%} of "
            f"{metrics['held_out']:,} held-out nodes, against {metrics['majority']:.0%} for the "
            "majority class."
        )
    if "auc" in metrics:
        sentences.append(f"Its AUC was {metrics['auc']:.2f}, where chance is 0.50.")
    if "calibration_error" not in metrics:
        sentences.append("There are too few labels to tell whether its probabilities hold.")
    return " ".join(sentences)
