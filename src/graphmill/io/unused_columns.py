"""Notes on the unused columns of an edge table: why each was skipped, and how to use it."""

from string.templatelib import Template

import numpy as np

from graphmill.core.messages import Message, Option
from graphmill.core.text import format_list
from graphmill.io.ambiguity import AmbiguousFileError
from graphmill.io.table import TextTable, is_number


def explain_unused_columns(table: TextTable, columns: list[int]) -> list[str]:
    """Return one note for each mostly numeric column in `columns`, and one for all others."""
    notes: list[str] = []
    text_columns = []
    for column in columns:
        cells = [cell for cell in table.sample_strings(column) if cell]
        if 2 * sum(map(is_number, cells)) > len(cells):
            reason = _explain_numeric(table, column)
            notes.append(Message(t"Did not use {table.format_column_name(column)}: {reason}"))
        else:
            text_columns.append(table.format_column_name(column))
    if text_columns:
        notes.append(
            Message(
                t"Did not use {format_list(text_columns)}: only numeric columns are kept with the "
                t"edges. To use another as an endpoint, set {Option('columns')}."
            )
        )
    return notes


def _explain_numeric(table: TextTable, column: int) -> Template:
    hint = t"name {table.get_column_key(column)!r} with {Option('weight')} or {Option('time')}"
    try:
        invalid_rows = np.flatnonzero(~np.isfinite(table.parse_numbers(column)))
    except AmbiguousFileError:
        return (
            t"its decimal separator is ambiguous. To use it, set {Option('decimal')}, and {hint}."
        )
    if len(invalid_rows) == 0:
        return t"it looks like a row id. To use it, {hint}."
    cell = table.get_row(invalid_rows[0])[column]
    location = f"{table.line_unit} {table.line_numbers[invalid_rows[0]]}"
    example = f"{location} has {cell!r}" if cell else f"{location} is empty"
    return (
        t"it has no number in {len(invalid_rows):,} of {len(table):,} rows ({example}). To use it, "
        t"correct or delete those rows, and {hint}."
    )
