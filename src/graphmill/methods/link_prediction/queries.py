"""The queries of `graphmill predict` on a stored link model or node embedding."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from graphmill.core.errors import InputError
from graphmill.data import storage
from graphmill.data.embedding import STORED_TYPE as EMBEDDING
from graphmill.data.embedding import Embedding
from graphmill.data.names import Names
from graphmill.methods.link_prediction.adapters import BlockScorer, FunctionScorer, VectorScorer
from graphmill.methods.link_prediction.classic import (
    AdamicAdar,
    CommonNeighbors,
    DegreeProduct,
    ResourceAllocation,
)
from graphmill.methods.link_prediction.predictor import LinkPredictor
from graphmill.methods.link_prediction.scorer import STORED_TYPE as LINK_MODEL
from graphmill.methods.link_prediction.scorer import LinkScorer
lazy from graphmill.io.node_tables import read_table

QueryResult = dict[str, Iterable[object]]

STORED_TYPES = (LINK_MODEL, EMBEDDING)
SCORERS = (
    LinkPredictor,
    CommonNeighbors,
    AdamicAdar,
    ResourceAllocation,
    DegreeProduct,
    VectorScorer,
    BlockScorer,
    FunctionScorer,
)


def run_query(
    path: Path, stored_type: str, node: str | None, new: bool, candidates: Path | None, count: int
) -> QueryResult:
    """Query the file at `path`, whose `stored_type` is one of `STORED_TYPES`, and return columns.

    `candidates` is a file of pairs to score, `node` selects one node's top `count` results, and
    `new` the top `count` missing links. With none of them, return an embedding's vectors.
    """
    if stored_type == EMBEDDING:
        return _query_embedding(path, node, new, candidates, count)
    model = load_link_model(path)
    if model.names_ is None:
        model.names_ = Names.from_count(model.network_.node_count)
    if candidates:
        pairs = read_pairs(candidates, model.names_)
        return dict(model.tabulate_pairs(pairs, model.score_pairs(model.names_.tagged(pairs))))
    if node is None and not new:
        raise InputError(f"{path}: a link model has no vectors to print.")
    return dict(model.missing(count, node).to_dict("list"))


def load_link_model(path: Path) -> LinkScorer:
    stored = storage.load(path, LINK_MODEL)
    for scorer in SCORERS:
        if scorer.stored_as == stored["scorer"]:
            return scorer().restore(stored)
    raise InputError(f"{path}: unknown link model type {stored['scorer']!r}.")


def _query_embedding(
    path: Path, node: str | None, new: bool, candidates: Path | None, count: int
) -> QueryResult:
    embedding = Embedding.load(path)
    if new:
        raise InputError(
            f"{path}: vectors do not say which links the graph already has. For --new, use the "
            "model.npz of the task `links`."
        )
    if candidates:
        pairs = read_pairs(candidates, embedding.names)
        sources, targets = embedding.names[pairs].T
        return {
            "source": sources,
            "target": targets,
            "cosine": embedding.compute_cosines(pairs).tolist(),
        }
    if node is None:
        vectors = {f"x{i}": column.tolist() for i, column in enumerate(embedding.vectors.T, 1)}
        return {"name": embedding.names.texts, **vectors}
    nearest = embedding.nearest(node, count)
    return {"node": [name for name, _ in nearest], "cosine": [cosine for _, cosine in nearest]}


def read_pairs(path: Path, names: Names) -> np.ndarray:
    """Return (pairs, 2) ids from the columns `source` and `target`, or else the first two."""
    table = read_table(path)
    if len(table.columns) < 2:
        raise InputError(f"{path}: needs two columns, a source and a target.")
    if table.header is None and not any(cell in names for cell in table.get_row(0)[:2]):
        table.promote_header()
    column_names = [table.get_column_name(column).lower() for column in range(len(table.columns))]
    columns = [0, 1]
    if "source" in column_names and "target" in column_names:
        columns = [column_names.index("source"), column_names.index("target")]
    pairs = np.empty((len(table), 2), np.int64)
    for row, endpoints in enumerate(zip(*map(table.get_strings, columns), strict=True)):
        try:
            pairs[row] = names.get_ids(endpoints)
        except InputError as error:
            raise table.make_error(row, str(error)) from None
    return pairs
