"""Edges that are dropped for their weight: a correlation matrix's diagonal, and `min_weight`."""

import numpy as np

from graphmill.core.errors import InputError
from graphmill.core.messages import Option
from graphmill.data.correlations import UNIT_TOLERANCE
from graphmill.data.graph import Graph
from graphmill.io.cleaning import filter_edges

MIN_CORRELATION_NODES = 3


def drop_unit_diagonal(graph: Graph) -> None:
    """Drop and count the self-loops, if `graph` is a correlation or similarity matrix.

    That is, every node with an edge has a self-loop, every self-loop weighs 1, and the other
    weights are within [-1, 1] and not all 1.
    """
    is_loop = graph.sources == graph.targets
    if not graph.weight or np.count_nonzero(is_loop) < MIN_CORRELATION_NODES:
        return
    has_loop = np.zeros(len(graph.names), bool)
    has_loop[graph.sources[is_loop]] = True
    is_unit = np.abs(graph.weights - 1) <= UNIT_TOLERANCE
    if (
        has_loop[graph.sources].all()
        and has_loop[graph.targets].all()
        and is_unit[is_loop].all()
        and not is_unit.all()
        and np.abs(graph.weights).max() <= 1 + UNIT_TOLERANCE
    ):
        filter_edges(graph, ~is_loop)
        graph.counts["diagonal_rows"] = int(np.count_nonzero(is_loop))
        graph.notes.append("The weights are correlations or similarities, with a diagonal of 1.")


def drop_weak_edges(graph: Graph, min_weight: float, origin: str) -> None:
    """Drop and count the edges whose absolute weight is below `min_weight`. Nodes stay."""
    if not graph.weight:
        raise InputError(
            t"{Option('min_weight')} does not apply: {origin} is read without weights. Name their "
            t"column with {Option('weight')}."
        )
    magnitudes = np.abs(graph.weights)
    keep_mask = magnitudes >= min_weight
    if not keep_mask.any():
        raise InputError(
            t"{origin}: {Option('min_weight', min_weight)} leaves no edge. The largest absolute "
            t"weight is {magnitudes.max(initial=0):g}."
        )
    filter_edges(graph, keep_mask)
    graph.counts["weak_rows"] = int(np.count_nonzero(~keep_mask))
    graph.notes.append(f"Only edges of an absolute weight of at least {min_weight:g} are kept.")
