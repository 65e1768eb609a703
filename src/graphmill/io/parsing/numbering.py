"""Factorization of string columns into distinct names and integer ids."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphmill.data.names import Names
from graphmill.io.parsing.arrays import as_arrow, as_numpy
lazy from graphmill.io.parsing.interning import intern_strings

# Below this, importing Numba takes longer than its kernel saves.
MIN_CELLS_FOR_KERNEL = 4_000_000
# No sign or leading zero: 007 and 7 must remain distinct names.
_CANONICAL_INTEGER = r"^(0|[1-9]\d{0,17})$"


def factorize_names(columns: list[pa.ChunkedArray]) -> tuple[Names, list[np.ndarray]]:
    """Return the distinct names in `columns`, and an int32 array of ids for each column.

    Names are in numeric order if all are canonical integers, else in order of first appearance.
    """
    chunks = [chunk for column in columns for chunk in column.chunks if len(chunk)]
    if not chunks:
        return Names([]), [np.empty(0, np.int32) for _ in columns]
    is_large = sum(map(len, chunks)) >= MIN_CELLS_FOR_KERNEL
    integer_result = _factorize_small_integers(chunks) if is_large else None
    strings, ids = integer_result or _factorize_strings(chunks, is_large)
    column_ends = np.cumsum([len(column) for column in columns[:-1]], dtype=int)
    return Names(strings.to_pylist()), np.split(ids, column_ends)


def _factorize_strings(chunks: list[pa.Array], is_large: bool) -> tuple[pa.Array, np.ndarray]:
    """Return the distinct strings and all ids, by the Numba kernel if `is_large`, else by Arrow."""
    if is_large:
        strings, ids = intern_strings(chunks)
    else:
        encoded = pc.dictionary_encode(
            pa.concat_arrays([c.cast(pa.large_string()) for c in chunks])
        )
        strings, ids = encoded.dictionary, as_numpy(encoded.indices)
    if not (_are_canonical_integers(strings[:1]) and _are_canonical_integers(strings)):
        return strings, ids
    order = np.argsort(as_numpy(strings.cast(pa.int64())))
    return strings.take(as_arrow(order)), np.argsort(order).astype(np.int32)[ids]


def _factorize_small_integers(chunks: list[pa.Array]) -> tuple[pa.Array, np.ndarray] | None:
    """Factorize through a lookup table, without hashing.

    Return None unless all cells are canonical integers of at most four times the cell count.
    """
    if not _are_canonical_integers(chunks[0][:100]):
        return None
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        try:
            parts = list(pool.map(_parse_canonical_integers, chunks))
        except ValueError:
            return None
        max_value = max(int(part.max()) for part in parts)
        if max_value > 4 * sum(map(len, parts)):
            return None
        is_present = np.zeros(max_value + 1, bool)
        list(pool.map(lambda part: is_present.put(part, True), parts))
        ids = np.concatenate(
            list(pool.map((np.cumsum(is_present, dtype=np.int32) - 1).take, parts))
        )
    return as_arrow(np.flatnonzero(is_present)).cast(pa.string()), ids


def _parse_canonical_integers(chunk: pa.Array) -> np.ndarray:
    """Parse `chunk` as uint32; raise `ValueError` unless every cell is in canonical form."""
    values = as_numpy(chunk.cast(pa.uint32()))
    # A non-canonical form, such as 007, has more characters than the value has digits.
    digit_count = len(values) + sum(np.count_nonzero(values >= 10**power) for power in range(1, 10))
    if digit_count != pc.sum(pc.binary_length(chunk)).as_py():
        raise ValueError("chunk contains a non-canonical integer")
    return values


def _are_canonical_integers(strings: pa.Array) -> bool:
    return pc.all(pc.match_substring_regex(strings, _CANONICAL_INTEGER)).as_py()
