"""Node attributes, encoded for comparing pairs of nodes."""

import numpy as np
from scipy import sparse

from graphmill.data.features import Features
from graphmill.data.matrices import scale_matrix
from graphmill.methods.link_prediction.products import normalize_sparse_rows

MAX_INDIVIDUAL_COLUMNS = 12
MISSING = -1.0


def compute_quantile_ranks(values: np.ndarray) -> np.ndarray:
    """Return the mid-rank of each of `values`, scaled to [0, 1], and `MISSING` for NaN."""
    sorted_values = np.sort(values[~np.isnan(values)])
    rank_sums = np.searchsorted(sorted_values, values) + np.searchsorted(
        sorted_values, values, side="right"
    )
    return np.where(np.isnan(values), MISSING, rank_sums / max(2 * len(sorted_values), 1))


class EncodedAttributes:
    """Node attributes as matrices with one row per node.

    `terms` has L2-normalized TF-IDF rows over `features.matrix` and the one-hot categories, or is
    None. `numbers` has the quantile ranks of every numeric column. `categories` has the frequency
    rank of the node's level in each of the first `MAX_INDIVIDUAL_COLUMNS` categorical columns.
    """

    def __init__(self, features: Features, node_count: int) -> None:
        self.numbers = np.empty((node_count, len(features.numbers)), np.float32)
        for position, column in enumerate(features.numbers.values()):
            self.numbers[:, position] = compute_quantile_ranks(column)
        terms, categories = [], []
        if features.matrix is not None:
            terms += [features.matrix.maximum(0), (-features.matrix).maximum(0)]
        for codes, levels in features.categories.values():
            present_nodes = np.flatnonzero(codes >= 0)
            level_counts = np.bincount(codes[present_nodes], minlength=len(levels))
            if level_counts.max(initial=0) < 2:
                continue  # an identifier: no two nodes share a level
            entries = np.ones(len(present_nodes)), (present_nodes, codes[present_nodes])
            terms.append(sparse.csr_array(entries, shape=(node_count, len(levels))))
            size_ranks = np.argsort(np.argsort(-level_counts, kind="stable"))
            categories.append(np.where(codes >= 0, size_ranks[codes], MISSING))
        self.categories = np.array(categories[:MAX_INDIVIDUAL_COLUMNS]).reshape(-1, node_count).T
        self.terms = _compute_tf_idf(sparse.hstack(terms, format="csr")) if terms else None

    def compare_pairs(self, pairs: np.ndarray) -> list[np.ndarray]:
        """Return feature columns for `pairs`: numeric differences, then category matches."""
        first, second = self.numbers[pairs[:, 0]], self.numbers[pairs[:, 1]]
        is_present = (first != MISSING) & (second != MISSING)
        differences = np.abs(first - second) * is_present
        columns = list(np.where(is_present, differences, MISSING).T[:MAX_INDIVIDUAL_COLUMNS])
        if columns:
            mean_squares = np.sum(differences**2, axis=1) / np.maximum(is_present.sum(axis=1), 1)
            columns.append(np.where(is_present.any(axis=1), mean_squares, MISSING))
        first, second = self.categories[pairs[:, 0]], self.categories[pairs[:, 1]]
        is_present = (first != MISSING) & (second != MISSING)
        return columns + list(np.where(is_present, first == second, MISSING).T)

    def get_node_columns(self) -> list[np.ndarray]:
        return [*self.numbers.T[:MAX_INDIVIDUAL_COLUMNS], *self.categories.T]


def _compute_tf_idf(counts: sparse.csr_array) -> sparse.csr_array:
    counts.sum_duplicates()
    counts.eliminate_zeros()
    counts.data /= counts.data.max(initial=0)
    document_frequencies = np.bincount(counts.indices, minlength=counts.shape[1])
    return normalize_sparse_rows(
        scale_matrix(
            counts, columns=np.log1p(counts.shape[0] / np.maximum(document_frequencies, 1))
        )
    )
