"""Harmonic functions for real values."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from graphmill.methods.propagation.base import GraphMethod
from graphmill.methods.propagation.labeled_nodes import aggregate_values
from graphmill.methods.propagation.parameters import HarmonicParameters
from graphmill.methods.propagation.system import LinearSystem, compute_degrees


class HarmonicRegressor(GraphMethod, HarmonicParameters):
    """f_i = (Σ_j W_ij f_j + λm) / (d_i + λ), where m is the mean of the training values.

    Fitted: `values_` for every node, and `unreached_`, the mask of the nodes with no path to a
    training node.
    """

    def fit(self, X: object, y: ArrayLike) -> Self:
        params, weights = self.get_validated_params(), self._prepare_weights()
        train_nodes, train_values = aggregate_values(self._resolve_node_ids(X), y)
        diagonal, mean = compute_degrees(weights) + params.lamb, train_values.mean()
        deviations = train_values[:, None] - mean
        system = LinearSystem(weights, diagonal, train_nodes, deviations, clamped=True, offset=mean)
        self.values_ = self._solve(system, params, self.n_nodes_).scores[:, 0]
        return self

    def predict(self, X: object) -> np.ndarray:
        ids = self._resolve_node_ids(X)
        return self.values_[ids]
