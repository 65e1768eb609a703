"""Build a `Graph` from a table and its layout. No row is dropped without a count or an error."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphmill.core.messages import Message, Option
from graphmill.core.text import format_list
from graphmill.data.graph import VALID_WEIGHT_DESCRIPTION, Graph, are_valid_weights
from graphmill.data.names import Names
from graphmill.io.cleaning import add_reverse_edges
from graphmill.io.inference import headers
from graphmill.io.inference.edge_columns import parse_weights
from graphmill.io.inference.graph_type import infer_direction, infer_sides
from graphmill.io.inference.layout import (
    DIRECTIONS,
    TableLayout,
    get_side_names,
    make_bipartite_error,
)
from graphmill.io.inference.missing_endpoints import (
    MISSING_TOKEN_HINT,
    RootRows,
    validate_endpoints,
)
from graphmill.io.options import ReadOptions
from graphmill.io.parsing.arrays import is_in, to_string_column
from graphmill.io.parsing.dates import is_date
from graphmill.io.parsing.numbering import factorize_names
from graphmill.io.periods import add_column_periods, add_time_periods
from graphmill.io.spelling import (
    describe_near_duplicates,
    find_near_duplicates,
    make_name_ambiguity_error,
    merge_equivalent_names,
    normalize_visually,
)
from graphmill.io.table import TextTable
from graphmill.io.unused_columns import explain_unused_columns
from graphmill.io.zero_weights import drop_zero_weight_rows
lazy from graphmill.io.matrix_edges import build_matrix_graph

UNWEIGHTED_HINT = (
    t"To read the graph without weights, set the option to false: {Option('weight', False)}."
)
INVALID_DATES_NOTE = (
    "The dates in {} are not times: some are missing or of another form, or day and month could "
    "swap. Write them as 2024-12-31."
)


def build_graph(table: TextTable, layout: TableLayout, options: ReadOptions) -> Graph:
    """Return the graph that `table` holds under `layout`, before `clean_edges`."""
    table = layout.header_layout.extract_body(table)
    if layout.form == "adjacency list":
        graph = build_from_adjacency_lists(list(table.iter_nonempty_cells()), table, options)
        roles = dict.fromkeys(range(len(table.columns)), "node")
        validate_endpoints(graph, table, roles, options.missing)
        graph.notes.append("Each row is a node and its neighbours.")
    elif layout.form == "matrix":
        graph = build_matrix_graph(table, layout, options)
        if layout.unused_column_names:
            graph.notes.append(
                Message(
                    t"Did not use {format_list(list(layout.unused_column_names))}, beside the "
                    t"entries of the matrix. To use a column that describes the rows, give it in "
                    t"{Option('features')}."
                )
            )
    else:
        graph = _build_from_edge_list(table, layout, options)
    graph.counts |= table.skipped_counts
    return graph


def _build_from_edge_list(table: TextTable, layout: TableLayout, options: ReadOptions) -> Graph:
    if layout.roots:
        graph = _build_from_parent_table(table, layout, layout.roots, options)
        table = table.drop_rows(layout.roots.mask, "root_rows")
    else:
        graph = _build_from_endpoints(
            _get_endpoint_columns(table, layout, options), layout.side_names, table, options
        )
        roles = dict(zip(layout.endpoints, ("source", "target"), strict=True))
        validate_endpoints(graph, table, roles, options.missing)
    if layout.side_names is None and options.bipartite is None:
        _validate_shared_id_space(graph, table)
    graph.notes.append(
        "Edges join {} and {}.".format(*map(table.format_column_name, layout.endpoints))
    )
    _add_attributes(graph, table, layout)
    if layout.period is not None:
        add_column_periods(graph, table, layout.period, options)
    elif options.period is not None and layout.time is not None:
        add_time_periods(graph, table, layout.time, options.period)
    graph.directed = layout.directed
    if layout.direction is not None:
        direction_cells = pc.utf8_lower(table.columns[layout.direction])
        is_directed = is_in(direction_cells, [token for token in DIRECTIONS if DIRECTIONS[token]])
        graph.directed = bool(is_directed.any())
        if graph.directed and options.directed is not False:
            undirected_tokens = [token for token in DIRECTIONS if not DIRECTIONS[token]]
            add_reverse_edges(graph, is_in(direction_cells, undirected_tokens))
    elif options.directed is None and not graph.directed:
        infer_direction(graph, table, layout.endpoints)
    if layout.side_names is None and options.bipartite is None and not layout.roots:
        infer_sides(graph, get_side_names(table, layout.endpoints))
    if graph.weight and not graph.counts.get("arcs_added"):
        drop_zero_weight_rows(graph)
    return graph


def _build_from_parent_table(
    table: TextTable, layout: TableLayout, root_rows: RootRows, options: ReadOptions
) -> Graph:
    """Return the graph of a child-parent table. A root row adds a node, but no edge."""
    endpoints = _get_endpoint_columns(table.drop_rows(root_rows.mask, "root_rows"), layout, options)
    child = 1 - layout.endpoints.index(root_rows.parent_column)
    endpoints[child] = table.columns[layout.endpoints[child]]
    graph = _build_from_endpoints(endpoints, None, table, options)
    if child == 0:
        graph.sources = graph.sources[~root_rows.mask]
    else:
        graph.targets = graph.targets[~root_rows.mask]
    graph.counts["root_rows"] = int(root_rows.mask.sum())
    if token := table.get_row(int(root_rows.mask.argmax()))[root_rows.parent_column]:
        graph.notes.append(Message(t"Took {token!r} for no parent. {MISSING_TOKEN_HINT}"))
    return graph


def _get_endpoint_columns(
    table: TextTable, layout: TableLayout, options: ReadOptions
) -> list[pa.ChunkedArray]:
    """Return the source and target columns. Raise on empty cells, brackets or mixed id formats."""
    endpoints = [
        table.require_column(layout.endpoints[0], "source"),
        table.require_column(layout.endpoints[1], "target"),
    ]
    samples = [table.sample_strings(column) for column in layout.endpoints]
    if all(re.fullmatch(r"[(\[{][^)\]}]*", cell) for cell in samples[0]):
        raise table.make_error(0, "each row opens a bracket. Write the rows without brackets.")
    # pandas writes a column of ids as 2.0 once it has held a missing value.
    has_float_ids = [np.mean([cell.endswith(".0") for cell in cells]) > 0.25 for cells in samples]
    if any(has_float_ids) and options.match_names is None and layout.side_names is None:
        names = samples[0] + samples[1]
        are_integers = all(normalize_visually(name).isdecimal() for name in names)
        if are_integers and (
            find_near_duplicates(names, normalize_visually) or not all(has_float_ids)
        ):
            name = next(name for name in names if name.endswith(".0"))
            raise make_name_ambiguity_error(
                f"{table.path}: ids are written both as {name} and as {name[:-2]}."
            )
    return endpoints


def _build_from_endpoints(
    endpoints: list[pa.ChunkedArray],
    side_names: tuple[str, str] | None,
    table: TextTable,
    options: ReadOptions,
) -> Graph:
    """Return the graph of two name columns. With `side_names`, each has its own namespace."""

    def encode_names(columns: list[pa.ChunkedArray]) -> tuple[Names, list[np.ndarray]]:
        return merge_equivalent_names(*factorize_names(columns), options.match_names, table.path)

    if side_names is None:
        names, (sources, targets) = encode_names(endpoints)
        return Graph(names, sources, targets, notes=describe_near_duplicates(names, "nodes"))
    (left, (rows,)), (right, (columns,)) = encode_names(endpoints[:1]), encode_names(endpoints[1:])
    return build_bipartite_graph(left, right, rows, columns, side_names)


def build_bipartite_graph(
    left: Names, right: Names, rows: np.ndarray, columns: np.ndarray, side_names: tuple[str, str]
) -> Graph:
    """Return the bipartite graph whose edge i joins `left[rows[i]]` and `right[columns[i]]`.

    If the sides share a name, every name is prefixed with its side's name.
    """
    names, notes = [*left.texts, *right.texts], []
    if len(set(names)) < len(names):
        names = [f"{side_names[0]} {name}" for name in left.texts]
        names += [f"{side_names[1]} {name}" for name in right.texts]
        notes = [f"The sides share names, so each name says its side, as in {names[0]!r}."]
    graph = Graph(
        Names(names), rows, columns + np.int32(len(left)), side_names=side_names, notes=notes
    )
    graph.sides = np.repeat(np.array([0, 1], np.int8), [len(left), len(right)])
    return graph


def _validate_shared_id_space(graph: Graph, table: TextTable) -> None:
    """Raise `AmbiguousFileError` if the two columns look like separately numbered node types.

    Such columns are contiguous from 0 or 1, have different maxima, and produce spurious self-loops.
    """
    if len(graph.sources) < 20 or graph.names[0] not in ("0", "1"):
        return
    narrow_ids, wide_ids = sorted([graph.sources, graph.targets], key=np.max)
    if (
        narrow_ids.max() > 0.8 * wide_ids.max()
        or narrow_ids.max() < 5
        or not (narrow_ids == wide_ids).any()
    ):
        return
    are_contiguous = all(np.mean(np.bincount(ids) > 0) > 0.95 for ids in (narrow_ids, wide_ids))
    if are_contiguous and graph.names[-1] == str(len(graph.names) - 1 + int(graph.names[0])):
        ranges = f"{graph.names[narrow_ids.max()]} and the other to {graph.names[wide_ids.max()]}"
        raise make_bipartite_error(table, f"one column counts up to {ranges}.")


def _add_attributes(graph: Graph, table: TextTable, layout: TableLayout) -> None:
    """Add the weight, the time and every other fully numeric column to `graph.attributes`."""
    attribute_names, unused_columns = [], []
    for column in range(len(table.columns)):
        if column in (*layout.endpoints, layout.direction):
            continue
        column_name = table.get_column_name(column)
        if column_name in graph.attributes:
            column_name = f"column {column + 1}"
        if column == layout.weight:
            graph.weight, graph.attributes[column_name] = column_name, _read_weights(table, column)
            graph.notes.append(f"The weights are in {table.format_column_name(column)}.")
        elif column == layout.time:
            graph.time, graph.attributes[column_name] = column_name, table.parse_times(column)
            validate_cells(table, column, ~np.isfinite(graph.attributes[column_name]), "time")
            graph.notes.append(f"The times are in {table.format_column_name(column)}.")
        elif column == layout.period:
            continue
        elif (values := _parse_attribute(table, column)) is not None:
            graph.attributes[column_name] = values
            attribute_names.append(table.format_column_name(column))
        elif not _is_blank_or_index(table, column):
            unused_columns.append(column)
            if layout.time is None and _has_invalid_dates(table, column):
                graph.notes.append(INVALID_DATES_NOTE.format(table.format_column_name(column)))
    if attribute_names:
        graph.notes.append(
            f"Kept {format_list(attribute_names)} with the edges, but not as the weight."
        )
    if unused_columns:
        graph.counts["unused_columns"] = len(unused_columns)
        graph.notes += explain_unused_columns(table, unused_columns)


def _has_invalid_dates(table: TextTable, column: int) -> bool:
    first_cell = table.columns[column][0].as_py()
    return is_date(first_cell) and bool(np.isnan(table.parse_times(column)).any())


def _is_blank_or_index(table: TextTable, column: int) -> bool:
    """Return whether `column` is empty or a row index. Those do not count as unused columns."""
    cells = table.sample_strings(column)
    if not any(cells):
        return bool(table.is_empty(column).all())
    index_names = "", "unnamed0", "index"
    if not table.header or headers.normalize_name(table.header[column]) not in index_names:
        return False
    return all(map(str.isdecimal, cells))


def _parse_attribute(table: TextTable, column: int) -> np.ndarray | None:
    """Return `column` as floats, or None if it is a row index or not all finite numbers."""
    is_index = table.header and headers.find_by_role([table.header[column]], "index")
    if is_index or not re.match(r"[-+.,]*\d", table.columns[column][0].as_py()):
        return None
    try:
        values = table.parse_numbers(column)
    except ValueError:
        return None  # an optional column must not raise an ambiguity error
    return values if np.isfinite(values).all() else None


def _read_weights(table: TextTable, column: int) -> np.ndarray:
    weights = parse_weights(table, column)
    validate_cells(table, column, ~are_valid_weights(weights), "weight")
    return weights


def validate_cells(table: TextTable, column: int, invalid_mask: np.ndarray, role: str) -> None:
    """Raise `InputError` at the first row in `invalid_mask`. `role` is "weight" or "time"."""
    if invalid_mask.any():
        row = int(invalid_mask.argmax())
        cell = table.get_row(row)[column]
        expected = (
            VALID_WEIGHT_DESCRIPTION
            if role == "weight"
            else "a number, or a date such as 2024-12-31"
        )
        reason = f"the {role} {cell!r} is not {expected}." if cell else f"the {role} is missing."
        raise table.make_error(row, t"{reason} {UNWEIGHTED_HINT}" if role == "weight" else reason)


def build_from_adjacency_lists(
    rows: list[list[str]], table: TextTable, options: ReadOptions
) -> Graph:
    """Return the graph of `rows`, each of which is a node followed by its neighbors."""
    nodes = to_string_column([row[0].removesuffix(":") for row in rows])
    neighbors = to_string_column([cell for row in rows for cell in row[1:]])
    side_names = ("left", "right") if options.bipartite else None
    graph = _build_from_endpoints([nodes, neighbors], side_names, table, options)
    graph.sources = np.repeat(graph.sources, [len(row) - 1 for row in rows])
    return graph
