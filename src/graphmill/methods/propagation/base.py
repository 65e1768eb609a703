"""Base classes of the propagation methods."""

from abc import ABC, abstractmethod
from copy import copy
from typing import ClassVar, Self

import numpy as np
from scipy import sparse

from graphmill.evaluation.classes import format_numeric_classes_note, threshold_multilabel
from graphmill.evaluation.pu_learning import PU_RANKING_NOTE, rank_from_positives
from graphmill.io.adjacency import Adjacency, resolve_node_ids
from graphmill.kernels.random import resolve_seed
from graphmill.methods.propagation.class_mass import normalize_class_mass
from graphmill.methods.propagation.labeled_nodes import LabeledNodes
from graphmill.methods.propagation.multiscale import needs_multiscale_solver, solve_multiscale
from graphmill.methods.propagation.parameters import GraphParameters, SolverParameters
from graphmill.methods.propagation.solver import Solution, solve_system
from graphmill.methods.propagation.system import LinearSystem, normalize_by_median, symmetrize


class GraphMethod(GraphParameters):
    """A transductive method. `X` lists node ids for an adjacency matrix, else node names."""

    uses_direction: ClassVar[bool] = False
    converged_ = True

    def _prepare_weights(self) -> sparse.csr_array:
        """Return the adjacency matrix in median weights, symmetrized unless `uses_direction`.

        Also sets `names_`, `n_nodes_` and `symmetrised_`.
        """
        adjacency = Adjacency.from_graph(self.graph)
        self.names_, self.n_nodes_ = adjacency.names, adjacency.matrix.shape[0]
        weights, self.symmetrised_ = adjacency.matrix, False
        if not self.uses_direction:
            weights, self.symmetrised_ = symmetrize(weights)
        return normalize_by_median(weights)

    def remark(self) -> str:
        """Return warnings about the fit as sentences for the report, or an empty string."""
        notes = []
        if self.symmetrised_:
            notes.append("The directed graph was symmetrised.")
        if not self.converged_:
            notes.append("The solver stopped at `max_iter`, short of the answer.")
        return " ".join(notes)

    def _resolve_node_ids(self, X: object) -> np.ndarray:
        return resolve_node_ids(X, self.names_, self.n_nodes_)

    def _solve(self, system: LinearSystem, params: SolverParameters, node_count: int) -> Solution:
        """Solve `system`, set the solver's fitted attributes, and keep `node_count` score rows."""
        solver = solve_multiscale if needs_multiscale_solver(system) else solve_system
        solution = solver(system, params)
        self.residuals_, self.n_iter_ = np.array(solution.residuals), len(solution.residuals) - 1
        self.unreached_, self.converged_ = ~solution.reached[:node_count], solution.converged
        solution.scores = solution.scores[:node_count]
        return solution


class NodeClassifier(GraphMethod, ABC):
    """Fitted: `classes_`, and `probabilities_` (nodes, classes) for every node of the graph."""

    takes_label_matrix: ClassVar[bool] = True
    ranks_from_positives: ClassVar[bool] = True
    classes_: np.ndarray
    probabilities_: np.ndarray
    multilabel_: bool

    @abstractmethod
    def _fit(self, weights: sparse.csr_array, labeled: LabeledNodes, params: Self) -> None:
        """Set `probabilities_` and `unreached_`."""

    def fit(self, X: object, y: object) -> Self:
        """Fit to the labels `y` of the nodes `X`.

        `y` has a class for each node, where -1 marks an unlabelled node, or is a binary indicator
        matrix. With a single class, `predict_proba` returns a positive-unlabelled ranking score.
        """
        params, weights = self.get_validated_params(), self._prepare_weights()
        labeled = LabeledNodes.from_targets(self._resolve_node_ids(X), y, self.n_nodes_)
        return self._fit_labeled(weights, labeled, params)

    def _fit_labeled(self, weights: sparse.csr_array, labeled: LabeledNodes, params: Self) -> Self:
        self.classes_, self.multilabel_ = labeled.classes, labeled.multilabel
        self._fit(weights, labeled, params)
        if len(labeled.classes) == 1:
            self._rank_from_positives(weights, labeled.nodes, params)
        return self

    def _rank_from_positives(
        self, weights: sparse.csr_array, positives: np.ndarray, params: Self
    ) -> None:
        """Set `probabilities_` to PU bagging scores, of shape (nodes, 1)."""

        def classify(nodes: np.ndarray, indicators: np.ndarray) -> np.ndarray:
            model, bag = copy(self), LabeledNodes(nodes, 1.0 * indicators, np.arange(2), False)
            model._fit(weights, bag, params)
            return model.probabilities_

        seed = resolve_seed(getattr(params, "random_state", 0))
        scores = rank_from_positives(classify, positives, self.n_nodes_, seed)
        scores[self._get_uninformed_mask()] = 0
        self.probabilities_ = scores[:, None]

    def _get_uninformed_mask(self) -> np.ndarray:
        """Return the mask of the nodes for which the fit has no information."""
        return self.unreached_

    def remark(self) -> str:
        class_note = (
            PU_RANKING_NOTE
            if len(self.classes_) == 1
            else format_numeric_classes_note(self.classes_)
        )
        return f"{class_note} {super().remark()}".strip()

    def predict_proba(self, X: object) -> np.ndarray:
        """Return the class probabilities of the nodes `X`, of shape (len(X), classes)."""
        ids = self._resolve_node_ids(X)
        return self.probabilities_[ids]

    def predict(self, X: object) -> np.ndarray:
        """Return the most probable class of each node in `X`.

        After a multilabel fit, return a binary indicator matrix from `threshold_multilabel`.
        """
        probabilities = self.predict_proba(X)
        if self.multilabel_:
            return threshold_multilabel(probabilities).astype(int)
        return self.classes_[probabilities.argmax(axis=1)]


class Propagation(NodeClassifier, SolverParameters):
    """A classifier that solves one linear system. Subclasses implement `build_system`.

    Also fitted: `scores_`, the fixed point before any normalization; `unreached_`, the mask of the
    nodes with no path to a labeled node, which get the class prior; `symmetrised_`; `residuals_`.
    """

    has_residuals: ClassVar[bool] = True
    class_mass: bool

    @abstractmethod
    def build_system(
        self, weights: sparse.csr_array, labeled: LabeledNodes, params: Self
    ) -> LinearSystem:
        """Return the method's fixed-point equation."""

    def _fit(self, weights: sparse.csr_array, labeled: LabeledNodes, params: Self) -> None:
        system = self.build_system(weights, labeled, params)
        solution = self._solve(system, params, weights.shape[0])
        self.scores_, self._neighbor_scores = solution.scores, solution.neighbor_scores
        self._labeled = labeled
        self.unreached_ |= _sum_rows(self.scores_) <= 0
        self.probabilities_ = self.compute_probabilities(params.class_mass)

    def fit_unchecked(self, weights: sparse.csr_array, labeled: LabeledNodes) -> Self:
        """Fit without validating the graph or the labels, for use in inner cross-validation.

        `weights` must come from `normalize_by_median`, and be symmetric unless `uses_direction`.
        """
        self._fit(weights, labeled, self.get_validated_params())
        return self

    def compute_probabilities(self, class_mass: bool) -> np.ndarray:
        """Return `scores_` as class distributions, with class-mass normalization if requested."""
        labeled, probabilities = self._labeled, _normalize_scores(self.scores_)
        inferred_mask = ~self.unreached_
        inferred_mask[labeled.nodes] = False
        if class_mass and inferred_mask.any():
            neighbor_scores = _normalize_scores(
                self._neighbor_scores[_sum_rows(self._neighbor_scores) > 0]
            )
            normalize_class_mass(
                probabilities, inferred_mask, neighbor_scores, labeled.distributions
            )
        probabilities[self.unreached_] = labeled.prior
        return probabilities


def _sum_rows(matrix: np.ndarray) -> np.ndarray:
    return np.einsum("ij->i", matrix)


def _normalize_scores(scores: np.ndarray) -> np.ndarray:
    """Return `scores` clipped at 0, with each nonzero row scaled to sum to 1."""
    distributions = np.maximum(scores, 0)
    distributions /= np.maximum(_sum_rows(distributions), 1e-300)[:, None]
    return distributions
