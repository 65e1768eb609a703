"""A process that imports what jobs need once, and forks a copy of itself for each job.

Most jobs take less time than importing NumPy, Numba or Matplotlib. Each is still a process of
its own that runs its script.
"""

import atexit
import gc
import json
import os
import runpy
import select
import signal
import socket
import sys
import threading
from contextlib import suppress
from importlib import import_module
from typing import NamedTuple

from graphmill.core.startup import exit_without_teardown, reduce_garbage_collection

MAX_MESSAGE_BYTES = 1 << 17
# These are safe to fork once they are imported. A user's own modules might not be.
PRELOADABLE = (
    "graphmill",
    "igraph",
    "matplotlib",
    "numba",
    "numpy",
    "pandas",
    "pyarrow",
    "scipy",
    "sklearn",
)
THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "NUMEXPR_NUM_THREADS",
)


class Request(NamedTuple):
    """It comes with three descriptors: a pipe for the `ExitStatus`, and stdout and stderr."""

    script: str
    modules: list[str]
    threads: int
    directory: str
    temporary_directory: str | None
    process_group: int


class ExitStatus(NamedTuple):
    exit_code: int
    cpu_seconds: float
    peak_kib: int


def main(descriptor: int, expected_modules: list[str]) -> None:
    succeeded = threading.Event()
    atexit.register(exit_without_teardown, succeeded)  # the first one registered runs last
    reduce_garbage_collection()
    from_jobs, to_server = socket.socketpair(socket.AF_UNIX, socket.SOCK_DGRAM)
    with socket.socket(fileno=descriptor) as requests, from_jobs:
        request = _serve(requests, from_jobs, expected_modules)
    if request:
        atexit.register(_report_imports, to_server, set(sys.modules))
        _run_job(request)
    succeeded.set()


def _serve(
    requests: socket.socket, from_jobs: socket.socket, expected_modules: list[str]
) -> Request | None:
    """Return in each forked job with its request, and in the server when the run ends."""
    pipes: dict[int, int] = {}

    def report_exits(*_: object) -> None:
        for process in list(pipes):
            with suppress(OSError):
                ended, status, usage = os.wait4(process, os.WNOHANG)
                if ended:
                    code = os.waitstatus_to_exitcode(status)
                    exit_status = ExitStatus(code, usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
                    with os.fdopen(pipes.pop(process), "w") as pipe:
                        json.dump(exit_status, pipe)

    signal.signal(signal.SIGCHLD, report_exits)
    # A signal just before `select` would not interrupt it, and its handler would never run.
    wakeup_read, wakeup_write = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
    signal.set_wakeup_fd(wakeup_write, warn_on_full_buffer=False)
    while True:
        _preload_until_request(requests, from_jobs, wakeup_read, expected_modules)
        message, descriptors, _, _ = socket.recv_fds(requests, MAX_MESSAGE_BYTES, 3)
        if not message:
            for process in list(pipes):  # the client was killed
                with suppress(ProcessLookupError):
                    os.kill(process, signal.SIGKILL)
            return None
        request = Request(*json.loads(message))
        reply, stdout, stderr = descriptors
        for module in request.modules:
            _preload(module)
        gc.freeze()  # a collection would touch, and so copy, every page
        process = os.fork()
        if process == 0:
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            signal.set_wakeup_fd(-1)
            os.dup2(stdout, 1)
            os.dup2(stderr, 2)
            for pipe in (*pipes.values(), *descriptors, wakeup_read, wakeup_write):
                os.close(pipe)
            return request
        os.close(stdout)
        os.close(stderr)
        pipes[process] = reply
        report_exits()


def _preload_until_request(
    requests: socket.socket, from_jobs: socket.socket, wakeup: int, modules: list[str]
) -> None:
    """Import `modules`, and those that jobs report, until a request arrives."""
    while True:
        sources: list[socket.socket | int] = [requests, from_jobs, wakeup]
        ready, _, _ = select.select(sources, [], [], 0 if modules else None)
        if requests in ready:
            return
        if wakeup in ready:
            os.read(wakeup, 1024)
        elif from_jobs in ready:
            modules += from_jobs.recv(MAX_MESSAGE_BYTES).decode().split()
        else:
            _preload(modules.pop(0))


def _report_imports(server: socket.socket, preloaded: set[str]) -> None:
    """Tell the server what this job imported as it ran, since the next ones may do the same."""
    imported = [name for name in list(sys.modules) if name not in preloaded]
    modules = [name for name in imported if name.partition(".")[0] in PRELOADABLE]
    with server, suppress(OSError):
        server.send(" ".join(modules).encode()[:MAX_MESSAGE_BYTES], socket.MSG_DONTWAIT)


def _preload(module: str) -> None:
    with suppress(Exception):  # the job meets the same error, and logs it
        import_module(module)


def _run_job(request: Request) -> None:
    """Set up this forked process as Snakemake would a new one, and run `request.script`."""
    os.setpgid(0, request.process_group)
    # Python would raise KeyboardInterrupt only after a running kernel has returned.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.chdir(request.directory)
    os.environ.update(dict.fromkeys(THREAD_VARIABLES, str(request.threads)))
    if request.temporary_directory:
        os.environ["TMPDIR"] = request.temporary_directory
    import_module("tempfile").tempdir = None  # type: ignore[attr-defined]
    if request.threads > 1:
        import_module("threadpoolctl").threadpool_limits(request.threads)
    if "numpy.random" in sys.modules:
        sys.modules["numpy.random"].seed()
    sys.argv = [request.script]
    runpy.run_path(request.script, run_name="__main__")
