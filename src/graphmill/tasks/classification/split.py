"""Training and test sets of labelled nodes."""

from pathlib import Path

import numpy as np

from graphmill.core.errors import InputError
from graphmill.core.messages import Option
from graphmill.data.graph import Graph
from graphmill.evaluation.classes import validate_class_count
from graphmill.evaluation.split_files import export_node_splits, import_node_splits
from graphmill.evaluation.splits import (
    PREDEFINED_SPLIT_SETTING,
    NodeSplit,
    create_split_rng,
    save_node_splits,
)


def make_label_splits(
    graph: Graph, fractions: list[float], repeats: int, seed: int
) -> list[NodeSplit]:
    """Train on a uniform sample of the labelled nodes and test on the rest, as the papers do."""
    if graph.labels is None or len(nodes := graph.labels.nodes) < 2:
        raise InputError(
            t"Classification needs at least two labelled nodes. Set {Option('labels')}."
        )
    rng = create_split_rng(seed)
    permutations = [rng.permutation(nodes) for _ in range(repeats)]
    splits = []
    for fraction in dict.fromkeys(fractions):
        train_size = int(np.clip(round(fraction * len(nodes)), 1, len(nodes) - 1))
        setting = f"{100 * fraction:g}% labelled"
        splits += [
            NodeSplit(setting, permutation[:train_size], permutation[train_size:], fraction)
            for permutation in permutations
        ]
    splits += [
        NodeSplit(PREDEFINED_SPLIT_SETTING, predefined.train, predefined.test)
        for predefined in graph.labels.splits
    ]
    if not splits:
        raise InputError("`fractions` is empty, and the data set has no predefined split.")
    return splits


def select_headline_setting(splits: list[NodeSplit]) -> str:
    """Return the setting with the most training nodes, preferring predefined and custom splits."""
    predefined = [split for split in splits if split.fraction is None]
    return max(predefined or splits, key=lambda split: len(split.train)).setting


def _validate_labels(graph: Graph) -> None:
    """Raise `InputError` if there are too many classes, or all nodes have the same class."""
    assert graph.labels is not None
    validate_class_count(len(graph.labels.classes), len(graph.names))
    if len(graph.labels.classes) == 1 and len(graph.labels.nodes) == len(graph.names):
        raise InputError("Every node has the same class, so there is nothing to predict.")


def write_split(
    data_path: Path,
    output_path: Path,
    export_directory: Path,
    seed: int,
    fractions: list[float],
    repeats: int,
    splits: str | None,
) -> None:
    """Save the splits to `output_path`, and export them by node name to `export_directory`.

    `splits` is the path of a custom splits file, which replaces the random splits.
    """
    graph = Graph.load(data_path)
    if graph.labels is not None:
        _validate_labels(graph)
    if splits is not None and graph.labels is not None:
        node_splits = import_node_splits(Path(splits), graph.names, graph.labels.nodes, "label")
    else:
        node_splits = make_label_splits(graph, fractions, repeats, seed)
    save_node_splits(output_path, node_splits)
    export_node_splits(export_directory / "splits.tsv", graph.names, node_splits)
