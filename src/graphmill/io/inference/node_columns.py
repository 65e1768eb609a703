"""Infer which columns of a node table hold the labels or values, and which are metadata."""

import re

from graphmill.io.inference import headers
from graphmill.io.inference.layout import validate_row_widths
from graphmill.io.node_tables import NodeTable
from graphmill.io.table import MISSING_TOKENS, TextTable

# A word, a flag or the number of a fold.
_SPLIT_CELL = r"[a-z].*|(-?\d|10)(\.0)?"


def find_metadata_columns(table: TextTable) -> set[int]:
    """Return the positions of row index columns and of train/test split columns.

    The name alone is not enough: `fold` may be a fold change, and `test` an exam score.
    """
    positions = set()
    for column in headers.find_by_role(table.header, "split"):
        cells = {cell.casefold() for cell in set(table.sample_strings(column)) - MISSING_TOKENS}
        if all(re.fullmatch(_SPLIT_CELL, cell) for cell in cells):
            positions.add(column)
    for column in headers.find_by_role(table.header, "index"):
        cells = set(table.sample_strings(column))
        if (
            not any(cells)
            or len(cells) == len(table.sample_strings(column))
            or not table.has_column_name(column)
        ):
            positions.add(column)
    return positions


def find_data_columns(source: NodeTable) -> list[int]:
    """Return the named columns of `source` that are not metadata, or all named ones if none is."""
    header = source.table.header
    if not header:
        return source.columns
    metadata_columns = find_metadata_columns(source.table)
    named_columns = [column for column in source.columns if header[column]]
    return [column for column in named_columns if column not in metadata_columns] or named_columns


def select_target_column(source: NodeTable, column_key: str | None, option: str) -> int:
    """Return the position of `column_key`, or else of the only plausible label or value column.

    `option` is "label_column" or "value_column". Raises `AmbiguousFileError` if several columns are
    plausible.
    """
    table = source.table
    if table.header:
        validate_row_widths(table, "or name the column in the header")
    if column_key:
        return table.find_column(column_key)
    columns = find_data_columns(source)
    if not columns:
        raise table.make_error(0, "each row needs a node and a label or value.")
    columns = [
        column for column in columns if not _is_display_name_column(table, column)
    ] or columns
    if option == "value_column":
        columns = [column for column in columns if _has_digits(table, column)] or columns
    class_columns = [
        column for column in headers.find_by_role(table.header, "class") if column in columns
    ]
    if len(class_columns or columns) == 1:
        return (class_columns or columns)[0]
    interpretations = {
        table.format_column_name(c): {option: table.get_column_key(c)}
        for c in (class_columns or columns)[:20]
    }
    raise table.make_ambiguity_error(
        f"several columns could hold the {option.split('_')[0]}s.", interpretations
    )


def _has_digits(table: TextTable, column: int) -> bool:
    return any(re.match(r"\W*\d", cell) for cell in table.sample_strings(column))


def _is_display_name_column(table: TextTable, column: int) -> bool:
    """Return whether `column` is like Gephi's Label: a display name, empty or mostly unique."""
    cells = table.sample_strings(column)
    distinct_count = len(set(cells) - {""})
    is_varied = distinct_count == len(cells) or distinct_count > max(20, 0.9 * len(cells))
    return table.get_column_name(column).lower() in ("label", "name") and (
        distinct_count == 0 or is_varied
    )
