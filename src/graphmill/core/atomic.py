"""Atomic file writes: write to a temporary file, then rename it."""

import glob
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

PathLike = str | os.PathLike[str]


@contextmanager
def write_atomically(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path, and rename it to `path` if the block exits without an exception."""
    if Path(path).exists() and not Path(path).is_file():
        yield Path(path)  # a device or a pipe, such as /dev/stdout, is written to and not replaced
        return
    target = Path(path).resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = target.with_name(f".{uuid4().hex}.{target.name}")
    try:
        yield temporary_path
        temporary_path.replace(target)
    except OSError as error:
        # The original error has no file name, or that of the temporary file.
        raise OSError(error.errno, error.strerror or str(error), os.fspath(path)) from None
    finally:
        temporary_path.unlink(missing_ok=True)


def write_text(path: PathLike, text: str) -> None:
    with write_atomically(path) as temporary_path:
        temporary_path.write_text(text, encoding="utf-8")


def copy_file(source: PathLike, destination: PathLike) -> None:
    with write_atomically(destination) as temporary_path:
        shutil.copyfile(source, temporary_path)


def is_temporary_file(path: Path) -> bool:
    """Return whether `path` is named like a temporary file of `write_atomically`."""
    return re.match(r"\.[0-9a-f]{32}\.", path.name) is not None


def remove_temporary_files(path: PathLike) -> None:
    """Delete the temporary files that killed writers of `path` left behind."""
    for temporary_path in Path(path).parent.glob(
        f".{'[0-9a-f]' * 32}.{glob.escape(Path(path).name)}"
    ):
        temporary_path.unlink(missing_ok=True)
