"""The base class of the stacked classifier and regressor."""

from collections.abc import Callable
from typing import ClassVar

import numpy as np
from scipy import sparse

from graphmill.core.errors import InputError
from graphmill.core.messages import Option
from graphmill.core.threads import WorkerPool
from graphmill.data.features import Features
from graphmill.data.graph import Graph
from graphmill.io.adjacency import as_graph, is_foreign_graph
from graphmill.kernels.random import resolve_seed
from graphmill.methods.propagation.base import GraphMethod
from graphmill.methods.stacking.base_learners import StackingProblem
from graphmill.methods.stacking.encoding import encode_features
from graphmill.methods.stacking.features import as_features
from graphmill.methods.stacking.graph_features import GraphFeatures
from graphmill.methods.stacking.meta_learner import TargetType
from graphmill.methods.stacking.parameters import StackParameters
from graphmill.methods.stacking.ridge import TrainingSet
from graphmill.methods.stacking.stacking import StackingResult, fit_stack

# The weight of the overall mean in the prediction for unreached nodes, in nodes.
PRIOR_PSEUDOCOUNT = 4


class StackedMethod(GraphMethod, StackParameters):
    uses_direction = True  # the graph is symmetrized for each base learner that needs it
    uses_graph: ClassVar[bool] = True
    is_blend: ClassVar[bool] = True
    explanation_: str
    _summary: str

    def _prepare(
        self, weights: sparse.csr_array, find_leakage: Callable[[Features], list[str]]
    ) -> None:
        """Encode the features and compute the graph features, which all refits reuse.

        The columns that `find_leakage` returns are dropped, and stored as `copies_`.
        """
        params, features = self.get_validated_params(), self._resolve_features()
        self._seed, self.copies_ = resolve_seed(params.random_state), find_leakage(features)
        with WorkerPool(params.n_jobs) as workers:
            self._encoded_features = encode_features(
                features.drop_columns(self.copies_), self.n_nodes_, self._seed
            )
            self._graph_features = None
            if self.uses_graph:
                self._graph_features = GraphFeatures(
                    weights, self._encoded_features, self._seed, workers
                )
        self._adjacency = weights

    def _resolve_features(self) -> Features:
        """Return the validated `features` parameter, by default the features of `graph`."""
        raw_features = self.features
        if raw_features is None and (isinstance(self.graph, Graph) or is_foreign_graph(self.graph)):
            raw_features = as_graph(self.graph).features
        if raw_features is None:
            if not self.uses_graph:
                raise InputError(t"This method needs node attributes. Set {Option('features')}.")
            return Features()
        return as_features(raw_features, self.names_, self.n_nodes_)

    def _fit_stack(
        self, train: TrainingSet, target_type: TargetType, is_homophilous: bool
    ) -> StackingResult:
        """Fit the stack to `train`, and set `weights_` and `unreached_`."""
        graph_features, encoded_features = self._graph_features, self._encoded_features
        problem = StackingProblem(
            target_type,
            train,
            encoded_features,
            graph_features,
            is_homophilous,
            self._seed,
            self.n_jobs,
        )
        result = fit_stack(problem, self.n_nodes_)
        self.weights_ = result.source_weights
        self.unreached_ = self._find_unreached(train.nodes)
        if self._get_uninformed_mask().any():
            result.predictions[self._get_uninformed_mask()] = self._predict_unreached(train)
        return result

    def _find_unreached(self, train_nodes: np.ndarray) -> np.ndarray:
        if self._graph_features is None:
            return np.zeros(self.n_nodes_, bool)
        return ~self._graph_features.find_reachable(train_nodes)

    def _get_uninformed_mask(self) -> np.ndarray:
        """Return `unreached_`, or an all-false mask if features can predict those nodes."""
        if self._encoded_features is not None:
            return np.zeros(self.n_nodes_, bool)
        return self.unreached_

    def _predict_unreached(self, train: TrainingSet) -> np.ndarray:
        """Return the mean target of the training nodes that are the only one in their component.

        They resemble the unreached nodes most. The mean is shrunk toward the overall mean.
        """
        overall_mean = train.targets.mean(axis=0)
        if self._graph_features is None:
            return overall_mean
        components = self._graph_features.components[train.nodes]
        singleton_targets = train.targets[np.bincount(components)[components] == 1]
        return (singleton_targets.sum(axis=0) + PRIOR_PSEUDOCOUNT * overall_mean) / (
            len(singleton_targets) + PRIOR_PSEUDOCOUNT
        )

    def remark(self) -> str:
        """Return the note on the fit, without the inner validation: a study has its own scores."""
        return f"{self._summary} {super().remark()}".strip()
