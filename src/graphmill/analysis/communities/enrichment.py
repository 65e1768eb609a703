"""Enrichment tests: the labels and attribute values that distinguish a group from all nodes."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import gammaln, ndtr

from graphmill.data.graph import Graph
from graphmill.evaluation import paired

MAX_ENRICHMENTS = 3
# An enriched category's minimum fraction in the group, and its minimum excess over all nodes.
MIN_FRACTION, MIN_EXCESS_FRACTION = 0.2, 0.15
# A numeric attribute's minimum distance of the group's mean rank from 0.5, on a scale of 0 to 1.
MIN_RANK_SHIFT = 0.15


class Enrichment(NamedTuple):
    """One test result. `p_value` is Bonferroni-corrected for the tests of its column."""

    group: int
    effect_size: float
    p_value: float
    name: str
    evidence: str


def find_enrichments(graph: Graph, membership: np.ndarray) -> list[list[Enrichment]]:
    """Return each group's significant enrichments: up to `MAX_ENRICHMENTS`, by effect size."""
    node_count, group_count = len(membership), int(membership.max()) + 1
    group_matrix = sparse.csr_array(
        (np.ones(node_count), (membership, np.arange(node_count))), (group_count, node_count)
    )
    by_column = [list(enrichments) for enrichments in _iter_column_enrichments(graph, group_matrix)]
    significant = defaultdict(list)
    candidates = [enrichment for enrichments in by_column for enrichment in enrichments]
    for enrichment in sorted(candidates, key=lambda enrichment: -enrichment.effect_size):
        if enrichment.p_value * len(by_column) < paired.SIGNIFICANCE_LEVEL:
            significant[enrichment.group].append(enrichment)
    return [significant[group][:MAX_ENRICHMENTS] for group in range(group_count)]


def format_enrichments(enrichments: list[Enrichment]) -> str:
    return "; ".join(f"{enrichment.name} ({enrichment.evidence})" for enrichment in enrichments)


def _iter_column_enrichments(
    graph: Graph, group_matrix: sparse.csr_array
) -> Iterator[Iterator[Enrichment]]:
    """Yield the candidates of each label or feature column. `group_matrix` is (groups, nodes)."""
    node_count = len(graph.names)
    if graph.labels is not None:
        column_name, classes = graph.label_column or "label", graph.labels.classes.texts
        labeled_nodes, class_ids = graph.labels.pairs.T
        indicators = _build_indicator_matrix(labeled_nodes, class_ids, (node_count, len(classes)))
        yield _find_categorical_enrichments(
            group_matrix, indicators, [f"{column_name} {name}" for name in classes]
        )
    if graph.values is not None:
        yield _find_numeric_enrichments(group_matrix, graph.value_column or "value", graph.values)
    if graph.features is None:
        return
    for column_name, (codes, levels) in graph.features.categories.items():
        observed_nodes = np.flatnonzero(codes >= 0)
        indicators = _build_indicator_matrix(
            observed_nodes, codes[observed_nodes], (node_count, len(levels))
        )
        yield _find_categorical_enrichments(
            group_matrix, indicators, [f"{column_name} {name}" for name in levels.texts]
        )
    for column_name, numbers in graph.features.numbers.items():
        yield _find_numeric_enrichments(group_matrix, column_name, numbers)
    if graph.features.matrix is not None:
        rows, columns = graph.features.matrix.nonzero()
        indicators = _build_indicator_matrix(rows, columns, graph.features.matrix.shape)
        yield _find_categorical_enrichments(group_matrix, indicators, graph.features.matrix_columns)


def _build_indicator_matrix(
    nodes: np.ndarray, values: np.ndarray, shape: tuple[int, int]
) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(nodes)), (nodes, values)), shape)


def _find_categorical_enrichments(
    group_matrix: sparse.csr_array, indicators: sparse.csr_array, category_names: list[str]
) -> Iterator[Enrichment]:
    """Yield the categories that are overrepresented in a group, with Fisher's exact test.

    `indicators` is (nodes, categories). Fractions are among the nodes that have any category.
    """
    is_observed = np.diff(indicators.indptr) > 0
    observed_count, sizes, totals = (
        is_observed.sum(),
        group_matrix @ is_observed,
        indicators.sum(axis=0),
    )
    counts = (group_matrix @ indicators).tocoo()
    fractions, overall_fractions = (
        counts.data / sizes[counts.row],
        totals[counts.col] / observed_count,
    )
    test_count = np.count_nonzero(sizes > 1) * np.count_nonzero(totals > 1)
    is_large = (
        (counts.data > 1)
        & (fractions >= MIN_FRACTION)
        & (fractions - overall_fractions >= MIN_EXCESS_FRACTION)
    )
    for i in np.flatnonzero(is_large):
        group, category = counts.row[i], counts.col[i]
        p_value = _compute_hypergeometric_tail(
            counts.data[i], sizes[group], totals[category], observed_count
        )
        evidence = f"{fractions[i]:.0%}, against {overall_fractions[i]:.0%} of all"
        yield Enrichment(
            group,
            fractions[i] - overall_fractions[i],
            p_value * test_count,
            category_names[category],
            evidence,
        )


def _compute_hypergeometric_tail(
    count: float, draw_count: float, success_count: float, population_size: float
) -> float:
    """Return P(X ≥ `count`) for a hypergeometric X: the one-sided Fisher's exact test."""

    def compute_log_binomial(n: float, k: float | np.ndarray) -> np.ndarray:
        return gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)

    counts = np.arange(count, min(draw_count, success_count) + 1)
    log_combinations = compute_log_binomial(success_count, counts) + compute_log_binomial(
        population_size - success_count, draw_count - counts
    )
    return float(np.exp(log_combinations - compute_log_binomial(population_size, draw_count)).sum())


def _find_numeric_enrichments(
    group_matrix: sparse.csr_array, column_name: str, numbers: np.ndarray
) -> Iterator[Enrichment]:
    """Yield the groups with high or low `numbers`, by the outlier-robust rank-sum test."""
    observed_nodes = np.flatnonzero(np.isfinite(numbers))
    _, value_indices, value_counts = np.unique(
        numbers[observed_nodes], return_inverse=True, return_counts=True
    )
    if len(value_counts) < 2:
        return
    ranks = ((np.cumsum(value_counts) - value_counts / 2) / len(observed_nodes) - 0.5)[
        value_indices
    ]
    group_matrix = group_matrix[:, observed_nodes]
    sizes = group_matrix.sum(axis=1)
    shifts = group_matrix @ ranks / np.maximum(sizes, 1)
    values = numbers[observed_nodes]
    overall_median = np.median(values)
    rank_std, test_count = ranks.std(), np.count_nonzero(sizes > 1)
    for group in np.flatnonzero((np.abs(shifts) >= MIN_RANK_SHIFT) & (sizes > 2)):
        size, shift = sizes[group], shifts[group]
        standard_error = rank_std * np.sqrt(
            (len(observed_nodes) - size) / (size * (len(observed_nodes) - 1))
        )
        p_value = 2 * ndtr(-abs(shift) / standard_error)
        group_nodes = group_matrix.indices[
            group_matrix.indptr[group] : group_matrix.indptr[group + 1]
        ]
        name = f"{'high' if shift > 0 else 'low'} {column_name}"
        evidence = _format_numeric_evidence(shift, np.median(values[group_nodes]), overall_median)
        yield Enrichment(int(group), abs(shift), p_value * test_count, name, evidence)


def _format_numeric_evidence(shift: float, median: float, overall_median: float) -> str:
    """Format the two medians, or the mean percentile if ties hide the rank `shift` from them."""
    median_text, overall_text = f"{median:.4g}", f"{overall_median:.4g}"
    if median_text != overall_text and (median > overall_median) == (shift > 0):
        return f"median {median_text}, against {overall_text} of all"
    return f"mean percentile {50 + 100 * shift:.0f}, against 50 of all"
