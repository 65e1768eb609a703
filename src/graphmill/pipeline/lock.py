"""One run at a time in a directory. Unlike Snakemake's lock, this one ends with its process."""

from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from graphmill.core.errors import InputError

LOCK_PATH = Path(".snakemake", "graphmill.lock")
# A run that was just interrupted may take this long to shut down.
TIMEOUT_SECONDS = 3.0


def lock_directory(directory: Path) -> BaseFileLock:
    """Acquire the lock of `directory` and return it. The caller must keep the reference."""
    lock = FileLock(directory / LOCK_PATH, timeout=TIMEOUT_SECONDS)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(
            f"{directory.absolute()} is locked by another graphmill process ({LOCK_PATH})."
        ) from None
    except OSError as error:
        raise InputError(
            f"cannot lock {lock.lock_file}: {error.strerror}. Use a writable directory on a file "
            "system that supports locks, or pass --no-hooks to run without the lock."
        ) from None
    return lock
