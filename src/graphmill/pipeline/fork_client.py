"""The client of the fork server."""

import json
import os
import re
import socket
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from graphmill.pipeline.fork_server import THREAD_VARIABLES, ExitStatus, Request

# Through this, `graphmill analyze` passes Snakemake the socket of a server that it started early.
SOCKET_VARIABLE = "GRAPHMILL_FORK_SERVER_SOCKET"

_LIBRARY_MODULE = re.compile(r"""(?:^from |["'])(graphmill\.[\w.]+)""", re.MULTILINE)
_PREAMBLE_MODULES = ["snakemake.iocontainers", "snakemake.logging", "threadpoolctl"]


def is_fork_server_enabled() -> bool:
    """Outside Linux, the system's libraries do not survive a fork."""
    return sys.platform == "linux" and os.environ.get("GRAPHMILL_FORK_SERVER") != "0"


def find_library_modules(text: str) -> list[str]:
    """Return the modules to preload for `text`, a script or the repr of its parameters."""
    return list(dict.fromkeys(_LIBRARY_MODULE.findall(text)))


@dataclass
class ForkClient:
    """`server` is None if another process owns it."""

    connection: socket.socket
    server: subprocess.Popen | None = None

    @classmethod
    def connect(cls, scripts: Iterable[Path]) -> ForkClient:
        """Connect to the inherited server, or start one that preloads what `scripts` import."""
        if descriptor := os.environ.pop(SOCKET_VARIABLE, None):
            return cls(socket.socket(fileno=int(descriptor)))
        sources = "\n".join(script.read_text(encoding="utf-8") for script in scripts)
        modules = [*_PREAMBLE_MODULES, *find_library_modules(sources)]
        client_end, server_end = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        program = (
            f"import sys; sys.path += {sys.path!r}; "
            "from graphmill.pipeline.fork_server import main; "
            f"main({server_end.fileno()}, sys.argv[1:])"
        )
        with server_end:
            server = subprocess.Popen(
                [sys.executable, "-P", "-c", program, *modules],
                stdin=subprocess.DEVNULL,
                env=os.environ | dict.fromkeys(THREAD_VARIABLES, "1"),
                pass_fds=[server_end.fileno()],
                process_group=0,
            )
        return cls(client_end, server)

    def run_script(self, request: Request) -> ExitStatus | None:
        """Run a script to its end. Return None, without running it, if the server has exited."""
        read_end, write_end = os.pipe()
        with os.fdopen(read_end) as replies:
            try:
                socket.send_fds(self.connection, [json.dumps(request).encode()], [write_end, 1, 2])
            except OSError:
                return None
            finally:
                os.close(write_end)
            reply = replies.read()
        status = ExitStatus(*json.loads(reply)) if reply else ExitStatus(1, 0, 0)
        if status.exit_code:
            raise subprocess.CalledProcessError(status.exit_code, request.script)
        return status

    def close(self) -> None:
        self.connection.close()
        if self.server:
            self.server.kill()  # it may still be preloading
            self.server.wait()
