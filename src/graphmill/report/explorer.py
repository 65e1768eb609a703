"""The data that the viewer's network view, search and cards read.

Nodes are renumbered by descending degree and split into compressed chunks. An edge is stored in the
chunk of its higher-numbered endpoint, so every prefix of the chunks is an induced subgraph, and a
page over its size limit drops the last chunks.
"""

import base64
import gzip
import json
from collections.abc import Iterator

import numpy as np
import pandas as pd

from graphmill.data.keys import encode_pairs
from graphmill.io.table_writer import Row
from graphmill.report.columns import NodeColumn
from graphmill.report.network import SWATCH_PALETTES, ReportNetwork
from graphmill.report.periods import get_period_colors

MAX_PAGE_BYTES = 14_500_000
FIRST_CHUNK_SIZE, MAX_CHUNK_SIZE = 3_000, 100_000  # nodes plus edges
SUGGESTIONS_PER_NODE = 5
COORDINATE_SCALE = 4000  # integer coordinates per layout unit
MAX_NODES_FULL_PRECISION = 20_000
PERIOD_DIGITS = 4


def build_explorer_data(network: ReportNetwork) -> Row:
    """Return the viewer's `header`, and the gzipped base64 `chunks` that fit `MAX_PAGE_BYTES`."""
    layout = network.layout
    discs = [
        {"x": x, "y": y, "radius": radius, "value": value, "size": int(size)}
        for (x, y, radius), value, size in zip(
            (COORDINATE_SCALE * layout.discs).round().tolist(),
            layout.disc_values,
            np.bincount(layout.disc_indices),
            strict=True,
        )
    ]
    suggestions = _select_suggestions(network)
    color_key = network.color_column
    if not color_key and "predicted" in network.columns:
        color_key = "predicted"  # unlike the figure, the viewer can color by a numeric column
    header = {
        "words": network.nouns,
        "nodeCount": len(network.names),
        "edgeCount": len(network.sources),
        "directed": network.directed,
        "signed": network.signed,
        "relations": network.relation_names,
        "columns": [_describe_column(network, key) for key in network.columns],
        "colouredBy": color_key,
        "sizedBy": network.size_column,
        "membersBy": network.member_order_column,
        "squareSide": network.square_side,
        "groupedBy": layout.grouped_by,
        "discs": discs,
        "discLinks": layout.disc_edges.tolist(),
        "folder": network.answers_directory,
        "suggested": [key.replace("_", " ") for key in suggestions.columns[2:]],
    }
    if periods := network.periods:
        colors = get_period_colors(*periods.rows[["period", "community"]].to_numpy().T)
        header |= {"periodNames": periods.names, "periodColours": colors}
    chunks, size = [], 0
    for chunk in _iter_chunks(network, suggestions):
        text = json.dumps(chunk, separators=(",", ":"), ensure_ascii=False, allow_nan=False)
        encoded = base64.b64encode(gzip.compress(text.encode(), 5, mtime=0)).decode()
        size += len(encoded)
        if size > MAX_PAGE_BYTES:
            break
        chunks.append({"nodes": len(chunk["names"]), "packed": encoded})
    return {"header": header, "chunks": chunks}


def _describe_column(network: ReportNetwork, key: str) -> Row:
    """Return the metadata of the column `key` for the viewer's header."""
    column = network.columns[key]
    metadata: Row = {"key": key, "title": column.header, "kind": column.column_type}
    metadata |= {"meaning": column.description, "isAttribute": column.is_attribute}
    metadata["method"] = column.method
    if column.column_type == "group":
        metadata["swatch"] = SWATCH_PALETTES.get(key, "")
        metadata["groupCount"] = len(column.value_counts)
        metadata["groups"] = [
            {"value": value, "colour": color, "size": int(column.value_counts[value])}
            for value, color in network.get_group_colors(key).items()
        ]
    return metadata


def _iter_chunks(network: ReportNetwork, suggestions: pd.DataFrame) -> Iterator[Row]:
    """Yield the nodes, edges and suggestions of each chunk, ready for JSON."""
    order, layout, weights = network.degree_order, network.layout, network.weights
    new_index = np.argsort(order)
    sources, targets = new_index[network.sources], new_index[network.targets]
    high, low = np.maximum(sources, targets), np.minimum(sources, targets)
    edge_order = np.argsort(encode_pairs(high, low), kind="stable")
    edge_counts = np.bincount(high, minlength=len(order))
    edge_offsets = np.append(0, np.cumsum(edge_counts))
    suggestion_endpoints = new_index[suggestions.iloc[:, :2].to_numpy(int)]
    suggestion_high = suggestion_endpoints.max(axis=1, initial=0)
    digits = 10 if len(order) <= MAX_NODES_FULL_PRECISION else 4
    if periods := network.periods:
        period_rows = periods.rows.assign(node=new_index[periods.rows.node])
        period_rows = period_rows.sort_values("node", kind="stable")
    for start, stop in _iter_chunk_ranges(edge_offsets + np.arange(len(edge_offsets))):
        nodes, edges = order[start:stop], edge_order[edge_offsets[start] : edge_offsets[stop]]
        names = network.names[nodes].tolist()
        rows = np.flatnonzero((suggestion_high >= start) & (suggestion_high < stop))
        is_outgoing = (sources[edges] == high[edges]).astype(int)
        positions = (COORDINATE_SCALE * layout.positions[nodes]).round().astype(int)
        chunk = {
            "names": names,
            "labels": [network.labels.get(name, "") for name in names],
            "places": positions.T.tolist(),
            "discs": layout.disc_indices[nodes].tolist() if layout.grouped_by else [],
            "columns": [
                _encode_column(c, nodes, new_index, digits) for c in network.columns.values()
            ],
            "edgesOfNode": edge_counts[start:stop].tolist(),
            # Delta encoding gives small numbers, which compress well.
            "steps": np.diff(low[edges], prepend=0).tolist(),
            "outward": is_outgoing.tolist() if network.directed else [],
            "weights": [] if weights is None else _round_for_json(weights[edges], digits),
            "relations": [] if network.relations is None else network.relations[edges].tolist(),
            "suggestions": suggestion_endpoints[rows].T.tolist(),
        }
        for _, values in suggestions.iloc[rows, 2:].items():
            is_number = pd.api.types.is_numeric_dtype(values)
            chunk["suggestions"].append(
                _round_for_json(values.to_numpy(float), min(digits, 6))
                if is_number
                else values.tolist()
            )
        if periods:
            chunk["edgePeriods"] = periods.edge_periods[edges].tolist()
            chunk["periodRows"] = _encode_period_rows(period_rows, start, stop)
        yield chunk


def _encode_period_rows(rows: pd.DataFrame, start: int, stop: int) -> list[list]:
    """Return the row count of each node in [`start`, `stop`), then the columns of its `rows`."""
    offsets = rows.node.searchsorted(np.arange(start, stop + 1))
    rows = rows.iloc[offsets[0] : offsets[-1]]
    pagerank = _round_for_json(rows.pagerank.to_numpy(), PERIOD_DIGITS)
    return [np.diff(offsets).tolist(), rows.period.tolist(), rows.community.tolist(), pagerank]


def _iter_chunk_ranges(cumulative_sizes: np.ndarray) -> Iterator[tuple[int, int]]:
    """Yield each chunk's (start, stop) node range. Sizes double up to `MAX_CHUNK_SIZE`.

    `cumulative_sizes[i]` is the number of nodes and edges stored before node `i`.
    """
    start, chunk_size = 0, FIRST_CHUNK_SIZE
    while start < len(cumulative_sizes) - 1:
        stop = min(
            int(np.searchsorted(cumulative_sizes, cumulative_sizes[start] + chunk_size)),
            len(cumulative_sizes) - 1,
        )
        yield start, stop
        start, chunk_size = stop, min(2 * chunk_size, MAX_CHUNK_SIZE)


def _encode_column(
    column: NodeColumn, nodes: np.ndarray, new_index: np.ndarray, digits: int
) -> list:
    """Return the values of `column` at `nodes` for JSON. `new_index` renumbers node lists."""
    values = column.values[nodes]
    if column.column_type == "measure":
        return _round_for_json(values, digits)
    if column.column_type == "nodes":
        return [new_index[others].tolist() for others in values]
    return values.tolist()


def _round_for_json(values: np.ndarray, digits: int) -> list[float | None]:
    """Round non-integers to `digits` significant digits. NaN and infinity become None."""
    rounded: list[float | None] = []
    finite = np.isfinite(values)
    if finite.all() and (values == values.round()).all() and (np.abs(values) < 1e15).all():
        return values.astype(np.int64).tolist()
    for value, is_finite in zip(values.tolist(), finite.tolist(), strict=True):
        if not is_finite:
            rounded.append(None)
        else:
            rounded.append(int(value) if value % 1 == 0 else float(f"{value:.{digits}g}"))
    return rounded


def _select_suggestions(network: ReportNetwork) -> pd.DataFrame:
    """Return the predicted links or triples in the top `SUGGESTIONS_PER_NODE` of an endpoint.

    The first two columns hold the node indices of the endpoints.
    """
    is_triples = network.relations is not None
    table = network.suggested_triples if is_triples else network.suggested_links
    endpoint_columns = ["head", "tail"] if is_triples else ["source", "target"]
    if table.empty:
        return pd.DataFrame(columns=endpoint_columns, dtype=int)
    ids = pd.Index(network.names).get_indexer(table[endpoint_columns].to_numpy().ravel())
    ranks = pd.Series(ids).groupby(ids).cumcount().to_numpy().reshape(-1, 2)
    table = table.assign(**dict(zip(endpoint_columns, ids.reshape(-1, 2).T, strict=True)))
    other_columns = [key for key in table if key not in endpoint_columns]
    return table.loc[ranks.min(axis=1) < SUGGESTIONS_PER_NODE, [*endpoint_columns, *other_columns]]
