"""Checksums of files. Those of large files are cached between runs, to keep dry runs fast."""

import hashlib
import os
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

from graphmill.core.atomic import PathLike, write_text
from graphmill.core.cache import STATE_DIRECTORY

MIN_CACHED_BYTES = 1 << 20
# Some file systems round timestamps to two seconds, within which a second write goes unnoticed.
TIMESTAMP_RESOLUTION_SECONDS = 2.0


def compute_checksum(path: PathLike) -> str:
    """Return the SHA-256 of a file's content, or of a directory's file names and contents."""
    path = Path(path)
    if path.is_dir():
        files = sorted(file for file in path.rglob("*") if file.is_file())
        listing = [(file.relative_to(path).as_posix(), compute_checksum(file)) for file in files]
        return hashlib.sha256(repr(listing).encode()).hexdigest()
    file_stat = path.stat()
    is_recent = time.time() - file_stat.st_ctime <= TIMESTAMP_RESOLUTION_SECONDS
    if file_stat.st_size < MIN_CACHED_BYTES or is_recent:
        return _hash_content(path)
    # A program can set a file's mtime back, but not its ctime.
    signature = (
        f"{file_stat.st_ino} {file_stat.st_size} {file_stat.st_mtime_ns} {file_stat.st_ctime_ns}"
    )
    return _load_or_hash_content(path, signature)


def hash_path(path: PathLike) -> str:
    """Return a file name under which to store data about `path`."""
    return hashlib.sha256(os.fsencode(path)).hexdigest()[:32]


def _hash_content(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def _load_or_hash_content(path: Path, signature: str) -> str:
    """Return the cached checksum of `path` if `signature` matches, or else hash and cache it."""
    cache_path = STATE_DIRECTORY / "checksums" / hash_path(path)
    with suppress(OSError):
        cached_signature, _, checksum = cache_path.read_text(encoding="utf-8").partition("\n")
        if cached_signature == signature and checksum:
            return checksum
    checksum = _hash_content(path)
    with suppress(OSError):
        write_text(cache_path, f"{signature}\n{checksum}")
    return checksum
