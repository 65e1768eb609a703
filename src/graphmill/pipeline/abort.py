"""Stopping Snakemake from inside the workflow, with one message and no traceback."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from snakemake.logging import logger
from snakemake_interface_logger_plugins.common import LogEvent

from graphmill.core.errors import InputError


@contextmanager
def abort_on_input_error(prefix: str = "") -> Iterator[None]:
    """Log an `InputError` after `prefix`, as an event that logger plugins get, and exit."""
    try:
        yield
    except InputError as error:
        logger.error(f"{prefix}{error}", extra={"event": LogEvent.ERROR})
        sys.exit(1)
