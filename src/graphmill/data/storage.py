"""The storage format: an .npz archive of arrays with a JSON header, and no pickle."""

import json
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from graphmill.core.atomic import PathLike, write_atomically
from graphmill.core.errors import InputError

FORMAT_VERSION = 3


def pack_fields(instance: object, keys: Mapping[str, str]) -> dict[str, Any]:
    """Return the fields of `instance` by stored key. `keys` maps each stored key to its field.

    Stored keys are part of the format, so they are never derived from field names.
    """
    return {key: getattr(instance, field) for key, field in keys.items()}


def unpack_fields(stored: Mapping[str, Any], keys: Mapping[str, str]) -> dict[str, Any]:
    """Invert `pack_fields`. Keys that an earlier format version lacks are left out."""
    return {field: stored[key] for key, field in keys.items() if key in stored}


def save(path: PathLike, kind: str, contents: Mapping[str, object]) -> None:
    """Write `contents` to `path`: numeric arrays as archive members, the rest in the header."""
    arrays: dict[str, Any] = {}
    values: dict[str, object] = {}
    for name, value in contents.items():
        if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
            arrays[name] = value
        else:
            values[name] = value.tolist() if isinstance(value, np.ndarray) else value
    header = json.dumps({"kind": kind, "version": FORMAT_VERSION, "values": values})
    with write_atomically(path) as temporary_path, temporary_path.open("wb") as file:
        np.savez(file, header=np.frombuffer(header.encode(), np.uint8), **arrays)


def load(path: PathLike, expected_type: str) -> dict[str, Any]:
    """Return the values that `save` wrote. Raise unless the file has `expected_type`."""
    with _open_archive(path, expected_type) as archive:
        arrays = dict(archive)
        header = json.loads(arrays.pop("header").tobytes())
        stored_type, version = header["kind"], int(header["version"])
        values = dict(header["values"])
    if stored_type != expected_type:
        raise InputError(f"{path}: holds a {stored_type}, not a {expected_type}.")
    if version > FORMAT_VERSION:
        raise InputError(f"{path}: format version {version} needs a newer graphmill.")
    return values | arrays


def read_stored_type(path: PathLike, expected_type: str = "model") -> str:
    """Return the file's stored type without reading its arrays. Errors name `expected_type`."""
    with _open_archive(path, expected_type) as archive:
        return json.loads(archive["header"].tobytes())["kind"]


@contextmanager
def _open_archive(path: PathLike, expected_type: str) -> Iterator[Mapping[str, np.ndarray]]:
    """Open `path` as an .npz archive, and convert read errors to `InputError`."""
    try:
        with Path(path).open("rb") as file, np.load(file, allow_pickle=False) as archive:
            yield archive
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}.") from None
    except ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile:
        raise InputError(
            f"{path}: not a graphmill {expected_type} file, or a damaged one."
        ) from None
