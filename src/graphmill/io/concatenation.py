"""Joining several graphs into one, with a period for each."""

from collections.abc import Callable, Mapping

import numpy as np
lazy import pandas as pd

from graphmill.core.errors import InputError
from graphmill.core.messages import Option
from graphmill.core.text import format_count, format_list
from graphmill.data.graph import Graph
from graphmill.data.names import Names
from graphmill.io.options import MAX_PERIODS

# The graphs must agree on these.
PROPERTIES: dict[str, Callable[[Graph], bool]] = {
    "directed": lambda graph: graph.directed,
    "bipartite": lambda graph: graph.bipartite,
    "weighted": lambda graph: graph.weight is not None,
}


def concatenate_periods(graphs: Mapping[str, Graph]) -> Graph:
    """Return the edges of all `graphs`, whose keys name the periods. Nodes are matched by name.

    Labels, values, features and edge columns other than the weights are dropped.
    """
    if not 2 <= len(graphs) <= MAX_PERIODS:
        raise InputError(f"Expected 2 to {MAX_PERIODS} graphs, one a period, got {len(graphs):,}.")
    for adjective, has_property in PROPERTIES.items():
        examples = {has_property(graph): name for name, graph in reversed(list(graphs.items()))}
        if len(examples) > 1:
            option = "weight" if adjective == "weighted" else adjective
            raise InputError(
                t"The periods must be read alike, but {examples[True]!r} is {adjective} and "
                t"{examples[False]!r} is not. Read each with the same {Option(option)}."
            )
    members, period_names = list(graphs.values()), list(graphs)
    ids, texts = pd.factorize(np.concatenate([graph.names.texts for graph in members]))
    if len(texts) == len(ids):
        raise InputError(
            f"The periods {format_list(list(map(repr, period_names)))} have no node name in common."
        )
    node_ids = np.split(ids.astype(np.int32), np.cumsum([len(g.names) for g in members])[:-1])
    edge_counts = [len(graph.sources) for graph in members]
    combined = Graph(
        Names(texts),
        np.concatenate([new[graph.sources] for new, graph in zip(node_ids, members, strict=True)]),
        np.concatenate([new[graph.targets] for new, graph in zip(node_ids, members, strict=True)]),
        members[0].directed,
        side_names=members[0].side_names,
        periods=np.arange(len(members), dtype=np.int32).repeat(edge_counts),
        period_names=period_names,
    )
    if weight := members[0].weight:
        combined.attributes = {weight: np.concatenate([graph.weights for graph in members])}
        combined.weight = weight
    if members[0].bipartite:
        combined.sides = _join_sides(members, ids, texts)
    combined.counts = {"nodes": len(texts), "edges": sum(edge_counts), "periods": len(members)}
    # The dropped diagonals show that the weights are correlations.
    combined.counts["diagonal_rows"] = sum(g.counts.get("diagonal_rows", 0) for g in members)
    shared_count = int((np.bincount(ids) == len(members)).sum())
    combined.notes = [
        f"Took a period from each of {format_list(list(map(repr, period_names)))}.",
        f"Matched nodes by name: all periods have {format_count(shared_count, 'node')} in common.",
    ]
    return combined


def _join_sides(graphs: list[Graph], ids: np.ndarray, texts: np.ndarray) -> np.ndarray:
    """Return the side of each of `texts`. `ids` has the index in it of each node of `graphs`."""
    all_sides = np.concatenate([graph.sides for graph in graphs if graph.sides is not None])
    sides = np.empty(len(texts), all_sides.dtype)
    sides[ids] = all_sides
    if len(conflicts := ids[sides[ids] != all_sides]):
        raise InputError(f"The node {texts[conflicts[0]]!r} is on different sides in two periods.")
    return sides
