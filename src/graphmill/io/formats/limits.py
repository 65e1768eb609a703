"""Limits on what a small file can declare, so that the cost of reading follows its size."""

from collections.abc import Sequence, Sized

from graphmill.core.errors import InputError
from graphmill.io.table import MAX_COLUMNS

# Empty cells cost as much as others, so a table is limited in proportion to its stored cells.
BASE_CELL_ALLOWANCE, MAX_SPAN_PER_CELL = 1_000_000, 100
MAX_CELLS = 50_000_000
MAX_ATTRIBUTE_CELLS = 100_000_000


def get_max_span(stored_count: int, max_cells: int = MAX_CELLS) -> int:
    """Return the most cells, empty ones included, of a table with `stored_count` values."""
    return min(max_cells, BASE_CELL_ALLOWANCE + MAX_SPAN_PER_CELL * stored_count)


def validate_records(origin: object, rows: Sequence[Sized], column_count: int) -> None:
    """Raise `InputError` if padding `rows` to `column_count` exceeds the column or cell limit."""
    if column_count > MAX_COLUMNS:
        raise InputError(f"{origin}: has more than the limit of {MAX_COLUMNS:,} attributes.")
    stored_count = sum(map(len, rows))
    max_span = get_max_span(stored_count + len(rows), MAX_ATTRIBUTE_CELLS)
    if column_count * len(rows) > max_span:
        raise InputError(
            f"{origin}: {len(rows):,} records with {column_count:,} attributes in all make more "
            f"than the limit of {max_span:,} cells for {stored_count:,} values. Delete the "
            "attributes that few records have."
        )
