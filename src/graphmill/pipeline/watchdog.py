"""A process that ends Snakemake and its jobs when `graphmill` ends, even by SIGKILL."""

import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

# The second `read` returns when the parent closes the pipe or dies. On SIGINT, Snakemake cancels
# its cluster jobs. It gets ten seconds for that, and then the whole process group is killed.
_SCRIPT = """
trap '' INT
read -r pid
read -r _
kill -s INT 0
tenths=0
while [ "$tenths" -lt 100 ] && kill -0 "$pid"; do
    sleep 0.1
    tenths=$((tenths + 1))
done
kill -s KILL 0
"""


@contextmanager
def start_supervised_process(command: Sequence[str], **options: Any) -> Iterator[subprocess.Popen]:
    """Start `command` in a new process group, of which nothing outlives this context."""
    with subprocess.Popen(
        ["/bin/sh", "-c", _SCRIPT],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        process_group=0,
        text=True,
    ) as watchdog:
        assert watchdog.stdin is not None
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, process_group=watchdog.pid, **options
        )
        try:
            print(process.pid, file=watchdog.stdin, flush=True)
            yield process
        finally:
            watchdog.stdin.close()
            process.wait()
