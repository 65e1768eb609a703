"""The periods of a graph that have enough edges to compare."""

from typing import NamedTuple

import numpy as np

from graphmill.core.errors import InputError
from graphmill.core.messages import Option
from graphmill.core.text import format_count, format_list
from graphmill.data.graph import Graph
from graphmill.io.options import MAX_PERIODS

# A period needs this many edges, and this fraction of those of the median period that has them.
MIN_EDGE_COUNT, MIN_MEDIAN_FRACTION = 10, 0.02


class PeriodSelection(NamedTuple):
    """Each period's number of edges, and the least number that a period needs."""

    edge_counts: np.ndarray
    min_edge_count: int

    @property
    def indices(self) -> np.ndarray:
        return np.flatnonzero(self.edge_counts >= self.min_edge_count)


def select_periods(graph: Graph) -> PeriodSelection:
    """Raise `InputError` for over `MAX_PERIODS` periods, or fewer than two with enough edges."""
    names = graph.period_names
    if graph.periods is None:
        raise InputError(
            t"The graph has no periods. Read it with {Option('period')}: a column, a calendar "
            t"unit such as month, or a number of slices of the times."
        )
    if len(names) > MAX_PERIODS:
        raise InputError(f"The graph has {len(names):,} periods, and the limit is {MAX_PERIODS}.")
    edge_counts = np.bincount(graph.periods, minlength=len(names))
    large_counts = edge_counts[edge_counts >= MIN_EDGE_COUNT]
    median = np.median(large_counts) if len(large_counts) else 0
    min_edge_count = max(MIN_EDGE_COUNT, int(np.ceil(MIN_MEDIAN_FRACTION * median)))
    selection = PeriodSelection(edge_counts, min_edge_count)
    if len(selection.indices) < 2:
        counts = [
            f"{name!r} has {format_count(count, 'edge')}"
            for name, count in zip(names, edge_counts.tolist(), strict=True)
        ]
        raise InputError(
            f"A comparison needs two periods with at least {min_edge_count:,} edges each, but "
            f"{format_list(counts)}."
        )
    return selection
