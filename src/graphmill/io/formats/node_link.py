"""Node-link JSON, as written by D3, NetworkX, Cytoscape, Sigma and vis.js."""

import json

from graphmill.io.formats import ParsedGraph
from graphmill.io.formats.limits import validate_records
from graphmill.io.formats.records import GraphRecords, as_text
from graphmill.io.options import ReadOptions
from graphmill.io.parsing.files import InputFile
from graphmill.io.table import MAX_COLUMNS, TextTable

JsonObject = dict[str, object]


def read_node_link(file: InputFile, options: ReadOptions) -> ParsedGraph | TextTable:
    """Read a node-link document as a graph, or a top-level list of rows as a table."""
    text = file.decode_text()
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        raise file.make_error(
            f"this is not one JSON document: {error.msg}.", error.lineno
        ) from None
    except RecursionError, ValueError:
        raise file.make_error(
            "the JSON is nested too deeply, or holds too long a number."
        ) from None
    if _is_flat_cytoscape(document):
        document = {"elements": document}
    if isinstance(document, list):
        return _build_table(file, document)
    has_display_names = isinstance(document, dict) and bool(
        {"elements", "network"} & document.keys()
    )
    if has_display_names:
        document = _normalize_dialect(file, document)
    # NetworkX states the direction outside the elements.
    direction = (
        {"directed": True} if isinstance(document, dict) and document.get("directed") else {}
    )
    for wrapper in ("elements", "graph"):
        if isinstance(document, dict) and "nodes" not in document and wrapper in document:
            document = document[wrapper]
    edge_keys = [
        key for key in ("links", "edges") if isinstance(document, dict) and key in document
    ]
    if len(edge_keys) != 1 or "nodes" not in document:
        raise file.make_error("a graph in JSON needs `nodes`, and either `links` or `edges`.")
    document = direction | document
    nodes, edges = (
        _flatten_items(file, document["nodes"]),
        _flatten_items(file, document[edge_keys[0]]),
    )
    sigma_options = document.get("options") if isinstance(document.get("options"), dict) else {}
    # In Sigma's form, whose nodes have a `key`, an edge is directed unless it says otherwise.
    is_sigma = bool(nodes) and "key" in nodes[0] and "id" not in nodes[0]
    directed = (
        document.get("directed", is_sigma and sigma_options.get("type") != "undirected") is True
    )

    endpoints = [
        (
            _to_node_key(edge.pop("source", edge.pop("from", edge.pop("source_id", None)))),
            _to_node_key(edge.pop("target", edge.pop("to", edge.pop("target_id", None)))),
        )
        for edge in edges
    ]
    records = GraphRecords(str(file.path), name_attributes=(), directed=directed)
    records.declares_direction = is_sigma or "directed" in document
    id_attribute = _find_id_attribute(nodes, {key for pair in endpoints for key in pair})
    if has_display_names:
        records.name_attributes = ("name", "label")
    if id_attribute is None:
        records.name_attributes = ("id", "name", "label")  # D3 uses 0-based node indices
    for position, node in enumerate(nodes):
        records.add_node(
            _to_node_key(node.pop(id_attribute)) if id_attribute else str(position), node
        )
    for (source, target), edge in zip(endpoints, edges, strict=True):
        edge.pop("key", None)
        is_undirected = edge.pop("undirected", False)
        is_directed = edge.pop("directed", directed and not is_undirected) is True
        records.add_edge(source, target, is_directed, edge)
    return records.build_graph(options)


def _is_flat_cytoscape(document: object) -> bool:
    items = document if isinstance(document, list) else []
    return bool(items) and all(isinstance(item, dict) and "data" in item for item in items)


def _normalize_dialect(file: InputFile, document: JsonObject) -> JsonObject:
    """Convert Cytoscape.js's flat list or VOSviewer's network to the keys `nodes` and `edges`."""
    elements, network = document.get("elements"), document.get("network")
    if isinstance(elements, list):
        items = _flatten_items(file, elements)
        nodes, edges = (
            [item for item in items if ("source" in item) == is_edge] for is_edge in (0, 1)
        )
        return document | {"elements": {"nodes": nodes, "edges": edges}}
    if isinstance(network, dict) and "items" in network:
        return {"nodes": network["items"], "edges": network.get("links", [])}
    return document


def _find_id_attribute(nodes: list[JsonObject], endpoints: set[str | None]) -> str | None:
    """Return the node attribute that `endpoints` refer to, or None if they are node indices."""
    candidates = [
        attribute
        for attribute in ("id", "key", "name", "label")
        if all(attribute in node for node in nodes)
    ]
    for attribute in candidates:
        if endpoints <= {_to_node_key(node[attribute]) for node in nodes}:
            return attribute
    by_position = endpoints <= set(map(str, range(len(nodes))))
    return None if by_position or not candidates else candidates[0]


def _to_node_key(value: object) -> str | None:
    """Return a JSON node reference as a string key, or None if it is empty."""
    if isinstance(value, dict):  # D3 embeds the node object in the edge
        value = value.get("id", value.get("index"))
    return str(tuple(value)) if isinstance(value, list) else as_text(value) or None


def _flatten_items(file: InputFile, items: object) -> list[JsonObject]:
    """Return nodes or edges as flat mappings."""
    if isinstance(items, dict) and all(isinstance(item, dict) for item in items.values()):
        items = [{"id": key} | item for key, item in items.items()]
    if not isinstance(items, list):
        raise file.make_error("`nodes` and `links` must be lists.")
    flat = []
    for item in items:
        if isinstance(item, list):
            item = dict(zip(("source", "target", "weight"), item, strict=False))
        item = item if isinstance(item, dict) else {"id": item}
        for nested_key in ("data", "attributes", "metadata"):
            if isinstance(item.get(nested_key), dict):
                item = item.pop(nested_key) | item
        flat.append(item)
    return flat


def _build_table(file: InputFile, rows: list[object]) -> TextTable:
    """Convert a list of objects, or a list of lists, to a table."""
    records = [row for row in rows if isinstance(row, dict)]
    lists = [row for row in rows if isinstance(row, list)]
    header = list(dict.fromkeys(key for row in records for key in row))
    width = max([len(header), *map(len, lists)])
    if len(rows) not in (len(records), len(lists)) or width > MAX_COLUMNS:
        raise file.make_error(
            f"a JSON table is a list of rows, each of at most {MAX_COLUMNS:,} cells."
        )
    validate_records(file.path, lists or records, width)
    lists = lists or [[row.get(key) for key in header] for row in records]
    table = TextTable.from_rows(
        file.path, [list(map(as_text, row)) for row in lists], header or None
    )
    table.line_unit, table.decimal = "item", "."
    return table.drop_empty_rows()
