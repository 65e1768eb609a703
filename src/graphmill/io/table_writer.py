"""Writing result tables: TSV for programs, and CSV for spreadsheets."""

import csv
import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TextIO

from graphmill.core.atomic import PathLike, write_atomically, write_text
from graphmill.core.errors import InputError

Row = dict[str, Any]
Column = Iterable[object]


def write_rows(path: PathLike, rows: list[Row], columns: Iterable[str] = ()) -> None:
    """Write `rows` as a table: `columns` first, and then any other keys of the rows."""
    write_columns(path, to_columns(rows, columns))


def to_columns(rows: list[Row], column_names: Iterable[str] = ()) -> dict[str, list]:
    """Return `rows` by column: `column_names` first, and then any other keys of the rows."""
    names = dict.fromkeys([*column_names, *(key for row in rows for key in row)])
    return {name: [row.get(name, "") for row in rows] for name in names}


def write_columns(path: PathLike, columns: Mapping[str, Column]) -> None:
    """Write `columns` as TSV or, if `path` ends in `.csv`, as CSV with formulas escaped."""
    is_csv = Path(path).suffix == ".csv"
    format_cell = _format_csv_cell if is_csv else _format_cell
    column_values = [
        column.tolist() if hasattr(column, "tolist") else column for column in columns.values()
    ]
    with open_table(path) as file:
        # The csv module quotes a carriage return only if its own rows end in one.
        line_sink = SimpleNamespace(write=lambda row: file.write(row[:-2] + "\n"))
        writer = csv.writer(line_sink, delimiter="," if is_csv else "\t", lineterminator="\r\n")
        writer.writerow(map(format_cell, columns))
        writer.writerows(zip(*(map(format_cell, column) for column in column_values), strict=True))


@contextmanager
def open_table(path: PathLike) -> Iterator[TextIO]:
    """Open `path` for an atomic write in UTF-8.

    A `.csv` file gets the byte-order mark that Excel needs to detect UTF-8. A pipe does not.
    """
    with write_atomically(path) as target:
        is_stream = target.exists()  # a temporary file does not exist yet
        has_bom = Path(path).suffix == ".csv" and not is_stream
        with target.open("w", encoding="utf-8-sig" if has_bom else "utf-8", newline="") as file:
            yield file


def write_json(path: PathLike, value: object) -> None:
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False) + "\n")


def read_json(path: PathLike) -> Any:
    return json.loads(Path(path).read_bytes())


def read_rows(path: PathLike) -> list[dict[str, str]]:
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def _format_csv_cell(value: object) -> object:
    return escape_formula(value) if isinstance(value, str) else _format_cell(value)


def _format_cell(value: object) -> object:
    """Format a float to ten significant digits and NaN as ""; return other values unchanged."""
    if not isinstance(value, float):
        return value
    return "" if math.isnan(value) else f"{value:.10g}"


def escape_formula(text: str) -> str:
    """Prefix `text` with `'` if a spreadsheet would evaluate it. Negative numbers are exempt."""
    is_formula = text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r"))
    if is_formula and not re.fullmatch(r"-\d+(\.\d+)?", text):
        return f"'{text}"
    return text


def build_metric_rows(setting: str, values: Mapping[str, float]) -> list[Row]:
    """Return the `metrics.tsv` rows of `values`; raise `InputError` if one is not finite."""
    for name, value in values.items():
        if not math.isfinite(value):
            raise InputError(f"The {name} came out as {value}. Are the numbers given too large?")
    return [{"setting": setting, "metric": name, "value": value} for name, value in values.items()]


def concatenate_metrics(runs: list[Row], files: Iterable[PathLike]) -> list[Row]:
    """Concatenate the `metrics.tsv` `files`, prefixing each row with the keys of its run."""
    keys = ("task", "dataset", "method", "variant", "seed")
    pairs = zip(runs, files, strict=True)
    return [{key: run[key] for key in keys} | row for run, file in pairs for row in read_rows(file)]
