"""Gradient-boosted symmetric trees (Prokhorenkova et al. 2018) on top of a linear model.

All nodes on one level of a symmetric tree use the same split, so a million candidates are scored in
a fraction of a second, and a model is a few arrays. Features are float32 (feature_count,
example_count). The losses are in `logistic_loss.py` and `listwise_loss.py`.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple, Protocol

import numpy as np

from graphmill.kernels.tree_kernels import (
    BIN_COUNT,
    L2_PENALTY,
    TREE_DEPTH,
    SplitBuffers,
    add_tree_predictions,
    choose_splits,
    find_leaves,
    sum_by_leaf,
)

LEARNING_RATE = 0.1
# Far from the optimum a Newton step overshoots.
MAX_NEWTON_STEP = 4.0
FEATURE_FRACTION, EXAMPLE_FRACTION = 1 / 3, 1 / 2
# Training stops after this many trees without a lower validation loss.
EARLY_STOPPING_ROUNDS = 15


class Loss(Protocol):
    def compute_value(self, scores: np.ndarray) -> float: ...

    def compute_derivatives(self, scores: np.ndarray) -> np.ndarray:
        """Return (example_count, 2): the loss's negative gradient and its Hessian's diagonal."""


class LossExamples(NamedTuple):
    features: np.ndarray
    loss: Loss


class Tree(NamedTuple):
    """Level l adds 2ˡ to the leaf index if feature `features[l]` exceeds `thresholds[l]`."""

    features: np.ndarray
    thresholds: np.ndarray
    leaf_values: np.ndarray

    def predict_scores(self, features: np.ndarray) -> np.ndarray:
        leaf_indices = np.empty(features.shape[1], np.uint8)
        find_leaves(features, self.features, self.thresholds, leaf_indices)
        return self.leaf_values.take(leaf_indices)


@dataclass
class BoostedTrees:
    """A linear model of the first features, plus trees. Each array of `Tree` has a row per tree.

    Trees are constant outside the training range, so the linear model orders the extremes.
    """

    intercept: float
    coefficients: np.ndarray
    features: np.ndarray
    thresholds: np.ndarray
    leaf_values: np.ndarray

    @classmethod
    def from_trees(
        cls, intercept: float, coefficients: np.ndarray, trees: Iterable[Tree] = ()
    ) -> BoostedTrees:
        trees = list(trees)
        return cls(
            intercept,
            coefficients,
            np.array([tree.features for tree in trees], np.int64).reshape(-1, TREE_DEPTH),
            np.array([tree.thresholds for tree in trees], np.float32).reshape(-1, TREE_DEPTH),
            np.array([tree.leaf_values for tree in trees]).reshape(-1, 2**TREE_DEPTH),
        )

    @classmethod
    def from_mean(cls, models: Sequence[BoostedTrees]) -> BoostedTrees:
        """Return the model whose scores are the mean of those of `models`."""
        return cls(
            float(np.mean([model.intercept for model in models])),
            np.mean([model.coefficients for model in models], axis=0),
            np.concatenate([model.features for model in models]),
            np.concatenate([model.thresholds for model in models]),
            np.concatenate([model.leaf_values for model in models]) / len(models),
        )

    def predict_scores(self, features: np.ndarray) -> np.ndarray:
        scores = np.full(features.shape[1], self.intercept)
        for coefficient, values in zip(self.coefficients, features, strict=False):
            scores += coefficient * values
        if len(self.leaf_values):
            leaf_indices = np.empty(features.shape[1], np.uint8)
            add_tree_predictions(
                features, self.features, self.thresholds, self.leaf_values, leaf_indices, scores
            )
        return scores


def grow_trees(
    features: np.ndarray,
    loss: Loss,
    initial_scores: np.ndarray,
    rng: np.random.Generator,
    learning_rate: float = LEARNING_RATE,
) -> Iterator[Tree]:
    """Yield trees without end, each a Newton step on `loss` from the scores so far."""
    feature_count, example_count = features.shape
    bin_edges = np.array([_compute_bin_edges(row) for row in features])
    bins = np.empty((example_count, feature_count), np.uint8)
    for feature, values in enumerate(features):
        bins[:, feature] = bin_edges[feature].searchsorted(values)
    scores = initial_scores.copy()
    subset_size = math.ceil(FEATURE_FRACTION * feature_count)
    buffers = SplitBuffers.allocate(example_count, subset_size)
    leaf_indices = np.empty(example_count, np.uint8)
    while True:
        derivatives = loss.compute_derivatives(scores)
        sample = np.flatnonzero(rng.random(example_count) < EXAMPLE_FRACTION)
        feature_subset = rng.permutation(feature_count)[:subset_size]
        split_features, split_bins = np.zeros((2, TREE_DEPTH), np.int64)
        choose_splits(
            bins, derivatives, sample, feature_subset, buffers, split_features, split_bins
        )
        thresholds = bin_edges[split_features, split_bins]
        find_leaves(features, split_features, thresholds, leaf_indices)
        gradients, hessians = sums = np.zeros((2, 2**TREE_DEPTH))
        sum_by_leaf(derivatives, leaf_indices, sums)
        steps = np.clip(gradients / (hessians + L2_PENALTY), -MAX_NEWTON_STEP, MAX_NEWTON_STEP)
        leaf_values = learning_rate * steps
        scores += leaf_values.take(leaf_indices)
        yield Tree(split_features, thresholds, leaf_values)


def add_trees_until_overfit(
    linear: BoostedTrees,
    train: LossExamples,
    validation: LossExamples,
    max_tree_count: int,
    rng: np.random.Generator,
    learning_rate: float = LEARNING_RATE,
) -> BoostedTrees:
    """Add to the `linear` model as many trees as minimize the `validation` loss."""
    scores = linear.predict_scores(validation.features)
    trees, losses = [], [validation.loss.compute_value(scores)]
    if validation.features.size and train.features.size:
        growth = grow_trees(*train, linear.predict_scores(train.features), rng, learning_rate)
        for tree in islice(growth, max_tree_count):
            trees.append(tree)
            scores += tree.predict_scores(validation.features)
            losses.append(validation.loss.compute_value(scores))
            if len(trees) - np.argmin(losses) >= EARLY_STOPPING_ROUNDS:
                break
    return BoostedTrees.from_trees(
        linear.intercept, linear.coefficients, trees[: np.argmin(losses)]
    )


def _compute_bin_edges(values: np.ndarray) -> np.ndarray:
    """Return `BIN_COUNT` ascending quantiles of `values`, padded with infinity.

    The minimum gets a single bin, since count features are mostly zero.
    """
    edges = np.full(BIN_COUNT, np.inf, np.float32)
    above_minimum = np.sort(values[values > values.min()])
    quantiles = (
        above_minimum[np.arange(BIN_COUNT - 2) * len(above_minimum) // (BIN_COUNT - 2)]
        if len(above_minimum)
        else above_minimum
    )
    distinct = np.unique(np.append(values.min(), quantiles))
    edges[: len(distinct)] = distinct
    return edges
