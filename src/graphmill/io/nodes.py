"""Add node labels, regression values and features to a graph."""

import numpy as np

from graphmill.core.errors import InputError
from graphmill.core.messages import Option
from graphmill.core.text import format_count
from graphmill.data.graph import Graph
from graphmill.data.names import Names
from graphmill.io.features import add_features
from graphmill.io.inference.node_columns import select_target_column
from graphmill.io.labels import add_labels
from graphmill.io.mappings import read_keyed_rows
from graphmill.io.node_tables import NodeTable
from graphmill.io.options import ReadOptions
from graphmill.io.parsing.arrays import is_in
from graphmill.io.table import MISSING_TOKENS, TextTable


def add_node_data(
    graph: Graph,
    attributes: TextTable | None,
    labels: object,
    values: object,
    features: object,
    options: ReadOptions,
) -> None:
    """Set `graph.labels`, `graph.values` and `graph.features` in place.

    `attributes` is the node table of the graph file. `labels`, `values` and `features` are the
    arguments of `read_graph`.
    """
    feature_tables = []
    if attributes is not None:
        columns = list(range(len(attributes.columns)))
        feature_tables.append(NodeTable(attributes, np.arange(len(attributes)), columns))
    if labels is None and values is None and features is None:
        options.validate_unset(
            ["node_column", "labels_header", "labels_sheet"], "no file lists nodes"
        )
    label_table, value_table, feature_table = (
        None if source is None else _load_node_table(graph, source, keyword, options)
        for keyword, source in (("labels", labels), ("values", values), ("features", features))
    )
    feature_tables += [feature_table] if feature_table else []
    label_table = label_table or _find_table_with_column(
        feature_tables, options.label_column, "label_column"
    )
    value_table = value_table or _find_table_with_column(
        feature_tables, options.value_column, "value_column"
    )
    target_columns: list[tuple[TextTable, int]] = []
    if label_table:
        columns = add_labels(graph, label_table, options.label_column, options.missing)
        target_columns += [(label_table.table, column) for column in columns]
    if value_table:
        target_columns.append(
            (value_table.table, _add_values(graph, value_table, options.value_column))
        )
    if feature_tables or graph.features:
        add_features(graph, feature_tables, target_columns, options.missing)


def _load_node_table(graph: Graph, source: object, keyword: str, options: ReadOptions) -> NodeTable:
    """Read `source`, and add any nodes that `graph` lacks to it as isolated nodes."""
    has_side_prefix = graph.bipartite and graph.names[0].startswith(f"{graph.side_names[0]} ")
    side_names = graph.side_names if has_side_prefix else ()
    table, column, cells = read_keyed_rows(source, keyword, graph.names, options, side_names)
    if table.skipped_counts["total_rows"]:
        graph.notes.append(f"Left out the last row of {table.path.name}, which sums the others.")
    new_names = [cell for cell in dict.fromkeys(cells) if cell not in graph.names]
    if new_names:
        if graph.sides is not None:
            existing_ids = graph.names.get_ids(cell for cell in cells if cell in graph.names)
            side = np.bincount(graph.sides[existing_ids], minlength=2).argmax()
            graph.sides = np.append(graph.sides, np.full(len(new_names), side, np.int8))
        graph.names = Names([*graph.names.texts, *new_names])
        graph.counts["nodes_added"] = graph.counts.get("nodes_added", 0) + len(new_names)
        graph.notes.append(
            f"{table.path.name} adds {format_count(len(new_names), 'node')} that no edge names, "
            f"such as {new_names[0]!r}."
        )
    data_columns = [other for other in range(len(table.columns)) if other != column]
    return NodeTable(table, graph.names.get_ids(cells), data_columns)


def _find_table_with_column(
    feature_tables: list[NodeTable], column_name: str | None, option: str
) -> NodeTable | None:
    """Return the last table with `column_name`, else the last table. None if the name is None."""
    if column_name is None:
        return None
    if not feature_tables:
        raise InputError(
            t"{Option(option)} is {column_name!r}, but there are no node attributes and no node "
            t"table to take it from."
        )
    matching_tables = [
        n
        for n in feature_tables
        if column_name.casefold() in map(str.casefold, n.table.header or [])
    ]
    return (matching_tables or feature_tables)[-1]


def _add_values(graph: Graph, source: NodeTable, column_key: str | None) -> int:
    """Set `graph.values` from `source`, and return the position of the column used."""
    table, column = source.table, select_target_column(source, column_key, "value_column")
    numbers = table.parse_numbers(column)
    is_present = ~is_in(table.columns[column], list(MISSING_TOKENS))
    invalid_rows = np.flatnonzero(is_present & ~np.isfinite(numbers))
    if len(invalid_rows):
        raise table.make_error(
            invalid_rows[0],
            f"the value {table.get_row(invalid_rows[0])[column]!r} is not a number.",
        )
    if not is_present.any():
        raise InputError(f"{table.path}: no row has a value.")
    graph.values = np.full(len(graph.names), np.nan)
    graph.values[source.nodes[is_present][::-1]] = numbers[is_present][::-1]
    conflicting_rows = np.flatnonzero(is_present & (graph.values[source.nodes] != numbers))
    if len(conflicting_rows):
        node = source.nodes[conflicting_rows[0]]
        reason = f"{graph.names[node]!r} already has the value {graph.values[node]:g}."
        raise table.make_error(conflicting_rows[0], reason)
    graph.value_column = table.get_column_name(column) if table.header else None
    formatted_node_count = format_count(int(np.isfinite(graph.values).sum()), "node")
    graph.notes.append(
        f"The values are in {table.format_column_name(column)}, for {formatted_node_count}."
    )
    return column
