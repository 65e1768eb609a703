"""Detect non-entry columns in a matrix table, such as a group or a note for each row."""

from typing import NamedTuple

from graphmill.io.inference import headers
from graphmill.io.inference.matrix_entries import ZERO_TOKENS, is_entry
from graphmill.io.table import TextTable, is_number

MIN_NUMERIC_COLUMNS = 3
MIN_ZERO_FRACTION = 0.25


class AnnotationColumns(NamedTuple):
    """The positions of the columns to drop. `is_certain` means the table is not an edge list."""

    columns: tuple[int, ...] = ()
    is_certain: bool = False


def find_annotations(
    table: TextTable, header: list[str], first_row: int, is_matrix: bool
) -> AnnotationColumns:
    """Return the columns that are neither row names nor entries, if the rest could be a matrix.

    `first_row` is the index of the first row below `header`. `is_matrix` is the user's option.
    """
    if len(header) <= MIN_NUMERIC_COLUMNS or len(table) <= first_row:
        return AnnotationColumns()

    def sample_cells(column: int) -> list[str]:
        return table.sample_strings(column)[first_row:]

    def is_text(column: int) -> bool:
        first_cell = table.columns[column][first_row].as_py()
        if first_cell not in ZERO_TOKENS and is_entry(first_cell):
            return False
        cells = set(sample_cells(column)) - ZERO_TOKENS
        return bool(cells) and not any(map(is_entry, cells))

    text_columns = [column for column in range(len(header)) if is_text(column)]
    numeric_columns = sorted(set(range(1, len(header))) - set(text_columns))
    if not text_columns or len(numeric_columns) < 2:
        return AnnotationColumns()

    def list_unused_columns(name_column: int) -> tuple[int, ...]:
        names = set(sample_cells(name_column))
        # Text in a column named after a node is an invalid entry, which is reported later.
        later_text_columns = [c for c in text_columns if c > name_column and header[c] not in names]
        return (*range(name_column), *later_text_columns)

    column_names = {header[column] for column in numeric_columns}
    for column in range(numeric_columns[0]):
        if _matches_column_names(sample_cells(column), column_names) and not is_number(
            header[column]
        ):
            return AnnotationColumns(list_unused_columns(column), is_certain=True)

    is_unique = {c: len(set(cells := sample_cells(c))) == len(cells) for c in (0, 1)}
    name_column = int(
        1 in text_columns and is_unique[1] and not (0 in text_columns and is_unique[0])
    )
    unused_columns = list_unused_columns(name_column)
    if is_matrix or not unused_columns:
        return AnnotationColumns(unused_columns, is_matrix)
    names = set(sample_cells(name_column))
    if (
        len(numeric_columns) < MIN_NUMERIC_COLUMNS
        or name_column not in text_columns
        or any(is_number(header[column]) for column in numeric_columns)
        or headers.is_header(header)
        or any(names.intersection(sample_cells(column)) for column in unused_columns)
    ):
        return AnnotationColumns()
    # Two leading columns of names are usually endpoints, whose numbers are seldom mostly zero.
    cells = [cell for column in numeric_columns[:30] for cell in sample_cells(column)]
    is_sparse = sum(cell in ("", "0", "0.0") for cell in cells) >= MIN_ZERO_FRACTION * len(cells)
    return AnnotationColumns(unused_columns if is_sparse or unused_columns[0] > 1 else ())


def _matches_column_names(cells: list[str], column_names: set[str]) -> bool:
    """Return whether `cells` are unique and repeat `column_names`: all of them, if numeric."""
    row_names = set(cells)
    if len(row_names) < len(cells):
        return False
    if all(map(is_number, column_names)):
        return row_names == column_names and len(cells) >= MIN_NUMERIC_COLUMNS
    shared = {name for name in row_names & column_names if not is_number(name)}
    return len(shared) >= max(2, min(len(column_names), len(cells)) / 2)
