"""Build a `Graph` from a table that is an adjacency or incidence matrix."""

import numpy as np
from scipy import sparse

from graphmill.data.graph import Graph, are_valid_weights
from graphmill.data.names import Names
from graphmill.io.edges import validate_cells
from graphmill.io.formats.matrices import from_matrix
from graphmill.io.inference.layout import TableLayout
from graphmill.io.inference.matrix_entries import TRUE_TOKENS, ZERO_TOKENS
from graphmill.io.options import ReadOptions
from graphmill.io.parsing.arrays import is_in
from graphmill.io.table import TextTable


def build_matrix_graph(table: TextTable, layout: TableLayout, options: ReadOptions) -> Graph:
    """Return the graph of a matrix table. Columns are aligned with rows by name if possible."""
    first_entry_column = layout.name_column_count
    matrix = _read_entries(table, range(first_entry_column, len(table.columns)), options)
    row_names = (
        table.require_column(first_entry_column - 1, "name").to_pylist()
        if first_entry_column
        else None
    )
    column_names = table.header[first_entry_column:] if table.header else None
    if (
        first_entry_column == 2
        and row_names
        and column_names
        and set(ids := table.get_strings(0)) == set(column_names)
    ):
        column_names = [row_names[index] for index in Names(ids).get_ids(column_names)]
    for names in filter(None, (row_names, column_names)):
        if len(set(names) - {""}) < len(names):
            raise table.make_error(0, "matrix row and column names must be unique and non-empty.")
    if layout.side_names is not None:
        return from_matrix(
            matrix, str(table.path), options, layout.side_names, row_names, column_names
        )

    entries = sparse.coo_array(matrix)
    if (
        row_names
        and column_names
        and (set(row_names) == set(column_names) or len(row_names) != len(column_names))
    ):
        nodes = Names(dict.fromkeys([*row_names, *column_names]))
        coordinates = entries.row, nodes.get_ids(column_names)[entries.col]
        entries, row_names = (
            sparse.coo_array((entries.data, coordinates), (len(nodes),) * 2),
            list(nodes[:]),
        )
    names = row_names or column_names
    return from_matrix(
        entries,
        str(table.path),
        options,
        None,
        names,
        names,
        is_triangle_undirected=options.directed is None,
    )


def _read_entries(table: TextTable, columns: range, options: ReadOptions) -> np.ndarray:
    """Return `columns` as a dense array, with missing cells as 0 and booleans as 0 and 1."""
    matrix = np.empty((len(table), len(columns)))
    for index, column in enumerate(columns):
        values, cells = table.parse_numbers(column), table.columns[column]
        values = np.where(is_in(cells, list(ZERO_TOKENS)), 0, values)
        values[is_in(cells, list(TRUE_TOKENS))] = 1
        is_invalid = np.isnan(values) if options.weight is False else ~are_valid_weights(values)
        validate_cells(table, column, is_invalid, "weight")
        matrix[:, index] = values
    return matrix
