"""The stacked node regressor, with prediction intervals."""

from typing import Self

import numpy as np

from graphmill.core.errors import InputError
from graphmill.evaluation.leakage import find_value_leakage, format_leakage_note
from graphmill.methods.propagation.labeled_nodes import aggregate_values
from graphmill.methods.stacking.base import StackedMethod
from graphmill.methods.stacking.intervals import ErrorModel
from graphmill.methods.stacking.ridge import TrainingSet
from graphmill.methods.stacking.value_scale import ScaledFit, estimate_log_offset, is_right_skewed


class NodeRegressor(StackedMethod):
    """Weights the base learners by their squared error on held-out values."""

    def fit(self, X: object, y: object) -> Self:
        """Fit to the values `y` of the nodes `X`."""
        weights = self._prepare_weights()
        nodes, values = aggregate_values(self._resolve_node_ids(X), y)
        self._prepare(weights, lambda features: find_value_leakage(features, nodes, values))
        return self.fit_again(X, y)

    def fit_again(self, X: object, y: object) -> Self:
        """Refit to `X` and `y`, reusing the graph features and encoded features from `fit`."""
        nodes, values = aggregate_values(self._resolve_node_ids(X), y)
        fit = self._fit_scaled(nodes, values, None)
        if is_right_skewed(values):
            offset = estimate_log_offset(values)
            log_fit = self._fit_scaled(nodes, np.log(values + offset), offset)
            fit = max(fit, log_fit, key=ScaledFit.compute_log_likelihood)
        self.weights_ = fit.stacking_result.source_weights
        self.log_scale_ = fit.log_offset is not None
        self.values_ = np.array(fit.compute_means(fit.centers))
        if self.log_scale_ and values.min() >= 0:
            self.values_ = np.maximum(self.values_, 0)
        self.values_[nodes] = values
        self._train_nodes, self._scaled_fit = nodes, fit
        self._error_model = ErrorModel.fit(fit.y_pred, fit.y_true)
        sentences = [format_leakage_note(self.copies_), fit.stacking_result.describe_weights()]
        if self.log_scale_:
            sentences.append("The values are skewed, so it models their logarithm.")
        self._summary = " ".join(sentences).strip()
        if len(y_true := fit.invert(fit.y_true)):
            error = np.abs(fit.compute_means(fit.y_pred) - y_true).mean()
            sentences.append(
                f"It missed {len(y_true):,} held-out values by {error:.3g} on average, against "
                f"{np.abs(y_true - values.mean()).mean():.3g} for their mean."
            )
        self.explanation_ = " ".join(sentences).strip()
        return self

    def _fit_scaled(
        self, nodes: np.ndarray, scaled: np.ndarray, log_offset: float | None
    ) -> ScaledFit:
        """Fit the stack to the z-scores of `scaled`, and return the results in its units."""
        mean, max_magnitude = scaled.mean(), np.abs(scaled).max() or 1.0
        std = max_magnitude * ((scaled / max_magnitude).std() or 1.0)
        result = self._fit_stack(
            TrainingSet(nodes, (scaled[:, None] - mean) / std), "value", is_homophilous=True
        )
        columns = result.predictions, result.y_pred, result.y_true
        return ScaledFit(log_offset, result, *(mean + std * column[:, 0] for column in columns))

    def predict(self, X: object) -> np.ndarray:
        """Return the predicted value of each node in `X`. Training nodes keep their value."""
        ids = self._resolve_node_ids(X)
        return self.values_[ids]

    def predict_interval(self, X: object, coverage: float = 0.9) -> np.ndarray:
        """Return (len(X), 2) bounds that contain the true value with probability `coverage`.

        The width follows the held-out errors at similar predictions. If there are too few training
        values for `coverage`, the bounds are infinite.
        """
        if not 0 < coverage < 1:
            raise InputError(f"coverage={coverage!r} must be strictly between 0 and 1.")
        ids, fit = self._resolve_node_ids(X), self._scaled_fit
        centers, means = fit.centers[ids], self.values_[ids]
        radii = self._error_model.compute_radii(centers, coverage)
        low, high = fit.invert(centers - radii), fit.invert(centers + radii)
        # After n values that are not negative, the next is negative with probability 1 / (n + 1).
        is_unlikely = 1 / (len(self._train_nodes) + 1) <= (1 - coverage) / 2 + 1e-9
        if is_unlikely and self.values_[self._train_nodes].min() >= 0:
            low = np.maximum(low, 0)
        bounds = np.column_stack([np.minimum(low, means), np.maximum(high, means)])
        return np.where(np.isin(ids, self._train_nodes)[:, None], means[:, None], bounds)


class AttributeRegressor(NodeRegressor):
    """`NodeRegressor` on node features only: the baseline for the contribution of the edges."""

    uses_graph = is_blend = False
