"""Selection of a propagation method by cross-validation on the labeled nodes."""

import math
from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from graphmill.core.parameters import Arguments
from graphmill.evaluation.binary_metrics import compute_roc_auc
from graphmill.evaluation.shrinkage import estimate_class_prior, estimate_reliability
from graphmill.kernels.random import resolve_seed
from graphmill.methods.propagation.base import NodeClassifier, Propagation
from graphmill.methods.propagation.camlp import CAMLP
from graphmill.methods.propagation.compatibility import estimate_compatibility
from graphmill.methods.propagation.hmn import HMN
from graphmill.methods.propagation.homophily import EdgeHomophily
from graphmill.methods.propagation.labeled_nodes import LabeledNodes, make_stratified_folds
from graphmill.methods.propagation.lgc import LGC
from graphmill.methods.propagation.mad import MAD
from graphmill.methods.propagation.omni import OMNIProp
from graphmill.methods.propagation.parameters import AutoParameters
from graphmill.methods.propagation.parw import PARW
from graphmill.methods.propagation.system import symmetrize

# Validating on more nodes takes longer and does not change the selection materially.
MAX_SCORED_NODES = 2000
# Among 16 candidates, one often exceeds the default by one standard error by chance.
MIN_GAIN_STANDARD_ERRORS = 1.5
TRIAL_TOLERANCE = 1e-4
# Prior probability of balanced classes. Lower than in stacking, since here the class prior decides
# for all nodes whether the majority class is predicted.
EQUAL_CLASSES_PROBABILITY = 0.6
# A positive weight preserves the ranking of the nodes when probabilities are shrunk.
MIN_MIXING_WEIGHT = 1e-3
# The cost of a trial is linear in the class count, so more classes are pooled.
MAX_TRIAL_CLASSES = 64


@dataclass
class PropagationSpec:
    """A propagation class and the keyword arguments of its constructor."""

    method: type[Propagation]
    parameters: Arguments = field(default_factory=dict)

    def override_parameters(self, **overrides: object) -> PropagationSpec:
        return PropagationSpec(self.method, self.parameters | overrides)

    def propagate(
        self, directed: sparse.csr_array, undirected: sparse.csr_array, labeled: LabeledNodes
    ) -> Propagation:
        """Return the method fitted to `directed` if it uses direction, else to `undirected`."""
        weights = directed if self.method.uses_direction else undirected
        return self.method(**self.parameters).fit_unchecked(weights, labeled)

    def __str__(self) -> str:
        arguments = ", ".join(f"{name}={value!r}" for name, value in self.parameters.items())
        return f"{self.method.__name__}({arguments})"


HOMOPHILY_DEFAULT = PropagationSpec(LGC, {"alpha": 0.95})
HETEROPHILY_DEFAULT = PropagationSpec(OMNIProp)
CANDIDATES = [
    HOMOPHILY_DEFAULT,
    HETEROPHILY_DEFAULT,
    PropagationSpec(HMN),
    PropagationSpec(LGC, {"alpha": 0.5}),
    PropagationSpec(PARW),
    PropagationSpec(MAD),
    PropagationSpec(CAMLP),
    PropagationSpec(CAMLP, {"H": "estimate"}),
]


@dataclass
class CandidateResult:
    """The out-of-fold predictions of `spec`. Each array has one entry per held-out node.

    `hits` is 1.0 where the class index `y_pred` is correct, else 0.0.
    """

    spec: PropagationSpec
    hits: np.ndarray
    y_pred: np.ndarray
    last_class_probabilities: np.ndarray


class AutoPropagation(NodeClassifier, AutoParameters):
    """Cross-validates `CANDIDATES` on the labeled nodes and refits the best.

    With few labels the top score is often due to chance. So a candidate must exceed the default for
    the graph's mixing pattern by `MIN_GAIN_STANDARD_ERRORS`, and its expected accuracy must reach
    that of the majority class.
    """

    uses_direction = True  # the graph is symmetrized for each candidate that needs it

    def _fit(
        self, weights: sparse.csr_array, labeled: LabeledNodes, params: AutoParameters
    ) -> None:
        undirected, _ = symmetrize(weights)
        pooled, homophily = _pool_classes(labeled), EdgeHomophily.from_labels(undirected, labeled)
        self.neighbours_ = detect_mixing_pattern(undirected, labeled, homophily)
        default_spec = HOMOPHILY_DEFAULT if self.neighbours_ == "alike" else HETEROPHILY_DEFAULT
        default_candidate = default_spec.override_parameters(class_mass=True)
        self.cv_accuracy_: dict[str, float] = {}
        if len(labeled.nodes) < 2 or len(labeled.classes) < 2:
            self._refit_best(default_candidate, weights, labeled, params)
            self._summary = f"There is nothing to choose a method by. Took {default_candidate}."
            self.explanation_ = self._summary
            return

        folds = _select_folds(pooled, params)
        results = []
        for spec in CANDIDATES:
            results += _cross_validate_candidate(
                spec, weights, undirected, pooled, folds, params.n_jobs
            )
        self.cv_accuracy_ = {str(result.spec): float(result.hits.mean()) for result in results}
        best = select_best_candidate(results, default_candidate)
        self._refit_best(best.spec, weights, labeled, params)

        y_true = pooled.distributions[np.concatenate(folds)] > 0
        majority_hits = y_true[:, pooled.prior.argmax()].astype(float)
        self._summary = f"Chose {best.spec}."
        is_pooled = len(pooled.classes) < len(labeled.classes)
        if is_pooled:
            self._summary += f" For that the classes were pooled into {len(pooled.classes)}."
        accuracy, majority_accuracy = estimate_accuracies(best, results, y_true, pooled)
        if accuracy < majority_accuracy:
            self.probabilities_ = _shrink_to_majority(self.probabilities_, labeled)
            self._summary += (
                " It is not expected to beat the majority class, so every unlabelled node gets "
                "that class, and the probabilities only rank the nodes."
            )
        elif not (is_pooled or labeled.multilabel):
            self.probabilities_ = _limit_confidence(self.probabilities_, labeled, accuracy)
        self.explanation_ = (
            f"{homophily} {self._summary} {_describe_validation(best, y_true, majority_hits)}"
        )

    def _refit_best(
        self,
        spec: PropagationSpec,
        weights: sparse.csr_array,
        labeled: LabeledNodes,
        params: AutoParameters,
    ) -> None:
        """Fit `spec` to all of `labeled`, and copy its fitted attributes to `self`."""
        best = self._resolve_estimator_class(spec.method)(weights, n_jobs=params.n_jobs)
        best.set_params(**spec.parameters)
        best._fit(best._prepare_weights(), labeled, best.get_validated_params())
        best.graph, best.names_ = self.graph, self.names_
        best.classes_, best.multilabel_ = labeled.classes, labeled.multilabel
        self.best_estimator_, self.choice_ = best, str(spec)
        self.probabilities_, self.unreached_ = best.probabilities_, best.unreached_
        self.symmetrised_, self.converged_ = best.symmetrised_, best.converged_

    def _resolve_estimator_class(self, method: type) -> type:
        """Return `method`. The scikit-learn subclass returns the matching estimator class."""
        return method

    def remark(self) -> str:
        """Return the note on the fit, without the inner validation: a study has its own scores."""
        return f"{self._summary} {super().remark()}".strip()


def detect_mixing_pattern(
    weights: sparse.csr_array, labeled: LabeledNodes, homophily: EdgeHomophily
) -> str:
    """Return "alike" for homophily, or "unlike" for heterophily.

    If `homophily` is not significant, the trace of the estimated compatibility matrix decides.
    """
    if homophily.pattern:
        return homophily.pattern
    trace = np.trace(estimate_compatibility(weights, _pool_classes(labeled)))
    return "alike" if trace >= 1 - 1e-9 else "unlike"


def select_best_candidate(
    results: list[CandidateResult], default_spec: PropagationSpec
) -> CandidateResult:
    """Return the result with the largest lower bound on its accuracy gain over `default_spec`.

    If no bound is positive, return the result of `default_spec`.
    """
    default = next(result for result in results if result.spec == default_spec)
    gains = [_compute_gain_lower_bound(result.hits, default.hits) for result in results]
    if max(gains) > 0:
        return results[int(np.argmax(gains))]
    return default


def estimate_accuracies(
    best: CandidateResult, results: list[CandidateResult], y_true: np.ndarray, labeled: LabeledNodes
) -> tuple[float, float]:
    """Return the posterior expected accuracy of `best`, and that of the majority class."""
    prior = estimate_class_prior(labeled.distributions.sum(axis=0), EQUAL_CLASSES_PROBABILITY)
    reliability = estimate_reliability(
        np.array([result.hits for result in results]), y_true @ prior
    )
    agreement = np.mean(best.y_pred == prior.argmax())
    return (
        reliability + (1 - reliability) * prior[best.y_pred].mean(),
        reliability * agreement + (1 - reliability) * prior.max(),
    )


def _limit_confidence(
    probabilities: np.ndarray, labeled: LabeledNodes, accuracy: float
) -> np.ndarray:
    """Mix in the uniform distribution until the mean top probability is at most `accuracy`."""
    uniform = 1 / len(labeled.classes)
    confidences = np.delete(probabilities.max(axis=1), labeled.nodes)
    if len(confidences) == 0 or confidences.mean() <= max(accuracy, uniform):
        return probabilities
    weight = max((accuracy - uniform) / (confidences.mean() - uniform), MIN_MIXING_WEIGHT)
    mixed = uniform + weight * (probabilities - uniform)
    mixed[labeled.nodes] = probabilities[labeled.nodes]
    return mixed


def _compute_gain_lower_bound(hits: np.ndarray, default_hits: np.ndarray) -> float:
    """Return the mean paired difference, less `MIN_GAIN_STANDARD_ERRORS` standard errors."""
    gains = hits - default_hits
    return float(gains.mean() - MIN_GAIN_STANDARD_ERRORS * gains.std() / np.sqrt(len(gains)))


def _shrink_to_majority(probabilities: np.ndarray, labeled: LabeledNodes) -> np.ndarray:
    """Mix in the prior until its largest class always wins, preserving the ranking of the nodes."""
    prior = estimate_class_prior(labeled.distributions.sum(axis=0), EQUAL_CLASSES_PROBABILITY)
    second, first = np.sort(prior)[-2:]
    weight = max((first - second) / 2, MIN_MIXING_WEIGHT)
    mixed = weight * probabilities + (1 - weight) * prior
    mixed[labeled.nodes] = probabilities[labeled.nodes]
    return mixed


def _describe_validation(
    best: CandidateResult, y_true: np.ndarray, majority_hits: np.ndarray
) -> str:
    """Return sentences on the cross-validated accuracy of `best` and, for two classes, its AUC."""
    text = (
        f"In cross-validation it got {best.hits.mean():.0%} of {len(best.hits):,} held-out "
        f"labels right, against {majority_hits.mean():.0%} for the majority class."
    )
    positive_rate = y_true[:, -1].mean()
    if y_true.shape[1] == 2 and 0 < positive_rate < 1:
        auc = compute_roc_auc(y_true[:, -1], best.last_class_probabilities)
        text += (
            f" Its AUC is {auc:.2f}, where chance is 0.50 "
            f"and the rarer class has {min(positive_rate, 1 - positive_rate):.1%} of the labels."
        )
    return text


def _pool_classes(labeled: LabeledNodes) -> LabeledNodes:
    """Merge the classes of `labeled` into at most `MAX_TRIAL_CLASSES` pools.

    Assignment is round-robin by size, so the pools are as imbalanced as the largest classes.
    """
    if len(labeled.classes) <= MAX_TRIAL_CLASSES:
        return labeled
    size_order, pools = np.argsort(-labeled.prior, kind="stable"), np.arange(MAX_TRIAL_CLASSES)
    distributions = [
        labeled.distributions[:, size_order[pool :: len(pools)]].sum(axis=1) for pool in pools
    ]
    return LabeledNodes(labeled.nodes, np.column_stack(distributions), pools, labeled.multilabel)


def _select_folds(labeled: LabeledNodes, params: AutoParameters) -> list[np.ndarray]:
    """Return as many stratified folds as it takes to hold out `MAX_SCORED_NODES` nodes."""
    strata = labeled.distributions.argmax(axis=1)
    folds = make_stratified_folds(strata, params.folds, resolve_seed(params.random_state))
    return folds[: math.ceil(MAX_SCORED_NODES * len(folds) / len(strata))]


def _cross_validate_candidate(
    spec: PropagationSpec,
    directed: sparse.csr_array,
    undirected: sparse.csr_array,
    labeled: LabeledNodes,
    folds: list[np.ndarray],
    n_jobs: int | None,
) -> list[CandidateResult]:
    """Return the out-of-fold results of `spec` with and without class-mass normalization."""
    trial_spec = spec.override_parameters(class_mass=False, tol=TRIAL_TOLERANCE, n_jobs=n_jobs)
    fold_probabilities: dict[bool, list[np.ndarray]] = {True: [], False: []}
    for fold in folds:
        train_rows = np.delete(np.arange(len(labeled.nodes)), fold)
        model = trial_spec.propagate(directed, undirected, labeled.select_rows(train_rows))
        fold_probabilities[True].append(
            model.compute_probabilities(class_mass=True)[labeled.nodes[fold]]
        )
        fold_probabilities[False].append(model.probabilities_[labeled.nodes[fold]])
    results, rows = [], np.concatenate(folds)
    for class_mass, parts in fold_probabilities.items():
        probabilities = np.concatenate(parts)
        hits = labeled.distributions[rows, probabilities.argmax(axis=1)] > 0
        candidate = spec.override_parameters(class_mass=class_mass)
        results.append(
            CandidateResult(
                candidate, hits.astype(float), probabilities.argmax(axis=1), probabilities[:, -1]
            )
        )
    return results
