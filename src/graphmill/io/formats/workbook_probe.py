"""A trial load of a workbook, in a child process whose memory is limited.

Calamine allocates every cell up to the farthest one, and every copy of a repeated cell, before it
reports a sheet's size. If an allocation fails, it aborts the process. This file is also the
child's script, so it imports nothing from graphmill.
"""

import io
import os
import resource
import signal
import subprocess
import sys

from python_calamine import CalamineSheet, SheetTypeEnum, load_workbook

LOAD_ERROR_STATUS = 3


def load_sheets(content: bytes) -> dict[str, CalamineSheet]:
    """Return the worksheets by name, without sheets of charts or macros."""
    workbook = load_workbook(io.BytesIO(content))
    names = [
        sheet.name for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet
    ]
    return {name: workbook.get_sheet_by_name(name) for name in names}


def probe_workbook(content: bytes, max_bytes: int) -> None:
    """Raise `MemoryError` if the load needs over `max_bytes`, and `ValueError` if it fails."""
    process = subprocess.run(
        [sys.executable, "-P", __file__, str(max_bytes)],
        input=content,
        capture_output=True,
        env=os.environ | {"RUST_BACKTRACE": "0"},
        check=False,
    )
    if process.returncode == -signal.SIGABRT:
        raise MemoryError
    if process.returncode == LOAD_ERROR_STATUS:
        raise ValueError(process.stdout.decode(errors="replace").strip())


def _run_probe(max_bytes: int) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    soft_limit, hard_limit = resource.getrlimit(resource.RLIMIT_DATA)
    if soft_limit == resource.RLIM_INFINITY or max_bytes < soft_limit:
        resource.setrlimit(resource.RLIMIT_DATA, (max_bytes, hard_limit))
    try:
        load_sheets(sys.stdin.buffer.read())
    except BaseException as error:  # a Rust panic is no `Exception`, and has no importable class
        print(error)
        sys.exit(LOAD_ERROR_STATUS)


if __name__ == "__main__":
    _run_probe(int(sys.argv[1]))
