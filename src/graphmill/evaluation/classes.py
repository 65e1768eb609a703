"""Conversion between labels, (nodes, classes) matrices and class names."""

import numpy as np

from graphmill.core.errors import InputError
from graphmill.core.messages import Option
from graphmill.data.graph import Labels

# Methods allocate a few (nodes, classes) matrices, and some a (classes, classes) matrix.
MAX_CLASSES = 5_000
MAX_NODES_TIMES_CLASSES = 200_000_000
MIN_CLASSES_FOR_REGRESSION_NOTE = 10


def validate_class_count(class_count: int, node_count: int) -> None:
    limit = min(MAX_CLASSES, MAX_NODES_TIMES_CLASSES // node_count)
    if class_count > limit:
        raise InputError(
            t"There are {class_count:,} classes, and the limit for {node_count:,} nodes is "
            t"{limit:,}. Is it the right column? If the labels are quantities, give them as "
            t"{Option('values')} to predict numbers."
        )


def format_numeric_classes_note(classes: np.ndarray) -> str:
    """Return a note that suggests regression if `classes` are many numbers, or else "".

    Numbers that merely enumerate the classes, such as 0 to k, get no note.
    """
    try:
        numbers = classes.astype(float)
    except TypeError, ValueError:
        return ""
    is_numbering = np.isin(numbers, np.arange(2 * len(numbers))).all() and numbers.min() <= 1
    if is_numbering or len(numbers) < MIN_CLASSES_FOR_REGRESSION_NOTE:
        return ""
    # The report does not know the interface, so the note names both the key and the flag.
    return (
        f"The {len(numbers):,} classes are numbers from {numbers.min():g} to {numbers.max():g}, "
        "and a near miss counts as wrong. To predict them as quantities, give them as “values” in "
        "a config, or with “--values”."
    )


def build_indicator_matrix(labels: Labels, nodes: np.ndarray) -> np.ndarray:
    """Return the boolean (nodes, classes) label matrix of `nodes`, which must be labeled."""
    node_labels = labels.get_by_id(nodes)
    if node_labels.ndim == 2:
        return node_labels
    return node_labels[:, None] == np.arange(len(labels.classes))


def threshold_multilabel(probabilities: np.ndarray) -> np.ndarray:
    """Return a mask of the classes at or above the midpoint of each row's minimum and maximum.

    With only two classes, the minimum is taken to be zero.
    """
    lower_bounds = np.zeros((len(probabilities), 1))
    if probabilities.shape[1] > 2:
        lower_bounds = probabilities.min(axis=1, keepdims=True)
    return probabilities >= (lower_bounds + probabilities.max(axis=1, keepdims=True)) / 2


def clamp_known_labels(labels: Labels, probabilities: np.ndarray) -> np.ndarray:
    """Return a copy of `probabilities` in which labeled nodes have their indicator rows."""
    clamped, nodes = probabilities.copy(), np.asarray(labels.nodes)
    clamped[nodes] = build_indicator_matrix(labels, nodes)
    return clamped


def decode_predictions(labels: Labels, probabilities: np.ndarray) -> list[str]:
    """Return each node's predicted class name; multiple labels are joined by "|"."""
    if labels.multilabel:
        return ["|".join(labels.classes[row]) for row in threshold_multilabel(probabilities)]
    return labels.classes[probabilities.argmax(axis=1)].tolist()
