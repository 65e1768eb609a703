"""Edge splits for link prediction: held-out edges and the negatives to compare them with."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from graphmill.core.errors import InputError
from graphmill.data import storage
from graphmill.data.graph import Graph
from graphmill.evaluation.splits import create_split_rng
from graphmill.io.table_writer import write_columns
from graphmill.methods.link_prediction.edge_set import EdgeSet, mask_latest_edges

MATCHING_ROUNDS = 30

_STORED_KEYS = {
    "setting": "setting",
    "hidden": "held_out",
    "test": "test",
    "uniform": "uniform",
    "matched": "matched",
    "latest": "latest",
}


class LinkSplit(NamedTuple):
    """Pair keys of one split. `held_out` edges are removed for training; `test` ones are scored.

    The two differ only if `latest` is true: an edge to a node without a training edge cannot be
    predicted. `uniform` and `matched` are non-edges of the full graph.
    """

    setting: str
    held_out: np.ndarray
    test: np.ndarray
    uniform: np.ndarray
    matched: np.ndarray
    latest: bool = False


def create_link_splits(
    edge_set: EdgeSet, held_out: float, repeats: int, latest: bool, seed: int
) -> list[LinkSplit]:
    """Return `repeats` random splits that hold out the fraction `held_out` of the edges.

    If `latest` is true, return one split that holds out the latest edges.
    """
    keys, rng = _drop_negative_pairs(edge_set, edge_set.keys), create_split_rng(seed)
    edge_count = len(keys)
    if edge_count < 2:
        raise InputError(
            "Link prediction needs at least two edges between distinct nodes, not counting "
            "negative ones."
        )
    if latest:
        return [_create_temporal_split(edge_set, held_out, rng)]
    splits = []
    for _ in range(repeats):
        held_out_keys = np.sort(
            rng.choice(keys, max(round(held_out * edge_count), 1), replace=False)
        )
        uniform = _sample_uniform_negatives(
            edge_set, np.ones(edge_set.node_count, bool), len(held_out_keys), rng
        )
        matched = _sample_matched_negatives(edge_set, held_out_keys, rng)
        splits.append(
            LinkSplit(f"{100 * held_out:g}% hidden", held_out_keys, held_out_keys, uniform, matched)
        )
    return splits


def _drop_negative_pairs(edge_set: EdgeSet, keys: np.ndarray) -> np.ndarray:
    """Return `keys` without the pairs that also have a negative edge, which are no positives."""
    return keys[~edge_set.is_negative_edge(edge_set.decode_keys(keys))]


def _create_temporal_split(
    edge_set: EdgeSet, held_out: float, rng: np.random.Generator
) -> LinkSplit:
    is_held_out = mask_latest_edges(edge_set, held_out)
    held_out_keys, has_training_edge = (
        edge_set.keys[is_held_out],
        edge_set.select_edges(~is_held_out).degrees > 0,
    )
    test = held_out_keys[has_training_edge[edge_set.decode_keys(held_out_keys)].all(axis=1)]
    test = _drop_negative_pairs(edge_set, test)
    if len(test) == 0:
        raise InputError(
            "Each of the latest edges has an endpoint without an earlier edge, so none can be "
            "predicted."
        )
    uniform = _sample_uniform_negatives(edge_set, has_training_edge, len(test), rng)
    matched = _sample_matched_negatives(edge_set, test, rng)
    setting = f"latest {100 * is_held_out.mean():.2g}% hidden"
    return LinkSplit(setting, held_out_keys, test, uniform, matched, latest=True)


def _sample_uniform_negatives(
    edge_set: EdgeSet, eligible: np.ndarray, count: int, rng: np.random.Generator
) -> np.ndarray:
    """Return the keys of up to `count` distinct non-edges among the `eligible` nodes."""
    if edge_set.count_valid_pairs(eligible) <= 4 * (
        len(edge_set.keys) + len(edge_set.negative_keys)
    ):
        keys = edge_set.encode_pairs(edge_set.list_non_edges(np.flatnonzero(eligible)))
        if len(keys) == 0:
            raise InputError("Every pair of nodes has an edge, so no link can be missing.")
    else:
        keys = np.empty(0, np.int64)
        while len(keys) < count:
            pairs = edge_set.sample_pairs(eligible.astype(float), 2 * count, rng)
            keys = np.union1d(keys, edge_set.encode_pairs(pairs[edge_set.is_non_edge(pairs)]))
    return np.sort(rng.permutation(keys)[:count])


def _sample_matched_negatives(
    edge_set: EdgeSet, test: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Return the keys of degree-matched non-edges, made by permuting the endpoints of `test`."""
    endpoints = edge_set.decode_keys(test)
    if not edge_set.directed and edge_set.sides is None:
        endpoints = rng.permuted(endpoints, axis=1)
    unmatched_sources, matched_keys = endpoints[:, 0], []
    for _ in range(MATCHING_ROUNDS):
        pairs = np.column_stack(
            [unmatched_sources, rng.permutation(endpoints[:, 1])[: len(unmatched_sources)]]
        )
        is_non_edge = edge_set.is_non_edge(pairs)
        matched_keys.append(edge_set.encode_pairs(pairs[is_non_edge]))
        unmatched_sources = unmatched_sources[~is_non_edge]
    return np.sort(np.concatenate(matched_keys))


def write_split(
    data_path: Path,
    split_path: Path,
    directory: Path,
    seed: int,
    held_out: float,
    repeats: int,
    latest: bool,
) -> None:
    """Save the splits of the graph at `data_path` to `split_path`, and as TSVs in `directory`."""
    graph = Graph.load(data_path)
    edge_set = EdgeSet.from_graph(graph)
    splits = create_link_splits(edge_set, held_out, repeats, latest, seed)
    stored: dict[str, object] = {"splits": len(splits)}
    for split_index, split in enumerate(splits):
        stored |= {
            f"{name}{split_index}": value
            for name, value in storage.pack_fields(split, _STORED_KEYS).items()
        }
        parts = {
            "test": split.test,
            "hidden, not tested": np.setdiff1d(split.held_out, split.test),
            "no link, uniform": split.uniform,
            "no link, matched": split.matched,
        }
        sources, targets = graph.names[edge_set.decode_keys(np.concatenate(list(parts.values())))].T
        part = np.repeat(list(parts), [len(keys) for keys in parts.values()])
        columns = {"source": sources, "target": targets, "part": part}
        write_columns(directory / f"split{split_index + 1}.tsv", columns)
    storage.save(split_path, "split", stored)


def load_link_splits(path: Path) -> list[LinkSplit]:
    stored = storage.load(path, "split")
    return [
        LinkSplit(**{field: stored[f"{key}{split_index}"] for key, field in _STORED_KEYS.items()})
        for split_index in range(stored["splits"])
    ]
