"""One invocation of Snakemake, as a child process that reports through the logger plugin."""

import json
import os
import select
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from graphmill.cli.progress import Progress
from graphmill.core.cache import STATE_DIRECTORY
from graphmill.pipeline.fork_client import SOCKET_VARIABLE, ForkClient
from graphmill.pipeline.watchdog import start_supervised_process

# Like `python -m snakemake`, with fewer garbage collections during its imports.
_PROGRAM = (
    "import sys; from graphmill.core.startup import reduce_garbage_collection; "
    "reduce_garbage_collection(); sys.argv[0] = 'snakemake'; from snakemake.cli import main; main()"
)
SNAKEMAKE = [sys.executable, "-P", "-c", _PROGRAM]
REFRESH_SECONDS = 1.0


@dataclass
class Invocation:
    """If a job ran, Snakemake's output is in `log`. Otherwise it is in `stdout` and `stderr`."""

    is_success: bool
    progress: Progress
    log: Path | None = None
    stdout: str = ""
    stderr: str = ""


def invoke_snakemake(
    arguments: list[str],
    directory: Path,
    verbose: bool,
    on_start: Callable[[], None],
    fork_client: ForkClient | None = None,
) -> Invocation:
    """Run Snakemake in `directory`. Its output is captured unless `verbose`."""
    progress = Progress(directory, not verbose, on_start)
    if verbose:
        return Invocation(_follow_process(arguments, progress, fork_client), progress)
    log = directory / STATE_DIRECTORY / f"{datetime.now():%Y-%m-%dT%H%M%S.%f}.log"
    log.parent.mkdir(parents=True, exist_ok=True)
    # These are files, since a pipe that breaks with this process would abort Snakemake's cleanup.
    with log.open("ab") as stderr, tempfile.TemporaryFile() as stdout:
        is_success = _follow_process(arguments, progress, fork_client, stdout=stdout, stderr=stderr)
        stdout.seek(0)
        output = stdout.read()
        if progress.has_started:
            stderr.write(output)
            return Invocation(is_success, progress, log)
    messages = log.read_text(encoding="utf-8", errors="replace")
    log.unlink()
    return Invocation(is_success, progress, None, output.decode(errors="replace"), messages)


def _follow_process(
    arguments: list[str], progress: Progress, fork_client: ForkClient | None, **streams: Any
) -> bool:
    read_end, write_end = os.pipe()
    logger = ["--logger", "graphmill", f"--logger-graphmill-descriptor={write_end}"]
    descriptors, environment = [write_end], dict(os.environ)
    if fork_client:
        descriptors.append(fork_client.connection.fileno())
        environment[SOCKET_VARIABLE] = str(descriptors[-1])
    with ExitStack() as stack:
        stack.enter_context(closing(progress))
        command = [*SNAKEMAKE, *logger, *arguments]
        options = {"env": environment, "pass_fds": descriptors} | streams
        process: subprocess.Popen = stack.enter_context(
            start_supervised_process(command, **options)
        )
        stack.callback(os.close, read_end)  # first, so that Snakemake never blocks on the pipe
        os.close(write_end)
        _read_events(read_end, progress)
        return process.wait() == 0


def _read_events(descriptor: int, progress: Progress) -> None:
    buffer = b""
    while True:
        if select.select([descriptor], [], [], REFRESH_SECONDS)[0]:
            if not (chunk := os.read(descriptor, 1 << 16)):
                return
            *lines, buffer = (buffer + chunk).split(b"\n")
            for line in lines:
                progress.handle_event(json.loads(line))
        progress.refresh()
