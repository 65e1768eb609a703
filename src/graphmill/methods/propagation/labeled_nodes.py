"""Validation of the training nodes and their targets."""

from dataclasses import dataclass
from numbers import Real
from typing import Self

import numpy as np

from graphmill.core.errors import InputError
from graphmill.evaluation.classes import validate_class_count

UNLABELED = -1


@dataclass
class LabeledNodes:
    """Unique `nodes`, each with a row of `distributions` over `classes` that sums to 1."""

    nodes: np.ndarray
    distributions: np.ndarray
    classes: np.ndarray
    multilabel: bool

    @classmethod
    def from_targets(cls, nodes: np.ndarray, y: object, node_count: int) -> Self:
        """Validate `y`: a class for each of `nodes`, or a binary indicator matrix."""
        labels = _to_label_array(y)
        validate_target_count(nodes, labels)
        if labels.ndim == 2:
            if not np.isin(labels, (0, 1)).all() or not labels.any(axis=1).all():
                raise InputError(
                    "A label matrix y must be binary, with at least one 1 in each row."
                )
            rows, columns = labels.nonzero()
            classes = np.arange(labels.shape[1])
        else:
            if any(map(_is_missing, labels.tolist())):
                raise InputError(
                    "y contains None or NaN. Pass only the nodes whose class is known."
                )
            has_all_nodes = len(np.unique(nodes)) == node_count
            rows = np.flatnonzero(~_find_unlabeled(labels, has_all_nodes))
            validate_target_count(rows, labels[rows])
            classes, columns = np.unique(labels[rows], return_inverse=True)
        validate_class_count(len(classes), node_count)
        unique_nodes, positions = np.unique(nodes[rows], return_inverse=True)
        counts = np.zeros((len(unique_nodes), len(classes)))
        np.add.at(counts, (positions, columns), 1)
        return cls(
            unique_nodes, counts / counts.sum(axis=1, keepdims=True), classes, labels.ndim == 2
        )

    @property
    def prior(self) -> np.ndarray:
        return self.distributions.mean(axis=0)

    def select_rows(self, rows: np.ndarray) -> Self:
        return type(self)(self.nodes[rows], self.distributions[rows], self.classes, self.multilabel)


def make_stratified_folds(strata: np.ndarray, fold_count: int, seed: int) -> list[np.ndarray]:
    """Return the row indices of at most `fold_count` shuffled folds, stratified by `strata`."""
    shuffled = np.random.default_rng(seed).permutation(len(strata))
    ordered = shuffled[np.argsort(strata[shuffled], kind="stable")]
    fold_count = min(fold_count, len(strata))
    return [ordered[fold::fold_count] for fold in range(fold_count)]


def aggregate_values(nodes: np.ndarray, y: object) -> tuple[np.ndarray, np.ndarray]:
    """Return the unique `nodes`, and the mean of `y` for each."""
    values = np.ravel(np.asarray(y))
    validate_target_count(nodes, values)
    if values.dtype.kind not in "biuf" or not np.isfinite(values).all():
        raise InputError("y must contain only finite numbers.")
    unique_nodes, rows = np.unique(nodes, return_inverse=True)
    return unique_nodes, np.bincount(rows, values) / np.bincount(rows)


def validate_target_count(nodes: np.ndarray, targets: np.ndarray) -> None:
    """Raise `InputError` unless `nodes` is non-empty and has the length of `targets`."""
    if len(nodes) == 0:
        raise InputError("There are no labelled nodes to learn from.")
    if targets.ndim == 0 or len(targets) != len(nodes):
        raise InputError(f"X has {len(nodes)} nodes, but y has shape {targets.shape}.")


def _to_label_array(y: object) -> np.ndarray:
    """Return `y` as a dense array, with a single column flattened."""
    labels = y.toarray() if hasattr(y, "toarray") else np.asarray(y)
    if labels.dtype.kind == "U" and isinstance(y, list | tuple):
        # In a string array, NumPy has converted NaN to "nan" and -1 to "-1".
        items = np.array(y, object)
        if any(_is_missing(item) or item == UNLABELED for item in items.flat):
            labels = items
    if labels.ndim == 2 and labels.shape[1] == 1:
        return labels[:, 0]
    return labels


def _find_unlabeled(labels: np.ndarray, has_all_nodes: bool) -> np.ndarray:
    """Return the mask of `labels` equal to -1, scikit-learn's marker of an unlabeled sample.

    -1 is a class if the other labels are all 1 or include a negative number. Beside 0 and 1 it is
    ambiguous, and raises `InputError` unless `has_all_nodes`.
    """
    unlabeled_mask = np.asarray(labels == UNLABELED)
    if not unlabeled_mask.any():
        return unlabeled_mask
    other_classes = set(labels[~unlabeled_mask].tolist())
    if other_classes == {1} or any(
        isinstance(label, Real) and label < 0 for label in other_classes
    ):
        return np.zeros_like(unlabeled_mask)
    if other_classes == {0, 1} and not has_all_nodes:
        raise InputError(
            "Among the labels -1, 0 and 1, -1 could be a class or mark an unlabelled node. Leave "
            "the unlabelled nodes out, or pass the classes as text, with `.astype(str)`."
        )
    return unlabeled_mask


def _is_missing(label: object) -> bool:
    is_nan = isinstance(label, float) and label != label
    return is_nan or label is None or type(label).__name__ == "NAType"
