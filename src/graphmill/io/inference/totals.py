"""Detect the row and column of totals that spreadsheets add to a numeric table."""

import re

import numpy as np

from graphmill.io.inference.matrix_entries import are_entries
from graphmill.io.table import TextTable

_TOTAL_NAME = re.compile(r"(grand |row |column )?(totals?|sum)|all", re.IGNORECASE)
MAX_COLUMNS_SUMMED = 30
# Cells are often saved with fewer digits than were summed.
RELATIVE_TOLERANCE = 0.01


def drop_total_row(table: TextTable, name_column: int) -> TextTable:
    """Drop and count the last row, if it is named like `Total` and sums the rows above it."""
    if len(table) < 3 or not _TOTAL_NAME.fullmatch(table.get_row(len(table) - 1)[name_column]):
        return table
    columns = map(table.parse_numbers, range(min(len(table.columns), MAX_COLUMNS_SUMMED)))
    summed = [values for values in columns if np.isfinite(values[-1])]
    if summed and all(_is_sum(values[-1], np.nansum(values[:-1])) for values in summed):
        return table.drop_rows(np.arange(len(table)) == len(table) - 1, "total_rows")
    return table


def has_total_column(table: TextTable, first_row: int, unused_columns: tuple[int, ...]) -> bool:
    """Return whether the last column is named like `Total` and sums each row after its name.

    Rows before `first_row` are the header, and `unused_columns` hold no entries.
    """
    last = len(table.columns) - 1
    if last < 3 or last in unused_columns or not _TOTAL_NAME.fullmatch(table.get_column_name(last)):
        return False
    entry_columns = set(range(1, last)).difference(unused_columns)
    # Parsing the numbers may raise an ambiguity error, which does not apply to an edge table.
    if len(table) <= first_row or not are_entries(
        table.columns[c][first_row].as_py() for c in entry_columns
    ):
        return False
    sums = np.zeros(len(table))
    for column in entry_columns:
        sums += np.nan_to_num(table.parse_numbers(column))
    return _is_sum(np.nan_to_num(table.parse_numbers(last))[first_row:], sums[first_row:])


def _is_sum(totals: np.ndarray | float, sums: np.ndarray | float) -> bool:
    return np.allclose(totals, sums, rtol=RELATIVE_TOLERANCE)
