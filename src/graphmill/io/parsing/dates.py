"""Parsing of dates into seconds since the Unix epoch."""

import re
from itertools import product

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphmill.io.parsing.arrays import as_numpy

_ISO_DATE = r"\d{4}-\d\d-\d\d"
# Spreadsheet formats: 4/15/04 2:56 PM, or 15.04.2004 14:56.
_LOCALE_DATE = r"(\d{1,4})([-/.])\d\d?[-/.](\d{1,4})( \d\d?:\d\d)?(:\d\d)?( [AaPp][Mm])?"
_MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
# 3 March 2020, 03-Mar-20 or March 3, 2020.
_NAMED_MONTH_DATE = (
    rf"(?:\d\d?([- ]){_MONTH}[- ]|{_MONTH} \d\d?(,?) )(\d{{4}}|\d\d)( \d\d?:\d\d)?(:\d\d)?"
)


def is_date(cell: str) -> bool:
    return bool(
        re.match(_ISO_DATE, cell) or re.fullmatch(f"{_LOCALE_DATE}|{_NAMED_MONTH_DATE}", cell)
    )


def parse_date_candidates(cells: pa.ChunkedArray) -> list[np.ndarray]:
    """Return each distinct parse of all `cells` as seconds since the Unix epoch.

    There are several if the order of day, month and year is ambiguous, and none if no format fits
    every cell.
    """
    first_cell = cells[0].as_py()
    if re.match(_ISO_DATE, first_cell):
        # Try microseconds first: nanosecond timestamps cover only the years 1678 to 2262.
        for (unit, per_second), timezone in product((("us", 1e6), ("ns", 1e9)), (None, "UTC")):
            try:
                return [
                    as_numpy(cells.cast(pa.timestamp(unit, timezone)).cast(pa.int64())) / per_second
                ]
            except pa.ArrowInvalid:
                continue
    candidates: list[np.ndarray] = []
    for date_format in _infer_date_formats(first_cell):
        dates = pc.strptime(cells, date_format, "s", error_is_null=True)
        if dates.null_count == 0:
            seconds = as_numpy(dates.cast(pa.int64())).astype(float)
            if not any(np.array_equal(seconds, other) for other in candidates):
                candidates.append(seconds)
    return candidates


def _infer_date_formats(cell: str) -> list[str]:
    """Return the `strptime` formats that could have produced `cell`."""
    if match := re.fullmatch(_NAMED_MONTH_DATE, cell):
        separator, comma, year_digits, minutes, seconds = match.groups()
        date = f"%d{separator}%b{separator}" if separator else f"%b %d{comma} "
        time_format = " %H:%M" * bool(minutes) + ":%S" * bool(seconds)
        return [date + ("%Y" if len(year_digits) == 4 else "%y") + time_format]
    match = re.fullmatch(_LOCALE_DATE, cell)
    if not match:
        return []
    first_field, separator, last_field, minutes, seconds, meridiem = match.groups()
    time_format = ""
    if minutes:
        time_format = " %I:%M" if meridiem else " %H:%M"
        time_format += (":%S" if seconds else "") + (" %p" if meridiem else "")
    year = "%Y" if len(last_field) == 4 else "%y"
    if len(first_field) == 4:
        orders = [("%Y", "%m", "%d")]
    elif separator == ".":
        orders = [("%d", "%m", year)]
    else:
        orders = [("%d", "%m", year), ("%m", "%d", year)]
        if separator == "-" and len(last_field) == 2:
            orders.append(("%y", "%m", "%d"))
    return [separator.join(order) + time_format for order in orders]
