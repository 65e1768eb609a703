"""Boosted trees for the log odds of a binary outcome, also from positive-unlabeled samples.

A true item may be sampled as a positive or as an unlabeled example, so the odds that an example is
positive are its sampling ratio times the item's probability. With plain labels, there is no ratio.
"""

from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy import optimize
from scipy.special import expit, log_expit

from graphmill.kernels.boosting import (
    BoostedTrees,
    LossExamples,
    add_trees_until_overfit,
    grow_trees,
)
from graphmill.kernels.jit import kernel

FOLD_COUNT = 3


class TrainingExamples(NamedTuple):
    """`features` is float32 (feature_count, example_count); the others are (example_count,)."""

    features: np.ndarray
    is_positive: np.ndarray
    sampling_ratios: np.ndarray

    def select(self, mask: np.ndarray) -> TrainingExamples:
        return TrainingExamples(*(values.compress(mask, axis=-1) for values in self))


class LogisticLoss(NamedTuple):
    is_positive: np.ndarray
    sampling_ratios: np.ndarray | None = None

    def compute_value(self, scores: np.ndarray) -> float:
        if self.sampling_ratios is None:
            return -log_expit(np.where(self.is_positive, scores, -scores)).sum()
        odds = self.sampling_ratios * expit(scores)
        return np.log1p(odds).sum() - np.log(odds[self.is_positive]).sum()

    def compute_derivatives(self, scores: np.ndarray) -> np.ndarray:
        if self.sampling_ratios is None:
            probabilities = expit(scores)
            hessians = probabilities * (1 - probabilities)
            return np.column_stack([self.is_positive - probabilities, hessians])
        derivatives = np.empty((len(scores), 2))
        inverse_odds = np.exp(np.minimum(-scores, 700))
        _fill_derivatives(inverse_odds, self.sampling_ratios, self.is_positive, derivatives)
        return derivatives


def fit_trees(
    examples: TrainingExamples, monotone_count: int, tree_count: int, rng: np.random.Generator
) -> BoostedTrees:
    """Fit a linear model, and `tree_count` trees on top of it.

    The linear model uses the first `monotone_count` features and is non-decreasing in each.
    """
    features, is_positive, sampling_ratios = examples
    linear = fit_linear(features[:monotone_count], sampling_ratios, is_positive)
    scores = BoostedTrees.from_trees(*linear).predict_scores(features)
    trees = grow_trees(features, LogisticLoss(is_positive, sampling_ratios), scores, rng)
    return BoostedTrees.from_trees(*linear, islice(trees, tree_count))


def fit_validated_trees(
    examples: TrainingExamples, linear: BoostedTrees, max_tree_count: int, rng: np.random.Generator
) -> tuple[BoostedTrees, np.ndarray]:
    """Return the mean of `FOLD_COUNT` models that add trees to `linear`, each stopped by a fold.

    Also return each example's score under the model that was not trained on it.
    """
    folds = rng.permutation(len(examples.is_positive)) % FOLD_COUNT

    def select_examples(mask: np.ndarray) -> LossExamples:
        features, *targets = examples.select(mask)
        return LossExamples(features, LogisticLoss(*targets))

    models, scores = [], np.empty(len(folds))
    for mask in folds == np.arange(FOLD_COUNT)[:, None]:
        train, validation = select_examples(~mask), select_examples(mask)
        models.append(add_trees_until_overfit(linear, train, validation, max_tree_count, rng))
        scores[mask] = models[-1].predict_scores(validation.features)
    return BoostedTrees.from_mean(models), scores


def fit_linear(
    features: np.ndarray,
    sampling_ratios: np.ndarray | None,
    is_positive: np.ndarray,
    free_count: int = 0,
) -> tuple[float, np.ndarray]:
    """Fit an L2-penalized linear model, and return its intercept and coefficients.

    All coefficients but the last `free_count` are non-negative.
    """
    features, loss = features.astype(float), LogisticLoss(is_positive, sampling_ratios)
    monotone_count = len(features) - free_count
    # Centered features need fewer steps.
    means = features[monotone_count:].mean(axis=1)
    features[monotone_count:] -= means[:, None]

    def compute_objective(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores, coefficients = weights[0] + weights[1:] @ features, weights[1:]
        value = loss.compute_value(scores) + coefficients @ coefficients / 2
        gradients = loss.compute_derivatives(scores)[:, 0]
        return value, np.append(-gradients.sum(), coefficients - features @ gradients)

    intercept = 0 if sampling_ratios is None else -np.log(np.median(sampling_ratios))
    initial_weights = np.append(intercept, np.zeros(len(features)))
    bounds = [(-50, 50)] + [(0, None)] * monotone_count + [(None, None)] * free_count
    weights = optimize.minimize(
        compute_objective, initial_weights, jac=True, method="L-BFGS-B", bounds=bounds
    ).x
    return float(weights[0] - weights[1 + monotone_count :] @ means), weights[1:]


@kernel
def _fill_derivatives(
    inverse_odds: np.ndarray,
    sampling_ratios: np.ndarray,
    is_positive: np.ndarray,
    derivatives: np.ndarray,
) -> None:
    """Write each example's gradient and Hessian to `derivatives`; `inverse_odds` is exp(-logit)."""
    for example in range(len(sampling_ratios)):
        inverse, ratio = inverse_odds[example], sampling_ratios[example]
        expected, complement = ratio / (1 + inverse + ratio), inverse / (1 + inverse)
        derivatives[example, 0] = (is_positive[example] - expected) * complement
        derivatives[example, 1] = expected * (1 - expected) * complement * complement
