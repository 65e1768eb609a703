"""Recognize the cells that are valid matrix entries: numbers, booleans and missing values."""

from collections.abc import Iterable
from itertools import islice

from graphmill.io.table import MISSING_TOKENS, is_number

ZERO_TOKENS = MISSING_TOKENS | {"-", "FALSE", "False", "false"}
TRUE_TOKENS = frozenset({"TRUE", "True", "true"})
MAX_INVALID_FRACTION = 0.1


def is_entry(cell: str) -> bool:
    return cell in ZERO_TOKENS or cell in TRUE_TOKENS or is_number(cell)


def are_entries(cells: Iterable[str]) -> bool:
    return all(map(is_entry, cells))


def are_mostly_entries(columns: list[list[str]]) -> bool:
    """Return whether at most `MAX_INVALID_FRACTION` of the cells are not valid entries."""
    max_invalid_count = int(MAX_INVALID_FRACTION * sum(map(len, columns)))
    invalid_cells = (cell for cells in columns for cell in cells if not is_entry(cell))
    return next(islice(invalid_cells, max_invalid_count, None), None) is None
