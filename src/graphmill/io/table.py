"""A table of string columns that tracks the source line of each row."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from pathlib import Path
from string.templatelib import Template
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphmill.core.errors import InputError, format_close_matches
from graphmill.io.ambiguity import AmbiguousFileError, Interpretations
from graphmill.io.parsing.arrays import (
    as_arrow,
    as_numpy,
    has_empty_cell,
    is_in,
    match_regex,
    to_string_column,
)
from graphmill.io.parsing.dates import is_date, parse_date_candidates

# Schema inference and validation sample only this many leading rows.
SAMPLE_ROWS = 2000
MAX_COLUMNS = 5000
MISSING_TOKENS = frozenset({"", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "?"})
NUMBER_PATTERN = r"^[+-]?([0-9]+([.,][0-9]*)?|[.,][0-9]+)([eE][+-]?[0-9]+)?$"
# By decimal separator: the patterns of a number with thousands separators, and of those.
_GROUPED_NUMBER_PATTERNS = {
    ".": (r"^[+-]?[1-9]\d{0,2}([,\p{Zs}'’]\d{3})+(\.\d+)?$", r"[,\p{Zs}'’]"),
    ",": (r"^[+-]?[1-9]\d{0,2}([.\p{Zs}'’]\d{3})+(,\d+)?$", r"[.\p{Zs}'’]"),
}
_AMBIGUOUS_NUMBER = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"


class TypedCells(NamedTuple):
    """Cells that the source stores as numbers or times.

    `values` is indexed by line number, and is NaN for a text cell. Times are in seconds.
    """

    values: np.ndarray
    is_time: bool = False


@dataclass
class TextTable:
    """Columns of trimmed strings, in which short rows are padded with "".

    - `line_numbers`: the position of each row in the source, counted in `line_unit`.
    - `comments`: the comment lines above the first row.
    - `skipped_counts`: the number of dropped rows, by reason.
    - `overflow`: by line number, the excess cells of rows far wider than the rest.
    - `index_column_count`: leading columns that are a data frame's index. User-facing column
      numbers exclude them.
    - `is_ragged`: whether lines differ in their number of delimiters.
    - `typed_cells`: by column, the cells that the source stores as numbers or times.
    - `ordered_categories`: by column name, the categories of an ordered categorical column.
    """

    path: Path
    columns: list[pa.ChunkedArray]
    line_numbers: np.ndarray
    header: list[str] | None = None
    delimiter: str = ""
    decimal: str | None = None
    comments: list[str] = field(default_factory=list)
    skipped_counts: Counter[str] = field(default_factory=Counter)
    overflow: dict[int, list[str]] = field(default_factory=dict)
    line_unit: str = "line"  # what `line_numbers` counts
    index_column_count: int = 0
    is_ragged: bool = False
    typed_cells: dict[int, TypedCells] = field(default_factory=dict)
    ordered_categories: dict[str, list[str]] = field(default_factory=dict)

    @classmethod
    def from_rows(
        cls, path: Path, rows: Sequence[Sequence[str]], header: list[str] | None = None
    ) -> TextTable:
        if not any(rows):
            raise InputError(f"{path}: the file has no rows.")
        columns = [to_string_column(list(cells)) for cells in zip_longest(*rows, fillvalue="")]
        return cls(path, columns, np.arange(len(rows)) + 1, header)

    def __len__(self) -> int:
        return len(self.line_numbers)

    def get_row(self, position: int) -> list[str]:
        return [column[int(position)].as_py() for column in self.columns]

    def iter_nonempty_cells(self, max_rows: int | None = None) -> Iterator[list[str]]:
        """Yield the non-empty cells, overflow included, of each of the first `max_rows` rows."""
        columns = [column[:max_rows].to_pylist() for column in self.columns]
        for line, *cells in zip(self.line_numbers[:max_rows].tolist(), *columns, strict=True):
            yield [cell for cell in cells + self.overflow.get(line, []) if cell]

    def get_strings(self, column: int) -> list[str]:
        return self.columns[column].to_pylist()

    def sample_strings(self, column: int) -> list[str]:
        """Return the first `SAMPLE_ROWS` cells of `column`."""
        return self.columns[column][:SAMPLE_ROWS].to_pylist()

    def is_empty(self, column: int) -> np.ndarray:
        """Return a boolean mask of the empty cells of `column`."""
        return as_numpy(pc.binary_length(self.columns[column])) == 0

    def require_column(self, column: int, role: str) -> pa.ChunkedArray:
        """Return `column`; raise `InputError`, naming its `role`, if a cell is empty."""
        if has_empty_cell(self.columns[column]):
            raise self.make_error(int(self.is_empty(column).argmax()), f"the {role} is missing.")
        return self.columns[column]

    def has_column_name(self, column: int) -> bool:
        return bool(self.header and self.header[column])

    def get_column_name(self, column: int) -> str:
        """Return the header of `column`, or "column N" if it has none."""
        return (self.header and self.header[column]) or f"column {self.get_column_number(column)}"

    def get_column_number(self, column: int) -> int:
        """Return the user-facing, 1-based number of `column`."""
        return column + 1 - self.index_column_count

    def format_column_name(self, column: int) -> str:
        """Return the name of `column` for a message: its quoted header, or "column N"."""
        return (
            repr(self.get_column_name(column))
            if self.has_column_name(column)
            else self.get_column_name(column)
        )

    def get_column_key(self, column: int) -> str | int:
        """Return the option value that selects `column`: its name if unique, else its number."""
        column_name = self.get_column_name(column)
        is_unique = self.header is not None and self.header.count(column_name) == 1
        return column_name if is_unique else self.get_column_number(column)

    def find_column(self, key: str) -> int:
        """Return the index of the column whose name (in any case) or 1-based number is `key`."""
        column_names = self.header or []
        folded = [column_name.casefold() for column_name in column_names]
        if key in column_names:
            return column_names.index(key)
        if key.casefold() in folded:
            return folded.index(key.casefold())
        numbers = [str(self.get_column_number(column)) for column in range(len(self.columns))]
        if key in numbers:
            return numbers.index(key)
        available = ", ".join(map(self.get_column_name, range(min(len(self.columns), 30))))
        hint = format_close_matches(key, column_names)
        raise InputError(f"{self.path}: there is no column {key!r} among {available}.{hint}")

    def drop_rows(self, mask: np.ndarray, reason: str) -> TextTable:
        """Return the table without the rows in `mask`, which are counted under `reason`."""
        if not mask.any():
            return self
        keep_mask = as_arrow(~mask)
        columns = [column.filter(keep_mask) for column in self.columns]
        skipped_counts = self.skipped_counts + Counter({reason: int(mask.sum())})
        return replace(
            self,
            columns=columns,
            line_numbers=self.line_numbers[~mask],
            skipped_counts=skipped_counts,
        )

    def drop_empty_rows(self) -> TextTable:
        if not has_empty_cell(self.columns[0]):
            return self
        is_empty_row = np.ones(len(self), bool)
        for column in range(len(self.columns)):
            is_empty_row &= self.is_empty(column)
        return self.drop_rows(is_empty_row, "empty_rows")

    def drop_leading_rows(self, row_count: int) -> TextTable:
        """Return a copy without the first `row_count` rows.

        If there is no header, the columns that are then empty are dropped too.
        """
        columns = [column[row_count:] for column in self.columns]
        retained = [
            index
            for index, cells in enumerate(columns)
            if self.header is not None
            or cells[0].as_py()
            or pc.max(pc.binary_length(cells)).as_py()
        ]
        skipped_counts = self.skipped_counts + Counter(title_rows=row_count)
        body = replace(
            self,
            columns=columns,
            line_numbers=self.line_numbers[row_count:],
            skipped_counts=skipped_counts,
        )
        return body.drop_columns(set(range(len(columns))) - set(retained))

    def drop_columns(self, indices: Collection[int]) -> TextTable:
        """Return a copy without the columns at `indices`."""
        remaining = [index for index in range(len(self.columns)) if index not in indices]
        return replace(
            self,
            columns=[self.columns[index] for index in remaining],
            header=self.header and [self.header[index] for index in remaining],
            typed_cells={
                new: self.typed_cells[old]
                for new, old in enumerate(remaining)
                if old in self.typed_cells
            },
        )

    def clear_column(self, column: int | None) -> TextTable:
        """Return a copy in which `column`, if any, is empty, so that inference gives it no role."""
        if column is None:
            return self
        columns = list(self.columns)
        columns[column] = pc.utf8_slice_codeunits(columns[column], 0, 0)
        typed_cells = {index: cells for index, cells in self.typed_cells.items() if index != column}
        return replace(self, columns=columns, typed_cells=typed_cells)

    def promote_header(self) -> None:
        """Make the first row the header, and drop its duplicates, as in concatenated files."""
        self.header = self.get_row(0)
        self.columns = [column[1:] for column in self.columns]
        self.line_numbers = self.line_numbers[1:]
        self.skipped_counts = self.skipped_counts + Counter(header_rows=1)
        # A numeric header, as in a matrix, may equal a data row.
        is_duplicate = np.full(len(self), not all(map(is_number, filter(None, self.header))))
        for cells, column_name in zip(self.columns, self.header, strict=True):
            if is_duplicate.any():
                is_duplicate &= is_in(cells, [column_name])
        body = self.drop_rows(is_duplicate, "header_rows")
        self.columns, self.line_numbers = body.columns, body.line_numbers
        self.skipped_counts = body.skipped_counts

    def make_error(self, position: int, cause: str | Template) -> InputError:
        """Return an `InputError` that names the file and the line of the row at `position`."""
        return InputError(t"{self.path}, {self.line_unit} {self.line_numbers[position]}: {cause}")

    def make_ambiguity_error(
        self, reason: str, interpretations: Interpretations, position: int = 0
    ) -> AmbiguousFileError:
        """Return an error that lists `interpretations`, and quotes three rows from `position`."""
        excerpt = [self.header] if self.header else []
        excerpt += [self.get_row(row) for row in range(position, min(position + 3, len(self)))]
        lines = [f"{self.path}, {self.line_unit} {self.line_numbers[position]}: {reason}"]
        for row in excerpt:
            text = " | ".join(row).rstrip(" |")[:150]
            lines.append("    " + "".join(c if c.isprintable() else " " for c in text))
        return AmbiguousFileError("\n".join(lines), interpretations)

    def parse_numbers(self, column: int) -> np.ndarray:
        """Return a column as floats, with NaN for each cell that is not a number."""
        if column in self.typed_cells and not self.typed_cells[column].is_time:
            return self._merge_typed_cells(column, TextTable.parse_numbers)
        cells = self.columns[column]
        # A sample suffices to rule out "." as a thousands separator.
        if self.decimal != "," and not match_regex(cells[:SAMPLE_ROWS], _AMBIGUOUS_NUMBER).any():
            try:
                return as_numpy(cells.cast(pa.float64()))
            except pa.ArrowInvalid:
                pass
        point_values, comma_values = _parse_numbers(cells, "."), _parse_numbers(cells, ",")
        decimal = self.decimal or self._infer_decimal_separator(column, point_values, comma_values)
        return point_values if decimal == "." else comma_values

    def _merge_typed_cells(
        self, column: int, parse: Callable[[TextTable, int], np.ndarray]
    ) -> np.ndarray:
        """Return the typed values of `column`, with only its text cells converted by `parse`."""
        values = self.typed_cells[column].values[self.line_numbers]
        is_text = np.isnan(values) & ~self.is_empty(column)
        if is_text.any():
            values[is_text] = parse(replace(self.drop_rows(~is_text, ""), typed_cells={}), column)
        return values

    def _infer_decimal_separator(
        self, column: int, point_values: np.ndarray, comma_values: np.ndarray
    ) -> str:
        """Return "." or ",", whichever parses more cells of `column` as numbers.

        On a tie, as for `1,200`, use the delimiter's convention or raise `AmbiguousFileError`.
        """
        if np.isnan(point_values).sum() != np.isnan(comma_values).sum():
            return "." if np.isnan(point_values).sum() < np.isnan(comma_values).sum() else ","
        differing = np.flatnonzero(np.abs(point_values - comma_values) > 0)
        if len(differing) == 0:
            return "."
        cells = self.columns[column]
        cell = cells[int(differing[0])].as_py()
        # Locales with a decimal comma delimit cells with semicolons.
        default = "," if self.delimiter == ";" else "."
        # A program that writes 1.200 for 1.2 does not write 950 for 950.000.
        has_mixed_precision = (
            match_regex(cells, r"[.,]\d\d0$").any() and match_regex(cells, r"^\d+$").any()
        )
        if default in cell and not has_mixed_precision:
            return default
        interpretations = {
            f"it is {point_values[differing[0]]:g}": {"decimal": "."},
            f"it is {comma_values[differing[0]]:g}": {"decimal": ","},
        }
        reason = f"the mark in {cell!r} could be a thousands or a decimal separator."
        raise self.make_ambiguity_error(reason, interpretations, differing[0])

    def has_dates(self, column: int) -> bool:
        """Return whether `parse_times` reads `column` as dates, and not as numbers."""
        if column in self.typed_cells and self.typed_cells[column].is_time:
            return True
        return len(self) > 0 and is_date(self.columns[column][0].as_py())

    def parse_times(self, column: int) -> np.ndarray:
        """Parse `column` as numbers, or as dates in Unix seconds. Ambiguous dates give all NaN."""
        if column in self.typed_cells:
            return self._merge_typed_cells(column, TextTable.parse_times)
        cells = self.columns[column]
        if not self.has_dates(column):
            return self.parse_numbers(column)
        candidates = parse_date_candidates(cells)
        return candidates[0] if len(candidates) == 1 else np.full(len(self), np.nan)


def is_number(cell: str) -> bool:
    return re.match(NUMBER_PATTERN, cell) is not None


def _parse_numbers(cells: pa.ChunkedArray, decimal: str) -> np.ndarray:
    """Parse `cells` with the `decimal` separator and optional thousands separators, else NaN."""
    cells = pc.replace_substring(cells, "\N{MINUS SIGN}", "-")
    grouped_pattern, separator_pattern = _GROUPED_NUMBER_PATTERNS[decimal]
    is_numeric = match_regex(cells, NUMBER_PATTERN.replace("[.,]", f"[{decimal}]")) | match_regex(
        cells, grouped_pattern
    )
    ungrouped = pc.replace_substring_regex(
        cells.filter(as_arrow(is_numeric)), separator_pattern, ""
    )
    values = np.full(len(cells), np.nan)
    values[is_numeric] = as_numpy(pc.replace_substring(ungrouped, ",", ".").cast(pa.float64()))
    return np.where(np.isfinite(values), values, np.nan)
