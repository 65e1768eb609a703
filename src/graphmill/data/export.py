"""Conversion of a `Graph` to NetworkX, igraph and pandas."""

import numpy as np
lazy import igraph
lazy import networkx
lazy import pandas as pd

lazy from graphmill.data.graph import Graph

AttributeColumns = dict[str, list[object]]


def to_networkx(graph: Graph) -> networkx.Graph:
    # NetworkX's plain graphs keep only the last of several parallel edges.
    endpoints = np.column_stack([graph.sources, graph.targets])
    has_parallel = len(
        np.unique(endpoints if graph.directed else np.sort(endpoints), axis=0)
    ) < len(endpoints)
    converted: networkx.Graph
    if graph.directed:
        converted = networkx.MultiDiGraph() if has_parallel else networkx.DiGraph()
    else:
        converted = networkx.MultiGraph() if has_parallel else networkx.Graph()
    node_columns = _get_node_columns(graph)
    if graph.sides is not None:
        node_columns["bipartite"] = graph.sides.tolist()
    nodes = _to_records(node_columns, len(graph.names))
    edges = _to_records(_get_edge_columns(graph), len(endpoints))
    converted.add_nodes_from(zip(graph.names.texts, nodes, strict=True))
    sources, targets = graph.names[graph.sources], graph.names[graph.targets]
    converted.add_edges_from(zip(sources, targets, edges, strict=True))
    return converted


def to_igraph(graph: Graph) -> igraph.Graph:
    base_columns: AttributeColumns = {"name": graph.names.texts.tolist()}
    if graph.sides is not None:
        base_columns["type"] = graph.sides.astype(bool).tolist()
    return igraph.Graph(
        n=len(graph.names),
        edges=np.column_stack([graph.sources, graph.targets]).tolist(),
        directed=graph.directed,
        vertex_attrs=_merge_columns(base_columns, _get_node_columns(graph)),
        edge_attrs=_get_edge_columns(graph),
    )


def to_edge_frame(graph: Graph) -> pd.DataFrame:
    endpoints = {"source": graph.names[graph.sources], "target": graph.names[graph.targets]}
    return pd.DataFrame(_merge_columns(endpoints, _get_edge_columns(graph)))


def to_node_frame(graph: Graph) -> pd.DataFrame:
    base_columns: AttributeColumns = {"name": graph.names.texts.tolist()}
    if graph.sides is not None:
        base_columns["side"] = [graph.side_names[side] for side in graph.sides]
    return pd.DataFrame(_merge_columns(base_columns, _get_node_columns(graph)))


def get_edge_attributes(graph: Graph) -> dict[str, np.ndarray]:
    """Return the edge attributes, with the weights under `weight`, where other tools expect them.

    An attribute named `weight` that is not in use is renamed.
    """
    attributes = dict(graph.attributes)
    if graph.weight:
        return _merge_columns({"weight": attributes.pop(graph.weight)}, attributes)
    if "weight" in attributes:
        attributes["unused_weight"] = attributes.pop("weight")
    return attributes


def _get_edge_columns(graph: Graph) -> AttributeColumns:
    columns: AttributeColumns = {
        column_name: column.tolist() for column_name, column in get_edge_attributes(graph).items()
    }
    if graph.periods is None:
        return columns
    periods: AttributeColumns = {"period": [graph.period_names[i] for i in graph.periods]}
    return _merge_columns(periods, columns)


def _get_node_columns(graph: Graph) -> AttributeColumns:
    """Return the label, value and feature columns, with None for missing values."""
    columns: AttributeColumns = {}
    if graph.labels is not None:
        classes: list[list[str]] = [[] for _ in range(len(graph.names))]
        for node, label in graph.labels.pairs:
            classes[node].append(graph.labels.classes[label])
        columns[graph.label_column or "label"] = ["|".join(names) or None for names in classes]
    if graph.values is not None:
        columns = _merge_columns(
            columns, {graph.value_column or "value": _replace_nan_with_none(graph.values)}
        )
    if graph.features is None:
        return columns
    features = {
        column_name: _replace_nan_with_none(column)
        for column_name, column in graph.features.numbers.items()
    }
    for column_name, column in graph.features.categories.items():
        features[column_name] = column.to_strings().tolist()
    return _merge_columns(columns, features)


def _replace_nan_with_none(numbers: np.ndarray) -> list[object]:
    cells = numbers.astype(object)
    cells[np.isnan(numbers)] = None
    return cells.tolist()


def _merge_columns[Column](
    first: dict[str, Column], second: dict[str, Column]
) -> dict[str, Column]:
    """Return the columns of `first` and `second`. A duplicate name gets a trailing underscore."""
    merged = dict(first)
    for column_name, column in second.items():
        while column_name in merged:
            column_name += "_"
        merged[column_name] = column
    return merged


def _to_records(columns: AttributeColumns, row_count: int) -> list[dict[str, object]]:
    """Return a dict for each row of `columns`, without its None values."""
    return [
        {
            column_name: column[row]
            for column_name, column in columns.items()
            if column[row] is not None
        }
        for row in range(row_count)
    ]
