"""Conversion of NetworkX and igraph graphs. Node order is preserved."""

from typing import Any

from graphmill.io.formats import ParsedGraph
from graphmill.io.formats.records import GraphRecords
from graphmill.io.options import ReadOptions


def from_networkx(graph: Any, options: ReadOptions) -> ParsedGraph:
    directed = graph.is_directed()
    records = GraphRecords("The NetworkX graph", name_attributes=(), directed=directed)
    for node, attributes in graph.nodes(data=True):
        records.add_node(str(node), attributes)
    records.edges = [(str(a), str(b), directed, data) for a, b, data in graph.edges(data=True)]
    return records.build_graph(options)


def from_igraph(graph: Any, options: ReadOptions) -> ParsedGraph:
    directed = graph.is_directed()
    records = GraphRecords("The igraph graph", ("name", "_nx_name", "label", "id"), directed)
    keys = list(map(str, range(graph.vcount())))
    records.nodes = dict(zip(keys, _collect_attributes(graph.vs), strict=True))
    edges = zip(graph.get_edgelist(), _collect_attributes(graph.es), strict=True)
    records.edges = [(keys[a], keys[b], directed, data) for (a, b), data in edges]
    return records.build_graph(options)


def _collect_attributes(items: Any) -> list[dict[str, object]]:
    """Return the attribute mapping of each item of an igraph vertex or edge sequence."""
    attribute_names = [name for name in items.attributes() if name != "_nx_multiedge_key"]
    if not attribute_names:
        return [{}] * len(items)
    rows = zip(*(items[name] for name in attribute_names), strict=True)
    return [dict(zip(attribute_names, row, strict=True)) for row in rows]
