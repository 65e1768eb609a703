"""Pairs of ids as single integer keys, which sort and compare faster than two columns."""

import numpy as np

# Exceeds every int32 id, so the caller need not know the number of ids.
DEFAULT_RADIX = 1 << 32


def encode_pairs(first: np.ndarray, second: np.ndarray, radix: int = DEFAULT_RADIX) -> np.ndarray:
    """Return the int64 keys `first` × `radix` + `second`, for 0 ≤ `second` < `radix`."""
    keys = np.multiply(first, radix, dtype=np.int64)
    keys += second
    return keys


def encode_unordered_pairs(
    first: np.ndarray, second: np.ndarray, radix: int = DEFAULT_RADIX
) -> np.ndarray:
    """Return the keys of `encode_pairs` with the lower id of each pair first."""
    # In place: calling `encode_pairs` would hold one more array of all edges.
    keys = np.minimum(first, second, dtype=np.int64)
    keys *= radix
    keys += np.maximum(first, second)
    return keys


def decode_pairs(keys: np.ndarray, radix: int = DEFAULT_RADIX) -> tuple[np.ndarray, np.ndarray]:
    """Return the `first` and `second` that `encode_pairs` turned into `keys`."""
    return np.divmod(keys, radix)


def find_keys(sorted_keys: np.ndarray, query_keys: np.ndarray) -> np.ndarray:
    """Return the index of each of `query_keys` in ascending `sorted_keys`, or −1 if absent."""
    if len(sorted_keys) == 0:
        return np.full(len(query_keys), -1)
    indices = np.searchsorted(sorted_keys, query_keys).clip(max=len(sorted_keys) - 1)
    return np.where(sorted_keys[indices] == query_keys, indices, -1)
