"""Fitting one node method to many training sets."""

from copy import copy
from typing import Any

import numpy as np

from graphmill.core.parameters import Arguments
from graphmill.data.graph import Graph
from graphmill.tasks.configured_method import ConfiguredMethod


class NodeMethodFitter:
    """Fits `method` on `graph` without its labels, its values and `leaking_features`.

    If the method has `fit_again`, its label-independent work is done once and reused.
    """

    def __init__(self, method: ConfiguredMethod, graph: Graph, leaking_features: list[str]) -> None:
        self.method, self.graph = method, method.prepare_graph(graph, leaking_features)
        self.unfitted = method.build(self.graph)
        self._cached_model: object = None

    def has_capability(self, name: str) -> bool:
        """Return whether the method has a truthy attribute `name`."""
        return bool(getattr(self.unfitted, name, False))

    def fit(self, nodes: np.ndarray, targets: np.ndarray, parameters: Arguments) -> Any:
        """Fit the method with `parameters` on `nodes` and `targets`, and return the model.

        Not thread-safe until the first call has returned.
        """
        ids = self.graph.names.tagged(np.array(nodes))
        if self._cached_model is not None and not parameters:
            model: Any = copy(self._cached_model)
            model.fit_again(ids, targets)
            return model
        model = self.method.build(self.graph, **parameters)
        model.fit(ids, targets)
        if self.has_capability("fit_again") and not parameters:
            self._cached_model = model
        return model

    def get_unreached_mask(self, model: object) -> np.ndarray:
        """Return `model.unreached_` as a mask of shape (node_count,), all False if absent."""
        return np.asarray(getattr(model, "unreached_", np.zeros(len(self.graph.names))), bool)


def get_model_note(model: object) -> str:
    return model.remark() if hasattr(model, "remark") else ""
