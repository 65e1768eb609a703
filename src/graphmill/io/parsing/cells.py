"""Parsing of delimited text into a `TextTable`, with Arrow's CSV parser."""

import csv as python_csv
import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from graphmill.core.messages import Option
from graphmill.io.ambiguity import AmbiguousFileError
from graphmill.io.options import ReadOptions
from graphmill.io.parsing import dialect
from graphmill.io.parsing.arrays import as_arrow, as_numpy, to_string_array
from graphmill.io.parsing.comments import PLAIN_COMMENT, strip_comments
from graphmill.io.parsing.files import InputFile
from graphmill.io.table import MAX_COLUMNS, TextTable

MAX_ROW_BYTES = 1 << 22
MAX_ROW_CELLS = 200_000
_EXCEL_DELIMITER_DIRECTIVE = re.compile(r'"?sep=([^"])"?', re.IGNORECASE)
_EMPTY_LINES = re.compile(rb"\n+")


def read_delimited(file: InputFile, options: ReadOptions) -> TextTable:
    """Parse a delimited text file into a table, without its comments and empty lines."""
    if "\0" in file.decode_prefix() or b"\0" in (content := file.to_utf8()):
        raise file.make_error(
            t"this is not {file.encoding} text, nor a format that graphmill knows. If it is text, "
            t"name its encoding: for example, set {Option('encoding', 'utf-16-le')}."
        )
    preamble, content = _split_preamble(content, options.comments is not False)
    if not content:
        raise file.make_error("the file has no rows." if any(preamble) else "the file is empty.")
    first_line = len(preamble) + 1
    directive = _EXCEL_DELIMITER_DIRECTIVE.fullmatch(preamble[0]) if preamble else None
    delimiter = (
        options.separator or (directive and directive[1]) or dialect.detect_delimiter(content)
    )
    parser_delimiter = delimiter
    if len(delimiter.encode()) > 1:  # Arrow accepts only a one-byte delimiter
        content, parser_delimiter = content.replace(delimiter.encode(), b"\x1f"), "\x1f"
    has_quotes = b'"' in content
    quoting = has_quotes and options.quotes is not False
    if quoting and (line := dialect.find_unclosed_quote_line(content, parser_delimiter)):
        # In a tab-separated file, an unclosed quote means that the writer never quotes.
        if parser_delimiter != "\t" or content.startswith(b'"') or options.quotes:
            raise AmbiguousFileError(
                f"{file.path}, line {first_line + line - 1}: a cell opens with a quotation mark "
                "and does not close with one. Fix the line, unless the quotes are plain text.",
                {"quotation marks are plain text": {"quotes": False}},
            )
        quoting = False
    content = dialect.strip_padding(content, parser_delimiter, quoting)
    width = dialect.detect_column_count(content, parser_delimiter, quoting)
    if width > MAX_COLUMNS and (options.adjacency_list or file.suffix in (".adjlist", ".adj")):
        width = 1  # the other cells go to `overflow`
    if width > MAX_COLUMNS:
        raise file.make_error(f"has more than the limit of {MAX_COLUMNS:,} columns.", first_line)
    try:
        columns, overflow, is_ragged = _CsvParser(parser_delimiter, quoting).parse(content, width)
    except pa.ArrowInvalid, OverflowError, python_csv.Error:
        limits = f"{MAX_ROW_BYTES >> 20} MiB or {MAX_ROW_CELLS:,} cells"
        raise file.make_error(f"a row is longer than the limit of {limits}.") from None

    line_numbers = np.arange(first_line, first_line + len(columns[0]), dtype=np.int32)
    table = TextTable(
        file.path, columns, line_numbers, delimiter=delimiter, decimal=options.decimal
    )
    table.is_ragged = is_ragged
    if quoting and content.count(b"\n", 0, -1) >= len(table):
        _renumber_multiline_rows(table, parser_delimiter, width, is_explicit=bool(options.quotes))
    table.overflow = {int(table.line_numbers[row]): cells for row, cells in overflow.items()}
    padding = {b" ", b"\t"} - {parser_delimiter.encode()}
    if quoting or not content.isascii() or any(space in content for space in padding):
        table.columns = [pc.utf8_trim_whitespace(column) for column in columns]
    directive_count = 1 if directive else 0
    table.comments = [line for line in preamble[directive_count:] if line]
    table.skipped_counts += Counter(
        title_rows=directive_count, comment_rows=len(table.comments), empty_rows=preamble.count("")
    )
    table = table.drop_empty_rows()
    if any(prefix in content for prefix in (b"#", b"%", b"/", b"`")):
        table = strip_comments(table, options.comments, has_quotes)
    if len(table) == 0:
        raise file.make_error("the file has no rows.")
    return table


def _split_preamble(content: bytes, has_comments: bool) -> tuple[list[str], bytes]:
    """Return the leading comment and empty lines, and the remaining bytes.

    They are removed before parsing, because they need not follow the file's quoting rules.
    """
    preamble: list[str] = []
    start = 0
    while start < len(content):
        if empty_lines := _EMPTY_LINES.match(content, start):
            preamble += [""] * len(empty_lines[0])
            start = empty_lines.end()
            continue
        end = content.find(b"\n", start)
        end = len(content) if end < 0 else end
        line = content[start:end].decode().strip()
        is_comment = has_comments and re.match(PLAIN_COMMENT, line)
        if (
            line
            and not is_comment
            and not (start == 0 and _EXCEL_DELIMITER_DIRECTIVE.fullmatch(line))
        ):
            break
        preamble.append(line)
        start = end + 1
    return preamble, content[start:]


@dataclass
class _CsvParser:
    delimiter: str
    quoting: bool

    def parse(
        self, content: bytes, width: int
    ) -> tuple[list[pa.ChunkedArray], dict[int, list[str]], bool]:
        """Return the columns, the overflow cells by row index, and whether row widths differ.

        `width` is the most common number of cells in a row. Shorter rows are padded with "".
        """
        try:
            return self._read_columns(content, width), {}, False
        except pa.ArrowInvalid:
            pass  # some rows have another width
        invalid_rows: list[csv.InvalidRow] = []
        regular_columns = self._read_columns(content, width, invalid_rows)
        rows = self._split_invalid_rows(invalid_rows)
        row_count = len(regular_columns[0]) + len(rows)
        # Padding to the widest row could exhaust memory; cells past the budget go to `overflow`.
        cell_budget = 4 * (width * len(regular_columns[0]) + sum(map(len, rows))) + 1_000_000
        column_count = max(
            width, min(max(map(len, rows), default=0), cell_budget // row_count, MAX_COLUMNS)
        )
        positions = np.array([row.number - 1 for row in invalid_rows], np.int64)
        order = np.empty(row_count, np.int64)
        order[np.delete(np.arange(row_count), positions)] = np.arange(len(regular_columns[0]))
        order[positions] = np.arange(len(regular_columns[0]), row_count)
        empty_cells = to_string_array([""]).take(
            as_arrow(np.zeros(len(regular_columns[0]), np.int64))
        )
        columns = []
        for column in range(column_count):
            chunks = (
                regular_columns[column].cast(empty_cells.type).chunks
                if column < width
                else [empty_cells]
            )
            cells = to_string_array([row[column] if column < len(row) else "" for row in rows])
            columns.append(pa.chunked_array([*chunks, cells]).take(as_arrow(order)))
        overflow = {
            position: [cell.strip() for cell in row[column_count:]]
            for position, row in zip(positions.tolist(), rows, strict=True)
            if any(row[column_count:])
        }
        return columns, overflow, True

    def _split_invalid_rows(self, rows: list[csv.InvalidRow]) -> list[list[str]]:
        """Split `rows` of any width in Python; Arrow needs kilobytes per cell of a wide row."""
        if any(row.actual_columns > MAX_ROW_CELLS for row in rows):
            raise OverflowError
        if not self.quoting:
            return [row.text.split(self.delimiter) for row in rows]
        return list(python_csv.reader((row.text for row in rows), delimiter=self.delimiter))

    def _read_columns(
        self, content: bytes, width: int, invalid_rows: list[csv.InvalidRow] | None = None
    ) -> list[pa.ChunkedArray]:
        """Parse the rows that have `width` cells.

        Other rows are appended to `invalid_rows`, or raise `ArrowInvalid` if it is None.
        """

        def collect_invalid_row(row: csv.InvalidRow) -> str:
            assert invalid_rows is not None
            invalid_rows.append(row)
            return "skip"

        names = [str(column) for column in range(width)]
        return csv.read_csv(
            pa.py_buffer(content),
            # Arrow reports the numbers of invalid rows only when single-threaded.
            csv.ReadOptions(
                column_names=names, block_size=MAX_ROW_BYTES, use_threads=invalid_rows is None
            ),
            csv.ParseOptions(
                delimiter=self.delimiter,
                quote_char='"' if self.quoting else False,
                newlines_in_values=self.quoting,
                ignore_empty_lines=False,
                invalid_row_handler=None if invalid_rows is None else collect_invalid_row,
            ),
            csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        ).columns


def _renumber_multiline_rows(
    table: TextTable, delimiter: str, width: int, is_explicit: bool
) -> None:
    """Correct `table.line_numbers` in place for newlines inside quoted cells.

    Unless `is_explicit` (the user set `quotes`), raise `AmbiguousFileError` if at least half of the
    multiline rows have enough delimiters inside their cells to be several rows.
    """
    newline_counts = sum(as_numpy(pc.count_substring(cells, "\n")) for cells in table.columns)
    table.line_numbers = table.line_numbers + np.cumsum(newline_counts) - newline_counts
    multiline_rows = np.flatnonzero(newline_counts)
    multiline_columns = [cells.take(as_arrow(multiline_rows)) for cells in table.columns]
    delimiter_counts = sum(
        as_numpy(pc.count_substring(cells, delimiter)) for cells in multiline_columns
    )
    contains_rows = (
        delimiter_counts >= 0.75 * (width - 1) * np.asarray(newline_counts)[multiline_rows]
    )
    if not is_explicit and len(multiline_rows) and np.mean(contains_rows) >= 0.5:
        interpretations = {
            "quotation marks are plain text, and each line is a row": {"quotes": False},
            "it is one cell": {"quotes": True},
        }
        reason = "a quotation mark opens a cell that spans lines which look like rows."
        raise table.make_ambiguity_error(
            reason, interpretations, multiline_rows[np.argmax(contains_rows)]
        )
