"""The report data of an embedding: a 2D projection and each node's nearest neighbors."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from graphmill.data import storage

_STORED_KEYS = {
    "dim": "dim",
    "embedded": "embedded_count",
    "shown": "sampled_nodes",
    "points": "points",
    "layout": "layout",
    "nearest": "nearest",
    "nearest_is_exact": "nearest_is_exact",
}


@dataclass
class NodeMap:
    """The 2D projection and the nearest neighbors of an embedding.

    `points` has the coordinates of `sampled_nodes`, a subset of the `embedded_count` nodes with a
    vector. `layout` is a graph layout of all nodes, or None for a large graph. `nearest` has a row
    of ids for each node, padded with −1.
    """

    dim: int
    embedded_count: int
    sampled_nodes: np.ndarray
    points: np.ndarray
    layout: np.ndarray | None
    nearest: np.ndarray
    nearest_is_exact: bool

    def save(self, path: Path) -> None:
        storage.save(path, "node map", storage.pack_fields(self, _STORED_KEYS))

    @classmethod
    def load(cls, path: Path) -> NodeMap:
        return cls(**storage.unpack_fields(storage.load(path, "node map"), _STORED_KEYS))
