"""Detect an edge attribute named `time` that may hold durations instead of timestamps."""

import numpy as np

from graphmill.data.graph import Graph
from graphmill.io.ambiguity import AmbiguousFileError
from graphmill.io.inference import headers
from graphmill.io.inference.edge_columns import YEAR_RANGE

# Dates and Unix times are larger, except those in early 1970.
MAX_DURATION = 1e7


def validate_times(graph: Graph, origin: str) -> None:
    """Raise `AmbiguousFileError` if the inferred times could be durations.

    That applies to an attribute named `time` whose values are unsorted, within [0, `MAX_DURATION`],
    and not all within `YEAR_RANGE`.
    """
    name, times = graph.time, graph.times
    if name is None or times is None or headers.normalize_name(name) != "time" or len(times) == 0:
        return
    low, high = times.min(), times.max()
    if low < 0 or high > MAX_DURATION or (YEAR_RANGE[0] <= low and high <= YEAR_RANGE[1]):
        return
    # The reverse copies of undirected edges are appended to the rows.
    row_times = times[: len(times) - graph.counts.get("arcs_added", 0)]
    if (np.diff(row_times) >= 0).all():
        return
    raise AmbiguousFileError(
        f"{origin}: {name!r} holds numbers from {low:g} to {high:g} in no order, which could be "
        "timestamps or durations.",
        {
            "it says when each edge occurred": {"time": name},
            "it is a duration, and only kept with the edges": {"time": False},
            "it is the weight: a larger value is a stronger edge": {"weight": name, "time": False},
        },
    )
