"""Readers of tables with typed columns: Parquet files and pandas data frames."""

from collections.abc import Iterable
from pathlib import Path
from uuid import UUID

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
lazy import pandas as pd
lazy from pyarrow import dataset as arrow_dataset
lazy from pyarrow import parquet

from graphmill.core.errors import InputError
from graphmill.io.formats.records import as_text
from graphmill.io.inference.header_layout import is_row_index
from graphmill.io.options import ReadOptions
from graphmill.io.parsing.arrays import as_numpy, to_string_column
from graphmill.io.parsing.files import InputFile, validate_unpacked_size
from graphmill.io.table import TextTable, TypedCells

BATCH_ROWS = 4096
PANDAS_INDEX = "__index_level_0__"
UNITS_PER_SECOND = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}


def read_parquet(file: InputFile, options: ReadOptions) -> TextTable:
    try:
        parquet_file = parquet.ParquetFile(pa.BufferReader(file.content))
        # A cell takes at least this many bytes once it is text.
        validate_unpacked_size(
            file.path, 8 * parquet_file.metadata.num_rows * parquet_file.metadata.num_columns
        )
        batches = parquet_file.iter_batches(BATCH_ROWS)
        return _from_arrow(
            file.path, _collect_batches(file.path, batches, parquet_file.schema_arrow)
        )
    except (pa.ArrowException, OSError) as error:
        raise file.make_error(f"not a Parquet table that can be read: {error}") from None


def read_parquet_parts(directory: Path, options: ReadOptions) -> TextTable:
    """Read the parts that Spark, Dask or Arrow write into a directory, with any Hive partitions."""
    try:
        dataset = arrow_dataset.dataset(directory, format="parquet", partitioning="hive")
        validate_unpacked_size(directory, 8 * dataset.count_rows() * len(dataset.schema))
        batches = dataset.to_batches(batch_size=BATCH_ROWS, batch_readahead=1, fragment_readahead=1)
        return _from_arrow(directory, _collect_batches(directory, batches, dataset.schema))
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{directory}: not Parquet parts that can be read: {error}") from None


def _collect_batches(path: Path, batches: Iterable[pa.RecordBatch], schema: pa.Schema) -> pa.Table:
    """Concatenate `batches` and validate their decoded size.

    The metadata understates that size, because it counts a repeated string only once.
    """
    collected, byte_count = [], 0
    for batch in batches:
        byte_count += batch.nbytes
        validate_unpacked_size(path, byte_count)
        collected.append(batch)
    return pa.Table.from_batches(collected, schema)


def from_pandas(frame: pd.DataFrame | pd.Series, options: ReadOptions) -> TextTable:
    """Convert a data frame or series to a table whose leading columns are its index."""
    frame = frame.to_frame("label") if frame.ndim == 1 else frame
    if not frame.columns.is_unique:
        raise InputError("DataFrame: two columns have the same name.")
    frame = frame.copy(deep=False)
    for column_name in frame.columns[frame.dtypes == np.dtype(object)]:
        frame[column_name] = frame[column_name].map(as_text, na_action="ignore").astype("string")
    for column_name, dtype in frame.dtypes.items():
        # Arrow stores a period as an ordinal, and an interval as a struct.
        if isinstance(dtype, pd.PeriodDtype):
            frame[column_name] = frame[column_name].astype("string")
        elif isinstance(dtype, pd.CategoricalDtype) and isinstance(
            dtype.categories, pd.PeriodIndex | pd.IntervalIndex
        ):
            frame[column_name] = frame[column_name].cat.rename_categories(str)
    if frame.index.dtype == object:
        frame.index = frame.index.map(str)
    if frame.columns.dtype == object:
        frame.columns = frame.columns.map(str)
    return _from_arrow(Path("DataFrame"), pa.Table.from_pandas(frame, preserve_index=True))


def _from_arrow(path: Path, source: pa.Table) -> TextTable:
    """Convert an Arrow table to strings, retaining float and time columns in `typed_cells`."""
    if len(source) == 0 or not source.column_names:
        raise InputError(f"{path}: the table has no rows.")
    # pandas stores its index as the last columns; move them to the front.
    index = (source.schema.pandas_metadata or {}).get("index_columns", [])
    column_names = [column_name for column_name in index if column_name in source.column_names]
    index_column_count = len(column_names)
    column_names += [
        column_name for column_name in source.column_names if column_name not in column_names
    ]
    columns = [_cast_to_strings(source[column_name]) for column_name in column_names]
    table = TextTable(path, columns, np.arange(len(source)) + 1, decimal=".", line_unit="row")
    table.header = [
        "" if column_name == PANDAS_INDEX else column_name for column_name in column_names
    ]
    table.index_column_count = index_column_count
    # pandas labels unnamed columns 0, 1, ...; such labels are not a header.
    nonempty_names = [column_name for column_name in table.header if column_name]
    if nonempty_names[:1] == ["0"] and is_row_index(nonempty_names) and len(nonempty_names) > 1:
        has_integer_index = not table.header[0] and pa.types.is_integer(
            source[column_names[0]].type
        )
        if has_integer_index or table.header[0]:
            table.columns, column_names = (
                columns[has_integer_index:],
                column_names[has_integer_index:],
            )
            table.header, table.index_column_count = [], 0
    for column, column_name in enumerate(column_names):
        if typed_cells := _read_typed_cells(source[column_name]):
            table.typed_cells[column] = typed_cells
        cells = source[column_name]
        if pa.types.is_dictionary(cells.type) and cells.type.ordered:
            categories = pa.chunked_array([cells.unify_dictionaries().chunk(0).dictionary])
            table.ordered_categories[column_name] = _cast_to_strings(categories).to_pylist()
    return table


def _read_typed_cells(cells: pa.ChunkedArray) -> TypedCells | None:
    """Return a float or time column as `TypedCells`, and None for any other type.

    Integers need none: their text is exact, and long ids would lose digits as floats.
    """
    is_time = pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type)
    if not (is_time or pa.types.is_floating(cells.type)):
        return None
    per_second = 1.0
    if is_time:
        cells = cells if pa.types.is_timestamp(cells.type) else cells.cast(pa.timestamp("ms"))
        cells, per_second = cells.cast(pa.int64()), UNITS_PER_SECOND[cells.type.unit]
    values = as_numpy(cells.cast(pa.float64(), safe=False).fill_null(np.nan)) / per_second
    return TypedCells(np.append(np.nan, values), is_time)  # rows count from 1


def _cast_to_strings(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Cast `cells` to trimmed strings. Nulls and nested values become ""."""
    if cells.type in (pa.uuid(), pa.binary(16)):
        values = (cells.cast(pa.binary(16)) if cells.type == pa.uuid() else cells).to_pylist()
        return to_string_column([str(UUID(bytes=value)) if value else "" for value in values])
    if pa.types.is_floating(cells.type):
        # pandas converts an integer column to float if it has a missing value.
        try:
            cells = cells.cast(pa.int64())
        except pa.ArrowInvalid:
            cells = cells.cast(pa.float64())
    try:
        return pc.utf8_trim_whitespace(cells.cast(pa.large_string()).fill_null(""))
    except pa.ArrowNotImplementedError, pa.ArrowInvalid:
        return to_string_column([""] * len(cells))  # nested types
