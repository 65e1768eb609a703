"""Encoding of numeric, categorical and sparse features as dense matrices for the learners."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
lazy from sklearn.feature_extraction.text import TfidfTransformer
lazy from sklearn.utils.extmath import randomized_svd

from graphmill.data.features import CategoricalColumn, Features

# A sparse matrix with fewer columns is treated as numeric columns, not as a bag of words.
MIN_WIDE_COLUMNS = 100
MAX_DENSE_LEVELS = 20
# The rank of the truncated SVD. `MAX_CELLS` lowers it on a large graph, to bound memory.
MAX_COMPONENTS = 256
MAX_CELLS = 64_000_000
# Trees split on few columns, so they get only the leading components.
MAX_TREE_COMPONENTS, MAX_TREE_COLUMNS = 16, 64


@dataclass
class EncodedFeatures:
    """float32 matrices with a row per node. If `is_wide`, most columns are SVD components."""

    for_ridge: np.ndarray
    for_trees: np.ndarray
    is_wide: bool


def encode_features(features: Features, node_count: int, seed: int) -> EncodedFeatures | None:
    """Return `features` as dense matrices, or None if no column is informative.

    Wide sparse features get TF-IDF weights and a truncated SVD.
    """
    columns, blocks = _split_dense_and_sparse(features, node_count)
    component_count = int(np.clip(MAX_CELLS // node_count, MAX_TREE_COMPONENTS, MAX_COMPONENTS))
    for_ridge, for_trees = [], []
    if columns:
        dense = np.column_stack(columns)
        if len(columns) > MAX_TREE_COLUMNS:
            dense = _compute_svd_components(dense, component_count, seed)
        for_ridge.append(normalize_total_variance(dense))
        for_trees.append(dense[:, :MAX_TREE_COLUMNS])
    if blocks:
        components = _compute_svd_components(
            _apply_tf_idf(sparse.hstack(blocks, format="csr")), component_count, seed
        )
        for_ridge.append(normalize_total_variance(components))
        for_trees.append(components[:, :MAX_TREE_COMPONENTS])
    if not for_ridge:
        return None
    is_wide = bool(blocks) or len(columns) > MAX_TREE_COLUMNS
    return EncodedFeatures(
        normalize_total_variance(np.hstack(for_ridge)), np.hstack(for_trees), is_wide
    )


def normalize_total_variance(matrix: np.ndarray) -> np.ndarray:
    """Return `matrix` centered, and scaled by one factor so that the column variances sum to 1."""
    centered = matrix - matrix.mean(axis=0, dtype=float).astype(np.float32)
    variance = np.einsum("ij,ij->", centered, centered, dtype=float) / len(matrix)
    if variance > 1e-12:
        centered /= np.sqrt(variance)
    return centered


def standardize_column(column: np.ndarray) -> list[np.ndarray]:
    """Return the z-scores of `column` and a missing-value indicator, omitting a constant one."""
    is_finite, columns = np.isfinite(column), []
    values = column[is_finite]
    if len(values) and values.min() < values.max():
        values = values / np.abs(values).max()
        scores = np.zeros(len(column), np.float32)
        scores[is_finite] = (values - values.mean()) / values.std()
        columns.append(scores)
    if 0 < len(values) < len(column):
        columns.append((~is_finite).astype(np.float32))
    return columns


def _split_dense_and_sparse(
    features: Features, node_count: int
) -> tuple[list[np.ndarray], list[sparse.csr_array]]:
    """Return the dense columns of `features`, and the wide sparse blocks that need an SVD."""
    columns, blocks = [], []
    for numbers in features.numbers.values():
        columns += standardize_column(numbers)
    for category in features.categories.values():
        indicators = _encode_one_hot(category, node_count)
        if indicators.shape[1] > MAX_DENSE_LEVELS:
            blocks.append(indicators)
        else:
            columns += list(indicators.T.toarray())
    if features.matrix is not None and features.matrix.count_nonzero():
        if features.matrix.shape[1] >= MIN_WIDE_COLUMNS:
            blocks.append(features.matrix / np.abs(features.matrix.data).max())
        else:
            for numbers in features.matrix.T.toarray():
                columns += standardize_column(numbers)
    return columns, blocks


def _encode_one_hot(category: CategoricalColumn, node_count: int) -> sparse.csr_array:
    """Return indicators of the levels, without those of one node (such as names) or of all."""
    rows = np.flatnonzero(category.codes >= 0)
    entries = np.ones(len(rows), np.float32), (rows, category.codes[rows])
    indicators = sparse.csr_array(entries, shape=(node_count, len(category.levels)))
    level_counts = indicators.sum(axis=0)
    return indicators[:, np.flatnonzero((level_counts > 1) & (level_counts < node_count))]


def _apply_tf_idf(matrix: sparse.csr_array) -> sparse.csr_array:
    matrix.eliminate_zeros()
    return sparse.csr_array(TfidfTransformer().fit_transform(matrix), dtype=np.float32)


def _compute_svd_components(
    matrix: np.ndarray | sparse.csr_array, component_count: int, seed: int
) -> np.ndarray:
    component_count = min(component_count, *matrix.shape)
    vectors, singular_values, _ = randomized_svd(
        matrix, component_count, n_iter=3, random_state=seed % 2**32
    )
    return vectors * singular_values
