"""The `Graph` container: node names, edges, labels, values and features."""

from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import numpy as np
lazy import igraph
lazy import networkx
lazy import pandas as pd
lazy from scipy import sparse

from graphmill.core.atomic import PathLike
from graphmill.core.errors import InputError
from graphmill.data import export, storage
from graphmill.data.features import Features
from graphmill.data.keys import find_keys
from graphmill.data.names import Names

# The methods sum and square weights, which must not overflow.
MAX_WEIGHT = 1e100
VALID_WEIGHT_DESCRIPTION = f"a number from {-MAX_WEIGHT:g} to {MAX_WEIGHT:g}"


def are_valid_weights(weights: np.ndarray) -> np.ndarray:
    return (weights >= -MAX_WEIGHT) & (weights <= MAX_WEIGHT)


class LabelSplit(NamedTuple):
    """The node ids of a split that comes with the data. `validation` may be empty."""

    train: np.ndarray
    validation: np.ndarray
    test: np.ndarray


@dataclass(eq=False)
class Labels:
    """Node labels. `pairs` is (n, 2): node id and class id. A node may have any number of classes.

    `splits` are the data set's predefined splits. If there is exactly one, `train` and `test` hold
    its nodes too.
    """

    classes: Names
    pairs: np.ndarray
    train: np.ndarray | None = None
    test: np.ndarray | None = None
    node_names: Names | None = field(default=None, repr=False)  # set by the `Graph`
    splits: list[LabelSplit] = field(default_factory=list, repr=False)

    def __post_init__(self) -> None:
        if self.train is not None and self.test is not None and not self.splits:
            self.splits = [LabelSplit(self.train, np.empty(0, np.int64), self.test)]
        elif self.train is None and len(self.splits) == 1:
            self.train, self.test = self.splits[0].train, self.splits[0].test

    @property
    def nodes(self) -> np.ndarray:
        """The sorted ids of the labeled nodes."""
        nodes = np.unique(self.pairs[:, 0])
        return nodes if self.node_names is None else self.node_names.tagged(nodes)

    @property
    def multilabel(self) -> bool:
        return len(self.nodes) < len(self.pairs)

    @property
    def class_sizes(self) -> np.ndarray:
        return np.bincount(self.pairs[:, 1], minlength=len(self.classes))

    def of(self, nodes: np.ndarray) -> np.ndarray:
        """Return the class id of each of `nodes`, or its indicator row if `multilabel`.

        `nodes` are names or tagged ids, as for any estimator. Each must have a label.
        """
        names = self.node_names
        return self.get_by_id(np.asarray(nodes) if names is None else names.resolve(nodes))

    def get_by_id(self, ids: np.ndarray) -> np.ndarray:
        """Return the same as `of`, for plain node `ids`."""
        ids = np.asarray(ids)
        labeled_ids, row_of_pair = np.unique(self.pairs[:, 0], return_inverse=True)
        rows = find_keys(labeled_ids, ids)
        unlabeled_ids = ids[rows < 0]
        if len(unlabeled_ids):
            node = (
                unlabeled_ids[0] if self.node_names is None else self.node_names[unlabeled_ids[0]]
            )
            raise InputError(f"The node '{node}' has no label.")
        if len(labeled_ids) == len(self.pairs):
            return self.pairs[np.argsort(row_of_pair), 1][rows]
        indicators = np.zeros((len(labeled_ids), len(self.classes)), bool)
        indicators[row_of_pair, self.pairs[:, 1]] = True
        return indicators[rows]


@dataclass(eq=False)
class Graph:
    """An edge list: edge i joins `sources[i]` to `targets[i]`. Parallel edges and loops are kept.

    `attributes` are the numeric edge columns; `weight` and `time` name the columns of weights and
    timestamps. Weights may be negative. `values` has a number for each node, NaN where it is
    unknown. `features` are the other node attributes, never `label_column` or `value_column`, from
    which the labels and values were taken. In a bipartite graph, `sides` is 0 or 1 for each node,
    and every edge joins the two sides. `periods` has each edge's index in `period_names`, which are
    in time order; a period may have no edges. `counts` and `notes` describe how the files were
    parsed.
    """

    names: Names
    sources: np.ndarray
    targets: np.ndarray
    directed: bool = False
    attributes: dict[str, np.ndarray] = field(default_factory=dict)
    weight: str | None = None
    labels: Labels | None = None
    values: np.ndarray | None = None
    counts: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    time: str | None = None
    sides: np.ndarray | None = None
    side_names: tuple[str, str] = ("left", "right")
    features: Features | None = None
    label_column: str | None = None
    value_column: str | None = None
    periods: np.ndarray | None = None
    period_names: list[str] = field(default_factory=list)

    def __setattr__(self, name: str, value: object) -> None:
        super().__setattr__(name, value)
        if name in ("names", "labels") and self.labels is not None:
            self.labels.node_names = self.names

    @property
    def weights(self) -> np.ndarray:
        return self.attributes[self.weight] if self.weight else np.ones(len(self.sources))

    @property
    def times(self) -> np.ndarray | None:
        """Each edge's time, if the edges have one. Dates are in seconds since 1970."""
        return self.attributes[self.time] if self.time else None

    @property
    def bipartite(self) -> bool:
        return self.sides is not None

    @property
    def signed(self) -> bool:
        """Whether any edge has a negative weight."""
        return self.weight is not None and bool(self.weights.min(initial=0) < 0)

    def select_edges(self, selection: np.ndarray) -> Graph:
        """Return the graph of the edges in `selection`, a mask or indices, with all nodes.

        Node data is shared with this graph. `counts` and `notes` still describe the files.
        """
        return replace(
            self,
            sources=self.sources[selection],
            targets=self.targets[selection],
            attributes={name: column[selection] for name, column in self.attributes.items()},
            periods=None if self.periods is None else self.periods[selection],
        )

    def keep_positive_edges(self) -> Graph:
        """Return the graph of the edges of positive weight, or this graph if it is not signed."""
        return self.select_edges(self.weights > 0) if self.signed else self

    def adjacency(self) -> sparse.csr_array:
        """Return the weighted adjacency matrix, symmetric unless `directed`. Parallel edges sum."""
        rows, columns, weights = self.sources, self.targets, self.weights
        if not self.directed:
            mirrored = rows != columns
            rows, columns = np.append(rows, columns[mirrored]), np.append(columns, rows[mirrored])
            weights = np.append(weights, weights[mirrored])
        return sparse.csr_array((weights, (rows, columns)), shape=(len(self.names),) * 2)

    def is_symmetric(self) -> bool:
        """Return whether every edge has a reverse edge. Weights and multiplicities are ignored."""
        if not self.directed:
            return True
        endpoints, shape = (self.sources, self.targets), (len(self.names),) * 2
        is_source, is_target = (np.bincount(ids, minlength=shape[0]) > 0 for ids in endpoints)
        if (is_source != is_target).any():  # most directed graphs need no sorting
            return False
        pattern = sparse.csr_array((np.ones(len(self.sources), bool), endpoints), shape)
        return (pattern != pattern.T).nnz == 0

    def to_networkx(self) -> networkx.Graph:
        """Return a NetworkX graph whose nodes are the names; a multigraph if edges are parallel.

        The weights are in the edge attribute `weight`. Nodes carry their label, value and features
        (but not `features.matrix`), and their side in `bipartite`.
        """
        return export.to_networkx(self)

    def to_igraph(self) -> igraph.Graph:
        """Return an igraph graph: as `to_networkx`, with names in `name` and sides in `type`."""
        return export.to_igraph(self)

    def to_pandas(self, rows: Literal["edges", "nodes"] = "edges") -> pd.DataFrame:
        """Return a row for each edge (`source`, `target`, ...) or for each node (`name`, ...)."""
        if rows not in ("edges", "nodes"):
            raise InputError(f"rows={rows!r}: choose 'edges' or 'nodes'.")
        return export.to_edge_frame(self) if rows == "edges" else export.to_node_frame(self)

    def save(self, path: PathLike) -> None:
        stored = storage.pack_fields(self, _STORED_KEYS)
        stored["names"] = self.names.texts
        stored["side_names"] = self.side_names
        stored["attributes"] = list(self.attributes)
        for i, column in enumerate(self.attributes.values()):
            stored[f"attribute{i}"] = column
        stored["labels"] = self.labels is not None
        if self.labels is not None:
            labels = self.labels
            stored |= {"classes": labels.classes.texts, "pairs": labels.pairs}
            stored |= {"train": labels.train, "test": labels.test, "splits": len(labels.splits)}
            for i, split in enumerate(labels.splits):
                parts = storage.pack_fields(split, _STORED_SPLIT_KEYS)
                stored |= {f"split{i}_{part}": ids for part, ids in parts.items()}
        if self.features is not None:
            stored |= self.features.to_stored()
        storage.save(path, "graph", stored)

    @classmethod
    def load(cls, path: PathLike) -> Graph:
        """Load a stored graph. Format version 1 has no times, sides, features or `splits`."""
        stored = storage.load(path, "graph")
        graph = cls(Names(stored["names"]), **storage.unpack_fields(stored, _STORED_KEYS))
        graph.side_names = tuple(stored.get("side_names", graph.side_names))
        for i, column_name in enumerate(stored["attributes"]):
            graph.attributes[column_name] = stored[f"attribute{i}"]
        if stored["labels"]:
            splits = [
                LabelSplit(*(stored[f"split{i}_{part}"] for part in _STORED_SPLIT_KEYS))
                for i in range(stored.get("splits", 0))
            ]
            classes = Names(stored["classes"])
            graph.labels = Labels(
                classes, stored["pairs"], stored["train"], stored["test"], splits=splits
            )
        if "feature_numbers" in stored:
            graph.features = Features.from_stored(stored)
        return graph


_STORED_KEYS = {
    "sources": "sources",
    "targets": "targets",
    "directed": "directed",
    "weight": "weight",
    "time": "time",
    "values": "values",
    "sides": "sides",
    "label_column": "label_column",
    "value_column": "value_column",
    "periods": "periods",
    "period_names": "period_names",
    "counts": "counts",
    "notes": "notes",
}
_STORED_SPLIT_KEYS = {
    "train": "train",
    "validation": "validation",
    "test": "test",
}
