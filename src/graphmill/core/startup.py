"""Startup and exit optimizations for graphmill's own processes. Importing applies none of them."""

import atexit
import gc
import io
import os
import sys
import threading
from contextlib import suppress


def reduce_garbage_collection() -> None:
    """Raise the GC threshold and freeze objects at exit: collection slows imports and shutdown."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)


def exit_without_teardown(succeeded: threading.Event) -> None:
    """If `succeeded` is set, flush the standard streams and exit with `os._exit`.

    In a forked job, module teardown would copy every shared page and take longer than the job.
    """
    if succeeded.is_set():
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(0)


def restore_default_exit() -> None:
    """Unregister the exit optimizations: user code may rely on shutdown to close its files."""
    atexit.unregister(gc.freeze)
    atexit.unregister(exit_without_teardown)
    atexit.register(_flush_open_files)


def _flush_open_files() -> None:
    """Flush all open files: at shutdown, the GC may close a descriptor before its buffer."""
    for candidate in gc.get_objects():
        if type(candidate) in (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom):
            with suppress(OSError, ValueError):
                candidate.flush()
