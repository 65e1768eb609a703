"""Infer the form of a table and the roles of its columns, without modifying it."""

from dataclasses import dataclass
from string.templatelib import Template
from typing import Literal

import numpy as np
import pyarrow.compute as pc

from graphmill.core.errors import InputError
from graphmill.core.messages import Option
from graphmill.io.ambiguity import Interpretations
from graphmill.io.inference import headers
from graphmill.io.inference.edge_columns import (
    ColumnSample,
    infer_endpoint_columns,
    infer_weight_and_time_columns,
    resolve_columns,
)
from graphmill.io.inference.header_layout import HeaderLayout, has_header_row, infer_header_layout
from graphmill.io.inference.matrix_layout import infer_matrix_layout
from graphmill.io.inference.missing_endpoints import RootRows, find_root_rows
from graphmill.io.options import ReadOptions
from graphmill.io.periods import find_period_column
from graphmill.io.table import TextTable, is_number

# Whether an edge is directed, by Gephi's Type column or by a symbol between its endpoints.
DIRECTIONS = {"directed": True, "->": True, "-->": True, "undirected": False, "--": False}
DEFAULT_SIDE_NAMES = "left", "right"
MIN_SPLIT_EDGES = 3


@dataclass(frozen=True)
class TableLayout:
    """How to read a table. Column positions are 0-based. `side_names` is None unless bipartite."""

    form: Literal["edges", "adjacency list", "matrix"]
    header_layout: HeaderLayout
    endpoints: tuple[int, int] = (0, 1)
    weight: int | None = None
    time: int | None = None
    period: int | None = None
    direction: int | None = None
    directed: bool = False
    side_names: tuple[str, str] | None = None
    name_column_count: int = 0
    unused_column_names: tuple[str, ...] = ()
    roots: RootRows | None = None


def infer_layout(table: TextTable, options: ReadOptions) -> TableLayout:
    """Return the layout of `table`. Raise `AmbiguousFileError` if several are plausible."""
    _validate_not_metis(table, options)
    if _is_adjacency_list(table, options):
        options.validate_unset(
            ["columns", "time", "period", "matrix"], f"{table.path} is an adjacency list"
        )
        header_layout = HeaderLayout(0, table.header)
        if options.header or (options.header is None and headers.is_header(table.get_row(0))):
            header_layout = HeaderLayout(0, table.header, header_is_row=table.header is None)
        return TableLayout("adjacency list", header_layout)
    if matrix := infer_matrix_layout(table, options):
        options.validate_unset(["time", "period"], f"{table.path} is a matrix")
        side_names = ("row", "column") if matrix.is_incidence else None
        return TableLayout(
            "matrix",
            matrix.header_layout,
            side_names=side_names,
            name_column_count=matrix.name_column_count,
            unused_column_names=matrix.unused_column_names,
        )

    header_layout = infer_header_layout(table, options.header, has_header_row)
    body = header_layout.extract_body(table)
    if len(body) == 0:
        raise InputError(f"{table.path}: there are no edges below the header.")
    if len(body.columns) < 2:
        raise body.make_error(
            0, t"an edge needs 2 cells. If the row has them, set {Option('separator')}."
        )
    if options.separator is None:
        _validate_delimiter(body)
    column_names = list(map(body.get_column_name, range(len(body.columns))))
    period = find_period_column(column_names, options, table.path)
    body = body.clear_column(period)
    if options.columns:
        source, target = resolve_columns(body, options.columns, ("source", "target"))
    else:
        _validate_edge_row_widths(body)
        source, target = infer_endpoint_columns(body)
    endpoints = source, target
    if period in endpoints:
        raise InputError(t"{table.path}: {Option('period')} must not name an endpoint column.")
    konect_tags = table.comments[0].split()[:2] if table.comments else []
    bipartite = True if konect_tags == ["%", "bip"] else options.bipartite
    root_rows = None if bipartite else find_root_rows(body, endpoints, options.missing)
    if root_rows:
        body, bipartite = body.drop_rows(root_rows.mask, "root_rows"), False
    weight, time = infer_weight_and_time_columns(body, endpoints, options)
    return TableLayout(
        "edges",
        header_layout,
        endpoints,
        weight,
        time,
        period,
        direction=_find_direction_column(body, endpoints),
        directed=konect_tags == ["%", "asym"],
        side_names=_infer_side_names(body, endpoints, bipartite),
        roots=root_rows,
    )


def _validate_delimiter(table: TextTable) -> None:
    """Raise `AmbiguousFileError` if the first cell of each row holds a whole edge: `a b,remark`.

    The first and second words of such cells overlap, unlike given names and surnames.
    """
    if table.delimiter not in (",", ";") or " " not in table.get_row(0)[0]:
        return
    cells = table.sample_strings(0)
    rows = [cell.split() for cell in cells]
    if len({len(row) for row in rows}) > 1 or len(set(cells)) < MIN_SPLIT_EDGES:
        return
    first_words, second_words = ({row[i] for row in rows} for i in (0, 1))
    shared_count = len(first_words & second_words)
    later_cells = {
        cell for i in range(1, min(len(table.columns), 4)) for cell in table.sample_strings(i)
    }
    if shared_count >= max(
        2, min(len(first_words), len(second_words)) / 3
    ) and later_cells.isdisjoint(cells):
        raise table.make_ambiguity_error(
            f"{cells[0]!r} looks like an edge whose endpoints are separated by a space, followed "
            f"by {table.delimiter!r}. Use one separator throughout, unless it is one name.",
            {"each name has several words": {"separator": table.delimiter}},
        )


def _validate_not_metis(table: TextTable, options: ReadOptions) -> None:
    """Raise `InputError` for METIS: node and edge counts, then node i's neighbors in row i."""
    first_row = next(table.iter_nonempty_cells(1))
    row_count = len(table) - 1
    if options.header is not None or not 2 <= len(first_row) <= 4 or row_count < 3:
        return
    if first_row[0] not in (str(row_count), str(row_count + table.skipped_counts["empty_rows"])):
        return
    cells = [cell for row in table.iter_nonempty_cells() for cell in row][len(first_row) :]
    # A third number is the format code, which may declare a weight after each neighbour.
    matches_edge_count = any(
        first_row[1] == f"{len(cells) / n:.12g}" for n in (2, 4)[: len(first_row) - 1]
    )
    # With as many edges as rows it may be an edge list with a count line.
    if table.path.suffix in (".graph", ".metis") or (
        matches_edge_count and first_row[1] != str(row_count)
    ):
        raise InputError(f"{table.path}: this is METIS, which graphmill does not read.")


def _is_adjacency_list(table: TextTable, options: ReadOptions) -> bool:
    """Return whether `options`, the file extension or the cells indicate an adjacency list.

    The cells do if each node starts one row, rows vary in length, and cells after the second are
    nodes too.
    """
    if options.adjacency_list is not None or options.columns or options.matrix:
        return bool(options.adjacency_list)
    if {".adjlist", ".adj"} & {suffix.lower() for suffix in table.path.suffixes}:
        return True
    rows = list(table.iter_nonempty_cells(200))
    if table.header or not all(table.sample_strings(0)):
        return False
    first_cells, widths = {row[0].removesuffix(":") for row in rows}, sorted(map(len, rows))
    if widths[-1] > 1 and all(row[0].endswith(":") for row in rows):
        return True
    has_varied_widths = len(set(widths)) >= 3 and widths.count(
        widths[len(rows) // 2]
    ) <= 0.75 * len(rows)
    if not has_varied_widths or len(first_cells) < len(rows) or headers.is_header(rows[0]):
        return False
    # Unlike a matrix row, an adjacency list row has no empty cells between others.
    if any(
        table.get_row(i)[: len(row)] != row[: len(table.columns)] for i, row in enumerate(rows[:9])
    ):
        return False
    later_cells = [cell for row in rows for cell in row[2:]]
    if first_cells.issuperset(later_cells):
        return True
    return all(cell.isdecimal() for cell in [*first_cells, *later_cells])


def is_plausible_adjacency_list(table: TextTable) -> bool:
    """Return whether all cells are integers, or most after the second occur in the first two."""
    rows = list(table.iter_nonempty_cells(2000))
    nodes = {cell for row in rows for cell in row[:2]}
    later_cells = [cell for row in rows for cell in row[2:]]
    return all(map(str.isdecimal, [*nodes, *later_cells])) or 2 * sum(
        c in nodes for c in later_cells
    ) > len(later_cells)


def validate_row_widths(table: TextTable, hint: str | Template, min_column_count: int = 2) -> None:
    """Raise `InputError` if a row has an extra cell. `hint` ends the message."""
    if extra_cell := _find_extra_cell(table, min_column_count):
        raise table.make_error(extra_cell[0], t"{extra_cell[1]}, {hint}.")


def _validate_edge_row_widths(table: TextTable) -> None:
    """Raise `AmbiguousFileError` if a row of an edge table has an extra cell."""
    if extra_cell := _find_extra_cell(table, 2):
        interpretations: Interpretations = {
            "the cell is not needed": {
                "columns": list(map(table.get_column_key, infer_endpoint_columns(table)))
            }
        }
        if is_plausible_adjacency_list(table):
            interpretations = {
                **interpretations,
                "each row lists neighbours": {"adjacency_list": True},
            }
        raise table.make_ambiguity_error(
            f"{extra_cell[1]}, if there is one.", interpretations, extra_cell[0]
        )


def _find_extra_cell(table: TextTable, min_column_count: int) -> tuple[int, str] | None:
    """Return the index of a row that is longer than the rest and an error reason, or None.

    Such a row was most likely split at a delimiter inside a name.
    """
    if not table.is_ragged:
        return None
    named_column_count = max(
        (i + 1 for i, name in enumerate(table.header or []) if name), default=min_column_count
    )
    for column in range(named_column_count, len(table.columns)):
        nonempty_rows = np.flatnonzero(~table.is_empty(column))
        if len(nonempty_rows) in (0, len(table)):
            continue
        cell = table.get_row(nonempty_rows[0])[column]
        is_split_name = table.delimiter == " " and not is_number(cell)
        if (2 * len(nonempty_rows) <= len(table) or is_split_name or table.header) and cell[
            0
        ] != "#":
            return nonempty_rows[0], (
                f"{cell!r} is an extra cell, which other rows lack. Quote the name that "
                "contains the separator"
            )
    return None


def _find_direction_column(table: TextTable, endpoints: tuple[int, int]) -> int | None:
    """Return the position of a column whose cells are keys of `DIRECTIONS`, or None."""
    for column in range(min(len(table.columns), 30)):
        cells = {cell.casefold() for cell in table.sample_strings(column)} - {""}
        is_between_endpoints = column == endpoints[0] + 1 == endpoints[1] - 1
        is_type = headers.normalize_name(table.get_column_name(column)) == "type"
        if (is_between_endpoints or is_type) and cells and cells <= set(DIRECTIONS):
            return column
    return None


def get_side_names(table: TextTable, endpoints: tuple[int, int]) -> tuple[str, str]:
    """Return the endpoints' column names, or `DEFAULT_SIDE_NAMES` if they only denote endpoints."""
    first, second = (table.header[end] if table.header else "" for end in endpoints)
    is_paired = headers.find_source_and_target([first, second]) or headers.find_paired_columns(
        [first, second]
    )
    return (
        (first, second)
        if first and second and first != second and not is_paired
        else DEFAULT_SIDE_NAMES
    )


def _infer_side_names(
    table: TextTable, endpoints: tuple[int, int], bipartite: bool | None
) -> tuple[str, str] | None:
    """Return the side names if `bipartite` or the header implies a bipartite graph, else None.

    Integer columns of two node types, such as users and films, are two sides even if their ids
    overlap.
    """
    first, second = (ColumnSample.from_table(table, end) for end in endpoints)
    names = get_side_names(table, endpoints)
    uses_column_names = names == (first.name, second.name)
    if bipartite is not None or not uses_column_names:
        return names if bipartite else None
    node_types = {headers.infer_node_type(first.name), headers.infer_node_type(second.name)}
    are_two_types = len(node_types) == 2 and None not in node_types
    are_integers = first.cell_type == second.cell_type == "integer"
    if are_two_types and are_integers:
        return names
    are_two_ids = are_integers and all(
        headers.normalize_name(name).endswith("id") for name in names
    )
    is_one_type = len(node_types) == 1 and None not in node_types
    if not are_two_types and (not are_two_ids or is_one_type):
        return None
    sources, targets = (table.columns[end] for end in endpoints)
    if not pc.any(pc.is_in(sources, pc.unique(targets))).as_py():
        return names if are_two_types else None
    raise make_bipartite_error(table, f"{names[0]!r} and {names[1]!r} share names.")


def make_bipartite_error(table: TextTable, evidence: str) -> Exception:
    interpretations = {
        "the columns hold two kinds of node, such as users and films": {"bipartite": True},
        "a name means the same node in both": {"bipartite": False},
    }
    return table.make_ambiguity_error(
        f"the graph could be bipartite or not: {evidence}", interpretations
    )
