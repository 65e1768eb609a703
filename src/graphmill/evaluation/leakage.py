"""Detection of target leakage: features that duplicate the labels or values to be predicted."""

import math

import numpy as np

from graphmill.data.features import Features
from graphmill.data.graph import Graph
from graphmill.data.keys import encode_pairs
from graphmill.evaluation.classes import build_indicator_matrix

# Bounds the probability that any column matches the labels by chance (Bonferroni correction).
MAX_FALSE_MATCH_PROBABILITY = 0.001
LEAKAGE_CORRELATION = 0.9999
MIN_VALUES_FOR_LEAKAGE = 8


def find_leaking_features(graph: Graph) -> list[str]:
    """Return the names of the features of `graph` that leak its labels."""
    if graph.labels is None or graph.features is None:
        return []
    nodes = np.asarray(graph.labels.nodes)
    indicators, classes = build_indicator_matrix(graph.labels, nodes), graph.labels.classes.texts
    return find_label_leakage(graph.features, nodes, indicators, classes, len(graph.names))


def find_label_leakage(
    features: Features,
    nodes: np.ndarray,
    indicators: np.ndarray,
    classes: np.ndarray,
    node_count: int,
) -> list[str]:
    """Return the columns that equal the labels of `nodes`, or one class, up to recoding.

    `indicators` is the boolean (nodes, classes) label matrix.
    """
    if len(classes) == 1:  # PU learning: a leak separates the positives from all other nodes
        is_positive = np.isin(np.arange(node_count), nodes)
        nodes, indicators = np.arange(node_count), np.column_stack([is_positive, ~is_positive])
        classes = np.array([classes[0], ""])
    threshold = math.log(MAX_FALSE_MATCH_PROBABILITY / max(len(features.columns), 1))
    _, label_codes = np.unique(np.packbits(indicators, axis=1), axis=0, return_inverse=True)
    label_texts = classes[indicators.argmax(axis=1)].astype(str)
    columns = {column_name: column[nodes] for column_name, column in features.numbers.items()}
    leaking_columns = []
    for column_name, category in features.categories.items():
        codes = category.codes[nodes]
        if np.array_equal(category.to_strings()[nodes], label_texts):
            leaking_columns.append(column_name)
        else:
            columns[column_name] = np.where(codes < 0, np.nan, codes)
    if features.matrix is not None:
        rows = features.matrix[nodes].tocsc()
        sizes = indicators.sum(axis=0)
        possible_sizes = np.concatenate([sizes, len(nodes) - sizes, [len(nodes)]])
        for column in np.flatnonzero(np.isin(np.diff(rows.indptr), possible_sizes)):
            columns[features.matrix_columns[column]] = rows[:, [column]].toarray()[:, 0]

    def matches_labels(column: np.ndarray, rows: np.ndarray) -> bool:
        levels, codes = np.unique(column[rows], return_inverse=True)
        if len(levels) > label_codes.max() + 1 or _compute_log_match_probability(codes) > threshold:
            return False
        targets = [label_codes, *indicators.T] if len(levels) == 2 else [label_codes]
        return any(_is_same_partition(codes, target[rows]) for target in targets)

    for column_name, column in columns.items():
        is_finite = np.isfinite(column)
        # The pattern of missing values can leak a class too.
        if matches_labels(column, is_finite) or matches_labels(is_finite, np.ones_like(is_finite)):
            leaking_columns.append(column_name)
    return leaking_columns


def find_value_leakage(features: Features, nodes: np.ndarray, values: np.ndarray) -> list[str]:
    """Return the columns whose Pearson or rank correlation with `values` of `nodes` is about ±1."""
    columns = dict(features.numbers)
    if features.matrix is not None:
        nonzero_counts = np.diff(features.matrix[nodes].tocsc().indptr)
        for index in np.flatnonzero(nonzero_counts >= np.count_nonzero(values)):
            columns[features.matrix_columns[index]] = features.matrix[:, [index]].toarray()[:, 0]
    leaking_columns = []
    for column_name, column in columns.items():
        is_finite = np.isfinite(column[nodes])
        pair = np.array([column[nodes][is_finite], values[is_finite]])
        if is_finite.sum() < MIN_VALUES_FOR_LEAKAGE or not np.ptp(pair, axis=1).all():
            continue
        ranks = np.array([np.unique(row, return_inverse=True)[1] for row in pair])
        pair /= np.abs(pair).max(axis=1, keepdims=True)
        if max(abs(np.corrcoef(pair)[0, 1]), abs(np.corrcoef(ranks)[0, 1])) > LEAKAGE_CORRELATION:
            leaking_columns.append(column_name)
    return leaking_columns


def format_leakage_note(leaking_columns: list[str]) -> str:
    if not leaking_columns:
        return ""
    return (
        f"Left out {', '.join(map(repr, leaking_columns))}, as a copy of what is to be predicted."
    )


def _compute_log_match_probability(codes: np.ndarray) -> float:
    """Return the log probability that a random permutation leaves `codes` unchanged."""
    sizes = np.bincount(codes)
    return sum(math.lgamma(size + 1) for size in sizes[sizes > 1]) - math.lgamma(len(codes) + 1)


def _is_same_partition(codes: np.ndarray, other_codes: np.ndarray) -> bool:
    """Return whether both codings give the same partition, with a mean group size of at least 2."""
    level_count = codes.max() + 1
    pairs = np.unique(encode_pairs(other_codes, codes, level_count))
    return (
        len(pairs) == level_count == len(np.unique(other_codes)) and level_count <= len(codes) / 2
    )
