"""Conversions between Arrow, NumPy and Python, and predicates on string columns.

Arrow's own conversions import pandas, which takes longer than reading a small file. These use the
buffers directly.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


def to_string_array(strings: list[str]) -> pa.Array:
    encoded = [string.encode(errors="replace") for string in strings]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    buffers = pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))
    return pa.LargeStringArray.from_buffers(len(strings), *buffers)


def to_string_column(strings: list[str]) -> pa.ChunkedArray:
    return pa.chunked_array([to_string_array(strings)])


def as_arrow(values: np.ndarray) -> pa.Array:
    buffer = np.packbits(values, bitorder="little") if values.dtype == bool else values
    arrow_type = pa.from_numpy_dtype(values.dtype)
    return pa.Array.from_buffers(arrow_type, len(values), [None, pa.py_buffer(buffer)])


def as_numpy(values: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """Copy a numeric or boolean Arrow array without nulls to a NumPy array."""
    if values.type == pa.bool_():
        return as_numpy(values.cast(pa.uint8())).view(bool)
    chunks = values.chunks if isinstance(values, pa.ChunkedArray) else [values]
    return np.concatenate([np.from_dlpack(chunk) for chunk in chunks or [pa.nulls(0, values.type)]])


def match_regex(cells: pa.ChunkedArray, pattern: str) -> np.ndarray:
    """Return a boolean mask of the `cells` that contain a match of the RE2 `pattern`."""
    return as_numpy(pc.match_substring_regex(cells, pattern))


def is_in(cells: pa.ChunkedArray, strings: list[str]) -> np.ndarray:
    """Return a boolean mask of the `cells` that equal one of `strings`."""
    return as_numpy(pc.is_in(cells, to_string_array(strings).cast(cells.type)))


def has_empty_cell(cells: pa.ChunkedArray) -> bool:
    return pc.min(pc.binary_length(cells)).as_py() == 0
