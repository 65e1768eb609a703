import os
import subprocess
from contextlib import closing

import pytest

from graphmill.pipeline.fork_client import ForkClient, is_fork_server_enabled
from graphmill.pipeline.fork_server import Request

pytestmark = pytest.mark.skipif(not is_fork_server_enabled(), reason="needs the fork server")


def create_request(directory, source):
    (directory / "job.py").write_text(source)
    return Request("job.py", [], 1, str(directory), None, os.getpgrp())


@pytest.mark.slow
def test_run_script_reports_every_exit(tmp_path):
    with closing(ForkClient.connect([])) as client:
        request = create_request(tmp_path, "import os; os._exit(0)")
        assert all(client.run_script(request).exit_code == 0 for _ in range(300))
        with pytest.raises(subprocess.CalledProcessError) as error:
            client.run_script(create_request(tmp_path, "raise SystemExit(3)"))
    assert error.value.returncode == 3


def test_run_script_returns_none_without_server(tmp_path):
    with closing(ForkClient.connect([])) as client:
        client.server.kill()
        client.server.wait()
        assert client.run_script(create_request(tmp_path, "")) is None
