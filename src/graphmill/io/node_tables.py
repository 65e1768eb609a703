"""Read tables that accompany a graph: labels, features, splits, vectors or candidates."""

from typing import NamedTuple

import numpy as np

from graphmill.core.errors import InputError, format_close_matches
from graphmill.data.names import Names
from graphmill.io.ambiguity import suppress_option_hints
from graphmill.io.formats import TEXT, WORKBOOK, open_source
from graphmill.io.inference import headers
from graphmill.io.inference.header_layout import (
    find_headed_numeric_columns,
    infer_header_layout,
    is_row_index,
)
from graphmill.io.inference.totals import drop_total_row
from graphmill.io.options import ReadOptions
from graphmill.io.parsing.arrays import is_in
from graphmill.io.parsing.files import InputFile
from graphmill.io.spelling import normalize_loosely, normalize_visually
from graphmill.io.table import TextTable, is_number
lazy from graphmill.io.formats import workbook

# The node column must be among this many first columns, be the last, or have a node-like name.
MAX_SEARCHED_COLUMNS = 10


class NodeTable(NamedTuple):
    """Row i of `table` describes node `nodes[i]`. `columns` has all positions but the names'."""

    table: TextTable
    nodes: np.ndarray
    columns: list[int]


def read_table(source: object) -> TextTable:
    """Read a table of any format, without its comments and empty rows."""
    options = ReadOptions.from_mapping({})
    with suppress_option_hints():
        table = open_source(source, options).read_table(options).drop_leading_rows(0)
    table.header = table.header or None
    return table


def read_node_table(source: object, names: Names) -> NodeTable:
    """Read a table, with or without a header. Raise if a row names a node not in `names`."""
    with suppress_option_hints():
        table, column, cells = read_node_rows(source, names, ReadOptions.from_mapping({}))
    for row, cell in enumerate(cells):
        if cell not in names:
            raise table.make_error(
                row, f"unknown node {cell!r}.{format_close_matches(cell, names.texts)}"
            )
    data_columns = [other for other in range(len(table.columns)) if other != column]
    return NodeTable(table, names.get_ids(cells), data_columns)


def read_node_rows(
    source: object, names: Names, options: ReadOptions, side_names: tuple[str, ...] = ()
) -> tuple[TextTable, int, list[str]]:
    """Return the data rows of a node table, the position of its node column, and its names.

    Names that match one of `names` take its spelling. `side_names` are the prefixes of the names of
    a bipartite graph, if it has any.
    """
    table = _read_raw_table(source, names, options)
    matcher = _NodeMatcher(names, side_names)
    table = table.drop_leading_rows(matcher.count_preamble_rows(table))
    header_layout = infer_header_layout(table, options.labels_header, matcher.has_header_row)
    table = header_layout.extract_body(table)
    if len(table) == 0:
        raise InputError(f"{table.path}: there are no rows below the header.")
    if table.overflow:
        raise InputError(f"{table.path}, line {min(table.overflow)}: has far more cells than most.")
    column = (
        table.find_column(options.node_column)
        if options.node_column
        else matcher.find_node_column(table)
    )
    if table.columns[column][-1].as_py() not in names:
        table = drop_total_row(table, column)
    return table, column, matcher.resolve_names(table, column, options.match_names)


def _read_raw_table(source: object, names: Names, options: ReadOptions) -> TextTable:
    """Return the cells of `source`, using only those `options` that apply to node tables."""
    shared_options = {"encoding", "quotes", "comments", "decimal", "labels_sheet"}
    options = ReadOptions.from_mapping(options.model_dump(include=shared_options))
    input_source = open_source(source, options)
    if input_source.format is WORKBOOK and isinstance(input_source.content, InputFile):
        return workbook.read_workbook(input_source.content, options, "labels_sheet")
    if input_source.format is TEXT and isinstance(input_source.content, InputFile):
        # In a list of bare names, a space or a comma separates nothing.
        lines = [
            line.strip()
            for line in input_source.content.decode_prefix().split("\n")
            if line.strip()
        ]
        if 2 * sum(line.strip('"') in names for line in lines) >= len(lines) > 0:
            options.separator = "\t"
    return input_source.read_table(options)


class _NodeMatcher:
    """Matches the cells of a table to the graph's node `names`."""

    def __init__(self, names: Names, side_names: tuple[str, ...]) -> None:
        self.names, self.sides = names, side_names
        self._names_by_normalized: dict[str, list[str]] = {}

    def find_similar_names(self, cell: str) -> list[str]:
        """Return the node names that equal `cell` after loose normalization."""
        if not self._names_by_normalized:
            for name in self.names.texts:
                self._names_by_normalized.setdefault(normalize_loosely(name), []).append(name)
        return self._names_by_normalized.get(normalize_loosely(cell), [])

    def is_node(self, cell: str) -> bool:
        if cell in self.names or any(f"{side} {cell}" in self.names for side in self.sides):
            return True
        return bool(self.find_similar_names(cell))

    def _count_nodes_by_column(self, table: TextTable) -> dict[int, int]:
        """Return the number of distinct nodes in each candidate column. Raise if all are 0."""
        named_columns = headers.find_by_role(table.header, "node")
        columns = {
            *range(min(len(table.columns), MAX_SEARCHED_COLUMNS)),
            *named_columns,
            len(table.columns) - 1,
        }
        samples = {column: set(table.sample_strings(column)) for column in sorted(columns)}
        exact_counts = {
            c: sum(cell in self.names for cell in cells) for c, cells in samples.items()
        }
        if 2 * max(exact_counts.values()) > len(table.sample_strings(0)):
            return exact_counts
        counts = {column: sum(map(self.is_node, cells)) for column, cells in samples.items()}
        if max(counts.values()) == 0:  # a table of many nodes may start with isolated nodes
            counts = {
                c: sum(cell in self.names for cell in set(table.get_strings(c))) for c in samples
            }
        if max(counts.values()) == 0:
            raise InputError(
                f"{table.path}: no row names a node of the graph, such as {self.names[0]!r}."
            )
        return counts

    def find_node_column(self, table: TextTable) -> int:
        """Return the column that names the most nodes, preferring those with a node-like name."""
        counts = self._count_nodes_by_column(table)
        named_columns = [
            c
            for c in headers.find_by_role(table.header, "node")
            if 10 * counts[c] >= max(counts.values())
        ]
        candidates = named_columns or list(counts)
        max_count = max(counts[column] for column in candidates)
        best_columns = [column for column in candidates if counts[column] >= 0.9 * max_count]
        best_columns = [
            column
            for column in best_columns
            if column not in headers.find_by_role(table.header, "class")
        ] or best_columns
        # A row index matches many integer ids by chance.
        is_counter = best_columns[0] in headers.find_by_role(
            table.header, "index"
        ) and is_row_index(table.sample_strings(best_columns[0]))
        if len(best_columns) == 1 or not is_counter:
            return best_columns[0]
        if named_columns or table.sample_strings(best_columns[0]) == table.sample_strings(
            best_columns[1]
        ):
            return best_columns[1]
        interpretations = {
            f"in {table.format_column_name(c)}": {"node_column": table.get_column_key(c)}
            for c in best_columns[:3]
        }
        raise table.make_ambiguity_error("several columns could name the nodes.", interpretations)

    def count_preamble_rows(self, table: TextTable) -> int:
        """Return the number of rows before a header such as `id, age`."""
        for position, cell in enumerate(
            table.sample_strings(0)[:3] if table.header is None else []
        ):
            if self.is_node(cell):
                break
            if headers.find_by_role([cell], "node"):
                return position
        return 0

    def has_header_row(self, table: TextTable) -> bool:
        """Return whether the first row is a header. Raise `AmbiguousFileError` if inconclusive."""
        first_row, column = table.get_row(0), self.find_node_column(table)
        if not first_row[0]:
            return True
        if self.is_node(first_row[column]):
            # pandas' default column names 0 and 1, above rows that give node 0 its only label.
            first_column = table.get_strings(0)[1:]
            if (
                first_row == ["0", "1"]
                and "0" in first_column
                and len(set(first_column)) == len(first_column)
            ):
                return True
            # The word2vec text format starts with the vector count and the dimension.
            is_count = first_row[0] == str(len(first_column)) and first_row[1:2] == [
                str(len(first_row) - 1)
            ]
            return (is_count and not any(first_row[2:])) or len(
                find_headed_numeric_columns(table)
            ) > 1
        has_node_header = headers.find_by_role(first_row, "node") or headers.infer_node_type(
            first_row[column]
        )
        if has_node_header or headers.is_header(first_row) or find_headed_numeric_columns(table):
            return True
        # A node that the graph lacks would share its class with some other row.
        other_columns = [
            c
            for c in range(min(len(first_row), MAX_SEARCHED_COLUMNS))
            if c != column and first_row[c]
        ]
        if any(is_in(table.columns[c][1:], [first_row[c]]).any() for c in other_columns):
            return False
        if any(is_number(first_row[c]) for c in (column, *other_columns)):
            return len(table.columns) > 2 and not first_row[-1]
        if other_columns or all(map(self.is_node, table.sample_strings(column)[1:])):
            return True
        interpretations = {"a header": {"labels_header": True}, "a node": {"labels_header": False}}
        raise table.make_ambiguity_error(
            f"{first_row[column]!r} could be a header, or a node.", interpretations
        )

    def resolve_names(self, table: TextTable, column: int, match_names: str | None) -> list[str]:
        """Return the cells of `column`, with near matches replaced by the graph's node names.

        Unless `match_names` is set, a match that differs visibly raises `AmbiguousFileError`.
        """
        cells = table.require_column(column, "node").to_pylist()
        if self.sides and not any(cell in self.names for cell in cells):
            matching_sides = [
                s
                for s in self.sides
                if headers.normalize_name(s)
                == headers.normalize_name(table.get_column_name(column))
            ]
            if not matching_sides:
                raise InputError(
                    f"{table.path}: the graph's sides share names. Name the node column "
                    f"{self.sides[0]!r} or {self.sides[1]!r}, or write names as {self.names[0]!r}."
                )
            cells = [f"{matching_sides[0]} {cell}" for cell in cells]
        table_names = set(cells)
        for row, cell in enumerate(cells):
            if cell in self.names:
                continue
            similar_names = [
                name for name in self.find_similar_names(cell) if name not in table_names
            ]
            # Systems differ in how they store accents and spaces.
            identical_names = [
                name
                for name in similar_names
                if normalize_visually(f"({name})") == normalize_visually(f"({cell})")
            ]
            if identical_names or (match_names == "loose" and len(similar_names) == 1):
                cells[row] = (identical_names or similar_names)[0]
            elif similar_names and match_names == "loose":
                raise table.make_error(
                    row, f"{cell!r} could be {similar_names[0]!r} or {similar_names[1]!r}."
                )
            elif similar_names and match_names is None:
                interpretations = {
                    "it is that node": {"match_names": "loose"},
                    "it is another, which has no edges": {"match_names": "exact"},
                }
                reason = f"the graph has no node {cell!r}, but it has {similar_names[0]!r}."
                raise table.make_ambiguity_error(reason, interpretations, row)
        return cells
