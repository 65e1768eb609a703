"""An embedder that reads its vectors from a file, by node name."""

import re
from pathlib import Path
from typing import Self

import numpy as np

from graphmill.core.errors import InputError, format_close_matches
from graphmill.data.graph import Graph
from graphmill.data.names import Names
from graphmill.io.node_tables import read_node_table
from graphmill.methods.embedding.parameters import VectorFileParameters


class VectorFile(VectorFileParameters):
    """Loads `embedding_` from `file`. A node that is not in the file gets a zero vector."""

    def fit(self, graph: Graph) -> Self:
        path = Path(self.get_validated_params().file)
        with path.open("rb") as file:
            is_word2vec = re.fullmatch(rb"\d+ \d+\s*", file.readline(100))
        nodes, vectors = (_read_word2vec if is_word2vec else _read_table)(path, graph.names)
        duplicates = np.flatnonzero(np.bincount(nodes) > 1)
        if len(duplicates):
            raise InputError(f"{path}: has two vectors for {graph.names[duplicates[0]]!r}.")
        self.embedding_ = np.zeros((len(graph.names), vectors.shape[1]), np.float32)
        self.embedding_[nodes] = vectors
        return self


def _read_table(path: Path, names: Names) -> tuple[np.ndarray, np.ndarray]:
    """Return (node ids, vectors) from a table with a node column and numeric columns."""
    table, nodes, columns = read_node_table(path, names)
    if not columns:
        raise InputError(f"{path}: needs a column of nodes, and columns of numbers.")
    vectors = np.column_stack([table.parse_numbers(column) for column in columns])
    if not np.isfinite(vectors).all():
        row, position = np.argwhere(~np.isfinite(vectors))[0]
        raise table.make_error(row, f"{table.get_row(row)[columns[position]]!r} is not a number.")
    return nodes, vectors


def _read_word2vec(path: Path, names: Names) -> tuple[np.ndarray, np.ndarray]:
    """Return (node ids, vectors) from word2vec text, whose header is `count dim`.

    A `_` in the file matches whitespace in a node name.
    """
    ids_by_name = {re.sub(r"\s", "_", name): node for node, name in enumerate(names.texts)}
    ids_by_name |= {name: node for node, name in enumerate(names.texts)}
    nodes, vectors = [], []
    with path.open(encoding="utf-8", errors="replace") as file:
        vector_count, dim = map(int, file.readline().split())
        for line_number, line in enumerate(file, 2):
            if not line.strip():
                continue
            name, *cells = line.rsplit(maxsplit=dim)
            if name not in ids_by_name:
                hint = format_close_matches(name[:100], ids_by_name)
                raise InputError(f"{path}, line {line_number}: unknown node {name[:100]!r}.{hint}")
            try:
                vector = np.array(cells, np.float32)
            except ValueError:
                vector = np.empty(0, np.float32)
            if len(vector) != dim or not np.isfinite(vector).all():
                raise InputError(f"{path}, line {line_number}: expected a name and {dim} numbers.")
            nodes.append(ids_by_name[name])
            vectors.append(vector)
    if len(nodes) != vector_count or not nodes:
        raise InputError(
            f"{path}, line 1: declares {vector_count:,} vectors, but {len(nodes):,} follow."
        )
    return np.array(nodes), np.array(vectors)
