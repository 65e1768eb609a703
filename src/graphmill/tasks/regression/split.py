"""Folds of the nodes that have a value."""

from pathlib import Path

import numpy as np

from graphmill.core.errors import InputError
from graphmill.core.messages import Option
from graphmill.data.graph import Graph
from graphmill.evaluation.split_files import export_node_splits, import_node_splits
from graphmill.evaluation.splits import (
    NodeSplit,
    create_split_rng,
    save_node_splits,
)


def make_value_splits(graph: Graph, fold_count: int, seed: int) -> list[NodeSplit]:
    """Return k-fold splits of the nodes with a finite value, with at most `fold_count` folds."""
    if graph.values is None or len(nodes := np.flatnonzero(np.isfinite(graph.values))) < 2:
        raise InputError(
            t"Regression needs at least two nodes with a value. Set {Option('values')}."
        )
    folds = np.array_split(create_split_rng(seed).permutation(nodes), min(fold_count, len(nodes)))
    return [NodeSplit(f"{len(folds)}-fold", np.setdiff1d(nodes, fold), fold) for fold in folds]


def write_split(
    data_path: Path,
    output_path: Path,
    export_directory: Path,
    seed: int,
    folds: int,
    splits: str | None,
) -> None:
    """Save the splits to `output_path`, and export them by node name to `export_directory`.

    `splits` is the path of a custom splits file, which replaces the random folds.
    """
    graph = Graph.load(data_path)
    if splits is not None and graph.values is not None:
        labeled_nodes = np.flatnonzero(np.isfinite(graph.values))
        node_splits = import_node_splits(Path(splits), graph.names, labeled_nodes, "value")
    else:
        node_splits = make_value_splits(graph, folds, seed)
    save_node_splits(output_path, node_splits)
    export_node_splits(export_directory / "splits.tsv", graph.names, node_splits)
