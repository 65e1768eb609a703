"""GraphML export of a graph with node attributes, for Gephi and Cytoscape."""

import math
import re
from collections.abc import Iterator, Mapping
from xml.sax.saxutils import escape, quoteattr

import numpy as np

from graphmill.core.atomic import PathLike, write_atomically
from graphmill.data.export import get_edge_attributes
from graphmill.data.graph import Graph

AttributeColumns = Mapping[str, np.ndarray]

GRAPHML_TYPES = {"b": "boolean", "i": "int", "u": "int", "f": "double"}
_INVALID_XML_CHARACTER = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_BATCH_ROWS = 50_000


def write_graphml(graph: Graph, columns: AttributeColumns, path: PathLike) -> None:
    """Write `graph` to `path` atomically, with `columns` as node attributes.

    Gephi displays a node's `label` and Cytoscape its `name`, so the name is written as both.
    """
    names = graph.names.texts
    node_columns = {"name": names, "label": names}
    node_columns |= {column_name: np.asarray(column) for column_name, column in columns.items()}
    edge_columns = get_edge_attributes(graph)
    ids = _format_node_ids(names)
    direction = "directed" if graph.directed else "undirected"
    with (
        write_atomically(path) as temporary_path,
        temporary_path.open("w", encoding="utf-8", newline="\n") as file,
    ):
        file.write('<?xml version="1.0" encoding="UTF-8"?>\n')
        file.write('<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n')
        file.writelines(_format_key_elements("node", node_columns))
        file.writelines(_format_key_elements("edge", edge_columns))
        file.write(f'<graph id="G" edgedefault="{direction}">\n')
        for node, data in zip(
            ids, _format_data_elements("node", node_columns, len(ids)), strict=True
        ):
            file.write(f"<node id={node}>{data}</node>\n")
        edge_data = _format_data_elements("edge", edge_columns, len(graph.sources))
        edges = zip(ids[graph.sources], ids[graph.targets], edge_data, strict=True)
        for source, target, data in edges:
            file.write(f"<edge source={source} target={target}>{data}</edge>\n")
        file.write("</graph>\n</graphml>\n")


def _format_node_ids(names: np.ndarray) -> np.ndarray:
    """Return `names` as quoted XML ids, or `n0`, `n1`, ... if any is invalid in XML."""
    if any(map(_INVALID_XML_CHARACTER.search, names)):
        return np.array([f'"n{node}"' for node in range(len(names))], object)
    return np.array([quoteattr(name) for name in names], object)


def _get_key_id(domain: str, position: int, column_name: str) -> str:
    """Return the id of a `<key>`. Gephi requires the ids `label` and `weight` for those columns."""
    if (domain, column_name) in (("node", "label"), ("edge", "weight")):
        return column_name
    return f"{domain[0]}{position}"


def _format_key_elements(domain: str, columns: AttributeColumns) -> Iterator[str]:
    """Yield a `<key>` element for each column. `domain` is "node" or "edge"."""
    for position, (column_name, column) in enumerate(columns.items()):
        name = quoteattr(_INVALID_XML_CHARACTER.sub("\ufffd", column_name))
        graphml_type = GRAPHML_TYPES.get(column.dtype.kind, "string")
        key = _get_key_id(domain, position, column_name)
        yield f'<key id="{key}" for="{domain}" attr.name={name} attr.type="{graphml_type}"/>\n'


def _format_data_elements(domain: str, columns: AttributeColumns, row_count: int) -> Iterator[str]:
    """Yield the concatenated `<data>` elements of each row, omitting missing values."""
    for start in range(0, row_count, _BATCH_ROWS):
        rows = [""] * min(_BATCH_ROWS, row_count - start)
        for position, (column_name, column) in enumerate(columns.items()):
            key = _get_key_id(domain, position, column_name)
            for row, value in enumerate(column[start : start + _BATCH_ROWS].tolist()):
                if text := _format_value(value):
                    rows[row] += f'<data key="{key}">{text}</data>'
        yield from rows


def _format_value(value: object) -> str:
    """Return `value` as escaped XML text, or "" if it is None or not finite."""
    if isinstance(value, float):
        return f"{value:.15g}" if math.isfinite(value) else ""
    if isinstance(value, int):
        return str(value).lower()
    if value is None:
        return ""
    return escape(_INVALID_XML_CHARACTER.sub("\ufffd", str(value)), {"\r": "&#13;"})
