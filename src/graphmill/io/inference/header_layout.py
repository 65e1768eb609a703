"""Detect the rows that precede a table's data: a preamble, a line of counts, a header."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from graphmill.io.inference import headers
from graphmill.io.inference.totals import drop_total_row
from graphmill.io.parsing.arrays import has_empty_cell, is_in
from graphmill.io.parsing.dialect import MAX_PREAMBLE_LINES
from graphmill.io.table import MISSING_TOKENS, TextTable, is_number

MAX_COMPARED_ROWS = 200
# The line that Markdown and SQL shells draw below a header.
_HORIZONTAL_RULE = re.compile(r"[-=+:]{3,}")


class HeaderLayout(NamedTuple):
    """The header of a table, and the rows and columns that are not data.

    `preamble_row_count` leading rows are skipped. With `header_is_row`, so is the next row;
    otherwise `header` comes from a comment or the file format. `unused_columns` are dropped, and
    `header` has no names for them. With `has_totals`, a last row that sums the others is dropped.
    """

    preamble_row_count: int = 0
    header: list[str] | None = None
    header_is_row: bool = False
    unused_columns: tuple[int, ...] = ()
    has_totals: bool = False

    def extract_body(self, table: TextTable) -> TextTable:
        """Return the data rows of `table`, with `header` set."""
        body = table.drop_leading_rows(self.preamble_row_count).drop_columns(self.unused_columns)
        if self.header_is_row:
            body.promote_header()
            if len(body) and _HORIZONTAL_RULE.fullmatch("".join(body.get_row(0))):
                body = body.drop_rows(np.arange(len(body)) == 0, "title_rows")
        body = replace(body, header=self.header)
        return drop_total_row(body, 0) if self.has_totals else body


def infer_header_layout(
    table: TextTable, header: bool | None, detect_header: Callable[[TextTable], bool]
) -> HeaderLayout:
    """Return the preamble and header of `table`.

    `header` is the user's option. If it is None, `detect_header` classifies the first row after the
    preamble.
    """
    if table.header is not None:
        return HeaderLayout(0, table.header)
    preamble_row_count = count_preamble_rows(table, header)
    table = table.drop_leading_rows(preamble_row_count)
    if header is None and (commented := _find_commented_header(table)):
        return HeaderLayout(preamble_row_count, commented)
    if not (detect_header(table) if header is None else header):
        return HeaderLayout(preamble_row_count)
    first_row = table.get_row(0)
    if all(is_number(cell) for cell in first_row if cell) and first_row[0]:
        return HeaderLayout(preamble_row_count, None, True)  # numeric column names imply no role
    # R's write.table omits the name of the row-name column.
    if (
        len(table) > 1
        and first_row[0]
        and not first_row[-1]
        and not has_empty_cell(table.columns[-1][1:])
    ):
        row_names = table.sample_strings(0)[1:]
        if len(set(row_names)) == len(row_names) and not _has_higher_overlap(table, 0, 1):
            first_row = ["", *first_row[:-1]]
    return HeaderLayout(preamble_row_count, first_row, True)


def _has_higher_overlap(table: TextTable, column: int, other: int) -> bool:
    """Return whether `other` shares more names with `column` than with the column after it."""
    if len(table.columns) < 3 or is_row_index(table.sample_strings(column)[1:]):
        return False
    first, second, third = (set(table.sample_strings(i)[1:]) for i in (column, other, other + 1))
    return len(first & second) > len(second & third)


def is_row_index(cells: list[str]) -> bool:
    """Return whether `cells` are consecutive integers from 0 or 1."""
    return any(cells == [str(i + start) for i in range(len(cells))] for start in (0, 1))


def count_preamble_rows(table: TextTable, header: bool | None = None) -> int:
    """Return the number of rows before a known header, or else of leading one-cell rows."""
    if table.header is not None:
        return 0
    leading_rows = list(table.iter_nonempty_cells(MAX_PREAMBLE_LINES + 1))
    for position, row in enumerate(leading_rows):
        if header is not False and _is_known_header(table, position):
            preceding_rows = leading_rows[:position]
            if all(
                len(r) < len(row) or not has_recurring_cell(table, i)
                for i, r in enumerate(preceding_rows)
            ):
                return position
    if not table.columns[1:] or all(len(row) == 1 for row in leading_rows):
        return 0
    count = 0
    # A one-cell row whose name recurs is an edge with a missing endpoint, and not preamble.
    while count < len(leading_rows) - 1 and len(leading_rows[count]) == 1:
        if has_recurring_cell(table, count) and not (count == 0 and leading_rows[0][0].isdecimal()):
            break
        count += 1
    return count


def _is_known_header(table: TextTable, position: int) -> bool:
    """Return whether row `position` has known column names and does not resemble later rows."""
    row = table.get_row(position)
    if not headers.is_header(row):
        return False
    # A column name may also be a node name, such as Target. node1 and node2 are often only nodes.
    numbered_shapes = {
        _get_word_shape(cell, keep_letters=True) for cell in row if re.search(r"\d", cell)
    }
    later_columns = [
        cells[position + 1 :][:MAX_COMPARED_ROWS].to_pylist() for cells in table.columns[:8]
    ]
    later_cells = {
        cell
        for cells in zip(*later_columns, strict=True)
        if list(cells) != row[:8]
        for cell in cells
    }
    if any(
        _get_word_shape(cell, keep_letters=True) in numbered_shapes
        for cell in later_cells - {""}
        if not is_number(cell)
    ):
        return False
    has_numbers = any(is_number(cell) for cell in row if cell not in ("0", "1"))
    return not has_numbers and not later_cells.issuperset(filter(None, row))


def has_recurring_cell(table: TextTable, position: int, column_count: int = 8) -> bool:
    """Return whether a cell of row `position` occurs in a later row that is not its duplicate.

    Only the first `column_count` columns are compared.
    """
    row = table.get_row(position)[:column_count]
    names = [cell for cell in row if cell not in MISSING_TOKENS or cell == "NA"]
    for row_count in (MAX_COMPARED_ROWS, len(table)):  # most rows recur soon
        later_columns = [
            cells[position + 1 :][:row_count] for cells in table.columns[:column_count]
        ]
        is_match = np.array([is_in(cells, names) for cells in later_columns])
        is_duplicate_row = is_match[[cell in names for cell in row]].all(axis=0) & (len(names) > 1)
        is_duplicate_row &= is_in(later_columns[0], row[:1])
        if (is_match.any(axis=0) & ~is_duplicate_row).any():
            return True
    return False


def _find_commented_header(table: TextTable) -> list[str] | None:
    """Return the column names in the last leading comment, or None."""
    if not table.comments or headers.is_header(table.get_row(0)):
        return None
    comment = table.comments[-1]
    text = comment.lstrip("#% ")
    for cells in (text.split(table.delimiter or None), text.split(), comment.split("\t")):
        header = [cell.strip().strip('"') for cell in cells]
        while header and not header[-1]:
            header.pop()
        if len(header) == len(table.columns) and headers.is_header(header):
            return header
    return None


def find_headed_numeric_columns(table: TextTable) -> list[int]:
    """Return the columns with text in the first row and only numbers or dates after it."""
    positions = []
    for column, cells in enumerate(table.columns[: headers.MAX_COLUMNS]):
        first, *rest = cells[:MAX_COMPARED_ROWS].to_pylist()
        rest = [cell for cell in rest if cell not in MISSING_TOKENS and cell != first]
        if (
            rest
            and first not in MISSING_TOKENS
            and not _is_number_or_date(first)
            and all(map(_is_number_or_date, rest))
        ):
            positions.append(column)
    return positions


def _is_number_or_date(cell: str) -> bool:
    """Return whether `cell` is a number or a date, in any notation."""
    return is_number(cell) or re.fullmatch(r"\d[\d.,:/T '-]*Z?", cell) is not None


def is_pandas_header(table: TextTable) -> bool:
    """Return whether the first row has pandas' unnamed index or default names 0, 1, 2, ..."""
    first_row = table.get_row(0)
    if len(table) < 2:
        return False
    if not first_row[0]:
        return all(first_row[1:]) and not has_empty_cell(table.columns[0][1:])
    is_numbered = first_row[0] == "0" and len(first_row) > 1 and is_row_index(first_row)
    return is_numbered and not all(map(is_number, table.get_row(1)[:2]))


def has_header_row(table: TextTable, name_column_count: int = 2) -> bool:
    """Return whether the first row of an edge or triple table is a header.

    The first `name_column_count` columns hold names, which are expected to recur. Raises
    `AmbiguousFileError` if the evidence is inconclusive.
    """
    first_row = table.get_row(0)
    if is_pandas_header(table) or _is_known_header(table, 0):
        return True
    if name_column_count == 2 and _has_count_line(table):
        return True
    headed_numeric_columns = find_headed_numeric_columns(table)
    weight_columns = [
        column
        for column in headers.find_by_role(first_row, "weight")
        if column in headed_numeric_columns
    ]
    if len(headed_numeric_columns) >= 2 or (weight_columns and len(first_row) > name_column_count):
        return True
    if (
        len(table) == 1
        or any(map(_is_number_or_date, first_row))
        or has_recurring_cell(table, 0, name_column_count)
    ):
        return False
    if headed_numeric_columns:
        return True
    # TP53, GO:0001, Jon Snow and single letters have shapes that column names seldom have.
    later_shapes = {
        _get_word_shape(cell)
        for column in range(len(first_row[:4]))
        for cell in table.sample_strings(column)[1:]
    }
    for cell in first_row[:name_column_count]:
        if len(cell) == 1 and len(table.get_row(1)[0]) == 1:
            return False
        if (
            re.search(r"[\d/:@. ]", cell)
            and _get_word_shape(cell) in later_shapes
            and not headers.has_header_word(cell)
        ):
            return False
    raise _make_header_error(
        table, "the first row could be a header or data: no cell of it recurs."
    )


def _get_word_shape(name: str, keep_letters: bool = False) -> str:
    """Return the character classes of `name`: `A0` for `TP53`, or `TP0` with `keep_letters`."""
    shape = re.sub(r"\d+", "0", name[: headers.MAX_NAME_LENGTH])
    return shape if keep_letters else re.sub("[a-z]+", "a", re.sub("[A-Z]+", "A", shape))


def _has_count_line(table: TextTable) -> bool:
    """Return whether the first row holds the node and edge counts. Raise if that is ambiguous."""
    cells, row_count = next(table.iter_nonempty_cells(1)), len(table) - 1
    if len(cells) not in (2, 3) or not all(re.fullmatch("[0-9]{1,12}", cell) for cell in cells):
        return False
    node_count, edge_count = int(cells[0]), int(cells[-1])
    if row_count < 3 or row_count not in (edge_count, 2 * edge_count):
        return False
    names = {name for column in table.columns[:2] for name in pc.unique(column[1:]).to_pylist()}
    if node_count < len(names) and len(cells) == 2:
        return False
    if len(cells) == 3 and node_count + int(cells[1]) < len(names):
        return False
    is_short = len(cells) < len(table.columns)
    matches_node_count = row_count > MAX_COMPARED_ROWS and len(names) >= 0.9 * node_count
    if is_short or matches_node_count or (node_count == len(names) and cells[-1] not in names):
        return True
    if row_count != edge_count or (len(cells) == 3 and cells[0] != cells[1]):
        return False
    raise _make_header_error(table, "the first row could count the nodes and edges, or be an edge.")


def _make_header_error(table: TextTable, reason: str) -> Exception:
    interpretations = {"it is a header": {"header": True}, "it is data": {"header": False}}
    return table.make_ambiguity_error(reason, interpretations)
