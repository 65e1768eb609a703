"""One sheet of an Excel or OpenDocument workbook, through Calamine."""

import re
from datetime import date

import numpy as np
from python_calamine import CalamineError

from graphmill.core.errors import InputError, format_close_matches
from graphmill.io.ambiguity import AmbiguousFileError
from graphmill.io.formats.limits import get_max_span
from graphmill.io.formats.records import as_text
from graphmill.io.formats.workbook_probe import load_sheets, probe_workbook
from graphmill.io.options import ReadOptions
from graphmill.io.parsing.comments import strip_comments
from graphmill.io.parsing.files import ZIP_ERRORS, InputFile
from graphmill.io.table import MAX_COLUMNS, TextTable, TypedCells

# The size of a stored cell in the uncompressed file, and of a spanned cell in Calamine.
FILE_BYTES_PER_CELL, MEMORY_BYTES_PER_CELL = 20, 100
# The trial load's allowance for the interpreter, and for text as a multiple of the unpacked size.
BASE_MEMORY_BYTES, TEXT_MEMORY_FACTOR = 128 << 20, 10
STRAY_CELL_ADVICE = "Delete any stray cells far from the table."
# By option name: a regex for the sheet names that are selected when the option is unset.
DEFAULT_SHEET_PATTERNS = {"sheet": "edge|link|triple", "labels_sheet": "node|vert|label|attribute"}
_CELL_REFERENCE = re.compile(rb"<(?:\w+:)?c r=.([A-Z]{1,4})(\d{1,10})")


def read_workbook(file: InputFile, options: ReadOptions, option: str = "sheet") -> TextTable:
    """Read the sheet selected by the `ReadOptions` field named `option`.

    By default, read the non-empty sheet that matches `DEFAULT_SHEET_PATTERNS[option]`, or else the
    only one with data. Raise `AmbiguousFileError` if several qualify.
    """
    try:
        max_span = _validate_size(file)
        sheets = load_sheets(file.content)
    except InputError:
        raise
    except (ValueError, CalamineError, *ZIP_ERRORS) as error:
        raise file.make_error(f"not a workbook that can be read: {error}.") from None
    nonempty = [name for name, sheet in sheets.items() if sheet.height]
    default_names = [
        name for name in nonempty if re.search(DEFAULT_SHEET_PATTERNS[option], name, re.IGNORECASE)
    ]
    multicolumn = [name for name in nonempty if sheets[name].width > 1]  # unlike a sheet of notes
    requested = getattr(options, option)
    names = (
        [name for name in nonempty if name == requested]
        if requested
        else default_names or multicolumn or nonempty
    )
    if len(names) > 1:
        interpretations = {f"the sheet {name!r}": {option: name} for name in nonempty}
        raise AmbiguousFileError(f"{file.path}: several sheets hold data.", interpretations)
    if not names:
        hint = (
            f" called {requested!r}.{format_close_matches(requested, nonempty)}"
            if requested
            else "."
        )
        raise file.make_error(f"there is no sheet with data{hint}")
    sheet = sheets[names[0]]
    if sheet.width > MAX_COLUMNS:
        raise file.make_error(f"has more than the limit of {MAX_COLUMNS:,} columns.")
    if sheet.width * sheet.height > max_span:
        raise file.make_error(
            f"the sheet {sheet.name!r} spans {sheet.height:,} rows and {sheet.width:,} columns, "
            f"more than the limit of {max_span:,} cells for its size. {STRAY_CELL_ADVICE}"
        )
    rows, first_line = sheet.to_python(), 1 + (sheet.start or (0, 0))[0]
    table = TextTable.from_rows(file.path, [list(map(as_text, row)) for row in rows])
    table.line_numbers = np.arange(len(table)) + first_line
    for column, cells in enumerate(zip(*rows, strict=True)):
        if typed_cells := _read_typed_cells([""] * first_line + list(cells)):
            table.typed_cells[column] = typed_cells
    table.line_unit, table.delimiter, table.decimal = "row", "\t", options.decimal
    table = strip_comments(table.drop_empty_rows(), options.comments, has_quotes=True)
    if len(table) == 0:
        raise file.make_error("the sheet has no rows.")
    return table


def _read_typed_cells(cells: list[object]) -> TypedCells | None:
    """Return a column's dates if it has any, and otherwise its numbers."""
    if any(isinstance(cell, date) for cell in cells):
        dates = np.array([cell if isinstance(cell, date) else None for cell in cells], "M8[us]")
        return TypedCells((dates - np.datetime64(0, "us")) / np.timedelta64(1, "s"), is_time=True)
    values = np.array([cell if type(cell) in (int, float) else np.nan for cell in cells], float)
    return None if np.isnan(values).all() else TypedCells(values)


def _validate_size(file: InputFile) -> int:
    """Return the maximum cell span; raise `InputError` if loading needs too much memory.

    Both limits are proportional to the file's size. Calamine allocates every cell up to the
    farthest one, so two cells can exhaust memory.
    """
    byte_count = len(file.content)
    if file.content.startswith(b"PK"):
        with file.open_archive() as archive:
            byte_count = sum(entry.file_size for entry in archive.infolist())
            # Only `.xlsx` has cell references, by which the error can name the farthest cell.
            for name in archive.namelist():
                if "worksheets/" in name and name.endswith(".xml"):
                    _validate_span(file, _CELL_REFERENCE.findall(archive.read(name)))
    max_span = get_max_span(byte_count // FILE_BYTES_PER_CELL)
    max_bytes = (
        BASE_MEMORY_BYTES + MEMORY_BYTES_PER_CELL * max_span + TEXT_MEMORY_FACTOR * byte_count
    )
    try:
        probe_workbook(file.content, max_bytes)
    except MemoryError:
        raise file.make_error(
            f"its sheets need more than the limit of {max_bytes >> 20:,} MiB of memory for its "
            f"size, through far or repeated cells. {STRAY_CELL_ADVICE}"
        ) from None
    return max_span


def _validate_span(file: InputFile, references: list[tuple[bytes, bytes]]) -> None:
    """Raise `InputError` if the (column letters, row) `references` span too many cells."""
    letters = max({column for column, _ in references}, key=_parse_column_letters, default=b"")
    last_row = max((int(row) for _, row in references), default=0)
    span = _parse_column_letters(letters) * last_row
    limit = get_max_span(len(references))
    if span > limit:
        raise file.make_error(
            f"a sheet of {len(references):,} cells reaches to {letters.decode()}{last_row}, and so "
            f"spans more than the limit of {limit:,}. {STRAY_CELL_ADVICE}"
        )


def _parse_column_letters(letters: bytes) -> int:
    """Return the 1-based number of a spreadsheet column: 27 for `AA`."""
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number
