"""Sending a script's messages and its uncaught exception to its rule's `log` file."""

import logging
import sys
from types import TracebackType

from graphmill.core.errors import InputError
from graphmill.core.messages import CONFIG, render_message


def configure_logging(log_path: str) -> None:
    """Log warnings and the uncaught exception to `log_path`, and print the exception too."""
    logging.basicConfig(filename=log_path, encoding="utf-8", format="%(message)s")
    logging.captureWarnings(True)
    logging.raiseExceptions = False  # a full disk has no room for the log either

    def log_exception(
        error_type: type[BaseException], error: BaseException, _: TracebackType | None
    ) -> None:
        is_bug = not isinstance(error, InputError | OSError)
        message = f"{error_type.__name__}: {error}" if is_bug else str(error)
        if isinstance(error, InputError):
            message = render_message(error.message, CONFIG)
        logging.error("%s", "" if is_bug else message, exc_info=error if is_bug else None)
        print(f"\ngraphmill: {message}\n(log: {log_path})\n", file=sys.stderr)

    sys.excepthook = log_exception
