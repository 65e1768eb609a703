"""The base learners of the stack, each bound to its input features.

A base learner returns base scores: for each target column, a deviation from the training mean.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from graphmill.methods.propagation.auto import (
    HETEROPHILY_DEFAULT,
    HOMOPHILY_DEFAULT,
    TRIAL_TOLERANCE,
    PropagationSpec,
)
from graphmill.methods.propagation.camlp import CAMLP
from graphmill.methods.propagation.class_mass import estimate_shrunk_prior
from graphmill.methods.propagation.hmn import HMN
from graphmill.methods.propagation.labeled_nodes import LabeledNodes
from graphmill.methods.propagation.lgc import LGC
from graphmill.methods.propagation.regression import HarmonicRegressor
from graphmill.methods.stacking.encoding import EncodedFeatures
from graphmill.methods.stacking.forest import predict_extra_trees
from graphmill.methods.stacking.graph_features import GraphFeatures
from graphmill.methods.stacking.meta_learner import TargetType
from graphmill.methods.stacking.neighborhood import (
    MAX_TRAINING_ROWS,
    predict_from_neighborhood,
    predict_neighbor_messages,
)
from graphmill.methods.stacking.ridge import (
    RIDGE_PENALTY,
    TrainingSet,
    predict_ridge,
    predict_self_trained_ridge,
)

# Maps (train, query_nodes) to an array of shape (query nodes, target columns).
FitPredict = Callable[[TrainingSet, np.ndarray], np.ndarray]

# Added to a probability ratio, so that no base learner can give a class probability 0.
RATIO_FLOOR = 0.1
WEAK_RIDGE_PENALTY = 0.1
MIN_LABELS_FOR_TREES = 80
MAX_CLASSES_FOR_TREES = 20
MAX_CLASSES_FOR_COMPATIBILITY = 12
# Below this labeled fraction, ridge regression is refitted to its own pseudo-labels.
MAX_LABELED_FRACTION_FOR_SELF_TRAINING = 0.3
# Above this product of adjacency entries and classes, only the two default propagation methods run.
LARGE_PROBLEM_SIZE = 50_000_000


@dataclass
class BaseLearner:
    """`source` names the learner's input in the report. `prior_weight` is unnormalized."""

    source: str
    fit_predict: FitPredict
    prior_weight: float = 0.0


@dataclass
class StackingProblem:
    """The inputs of one fit. If `graph_features` is None, the graph is not used."""

    target_type: TargetType
    train: TrainingSet
    encoded_features: EncodedFeatures | None
    graph_features: GraphFeatures | None
    is_homophilous: bool
    seed: int
    n_jobs: int | None

    @property
    def is_large(self) -> bool:
        entry_count = self.graph_features.adjacency.nnz if self.graph_features else 0
        return entry_count * max(self.train.targets.shape[1], 4) > LARGE_PROBLEM_SIZE

    @property
    def prefers_smoothing(self) -> bool:
        """Whether the prior favors smoothed features: wide ones nearly always beat few labels."""
        is_wide = self.encoded_features is not None and self.encoded_features.is_wide
        return is_wide and self.is_homophilous and self.graph_features is not None

    @property
    def supports_trees(self) -> bool:
        label_count, column_count = self.train.targets.shape
        return label_count >= MIN_LABELS_FOR_TREES and column_count <= MAX_CLASSES_FOR_TREES


def build_base_learners(problem: StackingProblem) -> list[BaseLearner]:
    """Return the base learners that apply to the inputs and the size of `problem`."""
    if problem.encoded_features is None and problem.graph_features is None:
        column_count = problem.train.targets.shape[1]
        return [
            BaseLearner(
                "the prior",
                lambda train, query_nodes: np.zeros((len(query_nodes), column_count)),
                1,
            )
        ]
    learners = []
    if problem.encoded_features is not None:
        learners += _build_feature_learners(problem, problem.encoded_features)
    if problem.graph_features is not None:
        learners += _build_propagation_learners(problem, problem.graph_features)
        learners += _build_embedding_learners(problem, problem.graph_features)
        learners += _build_neighborhood_learners(problem, problem.graph_features)
    return learners


def _build_feature_learners(
    problem: StackingProblem, encoded_features: EncodedFeatures
) -> list[BaseLearner]:
    """Return two ridge regressions on the features, and extra trees if the graph is not used."""
    source, matrix = "the attributes", encoded_features.for_ridge
    prior_weight = 3.0 if encoded_features.is_wide else 0.7
    if problem.prefers_smoothing:
        prior_weight = 0.0
    ridge = partial(predict_ridge, matrix, RIDGE_PENALTY)
    weak_ridge = partial(predict_ridge, matrix, WEAK_RIDGE_PENALTY)
    learners = [
        BaseLearner(source, _wrap_as_z_scores(ridge, problem.target_type), prior_weight),
        BaseLearner(source, _wrap_as_z_scores(weak_ridge, problem.target_type)),
    ]

    def predict_trees(train: TrainingSet, query_nodes: np.ndarray) -> np.ndarray:
        rows = np.random.default_rng(problem.seed).permutation(len(train.nodes))[:MAX_TRAINING_ROWS]
        sample, tree_features = train.select_rows(rows), encoded_features.for_trees
        return predict_extra_trees(
            tree_features[sample.nodes], sample.targets, tree_features[query_nodes], problem.seed
        )

    if problem.graph_features is None and problem.supports_trees:
        learners.append(
            BaseLearner(source, _wrap_as_relative_scores(predict_trees, problem.target_type))
        )
    return learners


def _build_propagation_learners(
    problem: StackingProblem, graph_features: GraphFeatures
) -> list[BaseLearner]:
    """Return harmonic regressors for a real-valued target, else label propagation methods."""
    source = "label propagation"
    solver_params = {"tol": TRIAL_TOLERANCE, "n_jobs": problem.n_jobs if problem.is_large else 1}

    def predict_harmonic(lamb: float, train: TrainingSet, query_nodes: np.ndarray) -> np.ndarray:
        model = HarmonicRegressor(graph=graph_features.undirected).set_params(
            lamb=lamb, **solver_params
        )
        values = model.fit(train.nodes, train.targets).values_
        return values[query_nodes, None] - train.targets.mean()

    def predict_propagation(
        spec: PropagationSpec, train: TrainingSet, query_nodes: np.ndarray
    ) -> np.ndarray:
        labeled = to_labeled_nodes(train)
        trial_spec = spec.override_parameters(class_mass=True, **solver_params)
        model = trial_spec.propagate(graph_features.directed, graph_features.undirected, labeled)
        prior = estimate_shrunk_prior(labeled.distributions)
        ratios = model.probabilities_[query_nodes] / np.maximum(prior, 1e-9)
        ratios[model.unreached_[query_nodes]] = 1
        return _compute_log_ratio(ratios)

    if problem.target_type == "value":
        return [
            BaseLearner(source, partial(predict_harmonic, 0), 1),
            BaseLearner(source, partial(predict_harmonic, 1)),
        ]
    specs = [HOMOPHILY_DEFAULT, HETEROPHILY_DEFAULT]
    if not problem.is_large:
        specs += [PropagationSpec(HMN), PropagationSpec(LGC, {"alpha": 0.5})]
        if problem.train.targets.shape[1] <= MAX_CLASSES_FOR_COMPATIBILITY:
            specs.append(PropagationSpec(CAMLP, {"H": "estimate"}))
    default_spec = HOMOPHILY_DEFAULT if problem.is_homophilous else HETEROPHILY_DEFAULT
    return [
        BaseLearner(
            source,
            partial(predict_propagation, spec),
            prior_weight=1.0 if spec is default_spec else 0.0,
        )
        for spec in specs
    ]


def _build_embedding_learners(
    problem: StackingProblem, graph_features: GraphFeatures
) -> list[BaseLearner]:
    """Return ridge regressions on the spectral embeddings and on the smoothed features."""
    labeled_fraction = len(problem.train.nodes) / len(graph_features.embedding)
    uses_self_training = (
        problem.target_type == "one class"
        and labeled_fraction < MAX_LABELED_FRACTION_FOR_SELF_TRAINING
    )

    def make_ridge(matrix: np.ndarray) -> FitPredict:
        return _wrap_as_z_scores(partial(predict_ridge, matrix, RIDGE_PENALTY), problem.target_type)

    def make_self_trained(matrix: np.ndarray) -> FitPredict:
        return _wrap_as_z_scores(
            partial(predict_self_trained_ridge, matrix, problem.seed), problem.target_type
        )

    def predict_reachable(
        learner: FitPredict, train: TrainingSet, query_nodes: np.ndarray
    ) -> np.ndarray:
        """Score unreached nodes as 0: embeddings of different components are not comparable."""
        is_reachable = graph_features.find_reachable(train.nodes)
        return learner(train, query_nodes) * is_reachable[query_nodes, None]

    source, prior_weight = "the embedding", 0.3 if problem.is_homophilous else 0.0
    embedding, coarse_embedding = graph_features.embedding, graph_features.coarse_embedding
    learners = [
        BaseLearner(source, partial(predict_reachable, make_ridge(embedding)), prior_weight),
        BaseLearner(source, partial(predict_reachable, make_ridge(coarse_embedding))),
    ]
    if uses_self_training:
        self_trained = make_self_trained(embedding)
        learners.append(BaseLearner(source, partial(predict_reachable, self_trained)))
    if problem.encoded_features is not None:
        prior_weight = 4.0 if problem.prefers_smoothing else 0.0
        source = "smoothed attributes"
        make_learner = make_self_trained if uses_self_training else make_ridge
        smoothed = graph_features.smoothed_features
        learners += [BaseLearner(source, make_learner(matrix), prior_weight) for matrix in smoothed]
        if uses_self_training:
            learners.append(BaseLearner(source, make_ridge(smoothed[-1]), prior_weight / 4))
    return learners


def _build_neighborhood_learners(
    problem: StackingProblem, graph_features: GraphFeatures
) -> list[BaseLearner]:
    """Return ridge regression on the neighborhood features and, if supported, extra trees."""
    target_type, seed = problem.target_type, problem.seed
    source = "attributes and structure nearby" if problem.encoded_features else "structure nearby"
    ridge = partial(predict_ridge, graph_features.neighborhood_features, RIDGE_PENALTY)
    learners = [BaseLearner(source, _wrap_as_z_scores(ridge, target_type))]

    def predict_messages(train: TrainingSet, query_nodes: np.ndarray) -> np.ndarray:
        messages = predict_neighbor_messages(graph_features, seed, train)
        return graph_features.transition[query_nodes] @ _compare_with_mean(
            messages, train, target_type
        )

    if problem.supports_trees:
        source = "trees on the neighbourhood"
        predict_trees = partial(predict_from_neighborhood, graph_features, seed)
        learners += [
            BaseLearner(source, _wrap_as_relative_scores(predict_trees, target_type)),
            BaseLearner(source, predict_messages),
        ]
    return learners


def to_labeled_nodes(train: TrainingSet) -> LabeledNodes:
    distributions = train.targets / train.targets.sum(axis=1, keepdims=True)
    return LabeledNodes(
        train.nodes, distributions, np.arange(distributions.shape[1]), multilabel=False
    )


def _wrap_as_z_scores(learner: FitPredict, target_type: TargetType) -> FitPredict:
    """Wrap `learner` to return deviations from the training mean, in standard deviations."""

    def predict_z_scores(train: TrainingSet, query_nodes: np.ndarray) -> np.ndarray:
        deviations = learner(train, query_nodes) - train.targets.mean(axis=0)
        if target_type == "value":
            return deviations
        rates = train.estimate_class_rates()
        return deviations / np.sqrt(rates * (1 - rates))

    return predict_z_scores


def _wrap_as_relative_scores(learner: FitPredict, target_type: TargetType) -> FitPredict:
    """Wrap `learner` to pass its predictions through `_compare_with_mean`."""
    return lambda train, query_nodes: _compare_with_mean(
        learner(train, query_nodes), train, target_type
    )


def _compare_with_mean(
    y_pred: np.ndarray, train: TrainingSet, target_type: TargetType
) -> np.ndarray:
    """Return `y_pred` less the training mean for values, or their log ratio for classes."""
    deviations = y_pred - train.targets.mean(axis=0)
    if target_type == "value":
        return deviations
    return _compute_log_ratio(1 + deviations / np.maximum(train.targets.mean(axis=0), 1e-9))


def _compute_log_ratio(ratios: np.ndarray) -> np.ndarray:
    return np.log((ratios + RATIO_FLOOR) / (1 + RATIO_FLOOR))
